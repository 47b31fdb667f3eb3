// Paints one row of the flame graph.
import { labelFor } from "./labels.js";
import { palette, tierColour, verdictColour, byTier } from "./palette.js";
import { NONE, isComparison } from "./profile.js";
import { shown } from "./selection.js";

export const ROW = 18;
const LOOK_OF_MATCH = { parts: [["match", 1]] };

export const shadesOf = (box) => box.tiers.sort(([a], [b]) => byTier(a, b));

// A box's look is its parts from left to right, each a colour and a share of the width; a tint over
// them; and a sign before its name.
function lookOfCode(box) {
  const { role } = box.entry;
  if (box.opener !== NONE) return { parts: [[role.colour, 1]], sign: "+ " };
  if (role.id !== "program") return { parts: [[role.colour, 1]] };
  return { parts: shadesOf(box).map(([tier, weight]) => [tierColour(tier), weight / box.weight]) };
}

// Strong colours are only for what is beyond noise, in the boxes that have a part in it.
function lookOfChange(box) {
  const STRONGEST_TINT = 0.45;
  const [next, base] = shown.weighings;
  const colour = verdictColour(shown.verdictOn(box.entry));
  const growth = colour === "same" ? 0 : box.selfIn(next) - box.selfIn(base);
  if (colour === "grew" && growth > 0) return { parts: [[colour, 1]], sign: "\u25b2 " };
  if (colour === "shrank" && growth < 0) return { parts: [[colour, 1]], sign: "\u25bc " };
  const [after, before] = [box.totalIn(next), box.totalIn(base)];
  const strength = (STRONGEST_TINT * Math.abs(after - before)) / Math.max(after, before);
  const tint = [after > before ? "grew" : "shrank", strength];
  return { parts: [["same", 1]], tint, sign: box.opener === NONE ? "" : "+ " };
}

function fillBox(context, { parts, tint }, x, y, width) {
  let left = x;
  for (const [colour, share] of parts) {
    context.fillStyle = palette[colour];
    context.fillRect(left, y, share * width, ROW - 1);
    left += share * width;
  }
  if (!tint) return;
  context.fillStyle = palette[tint[0]];
  context.globalAlpha *= tint[1];
  context.fillRect(x, y, width, ROW - 1);
}

function outlineBox(context, colour, x, y, width) {
  context.strokeStyle = palette[colour];
  context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 0), ROW - 2);
}

// `placed` has boxes with their places. A crowd stands for several that are too narrow.
export function paintBoxes(context, placed, y, { zoomed, cursor }) {
  const letterWidth = context.measureText("m").width;
  const { matches, chosenEntry } = shown;
  for (const { box, x, width, isCrowd } of placed) {
    if (!box.look) box.look = isComparison ? lookOfChange(box) : lookOfCode(box);
    const isMatch = matches && box.parent && matches[box.number];
    context.globalAlpha = isCrowd || box.depth < zoomed.depth ? 0.5 : 1;
    fillBox(context, isMatch ? LOOK_OF_MATCH : box.look, x, y, width > 2 ? width - 1 : width);
    context.globalAlpha = 1;
    if (box.number === chosenEntry && !isCrowd) outlineBox(context, "accent", x, y, width);
    if (box === cursor) outlineBox(context, "text", x, y, width);

    const { sign = "" } = box.look;
    const room = Math.floor((width - 6) / letterWidth) - sign.length;
    if (room < 3 || isCrowd) continue;
    context.fillStyle = palette.text;
    context.fillText(sign + labelFor(box.entry, room), x + 3, y + ROW - 5, width - 5);
  }
}

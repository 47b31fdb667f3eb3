// The colours, which style.css defines, and their legend.
import { element, make } from "./elements.js";
import { CAUSES, ROLES, RUNTIME_FRAME } from "./profile.js";
import { profile, isComparison, frames, stacks, tierNaming } from "./profile.js";

export const palette = {};
const OTHER_COLOURS = ["tier0", "tier1", "tier3", "match", "grew", "shrank", "same"];
const PAGE_COLOURS = ["panel", "text", "quiet", "line", "accent", "chosen"];

export const isDark = () => document.documentElement.classList.contains("dark");

export function setDark(dark) {
  document.documentElement.classList.toggle("dark", dark);
  const style = getComputedStyle(document.documentElement);
  for (const use of [...ROLES.map(({ colour }) => colour), ...OTHER_COLOURS, ...PAGE_COLOURS]) {
    palette[use] = style.getPropertyValue(`--${use}`);
  }
}

// The more a tier optimises, the stronger its shade. These are by Tier::Rank.
const SHADES = ["tier0", "tier0", "tier1", "program", "tier3"];
const PLAIN_SHADE = 3;
const shades = new Map(profile.tables.tierRanks);
const shadeOf = (tier) => (shades.has(tier) ? shades.get(tier) : PLAIN_SHADE);
export const tierColour = (tier) => SHADES[shadeOf(tier)];
export const byTier = (a, b) => shadeOf(a) - shadeOf(b) || (a > b) - (a < b);

export function verdictColour(verdict) {
  if (["grew", "came", "regressed"].includes(verdict)) return "grew";
  return ["shrank", "went"].includes(verdict) ? "shrank" : "same";
}

// An element that starts with a patch of the colour.
export function swatch(tag, colour, ...children) {
  const made = make(tag, `swatch ${colour}`, ...children);
  made.style.setProperty("--swatch", `var(--${colour})`);
  return made;
}

function legendOfCode() {
  // The page's own frames come last, and stand for causes that may not occur.
  const present = new Set(frames.slice(0, RUNTIME_FRAME).map(({ role }) => role));
  for (const cause of new Set(stacks.causes)) present.add(CAUSES[cause]);
  const roles = ROLES.filter((role) => present.has(role));
  const tiers = [...tierNaming.entries].sort(byTier).map((tier) => [tierColour(tier), tier]);
  return [...tiers, ...new Map(roles.map(({ colour, title }) => [colour, title]))];
}

const LEGEND_OF_CHANGE = [
  ["grew", "\u25b2 Cost grew beyond noise"],
  ["shrank", "\u25bc Cost shrank beyond noise"],
  ["same", "No change. Pale tints: the total changed, perhaps by chance"],
];

export function showLegend() {
  const items = [...(isComparison ? LEGEND_OF_CHANGE : legendOfCode()), ["match", "Match"]];
  element("legend").append(...items.map(([colour, title]) => swatch("li", colour, title)));
}

/* global Stacks, Frame */
"use strict";

const ROW = 18;
const NARROWEST = 1;
const KINDS = ["jit", "native", "kernel", "other"];

const element = (id) => document.getElementById(id);
const profile = JSON.parse(element("profile").textContent);
const stacks = new Stacks(profile.stacks);
const roots = [Frame.root(stacks, false), Frame.root(stacks, true)];
const total = roots[0].weight;
const canvas = element("graph");
const scroller = element("scroller");
const view = { root: roots[0], zoomed: roots[0], selected: roots[0], matches: [], rows: [] };

const nameOf = (frame) => (frame.parent ? profile.names[frame.name] : "all");
const unitFor = (weight) => (weight === 1 && profile.unit === "samples" ? "sample" : profile.unit);
const amount = (weight) => `${weight.toLocaleString("en-US")} ${unitFor(weight)}`;
const percent = (weight) => `${((100 * weight) / (total || 1)).toFixed(2)}%`;

// Frames too narrow to draw share a box, because a gap would read as time in their caller.
function boxesBelow(parent, scale) {
  const boxes = [];
  for (const frame of parent.children) {
    const width = frame.weight * scale;
    const isCrowd = width < NARROWEST;
    const last = boxes[boxes.length - 1];
    if (isCrowd && last && last.width < NARROWEST) {
      last.width += width;
      if (frame.weight > last.frame.weight) last.frame = frame;
    } else {
      boxes.push({ frame, x: (frame.start - view.zoomed.start) * scale, width, isCrowd });
    }
  }
  return boxes;
}

function layOut() {
  const width = element("extent").clientWidth;
  const scale = width / (view.zoomed.weight || 1);
  view.rows = [];
  for (let frame = view.zoomed; frame; frame = frame.parent) {
    view.rows.push([{ frame, x: 0, width }]);
  }
  view.rows.reverse();
  for (;;) {
    const parents = view.rows[view.rows.length - 1].filter((box) => !box.isCrowd);
    const row = parents.flatMap((box) => boxesBelow(box.frame, scale));
    if (row.length === 0) break;
    view.rows.push(row);
  }
  element("extent").style.height = `${view.rows.length * ROW}px`;
  element("reset").disabled = view.zoomed === view.root;
  paint();
}

function paintBox(context, { frame, x, width, isCrowd }, y, colours) {
  const kind = frame.parent ? KINDS[profile.kinds[frame.name]] : "other";
  context.globalAlpha = isCrowd || frame.depth < view.zoomed.depth ? 0.5 : 1;
  context.fillStyle = colours[view.matches[frame.name] ? "match" : kind];
  context.fillRect(x, y, width > 2 ? width - 1 : width, ROW - 1);
  context.globalAlpha = 1;
  context.fillStyle = context.strokeStyle = colours.text;
  if (frame === view.selected) context.strokeRect(x + 0.5, y + 0.5, width - 1, ROW - 2);

  const room = Math.floor((width - 7) / colours.letterWidth);
  if (room < 3) return;
  const name = nameOf(frame);
  const text = name.length <= room ? name : `${name.slice(0, room - 1)}\u2026`;
  context.fillText(text, x + 3, y + ROW - 5, width - 6);
}

// The canvas is only as tall as the window, since browsers limit its size.
function paint() {
  const [width, height] = [element("extent").clientWidth, scroller.clientHeight];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px ui-monospace, monospace";

  const style = getComputedStyle(document.documentElement);
  const colours = { letterWidth: context.measureText("m").width };
  for (const use of [...KINDS, "match", "text"]) colours[use] = style.getPropertyValue(`--${use}`);
  view.rows.forEach((row, depth) => {
    const y = depth * ROW - scroller.scrollTop;
    if (y > -ROW && y < height) row.forEach((box) => paintBox(context, box, y, colours));
  });
}

function describe(frame) {
  element("name").textContent = nameOf(frame);
  const own = frame.isInverted || !frame.parent ? "" : `, ${percent(frame.ownWeight)} in itself`;
  element("share").textContent = `${amount(frame.weight)}, ${percent(frame.weight)}${own}`;
}

function select(frame) {
  if (!frame) return;
  view.selected = frame;
  // The keyboard can reach frames that are out of sight.
  const heaviestZoom = (frame.weight * element("extent").clientWidth) / NARROWEST;
  const shows = (zoomed) => zoomed.covers(frame) && zoomed.weight <= heaviestZoom;
  if (!frame.covers(view.zoomed) && !shows(view.zoomed)) {
    view.zoomed = shows(frame.parent) ? frame.parent : frame;
  }
  layOut();
  const y = frame.depth * ROW;
  scroller.scrollTop = Math.min(y, Math.max(scroller.scrollTop, y + ROW - scroller.clientHeight));
  describe(frame);
}

function zoom(frame) {
  if (!frame) return;
  view.zoomed = frame;
  layOut();
  select(frame);
}

function frameAt(event) {
  const row = view.rows[Math.floor((event.offsetY + scroller.scrollTop) / ROW)] || [];
  const box = row.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width);
  return box && box.frame;
}

function asPattern(text) {
  try {
    return new RegExp(text, "i");
  } catch (error) {
    return /(?!)/; // Half-typed, or meant as it is.
  }
}

function search() {
  const text = element("search").value;
  const [pattern, lowerCase] = [asPattern(text), text.toLowerCase()];
  const isMatch = (name) => name.toLowerCase().includes(lowerCase) || pattern.test(name);
  view.matches = text ? profile.names.map(isMatch) : [];
  const share = percent(stacks.weightThrough(view.matches));
  element("matched").textContent = text && `Matched: ${share}`;
  paint();
}

function invert() {
  view.root = roots[view.root.isInverted ? 0 : 1];
  element("invert").setAttribute("aria-pressed", view.root.isInverted);
  zoom(view.root);
}

function setDark(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  paint();
}

const switchTheme = () => setDark(!document.documentElement.classList.contains("dark"));

const KEYS = new Map([
  ["ArrowUp", () => select(view.selected.parent)],
  ["ArrowDown", () => select(view.selected.heaviestChild)],
  ["ArrowLeft", () => select(view.selected.sibling(-1))],
  ["ArrowRight", () => select(view.selected.sibling(1))],
  ["Enter", () => zoom(view.selected)],
  ["Escape", () => zoom(view.root)],
  ["/", () => element("search").focus()],
  ["i", invert],
  ["t", switchTheme],
]);

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === element("search")) {
    if (event.key === "Escape") element("search").value = "";
    if (event.key === "Escape" || event.key === "Enter") {
      search();
      canvas.focus();
    }
    return;
  }
  const act = KEYS.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
  if (!act || (event.key === "Enter" && event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  act();
}

document.title = `${profile.title}: flame graph`;
element("title").textContent = profile.title;
element("summary").textContent = `${amount(total)} of ${profile.measure}`;
element("search").addEventListener("input", search);
element("invert").addEventListener("click", invert);
element("reset").addEventListener("click", () => zoom(view.root));
element("theme").addEventListener("click", switchTheme);
canvas.addEventListener("click", (event) => zoom(frameAt(event)));
canvas.addEventListener("mousemove", (event) => describe(frameAt(event) || view.selected));
canvas.addEventListener("mouseleave", () => describe(view.selected));
scroller.addEventListener("scroll", paint);
document.addEventListener("keydown", onKey);
new ResizeObserver(layOut).observe(scroller);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
setDark(prefersDark.matches);
zoom(view.root);

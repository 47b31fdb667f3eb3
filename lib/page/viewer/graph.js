// The flame graph: placing its boxes, pointing at them, and zooming.
import { element, make, TallCanvas } from "./elements.js";
import { amount, percent, signed } from "./format.js";
import { ROW, paintBoxes, shadesOf } from "./graph_painter.js";
import { tierColour, swatch } from "./palette.js";
import { NONE, isComparison } from "./profile.js";
import { shown } from "./selection.js";
import { showTooltip, hideTooltip } from "./tooltip.js";
import { view, change, remembered } from "./view.js";

const NARROWEST = 1;

// Boxes too narrow to draw share a place, because a gap would read as time in their caller.
// It is a crowd, and shows the heaviest of them.
function placeChildren({ box: parent, x: left }, scale, row) {
  const { weights } = parent.branches;
  for (let index = 0, before = 0; index < weights.length; ) {
    const isCrowd = weights[index] * scale < NARROWEST;
    const start = before;
    let heaviest = index;
    do {
      if (weights[index] > weights[heaviest]) heaviest = index;
      before += weights[index++];
    } while (
      index < weights.length && Math.max(before - start, weights[index]) * scale < NARROWEST
    );
    const box = parent.child(heaviest);
    row.push({ box, x: left + start * scale, width: (before - start) * scale, isCrowd });
  }
}

export const placeRows = remembered((zoomed, width) => {
  const scale = width / (zoomed.weight || 1);
  const rows = [];
  for (let box = zoomed; box; box = box.parent) rows.push([{ box, x: 0, width, isCrowd: false }]);
  rows.reverse();
  for (;;) {
    const row = [];
    for (const placed of rows[rows.length - 1]) {
      if (!placed.isCrowd) placeChildren(placed, scale, row);
    }
    if (row.length === 0) return rows;
    rows.push(row);
  }
});

function describeChange(after, before) {
  const growth = signed(after - before, (size) => percent(size, before, 1));
  return `${amount(before)} \u2192 ${amount(after)}${before > 0 ? ` (${growth})` : ""}`;
}

function describeBox(box) {
  const [next, base] = shown.weighings;
  const hasSelf = box.parent && !view.invert && !box.entry.role.isMark;
  const words = shown.isFolded ? "cost" : "in itself";
  if (isComparison) {
    const self = hasSelf ? `, ${words} ${describeChange(box.selfIn(next), box.selfIn(base))}` : "";
    return describeChange(box.totalIn(next), box.totalIn(base)) + self;
  }
  const self = hasSelf ? `, ${percent(box.selfIn(next), next.whole)} ${words}` : "";
  return `${amount(box.weight)}, ${percent(box.weight, next.whole)}${self}`;
}

function showBoxTooltip(event, box) {
  const { name, detail, place } = box.entry;
  const verdict = shown.verdictOn(box.entry);
  const tiers = shadesOf(box).filter(([tier]) => tier);
  showTooltip(event, name + detail, [
    place && make("span", "quiet", place),
    describeBox(box),
    box.opener !== NONE && make("span", "quiet", "A click shows the runtime's frames"),
    verdict && `Verdict on the whole function: ${verdict}`,
    ...tiers.map(([tier, weight]) => {
      return swatch("span", tierColour(tier), `${tier} ${percent(weight, box.weight, 1)}`);
    }),
  ]);
}

class Graph {
  constructor() {
    this.surface = new TallCanvas("graph");
    const { canvas, scroller } = this.surface;
    canvas.addEventListener("click", (event) => this.activate(this.boxAt(event)));
    canvas.addEventListener("mousemove", (event) => this.hover(event, this.boxAt(event)));
    canvas.addEventListener("mouseleave", (event) => this.hover(event, undefined));
    scroller.addEventListener("scroll", () => this.paint());
  }

  render() {
    const { root } = shown;
    this.zoomed = root.follow(view.zoom);
    const isCursorShown =
      this.cursor && (this.cursor.isWithin(this.zoomed) || this.zoomed.isWithin(this.cursor));
    if (!isCursorShown) this.cursor = this.zoomed;
    this.rows = placeRows(this.zoomed, this.surface.width);
    this.surface.height = this.rows.length * ROW;
    this.paint();
    this.showStatus(this.cursor);
  }

  paint() {
    this.surface.paint(this.rows.length, ROW, "12px ui-monospace, monospace", (context, row, y) => {
      paintBoxes(context, this.rows[row], y, this);
    });
  }

  showStatus(box) {
    element("name").textContent = box.entry.name;
    element("share").textContent = describeBox(box);
  }

  boxAt(event) {
    const row = this.rows[this.surface.rowAt(event, ROW)] || [];
    const placed = row.find(({ x, width }) => event.offsetX >= x && event.offsetX < x + width);
    return placed && placed.box;
  }

  hover(event, box) {
    this.showStatus(box || this.cursor);
    if (box) showBoxTooltip(event, box);
    else hideTooltip();
  }

  // Puts the cursor on a box, and chooses its function.
  select(box, zoomed) {
    const { role } = box.entry;
    const chosen = role.isGroup || role.isMark ? NONE : shown.naming.firstFrames[box.number];
    this.cursor = box;
    change({ zoom: zoomed.path, chosen });
    const { scroller } = this.surface;
    const y = box.depth * ROW;
    scroller.scrollTop = Math.min(y, Math.max(scroller.scrollTop, y + ROW - scroller.clientHeight));
  }

  // A box of folded frames opens, and any other is zoomed to.
  activate(box) {
    if (!box || box.opener === NONE) return this.zoomTo(box);
    hideTooltip();
    const zoomed = this.zoomed.isWithin(box) ? box.parent : this.zoomed;
    change({ opened: [...view.opened, box.opener], zoom: zoomed.path });
  }

  zoomTo(box) {
    hideTooltip();
    if (box) this.select(box, box);
  }

  // The keyboard can reach boxes that are out of sight, and the zoom then follows.
  moveTo(box) {
    if (!box) return;
    const heaviestZoom = (box.weight * this.surface.width) / NARROWEST;
    const shows = (zoomed) =>
      zoomed.isWithin(box) || (box.isWithin(zoomed) && zoomed.weight <= heaviestZoom);
    this.select(box, [this.zoomed, box.parent, box].find(shows));
  }
}

export const graph = new Graph();

// A lane for each thread. Dragging selects a range of time, and clicking selects threads.
import { KINDS, activityOf, peakActivity, laneWeights } from "./activity.js";
import { element, make, TallCanvas } from "./elements.js";
import { counted, instant, quantity, amount } from "./format.js";
import { palette, isDark, swatch } from "./palette.js";
import { profile, stacks, binCount, binWidth } from "./profile.js";
import { weightsInRange } from "./selection.js";
import { showTooltip, hideTooltip } from "./tooltip.js";
import { view, change, remembered } from "./view.js";

const LANE = profile.lanes.length > 2 ? 22 : 34;
const LABEL_WIDTH = 300;
const NARROWEST_COLUMN = 3;
const SHORTEST_DRAG = 4;
const DRAG_HINT = ", dragging selects a range";

const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);
const threadName = (lane) => profile.lanes[lane].name || "[no name]";

// Round times, and where a later recording starts.
const showAxis = remembered((width) => {
  const axis = element("axis");
  element("thread-count").style.width = `${LABEL_WIDTH}px`;
  axis.style.width = `${width}px`;
  if (!profile.time) return axis.replaceChildren("The samples have no times.");
  const whole = binCount * binWidth;
  const least = Math.max(1, (whole * 90) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
  axis.replaceChildren();
  for (let time = 0; time < whole - least / 2; time += step) {
    const tick = axis.appendChild(make("span", "", instant(time)));
    tick.style.left = `${(100 * time) / whole}%`;
  }
});

class Lanes {
  constructor() {
    this.surface = new TallCanvas("lanes");
    this.press = null;
    // The tracks take thousands of strokes, and no selection changes them.
    this.tracksFor = remembered(() => this.paintTracks());
    this.paintIfChanged = remembered((tracks) => this.paintOver(tracks));
    const { canvas, scroller } = this.surface;
    canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("pointerup", (event) => this.onRelease(event));
    canvas.addEventListener("pointercancel", () => (this.press = null));
    canvas.addEventListener("pointerleave", hideTooltip);
    scroller.addEventListener("scroll", () => this.render());
    element("thread-count").textContent = counted(profile.lanes.length, "thread");
  }

  render() {
    this.surface.height = profile.lanes.length * LANE;
    this.trackWidth = Math.max(this.surface.width - LABEL_WIDTH, 1);
    showAxis(this.trackWidth);
    const { scrollTop, clientHeight } = this.surface.scroller;
    const sight = [this.surface.width, scrollTop, clientHeight, devicePixelRatio];
    this.paintIfChanged(this.tracksFor(isDark(), ...sight), view.range, view.threads);
  }

  paintLanes(paintLane, backdrop) {
    this.surface.paint(profile.lanes.length, LANE, "12px system-ui", paintLane, backdrop);
  }

  paintTracks() {
    this.paintLanes((context, lane, y) => {
      context.fillStyle = palette.panel;
      context.fillRect(LABEL_WIDTH, y, this.trackWidth, LANE - 2);
      if (profile.time) this.paintActivity(context, lane, y);
      else this.paintShares(context, lane, y);
    });
    return this.surface.snapshot();
  }

  paintOver(tracks) {
    this.paintLanes((context, lane, y) => {
      this.paintLabel(context, lane, y);
      this.paintSelection(context, lane, y);
    }, tracks);
  }

  xOf(bin) {
    return LABEL_WIDTH + Math.round((Math.min(bin, binCount) * this.trackWidth) / binCount);
  }

  // The edge between bins that is nearest.
  edgeAt(x) {
    const edge = Math.round(((x - LABEL_WIDTH) * binCount) / this.trackWidth);
    return Math.max(0, Math.min(edge, binCount));
  }

  paintActivity(context, lane, y) {
    const binsEach = Math.ceil((NARROWEST_COLUMN * binCount) / this.trackWidth);
    const scale = (LANE - 2) / peakActivity(binsEach);
    const activity = activityOf(lane, binsEach);
    const tops = activity[0].map(() => y + LANE - 2);
    activity.forEach((weights, kind) => {
      context.fillStyle = palette[KINDS[kind].colour];
      weights.forEach((weight, column) => {
        if (weight === 0) return;
        const [x, end] = [this.xOf(column * binsEach), this.xOf((column + 1) * binsEach)];
        const height = Math.min(Math.max(weight * scale, 1), tops[column] - y);
        context.fillRect(x, (tops[column] -= height), Math.max(end - x, 1), height);
      });
    });
    context.fillStyle = palette.text;
    for (const start of profile.time.starts.slice(1)) {
      context.fillRect(this.xOf(start / binWidth), y, 1, LANE);
    }
  }

  paintShares(context, lane, y) {
    let x = LABEL_WIDTH;
    laneWeights(lane, stacks.weights).forEach((weight, kind) => {
      const width = (weight * this.trackWidth) / peakActivity(binCount);
      context.fillStyle = palette[KINDS[kind].colour];
      context.fillRect(x, y, width, LANE - 2);
      x += width;
    });
  }

  paintLabel(context, lane, y) {
    const baseline = y + LANE / 2 + 3;
    context.fillStyle = palette.chosen;
    if (view.threads.includes(lane)) context.fillRect(0, y, LABEL_WIDTH, LANE - 2);
    context.textAlign = "left";
    context.fillStyle = palette.text;
    context.fillText(threadName(lane), 3, baseline, 100);
    context.textAlign = "right";
    const weight = sumOf(laneWeights(lane, weightsInRange(view.range)));
    context.fillText(quantity(weight), LABEL_WIDTH - 8, baseline, 52);
    context.fillStyle = palette.quiet;
    context.fillText(profile.lanes[lane].tid, LABEL_WIDTH - 66, baseline, 48);
    context.textAlign = "left";
    context.fillText(profile.lanes[lane].purpose, 109, baseline, 74);
  }

  // Fades what is not selected.
  paintSelection(context, lane, y) {
    const [from, to] = (view.range.length ? view.range : [0, binCount]).map((bin) => this.xOf(bin));
    const isLeftOut = view.threads.length > 0 && !view.threads.includes(lane);
    context.save();
    context.globalCompositeOperation = "destination-out";
    context.globalAlpha = 0.65;
    context.fillRect(LABEL_WIDTH, y, from - LABEL_WIDTH, LANE);
    context.fillRect(to, y, this.trackWidth, LANE);
    if (isLeftOut) context.fillRect(from, y, to - from, LANE);
    context.restore();
    context.fillStyle = palette.accent;
    if (view.range.length) [from, to - 1].forEach((x) => context.fillRect(x, y, 1, LANE));
  }

  onPress(event) {
    if (event.button !== 0) return;
    this.surface.canvas.setPointerCapture(event.pointerId);
    this.press = { x: event.offsetX, lane: this.surface.rowAt(event, LANE), isDrag: false };
    hideTooltip();
  }

  onMove(event) {
    const { press } = this;
    if (!press) return this.hover(event, this.surface.rowAt(event, LANE));
    const hasMoved = press.isDrag || Math.abs(event.offsetX - press.x) >= SHORTEST_DRAG;
    const [from, to] = [this.edgeAt(press.x), this.edgeAt(event.offsetX)].sort((a, b) => a - b);
    if (!profile.time || !hasMoved || from === to) return;
    press.isDrag = true;
    change({ range: [from, to] });
  }

  onRelease(event) {
    const { press } = this;
    this.press = null;
    if (!press || press.isDrag || !profile.lanes[press.lane]) return;
    const others = view.threads.filter((lane) => lane !== press.lane);
    const wasSelected = others.length < view.threads.length;
    if (event.ctrlKey || event.metaKey || event.shiftKey) {
      change({ threads: wasSelected ? others : [...others, press.lane] });
    } else {
      change({ threads: wasSelected && others.length === 0 ? [] : [press.lane] });
    }
  }

  hover(event, lane) {
    if (!profile.lanes[lane]) return hideTooltip();
    const { process, pid, tid } = profile.lanes[lane];
    const kinds = laneWeights(lane, weightsInRange(view.range)).map((weight, kind) => {
      const { colour, title } = KINDS[kind];
      return weight > 0 && swatch("span", colour, `${title}: ${amount(weight)}`);
    });
    showTooltip(event, threadName(lane), [
      make("span", "quiet", `Thread ${tid} of ${process} (${pid})`),
      ...kinds,
      make("span", "quiet", `Click selects, Ctrl-click adds${profile.time ? DRAG_HINT : ""}`),
    ]);
  }
}

export const lanes = new Lanes();

// Finding and making elements. Text from the profile is only ever appended as text.

export const element = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Browsers limit a canvas's size, so this one is only as tall as the part that is in sight.
export class TallCanvas {
  constructor(id) {
    this.canvas = element(id);
    this.extent = this.canvas.parentElement;
    this.scroller = this.extent.parentElement;
  }

  get width() {
    return this.extent.clientWidth;
  }

  set height(pixels) {
    this.extent.style.height = `${pixels}px`;
  }

  // Calls `paintRow(context, row, y)` for those in sight, on top of a snapshot if one is given.
  paint(rowCount, rowHeight, font, paintRow, backdrop) {
    const { canvas, scroller, width } = this;
    const [top, height] = [scroller.scrollTop, scroller.clientHeight];
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
    }
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const context = canvas.getContext("2d");
    context.resetTransform();
    context.clearRect(0, 0, across, down);
    if (backdrop) context.drawImage(backdrop, 0, 0);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = font;
    const end = Math.min(rowCount, (top + height) / rowHeight);
    for (let row = Math.floor(top / rowHeight); row < end; row++) {
      paintRow(context, row, row * rowHeight - top);
    }
  }

  // A copy of what has been painted, or null if that has no area.
  snapshot() {
    const { width, height } = this.canvas;
    if (width * height === 0) return null;
    const copy = Object.assign(make("canvas"), { width, height });
    copy.getContext("2d").drawImage(this.canvas, 0, 0);
    return copy;
  }

  rowAt(event, rowHeight) {
    return Math.floor((event.offsetY + this.scroller.scrollTop) / rowHeight);
  }
}

import { element, make } from "./elements.js";

// Shows the lines, which are texts or elements, beside the pointer and within the window.
export function showTooltip({ clientX, clientY }, title, lines) {
  const GAP = 14;
  const tooltip = element("tooltip");
  const rows = lines.filter(Boolean).map((line) => make("div", "", line));
  tooltip.replaceChildren(make("b", "", title), ...rows);
  tooltip.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const x = Math.max(0, Math.min(clientX + GAP, innerWidth - width - GAP));
  const y = clientY + GAP + height < innerHeight ? clientY + GAP : clientY - GAP - height;
  tooltip.style.transform = `translate(${x}px, ${y}px)`;
}

export function hideTooltip() {
  element("tooltip").hidden = true;
}

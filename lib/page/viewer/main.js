// Joins the controls and the keys to the view, and starts the page.
import { showDetails } from "./details.js";
import { element } from "./elements.js";
import { graph } from "./graph.js";
import { showHeading, showSelection } from "./heading.js";
import { lanes } from "./lanes.js";
import { isDark, setDark, showLegend } from "./palette.js";
import { NONE, profile, isComparison } from "./profile.js";
import { shown } from "./selection.js";
import { functionTable } from "./table.js";
import { view, change, watchView } from "./view.js";

const SWITCHES = [
  { id: "invert", key: "i", setting: "invert", isOffered: true },
  { id: "whole-stacks", key: "w", setting: "wholeStacks", isOffered: !profile.chargesLeaves },
  { id: "hide-runtime", key: "h", setting: "hideRuntime", isOffered: true },
  { id: "symbols", key: "n", setting: "symbols", isOffered: !isComparison },
  { id: "base-widths", key: "b", setting: "baseWidths", isOffered: isComparison, keepsZoom: true },
];

function renderPage() {
  for (const { id, setting } of SWITCHES) element(id).setAttribute("aria-pressed", view[setting]);
  if (element("search").value !== view.search) element("search").value = view.search;
  showSelection();
  element("details").hidden = view.chosen === NONE;
  if (!isComparison) lanes.render();
  graph.render();
  functionTable.render();
  showDetails();
  element("reset").disabled = !graph.zoomed.parent && view.opened.length === 0;
}

function flip({ setting, isOffered, keepsZoom }) {
  if (isOffered) change({ [setting]: !view[setting], zoom: keepsZoom ? view.zoom : [] });
}

function showTheme(dark) {
  setDark(dark);
  renderPage();
}

function resetZoom() {
  if (view.opened.length > 0) change({ opened: [] });
  graph.zoomTo(shown.root);
}

const canReset = () => graph.zoomed.parent || graph.cursor.parent || view.opened.length > 0;
const selectAll = () => change({ range: [], threads: [] });
const switchTheme = () => showTheme(!isDark());

const KEYS = new Map([
  ["ArrowUp", () => graph.moveTo(graph.cursor.parent)],
  ["ArrowDown", () => graph.moveTo(graph.cursor.heaviestChild)],
  ["ArrowLeft", () => graph.moveTo(graph.cursor.sibling(-1))],
  ["ArrowRight", () => graph.moveTo(graph.cursor.sibling(1))],
  ["Enter", () => graph.activate(graph.cursor)],
  ["Escape", () => (canReset() ? resetZoom() : selectAll())],
  ["/", () => element("search").focus()],
  ["t", switchTheme],
  ...SWITCHES.map((each) => [each.key, () => flip(each)]),
]);

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === element("search")) {
    if (event.key === "Escape") change({ search: "" });
    if (event.key === "Escape" || event.key === "Enter") element("graph").focus();
    return;
  }
  const act = KEYS.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
  if (!act || (event.key === "Enter" && event.target.matches("button, tr"))) return;
  event.preventDefault();
  act();
}

function connectControls() {
  const onClick = (id, act) => element(id).addEventListener("click", act);
  for (const each of SWITCHES) {
    element(each.id).hidden = !each.isOffered;
    onClick(each.id, () => flip(each));
  }
  onClick("reset", resetZoom);
  onClick("select-all", selectAll);
  onClick("theme", switchTheme);
  onClick("close", () => change({ chosen: NONE }));
  element("search").addEventListener("input", ({ target }) => change({ search: target.value }));
  document.addEventListener("keydown", onKey);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => showTheme(prefersDark.matches));
setDark(prefersDark.matches);
document.body.classList.toggle("comparison", isComparison);
element("threads").hidden = isComparison;
showHeading();
showLegend();
connectControls();
watchView(renderPage);
new ResizeObserver(renderPage).observe(graph.surface.scroller);

// Tests and benchmarks drive the page through these, as members of the global `viewer`.
export { graph, change };
export { binCount } from "./profile.js";
export { FRAGMENT_DELAY } from "./view.js";

// The table of functions.
import { element, make } from "./elements.js";
import { quantity, percent, signed } from "./format.js";
import { shortName, fileName } from "./labels.js";
import { verdictColour, swatch } from "./palette.js";
import { NONE, isComparison } from "./profile.js";
import { shown } from "./selection.js";
import { largestFirst, earlinessOf } from "./sorting.js";
import { view, change, remembered } from "./view.js";

const TABLE_ROW = 18; // as in style.css
const SPARE_ROWS = 4;

export const quantityCell = (weight) => make("td", "number", quantity(weight));

export function shareCell(part, whole) {
  const cell = make("td", "number bar", percent(part, whole, 1));
  cell.style.setProperty("--share", percent(part, whole, 1));
  return cell;
}

export function nameCell(entry) {
  const ROOM = 32;
  const { name, ownName, detail, place, role } = entry;
  const colour = isComparison ? verdictColour(shown.verdictOn(entry)) : role.colour;
  const label = !entry.isJit && name === ownName ? shortName(entry, ROOM) : name;
  const cell = swatch("td", colour, label, make("span", "quiet", fileName(place)));
  cell.title = `${name}${detail}\n${place}`.trim();
  return cell;
}

// A row that chooses an entry of the naming.
export function functionRow(number, cells) {
  const row = make("tr", "", ...cells);
  const { entries, firstFrames } = shown.naming;
  if (entries[number].role.isMark || entries[number].role.isGroup) return row;
  const choose = () =>
    change({ chosen: shown.chosenEntry === number ? NONE : firstFrames[number] });
  row.tabIndex = 0;
  row.addEventListener("click", choose);
  row.addEventListener("keydown", ({ key }) => key === "Enter" && choose());
  return row;
}

// A column gives its title from the word for a function's own time, a value from an entry's number
// and the tallies, a cell for that, and its size. The largest come first.
const selfOf = (number, tallies) => tallies[0].self[number];
const totalOf = (number, tallies) => tallies[0].total[number];
const growthOf = (field) => (number, [next, base]) => next[field][number] - base[field][number];
const entryOf = (number) => shown.naming.entries[number];
const asShare = (value) => shareCell(value, shown.widths.whole);
const asGrowth = (value) => make("td", "number", signed(value, quantity));

const VERDICTS = ["", "noise", "moved", "went", "shrank", "grew", "came", "regressed"];
const verdictOf = (number) => shown.verdictOn(entryOf(number));
const asVerdict = (verdict) => make("td", verdict === "noise" ? "number quiet" : "number", verdict);
const gravityOf = (verdict) => VERDICTS.indexOf(verdict);

const NAME_COLUMN = {
  id: "name",
  title: () => "Function",
  value: (number) => number,
  cell: (number) => nameCell(entryOf(number)),
  size: (number) => earlinessOf.get(shown.naming)[number],
};
const PROFILE_COLUMNS = [
  { id: "self", title: (own) => own, value: selfOf, cell: quantityCell },
  { id: "share", title: (own) => `${own} %`, value: selfOf, cell: asShare },
  { id: "total", title: () => "Total %", value: totalOf, cell: asShare },
  NAME_COLUMN,
];
const COMPARISON_COLUMNS = [
  { id: "change", title: (own) => `${own} \u0394`, value: growthOf("self"), cell: asGrowth },
  { id: "self", title: (own) => `New ${own.toLowerCase()}`, value: selfOf, cell: quantityCell },
  { id: "total", title: () => "Total \u0394", value: growthOf("total"), cell: asGrowth },
  { id: "verdict", title: () => "Verdict", value: verdictOf, cell: asVerdict, size: gravityOf },
  NAME_COLUMN,
];
const COLUMNS = isComparison ? COMPARISON_COLUMNS : PROFILE_COLUMNS;
const sortColumn = () => COLUMNS.find(({ id }) => id === view.sort) || COLUMNS[0];

// The numbers of the entries to list. Threads and labels are no functions.
function entriesToList([next, base = next], matches) {
  const { entries } = shown.naming;
  const numbers = [];
  for (let number = 0; number < entries.length; number++) {
    if (matches && !matches[number]) continue;
    if (next.total[number] + base.total[number] === 0) continue;
    const { isGroup, isMark } = entries[number].role;
    if (!(isGroup || isMark) || next.self[number] + base.self[number] > 0) numbers.push(number);
  }
  return numbers;
}

const listedEntries = remembered((tallies, matches, column, isReversed) => {
  const numbers = entriesToList(tallies, matches);
  const { value, size = Math.abs } = column;
  const [{ total }] = tallies;
  const sizes = new Float64Array(total.length);
  const direction = isReversed ? -1 : 1;
  for (const number of numbers) sizes[number] = direction * size(value(number, tallies));
  return largestFirst(numbers, sizes, total);
});

class FunctionTable {
  constructor() {
    this.scroller = element("table-scroller");
    this.scroller.addEventListener("scroll", () => this.fill());
    this.headings = COLUMNS.map((column) => {
      const button = make("button");
      button.id = `sort-${column.id}`;
      button.addEventListener("click", () => {
        change({ sort: column.id, reverse: column === sortColumn() && !view.reverse });
      });
      return make("th", column === NAME_COLUMN ? "" : "number", button);
    });
    element("columns").append(...this.headings);
  }

  render() {
    const sorted = sortColumn();
    const order = (sorted === NAME_COLUMN) === view.reverse ? "descending" : "ascending";
    COLUMNS.forEach((column, index) => {
      this.headings[index].firstChild.textContent = column.title(shown.ownTitle);
      this.headings[index].setAttribute("aria-sort", column === sorted ? order : "none");
    });
    const listed = listedEntries(shown.tallies, shown.matches, sorted, view.reverse);
    if (listed !== this.listed) {
      this.listed = listed;
      this.scroller.scrollTop = 0;
      element("rows").replaceChildren();
      element("table-extent").style.height = `${(listed.length + 2) * TABLE_ROW}px`;
    }
    this.fill();
  }

  // Rows are made as they are scrolled to.
  fill() {
    const { scroller, listed } = this;
    const body = element("rows");
    const { tallies, chosenEntry } = shown;
    const inSight = (scroller.scrollTop + scroller.clientHeight) / TABLE_ROW;
    for (const number of listed.slice(body.rows.length, inSight + SPARE_ROWS)) {
      const cells = COLUMNS.map(({ value, cell }) => cell(value(number, tallies)));
      body.append(functionRow(number, cells));
    }
    [...body.rows].forEach((row, index) => {
      row.setAttribute("aria-current", listed[index] === chosenEntry);
    });
  }
}

export const functionTable = new FunctionTable();

// The callers, callees, lines, tiers and source text of the chosen function.
import { element, make } from "./elements.js";
import { amount } from "./format.js";
import { fileName } from "./labels.js";
import { tierColour, swatch } from "./palette.js";
import { NONE, isComparison, tierNaming, sourceLines } from "./profile.js";
import { shown } from "./selection.js";
import { largestFirst } from "./sorting.js";
import { quantityCell, shareCell, nameCell, functionRow } from "./table.js";
import { remembered } from "./view.js";

const SHORT_LIST = 5;
const MORE_AT_ONCE = 200;

// Those that have any weight on either side.
function keysByWeight(next, base) {
  const weights = next === base ? next : next.map((weight, key) => Math.max(weight, base[key]));
  const keys = [];
  for (let key = 0; key < weights.length; key++) if (weights[key] > 0) keys.push(key);
  return largestFirst(keys, weights);
}

// Lists the weights of keys, in each weighing. `rowOf` makes a key's row.
function detailList({ id, title, rowOf }, [next, base = next], whole) {
  const keys = keysByWeight(next, base);
  if (keys.length === 0) return [];
  const cellsOf = (key) =>
    isComparison
      ? [quantityCell(base[key]), quantityCell(next[key])]
      : [quantityCell(next[key]), shareCell(next[key], whole)];
  const table = Object.assign(make("table"), { id });
  const more = make("button");
  const extend = (count) => {
    const added = keys.slice(table.rows.length, table.rows.length + count);
    table.append(...added.map((key) => rowOf(key, cellsOf(key))));
    more.textContent = `${keys.length - table.rows.length} more`;
    more.parentElement.hidden = keys.length === table.rows.length;
  };
  const footing = make("p", "", more);
  more.addEventListener("click", () => extend(MORE_AT_ONCE));
  extend(SHORT_LIST);
  return [make("h3", "", title + (isComparison ? ": base and new" : "")), table, footing];
}

function callRow(number, cells) {
  return functionRow(number, [...cells, nameCell(shown.naming.entries[number])]);
}

function tierRow(key, cells) {
  const tier = tierNaming.entries[key];
  return make("tr", "", ...cells, swatch("td", tierColour(tier), tier));
}

function lineRow(key, cells) {
  const title = sourceLines.entries[key];
  return make("tr", "", ...cells, Object.assign(make("td", "", fileName(title)), { title }));
}

const lineKeys = remembered(() => new Map(sourceLines.entries.map((place, key) => [place, key])));

// The function's text, with each line's part of its own time and of its total.
function sourceList(source, split, wholes, own) {
  if (source.length === 0) return [];
  const cellOf = (weights, whole, place) => {
    const weight = weights[lineKeys().get(place)];
    return weight > 0 ? shareCell(weight, whole) : make("td");
  };
  const rows = source.map(({ place, line, text }) =>
    make(
      "tr",
      "",
      cellOf(split.lines, wholes.self, place),
      cellOf(split["total-lines"], wholes.total, place),
      Object.assign(make("td", "line", line), { title: place }),
      make("td", "code", text)
    )
  );
  const table = Object.assign(make("table", "", ...rows), { id: "source" });
  return [make("h3", "", `Source, by ${own} and total`), make("div", "scrolls", table)];
}

// Each splits the `whole`, which is the function's cost or self time, or its total.
const LISTS = [
  { id: "tiers", title: "Tiers", whole: "self", rowOf: tierRow, namesWhole: true },
  { id: "callers", title: "Callers", whole: "total", rowOf: callRow },
  { id: "callees", title: "Callees", whole: "total", rowOf: callRow },
  { id: "lines", title: "Lines", whole: "self", rowOf: lineRow, namesWhole: true },
  { id: "total-lines", title: "Lines", whole: "total", rowOf: lineRow, namesWhole: true },
];

const nodesAround = remembered((named, number) => named.nodesAround(number));

// The weights for each list.
function splitsOf(named, weighing, number) {
  const { own, calling, called } = nodesAround(named, number);
  return {
    tiers: named.splitSelf(weighing, tierNaming, own),
    callers: named.splitTotal(weighing, named.naming, own, calling),
    callees: named.splitTotal(weighing, named.naming, called),
    lines: named.splitSelf(weighing, sourceLines, own),
    "total-lines": named.splitTotal(weighing, sourceLines, own),
  };
}

const fillDetails = remembered((named, isFolded, weighings, number) => {
  const { name, detail, place, source } = named.naming.entries[number];
  const [{ self, total }] = named === shown.named ? shown.tallies : [named.tally(weighings[0])];
  const wholes = { self: self[number], total: total[number] };
  const own = isFolded ? "Cost" : "Self";
  element("chosen").textContent = name + detail;
  element("place").replaceChildren(
    make("div", "", place),
    make("div", "", `${own} ${amount(wholes.self)}, total ${amount(wholes.total)}`)
  );
  const splits = weighings.map((weighing) => splitsOf(named, weighing, number));
  const words = { self: isFolded ? "cost" : "self time", total: "total" };
  const lists = LISTS.flatMap(({ id, title, whole, rowOf, namesWhole }) => {
    const list = { id, title: namesWhole ? `${title}, by ${words[whole]}` : title, rowOf };
    return detailList(list, splits.map((split) => split[id]), wholes[whole]);
  });
  element("lists").replaceChildren(...sourceList(source, splits[0], wholes, words.self), ...lists);
});

export function showDetails() {
  const { chosenEntry, naming, weighings, tallies } = shown;
  if (chosenEntry === NONE) return;
  // A function that is folded away has its callers and callees only in the whole stacks.
  const isAway = naming.entries[chosenEntry].role.isRuntime && tallies[0].self[chosenEntry] === 0;
  const named = isAway ? shown.unfolded : shown.named;
  fillDetails(named, shown.isFolded && !isAway, weighings, chosenEntry);
}

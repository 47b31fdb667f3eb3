// The callers, callees, lines and tiers of the chosen function.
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
export function keysByWeight(next, base) {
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

// Each splits the `whole`, which is the function's self time or its total.
const LISTS = [
  { id: "tiers", title: "Tiers, by self time", whole: "self", rowOf: tierRow },
  { id: "callers", title: "Callers", whole: "total", rowOf: callRow },
  { id: "callees", title: "Callees", whole: "total", rowOf: callRow },
  { id: "lines", title: "Lines, by self time", whole: "self", rowOf: lineRow },
  { id: "total-lines", title: "Lines, by total", whole: "total", rowOf: lineRow },
];

const nodesAround = remembered((named, number) => named.nodesAround(number));

// The weights for each list.
export function splitsOf(named, weighing, number) {
  const { own, calling, called } = nodesAround(named, number);
  return {
    tiers: named.splitSelf(weighing, tierNaming, own),
    callers: named.splitTotal(weighing, named.naming, own, calling),
    callees: named.splitTotal(weighing, named.naming, called),
    lines: named.splitSelf(weighing, sourceLines, own),
    "total-lines": named.splitTotal(weighing, sourceLines, own),
  };
}

const fillDetails = remembered((named, weighings, number) => {
  const { name, detail, place } = named.naming.entries[number];
  const [{ self, total }] = shown.tallies;
  const wholes = { self: self[number], total: total[number] };
  element("chosen").textContent = name + detail;
  element("place").replaceChildren(
    make("div", "", place),
    make("div", "", `Self ${amount(wholes.self)}, total ${amount(wholes.total)}`)
  );
  const splits = weighings.map((weighing) => splitsOf(named, weighing, number));
  const lists = LISTS.flatMap((list) =>
    detailList(list, splits.map((split) => split[list.id]), wholes[list.whole])
  );
  element("lists").replaceChildren(...lists);
});

export function showDetails() {
  if (shown.chosenEntry !== NONE) fillDetails(shown.named, shown.weighings, shown.chosenEntry);
}

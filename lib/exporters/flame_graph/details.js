// The callers, callees, lines and tiers of the chosen function.
/* global element, make, NONE, isComparison, tierNaming, sourceLines, amount, remembered, shown,
   tierColour, swatch, fileName, quantityCell, shareCell, nameCell, functionRow */
/* exported showDetails */
"use strict";

const SHORT_LIST = 5;
const MORE_AT_ONCE = 200;

// Lists a field of the tallies, of which there is one for each weighing. `rowOf` makes a key's row.
function detailList({ id, title, field, rowOf }, tallies, whole) {
  const [next, base = next] = tallies.map((tally) => tally[field]);
  const weightOf = (key) => Math.max(next[key], base[key]);
  const keys = [];
  for (let key = 0; key < next.length; key++) if (next[key] + base[key] > 0) keys.push(key);
  keys.sort((a, b) => weightOf(b) - weightOf(a));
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

const LISTS = [
  { id: "tiers", title: "Tiers, by self time", split: "tiers", field: "self", rowOf: tierRow },
  { id: "callers", title: "Callers", split: "callers", field: "total", rowOf: callRow },
  { id: "callees", title: "Callees", split: "callees", field: "total", rowOf: callRow },
  { id: "lines", title: "Lines, by self time", split: "lines", field: "self", rowOf: lineRow },
  { id: "total-lines", title: "Lines, by total", split: "lines", field: "total", rowOf: lineRow },
];

const nodesAround = remembered((tree, naming, number) => tree.nodesAround(naming, number));

// The ways to split an entry's time, each with a tally for each weighing.
function splitsOf(weighings, naming, number) {
  const [{ tree }] = weighings;
  const { own, called } = nodesAround(tree, naming, number);
  const split = (nodes, { entries, of }, keyNodes) =>
    weighings.map((weighing) => weighing.tally(entries.length, of, nodes, keyNodes));
  return {
    tiers: split(own, tierNaming),
    lines: split(own, sourceLines),
    callers: split(own, naming, own.map((node) => tree.parents[node])),
    callees: split(called, naming),
  };
}

const fillDetails = remembered((weighings, naming, number) => {
  const { name, detail, place } = naming.entries[number];
  const [{ self, total }] = shown.tallies;
  const wholes = { self: self[number], total: total[number] };
  element("chosen").textContent = name + detail;
  element("place").replaceChildren(
    make("div", "", place),
    make("div", "", `Self ${amount(wholes.self)}, total ${amount(wholes.total)}`)
  );
  const splits = splitsOf(weighings, naming, number);
  const lists = LISTS.flatMap((list) => detailList(list, splits[list.split], wholes[list.field]));
  element("lists").replaceChildren(...lists);
});

function showDetails() {
  if (shown.chosenEntry !== NONE) fillDetails(shown.weighings, shown.naming, shown.chosenEntry);
}

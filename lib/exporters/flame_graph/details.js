// The callers, callees, lines and tiers of the chosen function.
/* global element, make, NONE, isComparison, tierNaming, sourceLines, amount, remembered, shown,
   tierColour, swatch, fileName, quantityCell, shareCell, nameCell, functionRow */
/* exported showDetails */
"use strict";

const SHORT_LIST = 5;
const MORE_AT_ONCE = 200;

// `sides` has the weights of the keys for each weighing, and `rowOf` makes a key's row.
function detailList(id, title, sides, whole, rowOf) {
  const [next, base = next] = sides;
  const weightOf = (key) => Math.max(next[key], base[key]);
  const keys = [...next.keys()].filter(weightOf).sort((a, b) => weightOf(b) - weightOf(a));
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

// Adds up the chosen function's sites by another naming, such as that by tier.
function split(weighings, naming, entry, parts) {
  const keys = parts.of.map((part, site) => (naming.of[site] === entry ? part : NONE));
  return weighings.map((weighing) => weighing.tally(parts.entries.length, keys));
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

const fillDetails = remembered((weighings, naming, number) => {
  const { name, detail, place } = naming.entries[number];
  const [self, total] = ["self", "total"].map((field) => shown.tallies[0][field][number]);
  element("chosen").textContent = name + detail;
  element("place").replaceChildren(
    make("div", "", place),
    make("div", "", `Self ${amount(self)}, total ${amount(total)}`)
  );
  const calls = weighings.map((weighing) => weighing.calls(naming, number));
  const [callers, callees] = ["callers", "callees"].map((end) => calls.map((each) => each[end]));
  const tiers = split(weighings, naming, number, tierNaming);
  const lines = split(weighings, naming, number, sourceLines);
  const selves = (tallies) => tallies.map((tally) => tally.self);
  const totals = (tallies) => tallies.map((tally) => tally.total);
  element("lists").replaceChildren(
    ...detailList("tiers", "Tiers, by self time", selves(tiers), self, tierRow),
    ...detailList("callers", "Callers", totals(callers), total, callRow),
    ...detailList("callees", "Callees", totals(callees), total, callRow),
    ...detailList("lines", "Lines, by self time", selves(lines), self, lineRow),
    ...detailList("total-lines", "Lines, with what they call", totals(lines), total, lineRow)
  );
  element("details").scrollTop = 0;
});

function showDetails() {
  element("details").hidden = shown.chosenEntry === NONE;
  if (shown.chosenEntry !== NONE) fillDetails(shown.weighings, shown.naming, shown.chosenEntry);
}

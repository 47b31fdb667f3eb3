// The numbers that follow from the view. Each is worked out again only when it must be.
/* global NONE, profile, isComparison, stacks, cells, binCount, functionNaming, symbolNaming,
   fullTree, treeWithoutRuntime, Weighing, rootBox, view, remembered */
/* exported shown, weightsInRange */
"use strict";

// For each stack. A wait counts with the part of it that is in the range.
const weightsInRange = remembered((range) => {
  if (range.length === 0) return stacks.weights;
  return sumsOfCells(cells, ...range);
});

function sumsOfCells({ starts, firsts, counts, weights }, from, to) {
  // A table in place of comparisons, which the processor could not predict.
  const clamped = new Int32Array(binCount + 2).map((_, bin) => Math.min(Math.max(bin, from), to));
  const sums = new Float64Array(starts.length - 1);
  for (let stack = 0, cell = 0; stack < sums.length; stack++) {
    let sum = 0;
    for (const end = starts[stack + 1]; cell < end; cell++) {
      sum += (clamped[firsts[cell] + counts[cell]] - clamped[firsts[cell]]) * weights[cell];
    }
    sums[stack] = sum;
  }
  return sums;
}

// For each side, what each lane counts for. A comparison's sides are the means of the new runs and
// of the base's.
function laneFactors(threads) {
  const { lanes, baseRuns } = profile;
  if (isComparison) {
    return [
      lanes.map((_, run) => (run < baseRuns ? 0 : 1 / (lanes.length - baseRuns))),
      lanes.map((_, run) => (run < baseRuns ? 1 / baseRuns : 0)),
    ];
  }
  const selected = new Set(threads);
  return [lanes.map((_, lane) => Number(selected.size === 0 || selected.has(lane)))];
}

const weighingsOf = remembered((tree, weights, threads) =>
  laneFactors(threads).map((factors) => new Weighing(tree, weights, Float64Array.from(factors)))
);

function asPattern(text) {
  try {
    return new RegExp(text, "i");
  } catch (error) {
    return /(?!)/; // Half-typed, or meant as it is.
  }
}

const matchesOf = remembered((naming, text) => {
  if (!text) return null;
  const [pattern, lowerCase] = [asPattern(text), text.toLowerCase()];
  const isMatch = (name) => name.toLowerCase().includes(lowerCase) || pattern.test(name);
  const isInSource = ({ role, place }) => role.id === "jit" && place !== "" && isMatch(place);
  return naming.entries.map((entry) => isMatch(entry.name) || isInSource(entry));
});

const matchedWeightOf = remembered((weighing, naming, matches) => {
  return weighing.tally(1, naming.of.map((entry) => (matches[entry] ? 0 : NONE))).total[0];
});

const talliesOf = remembered((weighings, naming) =>
  weighings.map((weighing) => weighing.tally(naming.entries.length, naming.of))
);
const prunedTree = remembered(treeWithoutRuntime);
const rootOf = remembered(rootBox);

const shown = {
  get naming() {
    return view.symbols ? symbolNaming : functionNaming;
  },
  // One, or in a comparison the new side's and then the base's.
  get weighings() {
    const tree = view.hideRuntime ? prunedTree() : fullTree;
    return weighingsOf(tree, weightsInRange(view.range), view.threads);
  },
  get widths() {
    return this.weighings[Number(view.baseWidths)];
  },
  // For each weighing, the times of the naming's entries.
  get tallies() {
    return talliesOf(this.weighings, this.naming);
  },
  get root() {
    return rootOf(this.weighings, this.widths, this.naming, view.invert);
  },
  // For each entry whether the search finds it, or null without a search.
  get matches() {
    return matchesOf(this.naming, view.search);
  },
  get matchedWeight() {
    return matchedWeightOf(this.widths, this.naming, this.matches);
  },
  get chosenEntry() {
    return view.chosen === NONE ? NONE : this.naming.of[view.chosen];
  },
  // A verdict is on a function's own code, and so says nothing once it has the runtime's time too.
  verdictOn(entry) {
    return view.hideRuntime ? "" : entry.verdict;
  },
};

// The numbers that follow from the view. Each is worked out again only when it must be.
import { rootBox } from "./boxes.js";
import { inChunks } from "./chunks.js";
import { namedTree, isFolded } from "./named_tree.js";
import { NONE, profile, isComparison, stacks } from "./profile.js";
import { weightsBetween } from "./time_slices.js";
import { view, remembered } from "./view.js";
import { Weighing } from "./weighing.js";

export const weightsInRange = remembered((range) =>
  range.length === 0 ? stacks.weights : weightsBetween(...range)
);

function scaleByLane(first, limit, weights, factors, scaled) {
  const { lanes } = stacks;
  for (let stack = first; stack < limit; stack++) {
    scaled[stack] = weights[stack] * factors[lanes[stack]];
  }
}

function weightsInLanes(weights, isIncluded) {
  const factors = Uint8Array.from(profile.lanes, (_, lane) => isIncluded(lane));
  const kept = new Float64Array(stacks.count);
  inChunks(0, stacks.count, scaleByLane, weights, factors, kept);
  return kept;
}

// A comparison's lanes are its runs, and the base's come first.
const weighingsOf = remembered((weights, threads) => {
  const { lanes, baseRuns } = profile;
  if (isComparison) {
    return [
      new Weighing(weightsInLanes(weights, (run) => run >= baseRuns), lanes.length - baseRuns),
      new Weighing(weightsInLanes(weights, (run) => run < baseRuns), baseRuns),
    ];
  }
  if (threads.length === 0) return [new Weighing(weights, 1)];
  const selected = new Set(threads);
  return [new Weighing(weightsInLanes(weights, (lane) => selected.has(lane)), 1)];
});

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
  const isInSource = ({ isJit, place }) => isJit && place !== "" && isMatch(place);
  const { entries } = naming;
  const matches = new Uint8Array(entries.length);
  entries.forEach((entry, number) => (matches[number] = isMatch(entry.name) || isInSource(entry)));
  return matches;
});

// A row such as [GC threads] is only in the folded stacks.
const matchedWeightOf = remembered((named, unfolded, weighing, matches) => {
  const isMatched = new Uint8Array(stacks.count);
  for (const each of new Set([named, unfolded])) each.flagStacksThrough(matches, isMatched);
  const { weights, runs } = weighing;
  return isMatched.reduce((sum, flag, stack) => sum + flag * weights[stack], 0) / runs;
});
const talliesOf = remembered((named, unfolded, weighings) =>
  weighings.map((each) => named.tally(each, unfolded))
);
const rootOf = remembered(rootBox);

export const shown = {
  get named() {
    return namedTree(view);
  },
  get isFolded() {
    return isFolded(view);
  },
  // The same stacks with the frames that are folded away, which still have totals and can be found.
  get unfolded() {
    return namedTree({ ...view, wholeStacks: true });
  },
  // What a function's own part of the time is called.
  get ownTitle() {
    return this.isFolded ? "Cost" : "Self";
  },
  get naming() {
    return this.named.naming;
  },
  // One, or in a comparison the new side's and then the base's.
  get weighings() {
    return weighingsOf(weightsInRange(view.range), view.threads);
  },
  get widths() {
    return this.weighings[Number(view.baseWidths)];
  },
  // For each weighing, the times of the naming's entries.
  get tallies() {
    return talliesOf(this.named, this.unfolded, this.weighings);
  },
  get root() {
    return rootOf(this.named, this.weighings, this.widths, view.invert);
  },
  // For each entry whether the search finds it, or null without a search.
  get matches() {
    return matchesOf(this.naming, view.search);
  },
  get matchedWeight() {
    return matchedWeightOf(this.named, this.unfolded, this.widths, this.matches);
  },
  get chosenEntry() {
    return view.chosen === NONE ? NONE : this.naming.of[view.chosen];
  },
  // A verdict is on a function's cost, and so says nothing in a view that shows other amounts.
  verdictOn(entry) {
    return view.hideRuntime || view.wholeStacks ? "" : entry.verdict;
  },
};

// What each thread did over time, by kind of code.
/* global profile, ROLES, sites, stacks, cells, binCount, fullTree, remembered */
/* exported KINDS, activityOf, peakActivity, laneWeights */
"use strict";

// The roles that a stack's time can have: that of its wait, or else of its innermost code.
const KINDS = ROLES.filter(({ isGroup, isMark, isWait }) => isWait || !(isGroup || isMark));

function kindOf(stack) {
  const end = fullTree.ends[stack];
  const roleAt = (node) => sites[fullTree.sites[node]].role;
  const role = roleAt(end).isWait ? roleAt(end) : roleAt(fullTree.codeAt(end));
  return KINDS.indexOf(role.isGroup ? ROLES.find(({ id }) => id === "unknown") : role);
}

const stackKinds = Uint8Array.from(stacks.lanes, (_, stack) => kindOf(stack));
const stacksOfLane = profile.lanes.map(() => []);
stacks.lanes.forEach((lane, stack) => stacksOfLane[lane].push(stack));

// For each kind, its part of `weights` in the lane.
function laneWeights(lane, weights) {
  const sums = KINDS.map(() => 0);
  for (const stack of stacksOfLane[lane]) sums[stackKinds[stack]] += weights[stack];
  return sums;
}

// Calls `add(column, kind, weight)` for all of a lane, in columns of `binsEach` bins.
function spreadOverColumns(lane, binsEach, add) {
  const { starts, firsts, counts, weights } = cells;
  for (const stack of stacksOfLane[lane]) {
    for (let cell = starts[stack]; cell < starts[stack + 1]; cell++) {
      const end = firsts[cell] + counts[cell];
      for (let bin = firsts[cell]; bin < end; ) {
        const column = Math.floor(bin / binsEach);
        const next = Math.min(end, (column + 1) * binsEach);
        add(column, stackKinds[stack], (next - bin) * weights[cell]);
        bin = next;
      }
    }
  }
}

// The most that any lane has in one column, so that all can have one scale.
const peakActivity = remembered((binsEach) => {
  const sums = new Float64Array(Math.ceil(binCount / binsEach));
  let peak = 0;
  const add = (column, kind, weight) => (peak = Math.max(peak, (sums[column] += weight)));
  profile.lanes.forEach((_, lane) => {
    sums.fill(0);
    spreadOverColumns(lane, binsEach, add);
  });
  return peak;
});

const knownActivity = remembered(() => new Map());

// For each kind, its weight in each column. Only lanes that come into sight are worked out.
function activityOf(lane, binsEach) {
  const known = knownActivity(binsEach);
  if (!known.has(lane)) {
    const sums = KINDS.map(() => new Float32Array(Math.ceil(binCount / binsEach)));
    spreadOverColumns(lane, binsEach, (column, kind, weight) => (sums[kind][column] += weight));
    known.set(lane, sums);
  }
  return known.get(lane);
}

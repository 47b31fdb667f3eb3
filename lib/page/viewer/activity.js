// What each thread did over time, by cause.
import { inChunks } from "./chunks.js";
import { profile, CAUSES, ROLES, frames, stacks, cells, binCount } from "./profile.js";
import { remembered } from "./view.js";

// The roles that a stack's time can have: that of its wait, or else of its cause.
export const KINDS = [...CAUSES, ...ROLES.filter(({ isWait }) => isWait)];

function kindOf(stack) {
  const { role } = frames[stacks.nodeFrames[stacks.ends[stack]]];
  return role.isWait ? KINDS.indexOf(role) : stacks.causes[stack];
}

const stackKinds = new Uint8Array(stacks.count);
const stacksOfLane = profile.lanes.map(() => []);
for (let stack = 0; stack < stacks.count; stack++) {
  stackKinds[stack] = kindOf(stack);
  stacksOfLane[stacks.lanes[stack]].push(stack);
}

function addToLanes(first, limit, weights, sums) {
  const { lanes } = stacks;
  for (let stack = first; stack < limit; stack++) {
    sums[lanes[stack] * KINDS.length + stackKinds[stack]] += weights[stack];
  }
}

const weightsByLane = remembered((weights) => {
  const sums = new Float64Array(profile.lanes.length * KINDS.length);
  inChunks(0, stacks.count, addToLanes, weights, sums);
  return sums;
});

// For each kind, its part of the stacks' `weights` in the lane.
export const laneWeights = (lane, weights) =>
  [...weightsByLane(weights).subarray(lane * KINDS.length, (lane + 1) * KINDS.length)];

const columnsOfBins = remembered((binsEach) =>
  new Uint16Array(binCount + 1).map((_, bin) => bin / binsEach)
);

// Adds all of a lane to the columns of its kinds, which have `binsEach` bins.
function spreadOverColumns(lane, binsEach, columnsOfKind) {
  const { starts, firsts, counts, weights } = cells;
  const columnOf = columnsOfBins(binsEach);
  for (const stack of stacksOfLane[lane]) {
    const columns = columnsOfKind[stackKinds[stack]];
    for (let cell = starts[stack]; cell < starts[stack + 1]; cell++) {
      for (let bin = firsts[cell], end = bin + counts[cell]; bin < end; bin++) {
        columns[columnOf[bin]] += weights[cell];
      }
    }
  }
}

const newColumns = (binsEach) => new Float64Array(Math.ceil(binCount / binsEach));

const knownActivity = remembered(() => new Map());

// For each kind, its weight in each column. Only lanes that come into sight are kept.
export function activityOf(lane, binsEach) {
  const known = knownActivity(binsEach);
  if (!known.has(lane)) {
    known.set(lane, KINDS.map(() => newColumns(binsEach)));
    spreadOverColumns(lane, binsEach, known.get(lane));
  }
  return known.get(lane);
}

// The most that any lane has in one column, so that all can have one scale.
export const peakActivity = remembered((binsEach) => {
  const FIRST_IN_SIGHT = 16; // These have most cells, which are then read only once.
  const columns = newColumns(binsEach);
  const forAllKinds = KINDS.map(() => columns);
  const add = (weights) => weights.forEach((weight, column) => (columns[column] += weight));
  return profile.lanes.reduce((peak, _, lane) => {
    columns.fill(0);
    if (lane < FIRST_IN_SIGHT) activityOf(lane, binsEach).forEach(add);
    else spreadOverColumns(lane, binsEach, forAllKinds);
    return Math.max(peak, ...columns);
  }, 0);
});

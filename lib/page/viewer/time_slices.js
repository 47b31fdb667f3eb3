// The weight of each stack in a range of time. The cells are grouped by time twice: a range takes
// the wide slices that fit in it, and single bins for the rest.
import { inChunks } from "./chunks.js";
import { stacks, cells, binCount } from "./profile.js";

function addItems(first, limit, { owners, sums }, stackWeights) {
  for (let item = first; item < limit; item++) stackWeights[owners[item]] += sums[item];
}

// The cells of one bin each, in slices of 2 ** `shift` bins. A slice's items are those from its
// `starts` to the next slice's, and each has a stack and all its weight in that slice.
class TimeSlices {
  constructor(shift) {
    this.shift = shift;
    this.starts = new Int32Array((binCount >> shift) + 2);
    this.countItems();
    this.owners = new Int32Array(this.starts[this.starts.length - 1]);
    this.sums = new Float64Array(this.owners.length);
    this.fillItems();
  }

  countItems() {
    const { shift, starts } = this;
    const { starts: cellStarts, firsts, counts } = cells;
    for (let stack = 0, cell = 0; stack < stacks.count; stack++) {
      for (let last = -1; cell < cellStarts[stack + 1]; cell++) {
        const slice = firsts[cell] >> shift;
        if (counts[cell] > 1 || slice === last) continue;
        starts[slice + 1]++;
        last = slice;
      }
    }
    for (let slice = 1; slice < starts.length; slice++) starts[slice] += starts[slice - 1];
  }

  fillItems() {
    const { shift, owners, sums } = this;
    const { starts: cellStarts, firsts, counts, weights } = cells;
    const free = this.starts.slice();
    for (let stack = 0, cell = 0; stack < stacks.count; stack++) {
      for (let last = -1; cell < cellStarts[stack + 1]; cell++) {
        const slice = firsts[cell] >> shift;
        if (counts[cell] > 1) continue;
        if (slice !== last) owners[free[slice]++] = stack;
        sums[free[slice] - 1] += weights[cell];
        last = slice;
      }
    }
  }

  // The bins `from` and `to` must each start a slice.
  addTo(stackWeights, from, to) {
    const { shift, starts } = this;
    inChunks(starts[from >> shift], starts[to >> shift], addItems, this, stackWeights);
  }
}

// The cells of several bins. They are few, since a thread is in one wait at a time.
function findLongWaits({ starts, counts }) {
  const waits = [];
  for (let stack = 0, cell = 0; stack < stacks.count; stack++) {
    for (; cell < starts[stack + 1]; cell++) if (counts[cell] > 1) waits.push(stack, cell);
  }
  return new Int32Array(waits);
}

const WIDE_SHIFT = 7;
const [singleBins, wideSlices] = [new TimeSlices(0), new TimeSlices(WIDE_SHIFT)];
const longWaits = findLongWaits(cells); // pairs of a stack and a cell

// A wait counts with the part of it that is in the range.
function addLongWaits(stackWeights, from, to) {
  const { firsts, counts, weights } = cells;
  for (let at = 0; at < longWaits.length; at += 2) {
    const cell = longWaits[at + 1];
    const overlap = Math.min(firsts[cell] + counts[cell], to) - Math.max(firsts[cell], from);
    if (overlap > 0) stackWeights[longWaits[at]] += overlap * weights[cell];
  }
}

// For each stack.
export function weightsBetween(from, to) {
  const width = 1 << WIDE_SHIFT;
  const wideFrom = Math.min(Math.ceil(from / width) * width, to);
  const wideTo = Math.max(Math.floor(to / width) * width, wideFrom);
  const weights = new Float64Array(stacks.count);
  singleBins.addTo(weights, from, wideFrom);
  if (wideFrom < wideTo) wideSlices.addTo(weights, wideFrom, wideTo);
  singleBins.addTo(weights, wideTo, to);
  addLongWaits(weights, from, to);
  return weights;
}

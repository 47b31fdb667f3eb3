// Putting entries in order.
import { functionNaming, symbolNaming } from "./profile.js";

// Sorts numbers by their `sizes`, then by their `ties`, and else keeps their order. It is a merge
// sort, because the built-in sort() spends most of its time in calling its comparison.
export function largestFirst(numbers, sizes, ties = sizes) {
  let [from, to] = [numbers.slice(), numbers.slice()];
  for (let run = 1; run < from.length; run *= 2) {
    for (let start = 0; start < from.length; start += 2 * run) {
      const middle = Math.min(start + run, from.length);
      mergeRuns(from, to, start, middle, Math.min(middle + run, from.length), sizes, ties);
    }
    [from, to] = [to, from];
  }
  return from;
}

function mergeRuns(from, to, start, middle, end, sizes, ties) {
  let left = start;
  let right = middle;
  let at = start;
  while (left < middle && right < end) {
    const a = from[left];
    const b = from[right];
    const isRightFirst = sizes[a] === sizes[b] ? ties[b] > ties[a] : sizes[b] > sizes[a];
    to[at++] = isRightFirst ? from[right++] : from[left++];
  }
  while (left < middle) to[at++] = from[left++];
  while (right < end) to[at++] = from[right++];
}

const compareTexts = (a, b) => (a > b) - (a < b);
const byName = (a, b) => compareTexts(a.name, b.name) || compareTexts(a.place, b.place);

// For each entry, a size that puts it in its place in the alphabet.
function earlinessByName({ entries }) {
  const earliness = new Float64Array(entries.length);
  const sorted = [...entries.keys()].sort((a, b) => byName(entries[a], entries[b]));
  sorted.forEach((number, rank) => (earliness[number] = entries.length - rank));
  return earliness;
}
export const earlinessOf = new Map(
  [functionNaming, symbolNaming].map((naming) => [naming, earlinessByName(naming)])
);

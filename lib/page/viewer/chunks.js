// A browser keeps fast code for a lasting function that is called often, while one long loop
// starts slowly each time. So loops over all stacks or nodes do a chunk in each call.

// Calls `work(first, limit, ...given)` until that has covered the numbers from `from` up to `to`.
export function inChunks(from, to, work, ...given) {
  const CHUNK = 512;
  for (let first = from; first < to; first += CHUNK) {
    work(first, Math.min(first + CHUNK, to), ...given);
  }
}

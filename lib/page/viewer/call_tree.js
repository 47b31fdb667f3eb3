// The stacks as a tree in flat arrays. Nodes are numbered depth first, so the subtree of a node is
// those from it up to its limit. The stacks that pass through it are neighbours too.
import { NONE, frames, stacks } from "./profile.js";

export const frameFlags = (has) => new Uint8Array(frames.map((frame) => (has(frame) ? 1 : 0)));
export const isMarkFrame = frameFlags(({ role }) => role.isMark);
const isWaitFrame = frameFlags(({ role }) => role.isWait);

export class CallTree {
  // `ends` has the node at which each stack ends, and `codes` the node that has its time. A node
  // that stands for folded frames has in `openers` the frame that they are under.
  constructor({ parents, nodeFrames, ends, codes, openers = null }) {
    Object.assign(this, { parents, frames: nodeFrames, ends, codes, openers });
    this.size = parents.length;
    this.findLimits();
    this.findOwnStacks();
  }

  // Of each node: its `limits` among nodes, and its stacks, from `firstStacks` to `stackLimits`.
  findLimits() {
    const { size, parents, ends } = this;
    const limits = (this.limits = new Int32Array(size));
    const firstStacks = (this.firstStacks = new Int32Array(size).fill(ends.length));
    const stackLimits = (this.stackLimits = new Int32Array(size));
    for (let stack = 0; stack < ends.length; stack++) {
      firstStacks[ends[stack]] = Math.min(firstStacks[ends[stack]], stack);
      stackLimits[ends[stack]] = stack + 1;
    }
    for (let node = size - 1; node > 0; node--) {
      const parent = parents[node];
      limits[node] = Math.max(limits[node], node + 1);
      limits[parent] = Math.max(limits[parent], limits[node]);
      firstStacks[parent] = Math.min(firstStacks[parent], firstStacks[node]);
      stackLimits[parent] = Math.max(stackLimits[parent], stackLimits[node]);
    }
  }

  // Each node has a linked list of the stacks whose time it has.
  findOwnStacks() {
    const { size, codes } = this;
    const firsts = (this.firstOwnStacks = new Int32Array(size).fill(NONE));
    const nexts = (this.nextOwnStacks = new Int32Array(codes.length));
    for (let stack = 0; stack < codes.length; stack++) {
      nexts[stack] = firsts[codes[stack]];
      firsts[codes[stack]] = stack;
    }
  }
}

// These two give a node of the whole stacks.
export function innermostCode(stack) {
  let node = stacks.ends[stack];
  while (isMarkFrame[stacks.nodeFrames[node]]) node = stacks.parents[node];
  return node;
}

export function chargedCode(stack) {
  let node = innermostCode(stack);
  for (let step = 0; step < stacks.steps[stack]; step++) node = stacks.parents[node];
  return node;
}

// Every wait ends in the scheduler, so as in `top` it is the self time of where it is charged.
const codeOf = (end, stack) =>
  isWaitFrame[stacks.nodeFrames[end]] ? chargedCode(stack) : innermostCode(stack);

export const wholeTree = new CallTree({ ...stacks, codes: stacks.ends.map(codeOf) });

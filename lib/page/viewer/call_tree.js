// The stacks as a tree in flat arrays. Nodes are numbered depth first, so the subtree of a node is
// those from it up to its limit. The stacks that pass through it are neighbours too.
import { NONE, RUNTIME_FRAME, frames, stacks } from "./profile.js";

const frameFlags = (flag) => new Uint8Array(frames.map(({ role }) => (role[flag] ? 1 : 0)));
const isMarkFrame = frameFlags("isMark");
const isGroupFrame = frameFlags("isGroup");
const isRuntimeFrame = frameFlags("isRuntime");
const isWaitFrame = frameFlags("isWait");

// Every wait ends in the scheduler. As in `top`, it is the self time of the innermost of the frames
// that are closest to the program.
const distances = frames.map(({ function_ }) => function_.distance);

class CallTree {
  // `ends` has the node at which each stack ends.
  constructor(parents, nodeFrames, ends) {
    Object.assign(this, { parents, frames: nodeFrames, ends, size: parents.length });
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

  // `codes` has the node with each stack's self time, and each node has a linked list of those.
  findOwnStacks() {
    const { size, ends } = this;
    const codes = (this.codes = new Int32Array(ends.length));
    const firsts = (this.firstOwnStacks = new Int32Array(size).fill(NONE));
    const nexts = (this.nextOwnStacks = new Int32Array(ends.length));
    for (let stack = 0; stack < ends.length; stack++) {
      const code = (codes[stack] = this.codeAt(ends[stack]));
      nexts[stack] = firsts[code];
      firsts[code] = stack;
    }
  }

  // The node that has the self time of a stack which ends at this one.
  codeAt(end) {
    let code = end;
    while (isMarkFrame[this.frames[code]]) code = this.parents[code];
    for (let node = code; isWaitFrame[this.frames[end]] && node > 0; node = this.parents[node]) {
      if (distances[this.frames[node]] < distances[this.frames[code]]) code = node;
    }
    return code;
  }
}

export const fullTree = new CallTree(stacks.parents, stacks.nodeFrames, stacks.ends);

// The runtime's frames count for their caller. A stack that has no others gets [runtime].
export function treeWithoutRuntime() {
  const room = fullTree.size + 2 * stacks.count;
  const [parents, nodeFrames] = [new Int32Array(room), new Int32Array(room)];
  let size = 0;
  const add = (parent, frame) => {
    parents[size] = parent;
    nodeFrames[size] = frame;
    return size++;
  };
  const withCode = (node) => (isGroupFrame[nodeFrames[node]] ? add(node, RUNTIME_FRAME) : node);

  const standIns = new Int32Array(fullTree.size);
  const ends = new Int32Array(stacks.count);
  add(NONE, fullTree.frames[0]);
  for (let node = 1, stack = 0; node < fullTree.size; node++) {
    const frame = fullTree.frames[node];
    const parent = standIns[fullTree.parents[node]];
    if (isRuntimeFrame[frame]) standIns[node] = parent;
    else standIns[node] = add(isMarkFrame[frame] ? withCode(parent) : parent, frame);
    while (fullTree.ends[stack] === node) ends[stack++] = withCode(standIns[node]);
  }
  return new CallTree(parents.slice(0, size), nodeFrames.slice(0, size), ends);
}

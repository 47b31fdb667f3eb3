// A call tree as one naming reads it, and the times of that naming's entries.
import { wholeTree } from "./call_tree.js";
import { inChunks } from "./chunks.js";
import { foldedTree, treeWithoutRuntime } from "./folding.js";
import { NONE, profile, functionNaming, symbolNaming } from "./profile.js";
import { remembered } from "./view.js";

function addSelfTimes(first, limit, { entries, tree: { codes } }, { weights }, sums) {
  for (let stack = first; stack < limit; stack++) {
    if (codes[stack] > 0) sums[entries[codes[stack]]] += weights[stack];
  }
}

// The page's hottest loop, so it reads the running sums by itself.
function addTotalTimes(first, limit, { entries, isOutermost, tree }, { before }, sums) {
  const { firstStacks, stackLimits } = tree;
  for (let node = first; node < limit; node++) {
    const sum = before[stackLimits[node]] - before[firstStacks[node]];
    sums[entries[node]] += isOutermost[node] * sum;
  }
}

class NamedTree {
  constructor(tree, naming) {
    this.tree = tree;
    this.naming = naming;
    this.entries = new Int32Array(tree.size); // of each node
    // A stack counts once in an entry's total, however deep the recursion.
    this.isOutermost = new Uint8Array(tree.size);
    this.readNodes(tree, naming);
  }

  readNodes({ size, frames, limits }, { of, entries: { length } }) {
    const { entries, isOutermost } = this;
    const countedUpTo = new Int32Array(length);
    entries[0] = of[frames[0]];
    for (let node = 1; node < size; node++) {
      const entry = (entries[node] = of[frames[node]]);
      if (node < countedUpTo[entry]) continue;
      isOutermost[node] = 1;
      countedUpTo[entry] = limits[node];
    }
  }

  // For each entry.
  selfTimes(weighing) {
    const sums = new Float64Array(this.naming.entries.length);
    inChunks(0, weighing.weights.length, addSelfTimes, this, weighing, sums);
    return weighing.meansOf(sums);
  }

  totalTimes(weighing) {
    const { naming, entries } = this;
    if (!weighing.isExact) {
      return this.splitTotal(weighing, naming, entries.map((_, node) => node).subarray(1));
    }
    const sums = new Float64Array(naming.entries.length);
    inChunks(1, entries.length, addTotalTimes, this, weighing, sums);
    return weighing.meansOf(sums);
  }

  // `whole` has the frames that this tree has folded away, so it gives their totals.
  tally(weighing, whole = this) {
    const self = this.selfTimes(weighing);
    const total = whole.totalTimes(weighing).map((sum, entry) => Math.max(sum, self[entry]));
    return { self, total };
  }

  // Flags the stacks that have any entry which is flagged.
  flagStacksThrough(entryFlags, stackFlags) {
    const { entries, tree } = this;
    for (let node = 1; node < entries.length; node++) {
      if (entryFlags[entries[node]] === 0) continue;
      stackFlags.fill(1, tree.firstStacks[node], tree.stackLimits[node]);
      node = tree.limits[node] - 1;
    }
  }

  // The nodes of one entry, the caller of each, and those that they call, in order.
  nodesAround(entry) {
    const { entries, tree: { parents, limits } } = this;
    const [own, calling, called] = [[], [], []];
    for (let node = entries.indexOf(entry, 1); node > 0; node = entries.indexOf(entry, node + 1)) {
      own.push(node);
      calling.push(parents[node]);
      for (let child = node + 1; child < limits[node]; child = limits[child]) called.push(child);
    }
    return {
      own: new Int32Array(own),
      calling: new Int32Array(calling),
      called: new Int32Array(called).sort(),
    };
  }

  // The self time of nodes, by the entries of any naming.
  splitSelf(weighing, { entries, of }, nodes) {
    const { tree } = this;
    const sums = new Float64Array(entries.length);
    for (let index = 0; index < nodes.length; index++) {
      const key = of[tree.frames[nodes[index]]];
      if (key !== NONE) sums[key] += weighing.sumAt(tree, nodes[index]);
    }
    return weighing.meansOf(sums);
  }

  // The same for totals. The nodes must be in order, and can have the keys of others beside them.
  splitTotal(weighing, { entries, of }, nodes, keyNodes = nodes) {
    const { tree } = this;
    const sums = new Float64Array(entries.length);
    const countedUpTo = new Int32Array(entries.length);
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index];
      const key = of[tree.frames[keyNodes[index]]];
      if (key === NONE || node < countedUpTo[key]) continue;
      sums[key] += weighing.sumThrough(tree, node);
      countedUpTo[key] = tree.limits[node];
    }
    return weighing.meansOf(sums);
  }
}

const byEachNaming = (tree) =>
  [functionNaming, symbolNaming].map((naming) => new NamedTree(tree, naming));

// No selection changes these, so they are made as the page loads, and a switch only picks one.
const whole = byEachNaming(wholeTree);
const withoutRuntime = byEachNaming(treeWithoutRuntime());
const folded = profile.chargesLeaves ? whole : byEachNaming(foldedTree([]));
const partlyFolded = remembered((opened) => byEachNaming(foldedTree(opened)));

export const isFolded = ({ hideRuntime, wholeStacks }) =>
  !(profile.chargesLeaves || hideRuntime || wholeStacks);

export function namedTree(view) {
  const { hideRuntime, symbols = false, opened = [] } = view;
  let trees = hideRuntime ? withoutRuntime : whole;
  if (isFolded(view)) trees = opened.length > 0 ? partlyFolded(opened) : folded;
  return trees[Number(symbols)];
}

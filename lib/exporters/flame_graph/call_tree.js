// The stacks as a tree in flat arrays, and sums over it. Nodes are numbered depth first, so the
// subtree of a node is those from it up to its `limit`.
/* global NONE, RUNTIME_SITE, sites, stacks */
/* exported fullTree, treeWithoutRuntime, Weighing */
"use strict";

const siteFlags = (flag) => new Uint8Array(sites.map(({ role }) => (role[flag] ? 1 : 0)));
const [isMarkSite, isGroupSite, isRuntimeSite] = ["isMark", "isGroup", "isRuntime"].map(siteFlags);
const hasMarks = isMarkSite.includes(1);

class CallTree {
  // `ends` has the node at which each stack ends.
  constructor(parents, nodeSites, ends) {
    Object.assign(this, { parents, sites: nodeSites, ends, size: parents.length });
    const limits = (this.limits = new Int32Array(this.size));
    for (let node = this.size - 1; node >= 0; node--) {
      if (limits[node] === 0) limits[node] = node + 1;
      if (node > 0 && limits[parents[node]] === 0) limits[parents[node]] = limits[node];
    }
  }

  // The node that has the self time of a stack which ends at this one.
  codeAt(end) {
    let node = end;
    while (isMarkSite[this.sites[node]]) node = this.parents[node];
    return node;
  }

  // The nodes of one entry of a naming, and those that they call, in order.
  nodesAround({ of }, entry) {
    const [own, called] = [[], []];
    const { size, parents, sites: nodeSites } = this;
    for (let node = 1; node < size; node++) {
      if (of[nodeSites[node]] === entry) own.push(node);
      if (of[nodeSites[parents[node]]] === entry) called.push(node);
    }
    return { own, called };
  }
}

const fullTree = new CallTree(stacks.parents, stacks.nodeSites, stacks.ends);

// The runtime's frames count for their caller. A stack that has no others gets [runtime].
function treeWithoutRuntime() {
  const room = fullTree.size + 2 * stacks.count;
  const [parents, nodeSites] = [new Int32Array(room), new Int32Array(room)];
  let size = 0;
  const add = (parent, site) => {
    parents[size] = parent;
    nodeSites[size] = site;
    return size++;
  };
  const withCode = (node) => (isGroupSite[nodeSites[node]] ? add(node, RUNTIME_SITE) : node);

  const standIns = new Int32Array(fullTree.size);
  const ends = new Int32Array(stacks.count);
  add(NONE, fullTree.sites[0]);
  for (let node = 1, stack = 0; node < fullTree.size; node++) {
    const site = fullTree.sites[node];
    const parent = standIns[fullTree.parents[node]];
    if (isRuntimeSite[site]) standIns[node] = parent;
    else standIns[node] = add(isMarkSite[site] ? withCode(parent) : parent, site);
    while (fullTree.ends[stack] === node) ends[stack++] = withCode(standIns[node]);
  }
  return new CallTree(parents.slice(0, size), nodeSites.slice(0, size), ends);
}

function movedToCode(tree, ending) {
  const self = new Float64Array(tree.size);
  for (let node = 0; node < tree.size; node++) self[tree.codeAt(node)] += ending[node];
  return self;
}

// For each node of a tree, the weight of the stacks that end there, that have their self time
// there, and that pass through it.
class Weighing {
  constructor(tree, stackWeights, laneFactors) {
    const ending = new Float64Array(tree.size);
    const { count, lanes } = stacks;
    const { ends } = tree;
    for (let stack = 0; stack < count; stack++) {
      ending[ends[stack]] += stackWeights[stack] * laneFactors[lanes[stack]];
    }
    const self = hasMarks ? movedToCode(tree, ending) : ending;
    const total = ending.slice();
    const { parents } = tree;
    for (let node = tree.size - 1; node > 0; node--) total[parents[node]] += total[node];
    Object.assign(this, { tree, ending, self, total, whole: total[0] });
  }

  // Adds up all nodes by their sites' keys, which are below `keyCount` or NONE.
  tally(keyCount, keyOfSite) {
    const tally = new Tally(this, keyCount);
    const { total, tree: { size, sites: nodeSites } } = this;
    for (let node = 1; node < size; node++) {
      if (total[node] > 0) tally.add(keyOfSite[nodeSites[node]], node);
    }
    return tally;
  }

  tallyNodes(nodes, keyCount, keyOfNode) {
    const tally = new Tally(this, keyCount);
    for (const node of nodes) tally.add(keyOfNode(node), node);
    return tally;
  }
}

// A stack counts once in a key's total, however deep the recursion.
class Tally {
  constructor(weighing, keyCount) {
    this.weighing = weighing;
    this.self = new Float64Array(keyCount);
    this.total = new Float64Array(keyCount);
    this.countedUpTo = new Int32Array(keyCount);
    this.keys = []; // that were added
  }

  // Nodes must come in order.
  add(key, node) {
    if (key === NONE) return;
    this.self[key] += this.weighing.self[node];
    if (node < this.countedUpTo[key]) return;
    if (this.countedUpTo[key] === 0) this.keys.push(key);
    this.total[key] += this.weighing.total[node];
    this.countedUpTo[key] = this.weighing.tree.limits[node];
  }
}

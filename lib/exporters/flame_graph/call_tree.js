// The stacks as a tree in flat arrays, and sums over it. Nodes are numbered depth first, so the
// subtree of a node is those from it up to its `limit`.
/* global NONE, RUNTIME_SITE, sites, stacks */
/* exported fullTree, treeWithoutRuntime, Weighing */
"use strict";

const siteFlags = (flag) => new Uint8Array(sites.map(({ role }) => (role[flag] ? 1 : 0)));
const [isMarkSite, isGroupSite, isRuntimeSite] = ["isMark", "isGroup", "isRuntime"].map(siteFlags);
const isWaitSite = siteFlags("isWait");
const hasMarks = isMarkSite.includes(1);

// Every wait ends in the scheduler. As in `top`, it is the self time of the innermost frame that is
// most likely the program's own.
const claims = sites.map(({ role, tier, function_ }) => {
  if (role.id === "jit" || role.id === "stub") return tier || function_.place ? 3 : 2;
  return role.id === "native" ? 1 : 0;
});

class CallTree {
  // `ends` has the node at which each stack ends.
  constructor(parents, nodeSites, ends) {
    Object.assign(this, { parents, sites: nodeSites, ends, size: parents.length });
    const limits = (this.limits = new Int32Array(this.size));
    const nodes = new Int32Array(this.size);
    this.nodes = nodes.subarray(1); // All but the root.
    for (let node = this.size - 1; node >= 0; node--) {
      nodes[node] = node;
      if (limits[node] === 0) limits[node] = node + 1;
      if (node > 0 && limits[parents[node]] === 0) limits[parents[node]] = limits[node];
    }
  }

  // The node that has the self time of a stack which ends at this one.
  codeAt(end) {
    let code = end;
    while (isMarkSite[this.sites[code]]) code = this.parents[code];
    for (let node = code; isWaitSite[this.sites[end]] && node > 0; node = this.parents[node]) {
      if (claims[this.sites[node]] > claims[this.sites[code]]) code = node;
    }
    return code;
  }

  // The nodes of one entry of a naming, and those that they call, in order.
  nodesAround({ of }, entry) {
    const [own, called] = [[], []];
    const { size, parents, sites: nodeSites } = this;
    for (let node = 1; node < size; node++) {
      if (of[nodeSites[node]] === entry) own.push(node);
      if (of[nodeSites[parents[node]]] === entry) called.push(node);
    }
    return { own: new Int32Array(own), called: new Int32Array(called) };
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

function weightsAtEnds({ size, ends }, stackWeights, laneFactors) {
  const ending = new Float64Array(size);
  const { count, lanes } = stacks;
  for (let stack = 0; stack < count; stack++) {
    ending[ends[stack]] += stackWeights[stack] * laneFactors[lanes[stack]];
  }
  return ending;
}

function addedUpwards({ size, parents }, ending) {
  const total = ending.slice();
  for (let node = size - 1; node > 0; node--) total[parents[node]] += total[node];
  return total;
}

function movedToCode(tree, ending) {
  const self = new Float64Array(tree.size);
  for (let node = 0; node < tree.size; node++) {
    if (ending[node] > 0) self[tree.codeAt(node)] += ending[node];
  }
  return self;
}

// For each node of a tree, the weight of the stacks that end there, that have their self time
// there, and that pass through it.
class Weighing {
  constructor(tree, stackWeights, laneFactors) {
    const ending = weightsAtEnds(tree, stackWeights, laneFactors);
    const self = hasMarks ? movedToCode(tree, ending) : ending;
    const total = addedUpwards(tree, ending);
    Object.assign(this, { tree, ending, self, total, whole: total[0] });
  }

  // Adds up nodes, which must be in order, by the keys of their sites, or of those of the nodes
  // beside them in `keyNodes`. Keys are below `keyCount`, or NONE.
  tally(keyCount, keyOfSite, nodes = this.tree.nodes, keyNodes = nodes) {
    const tally = { self: new Float64Array(keyCount), total: new Float64Array(keyCount) };
    addNodes(this, nodes, keyOfSite, keyNodes, tally);
    return tally;
  }
}

// A stack counts once in a key's total, however deep the recursion.
function addNodes({ tree, self, total }, nodes, keyOfSite, keyNodes, tally) {
  const { limits, sites: nodeSites } = tree;
  const countedUpTo = new Int32Array(tally.total.length);
  for (let index = 0; index < nodes.length; index++) {
    const node = nodes[index];
    const key = keyOfSite[nodeSites[keyNodes[index]]];
    if (key === NONE) continue;
    tally.self[key] += self[node];
    if (node < countedUpTo[key]) continue;
    tally.total[key] += total[node];
    countedUpTo[key] = limits[node];
  }
}

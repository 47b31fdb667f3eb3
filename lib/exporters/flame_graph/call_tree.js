// The stacks as a tree in flat arrays. Nodes are numbered depth first, so the subtree of a node is
// those from it up to its limit. The stacks that pass through it are neighbours too.
/* global NONE, RUNTIME_SITE, sites, stacks */
/* exported fullTree, treeWithoutRuntime */
"use strict";

const siteFlags = (flag) => new Uint8Array(sites.map(({ role }) => (role[flag] ? 1 : 0)));
const [isMarkSite, isGroupSite, isRuntimeSite] = ["isMark", "isGroup", "isRuntime"].map(siteFlags);
const isWaitSite = siteFlags("isWait");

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
    while (isMarkSite[this.sites[code]]) code = this.parents[code];
    for (let node = code; isWaitSite[this.sites[end]] && node > 0; node = this.parents[node]) {
      if (claims[this.sites[node]] > claims[this.sites[code]]) code = node;
    }
    return code;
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

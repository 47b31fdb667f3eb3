// The boxes of the flame graph. Each stands for the nodes of the call tree that read the same.
/* global profile, tierNaming, remembered */
/* exported rootBox, byName */
"use strict";

const TIERS = ["", ...tierNaming.entries]; // The first is for code that has none.

const compareTexts = (a, b) => (a > b) - (a < b);
const byName = (a, b) => compareTexts(a.name, b.name) || compareTexts(a.place, b.place);

// Each entry's place in the alphabet, since numbers compare faster than names.
const ranksByName = remembered(({ entries }) => {
  const ranks = new Int32Array(entries.length);
  const sorted = [...entries.keys()].sort((a, b) => byName(entries[a], entries[b]));
  sorted.forEach((number, rank) => (ranks[number] = rank));
  return ranks;
});

// A box's children are worked out when first needed, so one too narrow to see costs nothing.
class Box {
  // `graph` has the tree, the naming, the first and last weighing, and the one for the widths.
  constructor(graph, parent, number) {
    this.graph = graph;
    this.parent = parent;
    this.number = number;
    this.entry = graph.naming.entries[number];
    this.rank = graph.ranks[number];
    this.depth = parent ? parent.depth + 1 : 0;
    this.start = 0; // the weight to its left
    this.weight = 0;
    this.knownChildren = undefined;
  }

  // The child that a node belongs to. It joins `found` if it is new.
  childFor(node, found) {
    const { tree, naming, boxOfEntry } = this.graph;
    const number = naming.of[tree.sites[node]];
    const known = boxOfEntry[number];
    if (known !== null && known.parent === this) return known;
    found.push((boxOfEntry[number] = new this.constructor(this.graph, this, number)));
    return boxOfEntry[number];
  }

  get children() {
    if (this.knownChildren) return this.knownChildren;
    const found = this.findChildren().filter((box) => box.weight > 0);
    this.knownChildren = found.sort(this.constructor.order);
    let start = this.start;
    for (const child of this.knownChildren) {
      child.start = start;
      start += child.weight;
    }
    return this.knownChildren;
  }

  totalIn(weighing) {
    return this.nodes.reduce((sum, _, index) => sum + this.totalAt(index, weighing), 0);
  }

  // Pairs of a tier, or "", and its part of the weight.
  get tiers() {
    const { tree, widths } = this.graph;
    const weights = new Float64Array(TIERS.length);
    const { nodes } = this;
    for (let index = 0; index < nodes.length; index++) {
      weights[1 + tierNaming.of[tree.sites[nodes[index]]]] += this.totalAt(index, widths);
    }
    return TIERS.map((tier, index) => [tier, weights[index]]);
  }

  // The numbers of the entries from below the root to this one.
  get path() {
    const path = [];
    for (let box = this; box.parent; box = box.parent) path.push(box.number);
    return path.reverse();
  }

  // As far along the path as there are boxes.
  follow(path) {
    let box = this;
    for (const number of path) {
      const child = box.children.find((each) => each.number === number);
      if (!child) break;
      box = child;
    }
    return box;
  }

  get heaviestChild() {
    return this.children.reduce((a, b) => (b.weight > a.weight ? b : a), this.children[0]);
  }

  sibling(step) {
    const siblings = this.parent ? this.parent.children : [];
    return siblings[siblings.indexOf(this) + step];
  }

  isWithin(other) {
    let box = this;
    while (box.depth > other.depth) box = box.parent;
    return box === other;
  }
}

// Its children are its callees.
class CallerBox extends Box {
  constructor(graph, parent, number) {
    super(graph, parent, number);
    this.nodes = [];
  }

  // Threads that wait are all as wide, so they keep the order of their lanes.
  static order(a, b) {
    return profile.hasWaits && a.depth === 1 ? a.number - b.number : a.rank - b.rank;
  }

  add(node) {
    this.nodes.push(node);
    this.weight += this.graph.widths.total[node];
  }

  findChildren() {
    const { tree: { limits }, one, other } = this.graph;
    const found = [];
    for (const node of this.nodes) {
      for (let child = node + 1; child < limits[node]; child = limits[child]) {
        if (one.total[child] > 0 || other.total[child] > 0) this.childFor(child, found).add(child);
      }
    }
    return found;
  }

  totalAt(index, weighing) {
    return weighing.total[this.nodes[index]];
  }

  selfIn(weighing) {
    return this.nodes.reduce((sum, node) => sum + weighing.self[node], 0);
  }
}

// Its children are its callers. Beside each node, it has the weight of the stacks that led there
// in the first weighing, and in the last. Near the root those are most stacks, so siblings have
// them in parts of the same typed arrays.
class CalleeBox extends Box {
  constructor(graph, parent, number) {
    super(graph, parent, number);
    this.shared = null;
    this.first = 0;
    this.end = 0;
  }

  static order(a, b) {
    return b.weight - a.weight || a.rank - b.rank;
  }

  get nodes() {
    return this.shared.nodes.subarray(this.first, this.end);
  }

  // Only for the root.
  add(root, one, other) {
    const [ones, others] = [Float64Array.of(one), Float64Array.of(other)];
    this.shared = { nodes: Int32Array.of(root), ones, others };
    this.end = 1;
    this.weight = this.graph.widths.whole;
  }

  findChildren() {
    const { tree, one, other } = this.graph;
    if (!this.parent) return this.sortOut(tree.nodes, one.ending, other.ending, 1);
    const callers = this.nodes.slice();
    for (let at = 0; at < callers.length; at++) callers[at] = tree.parents[callers[at]];
    return this.sortOut(callers, this.shared.ones, this.shared.others, this.first);
  }

  // A counting sort. The nodes' weights begin at `offset`.
  sortOut(nodes, ones, others, offset) {
    const found = [];
    const counts = new Uint8Array(nodes.length);
    for (let index = 0; index < nodes.length; index++) {
      if (nodes[index] <= 0 || ones[offset + index] + others[offset + index] === 0) continue;
      counts[index] = 1;
      this.childFor(nodes[index], found).end++;
    }
    const size = found.reduce((sum, box) => sum + box.end, 0);
    const shared = { nodes: new Int32Array(size), ones: new Float64Array(size) };
    shared.others = ones === others ? shared.ones : new Float64Array(size);
    let first = 0;
    for (const box of found) {
      box.shared = shared;
      box.first = first;
      first += box.end;
      box.end = box.first;
    }
    for (let index = 0; index < nodes.length; index++) {
      if (counts[index] === 0) continue;
      const node = nodes[index];
      this.childFor(node).append(node, ones[offset + index], others[offset + index]);
    }
    return found;
  }

  append(node, one, other) {
    const { nodes, ones, others } = this.shared;
    if (this.end === this.first || nodes[this.end - 1] !== node) nodes[this.end++] = node;
    ones[this.end - 1] += one;
    if (others !== ones) others[this.end - 1] += other;
    this.weight += this.graph.widths === this.graph.one ? one : other;
  }

  totalAt(index, weighing) {
    const { ones, others } = this.shared;
    return (weighing === this.graph.one ? ones : others)[this.first + index];
  }

  // All of it is some function's self time.
  selfIn(weighing) {
    return this.totalIn(weighing);
  }
}

function rootBox([one, other = one], widths, naming, isInverted) {
  const { tree } = widths;
  const boxOfEntry = naming.entries.map(() => null);
  const graph = { tree, naming, one, other, widths, boxOfEntry, ranks: ranksByName(naming) };
  const root = new (isInverted ? CalleeBox : CallerBox)(graph, null, naming.of[tree.sites[0]]);
  root.add(0, one.whole, other.whole);
  return root;
}

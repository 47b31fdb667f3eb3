// The boxes of the flame graph. Each stands for the nodes of the call tree that read the same.
/* global profile, tierNaming */
/* exported rootBox, byName */
"use strict";

const TIERS = ["", ...tierNaming.entries]; // The first is for code that has none.

const compareTexts = (a, b) => (a > b) - (a < b);
const byName = (a, b) => compareTexts(a.name, b.name) || compareTexts(a.place, b.place);

// A box's children are worked out when first needed, so one too narrow to see costs nothing.
class Box {
  // `graph` has the tree, the naming, the first and last weighing, and the one for the widths.
  constructor(graph, parent, number) {
    this.graph = graph;
    this.parent = parent;
    this.number = number;
    this.entry = graph.naming.entries[number];
    this.depth = parent ? parent.depth + 1 : 0;
    this.start = 0; // the weight to its left
    this.weight = 0;
    this.nodes = [];
    this.knownChildren = undefined;
  }

  get children() {
    if (this.knownChildren) return this.knownChildren;
    const { tree, naming, boxOfEntry } = this.graph;
    const found = [];
    this.passOn((node) => {
      const number = naming.of[tree.sites[node]];
      if (!boxOfEntry[number] || boxOfEntry[number].parent !== this) {
        found.push((boxOfEntry[number] = new this.constructor(this.graph, this, number)));
      }
      return boxOfEntry[number];
    });
    this.knownChildren = found.filter((box) => box.weight > 0).sort(this.constructor.order);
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
    const weights = TIERS.map(() => 0);
    for (let index = 0; index < this.nodes.length; index++) {
      weights[1 + tierNaming.of[tree.sites[this.nodes[index]]]] += this.totalAt(index, widths);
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
  // Threads that wait are all as wide, so they keep the order of their lanes.
  static order(a, b) {
    return profile.hasWaits && a.depth === 1 ? a.number - b.number : byName(a.entry, b.entry);
  }

  add(node) {
    this.nodes.push(node);
    this.weight += this.graph.widths.total[node];
  }

  passOn(boxFor) {
    const { tree: { limits }, one, other } = this.graph;
    for (const node of this.nodes) {
      for (let child = node + 1; child < limits[node]; child = limits[child]) {
        if (one.total[child] > 0 || other.total[child] > 0) boxFor(child).add(child);
      }
    }
  }

  totalAt(index, weighing) {
    return weighing.total[this.nodes[index]];
  }

  selfIn(weighing) {
    return this.nodes.reduce((sum, node) => sum + weighing.self[node], 0);
  }
}

// Its children are its callers. Beside each node, it has the weight of the stacks that led there
// in the first weighing, and in the last.
class CalleeBox extends Box {
  constructor(graph, parent, number) {
    super(graph, parent, number);
    this.ones = [];
    this.others = [];
  }

  static order(a, b) {
    return b.weight - a.weight || byName(a.entry, b.entry);
  }

  add(node, one, other) {
    const last = this.nodes.length - 1;
    if (last >= 0 && this.nodes[last] === node) {
      this.ones[last] += one;
      this.others[last] += other;
    } else {
      this.nodes.push(node);
      this.ones.push(one);
      this.others.push(other);
    }
    this.weight += this.graph.widths === this.graph.one ? one : other;
  }

  passOn(boxFor) {
    const { tree, one, other } = this.graph;
    for (let end = 1; !this.parent && end < tree.size; end++) {
      if (one.ending[end] + other.ending[end] === 0) continue;
      boxFor(end).add(end, one.ending[end], other.ending[end]);
    }
    for (let index = 0; index < this.nodes.length; index++) {
      const caller = tree.parents[this.nodes[index]];
      if (caller > 0) boxFor(caller).add(caller, this.ones[index], this.others[index]);
    }
  }

  totalAt(index, weighing) {
    return (weighing === this.graph.one ? this.ones : this.others)[index];
  }

  // All of it is some function's self time.
  selfIn(weighing) {
    return this.totalIn(weighing);
  }
}

function rootBox([one, other = one], widths, naming, isInverted) {
  const { tree } = widths;
  const graph = { tree, naming, one, other, widths, boxOfEntry: naming.entries.map(() => null) };
  const root = new (isInverted ? CalleeBox : CallerBox)(graph, null, naming.of[tree.sites[0]]);
  root.add(0, one.whole, other.whole);
  return root;
}

// The boxes of the flame graph. Each stands for the nodes of the call tree that read the same.
/* global profile, tierNaming */
/* exported rootBox, byName */
"use strict";

const compareTexts = (a, b) => (a > b) - (a < b);
const byName = (a, b) => compareTexts(a.name, b.name) || compareTexts(a.place, b.place);

// A box's children are worked out when first needed, so one too narrow to see costs nothing.
class Box {
  // `graph` has the tree, the naming, the weighings, and the one of them that gives the widths.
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

  sum(valueAt) {
    return this.nodes.reduce((sum, _, index) => sum + valueAt(index), 0);
  }

  totalIn(weighing) {
    return this.sum((index) => this.totalAt(index, weighing));
  }

  selfIn(weighing) {
    return this.sum((index) => this.selfAt(index, weighing));
  }

  // Pairs of a tier, or "", and its part of the weight.
  get tiers() {
    const { tree, widths } = this.graph;
    const weights = new Float64Array(1 + tierNaming.entries.length);
    for (let index = 0; index < this.nodes.length; index++) {
      weights[1 + tierNaming.of[tree.sites[this.nodes[index]]]] += this.totalAt(index, widths);
    }
    return ["", ...tierNaming.entries].map((tier, index) => [tier, weights[index]]);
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
    const { tree: { limits }, weighings: [one, other = one] } = this.graph;
    for (const node of this.nodes) {
      for (let child = node + 1; child < limits[node]; child = limits[child]) {
        if (one.total[child] > 0 || other.total[child] > 0) boxFor(child).add(child);
      }
    }
  }

  totalAt(index, weighing) {
    return weighing.total[this.nodes[index]];
  }

  selfAt(index, weighing) {
    return weighing.self[this.nodes[index]];
  }
}

// Its children are its callers. Beside each node, it has the end of the stacks that led there.
class CalleeBox extends Box {
  constructor(graph, parent, number) {
    super(graph, parent, number);
    this.ends = [];
  }

  static order(a, b) {
    return b.weight - a.weight || byName(a.entry, b.entry);
  }

  add(node, end) {
    this.nodes.push(node);
    this.ends.push(end);
    this.weight += this.graph.widths.ending[end];
  }

  passOn(boxFor) {
    const { parents } = this.graph.tree;
    for (let index = 0; index < this.nodes.length; index++) {
      const next = this.parent ? parents[this.nodes[index]] : this.ends[index];
      if (next > 0) boxFor(next).add(next, this.ends[index]);
    }
  }

  totalAt(index, weighing) {
    return weighing.ending[this.ends[index]];
  }

  selfAt(index, weighing) {
    const isCode = this.graph.tree.codeAt(this.ends[index]) === this.nodes[index];
    return isCode ? this.totalAt(index, weighing) : 0;
  }
}

function rootBox(weighings, widths, naming, isInverted) {
  const { tree } = widths;
  const graph = { tree, naming, weighings, widths, boxOfEntry: naming.entries.map(() => null) };
  const root = new (isInverted ? CalleeBox : CallerBox)(graph, null, naming.of[tree.sites[0]]);
  const [one, other = one] = weighings;
  if (!isInverted) root.add(0);
  for (let end = 1; isInverted && end < tree.size; end++) {
    if (one.ending[end] > 0 || other.ending[end] > 0) root.add(0, end);
  }
  return root;
}

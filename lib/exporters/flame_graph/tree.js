/* exported Stacks, Frame */
"use strict";

// The profile's stacks, outermost frame first, in flat arrays.
class Stacks {
  // For each stack, `coded` has its weight, how many frames it shares with the one before, how many
  // more it has, and those.
  constructor(coded) {
    const frames = [];
    this.starts = [0];
    this.weights = [];
    for (let at = 0, previous = 0; at < coded.length; ) {
      const [weight, shared, more] = coded.slice(at, (at += 3));
      const start = frames.length;
      for (let i = 0; i < shared; i++) frames.push(frames[previous + i]);
      for (let i = 0; i < more; i++) frames.push(coded[at++]);
      previous = start;
      this.starts.push(frames.length);
      this.weights.push(weight);
    }
    this.frames = Uint32Array.from(frames);
  }

  // Undefined beyond the stack's end.
  nameAt(stack, depth, isInverted) {
    const start = this.starts[stack];
    const end = this.starts[stack + 1];
    if (depth >= end - start) return undefined;
    return this.frames[isInverted ? end - 1 - depth : start + depth];
  }

  // Each stack counts once, however many of its frames match.
  weightThrough(matches) {
    let weight = 0;
    for (let stack = 0; stack < this.weights.length; stack++) {
      const end = this.starts[stack + 1];
      let at = this.starts[stack];
      while (at < end && !matches[this.frames[at]]) at++;
      if (at < end) weight += this.weights[stack];
    }
    return weight;
  }
}

// A box of the graph. Its children are worked out when first needed, so a frame that is too narrow
// to see costs nothing.
class Frame {
  static root(stacks, isInverted) {
    const root = new Frame({ stacks, isInverted, depth: -1 }, undefined);
    stacks.weights.forEach((_, stack) => root.add(stack));
    root.parent = undefined;
    return root;
  }

  constructor(parent, name) {
    this.parent = parent;
    this.name = name;
    this.stacks = parent.stacks;
    this.isInverted = parent.isInverted;
    this.depth = parent.depth + 1;
    this.start = 0; // the weight to its left
    this.weight = 0;
    this.members = [];
    this.knownChildren = undefined;
  }

  add(stack) {
    this.members.push(stack);
    this.weight += this.stacks.weights[stack];
  }

  get children() {
    if (this.knownChildren) return this.knownChildren;
    const byName = new Map();
    for (const stack of this.members) {
      const name = this.stacks.nameAt(stack, this.depth, this.isInverted);
      if (name === undefined) continue;
      if (!byName.has(name)) byName.set(name, new Frame(this, name));
      byName.get(name).add(stack);
    }
    this.members = undefined;
    // Names are numbered alphabetically. The inverted view is for finding the heaviest.
    const order = (a, b) => (this.isInverted && b.weight - a.weight) || a.name - b.name;
    this.knownChildren = [...byName.values()].sort(order);
    let start = this.start;
    for (const child of this.knownChildren) {
      child.start = start;
      start += child.weight;
    }
    return this.knownChildren;
  }

  get ownWeight() {
    return this.children.reduce((rest, child) => rest - child.weight, this.weight);
  }

  get heaviestChild() {
    return this.children.reduce((a, b) => (b.weight > a.weight ? b : a), this.children[0]);
  }

  sibling(step) {
    const siblings = this.parent ? this.parent.children : [];
    return siblings[siblings.indexOf(this) + step];
  }

  covers(other) {
    return this.start <= other.start && other.start + other.weight <= this.start + this.weight;
  }
}

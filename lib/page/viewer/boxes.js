// The boxes of the flame graph. Each stands for the nodes of the call tree that read the same.
import { IntoCallees, IntoCallers } from "./branching.js";
import { NONE, tierNaming } from "./profile.js";

const TIERS = ["", ...tierNaming.entries]; // The first is for code that has none.

// A box is made when first needed, so one too narrow to see costs next to nothing.
class Box {
  // `index` is its place among its parent's branches.
  constructor(branching, parent, index) {
    this.branching = branching;
    this.parent = parent;
    this.index = index;
    this.depth = parent ? parent.depth + 1 : 0;
    this.number = parent ? parent.branches.numbers[index] : branching.entries[0];
    this.entry = branching.naming.entries[this.number];
    this.weight = parent ? parent.branches.weights[index] : branching.widths.whole;
    this.firstMember = parent ? parent.branches.firstMembers[index] : branching.rootMember;
    // These come from its members, which it may lose when it branches.
    this.tierSums = this.sumsByTier();
    this.opener = this.findOpener();
    this.unshownSum = branching.unshown === branching.widths ? 0 : this.sumIn(branching.unshown);
    this.knownBranches = null;
    this.knownChildren = null;
    this.look = null; // for the painter
  }

  // If it stands for folded frames, the frame that they are under, and else NONE.
  findOpener() {
    const { branching, parent, firstMember } = this;
    const { openers } = branching.tree;
    return openers && parent ? openers[branching.nodeOf(firstMember)] : NONE;
  }

  sumsByTier() {
    const { branching } = this;
    const { tree: { frames }, links, widths } = branching;
    const sums = TIERS.map(() => 0);
    for (let member = this.firstMember; member !== NONE; member = links[member]) {
      const tier = tierNaming.of[frames[branching.nodeOf(member)]];
      sums[1 + tier] += branching.totalOf(member, widths);
    }
    return sums;
  }

  sumIn(weighing) {
    const { branching } = this;
    let sum = 0;
    for (let member = this.firstMember; member !== NONE; member = branching.links[member]) {
      sum += branching.totalOf(member, weighing);
    }
    return sum;
  }

  totalIn(weighing) {
    if (!this.parent) return weighing.whole;
    return weighing === this.branching.widths ? this.weight : this.unshownSum / weighing.runs;
  }

  selfIn(weighing) {
    return this.branching.selfIn(this, weighing);
  }

  // Pairs of a tier, or "", and its part of the weight.
  get tiers() {
    const tiers = [];
    this.tierSums.forEach((sum, index) => {
      if (sum > 0) tiers.push([TIERS[index], sum / this.branching.widths.runs]);
    });
    return tiers;
  }

  get branches() {
    if (!this.knownBranches) this.knownBranches = this.branching.branchesOf(this);
    return this.knownBranches;
  }

  // The box of a branch, if there is such a branch.
  child(index) {
    if (index < 0 || index >= this.branches.numbers.length) return undefined;
    const children = this.knownChildren || (this.knownChildren = new Map());
    if (!children.has(index)) children.set(index, new Box(this.branching, this, index));
    return children.get(index);
  }

  get heaviestChild() {
    const { weights } = this.branches;
    return this.child(weights.indexOf(weights.reduce((a, b) => Math.max(a, b), 0)));
  }

  sibling(step) {
    return this.parent ? this.parent.child(this.index + step) : undefined;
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
      const child = box.child(box.branches.numbers.indexOf(number));
      if (!child) break;
      box = child;
    }
    return box;
  }

  isWithin(other) {
    let box = this;
    while (box.depth > other.depth) box = box.parent;
    return box === other;
  }
}

export function rootBox(named, weighings, widths, isInverted) {
  return new Box(new (isInverted ? IntoCallers : IntoCallees)(named, weighings, widths), null, 0);
}

// How the flame graph's boxes branch: into callees, or when it is inverted into callers.
// A box has a linked list of members, which are nodes or stacks. To branch, it deals them out to
// the entries of the naming. That makes no objects, as most branches are too narrow to draw.
import { inChunks } from "./chunks.js";
import { NONE, profile, stacks } from "./profile.js";
import { largestFirst, earlinessOf } from "./sorting.js";

class Branching {
  // `widths` is one of the weighings. In a comparison, the other is `unshown`.
  constructor({ tree, naming, entries }, weighings, widths, memberCount) {
    Object.assign(this, { tree, naming, entries, widths });
    this.unshown = weighings.find((each) => each !== widths) || widths;
    this.earliness = earlinessOf.get(naming);
    this.links = new Int32Array(memberCount); // from each member to the next of its box
    // While a box branches: the entries that have been dealt a member, and what each has.
    this.dealt = [];
    this.firstMembers = new Int32Array(naming.entries.length).fill(NONE);
    this.sums = new Float64Array(naming.entries.length);
  }

  deal(member, node, sum) {
    const { links, firstMembers } = this;
    const number = this.entries[node];
    if (firstMembers[number] === NONE) this.dealt.push(number);
    links[member] = firstMembers[number];
    firstMembers[number] = member;
    this.sums[number] += sum;
  }

  // From left to right, each one's entry, first member and weight.
  branchesOf(box) {
    const { firstMembers, sums, widths } = this;
    this.dealOut(box);
    const branches = { numbers: [], firstMembers: [], weights: [] };
    for (const number of this.inOrder(this.dealt, box)) {
      if (sums[number] > 0) {
        branches.numbers.push(number);
        branches.firstMembers.push(firstMembers[number]);
        branches.weights.push(sums[number] / widths.runs);
      }
      firstMembers[number] = NONE;
      sums[number] = 0;
    }
    this.dealt = [];
    return branches;
  }
}

// The members are nodes.
export class IntoCallees extends Branching {
  constructor(named, weighings, widths) {
    super(named, weighings, widths, named.tree.size);
    this.rootMember = 0;
    this.links[0] = NONE;
  }

  dealOut({ firstMember }) {
    const { tree, links, widths, unshown } = this;
    const { limits } = tree;
    for (let node = firstMember; node !== NONE; node = links[node]) {
      for (let child = node + 1; child < limits[node]; child = limits[child]) {
        const sum = widths.sumThrough(tree, child);
        if (sum > 0 || unshown.sumThrough(tree, child) > 0) this.deal(child, child, sum);
      }
    }
  }

  // Threads that wait are all as wide, so they keep the order of their lanes.
  inOrder(numbers, { parent }) {
    if (profile.hasWaits && !parent) return numbers.sort((a, b) => a - b);
    return largestFirst(numbers, this.earliness);
  }

  nodeOf(member) {
    return member;
  }

  totalOf(member, weighing) {
    return weighing.sumThrough(this.tree, member);
  }

  selfIn({ firstMember }, weighing) {
    let sum = 0;
    for (let node = firstMember; node !== NONE; node = this.links[node]) {
      sum += weighing.sumAt(this.tree, node);
    }
    return sum / weighing.runs;
  }
}

// The members are stacks. A box hands them on as it branches, so its list is then gone.
export class IntoCallers extends Branching {
  constructor(named, weighings, widths) {
    super(named, weighings, widths, stacks.count);
    this.rootMember = NONE; // It has them all, and needs no list.
    this.reached = new Int32Array(stacks.count); // the node of each stack's latest box
  }

  dealOut({ parent, firstMember }) {
    if (parent) this.dealToCallers(firstMember);
    else inChunks(0, stacks.count, (first, limit) => this.dealToInnermost(first, limit));
  }

  dealToInnermost(first, limit) {
    const { tree: { ends }, widths, unshown } = this;
    for (let stack = first; stack < limit; stack++) {
      if (widths.weights[stack] + unshown.weights[stack] > 0) this.advance(stack, ends[stack]);
    }
  }

  dealToCallers(firstMember) {
    const { tree: { parents }, links, reached } = this;
    for (let stack = firstMember, next; stack !== NONE; stack = next) {
      next = links[stack];
      this.advance(stack, parents[reached[stack]]);
    }
  }

  advance(stack, node) {
    this.reached[stack] = node;
    if (node > 0) this.deal(stack, node, this.widths.weights[stack]);
  }

  inOrder(numbers) {
    return largestFirst(numbers, this.sums, this.earliness);
  }

  nodeOf(member) {
    return this.reached[member];
  }

  totalOf(member, weighing) {
    return weighing.weights[member];
  }

  // All of it is some function's self time.
  selfIn(box, weighing) {
    return box.totalIn(weighing);
  }
}

// What the selected stacks weigh. A node's stacks are neighbours, so running sums give its total.
import { inChunks } from "./chunks.js";
import { NONE } from "./profile.js";

function continueSums(first, limit, weights, before) {
  for (let stack = first, sum = before[first]; stack < limit; stack++) {
    before[stack + 1] = sum += weights[stack];
  }
}

export class Weighing {
  // `weights` has a whole number for each stack. All that is derived is a mean over the runs.
  constructor(weights, runs) {
    this.weights = weights;
    this.runs = runs;
    this.before = new Float64Array(weights.length + 1); // the weight before each stack
    inChunks(0, weights.length, continueSums, weights, this.before);
    // Larger running sums have lost the small weights.
    this.isExact = this.before[weights.length] <= Number.MAX_SAFE_INTEGER;
  }

  get whole() {
    return this.before[this.weights.length] / this.runs;
  }

  // Of the stacks that pass through a node, in all runs.
  sumThrough(tree, node) {
    const first = tree.firstStacks[node];
    const limit = tree.stackLimits[node];
    return this.isExact ? this.before[limit] - this.before[first] : this.addUp(first, limit);
  }

  addUp(first, limit) {
    let sum = 0;
    for (let stack = first; stack < limit; stack++) sum += this.weights[stack];
    return sum;
  }

  // Of the stacks that have their self time at a node, in all runs.
  sumAt({ firstOwnStacks, nextOwnStacks }, node) {
    let sum = 0;
    for (let stack = firstOwnStacks[node]; stack !== NONE; stack = nextOwnStacks[stack]) {
      sum += this.weights[stack];
    }
    return sum;
  }

  meansOf(sums) {
    return this.runs === 1 ? sums : sums.map((sum) => sum / this.runs);
  }
}

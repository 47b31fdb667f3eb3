// Makes call trees that have less of the runtime. A run is the runtime's frames between two others.
import { CallTree, chargedCode, frameFlags, innermostCode, isMarkFrame } from "./call_tree.js";
import { CAUSES, NONE, frames, functionNaming, stacks } from "./profile.js";
import { COMPILER_FRAME, GC_FRAME, KERNEL_FRAME, RUNTIME_FRAME } from "./profile.js";

const hasRole = (name) => frameFlags(({ role }) => role.id === name);
const [isGlueFrame, isOperationFrame] = [hasRole("glue"), hasRole("operation")];
const [isKernelFrame, isUnknownFrame] = [hasRole("kernel"), hasRole("unknown")];
const isGroupFrame = frameFlags(({ role }) => role.isGroup);
const isRuntimeFrame = frameFlags(({ role }) => role.isRuntime);
const isHiddenFrame = frameFlags(
  ({ role, function_ }) => role.isRuntime || (role.id === "library" && !function_.isJit)
);

// Nodes are added depth first, and stacks are ended in their order.
class TreeMaker {
  constructor() {
    this.size = 0;
    this.ends = new Int32Array(stacks.count);
    this.codes = new Int32Array(stacks.count);
    for (const column of TreeMaker.columns) this[column] = new Int32Array(stacks.parents.length);
    this.add(NONE, stacks.nodeFrames[0], NONE);
  }

  add(parent, frame, opener) {
    if (this.size === this.parents.length) this.grow();
    const node = this.size++;
    this.parents[node] = parent;
    this.nodeFrames[node] = frame;
    this.openers[node] = opener;
    if (parent !== NONE) this.lastChildren[parent] = node;
    return node;
  }

  grow() {
    for (const column of TreeMaker.columns) {
      const larger = new Int32Array(2 * this.size);
      larger.set(this[column]);
      this[column] = larger;
    }
  }

  // Neighbours that read the same share a node. Boxes join the others.
  child(parent, frame, opener = NONE) {
    const last = this.lastChildren[parent];
    const isSame = last > 0 && this.nodeFrames[last] === frame && this.openers[last] === opener;
    return isSame ? last : this.add(parent, frame, opener);
  }

  // The stack's marks follow `last`.
  endStack(stack, last, code) {
    const withMarks = (node) => {
      const frame = stacks.nodeFrames[node];
      return isMarkFrame[frame] ? this.child(withMarks(stacks.parents[node]), frame) : last;
    };
    this.ends[stack] = withMarks(stacks.ends[stack]);
    this.codes[stack] = code;
    // A node's stacks must be neighbours, so no earlier child may get one after this.
    this.lastChildren[this.ends[stack]] = 0;
  }

  // Visits each node of the whole stacks that is no mark, and each stack. Returns the new tree.
  walk(visitNode, visitStack) {
    const { parents, nodeFrames, ends } = stacks;
    for (let node = 1, stack = 0; node < parents.length; node++) {
      if (!isMarkFrame[nodeFrames[node]]) visitNode(node, nodeFrames[node], parents[node]);
      while (ends[stack] === node) visitStack(stack++);
    }
    const kept = (column) => [column, this[column].slice(0, this.size)];
    return new CallTree({ ...this, ...Object.fromEntries(TreeMaker.columns.map(kept)) });
  }
}
TreeMaker.columns = ["parents", "nodeFrames", "openers", "lastChildren"];

// The runtime's frames and native libraries count for their caller. A stack that has no others gets
// the row that it is charged to, or [runtime].
export function treeWithoutRuntime() {
  const maker = new TreeMaker();
  const standIns = new Int32Array(stacks.parents.length);
  const visitNode = (node, frame, parent) => {
    const above = standIns[parent];
    standIns[node] = isHiddenFrame[frame] ? above : maker.child(above, frame);
  };
  return maker.walk(visitNode, (stack) => {
    let code = standIns[innermostCode(stack)];
    if (isGroupFrame[maker.nodeFrames[code]]) {
      code = maker.child(code, stacks.rows[stack] === NONE ? RUNTIME_FRAME : stacks.rows[stack]);
    }
    maker.endStack(stack, code, code);
  });
}

// A run is named after its outermost frame that is more than glue.
const nameOfRun = (soFar, frame) =>
  soFar !== NONE || isGlueFrame[frame] || isKernelFrame[frame] || isUnknownFrame[frame]
    ? soFar
    : frame;
const isWorthBox = (name) => name !== NONE && !isOperationFrame[name];

// Each run becomes one box, or none if it only does its caller's work. A stack's time is its cost.
class Folder {
  constructor(opened) {
    this.maker = new TreeMaker();
    this.isOpened = new Uint8Array(functionNaming.entries.length);
    for (const frame of opened) this.isOpened[functionNaming.of[frame]] = 1;
    // For each node of the whole stacks: the nearest at or above it that is not the runtime's, the
    // new node that stands for it, and the name of the run so far.
    const { length } = stacks.parents;
    [this.anchors, this.standIns] = [new Int32Array(length), new Int32Array(length)];
    this.names = new Int32Array(length).fill(NONE);
  }

  openerAt(node) {
    return stacks.nodeFrames[this.anchors[node]];
  }

  isOpenAt(node) {
    return this.isOpened[functionNaming.of[this.openerAt(node)]] === 1;
  }

  visitNode(node, frame, parent) {
    const { maker, anchors, standIns, names } = this;
    let above = standIns[parent];
    anchors[node] = isRuntimeFrame[frame] ? anchors[parent] : node;
    if (isRuntimeFrame[frame] && !this.isOpenAt(parent)) {
      standIns[node] = above;
      names[node] = nameOfRun(names[parent], frame);
      return;
    }
    const opener = this.openerAt(parent);
    if (isGroupFrame[opener] && anchors[parent] !== parent && !this.isOpenAt(parent)) {
      above = maker.child(above, RUNTIME_FRAME, opener);
    } else if (isWorthBox(names[parent])) {
      above = maker.child(above, names[parent], opener);
    }
    standIns[node] = maker.child(above, frame);
  }

  visitStack(stack) {
    const { maker, anchors, standIns, names } = this;
    const [end, row] = [innermostCode(stack), stacks.rows[stack]];
    const opener = this.openerAt(end);
    if (row !== NONE) {
      const code = maker.child(standIns[end], row, this.isOpenAt(end) ? NONE : opener);
      return maker.endStack(stack, code, code);
    }
    const charged = chargedCode(stack);
    let [code, last, name] = [standIns[charged], standIns[end], names[end]];
    if (this.isOpenAt(end) || anchors[end] === end) return maker.endStack(stack, last, code);

    if (isRuntimeFrame[stacks.nodeFrames[charged]]) {
      // A function of the runtime is charged, so it comes out of its run.
      if (stacks.parents[charged] !== anchors[end]) last = maker.child(last, RUNTIME_FRAME, opener);
      code = last = maker.child(last, stacks.nodeFrames[charged]);
      if (charged === end) return maker.endStack(stack, last, code);
      name = NONE;
    }
    maker.endStack(stack, this.addCause(last, CAUSES[stacks.causes[stack]].id, name, opener), code);
  }

  // The run at a stack's end is shown by the stack's cause.
  addCause(last, cause, name, opener) {
    const { maker } = this;
    if (cause === "gc") return maker.child(last, GC_FRAME, opener);
    if (cause === "compiler") return maker.child(last, COMPILER_FRAME, opener);
    if (cause !== "program" && isWorthBox(name)) {
      last = maker.child(last, name, opener);
    } else if (cause === "library" && frames[maker.nodeFrames[last]].role.id === "program") {
      last = maker.child(last, RUNTIME_FRAME, opener);
    }
    return cause === "kernel" ? maker.child(last, KERNEL_FRAME, opener) : last;
  }
}

// `opened` has frames of the functions whose runs stay whole.
export function foldedTree(opened) {
  const folder = new Folder(opened);
  return folder.maker.walk(
    (node, frame, parent) => folder.visitNode(node, frame, parent),
    (stack) => folder.visitStack(stack)
  );
}

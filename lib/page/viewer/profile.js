// Reads the data that page_writer.cc writes.
import { element } from "./elements.js";

export const profile = JSON.parse(element("profile").textContent);
export const isComparison = profile.baseRuns > 0;
export const NONE = -1;

// A role decides a frame's colour, and whether it is folded away with the runtime's. page_data.cc
// gives each function one of these ids. A group comes before the code of a stack, and a mark
// after it.
export const ROLES = [
  { id: "program", title: "Program", colour: "program" },
  { id: "library", title: "Library", colour: "library" },
  { id: "module", title: "Library", colour: "library", isRuntime: true },
  { id: "system", title: "Library", colour: "library", isRuntime: true },
  { id: "runtime", title: "Runtime", colour: "runtime", isRuntime: true },
  { id: "operation", title: "Runtime", colour: "runtime", isRuntime: true },
  { id: "glue", title: "Runtime", colour: "runtime", isRuntime: true },
  { id: "gc", title: "GC", colour: "gc", isRuntime: true },
  { id: "compiler", title: "Compiler", colour: "compiler", isRuntime: true },
  { id: "kernel", title: "Kernel", colour: "kernel", isRuntime: true },
  { id: "unknown", title: "Other", colour: "other", isRuntime: true },
  { id: "group", title: "Other", colour: "other", isGroup: true },
  { id: "label", title: "Other", colour: "other", isMark: true },
  { id: "blocked", title: "Blocked", colour: "blocked", isMark: true, isWait: true },
  { id: "preempted", title: "Preempted", colour: "preempted", isMark: true, isWait: true },
  { id: "off-cpu", title: "Off CPU", colour: "off-cpu", isMark: true, isWait: true },
];

const roleNamed = (name) => ROLES.find(({ id }) => id === name);
// The role whose colour each profile::Cause has.
export const CAUSES = ["program", "library", "gc", "compiler", "kernel"].map(roleNamed);

// Returns a function that gives the next number of the text.
function numbersIn(text) {
  const digits = new Uint8Array(128);
  [..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"].forEach(
    (digit, value) => (digits[digit.charCodeAt(0)] = value)
  );
  let at = 0;
  return () => {
    for (let number = 0, scale = 1; ; scale *= 32) {
      const digit = digits[text.charCodeAt(at++)];
      number += (digit & 31) * scale;
      if (digit < 32) return number;
    }
  };
}

// Each is a symbol, the text of a file, and a line.
function readFrameRows({ count, text }) {
  const next = numbersIn(text);
  return Array.from({ length: count }, () => [next(), next(), next()]);
}
const frameRows = readFrameRows(profile.tables.frames);

// Adds a frame of the page's own, and returns its frame.
function addFrame(name, roleId) {
  const { tables } = profile;
  const blank = tables.texts.push("") - 1;
  const role = tables.texts.push(roleId) - 1;
  const function_ = tables.functions.push([name, blank, blank, 0, role, blank, 0]) - 1;
  const symbol = tables.symbols.push([function_, "", blank]) - 1;
  return frameRows.push([symbol, blank, 0]) - 1;
}
export const ROOT_FRAME = addFrame("all", "group");
// These stand for frames that are folded away.
export const RUNTIME_FRAME = addFrame("[runtime]", "runtime");
export const GC_FRAME = addFrame("[GC]", "gc");
export const COMPILER_FRAME = addFrame("[compiler]", "compiler");
export const KERNEL_FRAME = addFrame("[kernel]", "kernel");

function readFrames({ texts, ...rows }) {
  const functions = rows.functions.map(([name, detail, file, line, role, verdict, isJit]) => ({
    name,
    ownName: name,
    detail: texts[detail],
    place: line ? `${texts[file]}:${line}` : texts[file],
    role: roleNamed(texts[role]),
    verdict: texts[verdict],
    isJit: isJit === 1,
    source: [],
  }));
  for (const [number, file, line, text] of rows.sources) {
    functions[number].source.push({ place: `${texts[file]}:${line}`, line, text });
  }
  // A tool that is installed as a library is the program, if there is no other.
  const jitCodeOf = (id) => functions.filter(({ isJit, role }) => isJit && role.id === id);
  if (jitCodeOf("program").length === 0) {
    for (const each of jitCodeOf("library")) each.role = roleNamed("program");
  }
  const symbols = rows.symbols.map(([number, text]) =>
    text ? { ...functions[number], name: text, detail: "" } : functions[number]
  );
  return frameRows.map(([symbol, file, line]) => {
    const [number, , tier] = rows.symbols[symbol];
    const function_ = functions[number];
    const place = line ? `${texts[file]}:${line}` : "";
    return { function_, symbol: symbols[symbol], role: function_.role, tier: texts[tier], place };
  });
}
export const frames = readFrames(profile.tables);

// A way to group frames: the distinct `entries`, the number `of` each frame's or NONE, and a frame
// for each entry.
function namingBy(field) {
  const [numbers, firstFrames] = [new Map(), []];
  const of = new Int32Array(frames.length).fill(NONE);
  frames.forEach(({ [field]: entry }, frame) => {
    if (!entry) return;
    if (!numbers.has(entry)) numbers.set(entry, firstFrames.push(frame) - 1);
    of[frame] = numbers.get(entry);
  });
  return { entries: [...numbers.keys()], of, firstFrames };
}
export const functionNaming = namingBy("function_");
export const symbolNaming = namingBy("symbol");
export const tierNaming = namingBy("tier");
export const sourceLines = namingBy("place");

// Each stack ends at a node of a tree, whose nodes are numbered depth first from the root at 0.
// It is charged to its frame in `rows`, or without one to the node `steps` above its code's end.
function readStacks(count, { text, count: nodeCount }) {
  const next = numbersIn(text);
  const [lanes, ends] = [new Int32Array(count), new Int32Array(count)];
  const weights = new Float64Array(count);
  const causes = new Uint8Array(count);
  const [rows, steps] = [new Int32Array(count).fill(NONE), new Int32Array(count)];
  const parents = new Int32Array(1 + nodeCount).fill(NONE, 0, 1);
  const nodeFrames = new Int32Array(1 + nodeCount).fill(ROOT_FRAME, 0, 1);
  const path = [0];
  for (let stack = 0, node = 1; stack < count; stack++) {
    lanes[stack] = next();
    const charge = next();
    const target = Math.floor(charge / CAUSES.length);
    causes[stack] = charge % CAUSES.length;
    (target & 1 ? rows : steps)[stack] = target >> 1;
    weights[stack] = next();
    let depth = next();
    for (let more = next(); more > 0; more--) {
      parents[node] = path[depth];
      nodeFrames[node] = next();
      path[++depth] = node++;
    }
    ends[stack] = path[depth];
  }
  return { count, lanes, causes, rows, steps, weights, ends, parents, nodeFrames };
}
export const stacks = readStacks(profile.stackCount, profile.nodes);

// A stack's cells are those from its `starts` to the next stack's. Each has its weight in each of
// `counts` bins, from its `firsts` on.
function readCells({ text, count }) {
  const next = numbersIn(text);
  const starts = new Int32Array(stacks.count + 1);
  const [firsts, counts] = [new Uint16Array(count), new Uint16Array(count)];
  const weights = new Float64Array(count);
  for (let stack = 0, cell = 0; stack < stacks.count; stack++) {
    starts[stack + 1] = cell + next();
    for (let first = 0; cell < starts[stack + 1]; cell++) {
      const step = next();
      firsts[cell] = first += step >> 1;
      counts[cell] = step & 1 ? next() : 1;
      weights[cell] = next();
    }
  }
  return { starts, firsts, counts, weights };
}

// Without times, all is in one bin.
const cellsWithoutTimes = () => ({
  starts: new Int32Array(stacks.count + 1).map((_, stack) => stack),
  firsts: new Uint16Array(stacks.count),
  counts: new Uint16Array(stacks.count).fill(1),
  weights: stacks.weights,
});
export const cells = profile.time ? readCells(profile.cells) : cellsWithoutTimes();
export const binWidth = profile.time ? profile.time.binWidth : 1;
export const binCount = profile.time ? Math.ceil(profile.time.duration / binWidth) || 1 : 1;

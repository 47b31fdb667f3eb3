// Reads the data that page_writer.cc writes.
/* global element */
/* exported profile, isComparison, NONE, ROLES, ROOT_SITE, RUNTIME_SITE, sites, sourceLines,
   functionNaming, symbolNaming, tierNaming, stacks, cells, binCount, binWidth */
"use strict";

const profile = JSON.parse(element("profile").textContent);
const isComparison = profile.baseRuns > 0;
const NONE = -1;

// As Role in page_data.h. A mark follows the code of a stack.
const ROLES = [
  { id: "jit", title: "JIT", colour: "jit" },
  { id: "stub", title: "Runtime's stub", colour: "stub", isRuntime: true },
  { id: "native", title: "Native", colour: "native", isRuntime: true },
  { id: "kernel", title: "Kernel", colour: "kernel", isRuntime: true },
  { id: "unknown", title: "Other", colour: "other", isRuntime: true },
  { id: "group", title: "Other", colour: "other", isGroup: true },
  { id: "label", title: "Other", colour: "other", isMark: true },
  { id: "blocked", title: "Blocked", colour: "blocked", isMark: true, isWait: true },
  { id: "preempted", title: "Preempted", colour: "preempted", isMark: true, isWait: true },
  { id: "off-cpu", title: "Off CPU", colour: "off-cpu", isMark: true, isWait: true },
];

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

// Adds a frame of the page's own, and returns its site.
function addSite(name, roleId) {
  const { frames } = profile;
  const blank = frames.texts.push("") - 1;
  const role = ROLES.findIndex(({ id }) => id === roleId);
  const function_ = frames.functions.push([name, blank, blank, 0, role, blank]) - 1;
  const symbol = frames.symbols.push([function_, "", blank]) - 1;
  return frames.sites.push([symbol, blank, 0]) - 1;
}
const ROOT_SITE = addSite("all", "group");
const RUNTIME_SITE = addSite("[runtime]", "native");

function readSites({ texts, ...rows }) {
  const functions = rows.functions.map(([name, detail, file, line, role, verdict]) => ({
    name,
    ownName: name,
    detail: texts[detail],
    place: line ? `${texts[file]}:${line}` : texts[file],
    role: ROLES[role],
    verdict: texts[verdict],
  }));
  const symbols = rows.symbols.map(([number, text]) =>
    text ? { ...functions[number], name: text, detail: "" } : functions[number]
  );
  return rows.sites.map(([symbol, file, line]) => {
    const [number, , tier] = rows.symbols[symbol];
    const function_ = functions[number];
    const place = line ? `${texts[file]}:${line}` : "";
    return { function_, symbol: symbols[symbol], role: function_.role, tier: texts[tier], place };
  });
}
const sites = readSites(profile.frames);

// A way to group sites: the distinct `entries`, the number `of` each site's or NONE, and a site
// for each entry.
function namingBy(field) {
  const [numbers, firstSites] = [new Map(), []];
  const of = new Int32Array(sites.length).fill(NONE);
  sites.forEach(({ [field]: entry }, site) => {
    if (!entry) return;
    if (!numbers.has(entry)) numbers.set(entry, firstSites.push(site) - 1);
    of[site] = numbers.get(entry);
  });
  return { entries: [...numbers.keys()], of, firstSites };
}
const functionNaming = namingBy("function_");
const symbolNaming = namingBy("symbol");
const tierNaming = namingBy("tier");
const sourceLines = namingBy("place");

// Each stack ends at a node of a tree, whose nodes are numbered depth first from the root at 0.
function readStacks({ text, count, nodeCount }) {
  const next = numbersIn(text);
  const [lanes, ends] = [new Int32Array(count), new Int32Array(count)];
  const weights = new Float64Array(count);
  const parents = new Int32Array(1 + nodeCount).fill(NONE, 0, 1);
  const nodeSites = new Int32Array(1 + nodeCount).fill(ROOT_SITE, 0, 1);
  const path = [0];
  for (let stack = 0, node = 1; stack < count; stack++) {
    lanes[stack] = next();
    weights[stack] = next();
    let depth = next();
    for (let more = next(); more > 0; more--) {
      parents[node] = path[depth];
      nodeSites[node] = next();
      path[++depth] = node++;
    }
    ends[stack] = path[depth];
  }
  return { count, lanes, weights, ends, parents, nodeSites };
}
const stacks = readStacks(profile.stacks);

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
const cells = profile.time ? readCells(profile.time.cells) : cellsWithoutTimes();
const binWidth = profile.time ? profile.time.binWidth : 1;
const binCount = profile.time ? Math.ceil(profile.time.duration / binWidth) || 1 : 1;

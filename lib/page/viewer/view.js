// What the user has chosen to see, which is kept in the URL's fragment.
import { NONE, profile, isComparison, frames, binCount } from "./profile.js";

const numbersBelow = (limit, text) =>
  text.split("-").filter((word) => /^\d+$/.test(word) && word < limit).map(Number);

function readRange(text) {
  const [from, to] = numbersBelow(binCount + 1, text);
  return from < to ? [from, to] : [];
}

// Each makes a setting of the fragment's text, which may be anything. No text gives the default.
const SETTINGS = {
  range: readRange, // of bins, or empty for all
  threads: (text) => [...new Set(numbersBelow(isComparison ? 0 : profile.lanes.length, text))],
  invert: (text) => text === "1",
  hideRuntime: (text) => text === "1",
  wholeStacks: (text) => text === "1" && !profile.chargesLeaves,
  opened: (text) => numbersBelow(frames.length, text), // the frames under which runs are not folded
  symbols: (text) => text === "1" && !isComparison,
  baseWidths: (text) => text === "1" && isComparison,
  search: (text) => text,
  sort: (text) => text,
  reverse: (text) => text === "1",
  chosen: (text) => [...numbersBelow(frames.length, text), NONE][0], // a frame of that function
  zoom: (text) => numbersBelow(frames.length, text), // the path of a box
};

export const FRAGMENT_DELAY = 300; // milliseconds
export const view = {};
let render, fragmentTimer;

function asText(value) {
  if (Array.isArray(value)) return value.join("-");
  if (value === false || value === NONE) return "";
  return value === true ? "1" : String(value);
}

function readFragment() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const read = (name) => [name, SETTINGS[name](fragment.get(name) || "")];
  change(Object.fromEntries(Object.keys(SETTINGS).map(read)));
}

function writeFragment() {
  const pairs = Object.entries(view).map(([name, value]) => [name, asText(value)]);
  const fragment = String(new URLSearchParams(pairs.filter(([, text]) => text)));
  if (fragment !== location.hash.slice(1)) history.replaceState(null, "", `#${fragment}`);
}

export function change(settings) {
  for (const [name, value] of Object.entries(settings)) {
    if (!(name in view) || asText(value) !== asText(view[name])) view[name] = value;
  }
  render();
  // Browsers are slow to change the URL, and refuse if that comes too often.
  clearTimeout(fragmentTimer);
  fragmentTimer = setTimeout(writeFragment, FRAGMENT_DELAY);
}

// Calls `onChange` now, and after each change.
export function watchView(onChange) {
  render = onChange;
  addEventListener("hashchange", readFragment);
  readFragment();
}

// Makes a function that works again only when its arguments are other objects than the last time.
export function remembered(work) {
  let last, result;
  return (...given) => {
    if (!last || given.some((value, index) => value !== last[index])) result = work(...given);
    last = given;
    return result;
  };
}

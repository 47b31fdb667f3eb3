// The colours, which style.css defines, and their legend.
/* global element, make, isComparison, ROLES, sites, tierNaming */
/* exported palette, isDark, setDark, tierColour, verdictColour, byTier, swatch, showLegend */
"use strict";

const palette = {};
const OTHER_COLOURS = ["tier0", "tier1", "tier3", "match", "grew", "shrank", "same"];
const PAGE_COLOURS = ["panel", "text", "quiet", "line", "accent", "chosen"];

const isDark = () => document.documentElement.classList.contains("dark");

function setDark(dark) {
  document.documentElement.classList.toggle("dark", dark);
  const style = getComputedStyle(document.documentElement);
  for (const use of [...ROLES.map(({ colour }) => colour), ...OTHER_COLOURS, ...PAGE_COLOURS]) {
    palette[use] = style.getPropertyValue(`--${use}`);
  }
}

// The more a tier optimises, the stronger its shade. Any other has the plain colour of JIT code.
const SHADES = [
  ["tier0", /^(Ignition|unoptimised|MinOptJitted|QuickJitted|InstrumentedTier)$/],
  ["tier1", /^(Sparkplug|Liftoff|Baseline|PreJIT|ReadyToRun)$/],
  ["jit", /^(Maglev|DFG|OptimizedTier1OSR|InstrumentedTierOptimized)$/],
  ["tier3", /^(TurboFan|FTL|optimised|Optimized|OptimizedTier1|trace)$/],
];
const PLAIN_SHADE = 2;
const shades = new Map(
  tierNaming.entries.map((tier) => [tier, SHADES.findIndex(([, tiers]) => tiers.test(tier))])
);
const shadeOf = (tier) => (shades.get(tier) >= 0 ? shades.get(tier) : PLAIN_SHADE);
const tierColour = (tier) => SHADES[shadeOf(tier)][0];
const byTier = (a, b) => shadeOf(a) - shadeOf(b) || (a > b) - (a < b);

function verdictColour(verdict) {
  if (["grew", "came", "regressed"].includes(verdict)) return "grew";
  return ["shrank", "went"].includes(verdict) ? "shrank" : "same";
}

// An element that starts with a patch of the colour.
function swatch(tag, colour, ...children) {
  const made = make(tag, `swatch ${colour}`, ...children);
  made.style.setProperty("--swatch", `var(--${colour})`);
  return made;
}

function legendOfCode() {
  const present = new Set(sites.map(({ role }) => role));
  const roles = ROLES.filter((role) => present.has(role));
  const tiers = [...tierNaming.entries].sort(byTier).map((tier) => [tierColour(tier), tier]);
  return [...tiers, ...new Map(roles.map(({ colour, title }) => [colour, title]))];
}

const LEGEND_OF_CHANGE = [
  ["grew", "\u25b2 Own time grew beyond noise"],
  ["shrank", "\u25bc Own time shrank beyond noise"],
  ["same", "No change. Pale tints: the total changed, perhaps by chance"],
];

function showLegend() {
  const items = [...(isComparison ? LEGEND_OF_CHANGE : legendOfCode()), ["match", "Match"]];
  element("legend").append(...items.map(([colour, title]) => swatch("li", colour, title)));
}

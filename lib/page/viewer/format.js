// Numbers as text.
import { profile } from "./profile.js";

const numberFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });
const exactFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 9 });
const isTime = profile.unit === "nanoseconds";
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "\u00b5s"], [1, "ns"]];
const COUNT_UNITS = [[1e15, "P"], [1e12, "T"], [1e9, "G"], [1e6, "M"]];

export const counted = (number, noun) =>
  `${numberFormat.format(number)} ${noun}${number === 1 ? "" : "s"}`;
const unitFor = (units, value) => units.find(([size]) => value >= size * 0.9995);
const threeDigits = (value) =>
  exactFormat.format(value < 1000 ? value.toPrecision(3) : Math.round(value));

export function duration(nanoseconds) {
  const [size, unit] = unitFor(TIME_UNITS, nanoseconds) || [];
  return unit ? `${threeDigits(nanoseconds / size)} ${unit}` : "0";
}

// A time since the start, exactly, and in the unit of the whole.
export function instant(nanoseconds) {
  const [size, unit] = unitFor(TIME_UNITS, profile.time.duration);
  return `${exactFormat.format(nanoseconds / size)} ${unit}`;
}

// Short enough for a column.
export function quantity(weight) {
  if (isTime) return duration(weight);
  const [size, unit] = unitFor(COUNT_UNITS, weight) || [];
  return unit ? threeDigits(weight / size) + unit : numberFormat.format(weight);
}

export function amount(weight) {
  if (isTime) return duration(weight);
  if (profile.unit === "samples") return counted(weight, "sample");
  return `${numberFormat.format(weight)} ${profile.unit}`;
}

export const percent = (part, whole, digits = 2) =>
  `${((100 * part) / (whole || 1)).toFixed(digits)}%`;
export const signed = (value, show) => ["-", "", "+"][Math.sign(value) + 1] + show(Math.abs(value));

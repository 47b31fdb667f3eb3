// What the profile is, and how much of it is selected.
import { element, make } from "./elements.js";
import { counted, duration, instant, amount, percent } from "./format.js";
import { profile, isComparison, stacks, binWidth } from "./profile.js";
import { shown } from "./selection.js";
import { view } from "./view.js";

const profileWeight = stacks.weights.reduce((sum, weight) => sum + weight, 0);

export function showHeading() {
  const { title, measure, program, date, time } = profile;
  document.title = `${title}: flame graph`;
  element("title").textContent = title;
  if (!isComparison) element("summary").textContent = `${amount(profileWeight)} of ${measure}`;
  if (time && time.duration > 1) {
    const parts = time.starts.length > 1 ? `, in ${time.starts.length} recordings` : "";
    element("duration").textContent = `over ${duration(time.duration)}${parts}`;
  }
  const day = new Date(date * 1000).toJSON(); // null if there is none
  if (day) element("date").textContent = `${day.slice(0, 10)} ${day.slice(11, 19)} UTC`;
  element("command").textContent = program;
  for (const list of ["remarks", "warnings"]) {
    element(list).append(...profile[list].map((text) => make("li", "", text)));
  }
}

export function showSelection() {
  const { whole } = shown.widths;
  const parts = [
    view.threads.length > 0 && counted(view.threads.length, "thread"),
    view.range.map((bin) => instant(bin * binWidth)).join(" to "),
  ].filter(Boolean);
  const share = `${amount(whole)}, ${percent(whole, profileWeight, 1)} of all`;
  element("selection").textContent = parts.length ? `${parts.join(", ")}: ${share}` : "";
  element("select-all").hidden = parts.length === 0;
  element("matched").textContent = view.search && `Matched: ${percent(shown.matchedWeight, whole)}`;
}

// A browser runs code slowly until it has seen it work. So as the page loads, the sums behind the
// costly actions are done once.
import { rootBox } from "./boxes.js";
import { keysByWeight, splitsOf } from "./details.js";
import { placeRows, graph } from "./graph.js";
import { namedTree } from "./named_tree.js";
import { binCount } from "./profile.js";
import { weightsInLanes } from "./selection.js";
import { weightsBetween } from "./time_slices.js";
import { Weighing } from "./weighing.js";

// Nothing reads these, but the browser drops the code that it made for objects once all are gone.
const rehearsed = [];

export function warmUp() {
  const named = namedTree({});
  const weights = weightsInLanes(weightsBetween(binCount >> 2, binCount), () => true);
  const weighing = new Weighing(weights, 1);
  const { self } = named.tally(weighing);
  const [busiest = 0] = keysByWeight(self, self);
  splitsOf(named, weighing, busiest);
  for (const isInverted of [true, false]) {
    const root = rootBox(named, [weighing], weighing, isInverted);
    rehearsed.push(placeRows(root, graph.surface.width));
  }
}

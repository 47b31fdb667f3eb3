// A browser runs code slowly until it has seen it work. So while the user takes in the first
// picture, the costly actions are done once, and their results thrown away.
/* global profile, binCount, cells, sumsOfCells, Weighing, rootBox, shown, placeChildren, shadesOf,
   graph */
/* exported warmUp */
"use strict";

function weighRange() {
  const { tree } = shown.widths;
  const everyLane = new Float64Array(profile.lanes.length).fill(1);
  const weighing = new Weighing(tree, sumsOfCells(cells, 1, binCount - 1), everyLane);
  weighing.tally(shown.naming.entries.length, shown.naming.of);
}

function layOutInverted() {
  const root = rootBox(shown.weighings, shown.widths, shown.naming, true);
  const scale = graph.surface.width / (root.weight || 1);
  let parents = [root];
  for (let row = 0; row < 3; row++) {
    const placed = parents.flatMap((box) => placeChildren(box, root, scale));
    placed.forEach(({ box }) => shadesOf(box));
    parents = placed.filter(({ isCrowd }) => !isCrowd).map(({ box }) => box);
  }
}

function warmUp() {
  const steps = [weighRange, weighRange, layOutInverted];
  const next = () => {
    steps.shift()();
    if (steps.length > 0) setTimeout(next, 20);
  };
  requestAnimationFrame(() => setTimeout(next, 20));
}

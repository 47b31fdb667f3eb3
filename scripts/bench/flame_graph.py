"""Times the page in headless Chromium: of the recording in each folder given, and of a made one."""

import random
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from measure import JITINJECT, print_heading, print_row, shell
from support.browser import Browser
from support.dumps import Dump
from support.recordings import CODE, MS, PID, jit_process

FUNCTIONS = 5000
LOADS = 5
# In this order, each on what the one before left. The first of a kind runs code that is still cold.
ACTIONS = {
    "Zoom": "graph.zoomTo(graph.rows[3][0].box)",
    "Reset": "element('reset').click()",
    "Choose": "element('rows').rows[0].click()",
    "Range": "change({ range: [binCount >> 3, binCount] })",
    "Range again": "change({ range: [0, binCount - (binCount >> 3)] })",
    "Thread": "change({ threads: [0] })",
    "Sort": "element('sort-name').click()",
    "Search": "change({ search: '12' })",
    "Names": "element('symbols').click()",
    "Hide": "element('hide-runtime').click()",
    "Invert": "element('invert').click()",
}


def write_inputs(folder: Path) -> None:
    recording, dump, chance = jit_process(), Dump(), random.Random(1)
    for number in range(FUNCTIONS):
        dump.load(10, CODE + 64 * number, f"function_{number}")
    stacks: set[tuple[int, ...]] = set()
    while len(stacks) < 100_000:
        stack = [0]
        for _ in range(chance.randrange(10, 50)):
            stack.append((7 * stack[-1] + 1 + int(chance.expovariate(1.5))) % FUNCTIONS)
        stacks.add(tuple(stack))
    for frames in sorted(stacks):
        when = chance.randrange(MS, 1000 * MS)
        recording.sample(when, *(CODE + 64 * number for number in reversed(frames)))
    (folder / "perf.data").write_bytes(recording.as_file())
    (folder / f"jit-{PID}.dump").write_bytes(bytes(dump))


def until_painted(browser: Browser, action: str) -> float:
    script = f"""(async () => {{
      const {{ graph, change, binCount }} = viewer;
      const element = (id) => document.getElementById(id);
      const start = performance.now();
      {action};
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      return performance.now() - start;
    }})()"""
    return float(browser.evaluate(script))


def time_one_visit(browser: Browser, page: Path) -> list[float]:
    """Milliseconds for the load, and for each action."""
    start = time.perf_counter()
    browser.open(page)
    loading = 1000 * (time.perf_counter() - start)
    browser.screenshot()  # Waits for the first picture, which is no part of the first action.
    return [loading, *(until_painted(browser, action) for action in ACTIONS.values())]


def measure(name: str, folder: Path, browser: Browser, page: Path) -> None:
    shell(f"{JITINJECT} export -o {page}", folder)
    visits = [time_one_visit(browser, page) for _ in range(LOADS)]
    times = [f"{median(each):.0f} ({max(each):.0f})" for each in zip(*visits, strict=True)]
    print_row(name, f"{page.stat().st_size / 1e6:.1f}", *times)


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        browser = Browser(folder)
        browser.resize(1366, 768)
        print(f"Milliseconds: the median of {LOADS} loads, and the worst.")
        print_heading("Workload", "MB", "Load", *ACTIONS)
        for recorded in map(Path, sys.argv[1:]):
            measure(recorded.name, recorded, browser, folder / "page.html")
        measure("100,000 random stacks", folder, browser, folder / "page.html")
        browser.close()


if __name__ == "__main__":
    main()

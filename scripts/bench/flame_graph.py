"""Times the flame graph in headless Chromium, with 100,000 distinct stacks."""

import random
import tempfile
import time
from pathlib import Path

from measure import JITINJECT, print_heading, print_row, shell
from support.browser import Browser
from support.dumps import Dump
from support.recordings import CODE, MS, PID, jit_process

FUNCTIONS = 5000
ACTIONS = {
    "Zoom": "zoom(view.root.heaviestChild.heaviestChild.heaviestChild)",
    "Reset": "zoom(view.root)",
    "Search": "element('search').value = '_12'; search()",
    "Invert": "invert()",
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
        recording.sample(MS, *(CODE + 64 * number for number in reversed(frames)))
    (folder / "perf.data").write_bytes(recording.as_file())
    (folder / f"jit-{PID}.dump").write_bytes(bytes(dump))


def until_painted(browser: Browser, action: str) -> str:
    script = f"""(async () => {{
      const start = performance.now();
      {action};
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      return performance.now() - start;
    }})()"""
    return f"{browser.evaluate(script):.0f} ms"


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        shell(f"{JITINJECT} export -o page.html", folder)
        browser = Browser(folder)
        start = time.perf_counter()
        browser.open(folder / "page.html")
        loading = f"{time.perf_counter() - start:.1f} s"
        browser.screenshot()  # Waits for the first paint, which is no part of the first action.
        print_heading("Load", *ACTIONS)
        print_row(loading, *(until_painted(browser, action) for action in ACTIONS.values()))
        browser.close()


if __name__ == "__main__":
    main()

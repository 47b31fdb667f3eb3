"""Times `top` on bundles with large source maps, against Mozilla's source-map library."""

import json
import shutil
from pathlib import Path

from measure import JITINJECT, fastest, folder_and_runs, print_heading, print_row, shell

SHOP = Path(__file__).resolve().parents[2] / "tests" / "programs" / "shop"
# A bundle has the service, and this many copies of TypeScript's compiler, which it never calls.
COPIES = {"without the sources": (2, 20), "with the sources": (1, 6)}
LOOK_UP = """
const fs = require("fs"), { SourceMapConsumer } = require("/usr/share/nodejs/source-map");
const map = new SourceMapConsumer(JSON.parse(fs.readFileSync("app.js.map", "utf8")));
for (const at of JSON.parse(fs.readFileSync("positions.json"))) map.originalPositionFor(at);
"""


def build(folder: Path, copies: int, flags: str) -> None:
    shutil.copytree(SHOP / "src", folder / "src", dirs_exist_ok=True)
    compiler = Path(shutil.which("tsc") or "").resolve().parents[1] / "lib" / "tsc.js"
    for copy in range(copies):
        shutil.copy(compiler, folder / f"tsc{copy}.js")
    unused = "".join(f'require("./tsc{copy}.js");' for copy in range(copies))
    (folder / "entry.js").write_text(f'if (process.env.NEVER) {{{unused}}} require("./src/main");')
    flags += " --bundle --minify --sourcemap --platform=node --external:source-map-support"
    shell(f"esbuild entry.js {flags} --outfile=app.js", folder)
    shell(
        f"{JITINJECT} record --keep-raw raw --no-source-maps -o plain.data -- node app.js", folder
    )


def write_positions(folder: Path) -> None:
    """Those of the sampled functions, which are the rows of an image made without maps."""
    shell("llvm-dwarfdump --debug-line jitted-*.so | grep '^0x' >rows", folder)
    rows = [line.split() for line in (folder / "rows").read_text().splitlines()]
    positions = [
        {"line": int(line), "column": int(column) - 1}
        for _, line, column, *_ in rows
        if int(line) and int(column)
    ]
    (folder / "positions.json").write_text(json.dumps(positions))
    (folder / "look-up.js").write_text(LOOK_UP)


def main() -> None:
    root, runs = folder_and_runs(__doc__, "source-maps", 3)
    print_heading("Map", "`top --no-source-maps`", "`top`", "source-map")
    for title, counts in COPIES.items():
        for copies in counts:
            folder = root / f"{title.split()[0]}-{copies}"
            shutil.rmtree(folder, ignore_errors=True)
            build(folder, copies, "--sources-content=false" * title.startswith("without"))
            write_positions(folder)
            top = f"{{time}} {JITINJECT} top raw/perf.data"
            commands = [
                f"{top} --no-source-maps",
                f"{top} | grep editDistance",
                "{time} node --max-old-space-size=8192 look-up.js",
            ]
            results = fastest(commands, folder, runs)
            size = (folder / "app.js.map").stat().st_size / 2**20
            cells = (f"{run.seconds:.2f} s, {run.peak_mb:.0f} MB" for run in results)
            print_row(f"{size:.0f} MB, {title}", *cells)


if __name__ == "__main__":
    main()

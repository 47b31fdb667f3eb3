"""Compares the first ten functions of `top` with those of the runtimes' own profilers."""

import json
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median

from measure import JITINJECT, folder_and_runs, print_heading, print_row, shell

FIRST = 10
JAVA_MODULE = "jdk.compiler"
JAVA_LIBRARIES = ("java.", "javax.", "jdk.", "sun.")
JAVAC = f"javac {{flags}} -nowarn -d classes --patch-module {JAVA_MODULE}={JAVA_MODULE} @sources"


def tsc_command(flags: str) -> str:
    tsc = Path(shutil.which("tsc") or "").resolve()
    sources = tsc.parents[1] / "lib" / "typescript.d.ts"
    return f"node {flags} {tsc} --target es2020 --lib es2020,dom --noEmit {sources}"


def first_of(costs: Counter[str]) -> set[str]:
    return {name for name, _ in costs.most_common(FIRST)}


def of_jitinject(command: str, folder: Path, by_line: bool) -> set[str]:
    """Rows such as [GC threads] and Interpreter are no functions, and the peers have none."""
    shell(f"{JITINJECT} record -o out.pb.gz -- {command}", folder)
    shell(f"{JITINJECT} top out.pb.gz -o top.json", folder)
    costs: Counter[str] = Counter()
    for row in json.loads((folder / "top.json").read_text())["functions"]:
        if row["kind"] == "jit" and row["name"] != "Interpreter":
            costs[f"{row['name']}:{row['line']}" if by_line else row["name"]] += row["cost"]
    return first_of(costs)


def of_cpu_prof(command: str, folder: Path) -> set[str]:
    shell(command, folder)
    costs: Counter[str] = Counter()
    for node in json.loads((folder / "out.cpuprofile").read_text())["nodes"]:
        frame = node["callFrame"]
        if frame["url"]:
            name = frame["functionName"] or "(anonymous)"
            costs[f"{name}:{frame['lineNumber'] + 1}"] += node["hitCount"]
    return first_of(costs)


def of_jfr(command: str, folder: Path) -> set[str]:
    """Each sample counts for its innermost method outside the JDK's libraries."""
    shell(f"{command} && jfr print --json --events ExecutionSample out.jfr >jfr.json", folder)
    costs: Counter[str] = Counter()
    for event in json.loads((folder / "jfr.json").read_text())["recording"]["events"]:
        for frame in event["values"]["stackTrace"]["frames"]:
            owner = re.sub(r"(?<=\$\$Lambda).*", "", frame["method"]["type"]["name"])
            name = f"{owner.replace('/', '.')}.{frame['method']['name']}"
            if not name.startswith(JAVA_LIBRARIES):
                costs[name] += 1
                break
    return first_of(costs)


def compare(
    title: str, ours: Callable[[], set[str]], peer: Callable[[], set[str]], runs: int
) -> None:
    peers = [peer() for _ in range(runs + 1)]
    shared = [len(ours() & theirs) for theirs in peers[1:]]
    alike = [len(a & b) for a, b in pairwise(peers)]
    print_row(
        title, *(f"{median(each):g} ({min(each)} to {max(each)})" for each in (shared, alike))
    )


def unpack_java_sources(folder: Path) -> None:
    home = Path(shutil.which("javac") or "").resolve().parents[1]
    with zipfile.ZipFile(home / "lib" / "src.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith(f"{JAVA_MODULE}/com/")]
        archive.extractall(folder, names)
    (folder / "sources").write_text("\n".join(name for name in names if name.endswith(".java")))


def main() -> None:
    folder, turns = folder_and_runs(__doc__, "peers", 5)
    unpack_java_sources(folder)
    cpu_prof = "--cpu-prof --cpu-prof-name=out.cpuprofile"
    jfr = "-J-XX:StartFlightRecording=settings=profile,jdk.ExecutionSample#period=1ms,filename=out.jfr"

    print_heading("Program and peer", "Shared with the peer", "The peer with itself")
    compare(
        "tsc, `node --cpu-prof`",
        lambda: of_jitinject(tsc_command(""), folder, by_line=True),
        lambda: of_cpu_prof(tsc_command(cpu_prof), folder),
        turns,
    )
    compare(
        "javac, JFR",
        lambda: of_jitinject(JAVAC.format(flags=""), folder, by_line=False),
        lambda: of_jfr(JAVAC.format(flags=jfr), folder),
        turns,
    )


if __name__ == "__main__":
    main()

"""Compares the first ten functions of `top` with those of the runtimes' own profilers."""

import json
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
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


def of_jitinject(command: str, folder: Path, by_line: bool, flags: str = "") -> Counter[str]:
    """Rows such as [GC threads] and Interpreter are no functions, and the peers have none."""
    shell(f"{JITINJECT} record {flags} -o out.pb.gz -- {command}", folder)
    shell(f"{JITINJECT} top out.pb.gz -o top.json", folder)
    costs: Counter[str] = Counter()
    for row in json.loads((folder / "top.json").read_text())["functions"]:
        if row["kind"] == "jit" and row["name"] != "Interpreter":
            costs[f"{row['name']}:{row['line']}" if by_line else row["name"]] += row["cost"]
    return costs


def of_cpu_prof(command: str, folder: Path) -> Counter[str]:
    shell(command, folder)
    costs: Counter[str] = Counter()
    for node in json.loads((folder / "out.cpuprofile").read_text())["nodes"]:
        frame = node["callFrame"]
        if frame["url"]:
            name = frame["functionName"] or "(anonymous)"
            costs[f"{name}:{frame['lineNumber'] + 1}"] += node["hitCount"]
    return costs


def of_jfr(command: str, folder: Path) -> Counter[str]:
    """Each sample counts for its innermost method outside the JDK's libraries."""
    # By default it prints 5 frames, which would lose the samples that are deep in a library.
    options = "--stack-depth 64 --events ExecutionSample,NativeMethodSample"
    shell(f"{command} && jfr print {options} out.jfr >jfr.txt", folder)
    costs: Counter[str] = Counter()
    for stack in (folder / "jfr.txt").read_text().split("stackTrace = [")[1:]:
        methods = re.findall(r"^    ([\w.$<>]+)\(", stack, re.MULTILINE)
        costs.update([name for name in methods if not name.startswith(JAVA_LIBRARIES)][:1])
    return costs


def compare(
    title: str, ours: Callable[[], Counter[str]], peer: Callable[[], Counter[str]], runs: int
) -> None:
    mine, theirs = zip(*((ours(), peer()) for _ in range(runs)), strict=True)

    def shared(pairs: Iterable[tuple[Counter[str], Counter[str]]]) -> str:
        each = [len(first_of(a) & first_of(b)) for a, b in pairs]
        return f"{median(each):g} ({min(each)} to {max(each)})"

    of_sums = first_of(sum(mine, Counter())) & first_of(sum(theirs, Counter()))
    print_row(title, shared(zip(mine, theirs, strict=True)), shared(pairwise(theirs)), len(of_sums))


def unpack_java_sources(folder: Path, package: str = "com/") -> None:
    home = Path(shutil.which("javac") or "").resolve().parents[1]
    with zipfile.ZipFile(home / "lib" / "src.zip") as archive:
        prefix = f"{JAVA_MODULE}/{package}"
        names = [name for name in archive.namelist() if name.startswith(prefix)]
        archive.extractall(folder, names)
    (folder / "sources").write_text("\n".join(name for name in names if name.endswith(".java")))


def main() -> None:
    folder, turns = folder_and_runs(__doc__, "peers", 5)
    unpack_java_sources(folder)
    cpu_prof = "--cpu-prof --cpu-prof-name=out.cpuprofile"
    periods = "jdk.ExecutionSample#period=1ms,jdk.NativeMethodSample#period=1ms"
    jfr = f"-J-XX:StartFlightRecording=settings=profile,{periods},filename=out.jfr"
    # Without this, JFR gives the time of much inlined code to the nearest call.
    jfr += " -J-XX:+UnlockDiagnosticVMOptions -J-XX:+DebugNonSafepoints"

    print_heading(
        "Program and peer",
        "Shared with the peer",
        "The peer with itself",
        "Shared by the sums of all runs",
    )
    compare(
        "tsc, `node --cpu-prof`",
        lambda: of_jitinject(tsc_command(""), folder, by_line=True),
        lambda: of_cpu_prof(tsc_command(cpu_prof), folder),
        turns,
    )
    compare(
        "The same, with `record --call-graph fp`",
        lambda: of_jitinject(tsc_command(""), folder, by_line=True, flags="--call-graph fp"),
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

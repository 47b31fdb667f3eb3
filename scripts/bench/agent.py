"""Measures what the JVM's agent costs javac, and how much of its Java time has no method."""

import json
import os
from pathlib import Path
from statistics import median

from measure import JITINJECT, folder_and_runs, print_heading, print_row, shell
from peers import JAVAC, unpack_java_sources

AGENT = JITINJECT.with_name("libjitinject-jvmti.so")


def print_shares(folder: Path) -> None:
    shell(f"{JITINJECT} record -o out.pb.gz -- {JAVAC.format(flags='')}", folder)
    shell(f"{JITINJECT} top out.pb.gz -o top.json", folder)
    top = json.loads((folder / "top.json").read_text())
    rows = {row["name"]: row for row in top["functions"]}
    in_java = sum(row["self"] for row in top["functions"] if row["kind"] == "jit")
    print_heading("Interpreter, of the samples in Java code", "[profiling], of all samples")
    print_row(
        f"{rows['Interpreter']['self'] / in_java:.1%}",
        f"{rows['[profiling]']['cost'] / top['total']:.1%}",
    )


def main() -> None:
    folder, turns = folder_and_runs(__doc__, "agent", 6)
    unpack_java_sources(folder)
    flags = {"Alone": "", "With the agent": f"-J-agentpath:{AGENT}=."}
    seconds: dict[str, list[float]] = {title: [] for title in flags}
    # The two run at once, each on a core, so that a slow minute of the machine's slows both.
    cores = sorted(os.sched_getaffinity(0))[:2]
    for _ in range(turns):
        cores.reverse()
        commands = [
            f"/usr/bin/time -f '%U %S' -o time{core} taskset -c {core} "
            + JAVAC.format(flags=each).replace("classes", f"classes{core}")
            for core, each in zip(cores, flags.values(), strict=True)
        ]
        shell(f"{commands[0]} & {commands[1]} && wait $! && rm jit-*.dump", folder)
        for core, title in zip(cores, flags, strict=True):
            seconds[title].append(sum(map(float, (folder / f"time{core}").read_text().split())))
    print_heading("javac", "CPU time", "Multiple, turn by turn")
    for title, each in seconds.items():
        ratios = [a / b for a, b in zip(each, seconds["Alone"], strict=True)]
        spread = f"{median(ratios):.3f} ({min(ratios):.2f} to {max(ratios):.2f})"
        print_row(title, f"{median(each):.1f} s", "" if title == "Alone" else spread)
    print_shares(folder)


if __name__ == "__main__":
    main()

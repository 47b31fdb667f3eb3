"""Times `jitinject record` against the plain perf record that does the least, and measures
what it costs the program."""

import shutil
from pathlib import Path
from statistics import median

from measure import JITINJECT, fastest, folder_and_runs, print_heading, print_row, shell

PROGRAMS = ["true", "node -e 0"]


def time_tsc(folder: Path, runs: int) -> None:
    """GNU time runs inside the recording, so it sees only the program, with what sampling adds."""
    (folder / "a.ts").write_text("export const answer: number = 42;")
    node = "/usr/bin/time -f '%e %U %S' -o times node"
    tsc = f"{shutil.which('tsc')} --target es2020 --noEmit a.ts"
    ways = {
        "Alone": f"{node} {tsc}",
        "`node --cpu-prof`": f"{node} --cpu-prof --cpu-prof-name=out {tsc}",
        "`record --call-graph fp`": f"{JITINJECT} record --call-graph fp -o out -- {node} {tsc}",
        "`record`": f"{JITINJECT} record -o out -- {node} {tsc}",
    }
    times: dict[str, list[tuple[float, float]]] = {title: [] for title in ways}
    for _ in range(runs):
        for title, command in ways.items():
            shell(f"rm -f out; {command}", folder)
            elapsed, user, system = map(float, (folder / "times").read_text().split())
            times[title].append((elapsed, user + system))
    print_heading("tsc", "Its elapsed time", "Its CPU time")
    for title, pairs in times.items():
        print_row(title, *(f"{median(column):.2f} s" for column in zip(*pairs, strict=True)))


def main() -> None:
    folder, turns = folder_and_runs(__doc__, "record", 9)

    print_heading("Program", "jitinject record", "perf record", "Multiple")
    for program in PROGRAMS:
        commands = [
            f"{JITINJECT} record -o out -- {program}",
            f"perf record -N -g --no-bpf-event -o out -- {program}",
        ]
        ours, theirs = (run.seconds for run in fastest(commands, folder, turns))
        print_row(f"`{program}`", f"{ours:.3f} s", f"{theirs:.3f} s", f"{ours / theirs:.2f}")
    time_tsc(folder, turns)


if __name__ == "__main__":
    main()

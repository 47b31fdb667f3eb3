"""Times `jitinject record` against the plain perf record that does the least."""

import argparse
from pathlib import Path

from measure import JITINJECT, fastest, print_heading, print_row

PROGRAMS = ["true", "node -e 0"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    folder = arguments.folder / "record"
    folder.mkdir(exist_ok=True)

    print_heading("Program", "jitinject record", "perf record", "Multiple")
    for program in PROGRAMS:
        commands = [
            f"{JITINJECT} record -o out -- {program}",
            f"perf record -N -g --no-bpf-event -o out -- {program}",
        ]
        ours, theirs = (run.seconds for run in fastest(commands, folder, arguments.runs))
        print_row(f"`{program}`", f"{ours:.3f} s", f"{theirs:.3f} s", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()

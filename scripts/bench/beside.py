"""Times this build beside another build of jitinject, such as the last release's."""

import argparse
from pathlib import Path

from answers import ARGUMENTS, COMPARISONS
from measure import JITINJECT, fastest, print_heading, print_row, remove_outputs

INJECTIONS = [(workload, "") for workload in ("functions", "wasmtime", "samples", "dwarf")]
ANSWERS = [(key[0], command) for key, commands in COMPARISONS.items() for command in commands]
OTHERS = [("functions", "export"), ("functions", "top"), ("functions", "top --lines")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the workloads")
    parser.add_argument("other", type=Path, help="the other program")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    print_heading("Command", "Workload", "Seconds, ours / other", "Ratio", "Peak MB", "Ratio")
    for workload, command in [*INJECTIONS, *ANSWERS, *OTHERS]:
        commands = [
            f"{{time}} {program} {ARGUMENTS.get(command, command)} perf.data -o out"
            for program in (JITINJECT, args.other.resolve())
        ]
        ours, other = fastest(commands, args.folder / workload, args.runs)
        remove_outputs(args.folder / workload)
        print_row(
            *(f"`{command}`" if command else "inject", workload),
            *(f"{ours.seconds:.3f} / {other.seconds:.3f}", f"{ours.seconds / other.seconds:.2f}"),
            *(f"{ours.peak_mb:.0f} / {other.peak_mb:.0f}", f"{ours.peak_mb / other.peak_mb:.2f}"),
        )


if __name__ == "__main__":
    main()

"""Compares --unwind and export with samply, on recorded workloads."""

import argparse
from pathlib import Path

from measure import JITINJECT, fastest, print_heading, print_row, remove_outputs, shell, timed


def compare(title: str, arguments: str, folder: Path, samply: str, runs: int) -> None:
    commands = [
        f"{{time}} {samply} import -s perf.data -o out.json.gz && rm out.json.gz",
        f"{{time}} {JITINJECT} {arguments} perf.data -o out",
    ]
    theirs, ours = fastest(commands, folder, runs)
    sizes = (f"{(folder / name).stat().st_size / 1e6:.1f}" for name in ("out", "perf.data"))
    print_row(
        title,
        folder.name,
        *(f"{run.seconds:.2f} s" for run in (ours, theirs)),
        f"{theirs.seconds / ours.seconds:.1f}",
        f"{ours.peak_mb:.0f} / {theirs.peak_mb:.0f}",
        " / ".join(sizes),
    )


def script_seconds(options: str, folder: Path) -> float:
    remove_outputs(folder)
    shell(f"{JITINJECT} {options} perf.data -o out", folder)
    seconds = timed("perf script --no-inline -i out >/dev/null", folder).seconds
    remove_outputs(folder)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the workloads")
    parser.add_argument("samply")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    print_heading(
        *("Command", "Workload", "jitinject", "samply", "Times faster"),
        *("Peak MB, ours / samply", "MB, output / input"),
    )
    compare("`--unwind`", "--unwind", args.folder / "dwarf", args.samply, args.runs)
    compare("`export`", "export --format pprof", args.folder / "samples", args.samply, args.runs)
    dumps, chains = (script_seconds(flag, args.folder / "dwarf") for flag in ("", "--unwind"))
    print(f"\nperf script on dwarf: {dumps:.1f} s, and {chains:.1f} s after --unwind")


if __name__ == "__main__":
    main()

"""Compares jitinject with a copy of the recording, and with stock perf, on recorded workloads."""

import argparse
from pathlib import Path

from measure import JITINJECT, fastest, print_heading, print_row, remove_outputs, timed

COPY = "cat jit-*.dump >/dev/null && cp --reflink=never perf.data out"
OURS = f"{{time}} {JITINJECT} perf.data -o out"
# The release that injects each workload fastest: "perf" is the installed one.
# None injects the compressed workload.
STOCK = {
    "functions": "perf-sid",
    "wasmtime": "perf-sid",
    "samples": "perf",
    "dwarf": "perf-trixie",
}


def inspect_output(perf: str, folder: Path) -> tuple[str, str]:
    """How many files the last run wrote, and how long perf report takes on them."""
    files = 1 + sum(1 for _ in folder.glob("jitted-*.so"))
    report = timed(f"{perf} report -i out --stdio --no-children -g none >/dev/null", folder)
    return f"{files:,}", f"{report.seconds:.1f} s"


def compare(folder: Path, perf: str, runs: int, stock_runs: int) -> None:
    copy, single, ours = fastest([COPY, f"{OURS} --threads 1", OURS], folder, runs)
    our_files, our_report = inspect_output(perf, folder)
    stock_time = times_faster = stock_peak = stock_files = stock_report = "-"
    if stock_runs:
        command = f"{{time}} {perf} inject --jit -i perf.data -o out"
        (stock,) = fastest([command], folder, stock_runs)
        stock_time, times_faster = f"{stock.seconds:.1f} s", f"{stock.seconds / ours.seconds:.0f}"
        stock_peak = f"{stock.peak_mb:.0f}"
        stock_files, stock_report = inspect_output(perf, folder)
    remove_outputs(folder)
    print_row(
        folder.name,
        *(f"{run.seconds:.3f} s" for run in (ours, copy)),
        f"{ours.seconds / copy.seconds:.2f}",
        *(stock_time, times_faster),
        f"{ours.peak_mb:.0f} / {stock_peak}",
        f"{our_files} / {stock_files}",
        f"{our_report} / {stock_report}",
        f"{single.seconds / ours.seconds:.2f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the workloads, and the other perfs")
    parser.add_argument("workloads", nargs="*", default=list(STOCK))
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--stock-runs", type=int, default=1, help="0 leaves stock perf out")
    args = parser.parse_intermixed_args()
    print_heading(
        *("Workload", "jitinject", "Copy", "Multiple of the copy", "Stock perf", "Times faster"),
        *("Peak MB, ours / stock", "Files, ours / stock", "perf report, ours / stock"),
        "Speed-up over 1 thread",
    )
    for name in args.workloads:
        perf = STOCK[name] if STOCK[name] == "perf" else str(args.folder / STOCK[name])
        compare(args.folder / name, perf, args.runs, args.stock_runs)


if __name__ == "__main__":
    main()

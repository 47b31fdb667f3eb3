"""Times the commands that give an answer, against samply and perf report, on recorded workloads."""

import argparse
from pathlib import Path

from measure import JITINJECT, Run, fastest, print_heading, print_row, remove_outputs, shell, timed

ARGUMENTS = {
    "export": "export --format pprof",
    "top": "top --format text",
    "top --lines": "top --lines --format text",
}
INJECT_AND_REPORT = (
    f"{JITINJECT} perf.data -o out && "
    "{time} perf report -i out --stdio --no-children -g none -s sym >/dev/null"
)
# The commands for each workload and rival.
COMPARISONS = {
    ("dwarf", "samply"): ["--unwind"],
    ("samples", "samply"): ["export", "export --format html"],
    ("samples", "perf report"): ["top", "top --lines"],
    ("compressed", "perf report"): ["top"],  # samply finds no samples in it
    ("tsc", "samply"): ["export"],
    ("tsc", "perf report"): ["top --lines"],
}
THREADS = (1, 64, 2)


def seconds(run: Run) -> str:
    return f"{run.seconds:.3f} s"


def compare(folder: Path, commands: list[str], rival: str, their_command: str, runs: int) -> None:
    ours = [
        f"{{time}} {JITINJECT} {ARGUMENTS.get(command, command)} perf.data -o out --threads {count}"
        for command in commands
        for count in THREADS
    ]
    theirs, *results = fastest([their_command, *ours], folder, runs)
    remove_outputs(folder)
    for number, command in enumerate(commands):
        one, many, two = results[len(THREADS) * number :][: len(THREADS)]
        print_row(
            *(f"`{command}`", folder.name, seconds(two), rival, seconds(theirs)),
            f"{theirs.seconds / two.seconds:.1f}",
            f"{one.seconds / two.seconds:.2f}",
            f"{two.peak_mb:.0f} / {theirs.peak_mb:.0f}",
            f"{many.peak_mb:.0f}",
        )


def describe_output(options: str, folder: Path) -> str:
    remove_outputs(folder)
    shell(f"{JITINJECT} {options} perf.data -o out", folder)
    size = (folder / "out").stat().st_size
    script = timed("perf script --no-inline -i out >/dev/null", folder)
    remove_outputs(folder)
    return f"{size / 1e6:.0f} MB, which perf script reads in {script.seconds:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the workloads")
    parser.add_argument("samply")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    rivals = {
        "samply": f"{{time}} {args.samply} import -s perf.data -o out.json.gz && rm out.json.gz",
        "perf report": INJECT_AND_REPORT,
    }
    print_heading(
        *("Command", "Workload", "jitinject", "Against", "Theirs", "Times faster"),
        *("Speed-up over 1 thread", "Peak MB, ours / theirs", "With 64 threads"),
    )
    for (workload, rival), commands in COMPARISONS.items():
        compare(args.folder / workload, commands, rival, rivals[rival], args.runs)
    dumps, chains = (describe_output(flag, args.folder / "dwarf") for flag in ("", "--unwind"))
    print(f"\nInjected, dwarf is {dumps}. After --unwind it is {chains}.")


if __name__ == "__main__":
    main()

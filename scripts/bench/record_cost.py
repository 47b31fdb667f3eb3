"""Times `jitinject record` up to its table, against plain perf and the runtimes' own profilers."""

from pathlib import Path
from statistics import median

from measure import JITINJECT, fastest, folder_and_runs, in_turn, print_heading, print_row
from short_programs import Program, java_shop, javac, tsc

RECORD = f"{JITINJECT} record -o out --"


def print_fixed_costs(folder: Path, runs: int) -> None:
    print_heading("Program", "jitinject record", "perf record", "Multiple")
    for program in ("true", "node -e 0"):
        commands = [f"{RECORD} {program}", f"perf record -N -g --no-bpf-event -o out -- {program}"]
        ours, theirs = (run.seconds for run in fastest(commands, folder, runs))
        print_row(f"`{program}`", f"{ours:.3f} s", f"{theirs:.3f} s", f"{ours / theirs:.2f}")


def print_times_to_table(program: Program, folder: Path, runs: int) -> None:
    """A JIT's fastest run is a matter of luck, so these are medians."""
    commands = [program.alone(), program.with_its_profiler(), f"{RECORD} {program.alone()}"]
    alone, theirs, ours = (
        median(run.seconds for run in each) for each in in_turn(commands, folder, runs)
    )
    print_row(
        *(program.name, f"{alone:.2f} s", f"{ours:.2f} s"),
        *(program.profiler, f"{theirs:.2f} s", f"{ours / theirs:.2f}"),
    )


def main() -> None:
    folder, runs = folder_and_runs(__doc__, "record", 9)
    print_fixed_costs(folder, runs)
    print_heading("Program", "Alone", "jitinject record", "Against", "Theirs", "Multiple")
    for program in (tsc(folder), java_shop(folder), javac(folder)):
        print_times_to_table(program, folder, runs)


if __name__ == "__main__":
    main()

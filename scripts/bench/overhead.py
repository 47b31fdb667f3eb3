"""Measures the CPU time that `record` costs a program, and what its rate and dump size change."""

import json
from pathlib import Path

from measure import (
    CPU_TIME,
    JITINJECT,
    cpu_multiples,
    cpu_seconds_in,
    folder_and_runs,
    print_heading,
    print_row,
    spread_of,
    timed,
)
from short_programs import Program, javac, python_shop, tsc, wasm_shop

DUMP_SIZES = (8192, 16384, 32768, 65528)


def recorded(program: Program, flags: str) -> str:
    """GNU time runs inside the recording, so it sees only the program, with what sampling adds."""
    return f"{JITINJECT} record {flags} -o OUT.pb.gz -- {CPU_TIME} {program.alone()}"


def print_costs(program: Program, folder: Path, turns: int) -> None:
    alone = f"{CPU_TIME} {program.alone()}"
    ways = [
        recorded(program, ""),
        recorded(program, "-F 4000"),
        f"{CPU_TIME} {program.with_its_profiler()}",
    ]
    usual, faster, theirs = (spread_of(cpu_multiples(way, alone, folder, turns)) for way in ways)
    print_row(program.name, usual, faster, program.profiler, theirs)


def describe_dumps(program: Program, size: int, folder: Path) -> str:
    """The share of stacks that are cut, and the CPU time of perf and jitinject."""
    flags = f"--call-graph dwarf,{size} --report report.json"
    whole = timed(recorded(program, flags), folder)
    walks = json.loads((folder / "report.json").read_text())["unwinding"]
    ours = whole.cpu_seconds - cpu_seconds_in(folder / "OUT.time")
    return f"{walks['dump_too_short'] / walks['stacks']:.1%}, {ours:.2f} s"


def main() -> None:
    folder, turns = folder_and_runs(__doc__, "overhead", 4)
    programs = [tsc(folder), javac(folder), python_shop(), wasm_shop(folder)]
    print_heading("Program", "`record`", "`record -F 4000`", "Its own profiler", "Its cost")
    for program in programs:
        print_costs(program, folder, turns)
    print_heading("Program", *(f"{size / 1024:.0f} KiB" for size in DUMP_SIZES))
    for program in programs:
        print_row(program.name, *(describe_dumps(program, size, folder) for size in DUMP_SIZES))


if __name__ == "__main__":
    main()

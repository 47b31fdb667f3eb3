"""Shows how time and memory grow, on generated inputs of one size and of ten times that."""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from measure import JITINJECT, Run, fastest, print_heading, print_row, shell
from support.dumps import Dump
from support.recordings import CODE, PID, Recording

# The time and address of a load, and the pid, time and address of a sample.
Load = tuple[int, int]
Sample = tuple[int, int, int]
LATE = 10**10


def write_dump(folder: Path, loads: Iterable[Load], pid: int = PID, size: int = 64) -> None:
    dump, code = Dump(pid), b"\x90" * size
    with (folder / "dumps" / f"jit-{pid}.dump").open("wb") as file:
        for number, (time, address) in enumerate(loads):
            file.writelines(dump.load(time, address, f"function_{number}", code).parts)
            dump.parts.clear()


def write_recording(
    folder: Path, recording: Recording, samples: Iterable[Sample], repeat: int = 1
) -> None:
    start = b"".join(recording.records)
    recording.records.clear()
    for pid, time, address in samples:
        recording.sample(time, address, *[address + 8] * 20, pid=pid)
    block = b"".join(recording.records)
    with (folder / "perf.data").open("wb") as file:
        file.write(recording.front(len(start) + repeat * len(block)) + start)
        file.writelines([block] * repeat)
        file.write(recording.back(file.tell()))


def one_process(
    folder: Path, loads: list[Load], step: int, size: int = 64, repeat: int = 1
) -> None:
    write_dump(folder, loads, size=size)
    samples = ((PID, time + 1, address) for time, address in loads[::step])
    write_recording(folder, Recording().marker(), samples, repeat)


def ascending(count: int, spacing: int = 64) -> list[Load]:
    return [(10 + 10 * number, CODE + spacing * number) for number in range(count)]


def long_recording(folder: Path, scale: int) -> None:
    one_process(folder, ascending(10_000), 1, repeat=225 * scale)


def processes(folder: Path, scale: int) -> None:
    recording, pids, loads = Recording(), range(100, 100 + 200 * scale), ascending(100)
    for pid in pids:
        recording.marker(pid=pid)
        write_dump(folder, loads, pid)
    write_recording(folder, recording, ((pid, LATE, at) for _, at in loads[::2] for pid in pids))


def children(folder: Path, scale: int) -> None:
    recording, pids, loads = (
        Recording().marker(),
        range(100, 100 + 100 * scale),
        ascending(10_000 * scale),
    )
    write_dump(folder, loads)
    for pid in pids:
        recording.fork(LATE, pid)
    write_recording(
        folder, recording, ((p, LATE + 1, at) for _, at in loads[:: 100 * scale] for p in pids)
    )


INPUTS: dict[str, Callable[[Path, int], None]] = {
    "2 million functions": lambda folder, scale: one_process(
        folder, ascending(200_000 * scale), 10
    ),
    "5 GB recording": long_recording,
    "5 GB recording, exported": long_recording,
    "2,000 processes": processes,
    "1,000 children, 100,000 loads": children,
    "100,000 loads at one address": lambda folder, scale: one_process(
        folder, ascending(10_000 * scale, 0), 1
    ),
    "1 million descending loads": lambda folder, scale: one_process(
        folder, ascending(100_000 * scale, -64), 10
    ),
    "3 GB dump, 1% sampled": lambda folder, scale: one_process(
        folder, ascending(20_000 * scale, 16384), 100, size=15_000
    ),
}
INJECT = f"{{time}} {JITINJECT} --jit-dir dumps -o out --report report.json"
EXPORT = f"{{time}} {JITINJECT} export --jit-dir dumps -o out --format folded"


def names_all(folder: Path, is_export: bool) -> bool:
    if is_export:
        return all(";function_" in line for line in (folder / "out").read_text().splitlines())
    counts = json.loads((folder / "report.json").read_text())["counts"]
    return bool(counts["named"] == counts["samples"])


def measure(name: str, scale: int, parent: Path, runs: int) -> list[Run]:
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        folder = Path(scratch)
        (folder / "dumps").mkdir()
        INPUTS[name](folder, scale)
        # Without --jit-dir no dump is found, so this only compresses.
        shell(f"{JITINJECT} perf.data --compress -o zstd.data", folder)
        limit = "ulimit -v 524288; " if "recording" in name else ""
        ours = EXPORT if "export" in name else INJECT
        forms = [f"{ours} perf.data", f"{ours} zstd.data", f"cat perf.data | {ours} -"]
        results = fastest([limit + form for form in forms], folder, runs)
        if not names_all(folder, ours == EXPORT):
            raise SystemExit(f"{name}: some samples have no name")
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put the inputs; needs 20 GB")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", default="", help="part of an input's name")
    args = parser.parse_args()
    print_heading("Input", "File", "zstd", "Standard input")
    for name in (name for name in INPUTS if args.only in name):
        tenths, wholes = (measure(name, scale, args.folder, args.runs) for scale in (1, 10))
        cells = (
            f"{whole.seconds:.2f} s ({whole.seconds / tenth.seconds:.1f}x), "
            f"{whole.peak_mb:.0f} MB ({tenth.peak_mb:.0f})"
            for tenth, whole in zip(tenths, wholes, strict=True)
        )
        print_row(name, *cells)


if __name__ == "__main__":
    main()

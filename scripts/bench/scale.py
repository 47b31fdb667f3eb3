"""Shows how CPU time and memory grow, on generated inputs of one size and of ten times that."""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterable
from itertools import pairwise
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
    recording, pids, loads = Recording(), range(PID, PID + 200 * scale), ascending(100)
    for pid in pids:
        recording.marker(pid=pid)
        write_dump(folder, loads, pid)
    write_recording(folder, recording, ((pid, LATE, at) for _, at in loads[::2] for pid in pids))


def children(folder: Path, scale: int) -> None:
    recording, pids, loads = (
        Recording().marker(),
        range(PID + 1, PID + 1 + 100 * scale),
        ascending(10_000 * scale),
    )
    write_dump(folder, loads)
    for pid in pids:
        recording.fork(LATE, pid)
    write_recording(
        folder, recording, ((p, LATE + 1, at) for _, at in loads[:: 100 * scale] for p in pids)
    )


def lives(folder: Path, scale: int) -> None:
    """Each life of one pid appends to the same dump."""
    recording, loads, samples = Recording(), [], []
    for birth in range(1000, 1000 + 2_000_000 * scale, 1000):
        recording.fork(birth, PID, parent=1).exec(birth + 1).marker(time=birth + 2, inode=7)
        loads += [(birth + time, address) for time, address in ascending(50)]
        samples.append((PID, birth + 900, CODE))
    write_dump(folder, loads)
    write_recording(folder, recording, samples)


def workers(folder: Path, scale: int) -> None:
    """As when perf attaches to a server whose workers have all inherited one dump."""
    recording, pids, loads = Recording(), range(PID, PID + 2000 * scale), ascending(50_000 * scale)
    for pid in pids:
        recording.marker(f"/gone/jit-{PID}.dump", pid=pid, inode=7)
    write_dump(folder, loads)
    write_recording(folder, recording, ((pid, LATE, loads[pid - PID][1]) for pid in pids))


def missing_dumps(folder: Path, scale: int) -> None:
    recording = Recording().marker()
    for pid in range(PID, PID + 2000 * scale):
        recording.marker(pid=pid)
        write_dump(folder, [], pid + 500_000)
    write_dump(folder, ascending(1))
    write_recording(folder, recording, [(PID, LATE, CODE)])


def fork_chain(folder: Path, scale: int) -> None:
    """Each process maps memory, adds a function to the first one's dump, and runs the first's."""
    recording, loads, samples = Recording().marker(), Dump().load(10, CODE, "function_0"), []
    for depth in range(1, 20_000 * scale):
        pid, time, address = PID + depth, 100 * depth, CODE + 4096 * depth
        recording.fork(time, pid, pid - 1).map(time + 1, address, 4096, pid=pid)
        loads.load(time + 2, address, f"function_{depth}", pid=pid)
        samples.append((pid, time + 3, CODE))
    (folder / "dumps" / f"jit-{PID}.dump").write_bytes(bytes(loads))
    write_recording(folder, recording, samples)


def moves(folder: Path, scale: int) -> None:
    """The function's name and code grow along with the number of its moves."""
    size, places = 100_000 * scale, ascending(20_000 * scale, 4096)
    dump = Dump().load(1, CODE, "function_".ljust(size, "x"), b"\x90" * size)
    for (_, old), (time, new) in pairwise(places):
        dump.move(time, old, new, 1, size)
    (folder / "dumps" / f"jit-{PID}.dump").write_bytes(bytes(dump))
    write_recording(folder, Recording().marker(), ((PID, time + 1, at) for time, at in places))


def forks(folder: Path, scale: int) -> None:
    recording = Recording().comm("make", pid=PID - 1).marker()
    for number in range(300_000 * scale):
        recording.fork(number, PID + 1 + number, parent=PID - 1)
    write_dump(folder, ascending(1))
    write_recording(folder, recording, [(PID, LATE, CODE)])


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
    "20,000 lives of one pid, one dump": lives,
    "20,000 processes, one dump": workers,
    "20,000 missing dumps beside as many others": missing_dumps,
    "A chain of 200,000 forks": fork_chain,
    "A chain of 200,000 forks, exported": fork_chain,
    "200,000 moves of a 2 MB function": moves,
    "3 million forks": forks,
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
            f"{whole.cpu_seconds:.2f} s ({whole.cpu_seconds / tenth.cpu_seconds:.1f}x), "
            f"{whole.peak_mb:.0f} MB ({tenth.peak_mb:.0f})"
            for tenth, whole in zip(tenths, wholes, strict=True)
        )
        print_row(name, *cells)


if __name__ == "__main__":
    main()

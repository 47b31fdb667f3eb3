"""Records through a pipe into `jitinject - --unwind`, and measures what that costs and loses."""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from measure import JITINJECT, print_heading, print_row, shell
from support.recordings import SAMPLE, records_of

HERE = Path(__file__).resolve().parent
PROGRAMS = {
    "dwarf": f"node --perf-prof --interpreted-frames-native-stack {HERE}/deep-stacks.js",
    "CPython": f"python3.14 -X perf_jit {HERE}/deep_stacks.py",
}
UNWIND = f"{JITINJECT} - --unwind -o out --report report.json"
EXPORT = f"{JITINJECT} export - --format pprof -o out --report report.json"
SECONDS = 12


@dataclass
class Piped:
    written: int  # bytes, by the reader and its children
    seconds_after_end: float


def record_into(reader: str, workload: str, seconds: int, folder: Path, pages: int = 4096) -> Piped:
    """The folder is emptied first."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "DEBUGINFOD_URLS": ""}
    record = f"exec perf record -q -N -k mono --call-graph dwarf,8192 -F 4000 -m {pages} -o -"
    recorder = subprocess.Popen(
        ["sh", "-c", f"{record} {PROGRAMS[workload]} {seconds}"],
        cwd=folder,
        env=env,
        stdout=subprocess.PIPE,
    )
    assert recorder.stdout
    consumer = subprocess.Popen(
        ["sh", "-c", f"{reader} 2>said"], cwd=folder, env=env, stdin=recorder.stdout
    )
    recorder.stdout.close()
    recorder.wait()
    end = time.perf_counter()
    os.waitid(os.P_PID, consumer.pid, os.WEXITED | os.WNOWAIT)
    seconds_after_end = time.perf_counter() - end
    counts = re.findall(r"\d+", Path(f"/proc/{consumer.pid}/io").read_text())
    if consumer.wait() or recorder.returncode:
        raise SystemExit(f"{reader}: {(folder / 'said').read_text()}")
    return Piped(int(counts[1]), seconds_after_end)


def remove_dumps(folder: Path) -> None:
    """CPython writes its own into /tmp."""
    for process in json.loads((folder / "report.json").read_text())["processes"]:
        for source in process["sources"]:
            Path(source["path"]).unlink(missing_ok=True)


def compare_with_file(workload: str, folder: Path) -> float:
    """Prints how many samples are the same, and gives the stream's bytes for each."""
    record_into(f"tee piped | {UNWIND} --keep-addresses", workload, SECONDS, folder)
    shell(f"{JITINJECT} piped --unwind --keep-addresses -o expected", folder)
    remove_dumps(folder)
    ours, expected = (records_of((folder / n).read_bytes(), SAMPLE) for n in ("out", "expected"))
    same = sum(a == b for a, b in zip(ours, expected, strict=True))
    print_row(workload, f"{len(ours):,}", f"{same:,}")
    return (folder / "piped").stat().st_size / len(ours)


def print_cost(reader: str, workload: str, seconds: int, sample_size: float, folder: Path) -> None:
    run = record_into(f"/usr/bin/time -f %M -o peak {reader}", workload, seconds, folder)
    remove_dumps(folder)
    size = sample_size * json.loads((folder / "report.json").read_text())["unwinding"]["stacks"]
    print_row(
        "`--unwind`" if reader == UNWIND else "`export`",
        f"{workload}, {seconds} s",
        f"{size / 1e6:,.0f} MB",
        f"{run.written / 1e6:.0f} MB ({run.written / size:.1%})",
        f"{int((folder / 'peak').read_text()) / 1024:.0f}",
        f"{run.seconds_after_end:.2f} s",
    )


def print_costs(reader: str, folder: Path) -> None:
    print_heading("Workload", "Samples", "The same as from a file")
    sample_sizes = {workload: compare_with_file(workload, folder) for workload in PROGRAMS}
    print_heading("Command", "Workload", "Stream", "Written", "Peak MB", "Ready after")
    for workload, seconds in [("dwarf", SECONDS), ("dwarf", 10 * SECONDS), ("CPython", SECONDS)]:
        print_cost(reader, workload, seconds, sample_sizes[workload], folder)


def lost_at_end(data: bytes) -> int:
    """perf ends a stream with a LOST_SAMPLES record of 40 bytes for each buffer that lost any."""
    headers = re.finditer(re.escape(struct.pack("<IHH", 13, 0, 40)) + b"(.{8})", data, re.DOTALL)
    return sum(int.from_bytes(header[1], "little") for header in headers)


def print_losses(pages: int, runs: int, folder: Path) -> None:
    """`tail` drops the stream as `cat >/dev/null` would, but for the counts at its end."""
    ours, idle = [], []
    for _ in range(runs):
        record_into(UNWIND, "dwarf", SECONDS, folder, pages)
        ours.append(lost_at_end(b"".join(records_of((folder / "out").read_bytes(), 13))))
        record_into("tail -c 4096 >end", "dwarf", SECONDS, folder, pages)
        idle.append(lost_at_end((folder / "end").read_bytes()))
    print_row(f"`-m {pages}`", *(", ".join(map(str, counts)) for counts in (ours, idle)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="for each count of lost records")
    parser.add_argument("--only", choices=["unwind", "export", "losses"])
    args = parser.parse_args()
    folder = args.folder / "streaming"
    for name, reader in [("unwind", UNWIND), ("export", EXPORT)]:
        if args.only in (None, name):
            print_costs(reader, folder)
    if args.only in (None, "losses"):
        print_heading("Buffer", "Records lost with jitinject", "With a reader that drops all")
        for pages in (4096, 128):
            print_losses(pages, args.runs, folder)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()

"""Times whole processes, and prints tables."""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

JITINJECT = Path(__file__).resolve().parents[2] / "build" / "jitinject"
CPU_TIME = "/usr/bin/time -f '%U %S' -o OUT.time"


@dataclass(order=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def folder_and_runs(description: str | None, name: str, runs: int) -> tuple[Path, int]:
    """Reads a benchmark's command line, and makes its folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=runs)
    arguments = parser.parse_args()
    folder: Path = arguments.folder / name
    folder.mkdir(exist_ok=True)
    return folder, arguments.runs


def shell(command: str, folder: Path) -> None:
    """HOME is the folder, so that no real build-id cache is touched."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "DEBUGINFOD_URLS": ""}
    done = subprocess.run(
        ["sh", "-c", command], cwd=folder, env=env, capture_output=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(f"{command}: {done.stderr.decode(errors='replace')}")


def remove_outputs(folder: Path) -> None:
    shell("rm -rf out .debug; find . -name 'jitted-*.so' -delete", folder)


def read_inputs_anew(folder: Path) -> None:
    """The size of a file's folios depends on how it came into the page cache, and mapping small
    ones takes four times as long. So each workload comes there in one way."""
    for path in [*folder.glob("perf.data"), *folder.glob("jit-*.dump")]:
        with path.open("rb") as file:
            os.fdatasync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while file.read(1 << 20):
                pass


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: str, folder: Path) -> Run:
    """`{time}` in the command goes before the program whose memory is wanted."""
    with tempfile.NamedTemporaryFile("r") as peak:
        cpu_start, start = cpu_seconds_of_children(), time.perf_counter()
        shell(command.replace("{time}", f"/usr/bin/time -q -f %M -o {peak.name}"), folder)
        seconds, cpu_seconds = time.perf_counter() - start, cpu_seconds_of_children() - cpu_start
        return Run(seconds, cpu_seconds, int(peak.read() or 0) / 1024)


def in_turn(commands: list[str], folder: Path, runs: int) -> list[list[Run]]:
    results: list[list[Run]] = [[] for _ in commands]
    read_inputs_anew(folder)
    for _ in range(runs):
        for command, result in zip(commands, results, strict=True):
            remove_outputs(folder)
            result.append(timed(command, folder))
    return results


def fastest(commands: list[str], folder: Path, runs: int) -> list[Run]:
    """Runs the commands in turn. Gives each one's least times and greatest memory."""
    return [
        Run(
            min(run.seconds for run in result),
            min(run.cpu_seconds for run in result),
            max(run.peak_mb for run in result),
        )
        for result in in_turn(commands, folder, runs)
    ]


def cpu_seconds_in(path: Path) -> float:
    return sum(map(float, path.read_text().split()))


def cpu_multiples(command: str, baseline: str, folder: Path, turns: int) -> list[float]:
    """For each turn, the CPU time of `command` as a multiple of the baseline's.

    Each has CPU_TIME before its program, and OUT in the names of its outputs. The two run at once,
    each on a core, so that a slow minute of the machine's slows both.
    """
    cores = sorted(os.sched_getaffinity(0))[:2]
    multiples = []
    for _ in range(turns):
        cores.reverse()
        first, second = (
            f"taskset -c {core} {words.replace('OUT', f'core{core}')}"
            for core, words in zip(cores, (command, baseline), strict=True)
        )
        shell(f"{first} & {second} && wait $!", folder)
        ours, theirs = (cpu_seconds_in(folder / f"core{core}.time") for core in cores)
        multiples.append(ours / theirs)
    return multiples


def spread_of(multiples: list[float]) -> str:
    return f"{median(multiples):.2f} ({min(multiples):.2f} to {max(multiples):.2f})"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))

"""Times the refusal of inputs that are just past a limit."""

import gzip
import subprocess
from pathlib import Path

from measure import JITINJECT, fastest, folder_and_runs, print_heading, print_row, shell
from support.recordings import (
    CHILD,
    CODE,
    REGS_USER,
    STACK_USER,
    USUAL,
    Event,
    Recording,
    jit_process,
)


def zstd(data: bytes) -> bytes:
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


def write_inputs(folder: Path) -> None:
    start = jit_process().sample(20, CODE).as_pipe()
    forks = zstd(Recording().fork(30, CHILD).records[0] * 1000)
    with_stacks = Recording([Event(USUAL | REGS_USER | STACK_USER)]).as_pipe()
    for name, front in {"forks.zst": start, "stacks.zst": with_stacks}.items():
        (folder / name).write_bytes(zstd(front) + forks * (2**25 // 1000 + 1))
    (folder / "small").write_bytes(start)
    shell(f"zstd -qdf forks.zst && {JITINJECT} export small -o export.pb.gz", folder)
    with (folder / "export.pb.gz").open("ab") as export:
        export.write(gzip.compress(bytes(2**20)) * 1024)


def main() -> None:
    folder, runs = folder_and_runs(__doc__, "refusals", 3)
    write_inputs(folder)
    print_heading("Input", "Refused after", "Peak MB")
    for title, name in {
        "Too many forks, in a file of 1.6 GB": "forks",
        "The same, compressed with zstd": "forks.zst",
        "The same, among stack dumps that are unwound as they arrive": "stacks.zst",
        "An export that inflates to over 1 GiB": "export.pb.gz",
    }.items():
        command = f"{{time}} {JITINJECT} top {name} 2>&1 | grep 'the limit of'"
        (run,) = fastest([command], folder, runs)
        print_row(title, f"{run.seconds:.1f} s", f"{run.peak_mb:.0f}")
    (folder / "forks").unlink()


if __name__ == "__main__":
    main()

"""Times the injection of large WebAssembly guests with their lines, against llvm-symbolizer."""

import bisect
import re
import shutil
import sys
from pathlib import Path

from measure import JITINJECT, fastest, folder_and_runs, print_heading, print_row, shell
from support import wasm

IN_UNIT = 100
# The functions of a guest, and how many of them run.
SIZES = {10_000: (100, 1000, 10_000), 40_000: (100, 1000, 10_000)}
HELPERS = """typedef unsigned long long u64;
static inline u64 scramble(u64 x) { return (x ^ x >> 31) * 0x9e3779b97f4a7c15ull; }
static inline u64 bucket(u64 x, u64 n) { return scramble(x) % n; }
"""
FUNCTION = """u64 f{0}(u64 sum) {{
  for (unsigned i = 0; i < 500; i++)
    sum += bucket(sum + {0}, (i & 1023) + 7);
  return scramble(sum);
}}
"""
HOST = """import sys, time, wasmtime as w
config = w.Config()
config.profiler = "jitdump"
store = w.Store(w.Engine(config))
if len(sys.argv) == 1:
    open("guest.cwasm", "wb").write(w.Module.from_file(store.engine, "guest.wasm").serialize())
else:
    module = w.Module.deserialize_file(store.engine, "../guest.cwasm")
    run, end = w.Instance(store, module, []).exports(store)["run"], time.time() + 3
    while time.time() < end: run(store, int(sys.argv[1]))
"""


def build(folder: Path, count: int) -> None:
    for first in range(0, count, IN_UNIT):
        functions = "".join(map(FUNCTION.format, range(first, first + IN_UNIT)))
        (folder / f"unit{first}.c").write_text(HELPERS + functions)
    names = [f"f{number}" for number in range(count)]
    # Its unit declares every function, and has no code to be sampled.
    (folder / "table.c").write_text(
        f"{HELPERS}u64 {', '.join(name + '(u64)' for name in names)};\n"
        f"u64 (*const table[])(u64) = {{{', '.join(names)}}};\n"
    )
    (folder / "main.c").write_text(
        f"{HELPERS}extern u64 (*const table[])(u64);\n"
        '__attribute__((export_name("run"))) u64 run(unsigned hot) {\n  u64 sum = 1;\n'
        f"  for (unsigned i = 0; i < 10000; i++) sum = table[i % hot * ({count} / hot)](sum);\n"
        "  return sum;\n}\n"
    )
    (folder / "host.py").write_text(HOST)
    shell("ls *.c | xargs -P $(nproc) -n 20 clang --target=wasm32 -O1 -g -c", folder)
    shell("wasm-ld --no-entry *.o -o guest.wasm && rm *.o && python-with-wasmtime host.py", folder)
    shell("llvm-objcopy --dump-section=.wasmtime.addrmap=map guest.cwasm copy && rm copy", folder)


def write_offsets(folder: Path) -> int:
    """For each distinct address that was sampled, its offset in the module. Returns how many."""
    shell("perf script -i perf.data -G -F ip,dso --show-mmap-events >script", folder)
    script = (folder / "script").read_text()
    text = int(re.findall(r"\[(0x\w+)\(.*guest\.cwasm", script)[0], 16)
    sampled = {int(ip, 16) - text for ip in re.findall(r"(\w+) \(.*guest\.cwasm\)", script)}
    mapped = [item for item in wasm.positions((folder / "../map").read_bytes()).items() if item[1]]
    start = wasm.code_start((folder / "../guest.wasm").read_bytes())
    offsets = {mapped[bisect.bisect(mapped, (at, sys.maxsize)) - 1][1] - start for at in sampled}
    (folder / "offsets").write_text("".join(f"{offset:#x}\n" for offset in sorted(offsets)))
    return len(offsets)


def main() -> None:
    root, runs = folder_and_runs(__doc__, "guests", 5)
    print_heading("Functions", "Running", "Offsets", "Without lines", "With", "llvm-symbolizer")
    for count, hot_counts in SIZES.items():
        guest = root / str(count)
        if not (guest / "map").exists():
            guest.mkdir(exist_ok=True)
            build(guest, count)
        for hot in hot_counts:
            folder = guest / f"hot-{hot}"
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            shell(
                f"perf record -o perf.data -N -k mono -g -F 9999 python-with-wasmtime ../host.py {hot}",
                folder,
            )
            offsets = write_offsets(folder)
            inject = f"{{time}} {JITINJECT} -o out --no-recorded-paths"
            commands = [
                inject,
                f"{inject} --wasm ../guest.cwasm --wasm ../guest.wasm --fail-on wasm-lines-missing",
                "{time} llvm-symbolizer --inlines --obj ../guest.wasm <offsets >/dev/null",
            ]
            results = fastest(commands, folder, runs)
            cells = (f"{run.seconds:.3f} s, {run.peak_mb:.0f} MB" for run in results)
            print_row(f"{count:,}", f"{hot:,}", f"{offsets:,}", *cells)


if __name__ == "__main__":
    main()

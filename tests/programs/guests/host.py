"""Calls each module's run() for a time. It is an embedder that knows nothing of jitinject.

host.py jitdump|none SECONDS MODULE...
"""

import sys
import time
from pathlib import Path

import wasmtime

profiler, seconds, *paths = sys.argv[1:]
config = wasmtime.Config()
config.profiler = profiler
engine = wasmtime.Engine(config)


def call(path):
    """The module is dropped afterwards, so the next one may get its address."""
    store = wasmtime.Store(engine)
    if path.endswith(".cwasm"):
        module = wasmtime.Module.deserialize_file(engine, path)
    else:
        module = wasmtime.Module(engine, Path(path).read_bytes())
    run = wasmtime.Instance(store, module, []).exports(store)["run"]
    Path("ready").touch()
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        run(store, 5)


for path in paths:
    call(path)

"""Calls a guest's run(ROUNDS) under wasmtime, with its guest profiler if a file is named for that.

wasm_host.py MODULE ROUNDS [PROFILE]
"""

import ctypes
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import wasmtime

INTERVAL = 0.001  # seconds, as in `wasmtime --profile guest`


def start_profiler(store: wasmtime.Store, module: wasmtime.Module) -> Callable[[], bytes]:
    """Gives a function that ends it. The package has this profiler only in its bare C interface."""
    c: Any = sys.modules["wasmtime._ffi"]
    name = c.str_to_capi("guest")
    modules = c.wasmtime_guestprofiler_modules_t(ctypes.pointer(name), module.ptr())
    profiler = c.wasmtime_guestprofiler_new(
        store.engine.ptr(), name, int(INTERVAL * 1e9), modules, 1
    )
    _, on_deadline, _, finalizer = c.dll.wasmtime_store_epoch_deadline_callback.argtypes

    def sample(_context: object, _data: object, ticks: Any, _kind: object) -> int:
        c.wasmtime_guestprofiler_sample(profiler, store.ptr(), 0)
        ticks[0] = 1
        return 0

    def tick() -> None:
        while True:
            time.sleep(INTERVAL)
            store.engine.increment_epoch()

    def finish() -> bytes:
        profile = c.wasm_byte_vec_t()
        c.wasmtime_guestprofiler_finish(profiler, profile)
        callbacks.clear()
        return bytes(c.to_bytes(profile))

    callbacks = [on_deadline(sample)]
    c.wasmtime_store_epoch_deadline_callback(store.ptr(), callbacks[0], None, finalizer())
    store.set_epoch_deadline(1)
    threading.Thread(target=tick, daemon=True).start()
    return finish


def main(path: str, rounds: str, profile: str | None = None) -> None:
    config = wasmtime.Config()
    config.epoch_interruption = profile is not None
    store = wasmtime.Store(wasmtime.Engine(config))
    module = wasmtime.Module.from_file(store.engine, path)
    finish = start_profiler(store, module) if profile else None
    run = wasmtime.Instance(store, module, []).exports(store)["run"]
    assert isinstance(run, wasmtime.Func)
    run(store, int(rounds))
    if profile and finish:
        Path(profile).write_bytes(finish())


main(*sys.argv[1:])

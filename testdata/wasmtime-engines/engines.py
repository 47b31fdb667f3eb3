"""Runs three Engines in one process, then loads a module at the address of a dropped one."""

import gc
from collections.abc import Callable

import wasmtime

MODULE = """(module (func $NAME_spin (export "spin") (param i32) (result i32) (local i32)
  (loop (local.set 1 (i32.xor (i32.mul (local.get 1) (i32.const 31)) (local.get 0)))
    (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
  (local.get 1)))"""


def new_engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.profiler = "jitdump"
    return wasmtime.Engine(config)


def load(engine: wasmtime.Engine, name: str) -> Callable[[], object]:
    store = wasmtime.Store(engine)
    module = wasmtime.Module(engine, MODULE.replace("NAME", name))
    spin = wasmtime.Instance(store, module, []).exports(store)["spin"]
    assert isinstance(spin, wasmtime.Func)
    return lambda: spin(store, 60_000_000)


def main() -> None:
    alive = []
    for number in range(3):
        engine = new_engine()
        alive.append(load(engine, f"engine{number}"))
        alive[-1]()
    for name in ("dropped", "successor"):
        load(engine, name)()
        gc.collect()


main()

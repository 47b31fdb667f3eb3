"""Has wasmtime compile N functions, in modules with an Engine each, and calls them for SECONDS."""

import random
import sys
import time
from collections.abc import Callable

import wasmtime

MODULES = 40
FUNCTION = """(func $module_{module}::function_{number} (type $t) (local i32)
  (loop (local.set 1 (i32.xor (i32.mul (local.get 1) (i32.const {number})) (local.get 0)))
    (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
  (i32.add (local.get 1) (call {callee} (i32.const 300))))"""


def load(module: int, count: int) -> Callable[[int], object]:
    """Gives a function that calls one of the module's, by its number."""
    functions = ["(func (type $t) (local.get 0))"]
    functions += [FUNCTION.format(module=module, number=n, callee=n >> 3) for n in range(1, count)]
    text = f"""(module (type $t (func (param i32) (result i32))) {"".join(functions)}
      (table funcref (elem {" ".join(map(str, range(count)))}))
      (func (export "call") (param i32) (result i32)
        (call_indirect (type $t) (i32.const 100000) (local.get 0))))"""
    config = wasmtime.Config()
    config.profiler = "jitdump"
    store = wasmtime.Store(wasmtime.Engine(config))
    instance = wasmtime.Instance(store, wasmtime.Module(store.engine, text), [])
    call = instance.exports(store)["call"]
    assert isinstance(call, wasmtime.Func)
    return lambda number: call(store, number)


def main(functions: int, seconds: int) -> None:
    counts = [(functions + module) // MODULES for module in range(MODULES)]
    modules = [(load(module, count), count) for module, count in enumerate(counts)]
    chosen = random.Random(1)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        call, count = chosen.choice(modules)
        call(int(count * chosen.random() ** 3))


main(int(sys.argv[1]), int(sys.argv[2]))

"""WebAssembly functions are told apart, and paired across builds, from a dump or a .cwasm alone."""

import os

import pytest
from support import wasm
from support.dumps import Dump
from support.recordings import CHILD, CODE, MS, PID, T0, Recording, jit_process

pytestmark = pytest.mark.parsing

HASH, OTHER_HASH = "11298f40d2dd5939", "d27d4a27332112d2"
TRAMPOLINE = "wasm[0]::array_to_wasm_trampoline[0]"


def given(lab, functions, folder=".", runtime="wasmtime"):
    """Each function is a symbol, a byte and a size of its code, and a number of samples."""
    dump, made = Dump(), jit_process()
    if runtime:
        made.map(3, 0x400000, 4096, f"/gone/{runtime}")
    for number, (symbol, byte, size, samples) in enumerate(functions):
        dump.load(10, CODE + 0x10000 * number, symbol, bytes([byte]) * size)
        for sample in range(samples):
            made.sample(MS + 10_000 * number + sample, CODE + 0x10000 * number)
    lab.write(f"{folder}/perf.data", made.as_file())
    lab.write(f"{folder}/jit-{PID}.dump", dump)
    return f"{folder}/perf.data"


def costs(lab, *arguments):
    return [(row["name"], row["cost"]) for row in lab.top(*arguments)["functions"] if row["cost"]]


def by_every_route(lab):
    lab.jitinject()
    lab.jitinject("export", "-o", "p.pb.gz")
    assert costs(lab) == costs(lab, "perf.jit.data") == costs(lab, "p.pb.gz")
    return costs(lab)


@pytest.mark.parametrize(
    ("runtime", "form", "name"),
    [
        ("wasmtime", "stock::total::h{}", "stock::total"),
        ("wasmtime", "stock[{0}]::total::<stock[{0}]::Flat>", "stock::total::<stock::Flat>"),
        ("wasmtime", "wasm[0]::function[3]::_ZN5stock5total17h{}E", "stock::total"),
        ("wasmtime", "_ZN5stock5total17h{}E", "stock::total"),
        ("node", "JS:_ZN5stock5total17h{}E-3-turbofan", "stock::total"),
        (None, "stock::total::h{}", "stock::total"),
    ],
)
def test_namesakes_lose_their_hashes_and_stay_apart(lab, runtime, form, name):
    both = [(form.format(HASH), 1, 64, 30), (form.format(OTHER_HASH), 2, 64, 20)]
    given(lab, both, runtime=runtime)
    assert by_every_route(lab) == [(name, 30), (name, 20)]
    assert not any(HASH in stack for stack in lab.folded())


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("JS:_RNvCs123456789ab_5stock5price-5-liftoff", "stock::price"),
        ("JS:_ZN3geo4Grid4fillEj-3-liftoff", "geo::Grid::fill"),
        ("table[12]::get", "table[12]::get"),
        ("wasm[1]::function[2]::shim", "shim"),
    ],
)
def test_a_name_is_as_its_source_has_it(lab, symbol, name):
    given(lab, [(symbol, 1, 64, 3)], runtime=None)
    assert by_every_route(lab) == [(name, 3)]


@pytest.mark.parametrize("runtime", ["wasmtime", None])
@pytest.mark.parametrize("name", ["run", "wasm[0]::function[1]"])
def test_modules_stay_apart_and_one_that_is_loaded_twice_does_not(lab, runtime, name):
    modules = [(name, 1, 64, 30), (name, 2, 64, 20), (name, 1, 64, 30), (TRAMPOLINE, 3, 64, 1)]
    given(lab, modules, runtime=runtime)
    assert by_every_route(lab) == [(name, 60), (name, 20), (TRAMPOLINE, 1)]
    assert sorted(lab.folded().values()) == [1, 20, 60]


def test_a_components_real_names_win(lab):
    symbols = ["stock::price", "wasm[1]::function[0]", "wasm[0]::function[0]::_ZN5sto", "shim"]
    dump = Dump()
    for number, symbol in enumerate(symbols):
        dump.load(10 + number, CODE + 64 * (number % 2), symbol)
    lab.given(jit_process().sample(MS, CODE).sample(2 * MS, CODE + 64), dump)
    assert lab.names() == ["stock::price", "shim"]
    assert sorted(by_every_route(lab)) == [("shim", 1), ("stock::price", 1)]


def regressed(lab, base, new):
    rows = lab.diff(base, new, "--fail-above", "5", code=None)["functions"]
    assert not [row for row in rows if row["verdict"] in ("came", "went")]
    return [(row["base"]["self_percent"], row["name"]) for row in rows if row["regressed"]]


@pytest.mark.parametrize("form", ["wasm[0]::function[{0}]", "JS:wasm-function[{0}]-{0}-turbofan"])
def test_a_stripped_modules_functions_pair_by_their_code(lab, form):
    def side(folder, first, functions):
        named = [(form.format(first + i), *rest) for i, rest in enumerate(functions)]
        return given(lab, named, folder, None)

    base = side("base", 0, [(1, 176, 1000), (2, 512, 250), (3, 304, 500), (4, 304, 250)])
    same = side("same", 1, [(1, 176, 1000), (9, 512, 250), (3, 304, 500), (4, 304, 250)])
    slow = side("slow", 1, [(1, 176, 1000), (9, 640, 1000), (3, 304, 500), (4, 304, 250)])
    assert regressed(lab, base, same) == []
    assert regressed(lab, base, slow) == [(12.5, form.format(2).split("-2")[0].removeprefix("JS:"))]


def test_instances_of_a_generic_pair_though_the_smaller_has_become_the_larger(lab):
    def side(folder, hashes, samples):
        instances = zip(hashes, (1, 2), (160, 192), samples, strict=True)
        return given(lab, [(f"a::total::h{hash}", *rest) for hash, *rest in instances], folder)

    base = side("base", (HASH, OTHER_HASH), (1500, 500))
    new = side("new", (HASH[::-1], OTHER_HASH[::-1]), (1500, 2000))
    assert regressed(lab, base, new) == [(25, "a::total")]


SHOP = {"wasm[0]::function[0]::run": b"\1" * 200, "wasm[0]::function[1]::parse": b"\2" * 100}


def given_mapped(lab, dump=None):
    path = lab.write("elsewhere/shop.bin", wasm.cwasm(SHOP))
    made = Recording().comm("host").map(2, CODE, 4096, path, offset=4096, inode=path.stat().st_ino)
    made.fork(3, CHILD).sample(MS, CODE + 300, CODE + 20).sample(MS, CODE + 20, pid=CHILD)
    if dump:
        made.marker()
    lab.given(made, dump)
    return path


def test_a_mapped_cwasm_is_named_without_a_profiler(either):
    given_mapped(either)
    assert either.names() == list(SHOP)[::-1]
    either.options = []
    assert set(either.folded()) == {"host;run;parse", "host;run"}
    assert either.account()["processes"][0]["sources"][0]["kind"] == "cwasm"


def test_a_dump_has_the_last_word_and_the_cwasm_fills_its_gaps(lab):
    given_mapped(lab, Dump().load(10, CODE + 256, "parse_all", b"\2" * 100))
    assert set(lab.folded()) == {"host;run;parse_all", "host;run"}


def test_a_cwasm_that_was_compiled_again_names_nothing(lab):
    path = given_mapped(lab)
    os.replace(lab.write("new", wasm.cwasm({"wasm[0]::function[0]::other": b"\1" * 200})), path)
    assert not any("other" in stack for stack in lab.folded())


def test_a_copy_names_only_the_mappings_in_which_it_was_seen(either):
    made = Recording().comm("host")
    # Two of these last too short a time for a look to have been sure to meet them.
    for start in (0, 1000, 1100, 3000, 3200):
        made.map((start + 1) * MS, CODE, 4096).sample((start + 50) * MS, CODE + 20)
    name = f"cwasm-1/{PID}-{CODE:x}-{T0 + 500 * MS}-{T0 + 3100 * MS}.cwasm"
    either.given(made).write(name, wasm.cwasm(SHOP))
    assert ["run" in name for name in either.names()] == [True, False, True, True, False]
    either.options = []
    assert either.folded()["host;run"] == 3

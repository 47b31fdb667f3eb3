"""C and Rust guests are built, run by real wasmtime and node, and held to their source."""

import re
import shutil

import pytest
from support import wasm
from support.lab import OUTPUT, PERF_MAJOR, need
from support.live import need_root

pytestmark = [pytest.mark.unsanitized, pytest.mark.usefixtures("real_perf")]

HOST = ("python-with-wasmtime", wasm.GUESTS / "host.py")
COMPILE = """import sys, wasmtime as w
open(sys.argv[2], "wb").write(w.Module.from_file(w.Engine(), sys.argv[1]).serialize())"""


@pytest.fixture(autouse=True)
def wasmtime():
    need(HOST[0])


def guest_rows(lab, source, *arguments):
    rows = lab.top(*arguments)["functions"]
    return [row for row in rows if row["file"] == str(lab / source)]


def assert_marked_lines(lab, source, callee, data=OUTPUT):
    rows = guest_rows(lab, source, data, "--lines")
    assert [rows[0]["line"]] == wasm.marked(source, "hot")
    calls = {row["line"] for row in rows if row["name"].endswith("run") and row["total"] > 20}
    assert calls == set(wasm.marked(source, f"calls {callee}"))


@pytest.mark.parametrize("profiler", ["jitdump", "none"])
def test_an_embedders_guests_have_their_hot_lines(lab, profiler):
    modules = [wasm.build(lab, "shop.c"), wasm.build(lab, "stock.rs")]
    done = lab.jitinject("record", *HOST, profiler, "1", *modules)
    assert "WebAssembly" not in done.said and not list(lab.home.glob("jitinject-raw-*"))
    assert_marked_lines(lab, "shop.c", "count_orders")
    assert_marked_lines(lab, "stock.rs", "price")
    instances = [
        row for row in guest_rows(lab, "stock.rs", OUTPUT) if row["name"] == "stock::price"
    ]
    assert sorted(row["signature"] for row in instances) == ["<f32>", "<u32>"]


@pytest.mark.parametrize(
    ("source", "flags", "callee"),
    [
        ("shop.c", "-gdwarf-5", "count_orders"),
        ("shop.c", "-gline-tables-only", "count_orders"),
        ("stock.rs", "-Csymbol-mangling-version=v0 -Clto", "price"),
    ],
)
def test_a_stripped_guest_gets_its_lines_from_the_copy_that_is_named(lab, source, flags, callee):
    copy = wasm.build(lab, source, *flags.split(), output=lab.home / "copy")
    lab.write("app.wasm", wasm.without(copy.read_bytes(), ""))
    lab.jitinject("record", "--keep-raw=raw", f"--wasm={copy}", *HOST, "none", "1", "app.wasm")
    assert_marked_lines(lab, source, callee)
    # The raw recording has its copies of the compiled code, wherever it goes.
    shutil.move(lab / "raw", lab / "moved")
    shutil.copy(copy, lab / "moved")
    assert_marked_lines(lab, source, callee, "moved/perf.data")


def test_a_precompiled_guest_under_perf_alone(lab):
    lab.run(HOST[0], "-c", COMPILE, wasm.build(lab, "shop.c"), "shop.cwasm")
    lab.record("-g", "-F", "999", *HOST, "none", "0.5", "shop.cwasm")
    assert_marked_lines(lab, "shop.c", "count_orders", "perf.data")


def test_perf_shows_a_guests_lines_and_inlined_frames(lab):
    lab.jitinject(
        "record", "-F", "99", "--call-graph=fp", *HOST, "none", "1", wasm.build(lab, "shop.c")
    )
    only_image = ["-f", "-i", OUTPUT, "--dsos", lab.image().name]
    text = lab.perf("script", *only_image, "--inline", "--max-stack=2", "-F", "ip,sym,srcline").text
    hot = f"shop.c:{wasm.marked('shop.c', 'hot')[0]}"
    # perf 6 looks for inlined frames only in the stacks that it unwinds itself.
    chain = (
        rf"bucket\n.*{hot}.*\n.*count_orders\n" if PERF_MAJOR >= 7 else rf"count_orders\n.*{hot}"
    )
    assert len(re.findall(chain, text)) > 20


def test_a_guest_that_brings_its_own_dwarf(lab):
    module = wasm.build(lab, "shop.c", output=lab.home / "hidden")
    lab.write("run", f'exec "$@" /dev/stdin <{module}')
    lab.env["WASMTIME_BACKTRACE_DETAILS"] = "1"
    lab.jitinject("record", "sh", "run", *HOST, "none", "1")
    assert_marked_lines(lab, "shop.c", "count_orders")


def test_functions_that_the_dwarf_lacks_are_said_to(lab):
    lab.write("lib.c", "int twice(int n) { return 2 * n; }")
    lab.run("clang", "--target=wasm32", "-g", "-c", "lib.c")
    lab.run("clang", "--target=wasm32", "-O2", "-c", wasm.GUESTS / "shop.c")
    lab.run("wasm-ld", "--no-entry", "--export=twice", "lib.o", "shop.o", "-o", "shop.wasm")
    done = lab.jitinject("record", "--wasm=shop.wasm", *HOST, "none", "1", "shop.wasm")
    assert "shop.wasm has DWARF, but none for some" in done.said and "count_orders" in done.said


def test_attaching_to_an_embedder(lab, start):
    need_root()
    host = start(*HOST, "none", "60", wasm.build(lab, "shop.c"))
    lab.jitinject("record", "-p", str(host.pid), "--duration=1s")
    assert_marked_lines(lab, "shop.c", "count_orders")


def test_cranelifts_time_is_the_compilers(lab):
    source = f"""import wasmtime as w
engine, module = w.Engine(), open("{wasm.build(lab, "stock.rs")}", "rb").read()
for _ in range(40): w.Module(engine, module)"""
    lab.jitinject("record", HOST[0], "-c", source)
    causes = lab.top(OUTPUT)["causes"]
    assert causes["compiler"] > causes["own"] and causes["compiler"] > sum(causes.values()) / 4


def test_under_node_a_function_has_its_first_line(lab):
    script = f"""const bytes = require("fs").readFileSync("{wasm.build(lab, "stock.rs")}");
new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.run(200);"""
    lab.jitinject("record", "node", "-e", script)
    rows = guest_rows(lab, "stock.rs", OUTPUT)[:2]
    assert [(row["name"], row["line"]) for row in rows] == [("stock::price", 5)] * 2

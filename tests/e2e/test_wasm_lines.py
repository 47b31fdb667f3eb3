"""Guests get their own lines and inlined frames, in recordings of real wasmtime and node."""

import gzip
import json
import lzma
import shutil
import struct

import pytest
from support import wasm
from support.lab import OUTPUT

pytestmark = pytest.mark.parsing

CASES = [
    *("component-a", "cwasm-a", "old-map-a", "own-dwarf-a", "two-stripped-a"),
    *(f"rust-{form}-diff-a/{side}" for form in ("legacy", "v0") for side in ("base", "new")),
]
HOT = ("bucket", "mix.h", 9)


def image_addresses(lab, addresses):
    lab.run("objcopy", "--dump-section", ".jitinject.addresses=table", lab.image(), "/dev/null")
    rows = list(struct.iter_unpack("<QQQII", (lab / "table").read_bytes()[16:]))
    return [
        next(
            place + address - start
            for place, start, _, size, _ in rows
            if 0 <= address - start < size
        )
        for address in addresses
    ]


def lines(lab, *arguments):
    rows = lab.top("--lines", *arguments)["functions"]
    return [
        (row["name"], row["file"].split("/")[-1], row["line"])
        for row in rows
        if row["cost"] and row["kind"] == "jit"
    ]


def wasm_findings(lab, *arguments):
    findings = lab.account(*arguments)["findings"]
    return [(f["code"], f["severity"], f["message"]) for f in findings if "wasm" in f["code"]]


def move_away(lab, *names):
    """To where no search looks."""
    (lab.home / "away").mkdir(exist_ok=True)
    return [shutil.move(lab / name, lab.home / "away") for name in names]


@pytest.mark.concurrent
@pytest.mark.parametrize("name", CASES)
def test_the_image_has_the_chains_of_the_guests_dwarf(case, name):
    lab = case(f"wasm/{name}")
    assert "--wasm" not in lab.jitinject().said
    rows = [row for row in wasm.expected_rows(lab.folder) if row["position"] != "none"]
    addresses = image_addresses(lab, [int(row["address"], 16) for row in rows])
    assert wasm.chains(lab, lab.image(), addresses) == [r["frames_innermost_first"] for r in rows]
    lab.run("llvm-dwarfdump", "--verify", lab.image())


@pytest.mark.parametrize("name", ["cwasm-a", "old-map-a", *CASES[5:]])
def test_every_position_has_the_chain_that_llvm_gives_it_in_the_module(case, name):
    lab = case(f"wasm/{name}")
    (compiled,), (module,) = lab.folder.rglob("*.cwasm"), lab.folder.glob("*.wasm")
    (dump,) = lab.folder.glob("jit-*.dump")
    lab.jitinject("image", dump, "-o", "jitted-all.so")
    lab.run("llvm-objcopy", "--dump-section=.wasmtime.addrmap=map", compiled, "copy")
    mapped = {at: to for at, to in wasm.positions((lab / "map").read_bytes()).items() if to}
    text, start = (
        struct.unpack_from("<Q", dump.read_bytes(), 72)[0],
        wasm.code_start(module.read_bytes()),
    )
    ours = wasm.chains(lab, lab.image(), image_addresses(lab, [text + at for at in mapped]))
    theirs = wasm.chains(lab, module, [to - start for to in mapped.values()])
    known = [pair for pair in zip(ours, theirs, strict=True) if pair[1] != " ??:0"]
    assert len(known) > 0.9 * len(mapped) and [pair for pair in known if pair[0] != pair[1]] == []


@pytest.mark.parametrize("name", [*CASES[:5], CASES[5], CASES[7], "node-a"])
def test_the_output_and_an_export_need_no_other_file(case, name):
    lab = case(f"wasm/{name}")
    recorded = [lab.top(*flags)["functions"] for flags in ([], ["--lines"])]
    lab.jitinject()
    lab.jitinject("export", "--lines", "-o", "p.pb.gz")
    move_away(
        lab, *(p.name for p in lab.folder.iterdir() if p.suffix not in (".so", ".data", ".gz"))
    )
    for stored in (OUTPUT, "p.pb.gz"):
        assert [lab.top(stored, *flags)["functions"] for flags in ([], ["--lines"])] == recorded


@pytest.mark.parametrize("mangling", ["legacy", "v0"])
def test_diff_blames_only_the_slowed_function(case, mangling):
    lab = case(f"wasm/rust-{mangling}-diff-a")

    def blamed():
        rows = lab.diff("base/perf.data", "new/perf.data", "--fail-above=5", code=3)["functions"]
        return [row["name"] for row in rows if row["regressed"]]

    assert blamed() == ["stock::price"]
    for side in ("new", "base"):
        shutil.rmtree(lab / side / "images")
        assert blamed() == ["stock::price"]


def test_rusts_library_is_charged_to_the_function_that_it_was_inlined_into(case):
    lab = case("wasm/rust-legacy-diff-a/base")
    rows = [row for row in lab.top()["functions"] if row["cost"] > 20 and row["kind"] == "jit"]
    assert {row["file"].split("/")[-1] for row in rows} == {"stock.rs"}
    (price,) = [row for row in rows if row["name"] == "stock::price"]
    assert price["line"] == 18 and price["causes"]["library"] > price["cost"] / 2
    assert ("stock::price", "stock.rs", 22) in lines(lab)[:3]
    assert {"<stock::Flat>", "<stock::Tiered>"} == {
        row["signature"] for row in lab.top()["functions"] if row["name"] == "stock::total"
    }


def test_a_caller_has_the_line_of_its_call(case):
    lab = case("wasm/old-map-a")
    source = (lab / "shop.c").read_text().splitlines()
    calls = {n for n, line in enumerate(source, 1) if "(100000 + rounds)" in line}
    rows = lab.top("--lines")["functions"]
    assert {row["line"] for row in rows if row["name"] == "run" and row["total"] > 20} == calls


def test_perf_shows_an_unstripped_copys_names(case):
    lab = case("wasm/two-stripped-a")
    assert {"parse_orders", "geo::Grid::fill(unsigned int)"} <= set(lab.names())


def test_under_node_each_function_has_its_file_and_first_line(case):
    lab = case("wasm/node-a")
    rows = lab.top()["functions"]
    declared = [f"{row['file'].split('/')[-1]}:{row['line']}" for row in rows if row["self"] >= 100]
    expected = wasm.expected_rows(lab.folder)
    assert declared == [row["declared"] for row in expected if int(row["samples"]) >= 100]


def test_under_node_a_build_with_other_indices_is_refused(case, corpus):
    lab = case("wasm/node-a")
    perf_map = next(lab.folder.glob("perf-*.map"))
    perf_map.write_text(perf_map.read_text().replace("JS:run-10-", "JS:run-11-"))
    assert not any(file == "stock.rs" for _, file, _ in lines(lab))
    assert "stock.wasm is set aside" in lab.jitinject("top", "--wasm=stock.wasm").said


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
def test_files_are_known_by_their_content(case, pack):
    lab = case("wasm/old-map-a")
    module, images = move_away(lab, "shop.wasm", "images")
    assert HOT not in lines(lab)
    deep = lab.home / "deep" / "a" / "b"
    deep.mkdir(parents=True)
    for name, path in (("x.CWASM", module), ("y.wasm", next((lab.home / images).iterdir()))):
        (deep / name).write_bytes(pack((lab.home / path).read_bytes()))
    assert HOT in lines(lab, "--wasm", lab.home / "deep")
    assert HOT in lines(lab, "--wasm", deep / "x.CWASM", "--wasm", deep / "y.wasm")
    piped = {"input": (deep / "x.CWASM").read_bytes()}
    assert "mix.h" in lab.jitinject("top", "--wasm=/dev/stdin", "--wasm", images, **piped).text


def test_wasmtimes_cache_and_the_command_line_are_searched(case):
    lab = case("wasm/component-a")
    cache = lab.home / ".cache/wasmtime/modules/wasmtime-49.0.0"
    cache.mkdir(parents=True)
    shutil.move(lab / "cache-entry", cache / "Xy")
    (lab.home / "raw").mkdir()
    for path in [lab / "perf.data", *lab.folder.glob("jit-*.dump")]:
        shutil.move(path, lab.home / "raw")
    recording = lab.home / "raw/perf.data"
    assert ("stock::price", "stock.rs", 22) in lines(lab, recording)
    assert not any(line for _, _, line in lines(lab, recording, "--no-recorded-paths"))


def test_external_debug_info_is_followed(case):
    lab = case("wasm/old-map-a")
    module = (lab / "shop.wasm").read_bytes()
    link = wasm.custom("external_debug_info", wasm.sized(b"debug/x/my%20shop.dwarf"))
    lab.write("shop.wasm", wasm.without(module, ".debug") + link)
    assert "my%20shop.dwarf, which was not found" in wasm_findings(lab)[0][2]
    debug = [data for name, data in wasm.sections_of(module) if name]
    lab.write("debug/x/my shop.dwarf", wasm.HEADER + b"".join(debug))
    assert HOT in lines(lab) and wasm_findings(lab) == []


def test_another_build_is_refused(case, corpus):
    lab = case("wasm/rust-legacy-diff-a/base")
    move_away(lab, "stock.wasm")
    other = corpus / "wasm/rust-legacy-diff-a/new"
    assert not any(line for _, _, line in lines(lab, "--wasm", other))
    assert [finding[:2] for finding in wasm_findings(lab, "--wasm", other / "stock-new.wasm")] == [
        ("wasm-lines-missing", "warning"),
        ("wasm-file-set-aside", "warning"),
    ]


def test_other_code_of_the_same_size_is_refused(case):
    lab = case("wasm/old-map-a")
    module = (lab / "shop.wasm").read_bytes()
    # A nop comes before a function's first loop, and an address after it loses its padding.
    loop = module.index(b"\x03\x40", wasm.code_start(module) + 100)
    padding = module.index(b"\x80\x80\x00", loop)
    lab.write("shop.wasm", module[:loop] + b"\1" + module[loop:padding] + module[padding + 1 :])
    assert not any(line for _, _, line in lines(lab))
    assert "shop.wasm is set aside" in wasm_findings(lab)[1][2]


def test_two_builds_with_the_same_code_and_other_lines_are_ambiguous(case):
    lab = case("wasm/old-map-a")
    module = (lab / "shop.wasm").rename(lab / "a.wasm")  # Its own name is on the command line.
    lab.write("b.wasm", module.read_bytes().replace(b"mix.h", b"max.h"))
    assert "both fit the code that ran" in lab.jitinject("top").said and HOT not in lines(lab)
    assert HOT in lines(lab, "--wasm=a.wasm")


def test_a_cwasm_with_other_code_of_the_same_size_gives_it_no_lines(case):
    lab = case("wasm/rust-legacy-diff-a/base")
    (path,) = lab.folder.glob("images/*")
    compiled, hottest = bytearray(path.read_bytes()), wasm.expected_rows(lab.folder)[1]
    compiled[4096 + int(hottest["address"], 16) - int(path.stem, 16)] ^= 1
    path.write_bytes(compiled)
    assert {line for name, _, line in lines(lab) if name == "stock::price"} == {0}
    assert "what wasmtime compiled was not found" in wasm_findings(lab)[0][2]


def test_an_unknown_map_costs_only_the_lines(case):
    lab = case("wasm/cwasm-a")
    compiled = bytearray((lab / "shop.cwasm").read_bytes())
    table = lab.run("readelf", "-SW", "shop.cwasm").text
    compiled[int(table.split(".wasmtime.addrmap")[1].split()[2], 16) + 4] = 77
    lab.write("shop.cwasm", compiled)
    assert ("parse_orders", "", 0) in lines(lab)
    assert "unknown format" in wasm_findings(lab)[0][2]


@pytest.mark.parametrize(
    ("missing", "said"),
    [("images", "what wasmtime compiled was not found"), ("shop.wasm", "no .wasm file was found")],
)
def test_what_is_missing_is_said_when_lines_are_asked_for(case, missing, said):
    lab = case("wasm/old-map-a")
    move_away(lab, missing)
    assert said in lab.jitinject("check").text and said in lab.jitinject("top", "--lines").said
    assert said not in lab.jitinject("top").said + lab.jitinject().said
    assert (
        "give --wasm to the command that makes it" in lab.jitinject("top", "--lines", OUTPUT).said
    )


def test_a_stripped_module_is_said_to_lack_dwarf(case):
    lab = case("wasm/two-stripped-a")
    move_away(lab, "geo.wasm")
    assert "geo-stripped.wasm fits the code that ran, but has no DWARF" in wasm_findings(lab)[0][2]
    assert HOT in lines(lab)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda module: module[:-100], "a section is cut short"),
        (lambda module: b"", "the file is empty"),
        (lambda module: b"(module)", "not a WebAssembly module"),
        (lambda module: module[:4] + b"\7" + module[5:], "an unknown version"),
        (lambda module: wasm.COMPONENT_HEADER + wasm.section(1, wasm.HEADER) * 10_000, "the limit"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(case, spoil, cause):
    lab = case("wasm/old-map-a")
    lab.write("bad.wasm", spoil((lab / "shop.wasm").read_bytes()))
    ((code, severity, message),) = wasm_findings(lab, "--wasm=bad.wasm")
    assert (code, severity) == ("wasm-file-set-aside", "warning") and cause in message
    assert HOT in lines(lab, "--wasm=bad.wasm")


def test_no_output_replaces_a_module_and_a_search_holds_no_other_file(case):
    lab = case("wasm/old-map-a")
    module = (lab / "shop.wasm").read_bytes()
    assert "absent.wasm: cannot open" in lab.jitinject("--wasm=absent.wasm", code=1).said
    lab.jitinject("top", "--format=json", "-o", "shop.wasm", code=1)
    assert (lab / "shop.wasm").read_bytes() == module
    for _ in range(2):
        lab.jitinject("top", "-o", "top.json")
    assert json.loads((lab / "top.json").read_text())["functions"]


def test_an_image_of_a_dump_alone_has_the_lines(case):
    lab = case("wasm/old-map-a")
    lab.jitinject("image", *lab.folder.glob("jit-*.dump"), "-o", "jitted-all.so")
    (row, *_) = wasm.expected_rows(lab.folder)
    addresses = image_addresses(lab, [int(row["address"], 16)])
    assert wasm.chains(lab, lab.image(), addresses) == [row["frames_innermost_first"]]

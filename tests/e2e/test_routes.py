"""A recording, its injected copy and its pprof export give one answer."""

import json
import re
import struct

import pytest
from support.dumps import Dump, lettered
from support.lab import OUTPUT, need
from support.recordings import CHILD, CODE, MS, PID, Event, jit_process, words
from support.symbols import given_stacks
from test_corpus import CASES

pytestmark = pytest.mark.parsing

CONFINED = "--no-recorded-paths"
OTHERS = [
    *("alloc-uprobe", "node20-forgotten", "wasmtime-engines-7", "wasmtime-engines-current"),
    *(f"{side}{run}" for side in ("base", "slower") for run in (1, 2, 3)),
]


def names(top):
    return {row["name"]: row["self"] for row in top["functions"]}


def in_a_process_of(lab, files, counts):
    recording, dump = jit_process(), Dump()
    for number, file in enumerate(files):
        recording.map(3, 0x400000 + 0x1000 * number, 0x1000, f"/gone/{file}")
    recording.fork(20, CHILD)
    for number, (symbol, count) in enumerate(counts.items()):
        dump.load(10, CODE + 64 * number, symbol)
        for sample in range(count):
            recording.sample(MS, CODE + 64 * number, pid=(PID, CHILD)[sample % 2])
    return lab.given(recording, dump)


def on_every_route(lab, *flags):
    """Returns the one answer of `top`."""
    top = lab.top(CONFINED, *flags)
    lab.jitinject(CONFINED)
    assert lab.top(OUTPUT, CONFINED, *flags) == top
    for shaping in ([], ["--merge-tiers", "--mark-cut"]):
        lab.jitinject("export", CONFINED, *flags, *shaping, "-o", "a.pb.gz")
        assert lab.top("a.pb.gz", *flags) == top
    lab.jitinject("export", "a.pb.gz", "-o", "b.pb.gz")
    assert lab.top("b.pb.gz", *flags) == top
    return top


@pytest.mark.parametrize("flags", [[], ["--lines"]], ids=["functions", "lines"])
@pytest.mark.parametrize("name", CASES + OTHERS)
def test_top_is_the_same_on_every_route(case, name, flags):
    assert on_every_route(case(name), *flags)["functions"]


def test_files_are_the_same_on_every_route(lab):
    """Some tables start after their function's first byte, or have paths that are not normal."""
    files = {"late": (8, "a.c"), "dot": (0, "./b.c"), "url": (0, "https://a/c.ts"), "": (0, "")}
    recording, dump = jit_process(), Dump()
    for number, (name, (offset, file)) in enumerate(files.items()):
        dump.lines(CODE + 64 * number, (offset, 3, file)).load(5, CODE + 64 * number, name)
        recording.sample(MS, CODE + 64 * number + 40)
    lab.given(recording, dump)
    for flags in ([], ["--lines"]):
        found = {row["name"]: row["file"] for row in on_every_route(lab, *flags)["functions"]}
        assert found == {"late": "a.c", "dot": "b.c", "url": "https://a/c.ts", "<unnamed>": ""}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["wasmtime"], {"julia_set_32": 4, "julia_set_64": 2, "py::f:/a.py": 6}),
        (["python3.13", "_libwasmtime.so"], {"julia_set_32": 4, "julia_set_64": 2, "f": 6}),
        (["julia"], {"set": 6, "py::f:/a.py": 6}),
        (["not-known"], {"set": 6, "f": 6}),
    ],
)
def test_only_the_rules_of_a_process_s_runtimes_apply(lab, files, expected):
    in_a_process_of(lab, files, {"julia_set_32": 4, "julia_set_64": 2, "py::f:/a.py": 6})
    assert names(on_every_route(lab)) == expected


def test_a_symbol_that_looks_like_an_offset_is_a_name(lab):
    given_stacks(lab, {"main+0x1c": 2, "[anon]+0x40": 1})
    assert names(on_every_route(lab, "--drop-unnamed")) == {"main+0x1c": 2, "[anon]+0x40": 1}


def test_a_bridge_method_is_merged_with_its_target(lab):
    given_stacks(lab, {"LW;get()Ljava/lang/Object;": 2, "LW;get()Ljava/lang/String;": 3})
    assert lab.folded("--merge-tiers") == {"jit;W.get": 5}
    assert names(on_every_route(lab)) == {"W.get": 5}


def test_rankings_go_by_periods_where_those_differ(lab):
    recording = jit_process(events=[Event(kind=(1, 2))]).named("page-faults")
    for period, address in [(1, CODE)] * 7 + [(50, CODE + 64)] * 3:
        recording.sample(MS, address, period=period)
    lab.given(recording, lettered())
    top = on_every_route(lab)
    assert (names(top), top["unit"], top["samples"]) == ({"b": 150, "a": 7}, "events", 10)
    assert "95.5%  95.5%     150  b" in lab.jitinject("top", "--charge", "leaf").text
    assert re.search(
        r"95\.54%.* jitted-", lab.perf("report", "-i", OUTPUT, "--stdio", "-gnone").text
    )
    for source in ("perf.data", "a.pb.gz"):
        assert lab.folded(source) == {"jit;a": 7, "jit;b": 150}
        assert lab.folded(source, "--weight", "1") == {"jit;a": 7, "jit;b": 3}
    assert "Sysprof counts samples" in lab.jitinject("export", "-o", "a.syscap").said


def test_name_gates_judge_each_input_by_itself(lab):
    named = given_stacks(lab, {"f": 900}, "named")
    lost = given_stacks(lab, {"f": 10}, "lost")
    (lab / f"lost/jit-{PID}.dump").unlink()
    lab.jitinject("export", named, "-o", "named.pb.gz")
    lab.jitinject("export", lost, "-o", "lost.pb.gz")
    lab.jitinject("export", named, lost, "-o", "both.pb.gz")
    for gate in (["--min-named", "95"], ["--fail-on", "dump-missing"], ["--fail-on", "warning"]):
        for good, bad in ((named, lost), ("named.pb.gz", "lost.pb.gz")):
            lab.jitinject("diff", good, good, *gate)
            assert f"{bad}: " in lab.jitinject("diff", good, bad, *gate, code=3).said
            assert f"{bad}: " in lab.jitinject("top", bad, good, *gate, code=3).said
        lab.jitinject("top", "both.pb.gz", *gate, code=3)


def test_an_export_has_the_counts_and_findings_of_its_recording(case):
    lab = case("node20-killed")
    said = lab.jitinject("export", CONFINED, "-o", "a.pb.gz", "--report", "theirs.json").said
    assert lab.jitinject("top", "a.pb.gz", "--report", "ours.json").said == said != ""
    theirs, ours = (json.loads((lab / f"{name}.json").read_text()) for name in ("theirs", "ours"))
    assert (ours["counts"], ours["named_percent"]) == (theirs["counts"], theirs["named_percent"])
    in_processes = [each for process in theirs["processes"] for each in process["findings"]]
    assert ours["findings"] == theirs["findings"] + in_processes


@pytest.mark.parametrize(
    "flags",
    [
        ["--focus", "^b$"],
        ["--pid", str(PID)],
        ["--tid", str(PID)],
        ["--comm", "jit"],
        ["--time", "0%-50%"],
        ["--drop-leaf", "1"],
        ["--drop-native"],
        ["--drop-unnamed"],
    ],
)
def test_only_runs_that_are_selected_alike_are_compared(lab, flags):
    recording = jit_process().fork(20, CHILD).comm("child", 30, CHILD)
    for n in range(12):
        recording.sample(MS + n, CODE + 64 * (n % 3), 0x999, CODE + 200, pid=(PID, CHILD)[n % 2])
    lab.given(recording, lettered()).jitinject("export", *flags, "-o", "a.pb.gz")
    for inputs in (["a.pb.gz", "perf.data"], ["perf.data", "a.pb.gz"]):
        said = lab.jitinject("diff", *inputs, code=1).said
        assert "different selections" in said and flags[0] in said
        assert {row["change"] for row in lab.diff(*inputs, *flags)["functions"]} == {0}
    assert lab.top("a.pb.gz", *flags) == lab.top("a.pb.gz") == lab.top(*flags)


def test_a_selection_that_came_after_frames_were_dropped_is_another(lab):
    given_stacks(lab, {("f", "g"): 2, ("g", "f"): 1})
    lab.jitinject("export", "--drop-leaf=1", "-o", "a.pb.gz")
    refused = lab.jitinject("diff", "a.pb.gz", "perf.data", "--drop-leaf=1", "--focus=g", code=1)
    assert "after the export had dropped frames" in refused.said


@pytest.mark.parametrize("name", ["node20", "node20-dwarf", "java"])
def test_a_kept_export_gives_the_stacks_of_its_recording(case, name):
    lab = case(name)
    lab.jitinject("export", CONFINED, "-o", "a.pb.gz")
    for flags in ([], ["--mark-cut", "--merge-tiers", "--mark-kinds"]):
        assert lab.folded("a.pb.gz", *flags) == lab.folded(CONFINED, *flags)
    assert "no times" in lab.jitinject("export", "a.pb.gz", "-o", "a.syscap", code=1).said


def test_an_export_has_the_time_of_its_recording(lab):
    clock = struct.pack("<II", 1, 1) + words(1_700_000_000_123_456_789, 5)
    lab.given(jit_process(features={29: clock}).sample(MS, CODE), lettered())
    lab.jitinject("export", "-o", "a.pb.gz")
    assert "Time: 2023-11-14 22:13:20.123456789" in lab.pprof("-raw", "a.pb.gz")


GO = """package main
import ("os"; "runtime/pprof"; "time")
func main() {
    cpu, _ := os.Create("cpu.pprof")
    pprof.StartCPUProfile(cpu)
    for start := time.Now(); time.Since(start) < 100 * time.Millisecond; {}
    pprof.StopCPUProfile()
    heap, _ := os.Create("heap.pprof")
    pprof.WriteHeapProfile(heap)
}"""


@pytest.mark.unsanitized
def test_another_tool_s_profile_is_called_that(lab):
    need("go")
    lab.write("m.go", GO)
    lab.run("go", "run", "m.go", env=lab.env | {"GOTOOLCHAIN": "local", "GOPROXY": "off"})
    lab.run("node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", "-e", "0")
    kinds = {"cpu.pprof": "pprof profile", "heap.pprof": "pprof profile", "a.cpuprofile": "V8 CPU"}
    for file, kind in kinds.items():
        for command in (["top"], ["diff", file], ["export", "-o", "a.html"], ["check"], ["-i"]):
            said = lab.jitinject(*command, file, code=1).said
            assert kind in said and "not a perf.data" not in said
        assert kind in lab.jitinject("image", file, "-o", "a.so", code=1).said
    assert "another tool" in lab.jitinject("top", "cpu.pprof", code=1).said


@pytest.mark.parametrize("text", ["\n\nsome text\n", "{}", "HEADER\n", "# perf script\n"])
def test_text_is_no_profile(lab, text):
    lab.write("perf.data", text)
    assert "not a perf.data file" in lab.jitinject("top", code=1).said


@pytest.mark.parametrize("name", CASES)
def test_a_first_version_export_does_not_regress_against_its_recording(case, corpus, name):
    lab, stored = case(name), corpus / "exports-1" / f"{name}.pb.gz"
    compared = lab.diff(stored, "perf.data", CONFINED)
    assert {row["change"] for row in compared["functions"]} == {0}


def test_a_first_version_export_takes_the_runtime_of_the_other_side(lab, corpus):
    in_a_process_of(lab, ["wasmtime"], {"julia_set_32": 400, "julia_set_64": 200, "main+0x1c": 100})
    stored = corpus / "exports-1" / "julia-set.pb.gz"
    for inputs in ([stored, "perf.data"], ["perf.data", stored]):
        changes = {row["name"]: row["change"] for row in lab.diff(*inputs)["functions"]}
        assert changes == {"julia_set_32": 0, "julia_set_64": 0, "main+0x1c": 0}


@pytest.mark.parametrize("gate", [["--min-named", "1"], ["--fail-on", "warning"]])
def test_a_first_version_export_fails_the_name_gates(lab, corpus, gate):
    said = lab.jitinject("top", corpus / "exports-1" / "node20.pb.gz", *gate, code=3).said
    assert "does not say what was named" in said and gate[0] in said


def test_a_second_version_export_opens_whole(case):
    lab = case("exports-2")
    stored = json.loads((lab / "top.json").read_text())
    assert lab.top("export.pb.gz")["total"] == stored["total"]
    lab.jitinject("top", "export.pb.gz", "--min-named=99")
    lab.jitinject("top", "export.pb.gz", "--min-named=100", code=3)
    assert "dump-cut" in lab.jitinject("top", "export.pb.gz", "--fail-on=dump-cut", code=3).said
    assert "--drop-unnamed" in lab.jitinject("top", "export.pb.gz", "whole.pb.gz", code=1).said

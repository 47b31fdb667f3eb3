"""Pairing functions across runs, and what `diff` accepts. test_gate.py has the verdicts."""

import re

import pytest
from support.gate import GATE, JOBS, runs, verdicts
from support.recordings import MS
from support.symbols import given_stacks


def pairs(result):
    return sorted(
        (row["base"]["self"] // MS, row["new"]["self"] // MS) for row in result["functions"]
    )


def test_it_lists_what_grew_shrank_came_and_went(lab):
    inputs = runs(lab, JOBS | {"old": 200}, JOBS | {"price": 2000, "rank": 500, "young": 100})
    result = lab.diff(*inputs)
    assert verdicts(result) == {"price": "grew", "rank": "shrank", "old": "went", "young": "came"}
    assert re.search(
        r"grew +\+1 s +\+10.9% .* 1 s +2 s +10.9% > 22.0% +price",
        lab.jitinject("diff", *inputs).text,
    )
    lab.jitinject("diff", *inputs, *GATE, "-n1", "-o", "diff.md", code=3)
    assert "| REGRESSED |" in (lab / "diff.md").read_text()


def test_the_sampling_rate_may_differ(lab):
    base = given_stacks(lab, JOBS, "base")
    new = given_stacks(
        lab, {name: count * 4 for name, count in JOBS.items()}, "new", period=MS // 4
    )
    result = lab.diff(base, new, "--fail-above", "0")
    assert not verdicts(result) and result["base"]["total"] == result["new"]["total"]


@pytest.mark.parametrize(
    ("base", "new"),
    [
        # Folders, lines and tiers.
        (
            [
                "JS:*f /ci/1/a/index.js:1:2",
                "JS:~f /ci/1/b/index.js:1:2",
                "JS:*f /ci/1/index.js:1:2",
            ],
            [
                "JS:^f /my/app/a/index.js:5:2",
                "JS:*f /my/app/b/index.js:3:2",
                "JS:*f /my/app/index.js:1:2",
            ],
        ),
        # Anonymous functions that move onto each other's lines.
        (
            [f"JS:* /a/w.js:{line}:9" for line in (1, 2, 3, 4)],
            [f"JS:* /b/w.js:{line}:9" for line in (2, 3, 4, 5)],
        ),
        # One of them was not sampled.
        (
            ["JS:*a /a/w.js:1:1", "JS:* /a/w.js:2:9", None, "JS:* /a/w.js:4:9", "JS:* /a/w.js:5:9"],
            [
                "JS:*a /b/w.js:3:1",
                "JS:* /b/w.js:4:9",
                "JS:* /b/w.js:5:9",
                "JS:* /b/w.js:6:9",
                "JS:* /b/w.js:7:9",
            ],
        ),
        # A bundle that is named by its hash.
        (
            [
                "JS:*f /a.1f.js:1:5",
                "JS:*g /a.1f.js:1:9",
                "JS:* /a.1f.js:1:20",
                "JS:* /a.1f.js:1:70",
            ],
            [
                "JS:*f /a.e7.js:1:6",
                "JS:*g /a.e7.js:1:11",
                "JS:* /a.e7.js:1:25",
                "JS:* /a.e7.js:1:78",
            ],
        ),
        (["JSC-FTL: f#AAAAAA", "JSC-FTL: f#BBBBBB"], ["JSC-DFG: f#CCCCCC", "JSC-FTL: f#BBBBBB"]),
        (
            ["julia_f_12", "void W$$Lambda/0x00007f0b4c000a00.run()", "LW;f(I)I", "LW;f(J)I"],
            [
                "julia_f_31",
                "void W$$Lambda/0x00007e114c000a00.run()",
                "int W.f(int)",
                "int W.f(long)",
            ],
        ),
        (
            ["py::f:/a/x.py", "py::f:/a/y.py", "py::g:/a/x.py", None],
            ["py::f:/b/x.py", None, "py::g:/b/x.py", "py::f:/b/z.py"],
        ),
    ],
)
def test_functions_pair_across_runs(lab, base, new):
    sides = [{symbol: 10 + n for n, symbol in enumerate(side) if symbol} for side in (base, new)]
    expected = [
        ((10 + n) * bool(a), (10 + n) * bool(b))
        for n, (a, b) in enumerate(zip(base, new, strict=True))
    ]
    assert pairs(lab.diff(*runs(lab, *sides))) == sorted(expected)


def test_a_rebuilt_native_program_pairs(lab):
    source = """
        static __attribute__((noinline)) void spin(long n) { for (volatile long i = 0; i < n; i++); }
        int main(void) { spin(60000000); }"""
    for folder, more in (("a", ""), ("b", "int padding(void) { return 7; }")):
        lab.write(f"{folder}/w.c", more + source)
        lab.run("cc", "-g", "-o", f"{folder}/w", f"{folder}/w.c")
        lab.record("-e", "cpu-clock:u", "-g", f"{folder}/w")
        lab.jitinject("export", *["--lines"] * (folder == "a"), "-o", f"{folder}.pb.gz")
    (spin,) = [row for row in lab.diff("a.pb.gz", "b.pb.gz")["functions"] if row["name"] == "spin"]
    assert spin["base"]["self"] > 0 and spin["new"]["self"] > 0


def test_different_events_or_weights_are_refused(case, corpus):
    lab = case("alloc-uprobe")
    size = ["--weight", "top - addr + 1", "--unit", "bytes"]
    lab.jitinject("export", *size, "-o", "bytes.pb.gz")
    lab.jitinject("export", "--weight", "cid", "-o", "cid.pb.gz")
    lab.jitinject("export", "-o", "count.pb.gz")
    assert (
        "different events"
        in lab.jitinject("diff", "perf.data", corpus / "base1/perf.data", code=1).said
    )
    for other in (["perf.data"], ["count.pb.gz"], ["cid.pb.gz"], ["perf.data", "--weight=cid"]):
        assert "different weights" in lab.jitinject("diff", "bytes.pb.gz", *other, code=1).said
    result = lab.diff("bytes.pb.gz", "perf.data", "--weight=top-addr+1")
    assert result["base"]["total"] == result["new"]["total"] == 66160 and result["unit"] == "bytes"
    # These differ only in what perf adds by itself.
    assert lab.diff(corpus / "base1/perf.data", corpus / "node26/perf.data")["functions"]


def test_the_pieces_of_a_recording_are_one_run(lab):
    lab.write("w.js", "while (process.cpuUsage().user < 300000) for (let i = 0; i < 1e6; i++);")
    lab.record("-e", "cpu-clock:u", "-m", "4", "--switch-output=20K", "node", "w.js")
    pieces = sorted(lab.folder.glob("perf.data.*"))
    result = lab.diff(*pieces, "--to", *pieces)
    assert len(pieces) > 1 and result["base"]["runs"] == result["new"]["runs"] == 1


@pytest.mark.parametrize(
    "words",
    ["", "a", "a b c", "--to a", "a a --to b", "- -", "a b -o x.csv", "a b --fail-above 200"],
)
def test_a_wrong_command_line_is_a_usage_error(lab, words):
    lab.jitinject("diff", *words.split(), code=2)

"""Which functions are one, and how `top` shows them."""

import gzip
import html
import json
import os
import re
import shutil
import unicodedata
from collections import Counter

import pytest
from support.binaries import BASE
from support.dumps import lettered
from support.lab import OUTPUT
from support.recordings import CHILD, CODE, MS, PID, jit_process
from support.symbols import SYMBOLS, given_stacks
from test_corpus import CASES

pytestmark = pytest.mark.parsing

HOSTILE = [
    "a|b",
    "`c``",
    "<img src=x>",
    "@user #1 *d* [e](f)",
    "g\\|h\\",
    "i\x1b[2Jj",
    "{}",
    "名" * 90,
]


def rows(top, *fields):
    return sorted(tuple(row[field] for field in fields) for row in top["functions"])


def test_each_runtimes_symbols_are_split(lab):
    given_stacks(lab, {symbol: count for count, symbol in enumerate(SYMBOLS, 1)})
    found = [
        (row["name"], row["file"], row["line"], "".join(row["tiers"]))
        for row in lab.top()["functions"][::-1]
    ]
    assert found == list(SYMBOLS.values())


def test_tiers_are_one_function_and_namesakes_are_not(lab):
    same = [
        ["JS:~f /a.js:1:2", "JS:^f /a.js:1:2", "JS:o*f file:///a.js:1:2"],
        ["JS:*f /b.js:1:2"],
        ["JS:*f /a.js:9:2"],
        ["JS:~ /a.js:1:20", "JS:* /a.js:1:20"],
        ["JS:* /a.js:1:40"],
        ["JSC-DFG: f#AAAAAA", "JSC-FTL: f#AAAAAA"],
        ["JSC-FTL: f#BBBBBB"],
        ["LW;f(I)I", "int W.f(int)"],
        ["LW;f(J)I"],
        ["void [W] W::F(int32)[QuickJitted]", "void [W] W::F(int32)[OptimizedTier1]"],
        ["void [W] W::F(string)[QuickJitted]"],
        ["JIT$g", "TRACE-1$g$3", "TRACE-2$g$8"],
        ["*A_h", "A_h"],
        ["plain\0a", "plain\0again"],
        ["plain\0b"],
        ["_Z1ki"],
        ["_Z1kd"],
    ]
    files = {"plain\0a": "/a.c", "plain\0again": "/a.c", "plain\0b": "/b.c"}
    files |= {"A_h": "/tmp/jit-1-1.cmts", "*A_h": "/tmp/jit-1-2.cmts", "LW;f(I)I": "W.java"}
    stacks = {symbol: 6 * (n + 1) // len(group) for n, group in enumerate(same) for symbol in group}
    given_stacks(lab, stacks, files=files)
    expected = [(6 * (n + 1),) for n in range(len(same))]
    assert rows(lab.top(), "self") == expected

    text = lab.jitinject("top", "--charge", "leaf").text.splitlines()[3:]
    assert len({re.sub(r"^(\s*\S+){3}|\s", "", line) for line in text}) == len(same)
    assert sorted((count,) for count in lab.folded("--merge-tiers").values()) == expected
    lab.jitinject()
    assert lab.top(OUTPUT) == lab.top()
    for flags in ([], ["--merge-tiers"]):
        lab.jitinject("export", *flags, "-o", "a.pb.gz")
        assert rows(lab.top("a.pb.gz"), "self", "file") == rows(lab.top(), "self", "file")


def test_native_namesakes_stay_apart(lab):
    for name in "ab":
        lab.write(
            f"{name}.c", f"static int f(void) {{ return 1; }} int {name}(void) {{ return f(); }}"
        )
    lab.run("cc", "-g", "-shared", "-fPIC", "-o", "two.so", "a.c", "b.c")
    starts = [
        int(line.split()[0], 16)
        for line in lab.run("nm", "two.so").text.splitlines()
        if line.endswith(" f")
    ]
    recording = jit_process().map(3, BASE, 0x10000, lab / "two.so")
    for start in (starts[0], starts[0] + 4, starts[1]):
        recording.sample(MS, BASE + start)
    lab.given(recording, lettered())
    assert rows(lab.top(), "name", "file", "self") == [
        ("f", str(lab / "two.so"), n) for n in (1, 2)
    ]
    lines = rows(lab.top("--lines"), "file", "line")
    assert lines == [(str(lab / name), 1) for name in ("a.c", "b.c")]


@pytest.mark.parametrize("name", CASES)
def test_each_hot_function_is_one_row_with_the_right_total(case, name):
    def hot(symbol):
        return re.findall(r"hot_?(?:top|mid|leaf|fib|child)[AB]?", symbol, re.IGNORECASE)

    lab = case(name)
    header, *samples = (lab / "expected.tsv").read_text().splitlines()
    top = lab.top()
    assert sum(row["self"] for row in top["functions"]) == top["samples"]

    field = "self" if "leaf-only" in header else "total"
    expected, unsure = Counter(), 0
    for sample in samples:
        cells = sample.split("\t")[3:]
        expected.update({word for cell in cells for word in hot(cell)})
        unsure += any(cell.endswith("?") for cell in cells)
    events = [[]]
    if name == "node20-two-events":
        events.append(["-e", re.search(r"--event: (\S+)", lab.jitinject("top").said)[1]])
    functions = [row for event in events for row in lab.top(*event)["functions"]]
    # expected.tsv has only symbols. In folded stacks, a function that V8 inlined has a bare name.
    inlined = Counter()
    for event in events if name.startswith(("node", "deno")) else []:
        for stack, weight in lab.folded("--weight=1", *event).items():
            frames = stack.split(";")
            if field == "total":
                compiled = {word for frame in set(frames) - expected.keys() for word in hot(frame)}
                inlined.update(dict.fromkeys(set(frames) - compiled, weight))
            elif frames[-1] in expected:
                inlined.update({frames[-1]: weight, "".join(hot(frames[-2])): -weight})
    for word, count in expected.items():
        found = [row[field] for row in functions if hot(row["name"]) == [word]]
        assert len(found) == 1 or name == "node20-two-events"
        assert count <= sum(found) - inlined[word] <= count + unsure, word
    assert expected or name in ("node20-churn", "postgresql")


def test_recursion_counts_once_and_rows_are_sorted(lab):
    given_stacks(lab, {("main", "f", "g", "f", "f"): 5, ("main", "g"): 3, "main": 1})

    def names(*flags):
        return [(row["name"], row["self"], row["total"]) for row in lab.top(*flags)["functions"]]

    assert names() == [("f", 5, 5), ("g", 3, 8), ("main", 1, 9)]
    assert names("--sort", "total", "-n", "2") == [("main", 1, 9), ("g", 3, 8)]
    assert names("--weight", "period", "-n1") == [("f", 5 * MS, 5 * MS)]
    assert ("[no frames]", 1, 1) in names("--drop-leaf", "1")


def test_lines_are_those_of_the_model(case):
    lab = case("node26")
    samples = [row.split("\t") for row in (lab / "expected.tsv").read_text().splitlines()[1:]]
    # Sparkplug's code has the line in its symbol.
    leaves = [
        row[3].rpartition(":")[0] if "".join(row[3:]).startswith("0=JS:^") else row[2]
        for row in samples
    ]
    theirs = Counter(leaf.rpartition("/")[2] for leaf in leaves if "w.js:" in leaf)
    ours = Counter()
    for row in lab.top("--lines")["functions"]:
        if row["file"].endswith("/w.js") and row["self"] and row["line"]:
            ours[f"w.js:{row['line']}"] += row["self"]
    assert ours == theirs and len(ours) > 5


def test_an_interpreters_time_can_go_to_the_functions_that_it_runs(case):
    lab = case("python")
    hottest = lab.top("--drop-native")["functions"][0]
    assert hottest["name"] == "hot_leaf" and hottest["self"] == hottest["total"]


@pytest.mark.parametrize(
    "flags",
    [
        ["--pid", str(CHILD)],
        ["--tid", str(PID)],
        ["--comm", "child"],
        ["--focus", "^b$"],
        ["--drop-leaf", "1"],
        ["--drop-unnamed"],
        ["--drop-native"],
        ["--weight", "period"],
        ["-e", "cpu-clock"],
    ],
)
def test_an_export_is_selected_from_as_its_recording_is(lab, flags):
    recording = jit_process().fork(20, CHILD).comm("child", 30, CHILD).named("cpu-clock:u")
    for number in range(10):
        recording.sample(MS, CODE + 64 * number, 0x999, CODE + 8, pid=CHILD if number % 2 else PID)
    lab.given(recording, lettered()).jitinject("export", "-o", "a.pb.gz")
    assert lab.top("a.pb.gz", *flags) == lab.top(*flags)
    assert (lab.top(*flags) == lab.top()) == (flags[0] == "-e")


def test_an_export_is_read_in_any_wrapping(lab):
    given_stacks(lab, {"f": 2, "g": 1})
    lab.jitinject("export", "-o", "a.pb.gz")
    packed = (lab / "a.pb.gz").read_bytes()
    lab.write("plain", gzip.decompress(packed))
    lab.run("zstd", "plain")
    lab.pprof("-proto", "-output=theirs", "a.pb.gz")
    for name in ("plain", "plain.zst", "theirs"):
        assert lab.top(name) == lab.top()
    assert lab.top("-", input=packed) == lab.top(
        "-", "--jit-dir=.", input=(lab / "perf.data").read_bytes()
    )
    assert rows(lab.top("plain", "perf.data"), "name", "self") == [("f", 4), ("g", 2)]
    assert "no times" in lab.jitinject("top", "plain", "--time", "1,2", code=1).said
    for size in range(1, len(gzip.decompress(packed)), 7):
        lab.write("cut", gzip.decompress(packed)[:size])
        assert "pprof profile" in lab.jitinject("top", "cut", code=1).said


def test_exports_and_answers_of_earlier_releases(case):
    lab = case("hot-1")
    top = json.loads((lab / "top.json").read_text())
    assert rows(lab.top("export.pb.gz"), *top["functions"][0].keys() - {"tiers"}) == rows(
        top, *top["functions"][0].keys() - {"tiers"}
    )
    stored = json.loads((lab / "diff.json").read_text())
    assert stored.keys() <= lab.diff("export.pb.gz", "export.pb.gz").keys()
    assert lab.top("weighed-without-formula.pb.gz")["total"] == 66160


@pytest.mark.parametrize("width", [40, 80, 132])
@pytest.mark.parametrize(("charge", "other_lines"), [("program", 5), ("leaf", 4)])
def test_text_fits_the_terminal(lab, width, charge, other_lines):
    symbols = [
        f"JS:{tier}{name * 30} {'/folder' * 30}/w.js:1:1" for name in HOSTILE for tier in "~^*"
    ]
    given_stacks(lab, dict.fromkeys(symbols, 1))
    text = lab.jitinject("top", "--charge", charge, env=lab.env | {"COLUMNS": str(width)}).text
    cells = [
        sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in text.split("\n")
    ]
    assert width - 4 <= max(cells) <= width and "\x1b" not in text
    assert len(cells) == len(HOSTILE) + other_lines
    assert "/folder" * 30 in lab.jitinject("top", "--charge", "leaf").text


def test_names_stay_text_in_markdown(lab):
    given_stacks(lab, {name: 9 - number for number, name in enumerate(HOSTILE)})
    lab.jitinject("top", "-o", "top.md")
    page = lab.run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "top.md").text
    names = [
        html.unescape(name) for name in re.findall(r"<td[^>]*><code>([^<]*)</code></td>", page)
    ]
    assert names == [name.replace("\x1b", "\\x1b") for name in HOSTILE]


def test_merged_tiers_are_labels_in_pprof(lab):
    given_stacks(lab, {("JS:~f /a.js:1:1", "JS:*f /a.js:1:1"): 3, "JS:^f /a.js:1:1": 1})
    lab.jitinject("export", "--merge-tiers", "-o", "a.pb.gz")
    assert re.search(
        r"4 +100% +100% +4 +100% +f\n$", lab.pprof("-top", "-sample_index=0", "a.pb.gz")
    )
    assert "accounting for 3," in lab.pprof(
        "-top", "-sample_index=0", "-tagfocus=tier=TurboFan", "a.pb.gz"
    )
    lab.jitinject("export", "--merge-tiers", "-o", "a.syscap")
    assert b"JS:" not in (lab / "a.syscap").read_bytes()


def test_kinds_are_marked_in_folded_stacks(lab):
    kernel = 0xFFFF_FFFF_8100_0000
    recording = jit_process().sample(MS, kernel, mode=1, chain=[-128, kernel, -512, CODE, 0x999])
    lab.given(recording, lettered())
    (stack,) = lab.folded("--mark-kinds")
    assert re.fullmatch(r"jit;\[unknown\];a_\[j\];[^;]+_\[k\]", stack)
    lab.jitinject("export", "--mark-kinds", "-o", "a.html", code=2)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("tpo", "top"),
        ("dif", "diff"),
        ("Export", "export"),
        ("chekc", "check"),
        ("injcet", "inject"),
    ],
)
def test_a_mistyped_command_is_told_so(lab, typed, meant):
    given_stacks(lab, {"f": 1})
    assert f"`jitinject {meant}`" in lab.jitinject(typed, "perf.data", code=2).said
    assert "No such file" in lab.jitinject("recording", code=1).said
    os.rename(lab / "perf.data", lab / typed)
    assert lab.names(typed) == ["f"]


@pytest.mark.parametrize("command", ["top", "diff", "record", "export", "check"])
def test_a_first_word_that_names_a_command_is_that_command(lab, command):
    given_stacks(lab, {"f": 1})
    shutil.copy(lab / "perf.data", lab / command)
    lab.write("hot.json", "{}")
    lab.jitinject(command, "-o", "hot.json", code=0 if command == "top" else 2)
    assert ("functions" in json.loads((lab / "hot.json").read_text())) == (command == "top")
    assert (
        lab.names(f"./{command}", "-o", OUTPUT) == lab.names("-i", command, "-o", OUTPUT) == ["f"]
    )


@pytest.mark.parametrize("pattern", ["^f$", "^JS:.f "])
def test_focus_tries_both_names_in_every_format(lab, pattern):
    given_stacks(lab, {"JS:*f /a/w.js:1:1": 2, "JS:*ff /a/w.js:2:1": 3})
    assert lab.folded("--focus", pattern, "--merge-tiers") == {"jit;f": 2}
    assert [row["name"] for row in lab.top("--focus", pattern)["functions"]] == ["f"]
    for output in ("a.html", "a.pb.gz", "a.folded", "a.syscap"):
        assert "wrote 2 samples" in lab.jitinject("export", "--focus", pattern, "-vo", output).said

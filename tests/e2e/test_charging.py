"""Which function a sample is charged to, and for what cause, on made-up and bundled recordings."""

import re

import pytest
from support.lab import OUTPUT
from support.symbols import given_stacks
from test_corpus import CASES

pytestmark = pytest.mark.parsing

LOADER, MAIN = "JS:~load node:internal/main:1:1", "JS:*main /app/a.js:1:1"
HOT, PAD = "JS:*hot /app/a.js:5:1", "JS:*pad /app/node_modules/pad/i.js:1:1"
JOB, LOADS = "py::job:/app/job.py", "py::loads:/usr/lib/python3.14/json/__init__.py"
JAVA = "void Shop.run()"

# A stack, outermost first, and the function and the cause that it is charged to.
CHARGES = [
    ((LOADER, MAIN, HOT), "hot", "own"),
    ((MAIN, HOT, "BytecodeHandler:Add"), "hot", "own"),
    ((MAIN, HOT, "Builtin:LoadIC"), "hot", "own"),
    ((MAIN, HOT, "Builtin:CEntry", "Builtin:JsonParse"), "hot", "library"),
    ((MAIN, HOT, PAD), "hot", "library"),
    ((MAIN, PAD, HOT), "hot", "own"),
    ((MAIN, "Builtin:ArrayMap", HOT), "hot", "own"),
    ((LOADER, PAD), "pad", "own"),
    ((LOADER, PAD, "Builtin:JsonParse"), "pad", "library"),
    ((LOADER,), "load", "library"),
    ((JOB, LOADS), "job", "library"),
    ((JOB, "py::f:/env/site-packages/x.py"), "job", "library"),
    ((JAVA, "int java.util.HashMap.hash(java.lang.Object)"), "Shop.run", "library"),
    ((JAVA, "void com.sun.tools.javac.Main.run()"), "com.sun.tools.javac.Main.run", "own"),
    (("void [W] W::F()", "void [System.Linq] System.Linq.E::Sum()"), "W::F", "library"),
]


def charged(top):
    return {
        (row["name"], cause): amount
        for row in top["functions"]
        for cause, amount in row["causes"].items()
        if amount
    }


@pytest.mark.parametrize(("stack", "function", "cause"), CHARGES)
def test_a_stack_is_charged(lab, stack, function, cause):
    given_stacks(lab, {stack: 3})
    assert charged(lab.top()) == {(function, cause): 3}


MIXED = {(LOADER, MAIN, HOT, PAD): 5, (LOADER, MAIN, HOT): 3, (LOADER, MAIN): 2}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {("hot", "library"): 5, ("hot", "own"): 3, ("main", "own"): 2}),
        ("--charge leaf", {("pad", "library"): 5, ("hot", "own"): 3, ("main", "own"): 2}),
        ("--program /pad/", {("pad", "own"): 5, ("hot", "own"): 3, ("main", "own"): 2}),
        ("--library ^hot$", {("main", "library"): 8, ("main", "own"): 2}),
        ("--library a.js --program main", {("main", "library"): 8, ("main", "own"): 2}),
        ("--hide ^hot$", {("main", "library"): 5, ("main", "own"): 5}),
        ("--hide hot --hide node_modules", {("main", "own"): 10}),
        ("--ignore pad", {("hot", "own"): 3, ("main", "own"): 2}),
        ("--ignore pad --hide pad --focus hot", {("hot", "own"): 3}),
    ],
)
def test_flags_correct_the_charge_of_a_recording_and_of_its_export(lab, flags, expected):
    given_stacks(lab, MIXED)
    lab.jitinject("export", "-o", "a.pb.gz")
    for source in ("perf.data", "a.pb.gz"):
        assert charged(lab.top(source, *flags.split())) == expected


def test_self_and_total_keep_their_meaning(lab):
    given_stacks(lab, MIXED)
    rows = [(row["name"], row["cost"], row["self"], row["total"]) for row in lab.top()["functions"]]
    assert rows == [("hot", 8, 3, 8), ("main", 2, 2, 10), ("pad", 0, 5, 5), ("load", 0, 0, 10)]
    assert lab.top("--sort", "self")["functions"][0]["name"] == "pad"


def test_exports_keep_whole_stacks_and_remember_what_was_taken_out(lab):
    given_stacks(lab, MIXED)
    assert lab.folded("--merge-tiers")["jit;load;main;hot;pad"] == 5
    assert lab.folded("--merge-tiers", "--hide", "load|hot", "--ignore", "pad") == {"jit;main": 5}
    for flag in ("--hide", "--ignore"):
        lab.jitinject("export", flag, "pad", "-o", "a.pb.gz")
        assert flag in lab.jitinject("diff", "a.pb.gz", "perf.data", code=1).said
        assert not lab.diff("a.pb.gz", "perf.data", flag, "pad")["regressed"]
    assert "--ignore" in lab.jitinject("top", "--ignore", "main", code=1).said


def test_the_table(lab):
    parse = (MAIN, "JS:*parse /app/lib/a.js:9:1", "Builtin:CEntry", "Builtin:JsonParse")
    given_stacks(lab, {(MAIN, HOT): 6, parse: 3, (MAIN, HOT, PAD): 1})
    assert lab.jitinject("top").text.splitlines()[1:6] == [
        "60.0% own code, 40.0% libraries",
        "",
        " Cost   Own   Lib  GC  JIT  Function  Hottest line  Mostly in",
        "70.0%  60.0  10.0   -    -  hot       app/a.js:5",
        "30.0%     -  30.0   -    -  parse     lib/a.js:9    JsonParse",
    ]
    assert " /app/lib/a.js" in lab.jitinject("top", "--lines").text


def test_diff_blames_the_function_whose_library_call_grew(lab):
    steady = {(MAIN, f"JS:*s{number} /app/a.js:{20 + number}:1"): 500 for number in range(4)}
    runs = [given_stacks(lab, steady | {(MAIN, HOT, PAD): n}, f"r{n}") for n in (100, 600)]
    for flags, name in (([], "hot"), (["--charge", "leaf"], "pad")):
        rows = lab.diff(*runs, "--fail-above", "3", *flags, code=3)["functions"]
        assert [row["name"] for row in rows if row["regressed"]] == [name]


@pytest.mark.parametrize("name", CASES)
def test_nothing_is_dropped_and_the_table_fits(case, name):
    lab = case(name)
    lab.jitinject()
    for flags in ([], ["--lines"]):
        top = lab.top(OUTPUT, *flags)
        costs = [row["cost"] for row in top["functions"]]
        assert costs == sorted(costs, reverse=True)
        assert sum(costs) == sum(top["causes"].values()) == top["total"]
        assert all(
            sum(row["causes"].values()) == row["cost"] <= row["total"] for row in top["functions"]
        )
    assert max(map(len, lab.jitinject("top", OUTPUT, "-n", "0").text.splitlines())) <= 100


def test_frame_pointers_alone_get_a_doubt_and_no_invented_caller(lab):
    given_stacks(lab, {(MAIN, "Builtin:Add_Baseline"): 500, (MAIN, HOT): 500})
    assert charged(lab.top()) == {("main", "own"): 500, ("hot", "own"): 500}
    assert re.search(r"may miss its\s+caller", lab.jitinject("top").text)

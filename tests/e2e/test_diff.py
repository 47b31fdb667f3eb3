"""Pairing functions across runs, and the gate. tests/unit/noise_test.cc has the statistics."""

import itertools
import json
import re
import shutil

import pytest
from support.lab import JITINJECT, ROOT
from support.recordings import MS
from support.symbols import given_stacks

JOBS = {"parse": 5000, "price": 1000, "rank": 1500, "render": 1500}
GATE = ("--fail-above", "3")


def runs(lab, *profiles, **options):
    return [
        given_stacks(lab, each, f"run{number}", **options) for number, each in enumerate(profiles)
    ]


def regressed(result):
    return [row["name"] for row in result["functions"] if row["regressed"]]


def verdicts(result):
    return {row["name"]: row["verdict"] for row in result["functions"] if row["verdict"] != "noise"}


def pairs(result):
    return sorted(
        (row["base"]["self"] // MS, row["new"]["self"] // MS) for row in result["functions"]
    )


def test_real_runs_blame_the_function_that_was_slowed(lab, corpus):
    names = [f"{side}{number}" for side in ("base", "slower") for number in (1, 2, 3)]
    for name in names:
        lab.jitinject("export", corpus / name / "perf.data", "-o", f"{name}.pb.gz")
    for base, new in itertools.product(names, names):
        is_slower = base.startswith("base") and new.startswith("slower")
        inputs = [corpus / name / "perf.data" for name in (base, new)]
        result = lab.diff(*inputs, *GATE, code=3 * is_slower)
        assert regressed(result) == ["priceOrders"] * is_slower and result["conclusive"]
        assert lab.diff(f"{base}.pb.gz", f"{new}.pb.gz", *GATE, code=None) == result
    exports = [f"{name}.pb.gz" for name in names]
    for bases, news in itertools.product((1, 2, 3), repeat=2):
        result = lab.diff(*exports[:bases], "--to", *exports[3 : 3 + news], *GATE, code=3)
        assert regressed(result) == ["priceOrders"]


@pytest.mark.parametrize(
    ("new", "blamed"),
    [
        ({name: count * 3 // 2 for name, count in JOBS.items()}, []),
        (JOBS | {"parse": 1000}, []),
        (JOBS | {"parse": 1000, "rank": 300, "render": 300}, []),
        ({name: count * 3 // 2 for name, count in JOBS.items()} | {"parse": 1000}, []),
        (JOBS | {"price": 1250}, []),
        (JOBS | {"price": 1400}, ["price"]),
        (JOBS | {"parse": 6000}, ["parse"]),
        (JOBS | {"parse": 1000, "price": 1500}, ["price"]),
        (JOBS | {"rank": 2500, "render": 2400}, ["rank", "render"]),
        ({name: count * 3 // 2 for name, count in JOBS.items()} | {"price": 2400}, ["price"]),
        (JOBS | {"audit": 400}, ["audit"]),
    ],
)
def test_only_a_functions_own_growth_trips_the_gate(lab, new, blamed):
    done = lab.jitinject(
        "diff", *runs(lab, JOBS, new), *GATE, "--format=json", code=3 * bool(blamed)
    )
    assert regressed(json.loads(done.stdout)) == blamed
    assert re.findall(r"--fail-above: (\w+) regressed", done.said) == blamed


def test_a_benchmark_of_one_function_can_fail(lab):
    assert regressed(
        lab.diff(*runs(lab, {"f": 5000, "g": 60}, {"f": 6500, "g": 60}), *GATE, code=3)
    ) == ["f"]
    said = lab.jitinject("diff", *runs(lab, {"f": 5000}, {"f": 6500}), *GATE, code=3).said
    assert "rule out a slower machine" in said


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


def test_the_spread_between_runs_is_noise(lab):
    def judged(*prices):
        inputs = runs(lab, *(JOBS | {"price": price} for price in prices))
        return lab.diff(*inputs[:3], "--to", *inputs[3:], *GATE, code=None)

    assert regressed(judged(1000, 1010, 990, 1500, 1490, 1510)) == ["price"]
    unsteady = judged(400, 1000, 1600, 900, 1500, 2100)
    assert not regressed(unsteady) and "price grew" in unsteady["warnings"][0]


def test_runs_on_machines_of_different_speeds_still_show_a_regression(lab):
    slower = JOBS | {"price": 1600}
    speeds = [(JOBS, 1), (JOBS, 1.4), (JOBS, 0.8), (slower, 1.3), (slower, 0.9), (slower, 1.1)]
    inputs = runs(
        lab, *({name: int(n * speed) for name, n in jobs.items()} for jobs, speed in speeds)
    )
    assert regressed(lab.diff(*inputs[:3], "--to", *inputs[3:], *GATE, code=3)) == ["price"]


def test_too_few_samples_are_said(lab):
    inputs = runs(lab, {"f": 10, "g": 10}, {"f": 14, "g": 10})
    done = lab.jitinject("diff", *inputs, *GATE)
    assert "too few samples" in done.said and "too few samples" in done.text
    assert not lab.diff(*inputs, *GATE)["conclusive"]


def test_a_callee_that_was_inlined_is_suspected(lab):
    inputs = runs(lab, JOBS | {("price", "tax"): 1000}, JOBS | {"price": 2000})
    assert "may have been inlined" in lab.jitinject("diff", *inputs, *GATE, code=3).said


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
    lab.write("w.js", "for (const end = Date.now() + 300; Date.now() < end; );")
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


def test_the_manuals_job_finds_new_work(lab, corpus):
    (job,) = re.findall(r"```sh\n(set -e.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    lab.record("true")
    (lab.home / "jitinject").symlink_to(JITINJECT)
    lab.env |= {"PATH": f"{lab.home}:{lab.env['PATH']}", "BASE": "HEAD", "SUMMARY": "summary.md"}
    shutil.copy(corpus / "base1/shop.js", lab / "benchmark.js")
    lab.run("sed", "-i", "s/round < 300/round < 40/", "benchmark.js")
    for command in ("init", "add benchmark.js", "-c user.name=a -c user.email=a@b commit -m base"):
        lab.run("git", *command.split())
    with (lab / "benchmark.js").open("a") as source:
        source.write(
            "(function audit() { for (let i = 0; i < 5e8; i++) sum = sum * 3 + i | 0; })();"
        )
    done = lab.run("sh", "-c", job, code=None)
    summary = (lab / "summary.md").read_text()
    assert re.search(r"mean of 3 runs.*\| `audit` \| `[^`]*benchmark.js:11`", summary, re.DOTALL)
    # Whether that is beyond noise depends on how steady this machine is.
    assert done.returncode == (3 if "REGRESSED" in summary else 0), done.said

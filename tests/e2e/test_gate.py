"""What `diff --fail-above` passes and fails. tests/unit/noise_test.cc has the statistics."""

import itertools
import json
import re
import shutil

import pytest
from support.gate import GATE, JOBS, regressed, runs, verdicts
from support.lab import JITINJECT, ROOT, need_to_record
from support.recordings import feature_string
from support.symbols import given_stacks


def times(factor, jobs=JOBS):
    return {name: int(count * factor) for name, count in jobs.items()}


def three_a_side(lab, *profiles):
    inputs = runs(lab, *profiles)
    return [*inputs[:3], "--to", *inputs[3:], *GATE]


def test_real_runs_blame_the_function_that_was_slowed(lab, corpus):
    names = [f"{side}{number}" for side in ("base", "slower") for number in (1, 2, 3)]
    for name in names:
        lab.jitinject("export", corpus / name / "perf.data", "-o", f"{name}.pb.gz")
    for base, new in itertools.product(names, names):
        is_slower = base.startswith("base") and new.startswith("slower")
        inputs = [corpus / name / "perf.data" for name in (base, new)]
        if base == new:
            inputs[1] = f"{new}.pb.gz"
        result = lab.diff(*inputs, *GATE, code=3 * is_slower)
        assert regressed(result) == ["priceOrders"] * is_slower and result["conclusive"]
        assert lab.diff(f"{base}.pb.gz", corpus / new / "perf.data", *GATE, code=None) == result
    exports = [f"{name}.pb.gz" for name in names]
    for bases, news in itertools.product((1, 2, 3), repeat=2):
        result = lab.diff(*exports[:bases], "--to", *exports[3 : 3 + news], *GATE, code=3)
        assert regressed(result) == ["priceOrders"]


@pytest.mark.parametrize(
    ("new", "blamed"),
    [
        (JOBS | {"parse": 1000}, []),
        (JOBS | {"parse": 1000, "rank": 300, "render": 300}, []),
        (times(1.5) | {"parse": 1000}, []),
        (JOBS | {"price": 1250}, []),
        (JOBS | {"price": 1400}, ["price"]),
        (JOBS | {"parse": 6000}, ["parse"]),
        (JOBS | {"parse": 1000, "price": 1500}, ["price"]),
        (JOBS | {"rank": 2500, "render": 2400}, ["rank", "render"]),
        (times(1.5) | {"price": 2400}, ["price"]),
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


@pytest.mark.parametrize(
    "new",
    [
        times(1.1),
        times(2),
        JOBS | times(2, {name: JOBS[name] for name in ("parse", "rank", "render")}),
        JOBS | {f"new{number}": 20 for number in range(40)},
    ],
)
def test_growth_of_the_total_fails_however_it_is_spread(lab, new):
    sides = [times(speed, jobs) for jobs in (JOBS, new) for speed in (0.995, 1, 1.005)]
    assert "The total regressed" in lab.jitinject("diff", *three_a_side(lab, *sides), code=3).said


def test_the_total_may_grow_as_much_as_the_runs_vary(lab):
    inputs = three_a_side(lab, *map(times, (0.9, 1, 1.1, 0.95, 1.05, 1.15)))
    result = lab.diff(*inputs)
    assert (
        result["outcome"] == "passed" and result["total"]["noise"] > result["total"]["change"] > 0
    )
    assert re.search(r"could have shown growth by \d", lab.jitinject("diff", *inputs).text)


def test_one_run_a_side_cannot_tell_the_code_from_the_machine(lab):
    assert not lab.diff(*runs(lab, JOBS, times(1.15)), *GATE)["regressed"]
    inputs = runs(lab, JOBS, times(1.5))
    assert "Record at least 3 runs" in lab.jitinject("diff", *inputs, *GATE, code=4).said
    assert "Record at least 3 runs" in lab.jitinject("diff", *inputs).said
    # Here the old functions show that the machine is as it was.
    thin = JOBS | {f"new{number}": 200 for number in range(40)}
    assert lab.diff(*runs(lab, JOBS, thin), *GATE, code=3)["total"]["regressed"]


def test_relative_judges_shares_only(lab):
    assert not verdicts(lab.diff(*runs(lab, JOBS, times(1.5)), *GATE, "--relative"))
    slower = times(0.5, JOBS | {"price": 2000})
    assert regressed(lab.diff(*runs(lab, JOBS, slower), *GATE, "--relative", code=3)) == ["price"]


def test_start_up_code_does_not_outvote_the_hot_functions(lab):
    start_up = {f"load{number}": 80 for number in range(30)}
    for factor in (0.6, 1.6):
        inputs = runs(lab, JOBS | start_up, JOBS | times(factor, start_up) | {"price": 1500})
        result = lab.diff(*inputs, *GATE, code=3)
        assert regressed(result) == ["price"] and result["common_factor"] == 1


def test_too_few_samples_are_no_pass(lab):
    inputs = runs(lab, {"f": 10, "g": 10}, {"f": 14, "g": 10})
    done = lab.jitinject("diff", *inputs, *GATE, code=4)
    assert "too few samples" in done.said and "too few samples" in done.text
    result = lab.diff(*inputs)
    assert result["outcome"] == "cannot-tell" and not result["conclusive"]


@pytest.mark.parametrize("odd", [{"start": 12}, {"other": 9000}, times(0.1)])
@pytest.mark.parametrize("place", [0, 5])
def test_a_run_that_is_unlike_the_others_is_named(lab, odd, place):
    inputs = three_a_side(lab, *(odd if run == place else JOBS for run in range(6)))
    said = lab.jitinject("diff", *inputs, code=4).said
    assert re.findall(r"(\S+) is unlike", said) == [f"run{place}/perf.data"]


@pytest.mark.parametrize("graph", ["fp", "dwarf"])
def test_record_tells_the_gate_that_its_program_failed(lab, graph):
    lab.record("-e", "cpu-clock:u", "true")
    loop = "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done; exit"
    for output, status in (("good.data", 0), ("bad.data", 7), ("bad.pb.gz", 7)):
        command = ["--call-graph", graph, "-o", output, "--", "sh", "-c", f"{loop} {status}"]
        lab.jitinject("record", *command, code=status)
    for bad in ("bad.data", "bad.pb.gz"):
        said = lab.jitinject("diff", "good.data", bad, *GATE, code=4).said
        assert f"{bad} failed, with exit status 7" in said and "good.data failed" not in said
        assert "exit status 7" in lab.jitinject("diff", bad, "good.data").said


def test_a_run_may_be_on_one_side_only(lab):
    base, new = runs(lab, JOBS, JOBS)
    (lab / "link.data").symlink_to(lab / new)
    for again in (new, f"./{new}", "link.data"):
        said = lab.jitinject("diff", base, again, "--to", new, *GATE, code=1).said
        assert "on both sides" in said
    assert "on both sides" in lab.jitinject("diff", new, new).said


def test_other_cpu_models_get_a_warning(lab):
    for name, cpu in (("a", "Slow 1"), ("b", "Fast 2")):
        given_stacks(lab, JOBS, name, features={8: feature_string(cpu)})
    lab.jitinject("export", "a/perf.data", "-o", "a.pb.gz")
    inputs = ["a.pb.gz", "b/perf.data", *GATE]
    assert "CPU models, Fast 2 and Slow 1" in lab.jitinject("diff", *inputs).said
    assert "CPU models" not in lab.jitinject("diff", *inputs, "--relative").said


def test_markdown_fits_a_comment(lab):
    many = {f"f{number}_{'é' * 200}": 30 for number in range(400)}
    inputs = runs(lab, JOBS, JOBS | many)
    lab.jitinject("diff", *inputs, "--fail-above", "0", "-n0", "-o", "diff.md", code=3)
    text = (lab / "diff.md").read_bytes()
    left_out = int(re.search(rb"(\d+) rows and .* are left out", text)[1])
    assert 60_000 < len(text) <= 65_536 and text.count(b"| REGRESSED") + left_out == 400


def test_the_manuals_job_finds_new_work(lab, corpus):
    (job,) = re.findall(r"```sh\n(set -e.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    need_to_record()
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
    assert done.returncode == (
        3 if "regressed:" in summary else 0 if "No regr" in summary else 4
    ), done.said

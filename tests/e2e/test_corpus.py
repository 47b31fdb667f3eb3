"""Real recordings of real runtimes, judged by perf."""

import json
import re
import shutil
import subprocess

import check_corpus
import pytest
from support.lab import OUTPUT, PERF, PERF_MAJOR, ROOT, Lab
from support.recordings import SAMPLE, records_of

CASES = [
    case
    for archive in ("recordings.tar.zst", "more-runtimes.tar.zst")
    for case in re.findall(
        r"([^/\n]+)/expected.tsv",
        subprocess.check_output(
            ["tar", "-I", "zstd --long=27", "-tf", ROOT / "testdata" / archive], text=True
        ),
    )
]
FLAWED = {"node20-wrong-clock", "java-tsc", "node20-killed", "dotnet10-cut-dump"}


def test_the_corpus_is_whole():
    assert len(CASES) == 36


@pytest.mark.parametrize("name", CASES)
def test_every_frame_and_line_is_right(either, corpus, name):
    shutil.copytree(corpus / name, either.folder, dirs_exist_ok=True)
    said = either.jitinject("-o", "out.data").said
    assert ("warning" in said) == (name in FLAWED), said
    if "perf7" in name and PERF_MAJOR < 7:
        pytest.skip("only perf 7 reads what perf 7 recorded")
    counts, fault = check_corpus.judge(PERF, either.folder)
    assert not fault
    assert counts["frames right"] > 100


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parsing
def test_check_inject_and_export_count_alike(case, name):
    def counts(*command):
        lab.jitinject(*command, "--report", "report.json")
        report = json.loads((lab / "report.json").read_text())
        by_process = [(process["pid"], process["counts"]) for process in report["processes"]]
        return report["counts"], by_process, report["unwinding"]

    lab = case(name)
    checked = counts("check")
    assert checked == counts("export", "-o", "a.folded") == counts("--unwind")
    assert checked[0]["named_frames"] > 0
    if checked[2] is None:
        assert checked == counts()
    else:  # Without --unwind, inject does not look at the frames in a user stack.
        assert checked[0] | {"named_frames": 0, "unnamed_frames": 0} == counts()[0]


@pytest.mark.parametrize(
    "name", ["node20-churn", "node20-dwarf", "node20-zstd", "erlang", "php-fork"]
)
@pytest.mark.concurrent
def test_output_is_the_same_for_any_number_of_threads(either, corpus, name):
    results = set()
    for threads in ("1", "2", "16"):
        either.jitinject(corpus / name / "perf.data", "--threads", threads)
        results.add((either.output(), either.image().read_bytes()))
    assert len(results) == 1


@pytest.mark.parametrize("name", ["node20", "python-map", "node20-no-marker", "dotnet10"])
def test_a_second_run_changes_nothing(either, corpus, name):
    shutil.copytree(corpus / name, either.folder, dirs_exist_ok=True)
    either.jitinject()
    assert either.jitinject(OUTPUT, "-o", "again.data").said == ""
    assert (either / "again.data").read_bytes() == either.output()


@pytest.mark.concurrent
def test_two_files_are_written_and_the_input_is_untouched(case):
    lab = case("wasmtime")
    before = {name: (lab / name).read_bytes() for name in lab.files()}
    lab.jitinject("perf.data", "-o", OUTPUT)
    assert set(lab.files()) - set(before) == {OUTPUT, lab.image().name}
    assert all((lab / name).read_bytes() == data for name, data in before.items())
    assert "hotLeaf" in lab.perf("report", "-i", OUTPUT, "--stdio").text


def test_kept_addresses_leave_samples_as_they_were(case):
    lab = case("node20-dwarf")
    lab.jitinject("--keep-addresses")
    original = records_of((lab / "perf.data").read_bytes(), SAMPLE)
    assert records_of(lab.output(), SAMPLE) == original


@pytest.mark.parametrize("release", ["current", "7"])
def test_wasmtime_engines_and_a_reused_address(case, release):
    lab = case(f"wasmtime-engines-{release}")
    said = lab.jitinject().said
    names = " ".join(lab.leaves())
    assert re.search(r"dropped_spin.*successor_spin", names)
    assert not re.search(r"successor_spin.*dropped_spin", names)
    addresses = {}
    for name, address, _ in lab.symbols():
        addresses[name] = lab.jitinject("address", lab.image(), hex(address)).text.split()[1]
    (dropped,) = (address for name, address in addresses.items() if "dropped_spin" in name)
    (successor,) = (address for name, address in addresses.items() if "successor_spin" in name)
    assert dropped == successor
    assert "engine2_spin" in names
    if release == "current":
        assert "engine0_spin" in names and "engine1_spin" in names and said == ""
    else:
        assert "engine0_spin" not in names and "was overwritten" in said


@pytest.mark.unsanitized
@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_live_node_has_the_names_that_stock_inject_gives(tmp_path, call_graph):
    lab = Lab(tmp_path)
    lab.write(
        "w.js",
        "function leaf(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x; }\n"
        "function middle() { return leaf(30000) + 1; }\n"
        "for (let i = 0; i < 4000; i++) middle();\n",
    )
    lab.record(
        "-F",
        "499",
        "--call-graph",
        call_graph,
        "node",
        "--perf-prof",
        "--no-turbo-inlining",
        "--interpreted-frames-native-stack",
        "w.js",
    )
    # Without the grace period, since stock perf has none.
    lab.jitinject("--grace", "0")
    lab.perf("inject", "--jit", "-i", "perf.data", "-o", "stock.data")
    ours, stock = lab.stacks(), lab.stacks("stock.data")
    assert len(ours) == len(stock)
    assert (
        sum(len(stack) > 1 and "leaf" in stack[0] and "middle" in stack[1] for stack in ours) > 10
    )
    # We repair chains that perf drops, and its unwinder can get further in one image.
    assert [mine[: len(theirs)] for mine, theirs in zip(ours, stock, strict=True)] == stock

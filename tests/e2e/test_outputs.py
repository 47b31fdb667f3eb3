"""No output harms a file: not one that the run reads, another output, or an earlier output."""

import json
import os
import shutil
import stat

import pytest
from support import tracing
from support.dumps import Dump
from support.lab import JITINJECT, OUTPUT
from support.recordings import CODE, PID, jit_process

DUMP, MAP = f"jit-{PID}.dump", f"perf-{PID}.map"
# The end of a command line, which the name of an output completes.
WRITERS = {
    "recording": ["-o"],
    "perf's form": ["--jit", "-i", "perf.data", "-o"],
    "image": ["--image"],
    "report": ["--report"],
    "check": ["check", "--report"],
    "export": ["export", "--format", "folded", "-o"],
    "whole image": ["image", "perf.data", "-o"],
}
ALL_OUTPUTS = ["--jit", "-i", "perf.data", "-o", "out", "--image", "image", "--report", "report"]


@pytest.fixture
def ready(lab):
    recording = jit_process().sample(20, CODE).sample(21, CODE + 64)
    return lab.given(recording, Dump().load(10, CODE, "f"), f"{CODE + 64:x} 40 g\n")


@pytest.fixture
def kcore(ready):
    ready.write("kept/data", (ready / "perf.data").read_bytes())
    ready.write("kept/kcore_dir/kcore", "memory")
    return ready


def refusal(lab, *arguments, **options):
    before = lab.contents()
    said = lab.jitinject(*arguments, code=1, **options).said
    assert lab.contents() == before
    return said


def shell(lab, line, code=0):
    return lab.run("sh", "-c", line.replace("jitinject", '"$0"'), JITINJECT, code=code)


@pytest.mark.parametrize("writer", WRITERS)
def test_no_output_replaces_a_dump_or_map(ready, writer):
    (ready / "link").symlink_to(DUMP)
    (ready / "hard link").hardlink_to(ready / MAP)
    (ready / "here").symlink_to(".")
    for name in (DUMP, MAP, "link", "hard link", f"here/{DUMP}"):
        assert "this is an input" in refusal(ready, *WRITERS[writer], name)


@pytest.mark.parametrize(
    "line",
    [
        "--dump other -o other",
        "export --kallsyms kallsyms --format folded -o kallsyms",
        "export --format folded -o native.so",
        "--buildid-all --report native.so",
        "image other -o other",
    ],
)
def test_no_output_replaces_another_file_that_is_read(ready, line):
    library, address = ready.native_library()
    ready.given(
        jit_process().map(3, 0x1000_0000, 0x10000, library).sample(9, 0x1000_0000 + address)
    )
    shutil.copy(ready / DUMP, ready / "other")
    ready.write("kallsyms", "ffffffff81000000 T _text\n")
    assert "this is an input" in refusal(ready, *line.split())


@pytest.mark.parametrize("writer", ["image", "report", "check", "export"])
def test_no_output_replaces_standard_input(ready, writer):
    with (ready / "perf.data").open("rb") as file:
        said = refusal(ready, *WRITERS[writer], "perf.data", "-", stdin=file)
    assert "this is an input (standard input)" in said


@pytest.mark.parametrize("writer", ["recording", "image", "report", "check", "export"])
def test_no_output_replaces_a_member_of_a_folder(kcore, corpus, writer):
    shutil.copytree(corpus / "node20-directory" / "perf.data", kcore / "threads")
    kcore.options.append("--no-recorded-paths")
    for member in ("threads/data", "threads/data.0", "kept/kcore_dir/kcore"):
        said = refusal(kcore, *WRITERS[writer], member, member.split("/")[0])
        assert "this is an input" in said


@pytest.mark.parametrize(
    "line",
    [
        f"jitinject -o - >>{DUMP}",
        "jitinject -o /dev/stdout >>perf.data",
        f"jitinject check >>{MAP}",
        f"jitinject --report /dev/fd/3 3>>{MAP}",
        "jitinject export --format folded -o - 1<>perf.data",
    ],
)
def test_no_stream_is_written_into_an_input(ready, line):
    before = ready.contents()
    assert "this is an input" in shell(ready, line, code=1).said
    assert ready.contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "-o x --report x",
        "-o x --report here/x",
        "-o x --image link",
        "--image x --report ./x",
        "-o earlier --report hard",
        "-o - --report /dev/stdout",
        "--jit -i perf.data -o earlier --report earlier.old",
        "kept -o folder --report folder",
    ],
)
def test_no_two_outputs_are_one_file(kcore, line):
    (kcore / "here").symlink_to(".")
    (kcore / "link").symlink_to("x")
    (kcore / "hard").hardlink_to(kcore.write("earlier", "earlier"))
    assert "two outputs" in refusal(kcore, *line.split())


def test_no_output_replaces_the_image_under_its_default_name(ready):
    ready.jitinject()
    name = ready.image().name
    ready.image().unlink()
    assert "two outputs" in refusal(ready, "--report", name)


def test_a_redirection_is_an_output(ready):
    assert "two outputs" in shell(ready, "jitinject check --report r >r", code=1).said
    shell(ready, "jitinject -o /dev/null --report /dev/stderr 2>r")
    assert json.loads((ready / "r").read_text())["counts"]["named"] == 2


def test_a_descriptor_of_our_own_is_no_output(ready):
    assert "no such descriptor" in refusal(ready, "--report", "r", "-o", "/dev/fd/3")


def test_the_backup_replaces_no_dump(ready):
    shutil.copy(ready / DUMP, ready / "perf.data.old")
    said = refusal(ready, "-i", "perf.data", "-o", "perf.data", "--dump", "perf.data.old")
    assert "perf.data.old: this is an input" in said


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_is_kept_though_its_backup_leads_to_it(ready, link):
    original = (ready / "perf.data").read_bytes()
    link(ready / "perf.data", ready / "perf.data.old")
    ready.jitinject("-i", "perf.data", "-o", "perf.data")
    assert (ready / "perf.data.old").read_bytes() == original
    assert ready.leaves("perf.data") == ["f", "g"]


def test_a_folder_is_written_again_and_in_place(kcore):
    for line in ("kept -o out", "kept -o out", "-i kept -o out --jit", "-i kept -o kept"):
        kcore.jitinject(*line.split())
    for folder in ("out", "out.old", "kept", "kept.old"):
        assert (kcore / folder / "kcore_dir" / "kcore").read_text() == "memory"
    assert (kcore / "kept/data").read_bytes() == (kcore / "out/data").read_bytes()
    assert (kcore / "kept.old/data").read_bytes() == (kcore / "perf.data").read_bytes()


def test_a_report_that_fails_costs_no_earlier_output(ready):
    ready.write(OUTPUT, "earlier")
    assert "No space left" in refusal(ready, "--report", "/dev/full")


def test_a_stream_that_fails_brings_the_earlier_image_back(ready):
    ready.write("image", "earlier")
    assert "No space left" in refusal(ready, "-o", "/dev/full", "--image", "image")


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-"])
def test_no_file_takes_the_place_of_a_closed_descriptor(ready, closed):
    shell(ready, f"jitinject -v --report r {closed}")
    assert ready.leaves() == ["f", "g"] and json.loads((ready / "r").read_text())
    before = ready.contents()
    said = shell(ready, "jitinject check --report r >&-", code=1).said
    assert "standard output: cannot write" in said and ready.contents() == before


def earlier_outputs(lab):
    for name in ("out", "out.old", "image", "report"):
        (lab / name).unlink(missing_ok=True)
        lab.write(name, f"earlier {name}")
    return lab.contents()


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        (ALL_OUTPUTS, 3),
        (["export", "--format", "folded", "-o", "out"], 1),
        (["export", "--format", "pprof", "-o", "out"], 1),
        (["image", "perf.data", "-o", "out"], 1),
        (["check", "--report", "report"], 1),
    ],
)
def test_a_write_that_fails_only_at_close_replaces_nothing(ready, arguments, count):
    earlier_outputs(ready)
    closes = tracing.calls(ready, "close", *arguments)
    numbers = [number for number, call in enumerate(closes, 1) if "/.jitinject-" in call]
    assert len(numbers) == count
    before = earlier_outputs(ready)
    for number in numbers:
        done = tracing.failing(ready, "close", number, "EDQUOT", *arguments)
        assert done.returncode == 1 and "cannot write: Disk quota exceeded" in done.said
        assert ready.contents() == before


@pytest.mark.parametrize("source", ["perf.data", "kept"])
def test_a_rename_that_fails_undoes_those_before_it(kcore, source):
    before = earlier_outputs(kcore)
    with tracing.stopped_once_open(kcore, kcore / DUMP, *ALL_OUTPUTS, "-i", source) as run:
        # The report is renamed last, and no file can be renamed over a folder.
        (kcore / "report").unlink()
        (kcore / "report").mkdir()
    assert run.returncode == 1 and "report: cannot create: Is a directory" in run.said
    assert kcore.contents() == before | {"report": None}


@pytest.mark.parametrize(("umask", "shared"), [(0o022, 0o644), (0o007, 0o660), (0o077, 0o600)])
def test_only_what_can_hold_memory_is_private(ready, umask, shared):
    exports = ["p.html", "p.folded", "p.pb.gz", "p.syscap"]
    for name in exports:
        ready.jitinject("export", "-o", name, umask=umask)
    ready.jitinject(*ALL_OUTPUTS, umask=umask)
    ready.jitinject("image", "perf.data", "-o", "whole", umask=umask)
    expected = dict.fromkeys([*exports, "report"], shared)
    expected |= dict.fromkeys(["out", "image", "whole"], 0o600)
    assert {name: stat.S_IMODE((ready / name).stat().st_mode) for name in expected} == expected

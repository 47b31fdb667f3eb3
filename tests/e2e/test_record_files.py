"""`jitinject record` removes and replaces only what it caused, and keeps a run that happened."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support.lab import JITINJECT, OUTPUT
from support.live import (
    BRIEFLY,
    BUSY,
    FOR_EVER,
    assert_tidy,
    compile_c,
    kept_recording,
    need_root,
    release,
    sampled,
)

pytestmark = pytest.mark.usefixtures("real_perf")


WORK = "volatile long s; const char *v = V; __attribute__((noinline)) void work() { for (long i = 0; i < 5e7; i++) s += i; } int main() { work(); }"


def test_files_that_only_have_a_dumps_name_stay(lab):
    names = "jit-$$.dump jit-$$.dump.bak perf-$$.map perf-$$-results.map isolate-0x1-$$-v8.log"
    made = lab.jitinject("record", "sh", "-c", f"for n in {names}; do echo mine >$n; echo $n; done")
    assert lab.files() == sorted([*made.text.split(), OUTPUT])


def test_such_files_stay_though_a_runtime_writes_them(lab):
    script = "for (const n of [`jit-${process.pid}.dump`, 'v8.log']) require('fs').writeFileSync(n, 'mine')"
    lab.jitinject("record", "-o", "a.folded", "node", "-e", script)
    source = "import os; open(f'perf-{os.getpid()}-results.map', 'w').write('mine')"
    lab.jitinject("record", "-o", "a.folded", release("python", "python3.14"), "-c", source)
    assert list(lab.contents().values()).count(b"mine") == 3


def test_a_neighbours_dump_stays_though_one_of_ours_had_its_pid(lab, start):
    need_root()
    container = ["unshare", "-pf", "--mount-proc", "--kill-child"]
    script = "for i in $(seq 50); do env true; done; touch ready; until [ -e jit-*.dump ]; do sleep .05; done"
    recorder = start(*container, JITINJECT, "record", "sh", "-c", script)
    start(
        *container,
        "sh",
        "-c",
        'for i in $(seq 30); do env true; done; node --perf-prof -e "$0"; true',
        FOR_EVER,
    )
    assert recorder.wait(timeout=120) == 0 and len(list(lab.folder.glob("jit-*.dump"))) == 1


@pytest.mark.parametrize("way", ["variable", "option in a script"])
def test_a_map_that_the_user_asked_for_stays(lab, way):
    if way == "variable":
        lab.env["PYTHONPERFSUPPORT"] = "1"
    option = "" if way == "variable" else "-X perf"
    lab.write(
        "run.sh", f"{release('python', 'python3.14')} {option} -c 'import os; print(os.getpid())'"
    )
    path = Path(f"/tmp/perf-{int(lab.jitinject('record', 'sh', 'run.sh').text)}.map")
    assert path.exists()
    path.unlink()


def test_a_dump_that_was_not_read_stays_with_the_recording(lab):
    done = lab.jitinject(
        "record",
        "--no-recorded-paths",
        "node",
        "-e",
        BRIEFLY + "console.log(process.env.LD_PRELOAD)",
    )
    assert "*spin" not in str(lab.leaves()) and "spin" in sampled(lab, kept_recording(done.said))
    shutil.rmtree(Path(done.text.split()[1]).parents[1])


@pytest.mark.parametrize(
    "command",
    [
        "-o app.sh -- sh app.sh",
        "-o link -- ./app.sh",
        "--report app.sh -- sh -c 'sh<app.sh'",
        "-o app.sh -- true --script=app.sh",
        "-o app.sh -- sh <app.sh",
        "-o app.sh -- touch ran >>app.sh",
        "-o app.sh -- touch ran 5<app.sh",
    ],
)
def test_no_output_is_a_file_of_the_run(lab, command):
    lab.write("app.sh", "#!/bin/sh\ntouch ran").chmod(0o755)
    (lab / "link").symlink_to("app.sh")
    before = lab.contents()
    assert "would overwrite it" in lab.run("sh", "-c", f"{JITINJECT} record {command}", code=1).said
    assert lab.contents() == before


def test_a_file_that_the_program_writes_is_not_replaced(lab):
    lab.write("run.sh", f"{BUSY}; echo mine >{OUTPUT}")
    said = lab.jitinject("record", "sh", "run.sh", code=1).said
    assert lab.output() == b"mine\n" and sampled(lab, kept_recording(said))


@pytest.mark.parametrize("flags", [[], ["--call-graph", "dwarf"], ["--keep-raw", "."]])
@pytest.mark.parametrize(("interpreter", "code"), [("/gone", 127), ("/dev/null", 126)])
def test_a_program_that_never_started_replaces_nothing(lab, flags, interpreter, code):
    lab.write("app", f"#!{interpreter}\n").chmod(0o755)
    for name in (OUTPUT, "perf.data"):
        lab.write(name, "earlier")
    before = lab.contents()
    assert "cannot run" in lab.jitinject("record", *flags, "./app", code=code).said
    assert lab.contents() == before and not list(lab.home.glob("jitinject-raw-*"))


def test_tmpdir_is_checked_before_the_program_runs(lab):
    lab.env["TMPDIR"] = str(lab / "gone")
    assert "TMPDIR" in lab.jitinject("record", "touch", "ran", code=1).said and not lab.files()


@pytest.mark.parametrize("by_record", [True, False])
def test_the_page_has_the_programs_name_and_not_its_arguments(lab, by_record):
    command = ["sh", "-c", BUSY, "--", "hunter2"]
    if by_record:
        lab.jitinject("record", "-o", "a.html", *command)
    else:
        lab.record(*command)
        lab.jitinject("export", "-o", "a.html")
    page = (lab / "a.html").read_text()
    assert '"program":"sh"' in page and "hunter2" not in page


def test_a_warning_quotes_only_the_switch_of_a_script(lab):
    lab.write("w.js", BRIEFLY)
    lab.record("sh", "-c", "node w.js --token=hunter2 --perf-prof; true")
    said = lab.jitinject("export", "-o", "a.html").said
    assert "--perf-prof" in said and "hunter2" not in said + (lab / "a.html").read_text()


def test_raw_files_are_kept_on_request(lab):
    lab.write("w.js", BRIEFLY)
    pid = lab.jitinject(
        "record", "--keep-raw", "raw/1", "--perf-arg=-z", "node", "w.js"
    ).text.strip()
    assert {"perf.data", f"jit-{pid}.dump", f"perf-{pid}.map"} == set(os.listdir(lab / "raw/1"))
    assert "spin" in sampled(lab, "raw/1/perf.data")
    shutil.rmtree(lab / "raw")
    assert_tidy(lab, pid, OUTPUT, "w.js")


@pytest.mark.parametrize("output", ["out.data", "out.pb.gz"])
@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_if_an_output_fails_the_recording_stays_with_its_dumps(lab, output, call_graph):
    lab.write("w.js", BRIEFLY)
    lab.write("run.sh", f"node w.js; mkdir -p {output}/in-the-way")
    flags = ["-o", output, "--call-graph", call_graph]
    kept = kept_recording(lab.jitinject("record", *flags, "sh", "run.sh", code=1).said)
    shutil.move(kept.parent, lab / "moved")
    assert any(re.search(r"node::Start.*:\*spin", stack) for stack in lab.folded("moved/perf.data"))
    assert "node::Start" in lab.perf("script", "--no-inline", "-i", "moved/perf.data").text


@pytest.mark.parametrize(
    "flags", [[], ["-o", "build/a.pb.gz"], ["--keep-raw", "build/raw"], ["--call-graph", "dwarf"]]
)
def test_a_program_may_remove_the_outputs_folder_and_tmpdir(lab, flags):
    for folder in ("build", "tmp"):
        (lab / folder).mkdir()
    lab.env["TMPDIR"] = str(lab / "tmp")
    lab.jitinject("record", "-o", "build/a.data", *flags, "sh", "-c", f"rm -rf build tmp; {BUSY}")
    recordings = [*lab.folder.glob("build/a.*"), *lab.folder.glob("build/raw/*")]
    assert len(recordings) == 1 + ("--keep-raw" in flags)
    assert all(sampled(lab, path) for path in recordings)


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_an_event_that_the_export_cannot_hold_stays(lab, call_graph):
    flags = ["-e", "cpu-clock", "-e", "page-faults", "--call-graph", call_graph]
    said = lab.jitinject("record", *flags, "-o", "a.pb.gz", "sh", "-c", BUSY).said
    assert lab.top(kept_recording(said), "-e", "page-faults")["functions"]
    assert "kept as" not in lab.jitinject("record", *flags, "sh", "-c", BUSY).said


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_the_output_keeps_its_native_names_after_a_rebuild(lab, call_graph):
    compile_c(lab, WORK, '-DV="1"')
    lab.jitinject("record", "--call-graph", call_graph, "./app")
    compile_c(lab, WORK, '-DV="2"', name="new")
    shutil.copyfile(lab / "new", lab / "app")  # in place, which a hard link would not survive
    assert "work" in sampled(lab) and "work" in lab.leaves()

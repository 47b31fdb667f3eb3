"""Advice fits the runtime and the recorded command."""

import json

import pytest
from support import recordings as r
from support.binaries import BASE, Library
from support.dumps import Dump, lettered
from support.lab import OUTPUT
from support.recordings import CHILD, CODE, PID, Event, Recording, jit_process

PROGRAM = 0x400000


def running(file, command="", address=CODE):
    recording = Recording().map(1, PROGRAM, 4096, f"/opt/{file}").map(2, CODE, 4096)
    return recording.command(command).sample(20, address, *[PROGRAM + 9] * 6)


def advice(lab, recording, code="jit-support-off"):
    finding = lab.given(recording).findings()[code]
    return f"{finding['message']}. {finding['remedy']}"


@pytest.mark.parametrize(
    ("file", "command", "remedy"),
    [
        ("libjvm.so", "java -cp . -XX:+DumpPerfMapAtExit A", "add -XX"),
        ("node", "node -r ./hook.js --perf-prof a.js", "before the script"),
        ("node", "env NODE_OPTIONS=--perf-prof npm test", "before the script"),
        ("deno", "deno run --v8-flags=--perf-prof a.js", "put --v8-flags"),
        ("wasmtime", "wasmtime run --dir . --profile=jitdump a.wasm", "put --profile"),
        ("python3.13", "python3 -X perf_jit a.py", "put -X"),
        ("python3.12", "python3 -X perf a.py", "put -X"),
        ("libcoreclr.so", "env DOTNET_PerfMapEnabled=1 dotnet a.dll", "set DOTNET"),
        ("opcache.so", "php -d opcache.jit_debug=0x20 a.php", "add -d"),
        ("libruby.so.3.4", "ruby --yjit --yjit-perf a.rb", "add --yjit"),
    ],
)
def test_what_the_command_did_is_not_advised(lab, file, command, remedy):
    assert remedy in advice(lab, running(file, "program"))
    text = advice(lab, running(file, command))
    assert remedy not in text and "does not see it" not in text and f"perf-{PID}.map" in text


def test_a_switch_after_the_script_is_seen_past_the_values_of_options(lab):
    text = advice(lab, running("libjvm.so", "java -cp . A -XX:+DumpPerfMapAtExit"))
    assert "after the script (A)" in text


def test_a_child_process_is_told_to_use_the_environment(lab):
    recording = Recording().command("node --perf-prof a.js").fork(1, CHILD).exec(2, CHILD)
    recording.map(3, PROGRAM, 4096, "/bin/node", CHILD).map(4, CODE, 4096, pid=CHILD).sample(
        20, CODE, pid=CHILD
    )
    assert "use NODE_OPTIONS in the environment" in advice(lab, recording)


def test_a_live_jvm_is_asked_for_its_map(lab):
    recording = running("libjvm.so", "java -XX:+DumpPerfMapAtExit A")
    assert f"jcmd {PID} Compiler.perfmap" in advice(lab, recording)
    assert "jcmd" not in advice(lab, recording.exit(30))


@pytest.mark.parametrize(
    ("file", "remedy"),
    [
        ("libpypy3.9-c.so", "vmprof"),
        ("libllvmlite.so", "numba.pycc"),
        ("python3.11", "3.12"),
        ("libpython3.9.so.1.0", "3.12"),
    ],
)
def test_a_runtime_without_support_is_not_told_to_turn_it_on(lab, file, remedy):
    assert remedy in advice(lab, running(file), "no-jit-support")
    assert "jit-support-off" not in lab.findings()


@pytest.mark.parametrize("command", [["check"], ["-o", OUTPUT], ["export", "-o", "a.folded"]])
@pytest.mark.parametrize(
    ("codes", "exit_code"),
    [("warning", 3), ("dump-cut,JIT-Support-Off", 3), ("dump-cut", 0), ("no-such", 2), (",", 2)],
)
def test_fail_on_catches_cpython_without_its_flag(lab, command, codes, exit_code):
    lab.given(running("python3.14", address=PROGRAM))
    gate = ["--min-named", "100", "--fail-on", codes, "--report", "report.json"]
    said = lab.jitinject(*command, *gate, code=exit_code).said
    assert ("[jit-support-off]" in said) == (exit_code == 3)
    assert (lab / "report.json").exists() == (exit_code != 2)


def test_fail_on_takes_a_note_by_its_code_only(lab):
    lab.given(jit_process().sample(20, CODE), Dump().load(10, CODE, "f"))
    lab.jitinject("check", "--fail-on", "warning")
    lab.jitinject("check", "--fail-on", "stacks-stop-early", code=3)


def test_stacks_that_stop_are_counted_for_each_event(lab):
    events = [Event(r.USUAL | r.IDENTIFIER, id=1), Event(r.USUAL | r.IDENTIFIER, id=2, kind=(1, 3))]
    recording = Recording(events).named("cpu-clock", "switches").map(1, PROGRAM, 4096, "/bin/x")
    for time in range(500):
        recording.sample(10 + time, PROGRAM, PROGRAM + 9)
    recording.sample(600, PROGRAM, event=1).sample(601, PROGRAM, PROGRAM + 9, event=1)
    assert advice(lab, recording, "stacks-stop-early").startswith("50% of the stacks of switches")


@pytest.mark.parametrize(
    ("file", "command", "is_advised"),
    [
        ("libjvm.so", "java A", True),
        ("libjvm.so", "java -XX:+PreserveFramePointer A", False),
        ("node", "node", False),
    ],
)
def test_only_a_jvm_that_lacks_it_gets_the_flag_for_frame_pointers(lab, file, command, is_advised):
    text = advice(lab, running(file, command).sample(30, CODE), "stacks-stop-early")
    assert ("PreserveFramePointer" in text) == is_advised


def test_a_few_unnamed_samples_among_many_native_ones_are_a_note(lab):
    recording = running("ruby").sample(21, CODE + 999, CODE)
    for time in range(200):
        recording.sample(30 + time, PROGRAM, CODE)
    finding = lab.given(recording, perf_map=f"{CODE:x} 40 f\n").findings()["code-not-described"]
    assert finding["severity"] == "note" and "Turn" not in finding["remedy"]


def test_a_cut_record_is_normal_while_the_process_runs(lab):
    recording = jit_process().sample(20, CODE, CODE)
    dump = bytes(Dump().load(10, CODE, "f").load(30, CODE + 64, "g"))[:-9]
    finding = lab.given(recording, dump).findings()["dump-cut"]
    assert (
        finding["severity"] == "note" and "normal for a process that was still" in finding["remedy"]
    )
    assert "exit normally" in lab.given(recording.exit(40)).findings()["dump-cut"]["remedy"]


def test_an_injected_recording_without_its_program_names_the_file(lab):
    library = Library(lab)
    recording = library.map_into(jit_process()).sample(20, CODE, BASE + 0x1001)
    lab.given(recording, Dump().load(10, CODE, "f")).jitinject()
    library.path.rename(lab / "away")
    finding = lab.findings(OUTPUT)["file-missing"]
    assert finding["severity"] == "warning" and str(library.path) in finding["message"]
    (lab / "away").rename(lab / library.path.name)
    assert "file-missing" not in lab.findings(OUTPUT)


def test_a_file_with_another_inode_and_no_build_id_is_doubted(lab):
    library = Library(lab)
    for inode, is_doubted in ((library.path.stat().st_ino, False), (1, True)):
        recording = Recording().map(3, BASE, 0x10000, library.path, inode=inode)
        lab.given(recording.sample(20, BASE + 0x1001))
        assert ("file-unverified" in lab.findings()) == is_doubted
    assert "file-unverified" not in lab.findings("--symfs", "/")


def test_the_jvm_s_interpreter_is_explained_with_its_share(case):
    finding = case("java").findings()["interpreted-frames"]
    assert finding["severity"] == "note" and "% of the samples" in finding["message"]


@pytest.mark.parametrize(
    ("name", "has_lines"), [("node20", True), ("node20-map", False), ("python", False)]
)
def test_check_says_whether_a_source_has_lines(case, name, has_lines):
    text = case(name).jitinject("check").text
    assert (", with lines" if has_lines else ", without lines") in text


def test_the_report_says_whether_a_source_has_lines(lab):
    dump = Dump().lines(CODE, (0, 1, "a.js")).load(10, CODE, "f")
    for given, has_lines in ((dump, True), (lettered(), False)):
        lab.given(jit_process().sample(20, CODE), given).jitinject("--report", "r.json")
        (process,) = json.loads((lab / "r.json").read_text())["processes"]
        assert process["sources"][0]["has_lines"] == has_lines


def test_a_dump_that_is_named_as_by_bun_is_found(lab):
    name = f"jit-{PID + 3}-{PID}-6ZmyPC"
    lab.write(name, Dump().load(10, CODE, "f"))
    lab.given(Recording().marker(f"/gone/{name}").map(2, CODE, 4096).sample(20, CODE))
    assert lab.names() == ["f"]

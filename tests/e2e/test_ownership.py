"""A file that only its name ties to a process names nothing unless it describes that process."""

import shlex

import pytest
from support.dumps import Dump
from support.lab import UNKNOWN
from support.recordings import CHILD, CODE, OTHER, PID, Event, Recording, jit_process

PROGRAM = 0x40_0000


@pytest.fixture
def compiler(lab):
    """A program at a fixed address, the address of its function, and an old map that covers it."""
    library, offset = lab.native_library()
    lab.write(f"perf-{PID}.map", f"{PROGRAM + offset:x} 40 builtin\n{CODE:x} 40 old\n")
    return lambda recording: recording.map(3, PROGRAM, 0x10000, library), PROGRAM + offset


@pytest.mark.parametrize("has_other_memory", [False, True])
def test_an_old_map_is_set_aside_and_can_be_insisted_on(lab, compiler, has_other_memory):
    run, address = compiler
    recording = run(Recording().comm("cc1")).sample(20, address)
    if has_other_memory:
        recording.map(4, CODE + 4096, 4096)
    said = lab.given(recording).jitinject().said
    assert lab.leaves() == ["native"] and not list(lab.folder.glob("jitted-*"))
    assert lab.folded() == {"cc1;native": 1}
    assert f"perf-{PID}.map: set aside" in said
    assert lab.account()["counts"]["jit_samples"] == 0
    insisting = shlex.split(lab.findings()["map-set-aside"]["remedy"].split("`")[1])
    assert lab.jitinject(*insisting).said == "" and lab.leaves() == ["builtin"]


def test_what_a_process_had_before_its_exec_does_not_count(lab, compiler):
    run, address = compiler
    recording = Recording().map(0, CODE, 4096, pid=OTHER).fork(1, PID, parent=OTHER).exec(2)
    assert lab.given(run(recording).sample(20, address)).names() == ["native"]


def test_memory_for_data_is_no_jit_memory(lab, compiler):
    run, address = compiler
    recording = run(Recording()).map(4, CODE, 4096, executable=False).sample(20, address)
    assert lab.given(recording).names() == ["native"]


def test_a_map_that_describes_the_process_also_names_code_in_its_files(lab, compiler):
    run, address = compiler
    assert lab.given(run(Recording()).map(4, CODE, 4096).sample(20, address)).names() == ["builtin"]


def test_a_map_goes_to_the_life_that_it_describes(lab):
    recording = Recording().map(2, CODE, 4096).sample(10, CODE)
    recording.exec(20).map(21, CODE + 4096, 4096).sample(30, CODE)
    assert lab.given(recording, perf_map=f"{CODE:x} 40 f\n").names() == ["f", UNKNOWN]


def test_jit_memory_can_be_inherited_or_in_a_shared_file(lab):
    recording = Recording().map(2, CODE, 4096, "/dev/shm/code", shared=True).fork(10, CHILD)
    lab.write(f"perf-{CHILD}.map", f"{CODE:x} 40 f\n")
    assert lab.given(recording.sample(20, CODE, pid=CHILD)).names() == ["f"]


def test_an_old_map_does_not_hide_the_right_one(lab):
    lab.write(f"old/perf-{PID}.map", f"{PROGRAM:x} 40 old\n")
    lab.given(Recording().map(2, CODE, 4096).sample(20, CODE), perf_map=f"{CODE:x} 40 f\n")
    assert lab.jitinject("--jit-dir", "old").said == "" and lab.leaves() == ["f"]
    assert lab.findings("--jit-dir", "old")["map-set-aside"]["severity"] == "note"


def test_an_old_map_changes_no_other_advice(lab):
    lab.write(f"perf-{CHILD}.map", f"{PROGRAM:x} 40 old\n")
    lab.given(jit_process().fork(15, CHILD).sample(20, CODE, pid=CHILD), Dump().load(10, CODE, "f"))
    assert lab.account()["processes"][1]["inherits_from"] == PID
    assert lab.findings().keys() == {"map-set-aside", "stacks-stop-early"}
    lab.given(Recording().map(2, CODE, 4096, pid=CHILD).sample(20, CODE, pid=CHILD))
    assert lab.findings()["jit-support-off"]["samples"] == 1


def test_an_unannounced_dump_on_another_clock_must_describe_the_process(lab, compiler):
    run, address = compiler
    (lab / f"perf-{PID}.map").unlink()
    recording = run(Recording([Event(monotonic=False)])).sample(20, address)
    lab.given(recording, Dump().load(10, address, "builtin").load(11, CODE, "old"))
    assert lab.names() == ["native"]
    assert lab.names(*shlex.split(lab.findings()["dump-set-aside"]["remedy"].split("`")[1])) == [
        "builtin"
    ]
    assert lab.given(recording.map(4, CODE, 4096)).names() == ["builtin"]

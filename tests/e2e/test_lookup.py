"""Which name a sample gets. Every test runs with addresses moved, and with addresses kept."""

import pytest
from support import recordings as r
from support.dumps import NOP, Dump
from support.lab import OUTPUT, UNKNOWN
from support.recordings import CHILD, CODE, MS, PID, Event, Recording, jit_process


@pytest.mark.parametrize("path", ["//anon", "/memfd:doublemapper (deleted)", "[anon:v8]"])
def test_a_wider_anonymous_mapping_does_not_bury_a_load(either, path):
    recording = (
        jit_process().sample(15, CODE).map(20, CODE - 0x1000, 0x200000, path).sample(30, CODE)
    )
    assert either.given(recording, Dump().load(10, CODE, "f")).names() == ["f", "f"]


def test_a_sample_just_before_its_load_is_named(either):
    recording = jit_process().sample(MS, CODE).sample(300 * MS - 100_000, CODE)
    either.given(recording, Dump().load(300 * MS, CODE, "late"))
    assert either.names() == [UNKNOWN, "late"]
    assert either.names("--grace", "0.5s") == ["late", "late"]
    assert either.names("--grace", "50us") == [UNKNOWN, UNKNOWN]


def test_loads_with_the_same_bytes_keep_their_names(either):
    dump = Dump().load(10, CODE, "a").load(11, CODE + 64, "b")
    assert either.given(jit_process().sample(20, CODE).sample(21, CODE + 64), dump).names() == [
        "a",
        "b",
    ]


def test_a_reused_address_has_the_old_name_then_the_new(either):
    dump = Dump().load(10, CODE, "old").load(30, CODE, "new")
    assert either.given(jit_process().sample(20, CODE).sample(40, CODE), dump).names() == [
        "old",
        "new",
    ]


def test_old_code_stays_beside_a_smaller_new_load(either):
    dump = Dump().load(10, CODE, "wide", NOP * 256).load(20, CODE + 64, "inner")
    recording = (
        jit_process().sample(30, CODE + 64).sample(31, CODE).sample(32, CODE + 64, CODE + 200)
    )
    either.given(recording, dump).jitinject()
    assert either.stacks() == [["inner"], ["wide"], ["inner", "wide"]]


def test_an_identical_reload_is_one_function_but_a_namesake_is_not(either):
    dump = Dump().load(10, CODE, "f").load(30, CODE, "f").load(31, CODE + 64, "f")
    either.given(jit_process().sample(20, CODE).sample(40, CODE).sample(41, CODE + 64), dump)
    assert either.names() == ["f"] * 3
    assert len(either.symbols()) == 2


def test_moved_code_keeps_its_name_and_lines(either):
    dump = Dump().lines(CODE, (0, 7, "m.js"), (16, 8, "m.js")).load(10, CODE, "f", index=5)
    dump.move(20, CODE, CODE + 0x1000, index=5).close()
    assert either.given(jit_process().sample(30, CODE + 0x1010), dump).names() == ["f"]
    assert either.source_lines() == ["m.js:8"]


def test_a_child_inherits_until_it_execs_or_its_pid_is_reused(either):
    recording = jit_process().fork(20, CHILD).sample(30, CODE, pid=CHILD)
    recording.sample(35, CODE + 64, pid=CHILD).sample(36, CODE + 64)
    recording.exec(40, CHILD).sample(50, CODE, pid=CHILD)
    recording.fork(60, CHILD + 1).sample(70, CODE, pid=CHILD + 1)
    recording.fork(80, CHILD + 1, parent=1).sample(90, CODE, pid=CHILD + 1)
    dump = Dump().load(10, CODE, "f").load(25, CODE + 64, "after the fork")
    names = either.given(recording, dump).names()
    assert names == ["f", UNKNOWN, "after the fork", UNKNOWN, "f", UNKNOWN]


@pytest.mark.parametrize(("shared", "in_parent"), [(True, "of the child"), (False, UNKNOWN)])
def test_a_child_writes_to_its_parents_dump(either, shared, in_parent):
    recording = (
        Recording().marker().map(2, CODE, 0x1000, "/memfd:code", shared=shared).fork(10, CHILD)
    )
    recording.sample(30, CODE, pid=CHILD).sample(31, CODE)
    dump = Dump().load(20, CODE, "of the child", pid=CHILD)
    assert either.given(recording, dump).names() == ["of the child", in_parent]


def test_loads_left_by_an_earlier_process_do_not_count(either):
    recording = Recording().exec(20).marker(time=21).sample(40, CODE).sample(41, CODE + 64)
    dump = Dump().load(10, CODE, "stale").load(30, CODE + 64, "fresh")
    assert either.given(recording, dump).names() == [UNKNOWN, "fresh"]


def test_a_file_mapped_over_a_load_ends_it(either):
    library, address = either.native_library()
    recording = jit_process().sample(15, CODE + address).map(20, CODE, 0x100000, library)
    either.given(recording.sample(30, CODE + address), Dump().load(10, CODE + address, "f"))
    either.write(f"perf-{PID}.map", f"{CODE + address:x} 40 f\n")
    assert either.names() == ["f", "native"]


def test_a_load_inside_a_file_outlives_that_files_mprotect(either):
    library, address = either.native_library()
    recording = (
        Recording().marker().map(2, CODE, 0x100000, library).map(20, CODE, 0x100000, library)
    )
    either.given(recording.sample(30, CODE + address), Dump().load(10, CODE + address, "builtin"))
    assert either.names() == ["builtin"]


def test_a_chain_entry_between_two_functions_is_the_second(either):
    dump = Dump().load(10, CODE, "a").load(11, CODE + 64, "b")
    either.given(jit_process().sample(20, CODE, CODE + 64, CODE + 128), dump).jitinject()
    assert either.stacks() == [["a", "b", UNKNOWN]]


@pytest.mark.parametrize("junk", [-1, -128, -4095])
def test_junk_in_a_chain_does_not_cost_the_stack(either, junk):
    either.given(
        jit_process().sample(20, CODE, junk, CODE + 8), Dump().load(10, CODE, "f")
    ).jitinject()
    assert either.stacks() == [["f", UNKNOWN, "f"]]
    assert either.account()["counts"]["repaired_chains"] == 1


def test_only_the_user_part_of_a_kernel_sample_is_resolved(either):
    kernel = 0xFFFF_FFFF_8100_0000
    chain = [r.CONTEXT_KERNEL, kernel, r.CONTEXT_USER, CODE]
    either.given(jit_process().sample(20, kernel, mode=1, chain=chain), Dump().load(10, CODE, "f"))
    either.jitinject()
    assert either.stacks() == [[UNKNOWN, "f"]]


def test_a_fork_synthesized_at_the_end_does_not_lose_the_image(lab):
    recording = jit_process().sample(20, CODE).fork(None, PID, parent=1)
    assert lab.given(recording, Dump().load(10, CODE, "f")).names() == ["f"]


@pytest.mark.parametrize("missing", [r.TID, r.TIME, r.TID | r.TIME])
def test_samples_without_tid_or_time_give_a_sound_output(either, missing):
    recording = jit_process(events=[Event(r.USUAL & ~missing)]).sample(20, CODE).sample(21, CODE)
    either.given(recording, Dump().load(10, CODE, "f")).jitinject()
    assert either.script("-F", "ip,sym", "-G").text.split()[1::2] == ["f", "f"]


def test_an_address_that_is_left_alone_never_lands_in_the_window(lab):
    dump = Dump().load(10, CODE, "f")
    lab.given(jit_process().sample(20, CODE), dump).jitinject()
    moved = int(lab.script("-F", "ip", "-G").text, 16)
    assert lab.given(jit_process().sample(20, CODE).sample(21, moved), dump).names() == [
        "f",
        UNKNOWN,
    ]
    assert int(lab.script("-F", "ip", "-G").text.split()[1], 16) == moved


def test_addresses_are_kept_when_no_window_is_free(lab):
    recording = jit_process().map(3, 0, 1 << 47).sample(20, CODE)
    said = lab.given(recording, Dump().load(10, CODE, "f")).jitinject("-v").said
    assert "addresses kept, because no part of the address space is free" in said
    assert lab.leaves() == ["f"]


def test_rounds_are_kept_and_stay_valid(either):
    recording, dump = jit_process(), Dump()
    for step in range(1, 30):
        dump.load(step * 100, CODE, f"f{step}")
        recording.sample(step * 100 + 50, CODE).raw(r.ROUND)
    assert either.given(recording, dump).names("--grace", "0") == [
        f"f{step}" for step in range(1, 30)
    ]
    assert len(r.records_of(either.output(), r.ROUND)) == 29
    assert "out of order" not in either.perf("report", "-i", OUTPUT, "--stdio").said

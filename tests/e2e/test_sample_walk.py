"""How a record becomes a sample: its event, period and frames, whichever way perf stored them."""

import gzip
import json
import random
import re
import struct

import pytest
from support import recordings as r
from support.binaries import Library
from support.dumps import AARCH64, Dump, lettered
from support.lab import OUTPUT
from support.recordings import CHILD, CODE, MS, PID, T0, Event, jit_process, words

A, B, C = CODE, CODE + 64, CODE + 128
KERNEL = 0xFFFF_FFFF_8100_0000
BY_PERIOD = ("--weight", "period")


def add_deferred(recording, cookie, *frames, time=MS, pid=PID):
    recording.add(r.DEFERRED, words(cookie, len(frames), *frames), time, pid)


def add_kernel_sample(recording, cookie, time=MS, pid=PID):
    chain = [r.CONTEXT_KERNEL, 9, r.CONTEXT_DEFERRED, cookie]
    recording.sample(time, KERNEL, mode=1, chain=chain, pid=pid)


def test_deferred_chains_join_their_samples(lab):
    recording = jit_process()
    add_deferred(recording, 2, C)
    for cookie in (1, 1, 2, 3):
        add_kernel_sample(recording, cookie)
    add_deferred(recording, 1, A, B)
    expected = {"jit;b;a;[kernel]+0x9": 2, "jit;c;[kernel]+0x9": 1, "jit;[kernel]+0x9": 1}
    assert lab.given(recording, lettered()).folded() == expected
    lab.jitinject("--report", "injected.json")
    assert lab.account()["counts"] == json.loads((lab / "injected.json").read_text())["counts"]


def test_a_deferred_leaf_comes_once_and_is_the_ip_if_its_chain_is_lost(lab):
    recording = jit_process()
    for cookie, ip in ((1, A), (2, C)):
        recording.sample(MS, ip, chain=[r.CONTEXT_DEFERRED, cookie])
    add_deferred(recording, 1, A, B)
    assert lab.given(recording, lettered()).folded() == {"jit;b;a": 1, "jit;c": 1}


@pytest.mark.concurrent
def test_deferred_chains_are_found_anywhere_in_the_file(lab):
    recording = jit_process().fork(5, CHILD)
    start = len(recording.records)
    for cookie in range(10_000):
        add_kernel_sample(recording, cookie)
        add_deferred(recording, cookie, A if cookie % 4 else B)
        add_deferred(recording, cookie, C, pid=CHILD)  # Another thread's is no match.
    shuffled = recording.records[start:]
    random.Random(1).shuffle(shuffled)
    recording.records[start:] = shuffled
    expected = {"jit;a;[kernel]+0x9": 7500, "jit;b;[kernel]+0x9": 2500}
    assert lab.given(recording, lettered()).folded("--threads", "4") == expected


def group(inherit=False):
    """cpu-clock, with id 1, reads itself and page-faults, with id 2."""
    shape = {"fields": r.USUAL | r.ID | r.READ, "read_format": 4 | 8, "inherit": inherit}
    return jit_process(events=[Event(**shape), Event(**shape, kind=(1, 2), id=2)])


@pytest.mark.concurrent
@pytest.mark.parametrize("order", [list.reverse, random.Random(1).shuffle])
def test_counters_are_differenced_in_time_order(lab, order):
    """a takes 1 ns and no fault, and b takes 10 ns and 3 faults."""
    recording = group()
    turns = list(range(1, 6001))
    order(turns)
    for turn in turns:
        counters = {1: turn // 2 * 11 + turn % 2, 2: turn // 2 * 3}
        recording.sample(100 + turn, A if turn % 2 else B, counters=counters)
    lab.given(recording, lettered())
    assert lab.folded(*BY_PERIOD) == {"jit;a": 3000, "jit;b": 30_000}
    assert lab.folded(*BY_PERIOD, "-e", "page-faults") == {"jit;b": 9000}
    assert lab.folded("-e", "page-faults") == {"jit;b": 3000}
    assert lab.folded(*BY_PERIOD, "--time", "5000.000006100,") == {"jit;b": 10}


def test_an_inherited_counter_runs_for_each_thread_and_restarts_with_its_tid(lab):
    recording = group(inherit=True).fork(20, CHILD)
    for time, pid, ip, total in (
        (30, PID, A, 50),
        (31, CHILD, B, 70),
        (32, PID, A, 55),
        (41, CHILD, C, 3),
    ):
        recording.sample(time, ip, pid=pid, counters={1: total, 2: 0})
    lab.given(recording.fork(40, CHILD), lettered())
    assert lab.folded(*BY_PERIOD) == {"jit;a": 55, "jit;b": 70, "jit;c": 3}


def two_kinds_of_core(lab, kinds, names):
    """The nth event has n + 1 samples, in the nth function."""
    events = [Event(r.USUAL | r.IDENTIFIER, kind=kind, id=n + 1) for n, kind in enumerate(kinds)]
    recording = jit_process(events=events)
    for number in range(len(events)):
        for _ in range(number + 1):
            recording.sample(MS, CODE + 64 * number, event=number)
    return lab.given(recording.named(*names) if names else recording, lettered())


INTEL = [(0, 10 << 32), (0, 4 << 32)]


@pytest.mark.parametrize(
    ("kinds", "names"),
    [
        (INTEL, ["cpu_atom/cycles/P", "cpu_core/cycles/P"]),
        (INTEL, ["cpu_atom/cycles:u/", "cpu_core/cycles:u/"]),
        (INTEL, ["cycles", "cycles"]),
        (INTEL, ["cycles/period=1000/", "cycles/period=1000/"]),
        (INTEL, None),
        ([(7, 0x11), (8, 0x11)], ["armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"]),
    ],
)
def test_an_event_is_one_over_all_its_pmus(lab, kinds, names):
    two_kinds_of_core(lab, kinds, names)
    assert lab.folded() == lab.folded("-e", "cycles") == {"jit;a": 1, "jit;b": 2}
    assert lab.jitinject("export", "-o", "a.html").said == ""


def test_one_pmu_or_another_event_can_be_chosen(lab):
    kinds = [*INTEL, *((0, config | 1) for _, config in INTEL)]
    names = [
        f"cpu_{core}/{name}/" for name in ("cycles", "instructions") for core in ("atom", "core")
    ]
    two_kinds_of_core(lab, kinds, names)
    assert lab.folded("-e", "instructions") == {"jit;c": 3, "jit;d": 4}
    assert lab.folded("-e", "cpu_core/cycles/") == {"jit;b": 2}
    assert (
        "cycles alone. `top` and `export` take another with --event: instructions"
        in lab.jitinject("export", "-o", "a.html").said
    )
    assert "could be" in lab.jitinject("export", "-e", "cpu_core", "-o", "a.html", code=1).said


@pytest.mark.parametrize(
    ("kinds", "names"),
    [
        ([(1, 0), (1, 1)], ["cpu-clock/no-inherit/", "task-clock/no-inherit/"]),
        ([(10, 0), (11, 0)], ["ibs_op//", "ibs_fetch//"]),
        ([(10, 0x3C), (4, 0x3C)], ["cpu_atom/event=0x3c/", "cpu_core/event=0x3c/"]),
        ([INTEL[1], INTEL[1]], ["cpu_core/cycles/", "cpu_core/cycles/"]),
    ],
)
def test_events_that_only_look_alike_stay_apart(lab, kinds, names):
    assert two_kinds_of_core(lab, kinds, names).folded() == {"jit;a": 1}


def test_a_real_hybrid_recording_has_all_its_samples(lab, public):
    (path,) = (public / "quipper").glob("*hybrid*")
    theirs = lab.script("-G", "-F", "event", data=path).text.count("cycles")
    assert sum(lab.folded(path, "--no-recorded-paths", "--weight=1").values()) == theirs > 0


def on_arm():
    return jit_process(
        events=[Event(r.USUAL | r.REGS_USER, user_registers=1 << 30)], arch="aarch64"
    )


def test_the_link_register_gives_the_caller_only_while_it_is_not_saved(lab):
    made = Library(lab, "aarch64")
    recording = made.map_into(on_arm())
    leaf, middle, root = made["in_leaf"], made["in_middle"], made["in_root"]
    signed = 0x2A << 48
    recording.sample(MS, leaf, root, registers=[middle])
    recording.sample(MS, leaf, root, registers=[middle | signed])
    recording.sample(MS, leaf, middle, root, registers=[middle])
    kernel = [r.CONTEXT_KERNEL, 9, r.CONTEXT_USER, leaf, root]
    recording.sample(MS, KERNEL, mode=1, chain=kernel, registers=[middle])
    recording.sample(MS, middle, root, registers=[middle])  # The call has left it stale.
    recording.sample(MS, made["in_bare"], root, registers=[middle])  # Nothing describes this one.
    recording.sample(MS, made["middle"], registers=[root])
    names = {re.sub(r"\bin_", "", stack): n for stack, n in lab.given(recording).folded().items()}
    assert sum(lab.folded().values()) == 7 and names["jit;root;middle;leaf"] == 3
    assert set(names) == {
        "jit;root;middle;leaf",
        "jit;root;middle;leaf;[kernel]+0x9",
        "jit;root;middle",
        "jit;root;bare",
    }


def test_the_link_register_at_the_start_of_a_jit_function(lab):
    code = struct.pack("<16I", 0xA9BF7BFD, *[0xD503201F] * 15)  # stp x29, x30, [sp, #-16]!; nop
    dump = Dump(machine=AARCH64)
    for name, address in (("a", A), ("b", B), ("c", C)):
        dump.load(10, address, name, code)
    recording = on_arm().sample(MS, A, C + 8, registers=[B + 8])
    lab.given(recording.sample(MS, A + 8, C + 8, registers=[A + 8]), dump).jitinject()
    assert lab.folded() == lab.folded(OUTPUT) == {"jit;c;b;a": 1, "jit;c;a": 1}


def test_branch_call_stacks_and_samples_without_chains(lab):
    recording = jit_process(events=[Event(r.USUAL | r.BRANCH_STACK, branch_type=1 << 11)])
    recording.sample(MS, CODE + 5, branches=[(CODE + 70, CODE), (CODE + 130, CODE + 64)])
    assert lab.given(recording, lettered()).folded() == {"jit;c;b;a": 1}
    recording = jit_process(events=[Event(r.IP | r.TID | r.TIME)]).sample(MS, CODE + 64)
    assert lab.given(recording).folded() == {"jit;b": 1}


MADE_UP = 2**64 - 2**32 - T0


def with_waits(in_raw_data):
    """a runs from 1 to 10 ms. b waits 700 ms in all, and c has a wait of 2 s that ends at 20 ms."""
    fields = r.IDENTIFIER | r.IP | r.TID | r.TIME | r.PERIOD
    fields |= r.RAW if in_raw_data else r.CALLCHAIN
    events = [Event(r.USUAL | r.IDENTIFIER), Event(fields, kind=(1, 10), id=2)]
    recording = jit_process(events=events).named("cpu-clock", "offcpu-time")
    for time in range(1, 11):
        recording.sample(time * MS, A)
    if not in_raw_data:
        return recording.sample(MADE_UP, B, A, event=1)
    for time, mode, period, ip in ((20 * MS, 1, 2000 * MS, C), (MADE_UP, 2, 700 * MS, B)):
        raw = words(PID << 32 | PID, period, 3, r.CONTEXT_USER, ip, A, 1)
        recording.sample(time, 0, pid=0, event=1, mode=mode, raw=raw)
    return recording


def test_off_cpu_samples_are_read_from_their_raw_data(lab):
    lab.given(with_waits(in_raw_data=True), lettered())
    expected = {"jit;a;b": 700 * MS, "jit;a;c": 2000 * MS}
    assert lab.folded("-e", "offcpu-time", *BY_PERIOD) == expected
    lab.jitinject("--report", "injected.json")
    assert lab.folded(OUTPUT, "-e", "offcpu-time", *BY_PERIOD) == expected
    counts = lab.account()["counts"]
    assert counts == json.loads((lab / "injected.json").read_text())["counts"]
    assert counts["named"] == 12


@pytest.mark.parametrize("in_raw_data", [True, False])
def test_made_up_times_count_in_no_span(lab, in_raw_data):
    lab.given(with_waits(in_raw_data), lettered())
    assert lab.folded("--time", "0%-50%") == {"jit;a": 10 if in_raw_data else 5}
    waits = ["export", "-e", "offcpu-time"]
    assert "a;b 1" in lab.jitinject(*waits, "--weight=1", "--format", "folded", "-o", "-").text
    late = lab.jitinject(*waits, "--time", "5000.03,", "-o", "a.html", code=1)
    assert "--time leaves out" in late.said

    lab.jitinject(*waits, "-o", "a.pprof")
    listing = lab.pprof("-raw", "a.pprof")
    assert "Duration" not in listing and "offcpu-time/nanoseconds" in listing
    capture = lab.jitinject(*waits, "--format", "syscap", "-o", "-").stdout
    end = T0 + (20 if in_raw_data else 10) * MS
    assert struct.unpack_from("<QQ", capture, 72) == (end, end + 1)


def test_a_stack_that_cannot_be_unwound_gives_its_sampled_frame(lab):
    event = Event(r.USUAL | r.REGS_USER | r.STACK_USER, user_registers=0b111)  # pc, ra and sp
    recording = jit_process(events=[event], arch="riscv64")
    user = {"registers": [B, A, 0x7000], "stack": words(A)}
    recording.sample(MS, B, chain=[], **user)
    recording.sample(MS, KERNEL, mode=1, chain=[r.CONTEXT_KERNEL, 9], **user)
    assert lab.given(recording, lettered()).folded() == {"jit;b": 1, "jit;b;[kernel]+0x9": 1}
    assert "only stacks of x86-64" in lab.jitinject("export", "-o", "a.html").said
    assert "machine-not-unwound" in lab.findings()
    assert lab.jitinject().said == ""


@pytest.mark.unsanitized
def test_export_takes_the_recordings_of_other_projects_that_inject_takes(lab, public):
    exported = 0
    for path in sorted(public.glob("*/*.data")):
        lab.jitinject(path, "--no-recorded-paths", "--report", "injected.json")
        counts = json.loads((lab / "injected.json").read_text())["counts"]
        if counts["samples"]:
            arguments = ["--no-recorded-paths", "-o", "a.folded", "--report", "-"]
            assert json.loads(lab.jitinject("export", path, *arguments).text)["counts"] == counts
            exported += 1
    assert exported > 15


@pytest.mark.parametrize("kind", ["pprof", "folded", "html", "syscap"])
def test_focus_leaves_no_other_name_in_the_output(lab, kind):
    dump = Dump().load(10, A, "wanted").load(10, C, "its_caller").load(10, C + 64, "secret_leaf")
    dump.lines(B, (0, 1, "secret.js")).load(10, B, "secret_function")
    recording = jit_process().fork(20, CHILD).comm("secret_thread", 30, CHILD)
    recording.map(3, 0x400000, 4096, "/gone/secret.so")
    recording.sample(MS, B, 0x400010, C + 1, pid=CHILD).sample(MS, C + 64, A + 1, C + 1)
    selection = ["--focus", "wanted", "--drop-leaf", "1", "--format", kind]
    output = lab.given(recording, dump).jitinject("export", *selection, "-o", "-").stdout
    text = gzip.decompress(output) if kind == "pprof" else output
    assert b"wanted" in text and b"its_caller" in text and b"secret" not in text


def test_a_function_with_many_lines_has_each_right(lab):
    """It has more sites than one task of the naming takes."""
    count = 20_000
    dump = Dump().lines(CODE, *((4 * n, n + 1, "a.js") for n in range(count)))
    recording = jit_process()
    for number in range(count):
        recording.sample(MS, CODE + 4 * number)
    lab.given(recording, dump.load(10, CODE, "giant", bytes(4 * count)))
    lab.jitinject("export", "-o", "a.pprof")
    lines = re.findall(r"giant a\.js:(\d+)", lab.pprof("-raw", "a.pprof"))
    assert sorted(map(int, lines)) == list(range(1, count + 1))

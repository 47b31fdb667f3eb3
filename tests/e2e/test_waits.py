"""--off-cpu and --wall, on made-up recordings whose times are exact."""

import json
import re
import struct
from collections import Counter

import pytest
from support import recordings as r
from support.dumps import Dump, lettered
from support.lab import OUTPUT
from support.recordings import CHILD, CODE, MS, PID, Event, jit_process, words
from support.seeds import tracing_data
from test_sample_walk import with_waits

A, B, C = CODE + 8, CODE + 72, CODE + 136
FIELDS = r.USUAL | r.IDENTIFIER | r.CPU
SWITCH, OUT, PREEMPT = 14, 1 << 13, 1 << 14
RUNNABLE, SLEEPING, DEAD = 0x100, 1, 0x20


class Switching:
    """Times are in milliseconds. CHILD is a second thread."""

    def __init__(self, event="context-switches", has_records=True):
        kind = (2, 9) if event.startswith("sched") else (1, 3)
        events = [Event(FIELDS), Event(FIELDS | r.RAW, kind=kind, id=2)]
        fields = [
            ("pid_t prev_pid", 8, 4, 1),
            ("pid_t next_pid", 12, 4, 1),
            ("long prev_state", 16, 8, 1),
        ]
        self.made = jit_process(events=events, features={1: tracing_data(fields)})
        self.made.named("cpu-clock", event).thread(20, CHILD)
        self.has_records = has_records

    def leave(self, time, *stack, state=SLEEPING, pid=PID, to=0):
        raw = bytes(8) + struct.pack("<iiq", pid, to, state)
        self.made.sample(time * MS, *stack, pid=pid, event=1, raw=raw)
        if self.has_records:
            self.made.add(SWITCH, b"", time * MS, pid, OUT | PREEMPT * (state == RUNNABLE))
        return self

    def resume(self, time, pid=PID):
        if not self.has_records:
            return self.leave(time, 0x999, state=RUNNABLE, pid=0, to=pid)
        self.made.add(SWITCH, b"", time * MS, pid)
        return self

    def run(self, time, *stack, pid=PID):
        self.made.sample(time * MS, *stack, pid=pid, period=MS)
        return self

    def given_to(self, lab):
        return lab.given(self.made, lettered())


def waits(lab, *flags):
    return {stack: weight / MS for stack, weight in lab.folded(*flags).items()}


def usual(**options):
    made = Switching(**options).run(1, A).run(2, A).leave(10, B, A).resume(90)
    for start in range(100, 140, 2):
        made.leave(start, C, A).resume(start + 1)
    return made.leave(150, A, state=RUNNABLE).resume(157).run(160, C, A)


USUAL = {"jit;a;b;[blocked]": 80, "jit;a;c;[blocked]": 20, "jit;a;[preempted]": 7}
SOURCES = [
    {},
    {"event": "sched:sched_switch"},
    {"event": "sched:sched_switch", "has_records": False},
]


@pytest.mark.concurrent
@pytest.mark.parametrize("source", SOURCES)
def test_each_source_gives_the_same_times(lab, source):
    usual(**source).given_to(lab).jitinject()
    assert waits(lab, "--off-cpu") == waits(lab, "--off-cpu", OUTPUT) == USUAL
    assert waits(lab, "--wall") == USUAL | {"jit;a": 2, "jit;a;c": 1}
    assert not lab.jitinject("top", "--wall").said


def test_the_order_of_the_records_does_not_matter(lab):
    made = usual()
    made.made.records[4:] = made.made.records[4:][::2] + made.made.records[4:][1::2]
    assert waits(made.given_to(lab), "--off-cpu") == USUAL


@pytest.mark.parametrize("in_raw_data", [True, False])
def test_perfs_own_off_cpu_samples(lab, in_raw_data):
    lab.given(with_waits(in_raw_data), lettered())
    expected = {"jit;a;b;[blocked]": 700, "jit;a;c;[blocked]": 2000}
    assert waits(lab, "--off-cpu") == (
        expected if in_raw_data else {"jit;a;b;[blocked]": 1000 / MS}
    )
    if in_raw_data:
        assert waits(lab, "--off-cpu", "--time", "5000.015,") == {"jit;a;c;[blocked]": 5}


@pytest.mark.parametrize("source", SOURCES)
def test_a_wait_is_clipped_at_the_end_and_at_a_range(lab, source):
    Switching(**source).leave(10, A).resume(50).leave(60, B).run(100, C, pid=CHILD).given_to(lab)
    assert waits(lab, "--off-cpu") == {"jit;a;[blocked]": 40, "jit;b;[blocked]": 40}
    ranges = "5000.02,5000.03 5000.025,5000.07"
    clipped = waits(lab, "--off-cpu", "--time", ranges)
    assert {stack: round(time) for stack, time in clipped.items()} == {
        "jit;a;[blocked]": 30,
        "jit;b;[blocked]": 10,
    }


def test_a_wait_is_clipped_where_records_were_lost(lab):
    made = Switching().leave(10, A).run(30, C, pid=CHILD)
    made.made.add(r.LOST, words(1, 5), 70 * MS, PID)
    made.resume(90).leave(100, B).resume(110).given_to(lab)
    assert waits(lab, "--off-cpu") == {"jit;a;[blocked]": 20, "jit;b;[blocked]": 10}
    assert "1 wait cut short" in lab.jitinject("top", "--off-cpu").said


def test_no_wait_is_invented(lab):
    made = Switching().leave(10, A).leave(50, B).resume(60)  # The first return is missing.
    made.made.exit(70 * MS, CHILD)
    made.leave(71, C, pid=CHILD).run(500, A).given_to(lab)
    assert waits(lab, "--off-cpu") == {"jit;b;[blocked]": 10}
    assert "1 wait left out" in lab.jitinject("top", "--off-cpu").said

    made = Switching("sched:sched_switch", has_records=False).leave(10, B).resume(20)
    made.leave(30, C, pid=CHILD, state=DEAD).run(500, A).given_to(lab)
    assert waits(lab, "--off-cpu") == {"jit;b;[blocked]": 10}


def test_switches_without_samples_are_said(lab):
    made = usual()
    for time in range(200, 220, 2):
        made.made.add(SWITCH, b"", time * MS, PID, OUT).add(SWITCH, b"", (time + 1) * MS, PID)
    assert (
        "10 waits left out for lack of a sample"
        in made.given_to(lab).jitinject("top", "--off-cpu").said
    )


@pytest.mark.parametrize(
    ("made", "flag"),
    [
        (Switching().run(1, A), "--off-cpu"),
        (Switching(has_records=False).leave(1, A), "--off-cpu"),
        (
            Switching("sched:sched_switch", has_records=False)
            .leave(1, A, to=99)
            .leave(9, A, to=99),
            "--off-cpu",
        ),
        (Switching().leave(1, A).resume(2), "--wall"),
    ],
)
def test_without_the_events_the_command_is_given(lab, made, flag):
    assert (
        f"`jitinject record {flag} -- COMMAND`"
        in made.given_to(lab).jitinject("top", flag, code=1).said
    )


def test_counts_of_switches_are_not_time(lab):
    usual().given_to(lab)
    for command in (["top"], ["export", "-o", "a.folded"]):
        assert "counts are not time" in lab.jitinject(*command, "-e", "context-switches").said
    for flags in (["--wall"], ["--weight=period"], ["--format=syscap"]):
        lab.jitinject("export", "--off-cpu", "-o", "a.folded", *flags, code=2)


def with_idle_thread(wait=80, idle=900):
    made = Switching().leave(1, 0x999, pid=CHILD).resume(2).leave(10, 0x999, B, A).resume(10 + wait)
    return made.leave(300, C, A).resume(400).resume(idle, pid=CHILD)


def test_busy_threads_come_first(lab):
    with_idle_thread().given_to(lab)
    top = lab.top("--off-cpu")
    assert [(thread["tid"], thread["idle"]) for thread in top["threads"]] == [
        (PID, False),
        (CHILD, True),
    ]
    assert [
        (row["name"], row["self"] // MS, row["total"] // MS, row["tid"]) for row in top["functions"]
    ] == [
        ("c", 100, 100, PID),
        ("b", 80, 80, PID),
        ("a", 0, 180, PID),
        ("[unknown]", 0, 80, PID),
        ("[unknown]", 899, 899, CHILD),
    ]
    assert [stack.split(";")[0] for stack in lab.folded("--off-cpu")] == [
        f"jit/{PID}",
        f"jit/{PID}",
        f"jit/{CHILD}",
    ]
    text = lab.jitinject("top", "--off-cpu").text
    assert f"jit/{CHILD}" not in text and "1 thread not shown" in text
    assert f"jit/{CHILD}" in lab.jitinject("top", "--off-cpu", "-n", "0").text

    lab.jitinject("export", "--off-cpu", "-o", "a.pb.gz")
    assert lab.top("a.pb.gz") == lab.top("a.pb.gz", "--off-cpu") == top
    assert "different weights" in lab.jitinject("top", "a.pb.gz", "--wall", code=1).said
    assert re.search(r"state: Total 1.1s\n.* blocked", lab.pprof("-tags", "a.pb.gz"))


def test_diff_blames_the_function_that_waits_longer(lab):
    for name, made in (
        ("base", with_idle_thread()),
        ("idler", with_idle_thread(idle=5000)),
        ("slow", with_idle_thread(200)),
    ):
        made.given_to(lab).jitinject("export", "--off-cpu", "-o", f"{name}.pb.gz")
    assert not lab.diff("base.pb.gz", "idler.pb.gz", "--fail-above", "3")["regressed"]
    result = lab.diff("base.pb.gz", "perf.data", "--off-cpu", "--fail-above", "3", code=3)
    assert [
        (row["name"], row["change"] / MS) for row in result["functions"] if row["regressed"]
    ] == [("b", 120)]


def test_a_system_wide_recording_agrees_with_another_decoder(lab, public):
    folder = public / "tracepoints"
    lines = (folder / "perf.data.linux.json").read_bytes().splitlines()
    switches = [
        json.loads(line.rstrip(b", ]")) for line in lines if b'"sched:sched_switch"' in line
    ]
    left, theirs = {}, Counter()
    for switch in sorted(switches, key=lambda switch: switch["meta"]["time"]):
        hours, minutes, seconds, nanoseconds = map(
            int, re.findall(r"\d+", switch["meta"]["time"])[3:]
        )
        time = (hours * 3600 + minutes * 60 + seconds) * 10**9 + nanoseconds
        if switch["meta"]["tid"]:
            left[int(switch["prev_pid"], 16)] = time
        if (tid := int(switch["next_pid"], 16)) in left:
            theirs[tid] += time - left.pop(tid)
    ours = Counter()
    for stack, time in lab.folded(folder / "perf.data", "--off-cpu", "--label=prev_pid").items():
        ours[int(re.search(r"prev_pid=(\d+)", stack)[1])] += time

    # Those that were still waiting at the end have more.
    assert all(ours[tid] >= time for tid, time in theirs.items())
    assert all(ours[tid] == theirs[tid] for tid in theirs.keys() - left.keys())
    assert len(theirs) > 3


def test_a_thread_is_idle_in_all_runs_or_in_none(lab):
    """In a process without JIT code, the second thread runs for about a tenth of the main thread's time."""

    def record(name, child_runs):
        made = Switching().resume(1).resume(1, pid=CHILD)
        made.leave(1 + child_runs, 0x999, pid=CHILD).leave(1001, 0x998).resume(1100)
        made.resume(1200, pid=CHILD).given_to(lab)
        (lab / "perf.data").rename(lab / name)
        return [thread["idle"] for thread in lab.top(name, "--off-cpu")["threads"]]

    assert record("base.data", 99) == [False, True] and record("new.data", 101) == [False, False]
    compared = lab.diff("base.data", "new.data", "--off-cpu", "--fail-above", "10")
    assert (compared["base"]["total"], compared["new"]["total"]) == (1199 * MS, 1197 * MS)
    assert lab.diff("base.data", "base.data", "--off-cpu")["base"]["total"] == 99 * MS


def test_waits_are_not_scaled_by_the_machines_speed(lab):
    """The new runs are on a machine that is much faster in some turns and much slower in others."""
    inputs = []
    for number, (running, waiting) in enumerate(
        zip((600, 1000, 1400) * 2, (112, 106, 107, 264, 257, 257), strict=True)
    ):
        made = Switching()
        for time in range(running):
            made.run(1 + time, (A, C)[time % 2])
        made.leave(running + 1, B).resume(running + 1 + waiting).given_to(lab)
        inputs.append(f"{number}.pb.gz")
        lab.jitinject("export", "--wall", "-o", inputs[-1])
    said = lab.jitinject("diff", *inputs[:3], "--to", *inputs[3:], "--fail-above=3", code=3).said
    assert re.findall(r"(\w+) regressed.*, in (\w+)", said) == [("b", "waiting")]


def test_a_jvms_threads_are_known_though_they_began_under_other_names(lab):
    made, program = Switching(), CHILD + 1
    made.made.comm("sh", 30).thread(40, program)
    made.run(1, 0x999).made.exec(2 * MS, name="java").marker(time=2 * MS + 1)
    made.made.map(2 * MS + 2, 0x400000, 0x1000, "/gone/libjvm.so").comm("VM Thread", 3 * MS, CHILD)
    made.run(4, 0x400008, pid=CHILD).made.comm("GC Thread#1", 5 * MS, CHILD)
    made.run(6, 0x400008, pid=CHILD).leave(7, 0x400008).resume(900)
    made.made.map(8 * MS, CODE, 0x1000)
    made.run(9, A, pid=program)
    lab.given(made.made, Dump().load(8 * MS + 1, CODE, "void Shop.run()"))
    top = lab.top("--wall")
    assert [thread["tid"] for thread in top["threads"] if not thread["idle"]] == [program]
    assert [row["cost"] for row in top["functions"] if row["name"] == "[GC threads]"] == [2 * MS]


def test_a_longer_wait_has_not_moved_from_code_that_ran(lab):
    for name, running, waiting in (("base", 900, 10), ("new", 300, 610)):
        made = Switching()
        for time in range(running + 1000):
            made.run(1 + time, *((B, A) if time < running else (C,)))
        made.leave(2000, A).resume(2000 + waiting).given_to(lab)
        lab.jitinject("export", "--wall", "-o", f"{name}.pb.gz")
    said = lab.jitinject("diff", "base.pb.gz", "new.pb.gz", "--fail-above=3", code=3).said
    assert re.findall(r"(\w+) regressed.*, in (\w+)", said) == [("a", "waiting")]

"""Stack dumps that are unwound as they arrive. The same bytes in a plain file are the judge."""

import contextlib
import copy
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import recordings as r
from support.binaries import BASE, Library
from support.dumps import Dump, eh_frame
from support.lab import JITINJECT, OUTPUT, PERF, need, need_to_record
from support.recordings import CHILD, CODE, MS, PID, words
from test_unwind import DUMPED, SP, below_middle, chains, dump_sample, process_with, usual

MB = 1 << 20
PADDING = [0] * 7500  # words, which make a sample of 60 KB
DUMP = f"jit-{PID}.dump"


class Run:
    """jitinject, and the pipe to it."""

    def __init__(self, lab, *arguments, fifo=None):
        command = ["env", "--default-signal", JITINJECT, *arguments]
        self.process = subprocess.Popen(
            command, cwd=lab.folder, env=lab.env, stdin=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self.pipe = fifo.open("wb") if fifo else self.process.stdin
        self.proc, self.written = Path(f"/proc/{self.process.pid}"), None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def send(self, data):
        self.pipe.write(data)
        self.pipe.flush()

    def status(self, field):
        return re.search(rf"{field}:\s+(\w+)", (self.proc / "status").read_text())[1]

    def interrupt(self):
        """Returns once the signal has arrived, since two that are pending count as one."""
        self.process.send_signal(signal.SIGINT)
        while self.process.poll() is None and int(self.status("ShdPnd"), 16):
            time.sleep(0.01)

    def has_spooled(self, data):
        for link in (self.proc / "fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if "/jitinject." in os.readlink(link) and data in link.read_bytes():
                    return True
        return False

    def send_until_spooled(self, filler, data):
        for _ in range(2000 * MB // len(filler)):
            self.send(filler)
            if self.has_spooled(data):
                return
        pytest.fail("the stack was never walked")

    def finish(self, code=0):
        """Returns what it said."""
        self.pipe.close()
        self.process.stdin = None
        said = self.process.stderr.read().decode()
        os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOWAIT)
        self.written = int(re.search(r"wchar: (\d+)", (self.proc / "io").read_text())[1])
        assert self.process.wait() == code, said
        return said


def whole_stack(made):
    return [0, *below_middle(made), *PADDING]


def filler(made):
    """About 4 MB of samples in native code, in rounds."""
    recording = process_with(made)
    recording.records.clear()
    for _ in range(70):
        dump_sample(recording, made["in_leaf"], whole_stack(made), time=2 * MS).raw(r.ROUND)
    return b"".join(recording.records)


def in_jit_code(made, recording, **extra):
    """Its frame pointer leads past `middle`, so only unwind data gives the whole stack."""
    stack = [0, made["in_middle"], 0, 0, 0, made["in_root"], *PADDING]
    return dump_sample(recording, CODE + 9, stack, second=SP + 32, **extra)


def with_unwind_data():
    return Dump().unwind(eh_frame(64, b"\x0e\x10")).load(10, CODE, "jitted")


def by_unwind_data(made):
    return [r.CONTEXT_USER, CODE + 9, made["in_middle"] - 1, made["in_root"] - 1]


def by_frame_pointer(made):
    return [r.CONTEXT_USER, CODE + 9, made["in_root"] - 1]


def busy_recording(made):
    """Over 30 MB. Each round has a new process, and the next round tells what it had mapped."""
    recording = process_with(made, DUMPED | r.DATA_SRC)
    recording.map(4, BASE + 0x100000, 4096, "/gone/missing.so")
    for number in range(130):
        now, pid = (number + 1) * MS, PID + 1 + number
        for sampled in (PID, pid, pid):
            dump_sample(recording, made["in_leaf"], whole_stack(made), time=now + 9, pid=sampled)
        in_jit_code(made, recording, time=now + 10)
        dump_sample(recording, made["in_leaf"], [0, made["in_middle"], 0], time=now + 11)
        dump_sample(recording, made["in_bare"], [0] * 8, second=12345, time=now + 12)
        dump_sample(recording, BASE + 0x100000, [0] * 8, time=now + 13)
        dump_sample(recording, CODE + 900, [0] * 8, time=now + 14)
        dump_sample(recording, made["in_leaf"], [], time=now + 15, chain=[r.CONTEXT_USER, BASE, 5])
        recording.sample(now + 16, 2**64 - 4096, chain=[], mode=1)
        recording.raw(r.ROUND).fork(now, pid)
        if number % 2:
            recording.exec(now + 1, pid).map(now + 2, BASE, 0x10000, made.path, pid)
    return recording


def as_with_z(lab, recording):
    packed = lab.run("zstd", "-c", input=b"".join(recording.records)).stdout
    recording = copy.copy(recording)
    recording.features = recording.features | {27: words(1 << 32, 1, 1 << 20)[:20]}
    recording.records = [
        r.record(r.COMPRESSED, packed[at : at + 1000]) for at in range(0, len(packed), 1000)
    ]
    return recording


def results(lab, name, data=b""):
    """All that injecting and exporting say and write, and the most bytes that either wrote."""
    found, written = [], 0
    for command in (
        ["--unwind", "--no-compress", name, "-o", "out"],
        ["export", name, "--mark-cut", "--format", "folded", "-o", "out"],
        ["export", name, "--pid", str(PID), "--format", "folded", "-o", "out"],
    ):
        with Run(lab, *command, "--report", "report.json") as run:
            run.send(data)
            said = run.finish()
        report = (lab / "report.json").read_text()
        texts = [re.sub(f"standard input|{re.escape(name)}", "X", text) for text in (said, report)]
        found.append([(lab / "out").read_bytes(), *texts])
        written = max(written, run.written)
    return found, written


def results_from_plain_file(lab, data):
    lab.write("plain.data", data)
    return results(lab, "plain.data")[0]


@pytest.mark.parametrize(
    "form",
    [
        pytest.param("pipe", marks=pytest.mark.concurrent),
        *("-z pipe", "-z file", "gzip pipe", "gzip file", "zstd file", "xz file"),
    ],
)
def test_each_form_gives_what_a_plain_file_does_and_is_not_spooled(lab, form):
    recording = busy_recording(Library(lab))
    lab.write(DUMP, with_unwind_data())
    packer, _, container = form.rpartition(" ")
    serialise = r.Recording.as_pipe if container == "pipe" else r.Recording.as_file
    data = plain = serialise(recording)
    if packer == "-z":
        data = serialise(as_with_z(lab, recording))
    elif packer:
        data = lab.run(packer, "-1c", input=plain).stdout

    lab.write("packed.data", data)
    name, piped = ("/dev/stdin", data) if container == "pipe" else ("packed.data", b"")
    found, written = results(lab, name, piped)
    assert found == results_from_plain_file(lab, plain)
    assert written < len(plain) / 10
    assert json.loads(found[0][2])["unwinding"]["root"] == 4 * 130
    assert b"[cut]" in found[1][0]


def test_file_format_in_a_pipe_is_unwound_once_its_build_ids_have_come(lab):
    made = Library(lab)
    data = usual(made).as_file()
    Library(lab, link=["--build-id=0x1234"])
    found, _ = results(lab, "/dev/stdin", data)
    assert found == results_from_plain_file(lab, data)
    assert "another build" in found[0][1]


@pytest.mark.concurrent
def test_without_rounds_any_record_may_still_come(lab):
    made = Library(lab)
    recording = process_with(made)
    mapping = recording.records.pop()
    for _ in range(1300):
        dump_sample(recording, made["in_leaf"], whole_stack(made))
    with Run(lab, "-", "--unwind") as run:
        run.send(recording.as_pipe() + mapping)
        run.finish()
    assert [len(chain) for chain in chains(lab)] == [4] * 1300
    assert run.written < 8 * MB


@pytest.mark.concurrent
@pytest.mark.parametrize("at_first", ["missing", "empty", "cut", "other code"])
def test_a_stack_waits_for_its_code_and_no_longer(lab, at_first):
    made, dump = Library(lab), Dump()
    if at_first == "other code":
        dump.unwind(eh_frame(64, b"")).load(5, CODE + 64, "other")
    known = len(bytes(dump))
    whole = bytes(dump) + bytes(with_unwind_data())[40:]
    if at_first != "missing":
        lab.write(DUMP, whole[: {"empty": 0, "cut": -9, "other code": known}[at_first]])

    with Run(lab, "-", "--unwind", "--keep-addresses") as run:
        run.send(in_jit_code(made, process_with(made)).as_pipe())
        run.send_until_spooled(filler(made), words(r.CONTEXT_USER, made["in_leaf"]))
        assert not run.has_spooled(words(*by_frame_pointer(made)))
        lab.write(DUMP, whole)
        run.send_until_spooled(filler(made), words(*by_unwind_data(made)))
        run.finish()
    assert chains(lab)[0] == by_unwind_data(made)


def test_a_child_waits_for_its_parents_dump(lab):
    made = Library(lab)
    recording = in_jit_code(made, process_with(made).fork(20, CHILD), pid=CHILD)
    with Run(lab, "-", "--unwind", "--keep-addresses") as run:
        run.send(recording.as_pipe())
        run.send_until_spooled(filler(made), words(r.CONTEXT_USER, made["in_leaf"]))
        lab.write(DUMP, with_unwind_data())
        run.finish()
    assert chains(lab)[0] == by_unwind_data(made)


@pytest.mark.parametrize(
    "dump",
    [
        Dump().load(5, CODE + 64, "frame pointer"),
        Dump(pad=0xDEADBEEF).unwind(eh_frame(64, b"")).load(5, CODE + 64, "optimised by V8"),
        Dump().unwind(eh_frame(64, b"")).load(500 * MS, CODE + 64, "long after the sample"),
    ],
)
def test_nothing_waits_for_a_dump_that_will_bring_no_unwind_data(lab, dump):
    made = Library(lab)
    lab.write(DUMP, dump)
    with Run(lab, "-", "--unwind") as run:
        run.send(in_jit_code(made, process_with(made)).as_pipe())
        run.send_until_spooled(filler(made), words(*by_frame_pointer(made)))
        lab.write(DUMP, bytes(dump) + bytes(Dump().load(10, CODE, "late"))[40:])
        run.finish()
    assert lab.stacks()[0] == ["late", "root"]


def test_a_perf_map_that_is_written_at_exit_names_the_frames(lab):
    made = Library(lab)
    recording = in_jit_code(made, process_with(made))
    del recording.records[1]  # the marker
    with Run(lab, "export", "-", "-o", "out.folded") as run:
        run.send(recording.as_pipe())
        run.send_until_spooled(filler(made), words(*by_frame_pointer(made)[1:]))
        lab.write(f"perf-{PID}.map", f"{CODE:x} 40 mapped\n")
        run.finish()
    assert "jit;root;mapped 1\n" in (lab / "out.folded").read_text()


@pytest.mark.unsanitized
def test_stacks_whose_dump_never_comes_take_little_room_and_are_walked_at_the_end(lab):
    made = Library(lab)
    recording = process_with(made)
    with Run(lab, "-", "--unwind") as run:
        run.send(recording.as_pipe())
        sample = in_jit_code(made, recording).records[-1] + r.record(r.ROUND)
        for _ in range(100):
            run.send(sample * 100)
        assert int(run.status("VmHWM")) < 200 * 1024
        assert "was not found" in run.finish()
    assert chains(lab) == [by_frame_pointer(made)] * 10_000
    assert run.written < 60 * MB


def test_a_dump_may_be_named_before_its_process_starts_or_be_a_pipe(lab):
    made = Library(lab)
    late = process_with(made)
    late.records.clear()
    in_jit_code(made, late.fork(3 * MS, CHILD), time=4 * MS, pid=CHILD)
    lab.write("in", process_with(made).as_pipe() + filler(made) * 8 + b"".join(late.records))
    lab.write("named.dump", Dump(7).unwind(eh_frame(64, b"\x0e\x10")).load(3 * MS, CODE, "f"))
    for dump in ("named.dump", "<(cat named.dump)"):
        lab.run(
            "bash", "-c", f"cat in | {JITINJECT} - --unwind --keep-addresses --dump {dump}:{CHILD}"
        )
        assert chains(lab)[-1] == by_unwind_data(made)


def test_a_library_that_is_written_to_meanwhile_is_read_again(lab):
    made = Library(lab)
    with Run(lab, "-", "--unwind") as run:
        run.send(process_with(made).as_pipe())
        run.send_until_spooled(filler(made), words(r.CONTEXT_USER, made["in_leaf"]))
        made.path.write_bytes(made.path.read_bytes() + b"more")
        run.send(filler(made) * 20)
        run.finish()
    assert {len(chain) for chain in chains(lab)} == {4}


def test_samples_without_times_go_by_their_order(lab):
    made = Library(lab)
    recording = process_with(made, DUMPED & ~r.TIME)
    for _ in range(300):
        dump_sample(recording, made["in_leaf"], whole_stack(made)).exec(1)
        dump_sample(recording, made["in_leaf"], whole_stack(made)).map(2, BASE, 0x10000, made.path)
    found, _ = results(lab, "/dev/stdin", recording.as_pipe())
    assert found == results_from_plain_file(lab, recording.as_pipe())
    assert json.loads(found[0][2])["unwinding"]["root"] == 300


def test_a_cut_stream_gives_its_whole_samples(lab):
    data = busy_recording(Library(lab)).as_pipe()[: 3 * MB]
    found, _ = results(lab, "/dev/stdin", data)
    assert found == results_from_plain_file(lab, data)
    assert "X is cut short" in found[0][1]


@pytest.mark.parametrize("damage", [bytes(8), r.record(r.SAMPLE, words(*[9] * 5))])
def test_damage_is_reported_at_its_offset_without_waiting_for_the_end(lab, damage):
    made = Library(lab)
    front = process_with(made).as_pipe() + filler(made)
    before = lab.files()
    with Run(lab, "-", "--unwind") as run:
        with contextlib.suppress(BrokenPipeError):
            os.write(run.pipe.fileno(), front + damage + filler(made))
        assert run.process.wait() == 1
        assert f"standard input: at offset {len(front)}: " in run.process.stderr.read().decode()
    assert lab.files() == before


@pytest.mark.parametrize("command", [[], ["--unwind"], ["export", "--format", "folded"]])
@pytest.mark.parametrize("name", ["-", "fifo"])
def test_the_first_interrupt_waits_for_the_end_of_a_pipe(lab, command, name):
    made = Library(lab)
    os.mkfifo(lab / "fifo")
    parts = [process_with(made).as_pipe() + filler(made), filler(made)]
    lab.write("plain.data", b"".join(parts))
    lab.jitinject(*command, "plain.data", "-o", "expected")
    with Run(lab, *command, name, "-o", OUTPUT, fifo=lab / name if name == "fifo" else None) as run:
        run.send(parts[0])
        run.interrupt()
        run.send(parts[1])
        run.finish()
    assert lab.output() == (lab / "expected").read_bytes()


@pytest.mark.parametrize("command", [[], ["--unwind"]])
def test_the_second_interrupt_stops_at_once_and_leaves_nothing(lab, command):
    made = Library(lab)
    before = lab.files()
    with Run(lab, "-", *command) as run:
        run.send(process_with(made).as_pipe() + filler(made))
        run.interrupt()
        run.interrupt()
        assert run.process.wait() == -signal.SIGINT
    assert lab.files() == before


PYTHON = """\
import time
def leaf(): return sum(range(1000))
def top():
    end = time.process_time() + 1.2
    while time.process_time() < end: leaf()
top()
"""
JAVASCRIPT = """\
function leaf(x) { for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0; return x; }
for (let x = 0; process.cpuUsage().user < 1.2e6;) x = leaf(x);
"""
PROGRAMS = {
    "python3.14": (["-X", "perf_jit"], PYTHON, "py::leaf"),
    "node": (["--perf-prof", "--interpreted-frames-native-stack"], JAVASCRIPT, "leaf"),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("runtime", list(PROGRAMS))
def test_a_live_runtime_that_buffers_its_dump(lab, runtime):
    need(runtime)
    flags, source, hot = PROGRAMS[runtime]
    lab.write("program", source)
    need_to_record()
    record = f"{PERF} record -q -N --no-bpf-event -k mono -F 3000 -m 2048 --call-graph dwarf,16384"
    lab.run(
        "bash",
        "-c",
        f"set -o pipefail; {record} -o - {runtime} {' '.join(flags)} program | tee piped | "
        f"{JITINJECT} - --unwind --keep-addresses --report report.json",
    )
    streamed = r.records_of(lab.output(), r.SAMPLE)
    assert sum(any(hot in name for name in stack) for stack in lab.stacks()) > len(streamed) / 2
    lab.jitinject("piped", "--unwind", "--keep-addresses")
    for process in json.loads((lab / "report.json").read_text())["processes"]:
        for source in process["sources"]:
            Path(source["path"]).unlink()
    pairs = zip(streamed, r.records_of(lab.output(), r.SAMPLE), strict=True)
    assert sum(ours == theirs for ours, theirs in pairs) >= 0.99 * len(streamed)

"""Inputs that repeat one thing many times get the right names, within a cap on memory.

`scripts/benchmark scale` measures how their time grows.
"""

import gzip
import json
import re
import subprocess
from pathlib import Path

import pytest
from support import recordings as r
from support.dumps import NOP, Dump
from support.lab import JITINJECT, UNKNOWN
from support.recordings import CHILD, CODE, OTHER, PID, Recording, jit_process


def peak_mb(lab, *arguments):
    lab.run("time", "-f", "%M", "-o", lab.home / "peak", JITINJECT, *arguments, "--threads", "2")
    return int((lab.home / "peak").read_text()) >> 10


def lives(count, recording):
    dump = Dump()
    for life in range(count):
        birth = 1000 * (life + 1)
        recording.fork(birth, PID, parent=1).exec(birth + 1).marker(time=birth + 2, inode=7)
        for number in range(life % 2, 50):
            dump.load(birth + 10 + number, CODE + 64 * number, f"f{number} of {life}")
        recording.sample(birth + 100, CODE + 64, CODE)
    return recording, dump


@pytest.mark.parametrize("trace", [False, True])
def test_each_life_of_a_pid_gets_its_own_part_of_one_dump(either, trace):
    recording, dump = lives(6, Recording([r.Event(r.USUAL | r.AUX * trace)]))
    either.given(recording, dump).jitinject()
    # An odd life loads nothing at the second address, though the lives before and after it do.
    assert either.stacks() == [
        [f"f1 of {life}", UNKNOWN if life % 2 else f"f0 of {life}"] for life in range(6)
    ]


@pytest.mark.unsanitized
def test_a_dump_is_held_once_for_all_lives(lab):
    assert peak_mb(lab.given(*lives(1000, Recording()))) < 60
    assert [stack[0] for stack in lab.stacks()] == [f"f1 of {life}" for life in range(1000)]


@pytest.mark.unsanitized
def test_a_dump_is_held_once_for_all_workers(lab):
    recording, dump = Recording(), Dump()
    for number in range(20_000):
        dump.load(10, CODE + 64 * number, f"f{number}")
    for number in range(1000):
        recording.marker(f"/gone/jit-{PID}.dump", pid=PID + number, inode=7)
        recording.sample(20 + number, CODE + 64 * number, pid=PID + number)
    assert peak_mb(lab.given(recording, dump)) < 60
    assert lab.leaves() == [f"f{number}" for number in range(1000)]


def test_workers_that_share_a_dump_keep_their_own_code(either):
    recording, dump = Recording(), Dump().load(10, CODE, "inherited")
    for pid in (PID, CHILD, OTHER):
        recording.marker(f"/gone/jit-{PID}.dump", pid=pid, inode=7)
    for number, pid in ((1, CHILD), (2, OTHER)):
        dump.load(10 + number, CODE + 64, f"of {number}", pid=pid)
        recording.sample(20 + number, CODE + 64, CODE, pid=pid)
    either.given(recording, dump).jitinject()
    assert either.stacks() == [["of 1", "inherited"], ["of 2", "inherited"]]


def test_containers_that_append_to_one_dump_are_told_apart(lab):
    recording, dump = Recording(), Dump(pid=1)
    for time, pid in ((100, CHILD), (200, OTHER)):
        recording.exec(time, pid).marker("/gone/jit-1.dump", time + 1, pid, inode=7)
        recording.sample(time + 20, CODE, pid=pid)
        dump.load(time + 10, CODE, f"of {time}")
    lab.write("jit-1.dump", dump)
    assert lab.given(recording).names() == ["of 100", "of 200"]
    rows = lab.jitinject("address", "--runtime", lab.image(), hex(CODE)).text.splitlines()
    assert [row.split("\t")[2] for row in rows] == [str(CHILD), str(OTHER)]


def test_each_missing_dump_is_told_from_those_in_other_letter_case(lab):
    recording = Recording()
    for pid in range(PID, PID + 300):
        recording.marker(pid=pid).map(2, CODE, 4096, pid=pid).sample(pid, CODE, pid=pid)
        lab.write(f"JIT-{pid + pid % 2 * 1000}.DUMP", Dump(pid).load(10, CODE, f"f{pid}"))
    assert lab.given(recording).names() == [
        UNKNOWN if pid % 2 else f"f{pid}" for pid in range(PID, PID + 300)
    ]


def test_a_long_chain_of_forks_inherits_all_the_way(either):
    library, offset = either.native_library()
    native = 0x1000_0000
    recording = jit_process().map(3, native, 0x10000, library)
    dump = Dump().load(10, CODE, "f0")
    for depth in range(1, 100):
        pid, time = PID + depth, 1000 * depth
        recording.fork(time, pid, pid - 1)
        dump.load(time + 1, CODE + 64 * depth, f"f{depth}", pid=pid)
        dump.load(time + 2, CODE, "too late for the child", pid=pid - 1)
        frames = [CODE + 64 * level for level in (depth, depth // 2, 0)]
        recording.sample(time + 3, *frames, native + offset + 1, pid=pid)
    either.given(recording, dump).jitinject()
    expected = [[f"f{depth}", f"f{depth // 2}", "f0", "native"] for depth in range(1, 100)]
    assert either.stacks() == expected
    either.options.clear()
    assert either.folded().keys() == {";".join(["jit", *stack[::-1]]) for stack in expected}


def moving(lab, name, code, moves):
    step = max(len(code), 4096)
    dump = Dump().lines(CODE, (0, 7, "m.js")).load(10, CODE, name, code)
    recording = jit_process()
    for number in range(1, moves + 1):
        address = CODE + step * number
        dump.move(100 * number, address - step, address, 1, len(code))
        recording.sample(100 * number + 1, address + 5)
    lab.given(recording, dump).jitinject()
    return [CODE + step * number + 5 for number in range(1, moves + 1)]


def runtime_addresses(lab, *arguments):
    rows = lab.run(JITINJECT, "address", lab.image(), *arguments).text.splitlines()
    return [int(row.split("\t")[1], 16) for row in rows]


@pytest.mark.parametrize(
    ("name", "code"), [("n" * 100_000, NOP * 64), ("f", NOP * 100_000)], ids=len
)
def test_a_large_function_is_in_the_image_once_however_often_it_moves(either, name, code):
    addresses = moving(either, name, code, 50)
    assert either.image().stat().st_size < 220_000  # The line table has the name too.
    assert either.leaves() == [name] * 50 and either.source_lines() == ["m.js:7"] * 50
    assert either.run("readelf", "-a", "--debug-dump", either.image()).said == ""
    assert runtime_addresses(either, "--runtime", *map(hex, addresses)) == addresses
    assert runtime_addresses(either, hex(either.symbols()[0][1] + 5)) == addresses


def test_the_moves_of_a_usual_function_translate_back_exactly(lab):
    addresses = moving(lab, "f", NOP * 1000, 50)
    assert runtime_addresses(lab, *lab.script("-F", "ip", "-G").text.split()) == addresses


def compressed_repeats(lab, repeated, thousands):
    """A few kilobytes for a JIT process, and then very many of one record."""
    start = jit_process().sample(20, CODE).as_pipe()
    block = lab.run("zstd", input=repeated.records[0] * 1000).stdout
    lab.write("perf.data", lab.run("zstd", input=start).stdout + block * thousands)
    lab.write(f"jit-{PID}.dump", Dump().load(10, CODE, "f"))


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "repeated",
    [
        Recording().fork(30, CHILD),
        Recording().exec(30, CHILD),
        Recording().map(30, 0x1000, 4096, "/usr/lib/x86_64-linux-gnu/libc.so.6", pid=CHILD),
    ],
    ids=["fork", "exec", "mmap"],
)
def test_a_million_events_cost_little_each(lab, repeated):
    compressed_repeats(lab, repeated, 1000)
    assert peak_mb(lab, "check", "--report", "report") < 300
    assert json.loads((lab / "report").read_text())["counts"]["named"] == 1


@pytest.mark.unsanitized
@pytest.mark.parametrize("is_compressed_by_perf", [False, True])
def test_events_after_very_many_forks_are_kept(lab, is_compressed_by_perf):
    """The first scan only counts what follows about a million."""
    recording = Recording()
    forks = Recording().fork(1, CHILD).records[0] * 1_600_000
    recording.records = [forks, *jit_process().sample(20, CODE).records]
    if is_compressed_by_perf:
        frame = lab.run("zstd", input=b"".join(recording.records)).stdout
        recording.records = [r.record(r.COMPRESSED, frame)]
        recording.features[27] = r.words(1 << 32, 1) + (1 << 20).to_bytes(4, "little")
    lab.write("perf.data", recording.as_file())
    lab.write(f"jit-{PID}.dump", Dump().load(10, CODE, "f"))
    lab.jitinject("export", "-o", "out.folded")
    assert (lab / "out.folded").read_text() == "jit;f 1\n"


@pytest.mark.unsanitized
def test_a_compressed_export_past_the_limit_is_refused_before_it_is_held(lab):
    lab.write("perf.data", jit_process().sample(20, CODE).as_file())
    lab.jitinject("export", "-o", "small.pb.gz")
    start = lab.run("zstd", input=gzip.decompress((lab / "small.pb.gz").read_bytes())).stdout
    lab.write("large.pb", start + lab.run("zstd", input=bytes(1 << 18)).stdout * 4100)
    done = lab.run("time", "-f", "%M", JITINJECT, "top", "large.pb", code=1)
    assert "larger than the limit of 1024 MiB" in done.said
    assert int(done.said.split()[-1]) >> 10 < 400


@pytest.mark.unsanitized
def test_the_limit_on_processes(lab):
    compressed_repeats(lab, Recording().fork(30, CHILD), 2**25 // 1000 + 1)
    assert "more forks and execs than the limit of 33,554,432" in lab.jitinject(code=1).said


@pytest.mark.unsanitized
@pytest.mark.skipif(
    not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="no transparent huge pages"
)
@pytest.mark.parametrize(
    ("samples", "option", "limit", "is_huge"),
    [
        (100_000, "", ":", True),
        (50_000, "", ":", False),
        (100_000, "--lines", ":", False),
        (100_000, "", "ulimit -v 4000000", False),
    ],
)
def test_only_a_large_job_puts_its_heap_into_huge_pages(lab, samples, option, limit, is_huge):
    """The rows fill the pipe, which holds `top` while we look at its memory."""
    recording, dump = jit_process(), Dump()
    for number in range(2000):
        dump.load(10, CODE + 64 * number, f"f{number}")
        recording.sample(20, CODE + 64 * number)
    recording.records += recording.records[-1:] * (samples - 2000)
    lab.write("perf.data", recording.as_file())
    lab.write(f"jit-{PID}.dump", dump)
    command = ["sh", "-c", f"{limit}; exec {JITINJECT} top {option} --format json --threads 1"]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.env, stdout=subprocess.PIPE) as top:
        top.stdout.peek()
        smaps = Path(f"/proc/{top.pid}/smaps").read_text()
        assert len(top.stdout.read()) > 200_000
    heap = re.findall(r"\[heap\]\n.*?VmFlags:([^\n]*)", smaps, re.DOTALL)
    assert heap
    assert any(" hg" in flags for flags in heap) == is_huge

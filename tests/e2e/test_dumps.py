"""Dumps and perf maps as runtimes really write them, and as users really keep them."""

import re
import struct

import pytest
from support import recordings as r
from support.dumps import NOP, Dump
from support.lab import UNKNOWN
from support.recordings import CHILD, CODE, MS, OTHER, PID, T0, Event, Recording, jit_process

pytestmark = pytest.mark.parsing


def three_loads(**header):
    return Dump(**header).load(10, CODE, "a").load(11, CODE + 64, "b").load(12, CODE + 128, "c")


def three_samples(recording=None):
    return (
        (recording or jit_process()).sample(20, CODE).sample(21, CODE + 64).sample(22, CODE + 128)
    )


@pytest.mark.parametrize(
    "header", [{"version": 2}, {"flags": 0xABCD00}, {"size": 72}, {"order": ">"}, {"machine": 0}]
)
def test_unusual_headers_are_read(lab, header):
    dump = Dump(**header).lines(CODE, (0, 3, "x.js")).load(10, CODE, "f")
    assert lab.given(jit_process().sample(20, CODE), dump).jitinject().said == ""
    assert (lab.leaves(), lab.source_lines()) == (["f"], ["x.js:3"])


def test_a_dump_cut_at_any_byte_gives_its_whole_records(lab):
    dump = Dump().load(10, CODE, "a", NOP).load(11, CODE + 64, "b", NOP)
    ends = [len(b"".join(dump.parts[: count + 1])) for count in (1, 2)]
    perf_map = f"{CODE:x} 40 m\n{CODE + 64:x} 40 m\n"
    lab.given(jit_process().sample(20, CODE).sample(21, CODE + 64), perf_map=perf_map)
    for size in range(len(bytes(dump)) + 1):
        lab.write(f"jit-{PID}.dump", bytes(dump)[:size])
        counts = lab.account()["counts"]
        assert (counts["named_from_dumps"], counts["named"]) == (
            sum(size >= end for end in ends),
            2,
        )


@pytest.mark.parametrize("lost_from", [0, 20, 57])
def test_records_after_a_hole_are_used(lab, lost_from):
    dump = Dump().load(10, CODE, "a").load(11, CODE + 64, "b" * 40).load(12, CODE + 128, "c")
    dump.parts[2] = dump.parts[2][:lost_from].ljust(5001, b"\0")
    lab.given(three_samples(), dump, f"{CODE + 64:x} 40 from the map\n")
    assert lab.jitinject().said == ""
    assert lab.leaves() == ["a", "from the map", "c"]


def test_a_record_torn_by_a_second_writer_hides_no_other(lab):
    dump = three_loads()
    dump.parts[2:2] = [Dump().load(11, CODE + 64, "torn", NOP * 150).parts[1][:70]]
    assert lab.given(three_samples(), dump).names() == ["a", "b", "c"]


def test_repeated_indexes_and_unknown_records_do_no_harm(lab):
    dump = Dump().load(10, CODE, "a", index=1).add(9, 10, b"new kind").close()
    dump.load(11, CODE + 64, "b", index=1).move(12, CODE, CODE + 128, index=1)
    assert lab.given(three_samples(), dump).names() == ["a", "b", "a"]


@pytest.mark.concurrent
def test_a_large_dump_is_framed_alike_from_any_point(lab):
    # Code that looks like records, so that guesses at where one starts go wrong.
    decoy = b"".join(Dump().load(10, CODE, "decoy").parts[1:] * 700)
    dump, recording = Dump(), jit_process()
    for number in range(80):
        address = CODE + number * 0x20000
        dump.lines(address, (0, number + 1, "x.js")).load(10, address, f"f{number}", decoy)
        recording.sample(20 + number, address)
    assert lab.given(recording, dump).names("--threads", "4") == [f"f{n}" for n in range(80)]
    assert lab.source_lines() == [f"x.js:{n + 1}" for n in range(80)]


def test_lines_go_to_the_load_of_their_address(lab):
    dump = Dump().lines(CODE, (0, 1, "a.js")).lines(CODE + 64, (0, 2, "b.js"), (8, 9, b"\xff"))
    dump.load(10, CODE, "a").load(11, CODE + 64, "b")
    lab.given(jit_process().sample(20, CODE).sample(21, CODE + 64).sample(22, CODE + 127), dump)
    lab.jitinject()
    assert lab.source_lines() == ["a.js:1", "b.js:2", "b.js:9"]


@pytest.mark.parametrize(
    ("pad", "first", "options", "line"),
    [
        (0, 0x40, [], 2),
        (0xDEADBEEF, 0x48, [], 1),
        (0, 0x30, [], 0),
        (0, 0x40, ["--line-bias", "0"], 0),
        (0, 0x30, ["--line-bias", "0x30"], 2),
        (0, 0x40, ["--line-bias", "0", "--line-bias", "auto"], 2),
    ],
)
def test_line_bias_is_detected_or_given(lab, pad, first, options, line):
    dump = Dump(pad=pad).lines(CODE, (first, 1, "x.js"), (first + 16, 2, "x.js"))
    lab.given(jit_process().sample(20, CODE + 16), dump.load(10, CODE, "f", NOP * 256))
    lab.jitinject(*options)
    assert lab.source_lines() == ([f"x.js:{line}"] if line else [])


@pytest.mark.parametrize("path", ["/a.js", "/some long/path/to the/script.js"])
@pytest.mark.parametrize("rows", [1, 3])
@pytest.mark.parametrize("position", ["1:10", "1"])
def test_garbled_file_names_come_from_the_function(lab, path, rows, position):
    garbled = r.words(0x55D0_1234_5678, 0)[: len(path)] + path[16:].encode()
    dump = Dump(pad=0xDEADBEEF).lines(CODE, *[(0x40 + 8 * n, n + 1, garbled) for n in range(rows)])
    body = r.padded(dump.parts.pop()[16:])
    dump.add(2, 0, body).load(10, CODE, f"JS:*f {path}:{position}")
    lab.given(jit_process().sample(20, CODE + 40), dump).jitinject()
    found = lab.run("addr2line", "-e", lab.image(), hex(lab.symbols()[0][1] + 40)).text
    assert found == f"{path}:{rows}\n"


def reuse(recording, dump):
    recording.sample(200 * MS, CODE).sample(600 * MS, CODE)
    return recording, dump.load(10, CODE, "old").load(400 * MS, CODE, "new")


@pytest.mark.parametrize("tail", [b"", r.words(0, 0, 1), r.words(1 << 60, (1 << 50) - 1, 0x101)])
def test_cycle_counts_are_converted(either, tail):
    base = 1 << 60 if tail[-7:-6] == b"\1" else 0
    zero = (12345 - base // 4) % 2**64
    recording = jit_process(events=[Event(monotonic=False)]).raw(
        r.TIME_CONV, r.words(10, 256, zero) + tail
    )
    dump = Dump(flags=1, clock=lambda time: 4 * (T0 + time - 12345))
    assert either.given(*reuse(recording, dump)).jitinject().said == ""
    assert either.leaves() == ["old", "new"]


@pytest.mark.parametrize(
    ("monotonic", "header", "names"),
    [
        (False, {}, ["new", "new"]),
        (True, {"flags": 1, "clock": lambda time: 3 * (T0 + time)}, ["new", "new"]),
        (True, {"clock": lambda time: 1_700_000_000 * 10**9 + time}, ["new", "new"]),
        (True, {"flags": 1}, ["old", "new"]),
    ],
)
def test_a_clock_in_doubt_gives_names_and_one_warning(either, monotonic, header, names):
    either.given(*reuse(jit_process(events=[Event(monotonic=monotonic)]), Dump(**header)))
    (warning,) = either.jitinject().said.splitlines()
    assert "clock" in warning
    assert either.leaves() == names


def test_a_dump_belongs_to_whoever_mapped_it(either):
    either.given(three_samples(Recording().marker("/tmp/gone/jit-1.dump").map(2, CODE, 4096)))
    either.write("jit-1.dump", Dump(pid=1).load(10, CODE, "a"))
    either.write("perf-1.map", f"{CODE + 64:x} 40 b\n")
    assert either.names() == ["a", "b", UNKNOWN]


@pytest.mark.parametrize("told_by", ["path", "subfolder", "addresses", "time", "flag"])
@pytest.mark.concurrent
def test_two_containers_with_pid_1(lab, told_by):
    recording = Recording()
    for number, folder in enumerate("ab"):
        pid, time = PID + number, 1 + number * 50 * MS
        address = CODE + (number << 24 if told_by == "addresses" else 0)
        path = {"path": lab / folder, "subfolder": f"/gone/{folder}"}.get(told_by, "/gone")
        recording.marker(f"{path}/jit-1.dump", time if told_by == "time" else 1, pid)
        recording.map(time, address, 4096, pid=pid).sample(time + 20, address, pid=pid)
        lab.write(f"{folder}/jit-1.dump", Dump(pid=1).load(time + 10, address, folder))
    options = {
        "path": [],
        "subfolder": [],
        "flag": ["--dump", f"b/jit-1.dump:{PID + 1}", "--dump", f"a/jit-1.dump:{PID}"],
    }
    assert lab.given(recording).names(
        *options.get(told_by, ["--jit-dir", "b", "--jit-dir", "a"])
    ) == ["a", "b"]


def test_one_containers_dump_is_not_lent_to_another(lab):
    recording = Recording().marker("/a/jit-1.dump", pid=CHILD).marker("/b/jit-1.dump", pid=OTHER)
    lab.given(recording.sample(20, CODE, pid=CHILD).sample(21, CODE, pid=OTHER))
    lab.write("b/jit-1.dump", Dump(pid=1).load(10, CODE, "b"))
    assert "/a/jit-1.dump was not found" in lab.jitinject("--jit-dir", "b").said
    assert lab.leaves() == [UNKNOWN, "b"]


def test_several_dumps_of_one_process_and_one_mapped_twice(either):
    names = [f"jit-{PID}-0.dump", f"jit-{PID}-1.dump", f"jit-{PID}.dump.0"]
    recording = Recording()
    for number, name in enumerate(names):
        recording.marker(f"/gone/{name}")
        either.write(name, Dump().load(10, CODE + 64 * number, "abc"[number]))
    either.given(three_samples(recording.marker(f"/gone/{names[0]}", time=15)))
    assert either.jitinject().said == ""
    assert either.leaves() == [name for name, _, _ in either.symbols()] == ["a", "b", "c"]


@pytest.mark.parametrize("name", [f"jit-{PID}.dump", f"jit-77-{PID}.dump", f"JIT-{PID}.DUMP"])
def test_without_a_marker_the_dump_is_found_by_pid(either, name):
    either.given(three_samples(Recording())).write(name, three_loads())
    either.write("jit-77.dump", Dump(pid=77).load(10, CODE, "a stranger's"))
    assert either.names() == ["a", "b", "c"]


def test_without_a_marker_a_dump_of_another_day_is_not_used(lab):
    lab.given(three_samples(Recording()), three_loads(clock=lambda time: T0 + 10**14))
    assert lab.names() == [UNKNOWN] * 3


def test_folders_are_searched_in_order(lab):
    recording = Recording().marker(lab.home / f"jit-{PID}.dump").sample(20, CODE)
    lab.given(recording).write(lab.home / f"jit-{PID}.dump", Dump().load(10, CODE, "recorded"))
    assert lab.names() == ["recorded"]
    assert lab.names("--no-recorded-paths") == [UNKNOWN]
    assert lab.given(recording, Dump().load(10, CODE, "beside")).names() == ["beside"]
    lab.write(f"dir/jit-{PID}.dump", Dump().load(10, CODE, "in the folder"))
    assert lab.names("--jit-dir", "dir") == ["in the folder"]
    lab.write("any name", Dump().load(10, CODE, "named"))
    assert lab.names("--jit-dir", "dir", "--dump", "any name") == ["named"]


def test_a_named_file_must_exist_and_have_an_owner(lab):
    lab.given(Recording().sample(20, CODE, pid=CHILD).sample(21, CODE, pid=OTHER))
    lab.write("names", f"{CODE:x} 40 f\n")
    assert "FILE:PID" in lab.jitinject("--map", "names", code=1).said
    assert "no process 3" in lab.jitinject("--map", "names:3", code=1).said
    assert "gone: cannot open" in lab.jitinject("--dump", "gone", code=1).said
    assert "gone: cannot search" in lab.jitinject("--jit-dir", "gone", code=1).said
    assert lab.names("--map", f"names:{OTHER}") == [UNKNOWN, "f"]


@pytest.mark.parametrize(
    ("program", "ending"), [("gzip", ""), ("gzip", ".gz"), ("zstd", ".zst"), ("pzstd", ".zst")]
)
def test_compressed_dumps_and_maps_are_read(lab, program, ending):
    def compress(data):
        return lab.run(program, "-c", input=data).stdout

    lab.given(three_samples())
    lab.write(f"jit-{PID}.dump{ending}", compress(bytes(Dump().load(10, CODE, "a"))))
    lab.write(f"perf-{PID}.map{ending}", compress(f"{CODE + 64:x} 80 b\n".encode()))
    assert lab.names() == ["a", "b", "b"]


@pytest.mark.parametrize(
    "form",
    [
        "{a:x} 40 {name}\n",
        "0x{a:016x} 0x00000040 {name}\n",
        "0X{a:X} 40 {name}\r\n",
        "{a:x}\t40\t{name}\n\n\n",
        "\ufeff  {a:x}   40   {name}  \r",
        "{a:x} 40 {name}",
        "{a:x} 40 replaced\nnot a line\n{a:x} 40\n\0\0\0{a:x} 40 {name}\n{a:x} 4",
    ],
)
def test_a_perf_map_alone_in_any_spelling(either, form):
    name = "Klasse::größe (函数) *x"
    recording = Recording().map(2, CODE + 0xAB000, 4096, "/memfd:code").sample(20, CODE + 0xAB03F)
    either.given(recording, perf_map=form.format(a=CODE + 0xAB000, name=name))
    assert either.jitinject().said == ""
    assert either.leaves() == [name]


def test_unreadable_map_lines_are_counted(lab):
    lab.given(
        three_samples(), perf_map=f"{CODE:x} 40 a\r\nxyz 40 b\r\n{CODE + 128:x} 40 c\r\n12\r\n"
    )
    assert "2 lines could not be read, the first being line 2" in lab.jitinject().said
    assert lab.leaves() == ["a", UNKNOWN, "c"]


def test_a_map_in_utf16_is_named_as_such(lab):
    lab.given(three_samples(), perf_map=f"{CODE:x} 40 a\n".encode("utf-16"))
    assert f"perf-{PID}.map: saved as UTF-16" in lab.jitinject().said


def whole_loads(data):
    """The names of the loads that a plain walk reaches."""
    offset = struct.unpack_from("<I", data, 8)[0]
    while offset + 16 <= len(data):
        kind, size = struct.unpack_from("<II", data, offset)
        if size < 16 or offset + size > len(data):
            break
        if kind == 0 and struct.unpack_from("<Q", data, offset + 40)[0]:
            yield data[offset + 56 : data.index(0, offset + 56)].decode()
        offset += size


def test_other_projects_dumps_and_maps_are_read_as_far_as_they_are_sound(lab, public):
    paths = [*public.glob("*/jit-*.dump"), *public.glob("*/perf-*.map")]
    assert len(paths) == 5
    ruined = public / "ddprof" / "jit-julia-partial.dump"
    assert "converted as text" in lab.jitinject("image", ruined, "-o", "all.so", code=1).said
    for path in set(paths) - {ruined}:
        if path.suffix == ".dump":
            expected = set(whole_loads(path.read_bytes()))
        else:
            rows = re.findall(
                r"^([0-9A-Fa-fx]+) ([0-9a-f]+) (.*\S)", path.read_text(), re.MULTILINE
            )
            expected = {
                name for at, size, name in rows if int(at, 16) < int(at, 16) + int(size, 16) < 2**64
            }
        lab.jitinject("image", path, "-o", "all.so")
        assert expected and expected <= {name for name, _, _ in lab.symbols("all.so")}, path

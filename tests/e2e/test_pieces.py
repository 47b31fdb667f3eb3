"""The files of `perf record --switch-output` are one recording. Other files are not."""

import gzip
import itertools
import json
import resource
import struct

import pytest
from support import recordings as r
from support.binaries import BASE, Library, build_ids
from support.dumps import lettered
from support.lab import JITINJECT, OUTPUT
from support.recordings import CHILD, CODE, MS, PID, T0, Event, Recording, words

A, B, C = CODE, CODE + 64, CODE + 128
ROTATED = {11: b"\2\0\0\0" + r.feature_string("perf") + r.feature_string("--switch-output=1s")}


def piece(features=ROTATED, **options):
    """As with -p, each begins with what perf finds of the process in /proc."""
    recording = Recording(features=dict(features), **options).fork(None, PID, 1).comm("jit")
    return recording.map(None, CODE, 0x100000).marker(time=None)


def write_pieces(lab, *pieces, dump=None):
    """Their names are in no useful order."""
    lab.write(f"jit-{PID}.dump", dump or lettered())
    names = [f"part-{(7 * n + 3) % 1009}" for n in range(len(pieces))]
    for name, made in zip(names, pieces, strict=True):
        lab.write(name, made.as_file())
    return names


@pytest.fixture
def three(lab):
    """Only the first tells of the child."""
    first = piece().fork(MS, CHILD).comm("child", 2 * MS, CHILD).sample(3 * MS, A)
    second = piece().sample(11 * MS, B, A + 1, pid=CHILD).raw(r.ROUND)
    return write_pieces(lab, first, second, piece().sample(21 * MS, C, pid=CHILD))


WHOLE = {"jit;a": 1, "child;a;b": 1, "child;c": 1}


def test_pieces_are_one_recording_in_any_order(lab, three):
    outputs = set()
    for names in itertools.permutations(three):
        assert lab.folded(*names) == WHOLE
        assert lab.jitinject(*names).said == ""
        outputs.add(lab.output())
    assert len(outputs) == 1 and lab.folded(OUTPUT) == WHOLE
    assert lab.account(*three)["counts"]["named"] == 3


@pytest.mark.parametrize("options", [[], ["--keep-addresses"], ["--compress"]])
def test_perf_reads_the_joined_pieces(lab, three, options):
    lab.jitinject(*three, *options)
    assert lab.stacks() == [["a"], ["b", "a"], ["c"]]
    done = lab.script("-F", "comm", "-G")
    assert (done.text.split(), done.said) == (["jit", "child", "child"], "")


def test_an_image_of_pieces_has_each_function_once(lab, three):
    lab.jitinject("image", *three, "-o", "all.so")
    assert [name for name, *_ in lab.symbols("all.so")] == list("abcdefghij")


def test_pieces_may_be_compressed_moved_or_piped(lab, three):
    lab.write("elsewhere/last.gz", gzip.compress((lab / three[2]).read_bytes()))
    (lab / f"jit-{PID}.dump").rename(lab / "elsewhere" / f"jit-{PID}.dump")
    assert (
        lab.folded("elsewhere/last.gz", "-", three[0], input=(lab / three[1]).read_bytes()) == WHOLE
    )


def test_the_piece_of_a_killed_recorder_joins_the_others(lab, three):
    last = piece().sample(21 * MS, C, pid=CHILD)
    lab.write("perf.data", last.front(0) + b"".join(last.records) + b"\xff" * 20)
    assert lab.folded("perf.data", *three[:2]) == WHOLE
    assert "perf.data was never finished" in lab.jitinject("perf.data", *three[:2]).said


def test_a_later_piece_does_not_change_the_past(lab):
    old, new = (
        Library(lab, prefix=gap, name=f"{n}.so") for n, gap in (("old", ""), ("new", ".space 64\n"))
    )
    first = piece().map(None, BASE, 0x10000, old.path).sample(MS, old["leaf"])
    later = piece().comm("renamed").map(None, BASE, 0x10000, new.path).sample(9 * MS, new["leaf"])
    names = write_pieces(lab, first, later)
    assert lab.folded(*names) == {"jit;leaf": 1, "renamed;leaf": 1}
    lab.jitinject(*names)
    rows = [line.split() for line in lab.script("-F", "comm,ip,dso", "-G").text.splitlines()]
    assert [(row[0], row[2]) for row in rows] == [
        ("jit", f"({old.path})"),
        ("renamed", f"({new.path})"),
    ]


def test_a_marker_in_each_piece_is_no_overwritten_dump(lab):
    unnamed = CODE + 0x8000
    names = write_pieces(lab, piece().sample(MS, A, unnamed), piece().sample(9 * MS, unnamed))
    assert set(lab.findings(*names)) == {"code-not-described", "stacks-stop-early"}


def test_counters_go_on_from_piece_to_piece(lab):
    events = [Event(r.USUAL | r.READ, read_format=4 | 8)]
    totals = ((A, 100), (B, 130), (C, 131))
    pieces = (
        piece(events=events).sample((n + 1) * MS, ip, counters={1: total})
        for n, (ip, total) in enumerate(totals)
    )
    names = write_pieces(lab, *pieces)
    assert lab.folded(*names[::-1], "--weight", "period") == {"jit;a": 100, "jit;b": 30, "jit;c": 1}


def test_a_deferred_chain_may_be_in_the_next_piece(lab):
    first = piece().sample(MS, A, chain=[r.CONTEXT_DEFERRED, 5])
    names = write_pieces(lab, first, piece().add(r.DEFERRED, words(5, 2, A, B + 1), 2 * MS, PID))
    assert lab.folded(*names) == {"jit;b;a": 1}


def test_the_joined_header_has_all_build_ids_and_times(lab):
    pieces = [piece().sample(MS, A), piece().sample(9 * MS, B)]
    for made, time, path in zip(pieces, (T0 + MS, T0 + 9 * MS), ("/x", "/y"), strict=True):
        made.features[2] = build_ids(("/both", b"b" * 20), (path, b"p" * 20))
        made.features[21] = words(time, time)
    lab.jitinject(*write_pieces(lab, *pieces))
    features = r.read_features(lab.output())
    assert struct.unpack("<QQ", features[21]) == (T0 + MS, T0 + 9 * MS)
    assert [features[2].count(path) for path in (b"/both\0", b"/x\0", b"/y\0")] == [1, 1, 1]


def test_unwinding_joins_pieces(lab):
    made = Library(lab)
    events = [Event(r.USUAL | r.REGS_USER | r.STACK_USER, user_registers=0b1_1100_0010)]
    first = made.map_into(piece(events=events)).fork(MS, CHILD)
    stack = words(0, made["in_middle"], 0, 0, 0, made["in_root"])
    user = {"chain": [], "registers": [0, 0, 0x7000, made["in_leaf"]], "stack": stack}
    later = piece(events=events).sample(9 * MS, made["in_leaf"], pid=CHILD, **user)
    names = write_pieces(lab, first, later)
    lab.jitinject(*names, "--unwind")
    (stack,) = lab.folded(*names)
    assert lab.folded(OUTPUT) == {stack: 1} and stack.count(";") == 3


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"features": {}}, {"features": {}}),
        ({}, {"events": [Event(id=2)]}),
        ({"features": {29: words(1, 5, 6)}}, {"features": {29: words(1, 7, 8)}}),
        tuple({"features": ROTATED | {3: r.feature_string(host)}} for host in "ab"),
    ],
    ids=["nothing says so", "other ids", "other start", "other host"],
)
def test_unrelated_recordings_do_not_mix_their_pids(lab, first, second):
    earlier = piece(**first).fork(MS, CHILD).comm("child", 2 * MS, CHILD).sample(3 * MS, A)
    names = write_pieces(lab, earlier, piece(**second).sample(9 * MS, B, pid=CHILD))
    assert lab.folded(*names) == {"jit;a": 1, f":{CHILD};[unknown]": 1}
    before = lab.files()
    for command in ([], ["check"]):
        assert "piece of the same recording" in lab.jitinject(*command, *names, code=2).said
    assert lab.files() == before


def test_the_start_of_a_run_with_k_tells_its_pieces(lab):
    features = {29: words(1, 5, 6)}
    first = piece(features).fork(MS, CHILD)
    assert lab.folded(*write_pieces(lab, first, piece(features).sample(9 * MS, B, pid=CHILD))) == {
        "jit;b": 1
    }


def test_a_copy_is_no_further_piece(lab, three):
    lab.write("copy", (lab / three[0]).read_bytes())
    assert lab.folded(*three, "copy") == WHOLE | {"jit;a": 2}
    lab.jitinject(*three, "copy", code=2)
    assert "given twice" in lab.jitinject(*three, f"./{three[0]}", code=2).said


def test_pieces_that_were_injected_one_by_one_keep_their_images(lab):
    names = write_pieces(lab, piece().sample(MS, A).sample(9 * MS, A), piece().sample(8 * MS, C))
    for name in names:
        lab.jitinject(name, "-o", f"{name}.jit", "--compress")
    assert lab.folded(*(f"{name}.jit" for name in names)) == {"jit;a": 2, "jit;c": 1}


def test_no_output_replaces_a_piece(lab, three):
    before = lab.contents()
    for name in three:
        assert "input" in lab.jitinject(*three, "-o", name, code=1).said
    assert lab.contents() == before


def test_one_zstd_stream_runs_through_all_pieces(lab):
    pieces = [piece().fork(MS, CHILD).sample(2 * MS, A), piece().sample(9 * MS, B, pid=CHILD)]
    parts = [b"".join(made.records) for made in pieces]
    # A frame without an end, of one raw block for each piece.
    blocks = [(len(part) << 3).to_bytes(3, "little") + part for part in parts]
    blocks[0] = b"\x28\xb5\x2f\xfd\x00\x58" + blocks[0]
    for number, (made, block) in enumerate(zip(pieces, blocks, strict=True)):
        made.records = [r.record(r.COMPRESSED, block)]
        made.features[27] = words(1 << 32, 1) + (1 << 20).to_bytes(4, "little")
        lab.write(f"perf.data.{9 + number}", made.as_file())
    lab.write(f"jit-{PID}.dump", lettered())
    assert lab.folded("perf.data.10", "perf.data.9") == {"jit;a": 1, "jit;b": 1}
    assert "give all its files" in lab.jitinject("perf.data.10", code=1).said


@pytest.mark.concurrent
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("features", [ROTATED, {}], ids=["pieces", "unrelated"])
def test_more_inputs_than_descriptors(lab, pack, features):
    lab.write(f"jit-{PID}.dump", lettered())
    names = [f"perf.data.{number}" for number in range(100)]
    for number, name in enumerate(names):
        lab.write(name, pack(piece(features).sample((number + 1) * MS, A).as_file()))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    assert lab.folded(*names, "--threads", "4", preexec_fn=limit) == {"jit;a": 100}
    lab.jitinject("export", *names, "-o", "a.syscap", preexec_fn=limit)
    if features:
        lab.jitinject(*names, "--threads", "4", "--report", "report", preexec_fn=limit)
        assert json.loads((lab / "report").read_text())["counts"]["named"] == 100


@pytest.mark.unsanitized
@pytest.mark.parametrize("features", [ROTATED, {}], ids=["pieces", "unrelated"])
def test_kallsyms_is_read_once_and_so_is_the_dump_of_pieces(lab, features):
    kernel = 0xFFFF_FFFF_8100_0000
    lab.write(lab.home / f".debug/.build-id/6b/{'6b' * 19}/kallsyms", f"{kernel:x} T _text\n")
    features = features | {2: build_ids(("[kernel.kallsyms]", b"k" * 20))}
    chain = [r.CONTEXT_KERNEL, kernel, r.CONTEXT_USER, A]
    names = write_pieces(
        lab, *(piece(features).sample(n * MS, kernel, mode=1, chain=chain) for n in (1, 2, 3))
    )
    command = [JITINJECT, "export", *names, "--format", "folded", "-o", "-"]
    done = lab.run("strace", "-f", "-e", "trace=openat", "-o", "calls", *command)
    opens = (lab / "calls").read_text()
    assert done.text == "jit;a;_text 3\n" and opens.count('kallsyms", O_RDONLY') == 1
    assert opens.count('.dump", O_RDONLY') == (1 if 11 in features else 3)


def busy_piece(second, features=ROTATED, until=1000):
    made = piece(features)
    for time in range(0, until, 10):
        made.sample((1000 * second + time + 1) * MS, A)
    return made


@pytest.mark.parametrize("switch", ["=1s", "=4M", ""])
def test_a_missing_piece_gets_a_warning(lab, switch):
    words = r.feature_string("perf") + r.feature_string(f"--switch-output{switch}")
    names = write_pieces(lab, *(busy_piece(n, {11: b"\2\0\0\0" + words}) for n in range(4)))
    for given in (names, names[1:], names[:2]):
        assert "piece-missing" not in lab.findings(*given)
    first, _, *rest = names
    assert (
        f"between {first} and {rest[0]}" in lab.findings(first, *rest)["piece-missing"]["message"]
    )
    for command in (["top"], ["export", "-o", "a.folded"], []):
        assert "seems to be missing" in lab.jitinject(*command, first, *rest).said


def test_a_pause_that_is_shorter_than_a_piece_is_no_missing_piece(lab):
    names = write_pieces(lab, busy_piece(0, until=300), busy_piece(1))
    assert "piece-missing" not in lab.findings(*names)

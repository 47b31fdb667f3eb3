"""Every form of perf.data, in and out."""

import bz2
import lzma
import random
import struct

import pytest
from support import recordings as r
from support.dumps import Dump
from support.lab import OUTPUT, PERF_MAJOR, UNKNOWN
from support.recordings import CODE, PID, Event, Recording, jit_process

pytestmark = pytest.mark.parsing

DUMP = Dump().load(10, CODE, "f").load(11, CODE + 64, "g")
COMPRESSED_FEATURE = 27


def simple():
    return jit_process().sample(20, CODE).sample(21, CODE + 64)


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
@pytest.mark.parametrize("way", ["file", "redirect", "pipe", "gzip", "zstd", "pzstd"])
def test_input_in_any_form_gives_the_same_output(lab, form, way):
    lab.given(simple(), DUMP).jitinject("-o", "reference")
    data = form(simple())
    if way in ("gzip", "zstd", "pzstd"):
        data = lab.run(way, "-c", input=data).stdout
    with lab.write("input", data).open("rb") as file:
        feed = {"redirect": {"stdin": file}, "pipe": {"input": data}}.get(way, {})
        lab.jitinject("-" if feed else "input", **feed)
    assert lab.output() == (lab / "reference").read_bytes()
    assert lab.leaves() == ["f", "g"]


@pytest.mark.parametrize("options", [[], ["--compress"]])
def test_standard_output_is_pipe_format(either, corpus, options):
    piped = either.jitinject(corpus / "wasmtime" / "perf.data", "-o", "-", *options).stdout
    assert piped.startswith(b"PERFILE2" + r.words(16))
    assert "hotLeaf" in either.perf("report", "--stdio", "-i", "-", input=piped).text


@pytest.mark.concurrent
def test_compression_follows_the_input_unless_told(case):
    lab = case("node20-zstd")
    lab.jitinject("--no-compress", "-o", "plain")
    plain, expected = (lab / "plain").read_bytes(), lab.stacks("plain")
    assert COMPRESSED_FEATURE not in r.read_features(plain) and not r.records_of(
        plain, r.COMPRESSED
    )
    for arguments, level in [
        (["perf.data"], 1),
        (["--compress=9", "plain"], 9),
        (["--compress", "plain"], 1),
    ]:
        lab.jitinject(*arguments)
        assert struct.unpack_from("<I", r.read_features(lab.output())[COMPRESSED_FEATURE], 8) == (
            level,
        )
        assert r.records_of(lab.output(), r.COMPRESSED) and len(lab.output()) < len(plain) / 3
        assert lab.stacks() == expected


@pytest.mark.concurrent
def test_incompressible_records_are_split_into_frames_that_fit(lab):
    noise = random.Random(1)
    recording = jit_process(events=[Event(r.USUAL | r.RAW)])
    for time in range(20, 40):
        recording.sample(time, CODE, raw=noise.randbytes(60000))
    assert lab.given(recording, DUMP).names("--compress") == ["f"] * 20


@pytest.mark.parametrize("kind", [81, 83])
def test_records_may_straddle_compressed_records(lab, kind):
    recording = simple()
    stream = lab.run("zstd", input=b"".join(recording.records)).stdout
    recording.records = []
    for piece in (stream[:30], stream[30:]):
        recording.raw(kind, piece if kind == 81 else r.words(len(piece)) + r.padded(piece)).raw(
            r.ROUND
        )
    recording.features[COMPRESSED_FEATURE] = struct.pack("<5I", 0, 1, 1, 1, 1 << 20)
    assert lab.given(recording, DUMP).names() == ["f", "g"]


def compressed(lab, records, damage=lambda stream: stream):
    """As `perf record -z` writes them: one stream, cut into records anywhere."""
    recording = jit_process(events=[Event(r.USUAL | r.RAW)])
    stream = damage(lab.run("zstd", input=b"".join(records)).stdout)
    recording.records = [
        r.record(r.COMPRESSED, stream[at : at + 60000]) for at in range(0, len(stream), 60000)
    ]
    recording.features[COMPRESSED_FEATURE] = struct.pack("<5I", 0, 1, 1, 1, 1 << 20)
    return recording


def many_stretches():
    """Over 30 MB. The first half hardly compresses, and the second comes from a few bytes."""
    noise = random.Random(1)
    recording = jit_process(events=[Event(r.USUAL | r.RAW)])
    for time in range(20, 1620):
        size = 4 + 8 * noise.randrange(5000)
        raw = noise.randbytes(size) if time < 820 else bytes(size)
        recording.sample(time, CODE + time % 2 * 64, raw=raw)
    return recording


@pytest.mark.concurrent
def test_records_scanned_while_decompressed_give_the_output_of_plain_ones(lab):
    recording = many_stretches()
    lab.given(recording, DUMP).jitinject("--compress")
    expected = lab.output()
    lab.given(compressed(lab, recording.records), DUMP)
    for threads in ("1", "2", "5"):
        lab.jitinject("--threads", threads)
        assert lab.output() == expected


@pytest.mark.concurrent
@pytest.mark.parametrize("threads", ["1", "4"])
def test_the_first_damage_among_compressed_records_is_the_one_reported(lab, threads):
    records = many_stretches().records
    short = r.record(9, b"")
    for place in (100, 1000):
        damaged = [*records[:place], short, *records[place : place + 100], bytes(8), *records]
        lab.given(compressed(lab, damaged), DUMP)
        (line,) = lab.jitinject("--threads", threads, code=1).said.splitlines()
        offset = sum(map(len, records[:place]))
        assert f"(decompressed): at offset {offset}: a record is too short" in line

    lab.given(compressed(lab, [*records[:1000], bytes(8), *records]), DUMP)
    assert "other than records" in lab.jitinject("--threads", threads, code=1).said
    lab.given(compressed(lab, records, lambda stream: stream[: len(stream) // 2]), DUMP)
    assert "cut short" in lab.jitinject("--threads", threads).said


def test_a_kcore_folder_keeps_its_kcore_dir(lab):
    lab.write("in/data", simple().as_file())
    lab.write("in/kcore_dir/kallsyms", "ffffffff81000000 T _text\n")
    lab.write(f"jit-{PID}.dump", DUMP)
    for _ in range(2):
        assert lab.names("in/") == ["f", "g"]
        assert (lab / OUTPUT / "kcore_dir" / "kallsyms").read_text() == "ffffffff81000000 T _text\n"


def test_a_pipe_cannot_hold_a_kcore_dir(lab):
    lab.write("in/data", Recording().sample(1, 1).as_file())
    lab.write("in/kcore_dir/kallsyms", "")
    assert "kcore_dir" in lab.jitinject("in", "-o", "-").said


def test_one_file_of_a_threads_folder_is_refused(case):
    said = case("node20-directory").jitinject("perf.data/data", code=1).said
    assert "give the folder" in said


def test_xz_files_may_have_several_streams(lab):
    lab.given(simple(), DUMP).jitinject()
    expected = lab.output()
    for name in ("perf.data", f"jit-{PID}.dump"):
        data = (lab / name).read_bytes()
        lab.write(f"{name}.xz", lzma.compress(data[:100]) + lzma.compress(data[100:]))
        (lab / name).unlink()
    lab.jitinject("perf.data.xz")
    assert lab.output() == expected


def test_standard_input_is_not_replaced_by_the_output(lab):
    with (lab.given(simple(), DUMP) / "perf.data").open("rb") as file:
        assert "this is the input" in lab.jitinject("-", "-o", "perf.data", stdin=file, code=1).said


@pytest.mark.parametrize("tail", [b"", b"\x09\0\0\0\2\0\x40\0half", bytes(100)])
def test_a_killed_recorders_whole_records_are_kept(lab, tail):
    recording = simple()
    lab.given(recording, DUMP).write(
        "perf.data", recording.front(0) + b"".join(recording.records) + tail
    )
    assert "never finished" in lab.jitinject().said
    assert lab.leaves() == ["f", "g"]


@pytest.mark.parametrize("form", [Recording.as_file, Recording.as_pipe])
def test_a_cut_recording_gives_its_whole_records(lab, form):
    data = form(simple())
    lab.given(simple(), DUMP).write("perf.data", data[: data.index(simple().records[-1]) + 20])
    assert "perf.data is cut short" in lab.jitinject().said
    assert lab.leaves() == ["f"]


def test_tracepoint_formats_travel_through_a_pipe(case):
    lab = case("alloc-uprobe")
    piped = lab.jitinject("-o", "-").stdout
    expected = lab.script("-G", "-F", "trace", data="perf.data").text
    assert (
        "addr=" in expected
        and lab.perf("script", "-G", "-F", "trace", "-i", "-", input=piped).text == expected
    )


def test_a_cut_tracepoint_recording_stays_readable(case):
    lab = case("alloc-uprobe")
    lab.write("perf.data", (lab / "perf.data").read_bytes()[:30000])
    assert "cut short" in lab.jitinject().said
    assert len(lab.stacks()) > 100


def test_every_sample_field_and_two_layouts(lab):
    everything = (1 << 24) - 1 & ~(r.AUX | r.REGS_INTR)
    call_stack_with_index = 1 | 1 << 11 | 1 << 17
    events = [
        Event(
            everything, read_format=4 | 16, branch_type=call_stack_with_index, user_registers=0x1C0
        ),
        Event(r.USUAL | r.IDENTIFIER, id=2),
    ]

    def recorded(f, g):
        recording = jit_process(events=events).sample(20, g, event=1)
        stack = r.words(5, g + 3, 0x7008)
        return recording.sample(
            21,
            f,
            g,
            address=CODE,
            raw=r.words(CODE),
            branches=[(g + 1, f)],
            registers=[CODE, 0x7000, f],
            stack=stack,
        )

    lab.given(recorded(CODE, CODE + 64), DUMP).jitinject()
    g, f = (int(word, 16) for word in lab.script("-F", "ip", "-G").text.split())
    assert f != CODE and lab.leaves() == ["g", "f"]
    # Data addresses, raw data and other registers hold the same value, and must not move.
    assert r.records_of(lab.output(), r.SAMPLE) == recorded(f, g).records[-2:]


def test_deferred_chains_move_but_their_cookies_do_not(lab):
    recording = jit_process().sample(20, CODE, chain=[r.CONTEXT_DEFERRED, CODE])
    recording.add(r.DEFERRED, r.words(CODE, 1, CODE + 64), 21, PID, misc=2)
    lab.given(recording, DUMP).jitinject()
    (sample,), (deferred,) = (r.records_of(lab.output(), kind) for kind in (r.SAMPLE, r.DEFERRED))
    moved = struct.unpack_from("<Q", sample, 8)[0]
    assert sample.endswith(r.words(r.CONTEXT_DEFERRED, CODE))
    assert deferred[8:32] == r.words(CODE, 1, moved + 64) and moved != CODE


def test_guest_samples_are_left_alone(lab):
    recording = simple().sample(30, CODE, mode=5)
    lab.given(recording, DUMP).jitinject()
    assert r.records_of(lab.output(), r.SAMPLE)[-1] == recording.records[-1]


def test_other_records_and_features_pass_through(lab):
    recording = simple().raw(85, b"unknown!").raw(r.ROUND)
    recording.features |= {3: r.feature_string("host"), 200: b"odd"}
    lab.given(recording, DUMP).jitinject()
    assert r.read_features(lab.output()) == recording.all_features()
    kept = [
        body
        for kind, body in r.read_records(lab.output())
        if kind != r.SAMPLE and b"jitted" not in body
    ]
    assert kept == [
        body for body in recording.records if body[0] != r.SAMPLE and b".dump" not in body
    ]


@pytest.mark.parametrize("dump", [None, DUMP])
def test_a_recording_with_no_jit_samples_comes_out_whole(either, dump):
    recording = (Recording().marker() if dump else Recording()).sample(20, 0x400000, 0x400100)
    assert either.given(recording, dump).jitinject().said == ""
    assert either.output() == recording.as_file()
    assert not list(either.folder.glob("jitted-*"))


@pytest.mark.concurrent
def test_a_large_recording_is_framed_alike_from_any_point(lab):
    # Raw data that looks like records, so that guesses at where one starts go wrong.
    decoy = bytes(4) + simple().records[-1] * 500
    recording = jit_process(events=[Event(r.USUAL | r.RAW)])
    for time in range(20, 720):
        recording.sample(time, CODE + time % 2 * 64, raw=decoy)
    assert lab.given(recording, DUMP).names("--threads", "4") == ["f", "g"] * 350


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (Event(r.USUAL | r.BRANCH_STACK, branch_type=8), "branch stacks"),
        (Event(r.USUAL | r.REGS_INTR), "interrupt registers"),
        (Event(r.USUAL | r.ADDR | r.DATA_SRC), "memory accesses"),
        (Event(r.USUAL | r.AUX), "AUX traces"),
        (Event(kind=(1, 10)), "off-CPU"),
    ],
)
def test_addresses_are_kept_where_moving_them_would_mislead(lab, event, reason):
    recording = jit_process(events=[event]).sample(20, CODE)
    assert reason in lab.given(recording, DUMP).jitinject("-v").said
    assert r.records_of(lab.output(), r.SAMPLE) == recording.records[-1:]
    assert lab.leaves() == ["f"]


def test_both_ends_of_a_branch_are_named(lab):
    recording = jit_process(events=[Event(r.USUAL | r.BRANCH_STACK, branch_type=8)])
    lab.given(recording.sample(20, 0x400000, branches=[(CODE + 4, CODE + 64)]), DUMP).jitinject()
    assert "f+0x4/g+0x0/" in lab.script("-F", "brstacksym").text


def test_with_an_aux_trace_every_function_is_mapped_from_its_load(lab):
    recording = (
        jit_process(events=[Event(r.USUAL | r.AUX)])
        .map(15, CODE, 0x200000)
        .sample(20, 1)
        .raw(r.ROUND)
    )
    dump = (
        Dump()
        .load(10, CODE, "f")
        .load(11, CODE + 64, "g")
        .load(25, CODE + 4096, "h")
        .load(35, CODE + 4096, "i")
    )
    lab.given(recording.sample(30, 1).raw(r.ROUND).sample(40, 1), dump).jitinject()
    # Stand-ins for what perf would decode from a trace: samples that we never saw.
    data = lab.output()
    for address in (CODE + 64, CODE + 4096, CODE + 4096):
        data = data.replace(r.words(r.CONTEXT_USER, 1), r.words(r.CONTEXT_USER, address), 1)
    lab.write(OUTPUT, data)
    assert lab.leaves() == ["g", "h", "i"]


def test_a_marker_that_also_hides_code_is_taken_out_once(lab):
    recording = Recording([Event(r.USUAL | r.AUX)]).comm("jit").sample(1, 0x400000)
    recording.map(2, CODE, 0x1000, f"/memfd:dumps/jit-{PID}.dump").sample(20, CODE)
    lab.given(recording, DUMP).jitinject("--dump", f"jit-{PID}.dump")
    assert lab.leaves() == [UNKNOWN, "f"] and b"/memfd:" not in lab.output()


def test_an_intel_pt_trace_and_its_index_survive(lab, public):
    source = public / "quipper" / "intel_pt-4.14.data"
    pid = lab.script("--itrace=e", "-F", "pid", data=source).text.split()[0]
    lab.write("names", "1000 40 f\n")
    assert "AUX trace" in lab.jitinject(source, "--map", f"names:{pid}", "-v").said
    before, after = source.read_bytes(), lab.output()
    traces = r.records_of(before, r.AUXTRACE)
    assert traces and r.records_of(after, r.AUXTRACE) == traces
    index = r.read_features(after)[18]
    offsets = [offset for offset, _ in struct.iter_unpack("<QQ", index[8:])]
    assert [
        after[at : at + len(trace)] for at, trace in zip(offsets, traces, strict=True)
    ] == traces
    decode = ["--itrace=b", "-F", "tid,time,ip"]
    assert lab.script(*decode).text == lab.script(*decode, data=source).text


@pytest.mark.parametrize("output", [[], ["--compress"], ["-o", "-"]])
def test_other_projects_recordings_keep_their_samples(lab, public, output):
    def samples(path):
        # Of a trace, decode only a kind of event that it lacks. perf needs a true pipe for that.
        data = path.read_bytes()
        source = ["-"] if data[8] == 16 else [path]
        command = ["script", "-f", "-G", "--itrace=w", "-F", "tid,ip", "-i", *source]
        done = lab.perf(*command, input=data, code=None)
        return None if done.returncode else sorted(done.text.splitlines())

    judged = 0
    for path in sorted(public.glob("*/*.data")):
        piped = lab.jitinject(path, *output).stdout
        if piped:
            lab.write(OUTPUT, piped)
        if (expected := samples(path)) is not None:
            assert samples(lab / OUTPUT) == expected, path.name
            judged += 1
    assert judged >= (22 if PERF_MAJOR >= 7 else 18)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"hello, this is text\n", "not a perf.data file"),
        (bytes(DUMP), "but a jitdump"),
        (b"2ELIFREP" + bytes(200), "other byte order"),
        (simple().as_file()[:50], "cut short"),
        (bz2.compress(simple().as_file()), "compressed with bzip2"),
        (
            simple().as_file().replace(simple().records[-2][:8], bytes(8), 1),
            "at offset 504: not a valid record",
        ),
    ],
)
def test_a_bad_input_gets_one_line_and_leaves_nothing(lab, data, cause):
    if data is not None:
        lab.write("bad.data", data)
    before = lab.files()
    (line,) = lab.jitinject("bad.data", code=1).said.splitlines()
    assert line.startswith("jitinject: bad.data: ") and cause in line
    assert lab.files() == before


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("gone/out", "No such file"),
        (".", "Is a directory"),
        ("perf.data", "this is the input"),
        ("/proc/out", "cannot create"),
    ],
)
def test_an_unwritable_output_gets_one_line_and_leaves_nothing(lab, output, cause):
    before = lab.given(simple(), DUMP).files()
    (line,) = lab.jitinject("-o", output, code=1).said.splitlines()
    assert line.startswith(f"jitinject: {output}: ") and cause in line
    assert lab.files() == before

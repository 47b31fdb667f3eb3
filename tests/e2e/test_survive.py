"""Damaged and oversized input, planted files, and runs that are cut off."""

import os
import random
import resource
import signal
import stat
import struct
import subprocess

import pytest
from support import recordings as r
from support import seeds, tracing
from support.dumps import NOP, Dump
from support.lab import JITINJECT, OUTPUT, UNKNOWN
from support.recordings import CODE, PID, Recording, jit_process

pytestmark = pytest.mark.parsing

DUMP = Dump().load(10, CODE, "f")
MUTATIONS = int(os.environ.get("MUTATIONS", "20"))
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def mutated(data, chosen):
    data = bytearray(data)
    at = chosen.randrange(len(data))
    kind = chosen.randrange(4)
    if kind == 0:
        del data[at:]
    elif kind == 1:
        data[at] ^= 1 << chosen.randrange(8)
    else:
        size = min(chosen.choice([1, 2, 4, 8, 64]), len(data) - at)
        data[at : at + size] = (
            chosen.randbytes(size) if kind == 2 else chosen.choice([b"\0", b"\xff"]) * size
        )
    return data


@pytest.mark.parametrize("name", ["python", "node20-pipe", "node20-zstd"])
def test_a_damaged_recording_gives_a_readable_output_or_an_error(case, name):
    lab, chosen = case(name), random.Random(name)
    original = (lab / "perf.data").read_bytes()
    for trial in range(MUTATIONS):
        # Headers and features are few of the bytes, but most of the structure.
        part = chosen.choice([slice(0, 1500), slice(-7000, None), slice(None)])
        data = bytearray(original)
        data[part] = mutated(original[part], chosen)
        lab.write("perf.data", data)
        done = lab.jitinject(code=None)
        assert done.returncode in (0, 1), (trial, done.said)
        if done.returncode == 1:
            assert done.said.startswith("jitinject: perf.data") and not (lab / OUTPUT).exists()
        else:
            assert (
                lab.perf(
                    "report", "-i", OUTPUT, "--stdio", "--symfs", lab.home, "-s", "pid", code=None
                ).returncode
                == 0
            ), trial
            (lab / OUTPUT).unlink()


def test_a_build_id_longer_than_its_field_is_left_out(lab):
    recording = jit_process().sample(20, CODE)
    recording.features[2] = r.record(0, b"\xff" * 25 + bytes(3) + b"/x\0\0", 0x8002)
    assert "features 2 are left out" in lab.given(recording, DUMP).jitinject().said
    assert lab.leaves() == ["f"]


def test_junk_in_an_attr_is_refused(lab):
    lab.given(jit_process(events=[r.Event(branch_type=1 << 60)]).sample(20, CODE))
    assert "at offset 112: an event's description is damaged" in lab.jitinject(code=1).said


@pytest.mark.parametrize("victim", ["dump", "map"])
def test_a_damaged_dump_or_map_never_costs_the_recording(lab, victim):
    chosen = random.Random(victim)
    recording = (
        jit_process().sample(r.MS, CODE, CODE + 70).sample(6 * r.MS, CODE + 512, CODE + 1030)
    )
    for _ in range(MUTATIONS):
        dump, perf_map = seeds.dump(), seeds.perf_map()
        dump, perf_map = (
            (mutated(dump, chosen), perf_map)
            if victim == "dump"
            else (dump, mutated(perf_map, chosen))
        )
        lab.given(recording, dump, perf_map).jitinject("--image", "image.so")
        assert len(lab.script("-F", "tid", "-G").text.split()) == 2
        assert lab.run("readelf", "-a", "-wF", "image.so").said == ""


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def run_length_frame(blocks, window_log=17):
    """A zstd frame in which every 4 bytes stand for 128 KiB of zeros."""
    block = struct.pack("<I", (1 << 17) << 3 | 2)[:3] + b"\0"
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + block * blocks


@pytest.mark.unsanitized
class TestLimits:
    """Each runs under a cap on memory and on CPU time."""

    def refusal(self, lab, *arguments, **options):
        return lab.jitinject(
            *arguments, "--threads", "2", code=1, preexec_fn=capped, **options
        ).said

    def test_zstd_window(self, lab):
        lab.write("perf.data", run_length_frame(1, window_log=31))
        assert "window is larger than the limit" in self.refusal(lab)

    def test_expansion(self, lab):
        start = lab.run("zstd", input=jit_process().as_pipe()).stdout
        lab.write("perf.data", start + run_length_frame(1_000_000))
        assert "expands past the limit" in self.refusal(lab)

    def test_an_endless_stream_of_something_else(self, lab):
        assert "not a perf.data file" in self.refusal(lab, "/dev/zero")

    def test_counts_that_promise_more_than_the_file_has(self, lab):
        data = jit_process().sample(20, CODE).as_file()
        lab.write("perf.data", data[:32] + r.words(1 << 60) + data[40:])
        assert "at offset 24" in self.refusal(lab)
        lab.write(
            "perf.data", data.replace(r.words(2, r.CONTEXT_USER), r.words(1 << 61, r.CONTEXT_USER))
        )
        assert "a sample is damaged" in self.refusal(lab)

    def test_a_recording_larger_than_the_cap_is_no_burden(self, lab):
        recording = jit_process().sample(20, CODE)
        data = b"".join(recording.records)
        # The features are a gigabyte away, across a hole.
        table = recording.back(len(recording.front(0) + data) + 2**30)
        with lab.given(recording, DUMP).write("perf.data", b"").open("wb") as file:
            file.write(recording.front(len(data)) + data + table)
            file.seek(2**30 - len(table), os.SEEK_CUR)
            file.write(table)
        assert lab.jitinject("--threads", "2", preexec_fn=capped).said == ""
        assert lab.leaves() == ["f"]

    def test_function_size(self, lab):
        lab.given(jit_process().sample(20, CODE), DUMP, f"{CODE + 64:x} ffffffffffff huge\n")
        assert (
            "larger than the limit of 256 MiB"
            in lab.jitinject("--threads", "2", preexec_fn=capped).said
        )
        assert lab.leaves() == ["f"]

    def test_image_size(self, lab):
        lab.write("big.map", "".join(f"{n << 32:x} 10000000 f\n" for n in range(1, 9)))
        assert "limit of 1536 MiB" in self.refusal(lab, "image", "big.map", "-o", "x")

    def test_name_length(self, lab):
        dump = Dump().load(10, CODE, "x" * 2**20).load(11, CODE + 64, "y" * (2**20 + 1))
        lab.given(jit_process().sample(20, CODE).sample(21, CODE + 64), dump)
        assert (
            "longer than the limit of 1 MiB"
            in lab.jitinject("--threads", "2", preexec_fn=capped).said
        )
        assert [name for name, _, _ in lab.symbols()] == ["x" * 2**20]


def marked(lab, path):
    return lab.given(Recording().marker(path).map(2, CODE, 4096).sample(20, CODE))


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("/dev/zero", path)])
def test_only_regular_files_are_read(lab, make):
    make(lab.home / "jit-1.dump")
    assert "jit-1.dump: not a regular file" in marked(lab, lab.home / "jit-1.dump").jitinject().said


@pytest.mark.parametrize(
    "planted", ["link", "folder link", pytest.param("stranger's", marks=needs_root)]
)
def test_what_anyone_could_have_planted_needs_force(lab, planted):
    shared = lab.home / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    real, path = lab.write(lab.home / "jit-1.dump", DUMP), shared / "jit-1.dump"
    if planted == "link":
        path.symlink_to(real)
    elif planted == "folder link":
        (shared / "folder").symlink_to(lab.home)
        path = shared / "folder" / "jit-1.dump"
    else:
        os.chown(lab.write(path, DUMP), 12345, 12345)
    assert "world-writable folder (-f " in marked(lab, path).jitinject().said
    assert lab.leaves() == [UNKNOWN]
    assert lab.names("-f") == ["f"]
    if planted == "stranger's":
        os.chown(lab / "perf.data", 12345, 12345)
        assert lab.names() == ["f"]


def test_a_recorded_path_cannot_climb_out_of_the_search(lab):
    lab.write(lab.home / "jit-1.dump", DUMP)
    assert marked(lab, "../home/jit-1.dump").names("--no-recorded-paths") == [UNKNOWN]


def test_source_files_are_never_opened(lab):
    os.mkfifo(lab / "source.js")
    dump = Dump().lines(CODE, (0, 1, str(lab / "source.js"))).load(10, CODE, "f")
    assert lab.given(jit_process().sample(20, CODE), dump).names() == ["f"]


def test_a_device_is_written_and_not_replaced(lab):
    before = lab.given(jit_process().sample(20, CODE), DUMP).files()
    lab.jitinject("--jit", "-i", "perf.data", "-o", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode) and lab.files() == before


@pytest.fixture
def earlier(case):
    """A lab that has an earlier output, and a check that nothing in it has changed."""
    lab = case("node20")
    lab.write(OUTPUT, "earlier")

    def contents():
        return {
            path: path.read_bytes()
            for path in [*lab.folder.iterdir(), *lab.home.iterdir()]
            if path.is_file()
        }

    before = contents()
    return lab, lambda: {path.name for path, data in contents().items() ^ before.items()}


@pytest.mark.parametrize("room", [1000, 100_000, 400_000])
def test_running_out_of_room(earlier, room):
    lab, changed = earlier

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert (
        "cannot write"
        in lab.jitinject("--jit", "-i", "perf.data", "-o", OUTPUT, code=1, preexec_fn=limit).said
    )
    assert not changed()


def test_a_full_disk(earlier):
    lab, changed = earlier
    assert "No space left" in lab.jitinject("-o", "/dev/full", code=1).said
    assert not changed()
    small = [
        "unshare",
        "-rm",
        "sh",
        "-ec",
        'mount -t tmpfs -o size=200k none "$0"; "$@" || ls -A "$0"',
        lab.home,
    ]
    if lab.run(*small, "true", code=None).returncode != 0:
        pytest.skip("cannot mount a small file system here")
    done = lab.run(*small, JITINJECT, "-o", lab.home / "out")
    assert "No space left" in done.said and done.text == ""


def test_a_closed_pipe(earlier):
    lab, changed = earlier
    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in lab.jitinject("-o", "-", stdout=writer, code=1).said
    os.close(writer)
    assert not changed()


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_a_signal(earlier, number):
    lab, changed = earlier

    command = ["env", "--default-signal", JITINJECT, "-", "--report", "report.json"]
    with subprocess.Popen(command, cwd=lab.folder, env=lab.env, stdin=subprocess.PIPE) as run:
        # It is now waiting for the rest of its input, with its temporaries made.
        run.stdin.write((lab / "perf.data").read_bytes())
        run.stdin.flush()
        assert len(changed()) == 2
        run.send_signal(number)
        assert run.wait() == -number
    assert all(name.startswith(".jitinject-") for name in changed())
    assert number == signal.SIGKILL or not changed()


@pytest.mark.parametrize("change", ["grows", "shrinks"])
def test_a_dump_that_changes_during_the_run(lab, change):
    dump, recording = Dump(), jit_process()
    for number in range(100):
        dump.load(10, CODE + number * 4096, f"f{number}", NOP * 3000)
        recording.sample(20 + number, CODE + number * 4096)
    whole, start = bytes(dump), b"".join(dump.parts[:31])
    path = lab.given(recording, whole if change == "shrinks" else start) / f"jit-{PID}.dump"
    with tracing.stopped_once_open(lab, path) as run:
        path.write_bytes(start if change == "shrinks" else whole)
    assert run.returncode == 0
    assert lab.leaves() == [f"f{number}" for number in range(30)] + [UNKNOWN] * 70
    # Without a second attempt, the pages that it lost would have been read as damage.
    assert "some generated code is in no dump" in run.said


@pytest.mark.parametrize("change", ["cut", "rewritten"])
def test_a_library_that_changes_during_an_export_gives_no_wrong_name(lab, change):
    library, address = lab.native_library()
    os.truncate(library, 1 << 20)  # Small files are read, and not mapped.
    lab.given(Recording().map(3, CODE, 0x10000, library).sample(20, CODE + address))
    data = library.read_bytes()
    os.utime(library, (0, 0))
    with tracing.stopped_once_open(lab, library, "export", "-o", "p.folded") as run:
        library.write_bytes(data[:4096] if change == "cut" else data.replace(b"native", b"wrong!"))
    assert (run.returncode, run.said) == (
        1,
        "jitinject: ./native.so: the file changed while being read\n",
    )
    assert not (lab / "p.folded").exists()

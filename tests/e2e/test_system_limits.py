"""Too few threads, descriptors or mappings: the right result, or an error that names the limit."""

import os
import resource
import tempfile
from pathlib import Path

import pytest
from support import tracing
from support.binaries import Library
from support.dumps import Dump
from support.lab import JITINJECT, OUTPUT
from support.recordings import CODE, PID, jit_process
from test_unwind import usual

pytestmark = pytest.mark.unsanitized  # The sanitizers need some of each for themselves.
LIBRARY = 0x1000_0000
# The limit on threads does not bind root, so this is a stranger who may use root's files.
STRANGER = ["setpriv", "--reuid", str(50_000 + os.getpid() % 10_000)]
STRANGER += ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]


def limited(kind, soft, hard=None):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (soft, hard or soft))}


@pytest.fixture
def ready(lab):
    library, address = lab.native_library()
    recording = jit_process().map(3, LIBRARY, 0x10000, library)
    return lab.given(recording.sample(20, CODE, LIBRARY + address + 1), Dump().load(10, CODE, "f"))


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("allowed", [1, 2, 5])
def test_it_runs_on_the_threads_that_can_be_had(case, allowed):
    lab = case("node20")
    lab.jitinject()
    line = ["prlimit", f"--nproc={allowed}", JITINJECT, "--threads", "16", "-o", "again"]
    assert lab.run(*STRANGER, *line).said == ""
    assert (lab / "again").read_bytes() == lab.output()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_pipe_is_unwound_without_a_thread_to_read_it(lab):
    recording = usual(Library(lab))
    recording.records += recording.records[-1:] * 10_000
    lab.given(recording).jitinject("--unwind")
    line = ["prlimit", "--nproc=1", JITINJECT, "-", "--unwind", "-o", "again"]
    lab.run(*STRANGER, *line, input=recording.as_pipe())
    assert (lab / "again").read_bytes() == lab.output()


def test_threads_leave_address_space_for_the_work(case):
    lab = case("node20")
    lab.jitinject()
    lab.jitinject("--threads", "200", "-o", "again", **limited(resource.RLIMIT_AS, 2**29))
    assert (lab / "again").read_bytes() == lab.output()


@pytest.mark.parametrize(
    "line", ["-b -o out", "export --format folded -o out", "export --format pprof -o out"]
)
def test_too_few_descriptors(ready, line):
    ready.run("gzip", f"jit-{PID}.dump")
    ready.jitinject(*line.split())
    right = ready.contents()
    codes = set()
    for limit in range(4, 12):
        done = ready.jitinject(*line.split(), code=None, **limited(resource.RLIMIT_NOFILE, limit))
        error = f"jitinject: too many open files: the limit is {limit} (ulimit -n)\n"
        assert (done.returncode, done.said) in [(0, ""), (1, error)]
        assert ready.contents() == right
        codes.add(done.returncode)
    assert codes == {0, 1}


def test_only_the_hard_limit_on_descriptors_counts(ready):
    ready.jitinject(**limited(resource.RLIMIT_NOFILE, 4, 64))
    assert ready.stacks() == [["f", "native"]]


def test_more_dumps_than_mappings(lab):
    limit = int(Path("/proc/sys/vm/max_map_count").read_text())
    if limit > 100_000:
        pytest.skip("this system allows more mappings than a test can use up")
    recording, dump = jit_process().sample(20, CODE), bytes(Dump().load(10, CODE, "f"))
    # So many files are made far sooner in memory.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for number in range(limit):
            recording.marker(f"/jit-{number}.dump")
            Path(folder, f"jit-{number}.dump").write_bytes(dump)
        said = lab.given(recording).jitinject("--jit-dir", folder, code=1).said
    assert said == (
        f"jitinject: too many memory mappings: the limit is {limit} (sysctl vm.max_map_count)\n"
    )
    assert not (lab / OUTPUT).exists()


@pytest.mark.parametrize("name", [f"jit-{PID}.dump", "native.so"])
def test_a_file_larger_than_the_address_space(ready, name):
    os.truncate(ready / name, 2**30)
    arguments = ["export", "-o", "p.folded", *tracing.ONE_THREAD]
    said = ready.jitinject(*arguments, code=1, **limited(resource.RLIMIT_AS, 2**29)).said
    assert said == "jitinject: out of address space: the limit is 524288 KiB (ulimit -v)\n"

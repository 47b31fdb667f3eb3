"""Standing in for perf inject: its command line, its habits, and the link named perf."""

import os
import pty
import shlex
import shutil
import stat
import subprocess

import pytest
from support import recordings as r
from support.dumps import Dump
from support.lab import JITINJECT, OUTPUT
from support.recordings import CODE, jit_process


@pytest.fixture
def ready(lab):
    return lab.given(jit_process().sample(20, CODE), Dump().load(10, CODE, "f"))


@pytest.fixture
def linked(ready):
    """With the link first on PATH, and after it a perf that only prints its arguments."""
    for folder in ("link", "real"):
        (ready.home / folder).mkdir()
    (ready.home / "link" / "perf").symlink_to(JITINJECT)
    ready.write(ready.home / "real" / "perf", '#!/bin/sh\nprintf "<%s>" "$@"\nexit 42\n').chmod(
        0o755
    )
    ready.env["PATH"] = f"{ready.home}/link:{ready.home}/real:{ready.env['PATH']}"
    return ready


CALLERS = {
    "crossbench": (
        "--buildid-dir cache inject --jit --input=perf.data --output=perf.data.jitted",
        "perf.data.jitted",
    ),
    "V8": ("inject --jit --input=perf.data --output=perf.data.jitted", "perf.data.jitted"),
    "perfcollect": ("inject --input perf.data --jit --output perf-jit.data", "perf-jit.data"),
    "gprofiler": ("inject --jit -o perf.data.inject -i perf.data", "perf.data.inject"),
    "CPython": ("inject -j -i perf.data -o jit_output.dump", "jit_output.dump"),
    "Erlang": (
        "--buildid-dir cache inject --jit -i perf.data -o perf.data.jit.data",
        "perf.data.jit.data",
    ),
    "bundled": ("inject -fjiperf.data -oout", "out"),
    "abbreviated": (
        "--no-pager --debug verbose=0 --buildid-dir=cache inject --j --in perf.data --out=out --for",
        "out",
    ),
    "negated": (
        "inject --no-jit -bsvj --no-sched --no-build-ids --no-verbose -i perf.data -o out",
        "out",
    ),
    "negated values": (
        "inject -j --itrace=i --no-itrace -k v --no-vmlinux -iperf.data -oout",
        "out",
    ),
    "harmless": (
        "inject -j -i perf.data -o out -k vmlinux --kallsyms=k --ignore-vmlinux --guestmount g",
        "out",
    ),
}


@pytest.mark.parametrize("program", [JITINJECT, "perf"])
@pytest.mark.parametrize("caller", CALLERS)
def test_real_callers_command_lines(linked, program, caller):
    line, output = CALLERS[caller]
    done = linked.run(program, *line.split())
    assert (done.said, done.text) == ("", "")
    assert linked.leaves(output) == ["f"] and linked.script(data=output).said == ""
    assert (linked / "cache").exists() == ("cache" in line) != (linked.home / ".debug").exists()


@pytest.mark.parametrize(
    "line",
    [
        "record -g -- x --jit",
        "script",
        "",
        "--version",
        "inject -b -i a",
        "inject --jit --itrace",
        "inject --jit --new",
        "inject --jit --no-jit",
        "inject --jit -h",
        "check",
        "stat 'a b' ''",
    ],
)
def test_the_link_hands_all_else_to_the_real_perf(linked, line):
    arguments = shlex.split(line)
    assert linked.run("perf", *arguments, code=42).text == "".join(
        f"<{word}>" for word in arguments or [""]
    )


def test_the_link_never_calls_itself_or_a_copy(linked):
    (linked.home / "copy").mkdir()
    shutil.copy(JITINJECT, linked.home / "copy" / "perf")
    linked.env["PATH"] = ":".join(str(linked.home / name) for name in ("link", "copy", "link"))
    assert "no other perf" in linked.run("perf", "script", code=1).said
    linked.env["PATH"] += f":{linked.home}/real"
    assert linked.run("perf", "script", code=42).text == "<script>"


def test_input_and_output_default_to_the_standard_streams(ready):
    piped = ready.jitinject("--jit", input=(ready / "perf.data").read_bytes()).stdout
    assert (
        ready.perf("script", "--no-demangle", "-F", "ip,sym", "-i", "-", input=piped).text.split()[
            1
        ]
        == "f"
    )


@pytest.mark.parametrize(
    "arguments", [["--jit", "-i", "perf.data"], ["image", "perf.data", "-o", "-"]]
)
def test_binary_data_never_goes_to_a_terminal(ready, arguments):
    ours, theirs = pty.openpty()
    assert "terminal" in ready.jitinject(*arguments, stdout=theirs, code=1).said
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    "option",
    [
        "--itrace=i1us",
        "--strip",
        "--sched-stat",
        "--mmap2-buildids",
        "--mmap2-buildid-all",
        "--known-build-ids=x",
        "--vm-time-correlation",
        "--guest-data=a,1",
        "--aslr",
    ],
)
def test_other_options_are_refused_with_the_stock_command(ready, option):
    before = ready.files()
    said = ready.jitinject("--jit", "-i", "perf.data", "-o", "my out", option, code=2).said
    assert said.startswith(f"jitinject: {option.split('=')[0]} ")
    assert "perf inject " in said and f"{option} " in said and "-i 'my out'" in said
    assert ready.files() == before


@pytest.mark.parametrize(
    "line",
    [
        "--nonsense",
        "a b",
        "--threads 0",
        "--threads",
        "--grace 5",
        "--min-named 101",
        "--compress=0",
        "--line-bias x",
        "--jit --build",
        "--jit --no-build",
        "--jit --no-force=1",
        "--jit --no-nonsense",
        "--verbose=2",
        "image x",
        "address",
    ],
)
def test_usage_errors_exit_2(lab, line):
    assert "--help" in lab.jitinject(*line.split(), code=2).said


def test_an_earlier_output_is_kept_as_old(ready):
    ready.write("out", "earlier")
    ready.jitinject("--jit", "-i", "perf.data", "-o", "out")
    assert (ready / "out.old").read_text() == "earlier"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (ready / "out", ready.image())} == {0o600}


@pytest.mark.parametrize("name", ["node20", "node20-directory"])
@pytest.mark.concurrent
def test_input_and_output_may_be_the_same(case, name):
    lab = case(name)
    lab.jitinject()
    before = lab.stacks("perf.data")
    lab.jitinject("--jit", "-i", "perf.data", "-o", "perf.data")
    assert (lab / "perf.data").read_bytes() == lab.output()
    assert lab.stacks("perf.data.old") == before


def test_the_backup_never_replaces_the_input(ready):
    original = ready.write("x.old", (ready / "perf.data").read_bytes()).read_bytes()
    ready.write("x", "earlier")
    ready.jitinject("--jit", "-i", "x.old", "-o", "x")
    assert (ready / "x.old").read_bytes() == original


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_strangers_recording_needs_force(ready):
    os.chown(ready / "perf.data", 12345, 12345)
    assert "-f" in ready.jitinject("--jit", "-i", "perf.data", "-o", OUTPUT, code=1).said
    assert ready.names("--jit", "-f", "-i", "perf.data", "-o", OUTPUT) == ["f"]


@pytest.mark.parametrize(
    ("options", "listed"),
    [
        ("-b", {"hit.so"}),
        ("--buildid-all", {"hit.so", "idle.so"}),
        ("--no-build-ids -b --buildid-all --no-buildid-all", {"hit.so"}),
    ],
)
@pytest.mark.parametrize("output", [OUTPUT, "-"])
def test_native_build_ids_are_added(lab, options, listed, output):
    library, address = lab.native_library()
    recording = jit_process()
    for start, name in [(0x400000, "hit.so"), (0x800000, "idle.so")]:
        recording.map(3, start, 0x100000, shutil.copy(library, lab / name))
    lab.given(recording.sample(20, CODE, 0x400000 + address), Dump().load(10, CODE, "f"))
    piped = lab.jitinject(
        "inject", "--jit", *options.split(), "-i", "perf.data", "-o", output
    ).stdout
    if piped:
        lab.jitinject("-", input=piped)
    rows = dict(
        reversed(line.split()) for line in lab.perf("buildid-list", "-i", OUTPUT).text.splitlines()
    )
    assert {os.path.basename(path) for path in rows} == listed | {lab.image().name}
    assert rows[str(lab / "hit.so")] in lab.run("readelf", "-n", library).text
    assert lab.stacks() == [["f", "native"]] and 2 in r.read_features(lab.output())


def test_a_healthy_run_is_silent_unless_asked(ready):
    assert ready.jitinject().said == ""
    said = ready.jitinject("-v", "--timings").said
    for part in (
        "addresses moved",
        "1 sample, 1 in JIT code, 100% of those named; 1 function",
        ready.image().name,
        f"perf report -i {OUTPUT}",
        "rewrite",
    ):
        assert part in said


@pytest.mark.concurrent
def test_a_terminal_gets_progress_and_a_summary(ready):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [JITINJECT, "-"], cwd=ready.folder, env=ready.env, stdin=subprocess.PIPE, stderr=theirs
    ) as process:
        # It waits for its input, so this read ends when it has been running for a second.
        assert b"jitinject: open..." in os.read(ours, 100)
        process.communicate((ready / "perf.data").read_bytes())
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 4096)
    assert b"\r\x1b[Kjitinject: 1 sample" in shown


def test_help_opens_with_three_examples(lab):
    lines = lab.jitinject("--help").text.splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["Examples:"] + ["jitinject"] * 3
    assert lab.jitinject("--version").text.startswith("jitinject 0.")

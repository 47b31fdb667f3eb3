"""`jitinject record`, on real programs."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
from support.lab import JITINJECT, OUTPUT, PERF, ROOT, need
from support.live import (
    BRIEFLY,
    BUSY,
    FOR_EVER,
    JAVA,
    PYTHON,
    assert_tidy,
    compile_c,
    mock,
    need_root,
    release,
    sampled,
)

pytestmark = pytest.mark.usefixtures("real_perf")


def dry_run(lab, *arguments):
    words = shlex.split(lab.jitinject("record", "--dry-run", *arguments).text)
    first = words.index("perf")
    return dict(word.split("=", 1) for word in words[:first]), words[first:]


def test_node_under_a_shell_keeps_its_streams_and_exit_code(lab):
    lab.write("w.js", BRIEFLY)
    lab.write("jit-1.dump", "someone else's")
    script = "node w.js; cat; echo oops >&2; exit 7"
    done = lab.jitinject("record", "--", "sh", "-c", script, input=b"typed\n", code=7)
    pid, typed = done.text.split()
    assert typed == "typed" and done.said.startswith("oops\n")
    assert re.search(r"spin +w\.js:1", done.said)
    assert any(re.match(r"(JS|LazyCompile):\*spin", name) for name in lab.leaves())
    assert_tidy(lab, pid, "jit-1.dump", OUTPUT, "w.js")


@pytest.mark.unsanitized
def test_the_jvm_under_a_shell(lab):
    need("java")
    lab.write("W.java", JAVA)
    done = lab.jitinject("record", "-o", "a.pb.gz", "sh", "-c", "java W.java; true")
    assert "W.spin" in sampled(lab, "a.pb.gz")
    assert_tidy(lab, done.text.strip(), "W.java", "a.pb.gz")


@pytest.mark.concurrent
def test_cpython_is_unwound_through_a_pipe(lab):
    need("python3.14")
    source = (
        "import os\ndef leaf(): return sum(range(99999))\ndef top(): [leaf() for _ in range(200)]\n"
    )
    lab.write("w.py", f"#!/usr/bin/env python3.14\n{source}top()\nprint(os.getpid())").chmod(0o755)
    done = lab.jitinject("record", "./w.py")
    assert any(re.search("py::top.*py::leaf", stack) for stack in lab.folded(OUTPUT))
    assert_tidy(lab, done.text.strip(), OUTPUT, "w.py")


@pytest.mark.unsanitized
def test_wasmtimes_python_package(lab):
    need("python-with-wasmtime")
    lab.write(
        "w.py",
        '''import os, wasmtime
config = wasmtime.Config()
config.profiler = "jitdump"
store = wasmtime.Store(wasmtime.Engine(config))
module = wasmtime.Module(store.engine, """(module (func $spin (export "spin") (param i32)
  (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))))""")
wasmtime.Instance(store, module, []).exports(store)["spin"](store, 500_000_000)
print(os.getpid())''',
    )
    done = lab.jitinject("record", "python-with-wasmtime", "w.py")
    assert any("spin" in name for name in lab.leaves())
    guests = [row for row in lab.top(OUTPUT)["functions"] if row["kind"] == "jit" and row["cost"]]
    (spin,) = [row for row in guests if "spin" in row["name"]]
    assert spin["causes"]["own"] > spin["cost"] / 2
    # The program has asked for that dump itself.
    assert_tidy(lab, done.text.strip(), OUTPUT, "w.py", f"jit-{done.text.strip()}.dump")


@pytest.mark.parametrize(
    ("command", "code"), [("false", 1), ("sh -c 'kill -SEGV $$'", 139), ("sh -c 'exit 255'", 255)]
)
def test_a_failing_program_still_gives_its_profile(lab, command, code):
    assert "failed" not in lab.jitinject("record", *shlex.split(command), code=code).said
    assert lab.files() == [OUTPUT]


def test_what_cannot_work_fails_before_the_program_runs(lab):
    assert "command not found" in lab.jitinject("record", "no-such-program", code=127).said
    assert "nosuch" in lab.jitinject("record", "-e", "nosuch", "touch", "ran", code=1).said
    for flags in (
        ["-o", "gone/a.data"],
        ["-o", "gone/a.html"],
        ["--jit-dir", "gone"],
        ["-p", "2147483647"],
    ):
        lab.jitinject("record", *flags, "touch", "ran", code=1)
    for flags in ([], ["-o", "-", "true"], ["-a", "-p", "1"], ["--perf-arg", "-o", "true"]):
        lab.jitinject("record", *flags, code=2)
    assert not lab.files()


def test_the_gate_holds_when_there_is_no_summary(lab):
    lab.write("w.js", BRIEFLY)
    lab.write("symbols", "ffffffff81000000 T _text\n")
    flags = ["--kallsyms", "symbols", "--min-named", "50"]
    script = "NODE_OPTIONS= node w.js; rm symbols"
    assert "there is no summary" in lab.jitinject("record", *flags, "sh", "-c", script, code=3).said


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_attaching_into_a_container(lab, start, call_graph):
    private = 'mount -t tmpfs none /tmp && exec node --perf-basic-prof -e "$0"'
    container = [
        "unshare",
        "-r",
        "--pid",
        "--fork",
        "--mount-proc",
        "--kill-child",
        "sh",
        "-c",
        private,
    ]
    if lab.run(*container, "0", code=None).returncode:
        pytest.skip("namespaces cannot be made here")
    process = start(*container, FOR_EVER)
    pid = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
    done = lab.jitinject("record", "-p", pid, "--duration", "0.3", "--call-graph", call_graph)
    assert "support is off" not in done.said and "spin" in sampled(lab)
    assert Path(f"/proc/{pid}/root/tmp/perf-1.map").exists()


def test_attaching_leaves_the_process_and_its_files(lab, start):
    lab.write("w.js", FOR_EVER)
    process = start("node", "--perf-prof", "w.js")
    lab.jitinject("record", "-p", str(process.pid), "--keep-raw", "raw", "--duration", "200ms")
    assert process.poll() is None
    assert all((lab / folder / f"jit-{process.pid}.dump").exists() for folder in (".", "raw"))

    process = start("node", "w.js")
    said = lab.jitinject("record", "-p", str(process.pid), "--duration", "200ms").said
    assert "JIT support is off" in said.split("\n")[0] and "--perf-prof" in said.split("\n")[0]


@pytest.mark.unsanitized
def test_waits_have_their_callers(lab):
    if lab.perf(
        "record", "-N", "-o/dev/null", "-e", "context-switches:k", "true", code=None
    ).returncode:
        pytest.skip("recording is not permitted here")
    lab.write(
        "w.js",
        "function nap() { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200); }\nnap();",
    )
    assert "running" in lab.jitinject("record", "--wall", "node", "w.js").said
    (nap,) = [row for row in lab.top(OUTPUT, "--off-cpu")["functions"] if row["name"] == "nap"]
    assert nap["states"]["blocked"] > 0


def test_a_dry_run_prints_a_command_that_works(lab):
    lab.write("my w.js", BRIEFLY)
    lab.env["NODE_OPTIONS"] = "--title='a $b'"
    text = lab.jitinject("record", "--dry-run", "--perf-arg=-N", "node", "my w.js").text
    assert lab.files() == ["my w.js"]
    lab.env["NODE_OPTIONS"] = "--no-warnings"
    variables, command = dry_run(lab, "-F", "99", "-a", "node", "-v")
    assert re.fullmatch("--perf-prof .* --no-warnings", variables["NODE_OPTIONS"])
    assert re.fullmatch(
        r"perf record -k mono --call-graph dwarf,32768 --buildid-mmap -F 99 (-m \d+M )?-a -o perf.data -- node -v",
        " ".join(command),
    )
    assert "--title='a $b'" in " ".join(shlex.split(text))
    pid = lab.run(
        "sh", "-c", lab.jitinject("record", "--dry-run", "--perf-arg=-N", "node", "my w.js").text
    ).text.split()[0]
    assert "spin" in sampled(lab, "perf.data")
    Path(f"/tmp/perf-{pid}.map").unlink()


def test_nothing_is_set_that_an_older_release_refuses_or_the_user_has_set(lab):
    refuses = 'case "$NODE_OPTIONS$RUBYOPT$ERL_FLAGS$BUN_JSC_useJITDump" in *interpreted*|*yjit*|*JP*|0) exit 9; esac'
    for name in ("node", "ruby", "erl", "bun"):
        mock(lab, name, refuses)
    lab.env["PYTHONPERFSUPPORT"] = "0"
    variables, _ = dry_run(lab, "sh", "test.sh")
    assert "interpreted" not in variables["NODE_OPTIONS"]
    assert not variables.keys() & {
        "RUBYOPT",
        "ERL_FLAGS",
        "BUN_JSC_useJITDump",
        "PYTHONPERFSUPPORT",
    }

    mock(lab, "ruby", "true")
    assert dry_run(lab, "ruby")[0]["RUBYOPT"] == "--yjit-perf --disable-yjit"
    lab.env["RUBY_YJIT_ENABLE"] = "1"
    assert dry_run(lab, "ruby")[0]["RUBYOPT"] == "--yjit-perf"


@pytest.mark.parametrize(
    ("given", "run"),
    [
        ("wasmtime run a.wasm", "wasmtime run --profile=jitdump a.wasm"),
        ("wasmtime a.wasm x", "wasmtime --profile=jitdump a.wasm x"),
        ("wasmtime run --profile=perfmap a.wasm", None),
        ("wasmtime compile a.wasm", None),
        ("old/wasmtime run a.wasm", "old/wasmtime run --jitdump a.wasm"),
        ("wasmer run a.wasm", "wasmer run --profiler=perfmap a.wasm"),
        ("wasmer login", None),
        ("old/wasmer run a.wasm", None),
        ("dart run a.dart", "dart --generate-perf-jitdump run a.dart"),
        ("php8.2 a.php", "php8.2 -d opcache.jit_debug=0x20 a.php"),
        ("echo php", None),
    ],
)
def test_a_flag_is_added_where_only_that_will_do(lab, given, run):
    for name in ("wasmtime", "wasmer"):
        mock(lab, name, "true")
        lab.write(f"old/{name}", "#!/bin/sh\nexit 2").chmod(0o755)
    _, command = dry_run(lab, *given.split())
    assert command[command.index("--") + 1 :] == (run or given).split()


def test_the_manual_has_every_setting(lab):
    for name in ("node", "ruby", "erl", "bun", "java"):
        mock(lab, name, "true")
    lab.env["PATH"] = str(lab.home / "bin")
    variables, _ = dry_run(lab, "true")
    manual = dict(re.findall(r"`([A-Z]\w+)=([^`]+)`", (ROOT / "docs/record.md").read_text()))
    assert manual == variables | {"ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_without_perf_or_permission_one_line_gives_the_remedy(lab):
    mock(
        lab,
        "perf",
        "echo 'Access is limited.\nSee /proc/sys/kernel/perf_event_paranoid\n...' >&2; exit 255",
    )
    for call_graph in ("fp", "dwarf"):
        said = lab.jitinject("record", "-a", "--call-graph", call_graph, "true", code=1).said
        assert said.count("\n") == 1 and re.search("sysctl kernel.perf_event_paranoid", said)
    (lab.home / "bin/perf").unlink()
    (lab.home / "bin/perf").symlink_to(JITINJECT)
    lab.env["PATH"] = str(lab.home / "bin")
    said = lab.jitinject("record", "/bin/true", code=1).said
    assert said.count("\n") == 1 and "linux-perf" in said and not lab.files()


def test_an_older_perf_records_without_build_ids_in_mappings(lab):
    mock(
        lab,
        "perf",
        f'case "$*" in *-mmap*) echo "unknown option \\`buildid-mmap\'" >&2; exit 129; esac; exec {PERF} "$@"',
    )
    lab.jitinject("record", "--report", "report.json", "true")
    assert json.loads((lab / "report.json").read_text())["output"]["path"] == OUTPUT


def test_a_user_without_privileges_records_what_is_allowed(lab):
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text() != "2\n":
        pytest.skip("kernel.perf_event_paranoid is not the usual 2")
    plain = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    lab.write("w.js", BRIEFLY)
    assert "spin" in lab.run(*plain, JITINJECT, "record", "node", "w.js").said
    for flag, level in (("-a", 0), ("--wall", 1)):
        (line,) = lab.run(*plain, JITINJECT, "record", flag, "true", code=1).said.splitlines()
        assert f"sysctl kernel.perf_event_paranoid={level}" in line


def test_runtimes_chooses_whose_support_is_turned_on(lab):
    assert dry_run(lab, "--runtimes", "Python,.NET", "true")[0].keys() == {
        "PYTHONPERFSUPPORT",
        "DOTNET_PerfMapEnabled",
        "DOTNET_PerfMapStubGranularity",
    }
    variables, command = dry_run(lab, "--runtimes", "none", "php", "a.php")
    assert not variables and command[-2:] == ["php", "a.php"]
    assert "jvm, mono" in lab.jitinject("record", "--runtimes", "cobol", "true", code=2).said


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_nothing_of_ours_is_in_the_recording(lab, call_graph):
    lab.jitinject("record", "-F", "20000", "--call-graph", call_graph, "sh", "-c", BUSY)
    events = lab.script("--show-mmap-events", "--show-task-events", "-F", "comm,ip,dso").text
    assert "jitinject" not in events.replace(str(lab.home.parent), "")
    assert {stack.split(";")[0] for stack in lab.folded(OUTPUT)} == {"sh"}


def test_pprof_takes_the_program_for_the_main_binary(lab):
    lab.jitinject("record", "-F", "10000", "-o", "a.pb.gz", "node", "-e", BRIEFLY)
    assert re.search("^File: .*node", lab.pprof("-top", "a.pb.gz"), re.MULTILINE)


@pytest.mark.parametrize("output", ["a.data", "a.pb.gz", "a.html", "a.folded", "a.syscap"])
def test_a_run_that_is_too_short_for_a_sample_is_no_failure(lab, output):
    said = lab.jitinject(
        "record", "-e", "cpu-clock", "--perf-arg=-c999999999", "-o", output, "true"
    ).said
    assert "has no samples" in said and lab.files() == [output]


def test_bpf_events_are_recorded_only_for_the_whole_system(lab):
    assert "--no-bpf-event" in dry_run(lab, "true")[1]
    assert "--no-bpf-event" not in dry_run(lab, "-a", "true")[1]


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_the_whole_system(lab, call_graph):
    need_root()
    lab.jitinject("record", "-a", "-F", "200", "--call-graph", call_graph, "node", "-e", BRIEFLY)
    assert "spin" in sampled(lab)


def test_a_pid_namespace_without_a_proc_of_its_own(lab):
    need_root()
    lab.run("unshare", "-pf", JITINJECT, "record", "node", "-e", BRIEFLY)
    assert "spin" in sampled(lab)


def test_the_buffer_holds_a_burst_of_switches(lab):
    need_root()
    compile_c(
        lab,
        """#include <unistd.h>
int main() { int a[2], b[2]; char c; pipe(a); pipe(b); int child = !fork();
  for (int i = 0; i < 150; i++)
    child ? (read(a[0], &c, 1), write(b[1], &c, 1)) : (write(a[1], &c, 1), read(b[0], &c, 1)); }""",
    )
    cpu = str(min(os.sched_getaffinity(0)))
    lab.run(
        "taskset", "-c", cpu, JITINJECT, "record", "--wall", "--fail-on", "records-lost", "./app"
    )


def test_a_buffer_that_may_not_be_locked_is_made_smaller(lab):
    refuse = 'case "$*" in *" -m "*) echo "Permission error mapping pages." >&2; exit 255; esac'
    mock(lab, "perf", f'{refuse}; exec {PERF} "$@"')
    assert lab.jitinject("record", "--call-graph", "dwarf", "echo", "once").text == "once\n"


def test_a_remedy_names_no_setting_of_ours_and_no_file_that_is_gone(lab):
    lab.write("w.js", BRIEFLY)
    script = "NODE_OPTIONS=--max-old-space-size=512 node w.js"
    said = lab.jitinject("record", "sh", "-c", script).said
    assert "replaces or clears NODE_OPTIONS must pass on" in said
    assert not re.search("--perf-prof|jitinject-raw|jitdumps-", said)

    said = lab.jitinject("record", "sh", "-c", script.replace("=-", '="$NODE_OPTIONS "-')).said
    assert "spin" in sampled(lab) and "no jitdump" not in said


@pytest.fixture(params=["python3.12", "python3.14"])
def python(request):
    """3.12's trampolines keep no frame pointer."""
    return release(request.param.removesuffix("3.14"), request.param)


def test_cpython_keeps_its_names_and_callers_when_sigterm_ends_it(lab, python):
    lab.write(
        "w.py",
        PYTHON
        + """import multiprocessing
if __name__ == "__main__":
    with multiprocessing.get_context("fork").Pool(2) as pool: pool.map(outer, [1500000] * 2)
""",
    )
    lab.jitinject("record", "--min-named", "99", python, "w.py")
    in_leaf = {stack: count for stack, count in lab.folded(OUTPUT).items() if "py::leaf" in stack}
    assert sum(in_leaf.values()) > 20
    assert all(
        re.search("py::<module>.*py::worker.*py::outer.*py::leaf", stack) for stack in in_leaf
    )
    assert lab.account(OUTPUT)["counts"]["unnamed_frames"] == 0


def test_a_long_run_of_cpython_is_unwound_as_its_map_grows(lab, python):
    lab.write(
        "w.py",
        PYTHON
        + """for n in range(30):
    exec(f"def f{n}(): outer(400000)\\nf{n}()")""",
    )
    lab.jitinject("record", "-F", "4000", "-o", "a.folded", python, "w.py")
    in_leaf = [line for line in (lab / "a.folded").read_text().splitlines() if "py::leaf" in line]
    assert len(in_leaf) >= 30 and all(re.search(r";main;|Py_BytesMain", line) for line in in_leaf)


def test_min_named_counts_lost_trampolines(lab, python):
    lab.write("w.py", PYTHON + "outer(3000000)")
    lab.jitinject("record", "--keep-raw", "raw", python, "w.py")
    lab.jitinject("check", "raw/perf.data", "--min-named", "99")
    (path,) = (lab / "raw").glob("perf-*.map")
    path.write_text(re.sub(".*py::leaf.*\n", "", path.read_text()))
    assert (
        "--min-named asks"
        in lab.jitinject("check", "raw/perf.data", "--min-named", "70", code=3).said
    )


def test_cpython_in_a_pid_namespace_has_names(lab, python):
    need_root()
    lab.write("w.py", PYTHON + "outer(1000000)")
    # A pid of its own, since all namespaces share /tmp.
    script = f"echo {30000 + os.getpid() % 2000} >/proc/sys/kernel/ns_last_pid; {python} w.py; true"
    lab.jitinject("record", "--call-graph", "dwarf,32768", "unshare", "-pf", "sh", "-c", script)
    assert "leaf" in sampled(lab)


@pytest.mark.parametrize("word", ["-a", "--per-thread", "--threads", "-z"])
def test_words_for_perf_that_change_what_it_records_or_writes(lab, word):
    need_root()
    lab.jitinject("record", "-F", "500", f"--perf-arg={word}", "node", "-e", BRIEFLY)
    assert "spin" in sampled(lab)


def test_a_command_that_only_times_an_attachment_ends_with_the_process(lab, start):
    target = start("sh", "-c", "touch ready; until [ -e go ]; do sleep .01; done")
    lab.jitinject("record", "-p", str(target.pid), "--", "sh", "-c", "touch go; sleep 1000")
    assert (lab / OUTPUT).exists()

"""`jitinject record`, on real programs."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.lab import JITINJECT, OUTPUT, PERF, ROOT, need

SPIN = "function spin(n) { let s = 0; while (n--) s = (s * 31 + n) | 0; return s; }\n"
BRIEFLY = SPIN + "console.log(process.pid); for (let i = 0; i < 100; i++) spin(1e6);\n"
FOR_EVER = (
    SPIN
    + "for (let i = 0; ; i++) { spin(1e6); if (i == 200) require('fs').writeFileSync('ready', ''); }\n"
)
JAVA = """class W {
  static volatile int total;
  static int spin(int n) { int s = 0; while (n-- > 0) s = s * 31 + n; return s; }
  public static void main(String[] arguments) throws Exception {
    System.out.println(ProcessHandle.current().pid());
    for (int i = 0, s = 0; i < 300 || arguments.length > 0; i++) {
      s += spin(1000000);
      if (i == 300) new java.io.File("ready").createNewFile();
      total = s;
    }
  }
}"""


@pytest.fixture
def lab(lab):
    lab.record("true")
    (lab / "perf.data").unlink()
    (lab.home / "bin").mkdir()
    (lab.home / "bin/perf").symlink_to(PERF)
    lab.env["PATH"] = f"{lab.home}/bin:{lab.env['PATH']}"
    return lab


@pytest.fixture
def start(lab):
    """Starts a program in a session of its own, and returns when it has made the file `ready`."""
    started = []

    def until_ready(*command):
        options = {
            "cwd": lab.folder,
            "env": lab.env,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        started.append(
            process := subprocess.Popen(command, start_new_session=True, text=True, **options)
        )
        while not (lab / "ready").exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        (lab / "ready").unlink()
        return process

    yield until_ready
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def mock(lab, name, script):
    path = lab.home / "bin" / name
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def sampled(lab, name=OUTPUT):
    return {row["name"] for row in lab.top(name)["functions"]}


def assert_tidy(lab, pid, *files):
    assert [name for name in lab.files() if not name.startswith("jitted-")] == sorted(files)
    assert not [*Path("/tmp").glob(f"perf-{pid}.map"), *Path("/tmp").glob(f"jit-{pid}.dump")]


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
    assert any(name.startswith("JS:*spin") for name in lab.leaves())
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
    assert_tidy(lab, done.text.strip(), OUTPUT, "w.py")


@pytest.mark.parametrize("way", ["group", "alone", "terminate"])
@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_ctrl_c_ends_the_recording_and_gives_the_outputs(lab, start, way, call_graph):
    lab.write("w.js", "console.log(process.pid);" + FOR_EVER)
    process = start(JITINJECT, "record", "--call-graph", call_graph, "sh", "-c", "node w.js; true")
    number = signal.SIGTERM if way == "terminate" else signal.SIGINT
    (os.killpg if way == "group" else os.kill)(process.pid, number)
    pid, said = process.communicate(timeout=60)
    assert process.returncode == 128 + number, said
    assert "spin" in sampled(lab) and not Path("/proc", pid.strip()).exists()
    assert_tidy(lab, pid.strip(), OUTPUT, "w.js")


@pytest.mark.unsanitized
def test_on_ctrl_c_the_jvm_has_time_to_write_its_map(lab, start):
    need("java")
    lab.write("W.java", JAVA)
    process = start(JITINJECT, "record", "sh", "-c", "java W.java for-ever; true")
    os.killpg(process.pid, signal.SIGINT)
    pid, _ = process.communicate(timeout=60)
    assert "W.spin" in sampled(lab)
    assert_tidy(lab, pid.strip(), OUTPUT, "W.java")


def test_a_second_ctrl_c_stops_at_once_and_keeps_the_raw_files(lab, start):
    script = "trap 'touch ready' INT; touch ready; while :; do sleep 0.05; done"
    process = start(JITINJECT, "record", "sh", "-c", script)
    os.killpg(process.pid, signal.SIGINT)
    while not (lab / "ready").exists():
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert process.returncode == -signal.SIGINT and not (lab / OUTPUT).exists()
    assert (lab / re.search(r"kept as (\S+),", said)[1]).exists()


def test_duration_ends_the_program(lab):
    lab.write("w.js", FOR_EVER)
    lab.jitinject("record", "--duration", "0.3", "-F", "500", "-e", "cpu-clock:u", "node", "w.js")
    assert lab.top(OUTPUT)["event"] == "cpu-clock:u" and not list(lab.folder.glob("jit-*"))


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


def test_the_program_has_the_signals_and_limits_that_it_would_have(lab):
    script = (
        "ulimit -n; grep 'Sig[BI]' /proc/self/status | cut -c1-7,18-; cut -d' ' -f5 /proc/self/stat"
    )
    limited = ["sh", "-c", 'ulimit -Sn 200; exec "$@"', "sh"]
    ours = lab.run(*limited, JITINJECT, "record", "sh", "-c", script).text
    assert ours == lab.run(*limited, "sh", "-c", script).text


def test_raw_files_are_kept_on_request(lab):
    lab.write("w.js", BRIEFLY)
    pid = lab.jitinject(
        "record", "--keep-raw", "raw/1", "--perf-arg=-z", "node", "w.js"
    ).text.strip()
    assert {"perf.data", f"jit-{pid}.dump", f"perf-{pid}.map"} < set(os.listdir(lab / "raw/1"))
    assert "spin" in sampled(lab, "raw/1/perf.data")
    shutil.rmtree(lab / "raw")
    assert_tidy(lab, pid, OUTPUT, "w.js")


def test_after_a_failure_the_message_says_where_the_raw_files_are(lab):
    lab.write("w.js", BRIEFLY)
    done = lab.jitinject("record", "sh", "-c", f"node w.js; mkdir -p {OUTPUT}/in-the-way", code=1)
    assert "spin" in sampled(lab, re.search(r"kept as (\S+),", done.said)[1])
    Path(f"/tmp/perf-{done.text.strip()}.map").unlink()


def test_the_gate_holds_when_there_is_no_summary(lab):
    lab.write("w.js", BRIEFLY)
    lab.write("symbols", "ffffffff81000000 T _text\n")
    flags = ["--kallsyms", "symbols", "--min-named", "50"]
    script = "NODE_OPTIONS= node w.js; rm symbols"
    assert "there is no summary" in lab.jitinject("record", *flags, "sh", "-c", script, code=3).said


def test_a_log_that_the_user_asked_v8_for_stays(lab):
    lab.jitinject("record", "node", "--prof", "-e", "0")
    assert len(list(lab.folder.glob("isolate-*-v8.log"))) == 1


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
def test_an_attached_jvm_is_asked_for_its_map(lab, start):
    need("jcmd")
    lab.write("W.java", JAVA)
    process = start("java", "W.java", "for-ever")
    lab.jitinject("record", "-p", str(process.pid), "--duration", "300ms")
    Path(f"/tmp/perf-{process.pid}.map").unlink()
    assert "W.spin" in sampled(lab)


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
    assert (
        " ".join(command)
        == "perf record -k mono --call-graph fp --buildid-mmap -F 99 -a -o perf.data -- node -v"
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
    lab.env["PYTHON_PERF_JIT_SUPPORT"] = "0"
    variables, _ = dry_run(lab, "sh", "test.sh")
    assert "interpreted" not in variables["NODE_OPTIONS"]
    assert not variables.keys() & {
        "RUBYOPT",
        "ERL_FLAGS",
        "BUN_JSC_useJITDump",
        "PYTHON_PERF_JIT_SUPPORT",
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
        ("dart run a.dart", "dart --generate-perf-jitdump run a.dart"),
        ("php8.2 a.php", "php8.2 -d opcache.jit_debug=0x20 a.php"),
        ("echo php", None),
    ],
)
def test_a_flag_is_added_where_only_that_will_do(lab, given, run):
    mock(lab, "wasmtime", "true")
    lab.write("old/wasmtime", "#!/bin/sh\nexit 2").chmod(0o755)
    _, command = dry_run(lab, *given.split())
    assert command[command.index("--") + 1 :] == (run or given).split()


def test_the_manual_has_every_setting(lab):
    for name in ("node", "ruby", "erl", "bun"):
        mock(lab, name, "true")
    lab.env["PATH"] = str(lab.home / "bin")
    variables, _ = dry_run(lab, "true")
    manual = dict(re.findall(r"`([A-Z]\w+)=([^`]+)`", (ROOT / "docs/record.md").read_text()))
    assert manual == variables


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

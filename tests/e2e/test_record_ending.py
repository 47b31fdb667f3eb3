"""How `jitinject record` ends, and what it does with signals."""

import os
import pty
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from support.lab import JITINJECT, OUTPUT, need
from support.live import (
    BRIEFLY,
    FOR_EVER,
    JAVA,
    assert_tidy,
    compile_c,
    is_alive,
    kept_recording,
    sampled,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("real_perf")


# It counts the signals that it gets, and ends when the file `go` appears.
COUNTER = r"""#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
volatile int count;
void note(int number) { count++; creat("signalled", 0600); }
int main() {
  signal(SIGINT, note); signal(SIGTERM, note); signal(SIGQUIT, note); signal(SIGHUP, note);
  creat("ready", 0600);
  while (access("go", F_OK)) usleep(10000);
  printf("%d", count);
}"""


def read_until(process, text):
    while text not in (line := process.stderr.readline()):
        assert line
    return line


def finish(lab, process):
    """Lets the counter end, and gives its count."""
    lab.write("go", "")
    count, said = process.communicate(timeout=120)
    assert process.returncode == 0 and (lab / OUTPUT).exists(), said
    return int(count)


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


def test_duration_ends_the_program(lab):
    lab.write("w.js", FOR_EVER)
    lab.jitinject("record", "--duration", "0.3", "-F", "500", "-e", "cpu-clock:u", "node", "w.js")
    assert lab.top(OUTPUT)["event"] == "cpu-clock:u" and not list(lab.folder.glob("jit-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(
    "senders", [[os.kill], [os.killpg], [os.kill, os.killpg], [os.kill, os.kill]]
)
def test_one_request_reaches_the_program_once(lab, start, number, senders):
    compile_c(lab, COUNTER)
    process = start(JITINJECT, "record", "./app")
    # Stopped, so that a busy machine cannot put time between the signals.
    process.send_signal(signal.SIGSTOP)
    for send in senders:
        send(process.pid, number)
    process.send_signal(signal.SIGCONT)
    assert re.search(
        r"waiting for app \(pid \d+\) to end; another Ctrl-C", read_until(process, "waiting")
    )
    assert finish(lab, process) == 1


def test_a_repeat_of_the_request_does_not_cost_the_output(lab, start):
    process = start(JITINJECT, "record", "sh", "-c", "touch ready; while :; do :; done")
    for _ in range(3):
        process.terminate()
        time.sleep(0.005)
    process.communicate(timeout=120)
    assert process.returncode == 128 + signal.SIGTERM and lab.files() == [OUTPUT]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_sigquit_goes_to_the_program(lab, start, send):
    compile_c(lab, COUNTER)
    process = start(JITINJECT, "record", "./app")
    send(process.pid, signal.SIGQUIT)
    wait_until((lab / "signalled").exists)
    assert finish(lab, process) == 1


def test_ctrl_z_does_not_end_the_recording(lab, start):
    lab.write("w.js", BRIEFLY)
    script = "touch ready; until [ -e go ]; do sleep .01; done; node w.js"
    process = start(JITINJECT, "record", "sh", "-c", script)
    for number in (signal.SIGSTOP, signal.SIGCONT):
        os.killpg(process.pid, number)
        time.sleep(0.1)
    assert finish(lab, process) and "spin" in sampled(lab)


def test_a_program_that_is_slow_to_end_gets_no_other_signal(lab, start):
    compile_c(lab, COUNTER)
    process = start(JITINJECT, "record", "--duration", "2", "./app")
    read_until(process, "waiting for app")
    time.sleep(9)  # longer than supervisors usually wait
    assert finish(lab, process) == 1


def test_duration_ends_a_job_in_the_background_too(lab):
    said = lab.jitinject("record", "--duration", "1", "sh", "-c", "sleep 100 & wait").said
    assert "outlived" not in said


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_another_ctrl_c_kills_the_program_and_still_gives_the_output(lab, start, call_graph):
    compile_c(lab, COUNTER)
    process = start(JITINJECT, "record", "--call-graph", call_graph, "./app")
    os.killpg(process.pid, signal.SIGINT)
    read_until(process, "another Ctrl-C kills it")
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 128 + signal.SIGKILL and (lab / OUTPUT).exists()


def test_another_sigterm_ends_the_wait_but_kills_nothing(lab, start):
    compile_c(lab, COUNTER)
    process = start(JITINJECT, "record", "./app")
    process.terminate()
    pid = re.search(r"pid (\d+)", read_until(process, "waiting"))[1]
    process.terminate()
    folder = read_until(process, f"app (pid {pid}) outlived").split()[-1]
    assert process.wait(timeout=120) == 128 + signal.SIGTERM
    assert is_alive(pid) and (lab / OUTPUT).exists()
    shutil.rmtree(folder)


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_ctrl_c_while_an_output_is_stuck_keeps_the_recording(lab, start, call_graph):
    os.mkfifo(lab / "a.folded")  # which nobody reads
    script = "touch ready; while :; do :; done"
    process = start(
        JITINJECT,
        "record",
        "--runtimes",
        "none",
        "--call-graph",
        call_graph,
        "-o",
        "a.folded",
        "sh",
        "-c",
        script,
    )
    time.sleep(0.2)
    os.killpg(process.pid, signal.SIGINT)
    read_until(process, "writing the outputs; another Ctrl-C")
    wait_until(lambda: "wait_for_partner" in Path(f"/proc/{process.pid}/wchan").read_text())
    os.killpg(process.pid, signal.SIGINT)
    assert sampled(lab, kept_recording(read_until(process, "kept as")))
    assert process.wait(timeout=120) == -signal.SIGINT


@pytest.mark.parametrize("attaches", [False, True])
def test_perf_does_not_outlive_us(lab, start, attaches):
    idle = ["sh", "-c", "touch ready; exec sleep 300"]
    if attaches:
        target = str(start(*idle).pid)
        process = start(
            "sh", "-c", 'touch ready; exec "$@"', "sh", JITINJECT, "record", "-p", target
        )
        read_until(process, "recording; Ctrl-C")
    else:
        process = start(JITINJECT, "record", "--runtimes", "none", *idle)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    helpers = [
        pid
        for pid in children
        if os.getpgid(int(pid)) != process.pid or "witness" in Path(f"/proc/{pid}/comm").read_text()
    ]
    process.kill()
    assert len(helpers) == 2
    wait_until(lambda: not any(map(is_alive, helpers)))


def test_processes_that_outlive_the_command_are_named_and_keep_their_files(lab, start):
    lab.write("w.js", "require('fs').writeFileSync('pid', `${process.pid}`);" + FOR_EVER)
    script = "node w.js >/dev/null 2>&1 & until [ -e ready ]; do sleep .01; done; cp ready seen"
    said = lab.jitinject("record", "sh", "-c", script).said
    pid = int((lab / "pid").read_text())
    try:
        assert re.search(rf"warning: \S+ \(pid {pid}\) outlived the command", said)
        folder = Path(re.search(r"so does (\S+)", said)[1])
        assert is_alive(pid) and "spin" in sampled(lab) and list(folder.glob(f"*/*/jit-{pid}.dump"))
    finally:
        os.kill(pid, signal.SIGKILL)
    shutil.rmtree(folder)


def test_the_program_runs_on_if_perf_dies(lab, start):
    compile_c(lab, COUNTER)
    process = start(JITINJECT, "record", "./app")
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    (perf,) = (int(pid) for pid in children if os.getpgid(int(pid)) != process.pid)
    os.kill(perf, signal.SIGKILL)
    wait_until(lambda: not is_alive(perf))
    lab.write("go", "")
    count, said = process.communicate(timeout=120)
    assert (count, process.returncode) == ("0", 1) and "perf record failed" in said


def test_ctrl_c_on_a_terminal_from_which_the_program_reads(lab):
    compile_c(lab, COUNTER)
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(lab.folder)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execve(
            JITINJECT, [JITINJECT, "record", "sh", "-c", "read word; exec ./app >$word"], lab.env
        )
    os.write(terminal, b"count\n")
    wait_until((lab / "ready").exists)
    os.write(terminal, b"\x03")
    shown = b""
    while b"another Ctrl-C" not in shown:
        shown += os.read(terminal, 4096)
    os.close(terminal)  # a hang-up, after which nothing can be said
    lab.write("go", "")
    assert os.waitpid(pid, 0)[1] == 0 and (lab / OUTPUT).exists()
    assert (lab / "count").read_text() == "1"

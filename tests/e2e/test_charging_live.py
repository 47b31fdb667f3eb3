"""What `record` and `top` say of real runtimes, on programs whose hot functions are known."""

import re

import pytest
from support.lab import OUTPUT, need
from support.live import release, up_to_sparkplug

pytestmark = pytest.mark.unsanitized

JAVASCRIPT = """
function spin(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) & 1023; return s; }
function decode(text) { return JSON.parse(text).length; }
function keep(kept) { for (let i = 0; i < 2e4; i++) kept.push({ i }); }
function main() {
  const [text, kept] = [JSON.stringify(Array(3000).fill("12.5").map((x, i) => x * i / 7)), []];
  for (let i = 0; i < 150; i++) { spin(4e5); decode(text); decode(text); }
  // The heap grows last. Otherwise its collections would fall on decode in some runs.
  for (let i = 0; i < 150; i++) keep(kept);
}
main();
"""
PYTHON = """import json
def spin(n):
    total = 0
    for i in range(n): total = (total * 31 + i) % 1003
def decode(text): return json.loads(text)
def keep(kept):
    for i in range(20000): kept.append([i])
text, kept = json.dumps([i / 7 for i in range(20000)]), []
for _ in range(60): spin(60000), decode(text), keep(kept)
"""
JAVA = """class W {
  static int spin(int n) { int s = 0; while (n-- > 0) s = (s * 31 + n) % 1003; return s; }
  static int decode(String text) { return text.split(",+").length; }
  public static void main(String[] arguments) throws Exception {
    String text = "12,".repeat(50000);
    for (int i = 0; i < 200; i++) { spin(500000); decode(text); }
    Thread.sleep(Long.parseLong(arguments[0]));
  }
}"""
CLEARS = """#include <string.h>
char bytes[1 << 22];
void* (*volatile clear)(void*, int, size_t) = memset;
int main(void) { for (int i = 0; i < 2000; i++) clear(bytes, i, sizeof bytes); }"""
HUNG = r"""#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>
static void* hang(void* unused) { pause(); return unused; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, hang, 0);
  usleep(100000);
  creat("ready", 0600);
  pause();
}"""
EXECS_IN_A_THREAD = r"""#include <pthread.h>
#include <unistd.h>
static void* again(void* self) { execl(self, self, "sleep", (char*)0); return 0; }
int main(int count, char** words) {
  pthread_t thread;
  if (count > 1) return usleep(400000);
  pthread_create(&thread, 0, again, words[0]);
  pause();
}"""


def rows_of(lab, *flags):
    return {row["name"]: row for row in lab.top(OUTPUT, *flags)["functions"][::-1]}


def cause_of(row):
    return max(row["causes"], key=row["causes"].get)


def need_waits(lab):
    command = ["record", "-N", "-o/dev/null", "-e", "context-switches:k", "true"]
    if lab.perf(*command, code=None).returncode:
        pytest.skip("recording is not permitted here")


def build(lab, source):
    lab.write("a.c", source)
    lab.run("cc", "-O1", "-pthread", "-o", "app", "a.c")


@pytest.mark.parametrize("which", ["system", "newest-node"])
def test_node_behind_a_wrapper(lab, which):
    node = "node" if which == "system" else release(which, "node")
    lab.write("w.js", JAVASCRIPT)
    lab.write("run", f"#!/bin/sh\n{node} --no-turbo-inlining w.js\n").chmod(0o755)
    assert "Mostly in" in lab.jitinject("record", "./run").said
    rows = rows_of(lab)
    assert cause_of(rows["spin"]) == "own"
    assert rows["decode"]["causes"]["library"] > rows["decode"]["causes"]["own"]
    assert rows["keep"]["causes"]["gc"] > 0
    assert not [name for name, row in rows.items() if "v8::" in name and row["cost"] > 1]


@pytest.mark.parametrize("which", ["system", "newest-node"])
def test_a_builtin_without_a_frame_has_its_caller(lab, which):
    node = "node" if which == "system" else release(which, "node")
    lab.write("w.js", re.sub(r"(decode\(text\)|keep\(kept\));", ";", JAVASCRIPT))
    lab.jitinject("record", node, *up_to_sparkplug(lab, node), "w.js")
    rows = rows_of(lab)
    assert rows["spin"]["self"] < rows["spin"]["cost"] > 0.95 * rows["main"]["total"]


def test_cpython(lab):
    lab.write("w.py", PYTHON)
    lab.jitinject("record", release("python", "python3.14"), "w.py")
    rows = rows_of(lab)
    assert [cause_of(rows[name]) for name in ("spin", "decode")] == ["own", "library"]
    assert rows["keep"]["causes"]["gc"] > 0 == rows["_PyEval_EvalFrameDefault"]["cost"]


def test_the_jvm(lab):
    need("javac")
    lab.write("W.java", JAVA)
    lab.run("javac", "W.java")
    lab.jitinject("record", "java", "W", "0")
    rows = rows_of(lab)
    assert cause_of(rows["W.spin"]) == "own"
    assert cause_of(rows["[compiler threads]"]) == "compiler"
    regex = [row for name, row in rows.items() if name.startswith("java.util.regex.")]
    assert sum(row["cost"] for row in regex) < sum(row["self"] for row in regex) / 10


def test_the_jvms_service_threads_are_idle_and_no_futex_waits(lab):
    need("javac")
    need_waits(lab)
    lab.write("W.java", JAVA)
    lab.run("javac", "W.java")
    lab.jitinject("record", "--wall", "java", "W", "300")
    top = lab.top(OUTPUT, "--wall")
    assert [thread["name"] for thread in top["threads"] if not thread["idle"]] == ["java"]
    assert not [row for row in top["functions"] if "futex" in row["name"] and row["cost"]]


def test_a_native_program_keeps_its_leaves(lab):
    build(lab, CLEARS)
    lab.jitinject("record", "./app")
    assert all(row["cost"] == row["self"] for row in lab.top(OUTPUT)["functions"])


def test_threads_that_hang_are_shown_for_the_whole_recording(lab, start):
    need_waits(lab)
    build(lab, HUNG)
    process = start("./app")
    lab.jitinject("record", "--wall", "-p", str(process.pid), "--duration", "300ms")
    top = lab.top(OUTPUT, "--wall")
    assert [thread["states"]["blocked"] > 0.29e9 for thread in top["threads"]] == [True, True]
    assert all("before the recording" in row["name"] for row in top["functions"] if row["cost"])
    lab.jitinject("export", OUTPUT, "--wall", "-o", "a.pb.gz")
    assert lab.top("a.pb.gz") == top


def test_the_first_wait_after_a_threads_exec_counts(lab):
    need_waits(lab)
    build(lab, EXECS_IN_A_THREAD)
    lab.jitinject("record", "--off-cpu", "./app")
    blocked = [
        time for stack, time in lab.folded(OUTPUT, "--off-cpu").items() if "[blocked]" in stack
    ]
    assert sum(blocked) > 0.39e9

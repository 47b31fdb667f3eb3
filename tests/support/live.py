"""What the tests of `jitinject record` share."""

import os
import re
import time
from pathlib import Path

import pytest

from .lab import OUTPUT

TOOLS = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "jitinject"
BUSY = "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"
PYTHON = """def leaf(n):
    total = 0
    for i in range(n): total = (total * 31 + i) % 1000003
def outer(n): leaf(n)
"""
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


def mock(lab, name, script):
    path = lab.home / "bin" / name
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def sampled(lab, name=OUTPUT):
    return {row["name"] for row in lab.top(name)["functions"]}


def assert_tidy(lab, pid, *files):
    assert [name for name in lab.files() if not name.startswith("jitted-")] == sorted(files)
    assert not list(lab.home.glob("jitinject-raw-*"))
    assert not [*Path("/tmp").glob(f"perf-{pid}.map"), *Path("/tmp").glob(f"jit-{pid}.dump")]


def release(name, program):
    """One that scripts/common.sh has installed beside the system's."""
    path = TOOLS / name / "bin" / program
    if not path.exists():
        pytest.skip(f"{name} is not installed")
    return path


def need_root():
    if os.geteuid() != 0:
        pytest.skip("this needs root")


def kept_recording(said):
    (path,) = re.findall(r"kept as (\S+),", said)
    return Path(path)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def compile_c(lab, source, *flags, name="app", compiler="cc"):
    lab.write(lab.home / "a.c", source)
    lab.run(compiler, "-O1", "-w", *flags, "-o", name, lab.home / "a.c")


def up_to_sparkplug(lab, node="node"):
    """The flags that turn the optimising compilers off. node 18 has no Maglev."""
    has_maglev = lab.run(node, "--no-maglev", "-e", "0", code=None).returncode == 0
    return ["--no-opt", *["--no-maglev"] * has_maglev]

"""A scratch folder in which to run jitinject, and the readers that judge its output."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from .recordings import PID

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("JITINJECT_BUILD", ROOT / "build"))
JITINJECT = Path(os.environ.get("JITINJECT", BUILD / "jitinject")).resolve()
PERF = shutil.which(os.environ.get("PERF", "perf"))
PERF_MAJOR = int(re.search(r"\d+", subprocess.check_output([PERF, "--version"], text=True))[0])
OUTPUT = "perf.jit.data"
RECORD = ("record", "-N", "--no-bpf-event", "-k", "mono", "-o", "perf.data")
UNKNOWN = "[unknown]"


def need(program):
    """For a judge that not every system can install."""
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@functools.cache
def may_record():
    with tempfile.TemporaryDirectory() as scratch:
        return Lab(Path(scratch)).perf(*RECORD, "true", code=None).returncode == 0


def need_to_record():
    if not may_record():
        pytest.skip("recording is not permitted here")


class Lab:
    def __init__(self, scratch, options=()):
        self.folder, self.home, self.options = scratch / "work", scratch / "home", list(options)
        self.folder.mkdir(parents=True)
        self.home.mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "DEBUGINFOD_URLS": "",
            # A sanitizer's report must not pass for our own exit code 1.
            **{f"{name}SAN_OPTIONS": "exitcode=99" for name in ("A", "UB", "T", "L")},
        }

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, data):
        path = self / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else bytes(data))
        return path

    def given(self, recording, dump=None, perf_map=None):
        self.write("perf.data", recording.as_file())
        if dump is not None:
            self.write(f"jit-{PID}.dump", dump)
        if perf_map is not None:
            self.write(f"perf-{PID}.map", perf_map)
        return self

    def run(self, *command, code=0, **options):
        """Runs any program. `said` is its standard error, and `text` its output."""
        options = {"cwd": self.folder, "env": self.env, "stdout": subprocess.PIPE, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(command, stderr=subprocess.PIPE, timeout=300, check=False, **options)
        done.said = done.stderr.decode(errors="replace")
        done.text = (done.stdout or b"").decode(errors="replace")
        assert code is None or done.returncode == code, done.said
        return done

    def jitinject(self, *arguments, **options):
        return self.run(JITINJECT, *arguments, *self.options, **options)

    def perf(self, *arguments, **options):
        return self.run(PERF, *arguments, **options)

    def record(self, *arguments):
        """With `-o -`, the recording goes into the file named piped."""
        need_to_record()
        done = self.perf(*RECORD, *arguments)
        # perf names a piece by the hundredth of a second, and so can overwrite the one before.
        while len(set(names := re.findall(r"Dump (\S+)", done.said))) < len(names):
            for name in set(names):
                (self / name).unlink()
            done = self.perf(*RECORD, *arguments)
        if done.stdout:
            self.write("piped", done.stdout)

    def script(self, *arguments, data=OUTPUT):
        return self.perf("script", "-f", "-i", data, "--no-demangle", "--no-inline", *arguments)

    def stacks(self, data=OUTPUT):
        """For each sample, perf's names for its frames."""
        stacks = []
        for line in self.script("-F", "tid,ip,sym", "--max-stack=1024", data=data).text.split("\n"):
            if line.startswith("\t"):
                stacks[-1].append(line.split(None, 1)[1])
            elif line.strip():
                stacks.append(line.split(None, 2)[2:])
        return stacks

    def leaves(self, data=OUTPUT):
        return [stack[0] for stack in self.stacks(data)]

    def names(self, *arguments):
        """Injects, and gives each sample's innermost name."""
        self.jitinject(*arguments)
        return self.leaves()

    def source_lines(self):
        lines = self.script("-F", "ip,sym,srcline", "-G").text.splitlines()
        return [line.strip() for line in lines[1::2] if line.strip() != "??:0"]

    def folded(self, *arguments, **options):
        """Exports, and gives each stack's weight."""
        done = self.jitinject("export", *arguments, "--format", "folded", "-o", "-", **options)
        rows = [line.rsplit(" ", 1) for line in done.stdout.decode().split("\n")[:-1]]
        assert len(dict(rows)) == len(rows)
        return {stack: int(weight) for stack, weight in rows}

    def top(self, *arguments, **options):
        return json.loads(self.jitinject("top", *arguments, "--format=json", **options).stdout)

    def diff(self, *arguments, **options):
        return json.loads(self.jitinject("diff", *arguments, "--format=json", **options).stdout)

    def pprof(self, *arguments):
        need("go")
        return self.run("go", "tool", "pprof", *arguments).text

    def account(self, *arguments):
        return json.loads(self.run(JITINJECT, "check", "--report", "-", *arguments).stdout)

    def findings(self, *arguments):
        account = self.account(*arguments)
        lists = [account["findings"]] + [process["findings"] for process in account["processes"]]
        return {finding["code"]: finding for findings in lists for finding in findings}

    def image(self):
        (image,) = self.folder.glob("jitted-*.so")
        return image

    def symbols(self, image=None):
        """Each (name, address, size), in address order."""
        lines = self.run("nm", "-nS", "--defined-only", image or self.image()).text.splitlines()
        rows = (line.split(None, 3) for line in lines)
        return [(name, int(address, 16), int(size, 16)) for address, size, _, name in rows]

    def native_library(self):
        """A library with one function, named native, and that function's offset."""
        self.write(
            "n.s", ".globl native\n.type native,%function\nnative: .space 64\n.size native,64\n"
        )
        self.run("cc", "-shared", "-nostdlib", "-Wl,--build-id", "-o", "native.so", "n.s")
        return self / "native.so", int(self.run("nm", "-D", "native.so").text.split()[0], 16)

    def files(self):
        return sorted(str(path.relative_to(self.folder)) for path in self.folder.rglob("*"))

    def contents(self):
        """Each file's bytes, and None for all else."""
        paths = {name: self / name for name in self.files()}
        return {name: path.read_bytes() if path.is_file() else None for name, path in paths.items()}

    def output(self):
        return (self / OUTPUT).read_bytes()

"""Builds the programs and libraries under tests/programs."""

import re
import struct

from .lab import ROOT
from .recordings import padded

PROGRAMS = ROOT / "tests" / "programs"
BASE = 0x5500_0000_0000


def build_ids(*entries):
    """The body of the BUILD_ID feature, for each (path, id)."""
    table = b""
    for path, build_id in entries:
        body = struct.pack("<i20sI", -1, build_id, len(build_id))
        body += padded(str(path).encode() + b"\0", 64)
        table += struct.pack("<IHH", 0, 0x8002, 8 + len(body)) + body
    return table


class Library:
    """One of the assembly files as a shared library, mapped whole at BASE."""

    def __init__(self, lab, arch="x86_64", prefix="", link=("--build-id",), name="lib/made.so"):
        self.lab, self.arch, self.path = lab, arch, lab / name
        lab.write(f"{name}.s", prefix + (PROGRAMS / f"{arch}.s").read_text())
        self.tool("as", "-o", f"{name}.o", f"{name}.s")
        self.tool("ld", "-shared", "--eh-frame-hdr", *link, "-o", name, f"{name}.o")
        rows = (line.split() for line in self.tool("nm", "--synthetic", name).splitlines())
        self.labels = {row[2]: BASE + int(row[0], 16) for row in rows if len(row) == 3}
        note = re.search(r"Build ID: (\w+)", self.tool("readelf", "-n", name))
        self.build_id = bytes.fromhex(note[1]) if note else None

    def tool(self, name, *arguments):
        return self.lab.run(f"{self.arch}-linux-gnu-{name}", *arguments).text

    def __getitem__(self, label):
        return self.labels[label]

    def map_into(self, recording):
        if self.build_id:
            recording.features[2] = build_ids((self.path, self.build_id))
        return recording.map(3, BASE, 0x10000, self.path)

    def split_debug_file(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.tool("objcopy", "--only-keep-debug", self.path, path)
        self.tool("objcopy", "--strip-all", f"--add-gnu-debuglink={path}", self.path)


def build_threads(lab):
    flags = ["-O2", "-g", "-fomit-frame-pointer"]
    lab.run("c++", *flags, "-shared", "-fPIC", "-o", "libspin.so", PROGRAMS / "library.cc")
    linked = ["-pthread", "-L.", "-lspin", "-Wl,-rpath,$ORIGIN"]
    lab.run("c++", *flags, "-o", "threads", PROGRAMS / "threads.cc", *linked)
    return "./threads"

"""What the tests of the JVM's agent share."""

import os
import shutil
import struct
import subprocess

import pytest

from .dumps import Dump, encoded
from .lab import JITINJECT, ROOT, need
from .live import release

PROGRAMS = ROOT / "tests/programs"
SOURCES = {
    "Shop": PROGRAMS / "shop/Shop.java",
    "Churn": PROGRAMS / "Churn.java",
    "Gap": PROGRAMS / "Gap.java",
    "Nested": PROGRAMS / "Nested.java",
}
MARK = 0x4A49 << 16


def marked_lines(program, mark):
    lines = SOURCES[program].read_text().split("\n")
    return [number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    need("javac")
    folder = tmp_path_factory.mktemp("classes")
    command = [
        "javac",
        "-J-XX:TieredStopAtLevel=1",
        "--release",
        "8",
        "-d",
        folder,
        *SOURCES.values(),
    ]
    subprocess.run(command, check=True, capture_output=True)
    return folder


@pytest.fixture(params=["jdk8", "usual"])
def java(request):
    """JAVA in the environment takes the place of the system's."""
    if request.param == "jdk8":
        return release("jdk8", "java")
    need("java")
    return os.environ.get("JAVA", shutil.which("java"))


@pytest.fixture
def agent():
    need("javac")
    is_installed = JITINJECT.parent.name == "bin"
    return JITINJECT.parent / ("../lib/jitinject" * is_installed) / "libjitinject-jvmti.so"


def records_in(dump):
    """Each record's id and bytes, and then the number of bytes that are left over."""
    records, at = [], 40
    while at + 8 <= len(dump):
        kind, size = struct.unpack_from("<II", dump, at)
        if at + size > len(dump):
            break
        records.append((kind, dump[at : at + size]))
        at += size
    return records, len(dump) - at


def symbols_in(dump):
    return [
        record[56 : record.index(0, 56)].decode()
        for kind, record in records_in(dump)[0]
        if kind == 0
    ]


def texts(*each):
    return b"".join(encoded(text) + b"\0" for text in each)


class AgentDump(Dump):
    """As docs/formats.md describes it."""

    def __init__(self, version=1, **header):
        super().__init__(pad=MARK | version, **header)

    def extended(self, time, body, additions):
        return self.add(2, time, body + additions + self.pack("I", len(additions)))

    def compiled(self, time, address, methods, calls, rows, **load):
        """A method is (symbol, file), a call (method, caller, line), and a row (offset, line, file, call)."""
        body = self.pack("QQ", address, len(rows))
        for offset, line, file, call in rows:
            body += self.pack("QII", address + offset, line, call) + texts(file)
        additions = self.pack("I", len(calls)) + b"".join(self.pack("III", *call) for call in calls)
        additions += b"".join(texts(*method) for method in methods)
        return self.extended(time, body, additions).load(time, address, methods[0][0], **load)

    def methods(self, time, file, by_address):
        entries = b"".join(texts(symbol) + self.pack("Q", at) for at, symbol in by_address.items())
        return self.extended(time, self.pack("QQ", 0, 0), texts(file) + entries)

"""Each format, judged by the program that people open it with."""

import re

import pytest
from support.binaries import PROGRAMS
from support.profiles import LONG, SHOWN, given_hostile, given_small
from support.recordings import CHILD, MS, PID, T0


@pytest.fixture
def hostile(lab):
    return given_hostile(lab)


@pytest.fixture
def small(lab):
    return given_small(lab)


def test_folded_names_stay_text(hostile):
    assert hostile.folded() == {rf"</b>:\n;{name}": 1 for name in ["a:b_5", *SHOWN[1:]]}


def test_pprof(small):
    small.jitinject("export", "-o", "a.pb.gz")
    top = small.pprof("-top", "-sample_index=samples", "a.pb.gz")
    rows = {row[5]: (row[0], row[3]) for row in map(str.split, top.split("cum%\n")[1].splitlines())}
    assert rows == {
        "hot": ("7", "8"),
        "cold": ("2", "2"),
        "outer": ("0", "8"),
        "[kernel]+0x99": ("1", "1"),
    }
    assert "Duration: 9ms, Total samples = 10us" in small.pprof("-top", "a.pb.gz")

    listing = small.pprof("-list", "hot|outer", "-sample_index=samples", "a.pb.gz")
    charged = re.findall(r"(\S+) +(\d+) +\d+:line (\d)", listing)
    assert charged == [("3", "4", "2"), ("4", "4", "3"), (".", "8", "6")]

    tags = small.pprof("-tags", "-sample_index=samples", "a.pb.gz")
    assert re.findall(r"(\w+): Total", tags) == ["pid", "process", "thread", "tid"]
    assert re.findall(r"\(20.00%\): (\w+)", tags) == [str(CHILD), "worker", "worker", str(CHILD)]


def test_pprof_names_stay_text(hostile):
    hostile.jitinject("export", "-o", "a.pprof")
    rows = hostile.pprof("-top", "a.pprof").split("cum%\n")[1].splitlines()
    assert sorted(row.split(None, 5)[5] for row in rows) == sorted(SHOWN)


def read_capture(lab):
    flags = lab.run("pkg-config", "--cflags", "--libs", "sysprof-capture-4", code=None).text.split()
    if not flags:
        pytest.skip("Sysprof's reader is not installed")
    lab.run("c++", "-o", "read", PROGRAMS / "read_capture.cc", *flags)
    lab.write("a.syscap", lab.jitinject("export", "--format", "syscap", "-o", "-").stdout)
    return [line.split("\t") for line in lab.run("./read", "a.syscap").stdout.decode().splitlines()]


def test_sysprof(small):
    rows = read_capture(small)
    assert rows[:3] == [
        ["times", str(T0 + MS), str(T0 + 10 * MS + 1)],
        ["process", str(CHILD), "worker"],
        ["process", str(PID), "jit"],
    ]
    assert [int(row[2]) for row in rows[3:]] == [T0 + n * MS for n in range(1, 11)]
    assert rows[3][1:2] + rows[3][3:] == [str(PID), "hot", "outer", "jit"]
    assert rows[-1][1:2] + rows[-1][3:] == [str(CHILD), "[kernel]+0x99", "hot", "worker"]


def test_sysprof_names_stay_text(hostile):
    *names, cut = [row[3] for row in read_capture(hostile) if row[0] == "sample"]
    assert names == SHOWN[:-1]
    assert cut.endswith("...") and LONG.startswith(cut[:-3]) and len(cut.encode()) > 65000

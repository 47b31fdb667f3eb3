"""Lines that a dump or libdw gives in a misleading form are held to the programs' sources."""

import re
from collections import Counter

import pytest
from support.binaries import BASE
from support.dumps import Dump, lettered
from support.lab import OUTPUT
from support.live import up_to_sparkplug
from support.recordings import CODE, MS, jit_process

LOOP = """// The function starts in line 2.
function hot(n) {
  let s = 0;
  for (let i = 0; i < n; i++) s = (s * 31 + i) & 1023;
  return s;
}
for (let i = 0; i < 200; i++) hot(1e5);
"""


def lines_of(lab, function, *flags):
    rows = lab.top("--lines", *flags)["functions"]
    return {row["line"]: row["self"] for row in rows if row["name"] == function and row["self"]}


def lines_in_perf(lab, symbol):
    text = lab.script("-F", "ip,sym,srcline", "-G", "--dsos", lab.image().name).text
    rows = re.findall(r"(.*)\n  (?:\S*/)?(\S+:\d+)$", text, re.MULTILINE)
    return Counter(place for frame, place in rows if symbol in frame)


@pytest.mark.unsanitized
def test_sparkplug_s_code_has_the_line_of_its_function(lab):
    lab.write("w.js", LOOP)
    lab.record("-e", "cpu-clock:u", "node", "--perf-prof", *up_to_sparkplug(lab), "w.js")
    lab.jitinject()
    assert lines_of(lab, "hot").keys() == lines_of(lab, "hot", OUTPUT).keys() == {2}
    assert lines_in_perf(lab, "^hot").keys() == {"w.js:2"}


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("JS:^f /w.js:9:1", ["w.js:9"] * 4),
        ("JS:o^f /w.js:9:1", ["w.js:9"] * 4),
        ("LazyCompile:^f /w.js:9", ["w.js:9"] * 4),
        ("JS:*f /w.js:9:1", ["w.js:1", "w.js:1", "w.js:2"]),
        ("LW;f()V", ["w.js:1", "w.js:2", "w.js:2", "w.js:3"]),
    ],
)
def test_only_those_two_kinds_of_table_are_mended(lab, symbol, expected):
    dump = Dump().lines(CODE, (8, 1, "w.js"), (24, 2, "w.js"), (64, 3, "w.js"))
    recording = jit_process()
    for offset in (0, 8, 23, 63):
        recording.sample(MS + offset, CODE + offset)
    lab.given(recording, dump.load(5, CODE, symbol)).jitinject()
    assert (
        re.findall(r"^  (w.js:\d+)", lab.script("-F", "ip,sym,srcline", "-G").text, re.MULTILINE)
        == expected
    )


def test_the_jvm_agent_s_lines_are_those_that_do_the_work(case):
    """hotLeaf is one loop, in line 3, and returns in line 4."""
    lab = case("java")
    source = (lab / "W.java").read_text().splitlines()
    assert "for (" in source[2] and "return" in source[3]
    lab.jitinject()
    assert lines_of(lab, "W.hotLeaf").keys() == {3}
    assert lines_in_perf(lab, "hotLeaf").keys() == {"W.java:3"}
    # hotMid's loop is the one that it has inlined. Line 6 is hotFib, whose call follows.
    in_mid = lines_of(lab, "W.hotMid")
    assert in_mid[3] > 0.95 * sum(in_mid.values())


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("folder", ["src", ".", "/build"])
def test_a_compilation_s_folder_comes_once(lab, version, folder):
    lab.write("a.c", '#include "src/b.h"\n#include "inc/c.h"\nint a(void) { return 1; }')
    lab.write("src/b.h", "int b(void) { return 2; }")
    lab.write("inc/c.h", "int c(void) { return 3; }")
    flags = [f"-gdwarf-{version}", f"-fdebug-prefix-map={lab.folder.resolve()}={folder}"]
    lab.run("cc", *flags, "-shared", "-fPIC", "-o", "a.so", "a.c")
    recording = jit_process().map(3, BASE, 0x10000, lab / "a.so")
    for line in lab.run("nm", "a.so").text.splitlines():
        if line[-4:] in (" T a", " T b", " T c"):
            recording.sample(MS, BASE + int(line.split()[0], 16))
    lab.given(recording, lettered())
    found = {row["name"]: row["file"] for row in lab.top("--lines")["functions"]}
    front = "" if folder == "." else f"{folder}/"
    expected = {"a": f"{front}a.c", "b": f"{front}src/b.h", "c": f"{front}inc/c.h"}
    # libdw gives the same text for the folder src, and for a folder src inside that.
    assert found == expected or (folder == "src" and found == expected | {"b": "src/b.h"})

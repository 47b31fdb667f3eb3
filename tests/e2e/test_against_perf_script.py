"""One program, recorded in each way that this machine allows. perf script judges the exports.

Only the program's own functions are compared by name. Other frames must be there, but perf can
choose another alias for them, and has no FILE+OFFSET for those without a name.
"""

from collections import Counter

import pytest
from support.binaries import PROGRAMS
from support.lab import OUTPUT, PERF_MAJOR
from support.recordings import DEFERRED, records_of

pytestmark = pytest.mark.concurrent

GROUP = "-e {cpu-clock,page-faults}:S"
WAYS = {
    "plain": "",
    "fp": "-g",
    "dwarf": "--call-graph dwarf",
    "defer": "--call-graph fp,defer",
    "group": f"-g {GROUP}",
    "overwrite": "-g --overwrite",
    "group and overwrite": f"-g {GROUP} --overwrite",
    "two events": "-g -e cpu-clock -e page-faults/period=50/",
    "threads": "-g --threads",
    "zstd": "-g -z",
    "pipe": "-g -o -",
}


def record(lab, options):
    # perf's DWARF unwinder loses the callers of a function that has just popped its frame pointer.
    frames = "-fomit-frame-pointer" if "dwarf" in options else "-fno-omit-frame-pointer"
    flags = ["-O0", "-static", frames, "-Wl,--eh-frame-hdr"]
    lab.run("c++", *flags, "-o", "forks", PROGRAMS / "forks.cc")
    if ":S" in options and lab.perf("record", "-N", *GROUP.split(), "true", code=None).returncode:
        pytest.skip("groups cannot be recorded here")
    events = [] if "-e" in options else ["-e", "cpu-clock"]
    lab.record("-F", "999", *events, *options.split(), "./forks")


def ours_only(names):
    return tuple(name if name.startswith("our_") else "?" for name in names)


def script_totals(lab, data, event):
    """The samples and the period of each (thread, frame...), outermost first."""
    piped = {"input": (lab / data).read_bytes()} if data == "piped" else {}
    fields = ["-f", "--no-inline", "-F", "comm,event,period,ip,sym"]
    text = lab.perf("script", *fields, "-i", "-" if piped else data, **piped).text
    rows = []
    for line in text.splitlines():
        if line.startswith("\t"):
            rows[-1][3].append(line.split()[1])
        elif line:
            thread, period, name, *leaf = line.split()
            rows.append((thread, int(period), name, leaf[1:2]))
    samples, periods = Counter(), Counter()
    for thread, period, name, frames in rows:
        if name.startswith(event):
            stack = (thread, *ours_only(frames[::-1]))
            samples[stack] += 1
            periods[stack] += period
    return samples, periods


def export_totals(lab, inputs, event):
    for weight in (["--weight", "1"], ["--weight", "period"]):
        totals = Counter()
        for stack, count in lab.folded(*inputs, "-e", event, *weight).items():
            thread, *frames = stack.split(";")
            totals[thread, *ours_only(frames)] += count
        yield totals


def assert_same(ours, theirs):
    """Outside of main, perf's unwinders and ours may give up at different places."""

    def in_main(totals):
        return {stack: count for stack, count in totals.items() if set(stack[1:]) - {"?"}}

    for mine, other in zip(ours, theirs, strict=True):
        assert in_main(mine) == in_main(other) != {}
        assert mine.total() == other.total()


@pytest.mark.parametrize("way", WAYS)
def test_stacks_and_periods_are_those_of_perf_script(lab, way):
    if way == "defer" and PERF_MAJOR < 7:
        pytest.skip("call chains cannot be deferred here")
    data = "piped" if way == "pipe" else "perf.data"
    record(lab, WAYS[way])
    if way == "defer" and not records_of((lab / data).read_bytes(), DEFERRED):
        pytest.skip("call chains cannot be deferred here")
    for event in ("cpu-clock", "page-faults"):
        if event == "cpu-clock" or event in WAYS[way]:
            assert_same(export_totals(lab, [data], event), script_totals(lab, data, event))


@pytest.mark.parametrize("options", ["-g", f"-g {GROUP}", "-g -z", "--call-graph dwarf,2048"])
def test_pieces_are_what_perf_script_sees_once_they_are_joined(lab, options):
    """By itself, perf has no names for the child after the first piece, and cannot read on with -z."""
    size = "-m 64 --switch-output=400K" if "dwarf" in options else "-m 2 --switch-output=12K"
    record(lab, f"{options} {size.replace('12K', '3K') if '-z' in options else size}")
    pieces = sorted((path.name for path in lab.folder.glob("perf.data.2*")), reverse=True)
    assert len(pieces) > 1

    lab.jitinject(*pieces, "--no-compress")
    assert "Extra" not in lab.script("-F", "tid").said
    theirs = script_totals(lab, OUTPUT, "cpu-clock")
    assert_same(export_totals(lab, pieces, "cpu-clock"), theirs)
    assert {stack[0] for stack in theirs[0]} == {"forks"}
    in_child, in_parent = (
        sum(count for stack, count in theirs[0].items() if name in stack)
        for name in ("our_child", "our_parent")
    )
    assert in_child > in_parent / 3 or ":S" in options  # Before 6.12, perf leaves children out.
    if "-z" not in options:
        alone = (script_totals(lab, piece, "cpu-clock")[0].total() for piece in pieces)
        assert sum(alone) == theirs[0].total()

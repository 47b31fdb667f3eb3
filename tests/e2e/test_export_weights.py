"""Profiles that are weighed and labelled by the fields of tracepoints."""

import json
import re
from collections import Counter

import pytest
from support.dumps import Dump
from support.recordings import CODE, MS, words
from support.seeds import traced, tracing_data

SIZE = ["--weight", "top - addr + 1"]


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_allocations_are_exactly_those_of_the_program(case, form):
    lab = case("alloc-uprobe")
    if form == "pipe":
        lab.write("perf.data", lab.jitinject("-o", "-").stdout)

    def below_main(*weight):
        stacks = lab.folded(*weight, "--drop-leaf", "1", "--label", "cid")
        return {stack[stack.index(";main;") + 1 :]: value for stack, value in stacks.items()}

    rows = [line.split("\t") for line in (lab / "expected-alloc.tsv").read_text().splitlines()[1:]]
    assert below_main(*SIZE) == {f"{row[0]};cid={row[3]}": int(row[2]) for row in rows}
    assert below_main() == {f"{row[0]};cid={row[3]}": int(row[1]) for row in rows}

    lab.jitinject("export", *SIZE, "--unit", "bytes", "--label", "cid", "-o", "a.pb.gz")
    top = lab.pprof("-top", "-unit=B", "-tagfocus=cid=101", "a.pb.gz")
    assert "Type: weight" in top and "accounting for 4800B" in top and "of 66160B total" in top


def test_dart_has_bytes_for_each_stack(case):
    lab = case("dart-uprobe")
    events = lab.script("-F", "trace", "-G", data="perf.data").text
    sizes = [int(size) for size in re.findall(r"size=(\d+)", events)]
    stacks = lab.folded("--weight", "size", "--drop-leaf", "1", "--drop-unnamed")
    assert sum(stacks.values()) == sum(sizes) == 300 * 300_000
    assert all(re.search("main;.*hotMid;.*hotLeaf", stack) for stack in stacks)


def test_fields_agree_with_another_decoder(lab, public):
    folder = public / "tracepoints"
    lines = (folder / "perf.data.linux.json").read_bytes().splitlines()
    switches = [
        json.loads(line.rstrip(b", ]")) for line in lines if b'"sched:sched_switch"' in line
    ]
    fields = [name for name in switches[0] if name not in ("n", "meta")]
    theirs = Counter(
        tuple(
            f"{name}={int(event[name], 16) if name.endswith('pid') else event[name]}"
            for name in fields
        )
        for event in switches
    )
    options = ["-e", "sched_switch", "--drop-leaf", "99", *(f"--label={name}" for name in fields)]
    ours = Counter()
    for stack, count in lab.folded(folder / "perf.data", *options).items():
        ours[tuple(stack.split(";")[1:])] += count
    assert ours == theirs and len(theirs) > 10
    assert any("prev_comm=perf" in stack for stack in lab.folded(folder / "pipe.data", *options))


def with_values(lab, *values):
    """A sample for each (big, small), whose name is "text"."""
    recording = traced()
    for big, small in values:
        raw = words(0, big) + small.to_bytes(4, "little", signed=True) + b"\x18\0\5\0text\0"
        recording.sample(MS, CODE, raw=raw)
    return lab.given(recording, Dump().load(10, CODE, "f"))


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("big + small * 2", 94),
        ("(big + small) * 2", 194),
        ("big - 10 - 20", 70),
        ("big / 7 / 2", 7),
        ("big / -small * 3", 99),
        ("period/0x10--1", 63),
        ("0xffffffffffffffff * 4 / 0xffffffffffffffff", 4),
        ("(" * 5000 + "1" + ")" * 5000, 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_arithmetic(lab, formula, value):
    assert with_values(lab, (100, -3)).folded("--weight", formula) == {"jit;f": value}


def test_weights_that_cannot_be_had_are_counted(lab):
    with_values(lab, (6, 2), (6, -2), (6, -3), (1, 0), (2**64 - 1, 1), (2**62, 1))
    done = lab.jitinject("export", "--weight", "big / small", "--format", "folded", "-o", "-")
    assert done.text == f"jit;f {2**62 + 3}\n"
    for fault in ("negative for 2 samples", "overflows for 1 sample", "zero for 1 sample"):
        assert fault in done.said
    lab.given(traced().sample(MS, CODE, raw=b"tiny"))
    assert "cut off" in lab.jitinject("export", "--weight", "big", "-o", "a.html", code=1).said


def test_a_total_of_2_to_the_63_is_refused_on_every_route(lab):
    with_values(lab, (2**62, 1))
    for name in ("a.pb.gz", "b.pb.gz"):
        lab.jitinject("export", "--weight", "big", "-o", name)
    assert "limit of 2^63" in lab.jitinject("top", "a.pb.gz", "b.pb.gz", code=1).said
    with_values(lab, (2**62, 1), (2**62, 1))
    assert "limit of 2^63" in lab.jitinject("export", "--weight=big", "-o", "c.html", code=1).said
    assert not (lab / "c.html").exists()


def test_an_export_of_an_export_keeps_weights_and_labels(lab):
    with_values(lab, (0, -3), (7, 0), (9, 2))
    flags = ["--weight=big", "--unit=bytes", "--label=name", "--label=small"]
    lab.jitinject("export", *flags, "-o", "a.pb.gz")
    assert lab.folded("a.pb.gz") == lab.folded("a.pb.gz", *flags) == lab.folded(*flags)
    assert "--label" in lab.jitinject("export", "a.pb.gz", "--label=big", "-oa.html", code=1).said


def test_a_field_named_like_one_of_our_labels_has_a_key_of_its_own(lab):
    recording = traced()
    recording.features[1] = tracing_data([("u64 tier", 8, 8, 0), ("u64 pid", 8, 8, 0)])
    lab.given(recording.sample(MS, CODE, raw=words(0, 5)), Dump().load(10, CODE, "f"))
    lab.jitinject("export", "--label=tier", "--label=pid", "-o", "a.pprof")
    tags = lab.pprof("-tags", "a.pprof")
    assert "field.tier:" in tags and "field.pid:" in tags and " tier:" not in tags


def test_labels(lab):
    with_values(lab, (0, -3))
    labels = ["--label=name", "--label=small", "--label=big"]
    assert lab.folded(*labels) == {"jit;f;name=text;small=-3;big=0": 1}
    lab.jitinject("export", *labels, "-o", "a.pprof")
    tags = lab.pprof("-tags", "a.pprof")
    assert all(word in tags for word in ("name:", ": text", "small:", ": -3", "big:"))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--weight=size", "no field 'size'; its fields are: big, small, name, common_type"),
        ("--label=Big", "no field 'Big'; its fields are: big"),
        ("--weight=name", "'name' is no number"),
    ],
)
def test_a_wrong_field_gets_the_right_ones(lab, option, message):
    with_values(lab, (1, 1))
    assert message in lab.jitinject("export", option, "-o", "a.html", code=1).said


def test_a_damaged_format_is_an_error_and_no_crash(lab):
    with_values(lab, (1, 1))
    whole = (lab / "perf.data").read_bytes()
    start = whole.index(b"\tfield:u64 big")
    codes = set()
    for at in range(start, whole.index(b"\n", start)):
        for junk in (b"\0", b"["):
            lab.write("perf.data", whole[:at] + junk + whole[at + 1 :])
            done = lab.jitinject("export", "--weight=big", "-o", "a.folded", code=None)
            codes.add(done.returncode)
    assert codes == {0, 1}

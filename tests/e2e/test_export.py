"""Which samples an export has, and what its frames are called. Folded stacks show both."""

import gzip
import shutil
import struct
from collections import Counter

import pytest
from support import recordings as r
from support.binaries import BASE, Library, build_ids, build_threads
from support.dumps import Dump, lettered
from support.lab import OUTPUT
from support.recordings import CHILD, CODE, MS, PID, T0, Event, Recording, jit_process, words

KERNEL = 0xFFFF_FFFF_8100_0000
# Whether this machine has the files and kernel of a bundled recording must not matter.
CONFINED = "--no-recorded-paths"


def leaves(stacks):
    return "".join(sorted(stack[-1] * count for stack, count in stacks.items()))


@pytest.fixture
def timeline(lab):
    """Function a at 1 ms, and so on to j at 10 ms. The odd ones run in a child."""
    recording = jit_process().fork(20, CHILD).comm("child", 30, CHILD).comm("late", 9 * MS, CHILD)
    for number in range(10):
        recording.sample((number + 1) * MS, CODE + 64 * number, pid=CHILD if number % 2 else PID)
    return lab.given(recording, lettered())


@pytest.mark.parametrize(
    "name", ["node20-churn", "node20-workers", "erlang", "php-fork", "python-map", "wasmtime"]
)
def test_totals_are_those_of_perf_script(case, name):
    lab = case(name)
    lab.jitinject(CONFINED)
    theirs = Counter()
    for sample in lab.script("-F", "comm,ip,sym,dso").text.strip("\n").split("\n\n"):
        thread, *frames = sample.split("\n")
        jit = [line.split(None, 1)[1].rsplit(" (", 1)[0] for line in frames if "/jitted-" in line]
        theirs[";".join([thread.strip(), *(name.replace(";", ":") for name in jit[::-1])])] += 1
    names = {name for stack in theirs for name in stack.split(";")}
    for data in ("perf.data", OUTPUT):
        ours = Counter()
        for stack, count in lab.folded(data, CONFINED).items():
            thread, *frames = stack.split(";")
            ours[";".join([thread, *(name for name in frames if name in names)])] += count
        assert ours == theirs and len(theirs) > 3


@pytest.mark.concurrent
def test_whole_native_stacks_are_those_of_perf_script(lab):
    lab.record("--call-graph", "dwarf", "-F", "500", "-e", "cpu-clock:u", build_threads(lab))
    lab.jitinject("--unwind")
    script = lab.perf("script", "-i", OUTPUT, "--no-inline", "-F", "comm,ip,sym").text
    theirs = Counter()
    for sample in script.strip("\n").split("\n\n"):
        thread, *frames = sample.split("\n")
        names = (line.split(None, 1)[1].split("@@")[0] for line in frames[::-1])
        # Releases after 6.1 show a template's result and parameters.
        stack = ";".join([thread.strip(), *names]).replace(";void ", ";").replace("();", ";")
        theirs[stack] += 1
    # perf can be wrong about stubs and the vDSO.
    theirs = {stack: count for stack, count in theirs.items() if stack.endswith("library_spin")}
    ours = lab.folded("--drop-unnamed", "--threads", "8")
    assert ours == lab.folded("--drop-unnamed", "--threads", "1")
    assert len(theirs) == 3
    assert {stack.replace(";[unknown]", ""): count for stack, count in theirs.items()} == {
        stack: count for stack, count in ours.items() if stack.endswith("library_spin")
    }


def test_a_recording_that_stock_perf_injected(lab):
    recording = Recording().comm("jit").marker(lab / f"jit-{PID}.dump").map(2, CODE, 4096)
    lab.given(recording.sample(MS, CODE + 3, CODE + 70), lettered())
    lab.perf("inject", "--jit", "-i", "perf.data", "-o", "stock.data")
    (lab / f"jit-{PID}.dump").unlink()
    assert lab.folded("stock.data") == {"jit;b;a": 1}


@pytest.mark.concurrent
@pytest.mark.parametrize("kind", ["pprof", "folded", "html", "syscap"])
def test_output_is_the_same_for_any_number_of_threads(lab, corpus, kind):
    for name in ("node20-churn", "node20-dwarf"):
        arguments = ["export", corpus / name / "perf.data", CONFINED, "--format", kind, "-o", "-"]
        outputs = {lab.jitinject(*arguments, "--threads", n).stdout for n in ("1", "8")}
        assert len(outputs) == 1


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ("--time 5000.002,5000.004", "bcd"),
        ("--time ,5000.002", "ab"),
        ("--time 5000.0085,", "ij"),
        ("--time 50%/2", "fghij"),
        ("--time 10%/1,10%/10", "aj"),
        ("--time 0%-25%,75%-100%", "abchij"),
        (f"--pid {CHILD}", "bdfhj"),
        (f"--tid 1,{PID}", "acegi"),
        ("--comm child", "bdfh"),
        ("--comm late,jit --time 70%-100%", "ij"),
        ("--focus ^(a|j)$", "aj"),
    ],
)
def test_selections(timeline, selection, expected):
    assert leaves(timeline.folded(*selection.split())) == expected


@pytest.mark.parametrize("time", ["33%/2", "20%-70%", "10%/3,10%/7", "middle"])
def test_times_select_what_perf_selects(case, time):
    lab = case("wasmtime")
    if time == "middle":
        times = (
            lab.script("--ns", "-F", "time", "-G", data="perf.data").text.replace(":", "").split()
        )
        time = f"{times[3]},{times[20]} {times[30]},{times[40]}"
    theirs = lab.script("-F", "time", "-G", "--time", time, data="perf.data").text.split()
    assert sum(lab.folded(CONFINED, "--time", time).values()) == len(theirs) > 10


@pytest.mark.parametrize(
    ("selection", "reason"),
    [
        ("--time 1,2", "--time leaves out 10 (they run from 5000.001000000 to 5000.010000000)"),
        (f"--pid {CHILD} --focus ^a", "--pid leaves out 5, and --focus leaves out 5"),
        ("--comm nobody", "--comm leaves out 10"),
        ("--event cycles", "no event cycles; it has: cpu-clock"),
    ],
)
def test_a_selection_of_nothing_says_why(timeline, selection, reason):
    before = timeline.files()
    assert reason in timeline.jitinject("export", "-o", "a.html", *selection.split(), code=1).said
    assert timeline.files() == before


@pytest.mark.parametrize(
    "line",
    [
        *("", "-o a.txt", "-o -", "-o a --format svg", "perf.data ./perf.data -o a.html"),
        *(f"-o a.html --time {time}" for time in ("x", "2,1", "10%/11", "10%/0", "5%-1%", "nan%")),
        *(f"-o a.html --weight {weight}" for weight in ("1+", "(1", "1)", "2x", "1%2", "()")),
        *("-o a.html --focus (", "-o a.html --pid ,", "-o a.html --unit bytes"),
        "-o a.syscap --weight 2",
    ],
)
def test_usage_errors(timeline, line):
    assert "see jitinject" in timeline.jitinject("export", *line.split(), code=2).said


def test_forms_of_input_and_output(timeline):
    expected = timeline.folded()
    assert (
        timeline.folded("-", input=gzip.compress((timeline / "perf.data").read_bytes())) == expected
    )
    timeline.jitinject("export", "-o", "OUT.FOLDED")
    assert (timeline / "OUT.FOLDED").read_text().startswith("child;b 1\nchild;d 1\n")
    timeline.jitinject("export", "-o", "perf.data", "--format", "html", code=1)


def test_inputs_merge_and_share_their_time(timeline):
    timeline.write("later.data", jit_process().sample(100 * MS, CODE).as_file())
    assert timeline.folded("perf.data", "later.data")["jit;a"] == 2
    assert timeline.folded("perf.data", "later.data", "--time", "50%/2") == {"jit;a": 1}
    faults = jit_process(events=[Event(kind=(1, 2))]).sample(MS, CODE)
    timeline.write("faults.data", faults.as_file())
    said = timeline.jitinject("export", "perf.data", "faults.data", "-o", "a.html", code=1).said
    assert "faults.data: no event cpu-clock, and different events do not add up" in said


def test_events_are_kept_apart(case):
    lab = case("node20-two-events")
    counts = Counter(lab.script("-F", "event", "-G", data="perf.data").text.split())
    assert (
        len(counts) == 2 and "--event" in lab.jitinject("export", CONFINED, "-o", "a.folded").said
    )
    for name, count in counts.items():
        for spelling in (name[:-1], name.split("/")[0].split(":")[0].upper()):
            assert sum(lab.folded(CONFINED, "--event", spelling, "--weight=1").values()) == count


def test_unnamed_frames_show_file_and_offset(lab):
    recording = jit_process().map(3, BASE, 0x1000, "/gone/libx.so", offset=0x2000)
    lab.given(recording.sample(MS, CODE, BASE + 0x10, CODE + 0x5000, 7, -1), lettered())
    assert lab.folded() == {"jit;[unknown];[unknown];[anon]+0x5000;libx.so+0x2010;a": 1}
    assert lab.folded("--drop-unnamed") == {"jit;a": 1}
    assert lab.folded("--drop-leaf", "9") == {"jit": 1}
    assert "cannot find /gone/libx.so" in lab.jitinject("export", "-o", "a.html").said


def test_native_names_from_symbols_stubs_and_debug_files(lab):
    hidden = "hidden: nop\n.type sized,@function\nsized: nop\nlabel: nop\n.size sized,2\nnop\n"
    made = Library(lab, prefix=hidden)
    recording = made.map_into(jit_process())
    for ip in (made["hidden"], made["label"], made["label"] + 1, made["imported@plt"] + 6):
        recording.sample(MS, ip, made["middle"])  # root's last instruction is the call
    gap = f"made.so+{made['label'] + 1 - BASE:#x}"
    expected = {f"jit;root;{name}": 1 for name in ("hidden", "sized", gap, "imported@plt")}
    made.split_debug_file(lab / "made.debug")
    assert lab.given(recording).folded() == expected
    (lab / "made.debug").unlink()
    assert f"jit;root;made.so+{made['hidden'] - BASE:#x}" in lab.folded()


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("_ZN2ns3FooIiE3barEv", "ns::Foo<int>::bar"),
        ("_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place"),
        ("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"),
        (
            "Ljava/lang/String;indexOf([[ILa/B;Z)I",
            "java.lang.String.indexOf(int[][], a.B, boolean)",
        ),
        ("Lazy;compile(", "Lazy:compile("),
        ("_Znot mangled", "_Znot mangled"),
    ],
)
def test_demangling(lab, name, shown):
    lab.given(jit_process().sample(MS, CODE), Dump().load(10, CODE, name))
    assert lab.folded() == {f"jit;{shown}": 1}


def test_a_name_that_would_demangle_to_gigabytes_stays_as_it_is(lab):
    name = "_Z1fI1AIiE" + "".join(f"S0_IS{n}_S{n}_E" for n in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    lab.given(jit_process().sample(MS, CODE), Dump().load(10, CODE, name + "Evv"))
    assert lab.folded() == {f"jit;{name}Evv": 1}


def test_lines_and_inlined_frames_are_those_of_addr2line(lab):
    lab.record("--call-graph", "dwarf", "-F", "500", "-e", "cpu-clock:u", build_threads(lab))
    assert any(
        "main;(anonymous namespace)::outer<int>;library_call;callback" in stack
        for stack in lab.folded()
    )
    assert any("outer<int>;inlined;library_call" in stack for stack in lab.folded("--lines"))

    lab.jitinject("export", "--lines", "-o", "a.pprof")
    listing = lab.pprof("-trim_path=/nothing", "-list", "outer|inlined", "a.pprof").splitlines()
    charged = [line.split("// ")[-1] for line in listing if "ms " in line and ":  " in line]
    assert sorted(charged) == ["the inlined call", "the outer call"]

    locations, mappings = lab.pprof("-raw", "a.pprof").split("Locations\n")[1].split("Mappings\n")
    number, extent, _, build_id, _ = mappings.splitlines()[0].split()
    assert build_id in lab.run("readelf", "-n", "threads").text
    start, _, offset = (int(part, 16) for part in extent.split("/"))
    rows = [line.split() for line in locations.splitlines() if f" M={number[:-1]} " in line]
    rows = [row for row in rows if "threads.cc" in row[4]]
    offsets = [hex(int(row[1], 16) - start + offset) for row in rows]
    theirs = lab.run("addr2line", "-e", "threads", *offsets).text.splitlines()
    assert len(rows) > 3 and all(
        f"{row[4]}:".startswith(f"{line.split()[0]}:")
        for row, line in zip(rows, theirs, strict=True)
    )


def kernel_recording(text=KERNEL):
    recording = jit_process()
    body = struct.pack("<iI", -1, 0) + words(text, 0x1000, text) + b"[kernel.kallsyms]_text\0"
    recording.add(r.MMAP, body, None, 0, misc=1)
    recording.features[2] = build_ids(("[kernel.kallsyms]", b"k" * 20))
    chain = [
        r.CONTEXT_KERNEL,
        KERNEL + 0x4000_0001,
        text + 0x110,
        text + 0x310,
        r.CONTEXT_USER,
        CODE,
    ]
    return recording.sample(MS, chain[1], mode=1, chain=chain)


def test_kernel_names(lab):
    rows = [(0, "T _text"), (0x100, "t alias"), (0x100, "T inner"), (0x200, "d data")]
    rows += [(0x300, "T outer"), (0x400, "T _etext"), (0x4000_0000, "t driver\t[module]")]
    text = "".join(f"{KERNEL + offset:X} {rest}\r\n" for offset, rest in rows)
    lab.write("kallsyms.gz", gzip.compress(text.encode()))
    lab.given(kernel_recording(), lettered())
    named = {"jit;a;outer;inner;driver": 1}
    assert lab.folded("--kallsyms", "kallsyms.gz") == named

    assert "[kernel.kallsyms]+0x310;[kernel.kallsyms]+0x110" in next(iter(lab.folded()))
    assert "--kallsyms FILE" in lab.jitinject("export", "-o", "a.html").said
    lab.write(lab.home / f".debug/.build-id/6b/{'6b' * 19}/kallsyms", text)
    assert lab.folded() == named
    shutil.rmtree(lab.home / ".debug")

    lab.given(kernel_recording(KERNEL + 0x20_0000))  # another boot
    assert lab.folded("--kallsyms", "kallsyms.gz", "--drop-unnamed") == {"jit;a;outer;inner": 1}
    lab.write("zeros", "0000000000000000 T _text\n")
    said = lab.jitinject("export", "--kallsyms", "zeros", "-o", "a.html", code=1).said
    assert "copy it as root" in said


def test_the_running_kernel_is_named_as_perf_names_it(lab):
    lab.record("dd", "if=/dev/zero", "of=/dev/null", "bs=512", "count=300000")
    rows = (
        line.split() for line in lab.script("-F", "ip,sym,dso", data="perf.data").text.splitlines()
    )
    theirs = Counter(row[1] for row in rows if row[-1] == "([kernel.kallsyms])")
    if len(theirs) < 2:
        pytest.skip("the kernel cannot be sampled here, or hides its symbols")
    ours = Counter()
    for stack, count in lab.folded().items():
        ours[stack.split(";")[-1]] += count
    assert {name: ours[name] for name in theirs} == theirs


def test_a_missing_dump_is_warned_of(lab):
    said = lab.given(jit_process().sample(T0, CODE)).jitinject("export", "-o", "a.html").said
    assert "warning" in said and f"jit-{PID}.dump" in said

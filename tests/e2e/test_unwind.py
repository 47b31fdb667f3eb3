"""--unwind on made-up samples, whose stacks are known word by word."""

import random
import shutil
import struct

import pytest
from support import recordings as r
from support.binaries import BASE, Library
from support.dumps import Dump, eh_frame
from support.lab import OUTPUT, UNKNOWN
from support.recordings import CHILD, CODE, MS, OTHER, Event, jit_process, words

pytestmark = pytest.mark.parsing

SP = 0x7FFC_0000_1000
DUMPED = r.USUAL | r.REGS_USER | r.STACK_USER
# bx, bp, sp and ip; x29, x30, sp and pc
MASKS = {"x86_64": 0b1_1100_0010, "aarch64": 0b1111 << 29}
WHOLE = ["leaf", "middle", "root"]


def process_with(library, fields=DUMPED):
    events = [Event(fields, user_registers=MASKS[library.arch])]
    return library.map_into(jit_process(events=events, arch=library.arch))


def dump_sample(recording, ip, stack, first=0, second=0, time=MS, **extra):
    """`first` and `second` are the two registers before sp."""
    extra = {"chain": [], "registers": [first, second, SP, ip], **extra}
    return recording.sample(time, ip, stack=words(*stack), **extra)


def below_middle(made):
    return [made["in_middle"], 0, 0, 0, made["in_root"]]


def usual(made):
    return dump_sample(process_with(made), made["in_leaf"], [0, *below_middle(made)])


def stops(lab, *arguments):
    counts = lab.account(*arguments)["unwinding"]
    return {why: count for why, count in counts.items() if count and why != "stacks"}


def chains(lab):
    """Each sample's entries, after IP, TID, TIME, PERIOD and their number."""
    samples = r.records_of(lab.output(), r.SAMPLE)
    return [list(struct.unpack_from(f"<{len(body) // 8 - 6}Q", body, 48)) for body in samples]


def functions(lab, made, *arguments):
    """By their addresses, since perf lets labels cut functions short."""
    lab.jitinject("--unwind", *arguments)
    starts = {name: at for name, at in made.labels.items() if not name.startswith(("in_", "a"))}
    order = sorted(starts, key=starts.get, reverse=True)
    return [
        [next(name for name in order if starts[name] <= address) for address in chain[1:]]
        for chain in chains(lab)
    ]


def test_rows_of_every_kind(lab):
    made = Library(lab)
    rest = below_middle(made)
    recording = usual(made)
    dump_sample(recording, made["after_pop"], rest)
    dump_sample(recording, made["imported@plt"], rest)
    dump_sample(recording, made["imported@plt"] + 11, [0, *rest])
    dump_sample(recording, made["in_leaf"], [SP + 32, made["in_by_rbx"], 0, 0, 0, *rest], first=1)
    dump_sample(recording, made["in_leaf"], [0, made["in_bare"], 0, 0, *rest], second=SP + 24)
    dump_sample(recording, made["bare"], rest)
    dump_sample(recording, made["bare"] + 1, [0, *rest])
    dump_sample(recording, made["at_return"], rest)
    firsts = [["leaf"]] * 2 + [["imported@plt"]] * 2 + [["leaf", "by_rbx"], ["leaf", "bare"]]
    expected = [[*first, "middle", "root"] for first in firsts + [["bare"]] * 3]
    assert functions(lab.given(recording), made) == expected
    assert stops(lab) == {"root": 9}


def test_a_popped_frame_pointer_still_leads_to_the_callers(lab):
    made = Library(lab)
    stack = [made["in_framed"], 0, 0, *below_middle(made)]
    lab.given(dump_sample(process_with(made), made["after_leave"], stack, second=SP + 16))
    assert functions(lab, made) == [["framed", "framed", "middle", "root"]]


def test_stubs_without_rows(lab):
    made = Library(lab, link=["--no-ld-generated-unwind-info"])
    recording, stub = process_with(made), made["imported@plt"]
    first = min(at for name, at in made.labels.items() if name.endswith("@plt")) - 16
    for ip, pushed in [(stub, 0), (stub + 6, 0), (stub + 11, 1), (first, 1), (first + 6, 2)]:
        dump_sample(recording, ip, [0] * pushed + below_middle(made))
    lab.given(recording).jitinject("--unwind")
    assert [chain[2:] for chain in chains(lab)] == [
        [made["in_middle"] - 1, made["in_root"] - 1]
    ] * 5


def test_a_signal_at_the_first_instruction_stays_in_that_function(lab):
    made = Library(lab)
    context = [0] * (5 + 15) + [SP + 8 * 23, made["leaf"]]
    stack = [made["restorer"], *context, *below_middle(made)]
    lab.given(dump_sample(process_with(made), made["leaf"], stack))
    assert functions(lab, made) == [["leaf", "restorer", *WHOLE]]


def test_aarch64(lab):
    made = Library(lab, "aarch64")
    middles_frame = [0, made["in_root"] | 0x2A << 48, 0, 0, 0, 0]
    recording = process_with(made)
    for ip in (made["in_leaf"], made["imported@plt"] + 4, made["bare"]):
        dump_sample(recording, ip, middles_frame, first=SP, second=made["in_middle"])
    stack = [SP + 32, made["in_middle"], 0, 0, *middles_frame]
    dump_sample(recording, made["in_leaf"], stack, first=SP, second=made["in_bare"])
    context = [0] * (39 + 30) + [made["in_middle"], SP + 8 * 72, made["leaf"]]
    dump_sample(recording, made["in_leaf"], context + middles_frame, second=made["restorer"])
    firsts = [["leaf"], ["imported@plt"], ["bare"], ["leaf", "bare"], ["leaf", "restorer", "leaf"]]
    assert functions(lab.given(recording), made) == [[*first, "middle", "root"] for first in firsts]
    assert stops(lab) == {"root": 5}
    assert lab.folded()["jit;root;middle;imported@plt"] == 1


@pytest.mark.parametrize("arch", ["riscv64", "armv7l", "i686", "s390x"])
def test_other_machines_are_refused(lab, arch):
    recording = usual(Library(lab))
    recording.arch = arch
    before = lab.given(recording).files()
    assert f"recorded on {arch}, and only" in lab.jitinject("--unwind", code=1).said
    assert lab.files() == before and lab.account()["unwinding"] is None


@pytest.mark.parametrize("where", ["own", "beside", "symfs", "cache", "checksum"])
def test_debug_frame_and_debug_files(lab, where):
    link = ["--build-id=none" if where == "checksum" else "--build-id"]
    made = Library(lab, prefix=".cfi_sections .debug_frame\n", link=link)
    digits = (made.build_id or b"").hex()
    by_id = f".build-id/{digits[:2]}/{digits[2:]}"
    paths = {
        "beside": lab / "made.debug",
        "symfs": lab / f"root/usr/lib/debug/{by_id}.debug",
        "cache": lab.home / f".debug/{by_id}/debug",
        "checksum": lab / "lib/.debug/made.debug",
    }
    if where != "own":
        made.split_debug_file(paths[where])
    options = ["--symfs", "root"] if where == "symfs" else []
    assert functions(lab.given(usual(made)), made, *options) == [WHOLE]
    if where == "checksum":
        paths[where].write_bytes(paths[where].read_bytes() + b"changed")
        assert stops(lab) == {"no_unwind_data": 1}


@pytest.mark.parametrize(
    "form", ["no search table", "no section headers", "compressed", "debug_frame"]
)
def test_rows_are_found_in_each_form_of_table(lab, form):
    prefix = ".cfi_sections .debug_frame\n" if form in ("compressed", "debug_frame") else ""
    link = {
        "no search table": "--no-eh-frame-hdr",
        "compressed": "--compress-debug-sections=zlib",
    }.get(form, "--eh-frame-hdr")
    # A signal frame's caller has its exact address.
    signal = ".globl odd\nodd:\n.cfi_startproc\n.cfi_signal_frame\nnop\nnop\n.cfi_endproc\n"
    made = Library(lab, prefix=prefix + signal, link=["--build-id", link])
    if form == "no section headers":
        data = bytearray(made.path.read_bytes())
        data[40:48], data[60:64] = bytes(8), bytes(4)
        made.path.write_bytes(data)
    recording = dump_sample(usual(made), made["odd"] + 1, below_middle(made), time=2 * MS)
    lab.given(recording).jitinject("--unwind")
    assert [chain[2:] for chain in chains(lab)] == [
        [made["in_middle"] - 1, made["in_root"] - 1],
        [made["in_middle"], made["in_root"] - 1],
    ]


@pytest.mark.parametrize("place", ["dump", "library"])
@pytest.mark.parametrize(
    ("instructions", "ending"),
    [
        pytest.param(b"\x07\xff\x0f", "root", id="register 2047"),
        pytest.param(b"\x07\x80\x10", "no_unwind_data", id="register 2048"),
        pytest.param(b"\x07\xfe\xff\xff\x3f", "no_unwind_data", id="2 GB of registers"),
        pytest.param(b"\x0a" * 256 + b"\x0b\x0a" * 9, "root", id="256 rows"),
        pytest.param(b"\x0a" * 257, "no_unwind_data", id="257 rows"),
    ],
)
def test_unwind_data_cannot_ask_for_any_amount_of_memory(lab, place, instructions, ending):
    escape = ",".join(map(str, instructions))
    odd = f".globl odd\nodd:\n.cfi_startproc\n.cfi_escape {escape}\nnop\nnop\n.cfi_endproc\n"
    made = Library(lab, prefix=odd)
    dump = Dump().unwind(eh_frame(64, instructions)).load(10, CODE, "odd")
    ip = CODE + 1 if place == "dump" else made["odd"] + 1
    lab.given(dump_sample(process_with(made), ip, below_middle(made)), dump)
    assert stops(lab) == {ending: 1}


@pytest.mark.parametrize("where", ["beside", "symfs", "cache"])
def test_a_moved_file_is_found_and_another_build_is_not_used(lab, where):
    made = Library(lab)
    lab.given(usual(made))
    digits = made.build_id.hex()
    path = {
        "beside": lab / "made.so",
        "symfs": lab / f"root{made.path}",
        "cache": lab.home / f".debug/.build-id/{digits[:2]}/{digits[2:]}/elf",
    }[where]
    made.path.rename(lab / "away")
    assert str(made.path) in lab.findings()["file-missing"]["message"]
    Library(lab, link=["--build-id=0x1234"])
    assert functions(lab, made) == [["leaf"]] and stops(lab) == {"file_missing": 1}
    assert "another build of" in lab.jitinject("--unwind").said

    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(lab / "away", path)
    assert functions(lab, made, "--symfs", "root") == [WHOLE]


def test_recorded_paths_can_be_ruled_out(lab):
    lab.given(usual(Library(lab)))
    assert stops(lab, "--no-recorded-paths") == {"file_missing": 1}


def test_each_stop_is_counted_with_its_remedy(lab):
    made = Library(lab)
    recording = usual(made)
    dump_sample(recording, made["in_leaf"], [0, made["in_middle"], 0])
    dump_sample(recording, made["in_leaf"], [])
    dump_sample(recording, made["in_bare"], [0] * 8, second=12345)
    dump_sample(recording, made["in_leaf"], [0, 0x1234])
    dump_sample(recording, made["endless"], [0] * 8)
    dump_sample(recording, made["circular"], [made["in_circular"]] * 8)
    dump_sample(recording, made["in_leaf"], [0] * 8, abi=1)
    lab.given(recording)
    assert stops(lab) == {"root": 1, "dump_too_short": 2, "no_unwind_data": 4, "unsupported": 1}
    said = lab.jitinject("check").text
    assert "`--call-graph dwarf,32768`" in said and f"frame pointer in {made.path}" in said
    assert [len(stack) for stack in functions(lab, made)] == [3, 2, 1, 1, 1, 1, 2, 1]


@pytest.mark.concurrent
@pytest.mark.parametrize("arch", list(MASKS))
def test_walks_of_junk_end(lab, arch):
    made, chance = Library(lab, arch), random.Random(7)
    pool = [*made.labels.values(), *range(SP - 16, SP + 512, 8), 0, -1, -8]
    recording = process_with(made)
    for time in range(3000):
        ip = chance.choice(list(made.labels.values()))
        stack = chance.choices(pool, k=chance.randrange(80))
        dump_sample(recording, ip, stack, *chance.choices(pool, k=2), time=MS + time)
    outputs = set()
    for threads in ("1", "4"):
        lab.given(recording).jitinject("--unwind", "--threads", threads)
        outputs.add(lab.output())
    assert len(outputs) == 1 and len(chains(lab)) == sum(stops(lab).values()) == 3000


def test_jit_code_is_unwound_by_the_load_of_its_time(either):
    made = Library(either)
    dump = Dump().unwind(eh_frame(64, b"\x0e\x10")).load(10, CODE, "small frame")
    dump.unwind(eh_frame(64, b"\x0e\x20")).load(500 * MS, CODE, "large frame")
    dump.load(20, CODE + 64, "frame pointer")
    recording, rest = process_with(made), [0, 0, 0, made["in_root"]]
    for time, pushed in [(MS, 1), (600 * MS, 3), (2 * MS, 1)]:
        dump_sample(recording, CODE + 9, [0] * pushed + [made["in_middle"], *rest], time=time)
    stack = [0, CODE + 64, 0, made["in_middle"], *rest]
    dump_sample(recording, CODE + 70, stack, second=SP, time=3 * MS)
    either.given(recording, dump).jitinject("--unwind")
    assert either.stacks() == [
        *[["small frame", "middle", "root"]] * 2,
        ["frame pointer", "small frame", "middle", "root"],
        ["large frame", "middle", "root"],
    ]


def test_each_process_has_its_own_code(lab):
    made = Library(lab)
    recording = usual(made).fork(2 * MS, CHILD).fork(2 * MS, OTHER).exec(3 * MS, OTHER)
    for pid in (CHILD, OTHER):
        dump_sample(recording, made["in_leaf"], [0, *below_middle(made)], time=4 * MS, pid=pid)
    assert functions(lab.given(recording), made) == [WHOLE, WHOLE, ["leaf"]]


def test_the_kernel_part_and_all_other_fields_stay(lab):
    made, kernel = Library(lab), [r.CONTEXT_KERNEL, 0xFFFF_FFFF_8100_0010]
    others = r.IDENTIFIER | r.RAW | r.WEIGHT | r.DATA_SRC | r.ADDR
    recording = process_with(made, DUMPED | others)
    recording.events.append(Event(r.USUAL | r.IDENTIFIER, id=2))
    stack = [0, *below_middle(made)]
    dump_sample(recording, made["in_leaf"], stack, chain=kernel, mode=1, raw=b"kept")
    recording.sample(2 * MS, kernel[1], chain=kernel, mode=1).sample(3 * MS, BASE, 5, event=1)
    descriptions = (
        event.attr() + struct.pack("<I", 1) + r.feature_string("named") + words(event.id)
        for event in recording.events
    )
    recording.features[12] = struct.pack("<II", 2, 128) + b"".join(descriptions)
    lab.given(recording).jitinject("--unwind")

    expected = process_with(made, r.USUAL | others)
    user = [r.CONTEXT_USER, made["in_leaf"], made["in_middle"] - 1, made["in_root"] - 1]
    expected.sample(MS, made["in_leaf"], chain=kernel + user, mode=1, raw=b"kept")
    expected.sample(2 * MS, kernel[1], chain=kernel, mode=1)
    assert r.records_of(lab.output(), r.SAMPLE) == expected.records[-2:] + recording.records[-1:]
    for listing in (["evlist", "-v"], ["report", "--header-only"]):
        attrs = lab.perf(*listing, "-f", "-i", OUTPUT).text
        attrs = next(line for line in attrs.splitlines() if "named" in line)
        assert "CALLCHAIN" in attrs and "_USER" not in attrs and "_user" not in attrs


def test_dumps_without_a_chain_field_get_one(lab):
    made = Library(lab)
    recording = process_with(made, DUMPED & ~r.CALLCHAIN)
    lab.given(dump_sample(recording, made["in_leaf"], [0, *below_middle(made)]))
    assert functions(lab, made) == [WHOLE]


def test_every_form_gives_the_same_chains(lab):
    made = Library(lab)
    lab.given(usual(made)).jitinject("--unwind")
    expected = chains(lab)
    piped = lab.jitinject("-", "--unwind", "-o", "-", input=usual(made).as_pipe()).stdout
    lab.jitinject("-", input=piped)
    assert chains(lab) == expected
    lab.jitinject("inject", "--convert-callchain", "-i", "perf.data", "-o", OUTPUT)
    assert chains(lab) == expected


@pytest.mark.parametrize("style", [["--unwind", "libdw"], ["--unwind=libunwind"]])
def test_with_a_value_it_is_still_short_for_perfs_option(lab, style):
    lab.given(usual(Library(lab))).jitinject("inject", *style, "-i", "perf.data", "-o", OUTPUT)
    assert lab.output() == (lab / "perf.data").read_bytes()


def test_a_recording_without_dumps_is_injected_with_a_warning(lab):
    lab.given(jit_process().sample(20, CODE, 5), Dump().load(10, CODE, "f"))
    assert "no stack dumps" in lab.jitinject("--unwind").said
    assert lab.stacks() == [["f", UNKNOWN]]

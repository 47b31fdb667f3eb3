"""The agent's additions to a dump, and HotSpot's frames, on made-up and stored recordings."""

import struct

import pytest
from support import recordings as r
from support.dumps import AARCH64, NOP, X86_64
from support.java import AgentDump
from support.lab import OUTPUT, UNKNOWN
from support.recordings import CODE, MS, Event, jit_process, words

pytestmark = pytest.mark.parsing

METHODS = [("La/A;top()V", "a/A.java"), ("Lb/B;mid(I)I", "b/B.java"), ("Lb/B;mid(J)I", "b/B.java")]
CALLS = [(1, 0, 11), (2, 1, 22)]
ROWS = [
    (0, 10, "a/A.java", 0),
    (8, 21, "b/B.java", 1),
    (16, 33, "b/B.java", 2),
    (24, 0, "a/A.java", 0),
]

SP = 0x7FFC_0000_1000
INTERPRETER = CODE + 1024
FIRST, SECOND = 0x8_0000_0060, 0x8_0000_00B8
# bx, bp, sp, ip and r13; x29, x30, sp and pc
MASKS = {"x86_64": 1 << 1 | 0b111 << 6 | 1 << 21, "aarch64": 0b1111 << 29}


def inlined(dump=None, calls=CALLS, rows=ROWS):
    return (dump or AgentDump()).compiled(10, CODE, METHODS, calls, rows)


def chain_in_image(lab, offset):
    ((_, start, _),) = lab.symbols()
    text = lab.run("llvm-symbolizer", "--obj", lab.image(), hex(start + offset)).text
    return text.split()


def test_llvm_reads_the_whole_chain_and_no_line_is_moved(lab):
    lab.given(jit_process().sample(20, CODE + 16), inlined()).jitinject()
    assert chain_in_image(lab, 16) == [
        *("Lb/B;mid(J)I", "b/B.java:33:0"),
        *("Lb/B;mid(I)I", "b/B.java:22:0"),
        *("La/A;top()V", "a/A.java:11:0"),
    ]
    assert chain_in_image(lab, 7) == ["La/A;top()V", "a/A.java:10:0"]


def test_overloads_stay_apart_by_every_route(lab):
    recording = jit_process().sample(20, CODE + 16).sample(21, CODE + 16).sample(22, CODE + 8)
    lab.given(recording, inlined()).jitinject()
    lab.jitinject("export", "-o", "a.pb.gz")
    for route in ("perf.data", OUTPUT, "a.pb.gz"):
        rows = lab.top(route)["functions"]
        assert [(row["name"], row["signature"], row["file"], row["cost"]) for row in rows] == [
            ("b.B.mid", "(long)", "b/B.java", 2),
            ("b.B.mid", "(int)", "b/B.java", 1),
            ("a.A.top", "()", "a/A.java", 0),
        ]


@pytest.mark.parametrize(
    "dump",
    [
        inlined(AgentDump(version=2)),
        inlined(calls=[(3, 0, 11), (2, 1, 22)]),
        inlined(calls=[(1, 1, 11), (2, 1, 22)]),
        inlined(calls=[(1, number, 1) for number in range(2000)]),
        inlined(calls=[]),
    ],
    ids=["later version", "no such method", "its own caller", "too deep", "no such call"],
)
def test_additions_that_cannot_be_read_cost_only_the_inlined_frames(lab, dump):
    lab.given(jit_process().sample(20, CODE + 16), dump)
    (row,) = lab.top("--lines")["functions"]
    assert (row["name"], row["file"], row["line"]) == ("a.A.top", "b/B.java", 33)


def interpreting(arch="x86_64"):
    events = [Event(r.USUAL | r.REGS_USER | r.STACK_USER, user_registers=MASKS[arch])]
    dump = AgentDump(machine=X86_64 if arch == "x86_64" else AARCH64)
    dump.load(10, INTERPRETER, "Interpreter")
    dump.methods(10, "A.java", {FIRST: "LA;first()V", SECOND: "LA;second()V"})
    return jit_process(events=events, arch=arch), dump


def sample(recording, ip, stack, fp, r13=0, bx=0, time=MS):
    is_arm = recording.arch == "aarch64"
    registers = [fp, 0, SP, ip] if is_arm else [bx, fp, SP, ip, r13]
    return recording.sample(time, ip, chain=[], registers=registers, stack=words(*stack))


def two_frames(inner, outer, last_sp=0):
    """The frame pointers are 24 and 64 bytes above SP."""
    return [inner, last_sp, 0, SP + 64, INTERPRETER + 9, outer, 0, 0, 0, 0]


@pytest.mark.parametrize("arch", MASKS)
def test_interpreted_frames_are_named_only_from_the_table(lab, arch):
    recording, dump = interpreting(arch)
    for methods in [(FIRST, SECOND), (FIRST + 1, SECOND), (FIRST, SECOND - 8), (CODE, 0)]:
        sample(recording, INTERPRETER, two_frames(*methods), SP + 24)
    sample(recording, INTERPRETER, two_frames(FIRST, SECOND)[1:], SP + 16)
    lab.given(recording, dump.load(10, CODE, "LA;compiled()V"))
    expected = {
        "A.second();A.first()": 1,
        "A.second();Interpreter": 1,
        "Interpreter;A.first()": 1,
        "Interpreter;Interpreter": 2,
    }
    lab.jitinject()
    for route in ("perf.data", OUTPUT):
        assert {stack.split(";", 1)[1]: n for stack, n in lab.folded(route).items()} == expected
    lab.jitinject("--unwind")
    assert lab.stacks()[0] == ["LA;first()V", "LA;second()V"]
    assert lab.script("-G", "-F", "ip,sym").text.split()[1] == "LA;first()V"


def leaves_and_callers(lab):
    lab.jitinject("--unwind")
    return [stack[:2] for stack in lab.stacks()]


def test_a_stale_method_in_a_compiled_callers_frame_names_nothing(lab):
    recording, dump = interpreting()
    for last_sp in (SP + 8, -2 % 2**64, 12345):
        sample(recording, INTERPRETER, two_frames(FIRST, SECOND, last_sp), SP + 24, r13=SP + 8)
    stacks = leaves_and_callers(lab.given(recording, dump))
    assert [stack[0] for stack in stacks] == ["LA;first()V", "LA;first()V", "Interpreter"]


def test_a_method_is_named_while_it_makes_its_frame(lab):
    recording, dump = interpreting()
    for pushed in range(4):
        stack = two_frames(SECOND, SECOND)[3 - pushed :]
        stack[pushed] = SP + 8 * pushed + 40
        sample(
            recording, INTERPRETER, stack, SP + 8 * pushed, r13=(SP + 48) * (pushed < 3), bx=FIRST
        )
    stacks = leaves_and_callers(lab.given(recording, dump))
    assert stacks == [["LA;first()V", "LA;second()V"]] * 3 + [["LA;second()V", "LA;second()V"]]


def test_a_reused_method_has_the_name_of_its_time(lab):
    recording, dump = interpreting()
    for time in (MS, 500 * MS):
        sample(recording, INTERPRETER, two_frames(FIRST, SECOND), SP + 24, time=time)
    lab.given(recording, dump.methods(400 * MS, "B.java", {FIRST: "LB;later()V"}))
    assert [stack[0] for stack in leaves_and_callers(lab)] == ["LA;first()V", "LB;later()V"]


BANG_AND_PUSH = bytes.fromhex("898424 00c0feff 55 488bec 4883ec20")
SMALL = bytes.fromhex("4881ec18000000 48896c2410 488bec 4883c510")
EPILOGUE = bytes.fromhex("4883c420 5d 493ba740030000 0f8701000000 c3")


@pytest.mark.parametrize(
    ("symbol", "code", "offset", "pushed"),
    [
        ("itable stub", NOP * 32, 5, []),
        ("LA;f()V", BANG_AND_PUSH, 0, []),
        ("LA;f()V", BANG_AND_PUSH, 7, []),
        ("LA;f()V", SMALL, 0, []),
        ("LA;f()V", SMALL, 7, [0, 0, 0]),
        ("LA;f()V", SMALL, 15, [0, 0, SP + 56]),
        ("LA;f()V", NOP * 8 + EPILOGUE, 13, []),
        ("LA;f()V", NOP * 8 + EPILOGUE, 20, []),
    ],
)
def test_code_without_a_frame_keeps_its_caller(lab, symbol, code, offset, pushed):
    recording, dump = interpreting()
    stack = [*pushed, INTERPRETER + 9, FIRST, 0, 0, 0, 0]
    fp = SP if any(pushed) else SP + 8 * len(pushed) + 32
    sample(recording, CODE + offset, stack, fp)
    lab.given(recording, dump.load(10, CODE, symbol, code))
    assert leaves_and_callers(lab) == [[symbol, "LA;first()V"]]


def test_a_table_whose_size_is_wrong_is_passed_over(lab):
    recording, dump = interpreting()
    dump.parts[-1] = dump.parts[-1][:-4] + struct.pack("<I", 2**32 - 1)
    sample(recording, INTERPRETER, two_frames(FIRST, SECOND), SP + 24)
    assert leaves_and_callers(lab.given(recording, dump)) == [["Interpreter", "Interpreter"]]


def test_a_stored_dump_of_version_1(case):
    stacks = case("java-agent-1").folded()
    assert any(stack.endswith("Nested.outer(long);Nested.leaf") for stack in stacks)
    assert any("call_stub;java.lang.System.initPhase1(" in stack for stack in stacks)


def test_only_a_load_at_the_headers_time_names_the_start_of_the_jvm(lab):
    dump = AgentDump(time=r.T0 + 900 * MS).load(900 * MS, CODE, "LA;first()V")
    dump.load(900 * MS + 1, CODE + 64, "LA;later()V")
    recording = jit_process().sample(MS, CODE).sample(MS, CODE + 64).sample(901 * MS, CODE + 64)
    assert lab.given(recording, dump).names() == ["LA;first()V", UNKNOWN, "LA;later()V"]

"""--unwind on programs that are recorded here and now, compared with perf's own unwinding."""

import platform
import struct

import pytest
from support.binaries import PROGRAMS, build_threads
from support.dumps import Dump, eh_frame
from support.lab import PERF_MAJOR, UNKNOWN

DWARF = ["-F", "2000", "-m", "2048", "--call-graph", "dwarf,16384"]


def share_that_agrees(lab):
    """Of our stacks, those that begin with every frame that perf names."""
    lab.jitinject("-o", "dumps.data")
    lab.jitinject("--unwind")
    pairs = list(zip(lab.stacks("dumps.data"), lab.stacks(), strict=True))
    agreeing = 0
    for theirs, ours in pairs:
        while theirs[-1:] == [UNKNOWN]:
            theirs.pop()
        same = (name in (UNKNOWN, our) for name, our in zip(theirs, ours, strict=False))
        agreeing += len(ours) >= len(theirs) and all(same)
    assert len(pairs) > 100
    return agreeing / len(pairs)


@pytest.mark.concurrent
def test_libraries_threads_and_a_signal_handler(lab):
    lab.record(*DWARF, build_threads(lab))
    assert share_that_agrees(lab) >= 0.97

    outer = "_ZN12_GLOBAL__N_15outerIiEEvv"
    ours = {"library_spin", "callback", "library_call", "in_thread", "handler", "interrupted"}
    ours |= {outer, "main", "_start"}
    stacks = [stack for stack in lab.stacks() if "library_spin" in stack]
    inner = ("library_spin", "callback", "library_call")
    assert {tuple(name for name in stack if name in ours) for stack in stacks} == {
        (*inner, outer, "main", "_start"),
        (*inner, "in_thread"),
        (*inner, "handler", "interrupted", "main", "_start"),
    }
    assert "[vdso]" in lab.script("-F", "ip,dso").text
    walks = lab.account()["unwinding"]
    assert walks["root"] >= 0.95 * walks["stacks"]


@pytest.mark.unsanitized
@pytest.mark.skipif(PERF_MAJOR > 6, reason="perf 7 takes minutes to unwind node")
def test_node(case):
    lab = case("node20")
    for old in lab.folder.glob("jit-*.dump"):
        old.unlink()
    lab.record(*DWARF, "-F", "1000", "node", "--perf-prof", "w.js")
    assert share_that_agrees(lab) >= 0.97
    through_jit = [stack for stack in lab.stacks() if "hotLeaf" in stack[0]]
    assert through_jit and all(stack[-1] == "_start" for stack in through_jit)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is x86-64's")
def test_a_jit_without_frame_pointers(either):
    address, dump, code = 0x2000_0000_0000, Dump(clock=lambda _: 0), b""
    for name, frame in [("first", 8), ("second", 40), ("third", 104)]:
        leave = b"\x48\x83\xc4" + bytes([frame]) + b"\xc3"
        # Call the function that follows, or else count down with junk in rbp.
        body = b"\xe8" + struct.pack("<i", len(leave))
        if name == "third":
            body = (
                b"\x48\x87\xe8\xb9" + struct.pack("<I", 1 << 29) + b"\xff\xc9\x75\xfc\x48\x87\xe8"
            )
        function = b"\x48\x83\xec" + bytes([frame]) + body + leave
        rows = bytes([0x44, 0x0E, frame + 8, 0x40 + len(body) + 4, 0x0E, 8])
        dump.unwind(eh_frame(len(function), rows)).load(0, address + len(code), name, function)
        code += function
    either.write("code", code)
    either.write("jit-1.dump", dump)
    either.run("c++", "-O2", "-fomit-frame-pointer", "-o", "jit", PROGRAMS / "run_code.cc")
    either.record(*DWARF, "./jit", hex(address), "code", "jit-1.dump")
    either.jitinject("--unwind")
    stacks = [stack[stack.index("third") :] for stack in either.stacks() if "third" in stack]
    assert len(stacks) > 50
    assert {tuple(stack[:4]) for stack in stacks} == {("third", "second", "first", "main")}

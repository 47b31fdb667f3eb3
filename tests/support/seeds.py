"""Small inputs that use every kind of record. Run it to write them into a folder, for the fuzzers."""

import base64
import gzip
import json
import struct
import subprocess
import sys
from pathlib import Path

from . import recordings as r
from . import wasm
from .binaries import PROGRAMS
from .dumps import Dump, eh_frame, eh_frame_at
from .java import AgentDump
from .lab import JITINJECT, ROOT
from .recordings import CHILD, CODE, MS
from .scripts import SCRIPT, SMALL_MAP
from .symbols import SYMBOLS

FRAME = eh_frame(64, b"\x41\x0e\x10\x86\x02\x43\x0d\x06")
TEXTS = (
    b"1000 T _text\n1020 t f [m]\n(a + 0x1) * -2 / b\n10%/2,0%-5%\n1.5,2\n_ZN1a1bIiEEv\nLa;b([I)V"
)


def dump():
    made = Dump(pad=0xDEADBEEF).lines(CODE, (0x40, 1, "a.js"), (0x50, 2, b"\xff")).unwind(FRAME)
    made.load(10, CODE, "JS:a a.js:1:1").load(20, CODE + 64, "b").move(30, CODE, CODE + 512, 1)
    return bytes(made.load(5 * MS, CODE + 32, "c").close())


def llvm_dump():
    section = eh_frame_at(CODE + 4096, [(CODE, 64, b"\x0e\x10"), (CODE + 64, 64, b"")])
    made = Dump().unwind_as_llvm(CODE + 4096, section).lines(CODE, (0, 1, "file:///a%20b.c?x"))
    return bytes(made.load(10, CODE, "a").load(10, CODE + 64, "b"))


def agent_dump():
    made = AgentDump().methods(5, "A.java", {CODE + 4096: "LA;f()V", CODE + 4200: "LA;g(I)J"})
    methods = [("LA;f()V", "A.java"), ("Lb/B$$Lambda.0x12345678;g(I)J", "")]
    rows = [(0, 1, "A.java", 0), (8, 2, "", 1), (16, 3, "A.java", 2)]
    return bytes(made.compiled(10, CODE, methods, [(1, 0, 7), (0, 1, 8)], rows))


def v8_dump():
    made = Dump().lines(CODE, (0, 2, "/a.js", 3)).load(10, CODE, "JS:^g /a.js:1:9")
    made.lines(CODE + 64, (0, 5, "/b.js", 9), (8, 2, "/b.js", 3), (16, 7, "/a.js", 1))
    return bytes(
        made.load(20, CODE + 64, "JS:*f /b.js:5:9").load(30, CODE + 128, "JS:~h /b.js:6:1")
    )


def scripts_with_maps():
    script = SCRIPT + ";var e=class{constructor(){}},f=async g=>`${g}é`+/[)]/;\r\n"
    index = {"version": 3, "sections": [{"offset": {"line": 0, "column": 0}, "map": SMALL_MAP}]}
    url = base64.b64encode(json.dumps(SMALL_MAP).encode()).decode()
    texts = [f"{script}\0{json.dumps(each)}" for each in (SMALL_MAP, index)]
    return [text.encode() for text in [*texts, f"{script}//# sourceMappingURL=data:;base64,{url}"]]


def compiled_guests():
    """Real ones with each format of the address map and with DWARF of their own, and small parts."""

    def member(name):
        archive = ["tar", "-I", "zstd", "-xOf", ROOT / "testdata/wasm.tar.zst", "--wildcards"]
        return subprocess.check_output([*archive, f"wasm/{name}"])

    module = member("cwasm-a/shop.wasm")
    component = wasm.COMPONENT_HEADER + wasm.section(1, module)
    return [
        member("cwasm-a/shop.cwasm") + module,
        member("old-map-a/images/*") + component,
        member("own-dwarf-a/images/*"),
        module,
        struct.pack("<5I", 2, 0, 150, 0xFFFFFFFF, 70),
        struct.pack("<4I", 3, 1, 0, 0) + b"\1\x20\x46\x08\x7f",
    ]


def perf_map():
    return f"{CODE + 1024:x} 40 from map\n0x{CODE + 2048:X}\t0x10 other\r\n".encode()


def recording():
    fields = r.USUAL | r.IDENTIFIER | r.READ | r.RAW | r.REGS_USER | r.STACK_USER
    events = [
        r.Event(fields, read_format=4, user_registers=0x1C0),
        r.Event(r.USUAL | r.IDENTIFIER, id=2),
    ]
    made = r.jit_process(events=events).raw(r.TIME_CONV, r.words(1, 2, 3))
    made.features[11] = b"\1\0\0\0" + r.feature_string("perf")
    made.map(3, 0x400000, 0x1000, "/gone/program")
    made.sample(MS, CODE, CODE + 70, -1, registers=[0, 0x7000, CODE], stack=r.words(1, CODE + 64))
    made.fork(2 * MS, CHILD).sample(3 * MS, CODE + 512, 0x400100, pid=CHILD, event=1).raw(r.ROUND)
    return made.exec(4 * MS, CHILD).sample(6 * MS, CODE + 40, CODE + 1030, event=1)


def tracing_data(fields):
    """For a tracepoint with the id 9. Each field is (declaration, offset, size, is signed)."""
    fields = [("unsigned short common_type", 0, 2, 0), None, *fields]
    lines = (
        "\tfield:{};\toffset:{};\tsize:{};\tsigned:{};".format(*field) if field else ""
        for field in fields
    )
    text = "\n".join(["name: probe", "ID: 9", "format:", *lines, "", 'print fmt: "x"', ""]).encode()
    data = b"\x17\x08Dtracing0.6\0\0\x08\0\x10\0\0header_page\0" + r.words(0)
    data += b"header_event\0" + r.words(0, 1 << 32) + b"made\0\1\0\0\0" + r.words(len(text)) + text
    return data + bytes(16)


def traced():
    """Its event is a tracepoint with the fields big, small and name."""
    fields = [("u64 big", 8, 8, 0)]
    fields += [("int small", 16, 4, 1), ("__data_loc char[] name", 20, 4, 1)]
    events = [r.Event(r.USUAL | r.RAW, kind=(2, 9))]
    return r.jit_process(events=events, features={1: tracing_data(fields)})


def compressed():
    made = recording()
    frame = subprocess.run(["zstd"], input=b"".join(made.records), capture_output=True, check=True)
    made.records = [r.record(r.COMPRESSED, frame.stdout)]
    made.features[27] = r.words(1 << 32, 1) + (1 << 20).to_bytes(4, "little")
    return made


def past_findings():
    """By target, inputs of the kinds that once crashed us or a library."""
    probe = traced().sample(MS, CODE, raw=r.words(0, 7, 0x0002_0018_0000_0003, 65)).as_file()
    long_id = r.jit_process().sample(MS, CODE)
    long_id.features[2] = r.record(0, b"\xff" * 25 + bytes(3) + b"/x\0\0", 0x8002)
    marker_over_code = r.Recording([r.Event(r.USUAL | r.AUX)]).comm("jit").sample(1, 0x400000)
    marker_over_code.map(2, CODE, 0x1000, f"/SYSV/jit-{r.PID}.dump").sample(MS, CODE)
    # The export target asks for fields only if the size is a multiple of 3.
    probe += bytes(-len(probe) % 3)
    return {
        "export": [probe.replace(b"u64 big;", text) for text in (b"u64 b[g;", b"u64\0big;")],
        "perfdata": [long_id.as_file(), marker_over_code.as_file()],
        "unwind_data": [size.to_bytes(4, "little") + FRAME[4 : 4 + size] for size in range(4, 20)],
    }


def write_binaries(folder):
    """The seeds that a compiler and jitinject make."""
    for target in ("address_table", "native_file", "pprof"):
        (folder / target).mkdir(exist_ok=True)
    flags = ["-g", "-O1", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro"]
    for source in ("x86_64.s", "library.cc"):
        output = ["-Wl,-z,noexecstack", "-o", f"native_file/seed-{source}"]
        subprocess.run(["c++", *flags, *output, PROGRAMS / source], cwd=folder, check=True)
    image = ["image", f"jit-{r.PID}.dump", "-o", "address_table/seed-0"]
    subprocess.run([JITINJECT, *image], cwd=folder, check=True)


def write_exports(folder):
    """Not compressed, or a fuzzer could change nothing in them."""
    made, named = r.jit_process(), Dump()
    for number, symbol in enumerate(SYMBOLS):
        named.lines(CODE + 64 * number, (0, 3, "/a/w.c")).load(10, CODE + 64 * number, symbol)
        made.sample(MS + number, CODE + 64 * number, CODE + 1, 0x400100)
    (folder / "symbols.dump").write_bytes(bytes(named))
    for number, flags in enumerate([[], ["--merge-tiers", "--weight", "period * 2"]]):
        command = [JITINJECT, "export", "-", "--dump", "symbols.dump", "--format=pprof", "-o-"]
        done = subprocess.run(
            command + flags, input=made.as_file(), cwd=folder, capture_output=True, check=True
        )
        (folder / "pprof" / f"seed-{number}").write_bytes(gzip.decompress(done.stdout))


def write_all(folder):
    """A folder of inputs for each target, and the dump and map that its recordings need."""
    branches = r.jit_process(events=[r.Event(r.USUAL | r.BRANCH_STACK | r.AUX, branch_type=8)])
    branches.sample(MS, CODE, branches=[(CODE + 64, CODE)])
    recordings = [recording(), compressed(), branches]
    probe = traced().sample(MS, CODE, raw=r.words(0, 7, 0x0002_0018_0000_0003, 65))
    seeds = {
        "perfdata": [made.as_file() for made in recordings]
        + [made.as_pipe() for made in recordings],
        "export": [
            made.as_file() + bytes(spare) for made in [*recordings, probe] for spare in range(3)
        ],
        "small_texts": [TEXTS],
        "jitdump": [dump(), llvm_dump(), v8_dump(), agent_dump()],
        "perf_map": [perf_map()],
        "source_map": scripts_with_maps(),
        "unwind_data": [FRAME],
        "wasm": compiled_guests(),
    }
    for kind, inputs_by_target in (("seed", seeds), ("finding", past_findings())):
        for target, inputs in inputs_by_target.items():
            (folder / target).mkdir(parents=True, exist_ok=True)
            for number, data in enumerate(inputs):
                (folder / target / f"{kind}-{number}").write_bytes(data)
    (folder / f"jit-{r.PID}.dump").write_bytes(dump())
    (folder / f"perf-{r.PID}.map").write_bytes(perf_map())
    write_binaries(folder)
    write_exports(folder)


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))

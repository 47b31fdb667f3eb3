"""The ELF image, judged by binutils, elfutils, LLVM, gdb and perf."""

import random
import re
import struct

import pytest
from support import recordings as r
from support import samply
from support.dumps import AARCH64, ARM, I386, NOP, X86_64, Dump, eh_frame, eh_frame_at
from support.lab import OUTPUT
from support.recordings import CHILD, CODE, PID, Event, Recording, jit_process

ADD_AND_RETURN = bytes.fromhex("4801f7 4889f8 c3")
X86_REGISTERS = 0xFF0FFF


def with_lines(lab):
    source = lab.write("sum.js", "function sum(a, b) {\n  a += b;\n  return a;\n}\n")
    dump = (
        Dump()
        .lines(CODE, (0, 2, str(source)), (3, 3, str(source)))
        .load(10, CODE, "sum", ADD_AND_RETURN)
    )
    return lab.given(jit_process().sample(20, CODE + 3), dump.load(11, CODE + 64, "idle"))


@pytest.mark.parametrize(
    "name", ["node20", "node26", "erlang", "python", "node20-map", "julia", "java"]
)
def test_readelf_has_no_complaint(case, name):
    lab = case(name)
    lab.jitinject()
    done = lab.run("readelf", "-a", "--debug-dump", lab.image())
    assert done.said == "" and not re.search("Warning:|<corrupt|<unknown", done.text)
    assert re.search(f"Build ID: {lab.image().name[7:23]}[0-9a-f]{{24}}\n", done.text)
    assert "GNU_EH_FRAME" in done.text


def test_annotate_shows_instructions_and_source(either):
    with_lines(either).jitinject()
    text = either.perf("annotate", "-i", OUTPUT, "--stdio", "sum").text
    assert re.search(
        r"a \+= b;.*add +%rsi,%rdi.*return a;.*100\.00 .*mov +%rdi,%rax", text, re.DOTALL
    )


@pytest.mark.parametrize("tool", ["addr2line", "eu-addr2line", "llvm-addr2line"])
@pytest.mark.concurrent
def test_each_addr2line_finds_lines(lab, tool):
    dump, chosen = Dump(), random.Random(2)
    expected = {}
    for number in range(2500):
        rows = [
            (offset, chosen.randrange(1, 5000), f"/src/{chosen.randrange(9)}.js")
            for offset in (0, 1, 40)
        ]
        dump.lines(CODE + 64 * number, *rows).load(10, CODE + 64 * number, f"f{number}")
        expected[f"f{number}"] = f"{rows[2][2]}:{rows[2][1]}"
    lab.jitinject("image", lab.write("many.dump", dump), "-o", "many.so")
    symbols = lab.symbols("many.so")[::31]
    lines = lab.run(
        tool, "-fe", "many.so", *(hex(at + size - 1) for _, at, size in symbols)
    ).text.split()
    assert list(zip(lines[::2], lines[1::2], strict=True)) == [
        (name, expected[name]) for name, _, _ in symbols
    ]


def test_calls_between_neighbours_are_labelled(lab):
    call = b"\xe8" + struct.pack("<i", 0x1000 - 5)
    dump = Dump().load(10, CODE, "caller", call).load(11, CODE + 0x1000, "callee")
    lab.given(jit_process().sample(20, CODE + 0x1000, CODE + 4), dump).jitinject()
    assert re.search(r"call +\w+ <callee>", lab.run("objdump", "-d", lab.image()).text)


def test_the_build_id_covers_names_code_and_lines(lab):
    dumps = [
        Dump().load(10, CODE, "f"),
        Dump().load(10, CODE, "g"),
        Dump().load(10, CODE, "f", b"\xcc" * 64),
        Dump().lines(CODE, (0, 1, "x")).load(10, CODE, "f"),
        Dump().unwind(eh_frame(64, b"")).load(10, CODE, "f"),
    ]
    for dump in dumps:
        lab.given(jit_process().sample(20, CODE), dump).jitinject()
    assert len(list(lab.folder.glob("jitted-*.so"))) == len(dumps)


def test_perf_unwinds_through_functions_without_frame_pointers(lab):
    # Each has 16 bytes of frame. "middle" ends with its call, and a stranger follows it.
    frame = eh_frame(64, b"\x0e\x10")
    dump = Dump().load(9, CODE + 128, "replaced").load(10, CODE + 128, "stranger")
    for name, address in [("leaf", CODE), ("middle", CODE + 64), ("outer", CODE + 0x80000)]:
        dump.unwind(frame).load(10, address, name)
    registers = [0] * 20
    registers[7:9] = 0x7FFC_0000_0000, CODE + 8
    stack = r.words(0, CODE + 128, 0, CODE + 0x80010, 0, 0, 0, 0)
    recording = jit_process(
        events=[Event(r.USUAL | r.REGS_USER | r.STACK_USER, user_registers=X86_REGISTERS)]
    )
    lab.given(
        recording.sample(20, CODE + 8, chain=[], registers=registers, stack=stack), dump
    ).jitinject()
    assert lab.stacks()[0][:3] == ["leaf", "middle", "outer"]


def test_one_unwind_record_serves_all_of_an_llvm_module(lab):
    section = CODE - 0x5000
    # Their frames are 16, 32 and 48 bytes, and their loads come in another order.
    functions = [(CODE + 128 * n, 64, bytes([0x0E, 16 * (n + 1)])) for n in range(3)]
    dump = Dump().unwind_as_llvm(section, eh_frame_at(section, functions) + bytes(4))
    for name, number in [("outer", 2), ("leaf", 0), ("old name", 1), ("middle", 1)]:
        dump.load(10, CODE + 128 * number, name)
    dump.load(11, CODE + 512, "of a module without").load(40, CODE, "in the old place", NOP * 32)
    registers = [0] * 20
    registers[7:9] = 0x7FFC_0000_0000, CODE + 8
    stack = r.words(1, CODE + 128 + 8, 1, 1, 1, CODE + 256 + 8, *[0] * 8)
    recording = jit_process(
        events=[Event(r.USUAL | r.REGS_USER | r.STACK_USER, user_registers=X86_REGISTERS)]
    )
    lab.given(recording.sample(20, CODE + 8, chain=[], registers=registers, stack=stack), dump)
    for options in ([], ["--unwind"]):
        lab.jitinject(*options)
        assert lab.stacks()[0][:3] == ["leaf", "middle", "outer"]

    lab.jitinject("image", "perf.data", "-o", "all.so")
    starts = re.findall(r"FDE .* pc=(\w+)", lab.run("readelf", "-wF", "all.so").text)
    described = {name for name, at, _ in lab.symbols("all.so") if f"{at:016x}" in starts}
    assert described == {"leaf", "old name", "middle", "outer"}


def test_an_unwind_record_may_start_with_its_header(lab):
    data = b"\x01\x1b\x03\x3b".ljust(20, b"\0") + eh_frame_at(64 + 20, [(0, 64, b"\x0e\x20")])
    dump = Dump().add(4, 0, r.words(len(data), 20, len(data)) + data).load(10, CODE, "f")
    lab.jitinject("image", lab.write("d", dump), "-o", "f.so")
    ((_, address, _),) = lab.symbols("f.so")
    assert f"{address:016x} rsp+32" in lab.run("readelf", "-wF", "f.so").text


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("file:///app/m.mjs", "/app/m.mjs"),
        ("file:///my%20app/caf%C3%A9%231.mjs?v=2#top", "/my app/café#1.mjs"),
        ("FILE://localhost/100%/m%2.mjs%00", "/100%/m%2.mjs%00"),
        ("file:/m.mj%73", "/m.mjs"),
        ("file://server/m.mjs", "file://server/m.mjs"),
        ("/app/a%20b?.js", "/app/a%20b?.js"),
    ],
)
def test_a_file_url_becomes_a_path(lab, written, path):
    dump = Dump().lines(CODE, (0, 7, written)).load(10, CODE, "f")
    lab.given(jit_process().sample(20, CODE), dump).jitinject()
    ((_, address, _),) = lab.symbols()
    assert lab.run("llvm-addr2line", "-e", lab.image(), hex(address)).text == f"{path}:7\n"


@pytest.mark.unsanitized
def test_perf_shows_the_lines_of_an_es_module(lab):
    lab.write("a b/m.mjs", "let sum = 0;\nfor (let i = 0; i < 2e8; i++) sum = (sum + i) % 1001;\n")
    lab.record("-F", "499", "node", "--perf-prof", "a b/m.mjs")
    lab.jitinject()
    lines = lab.script("-F", "ip,srcline", "--dsos", lab.image().name, "--full-source-path").text
    assert f"{lab / 'a b/m.mjs'}:2" in lines


def test_samply_shows_each_frame_under_its_own_name(either):
    names = [f"py::{name}:/app/a.py" for name in ("startup", "outer", "inner")]
    dump = Dump()
    for number, name in enumerate(names):
        dump.load(10, CODE + 64 * number, name)
    either.given(jit_process().sample(20, CODE).sample(30, CODE + 129, CODE + 73), dump).jitinject()
    assert samply.jit_stacks(either, OUTPUT) == [[names[0]], [names[2], names[1]]]


def test_set_loc_is_relocated(lab):
    frame = eh_frame(64, b"\x01AAAA\x0e\x10")
    frame = frame.replace(b"AAAA", struct.pack("<i", 24 - 64 - frame.index(b"AAAA")))
    lab.jitinject("image", lab.write("d", Dump().unwind(frame).load(10, CODE, "f")), "-o", "f.so")
    ((_, address, _),) = lab.symbols("f.so")
    assert f"{address + 24:016x} rsp+16" in lab.run("readelf", "-wF", "f.so").text


MACHINES = [
    ("aarch64", AARCH64, "ELF64", "AArch64"),
    ("i686", I386, "ELF32", "Intel 80386"),
    ("armv7l", ARM, "ELF32", "ARM"),
    ("x86_64", I386, "ELF32", "Intel 80386"),
    ("aarch64", 0, "ELF64", "AArch64"),
]


@pytest.mark.parametrize(("arch", "machine", "elf_class", "description"), MACHINES)
def test_the_image_is_for_the_recorded_machine(either, arch, machine, elf_class, description):
    address = 0xB000_0000 if elf_class == "ELF32" else 0xFFFF_8000_0000
    dump = (
        Dump(machine=machine)
        .lines(address, (0, 5, "x.js"))
        .unwind(eh_frame(64, b""))
        .load(10, address, "f")
    )
    either.given(Recording(arch=arch).marker().sample(20, address + 4), dump)
    assert (either.names(), either.source_lines()) == (["f"], ["x.js:5"])
    done = either.run("readelf", "-a", "--debug-dump", either.image())
    assert done.said == "" and re.search(
        f"Class: +{elf_class}\n.*Machine: +{description}\n", done.text, re.DOTALL
    )
    assert re.search(r"FDE cie=0+ pc=0+1000\.\.0+1040", done.text)
    assert elf_class == "ELF64" or int(either.script("-F", "ip", "-G").text, 16) < 2**32


def test_a_32_bit_and_a_64_bit_process_get_an_image_each(either):
    recording = jit_process().marker(pid=CHILD).sample(20, CODE).sample(21, 0xB000_0000, pid=CHILD)
    either.given(recording, Dump(machine=X86_64).load(10, CODE, "wide"))
    either.write(f"jit-{CHILD}.dump", Dump(CHILD, I386).load(10, 0xB000_0000, "narrow"))
    assert either.names() == ["wide", "narrow"]
    assert sorted(path.read_bytes()[4] for path in either.folder.glob("jitted-*.so")) == [1, 2]


@pytest.mark.parametrize(
    ("arch", "machine", "code", "mask", "tag", "layout"),
    [
        ("aarch64", AARCH64, 0xFFFF_8000_0000, 0b111 << 30, 0x2B << 48, "<4Q"),
        ("armv7l", ARM, 0xB000_0000, 0b111 << 13, 1, "<8I"),
    ],
)
def test_arm_return_addresses_keep_their_tag_bits(lab, arch, machine, code, mask, tag, layout):
    def recorded(f):
        link, sp, pc = f + 8 | tag, 0x7000, f + 4
        values = [3, f + 16 | tag, sp + 8] + [0] * (int(layout[1]) - 3)
        recording = Recording(
            [Event(r.USUAL | r.REGS_USER | r.STACK_USER, user_registers=mask)], arch
        )
        registers = [link, sp, pc] if arch == "aarch64" else [sp, link, pc]
        return recording.marker().sample(
            20,
            pc,
            registers=registers,
            abi=1 + (arch == "aarch64"),
            stack=struct.pack(layout, *values),
        )

    lab.given(recorded(code), Dump(machine=machine).load(10, code, "f")).jitinject()
    moved = int(lab.script("-F", "ip", "-G").text, 16) - 4
    assert moved != code and r.records_of(lab.output(), r.SAMPLE) == recorded(moved).records[-1:]


@pytest.mark.parametrize("seed", range(6))
def test_moving_the_addresses_back_gives_the_input(lab, seed):
    chosen = random.Random(seed)
    dump = Dump()
    for number in range(150):
        dump.load(
            10 + chosen.randrange(1000) * r.MS,
            CODE + chosen.randrange(8000),
            f"f{number}",
            NOP * chosen.randrange(1, 200),
        )
    recording = jit_process(
        events=[Event(r.USUAL | r.REGS_USER | r.STACK_USER, user_registers=0x180)]
    )
    for step in range(200):
        ip, *others = (CODE + chosen.randrange(-50, 8300) for _ in range(45))
        recording.sample(
            10 + 5 * step * r.MS,
            ip,
            *others[:4],
            registers=[0x7000, ip],
            stack=r.words(*others[4:]),
        )
    lab.given(recording, dump).jitinject(*["--compress"] * (seed % 2))
    lab.jitinject(OUTPUT, "--no-compress", "-o", "plain")

    window = struct.unpack_from(
        "<Q",
        next(m for m in r.records_of((lab / "plain").read_bytes(), r.MMAP2) if b"jitted" in m),
        16,
    )[0]
    samples = b"".join(r.records_of((lab / "plain").read_bytes(), r.SAMPLE))
    words = [word for (word,) in struct.iter_unpack("<Q", samples)]
    moved = [word for word in set(words) if window <= word < window + 2**31]
    rows = lab.jitinject(
        "address", lab.image(), input=" ".join(map(hex, moved)).encode()
    ).text.splitlines()
    back = {word: int(row.split()[1], 16) for word, row in zip(moved, rows, strict=True)}
    assert len(back) > 1000
    assert r.words(*(back.get(word, word) for word in words)) == b"".join(recording.records[3:])


@pytest.mark.parametrize("inputs", [["perf.data"], [f"jit-{PID}.dump", f"perf-{PID}.map"]])
def test_the_image_command_has_every_function(lab, inputs):
    with_lines(lab).write(f"perf-{PID}.map", f"{CODE + 4096:x} 10 from the map\n")
    assert lab.jitinject("image", *inputs, "-o", "all.so").said == ""
    assert [name for name, _, _ in lab.symbols("all.so")] == ["sum", "idle", "from the map"]
    assert "add    %rsi,%rdi" in lab.run("objdump", "--disassemble=sum", "all.so").text
    debugger = lab.run(
        "gdb", "-nx", "-batch", "-ex", "info line *sum+3", "-ex", "x/i sum", "all.so"
    )
    assert (
        re.search(r'Line 3 of ".*sum.js".*add +%rsi,%rdi', debugger.text, re.DOTALL)
        and debugger.said == ""
    )
    assert lab.jitinject("image", *inputs, "-o", "-").stdout == (lab / "all.so").read_bytes()


def test_the_image_command_refuses_what_holds_no_code(lab):
    lab.given(Recording().sample(1, 1)).write("notes.txt", "hello\n")
    assert (
        "not a recording, a jitdump or a perf map"
        in lab.jitinject("image", "notes.txt", "-o", "x", code=1).said
    )
    assert "no JIT function" in lab.jitinject("image", "perf.data", "-o", "x", code=1).said
    assert "is an input" in lab.jitinject("image", "perf.data", "-o", "perf.data", code=1).said
    assert lab.files() == ["notes.txt", "perf.data"]


def test_addresses_translate_both_ways(lab):
    dump = Dump().load(10, CODE, "old").load(30, CODE, "new")
    lab.given(jit_process().sample(20, CODE + 5).sample(40, CODE + 5), dump).jitinject()
    rows = [
        f"{at + 5:#x}\t{CODE + 5:#x}\t{PID}\t5000.0000000{time}\t{name}+0x5"
        for (name, at, _), time in zip(lab.symbols(), (10, 30), strict=True)
    ]
    printed = lab.script("-F", "ip", "-G").text.split()
    assert lab.jitinject("address", lab.image(), *printed).text.splitlines() == rows
    assert (
        lab.jitinject("address", "--runtime", lab.image(), hex(CODE + 5)).text.splitlines() == rows
    )
    assert (
        "no function at"
        in lab.jitinject("address", lab.image(), "--pid", "1", printed[0], code=1).said
    )
    assert "no address table" in lab.jitinject("address", "/bin/sh", "0", code=1).said


def test_an_image_of_format_1_still_opens(case):
    lab = case("format-1")
    row = lab.jitinject("address", "image.so", "1005").text
    assert row == f"0x1005\t{CODE + 5:#x}\t4242\t5000.000000010\tf+0x5\n"

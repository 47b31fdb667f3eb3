"""Names, lines and inlined frames of native and kernel code. llvm-symbolizer judges them."""

import json
import re
import shutil
import struct
from pathlib import Path

import pytest
from support import recordings as r
from support.binaries import BASE, PROGRAMS, Library, build_ids
from support.dumps import Dump, lettered
from support.lab import JITINJECT
from support.recordings import CODE, MS, PID, Recording, jit_process, words

pytestmark = pytest.mark.parsing

KERNEL = 0xFFFF_FFFF_8100_0000
BPF = 0xFFFF_FFFF_C000_0000
GC = "-ffunction-sections -Wl,--gc-sections"


def build(lab, command="g++", name="app"):
    (lab / name).parent.mkdir(parents=True, exist_ok=True)
    compiler, *flags = command.split()
    lab.run(compiler, "-O2", "-g", *flags, "-o", name, PROGRAMS / "inlined.cc")


def instructions(lab, name="app"):
    """The addresses of those of main and hidden, without the padding after them."""
    symbols = lab.run("nm", "-S", name).text
    found = []
    for start, size in re.findall(
        r"^(\w+) (\w+) [tT] (?:main|\S*hidden\S*)$", symbols, re.MULTILINE
    ):
        extent = [f"--start-address=0x{start}", f"--stop-address={int(start, 16) + int(size, 16)}"]
        listing = lab.run("objdump", "-d", "--no-show-raw-insn", *extent, name).text
        found += [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, re.MULTILINE)]
    return found


def sample_each(lab, addresses, name="app", recorded=None):
    """Each sample is of a thread that is named after its address."""
    headers = lab.run("readelf", "-lW", name).text
    offset, start, size = (
        int(n, 16) for n in re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", headers).groups()
    )
    recording = Recording().map(1, BASE + start, size, recorded or lab / name, offset=offset)
    for number, address in enumerate(addresses):
        recording.comm(f"{address:x}", 10 + 2 * number).sample(11 + 2 * number, BASE + address)
    lab.given(recording)


def exported_frames(lab, *arguments):
    """For each address, its (mangled name, file, line), innermost first."""
    assert lab.jitinject("export", "--lines", "-o", "a.pprof", *arguments).said == ""
    samples, rest = lab.pprof("-raw", "-symbolize=none", "a.pprof").split("Locations\n")
    locations = {}
    for line in rest.split("Mappings\n")[0].splitlines():
        if start := re.match(r" *(\d+): 0x\w+ M=\d+ ", line):
            frames = locations[start[1]] = []
            line = line[start.end() :]
        name, file, number, mangled = re.fullmatch(
            r" *(.*) (\S*?):(\d+)(?::0)? s=0(?:\((.*)\))?", line
        ).groups()
        frames.append((mangled or name, Path(file).name, int(number)))
    rows = re.findall(r": (\d+) \n.*thread:\[(\w+)\]", samples)
    return {int(address, 16): locations[location] for location, address in rows}


def symbolized_frames(lab, addresses):
    answers = json.loads(
        lab.run(
            "llvm-symbolizer",
            "--output-style=JSON",
            "--no-demangle",
            "-e",
            "app",
            *map(hex, addresses),
        ).text
    )
    return {
        address: [
            (s["FunctionName"], Path(s["FileName"]).name, s["Line"]) for s in answer["Symbol"]
        ]
        for address, answer in zip(addresses, answers, strict=True)
    }


def split_debug_file(lab):
    lab.run("objcopy", "--only-keep-debug", "app", "app.debug")
    lab.run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")


def share_with_dwz(lab, *options):
    build(lab, "g++ -O3", "other")
    (lab / "shared").mkdir()
    lab.run("dwz", "-m", "shared/common.dwz", *options, "app", "other")


def compress(kind):
    return lambda lab: lab.run("objcopy", f"--compress-debug-sections={kind}", "app")


def dwz_split_and_compressed(lab):
    share_with_dwz(lab, "-r")
    for name in ("app", "shared/common.dwz"):
        lab.run("objcopy", "--compress-debug-sections=zstd", name)
    split_debug_file(lab)


BUILDS = {
    **{
        command: (command, None)
        for command in (
            "g++",
            "g++ -O0",
            "g++ -gdwarf-3",
            "g++ -gdwarf64",
            "g++ -gz=zlib",
            "g++ -static",
            "g++ -flto",
            "g++ -fuse-ld=lld",
            f"g++ {GC}",
            f"g++ -gdwarf-4 {GC} -fuse-ld=gold",
            "clang++",
            "clang++ -static",
            "clang++ -flto -fuse-ld=lld",
            f"clang++ {GC}",
            f"clang++ {GC} -fuse-ld=lld",
        )
    },
    "split": ("g++", split_debug_file),
    "dwz": ("g++", lambda lab: share_with_dwz(lab, "-M", lab / "shared/common.dwz")),
    "dwz -r": ("g++", lambda lab: share_with_dwz(lab, "-r")),
    **{kind: (f"g++ {GC}", compress(kind)) for kind in ("zlib", "zlib-gnu", "zstd")},
    "as a distribution has it": (f"g++ {GC}", dwz_split_and_compressed),
}


@pytest.mark.parametrize("way", BUILDS)
def test_each_instruction_has_the_frames_that_llvm_symbolizer_gives(lab, way):
    command, package = BUILDS[way]
    build(lab, command)
    addresses = instructions(lab)
    expected = symbolized_frames(lab, addresses)  # Before packaging, as it cannot read dwz files.
    if package:
        package(lab)
    sample_each(lab, addresses)
    assert exported_frames(lab) == expected
    assert len(addresses) > 20 and max(map(len, expected.values())) >= 3


@pytest.mark.parametrize("link", ["-r", "-M/usr/lib/debug/.dwz/common.dwz"])
def test_a_dwz_file_is_found_under_symfs_or_beside_the_input_or_else_missed(lab, link):
    build(lab)
    addresses = instructions(lab)
    expected = symbolized_frames(lab, addresses)
    share_with_dwz(lab, link)
    sample_each(lab, addresses, recorded="/gone/app")
    dwz = lab / "root" / ("gone/shared/common.dwz" if link == "-r" else link[3:])
    lab.write(dwz, (lab / "shared/common.dwz").read_bytes())
    lab.write("root/gone/app", (lab / "app").read_bytes())
    shutil.rmtree(lab / "shared")
    assert exported_frames(lab, "--symfs", "root", "--no-recorded-paths") == expected

    assert (
        "cannot find the dwz file of /gone/app"
        in lab.jitinject("export", "--lines", "-o", "a.html").said
    )
    dwz.rename(lab / "common.dwz")
    assert exported_frames(lab) == expected
    assert (
        "input"
        in lab.jitinject("export", "--lines", "--format", "html", "-o", "common.dwz", code=1).said
    )


def overwrite(lab, name, section, offset, data):
    """Changes bytes of a section, as it lies in the file."""
    headers = lab.run("readelf", "-SW", name).text
    start = int(re.search(rf" {section} +PROGBITS +\w+ (\w+)", headers)[1], 16) + offset
    content = bytearray((lab / name).read_bytes())
    content[start : start + len(data)] = data
    lab.write(name, content)


def cut_the_debug_file(lab):
    lab.run("objcopy", "--only-keep-debug", "app", "app.debug")
    lab.run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
    lab.write("app.debug", (lab / "app.debug").read_bytes()[:-3000])


def damage(*where):
    return lambda lab: overwrite(lab, "app", *where)


@pytest.mark.parametrize(
    ("command", "spoil", "cause"),
    [
        ("g++ -gz=zlib", damage(".debug_info", 40, bytes(20)), "a compressed section is damaged"),
        ("g++ -gz=zlib", damage(".debug_line", 0, b"\x09"), "neither zlib nor zstd"),
        ("g++ -gz=zlib", damage(".debug_str", 8, words(2**50)), "expands past the limit"),
        ("g++", damage(".debug_info", 4, b"\x63"), ".debug_info is damaged"),
        ("g++", damage(".debug_abbrev", 0, bytes(64)), ".debug_info is damaged"),
        ("g++", damage(".debug_line", 4, b"\x63"), ".debug_line is damaged"),
        ("g++", lambda lab: lab.run("objcopy", "-R", ".debug_str", "app"), "name is damaged"),
        ("g++", cut_the_debug_file, "the file is cut short"),
        ("g++ -gsplit-dwarf", lambda lab: None, "in .dwo files"),
        ("clang++ -gdwarf-4 -gsplit-dwarf", lambda lab: None, "in .dwo files"),
    ],
)
def test_debug_data_that_cannot_be_read_gets_a_finding(lab, command, spoil, cause):
    build(lab, command)
    addresses = instructions(lab)
    spoil(lab)
    sample_each(lab, addresses)
    top = lab.jitinject("top", "--lines", "--fail-on", "debug-data-unreadable", code=3)
    assert f"cannot read the debug data of {lab / 'app'} (" in top.said and cause in top.said
    assert "main" in top.text


def test_a_program_without_debug_data_gets_no_finding(lab):
    build(lab, "g++ -g0")
    sample_each(lab, instructions(lab))
    assert "debug data" not in lab.jitinject("top", "--lines").said


@pytest.mark.parametrize("tables", [".strtab", ".s??tab"])
def test_compressed_symbol_tables_are_read(lab, tables):
    build(lab)
    sample_each(lab, instructions(lab))
    named = lab.folded()
    lab.run("eu-elfcompress", "--force", "-n", tables, "app")
    assert lab.folded() == named


@pytest.mark.unsanitized
@pytest.mark.parametrize("command", ["g++", "g++ -gsplit-dwarf", "clang++ -gsplit-dwarf"])
def test_libdw_opens_no_file_of_its_own(lab, command):
    build(lab, command)
    if command == "g++":
        share_with_dwz(lab, "-M", lab.home / "elsewhere.dwz")
        (lab / "shared/common.dwz").rename(lab.home / "elsewhere.dwz")
    sample_each(lab, instructions(lab))
    export = [JITINJECT, "export", "--lines", "--no-recorded-paths", "-o", "a.html"]
    lab.run("strace", "-f", "-e", "trace=%file", "-o", "calls", *export)
    calls = (lab / "calls").read_text()
    assert '"app"' in calls
    assert not re.search(rf'{lab.home}/elsewhere|/usr/lib/debug|\.dw[op]"', calls)


def test_mini_debug_info_names_a_stripped_program(lab):
    build(lab)
    sample_each(lab, instructions(lab))
    named = lab.folded()
    lab.run("objcopy", "--only-keep-debug", "app", lab.home / "app.debug")
    lab.run("objcopy", "--strip-debug", lab.home / "app.debug", "mini")
    lab.run("xz", "mini")
    lab.run("strip", "app")

    remedy = "there are no symbols in {}. Install the debug symbols, or put the debug file beside"
    assert remedy.format(lab / "app") in lab.jitinject("export", "-o", "a.html").said
    shutil.copy(lab.home / "app.debug", lab.folder)
    assert lab.folded() == named and lab.jitinject("export", "-o", "a.html").said == ""
    (lab / "app.debug").unlink()

    lab.run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "app")
    assert lab.folded() == named and lab.jitinject("export", "-o", "a.html").said == ""
    lab.write("damaged", (lab / "mini.xz").read_bytes()[:40] + bytes(500))
    lab.run("objcopy", "--update-section", ".gnu_debugdata=damaged", "app")
    assert "no symbols" in lab.jitinject("export", "-o", "a.html").said


def test_a_stripped_file_that_only_calls_gets_no_warning(lab):
    made = Library(lab, prefix="hidden: nop\nnop\n")
    made.tool("strip", made.path)
    lab.given(made.map_into(jit_process()).sample(MS, CODE, made["hidden"] + 1), lettered())
    assert lab.jitinject("export", "-o", "a.html").said == ""


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_each_stub_of_a_static_program_has_the_name_of_its_function(lab, linker):
    build(lab, f"g++ -static -fuse-ld={linker}")
    relocations = lab.run("readelf", "-rW", "app").text
    resolvers = dict(
        re.findall(r"^0*(\w+) +\w+ R_X86_64_IRELATIVE +(\w+)", relocations, re.MULTILINE)
    )
    names = re.findall(r"^0*(\w+) \w (\S+)", lab.run("nm", "app").text, re.MULTILINE)
    listing = lab.run("objdump", "-d", "-j", ".plt" if linker == "bfd" else ".iplt", "app").text
    stubs = dict(re.findall(r"^ +(\w+):.*jmp +\*.*# (\w+)", listing, re.MULTILINE))
    sample_each(lab, [int(address, 16) for address in stubs])
    ours = dict(stack.removesuffix("@plt").split(";") for stack in lab.folded())
    assert len(stubs) > 10
    assert all((resolvers[slot], ours[address]) in names for address, slot in stubs.items())


def test_stock_perf_s_images_are_code_whatever_their_mode(lab):
    recording = Recording().comm("jit").marker(lab / f"jit-{PID}.dump").map(2, CODE, 4096)
    lab.given(recording.sample(MS, CODE + 3), lettered())
    lab.perf("inject", "--jit", "-i", "perf.data", "-o", "stock.data", umask=0o077)
    (lab / f"jit-{PID}.dump").unlink()
    assert lab.folded("stock.data") == {"jit;a": 1}


def kernel_leaves(lab, recording, *samples):
    """The name of each (time, address)."""
    for number, (time, address) in enumerate(samples):
        recording.sample(
            time, address, pid=PID + 1 + number, mode=1, chain=[r.CONTEXT_KERNEL, address]
        )
    return [stack.split(";")[1] for stack in lab.given(recording).folded("--kallsyms", "kallsyms")]


def test_ksymbols_name_code_by_address_and_time(lab):
    lab.write("kallsyms", f"{KERNEL:x} T _text\n{BPF:x} t of_another_time\t[bpf]\n")
    recording = Recording()
    for time, flags, name in ((10, 0, "first"), (20, 1, "first"), (30, 0, "second")):
        body = words(BPF) + struct.pack("<IHH", 256, 1, flags) + name.encode() + b"\0"
        recording.add(17, body, time, PID)
    none = f"[kernel]+{BPF + 8:#x}"
    samples = [(time, BPF + 8) for time in (5, 15, 25, 35)]
    assert kernel_leaves(lab, recording, *samples) == [none, "first", none, "second"]


def test_a_kernel_symbol_does_not_stretch_past_its_module_or_program(lab):
    rows = [
        (0, "one", "bpf"),
        (0x8000, "two", "bpf"),
        (0x20000, "long", "m"),
        (0x24000, "last", "m"),
    ]
    text = "".join(f"{BPF + at:x} t {name}\t[{module}]\n" for at, name, module in rows)
    lab.write("kallsyms", f"{KERNEL:x} T _text\n{text}")
    offsets = (0xFFF, 0x1000, 0x23000, 0x24FFF, 0x25000)
    names = kernel_leaves(lab, Recording(), *((MS, BPF + at) for at in offsets))
    assert [name.split("+")[0] for name in names] == ["one", "[kernel]", "long", "last", "[kernel]"]


def test_the_recorded_boot_s_symbols_beat_a_cached_copy(lab):
    symbols = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    address = {row[2]: int(row[0], 16) for row in symbols}
    if not address.get("_text"):
        pytest.skip("the kernel cannot be sampled here, or hides its symbols")
    build_id = lab.perf("buildid-list", "-k").text.strip()
    stale = f"{address['_text']:x} T _text\n{address['schedule']:x} T stale\n"
    lab.write(lab.home / f".debug/.build-id/{build_id[:2]}/{build_id[2:]}/kallsyms", stale)
    for shift, expected in ((0, "schedule"), (0x20_0000, "stale")):
        text, ip = address["_text"] + shift, address["schedule"] + shift + 1
        body = struct.pack("<iI", -1, 0) + words(text, 1 << 28, text) + b"[kernel.kallsyms]_text\0"
        recording = Recording().comm("app").add(r.MMAP, body, None, 0, misc=1)
        recording.features[2] = build_ids(("[kernel.kallsyms]", bytes.fromhex(build_id)))
        lab.given(recording.sample(MS, ip, mode=1, chain=[r.CONTEXT_KERNEL, ip]))
        assert lab.folded() == {f"app;{expected}": 1}


@pytest.mark.parametrize(
    ("name", "folded"),
    [("status 404", "status_404"), ("v 1.5 ", "v_1.5 "), ("404", "404"), ("a 4b", "a 4b")],
)
def test_a_folded_name_never_ends_like_a_count(lab, name, folded):
    lab.given(jit_process().sample(MS, CODE), Dump().load(10, CODE, name))
    assert lab.folded() == {f"jit;{folded}": 1}


@pytest.mark.parametrize("depth", [1023, 1024])
def test_a_stack_too_deep_for_sysprof_is_cut_with_a_warning(lab, depth):
    lab.given(jit_process().sample(MS, CODE, *[CODE + 70] * (depth - 1)), lettered())
    done = lab.jitinject("export", "--format", "syscap", "-o", "-")
    assert struct.unpack_from("<I", done.stdout, len(done.stdout) - 8 * 1024 - 8) == (1024,)
    assert ("cut from 1 sample" in done.said) == (depth == 1024)


@pytest.mark.parametrize(("misc", "is_lost"), [(0, True), (1 << 15, False)])
def test_samples_that_a_filter_dropped_are_not_lost(lab, misc, is_lost):
    lab.given(jit_process().sample(MS, CODE).add(13, words(50), None, PID, misc=misc), lettered())
    assert ("records-lost" in lab.findings()) == is_lost


def test_a_long_name_is_demangled_and_one_that_would_take_for_ever_is_not(lab):
    long_name = "x" * 3000
    # A Rust type that binds 62**9 lifetimes.
    endless = "_RNvMINvC1a1bFGzzzzzzzzz_EuEu1c"
    recording, dump = jit_process(), Dump()
    for i, name in enumerate([f"_Z{len(long_name)}{long_name}v", endless, "_ZN1a1bEv"]):
        dump.load(1 + i, CODE + 64 * i, name)
        recording.sample(20 + i, CODE + 64 * i)
    names = {stack.split(";")[-1] for stack in lab.given(recording, dump).folded()}
    assert names == {long_name, endless, "a::b"}

"""Builders of WebAssembly modules and of wasmtime's compiled files, and a judge of lines."""

import csv
import json
import struct
from pathlib import Path

from .lab import ROOT, need
from .live import release

GUESTS = ROOT / "tests" / "programs" / "guests"
HEADER = b"\0asm\1\0\0\0"
COMPONENT_HEADER = b"\0asm\x0d\0\1\0"


def uleb(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + uleb(number >> 7)


def sized(data):
    return uleb(len(data)) + data


def section(kind, data):
    return bytes([kind]) + sized(data)


def custom(name, data):
    return section(0, sized(name.encode()) + data)


def sections_of(module):
    """Each section's name, which is None unless it is a custom one, and its bytes."""
    at = len(HEADER)
    while at < len(module):
        start, size, shift = at, 0, 0
        while (at := at + 1) and module[at] & 128:
            size, shift = size | (module[at] & 127) << shift, shift + 7
        contents = module[at + 1 :][: size | module[at] << shift]
        at += 1 + len(contents)
        yield None if module[start] else contents[1:][: contents[0]].decode(), module[start:at]


def without(module, start):
    """Without the custom sections whose names start so."""
    kept = (data for name, data in sections_of(module) if not (name and name.startswith(start)))
    return HEADER + b"".join(kept)


def cwasm(functions, address_map=None):
    """`functions` has the code of each symbol. They are 256 bytes apart."""
    strings, symbols = b"\0", bytes(24)
    for number, (symbol, code) in enumerate(functions.items()):
        symbols += struct.pack("<IBBHQQ", len(strings), 2, 0, 1, 256 * number, len(code))
        strings += symbol.encode() + b"\0"
    text = b"".join(code.ljust(256, b"\0") for code in functions.values()).ljust(4096, b"\0")
    parts = [(".text", 1, 6, 0, text), (".symtab", 2, 0, 3, symbols), (".strtab", 3, 0, 0, strings)]
    if address_map is not None:
        parts.append((".wasmtime.addrmap", 1, 2, 0, address_map))
    names = b"\0" + b"".join(part[0].encode() + b"\0" for part in parts) + b".shstrtab\0"
    body, table = b"", bytes(64)
    for name, kind, flags, link, data in [*parts, (".shstrtab", 3, 0, 0, names)]:
        fields = (names.index(name.encode()), kind, flags, 0, 4096 + len(body), len(data))
        table += struct.pack("<IIQQQQIIQQ", *fields, link, 0, 1, 24 * (kind == 2))
        body += data + bytes(-len(data) % 8)
    count = len(table) // 64
    fields = (1, 62, 1, 0, 0, 4096 + len(body), 0, 64, 0, 0, 64, count, count - 1)
    header = b"\x7fELF\2\1\1\xc8" + bytes(8) + struct.pack("<HHIQQQIHHHHHH", *fields)
    return header.ljust(4096, b"\0") + body + table


def read_leb(data, is_signed=False):
    """`data` is an iterator of bytes."""
    number = 0
    for shift, byte in enumerate(data):
        number |= (byte & 127) << 7 * shift
        if byte < 128:
            return number - (is_signed and byte & 64 and 128 << 7 * shift)
    raise EOFError


def positions(address_map):
    """By offset in .text, the position in the module or None. It reads both formats."""
    count, blocks = struct.unpack_from("<II", address_map)
    if len(address_map) == 4 + 8 * count:
        numbers = struct.unpack_from(f"<{2 * count}I", address_map, 4)
        return {
            at: to if to != 0xFFFFFFFF else None
            for at, to in zip(numbers, numbers[count:], strict=False)
        }
    found, data = {}, iter(address_map[8 + 8 * blocks :])
    for block in range(blocks):
        offset, position = struct.unpack_from("<I", address_map, 8 + 8 * block)[0], None
        for _ in range(min(128, count - 128 * block)):
            step = read_leb(data)
            offset += step // 2
            if step % 2 == 0:
                position = read_leb(data) if position is None else position + read_leb(data, True)
            found[offset] = None if step % 2 else position
    return found


def code_start(module):
    """Where the code section's contents start, from which DWARF counts."""
    at = len(HEADER)
    for _, data in sections_of(module):
        if data[0] == 10:
            return at + len(data) - read_leb(iter(data[1:]))
        at += len(data)
    raise EOFError


def expected_rows(folder):
    with (folder / "expected.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def chains(lab, file, addresses):
    """For each address, llvm-symbolizer's frames as expected.tsv has them."""
    options = ["--inlines", "--functions=short", "--output-style=JSON", f"--obj={file}"]
    asked = "".join(f"{address:#x}\n" for address in addresses).encode()
    answers = map(json.loads, lab.run("llvm-symbolizer", *options, input=asked).text.splitlines())
    return [
        " | ".join(
            f"{frame['FunctionName']} {Path(frame['FileName']).name or '??'}:{frame['Line']}"
            for frame in answer["Symbol"]
        )
        for answer in answers
    ]


def build(lab, source, *flags, output=None):
    """Compiles one of tests/programs/guests in the lab, with DWARF."""
    if not (lab / source).exists():
        lab.write(source, (GUESTS / source).read_bytes())
    output = output or str(Path(source).with_suffix(".wasm"))
    if source.endswith(".rs"):
        options = ["--target=wasm32-unknown-unknown", "-O", "-g", "--crate-type=cdylib", *flags]
        lab.run(release("rust", "rustc"), *options, source, "-o", output)
    else:
        need("wasm-ld")
        # If clang were to link, it would also run any wasm-opt that is installed.
        lab.run(
            "clang", "--target=wasm32", "-O2", "-g", *flags, "-c", source, "-o", lab.home / "a.o"
        )
        lab.run("wasm-ld", "--no-entry", lab.home / "a.o", "-o", output)
    return output


def marked(source, mark):
    """The numbers of the lines that end with this comment."""
    lines = (GUESTS / source).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")]

"""Made-up scripts, their source maps, and recordings of them."""

import json

from .dumps import Dump
from .recordings import CODE, MS, jit_process

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


def vlq(number):
    bits, text = abs(number) * 2 + (number < 0), ""
    while bits >= 32:
        bits, text = bits // 32, text + DIGITS[32 + bits % 32]
    return text + DIGITS[bits]


def mappings(*lines):
    """Each line is a list of segments, whose fields count from 0 and are not yet differences."""
    state, texts = [0] * 5, []
    for segments in lines:
        state[0], coded = 0, []
        for segment in segments:
            coded.append("".join(vlq(new - old) for new, old in zip(segment, state, strict=False)))
            state[: len(segment)] = segment
        texts.append(",".join(coded))
    return ";".join(texts)


def source_map(sources, *lines, **fields):
    return {"version": 3, "sources": sources, "names": [], "mappings": mappings(*lines), **fields}


def given_code(lab, functions, samples):
    """`functions` has the rows of each symbol, each (line, column, file) and 8 bytes long.
    `samples` counts by a symbol and the number of a row."""
    dump, recording = Dump(), jit_process()
    starts = {symbol: CODE + 1024 * number for number, symbol in enumerate(functions)}
    for symbol, rows in functions.items():
        if rows:
            entries = [(8 * i, line, file, column) for i, (line, column, file) in enumerate(rows)]
            dump.lines(starts[symbol], *entries)
        dump.load(5, starts[symbol], symbol, code=bytes(512))
    for (symbol, row), count in samples.items():
        for _ in range(count):
            recording.sample(MS, starts[symbol] + 8 * row)
    return lab.given(recording, dump)


SCRIPT = "function a(b){return b+1}function c(d){return a(d)*2}"
SOURCES = {
    "lib.ts": "// A library.\nfunction increment(value) {\n  return value + 1;\n}\n",
    "app.ts": "function twice(value) {\n  return increment(value) * 2;\n}\n",
}
SEGMENTS = [
    [(0, 0, 1, 0), (9, 0, 1, 9, 0), (10, 0, 1, 18), (14, 0, 2, 2), (21, 0, 2, 9)],
    [(25, 1, 0, 0), (34, 1, 0, 9, 1), (35, 1, 0, 14), (39, 1, 1, 2), (46, 1, 1, 9)],
]
SMALL_MAP = source_map(
    list(SOURCES),
    SEGMENTS[0] + SEGMENTS[1],
    names=["increment", "twice"],
    sourcesContent=list(SOURCES.values()),
)


def given_small_bundle(lab, shift=0):
    """`a` is inlined into `c`, and has 3 samples there. `c` has 1."""
    path = str(lab / "a.js")
    a, c = f"a {path}:1:{11 + shift}", f"c {path}:1:{36 + shift}"
    plus, times = (1, 23 + shift, path), (1, 51 + shift, path)
    functions = {f"JS:^{a}": [plus], f"JS:^{c}": [times], f"JS:*{c}": [times, plus]}
    lab.write("a.js", SCRIPT + "\n//# sourceMappingURL=a.js.map\n")
    lab.write("a.js.map", json.dumps(SMALL_MAP))
    return given_code(lab, functions, {(f"JS:*{c}", 0): 1, (f"JS:*{c}", 1): 3})


def costs(top):
    """Those of JIT functions, by name."""
    return {
        row["name"]: row["cost"] for row in top["functions"] if row["kind"] == "jit" and row["cost"]
    }

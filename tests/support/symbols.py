"""Symbols as runtimes write them, and recordings that are made of them."""

from .dumps import NOP, Dump
from .recordings import CODE, MS, PID, jit_process

# Each with its name, file, line and tier.
SYMBOLS = {
    "JS:*'hotTop /a/w.js:15:16": ("hotTop", "/a/w.js", 15, "TurboFan"),
    "JS:o*a /a/w.js:1:2": ("a", "/a/w.js", 1, "TurboFan"),
    "JS:o+b node:internal/x:2:2": ("b", "node:internal/x", 2, "Maglev"),
    "JS:^get size /my dir/a b.js:3:1": ("get size", "/my dir/a b.js", 3, "Sparkplug"),
    "JS:~GET /users file:///a%20b/w.mjs:4:1": ("GET /users", "/a b/w.mjs", 4, "Ignition"),
    "JS:once [eval]:5:1": ("once", "[eval]", 5, "Ignition"),
    "Eval:~ :1:1": ("(anonymous)", "", 1, "Ignition"),
    "LazyCompile:*old /a/w.js:7": ("old", "/a/w.js", 7, "TurboFan"),
    "JS:wasm-function[3]-3-liftoff": ("wasm-function[3]", "", 0, "Liftoff"),
    "JSC-FTL: hotLeaf#AMTyGP": ("hotLeaf", "", 0, "FTL"),
    "JSC-DFG: #AMTyGQ": ("(anonymous)", "", 0, "DFG"),
    "int32 [W] W::HotTop(int32)[OptimizedTier1OSR]": ("W::HotTop", "W", 0, "OptimizedTier1OSR"),
    "instance class [R]S.E [C] N.L`1[S.X]::.ctor(class [R]S.E[])": (
        "N.L`1[S.X]::.ctor",
        "C",
        0,
        "",
    ),
    "LW;hotFib(I)I": ("W.hotFib", "", 0, ""),
    "int[] a.W.hotMid(int, java.lang.String)": ("a.W.hotMid", "", 0, ""),
    "void W$$Lambda$7/0x00007f0b4c000a00.run()": ("W$$Lambda.run", "", 0, ""),
    "py::A.hot_leaf:/a/w.py": ("A.hot_leaf", "/a/w.py", 0, ""),
    "[JIT] block in hot_leaf@/a/@b/w.rb:4": ("block in hot_leaf", "/a/@b/w.rb", 4, ""),
    "[JIT] -@@w.rb:4": ("-@", "w.rb", 4, ""),
    "JIT$hot_leaf": ("hot_leaf", "", 0, "function"),
    "TRACE-2$A::hot_leaf$6": ("A::hot_leaf", "", 0, "trace"),
    "JIT${closure}:/a/w.php:7": ("{closure}", "/a/w.php", 7, "function"),
    "TRACE-3$/a/w.php$9": ("{main}", "/a/w.php", 0, "trace"),
    "julia_hot_fib_2_18": ("hot_fib_2", "", 0, ""),
    "*::_hotFib": ("hotFib", "", 0, "optimised"),
    "dart.core__List@0150898_add": ("dart.core__List_add", "", 0, "unoptimised"),
    "w:hot_fib/1-CodeInfoPrologue": ("w:hot_fib/1", "", 0, ""),
    "$w:'-f/1-fun-0-'/2": ("w:'-f/1-fun-0-'/2", "", 0, ""),
} | {
    symbol: (symbol, "", 0, "")
    for symbol in (
        "Builtin:MathImul",
        "RegExp:a.b(c)",
        "JS:nothing",
        "JSC-Thunk: abs",
        "JIT$$undefined_offset",
        "stub<4> Allocate<PRECODE_STUB>",
        "I2C/C2I adapters(0xbb)",
        "wasm[0]::function[294]",
        "julia_main",
    )
}


def given_stacks(lab, stacks, folder=".", files=None, period=MS, features=None, code=None):
    """`stacks` counts symbols, or tuples of them with the outermost first. Returns the path.

    `files` and `code` are by symbol.
    """
    stacks = {(key,) if isinstance(key, str) else key: count for key, count in stacks.items()}
    symbols = dict.fromkeys(symbol for stack in stacks for symbol in stack)
    addresses = {symbol: CODE + 64 * number for number, symbol in enumerate(symbols)}
    dump, recording = Dump(), jit_process()
    for symbol, address in addresses.items():
        if symbol in (files or {}):
            dump.lines(address, (0, 1, files[symbol]))
        dump.load(10, address, symbol.partition("\0")[0], (code or {}).get(symbol, NOP * 64))
    recording.features |= features or {}
    for stack, count in stacks.items():
        recording.sample(MS, *(addresses[symbol] + 8 for symbol in stack[::-1]), period=period)
        recording.records += recording.records[-1:] * (count - 1)
    lab.write(f"{folder}/jit-{PID}.dump", dump)
    lab.write(f"{folder}/perf.data", recording.as_file())
    return f"{folder}/perf.data"

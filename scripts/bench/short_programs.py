"""A program of 2 to 3 s for each runtime, and how the runtime's own profiler runs it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from measure import shell
from peers import JAVA_MODULE, unpack_java_sources

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parents[1] / "tests" / "programs"
JFR = "-XX:StartFlightRecording=settings=profile,filename=OUT.jfr"


@dataclass
class Program:
    name: str
    command: str  # `{}` stands for the profiler's words, and `OUT` starts the name of an output
    profiler: str
    profilers_words: str

    def alone(self) -> str:
        return self.command.format("")

    def with_its_profiler(self) -> str:
        return self.command.format(self.profilers_words)


def tsc(folder: Path) -> Program:
    (folder / "a.ts").write_text("export const answer: number = 42;")
    return Program(
        "tsc",
        f"node {{}} {shutil.which('tsc')} --target es2020 --noEmit a.ts",
        "`node --cpu-prof`",
        "--cpu-prof --cpu-prof-name=OUT.cpuprofile",
    )


def javac(folder: Path) -> Program:
    """It compiles its own parser."""
    unpack_java_sources(folder, "com/sun/tools/javac/parser/")
    return Program(
        "javac",
        f"javac {{}} -nowarn -d OUT.classes --patch-module {JAVA_MODULE}={JAVA_MODULE} @sources",
        "JFR",
        f"-J{JFR}",
    )


def java_shop(folder: Path) -> Program:
    shell(f"javac -d shop {SOURCES}/shop/Shop.java", folder)
    return Program("Java's shop", "env ROUNDS=300 java {} -cp shop Shop", "JFR", JFR)


def python_shop() -> Program:
    return Program(
        "CPython's shop",
        f"env ROUNDS=140 python3.14 {{}} {SOURCES}/shop/job.py",
        "cProfile",
        "-m cProfile -o OUT.prof",
    )


def wasm_shop(folder: Path) -> Program:
    shell(
        f"clang --target=wasm32 -O2 -g -nostdlib -Wl,--no-entry -o shop.wasm {SOURCES}/guests/shop.c",
        folder,
    )
    return Program(
        "wasmtime's shop",
        f"python-with-wasmtime {HERE}/wasm_host.py shop.wasm 1500 {{}}",
        "The guest profiler",
        "OUT.json",
    )

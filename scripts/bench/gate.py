"""Counts the false alarms and the catches of `diff --fail-above 3`, on real programs."""

import json
import random
import re
import shutil
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from measure import JITINJECT, folder_and_runs, print_heading, print_row, shell
from peers import JAVAC, tsc_command, unpack_java_sources

SHOP = Path(__file__).resolve().parents[2] / "tests" / "programs" / "shop"
MOST_CHOICES = 25
MINIFY = "--bundle --minify --sourcemap --platform=node"
UNUSED = "function unused(n: number): number { return n && unused(n - 1); } Object.assign(unused);"
# The function that each planted change slows, or the row that takes its place.
CULPRITS = {
    "alloc": r"keep_?history|\[GC threads\]",
    "builtin": "has_?card_?number",
    "inline": "apply_?rate",
    "wait": r"wait_?for_?database|\[event loop\]",
    "spread": "",
}


@dataclass(frozen=True)
class Series:
    """Runs of one command. Two that differ only in `copy` are unchanged code."""

    regress: str = ""
    is_wall: bool = False
    copy: int = 0

    def file(self, program: "Program", turn: int) -> str:
        words = f"{program.title} {self.regress} {self.is_wall} {self.copy} {turn}"
        return re.sub(r"\W+", "-", words) + ".pb.gz"


@dataclass
class Program:
    title: str
    command: str
    planted: list[str] = field(default_factory=list)
    other_build: str = ""  # the command of the second copy, if it has one of its own

    def culprit(self, regress: str) -> str:
        # HotSpot forgets whose code comes just before a loop's safepoint poll, so that is the loop's.
        is_before_poll = regress == "inline" and self.command.startswith("java")
        return CULPRITS.get(regress, "") + "|priceOrder" * is_before_poll

    def clocks(self) -> list[bool]:
        return [False, True] if "wait" in self.planted else [False]

    def series(self) -> list[Series]:
        plain = [Series("", is_wall, copy) for is_wall in self.clocks() for copy in (0, 1)]
        return plain + [Series(regress, regress == "wait") for regress in self.planted]


@dataclass
class Tally:
    comparisons: int = 0
    failed: int = 0  # with exit 3, and for a planted change on its culprit
    cannot_tell: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.comparisons + other.comparisons,
            self.failed + other.failed,
            self.cannot_tell + other.cannot_tell,
        )

    def __str__(self) -> str:
        doubt = f", and {self.cannot_tell} cannot tell" if self.cannot_tell else ""
        return f"{self.failed} of {self.comparisons}{doubt}"


def build_programs(folder: Path) -> list[Program]:
    shutil.copytree(SHOP, folder, dirs_exist_ok=True)
    shell("tsc -p . --sourceMap && javac -d out Shop.java", folder)
    shell(f"esbuild src/main.ts {MINIFY} --outfile=app.min.js", folder)
    # One more function that never runs makes the minifier deal out other names.
    shell(f"mkdir -p next && cp -r src next && echo '{UNUSED}' >>next/src/config.ts", folder)
    shell(f"esbuild next/src/main.ts {MINIFY} --outfile=next/app.min.js", folder)
    unpack_java_sources(folder)
    planted = list(CULPRITS)
    return [
        Program("TypeScript", "node out/main.js", planted),
        Program("Java", "java -cp out Shop", planted),
        Program("Python", "python3.14 job.py", planted),
        Program("TypeScript, minified", "node app.min.js", ["inline"], "node next/app.min.js"),
        Program("tsc", tsc_command("")),
        Program("javac", JAVAC.format(flags="")),
    ]


def record(programs: list[Program], turns: int, folder: Path) -> None:
    for program in programs:
        for turn in range(turns):
            for series in program.series():
                if not (folder / (file := series.file(program, turn))).exists():
                    flags = f"-o {file} {'--wall' * series.is_wall}"
                    words = (series.copy and program.other_build) or program.command
                    command = f"{JITINJECT} record {flags} -- {words}"
                    shell(f"REGRESS={series.regress} {command}", folder)


@dataclass
class Judge:
    turns: int
    folder: Path

    def choices(self, runs: int) -> list[tuple[int, ...]]:
        every = list(combinations(range(self.turns), runs))
        return random.Random(0).sample(every, min(len(every), MOST_CHOICES))

    def compare(self, program: Program, base: Series, new: Series, runs: int) -> Tally:
        """Both sides are from the same turns, as in the manual's job."""
        tally = Tally()
        for turns in self.choices(runs):
            sides = [" ".join(side.file(program, turn) for turn in turns) for side in (base, new)]
            command = f"{JITINJECT} diff {' --to '.join(sides)} --fail-above 3 -n1 -o diff.json"
            shell(f"{command} || [ $? -ge 3 ]", self.folder)
            result = json.loads((self.folder / "diff.json").read_text())
            blamed = "\n".join(row["name"] for row in result["functions"] if row["regressed"])
            is_right = re.search(program.culprit(new.regress), blamed, re.IGNORECASE) is not None
            outcome = result["outcome"]
            tally += Tally(1, outcome == "regressed" and is_right, outcome == "cannot-tell")
        return tally

    def false_alarms(self, program: Program, runs: int) -> Tally:
        pairs = [
            (Series("", is_wall, copy), Series("", is_wall, 1 - copy))
            for is_wall in program.clocks()
            for copy in (0, 1)
        ]
        return sum((self.compare(program, *pair, runs) for pair in pairs), Tally())

    def catches(self, program: Program, regress: str, runs: int) -> Tally:
        new = Series(regress, regress == "wait")
        bases = [Series("", new.is_wall, copy) for copy in (0, 1)]
        return sum((self.compare(program, base, new, runs) for base in bases), Tally())

    def runs_needed(self, program: Program, regress: str) -> str:
        """To catch it in nine comparisons of ten."""
        for runs in range(1, self.turns + 1):
            tally = self.catches(program, regress, runs)
            if tally.failed >= 0.9 * tally.comparisons:
                return str(runs)
        return f"Over {self.turns}"


def main() -> None:
    folder, turns = folder_and_runs(__doc__, "gate", 8)
    programs = build_programs(folder)
    record(programs, turns, folder)
    judge = Judge(turns, folder)

    print_heading("Unchanged", "Fail, one run a side", "Fail, three runs a side")
    for program in programs:
        print_row(program.title, *(judge.false_alarms(program, runs) for runs in (1, 3)))
    print_heading("Planted", "In", "Caught, one run a side", "Caught, three", "Runs needed")
    for regress in CULPRITS:
        for program in (each for each in programs if regress in each.planted):
            caught = (judge.catches(program, regress, runs) for runs in (1, 3))
            print_row(f"`{regress}`", program.title, *caught, judge.runs_needed(program, regress))


if __name__ == "__main__":
    main()

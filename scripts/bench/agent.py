"""Measures what the JVM's agent costs javac, and how much of its Java time has no method."""

import json
from pathlib import Path

from measure import (
    CPU_TIME,
    JITINJECT,
    cpu_multiples,
    folder_and_runs,
    print_heading,
    print_row,
    shell,
    spread_of,
)
from peers import JAVAC, unpack_java_sources

AGENT = JITINJECT.with_name("libjitinject-jvmti.so")


def print_shares(folder: Path) -> None:
    shell(f"{JITINJECT} record -o out.pb.gz -- {JAVAC.format(flags='')}", folder)
    shell(f"{JITINJECT} top out.pb.gz -o top.json", folder)
    top = json.loads((folder / "top.json").read_text())
    rows = {row["name"]: row for row in top["functions"]}
    in_java = sum(row["self"] for row in top["functions"] if row["kind"] == "jit")
    print_heading("Interpreter, of the samples in Java code", "[profiling], of all samples")
    print_row(
        f"{rows['Interpreter']['self'] / in_java:.1%}",
        f"{rows['[profiling]']['cost'] / top['total']:.1%}",
    )


def main() -> None:
    folder, turns = folder_and_runs(__doc__, "agent", 6)
    unpack_java_sources(folder)
    alone, with_agent = (
        f"{CPU_TIME} {JAVAC.format(flags=flags).replace('classes', 'OUT.classes')}"
        for flags in ("", f"-J-agentpath:{AGENT}=.")
    )
    print_heading("CPU time with the agent, as a multiple")
    print_row(spread_of(cpu_multiples(with_agent, alone, folder, turns)))
    shell("rm jit-*.dump", folder)
    print_shares(folder)


if __name__ == "__main__":
    main()

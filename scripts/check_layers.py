#!/usr/bin/env python3
"""Fail if a folder includes one that its row in docs/architecture.md does not allow.

check_layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def read_table(root: Path) -> dict[str, set[str]]:
    """For each folder, those under lib/ that it may include. All may include base."""
    allowed: dict[str, set[str]] = {}
    page = (root / "docs" / "architecture.md").read_text()
    for folders, uses in re.findall(
        r"^\| (`(?:lib|cmd)/[^|]+)\|[^|]+\|([^|]*)\|$", page, re.MULTILINE
    ):
        for folder in re.findall(r"`([\w/]+)`", folders):
            allowed[folder] = {"base", *re.findall(r"\w+", uses)}
    return allowed


def violations(root: Path) -> Iterator[str]:
    allowed = read_table(root)
    libraries = {path.name for path in (root / "lib").iterdir() if path.is_dir()}
    order = list(allowed)
    for folder, uses in allowed.items():
        if not (root / folder).is_dir():
            yield f"docs/architecture.md: there is no {folder}"
        # Each row uses only earlier ones, so there is no cycle.
        for used in sorted(uses):
            if f"lib/{used}" not in order[: order.index(folder) + 1]:
                yield f"docs/architecture.md: {folder} uses {used}, which is not above it"
    for path in sorted([*root.glob("lib/*/**/*"), *root.glob("cmd/*/**/*")]):
        if path.suffix not in (".cc", ".h"):
            continue
        name = path.relative_to(root)
        folder = "/".join(name.parts[:2])
        if folder not in allowed:
            yield f"{name}: docs/architecture.md has no row for {folder}"
            continue
        includes = r'^\s*#\s*include\s*["<](?:\.\./)*(?:lib/)?(\w+)/'
        for used in re.findall(includes, path.read_text(), re.MULTILINE):
            if used in libraries and used not in allowed[folder] and folder != f"lib/{used}":
                yield f"{name}: {folder} may not include {used} (see docs/architecture.md)"


if __name__ == "__main__":
    found = list(violations(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]))
    sys.exit("\n".join(found) or None)

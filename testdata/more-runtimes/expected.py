"""Writes a case's expected.tsv from what stock perf names in its out.data."""

import sys
from pathlib import Path

from check_corpus import JIT_FRAME, script

folder = Path(sys.argv[1])
rows = [b"# call-chains"]
stacks = script("perf", folder, "-F", "tid,time,ip,sym,dso", "--max-stack=1024", "--symfs", "/")
for (tid, time), lines in stacks.items():
    frames = enumerate(JIT_FRAME.fullmatch(line) for line in lines)
    cells = [b"%d=%s" % (depth, frame[1]) for depth, frame in frames if frame]
    rows.append(b"\t".join([b"%d\t%d\t-" % (tid, time), *cells]))
(folder / "expected.tsv").write_bytes(b"\n".join(rows) + b"\n")

"""Keeps CPython busy for SECONDS, in functions that it goes on generating."""

import random
import sys
import time
from typing import Any

scope: dict[str, Any] = {"f0": lambda x: sum(range(2000)) + x}
chance = random.Random(1)
count = 1
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    exec(f"def f{count}(x): return f{count // 4}(x) + 1", scope)  # noqa: S102
    count += 1
    for _ in range(10):
        scope[f"f{chance.randrange(count)}"](count)

"""Small recordings that every export is tried on."""

import json
import re
import string

from .dumps import Dump
from .recordings import CODE, CONTEXT_KERNEL, CONTEXT_USER, MS, jit_process
from .symbols import given_stacks

LONG = "long" + "é" * 32768
# Each name, and the text that stands for it.
HOSTILE = {
    b"a;b 5": "a;b 5",
    b"line\nbreak\r\t": r"line\nbreak\r\t",
    b"</script><script>document.title='run'</script><!--": None,
    b"\"quoted\" 'twice' \\ f(int)": None,
    b"bad \xff\xfe \x1b[2J": r"bad \xff\xfe \x1b[2J",
    LONG.encode(): None,
}
SHOWN = [text or name.decode() for name, text in HOSTILE.items()]


def given_hostile(lab):
    recording, dump = jit_process().comm("</b>;\n", 5), Dump()
    for number, name in enumerate(HOSTILE):
        dump.load(10, CODE + 64 * number, name)
        recording.sample(MS + number, CODE + 64 * number)
    return lab.given(recording, dump)


def given_small(lab):
    """outer calls hot 6 times and cold twice; a child has hot alone once, and once a system call."""
    lab.write("app.js", "".join(f"line {number}\n" for number in range(1, 9)))
    dump = Dump().lines(CODE, (0, 2, "app.js"), (16, 3, "app.js")).load(10, CODE, "hot")
    dump.lines(CODE + 64, (0, 6, "app.js"), (8, 7, "app.js")).load(10, CODE + 64, "outer")
    recording = jit_process().fork(20, 7).comm("worker", 30, 7)
    for time, offset in enumerate([0, 0, 20, 20, 20, 20, 128, 128]):
        recording.sample((time + 1) * MS, CODE + offset, CODE + 72)
    chain = [CONTEXT_KERNEL, 0x99, CONTEXT_USER, CODE]
    recording.sample(9 * MS, CODE, pid=7).sample(10 * MS, 0x99, pid=7, mode=1, chain=chain)
    return lab.given(recording, dump.load(10, CODE + 128, "cold"))


def coded(*numbers):
    """As the page's data has them."""
    digits, text = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/", ""
    for number in numbers:
        groups = [number >> shift & 31 for shift in range(0, number.bit_length() or 1, 5)]
        text += "".join(digits[32 + group] for group in groups[:-1]) + digits[groups[-1]]
    return text


def given_waits(lab):
    """Writes a.html. In one second, main runs for 200 ms and is then preempted; idle is blocked."""
    roles = {"main 2": 5, "idle 1": 5, "work": 0, "[preempted]": 8, "[blocked]": 7}
    stacks = coded(0, 200 * MS, 0, 2, 0, 2, 0, 800 * MS, 2, 1, 3, 1, 1000 * MS, 0, 3, 1, 2, 4)
    cells = coded(1, 1, 2, 100 * MS, 1, 5, 8, 100 * MS, 1, 1, 10, 100 * MS)
    data = {
        "unit": "nanoseconds",
        "hasWaits": True,
        "frames": {
            "texts": [""],
            "functions": [[name, 0, 0, 0, role, 0] for name, role in roles.items()],
            "symbols": [[number, "", 0] for number in range(len(roles))],
            "sites": [[number, 0, 0] for number in range(len(roles))],
        },
        "lanes": [
            {"name": name, "process": "app", "pid": 1, "tid": tid}
            for name, tid in [("main", 2), ("idle", 1)]
        ],
        "stacks": {"count": 3, "nodeCount": 6, "text": stacks},
        "time": {
            "duration": 1000 * MS,
            "binWidth": 100 * MS,
            "starts": [0],
            "cells": {"count": 3, "text": cells},
        },
    }
    page = lab.jitinject("export", given_stacks(lab, {"a": 1}), "--format=html", "-o", "-").text
    old = re.search(r'type="application/json">([^<]*)', page)[1]
    lab.write("a.html", page.replace(old, json.dumps(json.loads(old) | data)))
    return lab

"""Small recordings that every export is tried on."""

from .dumps import Dump
from .recordings import CHILD, CODE, CONTEXT_KERNEL, CONTEXT_USER, MS, jit_process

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
    recording = jit_process().fork(20, CHILD).comm("worker", 30, CHILD)
    for time, offset in enumerate([0, 0, 20, 20, 20, 20, 128, 128]):
        recording.sample((time + 1) * MS, CODE + offset, CODE + 72)
    chain = [CONTEXT_KERNEL, 0x99, CONTEXT_USER, CODE]
    recording.sample(9 * MS, CODE, pid=CHILD).sample(10 * MS, 0x99, pid=CHILD, mode=1, chain=chain)
    return lab.given(recording, dump.load(10, CODE + 128, "cold"))

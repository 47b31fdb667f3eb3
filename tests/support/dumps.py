"""Builds jitdump files. Times are as in recordings.py."""

import struct

from .recordings import PID, T0, padded

X86_64, I386, ARM, AARCH64 = 62, 3, 40, 183
NOP = b"\x90"


def encoded(text):
    return text if isinstance(text, bytes) else text.encode()


class Dump:
    def __init__(self, pid=PID, machine=X86_64, order="<", clock=lambda time: T0 + time, **header):
        self.pid, self.order, self.clock, self.index = pid, order, clock, 0
        size = header.get("size", 40)
        fields = (header.get("version", 1), size, machine, header.get("pad", 0), pid)
        start = self.pack("6IQQ", 0x4A695444, *fields, header.get("time", 0), header.get("flags", 0))
        self.parts = [start.ljust(size, b"\xee")]

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def add(self, kind, time, body):
        self.parts.append(self.pack("IIQ", kind, 16 + len(body), self.clock(time)) + body)
        return self

    def load(self, time, address, name, code=NOP * 64, pid=None, index=None):
        self.index = self.index + 1 if index is None else index
        pid = pid or self.pid
        fields = self.pack("IIQQQQ", pid, pid, address, address, len(code), self.index)
        return self.add(0, time, fields + encoded(name) + b"\0" + code)

    def move(self, time, old, new, index, size=64):
        return self.add(1, time, self.pack("IIQQQQQ", self.pid, self.pid, new, old, new, size, index))

    def lines(self, address, *rows):
        """Each row is (offset, line, file)."""
        body = self.pack("QQ", address, len(rows))
        for offset, line, file in rows:
            body += self.pack("Qii", address + offset, line, 0) + encoded(file) + b"\0"
        return self.add(2, 0, body)

    def unwind(self, eh_frame):
        data = eh_frame + bytes(20)
        return self.add(4, 0, self.pack("QQQ", len(data), 20, len(data)) + data)

    def close(self):
        return self.add(3, 0, b"")

    def __bytes__(self):
        return b"".join(self.parts)


def eh_frame(code_size, instructions, data_alignment=-8, return_register=16, initial=b"\x0c\x07\x08\x90\x01"):
    """One CIE and one FDE, for their place after the code. The defaults are x86-64's."""

    def entry(body):
        body = padded(bytes(4) + body)[4:]
        return struct.pack("<I", len(body)) + body

    cie = entry(bytes(4) + b"\1zR\0" + bytes([1, data_alignment & 0x7F, return_register, 1, 0x1B]) + initial)
    distance = (code_size + 7) // 8 * 8 + len(cie) + 8
    return cie + entry(struct.pack("<IiIB", len(cie) + 4, -distance, code_size, 0) + instructions)

"""Builds perf.data files record by record, sharing no code with the program under test."""

import struct
from dataclasses import dataclass, field

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK = (
    1 << bit for bit in range(12)
)
REGS_USER, STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR = (
    1 << bit for bit in range(12, 20)
)
AUX, CGROUP, DATA_PAGE_SIZE, CODE_PAGE_SIZE = (1 << bit for bit in range(20, 24))
USUAL = IP | TID | TIME | CALLCHAIN | PERIOD

MMAP, LOST, COMM, FORK, SAMPLE, MMAP2, DEFERRED = 1, 2, 3, 7, 9, 10, 22
ROUND, AUXTRACE, TIME_CONV, COMPRESSED = 68, 71, 79, 81
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
PID = 4242
MS = 1_000_000
T0 = 5000 * 1000 * MS
CODE = 0x7F00_0010_0000


def words(*values):
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))


def padded(data, size=8):
    return data + bytes(-len(data) % size)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def feature_string(text):
    body = padded(text.encode() + b"\0", 64)
    return struct.pack("<I", len(body)) + body


@dataclass
class Event:
    fields: int = USUAL
    monotonic: bool = True
    read_format: int = 0
    branch_type: int = 0
    user_registers: int = 0
    kind: tuple = (1, 0)  # cpu-clock
    id: int = 1

    def attr(self):
        sample_id_all, use_clockid = 1 << 18, 1 << 25
        flags = sample_id_all | (use_clockid if self.monotonic else 0)
        attr = struct.pack("<IIQ", self.kind[0], 128, self.kind[1])
        attr += words(1000, self.fields, self.read_format, flags, 0, 0, 0, self.branch_type)
        attr += struct.pack("<QIi", self.user_registers, 8192, int(self.monotonic))
        return padded(attr + words(1 << 8), 128)


@dataclass
class Recording:
    """Times are nanoseconds after T0. None is the time 0 of perf's preamble."""

    events: list = field(default_factory=lambda: [Event()])
    arch: str = "x86_64"
    records: list = field(default_factory=list)
    features: dict = field(default_factory=dict)

    def add(self, kind, body, time, pid, misc=0):
        event = self.events[0]
        values = {TID: pid << 32 | pid, TIME: 0 if time is None else T0 + time, CPU: 0}
        order = (TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER)
        trailer = words(*(values.get(bit, event.id) for bit in order if event.fields & bit))
        self.records.append(record(kind, padded(body) + trailer, misc))
        return self

    def comm(self, name, time=None, pid=PID, is_exec=False):
        body = struct.pack("<II", pid, pid) + name.encode() + b"\0"
        return self.add(COMM, body, time, pid, 0x2000 if is_exec else 0)

    def exec(self, time, pid=PID, name="program"):
        return self.comm(name, time, pid, is_exec=True)

    def fork(self, time, pid, parent=PID):
        body = struct.pack("<IIIIQ", pid, parent, pid, parent, 0 if time is None else T0 + time)
        return self.add(FORK, body, time, pid, 0x2000 if time is None else 0)

    def map(self, time, start, size, path="//anon", pid=PID, offset=0, shared=False, inode=0):
        body = struct.pack("<II", pid, pid) + words(start, size, offset, 0, inode, 0)
        body += struct.pack("<II", 5, 1 if shared else 2) + str(path).encode() + b"\0"
        return self.add(MMAP2, body, time, pid, misc=2)

    def marker(self, path=None, time=1, pid=PID, inode=0):
        return self.map(time, 0x10000, 4096, path or f"/gone/jit-{pid}.dump", pid, inode=inode)

    def sample(self, time, ip, *callers, pid=PID, event=0, mode=2, chain=None, **extra):
        """`extra` gives registers, stack, abi, branches, address or raw."""
        event = self.events[event]
        chain = [CONTEXT_USER, ip, *callers] if chain is None else chain
        branches, stack = extra.get("branches", []), extra.get("stack", b"")
        raw = padded(bytes(4) + extra.get("raw", b"raw data"))[4:]
        one_count = words(7, event.id, *[0] * bool(event.read_format & 16))
        is_group = event.read_format & 8
        parts = {
            IDENTIFIER: words(event.id),
            IP: words(ip),
            TID: struct.pack("<II", pid, pid),
            TIME: words(T0 + time),
            ADDR: words(extra.get("address", 0)),
            ID: words(event.id),
            STREAM_ID: words(event.id),
            CPU: words(0),
            PERIOD: words(1000),
            READ: words(1) + one_count if is_group else one_count,
            CALLCHAIN: words(len(chain), *chain),
            RAW: struct.pack("<I", len(raw)) + raw,
            BRANCH_STACK: words(len(branches), *[0] * bool(event.branch_type & 1 << 17))
            + b"".join(words(source, target, 0) for source, target in branches),
            REGS_USER: words(extra.get("abi", 2), *extra["registers"])
            if "registers" in extra
            else words(0),
            STACK_USER: words(len(stack)) + (stack + words(len(stack)) if stack else b""),
            WEIGHT: words(1),
            DATA_SRC: words(0),
            TRANSACTION: words(0),
            REGS_INTR: words(2, ip),
            PHYS_ADDR: words(0),
            CGROUP: words(0),
            DATA_PAGE_SIZE: words(4096),
            CODE_PAGE_SIZE: words(4096),
            AUX: words(0),
        }
        body = b"".join(data for bit, data in parts.items() if event.fields & bit)
        self.records.append(record(SAMPLE, body, mode))
        return self

    def raw(self, kind, body=b""):
        self.records.append(record(kind, body))
        return self

    def all_features(self):
        return dict(sorted({6: feature_string(self.arch), **self.features}.items()))

    def front(self, data_size):
        """The file up to its records."""
        ids = words(*(event.id for event in self.events))
        attrs = b"".join(e.attr() + words(104 + 8 * i, 8) for i, e in enumerate(self.events))
        bits = sum(1 << bit for bit in self.all_features())
        start = 104 + len(ids)
        header = b"PERFILE2" + words(104, 144, start, len(attrs), start + len(attrs), data_size)
        return header + words(0, 0) + bits.to_bytes(32, "little") + ids + attrs

    def back(self, offset):
        """The features, for records that end at this offset."""
        bodies = list(self.all_features().values())
        offset += 16 * len(bodies)
        table = b""
        for body in bodies:
            table += words(offset, len(body))
            offset += len(body)
        return table + b"".join(bodies)

    def as_file(self):
        data = b"".join(self.records)
        front = self.front(len(data))
        return front + data + self.back(len(front) + len(data))

    def as_pipe(self):
        attrs = [record(64, event.attr() + words(event.id)) for event in self.events]
        features = [record(80, words(bit) + v) for bit, v in self.all_features().items()]
        end = [record(80, words(32))]
        return b"PERFILE2" + words(16) + b"".join(attrs + features + end + self.records)


def jit_process(**options):
    """A recording of one process that has announced its dump and mapped memory for code."""
    return Recording(**options).comm("jit").marker().map(2, CODE, 0x100000)


def read_records(data):
    """Each (type, bytes) of a recording in file format."""
    offset, size = struct.unpack_from("<QQ", data, 40)
    end = offset + size
    while offset < end:
        kind, _, length = struct.unpack_from("<IHH", data, offset)
        if kind == AUXTRACE:
            length += struct.unpack_from("<Q", data, offset + 8)[0]
        yield kind, data[offset : offset + length]
        offset += length


def records_of(data, kind):
    return [body for its_kind, body in read_records(data) if its_kind == kind]


def read_features(data):
    bits = int.from_bytes(data[72:104], "little")
    table = sum(struct.unpack_from("<QQ", data, 40))
    features = {}
    for index, bit in enumerate(bit for bit in range(256) if bits >> bit & 1):
        offset, size = struct.unpack_from("<QQ", data, table + 16 * index)
        features[bit] = data[offset : offset + size]
    return features

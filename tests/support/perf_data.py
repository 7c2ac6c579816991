"""Writes perf.data files as `perf record -e cs_etm` does, in each of its forms."""
import ctypes
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

from support.command import CommandTest, Word
from support.elf_file import TEXT_OFFSET, write_elf
from support.loops import SYNC, Lap, framed, laps_of, loop

ETM3, ETM4, ETE = (0x0101010101010101 * byte for byte in (0x30, 0x40, 0x50))
CONTEXT_IDS, THREAD_IN_VMID, TIMESTAMPS = 0x40, 0x8080, 0x800  # in TRCCONFIGR
TRUNCATED, OVERWRITE, RAW = 0x1, 0x2, 0x100  # AUX flags
KERNEL, USER = 1, 2
PMU, TRACE_EVENT, DUMMY_EVENT = 8, 100, 200
HEADER_SIZE, ATTRIBUTE_SIZE = 104, 128


def padded(content: bytes, unit: int = 8) -> bytes:
    return content + bytes(-len(content) % unit)


def record(kind: int, body: bytes, misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def zstd(content: bytes) -> bytes:
    library = ctypes.CDLL("libzstd.so.1")
    out = ctypes.create_string_buffer(2 * len(content) + 512)
    size = library.ZSTD_compress(out, ctypes.c_size_t(len(out)), content,
                                 ctypes.c_size_t(len(content)), 1)
    return out.raw[:size]


@dataclass
class Recording:
    """Each method adds a record, dated 100 ns after the last unless `time` is given."""
    cpus: Sequence[int] = (0, 1)
    unit: int = ETM4
    options: int = CONTEXT_IDS
    etmidr: int = 0x410CF250
    version: int = 1
    per_thread: Optional[int] = None  # the thread, if it alone is traced
    kernel_time: bool = False
    now: int = 1_000_000
    records: list[bytes] = field(default_factory=list)
    build_ids: list[bytes] = field(default_factory=list)
    heads: dict[int, int] = field(default_factory=dict)

    def add(self, kind: int, body: bytes, misc: int = 0, *, thread: int = 0, cpu: int = 0,
            time: Optional[int] = None, process: Optional[int] = None) -> None:
        self.now += 100
        trailer = struct.pack("<ii", thread if process is None else process, thread)
        if self.per_thread is None:
            trailer += words(self.now if time is None else time, cpu)
        event = TRACE_EVENT if kind in (11, 12, 21) else DUMMY_EVENT
        self.records.append(record(kind, padded(body) + trailer + words(event), misc))

    def name(self, process: int, name: str, is_exec: bool = False) -> None:
        self.add(3, struct.pack("<ii", process, process) + name.encode() + b"\0",
                 0x2000 if is_exec else 0, thread=process)

    def fork(self, parent: int, child: int, as_thread: bool = False) -> None:
        ids = struct.pack("<iiii", parent if as_thread else child, parent, child, parent)
        self.add(7, ids + words(self.now + 100), thread=parent)

    def exit(self, process: int) -> None:
        self.add(4, struct.pack("<iiii", process, 1, process, 1) + words(self.now + 100),
                 thread=process)

    def map(self, process: int, path: str, start: int, *, size: int = 0x1000,
            offset: int = TEXT_OFFSET, build_id: bytes = b"", protection: int = 5,
            time: Optional[int] = None) -> None:
        identity = struct.pack("<B3x20s", len(build_id), build_id)
        body = struct.pack("<iiQQQ24sII", process, process, start, size, offset, identity,
                           protection, 2) + path.encode() + b"\0"
        self.add(10, body, USER | (0x4000 if build_id else 0), thread=process, time=time)

    def map_kernel(self, name: str, start: int, size: int, offset: int = 0,
                   time: int = 0) -> None:
        self.add(1, struct.pack("<iiQQQ", -1, 0, start, size, offset) + name.encode() + b"\0",
                 KERNEL, time=time)

    def list_build_id(self, path: str, build_id: bytes, mode: int = USER) -> None:
        body = struct.pack("<i20sB3x", -1, build_id, len(build_id)) + padded(path.encode() + b"\0")
        self.build_ids.append(record(67, body, mode | 0x8000))

    def start(self, thread: int, cpu: int = 0) -> None:
        self.add(12, struct.pack("<ii", thread, thread), thread=thread, cpu=cpu)

    def hardware_id(self, cpu: int, trace_id: int, sink: Optional[int] = None) -> None:
        self.add(21, words(trace_id | (0 if sink is None else 1 << 56 | sink << 8)), cpu=cpu)

    def clock(self, shift: int, multiplier: int, zero: int) -> None:
        self.records.append(record(79, words(shift, multiplier, zero, 0, 0, 1)))

    def aux(self, offset: int, size: int, flags: int = 0, *, cpu: int = 0, thread: int = 0,
            time: Optional[int] = None) -> None:
        self.add(11, words(offset, size, flags), thread=self.per_thread or thread, cpu=cpu,
                 time=time)

    def chunk(self, offset: int, content: bytes, cpu: int = 0) -> None:
        owner = (0, self.per_thread, -1) if self.per_thread else (cpu, -1, cpu)
        body = words(len(padded(content)), offset, 0) + struct.pack("<Iiii", *owner, 0)
        self.records.append(record(71, body) + padded(content))

    def burst(self, content: bytes, flags: int = 0, *, cpu: int = 0, thread: int = 0,
              time: Optional[int] = None) -> None:
        ring = 0 if self.per_thread else cpu
        head = self.heads.get(ring, 0)
        self.heads[ring] = head + len(content)
        self.aux(head, len(content), flags, cpu=cpu, thread=thread, time=time)
        self.chunk(head, content, cpu)

    def run(self, trace: bytes, *, cpu: int = 0, thread: int = 0,
            time: Optional[int] = None) -> None:
        """A burst of ETMv4 trace under the CPU's usual trace ID."""
        self.burst(framed(SYNC + trace, 0x10 + 2 * cpu), cpu=cpu, thread=thread, time=time)

    def metadata(self) -> bytes:
        body = words(3, self.version, PMU << 32 | len(self.cpus), 0)
        for cpu in self.cpus:
            trace_id, source = 0x10 + 2 * cpu, [1] if self.kernel_time else []
            regs = {ETM3: [self.options, trace_id, 0x344008F2, self.etmidr],
                    ETM4: [self.options | 1, trace_id, 0x28000EA1, 0x4100F423, 0x20001088, 0, 0xCC,
                           *source],
                    ETE: [self.options | 1, trace_id, 0x28000AA1, 0x4100FFF0, 0xC0001088, 0, 0xCC,
                          0x47705A13, *source]}[self.unit]
            body += words(self.unit, cpu, *([len(regs)] if self.version else []), *regs)
        return record(70, body)

    def attributes(self) -> list[tuple[bytes, int]]:
        sample_type = 0x10003 if self.per_thread else 0x10087
        options = (self.options & CONTEXT_IDS) << 8 | (self.options & TIMESTAMPS) << 17
        return [(padded(struct.pack("<IIQQQQQ", kind, ATTRIBUTE_SIZE, config, 1, sample_type, 4,
                                    1 << 18), ATTRIBUTE_SIZE), event)
                for kind, config, event in ((PMU, options, TRACE_EVENT), (1, 9, DUMMY_EVENT))]

    def compress(self, kind: int = 81, piece: int = 40) -> None:
        """Small pieces, so that records straddle them."""
        stream = zstd(b"".join(r for r in self.records if r[0] < 64))
        pieces = [stream[i:i + piece] for i in range(0, len(stream), piece)]
        self.records = [record(kind, p if kind == 81 else words(len(p)) + padded(p))
                        for p in pieces] + [r for r in self.records if r[0] >= 64]

    def piped(self) -> bytes:
        attributes = [record(64, content + words(event)) for content, event in self.attributes()]
        return b"".join([b"PERFILE2", words(16), *attributes, *self.build_ids, self.metadata(),
                         *self.records])

    def features(self, data_at: int, records: Sequence[bytes]) -> dict[int, bytes]:
        index = b""
        for each in records:
            index += words(data_at, 48) if each[0] == 71 else b""
            data_at += len(each)
        features = {2: b"".join(self.build_ids), 6: struct.pack("<I8s", 8, b"aarch64"),
                    7: struct.pack("<II", *[max(self.cpus) + 1] * 2),
                    18: words(len(index) // 16) + index}
        if any(each[0] in (81, 83) for each in records):
            features[27] = struct.pack("<5I", 0, 1, 1, 1, 1 << 20)
        return features

    def content(self, finished: bool = True) -> bytes:
        ids = b"".join(words(event) for _, event in self.attributes())
        entries = b"".join(attribute + words(HEADER_SIZE + 8 * i, 8)
                           for i, (attribute, _) in enumerate(self.attributes()))
        records = [self.metadata(), *self.records]
        data, data_at = b"".join(records), HEADER_SIZE + len(ids) + len(entries)

        features = self.features(data_at, records)
        table, sections = b"", b""
        for section in features.values():
            table += words(data_at + len(data) + 16 * len(features) + len(sections), len(section))
            sections += section
        header = b"PERFILE2" + words(
            HEADER_SIZE, ATTRIBUTE_SIZE + 16, HEADER_SIZE + len(ids), len(entries), data_at,
            len(data) if finished else 0, 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
        return header + ids + entries + data + (table + sections if finished else b"")


def running_loop2(address: int, **settings: Any) -> Recording:
    """Process 7 has exec'd /bin/loop2, and tracing has begun."""
    made = Recording(**settings)
    made.name(7, "loop2", is_exec=True)
    made.map(7, "/bin/loop2", address)
    made.start(7)
    return made


def build_id_of(length: int) -> bytes:
    return bytes([0xA0 + length]) * 20


class RecordingTest(CommandTest):
    """Has a symfs in which /bin/loopN, for N from 2 to 6, is a loop of N instructions."""

    def setUp(self) -> None:
        super().setUp()
        self.symfs = self.folder / "symfs"
        for length in range(2, 7):
            self.write_loop(self.symfs / f"bin/loop{length}", length)

    def write_loop(self, path: Path, length: int) -> Path:
        return write_elf(path, loop(length), build_id=build_id_of(length),
                         symbols={f"loop_of_{length}": 0})

    def save(self, content: "Recording | bytes") -> Path:
        path = self.folder / "perf.data"
        path.write_bytes(content.content() if isinstance(content, Recording) else content)
        return path

    def laps(self, content: "Recording | bytes", *options: Word, status: int = 0) -> list[Lap]:
        return laps_of("--symfs", self.symfs, *options, self.save(content), status=status)

"""Code that is one loop, and trace of it. A range's length tells which loop a decoder followed."""
import json
import struct
from typing import NamedTuple, Optional

from support.command import Word, sightline

NOP = struct.pack("<I", 0xD503201F)
SYNC = bytes(11) + b"\x80\x01\x00"  # A-sync and Trace Info
TRACE_ON, TAKEN = b"\x04", b"\xf7"


def loop(length: int) -> bytes:
    return NOP * (length - 1) + struct.pack("<I", 0x14000000 | (1 - length) % (1 << 26))


def arm32_loop(length: int) -> bytes:
    back = 0xEA000000 | (-1 - length) % (1 << 24)
    return struct.pack(f"<{length}I", *[0xE320F000] * (length - 1), back)


def timestamp(time: int) -> bytes:
    return bytes([2, *(0x80 | time >> shift & 0x7F for shift in range(0, 56, 7)), time >> 56])


def visit(address: int, laps: int = 1, *, thread: Optional[int] = None, level: int = 0,
          vmid: Optional[int] = None, time: Optional[int] = None) -> bytes:
    """ETMv4: tracing starts at a loop, in non-secure AArch64, and goes round it."""
    info, ids = 0x30 | level, b""
    for bit, value in (0x40, vmid), (0x80, thread):
        if value is not None:
            info, ids = info | bit, ids + struct.pack("<I", value)
    place = bytes([0x85, address >> 2 & 0x7F, address >> 9 & 0x7F])
    place += (address >> 16).to_bytes(6, "little") + bytes([info]) + ids
    return TRACE_ON + place + (b"" if time is None else timestamp(time)) + TAKEN * laps


def framed(trace: bytes, trace_id: int = 0x10) -> bytes:
    """In frames of seven bytes, each after an ID."""
    pairs = [bytes([trace_id << 1 | 1, byte]) for byte in trace]
    pairs += [b"\x01\x00"] * (-len(pairs) % 7)
    return b"".join(b"".join(pairs[i:i + 7]) + b"\x01\x00" for i in range(0, len(pairs), 7))


class Lap(NamedTuple):
    start: int
    length: int
    thread: Optional[int] = None


def ranges_of(*words: Word, status: int = 0) -> list[dict[str, object]]:
    rows = sightline("decode", "--format", "jsonl", *words, status=status).stdout.splitlines()
    return [row for row in map(json.loads, rows) if row["kind"] == "range"]


def laps_of(*words: Word, status: int = 0) -> list[Lap]:
    return [Lap(int(str(row["start"]), 0), int(str(row["instructions"])),
                int(str(row["thread"])) if "thread" in row else None)
            for row in ranges_of(*words, status=status)]

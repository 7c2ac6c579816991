"""Encodes bytes as the signals on trace pins, as sigrok files, and as orbuculum's OFLOW."""
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

FSYNC = b"\xff\xff\xff\x7f"

Levels = Sequence[int]


def bits_of(data: bytes) -> list[int]:
    return [byte >> shift & 1 for byte in data for shift in range(8)]


def sampled(levels: Levels, samples_each: float) -> list[int]:
    return [levels[int(at / samples_each)] for at in range(int(len(levels) * samples_each))]


def uart(data: bytes, samples_per_bit: float) -> list[int]:
    levels = [1] * 3
    for index, byte in enumerate(data):
        levels += [0, *bits_of(bytes([byte])), 1] + [1] * (index % 7 // 6 * 5)
    return sampled(levels + [1], samples_per_bit)


def manchester(data: bytes, samples_per_bit: float) -> list[int]:
    halves, at = [0] * 6, 0
    while at < len(data):
        burst = data[at:at + 1 + at % 8]
        halves += [half for bit in [1, *bits_of(burst)] for half in (bit, 1 - bit)]
        halves += [0] * (2 + at % 5)
        at += len(burst)
    return sampled(halves, samples_per_bit / 2)


def parallel(data: bytes, width: int, centred: bool = True) -> list[list[int]]:
    """TRACECLK, then TRACEDATA from 0 up. Unless `centred`, data changes at the clock's edges."""
    bits = bits_of(data)
    lanes = [sampled(bits[lane::width], 4) for lane in range(width)]
    return [[(at + 2 * centred) // 4 % 2 for at in range(len(lanes[0]))], *lanes]


def write_sigrok(path: Path, pins: Mapping[int, Levels], names: Mapping[int, str] = {},
                 chunk: int = 4097) -> Path:
    """At 24 MHz. A pin that ends early keeps its last level."""
    size, length = max(pins) // 8 + 1, max(map(len, pins.values()))
    samples = 0
    for pin, levels in pins.items():
        spread = bytearray(length * size)
        spread[::size] = bytes(levels).ljust(length, bytes(levels[-1:]))
        samples |= int.from_bytes(spread, "little") << pin
    data = samples.to_bytes(length * size, "little")
    probes = "".join(f"probe{pin + 1}={names.get(pin, f'D{pin}')}\n" for pin in range(8 * size))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("version", "2")
        archive.writestr("metadata", "[device 1]\ncapturefile=logic-1\nsamplerate=24 MHz\n"
                         f"total probes={8 * size}\n{probes}unitsize={size}\n")
        for at in range(0, len(data), chunk):
            archive.writestr(f"logic-1-{at // chunk + 1}", data[at:at + chunk])
    return path


def oflow_frame(tag: int, data: bytes) -> bytes:
    frame = bytes([tag, *data, -(tag + sum(data)) % 256])
    groups = (run[at:at + 254] for run in frame.split(b"\0") for at in range(0, len(run) + 1, 254))
    return b"".join(bytes([len(group) + 1]) + group for group in groups) + b"\0"


def oflow(streams: Mapping[int, bytes], sizes: Iterable[int]) -> bytes:
    """Each tag's bytes in turn, in pieces of these sizes."""
    frames, at = [], 0
    for size in sizes:
        frames += [oflow_frame(tag, data[at:at + size]) for tag, data in streams.items()
                   if at < len(data)]
        at += size
    return b"".join(frames)


def itm_text(text: bytes, port: int = 0) -> bytes:
    return b"".join(bytes([port << 3 | 1, character]) for character in text)

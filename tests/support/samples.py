"""Small captures that several command tests read."""
from pathlib import Path

from support.loops import SYNC

DEMO = Path(__file__).resolve().parents[2] / "demo"

# ETMv4 packets, for the code below.
E, N = b"\xf7", b"\xf6"
RESERVED = b"\x0b"

# 0x1000: nop; b.ne 0x1000; nop; ret
LOOP = {0x1000: bytes.fromhex("1f2003d5 e1ffff54 1f2003d5 c0035fd6")}


def address(value: int) -> bytes:
    """A long A64 address packet."""
    return bytes([0x9D, value >> 2 & 0x7F, value >> 9 & 0x7F]) + (value >> 16).to_bytes(6, "little")


def start_at(value: int) -> bytes:
    """A sync point, then an address in non-secure AArch64 EL1."""
    return SYNC + b"\x85" + address(value)[1:] + b"\x31"


def irq(return_address: int) -> bytes:
    return bytes.fromhex("06 1d") + address(return_address)

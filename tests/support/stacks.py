"""Tiny A64 programs with traces written step by step, and readers for call stacks."""
import json
import struct
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Optional

from support.command import CommandTest, Source, Word, sightline
from support.elf_file import EXECUTABLE, Symbol, write_elf
from support.loops import SYNC, visit
from support.samples import E, address, irq

BASE = 0x400000
OPCODES = {"nop": 0xD503201F, "ret": 0xD65F03C0, "br": 0xD61F0200, "blr": 0xD63F0200,
           "eret": 0xD69F03E0, "b": 0x14000000, "bl": 0x94000000}
UNKNOWN = "[unknown callers]"


class Program:
    """Functions such as {"main": "bl f, nop, ret"}; the first is the entry point. A place is
    written "main+2", in instructions, and "nowhere" has no code."""

    def __init__(self, functions: Mapping[str, str]) -> None:
        self.symbols: dict[str, Symbol] = {}
        lines: list[str] = []
        for name, body in functions.items():
            self.symbols[name] = Symbol(4 * len(lines), 4 * len(body.split(", ")))
            lines += body.split(", ")
        self.code = b"".join(self.assemble(line, BASE + 4 * i) for i, line in enumerate(lines))

    def at(self, place: str) -> int:
        name, _, offset = place.partition("+")
        start = 0x100000 if name == "nowhere" else self.symbols[name].offset
        return BASE + start + 4 * int(offset or 0)

    def assemble(self, line: str, here: int) -> bytes:
        word, _, target = line.partition(" ")
        distance = (self.at(target) - here) // 4 % (1 << 26) if target else 0
        return struct.pack("<I", OPCODES[word] | distance)

    def trace(self, steps: str, **context: Optional[int]) -> bytes:
        """ETMv4. "on:PLACE" starts tracing, "E" takes a direct branch, ">PLACE" an indirect one,
        "at:PLACE" is a bare address, and "irq:PLACE" strikes before that instruction."""
        packets = {"on": lambda at: visit(at, 0, **context), "at": address, "irq": irq}
        trace = b""
        for step in steps.split():
            kind, _, place = step.partition(":")
            trace += E if step == "E" else E + address(self.at(step[1:])) if step[0] == ">" \
                else packets[kind](self.at(place))
        return trace

    def write(self, path: Path, stripped: bool = False) -> Path:
        return write_elf(path, self.code, BASE, kind=EXECUTABLE,
                         symbols={} if stripped else self.symbols)


class StackTest(CommandTest):
    def traced(self, program: Program, *traces: bytes, stripped: bool = False,
               config: int = 0xC1) -> list[Word]:
        """The words for a capture with a source for each trace."""
        sources = [Source(SYNC + trace, trace_id=0x10 + i, regs={"TRCCONFIGR": config})
                   for i, trace in enumerate(traces)]
        return [self.snapshot(*sources, code={BASE: program.code}),
                "--image", program.write(self.folder / "program", stripped)]


def folded(*words: Word) -> dict[str, int]:
    stacks: Counter[str] = Counter()
    for line in sightline("profile", "--format", "folded", *words).stdout.splitlines():
        stack, _, count = line.rpartition(" ")
        stacks[stack] += int(count)
    return dict(stacks)


def callgrind_total(*words: Word) -> int:
    """The sum of the functions' own costs, which must equal the summary."""
    lines = sightline("profile", "--format", "callgrind", *words).stdout.splitlines()
    total = sum(int(line.split()[2]) for before, line in zip(lines, lines[1:])
                if line.startswith("0x") and not before.startswith("calls="))
    assert f"summary: {total}" in lines[:8], lines[:8]
    return total


class Slice(NamedTuple):
    stack: str
    start: int  # in nanoseconds
    end: int


def timeline(*words: Word) -> Any:
    return json.loads(sightline("timeline", *words).stdout)


def slices_of(document: Any) -> dict[str, list[Slice]]:
    """By the name of the track, in order of beginning. Fails unless they nest and time rises."""
    names = {event["tid"]: event["args"]["name"] for event in document["traceEvents"]
             if event["ph"] == "M" and event["name"] == "thread_name"}
    tracks: dict[str, list[Slice]] = {}
    for tid, name in names.items():
        slices: list[Slice] = []
        begun: list[tuple[int, str]] = []
        latest = 0
        for event in document["traceEvents"]:
            if event["tid"] != tid or event["ph"] not in "BE":
                continue
            assert round(event["ts"] * 1000) >= latest, event
            latest = round(event["ts"] * 1000)
            if event["ph"] == "B":
                begun.append((len(slices), event["name"]))
                slices.append(Slice(";".join(name for _, name in begun), latest, latest))
            else:
                index, begun_name = begun.pop()
                assert begun_name == event["name"], event
                slices[index] = slices[index]._replace(end=latest)
        assert not begun
        tracks[name] = slices
    return tracks

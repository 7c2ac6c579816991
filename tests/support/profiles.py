"""Captures of small programs, and readers for what profile and coverage write."""
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Union

from support.command import CommandTest, Source, Word, sightline, sightline_json
from support.elf_file import EXECUTABLE, Symbol, write_elf
from support.loops import SYNC, loop, visit

BASE = 0x400000


def instructions_by_name(*words: Word) -> dict[str, int]:
    rows = sightline_json("profile", *words)["functions"]
    return {row["name"]: row["instructions"] for row in rows}


def executed_addresses(*words: Word) -> Counter[int]:
    """How often each A64 instruction ran, according to the listing."""
    rows = sightline("decode", "--format", "csv", *words).stdout.splitlines()[1:]
    spans = Counter(tuple(row.split(",")[1:3]) for row in rows)
    counts: Counter[int] = Counter()
    for (start, end), count in spans.items():
        counts.update(dict.fromkeys(range(int(start, 0), int(end, 0), 4), count))
    return counts


@dataclass
class LcovRecord:
    functions: dict[str, int] = field(default_factory=dict)
    lines: dict[int, int] = field(default_factory=dict)
    branches: dict[int, list[str]] = field(default_factory=dict)  # by line: taken, not taken, ...
    totals: dict[str, int] = field(default_factory=dict)


def lcov_of(*words: Word) -> dict[str, LcovRecord]:
    """By source file."""
    records: dict[str, LcovRecord] = {}
    record = LcovRecord()
    text = sightline("coverage", "--format", "lcov", *words).stdout
    for tag, rest in re.findall(r"^([A-Z]+):(.+)$", text, re.MULTILINE):
        values = rest.split(",")
        if tag == "SF":
            record = records[rest] = LcovRecord()
        elif tag == "FNDA":
            record.functions[values[1]] = int(values[0])
        elif tag == "DA":
            record.lines[int(values[0])] = int(values[1])
        elif tag == "BRDA":
            record.branches.setdefault(int(values[0]), []).append(values[3])
        elif tag != "FN":
            record.totals[tag] = int(rest)
    return records


class LoopTest(CommandTest):
    def traced_loop(self, length: int, laps: int, symbols: Mapping[str, Union[int, Symbol]] = {},
                    name: str = "program", **elf: Any) -> list[Word]:
        """The words for a capture of a loop at BASE, with the ELF file that covers its dump."""
        snapshot = self.snapshot(Source(SYNC + visit(BASE, laps)), code={BASE: loop(length)})
        program = write_elf(self.folder / name, loop(length), BASE, kind=EXECUTABLE,
                            symbols=symbols, **elf)
        return [snapshot, "--image", program]

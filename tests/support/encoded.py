"""Snapshots of known flows, made by sightline-encode."""
import json
import subprocess
from collections.abc import Iterable
from pathlib import Path

from support.command import BUILD, Word, sightline


def encode(folder: Path, *options: Word) -> Path:
    subprocess.run([BUILD / "sightline-encode", "-o", folder, *map(str, options)], check=True)
    return folder


def range_hash(ranges: Iterable[tuple[int, int]]) -> int:
    value = 0xCBF29CE484222325
    for start_and_end in ranges:
        for address in start_and_end:
            value = (value ^ address) * 0x100000001B3 % 2**64
    return value


def true_hashes(snapshot: Path) -> dict[int, int]:
    """By trace ID, for the sources that ran any instructions."""
    truth = json.loads((snapshot / "truth.json").read_text())["trace_ids"]
    return {int(trace_id, 0): int(facts["range_hash"], 0)
            for trace_id, facts in truth.items() if facts["ranges"]}


def decoded_ranges(*words: Word) -> dict[int, list[tuple[int, int]]]:
    """The start and end of each range that `decode` lists, by trace ID."""
    ranges: dict[int, list[tuple[int, int]]] = {}
    for row in sightline("decode", "--format", "csv", *words).stdout.splitlines()[1:]:
        trace_id, start, end = (int(field, 0) for field in row.split(",")[:3])
        ranges.setdefault(trace_id, []).append((start, end))
    return ranges


def decoded_hashes(snapshot: Path) -> dict[int, int]:
    return {trace_id: range_hash(ranges) for trace_id, ranges in decoded_ranges(snapshot).items()}

"""PTM and ETMv3: counts and listings."""
from collections.abc import Iterator
from pathlib import Path

from bench.commands import opencsd_library, opencsd_lister, our_lister, program, sightline
from bench.measure import Command
from bench.row import Faster, Row
from support import material
from support.encoded import encode


def encoded(protocol: str, features: str, size: int) -> Path:
    return material.cached(f"{protocol}-{features}-{size}", lambda folder: encode(
        folder, "--protocol", protocol, "--features", features, "--size", size))


def opencsd_etm3(snapshot: Path) -> Command:
    return Command(program("count_etm3", snapshot).words, cpu_pattern=r"cpu_seconds=([0-9.]+)")


def rows() -> Iterator[Row]:
    ptm = material.workload("ptm")
    yield Faster("`stats`, ptm; OpenCSD library", sightline("stats", ptm), opencsd_library(ptm), 80)
    for name, features in ("ETMv3", ""), ("cycle-accurate ETMv3", "cycles"):
        large = encoded("etm3", features, 32_000_000)
        yield Faster(f"`stats`, 32 MB of {name}; OpenCSD library", sightline("stats", large),
                     opencsd_etm3(large), 80)
    for name, protocol, features in (("PTM", "ptm", "return-stack"), ("ETMv3", "etm3", ""),
                                     ("cycle-accurate ETMv3", "etm3", "cycles")):
        small = encoded(protocol, features, 1_000_000)
        for listing, words in ("trc_pkt_lister", ()), ("trc_pkt_lister -decode", ("-decode",)):
            yield Faster(f"`{listing}`, 1 MB of {name}; OpenCSD's", our_lister(small, *words),
                         opencsd_lister(small, *words), 30)

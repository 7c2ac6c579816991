"""STM, ITM, live input and sigrok files."""
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.captures import generated, large_sqlite
from bench.commands import (opencsd_counter, opencsd_library, opencsd_lister, our_lister,
                            sightline)
from bench.measure import Command
from bench.row import Faster, Memory, Row
from support import material


def encoded(protocol: str, size: int) -> Path:
    return generated(f"--protocol {protocol} --features timestamps,cycles --size {size}")


def software_rows() -> Iterator[Row]:
    """Debian's OpenCSD has no ITM decoder. Its STM decoder stands in, on as many bytes."""
    large, small = encoded("stm", 32_000_000), encoded("stm", 4_000_000)
    for name, note in ("STM", ""), ("ITM", ", on STM"):
        yield Faster(f"`stats`, 32 MB of {name}; OpenCSD library{note}",
                     sightline("stats", encoded(name.lower(), 32_000_000)),
                     opencsd_counter(large), 20)
        for listing, words in ("trc_pkt_lister", ()), ("trc_pkt_lister -decode", ("-decode",)):
            yield Faster(f"`{listing}`, 4 MB of {name}; OpenCSD's{note}",
                         our_lister(encoded(name.lower(), 4_000_000), *words),
                         opencsd_lister(small, *words), 30)


def rows() -> Iterator[Row]:
    yield from software_rows()

    sqlite = material.workload("sqlite")
    live = sightline("stats", "-", "--image", f"{sqlite}/cpu_0.0.speedtest1.bin@0x400000")
    yield Faster("`stats -` through a pipe, sqlite, settings inferred; OpenCSD library",
                 replace(live, piped_from=sqlite / "cstrace.bin"), opencsd_library(sqlite), 40)
    yield Memory("Memory of `stats -` through a pipe, 209 MB",
                 replace(live, piped_from=large_sqlite() / "cstrace.bin"), 64)

    pins = material.FIELD / "sigrok-lpc1769" / "smoothieware.sr"
    decoders = "uart:rx=0:baudrate=100000000,arm_tpiu:stream=2:sync_offset=5,arm_etmv3"
    yield Faster(f"`packets`, {pins.name}, settings inferred; sigrok-cli's decoders",
                 sightline("packets", pins),
                 Command(("sigrok-cli", "-i", pins, "-P", decoders, "-A", "arm_etmv3")), 20)

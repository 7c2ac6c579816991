"""ETMv4 counts, ordered ranges, the full listing, and memory."""
from collections.abc import Iterator

from bench.captures import large_sqlite
from bench.commands import opencsd_library, opencsd_lister, our_lister, program, sightline
from bench.row import Faster, Memory, Row
from support import material


def rows() -> Iterator[Row]:
    sqlite, cc1 = material.workload("sqlite"), material.SNAPSHOTS / "bugfix-exact-match"
    for capture, floor in (sqlite, 80), (material.workload("mix4"), 60), (cc1, 30):
        yield Faster(f"`stats`, {capture.name}; OpenCSD library", sightline("stats", capture),
                     opencsd_library(capture), floor)
    yield Faster("Every range in order through the library, sqlite; OpenCSD library",
                 program("read_ranges", sqlite), opencsd_library(sqlite), 50)
    yield Faster("The same, read in place; OpenCSD library",
                 program("read_ranges", sqlite, "--in-place"), opencsd_library(sqlite), 50)
    yield Faster(f"`trc_pkt_lister -decode`, {cc1.name}; OpenCSD's", our_lister(cc1, "-decode"),
                 opencsd_lister(cc1, "-decode"), 30)
    for capture, size in (sqlite, "19 MB"), (large_sqlite(), "209 MB"):
        yield Memory(f"Memory of `stats`, {size}", sightline("stats", capture), 64)
        yield Memory(f"Memory of ordered ranges, {size}", program("read_ranges", capture), 64)

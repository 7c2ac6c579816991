"""The stand-in for OpenCSD's C API, under a counting client and under perf."""
from collections.abc import Iterator

from bench.commands import on_stand_in, opencsd_library
from bench.measure import Command
from bench.row import Faster, Row
from support import material


def on_both(job: str, command: Command, floor: float | None) -> Row:
    return Faster(job, on_stand_in(command), command, floor)


def rows() -> Iterator[Row]:
    for job, words, floor in (("buffer memory", "", 20),
                              ("callback memory", "memory callback", 12),
                              ("WAIT after every element", "wait 1", None)):
        yield on_both(f"C API client, sqlite, {job}; on OpenCSD",
                      opencsd_library(material.workload("sqlite"), *words.split()), floor)
    for name in "perf-thread", "perf-cpuwide", "perf-trbe":
        folder = material.workload(name)
        yield on_both(f"`perf report --itrace=i1000i`, {name}; on OpenCSD",
                      Command(("perf", "report", "--itrace=i1000i", "--stdio", "--force",
                               "-i", folder / "perf.data", "--symfs", folder / "symfs")), 2.5)

"""Opening perf.data, large and crowded, and converting it."""
from collections.abc import Iterator
from pathlib import Path

from bench.commands import sightline
from bench.measure import Word
from bench.row import Costs, Memory, Row, Takes
from support import material
from support.elf_file import write_elf
from support.loops import SYNC, loop, visit
from support.perf_data import ETE, RAW, Recording

ADDRESS = 0x400000


def crowded(processes: int) -> list[Word]:
    """A build's worth of short processes, each with ten mappings and 20 kB of trace."""
    def make(folder: Path) -> None:
        write_elf(folder / "bin/loop", loop(4))
        made = Recording(unit=ETE)
        for process in range(2, processes + 2):
            made.fork(1, process)
            made.name(process, "loop", is_exec=True)
            for number in range(1, 11):
                made.map(process, "/bin/loop", ADDRESS * number)
            for cpu in 0, 1:
                made.burst((SYNC + visit(ADDRESS, 3300, thread=process)) * 3, RAW, cpu=cpu,
                           thread=process)
        (folder / "perf.data").write_bytes(made.content())

    folder = material.cached(f"crowded-{processes}", make)
    return ["--symfs", folder, folder / "perf.data"]


def rows() -> Iterator[Row]:
    workload = material.workload("perf-cpuwide")
    words: list[Word] = ["--symfs", workload / "symfs", workload / "perf.data"]
    yield Takes("`stats`, perf-cpuwide", sightline("stats", *words))
    yield Takes("`convert` of one process, perf-cpuwide",
                sightline("convert", *words, "--pid", "mujs", "-o", material.CACHE / "converted"))
    yield Costs("`stats`, a 200 MB perf.data of 10,000 processes; a tenth of it",
                sightline("stats", *crowded(10_000)), sightline("stats", *crowded(1_000)), 12)
    yield Memory("Memory of `stats`, that perf.data", sightline("stats", *crowded(10_000)), 256)

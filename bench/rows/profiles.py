"""Profiles, coverage, merging and edge counts."""
from collections.abc import Iterator
from pathlib import Path

from bench.captures import large_sqlite
from bench.commands import program, sightline
from bench.measure import Command, Word, run_once
from bench.row import Costs, Faster, Memory, Row, Takes
from support import material


def build_id_cache(workload: Path) -> Path:
    """`perf inject` has no --symfs, so it needs the binaries in a cache."""
    def make(folder: Path) -> None:
        for file in (workload / "symfs").rglob("*"):
            if file.is_file() and file.suffix != ".debug":
                run_once(Command(("perf", "--buildid-dir", folder, "buildid-cache", "--add", file)))

    return material.cached(f"{workload.parent.name}-build-ids", make)


def saved_counts(words: list[Word]) -> Path:
    def make(folder: Path) -> None:
        run_once(sightline("merge", *words, "-o", folder / "sqlite.counts"))

    return material.cached("sqlite-counts-1", make) / "sqlite.counts"


def against_perf() -> Iterator[Row]:
    for name in "perf-thread", "perf-cpuwide":
        workload = material.workload(name)
        data, symfs = workload / "perf.data", ("--symfs", workload / "symfs")
        report = Command(("perf", "report", "--itrace=i1000i", "--stdio", "-i", data, *symfs))
        inject = Command(("perf", "--buildid-dir", build_id_cache(workload), "inject",
                          "--itrace=i100000il16", "--strip", "-i", data, "-o", "injected"))
        autofdo = "--format", "autofdo", "--binary", "libtcc.so"
        yield Faster(f"Exact `profile`, {name}; `perf report --itrace=i1000i`",
                     sightline("profile", data, *symfs), report, 50)
        yield Faster(f"AutoFDO, {name}; `perf inject --itrace=i100000il16 --strip`",
                     sightline("profile", data, *symfs, *autofdo), inject, 50)


def rows() -> Iterator[Row]:
    sqlite = material.workload("sqlite")
    elf = sqlite / "elf/usr/local/bin/speedtest1"
    words: list[Word] = [sqlite, "--image", elf]
    for command, name, reads_lines in [("profile", "table", False), ("profile", "autofdo", False),
                                       ("profile", "llvm", True), ("coverage", "lcov", True)]:
        yield Costs(f"`{command} --format {name}`, sqlite; `stats`",
                    sightline(command, *words, "--format", name), sightline("stats", sqlite), 2,
                    program("read_debug_info", elf) if reads_lines else None)
    yield from against_perf()
    large: list[Word] = [large_sqlite(), "--image", elf]
    yield Faster("`profile`, one stream of 209 MB, two threads; one",
                 sightline("profile", *large, threads=2), sightline("profile", *large), 1.7,
                 wall=True)
    yield Takes("`merge` of 100 saved profiles of sqlite",
                sightline("merge", *[saved_counts(words)] * 100))
    yield Faster("Edge counts for 1,000 fuzzer runs of 16 KiB, sqlite; the same with a cold graph",
                 program("fuzz_edges", sqlite, "warm"), program("fuzz_edges", sqlite, "cold"))
    yield Memory("Memory of `coverage`, 209 MB",
                 sightline("coverage", large_sqlite(), "--image", elf), 256)

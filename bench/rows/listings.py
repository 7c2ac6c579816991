"""`decode` and `packets`."""
from collections.abc import Iterator

from bench.captures import large_sqlite
from bench.commands import opencsd_library, opencsd_lister, sightline
from bench.measure import Command
from bench.row import Costs, Faster, Memory, Row, Takes
from support import material


def rows() -> Iterator[Row]:
    sqlite, large = material.workload("sqlite"), large_sqlite()
    cc1, thread = material.SNAPSHOTS / "bugfix-exact-match", material.workload("perf-thread")
    recording = thread / "perf.data", "--symfs", thread / "symfs"

    yield Faster("`decode --view branches`, perf-thread; `perf script --itrace=b`",
                 sightline("decode", *recording, "--view", "branches"),
                 Command(("perf", "script", "--itrace=b", "-i", *recording)), 20)
    yield Faster("`decode --format csv`, sqlite; OpenCSD library, which writes nothing",
                 sightline("decode", sqlite, "--format", "csv"), opencsd_library(sqlite))
    yield Faster(f"`decode`, {cc1.name}; OpenCSD's lister with `-decode_only`",
                 sightline("decode", cc1), opencsd_lister(cc1, "-decode_only"), 30)
    yield Faster(f"`packets`, {cc1.name}; OpenCSD's lister", sightline("packets", cc1),
                 opencsd_lister(cc1), 30)
    for view in "instructions", "lines":
        yield Takes(f"`decode --view {view}`, perf-thread",
                    sightline("decode", *recording, "--view", view))
    yield Costs("`decode --last 100`, 209 MB; the same on 19 MB",
                sightline("decode", large, "--last", "100"),
                sightline("decode", sqlite, "--last", "100"), 1.5)
    yield Faster("`decode --format csv`, 209 MB, two threads; one",
                 sightline("decode", large, "--format", "csv", threads=2),
                 sightline("decode", large, "--format", "csv"), 1.7, wall=True)
    yield Faster("`decode --view branches`, sqlite, two threads; one",
                 sightline("decode", sqlite, "--view", "branches", threads=2),
                 sightline("decode", sqlite, "--view", "branches"), wall=True)
    yield Memory("Memory of `decode`, 209 MB", sightline("decode", large), 256)
    yield Memory("Memory of `decode` in time order, mix4",
                 sightline("decode", material.workload("mix4")), 256)

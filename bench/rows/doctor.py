"""`doctor` on sound and on damaged captures, and the price of inference."""
import shutil
from array import array
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.captures import large_sqlite
from bench.commands import sightline
from bench.row import Costs, Memory, Row, Takes
from support import material

MEBIBYTE = material.SNAPSHOTS / "bugfix-exact-match"


def spoilt(name: str, pattern: str, change: Callable[[bytes], bytes]) -> Path:
    """The 1 MiB capture, with the files that match changed."""
    def make(folder: Path) -> None:
        for file in MEBIBYTE.iterdir():
            shutil.copyfile(file, folder / file.name)
        for file in folder.glob(pattern):
            file.write_bytes(change(file.read_bytes()))

    return material.cached(f"spoilt-{name}", make)


def rows() -> Iterator[Row]:
    yield Takes("`doctor`, 1 MiB, sound", sightline("doctor", MEBIBYTE), 0.2)
    for name, pattern, change in (
            ("lost bytes", "cstrace.bin", lambda trace: trace[:500003] + trace[500009:]),
            ("joined reads", "cstrace.bin", lambda trace: trace[:500000] + trace[510000:]),
            ("wrong framing", "trace.ini", lambda ini: ini.replace(b"coresight", b"source_data")),
            ("displaced image", "cc1.text*", lambda code: bytes(0x1234) + code),
            ("wrong image", "cc1.text*", lambda code: array("I", code)[::-1].tobytes())):
        capture = spoilt(name.replace(" ", "-"), pattern, change)
        yield Takes(f"`doctor`, 1 MiB, {name}", sightline("doctor", capture, status=1), 0.2)
    for name in "sqlite", "mix4", "ptm":
        capture = material.workload(name)
        yield Costs(f"`doctor`, {name}; `stats`", sightline("doctor", capture),
                    sightline("stats", capture), 5)
    recording = material.workload("perf-cpuwide")
    words = (recording / "perf.data", "--symfs", recording / "symfs")
    yield Costs("`doctor`, perf-cpuwide; `stats`", sightline("doctor", *words),
                sightline("stats", *words), 5)
    yield Memory("Memory of `doctor`, 209 MB", sightline("doctor", large_sqlite()), 256)
    yield Takes("Inferring the settings of a 19 MB bare dump, without code",
                sightline("info", material.workload("sqlite") / "cstrace.bin"))

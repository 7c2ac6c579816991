"""Call stacks, and what is made of them."""
from collections.abc import Iterator

from bench.captures import generated, large_sqlite
from bench.commands import opencsd_library, sightline
from bench.measure import Word
from bench.row import Faster, Memory, Row, Takes
from support import material

LARGE_PROGRAM = "--code-size 8000000 --cores 8 --size 1500000 --features timestamps,context-ids"


def rows() -> Iterator[Row]:
    sqlite = material.workload("sqlite")
    image: list[Word] = ["--image", sqlite / "elf/usr/local/bin/speedtest1"]

    for command, floor in (("profile --format folded", 25), ("profile --inclusive", None),
                           ("profile --format callgrind", 25), ("timeline", None),
                           ("decode --calls", None)):
        yield Faster(f"`{command}`, sqlite; OpenCSD library's bare decode",
                     sightline(*command.split(), sqlite, *image), opencsd_library(sqlite), floor)
    yield Takes("`report`, sqlite", sightline("report", sqlite, *image), 2)
    for command in "timeline", "report":
        yield Memory(f"Memory of `{command}`, 209 MB",
                     sightline(command, large_sqlite(), *image), 256)
    for command in ("profile", "profile --by thread", "profile --time 0,", "coverage",
                    "profile --format callgrind", "report"):
        yield Memory(f"Memory of `{command}`, 8 MB of hot code",
                     sightline(*command.split(), generated(LARGE_PROGRAM), threads=2), 256)

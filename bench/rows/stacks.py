"""Call stacks, and what is made of them."""
from collections.abc import Iterator

from bench.commands import opencsd_library, sightline
from bench.measure import Word
from bench.row import Faster, Memory, Row, Takes
from bench.rows.core import repeated
from support import material


def rows() -> Iterator[Row]:
    sqlite = material.workload("sqlite")
    image: list[Word] = ["--image", sqlite / "elf/usr/local/bin/speedtest1"]

    for command, floor in (("profile --format folded", 25), ("profile --inclusive", None),
                           ("profile --format callgrind", None), ("timeline", None),
                           ("decode --calls", None)):
        yield Faster(f"`{command}`, sqlite; OpenCSD library's bare decode",
                     sightline(*command.split(), sqlite, *image), opencsd_library(sqlite), floor)
    yield Takes("`report`, sqlite", sightline("report", sqlite, *image), 2)
    for command in "timeline", "report":
        yield Memory(f"Memory of `{command}`, 209 MB",
                     sightline(command, repeated("sqlite", 11), *image), 256)

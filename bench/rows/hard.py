"""Generated ETMv4 trace that defeats the caches or the hot loop. Its branches are random."""
from collections.abc import Iterator

from bench.captures import generated
from bench.commands import opencsd_library, sightline
from bench.row import Faster, Row

CASES = {
    "64 KB of code": "",
    "4 MB of hot code": "--code-size 4000000",
    "an exception every 50 ranges, 16 processes":
        "--processes 16 --exception-period 50 --features context-ids,timestamps",
    "speculation": "--features speculation",
}


def rows() -> Iterator[Row]:
    for name, options in CASES.items():
        capture = generated(f"--size 8000000 {options}")
        yield Faster(f"`stats`, {name}; OpenCSD library", sightline("stats", capture),
                     opencsd_library(capture))

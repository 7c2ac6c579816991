"""Generated ETMv4 trace that defeats the caches or the hot loop. Its branches are random."""
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.commands import opencsd_library, sightline
from bench.row import Faster, Row
from support import material
from support.command import BUILD

CASES = {
    "64 KB of code": "",
    "4 MB of hot code": "--code-size 4000000",
    "an exception every 50 ranges, 16 processes":
        "--processes 16 --exception-period 50 --features context-ids,timestamps",
    "speculation": "--features speculation",
}


def generated(number: int, options: str) -> Path:
    def make(folder: Path) -> None:
        words = ["--size", "8000000", *options.split(), "-o", str(folder)]
        subprocess.run([str(BUILD / "sightline-encode"), *words], check=True)

    return material.cached(f"hard-{number}", make)


def rows() -> Iterator[Row]:
    for number, (name, options) in enumerate(CASES.items()):
        capture = generated(number, options)
        yield Faster(f"`stats`, {name}; OpenCSD library", sightline("stats", capture),
                     opencsd_library(capture))

"""PTM and ETMv3: counts and listings."""
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.commands import (opencsd_counter, opencsd_library, opencsd_lister, our_lister, program,
                            sightline)
from bench.row import Faster, Row
from support import material

ETM3_FORMS = ("ETMv3", "etm3"), ("cycle-accurate ETMv3", "etm3-cycles")


def transcoded(form: str, megabytes: int) -> Path:
    """The start of the ptm workload's run, in another form."""
    def make(folder: Path) -> None:
        command = program("transcode", material.workload("ptm"), form, str(megabytes), folder)
        subprocess.run(command.words, check=True)

    return material.cached(f"ptm-as-{form}-{megabytes}", make)


def rows() -> Iterator[Row]:
    ptm = material.workload("ptm")
    yield Faster("`stats`, ptm; OpenCSD library", sightline("stats", ptm), opencsd_library(ptm), 80)
    for name, form in ETM3_FORMS:
        large = transcoded(form, 32)
        yield Faster(f"`stats`, 32 MB of {name}; OpenCSD library", sightline("stats", large),
                     opencsd_counter(large), 80)
    for name, form in ("PTM", "ptm"), *ETM3_FORMS:
        small = transcoded(form, 2)
        for listing, words in ("trc_pkt_lister", ()), ("trc_pkt_lister -decode", ("-decode",)):
            yield Faster(f"`{listing}`, 2 MB of {name}; OpenCSD's", our_lister(small, *words),
                         opencsd_lister(small, *words), 30)

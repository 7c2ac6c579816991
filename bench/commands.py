"""The commands that several areas measure."""
import os
import sys
from pathlib import Path

from bench.measure import Command, Word
from support import material

BUILD = Path(os.environ.get("SIGHTLINE_BUILD", "build")).resolve()


def sightline(*words: Word, threads: int = 1, status: int = 0) -> Command:
    return Command((BUILD / "sightline", *words, "--threads", str(threads)), status=status)


def program(name: str, *words: Word) -> Command:
    """One of the C programs in bench/."""
    return Command((BUILD / "bench" / name, *words))


def our_lister(snapshot: Path, *words: Word) -> Command:
    return Command((BUILD / "compat" / "trc_pkt_lister", "-ss_dir", snapshot, *words))


def opencsd_lister(snapshot: Path, *words: Word) -> Command:
    return Command(("trc_pkt_lister", "-ss_dir", snapshot, *words))


def opencsd_library(snapshot: Path, *words: Word) -> Command:
    """Counts ranges through the C API. Only the decoding is timed, not start-up or file reading."""
    return Command((sys.executable, material.TOOLS / "capi_client.py", snapshot, *words),
                   cpu_pattern=r"cpu_seconds=([0-9.]+)")


def opencsd_counter(snapshot: Path) -> Command:
    """The same for ETMv3 and STM."""
    return Command(program("count_elements", snapshot).words, cpu_pattern=r"cpu_seconds=([0-9.]+)")

"""The commands that several areas measure."""
import sys
from dataclasses import replace
from pathlib import Path

from bench.measure import Command, Word
from support import material
from support.command import BUILD
from support.opencsd import COMPAT


def sightline(*words: Word, threads: int = 1, status: int = 0) -> Command:
    option = () if words[0] == "top" else ("--threads", str(threads))
    return Command((BUILD / "sightline", *words, *option), status=status)


def program(name: str, *words: Word) -> Command:
    """One of the C programs in bench/."""
    return Command((BUILD / "bench" / name, *words))


def our_lister(snapshot: Path, *words: Word) -> Command:
    return Command((COMPAT / "trc_pkt_lister", "-ss_dir", snapshot, *words))


def opencsd_lister(snapshot: Path, *words: Word) -> Command:
    return Command(("trc_pkt_lister", "-ss_dir", snapshot, *words))


def opencsd_library(snapshot: Path, *words: Word) -> Command:
    """Counts ranges through the C API. Only the decoding is timed, not start-up or file reading."""
    return Command((sys.executable, material.TOOLS / "capi_client.py", snapshot, *words),
                   cpu_pattern=r"cpu_seconds=([0-9.]+)")


def on_stand_in(command: Command) -> Command:
    """With Sightline in place of OpenCSD's library."""
    return replace(command, env=(("LD_LIBRARY_PATH", str(COMPAT)),))


def opencsd_counter(snapshot: Path) -> Command:
    """Like opencsd_library, for ETMv3 and STM."""
    return Command(program("count_elements", snapshot).words, cpu_pattern=r"cpu_seconds=([0-9.]+)")

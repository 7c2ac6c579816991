"""Runs programs on the OpenCSD stand-ins, or on the system's OpenCSD."""
import configparser
import hashlib
import os
import re
import shlex
import struct
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from support.command import BUILD, Word, execute

COMPAT = BUILD / "compat"
LISTER = COMPAT / "trc_pkt_lister"

ARCH_V7, ARCH_AA64, PROFILE_A = 0x700, 0x864, 3
ETM4_IDS = ["TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8"]
AARCH32: list[Word] = ["ETMIDR", "ETMCR", "ETMCCER", "ETMTRACEIDR", ARCH_V7, PROFILE_A]

# By the start of a source's type: the decoder's name, and the words of its settings.
DECODERS: dict[str, tuple[str, list[Word]]] = {
    "ETM4": ("ETMV4I", [*ETM4_IDS, 0, 0, 0, 0, 0, "TRCCONFIGR", "TRCTRACEIDR", ARCH_AA64,
                        PROFILE_A]),
    "ETE": ("ETE", [*ETM4_IDS, "TRCDEVARCH", "TRCCONFIGR", "TRCTRACEIDR", ARCH_AA64, PROFILE_A]),
    "ETM3": ("ETMV3", AARCH32),
    "PTM1": ("PTM", AARCH32),
    "STM": ("STM", ["STMTCSR", 0, 0, 0, 0, 0]),
}


def on_library(ours: bool) -> dict[str, str]:
    """An environment in which the loader finds one library or the other."""
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    return {**environment, "LD_LIBRARY_PATH": str(COMPAT)} if ours else environment


def run(*words: Word, **how: Any) -> str:
    """Standard output, in which a listing may quote bytes that are not text."""
    return execute(*words, timeout=600, errors="replace", **how).stdout


def client_inputs(snapshot: Path) -> tuple[str, list[Word]]:
    """For a snapshot made by sightline-encode: the decoder's name, and the arguments of
    tests/compat/client from the trace on."""
    name = ""
    words: list[Word] = [snapshot / "trace_0.bin"]
    for path in sorted(snapshot.glob("source_*.ini")) + list(snapshot.glob("cpu_0.ini")):
        ini = configparser.ConfigParser()
        ini.read(path)
        if "regs" in ini and ini["device"]["class"] != "core":
            name, fields = DECODERS[ini["device"]["type"].partition(".")[0]]
            values = [int(ini["regs"][f], 0) if isinstance(f, str) else f for f in fields]
            path.with_suffix(".settings").write_bytes(struct.pack(f"<{len(values)}I", *values))
            words += ["settings", path.with_suffix(".settings")]
        for dump in (ini[section] for section in ini.sections() if section.startswith("dump")):
            words += ["code", snapshot / dump["file"], dump["address"]]
    return name, words


class Digest(NamedTuple):
    size: int
    sha256: str


# perf's random tip, and words that OpenCSD added after the versions that Debian's perf uses.
PERF_NOISE = re.compile(rb"# \(Tip: .*|; Decoder Sync point TINFO")


def fill_build_id_cache(cache: Path, recording: Path) -> None:
    listing = run("perf", "buildid-list", "--force", "-i", recording / "perf.data")
    for build_id, path in map(str.split, listing.splitlines()):
        entry = cache / ".build-id" / build_id[:2] / build_id[2:] / "elf"
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_bytes((recording / "symfs" / path.lstrip("/")).read_bytes())


def perf_digest(recording: Path, scratch: Path, ours: bool, *words: str) -> Digest:
    """Of what perf makes of a folder that holds perf.data and symfs. It can be gigabytes."""
    perf = shlex.split(os.environ.get("SIGHTLINE_PERF", "perf"))
    output = scratch / "perf.out"
    if words[0] == "inject":  # which has no --symfs
        fill_build_id_cache(scratch / "cache", recording)
        command = [*perf, "--buildid-dir", str(scratch / "cache"), *words, "-o", str(output)]
    else:
        command = [*perf, *words, "--symfs", "symfs"]

    with open(output, "wb") as out:
        subprocess.run([*command, "--force", "-i", "perf.data"], cwd=recording, check=True,
                       env={**on_library(ours), "HOME": str(scratch)}, stdout=out,
                       stderr=subprocess.DEVNULL)
    digest, size = hashlib.sha256(), 0
    with open(output, "rb") as lines:
        while piece := PERF_NOISE.sub(b"", b"".join(lines.readlines(1 << 20))):
            digest.update(piece)
            size += len(piece)
    return Digest(size, digest.hexdigest())

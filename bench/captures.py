"""Inputs that several areas make. Each is made once, and kept outside the project."""
import shutil
from pathlib import Path

from support import material
from support.encoded import encode

BARRIER = b"\xff\xff\xff\x7f" * 4  # as perf puts between its reads


def generated(options: str) -> Path:
    """A snapshot from `sightline-encode` with these options."""
    words = options.split()
    return material.cached("-".join(word.lstrip("-") for word in words),
                           lambda folder: encode(folder, *words))


def trace_file(snapshot: Path) -> Path:
    published = snapshot / "cstrace.bin"
    return published if published.exists() else snapshot / "trace_0.bin"


def resized(snapshot: Path, size: int, joint: bytes = BARRIER, block: int = 1) -> Path:
    """The snapshot with the whole blocks of its trace laid end to end, and cut at `size`."""
    def make(folder: Path) -> None:
        shutil.copytree(snapshot, folder, dirs_exist_ok=True)
        trace = trace_file(snapshot).read_bytes()
        trace_file(folder).write_bytes(repeat(trace[:len(trace) // block * block] + joint, size))

    return material.cached(f"{snapshot.name}-as-{size}", make)


def repeat(content: bytes, size: int) -> bytes:
    return content * (size // len(content)) + content[:size % len(content)]


def large_sqlite() -> Path:
    """209 MB: the workload eleven times over."""
    sqlite = material.workload("sqlite")
    return resized(sqlite, 11 * (trace_file(sqlite).stat().st_size + len(BARRIER)))

"""The public captures, workloads and tools in ../shared, for tests/shared and the benchmarks."""
import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
TOOLS = SHARED / "tools"
SNAPSHOTS = SHARED / "corpus" / "snapshots"
FIELD = SHARED / "field"
REPORTS = SHARED / "reports"
CACHE = Path(tempfile.gettempdir(), f"sightline-cache-{os.getuid()}")


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """A folder outside the project that `make` fills once, however many processes ask."""
    CACHE.mkdir(mode=0o700, exist_ok=True)
    folder, partial = CACHE / name, CACHE / f"{name}.partial"
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            make(partial)
            partial.rename(folder)
    return folder


def workload_names() -> list[str]:
    return sorted(path.name.removesuffix(".tar.xz") for path in SHARED.glob("workloads/*.tar.xz"))


def workload(name: str) -> Path:
    """The unpacked workload. Do not write into it."""
    archive = SHARED / "workloads" / f"{name}.tar.xz"

    def unpack(folder: Path) -> None:
        subprocess.run(["tar", "--no-same-owner", "-xf", archive, "-C", folder], check=True)

    return cached(f"{name}-{archive.stat().st_size}", unpack) / name

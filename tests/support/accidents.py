"""Sound captures from our encoder, and ways to spoil a copy of one."""
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from support.command import CommandTest, Word, sightline_json
from support.encoded import encode

BARRIER = b"\xff\xff\xff\x7f" * 4


def instructions(*words: Word) -> int:
    return sum(source["instructions"] for source in sightline_json("stats", *words)["sources"])


def edit(snapshot: Path, pattern: str, replacement: str) -> None:
    """Substitutes in every ini file."""
    changes = 0
    for ini in snapshot.glob("*.ini"):
        text, count = re.subn(pattern, replacement, ini.read_text())
        ini.write_text(text)
        changes += count
    assert changes, pattern


def images(snapshot: Path) -> list[tuple[Path, int]]:
    """Each dump and its address, the largest first."""
    found = {(snapshot / name, int(address, 0)) for ini in snapshot.glob("cpu*.ini")
             for name, address in re.findall(r"file=(.*)\naddress=(.*)", ini.read_text())}
    return sorted(found, key=lambda image: -image[0].stat().st_size)


def image_options(snapshot: Path) -> list[str]:
    return [f"--image={path}@{address:#x}" for path, address in images(snapshot)]


def swapped(trace: bytes, size: int) -> bytes:
    return b"".join(trace[at:at + size][::-1] for at in range(0, len(trace), size))


class AccidentTest(CommandTest):
    def sound(self, *options: Word) -> Path:
        """Sets self.trace, self.file and self.expected, the number of instructions."""
        snapshot = Path(tempfile.mkdtemp(dir=self.folder))
        encode(snapshot, "--size", 24000, "--sync-period", 1024, "--code-size", 32768, *options)
        self.file = snapshot / "trace_0.bin"
        self.trace, self.expected = self.file.read_bytes(), instructions(snapshot)
        return snapshot

    def tear(self, snapshot: Path, torn_at: Callable[[int], bytes]) -> int:
        """Makes a seam that gives a gap, as one inside a loop may not. Returns its offset."""
        for place in range(8000, 12000, 208):
            self.file.write_bytes(torn_at(place))
            (source,) = sightline_json("stats", snapshot)["sources"]
            if set(source["gap_reasons"]) - {"cut-packet", "no-code", "no-address"}:
                return place
        raise AssertionError("no seam gave a gap")

    def bare(self, trace: bytes) -> Path:
        """The trace in a folder of its own, with no ini files."""
        path = Path(tempfile.mkdtemp(dir=self.folder), "dump.bin")
        path.write_bytes(trace)
        return path

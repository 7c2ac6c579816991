"""The kinds of row in the table. Each measures itself and says whether it met its target."""
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from bench.measure import Command, best_times, least_data_mib

COLUMNS = "Job", "Sightline", "Compared with", "Result", "Target"


class Row(Protocol):
    job: str

    def measure(self) -> Sequence[str]:
        """The cells that follow the job's."""


def outcome(ours: str, peer: str, result: str, target: str, met: bool) -> Sequence[str]:
    return ours, peer, result, target + ("" if met else ", **missed**")


def seconds(command: Command, wall: bool = False) -> float:
    times = best_times(command)
    return times.wall if wall else times.cpu


def duration(value: float, wall: bool = False) -> str:
    return (f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms") + " wall" * wall


@dataclass
class Faster:
    """`ours` is at least `floor` times as fast as `peer`; with none, the ratio is only shown."""
    job: str
    ours: Command
    peer: Command
    floor: float | None = None
    wall: bool = False

    def measure(self) -> Sequence[str]:
        ours, peer = seconds(self.ours, self.wall), seconds(self.peer, self.wall)
        return outcome(duration(ours, self.wall), duration(peer, self.wall),
                       f"{peer / ours:.1f}x as fast", f"{self.floor:g}x" if self.floor else "",
                       peer / ours >= (self.floor or 0))


@dataclass
class Costs:
    """`ours` takes at most `ceiling` times as long as `baseline`, plus the time of `allowance`."""
    job: str
    ours: Command
    baseline: Command
    ceiling: float
    allowance: Command | None = None

    def measure(self) -> Sequence[str]:
        ours, baseline = seconds(self.ours), seconds(self.baseline)
        extra = seconds(self.allowance) if self.allowance else 0
        ratio = (ours - extra) / baseline
        return outcome(duration(ours), duration(baseline),
                       f"{ratio:.1f}x the time" + (f" + {duration(extra)}" if extra else ""),
                       f"at most {self.ceiling:g}x", ratio <= self.ceiling)


@dataclass
class Takes:
    """`ours` takes under `limit` seconds of CPU time; with no limit, the time is only shown."""
    job: str
    ours: Command
    limit: float | None = None

    def measure(self) -> Sequence[str]:
        ours = seconds(self.ours)
        target = f"under {duration(self.limit)}" if self.limit else ""
        return outcome(duration(ours), "", "", target, self.limit is None or ours < self.limit)


@dataclass
class Memory:
    """`ours` needs under `limit_mib` of data memory."""
    job: str
    ours: Command
    limit_mib: int

    def measure(self) -> Sequence[str]:
        mib = least_data_mib(self.ours)
        return outcome(f"{mib} MiB", "", "", f"under {self.limit_mib} MiB", mib < self.limit_mib)

"""Every interface, on small and large captures. Only on request, as it is slow."""
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench import sweep_inputs as inputs
from bench.commands import on_stand_in, opencsd_library, our_lister, program, sightline
from bench.measure import MIB, Command, CommandFailed, Word, best_times, run_once
from bench.row import duration
from bench.sweep_inputs import HOT_CODE, SWITCHING, Capture, synthetic
from support import material

COLUMNS = ("Interface", "4 KiB", "MB/s at 200 MB", "From 20 MB", "MB/s, 4 MB of hot code",
           "MB/s, switching", "In 256 MiB")
SMALL, USUAL, LARGE = 4096, 20_000_000, 200_000_000
LIMIT_MIB = 256
MOST_GROWTH = 12  # tenfold, and the noise of two timings

Interface = Callable[[list[Word]], Command]  # from the words that name a capture


@dataclass
class Sweep:
    job: str
    interface: Interface
    capture: Capture = inputs.real
    hard_options: str | None = None  # with these, it is timed on the two hard programs too
    client_mib: int = 0              # that the test client takes for its own copy of the trace
    fits: bool = True

    def seconds(self, capture: Capture, size: int) -> float:
        return best_times(self.interface(capture(size)), fewest_runs=1, enough_seconds=0.3).cpu

    def seconds_at_large(self, capture: Capture, runs: int = 1) -> float:
        command = self.interface(capture(LARGE))
        try:
            limited = replace(command, data_mib=LIMIT_MIB + self.client_mib)
            return best_times(limited, fewest_runs=runs, enough_seconds=0.5).cpu
        except CommandFailed:
            self.fits = False
            return run_once(command).cpu

    def hard_speed(self, options: str) -> str:
        if self.hard_options is None:
            return ""
        return speed(self.seconds_at_large(synthetic(f"{self.hard_options} {options}")))

    def measure(self) -> Sequence[str]:
        usual, large = self.seconds(self.capture, USUAL), self.seconds_at_large(self.capture)
        if large > MOST_GROWTH * usual:  # a single run is easily disturbed
            large = self.seconds_at_large(self.capture, runs=3)
        growth = large / usual
        return (duration(self.seconds(self.capture, SMALL)), speed(large),
                f"{growth:.1f}x" + ", **missed**" * (growth > MOST_GROWTH),
                self.hard_speed(HOT_CODE), self.hard_speed(SWITCHING),
                "yes" if self.fits else "**no**")


def speed(seconds: float) -> str:
    return f"{LARGE / 1e6 / seconds:,.0f}"


def command(line: str, *more: Word) -> Interface:
    return lambda capture: sightline(*line.split(), *capture, *more)


def through_a_pipe(capture: list[Word]) -> Command:
    return replace(sightline("stats", "-", *capture[1:]), piped_from=Path(capture[0]))


# Those with a star run on the hard programs too. The rest would add nothing, or need an ELF file.
COMMANDS = """
    info, stats*, stats --format json, packets*, packets --format jsonl,
    decode*, decode --format csv*, decode --format jsonl, decode --last 100*,
    decode --view branches*, decode --view branches --format csv,
    decode --view branches --format jsonl, decode --view instructions*,
    decode --view instructions --format csv, decode --view instructions --format jsonl,
    decode --view lines, decode --view lines --format csv, decode --view lines --format jsonl,
    decode --calls*, decode --calls --format csv, decode --calls --format jsonl,
    profile*, profile --format json, profile --by thread*, profile --function main,
    profile --inclusive, profile --format folded*, profile --format callgrind*,
    profile --format autofdo, profile --format llvm, profile --format bolt, merge*,
    coverage*, coverage --format json, coverage --format lcov, timeline*, report*, top*, doctor*"""

PROTOCOLS = {
    "ETMv4": "--protocol etm4 --features return-stack,cycles,timestamps",
    "ETE": "--protocol ete --features source-address,transactions",
    "PTM": "--protocol ptm",
    "ETMv3": "--protocol etm3",
    "STM": "--protocol stm --features timestamps",
    "ITM": "--protocol itm --features timestamps",
}

CONTAINERS = {
    "MTB": synthetic("--protocol mtb --framing raw", joint=b""),
    "unframed": synthetic("--framing raw", joint=b""),
    "TPIU": synthetic("--framing tpiu", joint=b""),
    "DSTREAM": synthetic("--framing dstream", joint=b"", block=512),
    "a bare dump": inputs.bare_dump,
    "perf.data": inputs.perf_data,
    "hex text": inputs.hex_text,
    "OFLOW": inputs.oflow,
    "sigrok samples": inputs.sigrok,
}

FRONTS: dict[str, Callable[[Path], Command]] = {
    "The library, ranges in order": lambda snapshot: program("read_ranges", snapshot),
    "`trc_pkt_lister`": our_lister,
    "`trc_pkt_lister -decode`": lambda snapshot: our_lister(snapshot, "-decode"),
}


def on_snapshot(front: Callable[[Path], Command]) -> Interface:
    return lambda capture: front(Path(capture[0]))


def rows() -> Iterator[Sweep]:
    for entry in COMMANDS.split(","):
        line = entry.strip().removesuffix("*")
        yield Sweep(f"`{line}`", command(line), hard_options="" if "*" in entry else None)
    yield Sweep("`convert`", command("convert", "-o", material.CACHE / "converted"),
                inputs.perf_data)
    for name, front in FRONTS.items():
        yield Sweep(name, on_snapshot(front), hard_options="")
    yield Sweep("OpenCSD's C API", on_snapshot(lambda path: on_stand_in(opencsd_library(path))),
                hard_options="", client_mib=LARGE // MIB + 1)
    for name, options in PROTOCOLS.items():
        for line in "stats", "packets", "decode":
            is_hard = line == "stats" and name in ("PTM", "ETMv3")
            yield Sweep(f"`{line}`, {name}", command(line), synthetic(options),
                        options if is_hard else None)
    for name, capture in CONTAINERS.items():
        yield Sweep(f"`stats`, {name}", command("stats"), capture)
    yield Sweep("`stats`, a pipe", through_a_pipe, inputs.bare_dump)

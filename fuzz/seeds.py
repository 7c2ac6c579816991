"""Valid inputs for each target to start from, in the layouts that fuzz/targets describes."""
import configparser
import struct
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from support.command import Word
from support.encoded import encode

DEMO = Path(__file__).parents[1] / "demo"
MACHINES = ["a64", "a32", "t32", "aarch32", "compat", "m"]
FEATURES = ["", "return-stack,timestamps,context-ids", "cycles,broadcast,events,data",
            "speculation,cycles,corners,return-stack", "q,source-address,corners"]
SIGROK_METADATA = (b"[device 1]\ncapturefile=logic-1\nsamplerate=8 MHz\nunitsize=1\n"
                   b"probe1=D0\nprobe2=D1\nprobe3=D2\nprobe4=D3\nprobe5=CLK\n")
Files = dict[str, bytes]


def snapshot_files(*options: Word) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        folder = encode(Path(scratch), "--size", 300, "--sync-period", 150, "--code-size", 1,
                        "--exception-period", 20, "--processes", 2, *options)
        return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def joined(files: Files) -> bytes:
    return b"".join(b"%s\n%s====" % (name.encode(), data) for name, data in files.items())


def bits(byte: int) -> list[int]:
    return [byte >> bit & 1 for bit in range(8)]


def registers(files: Files) -> bytes:
    source = configparser.ConfigParser()
    source.read_string(files["source_0.ini"].decode())
    return b"".join(struct.pack("<I", int(value, 0))
                    for name, value in source["regs"].items() if "traceidr" not in name)


def protocol(name: str, *machines: str) -> Iterator[bytes]:
    for machine in machines:
        for number, features in enumerate(FEATURES):
            files = snapshot_files("--protocol", name, "--machine", machine, "--framing", "raw",
                                   "--features", features)
            yield (bytes([MACHINES.index(machine), number]) + bytes(24) + registers(files)
                   + files["trace_0.bin"])


def frames() -> Iterator[bytes]:
    for number, framing in enumerate(["coresight", "tpiu", "dstream"], start=1):
        buffer = snapshot_files("--framing", framing, "--cores", 3)["trace_0.bin"]
        yield bytes([number, 20]) + buffer
        yield bytes([number, 3]) + buffer[:64] + b"\xff\xff\xff\x7f" * 4 + buffer[64:200]


def snapshot() -> Iterator[bytes]:
    for name in "etm4", "ete", "etm3", "ptm":
        files = snapshot_files("--protocol", name, "--cores", 1 + (name == "etm4"))
        del files["truth.json"]
        yield joined({name: data[:64] if ".bin" in name else data for name, data in files.items()})


def sigrok() -> Iterator[bytes]:
    itm = bytes(5) + b"\x80" + b"".join(b"\x01%c" % letter for letter in b"Hello, world\n" * 3)
    port = snapshot_files("--framing", "tpiu")["trace_0.bin"]
    uart = [level for byte in itm for level in (1, 0, *bits(byte), 1)]
    manchester = [level for byte in itm for bit in (1, *bits(byte), None)
                  for level in ((0, 0, 0) if bit is None else (bit, 1 - bit))]
    nibbles = [byte >> 4 * half & 15 | edge << 4 for byte in port for half in (0, 1)
               for edge in (half, 1 - half)]
    for levels, hold in (uart, 4), (manchester, 3), (nibbles, 2):
        samples = bytes(level for level in levels for _ in range(hold))
        yield joined({"metadata": SIGROK_METADATA, "logic-1-1": samples[:999],
                      "logic-1-2": samples[999:]})


def perf() -> Iterator[bytes]:
    yield b"PERFILE2"


def raw() -> Iterator[bytes]:
    trace = (DEMO / "trace_0.bin").read_bytes()[:400]
    yield trace
    yield trace.hex(" ").encode()
    yield b"".join(b"%08x: %s\r\n" % (at, trace[at:at + 16].hex(" ", 2).encode())
                   for at in range(0, len(trace), 16))
    yield b"".join(b"0x%08X,\n" % word for word, in struct.iter_unpack("<I", trace))
    for name in "ete", "etm3", "ptm":
        for framing in "raw", "tpiu":
            yield snapshot_files("--protocol", name, "--framing", framing)["trace_0.bin"]


def elf() -> Iterator[bytes]:
    yield (DEMO / "primes").read_bytes()


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "frames": frames,
    "etm4": partial(protocol, "etm4", "a64", "compat", "m"),
    "ete": partial(protocol, "ete", "a64", "aarch32"),
    "etm3": partial(protocol, "etm3", "aarch32", "m"),
    "ptm": partial(protocol, "ptm", "aarch32"),
    "mtb": partial(protocol, "mtb", "m"),
    "stm": lambda: iter([bytes(30) + b"\xff" * 10 + b"\x0f\x0f\x30\x41\x12"]),
    "itm": lambda: iter([bytes(35) + b"\x80\x01A"]),
    "snapshot": snapshot,
    "perf": perf,
    "raw": raw,
    "elf": elf,
    "sigrok": sigrok,
}


def starting_inputs(target: str, folder: Path) -> list[Path]:
    """Writes the target's seeds and the inputs that once made it fail into the folder."""
    regressions = sorted(Path(__file__).parent.glob(f"regressions/{target}-*"))
    inputs = {f"seed-{number}": data for number, data in enumerate(SEEDS[target]())}
    inputs |= {path.name: path.read_bytes() for path in regressions}
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in inputs.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in inputs]

"""Valid inputs for each target to start from, in the layouts that fuzz/targets describes."""
import configparser
import struct
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from support import loops, perf_data
from support.command import Word, sightline
from support.encoded import encode

DEMO = Path(__file__).parents[1] / "demo"
MACHINES = ["a64", "a32", "t32", "aarch32", "compat", "m"]
FEATURES = ["", "return-stack,timestamps,context-ids", "cycles,broadcast,events,data",
            "speculation,cycles,corners,return-stack", "q,source-address,corners"]
SIGROK_METADATA = (b"[device 1]\ncapturefile=logic-1\nsamplerate=8 MHz\nunitsize=1\n"
                   b"probe1=D0\nprobe2=D1\nprobe3=D2\nprobe4=D3\nprobe5=CLK\n")
# A machine, and the registers of each protocol's ocsd_*_cfg.
CAPI_SETTINGS = {
    "etm4": ("a64", "trcidr0 trcidr1 trcidr2 trcidr8 trcidr9 trcidr10 trcidr11 trcidr12 trcidr13 "
                    "trcconfigr trctraceidr"),
    "ete": ("a64", "trcidr0 trcidr1 trcidr2 trcidr8 trcdevarch trcconfigr trctraceidr"),
    "etm3": ("aarch32", "etmidr etmcr etmccer etmtraceidr"),
    "ptm": ("aarch32", "etmidr etmcr etmccer etmtraceidr"),
    "stm": ("a64", "stmtcsr"),
    "itm": ("m", "itmtcr"),
}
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


def registers(files: Files) -> dict[str, int]:
    source = configparser.ConfigParser()
    source.read_string(files["source_0.ini"].decode())
    return {name: int(value, 0) for name, value in source["regs"].items()}


def packed(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def protocol(name: str, *machines: str) -> Iterator[bytes]:
    for machine in machines:
        for number, features in enumerate(FEATURES):
            files = snapshot_files("--protocol", name, "--machine", machine, "--framing", "raw",
                                   "--features", features)
            values = [value for reg, value in registers(files).items() if "traceidr" not in reg]
            yield (bytes([MACHINES.index(machine), number]) + bytes(24) + packed(values)
                   + files["trace_0.bin"])


def frames() -> Iterator[bytes]:
    for number, framing in enumerate(["coresight", "tpiu", "dstream"], start=1):
        buffer = snapshot_files("--framing", framing, "--cores", 3)["trace_0.bin"]
        yield bytes([number, 20]) + buffer
        yield bytes([number, 3]) + buffer[:64] + b"\xff\xff\xff\x7f" * 4 + buffer[64:200]


def snapshot() -> Iterator[bytes]:
    for name in "etm4", "ete", "etm3", "ptm", "stm", "itm":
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
    for unit, thread in (perf_data.ETM4, None), (perf_data.ETE, 7), (perf_data.ETM3, None):
        recording = perf_data.Recording(unit=unit, per_thread=thread, kernel_time=True,
                                        options=perf_data.CONTEXT_IDS | perf_data.TIMESTAMPS)
        recording.clock(1, 2, 3)
        recording.map_kernel("[kernel.kallsyms]_text", 0xFFFF800000000000, 0x1000)
        recording.map_kernel("/lib/modules/one.ko", 0xFFFF800000010000, 0x1000)
        recording.add(20, struct.pack("<QHH", 0xFFFF800000000010, 4, 4) + bytes(8))  # a patch
        recording.list_build_id("/other", bytes(range(20)))
        recording.hardware_id(0, 0x10)
        recording.name(7, "primes", is_exec=True)
        recording.map(7, "/primes", 0x400000, offset=0)
        recording.fork(7, 8)
        recording.start(7)
        recording.run(loops.visit(0x400150, 3, thread=7, time=recording.now), thread=7)
        recording.burst(loops.SYNC + loops.visit(0x400270), perf_data.RAW | perf_data.TRUNCATED,
                        cpu=1, thread=8)
        recording.exit(7)
        yield from (recording.content(), recording.content(finished=False), recording.piped())
    recording.compress()
    yield recording.content()


def hex_text() -> Iterator[bytes]:
    trace = (DEMO / "trace_0.bin").read_bytes()
    rows = [(at, trace[at:at + 16]) for at in range(0, 96, 16)]
    yield b"".join(b"> %08x: %s  ....\r\n" % (at, row.hex(" ", 2).encode()) for at, row in rows)
    yield (b"".join(b"%08x  %s  |....|\n" % (at, row.hex(" ").encode()) for at, row in rows)
           + b"*\n00000100\n")


def raw() -> Iterator[bytes]:
    yield (DEMO / "trace_0.bin").read_bytes()[:400]
    for name in "ete", "etm3", "ptm", "stm", "itm":
        for framing in "raw", "tpiu":
            yield snapshot_files("--protocol", name, "--framing", framing)["trace_0.bin"]
    for framing in "coresight", "dstream":
        trace = snapshot_files("--framing", framing, "--size", 2500)["trace_0.bin"]
        yield trace[:900] + trace[905:]


def elf() -> Iterator[bytes]:
    yield (DEMO / "primes").read_bytes()


def counts() -> Iterator[bytes]:
    saved = sightline("profile", "--format", "counts", DEMO).stdout.encode().splitlines(True)
    yield b"".join(saved[:20] + saved[-10:])


def capi() -> Iterator[bytes]:
    feed, signal, create, add_code, listen, set_answers = 0, 1, 2, 4, 6, 7
    for number, (name, (machine, fields)) in enumerate(CAPI_SETTINGS.items()):
        for framing, frame_flags in ("raw", 0), ("coresight", 0x24), ("tpiu", 3):
            files = snapshot_files("--protocol", name, "--framing", framing, "--features",
                                   FEATURES[frame_flags % 5])
            settings = packed([registers(files)[field] for field in fields.split()] + [0x864, 3])
            trace = files["trace_0.bin"]
            yield (struct.pack("<BBBBIB52s", MACHINES.index(machine), frame_flags, create, number,
                               2, frame_flags, settings)
                   + bytes([add_code, 2, add_code, 1, listen, 0, set_answers, 44])
                   + struct.pack("<BBH", feed, 0, len(trace)) + trace + bytes([signal, 0]))


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "frames": frames,
    "etm4": partial(protocol, "etm4", "a64", "compat", "m"),
    "ete": partial(protocol, "ete", "a64", "aarch32"),
    "etm3": partial(protocol, "etm3", "aarch32", "m"),
    "ptm": partial(protocol, "ptm", "aarch32"),
    "mtb": partial(protocol, "mtb", "m"),
    "stm": partial(protocol, "stm", "a64"),
    "itm": partial(protocol, "itm", "m"),
    "snapshot": snapshot,
    "perf": perf,
    "hex": hex_text,
    "raw": raw,
    "elf": elf,
    "sigrok": sigrok,
    "counts": counts,
    "capi": capi,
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

"""The sweep's captures, at any size. Nothing was tuned on these programs or seeds."""
import subprocess
from collections.abc import Callable
from pathlib import Path

from bench.captures import BARRIER, generated, repeat, resized, trace_file
from bench.measure import Word
from support import material, traced, wires
from support.perf_data import Recording

ROOT = Path(__file__).parents[1]
SEED, UNIT_BYTES = 7919, 20_000_000
HOT_CODE = "--code-size 4000000"
SWITCHING = "--processes 64 --exception-period 100 --features context-ids,timestamps"

Capture = Callable[[int], list[Word]]  # from a size in bytes to the words that name it


def real_program() -> Path:
    """bench/traced_program.c for arm64, with debug information. Its snapshot lies beside it."""
    def make(folder: Path) -> None:
        sources = [ROOT / "bench/traced_program.c",
                   *(file for name in ("encoder", "src/util", "src/isa", "src/flow", "src/protocol")
                     for file in sorted((ROOT / name).rglob("*.c")) if file.parent.name != "tool")]
        traced.run(traced.ARM64_GCC, "-O2", "-g", "-static", "-D_GNU_SOURCE", "-ffunction-sections",
                   "-Wl,--gc-sections", *(f"-I{ROOT / name}" for name in (".", "src", "include")),
                   *sources, "-o", folder / "encoding")
        traced.trace(folder / "encoding").with_suffix(".log").unlink()

    return material.cached("real-program", make) / "encoding"


def real_snapshot(size: int) -> Path:
    return resized(real_program().with_name("encoding-trace"), size)


def real(size: int) -> list[Word]:
    return [real_snapshot(size), "--image", real_program()]


def synthetic(options: str, joint: bytes = BARRIER, block: int = 1) -> Capture:
    return lambda size: [resized(generated(f"{options} --seed {SEED} --size {UNIT_BYTES}"), size,
                                 joint, block)]


def bare_dump(size: int) -> list[Word]:
    return [trace_file(real_snapshot(size)), "--image", real_program()]


def container(name: str, write: Callable[[Path, int], object], *options: Word) -> Capture:
    """One file, which `write` makes at about the given size."""
    def words(size: int) -> list[Word]:
        folder = material.cached(f"{name}-as-{size}", lambda folder: write(folder / name, size))
        return [folder / name, "--image", real_program(), *options]

    return words


def real_trace(size: int) -> bytes:
    return trace_file(real_snapshot(size)).read_bytes()


def write_perf_data(path: Path, size: int) -> None:
    process, burst, trace = 1000, 1 << 20, real_trace(size)
    made = Recording(cpus=[0], options=0, per_thread=process)
    made.name(process, "encoding", is_exec=True)
    made.map(process, str(real_program()), 0x400000, size=1 << 22, offset=0)
    made.start(process)
    for at in range(0, size, burst):
        made.burst(trace[at:at + burst])
    path.write_bytes(made.content())


def write_hex(path: Path, size: int) -> None:
    with open(path, "wb") as out:
        subprocess.run(["hexdump", "-C"], input=real_trace(size // 79 * 16), stdout=out, check=True)


def itm_text(size: int) -> bytes:
    return repeat(wires.itm_text(b"The quick brown fox jumps over the lazy dog\n"), size)


def write_oflow(path: Path, size: int) -> None:
    path.write_bytes(repeat(wires.oflow({1: itm_text(880)}, [220] * 4), size))


def write_sigrok(path: Path, size: int) -> None:
    """The size is that of the samples, before they are compressed."""
    wires.write_sigrok(path, {0: repeat(bytes(wires.uart(itm_text(880), 4)), size)}, chunk=4 << 20)


perf_data = container("perf.data", write_perf_data)
hex_text = container("hex.txt", write_hex)
oflow = container("itm.oflow", write_oflow)
sigrok = container("swo.sr", write_sigrok, "--protocol", "itm", "--framing", "raw")

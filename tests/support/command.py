"""Runs the built command, and writes small snapshots for it to read."""
import json
import os
import subprocess
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence, Union

BUILD = Path(os.environ.get("SIGHTLINE_BUILD", Path(__file__).parents[2] / "build")).resolve()
SIGHTLINE = BUILD / "sightline"

needs_real_kernel = unittest.skipIf("SIGHTLINE_EMULATED" in os.environ,
                                    "qemu-user has neither ptrace nor termios2")

Word = Union[str, int, Path]

# Each type's trace ID register, the ID's position in it, and the registers of a typical unit.
SOURCE_TYPES: dict[str, tuple[str, int, dict[str, int]]] = {
    "ETM4": ("TRCTRACEIDR", 0, {"TRCCONFIGR": 0xC1, "TRCIDR0": 0x28000EA1, "TRCIDR1": 0x4100F403,
                                "TRCIDR2": 0x488, "TRCIDR8": 0}),
    "ETE": ("TRCTRACEIDR", 0, {"TRCCONFIGR": 0xC1, "TRCIDR0": 0x28000AA1, "TRCIDR1": 0x4100FFF0,
                               "TRCIDR2": 0xC0001088, "TRCIDR8": 0, "TRCDEVARCH": 0x47705A13}),
    "ETM3.5": ("ETMTRACEIDR", 0, {"ETMCR": 0, "ETMIDR": 0x410CF250, "ETMCCER": 0x344008F2}),
    "PTM1.1": ("ETMTRACEIDR", 0, {"ETMCR": 0, "ETMIDR": 0x411CF312, "ETMCCER": 0x34C01AC2}),
    "STM": ("STMTCSR", 16, {}),
    "ITM": ("ITMTCR", 16, {}),
}


@dataclass
class Source:
    """A trace source and the buffer that it alone wrote. `regs` add to its type's."""
    trace: bytes
    type: str = "ETM4"
    trace_id: int = 0x10
    regs: Mapping[str, int] = field(default_factory=dict)
    core: str = "Cortex-A53"
    format: str = "source_data"

    def all_regs(self) -> dict[str, str]:
        id_register, shift, typical = SOURCE_TYPES[self.type]
        regs = {**typical, id_register: self.trace_id << shift, **self.regs}
        return {name: hex(value) for name, value in regs.items()}


def write_ini(path: Path, sections: Mapping[str, Mapping[str, str]]) -> None:
    path.write_text("".join(f"[{name}]\n" + "".join(f"{k}={v}\n" for k, v in keys.items()) + "\n"
                            for name, keys in sections.items()))


def write_snapshot(folder: Path, sources: Sequence[Source],
                   code: Mapping[int, bytes] = {}) -> Path:
    """Every source's core sees `code`, which maps addresses to dumps."""
    folder.mkdir(parents=True, exist_ok=True)
    dumps, buffers = {}, {}
    for i, (address, content) in enumerate(code.items()):
        (folder / f"code{i}.bin").write_bytes(content)
        dumps[f"dump{i}"] = {"file": f"code{i}.bin", "address": hex(address)}
    for i, source in enumerate(sources):
        (folder / f"trace{i}.bin").write_bytes(source.trace)
        buffers[f"buffer{i}"] = {"name": f"sink{i}", "file": f"trace{i}.bin",
                                 "format": source.format}
        write_ini(folder / f"cpu{i}.ini", {
            "device": {"name": f"cpu{i}", "class": "core", "type": source.core}, **dumps})
        write_ini(folder / f"source{i}.ini", {
            "device": {"name": f"source{i}", "class": "trace_source", "type": source.type},
            "regs": source.all_regs()})
    numbers = range(len(sources))
    write_ini(folder / "trace.ini", {
        "trace_buffers": {"buffers": ",".join(buffers)}, **buffers,
        "source_buffers": {f"source{i}": f"sink{i}" for i in numbers},
        "core_trace_sources": {f"cpu{i}": f"source{i}" for i in numbers}})
    devices = [f"{kind}{i}.ini" for i in numbers for kind in ("cpu", "source")]
    write_ini(folder / "snapshot.ini", {
        "snapshot": {"version": "1.0"},
        "device_list": {f"device{i}": name for i, name in enumerate(devices)},
        "trace": {"metadata": "trace.ini"}})
    return folder


def command_line(words: Iterable[Word]) -> list[str]:
    return [str(SIGHTLINE), *map(str, words)]


def execute(*words: Word, status: int = 0, **how: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a program, and fails unless it exits with `status`. `how` is for subprocess.run."""
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **how}
    done = subprocess.run(list(map(str, words)), encoding="utf-8", **how)
    if done.returncode != status:
        said = "".join(text[-4000:] for text in (done.stdout, done.stderr) if text)
        raise AssertionError(f"{done.args} exited with {done.returncode}, not {status}:\n{said}")
    return done


def sightline(*words: Word, **how: Any) -> "subprocess.CompletedProcess[str]":
    return execute(SIGHTLINE, *words, **{"timeout": 120, **how})


def sightline_json(*words: Word, status: int = 0) -> Any:
    return json.loads(sightline(*words, "--format", "json", status=status).stdout)


class CommandTest(unittest.TestCase):
    """Gives each test an empty folder."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def snapshot(self, *sources: Source, code: Mapping[int, bytes] = {}) -> Path:
        return write_snapshot(Path(tempfile.mkdtemp(dir=self.folder)), sources, code)

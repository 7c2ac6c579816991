"""Builds a program for Arm, runs it under QEMU, and encodes that run as a snapshot."""
import subprocess
from pathlib import Path

from support.command import Word, execute
from support.encoded import encode

ARM64_GCC, ARMHF_GCC = "aarch64-linux-gnu-gcc", "arm-linux-gnueabihf-gcc"
ARM64_CLANG = ("clang", "--target=aarch64-linux-gnu")


def run(*words: Word, folder: "Path | None" = None, text: "str | None" = None) -> str:
    """Returns both output streams of a tool that must succeed."""
    return execute(*words, cwd=folder, input=text, stderr=subprocess.STDOUT).stdout


def trace(program: Path, *arguments: Word, qemu: str = "qemu-aarch64") -> Path:
    """The program must be linked statically."""
    snapshot = program.with_name("-".join([program.name, *map(str, arguments), "trace"]))
    log = snapshot.with_suffix(".log")
    run("env", "-i", qemu, "-singlestep", "-d", "exec,nochain", "-D", log, program, *arguments)
    return encode(snapshot, "--program", program, "--log", log)

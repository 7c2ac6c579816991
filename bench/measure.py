"""Runs a command and measures it."""
import functools
import os
import re
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

MIB = 1 << 20
MOST_RUNS = 30
MOST_DATA_MIB = 4096

Word = str | Path


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Command:
    """It runs in an empty scratch folder, and its output is thrown away."""
    words: tuple[Word, ...]
    env: tuple[tuple[str, str], ...] = ()
    piped_from: Path | None = None  # a file to send to standard input through a pipe
    cpu_pattern: str | None = None  # finds the CPU seconds that the command prints, to use instead
    status: int = 0                 # the exit status to expect
    data_mib: int | None = None     # a limit on data memory (ulimit -d), which mapped files escape


@dataclass(frozen=True)
class Times:
    cpu: float
    wall: float


def run_once(command: Command) -> Times:
    wrapper = ["prlimit", f"--data={command.data_mib * MIB}"] if command.data_mib else []
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        Path(scratch, "trc_pkt_lister.ppl").symlink_to(os.devnull)  # OpenCSD's second listing
        feeder = command.piped_from and subprocess.Popen(["cat", command.piped_from],
                                                         stdout=subprocess.PIPE)
        start = time.perf_counter()
        child = subprocess.Popen([*wrapper, *command.words], cwd=scratch, stderr=log,
                                 env=os.environ | dict(command.env),
                                 stdin=feeder.stdout if feeder else subprocess.DEVNULL,
                                 stdout=log if command.cpu_pattern else subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if feeder:
            feeder.kill()
            feeder.communicate()
        log.seek(0)
        output = log.read()
    if child.returncode != command.status:
        raise CommandFailed(f"{' '.join(map(str, command.words))} exited with "
                            f"{child.returncode}:\n{output[-2000:]}")
    return Times(cpu_seconds(command, usage, output), wall)


def cpu_seconds(command: Command, usage: resource.struct_rusage, output: str) -> float:
    if command.cpu_pattern:
        return float(re.findall(command.cpu_pattern, output)[-1])
    return usage.ru_utime + usage.ru_stime


@functools.cache
def best_times(command: Command, fewest_runs: int = 2, enough_seconds: float = 2) -> Times:
    """The best of a few runs, and of more while they are cheap."""
    runs = [run_once(command) for _ in range(fewest_runs)]
    while len(runs) < MOST_RUNS and sum(run.wall for run in runs) < enough_seconds:
        runs.append(run_once(command))
    return Times(min(run.cpu for run in runs), min(run.wall for run in runs))


def least_data_mib(command: Command) -> int:
    def works(mib: int) -> bool:
        try:
            run_once(replace(command, data_mib=mib))
        except CommandFailed:
            if mib >= MOST_DATA_MIB:
                raise
            return False
        return True

    too_little, enough = 0, 1
    while not works(enough):
        too_little, enough = enough, enough * 2
    while enough - too_little > 1:
        middle = (too_little + enough) // 2
        too_little, enough = (too_little, middle) if works(middle) else (middle, enough)
    return enough

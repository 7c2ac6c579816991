"""Runs libFuzzer on each target. Start it with scripts/fuzz, which builds what it needs."""
import argparse
import math
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TextIO

from fuzz.seeds import SEEDS, starting_inputs
from support.command import BUILD

WORK = BUILD / "fuzzing"


def run_fuzzer(target: str, limit: list[str], corpus: Path, log: TextIO) -> tuple[int, float]:
    """Returns its exit status and the CPU seconds that it used."""
    with tempfile.TemporaryDirectory() as scratch:
        child = subprocess.Popen(
            [BUILD / "sightline-fuzz", *limit, "-timeout=120", "-print_final_stats=1",
             f"-artifact_prefix={WORK}/{target}-", corpus], stdout=log, stderr=log,
            env=os.environ | {"SIGHTLINE_FUZZ_TARGET": target, "TMPDIR": scratch,
                              "UBSAN_OPTIONS": "print_stacktrace=1"})
        _, child.returncode, usage = os.wait4(child.pid, 0)
    return child.returncode, usage.ru_utime + usage.ru_stime


def short_pass(target: str, log: TextIO) -> tuple[int, float]:
    """The same inputs every time."""
    with tempfile.TemporaryDirectory() as corpus:
        starting_inputs(target, Path(corpus))
        return run_fuzzer(target, ["-seed=1", "-runs=500"], Path(corpus), log)


def search(target: str, seconds: int, log: TextIO) -> tuple[int, float]:
    """Adds to a corpus that is kept. libFuzzer counts wall time, so a busy machine needs rounds."""
    status, used = 0, 0.0
    starting_inputs(target, WORK / target)
    while not status and used < seconds:
        limit = f"-max_total_time={math.ceil(max(seconds - used, seconds / 10))}"
        status, more = run_fuzzer(target, [limit], WORK / target, log)
        used += more
    return status, used


def fuzz(target: str, seconds: int) -> bool:
    path = WORK / f"{target}.log"
    with path.open("w") as log:
        status, used = search(target, seconds, log) if seconds else short_pass(target, log)
    text = path.read_text(errors="replace")
    report = text[max(0, text.find("SUMMARY") - 1500):][:2000]
    runs = sum(map(int, re.findall(r"number_of_executed_units: (\d+)", text)))
    print(f"{target:9} {runs:>9} inputs in {used:4.0f} s of CPU: "
          + (f"FAILED; see {path}\n{report}" if status else "passed"), flush=True)
    return not status


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"default: {' '.join(SEEDS)}")
    parser.add_argument("--seconds", type=int, default=0,
                        help="of CPU time for each target; default: a short seeded pass")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at a time")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(SEEDS):
        parser.error(f"no such target: {' '.join(unknown)}")
    WORK.mkdir(exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(lambda name: fuzz(name, arguments.seconds),
                               arguments.targets or SEEDS))
    return 0 if all(passed) else 1


sys.exit(main())

"""Runs libFuzzer on each target. Start it with scripts/fuzz, which builds what it needs."""
import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fuzz.seeds import SEEDS, starting_inputs
from support.command import BUILD

WORK = BUILD / "fuzzing"


def fuzz(target: str, seconds: int) -> bool:
    """A timed run adds to a corpus that is kept; the short pass is the same every time."""
    limit = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=500"]
    log = WORK / f"{target}.log"
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        corpus = WORK / target if seconds else Path(scratch, "corpus")
        starting_inputs(target, corpus)
        start = time.monotonic()
        child = subprocess.Popen(
            [BUILD / "sightline-fuzz", *limit, "-timeout=60", "-print_final_stats=1",
             f"-artifact_prefix={WORK}/{target}-", corpus], stdout=output, stderr=output,
            env=os.environ | {"SIGHTLINE_FUZZ_TARGET": target, "TMPDIR": scratch,
                              "UBSAN_OPTIONS": "print_stacktrace=1"})
        _, child.returncode, usage = os.wait4(child.pid, 0)
    text = log.read_text(errors="replace")
    report = text[max(0, text.find("SUMMARY") - 1500):][:2000]
    runs = "".join(re.findall(r"number_of_executed_units: (\d+)", text)) or "?"
    print(f"{target:9} {runs:>9} inputs in {time.monotonic() - start:4.0f} s "
          f"({usage.ru_utime + usage.ru_stime:.0f} s of CPU): "
          + (f"FAILED; see {log}\n{report}" if child.returncode else "passed"), flush=True)
    return not child.returncode


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"default: {' '.join(SEEDS)}")
    parser.add_argument("--seconds", type=int, default=0,
                        help="for each target; default: a short seeded pass")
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

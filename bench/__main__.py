"""Measures Sightline beside its peers and prints a Markdown table. Run it with `make bench`."""
import argparse
import importlib
import os
import pkgutil
import platform
import re
import subprocess
import sys
from collections.abc import Iterator

import bench.rows
from bench.measure import CommandFailed
from bench.row import Row
from support import material

AREAS = sorted(module.name for module in pkgutil.iter_modules(bench.rows.__path__))


def hardware() -> str:
    listing = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    models = re.findall(r"^Model name: *(.*)", listing, re.MULTILINE) or [platform.machine()]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{', '.join(models)}, {len(os.sched_getaffinity(0))} cores, {system}"


def chosen_rows(choices: list[str]) -> Iterator[Row]:
    for choice in choices:
        area, _, text = choice.partition(":")
        if area not in AREAS:
            sys.exit(f"bench: no area is called {area}; there are {', '.join(AREAS)}")
        rows = importlib.import_module(f"bench.rows.{area}").rows()
        yield from (row for row in rows if text in row.job)


def print_row(row: Row) -> bool:
    """Returns false if a command failed. A missed target is only marked: timings vary."""
    try:
        ours, peer, result, target, met = row.measure()
    except (CommandFailed, OSError) as failure:
        print(f"| {row.job} | failed | | | |", flush=True)
        print(failure, file=sys.stderr)
        return False
    print(f"| {row.job} | {ours} | {peer} | {result} | {target}{'' if met else ', **missed**'} |",
          flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("choices", nargs="*", metavar="AREA[:TEXT]", default=AREAS,
                        help=f"an area ({', '.join(AREAS)}), or those of its rows that hold TEXT")
    choices = parser.parse_args().choices
    if not material.SHARED.is_dir():
        sys.exit(f"bench: the captures and workloads in {material.SHARED} are missing")
    print(f"{hardware()}. CPU time on one thread unless marked, best of several runs.\n")
    print("| Job | Sightline | Compared with | Result | Target |\n|---|--:|--:|--:|---|")
    return 0 if all([print_row(row) for row in chosen_rows(choices)]) else 1


sys.exit(main())

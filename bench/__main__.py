"""Measures Sightline beside its peers and prints Markdown tables. Run it with `make bench`."""
import argparse
import importlib
import os
import pkgutil
import platform
import re
import subprocess
import sys
from collections.abc import Sequence

import bench.rows
from bench.measure import CommandFailed
from bench.row import COLUMNS, Row
from support import material

AREAS = sorted(module.name for module in pkgutil.iter_modules(bench.rows.__path__))
USUAL_AREAS = [area for area in AREAS if area != "sweep"]


def hardware() -> str:
    listing = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    models = re.findall(r"^Model name: *(.*)", listing, re.MULTILINE) or [platform.machine()]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{', '.join(models)}, {len(os.sched_getaffinity(0))} cores, {system}"


def print_cells(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_row(row: Row) -> bool:
    """Returns false if a command failed. A missed target is only marked: timings vary."""
    try:
        print_cells([row.job, *row.measure()])
    except (CommandFailed, OSError) as failure:
        print_cells([row.job, "failed"])
        print(failure, file=sys.stderr)
        return False
    return True


def print_table(choice: str) -> bool:
    area, _, text = choice.partition(":")
    if area not in AREAS:
        sys.exit(f"bench: no area is called {area}; there are {', '.join(AREAS)}")
    module = importlib.import_module(f"bench.rows.{area}")
    columns = getattr(module, "COLUMNS", COLUMNS)
    print(f"\n{area}\n")
    print_cells(columns)
    print("|---|" + "--:|" * (len(columns) - 2) + "---|")
    return all([print_row(row) for row in module.rows() if text in row.job])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("choices", nargs="*", metavar="AREA[:TEXT]", default=USUAL_AREAS,
                        help=f"an area ({', '.join(AREAS)}), or those of its rows that hold TEXT")
    choices = parser.parse_args().choices
    if not material.SHARED.is_dir():
        sys.exit(f"bench: the captures and workloads in {material.SHARED} are missing")
    print(f"{hardware()}. CPU time on one thread unless marked, best of several runs.")
    return 0 if all([print_table(choice) for choice in choices]) else 1


sys.exit(main())

"""The branch listing agrees with the emulator's flow and with perf."""
import json
import re
import shlex
import subprocess
import tempfile
import unittest
from itertools import islice
from pathlib import Path

from support import material
from support.command import command_line

RECORDINGS = "perf-thread", "perf-cpuwide", "perf-trbe"
COMPARED_WITH_PERF = 100_000  # lines; all of a recording would take perf too long
PERF_BRANCH = re.compile(r"(\d+) +(?:jmp|jcc|call|return) +([0-9a-f]+) => +([0-9a-f]+)")
OUR_BRANCH = re.compile(r'"thread":(\d+).*"from":"(\w+)".*"to":"(\w+)".*"followed":true')


def our_branches(workload, form):
    return command_line(["decode", workload / "perf.data", "--symfs", workload / "symfs",
                         "--view", "branches", "--format", form])


def by_thread(words, pattern, line_count):
    threads = {}
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          text=True) as child:
        for found in filter(None, map(pattern.search, islice(child.stdout, line_count))):
            threads.setdefault(found[1], []).append((int(found[2], 16), int(found[3], 16)))
        child.kill()
    return threads


class Branches(unittest.TestCase):
    def test_all_followed_branches_hash_to_the_truth(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        hasher = Path(scratch.name, "hash")
        subprocess.run(["cc", "-O2", material.TOOLS / "range_hash.c", "-o", hasher], check=True)
        for workload in map(material.workload, RECORDINGS):
            with self.subTest(workload.name):
                truth = json.loads((workload / "truth.json").read_text())["trace_ids"]
                lines = subprocess.check_output(
                    f"{shlex.join(our_branches(workload, 'csv'))} | cut -d, -f1,3,7,11 "
                    f"| LC_ALL=C grep -v ',0$' | {hasher}", shell=True, text=True).splitlines()
                self.assertEqual(dict(map(int, line.split()) for line in lines),
                                 {int(trace_id, 0): int(facts["branch_pair_hash"], 0)
                                  for trace_id, facts in truth.items()})

    def test_the_first_branches_are_those_of_perf(self):
        for workload in map(material.workload, RECORDINGS):
            with self.subTest(workload.name):
                theirs = by_thread(["perf", "script", "-i", workload / "perf.data", "--symfs",
                                    workload / "symfs", "--itrace=b", "-F", "tid,ip,addr,flags"],
                                   PERF_BRANCH, COMPARED_WITH_PERF)
                ours = by_thread(our_branches(workload, "jsonl"), OUR_BRANCH,
                                 2 * COMPARED_WITH_PERF)
                self.assertGreater(sum(map(len, theirs.values())), COMPARED_WITH_PERF * 0.9)
                for thread, branches in theirs.items():
                    self.assertTrue(ours[thread][:len(branches)] == branches, f"thread {thread}")

"""Profiles of the workloads add up to what the emulator recorded."""
import json
import re
import unittest

from support import material
from support.command import sightline, sightline_json


def truth_of(workload):
    return json.loads((workload / "truth.json").read_text())


class Workloads(unittest.TestCase):
    def test_threads_and_their_hot_functions_equal_the_truth(self):
        for name in "perf-cpuwide", "perf-trbe":
            workload = material.workload(name)
            words = ["profile", "--symfs", workload / "symfs", workload / "perf.data"]
            processes = truth_of(workload)["processes"]
            threads = sightline_json(*words, "--by", "thread")["threads"]
            self.assertEqual({str(row["thread"]): row["instructions"] for row in threads},
                             {pid: each["instructions"] for pid, each in processes.items()})
            for pid, process in processes.items():
                # The truth picks among aliases in its own way, so only the counts are compared.
                rows = sightline_json(*words, "--pid", pid)["functions"]
                self.assertLessEqual(
                    {(each["file"], each["instructions"]) for each in process["top_functions"]},
                    {(row["image"], row["instructions"]) for row in rows})

    def test_autofdo_holds_every_instruction_and_branch_of_sqlite(self):
        workload = material.workload("sqlite")
        truth = truth_of(workload)["trace_ids"]["0x10"]
        text = sightline("profile", workload, "--image", workload / "elf/usr/local/bin/speedtest1",
                         "--format", "autofdo").stdout
        self.assertEqual(sum(((int(last, 16) - int(first, 16)) // 4 + 1) * int(count)
                             for first, last, count in re.findall(r"(\w+)-(\w+):(\d+)", text)),
                         truth["instructions"])
        self.assertEqual(sum(map(int, re.findall(r"->\w+:(\d+)", text))), truth["taken_branches"])

"""Call stacks on the workloads and on the public captures."""
import json
import unittest

from support import material
from support.command import sightline_json
from support.stacks import UNKNOWN, callgrind_total, folded, slices_of, timeline


def words_for(name):
    folder = material.workload(name)
    if (folder / "perf.data").exists():
        return [folder / "perf.data", "--symfs", folder / "symfs"]
    programs = [path for path in folder.glob("elf/**/*") if path.is_file()]
    return [folder, "--image", programs[0]] if len(programs) == 1 else [folder]


def true_instructions(name):
    truth = json.loads((material.workload(name) / "truth.json").read_text())
    return sum(source["instructions"] for source in truth["trace_ids"].values())


class Stacks(unittest.TestCase):
    def test_totals_equal_the_truth_and_no_stack_is_lost(self):
        self.assertTrue(material.workload_names())
        for name in material.workload_names():
            with self.subTest(name):
                words = words_for(name)
                stacks = folded(*words)
                self.assertEqual(sum(stacks.values()), true_instructions(name))
                self.assertEqual(callgrind_total(*words), true_instructions(name))
                if len(words) > 1:  # it takes an ELF file to know where a program starts
                    self.assertFalse([stack for stack in stacks if UNKNOWN in stack][:3])

    def test_a_timeline_of_threads_that_migrate_is_in_order(self):
        tracks = slices_of(timeline(*words_for("perf-cpuwide"), "--limit", 5000))
        self.assertEqual(sum(bool(slices) for slices in tracks.values()), 6)

    def test_hardware_captures_keep_their_totals(self):
        for name in "TC2", "juno_r1_1", "tc2-ptm-rstk-t32", "armv8_1m_branches":
            with self.subTest(name):
                snapshot = material.SNAPSHOTS / name
                self.assertEqual(sum(folded(snapshot).values()),
                                 sightline_json("profile", snapshot)["instructions"])
                self.assertTrue(any(slices_of(timeline(snapshot)).values()))

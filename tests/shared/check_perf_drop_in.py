"""perf prints the same on the stand-in as on OpenCSD.

$SIGHTLINE_SLOW adds `report -D`, `script` and `inject`, and the other two recordings, which take
some minutes. $SIGHTLINE_PERF names another perf, as docs/perf.md shows."""
import os
import unittest

from support import material
from support.command import CommandTest
from support.opencsd import perf_digest

SLOW = "SIGHTLINE_SLOW" in os.environ
WORKLOADS = ["perf-trbe", "perf-thread", "perf-cpuwide"][:3 if SLOW else 1]


class Workloads(CommandTest):
    def compare(self, *words):
        for name in WORKLOADS:
            with self.subTest(name):
                ours, theirs = (perf_digest(material.workload(name), self.folder, on_ours, *words)
                                for on_ours in (True, False))
                self.assertGreater(ours.size, 10_000)
                self.assertEqual(ours, theirs)

    def test_report(self):
        self.compare("report", "--itrace=i1000i", "--stdio")

    @unittest.skipUnless(SLOW, "slow")
    def test_dump(self):
        self.compare("report", "-D", "--stdio")

    @unittest.skipUnless(SLOW, "slow")
    def test_script(self):
        self.compare("script", "--itrace=b", "-F", "tid,ip,addr,flags")

    @unittest.skipUnless(SLOW, "slow")
    def test_inject(self):
        self.compare("inject", "--itrace=i10000il16", "--strip")

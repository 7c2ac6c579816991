"""Every workload decodes to the flow that the emulator recorded."""
import os
import subprocess
import sys
import unittest
from pathlib import Path

from support import material

SIGHTLINE = Path(os.environ["SIGHTLINE_BUILD"], "sightline")
SNAPSHOTS_OF_SEVERAL_PROCESSES = {"mix4"}  # the tool cannot compare their functions


class Truth(unittest.TestCase):
    def test_every_workload_equals_its_truth(self):
        names = material.workload_names()
        self.assertTrue(names)
        for name in names:
            with self.subTest(name):
                checks = ["counts", "order"] if name in SNAPSHOTS_OF_SEVERAL_PROCESSES else []
                done = subprocess.run([sys.executable, material.TOOLS / "check_truth", SIGHTLINE,
                                       material.workload(name), *checks],
                                      capture_output=True, text=True)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

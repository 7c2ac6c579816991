"""Runs each fuzz target on its seeds, and on the inputs that once made it fail."""
import os
import subprocess
import sys
from pathlib import Path

from support.command import BUILD, CommandTest

sys.path.append(str(Path(__file__).parents[2]))
from fuzz.seeds import SEEDS, starting_inputs  # noqa: E402


class Replay(CommandTest):
    def test_every_target_passes_its_inputs(self):
        for target in SEEDS:
            with self.subTest(target):
                inputs = starting_inputs(target, self.folder / target)
                done = subprocess.run([BUILD / "sightline-fuzz", *inputs], capture_output=True,
                                      env=os.environ | {"SIGHTLINE_FUZZ_TARGET": target},
                                      text=True, errors="replace", timeout=120)
                self.assertEqual(done.returncode, 0, done.stderr[-3000:])
                self.assertEqual(done.stderr.count("Running: "), len(inputs))

    def test_every_target_has_seeds(self):
        done = subprocess.run([BUILD / "sightline-fuzz"], capture_output=True, text=True)
        self.assertEqual(done.stderr.split(":")[1].split(), list(SEEDS))

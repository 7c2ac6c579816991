"""sightline-encode's snapshots, and the demo that it made, decode to their truth files."""
import subprocess
from pathlib import Path

from support.command import BUILD, CommandTest
from support.encoded import decoded_hashes, encode, true_hashes

DEMO = Path(__file__).parents[2] / "demo"


class Encoded(CommandTest):
    def test_the_demo(self):
        self.assertEqual(decoded_hashes(DEMO), true_hashes(DEMO))

    def test_cores_run_differently_and_survive_every_framing(self):
        for framing in "coresight", "tpiu", "dstream":
            with self.subTest(framing):
                snapshot = encode(self.folder, "--framing", framing, "--cores", 3, "--size", 3000)
                self.assertEqual(len(set(true_hashes(snapshot).values())), 3)
                self.assertEqual(decoded_hashes(snapshot), true_hashes(snapshot))

    def test_a_log_of_another_program_is_refused(self):
        log = self.folder / "log"
        log.write_text("Trace 0: 0x7f00 [0/0000000000900000/1/201] main\n")
        done = subprocess.run([BUILD / "sightline-encode", "--program", DEMO / "primes", "--log",
                               log, "-o", self.folder / "out"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("no instruction of", done.stderr)

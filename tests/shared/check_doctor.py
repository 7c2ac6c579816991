"""`doctor` on the labelled damaged captures, on random ones, and on the public reports."""
import re
import subprocess
import sys

from shared import random_damage
from support import material
from support.command import SIGHTLINE, CommandTest, sightline, sightline_json
from support.encoded import decoded_ranges


class Doctor(CommandTest):
    def test_every_labelled_case_is_named_and_repaired(self):
        cases, twins = self.folder / "cases", self.folder / "twins"
        subprocess.run([sys.executable, material.TOOLS / "damage.py", material.SNAPSHOTS, cases,
                        "--clean", twins], check=True, stdout=subprocess.DEVNULL)
        done = subprocess.run([sys.executable, material.TOOLS / "score_doctor", SIGHTLINE, cases,
                               twins], stdout=subprocess.PIPE, text=True)
        self.assertRegex(done.stdout, r"\Anamed (\d+)/\1, quiet (\d+)/\2, repaired (\d+)/\3\n")

    def test_random_damage_is_mostly_named_and_never_imagined(self):
        passes, tries, failures = random_damage.run("check", 4 * len(random_damage.ACCIDENTS))
        self.assertEqual(passes["quiet", "healthy"], tries["quiet", "healthy"], failures)
        self.assertLessEqual(len(failures), tries.total() / 10, failures)

    def test_the_workloads_are_sound(self):
        for name in material.workload_names():
            folder = material.workload(name)
            capture = ([folder / "perf.data", "--symfs", folder / "symfs"]
                       if (folder / "perf.data").exists() else [folder])
            self.assertEqual(sightline_json("doctor", *capture)["findings"], [], name)

    def only_finding(self, report, cause, *options):
        (finding,) = sightline_json("doctor", material.REPORTS / report, *options,
                                    status=1)["findings"]
        self.assertEqual(finding["cause"], cause)
        return finding

    def best_effort(self, report):
        done = sightline("packets", material.REPORTS / report, "--assume-sync")
        self.assertIn("best-effort", done.stderr)
        return done.stdout

    def test_ptm_no_sync(self):
        self.assertIn("no A-sync", self.only_finding("ptm-no-sync", "no-sync")["evidence"])
        listing = self.best_effort("ptm-no-sync")
        self.assertEqual([listing.count(f" {name} :") for name in
                          ("BRANCH_ADDRESS", "ATOM", "WP_UPDATE", "RESERVED", "BAD_SEQUENCE")],
                         [118, 43, 2, 0, 0])
        self.assertRegex(listing, r"\n6 .*Addr=0xFFFF0008.*SVC.*\n.*Addr=0xC000F6A0")

    def test_swo_etm3_no_async(self):
        self.assertEqual(self.only_finding("swo-etm3-no-async", "no-sync")["trace_id"], 0x20)
        addresses = re.findall("Addr=(0x[0-9a-fA-F]+)", self.best_effort("swo-etm3-no-async"))
        self.assertEqual([int(address, 0) for address in addresses[:6]],
                         [0x80003A8, 0x80003BC, 0x80003B6, 0x80003CE, 0x80003CA, 0x80003CA])

    def test_m7_odd_dump_address(self):
        fixed = self.folder / "fixed"
        finding = self.only_finding("m7-odd-dump-address", "image-offset", "--fix", "-o", fixed)
        self.assertIn("Thumb entry point", finding["evidence"])
        self.assertEqual(list(decoded_ranges(fixed).values()), [[(0x700269BC, 0x700269C2)] * 2])

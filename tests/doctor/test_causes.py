"""Each accident is named first, and what can be repaired is."""
import random
import re
import shlex

from support.accidents import BARRIER, AccidentTest, edit, images, instructions, swapped
from support.command import sightline, sightline_json


class Causes(AccidentTest):
    def first_finding(self, snapshot, cause):
        finding = sightline_json("doctor", snapshot, status=1)["findings"][0]
        self.assertEqual(finding["cause"], cause, finding)
        return finding

    def assert_repaired(self, snapshot, cause):
        """By --fix, and by the options that the finding says to type."""
        before = {path: path.read_bytes() for path in snapshot.iterdir()}
        fixed = snapshot.with_suffix(".fixed")
        (finding,) = sightline_json("doctor", snapshot, "--fix", "-o", fixed, status=1)["findings"]
        self.assertEqual(finding["cause"], cause, finding)
        self.assertEqual(instructions(fixed), self.expected)
        self.assertEqual(sightline_json("doctor", fixed)["findings"], [])
        self.assertEqual(before, {path: path.read_bytes() for path in snapshot.iterdir()})

        typed = shlex.split(" ".join(re.findall("`(--[^`]*)`", finding["fix"])))
        self.assertEqual(instructions(snapshot, *typed), self.expected, typed)
        return finding

    def test_sound_captures_have_no_findings(self):
        for protocol in "etm3", "ptm", "etm4", "ete", "stm", "itm":
            with self.subTest(protocol):
                snapshot = self.sound("--protocol", protocol)
                self.assertIn("No fault found", sightline("doctor", snapshot).stdout)

    def test_a_late_start_a_barrier_and_padding_are_normal(self):
        snapshot = self.sound("--cores", 2, "--features", "timestamps")
        self.file.write_bytes(self.trace[1600:9600] + BARRIER + self.trace[16000:] + bytes(4096))
        self.assertEqual(sightline_json("doctor", snapshot)["findings"], [])

    def test_wrong_protocol(self):
        for true, declared in ("ptm", "ETM3"), ("etm3", "PTM1"):
            with self.subTest(true):
                snapshot = self.sound("--protocol", true)
                edit(snapshot, "type=(PTM1|ETM3)", f"type={declared}")
                self.assert_repaired(snapshot, "wrong-protocol")

    def test_wrong_framing(self):
        for framing, declared in (("coresight", "source_data"), ("raw", "coresight"),
                                  ("tpiu", "coresight"), ("dstream", "tpiu")):
            with self.subTest(framing):
                snapshot = self.sound("--framing", framing, "--cores", 1 if framing == "raw" else 2)
                edit(snapshot, "format=.*", f"format={declared}")
                self.assert_repaired(snapshot, "wrong-framing")

    def test_wrong_config(self):
        for protocol, feature, register, value in (("ptm", "return-stack", "ETMCR", 0),
                                                   ("etm3", "cycles", "ETMCR", 0),
                                                   ("etm4", "context-ids", "TRCIDR2", 0x408),
                                                   ("etm4", "return-stack", "TRCCONFIGR", 1)):
            with self.subTest(f"{protocol} {feature}"):
                snapshot = self.sound("--protocol", protocol, "--features", feature, "--cores", 2)
                edit(snapshot, f"{register}=.*", f"{register}={value}")
                self.assertIn(register, self.assert_repaired(snapshot, "wrong-config")["evidence"])

    def test_wrong_trace_id(self):
        snapshot = self.sound("--cores", 2)
        edit(snapshot, "TRCTRACEIDR=0x0*11", "TRCTRACEIDR=0x31")
        self.assertEqual(self.assert_repaired(snapshot, "wrong-trace-id")["trace_id"], 0x11)

    def test_misaligned_frames(self):
        for added in 1, 4, 15:
            snapshot = self.sound()
            self.file.write_bytes(b"\x55" * added + self.trace)
            self.assert_repaired(snapshot, "frame-misaligned")

    def test_swapped_bytes(self):
        for size, framing in (4, "coresight"), (8, "coresight"), (2, "raw"):
            snapshot = self.sound("--framing", framing)
            self.file.write_bytes(swapped(self.trace, size))
            self.assert_repaired(snapshot, "byte-swapped")

    def test_lost_bytes_are_placed(self):
        for framing, count in ("coresight", 5), ("coresight", 4), ("raw", 777):
            with self.subTest(f"{framing} {count}"):
                snapshot = self.sound("--framing", framing)
                place = self.tear(snapshot, lambda at: self.trace[:at] + self.trace[at + count:])
                finding = self.first_finding(snapshot, "bytes-lost")
                self.assertAlmostEqual(finding["offset"], place + 512, delta=530)
                self.assertLess(finding["cost"]["lost"], 1200)

    def wrap(self, snapshot):
        self.tear(snapshot, lambda at: self.trace[12000:12000 + at] + self.trace[1600:12000])

    def test_time_tells_a_wrap_from_joined_reads(self):
        snapshot = self.sound("--features", "timestamps")
        self.tear(snapshot, lambda at: self.trace[1600:1600 + at] + self.trace[16000:])
        self.assertNotIn("unrotated-wrap",
                         self.first_finding(snapshot, "missing-barrier")["alternatives"])
        self.wrap(snapshot)
        self.first_finding(snapshot, "unrotated-wrap")

    def test_a_wrapped_buffer_is_rotated(self):
        snapshot = self.sound()
        self.wrap(snapshot)
        report = sightline_json("doctor", snapshot, "--fix", "-o", self.folder / "out", status=1)
        self.assertEqual([finding["cause"] for finding in report["findings"]], ["unrotated-wrap"])
        self.assertTrue(self.trace[3000:19000] in (self.folder / "out/trace_0.bin").read_bytes())

    def test_a_seam_shows_without_code(self):
        snapshot = self.sound("--exception-period", 0)
        self.file.write_bytes(self.trace[:8000] + self.trace[14800:])
        edit(snapshot, r"(?s)\[dump.*", "")
        causes = [f["cause"] for f in sightline_json("doctor", snapshot, status=1)["findings"]]
        self.assertIn("missing-barrier", causes)

    def test_no_sync_can_be_listed_as_a_best_effort(self):
        snapshot = self.sound("--protocol", "ptm", "--sync-period", 0)
        self.file.write_bytes(self.trace[4096:])
        self.assertIn("--assume-sync", self.first_finding(snapshot, "no-sync")["fix"])
        self.assertIn("--assume-sync", sightline("decode", snapshot, status=1).stderr)
        done = sightline("decode", snapshot, "--assume-sync")
        self.assertIn("best-effort", done.stderr)
        self.assertGreater(len(done.stdout.splitlines()), 1000)

    def test_a_best_effort_is_marked_in_the_listing(self):
        snapshot = self.sound("--protocol", "ptm", "--framing", "raw", "--size", 4000)
        self.file.write_bytes(self.trace[100:])
        for command in "packets", "decode":
            for form, mark in ("text", "^# best-effort"), ("jsonl", '^{.*"best.effort"'):
                words = command, snapshot, "--format", form
                self.assertRegex(sightline(*words, "--assume-sync").stdout, mark)
                self.assertNotIn("effort", sightline(*words).stdout)
        rows = sightline("packets", snapshot, "--format", "jsonl", "--assume-sync").stdout
        self.assertNotIn("effort", rows[rows.index('"class":"sync"'):])

    def test_empty_buffers(self):
        snapshot = self.sound()
        for content in b"", bytes(4096), (b"\1" + bytes(15)) * 64, BARRIER:
            self.file.write_bytes(content)
            for capture in snapshot, self.file:
                (finding,) = sightline_json("doctor", capture, status=1)["findings"]
                self.assertEqual(finding["cause"], "empty-buffer")

    def test_noise_is_not_trace(self):
        self.first_finding(self.bare(random.Random(1).randbytes(4096)), "not-trace")

    def test_missing_image(self):
        snapshot = self.sound()
        path, _ = images(snapshot)[0]
        path.unlink()
        self.assertIn(path.name, self.first_finding(snapshot, "missing-image")["evidence"])

    def test_wrong_image(self):
        for protocol in "etm4", "ptm", "etm3":
            with self.subTest(protocol):
                other = images(self.sound("--protocol", protocol, "--seed", 7))[0][0].read_bytes()
                snapshot = self.sound("--protocol", protocol)
                images(snapshot)[0][0].write_bytes(other)
                self.first_finding(snapshot, "wrong-image")

    def test_displaced_image(self):
        for protocol, shift in ("etm4", 0x200000), ("etm4", -8), ("ptm", 0x1000), ("etm3", 1):
            with self.subTest(f"{protocol} {shift}"):
                snapshot = self.sound("--protocol", protocol)
                _, address = images(snapshot)[0]
                edit(snapshot, f"address={address:#x}", f"address={address + shift:#x}")
                finding = self.assert_repaired(snapshot, "image-offset")
                self.assertIn(f"@{address:#x}", finding["fix"])

    def test_causes_are_peeled_off_in_turn(self):
        snapshot = self.sound("--protocol", "ptm", "--features", "return-stack")
        self.file.write_bytes(swapped(self.trace, 4))
        edit(snapshot, "ETMTRACEIDR=.*", "ETMTRACEIDR=5")
        edit(snapshot, "ETMCR=.*", "ETMCR=0")
        report = sightline_json("doctor", snapshot, status=1)
        self.assertEqual([finding["cause"] for finding in report["findings"]],
                         ["byte-swapped", "wrong-trace-id", "wrong-config"])
        self.assertEqual(report["instructions_when_repaired"], self.expected)

    def test_an_overflow_is_only_a_note(self):
        snapshot = self.sound("--framing", "raw")
        sync = self.trace.index(bytes(11) + b"\x80", 5000)
        self.file.write_bytes(self.trace[:sync] + b"\0\5" + self.trace[sync:])
        report = sightline_json("doctor", snapshot)
        self.assertEqual([(note["cause"], note["offset"]) for note in report["notes"]],
                         [("overflow", sync)])

    def test_fix_needs_a_directory_of_its_own(self):
        snapshot = self.sound()
        self.assertIn("-o DIR", sightline("doctor", snapshot, "--fix", status=2).stderr)
        self.assertIn("holds the input",
                      sightline("doctor", snapshot, "--fix", "-o", snapshot, status=2).stderr)

    def test_fix_spares_what_the_input_links_to(self):
        snapshot = self.sound()
        self.file.write_bytes(swapped(self.trace, 4))
        link = self.folder / "link.bin"
        link.symlink_to(self.file)
        self.assertIn("holds the input",
                      sightline("doctor", link, "--fix", "-o", snapshot, status=2).stderr)
        self.assertEqual(link.read_bytes(), swapped(self.trace, 4))

    def test_a_fix_quotes_its_path_for_the_shell(self):
        snapshot = self.sound().rename(self.folder / "Ann's $5 capture")
        _, address = images(snapshot)[0]
        edit(snapshot, f"address={address:#x}", f"address={address + 0x1000:#x}")
        self.assert_repaired(snapshot, "image-offset")

"""Published SWO and logic-analyser captures give their known results with no settings."""
import csv
import json
import re
import unittest
from collections import Counter
from itertools import groupby

from support.command import sightline
from support.encoded import decoded_ranges
from support.material import FIELD, REPORTS

CTRACE = FIELD / "cmsis-ctrace-itm"


def elements(capture):
    return [json.loads(line)
            for line in sightline("decode", "--format", "jsonl", capture).stdout.splitlines()]


class Itm(unittest.TestCase):
    def test_streams_without_syncs(self):
        for name, expected in (("itm_only.bin", [6685, 1365, 194]),
                               ("etm_itm_tpiu.bin", [10143, 2078, 289])):
            capture = FIELD / "cortexm-swo-itm" / name
            kinds = Counter(re.findall(r"ITM_(\w+):", sightline("packets", capture).stdout))
            self.assertEqual([kinds["DWT"], kinds["SWIT"], kinds["OVERFLOW"]], expected)
            self.assertIn("OnOffOnOff", sightline("decode", capture, "--channel", 0).stdout)

    def test_captures_decode_to_their_ends(self):
        for name, most_gaps, most_skipped in (("Arm-reset", 1, 100), ("Blinky+Arm", 2, 20),
                                              ("Blinky+Arm-TB", 0, 0)):
            stats = json.loads(sightline("stats", CTRACE / name, "--format", "json").stdout)
            for source in stats["sources"]:
                self.assertLessEqual(source["gaps"], most_gaps)
                self.assertLessEqual(source["unsynced_bytes"], most_skipped)
                self.assertGreater(source["elements"]["itm"], source["bytes"] / 5)

    def test_blinky_agrees_with_its_authors_csv(self):
        """Theirs leaves out what lies before a sync, so it is in two stretches of ours."""
        ours, undated, pc = [], [], None
        for element in elements(CTRACE / "Blinky+Arm"):
            pc = element.get("pc", pc)
            if element.get("type") == "watch-write":
                undated.append((int(pc, 0), int(element["value"], 0)))
            if element.get("type") == "local-time":
                ours += [(write, element["at"]) for write in undated]
                undated = []
        with open(CTRACE / "Blinky+Arm/Blinky+Arm.SWO.csv") as table:
            groups = groupby(csv.DictReader(table), lambda row: bool(row["value"]))
            stretches = [[((int(row["pc"], 0), int(row["value"], 0)), int(row["cycles"]))
                          for row in rows] for has_value, rows in groups if has_value]
        self.assertEqual([len(stretch) for stretch in stretches], [391, 136])
        for theirs in stretches:
            start = [write for write, _ in ours].index(theirs[0][0])
            lead = ours[start][1] - theirs[0][1]
            self.assertEqual([(write, time - lead) for write, time in ours[start:][:len(theirs)]],
                             theirs)

    def test_blinky_has_its_two_faults(self):
        gaps = [(element["reason"], element["offset"])
                for element in elements(CTRACE / "Blinky+Arm") if element["kind"] == "gap"]
        self.assertEqual(gaps, [("malformed-packet", 8195), ("cut-packet", 12286)])


class Pins(unittest.TestCase):
    def test_the_analysers_file_gives_the_packets_of_its_derived_snapshot(self):
        folder = FIELD / "sigrok-lpc1769"
        found, known = ([line.split(None, 1)[1] for line in sightline("packets", capture).stdout
                         .splitlines()] for capture in (folder / "smoothieware.sr", folder))
        self.assertEqual(sum("A_SYNC" in line for line in found), 42)
        self.assertEqual(found, known)

    def test_hsync_before_fsync(self):
        ranges = decoded_ranges(REPORTS / "tpiu-hsync-at-frame-end")
        self.assertEqual(ranges, {0x10: [(0x1000, 0x1008)] * 18})

"""ETMv3 and PTM on real captures: Arm DS-5's decodes, the bug reports, and a Cortex-M3's SWO."""
import json
import lzma
import re
import unittest
from collections import Counter

from support.command import sightline
from support.encoded import decoded_ranges
from support.material import FIELD, REPORTS, SHARED, SNAPSHOTS


def ds5_rows(name):
    text = lzma.decompress((SHARED / "corpus/independent" / f"{name}.txt.xz").read_bytes())
    return [line.split("\t") for line in text.decode().splitlines()]


def records(*words, status=0):
    listing = sightline(*words, "--format", "jsonl", status=status).stdout
    return [json.loads(line) for line in listing.splitlines()]


def executed(*words):
    return [int(record["address"], 0)
            for record in records("decode", "--view", "instructions", *words)
            if record["kind"] == "instruction"]


def packet_texts(*words):
    return [packet["text"] for packet in records("packets", *words)]


def kinds(texts):
    return Counter(text.split()[0] for text in texts)


def addresses(texts):
    return [int(found, 0) for text in texts for found in re.findall(r"Addr=(0x\w{8})", text)]


class Ds5(unittest.TestCase):
    def test_tc2(self):
        for name, count in (("etmv3_0x10", 7205), ("etmv3_0x11", 7471), ("etmv3_0x12", 1947),
                            ("ptmv1_0x13", 9548)):
            with self.subTest(name):
                expected = [int(row[2][2:], 0) for row in ds5_rows(f"TC2/{name}")
                            if row[0] == "Instruction" and row[3] != "0x?"]
                self.assertEqual(len(expected), count)
                self.assertEqual(executed(SNAPSHOTS / "TC2", "--id", name[-4:]), expected)

    def test_ptm_with_a_return_stack(self):
        expected = [int(row[0][2:], 0) for row in ds5_rows("tc2-ptm-rstk-t32/a15_rs")
                    if len(row) > 1 and row[0] and row[1]]
        self.assertEqual(len(expected), 10000)
        self.assertEqual(executed(SNAPSHOTS / "tc2-ptm-rstk-t32")[:10000], expected)

    def test_healthy_captures_lose_only_the_code_that_was_not_dumped(self):
        for name, count in ("TC2", 16), ("tc2-ptm-rstk-t32", 0), ("trace_cov_a15", 0):
            reasons = [element["reason"] for element in records("decode", SNAPSHOTS / name)
                       if element["kind"] == "gap"]
            self.assertEqual(reasons, ["no-code"] * count, name)


class Reports(unittest.TestCase):
    def test_broken_async(self):
        report = REPORTS / "etm3-broken-async"
        self.assertEqual([start for start, _ in decoded_ranges(report)[0x10]],
                         [0x1000, 0x1004, 0x1010, 0x1014])
        self.assertEqual([element["offset"] for element in records("decode", report)
                          if element["kind"] == "gap"], [13])

    def test_ptm_without_sync(self):
        texts = packet_texts("--assume-sync", REPORTS / "ptm-no-sync")
        self.assertEqual(kinds(texts), {"BRANCH_ADDRESS": 118, "ATOM": 43, "WP_UPDATE": 2})
        self.assertEqual(addresses(texts)[:2], [0xFFFF0008, 0xC000F6A0])

    def test_etmv3_without_async(self):
        texts = packet_texts("--assume-sync", REPORTS / "swo-etm3-no-async")
        self.assertEqual(addresses(texts)[:6],
                         [0x80003A8, 0x80003BC, 0x80003B6, 0x80003CE, 0x80003CA, 0x80003CA])


class CortexM3(unittest.TestCase):
    def test_every_packet_and_exception_is_found(self):
        capture = FIELD / "sigrok-lpc1769"
        found = kinds(packet_texts(capture))
        self.assertEqual(found["A_SYNC"], 42)
        self.assertEqual(set(found), {"NOTSYNC", "A_SYNC", "I_SYNC", "P_HDR", "BRANCH_ADDRESS",
                                      "EXCEPTION_EXIT"})
        self.assertEqual(found.total() - found["NOTSYNC"], 32856 - 233)  # less OpenCSD's NOTSYNC
        self.assertEqual(sum(element["kind"] == "exception"
                             for element in records("decode", capture, status=1)), 1049)

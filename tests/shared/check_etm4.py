"""The ETMv4 bug reports give the results in their notes, and a decode matches a Tarmac log."""
import json
import lzma
import re
import unittest

from support.command import sightline
from support.encoded import decoded_ranges
from support.material import REPORTS, SHARED, SNAPSHOTS

FIELDS = {"range": ("start", "end", "taken"), "gap": ("reason", "offset"), "vector": ("address",),
          "exception": ("name", "return_address"), "exception-return": ()}


def decode(report):
    """The elements that the notes speak of, and the messages."""
    done = sightline("decode", "--format", "jsonl", REPORTS / report)
    elements = map(json.loads, done.stdout.splitlines())
    return [(element["kind"], *(element[field] for field in FIELDS[element["kind"]]))
            for element in elements if element["kind"] in FIELDS], done.stderr


class Reports(unittest.TestCase):
    def test_code_without_image(self):
        elements, messages = decode("etm4-code-without-image")
        self.assertEqual(elements, [("range", "0x1008", "0x1010", True), ("gap", "no-code", 36),
                                    ("range", "0x1000", "0x1008", False)])
        self.assertRegex(messages, "0x7f00001000.*0x7f00002040")

    def test_exact_match(self):
        packets = sightline("packets", REPORTS / "etm4-exact-match").stdout
        addresses = [int(address, 0) for address in re.findall(r"Addr=(\w+)", packets)]
        self.assertEqual(addresses[-2:], [0x4D004C, 0x4D00F4])

    def test_exception_target(self):
        self.assertEqual(decode("etm4-exception-target")[0][:3], [
            ("range", "0xffffffff801084a8", "0xffffffff801084b0", False),
            ("exception", "IRQ", "0xffffffff801084b0"), ("vector", "0x801c1480")])

    def test_reserved_header(self):
        elements, messages = decode("etm4-reserved-header")
        self.assertEqual(elements, [("range", "0x1000", "0x1008", True),
                                    ("gap", "reserved-packet", 27),
                                    ("range", "0x1000", "0x1008", False)])
        self.assertIn("0b", messages)

    def test_exception_inside_t32(self):
        self.assertEqual(decode("exception-inside-t32")[0], [
            ("range", "0x1000", "0x1006", False), ("exception", "SysTick", "0x1004"),
            ("vector", "0x2000"), ("range", "0x2000", "0x2004", True)])

    def test_back_to_back_exceptions(self):
        handler = [("exception", "SysTick", "0x1004"), ("vector", "0x2000"),
                   ("range", "0x2000", "0x2004", True), ("exception-return",)]
        self.assertEqual(decode("m-back-to-back-exceptions")[0], [
            ("range", "0x1000", "0x1004", False), *handler, *handler,
            ("range", "0x1004", "0x1008", True)])

    def test_thumb_last_halfword(self):
        self.assertEqual(decode("thumb-last-halfword")[0], [("range", "0x2000", "0x2004", True)])

    def test_unknown_core_name(self):
        elements, messages = decode("unknown-core-name")
        self.assertEqual(elements, [("range", "0x1000", "0x1008", True),
                                    ("range", "0x1000", "0x1008", False)])
        self.assertIn("warning", messages)

    def test_v8m_exception_return(self):
        self.assertEqual(decode("v8m-exception-return-p0")[0], [
            ("range", "0x2000", "0x2004", True), ("exception-return",),
            ("range", "0x1004", "0x1008", True)])


class Tarmac(unittest.TestCase):
    def test_the_decode_is_an_unbroken_stretch_of_the_log(self):
        """The trace covers only part of the run, at EL0 and EL1."""
        path = SHARED / "corpus/independent/002-ack_test_scr/test_TARMAC.xz"
        logged = re.findall(r"^\d+ clk cpu0 I[TS] \(\d+\) (\w+)\S* \w+ O EL[01]",
                            lzma.decompress(path.read_bytes()).decode(), re.MULTILINE)
        (ranges,) = decoded_ranges(SNAPSHOTS / "002-ack_test_scr").values()
        decoded = [f"{address:08x}" for start, end in ranges for address in range(start, end, 4)]
        self.assertEqual(len(decoded), 5146)
        self.assertTrue(" ".join(decoded) in " ".join(logged))

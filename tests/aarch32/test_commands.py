"""MTB rings and ETMv3 data trace, through the command."""
import json
import struct

from support.command import CommandTest, Source, sightline
from support.encoded import decoded_ranges, encode


class MtbRing(CommandTest):
    """A ring of 512 bytes that 100 records were written to, so that the next goes at 288."""

    def setUp(self):
        super().setUp()
        self.snapshot = encode(self.folder / "mtb", "--protocol", "mtb", "--framing", "raw",
                               "--size", 800, "--exception-period", 20)
        (self.dump,) = self.snapshot.glob("trace*.bin")
        records = self.dump.read_bytes()[:800]
        self.ring = records[512:] + records[288:512]
        self.newest = self.ranges(records[288:])

    def ranges(self, dump, *registers):
        self.dump.write_bytes(dump)
        return decoded_ranges(self.snapshot, *(f"--reg=MTB_{each}" for each in registers))[0x10]

    def test_a_wrapped_ring_is_read_from_its_oldest_record(self):
        self.assertGreater(len(self.newest), 50)
        self.assertEqual(self.ranges(self.ring, "POSITION=0x124"), self.newest)

    def test_a_ring_is_found_in_a_larger_dump(self):
        dump = b"\x55" * 1024 + self.ring + b"\x55" * 512
        self.assertEqual(self.ranges(dump, "POSITION=0x524", "MASTER=0x80000005"), self.newest)

    def test_the_pointer_may_lie_beyond_a_dump_of_the_ring_alone(self):
        self.assertEqual(self.ranges(self.ring, "POSITION=0x20000524", "MASTER=5"), self.newest)

    def test_a_ring_that_has_not_wrapped_ends_at_the_pointer(self):
        self.dump.write_bytes(self.ring[:288])
        expected = decoded_ranges(self.snapshot)[0x10]
        self.assertEqual(self.ranges(self.ring, "POSITION=0x120", "MASTER=5"), expected)

    def test_a_bare_dump_needs_only_the_protocol_and_the_pointer(self):
        bare = self.folder / "mtb.bin"
        bare.write_bytes(self.ring)
        rows = sightline("packets", bare, "--protocol", "mtb", "--reg", "MTB_POSITION=0x124",
                         "--format", "jsonl").stdout.splitlines()
        self.assertEqual([json.loads(row)["offset"] for row in rows],
                         [*range(288, 512, 8), *range(0, 288, 8)])

    def test_a_converted_ring_is_not_rotated_again(self):
        self.dump.write_bytes(self.ring)
        converted = self.folder / "converted"
        sightline("convert", self.snapshot, "--reg", "MTB_POSITION=0x124", "-o", converted)
        self.assertEqual(decoded_ranges(converted)[0x10], self.newest)

    def test_a_dump_shorter_than_its_ring_is_refused(self):
        done = sightline("decode", self.snapshot, "--reg", "MTB_POSITION=4", "--reg",
                         "MTB_MASTER=9", status=1)
        self.assertRegex(done.stderr, f"{self.dump.name}.*8192 bytes")


class DataTrace(CommandTest):
    def test_a_transfer_is_listed_after_its_instruction(self):
        trace = bytes.fromhex("000000000080 0821 00100000 84 26 8480808002 2a")
        snapshot = self.snapshot(Source(trace, "ETM3.5", regs={"ETMCR": 0xC}, core="Cortex-R5"),
                                 code={0x1000: struct.pack("<I", 0xE5D11000)})  # LDRB
        self.assertRegex(sightline("decode", snapshot).stdout,
                         "0x1000-0x1004.*\n.*load instruction=0x1000 address=0x20000004 value=0x2a")
        rows = sightline("decode", snapshot, "--format", "jsonl").stdout.splitlines()
        self.assertIn({"trace_id": 16, "kind": "transfer", "type": "load", "instruction": "0x1000",
                       "address": "0x20000004", "value": "0x2a", "size": 1}, map(json.loads, rows))

"""`info`, `packets` and `stats`, and the summary of losses."""
import json

from support.command import CommandTest, Source, sightline, sightline_json
from support.samples import DEMO, LOOP, RESERVED, E, N, address, start_at
from support.wires import itm_text


class Info(CommandTest):
    def test_json_gives_buffers_sources_and_code(self):
        capture = self.snapshot(Source(bytes(40), regs={"TRCCONFIGR": 0x1801}),
                                Source(bytes(7), "PTM1.1", 0x22, {"ETMCR": 1 << 12}, "Cortex-A15"),
                                code=LOOP)
        info = sightline_json("info", capture)
        self.assertEqual([buffer["bytes"] for buffer in info["buffers"]], [40, 7])
        self.assertEqual([(s["trace_id"], s["protocol"], s["features"]) for s in info["sources"]],
                         [(0x10, "ETMv4", ["timestamps", "return-stack"]),
                          (0x22, "PTM", ["cycle-counts"])])
        self.assertEqual(info["sources"][0]["registers"]["TRCCONFIGR"], "0x1801")
        self.assertEqual((info["images"][0]["image"], info["images"][0]["bytes"]),
                         ("code0.bin", 16))

    def test_text_gives_the_same(self):
        text = sightline("info", self.snapshot(Source(bytes(2048)), code=LOOP)).stdout
        for part in "2.0 KiB", "0x10  ETMv4", "Cortex-A53", "TRCCONFIGR=0xc1", "0x1000-0x100f":
            self.assertIn(part, text)


class Packets(CommandTest):
    TRACE = b"\x55" + start_at(0x1000) + E + RESERVED + start_at(0x1000) + N

    def test_packets_hold_every_byte_at_its_offset(self):
        done = sightline("packets", self.snapshot(Source(self.TRACE)), "--format", "jsonl")
        seen = b""
        for packet in map(json.loads, done.stdout.splitlines()):
            self.assertEqual(packet["offset"], len(seen))
            seen += bytes.fromhex(packet["bytes"])
        self.assertEqual(seen, self.TRACE)
        self.assertIn("1 packet is reserved", done.stderr)

    def test_text_has_offset_id_bytes_and_meaning(self):
        text = sightline("packets", self.snapshot(Source(self.TRACE))).stdout
        self.assertRegex(text, r"\n25 +0x10  f7 +I_ATOM_F1 .*E\n")

    def test_bytes_before_a_sync_are_one_row(self):
        text = sightline("packets", self.snapshot(Source(E * 999 + start_at(0x1000)))).stdout
        self.assertRegex(text, r"^0 +0x10  (f7 ){16}\.\.\. \(999 bytes\) .*\n999 .*ASYNC")

    def test_one_of_two_sources_with_the_same_id(self):
        capture = self.snapshot(Source(start_at(0x1000) + E), Source(start_at(0x1000) + N))
        for choice in ("--source", "source1"), ("--cpu", 1):
            text = sightline("packets", capture, *choice).stdout
            self.assertEqual([line[-1] for line in text.splitlines() if "I_ATOM" in line], ["N"])

    def test_no_sync_fails(self):
        done = sightline("packets", self.snapshot(Source(E * 50)), status=1)
        self.assertIn("no sync packet in 50 bytes", done.stderr)


class Stats(CommandTest):
    def test_counts_equal_the_truth_and_nothing_is_said_of_losses(self):
        truth = json.loads((DEMO / "truth.json").read_text())["trace_ids"]["0x10"]
        source, = sightline_json("stats", DEMO)["sources"]
        self.assertEqual(
            [source[key] for key in ("trace_id", "protocol", "instructions", "ranges", "gaps")],
            [0x10, "ETMv4", truth["instructions"], truth["ranges"], 0])
        table = sightline("stats", DEMO)
        self.assertRegex(table.stdout, rf"0x10 +ETMv4 +[\d,]+ +{truth['instructions']:,} ")
        self.assertEqual(table.stderr, "")

    def test_the_table_adds_sources_up(self):
        capture = self.snapshot(Source(start_at(0x1000) + E * 2),
                                Source(start_at(0x1000) + E * 3, trace_id=0x12), code=LOOP)
        self.assertRegex(sightline("stats", capture).stdout, r"\nTotal +53 +10 +5 +0\n")


class Losses(CommandTest):
    def test_nothing_decoded_says_why(self):
        for trace, code, why in [(b"", LOOP, "no trace"), (E * 50, LOOP, "no sync packet"),
                                 (start_at(0x1000) + E, {}, "no binaries"),
                                 (start_at(0x1000) + RESERVED, LOOP, "nothing could be decoded")]:
            for command in "stats", "decode":
                with self.subTest(why=why, command=command):
                    done = sightline(command, self.snapshot(Source(trace), code=code), status=1)
                    self.assertIn(why, done.stderr.splitlines()[-1])

    def test_a_profile_of_software_trace_says_why_it_is_empty(self):
        capture = self.snapshot(Source(itm_text(b"Hi"), "ITM"))
        self.assertIn("no instruction trace", sightline("profile", capture).stderr)

    def test_a_bad_packet_is_one_line_with_source_offset_bytes_and_reason(self):
        trace = start_at(0x1000) + E + RESERVED + E + start_at(0x1000) + N
        done = sightline("decode", self.snapshot(Source(trace), code=LOOP))
        gap = "gap reserved-packet offset=25 bytes=[0b]: reserved packet header"
        self.assertEqual([line for line in done.stdout.splitlines() if "gap" in line],
                         [f"0x10  {gap}"])
        self.assertIn(f"ID 0x10: {gap}", done.stderr)
        self.assertNotIn("doctor", done.stderr)

    def test_many_gaps_are_summed_up_by_reason(self):
        trace = (start_at(0x1000) + E + RESERVED + E * 9) * 100
        lines = sightline("stats", self.snapshot(Source(trace), code=LOOP)).stderr.splitlines()
        self.assertLess(len(lines), 8)
        self.assertIn("sightline: ID 0x10: in all, 100 reserved-packet", lines)
        self.assertIn("sightline doctor", lines[-1])

    def test_missing_code_is_summed_up_by_region(self):
        away = b"".join(address(0x7F0000 + 16 * i) + E * 2 for i in range(200))
        trace = start_at(0x1008) + E + away + address(0x9000000) + E + address(0x1000) + N
        capture = self.snapshot(Source(trace), code=LOOP)
        done = sightline("decode", capture)
        self.assertEqual(done.stdout.count("gap no-code"), 1)
        self.assertIn("from 0x7f0000 to 0x7f0c70: reached 200 times, losing 400", done.stderr)
        self.assertIn("no code at 0x9000000: reached 1 time,", done.stderr)
        self.assertEqual([(region["first"], region["lost_branches"])
                          for region in sightline_json("stats", capture)["missing_code"]],
                         [("0x7f0000", 400), ("0x9000000", 1)])

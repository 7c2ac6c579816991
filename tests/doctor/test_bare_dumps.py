"""Dumps with no settings, and recovery in ordinary commands."""
import itertools
import random
import re

from support.accidents import AccidentTest, image_options, instructions, swapped
from support.command import sightline, sightline_json
from support.encoded import decoded_ranges


def hexdump(data):
    lines, previous = [], None
    for at in range(0, len(data), 16):
        row = data[at:at + 16]
        if row != previous:
            text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
            lines.append(f"{at:08x}  {row[:8].hex(' '):23}  {row[8:].hex(' '):23}  |{text}|")
        elif lines[-1] != "*":
            lines.append("*")
        previous = row
    return lines + [f"{len(data):08x}"]


def xxd(data):
    return [f"{at:08x}: {data[at:at + 16].hex(' ', -2):39}  {'ab cd' * 3}"
            for at in range(0, len(data), 16)]


class Inference(AccidentTest):
    def inferred(self, dump, *options):
        return re.findall("inferred: (.*)", sightline("info", dump, *options).stderr)[0].split()

    def test_settings_are_inferred_and_can_be_pasted_back(self):
        for protocol, features, framing in (("etm4", "context-ids,return-stack", "coresight"),
                                            ("etm4", "speculation,cycles", "tpiu"),
                                            ("ete", "source-address,q,waits", "raw"),
                                            ("ptm", "cycles,context-ids,timestamps", "dstream"),
                                            ("ptm", "return-stack,barriers", "coresight"),
                                            ("etm3", "cycles,context-ids", "coresight"),
                                            ("etm3", "data", "raw")):
            with self.subTest(f"{protocol} {features}"):
                snapshot = self.sound("--protocol", protocol, "--features", features,
                                      "--framing", framing, "--size", 12000)
                dump, code = self.bare(self.trace), image_options(snapshot)
                options = self.inferred(dump, *code)
                self.assertEqual(options[:2], ["--framing", framing])
                self.assertEqual(instructions(dump, *code), self.expected, options)
                pasted = sightline("stats", dump, *code, *options)
                self.assertEqual(pasted.stdout, sightline("stats", dump, *code).stdout)
                self.assertNotIn("inferred", pasted.stderr)

    def test_the_protocol_is_inferred_without_code(self):
        for protocol in "etm3", "ptm", "etm4", "stm", "itm":
            self.sound("--protocol", protocol, "--size", 8000)
            options = self.inferred(self.bare(self.trace))
            self.assertEqual(options[options.index("--protocol") + 1], protocol)

    def test_sources_may_differ(self):
        self.sound("--protocol", "etm3", "--size", 8000)
        first = self.trace
        self.sound("--protocol", "ptm", "--features", "cycles", "--cores", 2, "--size", 8000)
        second = bytearray(self.trace)
        for at in range(0, len(second), 2):
            second[at] += 4 * (second[at] in (0x21, 0x23))  # IDs 0x10 and 0x11 move up by two
        dump = self.bare(first + second)
        options = self.inferred(dump)
        self.assertIn("etm3,0x12:ptm,0x13:ptm", options)
        self.assertEqual(sightline("packets", dump, *options).stdout,
                         sightline("packets", dump).stdout)

    def test_alignment_and_byte_order_are_inferred(self):
        code = image_options(self.sound())
        for trace, option in ((b"12345" + self.trace, "--frame-offset 5"),
                              (swapped(self.trace, 4), "--swap-bytes 4")):
            dump = self.bare(trace)
            self.assertIn(option, " ".join(self.inferred(dump, *code)))
            self.assertEqual(instructions(dump, *code), self.expected)

    def test_lost_bytes_make_up_no_settings(self):
        rng = random.Random(4)
        for protocol in "etm4", "ptm", "etm3":
            with self.subTest(protocol):
                self.sound("--protocol", protocol, "--cores", 2, "--size", 40000)
                torn = bytearray(self.trace)
                for place in range(2500, len(torn) - 3000, 6000):
                    del torn[place:place + rng.randrange(1, 16)]
                self.assertEqual(self.inferred(self.bare(torn)),
                                 self.inferred(self.bare(self.trace)))

    def test_frequent_losses_make_up_no_sources_and_are_mentioned(self):
        rng = random.Random(5)
        for protocol in "etm4", "ptm", "etm3":
            with self.subTest(protocol):
                snapshot = self.sound("--protocol", protocol, "--cores", 2, "--size", 30000)
                torn = bytearray(self.trace)
                for place in range(700, len(torn) - 700, 1300):
                    del torn[place:place + rng.randrange(1, 16)]
                messages = sightline("info", self.bare(torn)).stderr
                self.assertIn("--id 0x10,0x11 --protocol", messages)
                self.assertIn("check what was inferred", messages)
                self.assertNotIn("lost bytes", sightline("info", self.bare(self.trace)).stderr)
                self.file.write_bytes(torn)
                self.assertNotIn("wrong-trace-id", sightline("doctor", snapshot, status=1).stdout)

    def expect_no_change(self, losses, *options):
        """Each loss is a place, and how many bytes go there."""
        self.sound(*options)
        torn = bytearray(self.trace)
        for place, count in sorted(losses, reverse=True):
            del torn[place:place + count]
        self.assertEqual(self.inferred(self.bare(torn)), self.inferred(self.bare(self.trace)))

    def test_losses_from_a_port_make_up_no_sources(self):
        for framing, protocol, count in itertools.product(("tpiu", "dstream"), ("ptm", "itm"),
                                                          (1, 9, 201)):
            with self.subTest(f"{framing} {protocol} {count}"):
                self.expect_no_change([(9000, count), (30000, count)], "--framing", framing,
                                      "--protocol", protocol, "--cores", 2)

    def test_footers_that_pass_for_frames_make_up_no_sources(self):
        self.expect_no_change([(20000, 3), (90000, 9)], "--framing", "dstream", "--protocol", "stm",
                              "--cores", 4, "--size", 60000)

    def test_an_early_loss_does_not_move_the_first_frame(self):
        for protocol, seed in itertools.product(("etm4", "ptm"), range(2)):
            with self.subTest(f"{protocol} {seed}"):
                self.expect_no_change([(700, 5), (3000, 5), (5000, 5)], "--protocol", protocol,
                                      "--seed", seed, "--features", "cycles,context-ids",
                                      "--cores", 2, "--sync-period", 512)

    def test_losses_without_frames_make_up_no_settings(self):
        for seed in range(4):
            with self.subTest(seed):
                self.expect_no_change([(place, 3) for place in range(900, 23000, 1100)],
                                      "--framing", "raw", "--seed", seed, "--sync-period", 512)

    def test_cycle_accurate_data_trace_is_not_taken_for_frames(self):
        self.sound("--protocol", "etm3", "--features", "cycles,data", "--framing", "raw",
                   "--seed", 332597596, "--machine", "aarch32", "--sync-period", 4096)
        self.assertEqual(self.inferred(self.bare(self.trace))[:4],
                         ["--framing", "raw", "--protocol", "etm3"])

    def test_stated_settings_win(self):
        code = image_options(self.sound("--protocol", "ptm", "--features", "return-stack"))
        dump = self.bare(self.trace)
        self.assertLess(instructions(dump, *code, "--reg", "ETMCR=0"), self.expected)
        stated = sightline_json("info", dump, "--protocol", "etm3", "--framing", "raw")
        self.assertIn("ETMv3", str(stated))
        self.assertNotIn("coresight", str(stated))

    def test_noise_is_refused(self):
        done = sightline("decode", self.bare(random.Random(2).randbytes(4096)), status=1)
        self.assertIn("could not infer", done.stderr)

    def test_hex_text_reads_like_the_bytes(self):
        self.sound("--size", 2000)
        trace = self.trace + bytes(100)
        expected = sightline("packets", self.bare(trace)).stdout
        for lines in hexdump(trace), xxd(trace), [line.upper() for line in xxd(trace)]:
            for text in ("\n".join(lines),
                         "\ufeff$ dump etb.bin\r\n" + "".join(f"> {line}\r\n" for line in lines)):
                self.assertEqual(sightline("packets", self.bare(text.encode())).stdout, expected)

    def test_a_star_in_hex_text_stands_for_at_most_a_gibibyte(self):
        text = "00000000  01 41 01  |.A.|\n*\n{:08x}\n"
        self.assertEqual(*(sightline("packets", self.bare(dump), "--protocol", "itm", "--framing",
                                     "raw").stdout
                           for dump in (text.format(30000).encode(), b"\x01A\x01" * 10000)))
        done = sightline("packets", self.bare(text.format(2 ** 30 + 4).encode()), status=1)
        self.assertIn("dump.bin:3: lines with * stand for more than 1 GiB", done.stderr)

    def test_hex_text_that_lost_a_line_is_refused(self):
        self.sound("--size", 2000)
        lines = xxd(self.trace)
        done = sightline("packets", self.bare("\n".join(lines[:5] + lines[6:]).encode()), status=1)
        self.assertIn("dump.bin:6: the offset is 0x60 where 0x50 was due", done.stderr)


class Recovery(AccidentTest):
    def test_frames_are_found_again_after_lost_bytes(self):
        rng = random.Random(3)
        for protocol in "etm4", "ptm", "etm3":
            snapshot = self.sound("--protocol", protocol)
            (true,) = decoded_ranges(snapshot).values()
            for count in rng.choice([1, 7, 13]), rng.choice([2, 8, 12]):
                with self.subTest(f"{protocol} {count}"):
                    first, second = rng.randrange(4000, 9000), rng.randrange(14000, 19000)
                    self.file.write_bytes(self.trace[:first] + self.trace[first + count:second]
                                          + self.trace[second + 3:])
                    (source,) = sightline_json("stats", snapshot)["sources"]
                    self.assertEqual(source["gap_reasons"].get("bad-frame"), 2)
                    (ranges,) = decoded_ranges(snapshot).values()
                    self.assertGreater(len(ranges), len(true) * 0.85)
                    self.assertEqual(ranges[-1000:], true[-1000:])
                    self.assertLessEqual(set(ranges), set(true))

    def test_losses_that_add_up_to_a_frame_are_found_in_a_bare_dump(self):
        code = image_options(self.sound())
        dump = self.bare(self.trace[:6000] + self.trace[6005:15000] + self.trace[15011:20480])
        (source,) = sightline_json("stats", dump, *code)["sources"]
        self.assertEqual(source["gap_reasons"].get("bad-frame"), 2)

    def test_most_seams_give_a_gap(self):
        snapshot, gaps = self.sound(), []
        for place in range(4000, 12000, 800):
            self.file.write_bytes(self.trace[:place] + self.trace[14400:])
            gaps.append(sightline_json("stats", snapshot)["sources"][0]["gaps"])
        self.assertLessEqual(gaps.count(0), 3, gaps)

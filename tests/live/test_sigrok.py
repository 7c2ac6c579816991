"""Logic-analyser files decode to what the bytes on their pins do."""
import random
import re
import zipfile

from support import wires
from support.command import CommandTest, sightline
from support.encoded import encode

RAW_ITM = "--protocol", "itm", "--framing", "raw"


def packets(path, *options):
    """Without their offsets, and the notes."""
    done = sightline("packets", path, *options)
    return [line.split(None, 1)[1] for line in done.stdout.splitlines()], done.stderr


class Sigrok(CommandTest):
    def trace(self, *options):
        path = encode(self.folder / "encoded", "--size", 1500, "--sync-period", 500,
                      *options) / "trace_0.bin"
        return path.read_bytes(), packets(path)[0]

    def sr(self, pins, **how):
        return wires.write_sigrok(self.folder / "pins.sr", pins, **how)

    def test_uart_and_manchester_at_any_rate_beside_other_signals(self):
        data, expected = self.trace("--protocol", "itm", "--framing", "raw")
        noise = random.Random(1)
        for code, samples in [("uart", 3), ("uart", 3.37), ("uart", 12), ("manchester", 6),
                              ("manchester", 9.3)]:
            with self.subTest(code=code, samples=samples):
                swo = getattr(wires, code)(data, samples)
                clock = wires.sampled([0, 1] * (len(swo) // 8), 4)
                chatter = [level % 2 for level in range(300) for _ in range(noise.randint(1, 90))]
                found, notes = packets(self.sr({0: clock, 2: chatter, 9: swo}))
                self.assertEqual(found, expected)
                baud = int(re.search(rf"--wire {code} --pins D9 --baud (\d+)", notes)[1])
                self.assertAlmostEqual(baud * samples / 24e6, 1, delta=0.02)

    def test_frames_on_swo_are_aligned(self):
        data, expected = self.trace("--protocol", "etm3", "--machine", "m")
        found, notes = packets(self.sr({1: wires.uart(b"\x12\x00\x44" + data, 4)}))
        self.assertEqual(found, expected)
        self.assertIn("--frame-offset 3", notes)

    def test_parallel_ports_from_either_clock_edge(self):
        data, expected = self.trace("--protocol", "etm4", "--framing", "tpiu")
        for width, order, centred in [(1, [4, 2], True), (2, [0, 5, 3], False),
                                      (4, [7, 0, 1, 2, 3], True), (4, [0, 4, 3, 2, 1], True),
                                      (4, [2, 1, 5, 0, 3], False)]:
            with self.subTest(order=order):
                signals = wires.parallel(b"\x12\x34" + data + wires.FSYNC, width, centred)
                found, notes = packets(self.sr({pin: levels[4:]
                                                for pin, levels in zip(order, signals)}))
                self.assertIn(f"--pins {','.join(f'D{pin}' for pin in order[1:])} "
                              f"--clock-pin D{order[0]}", notes)
                self.assertEqual(found, expected)

    def test_a_port_that_idles_at_first_beside_a_pin_that_is_mostly_high(self):
        data, expected = self.trace("--protocol", "etm4", "--framing", "tpiu")
        for width, idle in (1, 0), (4, 8190):
            signals = wires.parallel(wires.FSYNC * idle + data + wires.FSYNC, width)
            chatter = [at % 9001 > 20 for at in range(len(signals[0]))]
            found, _ = packets(self.sr(dict(enumerate([chatter, *signals]))))
            self.assertEqual(found, expected)

    def test_signals_spelt_out(self):
        # 0x01 0x41, least significant bit first.
        uart = "11" "0" "10000000" "1" "0" "10000010" "1" "1"
        manchester = "0000" "10" "1001010101010101" "1001010101011001" "0000"
        for code, levels, baud in ("uart", uart, "6M"), ("manchester", manchester, "3M"):
            path = self.sr({0: wires.sampled(list(map(int, levels)), 4)}, names={0: "SWO"})
            done = sightline("decode", path, "--wire", code, "--pins", "swo", "--baud", baud,
                             "--channel", 0, *RAW_ITM)
            self.assertEqual((done.stdout, done.stderr), ("A", ""))

    def test_a_four_bit_port_sends_the_low_nibble_first(self):
        # FSYNC, ID 1, 0x01, then 0x41 behind a delayed ID 0, padding, and the auxiliary bits.
        nibbles = [int(digit, 16) for digit in "fffffff7" "30" "10" "10" "14" + "0" * 22 + "20"]
        pins = {pin: wires.sampled([n >> pin & 1 for n in nibbles], 2) for pin in range(4)}
        pins[4] = [(at + 1) // 2 % 2 for at in range(len(pins[0]))]
        listing = sightline("packets", self.sr(pins), "--pins", "0,1,2,3", "--clock-pin", 4,
                            "--protocol", "itm", "--id", 1).stdout
        self.assertRegex(listing, r"01 41 +ITM_SWIT")

    def test_damage_is_reported_and_the_rest_is_kept(self):
        levels = wires.uart(wires.itm_text(b"the quick brown fox " * 40), 4)
        levels[12 + 9 * 4:12 + 10 * 4 - 1] = [0] * 3  # the first stop bit
        whole = self.sr({0: levels})
        cut = self.folder / "cut.sr"
        with zipfile.ZipFile(whole) as source, zipfile.ZipFile(cut, "w") as target:
            for name in set(source.namelist()) - {"logic-1-9"}:
                target.writestr(name, source.read(name))
        done = sightline("decode", cut, "--channel", 0, *RAW_ITM)
        self.assertIn("the quick brown fox " * 15, done.stdout)
        self.assertIn("chunk 9 of the samples is missing", done.stderr)
        self.assertIn("first at sample 12", done.stderr)

    def test_refusals_name_the_cause(self):
        path = self.sr({0: [0] * 50 + [1] * 50})
        self.assertIn("found no UART", sightline("stats", path, status=1).stderr)
        for options, cause in [(["--pins", "SWO"], "no pin is called 'SWO'"),
                               (["--pins", "0,1,2"], "1, 2 or 4"), (["--baud", "20M"], "too low"),
                               (["--baud", "fast"], "bits a second"),
                               (["--wire", "uart", "--clock-pin", 1], "has one pin")]:
            self.assertIn(cause, sightline("stats", path, *options, status=2).stderr)
        path.write_bytes(path.read_bytes()[:-30])
        self.assertIn("damaged or cut short", sightline("stats", path, status=1).stderr)
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("notes.txt", "")
        self.assertIn("without sigrok's metadata", sightline("stats", path, status=1).stderr)

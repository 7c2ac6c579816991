"""`decode --channel` prints what the target wrote."""
from support.command import CommandTest, Source, sightline
from support.wires import itm_text

STM_START = "f" * 21 + "0" "f003"


def stm(nibbles):
    digits = (STM_START + nibbles).replace(" ", "")
    return bytes.fromhex((digits + "0" * (len(digits) % 2))[::-1])[::-1]


class Channel(CommandTest):
    def text(self, kind, trace, channel):
        snapshot = self.snapshot(Source(trace, kind))
        with open(self.folder / "out", "w+b") as out:
            sightline("decode", snapshot, "--channel", channel, stdout=out)
            out.seek(0)
            return out.read().decode()

    def test_ports_are_kept_apart_and_wide_writes_are_text_too(self):
        trace = itm_text(b"He") + itm_text(b"no", 1) + b"\x03llo,\x02 w\x03!\n\0\0"
        self.assertEqual(self.text("ITM", trace, 0), "Hello, w!\n")
        self.assertEqual(self.text("ITM", trace, 1), "no")

    def test_control_characters_stay_text(self):
        trace = itm_text("é\tok\r\n\x1b[2Jgone\rover".encode() + b"\xff")
        self.assertEqual(self.text("ITM", trace, 0), "é\tok\r\n\\x1b[2Jgone\\x0dover\\xff")

    def test_stm_masters_can_be_told_apart(self):
        trace = stm("141 307 56948 142 307 421 308 43f")
        self.assertEqual(self.text("STM", trace, 7), "Hi!")
        self.assertEqual(self.text("STM", trace, "0x41:7"), "Hi")

    def test_an_unused_channel_and_wrong_usage_are_explained(self):
        snapshot = self.snapshot(Source(itm_text(b"x"), "ITM"))
        self.assertIn("nothing was written", sightline("decode", snapshot, "--channel", 5).stderr)
        sightline("decode", snapshot, "--channel", "1:", status=2)
        sightline("decode", snapshot, "--channel", 0, "--format", "csv", status=2)

"""Losses that the frames reveal are gaps, and the trace after them waits for a sync."""
import json

from support.command import CommandTest, Source, sightline
from support.loops import SYNC, TAKEN, framed, loop, visit

FSYNC = b"\xff\xff\xff\x7f"
BURST = framed(SYNC + visit(0x1000))


class Losses(CommandTest):
    def story(self, buffer, framing):
        snapshot = self.snapshot(Source(buffer, format="coresight"), code={0x1000: loop(2)})
        rows = sightline("decode", "--format", "jsonl", "--framing", framing, snapshot).stdout
        return [row.get("reason", "range") for row in map(json.loads, rows.splitlines())
                if row["kind"] in ("range", "gap")]

    def test_a_barrier(self):
        buffer = BURST + FSYNC * 4 + framed(TAKEN) + BURST
        self.assertEqual(self.story(buffer, "coresight"), ["range", "barrier", "range"])

    def test_a_frame_cut_short_on_a_port(self):
        buffer = FSYNC + BURST + BURST[:5] + FSYNC + framed(TAKEN) + BURST
        self.assertEqual(self.story(buffer, "tpiu"), ["range", "bad-frame", "range"])

"""Streams that stall, carry noise, lose bytes or gain a source."""
import re
import time
from subprocess import PIPE

from support import loops, wires
from support.command import CommandTest, sightline
from support.encoded import encode
from support.live import Running


def rows_of(text, trace_id):
    return [row for row in text.splitlines() if f"{trace_id:#04x}" in row.split()[:2]]


class Troubles(CommandTest):
    def trace(self, size, *options):
        folder = encode(self.folder / "encoded", "--size", size, "--sync-period", 1000, *options)
        return (folder / "trace_0.bin").read_bytes()

    def compare(self, commands, first, rest):
        """For each command, its output live and from a file. Decoding starts before `rest`."""
        (path := self.folder / "whole").write_bytes(first + rest)
        runs = [Running(self, *words, "-", stdin=PIPE) for words in commands]
        for running in runs:
            running.process.stdin.write(first)
        for words, running in zip(commands, runs):
            running.wait_for("inferred")
            yield running.finish(rest)[0], sightline(*words, path).stdout

    def test_noise_and_a_stall_are_reported(self):
        running = Running(self, "stats", "-", stdin=PIPE)
        running.process.stdin.write(b"\x04\x84" * 4)
        running.wait_for("no trace recognised")
        running.wait_for("stalled")

    def test_no_frame_is_decoded_out_of_step_after_lost_bytes(self):
        data = self.trace(60000, "--protocol", "etm4")
        sound = {row.split(None, 1)[1] for row in
                 sightline("packets", self.folder / "encoded/trace_0.bin").stdout.splitlines()}
        first, rest = data[:9000] + data[9003:20000], data[20000:30000] + data[30005:]
        for live, filed in self.compare([["packets"]], first, rest):
            rows = live.splitlines()
            wrong = [row for row in rows if row.split(None, 1)[1] not in sound]
            self.assertLessEqual(len(wrong), 6, wrong)  # what each cut leaves, and the resyncs
            self.assertGreater(len(rows), len(filed.splitlines()) * 0.95)
            self.assertEqual(rows[-2000:], filed.splitlines()[-2000:])

    def test_a_trace_id_that_begins_late_is_decoded_from_its_first_byte(self):
        first = loops.framed(wires.itm_text(b"hello, world\n" * 100), 1)
        late = self.trace(20000, "--protocol", "etm4", "--cores", 2)
        text = loops.framed(wires.itm_text(b"and another\n" * 30, port=3), 2)
        commands = (["packets"], ["decode"], ["stats"], ["decode", "--channel", 3], ["timeline"],
                    ["decode", "--calls"])
        packets, rows, stats, channel, *_ = self.compare(commands, first, late + text)
        for trace_id in 0x01, 0x02, 0x10, 0x11:
            for live, filed in packets, rows, stats:
                self.assertTrue(rows_of(live, trace_id), (trace_id, live[:500]))
                self.assertEqual(rows_of(live, trace_id), rows_of(filed, trace_id))
        self.assertEqual(channel[0], "and another\n" * 30)

    def test_callgrind_of_a_stream_merges_its_sources_by_time(self):
        trace = self.trace(100_000, "--cores", 3, "--processes", 2,
                           "--features", "timestamps,context-ids")
        cpu = (self.folder / "encoded/cpu_0.ini").read_text()
        images = [f"--image={self.folder}/encoded/{name}@{at}"
                  for name, at in re.findall(r"file *= *(\S+)\naddress *= *(\S+)", cpu)]
        words = "profile", "--format", "callgrind", "--reg", "TRCCONFIGR=0x8c1", *images
        (path := self.folder / "whole").write_bytes(trace)
        running = Running(self, *words, "-", stdin=PIPE)
        running.process.stdin.write(trace[:200_000])
        time.sleep(0.5)  # a pipe that ends at once is read as a file anyway
        self.assertTrue(running.finish(trace[200_000:])[0] == sightline(*words, path).stdout)

    def test_a_late_source_is_printed_while_the_stream_stays_open(self):
        running = Running(self, "decode", "--channel", 0, "-", stdin=PIPE)
        for tag, text in (1, "first\n"), (2, "second\n"):
            running.process.stdin.write(wires.oflow_frame(tag, wires.itm_text(text.encode() * 99)))
            running.wait_for(text * 99)
        self.assertIn("0x02 has begun, and is decoded as ITM", running.interrupt()[1])

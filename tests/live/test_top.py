"""The refreshing view of the hottest functions."""
import fcntl
import os
import select
import subprocess
import termios

from support import loops, wires
from support.command import CommandTest, command_line, sightline
from support.elf_file import write_elf
from support.live import PATIENCE, RAW_ITM, Running
from support.samples import DEMO


class Top(CommandTest):
    def test_top_refreshes_and_ends_with_the_profile(self):
        trace = next(DEMO.glob("trace*.bin"))
        image = "--image", DEMO / "primes"
        running = Running(self, "top", "-", "--interval", 50, *image, stdin=subprocess.PIPE)
        running.process.stdin.write(trace.read_bytes())
        running.wait_for("Recent")
        last_table = running.interrupt()[0].split("\n\n")[-1]
        self.assertEqual(last_table, sightline("top", trace, *image).stdout)
        count, _, _, function = sightline("profile", DEMO).stdout.splitlines()[1].split()
        self.assertEqual(last_table.splitlines()[2].split()[1:3], [count, function])

    def test_top_redraws_a_terminal_and_will_not_read_trace_from_its_own(self):
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        with subprocess.Popen(command_line(["top", "-", "--interval", 1, *RAW_ITM]),
                              stdin=subprocess.PIPE, stdout=terminal, bufsize=0) as top:
            top.stdin.write(b"\x15\x00")
            shown = b""
            while shown.count(b"\x1b[H\x1b[J") < 2 and select.select([screen], [], [], PATIENCE)[0]:
                shown += os.read(screen, 4096)
        self.assertRegex(shown, rb"Recent .*\r\n.*asleep")
        done = sightline("stats", "-", status=2, stdin=terminal, start_new_session=True,
                         preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        self.assertIn("is this terminal", done.stderr)

    def test_top_counts_pc_samples(self):
        path = self.folder / "samples.bin"
        path.write_bytes(b"\x17\x04\x02\x00\x08" * 3 + b"\x15\x00" + wires.itm_text(b"x"))
        rows = [line.split()[:3] for line in sightline("top", path, *RAW_ITM).stdout.splitlines()]
        self.assertEqual(rows[2:], [["75.0%", "3", "0x8000204-0x8000206"],
                                    ["25.0%", "1", "(asleep)"]])
        path.write_bytes(wires.itm_text(b"x"))
        self.assertIn("no PC samples", sightline("top", path, *RAW_ITM, status=1).stderr)

    def test_instructions_that_begin_late_replace_samples(self):
        image = write_elf(self.folder / "program", loops.loop(4), 0x1000, symbols={"spin": 0})
        running = Running(self, "top", "-", "--interval", 1, "--image", image, "--protocol",
                          "itm,2:etm4", stdin=subprocess.PIPE)
        running.process.stdin.write(wires.oflow_frame(1, b"\x15\x00" * 300))
        running.wait_for("asleep")
        out = running.finish(wires.oflow_frame(2, loops.SYNC + loops.visit(0x1000, 3)))[0]
        last_table = out.split("\n\n")[-1]
        self.assertRegex(last_table, r"100.0% +12 +spin")
        self.assertNotIn("asleep", last_table)

    def test_recent_shares_stay_with_their_functions_when_another_image_starts(self):
        images = []
        for name, start in ("first", 0x1000), ("earlier-by-name", 0x8000):
            dump = self.folder / name
            dump.write_bytes(loops.loop(4) + name.encode())
            images += "--image", f"{dump}@{start:#x}"
        running = Running(self, "top", "-", "--interval", 1, "--protocol", "etm4", "--framing",
                          "raw", *images, stdin=subprocess.PIPE)
        running.process.stdin.write(loops.SYNC + loops.visit(0x1000, 300))
        running.wait_for(" 1,200 ")
        running.process.stdin.write(loops.visit(0x8000, 100))
        running.wait_for(" 25.0% ")
        self.assertRegex(running.finish()[0], r"100.0% +25.0% +400 .*\n +- +75.0% +1,200 ")

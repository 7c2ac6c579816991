"""Trace that arrives through a pipe, a pseudo-terminal or a socket decodes as its file does."""
import fcntl
import os
import select
import signal
import socket
import subprocess
import termios
import threading
import time
from pathlib import Path

from support import wires
from support.command import CommandTest, command_line, sightline
from support.encoded import encode

DEMO = Path(__file__).parents[2] / "demo"
RAW_ITM = "--protocol", "itm", "--framing", "raw"
PATIENCE = 60


class Running:
    """The command, with its output gathered as it comes."""

    def __init__(self, test, *words, **how):
        self.process = subprocess.Popen(command_line(words), stdout=subprocess.PIPE, bufsize=0,
                                        stderr=subprocess.PIPE, **how)
        self.text = {self.process.stdout: b"", self.process.stderr: b""}
        test.addCleanup(self.process.__exit__, None, None, None)
        test.addCleanup(self.process.kill)

    def wait_for(self, wanted):
        deadline = time.monotonic() + PATIENCE
        while not any(wanted.encode() in text for text in self.text.values()):
            ready = select.select(list(self.text), [], [], PATIENCE)[0]
            pieces = {pipe: pipe.read(1 << 16) for pipe in ready}
            if time.monotonic() > deadline or not any(pieces.values()):
                raise AssertionError(f"{wanted!r} never came: {self.text.values()}")
            for pipe, piece in pieces.items():
                self.text[pipe] += piece

    def finish(self, rest=None):
        ends = self.process.communicate(rest, timeout=PATIENCE)
        out, notes = ((text + end).decode() for text, end in zip(self.text.values(), ends))
        assert self.process.returncode == 0, notes
        return out, notes

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        self.process.stdin, held_open = None, self.process.stdin
        try:
            return self.finish()
        finally:
            self.process.stdin = held_open


def send_in_background(write, data):
    def send():
        at = 0
        while at < len(data):
            at += write(data[at:at + 999])

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    return thread


class Streams(CommandTest):
    def trace(self, *options):
        path = encode(self.folder / "encoded", "--size", 30000, "--sync-period", 1000,
                      *options) / "trace_0.bin"
        return path, path.read_bytes()

    def connect(self, *words):
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(PATIENCE)
            running = Running(self, *words, f"tcp:127.0.0.1:{server.getsockname()[1]}")
            connection = server.accept()[0]
        self.addCleanup(connection.close)
        return running, connection

    def test_a_pipe_joined_in_the_middle_of_a_frame(self):
        path, data = self.trace("--protocol", "etm4")
        path.write_bytes(data := data[1003:])
        running = Running(self, "packets", "-", stdin=subprocess.PIPE)
        running.process.stdin.write(data[:20001])
        running.wait_for("I_ASYNC")
        self.assertEqual(running.finish(data[20001:])[0], sightline("packets", path).stdout)

    def test_a_stall_is_reported_and_frames_are_realigned_after_lost_bytes(self):
        path, data = self.trace("--protocol", "etm4")
        running = Running(self, "packets", "-", stdin=subprocess.PIPE)
        running.process.stdin.write(data[:10000])
        running.wait_for("I_ASYNC")
        running.process.stdin.write(data[10005:20000])
        running.wait_for("stalled")
        rows, expected = ([line.split(None, 1) for line in text.splitlines()[-2000:]] for text in
                          (running.finish(data[20000:])[0], sightline("packets", path).stdout))
        self.assertEqual([[str(int(offset) + 5), rest] for offset, rest in rows], expected)

    def test_a_pipe_that_ends_at_once_is_read_as_a_file(self):
        for path in self.trace("--protocol", "stm")[0], wires.write_sigrok(
                self.folder / "a.sr", {0: wires.uart(wires.itm_text(b"hello, world\n" * 40), 4)}):
            piped = Running(self, "decode", "-", stdin=subprocess.PIPE).finish(path.read_bytes())
            self.assertEqual(piped[0], sightline("decode", path).stdout)

    def test_a_fifo_prints_at_once_and_ends_on_ctrl_c(self):
        os.mkfifo(fifo := self.folder / "swo")
        running = Running(self, "decode", fifo, "--channel", 0, *RAW_ITM)
        with open(fifo, "wb", buffering=0) as writer:
            writer.write(wires.itm_text(b"> "))
            running.wait_for("> ")
            writer.write(wires.itm_text(b"back"))
            self.assertEqual(running.interrupt()[0], "> back")

    def test_a_serial_device_passes_every_byte_and_is_restored(self):
        path, data = self.trace("--protocol", "itm", "--framing", "raw")
        probe, device = os.openpty()
        self.addCleanup(os.close, probe)
        self.addCleanup(os.close, device)
        before = termios.tcgetattr(device)
        expected = sightline("decode", path).stdout
        running = Running(self, "decode", os.ttyname(device), "--baud", "2.25M")
        deadline = time.monotonic() + PATIENCE
        while termios.tcgetattr(device) == before and time.monotonic() < deadline:
            time.sleep(0.01)
        send_in_background(lambda piece: os.write(probe, piece), data)
        running.wait_for(expected[:expected.rindex("\n", 0, -1)])
        self.assertEqual(running.interrupt()[0], expected)
        self.assertEqual(termios.tcgetattr(device), before)

    def test_a_server_that_drops_is_reported_and_all_is_kept(self):
        path, data = self.trace("--protocol", "ptm", "--framing", "tpiu")
        running, connection = self.connect("packets")
        connection.sendall(data[:15001])
        running.wait_for("ASYNC")
        sender = send_in_background(connection.send, data[15001:])
        threading.Thread(target=lambda: (sender.join(), connection.close())).start()
        out, notes = running.finish()
        self.assertEqual(out, sightline("packets", path).stdout)
        self.assertIn(f"dropped after {len(data)} bytes", notes)

    def test_oflow_is_recognised_and_a_damaged_frame_is_a_gap(self):
        text = bytes(range(32, 127)) * 20
        stream = wires.oflow({1: wires.itm_text(text)}, [*range(1, 40), 600, 4000])
        running, connection = self.connect("decode", "--channel", 0)
        connection.sendall(b"\x41\x01\x42\x00" + stream[:-99])
        running.wait_for("ABC")
        connection.sendall(stream[-99:] + b"\x05\x01\x01\x41\xbc\x00" +
                           wires.oflow_frame(1, b"\0\0\0\0\0\x80\x01!"))
        connection.close()
        out, notes = running.finish()
        self.assertEqual(out, text.decode() + "!")
        self.assertIn("gap barrier", notes)

    def test_a_saved_oflow_file(self):
        path = self.folder / "saved"
        path.write_bytes(b"%%ORBFLOW1.0.0%%" + bytes.fromhex("05 01 01 41 bd 00 03 01 15 02 ea 00"))
        out = sightline("decode", path, "--protocol", "itm", "--id", 1).stdout
        self.assertRegex(out, r"stimulus port=0 size=1 value=0x41\n.*sleep-sample")

    def test_noise_is_reported_and_a_late_id_is_named(self):
        running = Running(self, "stats", "-", stdin=subprocess.PIPE)
        running.process.stdin.write(b"\x04\x84" * 4)
        running.wait_for("no trace recognised")
        running = Running(self, "packets", "-", stdin=subprocess.PIPE)
        messages = wires.itm_text(b"hello, world\n" * 100)
        running.process.stdin.write(wires.oflow_frame(1, messages))
        running.wait_for("ITM_SWIT")
        notes = running.finish(wires.oflow_frame(2, messages))[1]
        self.assertIn("trace ID 0x02 began after", notes)

    def test_refusals_name_the_cause(self):
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            done = sightline("stats", f"tcp:127.0.0.1:{unheard.getsockname()[1]}", status=1)
        self.assertIn("is the trace server running", done.stderr)
        self.assertIn("tcp:HOST:PORT", sightline("stats", "tcp:3443", status=2).stderr)
        self.assertIn("no data came", sightline("stats", "-", input="", status=1).stderr)

    def test_top_refreshes_and_ends_with_the_profile(self):
        trace = next(DEMO.glob("trace*.bin"))
        image = "--image", DEMO / "primes"
        running = Running(self, "top", "-", "--interval", 50, *image, stdin=subprocess.PIPE)
        send_in_background(running.process.stdin.write, trace.read_bytes()).join()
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

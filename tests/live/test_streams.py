"""Trace that arrives through a pipe, a pseudo-terminal or a socket decodes as its file does."""
import os
import socket
import subprocess
import termios
import threading
import time

from support import wires
from support.command import CommandTest, needs_real_kernel, sightline
from support.encoded import encode
from support.live import PATIENCE, RAW_ITM, Running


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

    def test_a_pipe_that_ends_at_once_is_read_as_a_file(self):
        for path in self.trace("--protocol", "stm")[0], wires.write_sigrok(
                self.folder / "a.sr", {0: wires.uart(wires.itm_text(b"hello, world\n" * 40), 4)}):
            piped = Running(self, "decode", "-", stdin=subprocess.PIPE).finish(path.read_bytes())
            self.assertEqual(piped[0], sightline("decode", path).stdout)

    def test_a_wrapped_mtb_buffer_that_comes_slowly_is_unwrapped(self):
        (path := self.folder / "mtb").write_bytes(data := bytes(range(128, 192)))
        words = "packets", "--protocol", "mtb", "--framing", "raw", "--reg", "MTB_POSITION=0x34"
        running = Running(self, *words, "-", stdin=subprocess.PIPE)
        running.process.stdin.write(data[:16])
        time.sleep(0.7)  # long enough for a stream to start decoding
        self.assertEqual(running.finish(data[16:])[0], sightline(*words, path).stdout)

    def test_a_fifo_prints_at_once_and_ends_on_ctrl_c(self):
        os.mkfifo(fifo := self.folder / "swo")
        running = Running(self, "decode", fifo, "--channel", 0, *RAW_ITM)
        with open(fifo, "wb", buffering=0) as writer:
            writer.write(wires.itm_text(b"> "))
            running.wait_for("> ")
            writer.write(wires.itm_text(b"back"))
            self.assertEqual(running.interrupt()[0], "> back")

    @needs_real_kernel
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

    def test_itm_text_that_also_parses_as_etmv4_is_itm(self):
        (path := self.folder / "swo").write_bytes(wires.itm_text(b"first\n" * 99))
        self.assertEqual(sightline("decode", "--channel", 0, path).stdout, "first\n" * 99)

    def test_a_saved_oflow_file(self):
        path = self.folder / "saved"
        path.write_bytes(b"%%ORBFLOW1.0.0%%" + bytes.fromhex("05 01 01 41 bd 00 03 01 15 02 ea 00"))
        out = sightline("decode", path, "--protocol", "itm", "--id", 1).stdout
        self.assertRegex(out, r"stimulus port=0 size=1 value=0x41\n.*sleep-sample")

    def test_refusals_name_the_cause(self):
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            done = sightline("stats", f"tcp:127.0.0.1:{unheard.getsockname()[1]}", status=1)
        self.assertIn("is the trace server running", done.stderr)
        self.assertIn("tcp:HOST:PORT", sightline("stats", "tcp:3443", status=2).stderr)
        self.assertIn("no data came", sightline("stats", "-", input="", status=1).stderr)

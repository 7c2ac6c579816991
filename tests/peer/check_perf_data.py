"""perf reads the recordings that our tests make, and finds the same branches in them."""
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from support.elf_file import EXECUTABLE, write_elf
from support.loops import NOP, SYNC, arm32_loop, framed, loop, visit
from support.perf_data import (ETE, ETM3, OVERWRITE, RAW, Recording, RecordingTest, running_loop2,
                               words)
from support.traced import run

A, B, KERNEL = 0x400000, 0x800000, 0xFFFF800008000000


def is_recent():
    version = re.search(r"(\d+)\.(\d+)", run("perf", "--version"))
    return tuple(map(int, version.groups())) >= (6, 12)


class PerfAgrees(RecordingTest):
    def perf(self, content, *options):
        path = self.save(content)
        piped = path.read_bytes() if path.read_bytes()[8] == 16 else None
        done = subprocess.run(["perf", "script", "--force", "--symfs", self.symfs, *options,
                               "-i", "-" if piped else path], input=piped, capture_output=True,
                              env={**os.environ, "HOME": str(self.folder)})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.decode()

    def assert_agrees(self, content, laps, *options):
        """A lap's branch is a sample only if the next lap follows it, so last laps are not."""
        listing = self.perf(content, "--itrace=Zb", "-F", "ip,addr", *options)
        rows = [line.replace("=>", "").split() for line in listing.splitlines()]
        theirs = {(int(a, 16), int(b, 16)) for a, b in rows if int(a, 16) and int(b, 16)}
        ours = Counter((lap.start + 4 * lap.length - 4, lap.start)
                       for lap in self.laps(content, *options))
        self.assertEqual(sum(ours.values()), laps)
        self.assertEqual(set(ours), theirs)

    def test_file_and_pipe_mode_in_both_metadata_versions(self):
        for settings in {"version": 0}, {"version": 1}, {"per_thread": 7, "options": 0}:
            made = running_loop2(A, **settings)
            made.run(visit(A, 3, thread=7 if made.options else None), thread=7)
            self.assert_agrees(made.content(), 3)
            if not is_recent():  # which reads no trace from a pipe
                self.assert_agrees(made.piped(), 3)

    def test_fork_exec_and_a_late_mapping(self):
        made = running_loop2(A)
        made.fork(7, 8)
        made.run(visit(A, 3, thread=8), thread=8)
        made.fork(7, 9)
        made.name(9, "loop3", is_exec=True)
        made.map(9, "/bin/loop3", A)
        made.run(visit(A, 3, thread=9), thread=9)
        made.map(7, "/bin/loop4", B)
        made.run(visit(B, 3, thread=7), thread=7)
        self.assert_agrees(made, 9)

    def test_raw_buffers_and_snapshot_mode(self):
        raw, snapshot = running_loop2(A, unit=ETE, cpus=(0,)), running_loop2(A)
        raw.burst(SYNC + visit(A, 3, thread=7), RAW, thread=7)
        self.assert_agrees(raw, 3)

        trace = framed(SYNC + visit(A, 3, thread=7))
        snapshot.aux(4096 + len(trace), len(trace), OVERWRITE, thread=7)
        snapshot.chunk(4096, trace)
        self.assert_agrees(snapshot, 3)

    def test_the_kernel(self):
        self.symfs = Path("/")  # perf looks for --vmlinux below it
        vmlinux = write_elf(self.folder / "vmlinux", NOP * 4 + loop(4), KERNEL, kind=EXECUTABLE,
                            symbols={"_text": 0, "idle": 16})
        made = running_loop2(A)
        made.map_kernel("[kernel.kallsyms]_text", KERNEL + B, 0x1000, KERNEL + B)
        made.run(visit(KERNEL + B + 16, 3, thread=7, level=1), thread=7)
        self.assert_agrees(made, 3, "--vmlinux", vmlinux)

    def test_ptm(self):
        write_elf(self.symfs / "bin/arm32", arm32_loop(3))
        made = Recording(unit=ETM3, options=0, etmidr=0x411CF312, per_thread=7)
        made.name(7, "arm32")
        made.map(7, "/bin/arm32", A)
        made.burst(framed(bytes(5) + b"\x80\x08" + words(A)[:4] + b"\x21" + b"\x84" * 3))
        self.assert_agrees(made, 3)

    def test_etm3(self):
        write_elf(self.symfs / "bin/arm32", arm32_loop(3))
        made = Recording(unit=ETM3, options=0, per_thread=7)
        made.name(7, "arm32")
        made.map(7, "/bin/arm32", A)
        made.burst(framed(bytes(5) + b"\x80\x08\x21" + words(A)[:4] + b"\x8c" * 4))
        self.assertEqual([lap.start for lap in self.laps(made)], [A, A + 4, A + 8] * 4)
        self.assertRegex(self.perf(made, "--itrace=Zb", "-F", "ip,addr"), r"400008 => +400000")

    def test_hardware_ids(self):
        if not is_recent():
            self.skipTest("perf 6.1 cannot read hardware ID records")
        for sinks, ids in ((None, None), (5, 1)), ((0xA0, 0xA1), (1, 1)):
            made = running_loop2(A, version=2)
            made.map(7, "/bin/loop3", B)
            for cpu, address in enumerate((A, B)):
                made.hardware_id(cpu, ids[cpu], sinks[cpu])
                made.burst(framed(SYNC + visit(address, 3, thread=7), ids[cpu]), cpu=cpu, thread=7)
            self.assert_agrees(made, 6)

    def test_compressed_records(self):
        made = running_loop2(A)
        made.run(visit(A, 3, thread=7), thread=7)
        made.compress(piece=4096)
        self.assertIn("/bin/loop2", self.perf(made, "--no-itrace", "--show-mmap-events"))
        self.assertEqual(len(self.laps(made)), 3)

"""perf on the stand-in, with small recordings of our own."""
import os

from support.elf_file import write_elf
from support.loops import arm32_loop, framed, visit
from support.opencsd import on_library, perf_digest, run
from support.perf_data import ETM3, Recording, RecordingTest, build_id_of, running_loop2, words

A = 0x400000


class PerfOnTheStandIn(RecordingTest):
    def test_each_command_gives_what_it_gives_on_opencsd(self):
        made = running_loop2(A)
        made.list_build_id("/bin/loop2", build_id_of(2))
        made.run(visit(A, 3000, thread=7), thread=7)
        made.fork(7, 8)
        made.name(8, "loop3", is_exec=True)
        made.map(8, "/bin/loop3", A)
        made.list_build_id("/bin/loop3", build_id_of(3))
        made.run(visit(A, 2000, thread=8), thread=8)
        self.save(made)
        for command in (["report", "--itrace=Zi10i", "--stdio"], ["report", "-D", "--itrace=Z"],
                        ["script", "--itrace=Zb"], ["inject", "--itrace=Zi10il4", "--strip"]):
            with self.subTest(command):
                ours, theirs = (perf_digest(self.folder, self.folder, on_ours, *command)
                                for on_ours in (True, False))
                self.assertGreater(ours.size, 300)
                self.assertEqual(ours, theirs)

    def test_a_bad_etm3_packet_does_not_end_the_run(self):
        write_elf(self.symfs / "bin/arm32", arm32_loop(3))
        made = Recording(unit=ETM3, options=0, per_thread=7)
        made.name(7, "arm32")
        made.map(7, "/bin/arm32", A)
        laps = bytes(5) + b"\x80\x08\x21" + words(A)[:4] + b"\x8c" * 10
        made.burst(framed(laps + b"\x30" + laps + bytes(5) + b"\x80\x08\x21" + words(A)[:4]))
        listing = run("perf", "script", "--force", "--itrace=Zb", "-F", "ip,addr", "--symfs",
                      self.symfs, "-i", self.save(made),
                      env={**on_library(True), "HOME": os.fspath(self.folder)})
        self.assertRegex(listing, r"OCSD_ERR_BAD_DECODE_PKT.*TrcIdx=\d+; CS ID=10")
        self.assertEqual(listing.count("400008 =>"), 20)

"""A converted capture decodes alone, to the same ranges."""
import shutil
from configparser import ConfigParser

from support.command import sightline, sightline_json
from support.elf_file import write_elf
from support.encoded import decoded_hashes, encode, true_hashes
from support.loops import (SYNC, TAKEN, TRACE_ON, Lap, arm32_loop, framed, laps_of, loop,
                           ranges_of, visit)
from support.perf_data import (CONTEXT_IDS, ETE, ETM3, RAW, THREAD_IN_VMID, Recording,
                               RecordingTest, running_loop2, words)

A = 0x400000
RETURN_STACK = 0x1000


def two_processes(**settings):
    made = Recording(**settings)
    for process, length in (7, 2), (8, 3):
        made.name(process, f"loop{length}", is_exec=True)
        made.map(process, f"/bin/loop{length}", A)
    made.map(7, "/bin/loop6", 2 * A)
    return made


class Convert(RecordingTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"

    def convert(self, made, *options, status=0):
        return sightline("convert", "--symfs", self.symfs, self.save(made), "-o", self.out,
                         *options, status=status)

    def test_one_process_with_only_the_files_that_it_ran(self):
        made = two_processes()
        for laps in range(1, 16):  # every length of a last frame
            made.run(visit(A, 9, thread=8) + visit(A, laps, thread=7) + visit(A, 9, thread=8),
                     cpu=laps % 2)
            made.run(visit(A, thread=8))
        self.assertEqual(self.convert(made, "--pid", "loop2").stderr, "")
        shutil.rmtree(self.symfs)

        rows = ranges_of(self.out)
        self.assertEqual([(row["instructions"], row["function"]) for row in rows],
                         [(2, "loop_of_2")] * sum(range(1, 16)))
        self.assertEqual([s["gaps"] for s in sightline_json("stats", self.out)["sources"]], [0, 0])
        self.assertEqual([path.name for path in self.out.glob("code*")], ["code_1.loop2"])

    def test_a_source_keeps_its_cpu(self):
        made = running_loop2(A)
        made.run(visit(A, thread=7), cpu=1)
        self.convert(made)
        self.assertEqual(laps_of(self.out, "--cpu", 1), [Lap(A, 2, 7)])
        sightline("decode", self.out, "--cpu", 0, status=2)

    def packets(self):
        return sightline("packets", self.out).stdout

    def test_nothing_of_another_process_remains(self):
        secret, match = 0x7777_0000, bytes([0x90])
        switch = b"\x81\xb0" + words(7)[:4]  # a context alone, as when the kernel is traced
        others = visit(secret, 9, thread=0x5555)
        trace = (visit(A, 2, thread=7) + others + visit(A, 0, thread=0x5555) + switch + TAKEN +
                 TRACE_ON + match + TAKEN + others)
        for options, depth in (CONTEXT_IDS, 0), (CONTEXT_IDS | RETURN_STACK, 0), (CONTEXT_IDS, 3):
            made = two_processes(options=options)
            made.map(0x5555, "/bin/loop3", secret)
            made.run(trace)
            self.assertEqual(self.convert(made, "--pid", 7, "--reg", f"TRCIDR8={depth}").stderr, "")
            self.assertNotRegex(self.packets(), "7777|5555|77 77|55 55")
            self.assertEqual(laps_of(self.out), [Lap(A, 2, 7)] * 4)

    def test_nor_in_ptm(self):
        made = Recording(unit=ETM3, options=3 << 14, etmidr=0x411CF312)
        write_elf(self.symfs / "bin/arm32", arm32_loop(3))
        made.map(7, "/bin/arm32", A)
        made.map(8, "/bin/arm32", 0x7777_0000)
        turns = [b"\x08" + words(start)[:4] + b"\x21" + words(thread)[:4] + b"\x84" * 2
                 for start, thread in ((A, 7), (0x7777_0000, 8))]
        made.burst(framed(bytes(5) + b"\x80" + b"".join(turns * 2)))
        self.convert(made, "--pid", 7)
        self.assertNotRegex(self.packets(), "7777|77 77")
        self.assertEqual(laps_of(self.out), [Lap(A, 3, 7)] * 4)

    def as_recording(self, snapshot, **settings):
        """The encoder's three processes, and the options that supply its registers and code."""
        made, ini = Recording(cpus=(0,), **settings), ConfigParser()
        for process in 1000, 1001, 1002:
            made.name(process, "synthetic")
        made.burst((snapshot / "trace_0.bin").read_bytes())
        ini.read([snapshot / "source_0.ini", snapshot / "cpu_0.ini"])
        return made, [*(f"--reg={name}={value}" for name, value in ini["regs"].items()
                        if name != "trcconfigr"),
                      f"--reg=TRCCONFIGR={int(ini['regs']['trcconfigr'], 0) & ~THREAD_IN_VMID}",
                      *(f"--image={snapshot / ini[name]['file']}@{ini[name]['address']}"
                        for name in ini if name.startswith("dump"))]

    def assert_keeps_ranges(self, protocol, features, size=5000, seed=1):
        made, options = self.as_recording(
            encode(self.folder / "all", "--protocol", protocol, "--processes", 3, "--size", size,
                   "--seed", seed, "--exception-period", 40, "--sync-period", 1024,
                   "--features", "context-ids," + features),
            **({"unit": ETE} if protocol == "ete" else {}))
        wanted = laps_of(self.save(made), *options, "--pid", 1001)
        self.convert(made, *options, "--pid", 1001)
        self.assertGreater(len(wanted), 100)
        self.assertEqual(laps_of(self.out), wanted)
        self.assertNotRegex(self.packets(), "(?i)CID=0x0*3e[8a]")

    def test_a_process_keeps_its_ranges_whatever_the_trace_unit_does(self):
        for protocol, features in [("etm4", "timestamps,cycles"), ("etm4", "return-stack"),
                                   ("etm4", "speculation,cycles"), ("ete", "q,source-address"),
                                   ("ete", "speculation,return-stack,timestamps")]:
            with self.subTest(features):
                self.assert_keeps_ranges(protocol, features)

    def test_speculative_steps_are_kept_across_switches_and_syncs(self):
        for protocol, seed in ("ete", 6), ("etm4", 9):
            with self.subTest(protocol):
                self.assert_keeps_ranges(protocol, "speculation,return-stack,timestamps", 10000,
                                         seed)

    def test_a_change_that_cannot_be_placed_stays_a_gap(self):
        made = running_loop2(A)
        made.map(7, "/bin/loop3", A)
        made.run(visit(A, thread=7) + SYNC + visit(A, thread=7))
        self.convert(made)
        self.assertEqual(laps_of(self.out), [Lap(A, 3, 7)])

    def test_code_that_changes_gets_another_buffer(self):
        made = two_processes(unit=ETE)
        made.burst(SYNC + visit(A, thread=7), RAW)
        made.map(7, "/bin/loop4", A)
        made.burst(SYNC + visit(A, thread=7), RAW)
        self.convert(made)
        self.assertEqual(laps_of(self.out), [Lap(A, 2, 7), Lap(A, 4, 7)])

    def test_a_missing_file_can_be_added_later(self):
        made = Recording()
        made.map(7, "/bin/absent", A)
        made.run(visit(A, thread=7))
        self.assertIn("/bin/absent: was not found", self.convert(made).stderr)
        shutil.copy(self.symfs / "bin/loop5", self.out / "missing.absent")
        self.assertEqual(laps_of(self.out), [Lap(A, 5, 7)])

    def test_an_unclear_choice_lists_the_processes(self):
        made = two_processes()
        made.run(visit(A, thread=7) + visit(A, thread=8))
        for options in (), ("--pid", 9):
            self.assertRegex(self.convert(made, *options, status=2).stderr, r"8 loop3 +3 instr")
        self.assertFalse(self.out.exists())

    def test_a_raw_buffer(self):
        (self.folder / "etb.bin").write_bytes(framed(SYNC + visit(A, 2), 0x22))
        (self.folder / "code.bin").write_bytes(loop(3))
        sightline("convert", self.folder / "etb.bin", "--protocol", "etm4", "--id", "0x22",
                  "--framing", "coresight", "--image", f"{self.folder}/code.bin@{A:#x}",
                  "-o", self.out)
        self.assertEqual(laps_of(self.out), [Lap(A, 3)] * 2)

    def test_a_snapshot_of_each_protocol_survives(self):
        for protocol in "etm4", "ete", "ptm", "etm3":
            original = encode(self.folder / protocol, "--protocol", protocol, "--size", 3000)
            sightline("convert", original, "-o", self.out)
            self.assertEqual(decoded_hashes(self.out), true_hashes(original))

    def test_neither_the_input_nor_other_files_are_harmed(self):
        original = encode(self.folder / "original", "--size", 500)
        before = {path: path.read_bytes() for path in original.iterdir()}
        for target, status, wanted in (original, 2, "the input"), (self.symfs, 1, "not empty"):
            done = sightline("convert", original, "-o", target, status=status)
            self.assertIn(wanted, done.stderr)
        self.assertEqual({path: path.read_bytes() for path in original.iterdir()}, before)

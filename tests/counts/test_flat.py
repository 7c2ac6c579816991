"""The flat profile is exact, by function, image and thread, and under every filter."""
import configparser
import random
import struct
from bisect import bisect
from collections import Counter

from support.command import Source, sightline, sightline_json
from support.elf_file import ARM, EXECUTABLE, Symbol, write_elf
from support.encoded import decoded_ranges, encode
from support.loops import SYNC, TAKEN, loop, timestamp, visit
from support.perf_data import Recording, RecordingTest
from support.profiles import BASE, LoopTest, instructions_by_name
from support.samples import DEMO
from support.stacks import OPCODES, address


def t32_addresses(code, base, start, end):
    while start < end:
        yield start
        start += 4 if code[start - base + 1] >= 0xE8 else 2


class Functions(LoopTest):
    def test_a_range_is_split_at_each_symbols_edge(self):
        words = self.traced_loop(10, 3, {"first": Symbol(0, 8), "second": Symbol(20, 20)})
        self.assertEqual(list(instructions_by_name(*words).items()),
                         [("second", 15), ("0x400008-0x400014", 9), ("first", 6)])

    def test_t32_is_split_by_its_real_instructions(self):
        snapshot = encode(self.folder / "t32", "--machine", "t32", "--code-size", 3000, "--size",
                          3000, "--exception-period", 0)
        core = configparser.ConfigParser()
        core.read(snapshot / "cpu_0.ini")
        base = int(core["dump1"]["address"], 0)
        code = (snapshot / core["dump1"]["file"]).read_bytes()
        edges = [0, *sorted(random.Random(1).sample(range(2, len(code), 2), 200)), len(code)]
        symbols = {f"f{i + 1}": Symbol(start + 1, end - start)
                   for i, (start, end) in enumerate(zip(edges, edges[1:]))}
        expected = Counter(f"f{bisect(edges, address - base)}"
                           for span in decoded_ranges(snapshot)[0x10]
                           for address in t32_addresses(code, base, *span))
        for debug_only in False, True:
            program = write_elf(self.folder / "program", code, base, kind=EXECUTABLE, machine=ARM,
                                symbols=symbols, debug_only=debug_only)
            self.assertEqual(instructions_by_name(snapshot, "--image", program), expected)

    def test_a_range_is_split_between_two_dumps(self):
        snapshot = self.snapshot(Source(SYNC + visit(BASE, 2)),
                                 code={BASE: loop(5)[:8], BASE + 8: loop(5)[8:]})
        rows = sightline_json("profile", snapshot, "--by", "image")["images"]
        self.assertEqual([row["instructions"] for row in rows], [6, 4])

    def test_the_table_sums_up_the_rows_that_it_leaves_out(self):
        rows = [line.split() for line in sightline("profile", DEMO, "--top", 1).stdout.splitlines()]
        total = sightline_json("stats", DEMO)["sources"][0]["instructions"]
        first, rest, last = (int(row[0].replace(",", "")) for row in rows[1:])
        self.assertEqual((rows[1][-1], first + rest, last), ("collatz_steps", total, total))

    def test_awkward_names_stay_text(self):
        name = '</script>;"a",\x1b[31m\n'
        words = self.traced_loop(2, 1, {name: 0})
        self.assertEqual(instructions_by_name(*words), {name: 2})
        for command in ["profile"], ["coverage", "--by", "function"]:
            self.assertIn('</script>;"a",\\x1b[31m\\x0a\n', sightline(*command, *words).stdout)
            self.assertNotIn("</script>", sightline(*command, *words, "--format", "json").stdout)

    def test_the_function_filter_cuts_ranges_too(self):
        words = self.traced_loop(10, 3, {"first": Symbol(0, 8), "second": Symbol(8, 32)})
        self.assertEqual(instructions_by_name(*words, "--function", "f*"), {"first": 6})
        self.assertIn("nothing that ran", sightline("profile", *words, "--function", "x").stderr)


class Encoded(LoopTest):
    def assert_nearly_all(self, placed, traced):
        """Cycles that pass while the address is unknown belong to no code."""
        self.assertTrue(0.95 * traced < placed <= traced, (placed, traced))

    def test_every_protocol_adds_up_to_stats_on_any_path(self):
        for protocol in "etm4", "ete", "ptm", "etm3":
            snapshot = encode(self.folder / protocol, "--protocol", protocol, "--cores", 2,
                              "--features", "cycles,context-ids,timestamps", "--processes", 3,
                              "--exception-period", 200, "--size", 8000, "--code-size", 4000)
            sources = sightline_json("stats", snapshot)["sources"]
            whole = sightline_json("profile", snapshot, "--threads", 1)
            threads = sightline_json("profile", snapshot, "--by", "thread")["threads"]
            with self.subTest(protocol):
                self.assertEqual(whole["instructions"], sum(s["instructions"] for s in sources))
                self.assert_nearly_all(whole["cycles"], sum(s["cycles"] for s in sources))
                self.assertEqual(sightline_json("profile", snapshot, "--threads", 3), whole)
                self.assertEqual(instructions_by_name(snapshot, "--time", "0,"),
                                 instructions_by_name(snapshot))
                self.assertEqual(len(threads), 3)
                self.assertEqual(sum(t["instructions"] for t in threads), whole["instructions"])
                one = sightline_json("profile", snapshot, "--thread", threads[1]["thread"])
                self.assertEqual(one["instructions"], threads[1]["instructions"])

    def test_cycles_after_a_switch_go_to_the_thread_that_spent_them(self):
        for protocol in "etm4", "ptm", "etm3":
            snapshot = encode(self.folder / protocol, "--protocol", protocol, "--features",
                              "cycles,context-ids", "--processes", 3, "--exception-period", 40,
                              "--size", 20000)
            with self.subTest(protocol):
                rows = sightline_json("profile", snapshot, "--by", "thread")["threads"]
                alone = [sightline_json("profile", snapshot, "--thread", row["thread"])["cycles"]
                         for row in rows]
                self.assertEqual([row["cycles"] for row in rows], alone)
                self.assertEqual(len(rows), 3)

    def test_cycles_in_missing_code_count_on_no_path(self):
        for protocol in "etm4", "ptm", "etm3":
            snapshot = encode(self.folder / protocol, "--protocol", protocol, "--features",
                              "cycles,timestamps", "--exception-period", 50, "--size", 8000)
            (snapshot / "code_2.memory").unlink()
            whole = sightline_json("profile", snapshot)
            cycles = whole["cycles"]
            self.assertLess(cycles, sightline_json("stats", snapshot)["sources"][0]["cycles"])
            with self.subTest(protocol):
                self.assertEqual(sightline_json("profile", snapshot, "--time", "0,"), whole)
                threads = sightline_json("profile", snapshot, "--by", "thread")
                self.assertEqual(threads["cycles"], cycles)


class LargeProgram(LoopTest):
    """Enough code that counts leave the decoder in several parts."""

    def test_every_way_of_counting_agrees(self):
        blocks, laps = 250_000, 2
        code = struct.pack("<I", 0x14000001) * (blocks - 1) + struct.pack("<I", OPCODES["br"])
        lap = TAKEN * blocks + address(BASE)
        trace = SYNC + visit(BASE, 0, thread=7, time=5) + lap * laps + TAKEN
        capture = self.snapshot(Source(trace, regs={"TRCCONFIGR": 0x8C1}), code={BASE: code})
        saved = sightline("profile", "--format", "counts", capture).stdout
        filtered = sightline("profile", "--format", "counts", "--time", "0,", capture).stdout
        self.assertTrue(filtered == saved)
        for words in [], ["--time", "0,"]:
            rows = sightline_json("profile", "--by", "thread", capture, *words)["threads"]
            self.assertEqual([row["instructions"] for row in rows], [blocks * laps + 1])


class Recordings(RecordingTest):
    def setUp(self):
        super().setUp()
        made = Recording()
        for process, name in (7, "loop2"), (8, "loop3"):
            made.name(process, name, is_exec=True)
            made.map(process, f"/bin/{name}", BASE)
        made.map(8, "/bin/loop2", 2 * BASE)
        made.run(visit(BASE, 10, thread=7, time=5000) + visit(BASE, 100, thread=8, time=6000) +
                 timestamp(7000) + visit(2 * BASE, 1, thread=8))
        made.run(visit(BASE, 1000, thread=7, time=8000), cpu=1)
        self.words = ["--symfs", self.symfs, self.save(made)]

    def test_one_file_at_two_addresses_is_one_image(self):
        rows = sightline_json("profile", *self.words, "--by", "image")["images"]
        self.assertEqual([(row["image"], row["instructions"]) for row in rows],
                         [("/bin/loop2", 2022), ("/bin/loop3", 300)])

    def test_threads(self):
        rows = sightline_json("profile", *self.words, "--by", "thread")["threads"]
        self.assertEqual([(row["thread"], row["name"], row["instructions"]) for row in rows],
                         [(7, "loop2", 2020), (8, "loop3", 302)])

    def test_filters(self):
        for option, value, expected in [("--thread", "loop3", {"loop_of_3": 300, "loop_of_2": 2}),
                                        ("--pid", 7, {"loop_of_2": 2020}),
                                        ("--cpu", 1, {"loop_of_2": 2000}),
                                        ("--time", "6000,6999", {"loop_of_3": 300}),
                                        ("--binary", "loop3", {"loop_of_3": 300})]:
            self.assertEqual(instructions_by_name(*self.words, option, value), expected)

"""`decode`: its views, formats, filters and orders."""
import csv
import io
import json
import shutil
import subprocess
import tempfile
import unittest
from itertools import groupby
from pathlib import Path

from support.command import CommandTest, Source, sightline
from support.encoded import encode
from support.loops import framed, timestamp, visit
from support.perf_data import CONTEXT_IDS, TIMESTAMPS, Recording, RecordingTest, build_id_of
from support.samples import DEMO, LOOP, RESERVED, E, N, address, irq, start_at

VIEWS = {"ranges": "range", "branches": "branch", "instructions": "instruction", "lines": "line"}
TIMED = {"TRCCONFIGR": 0x801}


def records(*words, kind=None):
    lines = sightline("decode", "--format", "jsonl", *words).stdout.splitlines()
    return [record for record in map(json.loads, lines) if kind in (None, record["kind"])]


def rows(*words):
    return list(csv.DictReader(io.StringIO(sightline("decode", "--format", "csv", *words).stdout)))


class Views(CommandTest):
    def loop(self, trace):
        return self.snapshot(Source(start_at(0x1000) + trace), code=LOOP)

    def test_text_shows_ranges_and_what_came_between(self):
        capture = self.loop(E + timestamp(7) + N + irq(0x100C) + address(0x1000) + E)
        self.assertEqual(sightline("decode", capture).stdout.splitlines(), [
            "0x10  unsynced at-start",
            "0x10  context el=1 non-secure AArch64",
            "0x10  0x1000-0x1008  A64 x2    jump",
            "0x10  7  timestamp value=7",
            "0x10  7  0x1000-0x1008  A64 x2    not-taken",
            "0x10  7  0x1008-0x100c  A64 x1    -",
            "0x10  7  exception IRQ number=14 return_address=0x100c",
            "0x10  7  vector address=0x1000",
            "0x10  7  0x1000-0x1008  A64 x2    jump",
            "0x10  7  end"])

    def test_csv_has_only_ranges(self):
        capture = self.loop(E + N + irq(0x100C))
        self.assertEqual(sightline("decode", capture, "--format", "csv").stdout,
                         "trace_id,start,end,instructions,taken\n0x10,0x1000,0x1008,2,1\n"
                         "0x10,0x1000,0x1008,2,0\n0x10,0x1008,0x100c,1,0\n")

    def test_a_branch_gets_its_target_from_what_follows_and_never_across_a_gap(self):
        resume = start_at(0x1008)
        capture = self.loop(E + N + E + address(0x5000) + E + address(0x1008) + E + irq(0x1000)
                            + address(0x1008) + E + RESERVED + resume + E + address(0x1000) + E)
        self.assertEqual([(row["type"], row["from"], row["to"], row["followed"])
                          for row in rows(capture, "--view", "branches")],
                         [("jump", "0x1004", "0x1000", "1"), ("return", "0x100c", "0x5000", "0"),
                          ("return", "0x100c", "0x1000", "0"), ("return", "0x100c", "", "0"),
                          ("return", "0x100c", "0x1000", "1"), ("jump", "0x1004", "0x1000", "0")])

    def test_instructions_have_opcodes_and_outcomes(self):
        self.assertEqual([(row["address"], row["opcode"], row["failed_condition"])
                          for row in rows(self.loop(N + E), "--view", "instructions")],
                         [("0x1000", "0xd503201f", "0"), ("0x1004", "0x54ffffe1", "1"),
                          ("0x1008", "0xd503201f", "0"), ("0x100c", "0xd65f03c0", "0")])

    def test_a_branch_that_a_source_address_passes_is_not_taken(self):
        program = "--protocol", "ete", "--size", 3000, "--exception-period", 0
        plain = encode(self.folder / "plain", *program)
        sourced = encode(self.folder / "sourced", *program, "--features", "source-address")
        listed = [rows(capture, "--view", "instructions")[:2000] for capture in (plain, sourced)]
        self.assertNotEqual(rows(plain)[:300], rows(sourced)[:300])
        self.assertTrue(listed[0] == listed[1])

    def test_instructions_are_disassembled(self):
        done = sightline("decode", self.loop(N), "--view", "instructions")
        if "without disassembly" in done.stderr:
            self.skipTest("LLVM is not installed")
        self.assertIn("0x1004  54ffffe1  b.ne 0x1000 (not taken)\n", done.stdout)

    def test_thumb_instructions_fill_their_ranges(self):
        capture = encode(self.folder, "--machine", "t32", "--size", 500)
        listed = iter(rows(capture, "--view", "instructions"))
        for row in rows(capture):
            at = int(row["start"], 0)
            for _, instruction in zip(range(int(row["instructions"])), listed):
                self.assertEqual(int(instruction["address"], 0), at)
                at += len(instruction["opcode"]) // 2 - 1
            self.assertEqual(at, int(row["end"], 0))
        self.assertEqual(list(listed), [])

    def test_lines_name_the_source_and_inlined_functions(self):
        source = (DEMO / "primes.c").read_text().splitlines()
        lines = rows(DEMO, "--view", "lines", "--function", "main", "--function", "sieve",
                     "--function", "swap")
        first = next(row for row in lines if row["function"] == "main")
        self.assertTrue(first["file"].endswith("primes.c"))
        self.assertIn("main(", "".join(source[int(first["line"]) - 2:int(first["line"])]))
        self.assertEqual({(row["inlined"], row["function"]) for row in lines if row["inlined"]},
                         {("swap", "partition")})
        places = [(row["line"], row["inlined"], row["function"]) for row in lines[:20]]
        self.assertEqual(len(list(groupby(places))), 20)

    def test_lines_quote_the_source(self):
        source = (DEMO / "primes.c").read_text().splitlines()
        words = DEMO, "--view", "lines", "--function", "main"
        lines = records(*words, kind="line")
        self.assertEqual([row["text"] for row in lines],
                         [source[row["line"] - 1].lstrip() for row in lines])
        self.assertIn(f"  | {lines[0]['text']}\n", sightline("decode", *words).stdout)

    def test_code_without_lines_is_said_to_have_none(self):
        done = sightline("decode", self.loop(E * 3), "--view", "lines")
        self.assertEqual(done.stderr.count("code0.bin has no source lines"), 1)

    def test_a_symbol_stays_text_in_every_view_and_format(self):
        name = '=\x1b",\n'
        copy = shutil.copytree(DEMO, self.folder / "demo")
        elf = copy / "primes"
        elf.write_bytes(elf.read_bytes().replace(b"\0sieve\0", b"\0" + name.encode() + b"\0"))
        for view in VIEWS:
            with self.subTest(view):
                words = copy, "--view", view, "--function", name, "--last", 9
                key = "from_function" if view == "branches" else "function"
                self.assertIn('=\\x1b",\\x0a+0x', sightline("decode", *words).stdout)
                if view != "ranges":  # whose CSV has no names
                    self.assertEqual(rows(*words)[-1][key], "'=\\x1b\",\\x0a")
                self.assertEqual(records(*words)[-1][key], name)


class Sources(CommandTest):
    def test_timestamps_merge_sources(self):
        def source(trace_id, *times):
            trace = start_at(0x1000) + b"".join(timestamp(time) + E for time in times)
            return Source(trace, trace_id=trace_id, regs=TIMED)

        capture = self.snapshot(source(1, 10, 40, 50), source(2, 20, 30, 60), code=LOOP)
        self.assertEqual([(r["trace_id"], r["time"]) for r in records(capture, kind="range")],
                         [(1, 10), (2, 20), (2, 30), (1, 40), (1, 50), (2, 60)])
        self.assertEqual([r["time"] for r in records(capture, "--order", "capture", kind="range")],
                         [10, 40, 50, 20, 30, 60])

    def test_sources_with_one_trace_id_are_told_apart(self):
        capture = self.snapshot(Source(start_at(0x1000) + E * 2), Source(start_at(0x1000) + N),
                                code=LOOP)
        self.assertEqual([(row["taken"], row["source"]) for row in rows(capture)],
                         [("1", "0"), ("1", "0"), ("0", "1")])
        self.assertEqual([r["source"] for r in records(capture, kind="range")], [0, 0, 1])
        self.assertIn("\n0x10#1  0x1000-", sightline("decode", capture).stdout)

    def test_without_timestamps_the_source_that_ends_last_is_listed_last(self):
        for ids in (1, 2), (2, 1):
            dump = self.folder / "dump"
            dump.write_bytes(b"".join(framed(start_at(0x1000) + E * 4, i) for i in ids))
            (self.folder / "code").write_bytes(LOOP[0x1000])
            listed = rows(dump, "--protocol", "etm4", "--framing", "coresight", "--id", "1,2",
                          "--reg", "TRCCONFIGR=1", "--image", f"{self.folder}/code@0x1000",
                          "--last", 1)
            self.assertEqual(tuple(int(row["trace_id"], 0) for row in listed), ids)

    def test_last_counts_the_messages_of_software_trace(self):
        capture = self.snapshot(Source(bytes(5) + b"\x80\x01a\x01b\x01c", "ITM", core="Cortex-M4"))
        self.assertEqual([r["value"] for r in records(capture, "--last", 2, kind="itm")],
                         ["0x62", "0x63"])


class Recordings(RecordingTest):
    def setUp(self):
        super().setUp()
        made = Recording(options=CONTEXT_IDS | TIMESTAMPS, kernel_time=True)
        made.clock(shift=0, multiplier=1, zero=2 * 10**9)
        for process, name, length in (7, "fi\x1brst", 2), (8, "second", 3):
            made.name(process, name)
            made.list_build_id(f"/bin/loop{length}", build_id_of(length))
            made.map(process, f"/bin/loop{length}", 0x10000)
        made.fork(8, 9, as_thread=True)
        for cpu, process, thread, time in (0, 7, 7, 5000), (1, 8, 8, 4000), (0, 8, 9, 6000):
            made.run(visit(0x10000, thread=thread, time=time), cpu=cpu, thread=process)
        self.words = self.save(made), "--symfs", self.symfs

    def test_a_line_has_thread_time_and_function(self):
        lines = sightline("decode", *self.words).stdout.splitlines()
        self.assertEqual([line.split() for line in lines if "A64 x" in line], [
            [trace_id, thread, time, span, "A64", f"x{length}", "jump", f"loop_of_{length}+0x0",
             f"(loop{length})"] for trace_id, thread, time, span, length in [
                ("0x12", "second/8", "2.000004000", "0x10000-0x1000c", 3),
                ("0x10", "fi\\x1brst/7", "2.000005000", "0x10000-0x10008", 2),
                ("0x10", "second/9", "2.000006000", "0x10000-0x1000c", 3)]])

    def test_filters(self):
        for words, threads in [(["--thread", 9, "--thread", "fi*"], [7, 9]), (["--pid", 8], [8, 9]),
                               (["--cpu", 0], [7, 9]), (["--cpu", 0, "--pid", 8], [9]),
                               (["--time", "2.0000045,2.000005"], [7])]:
            with self.subTest(words):
                listed = records(*self.words, *words, kind="range")
                self.assertEqual([record["thread"] for record in listed], threads)

    def test_a_missing_file_is_named_with_its_build_id_and_cost(self):
        (self.symfs / "bin/loop3").unlink()
        self.assertIn(f"missing /bin/loop3 (build ID {build_id_of(3).hex()}): reached 2 times, "
                      "losing 2 traced branches (66.7%)", sightline("decode", *self.words).stderr)


class Selection(unittest.TestCase):
    """A listing of a part is that part of the whole listing."""

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.cores = encode(Path(scratch.name, "cores"), "--cores", 3, "--size", 4000,
                           "--processes", 3, "--exception-period", 200, "--sync-period", 1024,
                           "--features", "timestamps,context-ids,return-stack")
        cls.long = encode(Path(scratch.name, "long"), "--size", 50_000, "--processes", 2,
                          "--features", "timestamps,context-ids,cycles")
        cls.ranges = records(cls.cores, kind="range")

    def assert_selects(self, words, test):
        wanted = list(filter(test, self.ranges))
        self.assertTrue(0 < len(wanted) < len(self.ranges))
        self.assertTrue(records(self.cores, *words, kind="range") == wanted)

    def test_by_source(self):
        for words in ["--id", "0x11"], ["--source", "SOURCE_1"]:
            self.assert_selects(words, lambda record: record["trace_id"] == 0x11)

    def test_by_thread(self):
        thread = self.ranges[-1]["thread"]
        self.assert_selects(["--thread", thread], lambda record: record["thread"] == thread)

    def test_by_time(self):
        start, end = (self.ranges[len(self.ranges) * third // 3]["time"] for third in (1, 2))
        self.assert_selects(["--time", f"{start},{end}"],
                            lambda record: start <= record.get("time", 0) <= end)
        self.assert_selects(["--time", f"{end},"], lambda record: record.get("time", 0) >= end)

    def test_by_function(self):
        for view in "ranges", "branches":
            with self.subTest(view):
                whole = sightline("decode", DEMO, "--view", view).stdout.splitlines()
                part = sightline("decode", DEMO, "--view", view, "--function", "sie*").stdout
                self.assertTrue(part)
                self.assertTrue(part.splitlines() == [line for line in whole if " sieve+" in line])

    def test_a_filter_that_matches_nothing_is_pointed_out(self):
        self.assertIn("check the filters", sightline("decode", DEMO, "--function", "nil").stderr)

    def test_time_never_runs_backwards(self):
        times = [record.get("time", 0) for record in self.ranges]
        self.assertTrue(times == sorted(times))
        self.assertGreater(len(list(groupby(record["trace_id"] for record in self.ranges))), 3)

    def test_last_is_the_end_of_each_source(self):
        for view in "ranges", "branches":
            whole = records(self.cores, "--view", view, kind=VIEWS[view])
            for count in 1, 1500, 10**9:
                last = records(self.cores, "--view", view, "--last", count, kind=VIEWS[view])
                for trace_id in 0x10, 0x11, 0x12:
                    with self.subTest(view=view, count=count, trace_id=trace_id):
                        self.assertTrue([r for r in last if r["trace_id"] == trace_id]
                                        == [r for r in whole if r["trace_id"] == trace_id][-count:])

    def test_last_counts_rows_in_every_view(self):
        for view in VIEWS:
            with self.subTest(view):
                words = "decode", DEMO, "--view", view, "--format", "csv"
                self.assertEqual(sightline(*words, "--last", 7).stdout.splitlines()[1:],
                                 sightline(*words).stdout.splitlines()[-7:])

    def test_last_records_a_pipe_first(self):
        words = "--protocol", "etm4", "--framing", "coresight", "--id", 16, "--last", 3, \
            "--reg", "TRCCONFIGR=0x8c1", "--image", DEMO / "primes", "--format", "csv"
        with subprocess.Popen(["cat", DEMO / "trace_0.bin"], stdout=subprocess.PIPE) as feeder:
            self.assertEqual(sightline("decode", "-", *words, stdin=feeder.stdout).stdout,
                             sightline("decode", DEMO, "--last", 3, "--format", "csv").stdout)

    def test_last_does_not_read_the_start(self):
        with tempfile.TemporaryDirectory() as scratch:
            damaged = shutil.copytree(self.long, Path(scratch, "damaged"))
            with open(damaged / "trace_0.bin", "r+b") as trace:
                trace.seek(1600)
                trace.write(bytes(5) + RESERVED * 11)
            self.assertIn("gap", sightline("stats", damaged).stderr)
            self.assertEqual(sightline("decode", damaged, "--last", 10).stderr, "")

    def test_threads_change_no_byte(self):
        """Less trace than this would be left to one thread."""
        with tempfile.TemporaryDirectory() as folder:
            capture = encode(Path(folder, "large"), "--size", 150_000, "--cores", 2,
                             "--processes", 2, "--features", "timestamps,context-ids,cycles")
            for words in (), ("--format", "csv"), ("--view", "branches"):
                one, two = (sightline("decode", capture, *words, "--order", "capture",
                                      "--threads", count).stdout for count in (1, 2))
                self.assertTrue(one and one == two, words)

"""Every form of the file gives the same trace, and a damaged one gives what it holds."""
import random
import struct
import subprocess

from support.command import command_line, sightline, sightline_json
from support.elf_file import write_elf
from support.loops import SYNC, Lap, arm32_loop, framed, visit
from support.perf_data import (ETE, ETM3, OVERWRITE, RAW, TRUNCATED, Recording, RecordingTest,
                               record, words, zstd)

A = 0x400000
LAP = Lap(A, 3, 7)
TURN = visit(A, thread=7)


def recording(**settings):
    made = Recording(**settings)
    made.name(7, "loop3", is_exec=True)
    made.map(7, "/bin/loop3", A)
    return made


def two_bursts(**settings):
    made = recording(**settings)
    made.run(TURN)
    made.run(TURN * 2, cpu=1)
    return made


class Forms(RecordingTest):
    def test_each_metadata_version(self):
        for version in 0, 1, 2:
            self.assertEqual(self.laps(two_bursts(version=version)), [LAP] * 3)

    def test_pipe_mode_from_a_file_and_a_pipe(self):
        made = two_bursts()
        made.records.insert(0, record(66, words(24)) + b"\xff" * 24)
        self.assertEqual(self.laps(made.piped()), [LAP] * 3)
        line = command_line(["decode", "--format", "csv", "--symfs", self.symfs, "-"])
        done = subprocess.run(line, input=made.piped(), capture_output=True, check=True)
        self.assertEqual(done.stdout.count(b"0x400000,0x40000c,3"), 3)

    def test_compressed_records(self):
        for kind in 81, 83:
            made = two_bursts()
            made.compress(kind)
            self.assertEqual(self.laps(made), [LAP] * 3)
            self.assertEqual(self.laps(made.piped()), [LAP] * 3)

    def test_simpleperf_compressed_trace_and_long_records(self):
        made, trace = recording(), framed(SYNC + TURN * 20)
        made.records.append(struct.pack("<IHH", 32769, 1, 8) + bytes(1 << 16))
        for offset in 0, len(trace):
            made.aux(offset, len(trace))
            made.chunk(offset, zstd(trace))
        self.assertEqual(self.laps(made), [LAP] * 40)

    def test_per_thread_trace_needs_no_context_id(self):
        made = recording(per_thread=7, options=0)
        made.run(visit(A), cpu=1)
        made.run(visit(A))
        self.assertEqual(self.laps(made), [LAP] * 2)

    def test_each_raw_buffer_has_its_own_cpu(self):
        made = recording(unit=ETE)
        for cpu, turns in (1, 1), (0, 2), (1, 3):
            made.burst(SYNC + TURN * turns, RAW, cpu=cpu)
        self.assertEqual(self.counts(made), [("cpu_1", 0x12, 12), ("cpu_0", 0x10, 6)])

    def test_etm3_and_ptm_with_the_thread_above_an_asid(self):
        write_elf(self.symfs / "bin/arm32", arm32_loop(3))
        sync, context, address = bytes(5) + b"\x80", struct.pack("<I", 7 << 8 | 5), words(A)[:4]
        for etmidr, trace, protocol in (
                (0x410CF250, sync + b"\x08" + context + b"\x21" + address + b"\x8c", "ETMv3"),
                (0x411CF312, sync + b"\x08" + address + b"\x21" + context + b"\x84", "PTM")):
            made = Recording(unit=ETM3, options=0xC000, etmidr=etmidr)
            made.map(7, "/bin/arm32", A)
            made.burst(framed(trace))
            laps = self.laps(made)
            self.assertEqual((sum(lap.length for lap in laps), laps[0].thread), (3, 7))
            self.assertEqual(sightline_json("info", self.save(made))["sources"][0]["protocol"],
                             protocol)

    def counts(self, made):
        stats = sightline_json("stats", "--symfs", self.symfs, self.save(made))
        return [(s["name"], s["trace_id"], s["instructions"]) for s in stats["sources"]]

    def test_hardware_ids_replace_those_of_the_metadata(self):
        made = recording(version=2, cpus=(0, 1, 5))
        made.burst(framed(SYNC + TURN, 1) + framed(SYNC + TURN * 2, 2) + framed(SYNC + TURN, 0x10))
        made.hardware_id(5, 1)
        made.hardware_id(0, 2)
        self.assertEqual(self.counts(made), [("cpu_5", 1, 3), ("cpu_0", 2, 6)])

    def test_trace_ids_repeat_across_sinks(self):
        made = recording(version=2)
        for cpu in 0, 1:
            made.hardware_id(cpu, 1, sink=0xA0 + cpu)
            made.burst(framed(SYNC + TURN * (cpu + 1), 1), cpu=cpu)
        self.assertEqual(self.counts(made), [("cpu_0", 1, 3), ("cpu_1", 1, 6)])


class Fragments(RecordingTest):
    def stats(self, made):
        return sightline_json("stats", "--symfs", self.symfs, self.save(made))["sources"][0]

    def test_queues_that_share_a_sink_are_read_in_time_order(self):
        made = recording()
        made.map(7, "/bin/loop2", 2 * A)
        made.burst(framed(SYNC + TURN), cpu=0, time=9_000_000)
        made.burst(framed(SYNC + visit(2 * A, thread=7)), cpu=1, time=8_000_000)
        self.assertEqual(self.laps(made), [Lap(2 * A, 2, 7), LAP])

    def test_bursts_do_not_continue_one_another(self):
        made = recording()
        made.run(TURN)
        made.burst(framed(b"\xf7" * 5 + SYNC + TURN))
        self.assertEqual(self.laps(made), [LAP] * 2)

    def test_only_announced_bytes_are_decoded(self):
        made, trace = recording(), framed(SYNC + TURN)
        made.aux(len(trace), len(trace))
        made.chunk(0, trace * 3)
        self.assertEqual(self.laps(made), [LAP])

    def test_a_burst_may_span_padded_chunks(self):
        made, trace = recording(unit=ETE), SYNC + TURN * 3
        made.aux(0, len(trace), RAW)
        made.chunk(0, trace[:21])
        made.chunk(21, trace[21:])
        self.assertEqual(self.laps(made), [LAP] * 3)

    def test_snapshot_mode_keeps_what_was_not_overwritten(self):
        made, trace = recording(), framed(SYNC + TURN)
        size = len(trace)
        for end, length in (size, size), (3 * size, 2 * size), (4 * size, size):
            made.aux(end, length, OVERWRITE)
        made.chunk(2 * size, trace)
        made.chunk(2 * size, trace * 2)
        self.assertEqual(self.laps(made), [LAP] * 2)
        self.assertIn(f"{2 * size} bytes of trace were produced but are not in the file",
                      sightline("info", self.save(made)).stderr)

    def test_a_truncated_burst_gives_one_gap(self):
        barrier = b"\xff\xff\xff\x7f" * 4
        for start in b"", barrier:
            made = recording()
            made.run(TURN)
            made.burst(start + framed(SYNC + TURN), TRUNCATED)
            stats = self.stats(made)
            self.assertEqual((stats["instructions"], stats["gaps"]), (6, 1))
            self.assertIn("truncated", sightline("info", self.save(made)).stderr)


class Damage(RecordingTest):
    def complaint(self, content, status=1):
        return sightline("stats", "--symfs", self.symfs, self.save(content), status=status).stderr

    def test_an_unfinished_file_gives_everything(self):
        made = two_bursts()
        made.chunk(made.heads[0], framed(SYNC + TURN))
        self.assertEqual(self.laps(made.content(finished=False)), [LAP] * 4)
        self.assertIn("unfinished", self.complaint(made.content(finished=False), status=0))

    def test_a_truncated_file_gives_part_of_its_last_chunk(self):
        made = recording()
        made.run(TURN * 10)
        content = made.content()
        cut = content[:content.index(made.records[-1]) + 48 + len(framed(SYNC + TURN * 4))]
        self.assertEqual(self.laps(cut), [LAP] * 4)
        self.assertIn("truncated", self.complaint(cut, status=0))

    def test_doctor_finds_fault_with_an_incomplete_file(self):
        made = two_bursts()
        whole = made.content()
        for content in (made.content(finished=False), made.piped()[:-20],
                        whole[:whole.index(made.records[-1])]):
            found = sightline_json("doctor", "--symfs", self.symfs, self.save(content), status=1)
            self.assertEqual(found["findings"][0]["cause"], "incomplete-file")
        sightline("doctor", "--symfs", self.symfs, self.save(whole))

    def test_a_bad_record_ends_the_reading(self):
        made = two_bursts()
        made.records.insert(-2, bytes(8))
        self.assertEqual(self.laps(made), [LAP])
        self.assertIn("damaged", self.complaint(made, status=0))

    def test_each_lack_is_named(self):
        unsynced, announced = recording(), recording()
        unsynced.burst(framed(TURN * 9))
        announced.aux(0, 64)
        without_metadata = recording().piped().replace(recording().metadata(), b"")
        for content, words_wanted in (
                (recording(), "holds no trace"), (announced, "announce 64 bytes"),
                (unsynced, "sync"), (without_metadata, "no CoreSight event"),
                (two_bursts(version=3), "version 3"), (b"PERFILE2" + bytes(20), "header"),
                (b"2ELIFREP" + bytes(200), "big-endian")):
            self.assertIn(words_wanted, self.complaint(content))

    def test_any_damage_ends_in_a_result_or_a_message(self):
        made, chance = two_bursts(), random.Random(4)
        plain = made.content()
        made.compress()
        for content in [plain, made.piped()] * 15:
            damaged = bytearray(content[:chance.randrange(len(content) // 2, len(content) + 99)])
            for _ in range(3):
                damaged[chance.randrange(8, len(damaged))] = chance.choice([0, 0xFF, 0x40, 9])
            line = command_line(["stats", "--symfs", self.symfs, self.save(damaged)])
            done = subprocess.run(line, capture_output=True, timeout=60)
            self.assertTrue(done.returncode == 0 or
                            (done.returncode == 1 and done.stderr.startswith(b"sightline: ")
                             and b"Sanitizer" not in done.stderr), done)

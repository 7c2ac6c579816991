"""Each stretch of trace is decoded with the code that its thread had then."""
from collections import Counter

from support.command import sightline, sightline_json
from support.elf_file import write_elf
from support.loops import SYNC, Lap, framed, loop, ranges_of, timestamp, visit
from support.perf_data import (CONTEXT_IDS, THREAD_IN_VMID, TIMESTAMPS, Recording, RecordingTest,
                               record, running_loop2, words)

RETURN = bytes.fromhex("c0035fd6")
A, B = 0x400000, 0x800000


class Processes(RecordingTest):
    def test_processes_at_one_address_are_told_apart(self):
        made = running_loop2(A)
        made.map(8, "/bin/loop3", A)
        made.fork(8, 9, as_thread=True)
        made.run(b"".join(visit(A, thread=thread) for thread in (7, 8, 9, 55, 7)))
        self.assertEqual(self.laps(made), [Lap(A, 2, 7), Lap(A, 3, 8), Lap(A, 3, 9), Lap(A, 2, 7)])

    def test_the_thread_may_be_in_the_vmid_where_el1_is_a_guest(self):
        made = running_loop2(A, options=THREAD_IN_VMID)
        made.run(visit(A, vmid=7) + visit(A, vmid=7, level=1))
        self.assertEqual(self.laps(made), [Lap(A, 2, 7)])

    def test_without_a_usable_id_a_burst_belongs_to_its_recorded_thread(self):
        for options, thread in (0, None), (CONTEXT_IDS, 0):
            made = running_loop2(A, options=options)
            made.run(visit(A, thread=thread), thread=7)
            self.assertEqual(self.laps(made), [Lap(A, 2, 7)])

    def test_a_child_starts_with_its_parents_code_and_then_goes_its_own_way(self):
        made = running_loop2(A)
        made.fork(7, 8)
        made.map(7, "/bin/loop3", B)
        made.map(8, "/bin/loop4", B)
        made.run(visit(A, thread=8) + visit(B, thread=8) + visit(B, thread=7), thread=8)
        self.assertEqual(self.laps(made), [Lap(A, 2, 8), Lap(B, 4, 8), Lap(B, 3, 7)])
        threads = sightline_json("info", self.save(made))["threads"]
        self.assertIn({"thread": 8, "process": 8, "name": "loop2"}, threads)

    def test_exec_at_the_same_address(self):
        for settings in {}, {"per_thread": 7}:
            made = running_loop2(A, **settings)
            made.run(visit(A, thread=7))
            made.name(7, "loop5", is_exec=True)
            made.map(7, "/bin/loop5", A)
            made.run(visit(A, thread=7))
            made.exit(7)
            self.assertEqual(self.laps(made), [Lap(A, 2, 7), Lap(A, 5, 7)])

    def test_one_burst_may_span_an_exec_to_other_addresses(self):
        made = running_loop2(A)
        made.fork(7, 8)
        made.name(8, "loop5", is_exec=True)
        made.map(8, "/bin/loop5", B)
        made.run(visit(A, thread=8) + visit(B, thread=8), thread=8)
        self.assertEqual(self.laps(made), [Lap(A, 2, 8), Lap(B, 5, 8)])
        self.assertEqual(sightline("stats", "--symfs", self.symfs, self.save(made)).stderr, "")

    def test_a_mapping_replaces_only_what_it_overlaps(self):
        made = Recording()
        made.map(7, "/bin/loop2", A - 0x1000, size=0x2000, offset=0)
        made.run(visit(A, thread=7))
        made.map(7, "/bin/loop3", A - 0x1000)
        made.map(7, "/bin/loop4", A, protection=3)
        made.run(visit(A, thread=7) + visit(A - 0x1000, thread=7))
        self.assertEqual(self.laps(made), [Lap(A, 2, 7), Lap(A, 2, 7), Lap(A - 0x1000, 3, 7)])

    def test_a_missing_file_hides_the_one_that_it_replaced(self):
        made = running_loop2(A)
        made.run(visit(A, thread=7))
        made.map(7, "/bin/absent", A)
        made.run(visit(A, thread=7))
        self.assertEqual(self.laps(made), [Lap(A, 2, 7)])

    def test_records_count_by_time_not_by_place_in_the_file(self):
        made = running_loop2(A)
        made.run(visit(A, thread=7), time=2_000_000)
        made.run(visit(A, thread=7), time=4_000_000)
        made.map(7, "/bin/loop3", A, time=3_000_000)
        self.assertEqual(self.laps(made), [Lap(A, 2, 7), Lap(A, 3, 7)])

    def test_a_reused_thread_id(self):
        made = running_loop2(A)
        made.map(8, "/bin/loop3", A)
        for parent in 7, 8:
            made.fork(parent, 9)
            made.run(visit(A, thread=9))
            made.exit(9)
        self.assertEqual(self.laps(made), [Lap(A, 2, 9), Lap(A, 3, 9)])


class Time(RecordingTest):
    def replaced_within_a_burst(self, kernel_time):
        """Nanoseconds are 2,000,000 plus twice the count."""
        made = running_loop2(A, options=CONTEXT_IDS | TIMESTAMPS, kernel_time=kernel_time)
        made.clock(shift=1, multiplier=4, zero=2_000_000)
        made.map(7, "/bin/loop3", A, time=2_000_500)
        made.run(visit(A, thread=7, time=249) + timestamp(251) + visit(A, thread=7), thread=7,
                 time=3_000_000)
        return made

    def test_timestamps_place_a_change_within_a_burst(self):
        for kernel_time in True, False:
            self.assertEqual(self.laps(self.replaced_within_a_burst(kernel_time)),
                             [Lap(A, 2, 7), Lap(A, 3, 7)])

    def test_only_a_certain_clock_gives_nanoseconds(self):
        for kernel_time, unit in (True, "nanoseconds"), (False, "ticks"):
            info = sightline_json("info", self.save(self.replaced_within_a_burst(kernel_time)))
            self.assertEqual(info["time_unit"], unit)

    def test_a_shared_sink_holds_trace_from_before_its_reader_began(self):
        made = Recording(options=CONTEXT_IDS | TIMESTAMPS, kernel_time=True)
        made.clock(shift=0, multiplier=1, zero=0)
        made.map(7, "/bin/loop2", A)
        made.start(7, cpu=1)
        early = made.now + 50
        made.map(7, "/bin/loop3", A)
        made.start(8, cpu=0)
        made.burst(framed(SYNC + visit(A, thread=7, time=early), 0x12), cpu=0, thread=8)
        self.assertEqual(self.laps(made), [Lap(A, 2, 7)])


def lap_of(length):
    """Takes the branch of /pluginN, and then the return that it leads to."""
    return visit(A + 4 * (length - 1), 2, thread=7)


class WithoutTime(RecordingTest):
    """Each plugin's only branch goes to A. The rest of it is returns, which lack their targets."""

    def replaced(self, lengths, trace):
        made = Recording()
        for number, length in enumerate(lengths):
            write_elf(self.symfs / f"plugin{length}", RETURN * (length - 1) + loop(length)[-4:] +
                      RETURN * 8)
            made.map(7, f"/plugin{length}", A)
            if not number:
                made.start(7)
        made.run(trace, thread=7)
        return made

    def images(self, made, *options):
        rows = ranges_of("--symfs", self.symfs, self.save(made), *options)
        return [row["image"] for row in rows if int(row["start"], 0) != A]

    def test_the_trace_tells_which_version_ran(self):
        for lengths in (2, 3), (2, 3, 2, 4), (2, 3) * 20:
            made = self.replaced(lengths, b"".join(2 * lap_of(length) for length in lengths))
            self.assertEqual(self.images(made), [f"plugin{n}" for n in lengths for _ in range(2)])
            self.assertEqual(sightline("stats", "--symfs", self.symfs, self.save(made)).stderr, "")

    def test_threads_agree_on_the_versions(self):
        made = self.replaced((2, 3), b"".join((SYNC + lap_of(n) * 20) * 400 for n in (2, 3)))
        for threads in 1, 3:
            self.assertEqual(Counter(self.images(made, "--threads", threads)),
                             {"plugin2": 8000, "plugin3": 8000})

    def test_trace_that_fits_both_versions_is_a_gap_where_they_differ(self):
        made = running_loop2(A)
        made.map(7, "/bin/loop4", B)
        made.map(7, "/bin/loop3", A)
        made.run(visit(A, 5, thread=7) + visit(B, thread=7) + visit(A, thread=7))
        self.assertEqual(self.laps(made), [Lap(B, 4, 7), Lap(A, 3, 7)])
        said = sightline("stats", "--symfs", self.symfs, self.save(made)).stderr
        self.assertRegex(said, "(?s)code was replaced.*losing 5 traced branches")

    def test_no_thread_is_named_before_the_trace_names_one(self):
        made = running_loop2(A)
        made.run(visit(A, thread=7))
        first = sightline("decode", "--symfs", self.symfs, self.save(made)).stdout.splitlines()[0]
        self.assertEqual(first, "0x10  unsynced at-start")

    def test_trace_whose_record_the_kernel_dropped_is_still_decoded(self):
        made = running_loop2(A)
        for dropped in False, True, False, True:
            made.run(visit(A, thread=7))
            if dropped:
                made.records[-2] = record(2, words(0, 1, 0, 0, 0, 0))
        self.assertEqual(self.laps(made), [Lap(A, 2, 7)] * 4)

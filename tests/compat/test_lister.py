"""The stand-in for trc_pkt_lister: its options, its own lines and its exit status."""
import os
import re
import subprocess

from support.command import CommandTest, Source
from support.encoded import encode, range_hash, true_hashes
from support.loops import SYNC, framed, loop, visit
from support.opencsd import LISTER, run
from support.wires import itm_text

START = 0x1000
LAPS = SYNC + visit(START, 2)
FSYNC = b"\xff\xff\xff\x7f"
TPL = "Trace Packet Lister : "
RANGE = ("OCSD_GEN_TRC_ELEM_INSTR_RANGE(exec range=0x1000:[0x100c] num_i(3) last_sz(4) (ISA=A64) "
         "E BR  )")


class ListerTest(CommandTest):
    def list(self, *words, status=0, **how):
        return run(LISTER, *words, status=status, cwd=self.folder, **how)

    def list_trace(self, trace, *words, format="source_data", code=loop(3), **how):
        snapshot = self.snapshot(Source(trace, format=format), code={START: code})
        return self.list("-ss_dir", snapshot, "-no_time_print", *words, **how)

    def list_frames(self, trace, *words, **how):
        return self.list_trace(trace, *words, format="coresight", **how)


class Listing(ListerTest):
    def test_memory_is_listed_once_and_file_by_file(self):
        snapshot = self.snapshot(Source(LAPS), code={0x3000: loop(3), START: loop(3)})
        with open(snapshot / "cpu0.ini", "a") as ini:
            for number, address in (2, 0x2000), (3, 0x3000):
                ini.write(f"[dump{number}]\nfile=code0.bin\naddress={address:#x}\n")
        listing = self.list("-ss_dir", snapshot, "-decode_only")
        self.assertEqual(re.findall(r"(?<=Range::)\w+|code\d.bin", listing),
                         ["0x3000", "0x2000", "code0.bin", "0x1000", "code1.bin"])

    def test_a_whole_listing(self):
        snapshot = self.snapshot(Source(LAPS), code={START: loop(3)})
        self.assertEqual(self.list("-ss_dir", snapshot, "-decode_only", "-no_time_print"), f"""\
Trace Packet Lister: CS Decode library testing
-----------------------------------------------

** Library Version : 1.8.0

Test Command Line:-
{LISTER}   -ss_dir  {snapshot}  -decode_only  -no_time_print{"  "}

{TPL}reading snapshot from path {snapshot}
Using sink0 as trace source
{TPL}Set trace element decode printer
Gen_Info : Mapped Memory Accessors
Gen_Info : FileAcc; Range::0x1000:100b; Mem Space::Any
Filename={snapshot}/code0.bin
Gen_Info : ========================
Idx:0; ID:10; OCSD_GEN_TRC_ELEM_NO_SYNC( [init-decoder])
Idx:14; ID:10; OCSD_GEN_TRC_ELEM_TRACE_ON( [begin or filter])
Idx:15; ID:10; OCSD_GEN_TRC_ELEM_PE_CONTEXT((ISA=A64) EL0N; 64-bit; )
Idx:25; ID:10; {RANGE}
Idx:26; ID:10; {RANGE}
Idx:26; ID:10; OCSD_GEN_TRC_ELEM_EO_TRACE( [end-of-trace])
{TPL}Trace buffer done, processed 27 bytes.
""")

    def test_itm_without_a_sync(self):
        snapshot = self.snapshot(Source(itm_text(b"Hi"), type="ITM"))
        self.assertIn("ITM_SWIT (ch: 0x0; Data: 0x48)", self.list("-ss_dir", snapshot, "-decode"))

    def test_packets_with_and_without_bytes(self):
        self.assertIn("Idx:14; ID:0;\tI_TRACE_ON : Trace On.\n", self.list_trace(LAPS))
        listing = self.list_frames(framed(LAPS), "-pkt_mon")
        self.assertIn(f"{TPL}Protocol printer ETMV4I on Trace ID 0x10\n", listing)
        self.assertIn("Idx:32; ID:10; [0x04 ];\tI_TRACE_ON : Trace On.\n", listing)
        self.assertIn("ID:10\tEND OF TRACE DATA\n", listing)
        self.assertNotIn("_ELEM_", listing)

    def test_every_protocol_and_framing_gives_the_true_flow(self):
        for protocol, framing, *words in (("etm4", "coresight"), ("ete", "raw"),
                                          ("ptm", "tpiu", "-tpiu_hsync"),
                                          ("etm3", "dstream", "-dstream_format")):
            snapshot = encode(self.folder / protocol, "--protocol", protocol, "--framing", framing,
                              "--size", 3000)
            listing = self.list("-ss_dir", snapshot, "-decode", "-logstdout", *words)
            ranges = re.findall(r"range=(\w+):\[(\w+)\]", listing)
            self.assertEqual({0x10: range_hash((int(a, 0), int(b, 0)) for a, b in ranges)},
                             true_hashes(snapshot))

    def test_raw_frames_and_the_id_filter(self):
        trace = framed(LAPS) + framed(b"\x2a", 0x11)
        self.assertIn("Frame Data; Index     64;    RAW_PACKED; 23 2a 01 00 01",
                      self.list_frames(trace, "-o_raw_packed"))
        self.assertIn("Frame Data; Index     64;   ID_DATA[0x11]; 2a \n",
                      self.list_frames(trace, "-o_raw_unpacked"))
        self.assertNotIn("[0x11]", self.list_frames(trace, "-o_raw_unpacked", "-id", "0x10"))
        self.assertIn("No supported protocols", self.list_frames(trace, "-id", 17, status=1))

    def test_statistics_and_counts(self):
        listing = self.list_frames(framed(b"\x55\x55" + LAPS + b"\x08"), "-decode", "-stats",
                                   "-profile")
        self.assertIn("Total Bytes: 30; Unsynced Bytes: 2\nBad Header Errors: 1;", listing)
        self.assertIn("Total bytes processed by frame demux: 80\n", listing)
        self.assertIn("OCSD_GEN_TRC_ELEM_INSTR_RANGE : 2\n", listing)
        self.assertNotIn("\nIdx:", listing)

    def test_waits_change_only_the_flush_lines(self):
        for words, flushes in (["-decode"], 0), ([], 3):
            plain, waited = (self.list_frames(framed(LAPS), *words, "-test_waits", count)
                             for count in (0, 3))
            self.assertEqual(re.findall("Idx.*", plain), re.findall("Idx.*", waited))
            self.assertEqual(waited.count("ID:10\tFLUSH operation"), flushes)

    def test_choosing_buffers(self):
        snapshot = self.snapshot(Source(LAPS), Source(SYNC + visit(START, 5)),
                                 code={START: loop(3)})
        for words, ranges in ([], 2), (["-src_name", "sink1"], 5), (["-multi_session"], 7):
            self.assertEqual(self.list("-ss_dir", snapshot, "-decode", *words).count(RANGE), ranges)
        self.assertIn("names are:-\nsink0\nsink1\n",
                      self.list("-ss_dir", snapshot, "-src_name", "x", status=1))
        self.assertIn("Found 4 devices.", self.list("-ss_dir", snapshot, "-ss_verbose"))


class Checks(ListerTest):
    def test_the_code_is_checked_only_on_request(self):
        trace = LAPS + b"\xf6"
        self.assertNotIn("ERR", self.list_trace(trace, "-decode"))
        self.assertIn("TrcIdx=27; CS ID=10; Bad program image - N Atom on unconditional direct BR.",
                      self.list_trace(trace, "-decode", "-direct_br_cond"))
        self.assertIn(f"{TPL}Data Path fatal error\n",
                      self.list_trace(trace, "-decode", "-strict_br_cond", "-halt_err", status=1))

    def test_environment_variables(self):
        for name, error in (("OPENCSD_INSTR_RANGE_LIMIT", "I_RANGE_LIMIT_OVERRUN"),
                            ("OPENCSD_ERR_ON_AA64_BAD_OPCODE", "INVALID_OPCODE")):
            self.assertIn(f"(OCSD_ERR_{error})", self.list_trace(
                LAPS, "-decode", code=bytes(4) + loop(3), env={**os.environ, name: "2"}))


class FramesThatOpenCsdRefuses(ListerTest):
    def assert_ranges(self, count, trace, *words):
        listing = self.list_frames(trace, "-decode", *words)
        self.assertEqual(listing.count(RANGE), count)
        self.assertIn("END OF TRACE DATA", listing)
        return listing

    def test_a_length_that_is_no_multiple_of_16(self):
        self.assert_ranges(2, framed(LAPS) + bytes(5))

    def test_an_empty_last_run(self):
        self.assert_ranges(2, b"\x01" + bytes(11) + b"\x21\x00\x01\x40" + framed(LAPS))

    def test_a_barrier(self):
        listing = self.assert_ranges(4, framed(LAPS) + FSYNC * 4 + framed(LAPS))
        self.assertIn("NO_SYNC( [reset-decoder])", listing)

    def test_a_late_fsync_at_an_odd_offset_and_lost_alignment(self):
        frames = FSYNC + framed(LAPS)
        listing = self.assert_ranges(4, bytes(2001) + frames + bytes(6) + frames, "-tpiu")
        self.assertIn("(OCSD_ERR_DFMTR_BAD_FHSYNC)", listing)


class Failures(ListerTest):
    def test_reserved_headers_have_opencsds_messages(self):
        for header, message in (b"\x0b", "Reserved packet header"), (b"\x43", "Unknown packet"):
            self.assertIn(f"CS ID=10; {message}", self.list_trace(LAPS + header, "-decode"))

    def test_an_empty_buffer_is_no_error_for_the_others(self):
        snapshot = self.snapshot(Source(LAPS), Source(b""))
        self.assertNotIn("OCSD_ERR", self.list("-ss_dir", snapshot))

    def test_a_missing_buffer_file_costs_only_that_buffer(self):
        snapshot = self.snapshot(Source(LAPS), Source(LAPS), code={START: loop(3)})
        (snapshot / "trace1.bin").unlink()
        self.assertIn(RANGE, self.list("-ss_dir", snapshot, "-decode"))
        self.assertIn(f"{TPL}Error : Unable to open trace buffer.\n",
                      self.list("-ss_dir", snapshot, "-src_name", "sink1", status=1))

    def test_a_missing_register_costs_only_that_source(self):
        snapshot = self.snapshot(Source(LAPS), Source(LAPS), code={START: loop(3)})
        device = snapshot / "source1.ini"
        device.write_text(re.sub("TRCIDR2.*", "", device.read_text()))
        listing = self.list("-ss_dir", snapshot, "-decode")
        self.assertIn("TRCIDR2", listing)
        self.assertIn(RANGE, listing)

    def test_usage(self):
        self.assertIn("-dstream_format", self.list("-help", status=255))
        self.assertIn("Missing directory string", self.list("-ss_dir", status=255))
        self.assertIn("invalid ID number 0x70", self.list("-id", "0x70", status=255))
        self.assertEqual(self.list("-logfilename", status=254),
                         "Bad logger command line options\nProgram Exiting\n")
        self.assertIn("Ignored unknown option -x.", self.list_trace(LAPS, "-x"))

    def test_nothing_decoded_is_a_failure(self):
        self.assertIn(f"{TPL}Snapshot path./ not found", self.list(status=1))
        self.assertIn("I_NOT_SYNC", self.list_trace(b"\x55" * 100, status=1))
        (self.folder / "snapshot.ini").write_text("[snapshot]\nversion=7\n")
        self.assertIn(f"{TPL}Failed to read snapshot", self.list(status=1))

    def test_the_log_file_is_written_by_default_or_on_request(self):
        log = self.folder / "trc_pkt_lister.ppl"
        self.list_trace(LAPS, "-logstdout")
        self.assertFalse(log.exists())
        listings = self.list_trace(LAPS) + self.list_trace(LAPS)
        self.assertEqual(log.read_text(), listings)
        self.assertEqual(self.list_trace(LAPS, "-logfilename", "other"), "")
        self.assertIn("I_ASYNC", (self.folder / "other").read_text())

    def test_a_full_disk(self):
        done = subprocess.run([LISTER, "-ss_dir", self.snapshot(Source(LAPS)), "-logfilename",
                               "/dev/full"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space left", done.stderr)

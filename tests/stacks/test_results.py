"""The call tree, inclusive counts, the exports, the timeline and the report's data."""
import json
import re
from collections import Counter

from support import perf_data
from support.command import Source, sightline, sightline_json
from support.elf_file import EXECUTABLE, Symbol, write_elf
from support.encoded import encode
from support.loops import SYNC, loop, timestamp, visit
from support.profiles import instructions_by_name
from support.samples import DEMO, E, RESERVED
from support.stacks import (BASE, UNKNOWN, Program, Slice, StackTest, callgrind_total, folded,
                            slices_of, timeline)
from support.wires import itm_text

PROGRAM = Program({"main": "bl f, bl tail, b main", "f": "nop, blr, ret", "tail": "b leaf",
                   "leaf": "nop, ret"})
RUN = "on:main E >f >leaf >f+2 >f+2 >main+1 E E >main+2 E"
AWKWARD = '</script><b>a;b "c"\n'


def report_data(*words, status=0):
    page = sightline("report", *words, status=status).stdout
    blocks = re.findall(r'<script type="application/json" id="(\w+)-data">(.*?)</script>', page,
                        re.DOTALL)
    return {name: json.loads(text) for name, text in blocks}


class ResultTest(StackTest):
    def capture(self, steps=RUN, **how):
        return self.traced(PROGRAM, PROGRAM.trace(steps), **how)


class CallTree(ResultTest):
    def lines(self, *words):
        text = sightline("decode", "--calls", *words).stdout
        return [line[6:] for line in text.splitlines() if not re.search("unsynced|end$", line)]

    def test_calls_are_indented(self):
        self.assertEqual(self.lines(*self.capture()),
                         ["main", "  f", "    f", "      leaf", "  tail", "  leaf  (tail call)"])

    def test_unknown_callers_are_said_to_be(self):
        self.assertEqual(self.lines(*self.capture("on:leaf >f+2 E")),
                         ["leaf  (callers unknown)", "f  (returned to; callers unknown)"])

    def test_a_function_comes_with_all_that_it_calls(self):
        self.assertEqual(self.lines(*self.capture(), "--function", "f"),
                         ["  f", "    f", "      leaf"])
        self.assertEqual(set(folded(*self.capture(), "--function", "f")),
                         {"main;f", "main;f;f", "main;f;f;leaf"})

    def test_csv_also_has_the_returns(self):
        rows = sightline("decode", "--calls", "--format", "csv", *self.capture()).stdout
        self.assertEqual(rows.splitlines()[4:6], ['0x10,call,3,"leaf","program",5',
                                                  '0x10,return,3,"leaf","program",7'])

    def test_the_last_rows(self):
        self.assertEqual(self.lines(*self.capture(), "--last", 2),
                         ["  tail", "  leaf  (tail call)"])


class Profiles(ResultTest):
    def test_inclusive_counts_a_recursive_function_once(self):
        rows = sightline_json("profile", "--inclusive", *self.capture())["functions"]
        self.assertEqual([(row["name"], row["instructions"], row["inclusive"]) for row in rows],
                         [("f", 6, 8), ("leaf", 4, 4), ("main", 3, 14), ("tail", 1, 1)])

    def test_the_table_goes_by_inclusive_counts(self):
        lines = sightline("profile", "--inclusive", *self.capture()).stdout.splitlines()
        self.assertEqual(lines[1].split(), ["14", "100.0%", "3", "21.4%", "program", "main"])

    def test_a_time_filter_keeps_the_callers_from_before(self):
        trace = PROGRAM.trace("on:main E >leaf", time=5) + timestamp(9) + PROGRAM.trace(">f+2")
        words = *self.traced(PROGRAM, trace), "--time", "9,"
        self.assertEqual(folded(*words), {"main;f;leaf": 2})
        rows = sightline_json("profile", "--inclusive", *words)["functions"]
        self.assertEqual({row["name"]: row["inclusive"] for row in rows},
                         {"leaf": 2, "f": 2, "main": 2})

    def test_callgrind_gives_each_call_its_site_and_cost(self):
        text = sightline("profile", "--format", "callgrind", *self.capture()).stdout
        self.assertIn(f"calls=1 {PROGRAM.at('f'):#x} 0\n{BASE:#x} 0 8\n", text)
        self.assertIn(f"calls=1 {PROGRAM.at('leaf'):#x} 0\n{BASE + 4:#x} 0 2\n", text)
        self.assertEqual(callgrind_total(*self.capture()), 14)
        self.assertEqual(callgrind_total(*self.capture(stripped=True)), 14)

    def test_callgrind_counts_only_what_the_filters_keep(self):
        capture = encode(self.folder, "--size", 8000, "--features", "timestamps,cycles,context-ids",
                         "--processes", 3, "--exception-period", 50)
        thread = sightline_json("profile", "--by", "thread", capture)["threads"][0]
        self.assertEqual(callgrind_total(capture, "--thread", thread["thread"]),
                         thread["instructions"])
        done = sightline("profile", "--format", "callgrind", capture, "--time", f"{2 ** 60},")
        self.assertIn("nothing that ran passes the filters", done.stderr)

    def test_callgrind_gives_copies_of_a_dump_one_name(self):
        copy = BASE + 0x1000
        capture = self.snapshot(Source(SYNC + visit(BASE, 3) + visit(copy, 3)),
                                code={copy: loop(2), BASE: loop(2)})
        text = sightline("profile", "--format", "callgrind", capture).stdout
        self.assertEqual(set(re.findall(r"code\d", text)), {"code0"})

    def test_captures_add_up(self):
        self.assertEqual(folded(DEMO, DEMO), {stack: 2 * n for stack, n in folded(DEMO).items()})

    def test_different_builds_of_one_name_stay_apart(self):
        captures = [self.snapshot(Source(SYNC + visit(BASE, 10)), code={BASE: loop(length)})
                    for length in (2, 3)]
        self.assertEqual(sorted(folded(*captures).values()), [20, 30])
        text = sightline("profile", "--format", "callgrind", *captures).stdout
        self.assertEqual(len(set(re.findall(r"fn=\(\d+\) (code0.*)", text))), 2)

    def test_a_build_that_is_stripped_in_one_capture_counts_once(self):
        captures = []
        for name, symbols in ("stripped", {}), ("whole", {"spin": Symbol(0, 12)}):
            write_elf(self.folder / name, loop(3), BASE, kind=EXECUTABLE, symbols=symbols,
                      build_id=b"same")
            recording = perf_data.Recording()
            recording.map(7, f"/{name}", BASE, offset=0x1000)
            recording.run(visit(BASE, 10, thread=7), thread=7)
            captures.append(self.folder / f"{name}.data")
            captures[-1].write_bytes(recording.content())
        for order in captures, captures[::-1]:
            self.assertEqual(callgrind_total(*order, "--symfs", self.folder), 60)

    def test_innermost_frames_equal_the_flat_profile(self):
        innermost = Counter()
        for stack, count in folded(DEMO).items():
            innermost[stack.split(";")[-1]] += count
        self.assertEqual(innermost, instructions_by_name(DEMO))

    def test_more_stacks_than_the_limit_keep_the_total(self):
        """Each function calls both of the next level's, which makes 2 ** 20 - 1 stacks."""
        levels = 19
        program = Program({f"{side}{level}": f"bl a{level + 1}, bl b{level + 1}, ret"
                           if level < levels else "ret"
                           for level in range(levels + 1) for side in "ab"})
        runs = {"a": E, "b": E}
        for level in reversed(range(levels)):
            runs = {side: E + runs["a"] + program.trace(f"at:{side}{level}+1 E") + runs["b"] +
                    program.trace(f"at:{side}{level}+2 E") for side in "ab"}
        done = sightline("profile", "--inclusive", "--format", "json",
                         *self.traced(program, program.trace("on:a0") + runs["a"]))
        rows = {row["name"]: row for row in json.loads(done.stdout)["functions"]}
        self.assertIn("[other stacks]", done.stderr)
        self.assertEqual(rows["a1"]["inclusive"], 2 ** (levels + 1) - 3)
        self.assertEqual(rows[f"b{levels}"]["inclusive"], 2 ** (levels - 1))

    def test_saved_counts_have_no_stacks(self):
        sightline("profile", DEMO, "--format", "counts", "-o", self.folder / "saved")
        done = sightline("profile", "--inclusive", self.folder / "saved", status=2)
        self.assertIn("keep no call stacks", done.stderr)

    def test_every_protocol_and_damage_keep_the_total(self):
        machines = {"ete": "compat", "etm4": "m", "ptm": "aarch32", "etm3": "m"}
        for protocol, machine in machines.items():
            with self.subTest(protocol):
                snapshot = encode(self.folder / protocol, "--protocol", protocol, "--machine",
                                  machine, "--size", 12000, "--cores", 2, "--sync-period", 500,
                                  "--exception-period", 30, "--features", "timestamps")
                trace = snapshot / "trace_0.bin"
                content = bytearray(trace.read_bytes())
                content[3001::3000] = b"\x5a" * len(content[3001::3000])
                trace.write_bytes(content)
                total = sightline_json("profile", snapshot)["instructions"]
                self.assertEqual(sum(folded(snapshot).values()), total)
                self.assertEqual(callgrind_total(snapshot), total)
                self.assertTrue(any(slices_of(timeline(snapshot, "--limit", 500)).values()))


class Timeline(ResultTest):
    def slices(self, *words):
        return slices_of(timeline(*words))["source0"]

    def test_without_timestamps_the_axis_is_instructions(self):
        self.assertEqual(self.slices(*self.capture()),
                         [("main", 0, 14), ("main;f", 1, 9), ("main;f;f", 3, 8),
                          ("main;f;f;leaf", 5, 7), ("main;tail", 10, 11), ("main;leaf", 11, 13)])
        done = sightline("timeline", *self.capture())
        self.assertIn("the axis is instructions", done.stderr)
        self.assertIn("1 ns = 1 instruction", done.stdout)

    def test_a_revealed_caller_reaches_back(self):
        self.assertEqual(self.slices(*self.capture("on:leaf >f+2 E")),
                         [(UNKNOWN, 0, 3), (f"{UNKNOWN};f", 0, 3), (f"{UNKNOWN};f;leaf", 0, 2)])

    def test_a_window_clips(self):
        self.assertEqual(self.slices(*self.capture(), "--window", "8,11"),
                         [("main", 8, 11), ("main;f", 8, 9), ("main;tail", 10, 11)])
        sightline("timeline", *self.capture(), "--window", "11,8", status=2)

    def test_the_limit_keeps_the_longest_calls_and_says_so(self):
        self.assertEqual([row.stack for row in self.slices(*self.capture(), "--limit", 3)],
                         ["main", "main;f", "main;f;f"])
        self.assertIn("calls of under 3 instructions are left out",
                      sightline("timeline", *self.capture(), "--limit", 3).stderr)

    def test_real_time_is_spread_between_timestamps(self):
        recording = perf_data.Recording(kernel_time=True)
        recording.clock(0, 2, 5000)
        recording.name(7, "program")
        recording.map(7, "/program", BASE)
        recording.run(PROGRAM.trace("on:main E >leaf >f+2 >main+1", thread=7, time=100) +
                      timestamp(400), thread=7)
        PROGRAM.write(self.folder / "program")
        (self.folder / "perf.data").write_bytes(recording.content())
        document = timeline(self.folder / "perf.data", "--symfs", self.folder)
        self.assertEqual(document["otherData"]["axis"], "time")
        self.assertEqual(slices_of(document)["program/7"][-1], Slice("main;f;leaf", 5500, 5700))

    def test_a_pause_stretches_only_the_calls_that_span_it(self):
        trace = PROGRAM.trace("on:main E >leaf", time=100) + timestamp(130) + \
            PROGRAM.trace(">f+2 >main+1 irq:main+1 on:main+1 E E >main+2") + timestamp(9000)
        self.assertEqual(self.slices(*self.traced(PROGRAM, trace))[2:],
                         [("main;f;leaf", 130, 150), ("main;tail", 8970, 8980),
                          ("main;leaf", 8980, 9000)])

    def test_exceptions_gaps_and_messages_are_marked(self):
        trace = SYNC + PROGRAM.trace("on:main E irq:f+1 on:f+1 >leaf") + RESERVED
        snapshot = self.snapshot(Source(trace), Source(itm_text(b"hi"), "ITM", 0x11),
                                 code={BASE: PROGRAM.code})
        marks = [event for event in timeline(snapshot)["traceEvents"] if event["ph"] == "i"]
        self.assertEqual([(mark["cat"], mark["ts"]) for mark in marks[:2]],
                         [("exception", 0.002), ("gap", 0.003)])
        self.assertEqual({mark["cat"] for mark in marks[2:]}, {"itm"})
        self.assertNotEqual(marks[0]["tid"], marks[2]["tid"])


class Report(ResultTest):
    def test_it_holds_the_profile_with_source_and_coverage(self):
        data = report_data(DEMO)
        hottest, annotation = data["profile"]["functions"][0], data["annotations"][0]
        self.assertEqual(data["flame"]["nodes"][0][2], data["stats"]["sources"][0]["instructions"])
        self.assertEqual(sum(row[1] for row in annotation["code"]), hottest["instructions"])
        self.assertIn("        steps++;", annotation["files"][0]["lines"].values())
        self.assertEqual(data["coverage"], sightline_json("coverage", DEMO))
        self.assertEqual(data["doctor"]["findings"], [])

    def test_it_shows_the_capture_as_it_is_beside_the_doctors_findings(self):
        trace = PROGRAM.trace("on:main E >nowhere" + " E" * 200)
        data = report_data(*self.traced(PROGRAM, trace))
        self.assertEqual(sum(step[3] for step in data["activity"]["sources"][0]["steps"]), 1)
        found = data["doctor"]["findings"] + data["doctor"]["notes"]
        self.assertIn("missing-image", [row["cause"] for row in found])

    def test_a_capture_that_decodes_to_nothing_still_gets_its_findings(self):
        (self.folder / "zeros.bin").write_bytes(bytes(4096))
        no_code = self.snapshot(Source(PROGRAM.trace("on:main" + " E" * 200)))
        for capture in self.folder / "zeros.bin", no_code:
            data = report_data(capture, status=1)
            self.assertEqual(data["profile"]["instructions"], 0)
            self.assertTrue(data["doctor"]["findings"])
        page = self.folder / "page.html"
        sightline("report", no_code, "-o", page, status=1)
        self.assertIn(data["doctor"]["findings"][0]["cause"], page.read_text())


class Names(ResultTest):
    def test_an_awkward_name_stays_text(self):
        program = Program({"main": "blr, ret", AWKWARD: "ret"})
        trace = program.trace("on:main") + E + program.trace("at:main+2 E")
        words = self.traced(program, trace)
        self.assertEqual(folded(*words), {"main": 1, r'main;</script><b>a\x3bb "c"\x0a': 1})
        self.assertIn(') </script><b>a;b "c"\\x0a\n',
                      sightline("profile", "--format", "callgrind", *words).stdout)
        self.assertEqual(slices_of(timeline(*words))["source0"][1].stack, "main;" + AWKWARD)
        self.assertIn(AWKWARD, [row[0] for row in report_data(*words)["flame"]["routines"]])
        rows = sightline("decode", "--calls", "--format", "jsonl", *words).stdout.splitlines()
        self.assertIn(AWKWARD, [json.loads(row).get("function") for row in rows])

    def test_a_stripped_program_is_said_to_be(self):
        for command in (["decode", "--calls"], ["profile", "--format", "folded"], ["timeline"],
                        ["report"]):
            done = sightline(*command, *self.capture(stripped=True))
            self.assertIn("program: it is stripped of all symbols", done.stderr)
            self.assertIn(f"program+{PROGRAM.at('f'):#x}", done.stdout)

"""Coverage of the demo, whose counts can be worked out from its source, and of bare code."""
import shutil
import struct

from support.command import Source, sightline, sightline_json
from support.elf_file import ARM, EXECUTABLE, LABEL, Symbol, write_elf
from support.loops import NOP, SYNC, TAKEN, visit
from support.profiles import BASE, LoopTest, lcov_of
from support.samples import DEMO

NOT_TAKEN = b"\xf6"


def line_of(text):
    lines = (DEMO / "primes.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Demo(LoopTest):
    def setUp(self):
        super().setUp()
        self.record = lcov_of(DEMO)["demo/primes.c"]

    def test_lines_have_the_counts_that_the_source_implies(self):
        for text, count in [("if (composite[n])", 998), ("primes[count++].value = n", 168),
                            ("primes[i].steps = collatz_steps", 168), ("case SUBTRACT", 167),
                            ("report_disorder(i);", 0), ("out of order", 0)]:
            self.assertEqual(self.record.lines[line_of(text)], count, text)
        self.assertNotIn(line_of("Never runs"), self.record.lines)

    def test_functions_count_their_entries(self):
        counts = [self.record.functions[name] for name in ("main", "interpret", "report_disorder")]
        self.assertEqual(counts, [1, 167, 0])

    def test_branches_have_both_directions(self):
        self.assertCountEqual(self.record.branches[line_of("if (composite[n])")], ["830", "168"])
        self.assertCountEqual(self.record.branches[line_of("if (!interpret(")], ["167", "0"])

    def test_every_format_has_the_same_totals(self):
        files = sightline_json("coverage", DEMO)["images"][0]["files"]
        summary = next(each["summary"] for each in files if each["file"] == "demo/primes.c")
        directions = [count for line in self.record.branches.values() for count in line]
        table = sightline("coverage", DEMO, "--by", "file").stdout
        for key, tag, counts in [("lines", "L", self.record.lines.values()),
                                 ("functions", "FN", self.record.functions.values()),
                                 ("branches", "BR", directions)]:
            covered, total = sum(count not in (0, "0", "-") for count in counts), len(counts)
            self.assertEqual(summary[key], {"covered": covered, "total": total})
            self.assertEqual((self.record.totals[tag + "H"], self.record.totals[tag + "F"]),
                             (covered, total))
            self.assertRegex(table, f" {covered}/{total} .*primes.c")

    def test_the_function_filter_narrows_the_total_too(self):
        record = lcov_of(DEMO, "--function", "sieve", "--function", "report_*")["demo/primes.c"]
        self.assertEqual(record.functions, {"sieve": 1, "report_disorder": 0})

    def test_losses_are_stated_beside_the_result(self):
        damaged = shutil.copytree(DEMO, self.folder / "damaged")
        trace = (damaged / "trace_0.bin").read_bytes()
        (damaged / "trace_0.bin").write_bytes(trace[:1024] + b"\xff\xff\xff\x7f" * 4 + trace[2048:])
        self.assertIn("Losses in the trace: none", sightline("coverage", DEMO).stdout)
        self.assertGreater(sightline_json("coverage", damaged)["losses"]["gaps"], 0)
        for name in "table", "lcov":
            self.assertRegex(sightline("coverage", damaged, "--format", name).stdout,
                             r"Losses in the trace: \d+ gap")


class BareCode(LoopTest):
    def covered(self, code, atoms, symbols={}):
        program = write_elf(self.folder / "program", code, BASE, kind=EXECUTABLE, symbols=symbols)
        self.words = [self.snapshot(Source(SYNC + visit(BASE, 0) + atoms)), "--image", program]
        return sightline_json("coverage", *self.words)["images"]

    def test_a_stripped_binary_gives_addresses_and_says_what_is_missing(self):
        skip_one = struct.pack("<I", 0x54000040)  # b.eq .+8
        [image] = self.covered((skip_one + NOP) * 3, TAKEN + NOT_TAKEN)
        self.assertEqual(image["summary"]["branches"], {"covered": 2, "total": 6})
        self.assertEqual(image["summary"]["bytes"], {"covered": 8, "total": 24})
        self.assertEqual(image["executed"], [{"start": "0x400000", "end": "0x400004"},
                                             {"start": "0x400008", "end": "0x40000c"}])
        self.assertIn("no debug information", image["no_lines_because"])
        self.assertIn("lcov needs source lines",
                      sightline("coverage", *self.words, "--format", "lcov", status=1).stderr)

    def test_looping_to_a_functions_start_does_not_enter_it(self):
        again = struct.pack("<I", 0x54FFFFE1)  # b.ne .-4
        [image] = self.covered(NOP + again, TAKEN * 4 + NOT_TAKEN, {"spin": 0})
        self.assertEqual(image["functions"][0]["count"], 1)

    def test_an_image_that_never_ran_is_uncovered_with_its_it_blocks_but_not_its_data(self):
        it_eq, bx_lr, beq = 0xBF08, 0x4770, 0xD000
        code = struct.pack("<6H", it_eq, bx_lr, beq, bx_lr, beq, beq)
        symbols = {"idle": Symbol(1, 12), "$t": Symbol(0, 0, LABEL), "$d": Symbol(8, 0, LABEL)}
        idle = write_elf(self.folder / "idle", code, 2 * BASE, kind=EXECUTABLE, machine=ARM,
                         symbols=symbols)
        [image] = sightline_json("coverage", *self.traced_loop(2, 1), "--image", idle,
                                 "--binary", "idle")["images"]
        self.assertEqual({key: (part["covered"], part["total"])
                          for key, part in image["summary"].items()},
                         {"functions": (0, 1), "lines": (0, 0), "branches": (0, 4),
                          "bytes": (0, 8)})

"""The compilers' profiles, against the listing of the same trace."""
import json
import re
import shutil
from collections import Counter

from support.command import sightline
from support.loops import visit
from support.perf_data import Recording, RecordingTest, build_id_of
from support.profiles import BASE, LoopTest, executed_addresses
from support.samples import DEMO


def export(name, *words, status=0):
    return sightline("profile", "--format", name, *words, status=status)


def taken_branches(capture):
    text = sightline("decode", capture, "--view", "branches", "--format", "jsonl").stdout
    return Counter((int(row["from"], 0), int(row["to"], 0))
                   for row in map(json.loads, text.splitlines())
                   if row["kind"] == "branch" and row["type"] in ("jump", "call", "return"))


def hex_pairs(pattern, text):
    pairs = Counter()
    for first, second, count in re.findall(pattern, text, re.MULTILINE):
        pairs[int(first, 16), int(second, 16)] += int(count)
    return pairs


class Demo(LoopTest):
    @classmethod
    def setUpClass(cls):
        cls.executed, cls.branches = executed_addresses(DEMO), taken_branches(DEMO)

    def test_autofdo_has_every_instruction_and_branch_by_file_offset(self):
        text = export("autofdo", DEMO).stdout
        ranges, branches = (hex_pairs(rf"^(\w+){mark}(\w+):(\d+)$", text) for mark in ("-", "->"))
        executed = Counter()
        for (first, last), count in ranges.items():
            executed.update(dict.fromkeys(range(BASE + first, BASE + last + 4, 4), count))
        self.assertEqual(executed, self.executed)
        self.assertEqual({(BASE + a, BASE + b): n for (a, b), n in branches.items()}, self.branches)
        self.assertEqual(re.findall(r"^\d+$", text, re.MULTILINE),
                         [str(len(ranges)), "0", str(len(branches))])

    def test_bolts_edges_account_for_every_way_into_an_instruction(self):
        text = export("bolt", DEMO).stdout
        self.assertEqual(hex_pairs(r"^B (\w+) (\w+) (\d+) 0$", text), self.branches)
        fallen_into, jumped_to = Counter(), Counter()
        for (first, last), count in hex_pairs(r"^F (\w+) (\w+) (\d+)$", text).items():
            fallen_into.update(dict.fromkeys(range(first + 4, last + 4, 4), count))
        for (_, target), count in self.branches.items():
            jumped_to[target] += count
        for address, count in self.executed.items():
            if not jumped_to[address] and self.executed[address - 4]:
                self.assertLessEqual(fallen_into[address], count)
                self.assertGreaterEqual(fallen_into[address], count - 1, hex(address))

    def test_llvm_has_entries_lines_calls_and_inlined_bodies(self):
        text = export("llvm", DEMO).stdout
        body = re.search(r"^collatz_steps:\d+:168\n((?: .*\n)+)", text, re.MULTILINE)[1]
        self.assertRegex(body, r" 5: (\d+)\n(.*\n)* 4: collatz_next:\1\n  2: \1\n")
        self.assertIn("\n 5: 168 collatz_steps:168\n", text)
        self.assertRegex(text, r"\n 6: \d+ by_steps:1096\n")
        self.assertRegex(text, r"interpret:167\n 7: 0\n")
        self.assertNotIn("report_disorder", text)

    def test_awkward_names_stay_one_word(self):
        snapshot = shutil.copytree(DEMO, self.folder / "demo")
        for name, escaped in (b"1 a:b\n", r"\x31\x20a\x3ab\x0a"), (b"[x],#;", r"\x5bx],\x23;"):
            renamed = (DEMO / "primes").read_bytes().replace(b"partition\0", name + b"xyz\0")
            (snapshot / "primes").write_bytes(renamed)
            self.assertIn(f"\n{escaped}xyz:", "\n" + export("llvm", snapshot).stdout)
            self.assertRegex(sightline("coverage", snapshot, "--format", "lcov").stdout,
                             r"\nFNDA:112,[^,\n]+xyz\n")

    def test_what_a_format_needs_is_named_and_the_output_survives(self):
        stripped, kept = self.traced_loop(2, 1), self.folder / "kept"
        kept.write_text("earlier")
        self.assertIn("needs source lines", export("llvm", *stripped, "-o", kept, status=1).stderr)
        self.assertIn("ELF file", export("autofdo", stripped[0], "-o", kept, status=1).stderr)
        self.assertEqual(kept.read_text(), "earlier")
        self.assertEqual(export("autofdo", *stripped).stdout,
                         "1\n1000-1004:1\n0\n1\n1004->1000:1\n")


class Choice(RecordingTest):
    def recording(self, *programs):
        made = Recording()
        for process, (path, length) in enumerate(programs, 7):
            made.map(process, path, BASE, build_id=build_id_of(length))
            made.run(visit(BASE, 1, thread=process))
        return ["--symfs", self.symfs, self.save(made)]

    def test_the_hottest_image_is_the_default_and_is_named(self):
        words = self.recording(("/bin/loop2", 2), ("/bin/loop3", 3))
        done = export("autofdo", *words)
        self.assertIn("1000-1008:1", done.stdout)
        self.assertIn("this profile is of /bin/loop3", done.stderr)
        for wanted in "loop2", "/bin/loop2", self.symfs / "bin/loop2", "A2A2A2":
            self.assertIn("1000-1004:1", export("autofdo", *words, "--binary", wanted).stdout)
        self.assertIn("no image", export("autofdo", *words, "--binary", "loop", status=1).stderr)

    def test_two_builds_of_one_name_need_a_build_id(self):
        self.write_loop(self.symfs / "new/loop2", 4)
        words = self.recording(("/bin/loop2", 2), ("/new/loop2", 4))
        self.assertIn(f"--binary {build_id_of(4).hex()}", export("bolt", *words, status=1).stderr)
        self.assertIn("B 100c 1000 1 0", export("bolt", *words, "--binary", "a4a4a4").stdout)

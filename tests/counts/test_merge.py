"""Saved counts: what they keep, how they add up, and how a bad file is refused."""
from itertools import permutations

from support.command import sightline, sightline_json
from support.profiles import LoopTest, instructions_by_name
from support.samples import DEMO


class Merge(LoopTest):
    def save(self, name, *words):
        sightline("profile", "--format", "counts", "-o", self.folder / name, *words)
        return self.folder / name

    def saved_loop(self, name, length, laps, **elf):
        words = self.traced_loop(length, laps, {f"loop{length}": 0}, f"{name}.d/program", **elf)
        return self.save(name, *words)

    def test_saved_counts_give_every_result_that_the_capture_gives(self):
        saved = self.save("demo", DEMO)
        for command, name in [("profile", "table"), ("profile", "json"), ("profile", "autofdo"),
                              ("profile", "llvm"), ("profile", "bolt"), ("profile", "counts"),
                              ("coverage", "table"), ("coverage", "lcov")]:
            self.assertEqual(sightline(command, saved, "--format", name).stdout,
                             sightline(command, DEMO, "--format", name).stdout)

    def test_captures_and_saved_counts_add_up(self):
        self.assertEqual(instructions_by_name(DEMO, self.save("demo", DEMO), DEMO),
                         {name: 3 * count for name, count in instructions_by_name(DEMO).items()})

    def test_any_order_and_grouping_give_the_same_file(self):
        parts = [self.saved_loop("a", 2, 1, build_id=b"same"), self.saved_loop("b", 3, 10),
                 self.saved_loop("c", 2, 100, build_id=b"same")]
        total = sightline("merge", *parts).stdout
        for first, second, third in permutations(parts):
            running = self.folder / "running"
            sightline("merge", first, second, "-o", running)
            sightline("merge", third, running, "-o", running)
            self.assertEqual(running.read_text(), total)
        self.assertEqual(instructions_by_name(running), {"loop2": 202, "loop3": 30})
        self.assertEqual(sightline_json("profile", running)["captures"], 3)

    def test_different_builds_of_one_name_stay_apart(self):
        def rows(*parts):
            return [row["instructions"] for row in sightline_json("profile", *parts)["functions"]]

        self.assertEqual(rows(self.saved_loop("a", 2, 1, build_id=b"this"),
                              self.saved_loop("b", 2, 10, build_id=b"that")), [20, 2])
        self.assertEqual(rows(self.saved_loop("a", 3, 1), self.saved_loop("b", 4, 10)), [40, 3])
        self.assertEqual(rows(self.saved_loop("a", 3, 1), self.saved_loop("b", 3, 10)), [33])

    def test_a_rebuilt_binary_is_not_used_until_the_right_one_is_given(self):
        for build_id in b"", b"this":
            saved = self.saved_loop("a", 3, 1, build_id=build_id)
            moved = (self.folder / "a.d/program").rename(self.folder / "moved")
            self.saved_loop("b", 4, 1, build_id=build_id and b"that")
            (self.folder / "b.d/program").rename(self.folder / "a.d/program")
            self.assertIn("no file of this build", sightline("profile", saved).stderr)
            self.assertEqual(instructions_by_name(saved), {"0x1000-0x100c": 3})
            self.assertEqual(sightline("merge", saved).stdout, saved.read_text())
            self.assertEqual(instructions_by_name(saved, "--image", moved), {"loop3": 3})

    def test_odd_paths_and_windows_line_ends_survive(self):
        saved = self.saved_loop("a b%20\né", 3, 1)
        text = saved.read_text()
        saved.write_bytes(("\ufeff" + text.replace("\n", "\n# note\n\n", 1))
                          .replace("\n", " \r\n").encode())
        self.assertEqual(sightline("merge", saved).stdout, text)
        self.assertEqual(instructions_by_name(saved), {"loop3": 3})

    def test_a_bad_file_is_refused_and_the_output_survives(self):
        saved, output = self.saved_loop("a", 3, 1), self.folder / "total"
        text = saved.read_text()
        output.write_text("earlier")
        for content, message in [(text.replace("counts 1", "counts 2"), "version 2"),
                                 (text[:-4], "cut short"), (text[:-12], "cut short"),
                                 (text + text, "follows the end"),
                                 (text.replace("run 0", "run 1"), "a:9: not a valid record"),
                                 (text.replace(" 12 3 ", " 2000000000 3 "), "a:9: not a valid"),
                                 (text.replace("run 0 1000", "run 0 " + "f" * 16), "not a valid"),
                                 (text.replace("gaps 0", "gaps -1"), "not a valid record"),
                                 (text.replace("program", "%"), "not a valid record")]:
            saved.write_text(content)
            self.assertIn(message, sightline("merge", saved, "-o", output, status=1).stderr)
        self.assertEqual(output.read_text(), "earlier")

    def test_inputs_are_not_replaced_and_lost_detail_is_not_faked(self):
        saved = self.saved_loop("a", 3, 1)
        for output in saved, self.folder / "a.d/program":
            self.assertIn("cannot replace",
                          sightline("profile", saved, "-o", output, status=2).stderr)
        for option in ["--by", "thread"], ["--time", "1,2"]:
            self.assertIn("keep no", sightline("profile", saved, *option, status=2).stderr)

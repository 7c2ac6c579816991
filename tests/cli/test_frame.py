"""What all commands share: usage, help, output files, and writes and reads that fail."""
import os
import re
import resource
import shutil
import subprocess

from support.command import CommandTest, Source, command_line, sightline
from support.encoded import encode
from support.samples import DEMO


class Usage(CommandTest):
    def test_every_command_has_help_with_an_example(self):
        listed = sightline("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
        names = [line.split()[0] for line in listed.splitlines()]
        self.assertLessEqual({"info", "packets", "decode", "stats"}, set(names))
        for name in names:
            with self.subTest(name):
                text = sightline(name, "--help").stdout
                self.assertRegex(text, rf"Examples:\n  # .*\n  .*sightline {name}")
                self.assertEqual(text, sightline("help", name).stdout)

    def test_version(self):
        self.assertRegex(sightline("--version").stdout, r"^sightline \d+\.\d+\.\d+\n$")

    def test_wrong_usage_exits_with_2_and_names_the_mistake(self):
        for words, message in [
                ([], "Usage"),
                (["decod", DEMO], "'decod' is not a command"),
                (["decode"], "needs a capture"),
                (["decode", DEMO, "extra"], "'extra' follows"),
                (["decode", DEMO, "--colour"], "'--colour'"),
                (["decode", DEMO, "-x"], "'-x'"),
                (["decode", DEMO, "--last"], "--last needs N"),
                (["decode", DEMO, "--last", "0"], "above 0"),
                (["decode", DEMO, "--last", "-5"], "above 0"),
                (["decode", DEMO, "--format", "xml"], "text|csv|jsonl"),
                (["decode", DEMO, "--time", "5"], "START,END"),
                (["decode", DEMO, "--time", "9,3"], "the earlier first"),
                (["decode", DEMO, "--time", "1.5,"], "has no clock"),
                (["decode", DEMO, "--source", "etm9"], "no source named 'etm9'"),
                (["decode", DEMO, "--pid", "primes"], "--thread takes names"),
                (["decode", DEMO, "--image", ""], "expected FILE"),
                (["decode", DEMO, "--channel", 0, "--time", "5,"], "filters only by source"),
                (["stats", DEMO, "--id", "010"], "such as 0x10"),
                (["stats", DEMO, "--threads", "257"], "1 to 256"),
                (["stats", DEMO, "--id", "0x80"], "up to 0x7f")]:
            with self.subTest(words):
                done = sightline(*words, status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_saved_counts_are_not_taken_for_trace(self):
        sightline("merge", DEMO, "-o", self.folder / "saved")
        self.assertIn("holds saved counts",
                      sightline("stats", self.folder / "saved", status=2).stderr)

    def test_a_traced_command_keeps_its_own_options(self):
        done = sightline("capture", "--sysfs", self.folder, "-o", self.folder / "run", "ls", "-l",
                         status=1)
        self.assertIn("driver is not loaded", done.stderr)

    def test_choices_ignore_letter_case(self):
        self.assertEqual(sightline("stats", DEMO, "--format", "JSON").stdout[0], "{")

    def test_a_name_in_a_message_cannot_control_the_terminal(self):
        message = sightline("info", self.folder / "no\x1b[2Jsuch", status=1).stderr
        self.assertIn("no\\x1b[2Jsuch", message)


class Output(CommandTest):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "out"
        self.file.write_text("earlier")

    def assert_earlier_file_stands(self):
        self.assertEqual(self.file.read_text(), "earlier")
        self.assertEqual([path for path in self.folder.iterdir() if path.is_file()], [self.file])

    def test_the_file_gets_what_standard_output_would(self):
        for command in "info", "packets", "decode", "stats":
            with self.subTest(command):
                self.assertEqual(sightline(command, DEMO, "-o", self.file).stdout, "")
                self.assertEqual(self.file.read_text(), sightline(command, DEMO).stdout)

    def test_a_failed_decode_leaves_the_file_alone(self):
        sightline("decode", self.snapshot(Source(b"\xf7" * 99)), "-o", self.file, status=1)
        self.assert_earlier_file_stands()

    def test_a_failed_write_leaves_the_file_alone(self):
        done = sightline("decode", DEMO, "-o", self.file, status=1,
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
        self.assertEqual(done.stderr, f"sightline: {self.file}: File too large\n")
        self.assert_earlier_file_stands()

    def test_an_input_is_never_replaced(self):
        copy = shutil.copytree(DEMO, self.folder / "demo")
        for name in "trace_0.bin", "primes", "snapshot.ini", "cpu_0.ini":
            with self.subTest(name):
                self.assertIn("cannot replace it",
                              sightline("stats", copy, "-o", copy / name, status=2).stderr)
                self.assertEqual((copy / name).read_bytes(), (DEMO / name).read_bytes())

    def test_nor_is_a_binary_that_might_be_looked_for(self):
        debug = shutil.copy(DEMO / "primes", self.folder / "primes.debug")
        sightline("profile", DEMO, "-o", debug, status=2)
        self.assertEqual(debug.read_bytes(), (DEMO / "primes").read_bytes())

    def test_nor_is_a_source_file_that_is_quoted(self):
        copy = shutil.copytree(DEMO, self.folder / "demo")
        for words in ["report"], ["decode", "--view", "lines", "--last", 9]:
            with self.subTest(words):
                done = sightline(*words, copy, "-o", copy / "primes.c", status=2, cwd=self.folder)
                self.assertIn("is an input", done.stderr)
                self.assertEqual((copy / "primes.c").read_text(), (DEMO / "primes.c").read_text())
                sightline(*words, copy, "-o", copy / "truth.json", cwd=self.folder)

    def test_nor_is_standard_input(self):
        dump = shutil.copy(DEMO / "trace_0.bin", self.folder / "dump")
        with open(dump) as source:
            sightline("packets", "-", "-o", dump, stdin=source, status=2)
        self.assertEqual(dump.read_bytes(), (DEMO / "trace_0.bin").read_bytes())

    def test_nor_are_saved_counts_by_a_part_of_them(self):
        sightline("merge", DEMO, "-o", self.file)
        sightline("profile", self.file, "--format", "counts", "--function", "main", "-o", self.file,
                  status=2)

    def test_a_full_disk_gives_one_message(self):
        for command in "help", "info", "packets", "decode", "stats":
            with self.subTest(command), open("/dev/full", "w") as full:
                done = sightline(command, *[DEMO] * (command != "help"), stdout=full, status=1)
                self.assertEqual(done.stderr,
                                 "sightline: standard output: No space left on device\n")

    def test_a_closed_pipe_stops_the_command_quietly(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for words in ["packets"], ["decode", "--threads", 3], ["decode", "--view", "branches"]:
            with self.subTest(words):
                done = sightline(*words, DEMO, stdout=writer, status=1)
                self.assertEqual(done.stderr, "")


class LongWork(CommandTest):
    """The listing is far larger than a pipe, so the command waits until the test reads on."""

    def start(self, stderr):
        self.capture = encode(self.folder, "--size", 600_000, "--code-size", 4096)
        child = subprocess.Popen(command_line(["decode", self.capture, "--threads", 1]),
                                 stdout=subprocess.PIPE, stderr=stderr)
        child.stdout.read(1)
        return child

    def test_a_file_that_is_cut_short_gives_a_message(self):
        with self.start(subprocess.PIPE) as child:
            os.truncate(self.capture / "trace_0.bin", 0)
            message = child.communicate()[1]
        self.assertEqual(child.returncode, 1)
        self.assertIn(b"cut short", message)

    def test_progress_shows_on_a_terminal_and_is_wiped(self):
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        with self.start(terminal) as child:
            self.assertRaises(subprocess.TimeoutExpired, child.wait, 0.55)
            child.communicate()
        os.set_blocking(screen, False)
        self.assertTrue(re.fullmatch(rb"(\rdecoding: +\d+% of [^\r]+)+\r\x1b\[K",
                                     os.read(screen, 9999)))

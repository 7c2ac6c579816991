"""When any one allocation fails, a command says so, or gives the same result as before."""
import os
import random
import subprocess
import sys
from pathlib import Path

from support import accidents, loops, perf_data, wires
from support.command import BUILD, CommandTest
from support.encoded import encode

DEMO = Path(__file__).parents[2] / "demo"
SAMPLES = 8 * int(os.environ.get("SIGHTLINE_ROUNDS", 1))


def run(words, **environment):
    return subprocess.run([BUILD / "tests/sightline-failing", *words], capture_output=True,
                          env=os.environ | environment, timeout=120)


class FailedAllocations(CommandTest):
    def check(self, *words, status=0, samples=SAMPLES):
        whole = run(words)
        self.assertEqual(whole.returncode, status, whole.stderr)
        count = int(whole.stderr.split()[-1])
        refusals = 0
        for number in random.Random(1).sample(range(1, count + 1), min(count, samples)):
            done = run(words, SIGHTLINE_FAIL_AT=str(number))
            with self.subTest(f"allocation {number} of {' '.join(map(str, words))}"):
                if done.returncode != status or not done.stdout and status:
                    refusals += 1
                    self.assertEqual(done.returncode, 1, done.stderr[-2000:])
                    self.assertRegex(done.stderr, rb"(out of|allocate) memory")
                    self.assertNotIn(b"Sanitizer", done.stderr)
                else:
                    self.assertTrue(done.stdout == whole.stdout, "the result changed")
        self.assertGreater(refusals, 0)

    def test_doctor(self):
        snapshot = encode(self.folder / "s", "--protocol", "ptm", "--features", "return-stack",
                          "--size", 6000, "--sync-period", 512)
        trace = (snapshot / "trace_0.bin").read_bytes()
        (snapshot / "trace_0.bin").write_bytes(trace[:2000] + trace[2003:4003] + trace[4803:])
        accidents.edit(snapshot, "ETMCR=.*", "ETMCR=0")
        accidents.edit(snapshot, "ETMTRACEIDR=.*", "ETMTRACEIDR=3")
        self.check("doctor", snapshot, status=1)

    def test_listings(self):
        for protocol in "ete", "etm3", "ptm", "stm":
            snapshot = encode(self.folder / protocol, "--protocol", protocol, "--cores", 2,
                              "--size", 2000, "--features", "return-stack,timestamps,context-ids")
            self.check("decode", snapshot)
        self.check("packets", snapshot)
        self.check("info", snapshot)

    def test_reports(self):
        self.check("stats", DEMO)
        self.check("decode", "--view", "lines", DEMO)
        self.check("decode", "--view", "branches", "--last", "3", "--source", "source_0", DEMO)
        self.check("profile", DEMO)
        self.check("profile", "--format", "counts", DEMO)
        self.check("profile", "--format", "llvm", "--time", "0,", DEMO)
        self.check("coverage", "--format", "lcov", DEMO)

    def test_repeated_options(self):
        words = "stats", "--id", "0x10", "--image", DEMO / "primes", DEMO / "trace_0.bin"
        for number in 1, 2, 3:
            self.assertEqual(run(words, SIGHTLINE_FAIL_AT=str(number)).returncode, 1)

    def test_wires(self):
        text = wires.itm_text(b"hello, world\n" * 20)
        (self.folder / "oflow").write_bytes(wires.oflow({1: text}, [100] * 6))
        self.check("decode", "--channel", "0", self.folder / "oflow")
        self.check("packets", wires.write_sigrok(self.folder / "swo.sr", {0: wires.uart(text, 4)}))

    def test_top_never_goes_on_without_its_symbols(self):
        self.check("top", DEMO, samples=sys.maxsize)

    def test_call_stacks(self):
        self.check("decode", "--calls", DEMO)
        self.check("profile", "--inclusive", DEMO)
        self.check("profile", "--format", "folded", DEMO)
        self.check("profile", "--format", "callgrind", DEMO)
        self.check("timeline", DEMO)
        self.check("report", DEMO)

    def test_other_inputs(self):
        recording = perf_data.Recording()
        recording.name(7, "primes")
        recording.map(7, "/primes", 0x400000, offset=0)
        recording.run(loops.visit(0x400150, 3, thread=7), thread=7)
        (self.folder / "perf.data").write_bytes(recording.content())
        self.check("decode", "--symfs", DEMO, self.folder / "perf.data")
        self.check("stats", "--image", DEMO / "primes", DEMO / "trace_0.bin")

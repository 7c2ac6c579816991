"""Real consumers read each export of an arm64 program that ran under QEMU."""
import json
import re
import shutil
import tempfile
import unittest
from collections import Counter
from pathlib import Path

from support.command import BUILD, sightline
from support.profiles import instructions_by_name, lcov_of
from support.samples import DEMO
from support.traced import ARM64_CLANG, ARM64_GCC, ARMHF_GCC, run, trace

MANUAL = Path(__file__).parents[2] / "docs/profiles.md"
SOURCE = r"""#include <stdlib.h>

static int weigh(int n)
{
    if (n % 16 == 5)
        return n * n;
    return 1;
}

__attribute__((noinline)) int never(int n)
{
    return n / 7;
}

__attribute__((noinline)) int rare(int n)
{
    return n ^ 5;
}

__attribute__((noinline)) int often(int n)
{
    int sum = 0;
    for (int i = 0; i < n % 4; i++)
        sum += weigh(n + i);
    return sum;
}

__attribute__((noinline)) int choose(int n)
{
    int sum = 0;
    if (n < 0)
        sum += never(n);
    if (n % 50 == 0)
        sum += rare(n);
    else
        sum += often(n);
    switch (n % 3) {
    case 0:
        sum += 2;
        break;
    case 1:
        while (sum > 9)
            sum /= 2;
        break;
    case 3:
        sum = -sum;
    }
    return sum;
}

int main(int argc, char **argv)
{
    int sum = 0, rounds = argc > 1 ? atoi(argv[1]) : 200;
    for (int n = 0; n < rounds; n++)
        sum += choose(n);
    return sum < 0;
}
"""
ENTRIES = {"choose": 200, "often": 196, "rare": 4}


class Consumers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.source = cls.folder / "program.c"
        cls.source.write_text(SOURCE)
        cls.program = cls.build("program", *ARM64_CLANG, "-O2", "-gdwarf-4",
                                "-fdebug-info-for-profiling", "-Wl,--emit-relocs")
        cls.capture = [trace(cls.program), "--image", cls.program]

    @classmethod
    def build(cls, name, *compiler):
        run(*compiler, "-static", cls.source, "-o", name, folder=cls.folder)
        return cls.folder / name

    def export(self, name):
        sightline("profile", *self.capture, "--format", name, "-o", self.folder / name)
        return self.folder / name

    def test_llvm_profdata_reads_the_llvm_profile_without_loss(self):
        again = run("llvm-profdata", "merge", "--sample", "--text", self.export("llvm"), "-o", "-")
        self.assertCountEqual(again.splitlines(), self.export("llvm").read_text().splitlines())
        self.assertEqual(self.entries_in(again), {**ENTRIES, "main": 1})

    def entries_in(self, profile):
        return {name: int(count)
                for name, count in re.findall(r"^(\w+):\d+:(\d+)$", profile, re.MULTILINE)}

    def test_create_llvm_prof_makes_the_same_of_the_autofdo_profile(self):
        run("create_llvm_prof", f"--binary={self.program}", "--profiler=text", "--format=text",
            f"--profile={self.export('autofdo')}", f"--out={self.folder}/theirs")
        # For an inlined function's name it prints a stray pointer's bytes, which differ each run
        # and may hold line breaks. Such a name is the one that a deeper indent follows.
        inlined_name = r"(?s)(\n( +)[\d.]+: )(?:(?!\n +[\d.]+: ).){0,8}(?=:\d+\n\2 )"
        theirs = re.sub(inlined_name, r"\1inlined",
                        (self.folder / "theirs").read_bytes().decode("latin-1"))
        # It also lists line 0, as an offset near 65536.
        counted_line = r"(?m)^(?: +\d\d?(?:\.\d+)?: [1-9]\d*(?: \w+:\d+)*|:\d+)$"
        for name in "choose", "often":
            body = rf"(?m)^{name}:\d+(:\d+\n(?: .*\n)+)"
            lines = [set(re.findall(counted_line, re.search(body, text)[1]))
                     for text in (theirs, self.export("llvm").read_text())]
            self.assertGreater(len(lines[0]), 3)
            self.assertEqual(*lines)

    def test_clang_rebuilds_with_the_profile(self):
        compiler = [*ARM64_CLANG, "-O2", "-gline-tables-only", "-fdebug-info-for-profiling",
                    f"-fprofile-sample-use={self.export('llvm')}", "-Werror"]
        code = run(*compiler, "-S", "-emit-llvm", self.source, "-o", "-")
        for name, count in ENTRIES.items():
            note = re.search(rf"define .*@{name}\(.*!prof (!\d+)", code)[1]
            self.assertIn(f'{note} = !{{!"function_entry_count", i64 {count + 1}}}', code)
        self.assertIn('"branch_weights"', code)
        rebuilt = self.build("rebuilt", *compiler)
        self.assertIn("often", instructions_by_name(trace(rebuilt), "--image", rebuilt))

    def test_perf2bolt_places_every_trace(self):
        perf2bolt = max(Path("/usr/lib").glob("llvm-*/bin/perf2bolt"))
        bare = self.folder / "bare"
        run(ARM64_GCC, "-O2", "-ffreestanding", "-nostdlib", "-static", "-Wl,--emit-relocs",
            DEMO / "primes.c", DEMO / "start.S", "-o", bare)
        sightline("profile", trace(bare), "--image", bare, "--format", "bolt", "-o", f"{bare}.pa")
        report = run(perf2bolt, "--pa", "-p", f"{bare}.pa", "-o", f"{bare}.fdata", bare)
        self.assertRegex(report, r"mismatching disassembled function contents: 0 ")
        self.assertRegex(Path(f"{bare}.fdata").read_text(),
                         r"1 main \w+ 1 collatz_steps\S* 0 0 168\n")
        run(perf2bolt.with_name("llvm-bolt"), bare, "-o", f"{bare}.bolt", f"--data={bare}.fdata",
            "--reorder-blocks=ext-tsp")
        self.assertEqual(run("qemu-aarch64", f"{bare}.bolt"), run("qemu-aarch64", bare))

    def test_lcov_and_genhtml_read_the_tracefile(self):
        info, branches = self.folder / "info", ["--rc", "lcov_branch_coverage=1"]
        sightline("coverage", *self.capture, "--format", "lcov", "-o", info)
        totals = sum((Counter(each.totals) for each in lcov_of(*self.capture).values()), Counter())
        for report in (run("lcov", *branches, "--summary", info),
                       run("genhtml", *branches, info, "-o", self.folder / "html")):
            self.assertNotIn("WARNING", report)
            for tag, noun in ("L", "lines"), ("FN", "functions"), ("BR", "branches"):
                self.assertIn(f"({totals[tag + 'H']} of {totals[tag + 'F']} {noun})", report)

    def test_coverage_agrees_with_gcov(self):
        for compiler, qemu in (ARM64_GCC, "qemu-aarch64"), (ARMHF_GCC, "qemu-arm"):
            run(qemu, self.build(f"counted-{qemu}", compiler, "-O0", "--coverage"))
            report = run(compiler.replace("gcc", "gcov"), "--json-format", "--stdout",
                         "--branch-probabilities", f"counted-{qemu}-program", folder=self.folder)
            theirs = json.loads(report)["files"][0]
            plain = self.build(f"plain-{qemu}", compiler, "-O0", "-g")
            ours = lcov_of(trace(plain, qemu=qemu), "--image", plain)[str(self.source)]
            lines = {line["line_number"]: line["count"] for line in theirs["lines"]
                     if "case " not in SOURCE.splitlines()[line["line_number"] - 1]}
            self.assertEqual({number: ours.lines.get(number) for number in lines}, lines)
            self.assertEqual({SOURCE.splitlines()[number - 1].strip()
                              for number in ours.lines.keys() - lines.keys()} - {"{", "}"}, set())
            self.assertEqual(ours.functions, {each["name"]: each["execution_count"]
                                              for each in theirs["functions"]})
            for line in theirs["lines"]:
                if "switch" not in SOURCE.splitlines()[line["line_number"] - 1]:
                    self.assertCountEqual(ours.branches.get(line["line_number"], []),
                                          [str(branch["count"]) for branch in line["branches"]])

    def test_the_documented_parallel_recipe(self):
        recipe = re.search(r"```sh\n([^`]*\bparallel\b[^`]*)```", MANUAL.read_text())
        fleet = self.folder / "fleet"
        (fleet / "captures").mkdir(parents=True)
        shutil.copy(self.program, fleet / "server")
        for rounds in 10, 20, 70:
            trace(self.program, rounds).rename(fleet / "captures" / f"host {rounds}")
        run("env", f"PATH={BUILD}:/usr/bin:/bin", f"HOME={fleet}", "sh", "-ec", recipe[1],
            folder=fleet)
        self.assertEqual(instructions_by_name(fleet / "fleet.counts"), instructions_by_name(
            *(fleet / "captures").iterdir(), "--image", fleet / "server"))
        self.assertEqual(self.entries_in((fleet / "server.prof").read_text())["choose"], 100)

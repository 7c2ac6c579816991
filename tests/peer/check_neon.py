"""The deformatter's tests, built for AArch64 and run under qemu-user, hold NEON to its twin."""
import subprocess
from pathlib import Path

from support.command import CommandTest

PROJECT = Path(__file__).resolve().parents[2]

# As much of cmocka as those tests use, so that no AArch64 libraries are needed.
CMOCKA = """
#include <assert.h>
#include <stdio.h>
struct CMUnitTest { void (*run)(void **); };
#define cmocka_unit_test(name) {name}
#define assert_true(condition) assert(condition)
#define assert_int_equal(a, b) assert((uint64_t)(a) == (uint64_t)(b))
#define assert_memory_equal(a, b, size) assert(memcmp(a, b, size) == 0)
#define cmocka_run_group_tests(tests, setup, teardown) \\
    ({ for (size_t i = 0; i < SL_COUNT_OF(tests); i++) tests[i].run(NULL), puts("passed"); 0; })
"""


class Neon(CommandTest):
    def test_the_deformatter(self):
        (self.folder / "cmocka.h").write_text(CMOCKA)
        program, tests = self.folder / "demux", PROJECT / "tests/frame/test_demux.c"
        includes = [f"-I{folder}" for folder in (self.folder, ".", "src", "include", "tests")]
        subprocess.run(["aarch64-linux-gnu-gcc", "-O2", "-static", *includes, tests,
                        *PROJECT.glob("src/frame/*.c"), "src/util/array.c", "encoder/frames.c",
                        "encoder/base.c", "-o", program], cwd=PROJECT, check=True)
        self.assertIn(b"unpack_neon", program.read_bytes())
        out = subprocess.run(["qemu-aarch64", program], check=True, capture_output=True).stdout
        self.assertEqual(out.count(b"passed"), tests.read_text().count("\nTEST("))

"""Real arm64 and armhf programs, with the C library, run under QEMU and encoded."""
import re
import subprocess
from pathlib import Path

from support.command import CommandTest
from support.encoded import decoded_ranges, encode, range_hash, true_hashes

SOURCE = r"""
#include <stdio.h>
#include <stdlib.h>
static int order(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int main(void) {
    int numbers[50];
    for (int i = 0; i < 50; i++) numbers[i] = i * 37 % 50;
    qsort(numbers, 50, sizeof *numbers, order);
    return printf("%d %f\n", numbers[49], numbers[7] / 3.0) < 0;
}
"""


def executed(log: Path) -> list[int]:
    return [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", log.read_text())]


class RealPrograms(CommandTest):
    def check(self, compiler, qemu, protocols):
        program, log = self.folder / "program", self.folder / "log"
        subprocess.run([compiler, "-O2", "-static", "-xc", "-", "-o", program], input=SOURCE,
                       text=True, check=True)
        subprocess.run([qemu, "-singlestep", "-d", "exec,nochain", "-D", log, program], env={},
                       stdout=subprocess.DEVNULL, check=True)
        for protocol in protocols:
            with self.subTest(protocol):
                snapshot = encode(self.folder / protocol, "--protocol", protocol, "--features",
                                  "return-stack", "--program", program, "--log", log)
                ranges = decoded_ranges(snapshot)[0x10]
                self.assertEqual(range_hash(ranges), true_hashes(snapshot)[0x10])
                self.assert_covers(ranges, executed(log))

    def assert_covers(self, ranges, addresses):
        """The ranges hold QEMU's instructions in order, whatever the encoder made of them."""
        position = 0
        for start, end in ranges:
            self.assertEqual(addresses[position], start)
            position += 1
            while position < len(addresses) and \
                    0 < addresses[position] - addresses[position - 1] <= 4 and \
                    addresses[position] < end:
                position += 1
            self.assertIn(end - addresses[position - 1], (2, 4))
        self.assertEqual(position, len(addresses))

    def test_arm64(self):
        self.check("aarch64-linux-gnu-gcc", "qemu-aarch64", ["etm4", "ete"])

    def test_armhf(self):
        self.check("arm-linux-gnueabihf-gcc", "qemu-arm", ["etm4", "ptm", "etm3"])

"""The capture command, on a tree of plain files. test_driver.c has the driver's behaviour."""
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

from support.command import CommandTest, command_line, needs_real_kernel, sightline, sightline_json
from support.elf_file import CORE, write_elf
from support.loops import SYNC, Lap, framed, laps_of, loop, ranges_of, visit

KERNEL, MODULE = 0xFFFF800008000000, 0xFFFF800008000100

# Maps a loop as code, and plays the part of the hardware by writing trace of it to the sink.
PROGRAM = """
import mmap, sys
sys.path.insert(0, sys.argv[3])
from support.loops import SYNC, framed, visit
with open(sys.argv[1], "rb") as file:
    code = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ | mmap.PROT_EXEC)
line = next(line for line in open("/proc/self/maps") if sys.argv[1] in line)
open(sys.argv[2], "wb").write(framed(SYNC + visit(int(line.split("-")[0], 16) + 0x1000, 3), 0x21))
import os; os._exit(0)
"""


class Capture(CommandTest):
    def setUp(self):
        super().setUp()
        self.root, self.out = self.folder / "root", self.folder / "out"
        self.devices = self.root / "sys/bus/coresight/devices"
        files = {"tmc_etr0/enable_sink": "0", "tmc_etr0/buffer_size": "0x100000"}
        for cpu in 0, 1:
            files |= {f"ete{cpu}/{name}": value for name, value in {
                "enable_source": "0", "cpu": str(cpu), "mode": "0x0", "mgmt/trcconfig": "0x41",
                "mgmt/trctraceid": hex(0x21 + cpu), "mgmt/trcdevarch": "0x47705a13",
                "trcidr/trcidr0": "0x28000aa1", "trcidr/trcidr2": "0xc0001088"}.items()}
        for name, value in files.items():
            (self.devices / name).parent.mkdir(parents=True, exist_ok=True)
            (self.devices / name).write_text(value + "\n")
        for cpu in 0, 1:
            (self.devices / f"ete{cpu}/connections").mkdir()
            (self.devices / f"ete{cpu}/connections/out:0").symlink_to("../../tmc_etr0")
        self.sink = self.root / "dev/tmc_etr0"
        self.sink.parent.mkdir()
        self.sink.write_bytes(framed(SYNC, 0x21))
        self.words = ["capture", "--sysfs", self.root, "-o", self.out]

    def settings(self):
        return {path: path.read_text() for path in self.devices.rglob("*") if path.is_file()}

    def test_the_topology_is_listed(self):
        (self.devices / "ete1/enable_source").write_text("1\n")
        listing = sightline("capture", "--list", "--sysfs", self.root).stdout
        self.assertRegex(listing, r"ete1 +ETE source, CPU 1 +in use +-> tmc_etr0")
        self.assertRegex(listing, r"tmc_etr0 +sink, system RAM")

    @needs_real_kernel
    def test_the_snapshot_decodes_with_code_mapped_while_the_command_ran(self):
        library = write_elf(self.folder / "library", loop(4), symbols={"spin": 0})
        before = self.settings()
        sightline(*self.words, "--buffer-size", "2M", "--", sys.executable, "-SB", "-c", PROGRAM,
                  library, self.sink, Path(__file__).parents[1])
        library.unlink()
        self.assertEqual(self.settings(), before)
        self.assertEqual([(row["instructions"], row["function"]) for row in ranges_of(self.out)],
                         [(4, "spin")] * 3)

    @needs_real_kernel
    def test_a_source_in_use_is_skipped(self):
        (self.devices / "ete0/enable_source").write_text("1\n")
        done = sightline(*self.words, "--", "sh", "-c", f"cat {self.devices}/ete0/mode; exit 3")
        self.assertEqual(done.stdout, "0x0\n")
        self.assertIn("ete0 is left alone", done.stderr)
        self.assertIn("exited with status 3", done.stderr)
        sources = sightline_json("info", self.out)["sources"]
        self.assertEqual([source["trace_id"] for source in sources], [0x22])

    @needs_real_kernel
    def test_the_kernel_comes_from_kcore(self):
        proc = self.root / "proc"
        write_elf(proc / "kcore", loop(2).ljust(0x100, b"\0") + loop(5), KERNEL, kind=CORE)
        (proc / "kallsyms").write_text(f"{KERNEL:x} T _stext\n{KERNEL + 8:x} D _etext\n")
        (proc / "modules").write_text(f"driver 20 0 - Live {MODULE:#x}\n")
        self.sink.write_bytes(b"\xff\xff\xff\x7f" * 4 +
                              framed(SYNC + visit(KERNEL, level=1) + visit(MODULE, level=1), 0x21))
        self.assertIn("filled up", sightline(*self.words, "--kernel", "--", "true").stderr)
        self.assertEqual(laps_of(self.out), [Lap(KERNEL, 2), Lap(MODULE, 5)])

    @needs_real_kernel
    def test_the_trace_is_kept_when_the_kernel_cannot_be_saved(self):
        write_elf(self.root / "proc/kcore", loop(2), KERNEL, kind=CORE)
        self.assertIn("kallsyms", sightline(*self.words, "--kernel", "--", "true").stderr)
        self.assertIn("I_ASYNC", sightline("packets", self.out).stdout)

    @needs_real_kernel
    def test_sources_are_chosen_by_cpu_or_by_name(self):
        link = self.devices / "ete1/connections/out:0"
        link.unlink()
        link.symlink_to("../../tmc_etr0/")
        for choice in ("--cpu", 1), ("--source", "ete1"):
            sightline(*self.words, *choice, "--", "true")
            sources = sightline_json("info", self.out)["sources"]
            self.assertEqual([(source["trace_id"], source["cpu"]) for source in sources],
                             [(0x22, 1)])

    def test_a_range_without_0x_is_not_taken_for_decimal(self):
        done = sightline(*self.words, "--range", "400000-480000", "--", "true", status=2)
        self.assertIn("with 0x", done.stderr)

    @needs_real_kernel
    def test_a_signal_ends_the_command_and_keeps_the_trace(self):
        before = self.settings()
        for number in signal.SIGINT, signal.SIGTERM:
            words = command_line([*self.words, "--", "sh", "-c", "echo running; read line"])
            with subprocess.Popen(words, stdin=PIPE, stdout=PIPE, stderr=PIPE) as capture:
                capture.stdout.readline()
                self.assertEqual((self.devices / "ete0/enable_source").read_text(), "1\n")
                capture.send_signal(number)
                self.assertIn(b"interrupted", capture.stderr.read())
            self.assertEqual((capture.returncode, self.settings()), (0, before))
            self.assertTrue(list(self.out.glob("code_*")))

    def test_an_unusable_directory_is_refused_before_the_command_runs(self):
        done = sightline("capture", "--sysfs", self.root, "-o", self.root, "--", "echo", "ran",
                         status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("not empty", done.stderr)

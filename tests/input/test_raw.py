"""Raw buffers with stated settings, and --image."""
import gzip

from support.command import CommandTest, sightline, sightline_json
from support.elf_file import EXECUTABLE, TEXT_OFFSET, X86_64, write_elf
from support.loops import SYNC, Lap, framed, laps_of, loop, visit

A = 0x400000
TRACE = SYNC + visit(A)


class Raw(CommandTest):
    def setUp(self):
        super().setUp()
        self.trace = self.file("trace.bin", TRACE)
        self.stated = ["--protocol", "ETMv4", "--framing", "raw", self.trace]

    def file(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def test_each_kind_of_image(self):
        fixed = write_elf(self.folder / "a@b", loop(2), A, kind=EXECUTABLE)
        movable = write_elf(self.folder / "pie", loop(3))
        memory = self.file("memory", movable.read_bytes()[:TEXT_OFFSET] + loop(4))
        for image, length in ((fixed, 2), (f"{movable}@{A - TEXT_OFFSET:#x}", 3),
                              (f"{memory}@{A - TEXT_OFFSET}", 4)):
            self.assertEqual(laps_of(*self.stated, "--image", image), [Lap(A, length)])
        self.assertEqual(laps_of(*self.stated, "--vmlinux", fixed), [Lap(A, 2)])

    def test_ids_and_registers_declare_the_sources(self):
        path = self.file("frames", framed(TRACE, 0x21) + framed(TRACE, 0x22))
        sources = sightline_json("info", path, "--protocol", "etm4", "--framing", "coresight",
                                 "--id", "0x21", "--id", "34",
                                 "--reg", "trcconfigr=0xc1")["sources"]
        self.assertEqual([(s["trace_id"], s["registers"]["TRCCONFIGR"]) for s in sources],
                         [(0x21, "0xc1"), (0x22, "0xc1")])

    def test_bad_options_are_named(self):
        other = write_elf(self.folder / "x86", loop(2), machine=X86_64)
        for option, value, status, wanted in (
                ("--protocol", "etm9", 2, "etm9"), ("--framing", "lumps", 2, "lumps"),
                ("--core", "Pentium", 2, "Pentium"), ("--reg", "TRCFOO=1", 2, "TRCFOO"),
                ("--reg", "TRCIDR0=0x100000000", 2, "32-bit"),
                ("--image", self.trace, 2, "FILE@ADDRESS"),
                ("--image", f"{self.trace}@00400000", 2, "hex with 0x"),
                ("--image", f"{self.trace}@0xfffffffffffffff0", 2, "top of memory"),
                ("--image", "absent@0x0", 1, "absent: No such file"),
                ("--image", other, 1, "not built for Arm")):
            done = sightline("stats", *self.stated, option, value, status=status)
            self.assertIn(wanted, done.stderr)

    def test_things_that_are_not_captures(self):
        for path, wanted in ((self.folder, "no snapshot.ini"), (self.file("empty", b""), "empty"),
                             (self.folder / "absent", "No such file"),
                             (write_elf(self.folder / "elf", loop(2)), "is an ELF file"),
                             (self.file("gz", gzip.compress(TRACE)), "unpack it"),
                             (self.file("hex", TRACE.hex().encode() * 40), "xxd -r -p")):
            self.assertIn(wanted, sightline("stats", path, status=1).stderr)

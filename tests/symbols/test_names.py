"""Which name an address gets, and from which file."""
import struct

from support.command import sightline
from support.elf_file import CORE, EXECUTABLE, IFUNC, LABEL, LOCAL, WEAK, Symbol, write_elf
from support.loops import loop, visit
from support.perf_data import Recording
from support.profiles import BASE, LoopTest, instructions_by_name

BUILD = bytes(range(20))


class Names(LoopTest):
    def names(self, symbols):
        return instructions_by_name(*self.traced_loop(8, 1, symbols))

    def test_the_most_public_alias_wins_in_any_order(self):
        for better, worse in [
                (("malloc", Symbol(0, 32, WEAK)), ("__libc_malloc", Symbol(0, 32))),
                (("memcmp", Symbol(0, 32)), ("bcmp", Symbol(0, 32, WEAK))),
                (("exported", Symbol(0, 32)), ("own", Symbol(0, 32, LOCAL))),
                (("__select", Symbol(0, 32)), ("strlen", Symbol(0, 32, IFUNC))),
                (("release", Symbol(0, 32)), ("cfree@OLD_1", Symbol(0, 32))),
                (("_sized", Symbol(0, 32)), ("label", Symbol(0, 0, LABEL)))]:
            for pair in (better, worse), (worse, better):
                self.assertEqual(self.names(dict(pair)), {better[0]: 8})

    def test_a_default_version_is_left_off(self):
        self.assertEqual(self.names({"open@@LIB_2": 0}), {"open": 8})

    def test_a_label_reaches_the_next_symbol_but_takes_nothing_from_a_function(self):
        symbols = {"entry": Symbol(0, 0, LABEL), "$x": Symbol(4, 0, LABEL), "body": Symbol(12, 12),
                   "inside": Symbol(16, 0, LABEL), "tail": Symbol(24, 0)}
        self.assertEqual(self.names(symbols), {"entry": 3, "body": 3, "tail": 2})

    def test_the_inner_of_nested_functions_wins(self):
        self.assertEqual(self.names({"outer": Symbol(0, 32), "inner": Symbol(8, 12)}),
                         {"outer": 5, "inner": 3})

    def test_mangled_names_are_shown_plainly(self):
        symbols = {"_ZN4mesh4drawEif": Symbol(0, 16), "_Znot_mangled": Symbol(16, 16)}
        self.assertEqual(self.names(symbols), {"mesh::draw(int, float)": 4, "_Znot_mangled": 4})

    def test_kallsyms_names_a_copy_of_kcore(self):
        kernel = 0xFFFF800010000000
        made = Recording()
        made.map_kernel("[kernel.kallsyms]_text", kernel, 0x1000, kernel)
        made.run(visit(kernel, 2, thread=7, level=1))
        write_elf(self.folder / "out/kcore_dir/kcore", loop(8), kernel, kind=CORE)
        (self.folder / "out/data").write_bytes(made.content())
        (self.folder / "out/kcore_dir/kallsyms").write_text(
            f"{kernel + 12:x} t probe\t[driver]\n{kernel:x} T _text\n{kernel:x} T start\n"
            f"{kernel + 4:x} D table\n0000000000000000 A nowhere\n")
        self.assertEqual(instructions_by_name(self.folder / "out"), {"start": 6, "probe": 10})


class DebugFiles(LoopTest):
    def setUp(self):
        super().setUp()
        self.words = self.traced_loop(4, 1, build_id=BUILD)

    def write_debug_file(self, path, build_id=BUILD):
        return write_elf(self.folder / path, loop(4), BASE, kind=EXECUTABLE, build_id=build_id,
                         symbols={"found": 0}, debug_only=True)

    def test_each_usual_place_is_searched_and_another_build_is_ignored(self):
        head, tail = BUILD.hex()[:2], BUILD.hex()[2:]
        for path, options in [
                (f"root/usr/lib/debug/.build-id/{head}/{tail}.debug", ["--symfs", "root"]),
                (f"root/.debug/.build-id/{head}/{tail}/debug", ["--symfs", "root"]),
                (f"cache/.build-id/{head}/{tail}/debug", ["--buildid-dir", "cache"]),
                ("elsewhere/symbols", ["--image", "elsewhere/symbols"]),
                ("program.debug", [])]:
            words = self.words + options[:1] + [self.folder / name for name in options[1:]]
            with self.subTest(path):
                self.write_debug_file(path)
                self.assertEqual(instructions_by_name(*words), {"found": 4})
                other = self.write_debug_file(path, bytes(20))
                self.assertEqual(instructions_by_name(*words), {"0x400000-0x400010": 4})
                other.unlink()

    def test_a_debug_file_alone_names_a_dump(self):
        self.assertEqual(
            instructions_by_name(self.words[0], "--image", self.write_debug_file("alone")),
            {"found": 4})

    def test_a_stripped_binary_says_what_is_missing(self):
        notes = sightline("profile", *self.words).stderr
        self.assertIn(f"program (build ID {BUILD.hex()}): it is stripped", notes)

    def test_a_damaged_symbol_table_costs_only_names(self):
        words = self.traced_loop(4, 1, {"named": 0})
        content = words[2].read_bytes()
        entry = struct.pack("<IBBH", 1, 0x12, 0, 1)
        for damaged in struct.pack("<IBBH", 1 << 30, 0x12, 0, 1), entry[:6] + b"\x77\x00":
            words[2].write_bytes(content.replace(entry, damaged))
            self.assertEqual(instructions_by_name(*words), {"0x400000-0x400010": 4})

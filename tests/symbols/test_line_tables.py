"""The headers of DWARF line tables, spelt out: each form of them, and spoilt ones."""
import json
import struct

from support.command import sightline
from support.profiles import BASE, LoopTest

STRING, BLOCK, DATA1, DATA2, UDATA, STRP, DATA16, LINE_STRP = 8, 9, 11, 5, 15, 14, 30, 31
PATH, DIRECTORY, MD5, TIME = 1, 2, 5, 3
OPERAND_COUNTS = bytes([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1])


def text(*names):
    return b"".join(name.encode() + b"\0" for name in names)


def old_lists(directories, *files):
    return text(*directories, "") + b"".join(
        text(name) + bytes([directory, 0, 0]) for name, directory in files) + b"\0"


def new_list(layout, *entries):
    return bytes([len(layout), *sum(layout, ()), len(entries)]) + b"".join(entries)


def line_table(version, lists, files, *, offset="<I", missing=0):
    """An instruction in each of the files, on line 1. `missing` bytes are cut from the header."""
    header = bytes([4, *[1] * (version >= 4), 1, 0, 1, 13]) + OPERAND_COUNTS + lists
    header = header[:len(header) - missing]
    program = b"\0\x09\2" + struct.pack("<Q", BASE)
    program += b"".join(bytes([4, file, 1, 2, 1]) for file in files) + b"\0\1\1"
    body = struct.pack("<H", version) + b"\x08\0" * (version >= 5)
    body += struct.pack(offset, len(header)) + header + program
    return b"\xff" * 4 * (offset == "<Q") + struct.pack(offset, len(body)) + body


class LineTables(LoopTest):
    def files(self, table, directory="/build", strings=b""):
        """The file of each of four instructions."""
        unit = struct.pack("<HIBBQQI", 4, 0, 8, 1, BASE, 16, 0) + text(directory)
        words = self.traced_loop(4, 1, {"main": 0}, extra={
            ".debug_abbrev": bytes([1, 0x11, 0, 0x11, 1, 0x12, 7, 0x10, 0x17, 0x1B, 8, 0, 0, 0]),
            ".debug_info": struct.pack("<I", len(unit)) + unit, ".debug_line": table,
            ".debug_line_str": strings, ".debug_str": b"\0" + strings})
        listed = sightline("decode", "--view", "lines", "--format", "jsonl", *words).stdout
        rows = {int(row["address"], 0): row.get("file")
                for row in map(json.loads, listed.splitlines()) if "address" in row}
        return [rows[max(at for at in rows if at <= BASE + 4 * i)] for i in range(4)]

    def test_before_version_5_directory_0_is_the_units_and_file_0_is_none(self):
        lists = old_lists(["inc", "/usr"], ("a.c", 0), ("b.h", 1), ("c.h", 2))
        for version in 2, 3, 4:
            self.assertEqual(self.files(line_table(version, lists, [1, 2, 3, 0])),
                             ["/build/a.c", "/build/inc/b.h", "/usr/c.h", None])

    def test_version_5_gives_the_layout_of_its_entries(self):
        strings = text("/build", "inc", "a.c", "/b.h")
        for offset in "<I", "<Q":
            def at(name, shift=0):
                return struct.pack(offset, strings.index(text(name)) + shift)
            lists = new_list([(PATH, LINE_STRP)], at("/build"), at("inc")) + new_list(
                [(MD5, DATA16), (DIRECTORY, DATA2), (TIME, BLOCK), (PATH, STRP)],
                *(bytes(16) + bytes([directory, 0, 2, 7, 7]) + at(name, 1)
                  for name, directory in [("a.c", 0), ("a.c", 1), ("/b.h", 1)]))
            table = line_table(5, lists, [0, 1, 2, 3], offset=offset)
            self.assertEqual(self.files(table, strings=strings),
                             ["/build/a.c", "/build/inc/a.c", "/b.h", None])

    def test_an_empty_directory_is_not_the_root(self):
        new = new_list([(PATH, STRING)], text("")) + new_list([(PATH, STRING)], *[text("a.c")] * 2)
        for version, lists in (4, old_lists([], ("a.c", 0))), (5, new):
            self.assertEqual(self.files(line_table(version, lists, [1] * 4), ""), ["a.c"] * 4)

    def test_a_name_that_is_out_of_reach_spoils_only_its_file(self):
        lists = new_list([(PATH, STRING)], text("/build")) + new_list(
            [(PATH, LINE_STRP), (DIRECTORY, UDATA)],
            *(struct.pack("<IB", *entry) for entry in [(0, 0), (2 ** 31, 0), (4, 0), (0, 99)]))
        self.assertEqual(self.files(line_table(5, lists, range(4)), strings=b"a.c\0endless"),
                         ["/build/a.c", None, None, "/build/a.c"])

    def test_the_program_is_never_read_as_the_rest_of_a_header(self):
        directories = new_list([(PATH, STRING)], text("/build"))
        names = [(DIRECTORY, DATA1), (PATH, STRING)], *(b"\0" + text(f"{x}.c") for x in "oab")
        for version, lists in ((4, old_lists([], ("a.c", 0), ("b.c", 0))),
                               (5, directories + new_list(*names))):
            for missing in range(len(lists) + len(OPERAND_COUNTS)):
                found = self.files(line_table(version, lists, [1, 2, 3, 4], missing=missing))
                with self.subTest(version=version, missing=missing):
                    self.assertLessEqual(set(found), {"/build/a.c", "/build/b.c", None})
                    self.assertEqual(found[2:], [None, None])

    def test_an_unknown_version_has_no_lines(self):
        lists = new_list([(PATH, STRING)], text("/build")) + new_list([(PATH, STRING)], text("a.c"))
        self.assertEqual(self.files(line_table(6, lists, [0] * 4)), [None] * 4)

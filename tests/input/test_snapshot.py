"""Snapshot directories, as the format allows them and as people save them."""
import re

from support.command import CommandTest, Source, sightline, sightline_json, write_ini
from support.elf_file import EXECUTABLE, write_elf
from support.loops import NOP, SYNC, Lap, framed, laps_of, loop, ranges_of, visit

A = 0x400000
TRACE = SYNC + visit(A, 2)
LAPS = [Lap(A, 3)] * 2


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def append(path, text):
    path.write_text(path.read_text() + text)


class SnapshotTest(CommandTest):
    def plain(self, *more):
        return self.snapshot(Source(TRACE), *more, code={A: loop(3)})


class Syntax(SnapshotTest):
    VARIANTS = {
        "CRLF": lambda text: text.replace("\n", "\r\n"),
        "CR": lambda text: text.replace("\n", "\r"),
        "BOM": lambda text: "\ufeff" + text,
        "no last newline": lambda text: text.rstrip(),
        "upper case": lambda text: re.sub(r"(?m)^(?!.*\.(ini|bin)).*|^\w+",
                                          lambda found: found[0].upper(), text),
        "lower case": str.lower,
        "quotes": lambda text: re.sub(r"=(.*)", r'="\1"', text),
        "spaces": lambda text: re.sub(r"(?m)^(.*)=(.*)", r"  \1 =\t\2  ", text).replace("]", " ]"),
        "comments": lambda text: "# made by hand\n" + text.replace("\n", " ; note\n;x=1\n"),
        "backslashes": lambda text: text.replace("file=", "file=.\\"),
        "ETMv4": lambda text: text.replace("ETM4", "ETMv4.2"),
        "register details": lambda text: re.sub(r"(TRC\w+)", r"\1 (id:0x4,size:32)", text),
        "remarks": lambda text: re.sub(r"(TRC.*)", r"\1 // as read", text),
        "long lines": lambda text: text.replace("file=", "file=" + "./" * 300),
        "unknown sections": lambda text: text + "[notes]\nany text at all\nx=1\n",
    }

    def test_files_as_people_save_them(self):
        for name, change in self.VARIANTS.items():
            with self.subTest(name):
                folder = self.plain()
                for path in folder.glob("*.ini"):
                    path.write_bytes(change(path.read_text()).encode())
                self.assertEqual(laps_of(folder), LAPS)

    def test_colons_in_place_of_equals_signs_are_pointed_out(self):
        folder = self.plain()
        edit(folder / "snapshot.ini", "=", ": ")
        self.assertIn("snapshot.ini:2: expected key=value",
                      sightline("stats", folder, status=1).stderr)

    def test_a_broken_snapshot_is_refused_with_file_and_key(self):
        for file, old, new, wanted in (
                ("source0.ini", "TRCCONFIGR", "TRCCONFIG", "TRCCONFIGR"),
                ("source0.ini", "TRCIDR2=0x488", "TRCIDR2=0x48g", "TRCIDR2=0x48g"),
                ("source0.ini", "TRCIDR8=0x0", "TRCIDR2=0", "TRCIDR2=0 contradicts"),
                ("source0.ini", "TRCIDR8=0x0", "TRCIDR8 0", ":11: expected key=value"),
                ("source0.ini", "TRCIDR8=0x0", "TRCIDR8=0xffff", "TRCIDR8=0xffff is past"),
                ("source0.ini", "ETM4", "ETM9", "type=ETM9"),
                ("source0.ini", "name=", "nom=", "'name'"),
                ("cpu0.ini", "address=0x400000", "", "'address'"),
                ("cpu0.ini", "address=", "lenght=2\naddress=", "lenght"),
                ("cpu0.ini", "0x400000", "0xfffffffffffffffe", "top of memory"),
                ("cpu0.ini", "0x400000", "00400000", "address=00400000"),
                ("cpu0.ini", "[dump0]", "[dump0", ":6:"),
                ("cpu0.ini", "[device]", "\0", "UTF-16"),
                ("trace.ini", "trace0.bin", "absent.bin", "'file'"),
                ("trace.ini", "[buffer0]", "[other]", "buffer0"),
                ("trace.ini", "source0=sink0", "source0=sink9", "sink9"),
                ("snapshot.ini", "cpu0.ini", "absent.ini", "'device0'"),
                ("snapshot.ini", "metadata", "meta", "'metadata'"),
                ("snapshot.ini", "1.0", "2.0", "version=2.0")):
            with self.subTest(wanted):
                folder = self.plain()
                edit(folder / file, old, new)
                message = sightline("stats", folder, status=1).stderr
                self.assertIn(file, message)
                self.assertIn(wanted, message)


class Buffers(SnapshotTest):
    def test_every_buffer_is_read(self):
        folder = self.plain(Source(framed(TRACE, 0x20), trace_id=0x20, format="coresight"))
        self.assertEqual(laps_of(folder), LAPS * 2)
        self.assertEqual(laps_of(folder / "snapshot.ini", "--id", "0x20"), LAPS)

    def test_a_buffer_of_several_files(self):
        folder = self.plain()
        (folder / "a").write_bytes(TRACE[:18])
        (folder / "b").write_bytes(TRACE[18:])
        edit(folder / "trace.ini", "trace0.bin", "a, b")
        self.assertEqual(laps_of(folder), LAPS)

    def test_links_by_location_by_stream_and_by_default(self):
        folder = self.snapshot(Source(framed(TRACE, 0x12), format="coresight"), code={A: loop(3)})
        edit(folder / "source0.ini", "class=", "location=ap:1,address:0x80\nclass=")
        edit(folder / "trace.ini", "cpu0=source0", "cpu0=@ap:1,address:0x80")
        edit(folder / "trace.ini", "source0=", "source0(stream:2)=")
        self.assertEqual(sightline_json("info", folder)["sources"][0]["core"], "Cortex-A53")
        self.assertEqual(laps_of(folder), LAPS)
        edit(folder / "trace.ini", "source0(stream:2)=sink0", "")
        self.assertEqual(laps_of(folder, "--reg", "TRCTRACEIDR=0x12"), LAPS)

    def test_options_override_the_snapshot(self):
        folder = self.snapshot(Source(TRACE, type="PTM1.1", format="coresight"), code={A: loop(5)})
        (self.folder / "code").write_bytes(loop(3))
        self.assertEqual(laps_of(folder, "--protocol", "etm4", "--framing", "raw", "--image",
                                 f"{self.folder}/code@{A:#x}"), LAPS)


class Memory(SnapshotTest):
    def test_spaces_choose_among_dumps_in_sections_of_one_name(self):
        folder = self.snapshot(Source(SYNC + visit(A, level=1) + visit(A, level=2)))
        (folder / "all").write_bytes(loop(2) + loop(3) + loop(4))
        for space, offset, length in ("S", 0, 8), ("el2", 8, 12), ("N", 20, 16):
            append(folder / "cpu0.ini", f"[dump]\nfile=all\naddress={A}\noffset={offset}\n"
                                        f"length={length}\nspace={space}\n")
        self.assertEqual(laps_of(folder), [Lap(A, 4), Lap(A, 3)])

    def test_a_cores_own_dumps_come_before_those_of_other_devices(self):
        folder = self.plain(Source(TRACE + visit(2 * A)))
        (folder / "own").write_bytes(loop(4))
        (folder / "rom").write_bytes(loop(5))
        edit(folder / "cpu1.ini", "code0.bin", "own")
        write_ini(folder / "rom.ini", {"device": {"name": "rom", "class": "memory_space"},
                                       "dump": {"file": "rom", "address": hex(2 * A)}})
        edit(folder / "snapshot.ini", "device0=", "rom=rom.ini\ndevice0=")
        self.assertEqual(laps_of(folder), LAPS + [Lap(A, 4)] * 2 + [Lap(2 * A, 5)])

    def test_doubtful_things_are_warnings(self):
        for old, new, wanted in (("Cortex-A53", "Krait", "'Krait' is not known"),
                                 ("address=", "space=EL9\naddress=", "'space' of [dump"),
                                 ("address=", "length=0x100\naddress=", "has only 12 bytes")):
            folder = self.plain()
            edit(folder / "cpu0.ini", old, new)
            self.assertIn(wanted, sightline("stats", folder).stderr)
            self.assertEqual(laps_of(folder), LAPS)

    def test_an_absent_dump_is_named_as_the_missing_code(self):
        folder = self.plain()
        edit(folder / "cpu0.ini", "file=code0.bin", "file=absent.bin\nlength=0x100")
        missing = sightline_json("stats", folder, status=1)["missing_code"]
        self.assertEqual([entry["image"] for entry in missing], ["absent.bin"])

    def test_an_odd_address_is_pointed_out(self):
        folder = self.snapshot(Source(TRACE), code={A + 1: loop(3)})
        self.assertIn("Thumb entry point", sightline("info", folder).stderr)

    def test_an_elf_file_names_a_dump_but_does_not_replace_it(self):
        elf = write_elf(self.folder / "elf", loop(5), A, kind=EXECUTABLE, symbols={"main": 0})
        rows = ranges_of(self.plain(), "--image", elf)
        self.assertEqual([(row["instructions"], row["function"]) for row in rows],
                         [(3, "main")] * 2)

    def test_a_position_independent_file_is_found_in_the_dumps(self):
        code = loop(3) + NOP * 100
        elf = write_elf(self.folder / "elf", code, symbols={"main": 0})
        folder = self.snapshot(Source(TRACE), code={A - 64: bytes(64) + code})
        self.assertEqual(ranges_of(folder, "--image", elf)[0]["function"], "main")


class Ports(SnapshotTest):
    def declared_as(self, format):
        frames = framed(SYNC + visit(A, 200))
        fsync, hsync = b"\xff\xff\xff\x7f", b"\xff\x7f"
        port = b"".join(fsync + frames[at:at + 6] + hsync + frames[at + 6:at + 16]
                        for at in range(0, len(frames), 16))
        return self.snapshot(Source(port, format=format), code={A: loop(3)})

    def test_a_port_is_recognised_under_either_standard_format(self):
        for format in "coresight", "dstream_coresight":
            with self.subTest(format):
                snapshot = self.declared_as(format)
                self.assertEqual(laps_of(snapshot), [Lap(A, 3)] * 200)
                self.assertIn("inferred: --framing tpiu", sightline("stats", snapshot).stderr)

    def test_a_stated_framing_wins(self):
        stated = self.declared_as("coresight"), "--framing", "coresight"
        self.assertEqual(laps_of(*stated, status=1), [])

"""Names, lines and frames in what real compilers and linkers make, against LLVM and binutils."""
import json
import re
import struct

from support.command import CommandTest, Source, sightline, sightline_json
from support.loops import SYNC, TAKEN, visit
from support.profiles import instructions_by_name, lcov_of
from support.samples import DEMO
from support.traced import ARM64_CLANG, ARM64_GCC, ARMHF_GCC, run, trace

BARE = ["-O2", "-ffreestanding", "-nostdlib", "-static", DEMO / "primes.c", DEMO / "start.S"]
CALLER = "#include <stdio.h>\nint main(int n, char **v) { return puts(*v) + remove(v[n]); }"


def rows_of(view, *words):
    text = sightline("decode", "--view", view, "--format", "jsonl", *words).stdout
    return [row for row in map(json.loads, text.splitlines()) if "address" in row]


class Symbols(CommandTest):
    def build(self, name, *compiler, text=None):
        run(*compiler, "-o", name, folder=self.folder, text=text)
        return self.folder / name

    def test_lines_agree_with_llvm_symbolizer(self):
        for number, compiler in enumerate([[ARM64_GCC, "-gdwarf-3"], [ARM64_GCC, "-g", "-gz"],
                                           [*ARM64_CLANG, "-g", "-ffunction-sections"]]):
            program = self.build(f"program{number}", *compiler, *BARE)
            rows = {row["address"]: row
                    for row in rows_of("lines", trace(program), "--image", program)}
            places = run("llvm-symbolizer", "--output-style=JSON", "-e", program, *rows)
            self.assertGreater(len(rows), 50)
            for place in json.loads(places):
                row, frames = rows[place["Address"]], place["Symbol"]
                self.assertEqual((row.get("file"), row.get("line"), row.get("inlined")),
                                 (frames[0]["FileName"], frames[0]["Line"],
                                  frames[0]["FunctionName"] if frames[1:] else None))

    def test_debug_links_are_followed_and_checked(self):
        for link_option in "-Wl,--build-id=none", "-Wl,--build-id":
            program = self.build(f"program{len(link_option)}", ARM64_GCC, "-g", link_option, *BARE)
            words = [trace(program), "--image", program]
            names, lines = instructions_by_name(*words), lcov_of(*words)
            (self.folder / ".debug").mkdir(exist_ok=True)
            debug = self.folder / ".debug/symbols"
            run("aarch64-linux-gnu-objcopy", "--only-keep-debug", program, debug)
            run("aarch64-linux-gnu-objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
            self.assertEqual((instructions_by_name(*words), lcov_of(*words)), (names, lines))
            self.build(debug, ARM64_GCC, "-g", link_option, *BARE, "-O1")
            self.assertNotIn("main", instructions_by_name(*words))

    def test_functions_that_the_linker_dropped_have_no_lines(self):
        source = self.folder / "unused.c"
        source.write_text("volatile int v;\nvoid unused(void) {\n" + "v += 3;\n" * 300 +
                          "}\nint main(void) {\nv = 1;\nreturn 0;\n}\n")
        program = self.build("program", ARM64_GCC, "-g", "-ffunction-sections", "-nostdlib",
                             "-static", "-Wl,--gc-sections,-Ttext=0x200", source, DEMO / "start.S")
        capture = self.snapshot(Source(SYNC + visit(0x200, 3)))
        record = lcov_of(capture, "--image", program)[str(source)]
        self.assertEqual(sorted(record.lines), [304, 305, 306, 307])

    def test_stubs_have_the_names_that_objdump_gives(self):
        for compiler, *options in ([ARM64_GCC], [ARM64_GCC, "-mbranch-protection=standard",
                                                 "-no-pie", "-Wl,-z,force-bti,-z,pac-plt"],
                                   [ARMHF_GCC]):
            program = self.build("program", compiler, *options, "-xc", "-", text=CALLER)
            stubs = re.findall(r"(?m)^0*(\w+) <(\w+@plt)>:",
                               run(compiler.replace("gcc", "objdump"), "-d", program))
            self.assertGreater(len(stubs), 3)
            capture = self.snapshot(Source(SYNC + b"".join(
                self.enter(int(address, 16), compiler == ARM64_GCC) for address, _ in stubs)))
            rows = sightline_json("profile", capture, "--image", f"{program}@0")["functions"]
            self.assertCountEqual([(row["start"][2:], row["name"]) for row in rows], stubs)

    def enter(self, address, is_64bit):
        start = visit(address, 0)
        return (start if is_64bit else start[:-1] + b"\x20") + TAKEN

    def test_disassembly_gives_addresses_and_marks_unknown_encodings(self):
        code = struct.pack("<5I", 0xB0000003, 0x58000041, 0xFFFFFFFF, 0xD503233F, 0x54FFFF81)
        capture = self.snapshot(Source(SYNC + visit(0x400010)), code={0x400010: code})
        self.assertEqual([row["text"] for row in rows_of("instructions", capture)],
                         ["adrp x3, 0x401000", "ldr x1, 0x40001c", ".inst 0xffffffff", "paciasp",
                          "b.ne 0x400010"])

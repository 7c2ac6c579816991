"""Runs the commands that the manual shows, on files of the same names made from the demo."""
import re
import shutil
import struct
import subprocess
from itertools import takewhile

from support.command import BUILD, CommandTest, Source, sightline, write_snapshot
from support.elf_file import write_elf
from support.perf_data import Recording, words
from support.samples import DEMO
from support.wires import itm_text, uart, write_sigrok

ROOT = DEMO.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CALLS_SIGHTLINE = re.compile(r"(?:^|[ /'])sightline [a-z]+ ")

# What the examples in C take for granted.
C_PRELUDE = """#include <sightline/edges.h>
#include <sightline/sightline.h>
#include <unistd.h>
extern const char *path;
extern struct sl_capture *capture;
extern struct sl_decoder *decoder;
extern struct sl_element elements[256];
extern struct sl_error error;
extern struct sl_source source;
extern struct sl_code *code;
extern uint8_t bytes[4096], *trace, *afl_map;
extern size_t count, size, afl_map_size;
extern int fd;
extern struct sl_sequence sequence;
void use_range(const struct sl_range *);
void use(const struct sl_element *, size_t);
int run_target(uint8_t **, size_t *);
"""

# An ASYNC, VERSION, master 0x41, channel 7, and the byte "A" with a marker.
STM_TRACE = b"\xff" * 10 + bytes.fromhex("0f 0f 30 41 31 70 8f 14")

# 0x1000: nop; b 0x1000, and a ring of records of that branch.
THUMB_LOOP = bytes.fromhex("00bf fde7")
MTB_RING = struct.pack("<II", 0x1002, 0x1000) * 64


def blocks(page):
    return re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL)


def examples(page):
    """Yields each command, and the output shown for it if the block is a real session."""
    for language, block in blocks(page):
        lines = block.replace("\\\n", " ").splitlines()
        for at, line in enumerate(lines):
            if CALLS_SIGHTLINE.search(line) and "sbatch" not in block:
                shown = takewhile(lambda text: not text.startswith("$ "), lines[at + 1:])
                yield line.removeprefix("$ "), "\n".join(shown) if language == "console" else ""


def without_hardware(command):
    """A file stands in for a probe, an empty folder for a board, and one job for many."""
    command = re.sub(r"/dev/tty\w+|tcp:\S+", "stream", command)
    command = command.replace("probe-reader", "cat cstrace.bin")
    command = command.replace("sudo sightline capture", "sightline capture --sysfs jobs")
    return re.sub(r"parallel (.*) ::: .*", lambda m: re.sub("{/?}", "perf.data", m[1]), command)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def demo_recording(program):
    made = Recording()
    made.name(2101, "server", is_exec=True)
    made.map(2101, str(program), 0x400000, offset=0)
    made.fork(2101, 1000, as_thread=True)  # the context ID in the demo's trace
    made.burst((DEMO / "trace_0.bin").read_bytes())
    return made.content().replace(words(0x20001088), words(0x488))  # the demo's TRCIDR2


class Manual(CommandTest):
    def lay_out_files(self):
        here = self.folder
        for name in "demo", "run":
            shutil.copytree(DEMO, here / name)
        for name in "vmlinux", "server", "app.elf":
            shutil.copy(DEMO / "primes", here / name)
        for name in "cstrace.bin", "etb.bin":
            shutil.copy(DEMO / "trace_0.bin", here / name)
        (here / "perf.data").write_bytes(demo_recording(here / "server"))
        (here / "swo.bin").write_bytes(itm_text(b"hello\n" * 200))
        (here / "mtb.bin").write_bytes(MTB_RING)
        write_sigrok(here / "swo.sr", {0: uart(itm_text(b"hello\n" * 200), 12)})
        for name in "root", "rootfs":
            (here / name).symlink_to("/")
        (here / "build").symlink_to(BUILD)
        for name in "jobs", "counts":
            (here / name).mkdir()
            sightline("profile", "perf.data", "--format", "counts", "-o", f"{name}/a.counts",
                      cwd=here)

    def lay_out_for(self, command):
        """These names stand for different things in different examples."""
        if "mtb" in command:
            write_elf(self.folder / "firmware.elf", THUMB_LOOP, 0x1000)
        else:
            shutil.copy(DEMO / "primes", self.folder / "firmware.elf")
        shutil.copy(self.folder / ("swo.bin" if "--channel" in command else "cstrace.bin"),
                    self.folder / "stream")
        snapshot = self.folder / "snapshot"
        shutil.rmtree(snapshot, ignore_errors=True)
        if "--channel" in command:
            write_snapshot(snapshot, [Source(STM_TRACE, "STM")])
        elif "-o snapshot" not in command:
            shutil.copytree(DEMO, snapshot)

    def test_every_command_works_and_prints_what_is_shown(self):
        self.lay_out_files()
        found = [(page.name, *example) for page in PAGES for example in examples(page)]
        self.assertGreater(len(found), 30)
        for page, command, shown in found:
            with self.subTest(page=page, command=command):
                self.lay_out_for(command)
                script = f'PATH="$PWD/build:$PATH"; {without_hardware(command)}'
                done = subprocess.run(["bash", "-c", script], cwd=self.folder, capture_output=True,
                                      text=True, timeout=60)
                if "sightline capture" in command:  # tests/board goes on from here, with a model
                    self.assertIn("driver is not loaded", done.stderr)
                else:
                    self.assertEqual(done.returncode, 0, done.stderr)
                if shown:
                    self.assertEqual(done.stdout.rstrip("\n"), shown)

    def test_every_option_is_in_the_manual(self):
        manual = "".join(page.read_text() for page in PAGES)
        names = re.findall(r"^  (\w+)  ", sightline("help").stdout, re.MULTILINE)
        self.assertIn("decode", names)
        for name in names:
            for option in re.findall(r"--[a-z-]+", sightline("help", name).stdout):
                self.assertTrue(option in manual, f"{name} {option}")

    def test_the_examples_in_c_compile(self):
        found = [block for page in PAGES for language, block in blocks(page)
                 if language == "c" and page.name != "testing.md"]
        self.assertTrue(found)
        for block in found:
            subprocess.run(["cc", "-fsyntax-only", "-Werror", f"-I{ROOT}/include", "-xc", "-"],
                           input=f"{C_PRELUDE}void example(void) {{\n{block}}}\n", text=True,
                           check=True)

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists() and (not anchor or anchor in anchors(target)),
                                f"{page.name}: {name}#{anchor}")

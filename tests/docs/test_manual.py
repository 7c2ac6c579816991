"""Runs the commands that the manual shows, on files of the same names made from the demo."""
import re
import shutil
import struct
import subprocess

from support.command import BUILD, CommandTest, Source, sightline, write_snapshot
from support.elf_file import write_elf
from support.perf_data import Recording, words
from support.samples import DEMO
from support.wires import itm_text, uart, write_sigrok

ROOT = DEMO.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"(\$ )?((?:build/)?sightline [a-z].*)")

# These need a board, a probe or a server, and have tests of their own with models.
NEEDS_HARDWARE = re.compile(r"/dev/tty|tcp:")

# An ASYNC, VERSION, master 0x41, channel 7, and the byte "A" with a marker.
STM_TRACE = b"\xff" * 10 + bytes.fromhex("0f 0f 30 41 31 70 8f 14")

# 0x1000: nop; b 0x1000, and a ring of records of that branch.
THUMB_LOOP = bytes.fromhex("00bf fde7")
MTB_RING = struct.pack("<II", 0x1002, 0x1000) * 64


def examples(page):
    """Yields each command, and the output shown for it if the block is a real session."""
    for language, block in re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL):
        for entry in re.split(r"\n(?=\$ |(?:build/)?sightline )", block.replace("\\\n", " ")):
            first, _, shown = entry.partition("\n")
            match = COMMAND.fullmatch(first)
            if match and not NEEDS_HARDWARE.search(first):
                yield match[2], shown.rstrip("\n") if language == "console" else None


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
        for name in "demo", "run", "CAPTURE":
            shutil.copytree(DEMO, here / name)
        for name in "vmlinux", "server":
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
        """These two names stand for different things in different examples."""
        if "mtb" in command:
            write_elf(self.folder / "firmware.elf", THUMB_LOOP, 0x1000)
        else:
            shutil.copy(DEMO / "primes", self.folder / "firmware.elf")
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
                done = subprocess.run(["bash", "-c", f'PATH="$PWD/build:$PATH"; {command}'],
                                      cwd=self.folder, capture_output=True, text=True, timeout=60)
                self.assertEqual(done.returncode, 0, done.stderr)
                if shown:
                    self.assertEqual(done.stdout.rstrip("\n"), shown)

    def test_every_link_leads_to_a_file(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

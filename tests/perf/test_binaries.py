"""Finding the right files, and never using the wrong ones."""
import os
import struct
from unittest import mock

from support.command import sightline, sightline_json
from support.elf_file import CORE, EXECUTABLE, RELOCATABLE, X86_64, write_elf
from support.loops import NOP, Lap, laps_of, loop, ranges_of, visit
from support.perf_data import KERNEL, Recording, RecordingTest, build_id_of

A = 0x400000
NOT_TAKEN = b"\xf6"
LINKED, LOADED, MODULE = 0xFFFF800008000000, 0xFFFF800028000000, 0xFFFF800027000000


def mapping(path, build_id=b"", listed=b""):
    made = Recording()
    made.map(7, path, A, build_id=build_id)
    if listed:
        made.list_build_id(path, listed)
    made.run(visit(A, thread=7))
    return made


class Binaries(RecordingTest):
    def test_a_wrong_build_is_reported_and_not_decoded(self):
        for made in (mapping("/bin/loop3", build_id=build_id_of(2)),
                     mapping("/bin/loop3", listed=build_id_of(2))):
            for content in made.content(), made.piped():
                for options in (("--symfs", self.symfs), ("--image", self.symfs / "bin/loop3"),
                                ("--image", f"{self.symfs}/bin/loop3@{A - 0x1000:#x}")):
                    done = sightline("decode", "--format", "csv", *options, self.save(content),
                                     status=1)
                    self.assertNotIn("0x400000", done.stdout)
                    self.assertIn("build ID differs", done.stderr)
                    self.assertIn(build_id_of(2).hex(), done.stderr)

    def test_an_image_is_matched_by_build_id_before_name(self):
        path = self.save(mapping("/opt/loop2", listed=build_id_of(4)))
        images = [word for n in (2, 4) for word in ("--image", self.symfs / f"bin/loop{n}")]
        self.assertEqual(laps_of(*images, path), [Lap(A, 4, 7)])
        self.assertEqual(laps_of(*images, self.save(mapping("/opt/loop2"))), [Lap(A, 2, 7)])
        self.assertIn("loop4: is not used", sightline("info", *images, path).stderr)

    def test_a_short_build_id_matches_its_padded_record(self):
        write_elf(self.symfs / "bin/short", loop(3), build_id=b"12345678")
        self.assertEqual(self.laps(mapping("/bin/short", listed=b"12345678" + bytes(12))),
                         [Lap(A, 3, 7)])

    def test_a_dump_supplies_generated_code(self):
        (self.folder / "jit").write_bytes(loop(6))
        self.assertEqual(self.laps(mapping("//anon"), "--image", f"{self.folder}/jit@{A:#x}"),
                         [Lap(A, 6, 7)])

    def test_each_place_and_form_of_the_cache(self):
        text = build_id_of(5).hex()
        link = f".build-id/{text[:2]}/{text[2:]}"
        for name, file, options in (
                ("/bin/loop2", f"a/{link}/elf", ["--buildid-dir", self.folder / "a"]),
                ("/bin/loop2", f"b/.debug/{link}", ["--symfs", self.folder / "b"]),
                ("[vdso]", f"home/.debug/{link}/vdso", []),
                ("/system/bin/loop", "binary_cache/system/bin/loop", [])):
            path = self.write_loop(self.folder / file, 5)
            with mock.patch.dict(os.environ, HOME=str(self.folder / "home")):
                self.assertEqual(laps_of(*options, self.save(mapping(name, listed=build_id_of(5)))),
                                 [Lap(A, 5, 7)])
            path.unlink()

    def test_doctor_blames_the_file_of_the_process_that_ran(self):
        made = mapping("/bin/loop2")
        made.map(8, "/bin/loop3", A)
        made.run((visit(A, thread=8) + NOT_TAKEN) * 40)
        found = sightline_json("doctor", "--symfs", self.symfs, self.save(made), status=1)
        self.assertIn("contradict /bin/loop3", found["findings"][0]["evidence"])

    def test_files_without_arm_code_count_as_missing(self):
        write_elf(self.symfs / "bin/debug", loop(3), debug_only=True)
        write_elf(self.symfs / "bin/other", loop(3), machine=X86_64)
        for name in "/bin/debug", "/bin/other", "/bin/absent", "/bin":
            done = sightline("stats", "--symfs", self.symfs, self.save(mapping(name)), status=1)
            self.assertIn(f"missing {name}", done.stderr)


class Kernel(RecordingTest):
    def setUp(self):
        super().setUp()
        self.vmlinux = write_elf(self.folder / "kernel/vmlinux", NOP * 4 + loop(4), LINKED,
                                 kind=EXECUTABLE, build_id=build_id_of(9),
                                 symbols={"_text": 0, "idle": 16})

    def recording(self, trace, build_id=build_id_of(9)):
        made = Recording()
        made.map_kernel("[kernel.kallsyms]_text", LOADED, 0x100000, LOADED)
        made.map_kernel("/lib/modules/driver.ko", MODULE, 0x4000)
        made.list_build_id("[kernel.kallsyms]", build_id, KERNEL)
        made.map(7, "/bin/loop2", A)
        made.run(trace)
        return made

    def test_vmlinux_is_relocated_and_serves_every_thread(self):
        made = self.recording(b"".join(visit(LOADED + 16, thread=t, level=1) for t in (7, 0, 99)))
        for option in "--vmlinux", "--image":
            rows = ranges_of(option, self.vmlinux, self.save(made))
            self.assertEqual([(row["instructions"], row["function"]) for row in rows],
                             [(4, "idle")] * 3)

    def test_another_kernel_is_not_used(self):
        made = self.recording(visit(LOADED + 16, thread=7, level=1), build_id_of(8))
        done = sightline("stats", "--vmlinux", self.vmlinux, self.save(made), status=1)
        self.assertIn("build ID differs", done.stderr)

    def test_kcore_comes_before_vmlinux(self):
        made = self.recording(visit(LOADED + 16, thread=7, level=1))
        write_elf(self.folder / "out/kcore_dir/kcore", NOP * 4 + loop(6), LOADED, kind=CORE)
        (self.folder / "out/data").write_bytes(made.content())
        self.assertEqual(laps_of("--vmlinux", self.vmlinux, self.folder / "out"),
                         [Lap(LOADED + 16, 6, 7)])

    def test_a_modules_branches_are_relocated_or_end_in_a_gap(self):
        unlinked = struct.pack("<I", 0x14000000)
        write_elf(self.symfs / "lib/modules/driver.ko", unlinked + NOP + unlinked + unlinked, 0,
                  kind=RELOCATABLE, symbols={"inner": 4}, jumps={0: "inner", 8: "idle", 12: "lost"})
        made = self.recording(visit(MODULE, 3, thread=7, level=1) +
                              visit(MODULE + 12, 3, thread=7, level=1))
        self.assertEqual([lap[:2] for lap in self.laps(made, "--vmlinux", self.vmlinux)],
                         [(MODULE, 1), (MODULE + 4, 2), (LOADED + 16, 4), (MODULE + 12, 1)])

    def test_patched_code_gives_a_gap(self):
        made = self.recording(visit(LOADED, thread=7, level=1) +
                              visit(LOADED + 16, thread=7, level=1))
        made.add(20, struct.pack("<QHH", LOADED + 8, 4, 4) + NOP + loop(1))
        done = sightline("stats", "--vmlinux", self.vmlinux, self.save(made))
        self.assertIn(f"while recording, as at {LOADED + 8:#x}", done.stderr)
        self.assertEqual([lap[:2] for lap in self.laps(made, "--vmlinux", self.vmlinux)],
                         [(LOADED, 2), (LOADED + 16, 4)])

    def test_a_patch_leaves_the_rest_of_a_kernel_with_many_modules(self):
        write_elf(self.symfs / "lib/modules/driver.ko", loop(3), 0, kind=RELOCATABLE)
        starts = [MODULE - 0x10000 * number for number in range(1, 70)]
        made = self.recording(b"".join(visit(start, thread=7, level=1) for start in starts))
        for start in starts:
            made.map_kernel("/lib/modules/driver.ko", start, 0x4000)
        made.add(20, struct.pack("<QHH", starts[40], 4, 4) + NOP + loop(1))
        self.assertEqual(self.laps(made),
                         [Lap(start, 3, 7) for start in starts if start != starts[40]])

    def test_a_module_that_another_replaced_gives_a_gap(self):
        for name, length in ("driver", 3), ("other", 5):
            write_elf(self.symfs / f"lib/modules/{name}.ko", loop(length), 0, kind=RELOCATABLE)
        for start, time, laps in ((MODULE, 5, []), (MODULE - 8, 5, []),
                                  (MODULE + 0x1000, 0, [Lap(MODULE, 3, 7)])):
            made = self.recording(visit(MODULE, thread=7, level=1) + visit(A, thread=7))
            made.map_kernel("/lib/modules/other.ko", start, 0x4000, time=time)
            self.assertEqual(self.laps(made), laps + [Lap(A, 2, 7)])
            messages = sightline("info", "--symfs", self.symfs, self.save(made)).stderr
            self.assertEqual("replaced a module" in messages, not laps)

"""Sightline works once installed outside the checkout.

$SIGHTLINE_SLOW adds an install from a fresh clone, which builds everything again."""
import os
import unittest
from pathlib import Path

from support.command import BUILD, CommandTest
from support.opencsd import run

CHECKOUT = Path(__file__).parents[2]


class Installed(CommandTest):
    def pkg_config(self, folder, *words):
        return run("pkg-config", *words, env={**os.environ, "PKG_CONFIG_PATH": str(folder)}).split()

    def check_example(self, prefix, library, demo):
        example, program = prefix / "share/doc/sightline/examples", self.folder / "count_ranges"
        expected = run(BUILD / "examples/count_ranges", demo)
        flags = self.pkg_config(library / "pkgconfig", "--cflags", "--libs", "sightline")
        run("cc", example / "count_ranges.c", *flags, f"-Wl,-rpath,{library}", "-o", program)
        self.assertEqual(run(program, demo), expected)

        flags = self.pkg_config(library / "pkgconfig", "--cflags", "--libs", "--static",
                                "sightline")
        flags[flags.index("-lsightline")] = "-l:libsightline.a"
        run("cc", example / "count_ranges.c", *flags, "-o", program)
        self.assertEqual(run(program, demo), expected)

        run("cmake", "-S", example, "-B", self.folder / "made", f"-DCMAKE_PREFIX_PATH={prefix}")
        run("cmake", "--build", self.folder / "made")
        self.assertEqual(run(self.folder / "made/count_ranges", demo), expected)

    def check_stand_ins(self, prefix, compat, demo):
        outside = [path for path in prefix.rglob("*") if compat not in path.parents and
                   ("opencsd" in path.name or path.name == "trc_pkt_lister")]
        self.assertEqual(outside, [])
        self.assertIn("INSTR_RANGE", run(compat / "trc_pkt_lister", "-ss_dir", demo,
                                         "-decode_only", "-logstdout"))
        flags = self.pkg_config(compat / "pkgconfig", "--cflags", "--libs", "libopencsd")
        run("cc", *CHECKOUT.glob("tests/compat/client/*.c"), *flags, f"-Wl,-rpath,{compat}",
            "-o", self.folder / "client")
        self.assertEqual(run(self.folder / "client", cwd=self.folder), "")
        self.assertNotIn("libopencsd.so", run("ldd", self.folder / "client"))

    def check_help(self, prefix):
        page = (prefix / "share/man/man1/sightline-decode.1").read_text()
        self.assertIn(r"\-\-\&image FILE", page)
        for line, expected in (("sightline dec", "decode"), ("sightline stats --thr", "--threads"),
                               ("sightline decode --format c", "csv")):
            script = (f". {prefix}/share/bash-completion/completions/sightline; "
                      f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _sightline; "
                      'echo "${COMPREPLY[@]}"')
            self.assertIn(expected, run("bash", "-c", script).split())

    def check(self, prefix):
        library = next(prefix.rglob("libsightline.so.0")).parent
        demo = prefix / "share/sightline/demo"
        self.assertEqual(run(prefix / "bin/sightline", "decode", demo, cwd=self.folder),
                         run(BUILD / "sightline", "decode", demo))
        self.check_example(prefix, library, demo)
        self.check_stand_ins(prefix, library / "sightline/compat", demo)
        self.check_help(prefix)

    def test_under_a_prefix_and_a_staging_folder(self):
        run("cmake", "--install", BUILD, "--prefix", "/opt/trace",
            env={**os.environ, "DESTDIR": str(self.folder / "stage")})
        self.check(self.folder / "stage/opt/trace")

    def test_from_the_debian_package(self):
        run("cpack", "-B", self.folder / "package", cwd=BUILD)
        package = next(self.folder.glob("package/sightline_*.deb"))
        self.assertIn("libelf1", run("dpkg-deb", "--field", package, "Depends"))
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.check(self.folder / "root/usr")

    @unittest.skipUnless("SIGHTLINE_SLOW" in os.environ, "slow")
    def test_from_a_clone(self):
        run("git", "clone", CHECKOUT.resolve().as_uri(), self.folder / "clone")
        run("make", "install", f"PREFIX={self.folder}/prefix", cwd=self.folder / "clone")
        run("rm", "-r", self.folder / "clone")
        self.check(self.folder / "prefix")

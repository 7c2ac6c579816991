"""A client of the C API, cross-compiled with the commands in docs/perf.md, runs under qemu-user."""
from pathlib import Path

from support.command import BUILD, CommandTest
from support.encoded import encode
from support.opencsd import client_inputs, run

CHECKOUT = Path(__file__).parents[2]


class CrossCompiled(CommandTest):
    def check(self, triplet, qemu):
        build, client = self.folder / "build", self.folder / "client"
        run("make", "c-api", f"CC={triplet}-gcc", f"BUILD={build}",
            "CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=Debug", cwd=CHECKOUT)  # which is quicker to build
        name, inputs = client_inputs(encode(self.folder / "trace", "--size", 4000, "--cores", 2))
        words = ["monitor", name, 0x24, 256, 5, *inputs]
        expected = run(BUILD / "tests/opencsd_client", *words)

        for linking in [f"-Wl,-rpath,{build}/compat"], ["-static"]:
            run(f"{triplet}-gcc", *CHECKOUT.glob("tests/compat/client/*.c"), *linking,
                f"-I{build}/compat/include", f"-L{build}/compat", "-lopencsd_c_api", "-lopencsd",
                "-o", client)
            emulated = [qemu, "-L", f"/usr/{triplet}", client]
            self.assertEqual(run(*emulated, cwd=self.folder), "")
            self.assertEqual(run(*emulated, *words), expected)

    def test_arm64(self):
        self.check("aarch64-linux-gnu", "qemu-aarch64")

    def test_armhf(self):
        self.check("arm-linux-gnueabihf", "qemu-arm")

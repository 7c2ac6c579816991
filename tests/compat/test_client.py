"""Runs the client whose expectations tests/peer also holds Debian's library to."""
from support.command import BUILD, CommandTest
from support.opencsd import COMPAT, run


class Client(CommandTest):
    def test_calls_return_what_opencsd_returns(self):
        self.assertEqual(run(BUILD / "tests/opencsd_client", cwd=self.folder), "")

    def test_nothing_shadows_the_cxx_library(self):
        self.assertEqual([path.name for path in COMPAT.glob("libopencsd.*")], ["libopencsd.a"])

    def test_only_the_34_functions_are_exported(self):
        symbols = run("nm", "-D", "--defined-only", COMPAT / "libopencsd_c_api.so.1").splitlines()
        self.assertEqual(len(symbols), 34)
        self.assertEqual([symbol for symbol in symbols if " T ocsd_" not in symbol], [])

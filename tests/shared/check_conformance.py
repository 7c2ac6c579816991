"""The stand-ins against OpenCSD's recorded listings and its library.

docs/compatibility.md gives the evidence for the recorded lines that are corrected here."""
import lzma
import re
import sys

from support import material
from support.command import CommandTest
from support.opencsd import LISTER, on_library, run

CORPUS = material.SHARED / "corpus"

# The addresses that follow the branches which OpenCSD takes to be unconditional.
ARMV81M = {0x1E0C8, 0x1E108}
CMPBR = {0x102C000 + end for end in (0xC4, 0xEC, 0x114, 0x128, 0x13C, 0x168, 0x194, 0x1AC)}


def mark_conditional(listing: bytes, ends: set[int]) -> bytes:
    """Adds <cond> to the ranges that end at these addresses."""
    alternatives = "|".join(f"{end:x}" for end in ends).encode()
    return re.sub(rb"(:\[0x(?:" + alternatives + rb")\] .* BR  )\)", rb"\1 <cond>)", listing)


def without_bytes_from_elsewhere(listing: bytes) -> bytes:
    """Gives each NOTSYNC line the bytes of its run, as Debian's lister deformats them."""
    runs = dict(re.findall(r"Index *(\d+); +ID_DATA\[0x20\]; (.*)", run(
        "trc_pkt_lister", "-ss_dir", material.SNAPSHOTS / "stm_only", "-o_raw_unpacked",
        "-logfilename", "/dev/null", "-logstdout")))

    def correct(line: re.Match[bytes]) -> bytes:
        data = runs[line[1].decode()].split()
        if line[3]:  # the run goes on with the first bytes of the ASYNC
            data = data[:len(line[2].split())]
        shown = "".join(f"0x{byte} " for byte in data).encode()
        return line[0].replace(line[2], shown, 1)

    return re.sub(rb"Idx:(\d+); ID:20; \[(.*)\];\tNOTSYNC.*\n(?=(.*ASYNC)?)", correct, listing)


CORRECTIONS = {
    "armv8_1m_branches": lambda listing: mark_conditional(listing, ARMV81M),
    "feat_cmpbr": lambda listing: mark_conditional(listing, CMPBR),
    "feat_cmpbr.multi": lambda listing: mark_conditional(listing, CMPBR),
    "stm_only": without_bytes_from_elsewhere,
}


class Conformance(CommandTest):
    def test_every_recorded_listing(self):
        (self.folder / "expected").mkdir()
        for name in "cases.tsv", "snapshots":
            (self.folder / name).symlink_to(CORPUS / name)
        for recorded in CORPUS.glob("expected/*.txt.xz"):
            copy = self.folder / "expected" / recorded.name
            if correct := CORRECTIONS.get(recorded.name.removesuffix(".txt.xz")):
                copy.write_bytes(lzma.compress(correct(lzma.decompress(recorded.read_bytes()))))
            else:
                copy.symlink_to(recorded)
        self.assertEqual(run(material.TOOLS / "conform", LISTER, "--corpus", self.folder),
                         "65 passed, 0 failed\n")

    def test_totals_through_the_c_api(self):
        for name in "bugfix-exact-match", "tc2-ptm-rstk-t32":
            for words in [], ["wait", 1, "chunk", 16], ["memory", "callback"], ["wait", 9999]:
                with self.subTest(name=name, words=words):
                    ours, theirs = (
                        run(sys.executable, material.TOOLS / "capi_client.py",
                            material.SNAPSHOTS / name, *words, env=on_library(on_ours))
                        .partition("library=") for on_ours in (True, False))
                    self.assertIn("ranges=", ours[0])
                    self.assertEqual(ours[0], theirs[0])
                    self.assertEqual((ours[2][:5], theirs[2][:5] != "1.8.0"), ("1.8.0", True))

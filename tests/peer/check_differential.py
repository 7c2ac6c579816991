"""Debian's OpenCSD on generated valid trace: it must find the encoder's flow, and list what our
lister does. docs/testing.md says where it is known to differ."""
import os
import re
import subprocess
from pathlib import Path

from support.command import BUILD, CommandTest
from support.encoded import encode, range_hash, true_hashes

ROUNDS = int(os.environ.get("SIGHTLINE_ROUNDS", 1))
ELEMENT = re.compile(r"ID:(\w+); OCSD_GEN_TRC_ELEM_(\w+)\((.*)\)$", re.MULTILINE)
RANGE = re.compile(r"range=(\w+):\[(\w+)\]")


def without_known_differences(kind, text, words):
    if "(ISA=T32)" in text:  # 1.3.3 does not track IT blocks
        text = text.replace(" <cond>", "")
    if "source-address" in words or (kind == "PE_CONTEXT" and "etm3" in words):
        text = re.sub(r"\(ISA=[AT]32\)| <cond>", "", text)
    return kind, text


def one_for_each_event(kind, text):
    """OpenCSD gives a packet's events as one element."""
    mask = re.search(r"Numbered:(\d+)", text)
    if not mask:
        return [(kind, text)]
    return [(kind, f" Numbered:{bit}; ") for bit in (1, 2, 4, 8) if int(mask[1]) & bit]


def listed_elements(lister, snapshot: Path, words: str):
    """Kind and text, by trace ID."""
    log = snapshot / "listing.txt"
    log.unlink(missing_ok=True)
    subprocess.run([lister, "-ss_dir", snapshot, "-decode_only", "-logfilename", log], check=True,
                   cwd=snapshot, stdout=subprocess.DEVNULL, timeout=60)
    elements = {}
    for trace_id, kind, text in ELEMENT.findall(log.read_text(errors="replace")):
        elements.setdefault(int(trace_id, 16), []).extend(
            one_for_each_event(*without_known_differences(kind, text, words)))
    return elements


def ranges_in(elements):
    return [(int(start, 0), int(end, 0))
            for _, text in elements for start, end in RANGE.findall(text)]


class Differential(CommandTest):
    def compare(self, protocol, machines, feature_lists, *options):
        cases = [(machine, features) for machine in machines for features in feature_lists]
        for seed, (machine, features) in enumerate(cases * ROUNDS):
            words = ["--protocol", protocol, "--machine", machine, "--features", features,
                     "--seed", seed, "--size", 2500, "--sync-period", 600, "--code-size", 4096,
                     "--exception-period", 40, "--processes", 6, *options]
            with self.subTest(line := " ".join(map(str, words))):
                self.compare_on(encode(self.folder, *words), line)

    def compare_on(self, snapshot, words):
        theirs = listed_elements("trc_pkt_lister", snapshot, words)
        ours = listed_elements(BUILD / "compat/trc_pkt_lister", snapshot, words)
        self.assertEqual(list(theirs), list(ours))
        for trace_id, elements in ours.items():
            for index, (our, their) in enumerate(zip(elements, theirs[trace_id])):
                if our[0] == "SWTRACE" and re.search(r"TS=0x0*([89a-f]|[1-9a-f]\w+)\w{7}]", our[1]):
                    our, their = (text.split("TS=")[0] for _, text in (our, their))
                self.assertEqual(our, their, f"after {elements[max(0, index - 3):index]}")
            self.assertEqual(len(elements), len(theirs[trace_id]))
        for trace_id, expected in true_hashes(snapshot).items():
            self.assertEqual(range_hash(ranges_in(theirs[trace_id])), expected)

    def test_etmv4(self):
        self.compare("etm4", ["a64", "aarch32", "compat", "m"], [
            "", "return-stack", "cycles,timestamps", "context-ids,events", "broadcast,waits", "q"])

    def test_speculation(self):
        """1.3.3 cannot follow it on Armv8-M, with cycle counts, or with returns across a sync."""
        self.compare("etm4", ["a64", "aarch32"], ["speculation", "speculation,timestamps,q"])
        self.compare("etm4", ["a64", "aarch32"], ["speculation,return-stack"], "--sync-period", 0)

    def test_ete(self):
        self.compare("ete", ["a64", "compat"], [
            "", "return-stack,waits", "cycles,timestamps,context-ids", "source-address",
            "source-address,return-stack", "transactions,events", "q", "speculation"])

    def test_ptm(self):
        self.compare("ptm", ["a32", "aarch32"], [
            "", "return-stack", "cycles", "timestamps,context-ids", "broadcast,barriers,events"])

    def test_etmv3(self):
        self.compare("etm3", ["aarch32", "m"], [
            "", "cycles", "timestamps,context-ids", "broadcast,events"])

    def test_software_trace(self):
        self.compare("stm", ["a64"], ["", "timestamps", "timestamps,events"])

    def test_several_cores_in_one_buffer(self):
        self.compare("etm4", ["a64"], ["context-ids"], "--cores", 4)

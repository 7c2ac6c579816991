"""With their ini files withheld, the public captures decode as they do with them."""
import configparser
import json
import re
import subprocess
from pathlib import Path

from support import material
from support.command import SIGHTLINE, CommandTest, sightline


def read_ini(path):
    ini = configparser.ConfigParser(delimiters="=", strict=False, interpolation=None,
                                    inline_comment_prefixes=";#")
    ini.read(path)
    return ini


def stats(*words):
    """What each source with trace yields, and the messages."""
    done = subprocess.run([SIGHTLINE, "stats", "--format", "json", *words], capture_output=True,
                          text=True)
    sources = json.loads(done.stdout or "{}").get("sources", [])
    return [source for source in sources if source["bytes"]], done.stderr


def yields(sources):
    return sorted((source["instructions"], source["ranges"], source["elements"].get("itm", 0),
                   source["elements"].get("stm", 0)) for source in sources if source["syncs"])


class BareDumps(CommandTest):
    def strip(self, snapshot):
        """Returns the trace files, and the options that supply the code."""
        top = read_ini(snapshot / "snapshot.ini")
        trace = read_ini(snapshot / top["trace"]["metadata"])
        names = trace["trace_buffers"]["buffers"].split(",")
        images = {}
        for device in (read_ini(snapshot / name) for name in top["device_list"].values()):
            for dump in (device[name] for name in device.sections() if name.startswith("dump")):
                if (snapshot / dump["file"]).exists():
                    code = (snapshot / dump["file"]).read_bytes()[int(dump.get("offset", "0"), 0):]
                    length = int(dump.get("length", "0"), 0) or None
                    images[int(dump["address"], 0), code[:length]] = None
        options = []
        for n, (address, code) in enumerate(key for key in images if key[1]):
            (self.folder / f"{n}.bin").write_bytes(code)
            options += ["--image", f"{self.folder}/{n}.bin@{address:#x}"]
        return [snapshot / trace[name.strip()]["file"] for name in names if name], options

    def test_snapshots_decode_alike_without_their_ini_files(self):
        snapshots = [*material.SNAPSHOTS.iterdir(), material.workload("ptm"),
                     *(ini.parent for ini in material.FIELD.rglob("snapshot.ini"))]
        snapshots.remove(material.SNAPSHOTS / "infrastructure")  # it declares ETMv4 as ETE
        for snapshot in sorted(snapshots):
            with self.subTest(snapshot.name):
                files, images = self.strip(snapshot)
                found = []
                for file in files:
                    sources, messages = stats(file, *images)
                    found += sources
                    for inferred in re.findall("inferred: (.*)", messages):
                        self.assertEqual(stats(file, *images, *inferred.split())[0], sources)
                self.assertEqual(yields(found), yields(stats(snapshot)[0]))

    def inferred(self, path: Path):
        sources, messages = stats(path)
        return sources, re.findall("inferred: (.*)", messages)[0]

    def test_swo_without_fsync_is_aligned(self):
        (source,), options = self.inferred(material.FIELD / "sigrok-lpc1769" / "swo.bin")
        self.assertEqual((source["protocol"], source["trace_id"], source["syncs"]),
                         ("ETMv3", 2, 42))
        self.assertIn("--frame-offset 5", options)
        self.assertIn("--core M", options)

    def test_itm_without_sync_packets_is_recognised(self):
        for name, framing, packets in (("itm_only.bin", "raw", 6685 + 1365),
                                       ("etm_itm_tpiu.bin", "coresight", 10143 + 2078)):
            (source,), options = self.inferred(material.FIELD / "cortexm-swo-itm" / name)
            self.assertEqual(source["protocol"], "ITM")
            self.assertIn(f"--framing {framing}", options)
            self.assertAlmostEqual(source["elements"]["itm"], packets, delta=2)

    def test_a_dump_without_sync_names_its_protocol_and_offers_a_best_effort(self):
        for name, protocol in ("ptm-no-sync", "--protocol ptm"), ("swo-etm3-no-async", "ETMv3"):
            messages = sightline("decode", material.REPORTS / name / "trace.bin", status=1).stderr
            self.assertIn(protocol, messages)
            self.assertIn("--assume-sync", messages)

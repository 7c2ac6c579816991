"""simpleperf's recordings, converted workloads, and every public snapshot."""
import json

from support import material
from support.command import CommandTest, sightline, sightline_json

SIMPLEPERF = material.FIELD / "simpleperf-etm"


class Inputs(CommandTest):
    def test_simpleperf_recordings_have_their_known_packets(self):
        for name, count in ("etm", 27), ("kernel", 23_609), ("with_unformatted_trace", 21):
            listing = sightline("packets", SIMPLEPERF / f"perf_{name}.data").stdout
            self.assertEqual(len(listing.splitlines()), count, name)
        done = sightline("packets", SIMPLEPERF / "perf_with_missing_aux_data.data", status=1)
        self.assertIn("holds no trace", done.stderr)

    def test_a_converted_process_has_all_of_its_instructions_and_no_others(self):
        for name in "perf-thread", "perf-cpuwide", "perf-trbe":
            workload = material.workload(name)
            truth = json.loads((workload / "truth.json").read_text())
            process, facts = min(truth["processes"].items())
            sightline("convert", "--symfs", workload / "symfs", workload / "perf.data",
                      "--pid", process, "-o", self.folder / name)
            sources = sightline_json("stats", self.folder / name)["sources"]
            self.assertEqual(sum(s["instructions"] for s in sources), facts["instructions"])
            self.assertEqual(sum(s["gaps"] for s in sources), 0)

    def test_every_snapshot_keeps_its_sources_through_convert(self):
        def sources(path):
            return [(s["trace_id"], s["protocol"], s["registers"])
                    for s in sightline_json("info", path)["sources"]]

        snapshots = sorted(material.SNAPSHOTS.iterdir())
        self.assertTrue(snapshots)
        for snapshot in snapshots:
            sightline("convert", snapshot, "-o", self.folder / snapshot.name)
            self.assertEqual(sources(self.folder / snapshot.name), sources(snapshot), snapshot.name)

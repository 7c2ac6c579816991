"""More code than the block graph holds, so that counts leave it on the way."""
from support.command import CommandTest, sightline, sightline_json
from support.encoded import encode
from support.stacks import callgrind_total

MORE_THAN_A_GRAPH = 250_000


class LargePrograms(CommandTest):
    def test_every_way_of_counting_agrees(self):
        capture = encode(self.folder, "--code-size", 8_000_000, "--cores", 2, "--size", 2_300_000,
                         "--features", "timestamps")
        total = sum(row["instructions"] for row in sightline_json("stats", capture)["sources"])
        saved = sightline("merge", capture, "--threads", 1).stdout
        runs = [line.split() for line in saved.splitlines() if line.startswith("run ")]
        self.assertGreater(len(runs), MORE_THAN_A_GRAPH)
        self.assertEqual(sum(int(run[4]) * int(run[8]) for run in runs), total)
        self.assertTrue(sightline("merge", capture, "--threads", 2).stdout == saved)
        self.assertEqual(sightline_json("profile", capture, "--time", "0,")["instructions"], total)
        self.assertEqual(callgrind_total(capture), total)

"""Damages sound captures at random, with the accidents of damage.py, and scores `doctor` on them.

    cd tests && python3 -m shared.random_damage SEED COUNT [CAUSE]
"""
import copy
import functools
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import material
from support.command import BUILD, SIGHTLINE
from support.encoded import encode

sys.path.append(str(material.TOOLS))
import damage  # noqa: E402

REPAIRABLE = {"wrong-protocol", "wrong-framing", "frame-misaligned", "wrong-config",
              "wrong-trace-id", "byte-swapped", "image-offset"}
SEAMS = {"bytes-lost", "missing-barrier", "unrotated-wrap"}
CONTRADICTIONS = {"direct-not-taken", "indirect-not-taken", "missing-target", "wrong-address",
                  "bad-opcode", "return-stack"}
# These declare the wrong protocol, have lost bytes, and contradict their code.
UNSOUND = {"infrastructure", "a55-test-tpiu", "q_elem"}
SETTINGS = {"cycle-accurate": [0, 1], "return-stack": [0, 1], "branch-encoding": [0, 1],
            "vmid-size": [0, 1, 2, 4], "commit-mode": [0, 1]}


class Unsuitable(Exception):
    """This accident cannot happen to this capture, or leaves no trace in its decode."""


def ask(*words):
    done = subprocess.run([SIGHTLINE, *words, "--format", "json"], capture_output=True, timeout=20)
    assert done.returncode in (0, 1), done
    return json.loads(done.stdout or "{}")


def decoded(snapshot):
    return ask("stats", snapshot).get("sources", [])


def total(sources, key):
    return sum(source[key] for source in sources)


def encoded(protocol, seed):
    def make(folder):
        encode(folder, "--protocol", protocol, "--seed", seed, "--size", 40000,
               "--cores", 1 + seed % 2)

    built = (BUILD / "sightline-encode").stat().st_mtime_ns
    return material.cached(f"encoded-{protocol}-{seed}-{built}", make)


@functools.cache
def bases():
    public = [path for path in sorted(material.SNAPSHOTS.iterdir()) if path.name not in UNSOUND
              and sum(s["bytes"] for s in decoded(path) if s["ranges"]) > 800]
    return (public + [material.workload(name) for name in ("sqlite", "mix4", "ptm")] * 3
            + [encoded(protocol, seed) for protocol in ("etm3", "ptm", "etm4", "ete")
               for seed in (1, 2)])


@functools.cache
def load(root):
    return damage.Capture(root)


def make_twin(rng):
    root = rng.choice(bases())
    twin = copy.copy(load(root))
    twin.sources, twin.images, twin.name = copy.deepcopy(twin.sources), dict(twin.images), root
    if len(twin.data) > 70000 or len(twin.data) > 20000 and rng.random() < 0.3:
        size = rng.randrange(12000, min(70000, len(twin.data))) // 16 * 16
        start = rng.randrange(len(twin.data) - size) // 16 * 16
        twin.data = twin.data[start:start + size]
    if twin.format == damage.FORMATTED and rng.random() < 0.25:
        kept = rng.choice(twin.live_ids())
        twin.data = bytes(row[2] for row in twin.payload() if row[1] == kept)
        twin.sources, twin.format = [s for s in twin.sources if s.id == kept], damage.RAW
    elif twin.format == damage.RAW and rng.random() < 0.4:
        source = twin.sources[0]
        source.regs[source.id_reg] = rng.randrange(1, 0x70)
        twin.sources = [source]
        twin.data, twin.format = damage.enframe(twin.data, source.id), damage.FORMATTED
    if not twin.syncs():
        raise Unsuitable
    return twin


def place(rng, cap, low=0.15, high=0.85):
    return int(len(cap.data) * rng.uniform(low, high)) // 16 * 16


def some_ids(rng, cap):
    """One source, or all that share its protocol."""
    one = rng.choice([s for s in cap.sources if s.id in cap.live_ids()])
    return one, rng.choice([[one.id], [s.id for s in cap.sources if s.protocol == one.protocol]])


def healthy(rng, cap):
    if cap.format == damage.FORMATTED and rng.random() < 0.4:
        return damage.barrier(cap, place(rng, cap, 0.2, 0.5), place(rng, cap, 0.5, 0.8))
    if rng.random() < 0.2:
        cap.data += bytes(16 * rng.randrange(1, 900))
    return damage.healthy(cap)


def wrong_protocol(rng, cap):
    one, ids = some_ids(rng, cap)
    return damage.protocol(cap, rng.choice([p for p in damage.TEMPLATES if p != one.protocol]), ids)


def wrong_framing(rng, cap):
    if cap.format == damage.RAW or rng.random() < 0.5:
        return damage.flip_framing(cap)
    return damage.tpiu(cap, rng.choice([1, 4, 8, 32, 128, 1024]), rng.choice([0, 0, 11, 37]))


def frame_misaligned(rng, cap):
    return damage.misalign(cap, rng.choice([-1, 1]) * rng.randrange(1, 16), rng.random() < 0.5)


def bytes_lost(rng, cap):
    return damage.lose(cap, place(rng, cap) + rng.randrange(16), rng.randrange(1, 300))


def missing_barrier(rng, cap):
    return damage.missing_barrier(cap, place(rng, cap, 0.15, 0.45), place(rng, cap, 0.55, 0.8),
                                  cap.has_timestamps)


def unrotated_wrap(rng, cap):
    return damage.unrotated(cap, place(rng, cap, 0.25, 0.75), cap.has_timestamps)


def wrong_config(rng, cap):
    one, ids = some_ids(rng, cap)
    is_recent = one.protocol in ("ETMv4", "ETE")
    setting = rng.choice(sorted(damage.NEW_SETTINGS if is_recent else damage.OLD_SETTINGS))
    values = SETTINGS.get(setting, [0, 4] if is_recent else [0, 1, 2, 3])
    return damage.config(cap, setting, rng.choice(values), ids)


def wrong_trace_id(rng, cap):
    return damage.trace_id(cap, rng.choice(cap.live_ids()), rng.randrange(1, 0x70))


def byte_swapped(rng, cap):
    return damage.swap(cap)


def no_sync(rng, cap):
    start = place(rng, cap)
    return damage.no_sync(cap, start, start + 16 * rng.randrange(16, 256))


def empty_buffer(rng, cap):
    return damage.empty(cap, rng.choice([0, 512, 4096, 65536]),
                        cap.format == damage.FORMATTED and rng.random() < 0.5)


def some_image(rng, cap):
    return rng.choice(sorted(cap.images))


def missing_image(rng, cap):
    damage.need(all(source.core for source in cap.sources), "needs a core for each source")
    return damage.no_image(cap, some_image(rng, cap), rng.random() < 0.5)


def wrong_image(rng, cap):
    donor = rng.choice([root for root in bases() if root != cap.name])
    code = max(load(donor).images.items(), key=lambda item: len(item[1]))
    name = some_image(rng, cap)
    damage.need(cap.images[name][:4096] not in code[1], "the same code")
    cap.find = lambda name: donor
    return damage.other_image(cap, name, donor.name, code[0], rng.randrange(len(code[1]) // 8) * 4)


def image_offset(rng, cap):
    name = rng.choice([some_image(rng, cap), ""])
    shift = rng.choice([4, 0x40, 0x1000, 0x1000, 0x10000, 0x200000]) * rng.randrange(1, 64)
    lowest = min(int(dump["address"], 0) for dump in cap.dumps(name))
    return damage.move_image(cap, name, rng.choice([shift, -min(shift, lowest), -lowest]))


ACCIDENTS = [healthy, healthy, healthy, wrong_protocol, wrong_framing, frame_misaligned, bytes_lost,
             missing_barrier, unrotated_wrap, wrong_config, wrong_config, wrong_trace_id,
             byte_swapped, no_sync, empty_buffer, missing_image, wrong_image, image_offset]


def summary(sources):
    return [(s["instructions"], s["gap_reasons"]) for s in sources]


def faults(sources):
    return {reason for source in sources for reason in source["gap_reasons"]} - {"cut-packet"}


def make_case(rng, accident, folder):
    """Writes folder/case and folder/twin, and returns the record."""
    cap = make_twin(rng)
    cap.write(folder / "twin")
    before = decoded(folder / "twin")
    reasons = faults(before)
    if not total(before, "ranges") or "reserved-packet" in reasons:
        raise Unsuitable
    cap.has_timestamps = sum(s["elements"].get("timestamp", 0) for s in before) > 30
    record = accident(rng, cap)
    accept = set(record.get("accept", [record["cause"]]))
    cap.write(folder / "case")
    after = decoded(folder / "case")
    is_declaration = "image" in record["cause"] or "wrong" in record["cause"]
    if is_declaration and summary(after) == summary(before):
        raise Unsuitable
    if record["cause"] == "image-offset" and reasons & CONTRADICTIONS:
        raise Unsuitable  # the image was never the right one
    if record["cause"] in SEAMS and faults(after) <= faults(before):
        record["cause"] += " with no new gap"
    tolerated = {"missing-image"} if "no-code" in reasons else set()
    tolerated |= {"wrong-image"} if reasons & CONTRADICTIONS else set()
    return dict(record, accept=accept, tolerated=tolerated - accept, base=cap.name,
                instructions=total(before, "instructions"))


def judge(record, folder):
    """Yields (mark, passed, detail)."""
    findings = ask("doctor", folder / "case", "--fix", "-o", folder / "fixed")["findings"]
    causes = [f["cause"] for f in findings if f["cause"] not in record["tolerated"]]
    if record["cause"] == "healthy":
        yield "quiet", not causes, causes
    else:
        yield "named", bool(causes) and causes[0] in record["accept"], causes
    if record["cause"] in REPAIRABLE:
        got = total(decoded(folder / "fixed"), "instructions")
        yield "repaired", 0.9 <= got / record["instructions"] <= 1.02, (got, record["instructions"])


def run(seed, count, accidents=ACCIDENTS, keep_failures_in=None):
    """Returns the passes and the tries, by (mark, cause), and a line for each failure."""
    passes, tries, failures = Counter(), Counter(), []
    for number in range(count):
        rng, accident = random.Random(f"{seed} {number}"), accidents[number % len(accidents)]
        while True:
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    record = make_case(rng, accident, Path(scratch))
                except (Unsuitable, SystemExit):
                    continue
                for mark, passed, detail in judge(record, Path(scratch)):
                    tries[mark, record["cause"]] += 1
                    passes[mark, record["cause"]] += passed
                    if not passed:
                        failures.append(f"{seed}-{number} {record['cause']} not {mark}: {detail}; "
                                        f"{record['base']} {record.get('offset', '')} "
                                        f"{record.get('truth', '')}"[:300])
                    if not passed and keep_failures_in:
                        shutil.copytree(scratch, keep_failures_in / f"{seed}-{number}",
                                        dirs_exist_ok=True)
                break
    return passes, tries, failures


def main(seed, count, cause=None):
    kept = Path(tempfile.mkdtemp(prefix="random-damage-"))
    accidents = [a for a in ACCIDENTS if not cause or a.__name__ == cause.replace("-", "_")]
    passes, tries, failures = run(seed, int(count), accidents, kept)
    print(*failures, f"The failed cases are in {kept}.", sep="\n")
    for mark in "named", "quiet", "repaired":
        keys = sorted(key for key in tries if key[0] == mark)
        print(f"{mark} {sum(passes[key] for key in keys)}/{sum(tries[key] for key in keys)}:",
              ", ".join(f"{key[1]} {passes[key]}/{tries[key]}" for key in keys))


if __name__ == "__main__":
    main(*sys.argv[1:])

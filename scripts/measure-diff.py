#!/usr/bin/env python3
"""Times `replay diff` on synthetic outputs, for docs/measurements.md.

Usage: scripts/measure-diff.py [BINARY]
"""
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 11
SECTION_BYTES = 500
WORDS = "the agent reads each spec and writes one short record of what it found there".split()


def document(sections, rng, lose_one):
    lines = ["---", "id: record", "status: planned", "---", "# A record"]
    for n in range(int(lose_one), sections):
        prose = " ".join(rng.choices(WORDS, k=SECTION_BYTES // 5))
        lines += ["", f"## Unit {n}: {rng.choice(WORDS)}", "", f"- **R{n}.1** {prose}"]
    return lines


def write_output(folder, files, sections, changed, seed):
    """An artifact whose first `changed` documents have lost a section and its requirement."""
    rng = random.Random(seed)
    patch = ["From 0 Mon Sep 17 00:00:00 2001", "Subject: [PATCH] docs(arch-a): add", "", "---"]
    for n in range(files):
        path, lines = f"docs/specs/{n}-a/architecture.md", document(sections, rng, n < changed)
        patch += [f"diff --git a/{path} b/{path}", "new file mode 100644", f"@@ -0,0 +1,{len(lines)} @@"]
        patch += ["+" + line for line in lines]
    folder.mkdir(exist_ok=True)
    (folder / "aw-a.patch").write_text("\n".join(patch) + "\n")
    (folder / "safeoutputs.jsonl").write_text('{"type":"create_pull_request","title":"docs(arch-a): add"}\n')


def timed(command, folder):
    """The wall and CPU milliseconds of one run, and its JSON."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    stdout = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return wall * 1000, cpu * 1000, json.loads(stdout)


def main():
    binary = os.path.abspath(sys.argv[1] if len(sys.argv) > 1 else "target/release/spectacles")
    shapes = [(1, 2000, 1), (1, 20000, 1), (200, 10, 1), (2000, 10, 1), (200, 10, 200), (2000, 10, 2000)]
    with tempfile.TemporaryDirectory() as scratch:
        old, new = Path(scratch, "old"), Path(scratch, "new")
        for files, sections, changed in shapes:
            write_output(old, files, sections, 0, seed=1)
            write_output(new, files, sections, changed, seed=2)
            walls, cpus, results = zip(*(timed([binary, "replay", "diff", old, new, "--json"], scratch) for _ in range(RUNS)))
            assert len(results[0]["differences"]) == 2 * changed
            size = (old / "aw-a.patch").stat().st_size / 1e6
            print(f"{size:.1f} MB in {files} files, {changed} changed: "
                  f"wall {statistics.median(walls):.0f} ms, CPU {statistics.median(cpus):.0f} ms")


if __name__ == "__main__":
    main()

"""Measures whether --blame=wrong-result names the guilty, and only them.

    verdicts.py innocent DIR --seeds 0:3000    sound pipelines, in which no step may be blamed
    verdicts.py mutants DIR --seeds 0:1400     a seeded slip after a seeded step, to be named there
    verdicts.py layer DIR                      the time to judge a transformer layer

Without --lowered, a pipeline ends before its conversion to the llvm or spirv dialect. With it,
the pipeline is whole, and slips come from that conversion on.

A slip may change nothing, so verdict_witness.py tells whether it is a fault.

DIR/log.jsonl or DIR/lowered.jsonl records each result, and a later call skips those that were as
they should be. The files of any other stay in DIR.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

from verdict_programs import ROOT, make_large_layer, make_program
from verdict_witness import Array, shows_in_plain_run

# Each with the first step of its conversion.
PIPELINES = {
    "cg-cuda{arch=sm_90}": "cg-cuda-lower-hopper-ops",
    "cg-rocm{arch=gfx942}": "cg-rocm-expand-gpu-ops",
    "cg-vulkan{arch=lavapipe}": "cg-vulkan-convert-to-spirv",
}
SLIPS = """wrong-op wrong-function wrong-nan wrong-signedness wrong-operand swap-operands
    swap-choices drop-operand wrong-constant wrong-predicate short-loop late-loop wrong-offset
    wrong-place drop-store narrow-float narrow-integer one-workgroup one-lane
    drop-barrier""".split()
AS_THEY_SHOULD_BE = {"cleared", "blind", "named", "no fault", "no site"}

Result = dict[str, Any]


def opt(*arguments: Any) -> subprocess.CompletedProcess[str]:
    plugin = Path(str(shutil.which("cg-opt"))).parent.parent / "lib" / "libCgTestPlugin.so"
    command = ["cg-opt", f"--load-pass-plugin={plugin}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@cache
def list_steps(pipeline: str) -> tuple[list[str], int]:
    """All the steps, and how many come before the conversion."""
    listing = opt("-p", pipeline, "--list-steps").stdout.splitlines()
    steps = [line.split("\t")[2] for line in listing]
    return steps, next(i for i, step in enumerate(steps) if PIPELINES[pipeline] in step)


def blame(work: Path, steps: list[str]) -> tuple[int, Result]:
    (work / "steps").write_text(",\n".join(steps))
    flags = [f"--json={work}/verdict.json", f"--snapshot={work}/snapshot.mlir"]
    run = opt(work / "in.mlir", f"--pipeline-file={work}/steps", "--blame=wrong-result", *flags)
    (work / "verdict.txt").write_text(run.stdout + run.stderr)
    if run.returncode not in (0, 1, 3):
        return run.returncode, {"step": None, "shows": False, "undecided": None}
    return run.returncode, json.loads((work / "verdict.json").read_text())


def judge_innocent(work: Path, steps: list[str]) -> Result:
    status, verdict = blame(work, steps)
    if verdict["shows"] or status not in (1, 3):
        return {"outcome": "blamed" if verdict["shows"] else "error"}
    is_blind = re.search("judges nothing|no sizes were found", verdict["undecided"] or "")
    return {"outcome": "cleared" if status == 1 else "blind" if is_blind else "undecided"}


def plant(
    work: Path, steps: list[str], first: int, choose: random.Random
) -> tuple[int, str] | None:
    """A position and a slip that changes the IR there. Leaves both versions in `work`."""
    position = choose.randint(first, len(steps))
    before, after = work / "before.mlir", work / "after.mlir"
    opt(work / "in.mlir", "-p", ",".join(steps[:position]), "-o", before)
    for how in choose.sample(SLIPS, len(SLIPS)) if before.exists() else []:
        slip = f"test-miscompile{{how={how} site={choose.randrange(10000)}}}"
        run = opt(before, "-p", slip, "-o", after)
        if run.returncode == 0 and after.read_text() != before.read_text():
            return position, slip
    return None


def judge_mutant(
    work: Path, steps: list[str], first: int, choose: random.Random, example: list[Array] | None
) -> Result:
    planted = plant(work, steps, first, choose)
    if not planted:
        return {"outcome": "no site"}
    position, slip = planted
    status, verdict = blame(work, [*steps[:position], slip, *steps[position:]])
    is_fault = shows_in_plain_run(work, example)
    if verdict["step"] == position + 1:
        outcome = "named" if is_fault else "named without witness"
    elif verdict["shows"] or status not in (1, 3):
        outcome = "wrong step" if verdict["shows"] else "error"
    else:
        outcome = {True: "survived", False: "no fault", None: "error"}[is_fault]
    return {"outcome": outcome, "slip": re.split("[= ]", slip)[1], "step": position + 1}


def judge(mode: str, is_lowered: bool, folder: Path, seed: int) -> Result:
    work = folder / f"{mode}-{seed}"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    family, text, example = make_program(seed)
    (work / "in.mlir").write_text(text)
    choose = random.Random(f"{mode} {seed}")
    pipeline = choose.choice(list(PIPELINES))
    start = time.monotonic()
    steps, high = list_steps(pipeline)
    steps, first = (steps, high + 1) if is_lowered else (steps[:high], 1)
    if mode == "innocent":
        result = judge_innocent(work, steps)
    else:
        result = judge_mutant(work, steps, first, choose, example)
    if result["outcome"] in AS_THEY_SHOULD_BE:
        shutil.rmtree(work)
    seconds = round(time.monotonic() - start, 1)
    return result | dict(mode=mode, seed=seed, family=family, pipeline=pipeline, seconds=seconds)


def time_layer(folder: Path) -> int:
    (folder / "in.mlir").write_text(make_large_layer())
    steps, high = list_steps(next(iter(PIPELINES)))
    start, before = time.monotonic(), os.times()
    status, verdict = blame(folder, steps[:high])
    after = os.times()
    seconds = sum(after[2:4]) - sum(before[2:4])
    text = (folder / "verdict.txt").read_text()
    print(text, end="")
    print(f"{time.monotonic() - start:.0f} s, {seconds:.0f} CPU s")
    # Data sets that were left out show in the first line, and in the JSON.
    scope = text.splitlines()[0].partition("at no step, ")[2]
    return status != 1 or scope != (verdict["scope"] or "")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["innocent", "mutants", "layer"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", default="0:100", help="FIRST:END")
    parser.add_argument("--lowered", action="store_true")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    os.environ["PATH"] += os.pathsep + str(ROOT / "build" / "bin")
    args.folder.mkdir(parents=True, exist_ok=True)
    if args.mode == "layer":
        return time_layer(args.folder)

    seeds, log = range(*map(int, args.seeds.split(":"))), args.folder / "log.jsonl"
    log = log.with_stem("lowered") if args.lowered else log
    logged = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    results = {r["seed"]: r for r in logged if r["mode"] == args.mode and r["seed"] in seeds}
    todo = [n for n in seeds if results.get(n, {}).get("outcome") not in AS_THEY_SHOULD_BE]
    with ProcessPoolExecutor(args.jobs) as pool, log.open("a") as file:
        for result in pool.map(partial(judge, args.mode, args.lowered, args.folder), todo):
            results[result["seed"]] = result
            print(json.dumps(result), file=file, flush=True)
            if result["outcome"] not in AS_THEY_SHOULD_BE:
                print(json.dumps(result), flush=True)
    tally = Counter(result["outcome"] for result in results.values())
    print(", ".join(f"{count} {outcome}" for outcome, count in tally.most_common()))
    if kinds := Counter(r["slip"] for r in results.values() if r["outcome"] == "named"):
        print(f"named, of {len(kinds)} kinds: {dict(kinds.most_common())}")
    return not AS_THEY_SHOULD_BE.issuperset(tally)


if __name__ == "__main__":
    sys.exit(main())

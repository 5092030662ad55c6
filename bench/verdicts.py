"""Measures whether --blame=wrong-result names the guilty, and only them.

    verdicts.py innocent DIR --seeds 0:3000    sound pipelines, in which no step may be blamed
    verdicts.py mutants DIR --seeds 0:1200     a seeded slip after a seeded step, to be named there
    verdicts.py layer DIR                      the time to judge a transformer layer

A slip may change nothing. So the IR before and after it is also run with --interpret, on data of
NumPy's, and it is a fault if any bit of an output differs or the run goes wrong.

DIR/log.jsonl records each result, and a later call skips those that were as they should be. The
files of any other stay in DIR.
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
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from verdict_programs import ROOT, make_large_layer, make_program

# Each with its first step that the interpreter cannot follow.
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
def list_steps(pipeline: str) -> list[str]:
    listing = opt("-p", pipeline, "--list-steps").stdout.splitlines()
    steps = [line.split("\t")[2] for line in listing]
    return steps[: next(i for i, step in enumerate(steps) if PIPELINES[pipeline] in step)]


def blame(work: Path, steps: list[str]) -> tuple[int, Result]:
    (work / "steps").write_text(",\n".join(steps))
    flags = [f"--json={work}/verdict.json", f"--snapshot={work}/snapshot.mlir"]
    run = opt(work / "in.mlir", f"--pipeline-file={work}/steps", "--blame=wrong-result", *flags)
    (work / "verdict.txt").write_text(run.stdout + run.stderr)
    if run.returncode not in (0, 1, 3):
        return run.returncode, {"step": None, "shows": False, "undecided": None}
    return run.returncode, json.loads((work / "verdict.json").read_text())


def judge_innocent(work: Path, steps: list[str], choose: random.Random) -> Result:
    status, verdict = blame(work, steps)
    if verdict["shows"] or status not in (1, 3):
        return {"outcome": "blamed" if verdict["shows"] else "error"}
    is_blind = re.search("judges nothing|no sizes were found", verdict["undecided"] or "")
    return {"outcome": "cleared" if status == 1 else "blind" if is_blind else "undecided"}


def draw_data(shape: list[int], element: str, seed: int) -> Iterator[Any]:
    """Ordinary, wide, special and very negative values, and ties."""
    rng = np.random.default_rng(seed)
    if element[0] == "i":
        bits = 64 if element == "index" else int(element[1:])
        wide = rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), shape)
        dtype = np.bool_ if bits == 1 else f"i{max(bits // 8, 1)}"
        near = rng.choice([0, 1, -1, 6, 7, 8], shape)
        small = rng.integers(-8, 8, shape)
        choices = [small, wide, wide >> rng.integers(0, bits, shape), near, small - 100]
        yield from (np.asarray(x).astype(dtype) for x in choices)
        return
    ordinary = rng.uniform(-1, 1, shape)
    special = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], shape)
    choices = [ordinary / 2, ordinary * 2 ** rng.uniform(-6, 6, shape), np.round(2 * ordinary)]
    choices += [np.where(rng.random(shape) < 0.1, special, ordinary), 50 * ordinary - 200]
    dtype = {"f16": "f2", "f64": "f8"}.get(element, "f4")
    yield from (np.asarray(x).astype(dtype) for x in choices)


def shows_in_plain_run(work: Path, extent: int) -> bool:
    arguments, results = (work / "in.mlir").read_text().split("{")[0].partition("->")[::2]
    types = re.findall(r"(?:tensor|memref)<((?:[\d?]+x)*)(\w+)>", arguments)
    outputs = len(re.findall("tensor<", results)) + arguments.count("memref<")
    shapes = [[int(n) for n in dims.replace("?", str(extent)).split("x")[:-1]] for dims, _ in types]
    draws = [draw_data(shapes[i], element, i) for i, (_, element) in enumerate(types)]
    for arrays in zip(*draws, strict=True) if draws else [()]:
        flags = ["--interpret", "--interpret-jobs=1", "--max-steps=200000000"]
        for i, array in enumerate(arrays):
            np.save(work / f"in{i}.npy", array)
            flags.append(f"--input=@{work}/in{i}.npy")
        seen = []
        for name in ("before", "after"):
            paths = [work / f"{name}{i}.npy" for i in range(outputs)]
            run = opt(work / f"{name}.mlir", *flags, *(f"--output=@{path}" for path in paths))
            if run.returncode:
                break
            values = [np.load(path) for path in paths]
            seen.append([np.where(x == x, x, np.nan if x.dtype.kind == "f" else 0) for x in values])
        if len(seen) == 1 or any(a.tobytes() != b.tobytes() for a, b in zip(*seen, strict=True)):
            return True
    return False


def plant(work: Path, steps: list[str], choose: random.Random) -> tuple[int, str] | None:
    """A position and a slip that changes the IR there. Leaves both versions in `work`."""
    position = choose.randint(1, len(steps))
    before, after = work / "before.mlir", work / "after.mlir"
    opt(work / "in.mlir", "-p", ",".join(steps[:position]), "-o", before)
    for how in choose.sample(SLIPS, len(SLIPS)) if before.exists() else []:
        slip = f"test-miscompile{{how={how} site={choose.randrange(10000)}}}"
        run = opt(before, "-p", slip, "-o", after)
        if run.returncode == 0 and after.read_text() != before.read_text():
            return position, slip
    return None


def judge_mutant(work: Path, steps: list[str], choose: random.Random) -> Result:
    planted = plant(work, steps, choose)
    if not planted:
        return {"outcome": "no site"}
    position, slip = planted
    status, verdict = blame(work, [*steps[:position], slip, *steps[position:]])
    extents = (9, 67) if "?" in (work / "in.mlir").read_text().split("{")[0] else (9,)
    is_fault = any(shows_in_plain_run(work, extent) for extent in extents)
    if verdict["step"] == position + 1:
        outcome = "named" if is_fault else "named without witness"
    elif verdict["shows"] or status not in (1, 3):
        outcome = "wrong step" if verdict["shows"] else "error"
    else:
        outcome = "survived" if is_fault else "no fault"
    return {"outcome": outcome, "slip": re.split("[= ]", slip)[1], "step": position + 1}


def judge(mode: str, folder: Path, seed: int) -> Result:
    work = folder / f"{mode}-{seed}"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    family, text = make_program(seed)
    (work / "in.mlir").write_text(text)
    choose = random.Random(f"{mode} {seed}")
    pipeline = choose.choice(list(PIPELINES))
    start = time.monotonic()
    judge_one = judge_innocent if mode == "innocent" else judge_mutant
    result = judge_one(work, list_steps(pipeline), choose)
    if result["outcome"] in AS_THEY_SHOULD_BE:
        shutil.rmtree(work)
    seconds = round(time.monotonic() - start, 1)
    return result | dict(mode=mode, seed=seed, family=family, pipeline=pipeline, seconds=seconds)


def time_layer(folder: Path) -> int:
    (folder / "in.mlir").write_text(make_large_layer())
    start, before = time.monotonic(), os.times()
    status, _ = blame(folder, list_steps(next(iter(PIPELINES))))
    after = os.times()
    seconds = sum(after[2:4]) - sum(before[2:4])
    print((folder / "verdict.txt").read_text(), end="")
    print(f"{time.monotonic() - start:.0f} s, {seconds:.0f} CPU s")
    return status != 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["innocent", "mutants", "layer"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", default="0:100", help="FIRST:END")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    os.environ["PATH"] += os.pathsep + str(ROOT / "build" / "bin")
    args.folder.mkdir(parents=True, exist_ok=True)
    if args.mode == "layer":
        return time_layer(args.folder)

    seeds, log = range(*map(int, args.seeds.split(":"))), args.folder / "log.jsonl"
    logged = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    results = {r["seed"]: r for r in logged if r["mode"] == args.mode and r["seed"] in seeds}
    todo = [n for n in seeds if results.get(n, {}).get("outcome") not in AS_THEY_SHOULD_BE]
    with ProcessPoolExecutor(args.jobs) as pool, log.open("a") as file:
        for result in pool.map(partial(judge, args.mode, args.folder), todo):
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

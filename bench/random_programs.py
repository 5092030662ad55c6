"""Checks many seeded random programs against NumPy, and prints a tally with the failing seeds.

    random_programs.py check DIR --seeds 0:3000    all three pipelines, the interpreter and lavapipe
    random_programs.py compile DIR --seeds 0:300   bundles for a Hopper GPU, for CUDA and Vulkan
    random_programs.py run DIR --seeds 0:300       runs those; needs only cg-run and NumPy

DIR/log.jsonl records each result at once, and a later call skips what has passed. A program that
fails is left in DIR with its data, and the log has the command.
"""

import argparse
import json
import os
import resource
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "test" / "Kernels" / "Inputs"))
import check_kernels as kernels  # noqa: E402
from batches import merge  # noqa: E402
from generated import SEEDS_OF_A_BATCH, generate, split_into_batches  # noqa: E402

# The batches take turns on the architectures of each pipeline.
CHECKED = {
    "cuda": ["sm_90", "sm_80"],
    "rocm": ["gfx942", "gfx90a"],
    "vulkan": ["generic", "lavapipe"],
}
ON_HOPPER = {"cuda": ["sm_90"], "vulkan": ["nvidia"]}
LAVAPIPE_LANES = 8
LEAVES_ROCDL = "cg-rocm-translate-to-llvm"

Result = dict[str, Any]


def check(case: Any, args: argparse.Namespace) -> None:
    """The per-thread code is made once, for the interpreter and for the rest of the pipeline.

    The interpreter runs the final ROCDL code too."""
    cut, step = args.work / f"{case.name}.threads.mlir", kernels.LAST_INTERPRETABLE
    tool, source, *flags = kernels.cg_opt(case, args)
    kernels.run([tool, source, *flags, f"--stop-after={step}", "-o", cut])
    kernels.check_outputs(case, args, [tool, cut, "--interpret", "--interpret-jobs=1"])
    if args.arch in CHECKED["rocm"]:
        lowering = [f"--start-after={step}", f"--stop-before={LEAVES_ROCDL}"]
        lowered = [tool, cut, *flags, *lowering, "--interpret", "--interpret-jobs=1"]
        kernels.check_outputs(case, args, lowered)
    bundle = args.work / f"{case.name}.bundle"
    kernels.run([tool, cut, *flags, f"--start-after={step}", "--emit=bundle", "-o", bundle])
    if args.arch in CHECKED["vulkan"]:
        kernels.run_bundle(case, argparse.Namespace(**vars(args) | {"lanes": LAVAPIPE_LANES}))


def run(case: Any, args: argparse.Namespace) -> None:
    source = args.work / f"{case.name}.mlir"
    if not source.exists() or source.read_text() != case.program:
        raise kernels.Failure(f"{source} is not the program of these seeds; compile them first")
    kernels.run_bundle(case, args)


STEPS: dict[str, Callable[[Any, argparse.Namespace], None]] = {
    "check": check,
    "compile": kernels.compile_bundle,
    "run": run,
}


def attempt(cases: list[Any], mode: str, folder: Path, arch: str) -> str | None:
    """Gives the failure, if there is one."""
    case = merge(f"{cases[0].name}_and_{len(cases) - 1}_more", cases)
    work = folder / arch / case.name
    work.mkdir(parents=True, exist_ok=True)
    args = argparse.Namespace(work=work, arch=arch, skip=[], under="", lanes=None)
    try:
        STEPS[mode](case, args)
    except kernels.Failure as failure:
        return f"{work}: {failure}"
    if mode == "check":
        shutil.rmtree(work)
    return None


def test_together(cases: list[Any], mode: str, folder: Path, arch: str) -> list[str | None]:
    """The failure of each case. Those of a failing batch are tried alone, to find the guilty."""
    failure = attempt(cases, mode, folder, arch)
    if failure and len(cases) > 1 and mode == "check":
        alone = [attempt([case], mode, folder, arch) for case in cases]
        return alone if any(alone) else [failure] * len(cases)
    # A mismatch names its program. Any other failure is that of all.
    is_named = [f"{case.name}, output" in (failure or "") for case in cases]
    if any(is_named):
        return [failure if named else None for named in is_named]
    return [failure] * len(cases)


def test_batch(mode: str, folder: Path, job: tuple[list[int], dict[str, str]]) -> list[Result]:
    seeds, archs = job
    cases = {seed: generate(seed) for seed in seeds}
    results = []
    for pipeline, arch in archs.items():
        groups: dict[str, list[int]] = {}
        for seed, case in cases.items():
            lacks_type = arch == "generic" and "f64" in case.program
            groups.setdefault("lavapipe" if lacks_type else arch, []).append(seed)
        for own_arch, group in groups.items():
            failures = test_together([cases[seed] for seed in group], mode, folder, own_arch)
            results += [
                {"mode": mode, "pipeline": pipeline, "seed": seed, "failure": failure}
                for seed, failure in zip(group, failures, strict=True)
            ]
    return results


def read_log(log: Path, mode: str) -> dict[tuple[str, int], str | None]:
    """The latest result of each pipeline and seed."""
    results = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    return {(r["pipeline"], r["seed"]): r["failure"] for r in results if r["mode"] == mode}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=STEPS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", default="0:100", help="FIRST:END")
    parser.add_argument("--pipeline", action="append", choices=CHECKED, help="only these")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    # A cg-run beside the bundles comes first, and this checkout's tools last.
    folders = [args.folder.resolve(), os.environ["PATH"], ROOT / "build" / "bin"]
    os.environ["PATH"] = os.pathsep.join(map(str, folders))
    targets = CHECKED if args.mode == "check" else ON_HOPPER
    targets = {name: targets[name] for name in targets if name in (args.pipeline or targets)}
    seeds = range(*map(int, args.seeds.split(":")))
    args.folder.mkdir(parents=True, exist_ok=True)
    log = args.folder / "log.jsonl"

    passed = {key for key, failure in read_log(log, args.mode).items() if not failure}
    jobs = []
    for batch in split_into_batches(seeds):
        turn = batch[0] // SEEDS_OF_A_BATCH
        archs = {
            pipeline: choices[turn % len(choices)]
            for pipeline, choices in targets.items()
            if not passed.issuperset((pipeline, seed) for seed in batch)
        }
        if archs:
            jobs.append((batch, archs))
    with ProcessPoolExecutor(args.jobs) as pool, log.open("a") as file:
        for results in pool.map(partial(test_batch, args.mode, args.folder), jobs):
            file.writelines(json.dumps(result) + "\n" for result in results)
            file.flush()
            for failure in dict.fromkeys(each["failure"] for each in results if each["failure"]):
                print(f"FAIL {failure}", flush=True)

    failures = read_log(log, args.mode)
    failing = {name: [seed for seed in seeds if failures[name, seed]] for name in targets}
    for pipeline, bad in failing.items():
        print(f"{pipeline}: {len(seeds) - len(bad)} of {len(seeds)} passed", end="")
        print(f"; failing seeds: {' '.join(map(str, bad))}" if bad else "")
    if count := sum(len(batch) for batch, _ in jobs):
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{(usage.ru_utime + usage.ru_stime) / count:.2f} CPU seconds a program")
    return int(not seeds or not failing or any(failing.values()))


if __name__ == "__main__":
    sys.exit(main())

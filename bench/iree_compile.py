"""Measures cg-opt on the command line of iree-compile, for the programs in bench/iree.

    iree_compile.py cuts DIR      seeded cuts in the lowering, to give the same bytes or be refused
    iree_compile.py judged DIR    the steps of the lowering that wrong-result judges, and clears
    iree_compile.py planted DIR   a fault in a seeded dump of the log, to be blamed on its step

A program that IREE cannot compile for a target is left out there.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HIP = "--iree-hal-target-device=hip --iree-rocm-target="
TARGETS = {
    "gfx942": HIP + "gfx942",
    "gfx1100": HIP + "gfx1100",
    "gfx1201": HIP + "gfx1201",
    "sm_80": "--iree-hal-target-device=cuda --iree-cuda-target=sm_80",
    "vulkan": "--iree-hal-target-device=vulkan --iree-vulkan-target=rdna3",
}
# Each changes the function of the programs that have it.
FAULTS = {
    r"(%cst\w* = (arith|spirv).[cC]onstant (dense<)?)0\.0+e\+00": r"\g<1>3.000000e+00",
    r"math\.exp(2?) ": r"math.cos ",
    r"arith\.cmpf olt": "arith.cmpf ogt",
    r"arith\.addf": "arith.subf",
}
BANNER = "// -----// IR Dump After "

Command = list[str]
Tally = Counter[str]


def run(*words: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in words], capture_output=True, text=True)


def list_lowering(*source: str) -> list[int]:
    """The numbers of the steps that run within an executable as it is lowered."""
    rows = [row.split("\t") for row in run("cg-opt", "--list-steps", *source).stdout.splitlines()]
    return [int(row[0]) for row in rows if "hal.executable.variant(builtin.module(" in row[2]]


def try_cuts(command: Command, choose: random.Random, count: int) -> Tally:
    tally: Tally = Counter()
    for step in choose.sample(list_lowering("--", *command), count):
        Path("m.vmfb").unlink(missing_ok=True)
        run("cg-opt", f"--stop-before={step}", "-o", "cut.mlir", "--", *command)
        end = run("cg-opt", "cut.mlir", f"--start-before={step}", "--", *command, "-o", "m.vmfb")
        if end.returncode == 0 and Path("m.vmfb").read_bytes() == Path("plain.vmfb").read_bytes():
            tally["same"] += 1
            continue
        is_refused = "cannot resume" in end.stderr and not Path("m.vmfb").exists()
        tally["refused" if is_refused else "wrong"] += 1
        print(f"  step {step}: {end.stderr.strip()[:300]}")
    return tally


def blame(*source: str) -> dict[str, object]:
    Path("verdict.json").write_text("{}")
    flags = ["--blame=wrong-result", "--json=verdict.json", "--snapshot=snapshot.mlir"]
    ended = run("cg-opt", *flags, *source)
    Path("verdict.txt").write_text(ended.stdout + ended.stderr)
    return dict(json.loads(Path("verdict.json").read_text()))


def count_judged(command: Command, _choose: random.Random, _count: int) -> Tally:
    steps, verdict = list_lowering("--", *command), blame("--", *command)
    unjudged = verdict.get("not_judged")
    if verdict.get("shows") or not isinstance(unjudged, list):
        print(Path("verdict.txt").read_text(), end="")
        return Counter(wrong=1)
    return Counter("not judged" if step in unjudged else "judged" for step in steps)


def try_faults(command: Command, choose: random.Random, count: int) -> Tally:
    flags = ["--mlir-print-ir-after-all", "--mlir-disable-threading", "-o", "/dev/null"]
    dumps = run(*command, *flags).stderr.split(BANNER)
    Path("clean").write_text(BANNER.join(dumps))
    sites = [
        (index, pattern)
        for index, dump in enumerate(dumps)
        for pattern in FAULTS
        if "\nfunc.func " in dump and "hal.interface" in dump and re.search(pattern, dump)
    ]
    tally: Tally = Counter()
    for index, pattern in choose.sample(sites, min(count, len(sites))):
        spoiled = re.sub(pattern, FAULTS[pattern], dumps[index])
        Path("log").write_text(BANNER.join([*dumps[:index], spoiled, *dumps[index + 1 :]]))
        verdict = blame("--from-log=log")
        stop = f"--stop-after={verdict.get('step')}"
        is_named = (
            len({run("cg-opt", stop, f"--from-log={f}").stdout for f in ("log", "clean")}) > 1
        )
        tally["named" if is_named else "wrong" if verdict.get("pass") else "missed"] += 1
        if not is_named:
            print(f"  {pattern} after {spoiled[:70]}\n{Path('verdict.txt').read_text()[:600]}")
    return tally


MODES: dict[str, Callable[[Command, random.Random, int], Tally]] = {
    "cuts": try_cuts,
    "judged": count_judged,
    "planted": try_faults,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for PROGRAM:TARGET")
    parser.add_argument("--count", type=int, default=5, help="cuts or faults for each")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    tools = [os.environ["PATH"], str(ROOT / "build" / "bin"), str(Path(sys.executable).parent)]
    os.environ["PATH"] = os.pathsep.join(tools)
    args.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(args.folder)

    total: Tally = Counter()
    for program in sorted((ROOT / "bench" / "iree").glob("*.mlir")):
        for target, flags in TARGETS.items():
            name = f"{program.stem}:{target}"
            command = ["iree-compile", str(program), *flags.split()]
            if not re.search(args.only, name) or run(*command, "-o", "plain.vmfb").returncode:
                continue
            tally = MODES[args.mode](command, random.Random(f"{name} {args.seed}"), args.count)
            print(f"{name}: {dict(tally)}", flush=True)
            total += tally
    print(", ".join(f"{count} {outcome}" for outcome, count in total.most_common()))
    return not total or bool(total["wrong"] or total["missed"])


if __name__ == "__main__":
    sys.exit(main())

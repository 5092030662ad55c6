"""Compiles programs for a target and compares what they compute with NumPy.

  check_kernels.py interpret GROUP... --work DIR   execute the per-thread code in the interpreter
  check_kernels.py compile GROUP... --work DIR     write a bundle for each case
  check_kernels.py run GROUP... --work DIR         run those bundles on a device

Compiling needs cg-opt and running only cg-run, so the two may be on different machines.
"""

import argparse
import importlib
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from formats import Ulps

GROUPS = """assumptions contractions control empty fusions generated large_buffers layers
long_bodies loops mfma models operations padding partial_writes programs reductions rows
special_reductions special_values splits subgroups tiles warpgroups wide_integers
written""".split()
LAST_INTERPRETABLE = "cg-emulate-small-floats"
LONGEST_SECONDS = 500
# Where they are not 32.
SUBGROUP_SIZES = {"gfx90a": 64, "gfx942": 64, "lavapipe": 8, "rdna2": 64}


class Failure(Exception):
    pass


def run(command):
    command = [str(word) for word in command]
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=LONGEST_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise Failure(f"{shlex.join(command)}\ndid not end") from error
    if result.returncode != 0:
        raise Failure(f"{shlex.join(command)}\n{(result.stdout + result.stderr)[:1500]}")
    return result.stdout


def pipeline_and_device(arch):
    if arch.startswith("sm_"):
        return "cg-cuda", "cuda"
    return ("cg-rocm", "hip") if arch.startswith("gfx") else ("cg-vulkan", "vulkan")


def cg_opt(case, args, *flags):
    source = args.work / f"{case.name}.mlir"
    source.write_text(case.program)
    name, _ = pipeline_and_device(args.arch)
    passes = filter(None, [case.before, f"{name}{{arch={args.arch} {case.options}}}"])
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    return ["cg-opt", source, pipeline, *(f"--skip={step}" for step in args.skip), *flags]


def check_strategies(case, args):
    if case.strategies is None or not args.arch.startswith("sm_"):
        return
    text = run(cg_opt(case, args, "--stop-after=cg-select-strategy"))
    chosen = re.findall(r"#cg\.strategy<(\w+)", text)
    if sorted(chosen) != sorted(case.strategies):
        raise Failure(f"strategies are {chosen}, not {case.strategies}")


def check_dispatches(case, args):
    if case.dispatches is None and case.kernels is None:
        return
    text = run(cg_opt(case, args, "--stop-before=cg-deduplicate-kernels"))
    formed = re.findall(r"call @main_(?:dispatch_\d+_)?([a-z2_]+?)_[\dD]", text)
    if case.dispatches not in (None, formed) or case.kernels not in (None, len(formed)):
        raise Failure(f"dispatches are {formed}, not {case.dispatches or case.kernels}")


def describe_mismatch(actual, wanted, tolerance, inputs):
    """None if there is none."""
    if actual.shape != wanted.shape:
        return f"shape {actual.shape}, not {wanted.shape}"
    if isinstance(tolerance, Ulps):
        right = tolerance.accepts(actual, wanted.data)
    else:
        nearest = wanted.data.astype(actual.dtype)
        right = np.isclose(actual, nearest, tolerance, tolerance, equal_nan=True)
    wrong = np.argwhere(~right & ~np.ma.getmaskarray(wanted))
    lines = [f"{len(wrong)} of {actual.size} elements differ"]
    for index in map(tuple, wrong[:: len(wrong) // 4 + 1].tolist()):
        given = [x[index].item() for x in inputs[:3] if x.shape == actual.shape]
        lines.append(f"{list(index)}: {actual[index]}, not {wanted[index]}; inputs there: {given}")
    return "\n    ".join(lines) if len(wrong) else None


def check_outputs(case, args, command):
    inputs = case.make_inputs()
    expected = case.make_outputs(inputs, args.lanes or SUBGROUP_SIZES.get(args.arch, 32))
    flags = []
    for i, array in enumerate(inputs):
        np.save(args.work / f"{case.name}.in{i}.npy", array)
        flags.append(f"--input=@{args.work / case.name}.in{i}.npy")
    paths = [args.work / f"{case.name}.out{i}.npy" for i in range(len(expected))]
    run([*command, *flags, *(f"--output=@{path}" for path in paths)])
    tolerances = np.broadcast_to(case.tolerance, len(paths))
    labels = case.labels or [path.name for path in paths]
    mismatches = [
        f"{label}: {mismatch}"
        for label, path, wanted, tolerance in zip(labels, paths, expected, tolerances, strict=True)
        if (mismatch := describe_mismatch(np.load(path), wanted, tolerance, inputs))
    ]
    if mismatches:
        raise Failure("\n  ".join(mismatches))


def interpret(case, args):
    flags = ["--interpret", *([f"--max-steps={case.max_steps}"] if case.max_steps else [])]
    for step in args.stop_after or [LAST_INTERPRETABLE]:
        check_outputs(case, args, cg_opt(case, args, f"--stop-after={step}", *flags))


def compile_bundle(case, args):
    check_dispatches(case, args)
    check_strategies(case, args)
    run(cg_opt(case, args, "--emit=bundle", "-o", args.work / f"{case.name}.bundle"))


def run_bundle(case, args):
    _, device = pipeline_and_device(args.arch)
    command = ["cg-run", args.work / f"{case.name}.bundle", f"--device={device}"]
    check_outputs(case, args, [*shlex.split(args.under), *command])


def main():
    modes = {"interpret": interpret, "compile": compile_bundle, "run": run_bundle}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--lanes", type=int, help="the device's subgroup size, if arch is generic")
    parser.add_argument("--filter", default="", help="a regular expression on case names")
    parser.add_argument("--large", action="store_true", help="add the cases that need a device")
    parser.add_argument("--skip", action="append", default=[], help="a step to leave out")
    parser.add_argument("--stop-after", action="append", help="a step to interpret after")
    parser.add_argument("--under", default="", help="a command to run cg-run under")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)

    cases = []
    for group in map(importlib.import_module, args.groups):
        cases += group.CASES + group.DEVICE_CASES * args.large
    cases = [case for case in cases if re.search(args.filter, case.name)]
    # Forced strategies are sized for one kind of target.
    cases = [case for case in cases if not case.options or args.arch.startswith(case.tuned_for)]
    cases = [case for case in cases if "f64" not in case.program or args.arch != "generic"]
    cases = [case for case in cases if args.arch not in case.not_for]

    def passes(case):
        try:
            modes[args.mode](case, args)
        except Failure as failure:
            print(f"FAIL {case.name}: {failure}", flush=True)
            return False
        return True

    with ThreadPoolExecutor(args.jobs) as pool:
        passed = sum(pool.map(passes, cases))
    print(f"{passed} of {len(cases)} cases passed")
    return 0 if cases and passed == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())

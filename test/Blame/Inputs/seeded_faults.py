"""Puts faulty passes at seeded positions in a pipeline; blame has to name each.

A slip that changes nothing, such as a barrier that was not needed, is no fault. So each one is
first confirmed by a plain run of the interpreter against NumPy's answer.
"""

import argparse
import json
import random
import subprocess
from pathlib import Path

import numpy as np

PROGRAM = str(Path(__file__).with_name("matmul-bias.mlir"))
# For each slip, the pass after which there are ops for it.
SLIPS = {
    "wrong-operand": "cg-decompose-to-generics",
    "short-loop": "cg-tile-reductions",
    "wrong-offset": "cg-vectorize",
    "drop-barrier": "cg-distribute-to-threads",
}


def run(*arguments):
    return subprocess.run(["cg-opt", *arguments], capture_output=True, text=True)


def write_data(work):
    generator = np.random.default_rng(1)
    a, b = (generator.uniform(-1, 1, shape).astype(np.float16) for shape in [(32, 128), (128, 32)])
    bias = generator.uniform(-1, 1, (32, 32)).astype(np.float32)
    answer = a.astype(np.float32) @ b.astype(np.float32) + bias
    for name, array in {"a": a, "b": b, "bias": bias, "answer": answer}.items():
        np.save(work / f"{name}.npy", array)
    inputs = [f"--input=@{work}/{name}.npy" for name in ["a", "b", "bias"]]
    return [*inputs, f"--expected-output=@{work}/answer.npy"]


def blame(options, steps):
    report = options.work / "blame.json"
    result = run(
        PROGRAM,
        options.plugin,
        f"--pass-pipeline={','.join(steps)}",
        "--blame=wrong-result",
        f"--json={report}",
        f"--snapshot={options.work}/snapshot.mlir",
    )
    assert result.returncode in (0, 1, 3), result.stderr
    return result, json.loads(report.read_text())


def draw_fault(options, steps, slip, generator, data):
    """Returns the steps with a slip among them that is a fault, and its position."""
    first = next(i for i, step in enumerate(steps) if SLIPS[slip] in step)
    # The kernels are ops up to the last step that runs on a module of them.
    last = max(i for i, step in enumerate(steps) if ".module(" in step)
    for _ in range(40):
        position = generator.randint(first, last) + 1
        faulty = f"test-miscompile{{how={slip} site={generator.randrange(100)}}}"
        start = [*steps[:position], faulty]
        check = run(PROGRAM, options.plugin, "-p", ",".join(start), "--interpret", *data)
        if check.returncode == 1 and "cg-opt: error: step" not in check.stderr:
            return start + steps[position:], position
    raise AssertionError(f"no {slip} is a fault")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline")
    parser.add_argument("--load-pass-plugin", required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    options.plugin = f"--load-pass-plugin={options.load_pass_plugin}"
    options.work.mkdir(exist_ok=True)
    data = write_data(options.work)
    listing = run("-p", options.pipeline, "--list-steps").stdout
    steps = [line.split("\t")[2] for line in listing.splitlines()]

    result, verdict = blame(options, steps)
    assert result.returncode == 1, result.stdout
    assert not verdict["shows"], result.stdout
    assert not verdict.get("not_judged"), result.stdout
    for seed in range(options.seeds):
        for slip in SLIPS:
            generator = random.Random(f"{options.pipeline} {slip} {seed}")
            faulty, position = draw_fault(options, steps, slip, generator, data)
            result, verdict = blame(options, faulty)
            print(f"{faulty[position]} as step {position + 1}: {verdict['detail']}")
            assert (verdict["step"], verdict["pass"]) == (position + 1, "test-miscompile"), (
                result.stdout
            )
            assert verdict["function"] and verdict["op"], result.stdout


if __name__ == "__main__":
    main()

"""Checks that a pipeline resumes to the same bytes at every step.

usage: check_resume.py INPUT [CG_OPT_ARGUMENT...]

For every step N, `--start-after=N` on the IR that `--stop-after=N` prints has to give the output
of one straight run. Many steps leave an input alone: a cut that prints the same IR as the one
before it is taken to be the same cut, and its tail is not run again. LLVM's own passes cannot be
cut at, and are left out.
"""

import difflib
import subprocess
import sys


def run(arguments, *more, stdin=b""):
    command = ["cg-opt", "--mlir-disable-threading", *arguments, *more]
    result = subprocess.run(command, input=stdin, capture_output=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr.decode(errors='replace')}")
    return result.stdout


def require_same(expected, actual, step):
    if expected == actual:
        return
    lines = [text.decode(errors="replace").splitlines() for text in (expected, actual)]
    diff = difflib.unified_diff(*lines, "straight", "resumed", lineterm="", n=2)
    shown = "\n".join(line[:200] for line in list(diff)[:40])
    sys.exit(f"resuming after step {step} gives other output:\n{shown}")


def main(source, *arguments):
    listing = run(arguments, source, "--list-steps").decode().splitlines()
    steps = [line.split("\t")[:2] for line in listing if "\tllvm(" not in line]
    if not steps:
        sys.exit("the pipeline has no steps")
    straight = run(arguments, source)
    previous = None
    for number, label in steps:
        cut = run(arguments, source, f"--stop-after={number}")
        if cut != previous:
            resumed = run(arguments, f"--start-after={number}", stdin=cut)
            require_same(straight, resumed, f"{number} ({label})")
        previous = cut
    print(f"{len(steps)} cuts resume to the same {len(straight)} bytes")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])

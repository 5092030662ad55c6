"""Checks that random programs print the same in the interpreter as in upstream's mlir-runner.

usage: random_programs.py LLVM_LIBRARY_DIR FIRST_SEED COUNT

Each program is interpreted as it is, on buffers with its loops turned into branches, and in the
llvm dialect.
"""

import subprocess
import sys
from pathlib import Path

from shaped_builder import ShapedBuilder

SCRIPT = Path(__file__).with_name("lower-vectors.mlir")
TO_BRANCHES = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=allow-return-allocs-from-loops copy-before-write",
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--lower-vector-multi-reduction",
    "--lower-vector-mask",
    f"--transform-preload-library=transform-library-paths={SCRIPT}",
    "--transform-interpreter",
    "--convert-vector-to-scf=full-unroll",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    # A `vector.print` of no value does not read back in its own syntax.
    "--mlir-print-op-generic",
]
TO_LLVM = ["--arith-expand", "--convert-vector-to-llvm", "--convert-to-llvm"]


def make_program(seed):
    """One of each kind of statement, and as many again of the scalar ones, in a random order."""
    builder = ShapedBuilder(seed)
    statements = builder.statements() + builder.scalar_statements() * 2
    builder.random.shuffle(statements)
    for statement in statements:
        statement()
    return "\n".join(["func.func @main() {", *builder.lines, "return }"])


def run(seed, command, text):
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"seed {seed}: {command[0]} failed:\n{result.stderr[:3000]}")
    return result.stdout


def check(seed, libraries):
    program = make_program(seed)
    branches = run(seed, ["mlir-opt", *TO_BRANCHES], program)
    lowered = run(seed, ["mlir-opt", *TO_LLVM, "--reconcile-unrealized-casts"], branches)
    support = f"--shared-libs={libraries}/libmlir_c_runner_utils.so"
    expected = run(seed, ["mlir-runner", "--entry-point-result=void", support], lowered)
    forms = {"as written": program, "as branches": branches}
    # The high half of a product of 64 bits is lowered to a type that the interpreter lacks.
    if "i128" not in lowered:
        forms["as llvm"] = lowered
    for form, text in forms.items():
        actual = run(seed, ["cg-opt", "--interpret"], text)
        lines = zip(actual.splitlines(), expected.splitlines(), strict=True)
        for number, (ours, theirs) in enumerate(lines):
            if ours != theirs:
                sys.exit(f"seed {seed}, {form}: print {number} gives\n{ours}\nand not\n{theirs}")
    return len(expected.splitlines()), "as llvm" in forms


if __name__ == "__main__":
    first, count = map(int, sys.argv[2:])
    results = [check(seed, sys.argv[1]) for seed in range(first, first + count)]
    prints, lowered = map(sum, zip(*results, strict=True))
    print(f"{count} programs agree in {prints} printed values; {lowered} also as llvm")

"""Checks that a program gives the same answer after every interpretable step of a pipeline.

usage: check_steps.py INPUT CG_OPT_ARGUMENT...

The arguments name the pipeline, and may hold data flags and the interpreter's own, such as
--sample or --atol=X (with the equals sign). The answer is that of the input, never sampled. Steps
are checked until an op of a low-level dialect appears; before that an unsupported op is a failure.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

INTERPRETER_FLAG = re.compile(
    r"--?(function|input|constants|seed|rtol|atol|sample|unchecked|max-steps|max-memory"
    r"|subgroup-size|interpret-jobs)(=|$)"
)
DUMP_HEADER = re.compile(r"^// -----// IR Dump After .*?\(([\w-]+)\).*\n", re.MULTILINE)
LOW_LEVEL_OP = re.compile(r'^\s*(%.*? = )?"?((llvm|nvvm|rocdl)\.[\w.]+|gpu\.binary)', re.MULTILINE)


def cg_opt(*arguments, stdin=""):
    return subprocess.run(["cg-opt", *arguments], input=stdin, capture_output=True, text=True)


def require_success(result, what):
    if result.returncode != 0:
        sys.exit(f"{what}:\n{result.stdout[-2000:]}{result.stderr[-4000:]}")
    return result


def interpretable_states(source, pipeline):
    """Yields the number and name of each step that changes the IR, and the IR that it leaves."""
    listing = require_success(cg_opt(source, *pipeline, "--list-steps"), "bad pipeline").stdout
    steps = [line.split("\t")[:2] for line in listing.splitlines()]
    dump_flags = ["--mlir-print-ir-after-all", "--mlir-print-ir-module-scope"]
    run = cg_opt(source, *pipeline, *dump_flags, "--mlir-disable-threading")
    pieces = DUMP_HEADER.split(require_success(run, "the pipeline fails").stderr)[1:]
    previous = None
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        later = [step for step in steps if step[1].split(",")[0] == name]
        if not later:
            continue  # A pass that a step runs inside itself.
        steps = steps[steps.index(later[0]) :]
        ir = text[: text.rindex("\n}") + 2]
        if LOW_LEVEL_OP.search(ir):
            return
        if ir != previous:
            yield *steps[0], ir
        previous = ir


def main(source, *arguments):
    flags = [argument for argument in arguments if INTERPRETER_FLAG.match(argument)]
    pipeline = [argument for argument in arguments if argument not in flags]
    reading = [argument for argument in pipeline if argument.startswith("--workgroup-")]
    whole = [source, "--interpret", *reading, *(f for f in flags if "-sample" not in f)]
    printed = require_success(cg_opt(*whole), "the input does not run").stdout
    with tempfile.TemporaryDirectory() as folder:
        count = len(re.findall(r"^output \d+:", printed, re.MULTILINE))
        files = [Path(folder, f"{number}.npy") for number in range(count)]
        require_success(cg_opt(*whole, *(f"--output=@{file}" for file in files)), "no answer")
        expected = [f"--expected-output=@{file}" for file in files]
        checked = 0
        for number, name, ir in interpretable_states(source, pipeline):
            command = shlex.join(["cg-opt", source, *pipeline, f"--stop-after={number}"])
            result = cg_opt("--interpret", *flags, *expected, stdin=ir)
            require_success(result, f"after step {number} ({name}), as printed by\n  {command}")
            checked += 1
    if not checked:
        sys.exit("no step could be checked")
    print(f"{checked} states, up to step {number} ({name}), give the input's answer")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])

"""Measures the interpreter: its rate beside upstream's JIT, its memory, and a sampled matmul.

usage: interpreter.py [MATMUL.mlir]

Times are the processor time of one core, less that of starting the tool, except for the matmul's,
which are wall-clock times of the whole command.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parent.parent
CG_OPT = str(ROOT / "build" / "bin" / "cg-opt")
PROGRAMS = ROOT / "bench" / "interpreter"
LLVM = Path("/usr/lib/llvm-22/bin")
PIPELINE = "--pass-pipeline=builtin.module(cg-cuda{arch=sm_90})"
UNSUPPORTED = 3
NARROW_COUNT = 2**24

# The arithmetic ops, loads and stores that each program executes; loop control is not counted.
SCALAR_OPS = {
    "host_loops": 4 * 256**3 + 256**2,
    "shared_memory": 256 * 256 * (1 + 16 * (7 + 16 * 4)),
    "elementwise_f16": 8 * 2**22,
}


@dataclass
class Usage:
    status: int
    seconds: float
    wall: float
    peak_bytes: int


def measure(*command: str | Path) -> Usage:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    code = os.waitstatus_to_exitcode(status)
    if code not in (0, UNSUPPORTED):
        sys.exit(f"{' '.join(map(str, command))} exits with {code}")
    return Usage(code, usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024)


def best(*command: str | Path) -> Usage:
    usage = min((measure(*command) for _ in range(3)), key=lambda run: run.seconds)
    if usage.status != 0:
        sys.exit(f"{' '.join(map(str, command))} is unsupported")
    return usage


def interpret(function: str, *flags: str) -> Usage:
    source = PROGRAMS / "scalar.mlir"
    return best(CG_OPT, source, "--interpret", f"--function={function}", *flags)


def report_rates(folder: Path) -> None:
    idle = interpret("nothing")
    print("million scalar ops a second, on one core")
    seconds = {}
    for name, count in SCALAR_OPS.items():
        seconds[name] = [
            interpret(name, "--interpret-jobs=1", *flags).seconds - idle.seconds
            for flags in (["--unchecked"], [])
        ]
        unchecked, checked = (count / spent / 1e6 for spent in seconds[name])
        print(f"  {name:16} {unchecked:5.0f} unchecked {checked:5.0f} with all checks")

    lowered = folder / "lowered.mlir"
    passes = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"]
    measure(LLVM / "mlir-opt", PROGRAMS / "jit.mlir", *passes, "-o", lowered)

    jit = best(LLVM / "mlir-runner", lowered, "--entry-point-result=f32").seconds
    ours = best(CG_OPT, PROGRAMS / "jit.mlir", "--interpret").seconds
    print(f"  a checked run takes {ours / jit:.1f} times as long as mlir-runner, start to end")


def report_memory(folder: Path) -> None:
    idle = interpret("nothing").peak_bytes
    used = interpret("vector_kernel").peak_bytes - idle
    print("peak memory of a checked kernel, over that of its buffers")
    print(f"  f16 {used / (3 * 2 * 2**22):5.1f}")
    source = folder / "narrow.mlir"
    template = Template((PROGRAMS / "narrow.mlir.in").read_text())
    for element, bits in [("i8", 8), ("i1", 8), ("i4", 4)]:
        ratios = []
        for workgroups in [4096, 2, 1]:
            source.write_text(
                template.substitute(element=element, count=NARROW_COUNT, workgroups=workgroups)
            )
            used = max(
                measure(CG_OPT, source, "--interpret", f"--function={function}").peak_bytes
                for function in ["into_argument", "into_result"]
            )
            ratios.append(f"{(used - idle) / (NARROW_COUNT * bits / 8):5.1f} on {workgroups}")
        print(f"  {element:3} {', '.join(ratios)} workgroups")


def report_matmul(source: Path, folder: Path) -> None:
    listing = subprocess.check_output([CG_OPT, PIPELINE, "--list-steps"], text=True)
    cut, previous, times = folder / "cut.mlir", "", {}
    for number, name, _ in (line.split("\t") for line in listing.splitlines()):
        measure(CG_OPT, source, PIPELINE, f"--stop-after={number}", "-o", cut)
        if cut.read_text() == previous:
            continue
        previous = cut.read_text()
        usage = measure(CG_OPT, cut, "--interpret", "--sample")
        if usage.status == UNSUPPORTED:
            break
        times[name] = usage.wall
    slowest = max(times, key=lambda name: times[name])
    print(f"{source.name}, sampled, in {len(times)} states:")
    print(f"  at most {times[slowest]:.2f} s, after {slowest}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report_rates(Path(folder))
        report_memory(Path(folder))
        matmul = Path(sys.argv[1]) if len(sys.argv) > 1 else PROGRAMS / "matmul.mlir"
        report_matmul(matmul, Path(folder))


if __name__ == "__main__":
    main()

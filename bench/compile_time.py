"""Times cg-opt beside iree-compile, from one dispatch to PTX for the same GPU.

usage: compile_time.py CG_OPT IREE_COMPILE [ARCH]

iree-compile comes with PyPI's iree-base-compiler. It stops at PTX, so ptxas is left out of the
ratio; the time with it is shown as well. ARCH is sm_80 unless given: IREE has no sm_90.
"""

import math
import resource
import statistics
import subprocess
import sys
import time

from workloads import SUITE

RUNS = 10


def run_once(command: list[str], program: str) -> tuple[float, float]:
    """The wall and CPU seconds; NaN if the command fails."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    if subprocess.run(command, input=program.encode(), capture_output=True).returncode:
        return math.nan, math.nan
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(commands: list[list[str]], program: str) -> list[tuple[float, float]]:
    """Each command's fastest run. They take turns, so a slow spell of the machine hits all."""
    rounds = [[run_once(command, program) for command in commands] for _ in range(RUNS)]
    return [min(runs) for runs in zip(*rounds, strict=True)]


def main() -> None:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    cg_opt, iree_compile, arch = [*sys.argv[1:], "sm_80"][:3]
    ours = [cg_opt, "-p", f"cg-cuda{{arch={arch}}}", "--emit=bundle"]
    theirs = [iree_compile, "-", "--iree-hal-target-device=cuda", f"--iree-cuda-target={arch}"]
    print("| Workload | To a cubin, s | To PTX, s | iree-compile, s | Ratio | Ratio of CPU time |")
    print("|---|---|---|---|---|---|")
    ratios = []
    for workload in SUITE:
        commands = [ours, [*ours, "--skip=cg-cuda-assemble-cubin"], theirs]
        cubin, ptx, peer = measure(commands, workload.program)
        if math.isnan(cubin[0]):
            sys.exit(f"cg-opt failed on {workload.name}")
        ratios.append(peer[0] / ptx[0])
        figures = [cubin[0], ptx[0], peer[0], ratios[-1], peer[1] / ptx[1]]
        cells = ["failed" if math.isnan(figure) else f"{figure:.2f}" for figure in figures]
        print(f"| {' | '.join([workload.name, *cells])} |", flush=True)
    if ratios := [ratio for ratio in ratios if not math.isnan(ratio)]:
        print(f"\nGeometric mean of {len(ratios)} ratios: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()

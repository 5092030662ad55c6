"""Shows how the compile time grows with the length of a chain of ops.

usage: growth.py CG_OPT [REGEX]

Each chain goes through each pipeline to a bundle, with 1,000 ops and with 10,000. The times are CPU
seconds, with those of ptxas and the linker. REGEX chooses among the rows, as in 'scalars.*vulkan'.
"""

import re
import resource
import subprocess
import sys

from chains import CHAINS

PIPELINES = ["cg-cuda{arch=sm_90}", "cg-rocm{arch=gfx942}", "cg-vulkan{arch=rdna2}"]
SHORT, LONG = 1000, 10000


def measure(cg_opt: str, pipeline: str, program: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [cg_opt, "-p", pipeline, "--emit=bundle"]
    subprocess.run(command, input=program.encode(), stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    cg_opt, pattern = [*sys.argv[1:], ""][:2]
    print(f"| Chain | Pipeline | {SHORT:,} ops, s | {LONG:,} ops, s | Ratio |")
    print("|---|---|---|---|---|")
    for name, make in CHAINS.items():
        for pipeline in PIPELINES:
            if re.search(pattern, f"{name} {pipeline}"):
                short, long = (measure(cg_opt, pipeline, make(count)) for count in (SHORT, LONG))
                row = [name, f"`{pipeline}`", f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}"]
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()

"""Times the interpreter beside Oclgrind, on a 256x256x256 matmul through shared memory.

usage: oclgrind.py

It needs Debian's package: apt-get install oclgrind. Both tools look for races, on one core, and
both must give the right product. Times are the processor time of a whole command. The interpreter
runs before and after Oclgrind, so that a change in the machine's load touches both.
"""

import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CG_OPT = ROOT / "build" / "bin" / "cg-opt"
PROGRAMS = ROOT / "bench" / "interpreter"
SIZE, TILE = 256, 16
LEFT, RIGHT = 0.5, 3.0
PRODUCT = SIZE * LEFT * RIGHT
OUTLINING = "lower-affine,gpu-kernel-outlining,convert-scf-to-cf"
LEVELS = {
    "gpu dialect": "",
    "llvm and nvvm": f"{OUTLINING},gpu.module(convert-gpu-to-nvvm,reconcile-unrealized-casts)",
}


def run(*command: str | Path) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if process.returncode or process.stderr:
        sys.exit(f"{' '.join(map(str, command))} fails:\n{process.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, process.stdout


def time_interpreter(source: Path) -> float:
    matrix = f"{SIZE}x{SIZE}xf32"
    data = [f"--input={matrix}={value}" for value in (LEFT, RIGHT, 0)]
    data += [f"--expected-output={value}" for value in ("_", "_", f"{matrix}={PRODUCT}")]
    flags = ["--interpret", "--interpret-jobs=1", "--function=shared_memory"]
    return run(CG_OPT, source, *flags, *data)[0]


def time_oclgrind(folder: Path) -> float:
    simulation = folder / "matmul.sim"
    buffers = [f"fill={LEFT}", f"fill={RIGHT}", "fill=0 dump"]
    lines = [str(PROGRAMS / "matmul.cl"), "matmul", f"{SIZE} {SIZE} 1", f"{TILE} {TILE} 1"]
    lines += [f"<size={4 * SIZE * SIZE} {options}>" for options in buffers]
    simulation.write_text("\n".join(lines) + "\n")
    seconds, dump = run("oclgrind-kernel", "--data-races", "--num-threads", "1", simulation)
    if [float(value) for value in re.findall(r"\] = (\S+)", dump)] != [PRODUCT] * SIZE**2:
        sys.exit("Oclgrind gives another product")
    return seconds


def main() -> None:
    if not shutil.which("oclgrind-kernel"):
        sys.exit("there is no oclgrind-kernel; apt-get install oclgrind")
    with tempfile.TemporaryDirectory() as scratch:
        sources = {level: Path(scratch, f"{level}.mlir") for level in LEVELS}
        for level, pipeline in LEVELS.items():
            passes = ["-p", pipeline] if pipeline else []
            run(CG_OPT, PROGRAMS / "scalar.mlir", *passes, "-o", sources[level])
        ours = {level: [time_interpreter(sources[level]) for _ in range(2)] for level in LEVELS}
        theirs = time_oclgrind(Path(scratch))
        print(f"Oclgrind       {theirs:6.2f} s")
        for level, times in ours.items():
            times += [time_interpreter(sources[level]) for _ in range(2)]
            seconds = statistics.median(times)
            print(f"{level:14} {seconds:6.2f} s, {theirs / seconds:.1f} times as fast")


if __name__ == "__main__":
    main()

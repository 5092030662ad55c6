"""Measures what blame and the report need for a model with large constants.

    weights.py DIR --megabytes 200 --layers 8

The model is a chain of matrix products, with its weights inline or as resources. Memory is the
most that the command's processes held together, a shared page counting once. Disk is the most that
they held in the temporary folder, files without a name included. Both are sampled every 20 ms. The
goals are twice the weights on disk, and 300 MB and six times the weights in memory.
"""

import argparse
import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
MB = 10**6
ORDINARY = "--data-set=ordinary"
RUNS = {
    "report": ["-p", "cg-cuda", "--report=run.html"],
    "blame, nothing found": ["-p", "cg-cuda", "--blame"],
    "blame, with a snapshot": ["-p", "cg-cuda", "--blame=has:gpu.barrier", "--snapshot=cut.mlir"],
    "blame of results": ["-p", "one-shot-bufferize", "--blame=wrong-result", ORDINARY],
}


def write_model(path: Path, size: int, layers: int, as_resources: bool) -> None:
    width = math.isqrt(size // 4 // layers) // 64 * 64
    rng = np.random.default_rng(0)
    row, matrix = f"tensor<64x{width}xf32>", f"tensor<{width}x{width}xf32>"
    blobs = [
        (rng.random((width, width), np.float32) / width).tobytes().hex().upper()
        for _ in range(layers)
    ]
    with path.open("w") as file:
        file.write(f"func.func @model(%x0: {row}) -> {row} {{\n")
        file.write(f"  %zero = arith.constant dense<0.0> : {row}\n")
        for i, blob in enumerate(blobs):
            value = f"dense_resource<w{i}>" if as_resources else f'dense<"0x{blob}">'
            file.write(f"  %w{i} = arith.constant {value} : {matrix}\n")
            file.write(f"  %x{i + 1} = linalg.matmul ins(%x{i}, %w{i} : {row}, {matrix})")
            file.write(f" outs(%zero : {row}) -> {row}\n")
        file.write(f"  return %x{layers} : {row}\n}}\n")
        if as_resources:
            entries = ",\n".join(f'w{i}: "0x04000000{blob}"' for i, blob in enumerate(blobs))
            file.write(f"{{-#\ndialect_resources: {{ builtin: {{\n{entries}\n}} }}\n#-}}\n")


def list_family(pid: int) -> list[int]:
    family = [pid]
    for member in family:
        with suppress(OSError):
            for children in Path(f"/proc/{member}/task").glob("*/children"):
                family += map(int, children.read_text().split())
    return family


def sample(pid: int, temporary: Path) -> tuple[int, int]:
    memory, files = 0, {}
    for member in list_family(pid):
        with suppress(OSError, IndexError):
            usage = Path(f"/proc/{member}/smaps_rollup").read_text()
            memory += 1024 * int(usage.split("Pss:")[1].split()[0])
            opened = Path(f"/proc/{member}/fd").iterdir()
            for path in [*temporary.rglob("*"), *opened]:
                if path.resolve().is_relative_to(temporary):
                    files[path.stat().st_ino] = path.stat().st_size
    return memory, sum(files.values())


def measure(command: list[str], folder: Path) -> tuple[int, int, float]:
    temporary = folder / "temporary"
    temporary.mkdir(exist_ok=True)
    start, memory, disk = time.monotonic(), 0, 0
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            memory, disk = map(max, (memory, disk), sample(run.pid, temporary))
            time.sleep(0.02)
    if run.returncode not in (0, 1):
        sys.exit(f"{' '.join(command)} exited with {run.returncode}")
    return memory, disk, time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--layers", type=int, default=8)
    args = parser.parse_args()
    os.environ["PATH"] += os.pathsep + str(ROOT / "build" / "bin")
    folder, size = args.folder.resolve(), args.megabytes * MB
    folder.mkdir(parents=True, exist_ok=True)
    misses = 0
    for form in ("inline", "resources"):
        write_model(folder / "model.mlir", size, args.layers, form == "resources")
        plain = measure(["cg-opt", "model.mlir", "-p", "cg-cuda", "-o", "/dev/null"], folder)
        print(f"{form}, plain compile: {plain[0] // MB} MB of memory, {plain[2]:.1f} s")
        for name, flags in RUNS.items():
            memory, disk, seconds = measure(["cg-opt", "model.mlir", *flags], folder)
            is_miss = memory > 300 * MB + 6 * size or disk > 2 * size
            misses += is_miss
            print(
                f"{form}, {name}: {memory // MB} MB of memory, {disk // MB} MB of disk,",
                f"{seconds / plain[2]:.1f} times the plain compile" + is_miss * ": over the goal",
                flush=True,
            )
    return misses > 0


if __name__ == "__main__":
    sys.exit(main())

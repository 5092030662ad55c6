"""NumPy references for the bug reports in the shared inputs.

    report_data.py REPORTS OUT [NAME...]

For each report, writes its inputs and expected outputs as .npy files under OUT, and prints a line
of three tab-separated fields: the report's path, its flags for cg-opt, and the data flags.
"""

import sys
from pathlib import Path

import numpy as np


def uniform(rng, dtype, *shape):
    return rng.uniform(-1, 1, shape).astype(dtype)


def argmax(rng):
    # Few distinct values, so that there are ties.
    data = rng.integers(0, 500, (2304, 17)).astype(np.float32)
    return [data], [data.argmax(axis=0).astype(np.int32)]


def matmul(rng):
    a, b = uniform(rng, np.float16, 80, 1280), uniform(rng, np.float16, 1280, 1280)
    return [a, b], [a.astype(np.float32) @ b.astype(np.float32)]


def batch_matmul(rng):
    shapes = [(12, 77, 64), (12, 64, 77), (77, 77), (77, 77), (12, 77, 77)]
    a, b, first, second, _ = inputs = [uniform(rng, np.float32, *shape) for shape in shapes]
    return inputs, [a @ b + first + second]


def convolution(rng):
    bias = uniform(rng, np.float16, 320)
    image = uniform(rng, np.float16, 2, 128, 128, 4)
    weights = uniform(rng, np.float16, 320, 3, 3, 4)
    padded = np.pad(image.astype(np.float32), [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    nhwk = np.einsum("nhwcyx,kyxc->nhwk", windows, weights.astype(np.float32), optimize=True)
    nkhw = (nhwk + bias).transpose(0, 3, 1, 2)
    outputs = [array.astype(np.float16).ravel() for array in (nhwk, nkhw)]
    return [bias, image.ravel(), weights.ravel()], outputs


def gemm(rng):
    inputs = [uniform(rng, np.float16, size) for size in (1280, 320, 409600, 2560)]
    bias, vector, matrix = (array.astype(np.float32) for array in inputs[:3])
    y = bias + matrix.reshape(1280, 320) @ vector
    return inputs, [*inputs[:3], np.tile(y / (1 + np.exp(-y)), 2).astype(np.float16)]


REPORTS = {
    "argmax-2304x17-flow-level": (argmax, ""),
    "argmax-2304x17-tiled": (argmax, ""),
    "batch-matmul-12x77x77x64-bufferized": (
        batch_matmul,
        "--workgroup-size=32,8,1 --workgroup-count=1,3,12",
    ),
    "matmul-80x1280x1280-f16": (matmul, ""),
    "matmul-80x1280x1280-f16-after-tile-and-distribute": (matmul, "--workgroup-count=10,5,1"),
    "matmul-80x1280x1280-f16-after-vectorization": (matmul, "--workgroup-count=10,5,1"),
    "migraphx-convolution-reshape-add": (convolution, ""),
    "rock-gemm-add-sigmoid-mul": (gemm, ""),
}

reports, out = Path(sys.argv[1]), Path(sys.argv[2])
out.mkdir(parents=True, exist_ok=True)
for name in sys.argv[3:] or REPORTS:
    reference, compile_flags = REPORTS[name]
    flags = []
    for flag, arrays in zip(
        ["input", "expected-output"], reference(np.random.default_rng(0)), strict=True
    ):
        for number, array in enumerate(arrays):
            path = out / f"{name}.{flag}{number}.npy"
            np.save(path, array)
            flags.append(f"--{flag}=@{path}")
    print(reports / f"{name}.mlir", compile_flags, " ".join(flags), sep="\t")

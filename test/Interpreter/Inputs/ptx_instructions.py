"""Tries each PTX instruction on random data, against NumPy and the formulas of NVIDIA's PTX ISA.

ptx_instructions.py interpret      in the interpreter: as written, lowered, and optimized by LLVM
ptx_instructions.py compile FILE   writes the PTX of all the kernels
ptx_instructions.py run FILE       runs that PTX on a Hopper GPU
"""

import itertools
import sys
from pathlib import Path

import numpy as np
import ptx_kernels
from ptx_copies import async_copy, barriers, bulk_copies, mbarrier_phases, tensor_copy
from ptx_kernels import SWIZZLES
from ptx_matrices import mma, move_tiles, sparse_mma, warpgroup_matmul, wgmma, wmma
from ptx_scalars import across_lanes, carries, float_edges, roundings, scalar_assembly, shuffle


def list_kernels():
    for k, kind, sums in [
        (8, "f16", "f16"),
        (16, "f16", "f16"),
        (16, "f16", "f32"),
        (8, "bf16", "f32"),
    ]:
        yield mma(16, k, kind, kind, sums)
    yield from (
        mma(16, k, kind, kind, "f32") for k, kind in [(16, "bf16"), (4, "tf32"), (8, "tf32")]
    )
    yield mma(8, 4, "f64", "f64", "f64")
    for m, k, left, right in [
        (8, 16, "s8", "s8"),
        (16, 16, "u8", "s8"),
        (16, 32, "s8", "u8"),
        (16, 64, "s4", "u4"),
    ]:
        yield from (mma(m, k, left, right, "s32", saturates) for saturates in (False, True))
    yield mma(16, 256, "b1", "b1", "s32")
    for form in [
        (16, "f16", "f16", 2),
        (32, "bf16", "f32", 1),
        (8, "tf32", "f32", 3),
        (16, "tf32", "f32", 0),
    ]:
        yield sparse_mma(*form)
    yield from (
        sparse_mma(32, "s8", "s32", 1),
        sparse_mma(64, "u8", "s32", 0),
        sparse_mma(32, "f16", "f16", 1, True),
    )
    yield from itertools.starmap(
        move_tiles, itertools.product(["ldmatrix", "stmatrix"], [1, 2, 4], [False, True])
    )
    yield wmma(16, 16, 16, "f16", "f16", ["row", "row", "row"])
    yield wmma(32, 8, 16, "f16", "f32", ["col", "row", "col"])
    yield wmma(16, 16, 16, "s8", "s32", ["row", "col", "row"])
    yield wmma(16, 16, 8, "tf32", "f32", ["col", "col", "row"])
    yield wmma(8, 8, 4, "f64", "f64", ["row", "col", "col"])
    yield from itertools.starmap(shuffle, itertools.product(["up", "down", "bfly", "idx"], [32, 8]))
    yield from (
        across_lanes(),
        scalar_assembly(),
        carries(),
        float_edges(),
        barriers(),
        mbarrier_phases(),
    )
    yield from map(roundings, ["rn", "rz", "rm", "rp"])
    yield from (async_copy(4, False), async_copy(8, True), async_copy(16, False), bulk_copies())
    for span in SWIZZLES:
        width = max(span, 48 * (span == 0))
        yield tensor_copy(
            False, np.float16, (20, 88), (24, width // 2), (-3, 80 if span else -8), span
        )
        yield tensor_copy(
            False, np.float32, (3, 9, 36), (2, 8, width // 4), (2, 4, 4), span, offset=384
        )
        yield tensor_copy(True, np.float32, (20, 40), (16, width // 4), (9, 36), span, offset=128)
    for dtype in (np.float16, np.float32, np.float64):
        yield tensor_copy(False, dtype, (24,), (32,), (8,), 0, fill="nan")
    yield tensor_copy(False, np.int32, (2, 3, 2, 3, 8), (2, 2, 2, 2, 4), (-1, 2, 0, 1, 4), 0)
    for span in SWIZZLES:
        yield from (wgmma(64, "f16", "f16", "f32", span, flags) for flags in ("", "ab"))
    yield from (wgmma(8, "bf16", "bf16", "f32", 128, flags) for flags in ("-", "0", "a", "r", "rb"))
    yield from (wgmma(16, "f16", "f16", "f32", 128, shift=shift) for shift in (32, 96, 384))
    yield from (wgmma(16, "f16", "f16", "f16", 64), wgmma(24, "tf32", "tf32", "f32", 32))
    yield from (wgmma(8, "tf32", "tf32", "f32", 0, "r"), wgmma(8, "e4m3", "e5m2", "f32", 128))
    yield from (wgmma(16, "s8", "u8", "s32", 64, flags) for flags in ("", "s"))
    yield warpgroup_matmul()


def is_right(kernel, results):
    """A sum of zero may have either sign."""
    for argument, result in zip(kernel.arguments, results, strict=True):
        if argument.expected is None:
            continue
        got, expected = (
            np.ascontiguousarray(x).view(np.uint16) for x in (result, argument.expected)
        )
        is_zero_of_other_sign = (got == 0x8000) & (expected == 0) & ("mma" in kernel.name)
        if not np.all((got == expected) | is_zero_of_other_sign):
            print(f"{kernel.name}: expected\n{argument.expected[:4]}\nbut got\n{result[:4]}")
            return False
    return True


def compare(where, kernels, results):
    right = sum(map(is_right, kernels, results))
    print(f"{where}: {right} of {len(kernels)} kernels are right")
    return right == len(kernels)


def main(mode, file=None):
    kernels = list(list_kernels())
    if mode == "run":
        driver = ptx_kernels.Driver(Path(file).read_text())
        return compare("on the GPU", kernels, itertools.starmap(driver.run, enumerate(kernels)))
    if mode == "compile":
        lowered = ptx_kernels.lower(ptx_kernels.write_module(kernels))
        return Path(file).write_text(ptx_kernels.compile_to_ptx(lowered)) > 0
    results = {"as written": [], "lowered": [], "optimized": []}
    for first in range(0, len(kernels), 6):
        batch = kernels[first : first + 6]
        written = ptx_kernels.write_module(batch)
        lowered = ptx_kernels.lower(written)
        for form, outputs in zip(
            [written, lowered, ptx_kernels.reimport(lowered)], results.values(), strict=True
        ):
            outputs += ptx_kernels.interpret_all(form, batch)
    verdicts = [compare(name, kernels, outputs) for name, outputs in results.items()]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))

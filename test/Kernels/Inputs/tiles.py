"""Tiles of a contraction that span several loops, or whose size is no power of two."""

import dataclasses

import numpy as np
from case import Case, empty, filled, function, generic
from contractions import convolution, einsum, matmul, multiply_add


def forced(case, options, tuned_for="sm_"):
    name = f"{case.name}_{options.split()[0][5:].replace(',', '_')}"
    options = f"{options} threads=64" if "threads" not in options else options
    return dataclasses.replace(case, name=name, options=options, tuned_for=tuned_for)


def on_matrix_units(case, options):
    return [
        dataclasses.replace(
            forced(case, options, arch), name=f"{arch}_{forced(case, options).name}"
        )
        for arch in ("sm_", "gfx", "nvidia")
    ]


def stored_transposed():
    """A second result has the columns first, so its pieces lie across a merged dimension."""
    a, b, c, t = "9x5x8xf16", "8x40xf16", "5x9x40xf32", "40x5x9xf32"
    sums = multiply_add("f16", "f32")
    product = generic("b a k, k n -> a b n", {"%a": a, "%b": b}, {"%c": c}, sums, "k")
    negation = "%v = arith.negf %x0 : f32\n linalg.yield %v : f32"
    turned = generic("a b n -> n a b", {"%r": c}, {"%t": t}, negation)
    body = filled("%c", c) + empty("%t", t) + f"%r = {product}\n %s = {turned}"

    def reference(x, y):
        return np.einsum("bak,kn->abn", x, y), -np.einsum("bak,kn->nab", x, y)

    program = function({"%a": a, "%b": b}, body, {"%r": c, "%s": t})
    options = "tile=2,16,32,16 threads=64"
    return Case("stored_transposed", program, [a, b], reference, ["tensor_core"], options)


CASES = [
    forced(convolution("f32", 8, 2, 1), "tile=2,4,2,16,1,1,8"),
    # Pieces of four results are longer than the last loop's tile.
    forced(einsum("mk,akb->mab", "f32", m=9, k=20, a=11, b=3), "tile=16,8,2,4"),
    forced(einsum("akb,kn->abn", "i8", "i32", a=5, b=6, k=33, n=20), "tile=8,4,32,16 threads=64"),
    *on_matrix_units(convolution("f16", 16, 1, 2), "tile=2,4,4,32,1,1,16"),
    *on_matrix_units(matmul(20, 200, 40), "tile=16,192,16"),
    # Few channels share a loop with the width of the window.
    convolution("f16", 4, 1, 1),
    convolution("f32", 3, 2, 1),
    # Results that are stored through shared memory.
    einsum("mk,kn->mn", "f16", "f16", "tile=32,64,16 threads=64", m=70, n=136, k=24),
    stored_transposed(),
    einsum("bak,kn->abn", "bf16", "bf16", "tile=4,8,32,16 threads=64", a=5, b=9, n=40, k=8),
]
DEVICE_CASES = []

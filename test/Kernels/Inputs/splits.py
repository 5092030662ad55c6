"""Reductions that are cut into parts, which small sizes get only by asking."""

import dataclasses

import numpy as np
from contractions import convolution, einsum, matmul
from reductions import argmax, moments, reduce, with_nans


def split(case, parts, kernels=2):
    """A rest that fills no part takes a third kernel."""
    return dataclasses.replace(
        case,
        name=f"{case.name}_in_{parts}",
        options=f"split={parts}",
        tuned_for="",
        strategies=None,
        kernels=kernels,
    )


def chosen(case, kernels):
    return dataclasses.replace(case, strategies=None, kernels=kernels)


def cancelling_halves():
    """Each part's sum needs more bits than f16 has, and their total does not."""
    a = np.ones((16, 256), np.float16)
    b = np.full((256, 16), 32, np.float16)
    b[0], b[128:] = 33, -32
    case = einsum("mk,kn->mn", "f16", "f16", m=16, n=16, k=256)
    inputs = [a, b, *case.inputs[2:]]
    return dataclasses.replace(split(case, 2), name="cancelling", inputs=inputs, tuned_for="sm_")


CASES = [
    split(reduce((3, 1024), (1,)), 4),
    split(reduce((1031, 5), (0,), "i32", "minsi"), 4, kernels=3),
    split(reduce((700,), (0,), combiner="maximumf"), 7),
    split(reduce((12, 3, 50), (0, 2)), 2),
    split(moments(9, 777), 3),
    split(argmax((5, 1500), 1), 6),
    split(argmax((333, 6), 0, "olt", "f16"), 4, kernels=3),
    split(argmax((4, 300), 1, data=with_nans()), 3),
    # The last of equal keys would lose to a part that took no element.
    split(argmax((5, 1500), 1, "oge"), 6, kernels=1),
    split(matmul(20, 24, 512), 4),
    split(einsum("bmk,bnk->bmn", "f32", b=2, m=9, n=17, k=301), 2, kernels=3),
    split(convolution("f16", 32, stride=2, dilation=1), 2),
    cancelling_halves(),
    chosen(reduce((1 << 18,), (0,)), 2),
    chosen(matmul(16, 16, 4096), 2),
]
DEVICE_CASES = [
    chosen(reduce((1000003,), (0,)), 3),
    chosen(argmax((3, 1 << 20), 1), 2),
    chosen(argmax((3200, 5000), 0), 2),
    chosen(matmul(128, 128, 16384), 2),
]

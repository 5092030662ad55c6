"""A small version of examples/unet.py, whose ops are carried out here with NumPy."""

import sys
from pathlib import Path

import numpy as np
from case import DTYPES, Case
from fusions import IMG2COL, PAD, convolve

sys.path.append(str(Path(__file__).parents[3] / "examples"))
import unet  # noqa: E402


class NumPyOps:
    """Draws the arguments, and computes from them in f64."""

    def __init__(self, element):
        self.dtype, self.arguments = DTYPES[element], []
        self.random = np.random.default_rng(0)

    def argument(self, *shape, scale=1.0):
        self.arguments.append(self.random.normal(0, scale, shape).astype(self.dtype))
        return self.arguments[-1].astype(np.float64)

    def reshape(self, x, shape, groups):
        return x.reshape(shape)

    def transpose(self, x, *order):
        return x.transpose(order)

    def add(self, x, y, loops=None):
        return x + (y[:, :, None, None] if loops == "ab" else y)

    def silu(self, x):
        return x / (1 + np.exp(-x))

    def conv(self, x, weights, bias, stride):
        border = (weights.shape[-1] // 2,) * 2
        x = np.pad(x, [(0, 0), (0, 0), border, border])
        return convolve(x, weights, stride) + bias[:, None, None]

    def linear(self, x, weights, bias):
        return x @ weights + bias

    def group_norm(self, x, groups, gain, bias):
        y = x.reshape(len(x), groups, -1)
        y = (y - y.mean(-1, keepdims=True)) / np.sqrt(y.var(-1, keepdims=True) + 1e-5)
        return y.reshape(x.shape) * gain[:, None, None] + bias[:, None, None]

    def attend(self, q, k, v):
        weights = np.exp(q @ k.transpose(0, 2, 1) / np.sqrt(q.shape[-1]))
        return weights / weights.sum(-1, keepdims=True) @ v

    def upsample(self, x):
        return x.repeat(2, axis=2).repeat(2, axis=3)

    def concat(self, x, y):
        return np.concatenate([x, y], axis=1)


def small_unet(name, element, tolerance, before=""):
    sizes = {"width": 8, "side": 4, "levels": 2, "blocks": 1, "groups": 2, "heads": 2}
    writer, numpy = unet.Ops(element), NumPyOps(element)
    text = writer.function(unet.UNet(writer, **sizes).forward())
    answer = unet.UNet(numpy, **sizes).forward()
    inputs = numpy.arguments
    return Case(name, text, inputs, lambda *_: answer, None, tolerance=tolerance, before=before)


CASES = [
    small_unet("unet_f32", "f32", 1e-4),
    small_unet("unet_f16_padded", "f16", 3e-2, f"{IMG2COL},{PAD}"),
]
DEVICE_CASES = []

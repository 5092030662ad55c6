"""What random programs are built with. Each op is evaluated with NumPy as it is written, and kept
only while all values stay small integers, on which every element type and order of summation
agrees, or small fractions in f32 or f64.
"""

import random
from dataclasses import dataclass

import numpy as np
from case import dim, empty, filled, generic, shaped

EXTENTS = [1, 2, 3, 4, 7, 8, 16, 17, 24, 32, 33, 40, 64, 70, 130]
EXACT_UP_TO = {"f16": 2048, "bf16": 256, "f32": 2**20, "f64": 2**20, "i8": 127, "i32": 2**20}
SUM_TYPES = {"f16": "f32", "bf16": "f32", "f32": "f32", "f64": "f64", "i8": "i32", "i32": "i32"}
# Past a softmax or a norm, values are fractions. Up to this size their errors stay in tolerance.
CLOSE_UP_TO = 100
LETTERS = "abcde"


@dataclass
class Tensor:
    name: str
    data: np.ndarray
    element: str
    dynamic: list

    @property
    def type(self):
        sizes = zip(self.data.shape, self.dynamic, strict=True)
        return shaped(["?" if dynamic else size for size, dynamic in sizes], self.element)

    @property
    def kind(self):
        return "i" if self.element[0] == "i" else "f"

    @property
    def maximum(self):
        return "maxsi" if self.kind == "i" else "maximumf"

    @property
    def is_exact(self):
        return self.data.dtype.kind == "i"

    @property
    def axes(self):
        return list(range(self.data.ndim))


def letters(axes):
    return " ".join(LETTERS[axis] for axis in axes)


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numpy = np.random.default_rng(seed)
        self.dynamic_share = self.random.choice([0, 0, 0.4])
        self.arguments, self.values, self.lines, self.count = [], [], [], 0

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def argument(self, shape, element, dynamic=None):
        dynamic = dynamic or [self.random.random() < self.dynamic_share for _ in shape]
        tensor = Tensor(self.fresh(), self.numpy.integers(-2, 3, shape), element, dynamic)
        self.arguments.append(tensor)
        return tensor

    def get_sizes(self, sources):
        """The dynamic ones among `sources`, which has a tensor and an axis for each extent."""
        sizes = []
        for tensor, axis in sources:
            if tensor.dynamic[axis]:
                sizes.append(self.fresh())
                self.lines.append(dim(sizes[-1], tensor.name, tensor.type, axis))
        return sizes

    def destination(self, data, element, sources, value=None):
        """An empty or filled tensor."""
        result = Tensor(self.fresh(), data, element, [t.dynamic[axis] for t, axis in sources])
        sizes = self.get_sizes(sources)
        if value is None:
            self.lines.append(empty(result.name, result.type, ", ".join(sizes)))
        else:
            text = f"{value}{'.0' * (result.kind == 'f')}"
            self.lines.append(filled(result.name, result.type, text, ", ".join(sizes)))
        return result

    def define(self, text, data, element, dynamic, bound=None):
        """`bound` is the largest magnitude on the way to `data`. Gives None if it is too large."""
        result = Tensor(self.fresh(), np.asarray(data), element, dynamic)
        limit = EXACT_UP_TO[element] if result.is_exact else CLOSE_UP_TO
        if np.abs(data if bound is None else bound).max() > limit:
            return None
        self.lines.append(f"{result.name} = {text}")
        self.values.append(result)
        return result

    def apply(self, spec, ins, out, body, reduced="", bound=None):
        op = generic(spec, {x.name: x.type for x in ins}, {out.name: out.type}, body, reduced)
        if not out.is_exact and any(np.abs(x.data).max() > CLOSE_UP_TO for x in ins):
            return None
        return self.define(op, out.data, out.element, out.dynamic, bound)

    def start_of_sum(self, data, element, sources):
        """Zeros or a broadcast bias, with the values to add."""
        if self.random.random() < 0.6:
            return self.destination(data, element, sources, 0), 0
        out = self.destination(data, element, sources)
        axis = self.random.choice(out.axes)
        bias = self.argument([data.shape[axis]], element, [out.dynamic[axis]])
        spec, body = f"{LETTERS[axis]} -> {letters(out.axes)}", f"linalg.yield %x0 : {element}"
        spread = Tensor(self.fresh(), data, element, out.dynamic)
        op = generic(spec, {bias.name: bias.type}, {out.name: out.type}, body)
        self.lines.append(f"{spread.name} = {op}")
        return spread, bias.data.reshape([-1 if a == axis else 1 for a in out.axes])

"""Seeded random programs. Each op is evaluated with NumPy as it is written, and kept only while
all values stay small integers, on which every element type and order of summation agrees.

CG_SEEDS=FIRST:END chooses the seeds.
"""

import os
import random
from dataclasses import dataclass

import numpy as np
from case import DTYPES, Case, dim, empty, filled, function, generic, shaped
from contractions import multiply_add

EXTENTS = [1, 2, 3, 4, 7, 8, 16, 17, 24, 32, 33, 40, 64, 70, 130]
EXACT_UP_TO = {"f16": 2048, "bf16": 256, "f32": 2**20, "f64": 2**20, "i8": 127, "i32": 2**20}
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
    def axes(self):
        return list(range(self.data.ndim))


def letters(axes):
    return " ".join(LETTERS[axis] for axis in axes)


class Program:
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

    def destination(self, data, element, sources, value=None):
        """An empty or filled tensor. `sources` has a tensor and an axis for each extent."""
        result = Tensor(self.fresh(), data, element, [t.dynamic[axis] for t, axis in sources])
        sizes = []
        for tensor, axis in sources:
            if tensor.dynamic[axis]:
                sizes.append(self.fresh())
                self.lines.append(dim(sizes[-1], tensor.name, tensor.type, axis))
        if value is None:
            self.lines.append(empty(result.name, result.type, ", ".join(sizes)))
        else:
            text = f"{value}{'.0' * (result.kind == 'f')}"
            self.lines.append(filled(result.name, result.type, text, ", ".join(sizes)))
        return result

    def define(self, text, data, element, dynamic, bound=None):
        """`bound` is the largest magnitude on the way to `data`."""
        result = Tensor(self.fresh(), np.asarray(data), element, dynamic)
        if np.abs(data if bound is None else bound).max() <= EXACT_UP_TO[element]:
            self.lines.append(f"{result.name} = {text}")
            self.values.append(result)

    def apply(self, spec, ins, out, body, reduced="", bound=None):
        op = generic(spec, {x.name: x.type for x in ins}, {out.name: out.type}, body, reduced)
        self.define(op, out.data, out.element, out.dynamic, bound)

    def combine(self, x):
        """With a permuted or broadcast operand, into a permuted result."""
        own = self.random.sample(x.axes, self.random.randint(0, len(x.axes)))
        order = self.random.sample(x.axes, len(x.axes)) if self.random.random() < 0.3 else x.axes
        shape, dynamic = [x.data.shape[a] for a in own], [x.dynamic[a] for a in own]
        fitting = [
            v
            for v in self.values
            if v is not x
            and (list(v.data.shape), v.element, v.dynamic) == (shape, x.element, dynamic)
        ]
        y = self.random.choice(fitting) if fitting else self.argument(shape, x.element, dynamic)
        spread = y.data.transpose(np.argsort(own).tolist()).reshape(
            [size if axis in own else 1 for axis, size in enumerate(x.data.shape)]
        )
        maximum = "maxsi" if x.kind == "i" else "maximumf"
        ops = {f"add{x.kind}": np.add, f"mul{x.kind}": np.multiply, maximum: np.maximum}
        op = self.random.choice(list(ops))
        data = np.asarray(ops[op](x.data, spread)).transpose(order)
        out = self.destination(data, x.element, [(x, axis) for axis in order])
        body = f"%s = arith.{op} %x0, %x1 : {x.element}\n linalg.yield %s : {x.element}"
        self.apply(f"{letters(x.axes)}, {letters(own)} -> {letters(order)}", [x, y], out, body)

    def add_index(self, x):
        axis = self.random.choice(x.axes)
        data = x.data + np.indices(x.data.shape)[axis] % 5
        out = self.destination(data, x.element, [(x, a) for a in x.axes])
        cast = f"arith.{'sitofp' if x.kind == 'f' else 'trunci'} %n : i64 to {x.element}"
        body = f"""%i = linalg.index {axis} : index
      %m = affine.apply affine_map<(i) -> (i mod 5)>(%i)
      %n = arith.index_cast %m : index to i64
      %e = {cast}
      %s = arith.add{x.kind} %x0, %e : {x.element}
      linalg.yield %s : {x.element}"""
        self.apply(f"{letters(x.axes)} -> {letters(x.axes)}", [x], out, body)

    def reduce(self, x):
        axes = self.random.sample(x.axes, self.random.randint(1, len(x.axes)))
        kept = [axis for axis in x.axes if axis not in axes]
        if self.random.random() < 0.5:
            op, data = f"add{x.kind}", x.data.sum(tuple(axes)) + 1
            bound = np.abs(x.data).sum(tuple(axes)) + 1
        else:
            op, data = "minsi" if x.kind == "i" else "minimumf", x.data.min(tuple(axes), initial=1)
            bound = None
        out = self.destination(np.asarray(data), x.element, [(x, axis) for axis in kept], 1)
        body = f"%s = arith.{op} %x1, %x0 : {x.element}\n linalg.yield %s : {x.element}"
        self.apply(f"{letters(x.axes)} -> {letters(kept)}", [x], out, body, letters(axes), bound)

    def contract(self, x):
        if x.data.ndim > 3 or x.data.size > 5000:
            return
        k, n = self.random.choice(x.axes), x.data.ndim
        kept = [axis for axis in x.axes if axis != k]
        own = [k, n] + [axis for axis in kept[1:] if self.random.random() < 0.5]
        self.random.shuffle(own)
        sizes = [*x.data.shape, self.random.choice(EXTENTS[:-2])]
        dynamic = [*x.dynamic, self.random.random() < self.dynamic_share]
        y = self.argument([sizes[a] for a in own], x.element, [dynamic[a] for a in own])
        order = self.random.sample([*kept, n], n)
        spec = f"{letters(x.axes)}, {letters(own)} -> {letters(order)}"
        result = "i32" if x.kind == "i" else "f64" if x.element == "f64" else "f32"
        data, bound = (np.einsum(spec, f(x.data), f(y.data)) for f in (np.asarray, np.abs))
        sources = [(y, own.index(n)) if axis == n else (x, axis) for axis in order]
        out = self.destination(data, result, sources, 0)
        self.apply(spec, [x, y], out, multiply_add(x.element, result), LETTERS[k], bound)

    def slice(self, x):
        if any(x.dynamic):
            return
        starts = [self.random.randrange(1 + size // 3) for size in x.data.shape]
        steps = [self.random.choice([1, 1, 1, 2]) for _ in x.axes]
        data = x.data[tuple(slice(a, None, b) for a, b in zip(starts, steps, strict=True))]
        text = f"""tensor.extract_slice {x.name}{starts} {list(data.shape)} {steps}
        : tensor<{x.type}> to tensor<{shaped(data.shape, x.element)}>"""
        self.define(text, data, x.element, x.dynamic)

    def concatenate(self, x):
        axis = self.random.choice(x.axes)
        shape = [self.random.choice([1, 8]) if a == axis else x.data.shape[a] for a in x.axes]
        y = self.argument(shape, x.element, x.dynamic)
        result = Tensor("", np.concatenate([y.data, x.data], axis), x.element, x.dynamic)
        text = f"""tensor.concat dim({axis}) {y.name}, {x.name}
        : (tensor<{y.type}>, tensor<{x.type}>) -> tensor<{result.type}>"""
        self.define(text, result.data, x.element, x.dynamic)

    def collapse(self, x):
        if x.data.ndim < 2:
            return
        groups = [[0, 1], *([axis] for axis in x.axes[2:])]
        dynamic = [any(x.dynamic[:2]), *x.dynamic[2:]]
        result = Tensor("", x.data.reshape(-1, *x.data.shape[2:]), x.element, dynamic)
        text = (
            f"tensor.collapse_shape {x.name} {groups} : tensor<{x.type}> into tensor<{result.type}>"
        )
        self.define(text, result.data, x.element, dynamic)


def generate(seed):
    program = Program(seed)
    choose = program.random
    shape = choose.choices(EXTENTS, k=choose.randint(1, 4))
    while np.prod(shape) > 20000:
        shape[np.argmax(shape)] = choose.choice(EXTENTS[:5])
    program.values.append(program.argument(shape, choose.choice(list(EXACT_UP_TO))))
    steps = [program.combine, program.reduce, program.contract] * 2
    steps += [program.add_index, program.slice, program.concatenate, program.collapse]
    for _ in range(choose.randint(1, 5)):
        tensors = [value for value in program.values if value.axes]
        choose.choice(steps)(tensors[-1] if choose.random() < 0.8 else choose.choice(tensors))

    results = [value for value in program.values[:-1] if choose.random() < 0.2]
    results.append(program.values[-1])
    text = function(
        {x.name: x.type for x in program.arguments},
        "\n    ".join(program.lines),
        {x.name: x.type for x in results},
    )
    inputs = [x.data.astype(DTYPES[x.element]) for x in program.arguments]
    return Case(f"seed_{seed}", text, inputs, lambda *_: tuple(x.data for x in results), None)


CASES = [generate(seed) for seed in range(*map(int, os.getenv("CG_SEEDS", "0:40").split(":")))]
DEVICE_CASES = []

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
from fusions import IMG2COL, PAD, reshape

EXTENTS = [1, 2, 3, 4, 7, 8, 16, 17, 24, 32, 33, 40, 64, 70, 130]
EXACT_UP_TO = {"f16": 2048, "bf16": 256, "f32": 2**20, "f64": 2**20, "i8": 127, "i32": 2**20}
SUM_TYPES = {"f16": "f32", "bf16": "f32", "f32": "f32", "f64": "f64", "i8": "i32", "i32": "i32"}
CASTS = {
    "f16": ("extf", "f32"),
    "f32": ("truncf", "f16"),
    "i8": ("extsi", "i32"),
    "i32": ("sitofp", "f32"),
}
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
        ops = {f"add{x.kind}": np.add, f"mul{x.kind}": np.multiply, x.maximum: np.maximum}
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
        result = SUM_TYPES[x.element]
        data, bound = (np.einsum(spec, f(x.data), f(y.data)) for f in (np.asarray, np.abs))
        sources = [(y, own.index(n)) if axis == n else (x, axis) for axis in order]
        out, bias = self.start_of_sum(data, result, sources)
        out.data = data + bias
        self.apply(spec, [x, y], out, multiply_add(x.element, result), LETTERS[k], bound + 2)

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

    def convolve(self, x):
        """A window slides along one axis, and another holds the channels."""
        if x.data.ndim < 2 or x.data.size > 5000:
            return
        along, channel = self.random.sample(x.axes, 2)
        size, stride, dilation = (self.random.choice(c) for c in ([1, 2, 3], [1, 2], [1, 1, 2]))
        reach = dilation * (size - 1) + 1
        if x.dynamic[along] or x.dynamic[channel] or x.data.shape[along] < reach:
            return
        sizes = {"f": self.random.choice([1, 8, 17]), "w": size, "k": x.data.shape[channel]}
        own = self.random.sample(list(sizes), 3)
        y = self.argument([sizes[loop] for loop in own], x.element, [False] * 3)
        image = ["k" if a == channel else LETTERS[a] for a in x.axes]
        loops = [loop.replace("k", "f") for loop in image]
        windows = np.lib.stride_tricks.sliding_window_view(x.data, reach, along)[..., ::dilation]
        windows = windows.take(range(0, windows.shape[along], stride), along)
        product = f"{''.join(image)}w,{''.join(own)}->{''.join(loops)}"
        data, bound = (np.einsum(product, f(windows), f(y.data)) for f in (np.asarray, np.abs))
        result = SUM_TYPES[x.element]
        out, bias = self.start_of_sum(data, result, [(x, axis) for axis in x.axes])
        out.data = data + bias
        image[along] += f"*{stride}+w*{dilation}"
        spec = f"{' '.join(image)}, {' '.join(own)} -> {' '.join(loops)}"
        self.apply(spec, [x, y], out, multiply_add(x.element, result), "w k", bound + 2)

    def transpose(self, x):
        order = self.random.sample(x.axes, len(x.axes))
        out = self.destination(x.data.transpose(order), x.element, [(x, a) for a in order])
        body = f"linalg.yield %x0 : {x.element}"
        self.apply(f"{letters(x.axes)} -> {letters(order)}", [x], out, body)

    def cast(self, x):
        if x.element not in CASTS:
            return
        op, element = CASTS[x.element]
        result = Tensor("", x.data, element, x.dynamic)
        text = f"arith.{op} {x.name} : tensor<{x.type}> to tensor<{result.type}>"
        self.define(text, x.data, element, x.dynamic)

    def center(self, x):
        """Subtracts the maximum along an axis, as softmax does."""
        axis = self.random.choice(x.axes)
        kept = [a for a in x.axes if a != axis]
        out = self.destination(x.data.max(axis, initial=0), x.element, [(x, a) for a in kept], 0)
        body = f"%s = arith.{x.maximum} %x1, %x0 : {x.element}\n linalg.yield %s : {x.element}"
        self.apply(f"{letters(x.axes)} -> {letters(kept)}", [x], out, body, LETTERS[axis])
        top = self.values[-1]
        data = x.data - np.expand_dims(top.data, axis)
        out = self.destination(data, x.element, [(x, a) for a in x.axes])
        body = f"%s = arith.sub{x.kind} %x0, %x1 : {x.element}\n linalg.yield %s : {x.element}"
        self.apply(f"{letters(x.axes)}, {letters(kept)} -> {letters(x.axes)}", [x, top], out, body)

    def pad(self, x):
        low, high = ([self.random.choice([0, 0, 1, 3]) for _ in x.axes] for _ in range(2))
        data = np.pad(x.data, list(zip(low, high, strict=True)), constant_values=1)
        result, one = Tensor("", data, x.element, x.dynamic), self.fresh()
        text = f"""tensor.pad {x.name} low{low} high{high} {{
    ^bb0({", ".join(f"%i{axis}: index" for axis in x.axes)}):
      {one} = arith.constant 1{".0" * (x.kind == "f")} : {x.element}
      tensor.yield {one} : {x.element}
    }} : tensor<{x.type}> to tensor<{result.type}>"""
        self.define(text, data, x.element, x.dynamic)

    def expand(self, x):
        axis = self.random.choice(x.axes)
        size = x.data.shape[axis]
        if x.dynamic[axis] or x.data.ndim > 3:
            return
        inner = self.random.choice([n for n in range(1, size + 1) if size % n == 0])
        data = x.data.reshape(*x.data.shape[:axis], -1, inner, *x.data.shape[axis + 1 :])
        sources = [(x, a - (a > axis)) for a in range(data.ndim)]
        sizes = iter(self.get_sizes(sources))
        dynamic = [x.dynamic[a] for _, a in sources]
        shape = [next(sizes) if d else str(n) for n, d in zip(data.shape, dynamic, strict=True)]
        groups = [[a, a + 1] if a == axis else [a + (a > axis)] for a in x.axes]
        text = f"""tensor.expand_shape {x.name} {groups} output_shape [{", ".join(shape)}]
        : tensor<{x.type}> into tensor<{Tensor("", data, x.element, dynamic).type}>"""
        self.define(text, data, x.element, dynamic)

    def regroup(self, x):
        if not any(x.dynamic):
            data = x.data.reshape(self.random.sample(x.data.shape, len(x.axes)))
            self.values.append(Tensor(self.fresh(), data, x.element, x.dynamic))
            self.lines.append(reshape(self.values[-1].name, x.name, x.type, self.values[-1].type))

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
        first = self.random.choice(x.axes[:-1])
        groups = [[a, a + 1] if a == first else [a] for a in x.axes if a != first + 1]
        dynamic = [any(x.dynamic[a] for a in group) for group in groups]
        data = x.data.reshape(*x.data.shape[:first], -1, *x.data.shape[first + 2 :])
        result = Tensor("", data, x.element, dynamic)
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
    steps += [program.convolve, program.transpose, program.cast, program.center, program.pad]
    steps += [program.expand, program.regroup, program.combine]
    for _ in range(choose.randint(1, 10)):
        tensors = [value for value in program.values if value.axes and value.data.size < 50000]
        choose.choice(steps)(tensors[-1] if choose.random() < 0.8 else choose.choice(tensors))

    results = [value for value in program.values[:-1] if choose.random() < 0.2]
    results.append(program.values[-1])
    text = function(
        {x.name: x.type for x in program.arguments},
        "\n    ".join(program.lines),
        {x.name: x.type for x in results},
    )
    inputs = [x.data.astype(DTYPES[x.element]) for x in program.arguments]
    before = choose.choice(["", "", IMG2COL, f"{IMG2COL},{PAD}"])
    answers = tuple(x.data for x in results)
    return Case(f"seed_{seed}", text, inputs, lambda *_: answers, None, before=before)


CASES = [generate(seed) for seed in range(*map(int, os.getenv("CG_SEEDS", "0:40").split(":")))]
DEVICE_CASES = []

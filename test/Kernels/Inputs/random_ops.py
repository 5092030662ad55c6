"""The single ops of random programs. Each method adds one that uses `x`, if it can."""

import numpy as np
from case import shaped
from contractions import multiply_add
from fusions import reshape
from random_builder import EXTENTS, LETTERS, SUM_TYPES, Builder, Tensor, letters

CASTS = {
    "f16": ("extf", "f32"),
    "f32": ("truncf", "f16"),
    "i8": ("extsi", "i32"),
    "i32": ("sitofp", "f32"),
}


class Ops(Builder):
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
        if x.element not in CASTS or not x.is_exact:
            return
        op, element = CASTS[x.element]
        result = Tensor("", x.data, element, x.dynamic)
        text = f"arith.{op} {x.name} : tensor<{x.type}> to tensor<{result.type}>"
        self.define(text, x.data, element, x.dynamic)

    def pad(self, x):
        low, high = ([self.random.choice([0, 0, 1, 3]) for _ in x.axes] for _ in range(2))
        self.pad_with(x, low, high, 1)

    def pad_with(self, x, low, high, value):
        data = np.pad(x.data, list(zip(low, high, strict=True)), constant_values=value)
        result, filler = Tensor("", data, x.element, x.dynamic), self.fresh()
        text = f"""tensor.pad {x.name} low{low} high{high} {{
    ^bb0({", ".join(f"%i{axis}: index" for axis in x.axes)}):
      {filler} = arith.constant {value}{".0" * (x.kind == "f")} : {x.element}
      tensor.yield {filler} : {x.element}
    }} : tensor<{x.type}> to tensor<{result.type}>"""
        return self.define(text, data, x.element, x.dynamic)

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

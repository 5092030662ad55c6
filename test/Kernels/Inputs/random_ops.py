"""The single ops of random programs. Each method adds one that uses `x`, if it can."""

import numpy as np
from case import shaped
from contractions import multiply_add
from formats import greatest, maximum
from fusions import reshape
from random_builder import (
    EXTENTS,
    LETTERS,
    Builder,
    Tensor,
    grain,
    letters,
    sizes_of,
    sums_exactly,
)

CASTS = {
    "f16": [("extf", "f32")],
    "bf16": [("extf", "f32")],
    "f32": [("truncf", "f16"), ("truncf", "bf16")],
    "f64": [("truncf", "f32"), ("truncf", "f16")],
    "i8": [("extsi", "i32"), ("index_cast", "index")],
    "i32": [("sitofp", "f32"), ("sitofp", "bf16"), ("extsi", "i64"), ("index_cast", "index")],
    "i64": [("sitofp", "f32"), ("trunci", "i32"), ("index_cast", "index")],
    "index": [("index_cast", "i64"), ("index_cast", "i32")],
}
# From an index %i and a constant %k to an index %m, with NumPy's form.
INDEX_OPS = {
    "arith.remui %i, %k : index": np.remainder,
    "arith.divui %i, %k : index": np.floor_divide,
    "arith.maxsi %i, %k : index": np.maximum,
    "arith.muli %i, %k : index": np.multiply,
    "affine.apply affine_map<(i) -> (i mod K)>(%i)": np.remainder,
    "affine.apply affine_map<(i) -> (i floordiv K)>(%i)": np.floor_divide,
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
        ops = {f"add{x.kind}": np.add, f"mul{x.kind}": np.multiply, x.maximum: maximum}
        op = self.random.choice(list(ops))
        y = self.random.choice(fitting or [self.argument(shape, x.element, dynamic, op == "mulf")])
        spread = y.data.transpose(np.argsort(own).tolist()).reshape(
            [size if axis in own else 1 for axis, size in enumerate(x.data.shape)]
        )
        data = np.asarray(ops[op](x.data, spread)).transpose(order)
        out = self.destination(data, x.element, [(x, axis) for axis in order])
        body = f"%s = arith.{op} %x0, %x1 : {x.element}\n linalg.yield %s : {x.element}"
        spec = f"{letters(x.axes)}, {letters(own)} -> {letters(order)}"
        # With a sum after it, a product is a contraction, which need not round it.
        is_exact = op != "mulf" or sums_exactly(
            x.element, sizes_of(data), grain(x.data) * grain(y.data)
        )
        self.apply(spec, [x, y], out, body, is_determined=is_exact)

    def add_index(self, x):
        """A function of the position, which on its way may need 64 bits."""
        axis = self.random.choice(x.axes)
        scale = self.random.choice([1, 2**31 - 1, 2**40 + 1])
        constant = self.random.choice([5, 1000003, 2**33 + 3])
        op = self.random.choice(list(INDEX_OPS))
        term = INDEX_OPS[op](np.indices(x.data.shape)[axis] * scale, constant)
        body = f"""%position = linalg.index {axis} : index
      %scale = arith.constant {scale} : index
      %k = arith.constant {constant} : index
      %i = arith.muli %position, %scale : index
      %m = {op.replace("K", str(constant))}\n"""
        if x.kind == "f":
            term %= 5
            body += f"""%small = affine.apply affine_map<(i) -> (i mod 5)>(%m)
      %n = arith.index_cast %small : index to i32
      %e = arith.sitofp %n : i32 to {x.element}"""
        elif x.element != "index":
            body += f"%e = arith.index_cast %m : index to {x.element}"
        body += f"""
      %s = arith.add{x.kind} %x0, {"%m" if x.element == "index" else "%e"} : {x.element}
      linalg.yield %s : {x.element}"""
        out = self.destination(x.data + term, x.element, [(x, a) for a in x.axes])
        self.apply(f"{letters(x.axes)} -> {letters(x.axes)}", [x], out, body)

    def reduce(self, x):
        axes = tuple(self.random.sample(x.axes, self.random.randint(1, len(x.axes))))
        kept = [axis for axis in x.axes if axis not in axes]
        start = x.data.dtype.type(self.random.choice([1, 0.0, -0.0]))
        conditions = {}
        if self.random.random() < 0.5:
            op, data = f"add{x.kind}", x.data.sum(axes, initial=start)
            bound = sizes_of(x.data).sum(axes, initial=start)
            is_exact = sums_exactly(x.element, bound, grain(x.data))
            conditions = {"is_determined": is_exact, "bound": bound}
        elif x.kind == "i":
            op, data = "minsi", x.data.min(axes, initial=start)
        else:
            op, data = "minimumf", -greatest(-x.data, axes, -start)
        out = self.destination(np.asarray(data), x.element, [(x, axis) for axis in kept], start)
        body = f"%s = arith.{op} %x1, %x0 : {x.element}\n linalg.yield %s : {x.element}"
        spec = f"{letters(x.axes)} -> {letters(kept)}"
        self.apply(spec, [x], out, body, letters(axes), **conditions)

    def contract(self, x):
        if x.data.ndim > 3 or x.data.size > 5000:
            return
        k, n = self.random.choice(x.axes), x.data.ndim
        kept = [axis for axis in x.axes if axis != k]
        own = [k, n] + [axis for axis in kept[1:] if self.random.random() < 0.5]
        self.random.shuffle(own)
        sizes = [*x.data.shape, self.extent(EXTENTS[:-2])]
        dynamic = [*x.dynamic, self.random.random() < self.dynamic_share]
        y = self.argument(
            [sizes[a] for a in own], x.element, [dynamic[a] for a in own], is_factor=True
        )
        order = self.random.sample([*kept, n], n)
        spec = f"{letters(x.axes)}, {letters(own)} -> {letters(order)}"
        sources = [(y, own.index(n)) if axis == n else (x, axis) for axis in order]
        out, conditions = self.sum_products(spec, x.data, y.data, x.element, sources)
        body = multiply_add(x.element, out.element)
        self.apply(spec, [x, y], out, body, LETTERS[k], **conditions)

    def convolve(self, x):
        """A window slides along one axis, and another holds the channels."""
        if x.data.ndim < 2 or x.data.size > 5000:
            return
        along, channel = self.random.sample(x.axes, 2)
        size, stride, dilation = (self.random.choice(c) for c in ([1, 2, 3], [1, 2], [1, 1, 2]))
        reach = dilation * (size - 1) + 1
        if x.dynamic[along] or x.dynamic[channel] or x.data.shape[along] < reach or not x.data.size:
            return
        sizes = {"f": self.random.choice([1, 8, 17]), "w": size, "k": x.data.shape[channel]}
        own = self.random.sample(list(sizes), 3)
        y = self.argument([sizes[loop] for loop in own], x.element, [False] * 3, is_factor=True)
        image = ["k" if a == channel else LETTERS[a] for a in x.axes]
        loops = [loop.replace("k", "f") for loop in image]
        windows = np.lib.stride_tricks.sliding_window_view(x.data, reach, along)[..., ::dilation]
        windows = windows.take(range(0, windows.shape[along], stride), along)
        product = f"{''.join(image)}w,{''.join(own)}->{''.join(loops)}"
        sources = [(x, axis) for axis in x.axes]
        out, conditions = self.sum_products(product, windows, y.data, x.element, sources)
        image[along] += f"*{stride}+w*{dilation}"
        spec = f"{' '.join(image)}, {' '.join(own)} -> {' '.join(loops)}"
        self.apply(spec, [x, y], out, multiply_add(x.element, out.element), "w k", **conditions)

    def transpose(self, x):
        order = self.random.sample(x.axes, len(x.axes))
        out = self.destination(x.data.transpose(order), x.element, [(x, a) for a in order])
        body = f"linalg.yield %x0 : {x.element}"
        self.apply(f"{letters(x.axes)} -> {letters(order)}", [x], out, body)

    def cast(self, x):
        if not x.is_exact:
            return
        op, element = self.random.choice(CASTS[x.element])
        result = Tensor("", x.data, element, x.dynamic)
        text = f"arith.{op} {x.name} : tensor<{x.type}> to tensor<{result.type}>"
        self.define(text, x.data, element, x.dynamic, x.is_exact)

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
        return self.define(text, data, x.element, x.dynamic, x.is_exact)

    def expand(self, x):
        axis = self.random.choice(x.axes)
        size = x.data.shape[axis]
        if x.dynamic[axis] or x.data.ndim > 3 or not size:
            return
        inner = self.random.choice([n for n in range(1, size + 1) if size % n == 0])
        data = x.data.reshape(*x.data.shape[:axis], size // inner, inner, *x.data.shape[axis + 1 :])
        sources = [(x, a - (a > axis)) for a in range(data.ndim)]
        sizes = iter(self.get_sizes(sources))
        dynamic = [x.dynamic[a] for _, a in sources]
        shape = [next(sizes) if d else str(n) for n, d in zip(data.shape, dynamic, strict=True)]
        groups = [[a, a + 1] if a == axis else [a + (a > axis)] for a in x.axes]
        text = f"""tensor.expand_shape {x.name} {groups} output_shape [{", ".join(shape)}]
        : tensor<{x.type}> into tensor<{Tensor("", data, x.element, dynamic).type}>"""
        self.define(text, data, x.element, dynamic, x.is_exact)

    def regroup(self, x):
        if not any(x.dynamic) and x.data.size:
            data = x.data.reshape(self.random.sample(x.data.shape, len(x.axes)))
            self.values.append(Tensor(self.fresh(), data, x.element, x.dynamic, x.is_exact))
            self.lines.append(reshape(self.values[-1].name, x.name, x.type, self.values[-1].type))

    def slice(self, x):
        if any(x.dynamic) or not x.data.size:
            return
        starts = [self.random.randrange(1 + size // 3) for size in x.data.shape]
        steps = [self.random.choice([1, 1, 1, 2]) for _ in x.axes]
        data = x.data[tuple(slice(a, None, b) for a, b in zip(starts, steps, strict=True))]
        text = f"""tensor.extract_slice {x.name}{starts} {list(data.shape)} {steps}
        : tensor<{x.type}> to tensor<{shaped(data.shape, x.element)}>"""
        self.define(text, data, x.element, x.dynamic, x.is_exact)

    def concatenate(self, x):
        axis = self.random.choice(x.axes)
        shape = [self.extent([1, 8]) if a == axis else x.data.shape[a] for a in x.axes]
        y = self.argument(shape, x.element, x.dynamic)
        result = Tensor("", np.concatenate([y.data, x.data], axis), x.element, x.dynamic)
        text = f"""tensor.concat dim({axis}) {y.name}, {x.name}
        : (tensor<{y.type}>, tensor<{x.type}>) -> tensor<{result.type}>"""
        self.define(text, result.data, x.element, x.dynamic, x.is_exact)

    def collapse(self, x):
        if x.data.ndim < 2:
            return
        first = self.random.choice(x.axes[:-1])
        groups = [[a, a + 1] if a == first else [a] for a in x.axes if a != first + 1]
        dynamic = [any(x.dynamic[a] for a in group) for group in groups]
        data = x.data.reshape([np.prod([x.data.shape[a] for a in group]) for group in groups])
        result = Tensor("", data, x.element, dynamic)
        text = (
            f"tensor.collapse_shape {x.name} {groups} : tensor<{x.type}> into tensor<{result.type}>"
        )
        self.define(text, result.data, x.element, dynamic, x.is_exact)

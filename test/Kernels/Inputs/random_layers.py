"""The layers of random programs: several ops that a pipeline may want to treat as one."""

import numpy as np
from formats import greatest, maximum
from random_builder import CLOSE_UP_TO, Tensor, letters, sizes_of, sum_type
from random_ops import Ops

# The axes of the image, and those of the filter. A pooling's filter only gives the window.
WINDOW_OPS = {
    "conv_2d_nhwc_hwcf": ("nhwc", "ijcf"),
    "conv_2d_nhwc_fhwc": ("nhwc", "fijc"),
    "conv_2d_nchw_fchw": ("nchw", "fcij"),
    "depthwise_conv_2d_nhwc_hwc": ("nhwc", "ijc"),
    "depthwise_conv_2d_nchw_chw": ("nchw", "cij"),
    "pooling_nhwc_max": ("nhwc", "ij"),
    "pooling_nchw_sum": ("nchw", "ij"),
}


def row_spec(ins, axes):
    """Of a tensor, and of what reductions along `axes` have left of it."""
    whole = ins[0].axes
    kept = [axis for axis in whole if axis not in axes]
    return ", ".join([letters(whole), *[letters(kept)] * (len(ins) - 1)])


class Layers(Ops):
    def choose_rows(self, x):
        """The axes to reduce: mostly the last one, as in real networks."""
        if self.random.random() < 0.6:
            return x.axes[-1:]
        return sorted(self.random.sample(x.axes, self.random.randint(1, len(x.axes))))

    def fold_rows(self, axes, ins, data, body, is_exact=False):
        """`body` computes %s from the operands and, last, the partial result, which starts at 0."""
        x = ins[0]
        kept = [axis for axis in x.axes if axis not in axes]
        out = self.destination(np.asarray(data), x.element, [(x, axis) for axis in kept], 0)
        out.is_exact = is_exact
        spec = f"{row_spec(ins, axes)} -> {letters(kept)}"
        return self.apply(spec, ins, out, f"{body}\n linalg.yield %s : {x.element}", letters(axes))

    def map_rows(self, axes, ins, data, body, is_exact=False):
        x = ins[0]
        out = self.destination(data, x.element, [(x, axis) for axis in x.axes])
        out.is_exact = is_exact
        spec = f"{row_spec(ins, axes)} -> {letters(x.axes)}"
        return self.apply(spec, ins, out, f"{body}\n linalg.yield %s : {x.element}")

    def subtract_top(self, x, axes):
        t = x.element
        top = greatest(x.data, tuple(axes), 0)
        found = self.fold_rows(axes, [x], top, f"%s = arith.{x.maximum} %x1, %x0 : {t}", True)
        data = x.data - np.expand_dims(top, axes)
        body = f"%s = arith.sub{x.kind} %x0, %x1 : {t}"
        return found and self.map_rows(axes, [x, found], data, body, True)

    def center(self, x):
        self.subtract_top(x, self.choose_rows(x))

    def widen(self, x):
        """`x` in a type that is precise enough for fractions, if it is small enough."""
        if x.kind == "i" or sizes_of(x.data).max(initial=0) > CLOSE_UP_TO / 4:
            return None
        if x.element in ("f32", "f64"):
            return x
        wide = Tensor("", x.data, "f32", x.dynamic)
        text = f"arith.extf {x.name} : tensor<{x.type}> to tensor<{wide.type}>"
        return self.define(text, x.data, "f32", x.dynamic, x.is_exact)

    def softmax(self, x):
        if not (x := self.widen(x)):
            return
        t, axes = x.element, self.choose_rows(x)
        weights = np.exp(x.data - x.data.max(tuple(axes), keepdims=True, initial=0))
        data = weights / weights.sum(tuple(axes), keepdims=True)
        if len(axes) == 1 and self.random.random() < 0.5:
            out = self.destination(data, t, [(x, axis) for axis in x.axes])
            text = f"""linalg.softmax dimension({axes[0]}) ins({x.name} : tensor<{x.type}>)
        outs({out.name} : tensor<{x.type}>) -> tensor<{x.type}>"""
            self.define(text, data, t, x.dynamic, is_exact=False)
            return
        lowered = self.subtract_top(x, axes)
        powers = lowered and self.map_rows(axes, [lowered], weights, f"%s = math.exp %x0 : {t}")
        if not powers:
            return
        sums = weights.sum(tuple(axes))
        if total := self.fold_rows(axes, [powers], sums, f"%s = arith.addf %x0, %x1 : {t}"):
            self.map_rows(axes, [powers, total], data, f"%s = arith.divf %x0, %x1 : {t}")

    def normalize(self, x):
        """A layer norm, with an epsilon of 1 so that a flat row does not magnify errors."""
        if not x.data.size or not (x := self.widen(x)):
            return
        t, axes = x.element, self.choose_rows(x)
        count = np.prod([x.data.shape[axis] for axis in axes])
        share = f"%n = arith.constant {count}.0 : {t}\n %p = arith.divf %q, %n : {t}"
        body = f"{share.replace('%q', '%x0')}\n %s = arith.addf %x1, %p : {t}"
        if not (mean := self.fold_rows(axes, [x], x.data.mean(tuple(axes)), body)):
            return
        deviation = f"%d = arith.subf %x0, %x1 : {t}"
        body = f"{deviation}\n %q = arith.mulf %d, %d : {t}\n {share}"
        body += f"\n %s = arith.addf %x2, %p : {t}"
        if not (variance := self.fold_rows(axes, [x, mean], x.data.var(tuple(axes)), body)):
            return
        body = f"""{deviation}
      %one = arith.constant 1.0 : {t}
      %v = arith.addf %x2, %one : {t}
      %i = math.rsqrt %v : {t}
      %s = arith.mulf %d, %i : {t}"""
        centered = x.data - np.expand_dims(mean.data, axes)
        data = centered / np.sqrt(np.expand_dims(variance.data, axes) + 1)
        self.map_rows(axes, [x, mean, variance], data, body)

    def slide(self, x):
        """A named convolution or pooling, mostly on a padded image."""
        if x.data.ndim != 4 or x.data.size > 8000 or any(x.dynamic[1:]) or x.element == "index":
            return
        op = self.random.choice([*WINDOW_OPS, *["conv_2d_nhwc_hwcf", "conv_2d_nchw_fchw"] * 2])
        image, own = WINDOW_OPS[op]
        sides = image.index("h"), image.index("w")
        window, strides, dilations = (
            self.random.choices(c, k=2) for c in ([1, 2, 3, 3], [1, 1, 2, 3], [1, 1, 1, 2])
        )
        if self.random.random() < 0.75:
            low, high = (
                [self.random.choice([0, 1, 1, 2]) * (axis in sides) for axis in x.axes]
                for _ in range(2)
            )
            x = self.pad_with(x, low, high, self.random.choice([0, 0, 0, 1]))
        reach = [d * (size - 1) + 1 for size, d in zip(window, dilations, strict=True)]
        if any(x.data.shape[axis] < size for axis, size in zip(sides, reach, strict=True)):
            return
        sizes = {"i": window[0], "j": window[1], "c": x.data.shape[image.index("c")]}
        sizes["f"] = self.random.choice([1, 8, 17, 32])
        y = self.argument([sizes[loop] for loop in own], x.element, [False] * len(own), True)
        windows = np.lib.stride_tricks.sliding_window_view(x.data, reach, sides)
        windows = windows[..., :: dilations[0], :: dilations[1]]
        for axis, stride in zip(sides, strides, strict=True):
            windows = windows.take(range(0, windows.shape[axis], stride), axis)
        sources, conditions = [(x, axis) for axis in x.axes], {}
        if op.endswith("max"):
            data = greatest(windows, (-2, -1), -(2**63) if x.kind == "i" else -np.inf)
            out, start = self.start_of_sum(data, sum_type(x.element), sources)
            out.data = maximum(data, start)
        else:
            weights = np.ones_like(y.data) if op.startswith("pooling") else y.data
            spec = f"{image}ij,{own}->{image.replace('c', 'f') if 'f' in own else image}"
            out, conditions = self.sum_products(spec, windows, weights, x.element, sources)
        text = f"""linalg.{op} {{strides = dense<{strides}> : tensor<2xi64>,
        dilations = dense<{dilations}> : tensor<2xi64>}}
        ins({x.name}, {y.name} : tensor<{x.type}>, tensor<{y.type}>)
        outs({out.name} : tensor<{out.type}>) -> tensor<{out.type}>"""
        self.compute(text, [x, y], out, **conditions)

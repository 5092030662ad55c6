import numpy as np
from case import Case, dim, empty, filled, function, generic, shaped

LETTERS = "abcd"
COMBINERS = {
    "addf": np.sum,
    "addi": np.sum,
    "maximumf": np.max,
    "minnumf": np.min,
    "minsi": np.min,
    "xori": np.bitwise_xor.reduce,
    "ori": np.bitwise_or.reduce,
}


def describe(shape, axes, outputs=1):
    """The spec, the reduced letters and the result shape of a reduction."""
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    result = " ".join(LETTERS[axis] for axis in kept)
    spec = f"{' '.join(LETTERS[: len(shape)])} -> {', '.join([result] * outputs)}"
    return spec, " ".join(LETTERS[axis] for axis in axes), [shape[axis] for axis in kept]


def reduce(shape, axes, element="f32", combiner="addf", strategy="reduction", options=""):
    """Starts from an input, which must count exactly once."""
    spec, reduced, kept = describe(shape, axes)
    x, y = shaped(shape, element), shaped(kept, element)
    body = f"%s = arith.{combiner} %x0, %x1 : {element}\n linalg.yield %s : {element}"
    op = generic(spec, {"%x": x}, {"%y": y}, body, reduced)
    fold = COMBINERS[combiner]
    return Case(
        f"{combiner}_{x}_{''.join(map(str, axes))}",
        function({"%x": x, "%y": y}, f"%r = {op}", {"%r": y}),
        [x, y],
        lambda x, y: fold(np.stack([fold(x, axis=axes), y]), axis=0),
        [strategy],
        options,
    )


def argmax(shape, axis, predicate="ogt", element="f32", data=None, key=None, strategy="reduction"):
    """The inputs take nine values, so most maxima are ties."""
    spec, reduced, kept = describe(shape, (axis,), outputs=2)
    x, values, indices = shaped(shape, element), shaped(kept, element), shaped(kept, "i64")
    kind = "i" if element[0] == "i" else "f"
    sign = 1 if predicate[1] == "g" else -1
    start = -100 * sign
    best = f"arith.{key} %x0, %x1" if key else "arith.select %take, %x0, %x1"
    op = generic(
        spec,
        {"%x": x},
        {"%v": values, "%i": indices},
        f"""%at = linalg.index {len(kept)} : index
      %wide = arith.index_cast %at : index to i64
      %take = arith.cmp{kind} {predicate}, %x0, %x1 : {element}
      %best = {best} : {element}
      %where = arith.select %take, %wide, %x2 : i64
      linalg.yield %best, %where : {element}, i64""",
        reduced,
    )
    body = filled("%v", values, f"{start}{'.0' * (kind == 'f')}") + filled("%i", indices, "-1")

    def reference(array):
        best, where = np.full(kept, start, array.dtype), np.full(kept, -1)
        for at, row in enumerate(np.moveaxis(array, axis, 0)):
            take = sign * row > sign * best if predicate[2] == "t" else sign * row >= sign * best
            best = np.maximum(best, row) if key == "maximumf" else np.where(take, row, best)
            where = np.where(take, at, where)
        return best, where

    return Case(
        f"arg_{predicate}_{x}_{axis}_{key}_{data is not None}",
        function({"%x": x}, body + f"%r:2 = {op}", {"%r#0": values, "%r#1": indices}),
        [x if data is None else data],
        reference,
        [strategy],
    )


def with_nans():
    data = np.random.default_rng(0).integers(-9, 9, (4, 300)).astype(np.float32)
    data[0, 17] = data[1, 0] = data[2, :] = np.nan
    data[3, :] = -100
    return data


def moments(rows, columns, dynamic=False):
    """Two results, a widened input, and an epilogue that takes both."""
    x, y = ("?x?xf16", "?xf32") if dynamic else (f"{rows}x{columns}xf16", f"{rows}xf32")
    sizes = "%n" if dynamic else ""
    sums = generic(
        "a b -> a, a",
        {"%x": x},
        {"%z": y, "%zz": y},
        """%w = arith.extf %x0 : f16 to f32
      %one = arith.constant 1.0 : f32
      %shifted = arith.addf %w, %one : f32
      %square = arith.mulf %w, %w : f32
      %s = arith.addf %x1, %shifted : f32
      %t = arith.addf %square, %x2 : f32
      linalg.yield %s, %t : f32, f32""",
        "b",
    )
    body = "%d = arith.subf %x1, %x0 : f32\n linalg.yield %d : f32"
    difference = generic("a, a -> a", {"%s#0": y, "%s#1": y}, {"%z": y}, body)
    start = dim("%n", "%x", x, 0) + filled("%z", y, sizes=sizes) + filled("%zz", y, sizes=sizes)
    return Case(
        f"moments_{rows}x{columns}_{dynamic}",
        function({"%x": x}, start + f"%s:2 = {sums}\n %r = {difference}", {"%r": y}),
        [f"{rows}x{columns}xf16"],
        lambda x: (x * x).sum(1) - (x + 1).sum(1),
        ["reduction"],
    )


def horner():
    """Depends on the order, so it must not be spread over threads."""
    x, y = "5x64xi32", "5xi32"
    body = """%three = arith.constant 3 : i32
      %scaled = arith.muli %x1, %three : i32
      %s = arith.addi %scaled, %x0 : i32
      linalg.yield %s : i32"""
    op = generic("a b -> a", {"%x": x}, {"%y": y}, body, "b")

    def reference(array):
        total = np.zeros(5, np.int32)
        for column in array.T.astype(np.int32):
            total = total * 3 + column
        return total

    program = function({"%x": x}, filled("%y", y) + f"%r = {op}", {"%r": y})
    return Case("horner", program, [x], reference, ["general"])


def max_pool():
    x, y = "2x11x13x5xf32", "2x5x6x5xf32"
    body = f"""{filled("%y", y, "-100.0")} {empty("%w", "3x3xf32")}
    %r = linalg.pooling_nhwc_max
        {{strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}}
        ins(%x, %w : tensor<{x}>, tensor<3x3xf32>) outs(%y : tensor<{y}>) -> tensor<{y}>"""

    def reference(image):
        windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))
        return windows[:, ::2, ::2].max(axis=(4, 5))

    return Case("max_pool", function({"%x": x}, body, {"%r": y}), [x], reference, ["general"])


CASES = [
    reduce((6, 2048), (1,)),
    reduce((7, 1031), (1,)),
    reduce((301, 33), (1,)),
    reduce((5000,), (0,)),
    reduce((515, 20), (0,)),
    reduce((70, 70), (0,), options="tile=32,16 threads=128"),
    reduce((3, 100, 9), (1,), combiner="maximumf"),
    reduce((40, 3, 50), (0, 2), combiner="minnumf"),
    reduce((4, 300), (1,), "f16"),
    reduce((4, 300), (1,), "bf16", "maximumf"),
    reduce((4, 300), (1,), "f64"),
    reduce((4, 700), (1,), "i64", "addi"),
    reduce((4, 700), (1,), "i8", "xori"),
    reduce((4, 700), (1,), "i16", "minsi"),
    reduce((40, 33), (1,), "i1", "xori"),
    reduce((50, 7), (1,), strategy="general"),
    argmax((2304, 17), 0),
    argmax((5, 1500), 1),
    argmax((5, 1500), 1, "oge"),
    argmax((333, 6), 0, "olt", "f16"),
    argmax((900,), 0, "sle", "i32"),
    argmax((3, 200), 1, "sgt", "i8", key="maxsi"),
    argmax((4, 300), 1, data=with_nans()),
    argmax((4, 300), 1, data=with_nans(), key="maximumf", strategy="general"),
    argmax((40, 9), 1, strategy="general"),
    moments(9, 777),
    moments(5, 1100, dynamic=True),
    moments(3, 0, dynamic=True),
    horner(),
    max_pool(),
]

DEVICE_CASES = [
    reduce((4096, 1000), (1,)),
    reduce((1000, 4099), (0,)),
    argmax((600, 3200), 1),
]

"""The layers of real networks, at sizes that no tile divides."""

import numpy as np
from case import Case, empty, filled, function, generic, shaped


def windowed(name, op, element, filter_shape, stride, dilation, term):
    """A depthwise convolution or a pooling; `term` gives one window position's share."""
    side, channels = 23, 19
    out = (side - dilation * (filter_shape[0] - 1) - 1) // stride + 1
    x, w = shaped((2, side, side, channels), element), shaped(filter_shape, element)
    y = shaped((2, out, out, channels), "i32" if element == "i8" else element)

    def reference(image, weights):
        total = 0
        for i, j in np.ndindex(*filter_shape[:2]):
            part = image[:, i * dilation :: stride, j * dilation :: stride][:, :out, :out]
            total = total + term(part, weights[i, j])
        return total

    body = f"""{filled("%y", y)}
    %r = linalg.{op}
        {{strides = dense<{stride}> : tensor<2xi64>, dilations = dense<{dilation}> : tensor<2xi64>}}
        ins(%x, %w : tensor<{x}>, tensor<{w}>) outs(%y : tensor<{y}>) -> tensor<{y}>"""
    program = function({"%x": x, "%w": w}, body, {"%r": y})
    return Case(f"{name}_{element}_{stride}_{dilation}", program, [x, w], reference, None)


def depthwise(element, stride, dilation):
    op = "depthwise_conv_2d_nhwc_hwc"
    return windowed("depthwise", op, element, (3, 3, 19), stride, dilation, np.multiply)


def sum_pool():
    return windowed("sum_pool", "pooling_nhwc_sum", "f32", (5, 5), 3, 1, lambda part, _: part)


def layer_norm(rows, columns):
    x, row, column = f"{rows}x{columns}xf32", f"{rows}xf32", f"{columns}xf32"
    share = f"%n = arith.constant {float(columns)} : f32\n"
    mean = f"""{share}%s = arith.divf %x0, %n : f32
      %t = arith.addf %x1, %s : f32
      linalg.yield %t : f32"""
    variance = f"""{share}%d = arith.subf %x0, %x1 : f32
      %q = arith.mulf %d, %d : f32
      %s = arith.divf %q, %n : f32
      %t = arith.addf %x2, %s : f32
      linalg.yield %t : f32"""
    scale = """%epsilon = arith.constant 1.0e-5 : f32
      %v = arith.addf %x2, %epsilon : f32
      %i = math.rsqrt %v : f32
      %d = arith.subf %x0, %x1 : f32
      %n = arith.mulf %d, %i : f32
      %t = arith.mulf %n, %x3 : f32
      linalg.yield %t : f32"""
    operands = {"%x": x, "%m": row, "%var": row, "%g": column}
    body = f"""{filled("%z", row)} {empty("%e", x)}
    %m = {generic("a b -> a", {"%x": x}, {"%z": row}, mean, "b")}
    %var = {generic("a b, a -> a", {"%x": x, "%m": row}, {"%z": row}, variance, "b")}
    %r = {generic("a b, a, a, b -> a b", operands, {"%e": x}, scale)}"""

    def reference(x, gain):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gain

    program = function({"%x": x, "%g": column}, body, {"%r": x})
    return Case(
        f"layer_norm_{rows}x{columns}", program, [x, column], reference, None, tolerance=1e-4
    )


def attention(heads, queries, keys, depth):
    q, k = f"{heads}x{queries}x{depth}xf16", f"{heads}x{depth}x{keys}xf16"
    v, s = f"{heads}x{keys}x{depth}xf32", f"{heads}x{queries}x{keys}xf32"
    o = f"{heads}x{queries}x{depth}xf32"
    body = f"""{filled("%s0", s)} {filled("%o0", o)} {empty("%e", s)}
    %s = linalg.batch_matmul ins(%q, %k : tensor<{q}>, tensor<{k}>)
        outs(%s0 : tensor<{s}>) -> tensor<{s}>
    %p = linalg.softmax dimension(2) ins(%s : tensor<{s}>) outs(%e : tensor<{s}>) -> tensor<{s}>
    %o = linalg.batch_matmul ins(%p, %v : tensor<{s}>, tensor<{v}>)
        outs(%o0 : tensor<{o}>) -> tensor<{o}>"""

    def reference(q, k, v):
        weights = np.exp(q @ k - (q @ k).max(2, keepdims=True))
        return weights / weights.sum(2, keepdims=True) @ v

    program = function({"%q": q, "%k": k, "%v": v}, body, {"%o": o})
    return Case(f"attention_{queries}x{keys}", program, [q, k, v], reference, None, tolerance=1e-4)


CASES = [
    depthwise("f32", 1, 1),
    depthwise("f16", 2, 2),
    depthwise("i8", 2, 1),
    sum_pool(),
    layer_norm(7, 333),
    attention(3, 21, 45, 24),
]
DEVICE_CASES = [layer_norm(1031, 4099), attention(12, 257, 333, 72)]

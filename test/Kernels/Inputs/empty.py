"""Programs on tensors without elements, each with static sizes and with dynamic ones."""

import re

import numpy as np
from case import Case, shaped


def both(name, shapes, result, body, reference, options=""):
    """`body` takes %t0, %t1... of the types !t0, !t1... to %r, of the type !r. It may use %init,
    which has that type and is full of threes, and $01 for dimension 1 of %t0."""
    for dynamic in (False, True):
        names = {f"t{n}": shape for n, shape in enumerate([*shapes, result])}
        types = {
            key: f"tensor<{shaped(['?'] * len(shape) if dynamic else shape, 'f32')}>"
            for key, shape in names.items()
        }
        last = f"t{len(shapes)}"
        text = "".join(f"!{key} = {type}\n" for key, type in types.items()) + f"!r = !{last}\n"
        text += f"func.func @main({', '.join(f'%{key}: !{key}' for key in names)}) -> !r {{\n"
        text += "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(4))
        for key, shape in names.items():
            for n in range(len(shape)):
                text += f"%{key}_{n} = tensor.dim %{key}, %c{n} : !{key}\n"

        def size(match, dynamic=dynamic, names=names):
            key, n = f"t{match[1]}", int(match[2])
            return f"%{key}_{n}" if dynamic else str(names[key][n])

        text += f"""%three = arith.constant 3.0 : f32
          %init = linalg.fill ins(%three : f32) outs(%{last} : !r) -> !r
          {re.sub(r"[$](.)(.)", size, body)}
          return %r : !r\n}}"""
        inputs = [shaped(shape, "f32") for shape in names.values()]
        variant = f"{name}_{'dynamic' if dynamic else 'static'}"
        yield Case(variant, text, inputs, lambda *x: reference(*x[:-1]), None, options)


def reduce(name, shape, axes, combiner="addf", options=""):
    result = [size for axis, size in enumerate(shape) if axis not in axes]
    body = f"""%r = linalg.reduce {{ arith.{combiner} }} ins(%t0 : !t0) outs(%init : !r)
      dimensions = {axes}"""
    return both(name, [shape], result, body, lambda x: np.full(result, 3), options)


def product(name, m, n, k, options=""):
    body = """%p = linalg.matmul ins(%t0, %t1 : !t0, !t1) outs(%init : !r) -> !r
      %r = arith.addf %p, %p : !r"""
    return both(name, [[m, k], [k, n]], [m, n], body, lambda a, b: 2 * (a @ b + 3), options)


def convolution(name, image, window, result):
    body = """%r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
      ins(%t0, %t1 : !t0, !t1) outs(%init : !r) -> !r"""
    return both(name, [image, window], result, body, lambda *_: np.full(result, 3))


PAD = """%twice = arith.addf %t0, %t0 : !t0
  %r = tensor.pad %twice low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index): tensor.yield %three : f32 } : !t0 to !r"""
CONCAT = """%twice = arith.addf %t1, %t1 : !t1
  %r = tensor.concat dim(0) %t0, %twice, %t0, %t2 : (!t0, !t1, !t0, !t2) -> !r"""
SLICE = """%twice = arith.addf %t0, %t0 : !t0
  %r = tensor.extract_slice %twice[1, 0] [$10, $11] [1, 1] : !t0 to !r"""
INSERT = """%twice = arith.addf %t0, %t0 : !t0
  %r = tensor.insert_slice %twice into %t1[3, 0] [$00, $01] [2, 1] : !t0 into !r"""
COLLAPSE = """%twice = arith.addf %t0, %t0 : !t0
  %flat = tensor.collapse_shape %twice [[0, 1], [2]] : !t0 into !r
  %r = arith.mulf %flat, %init : !r"""
EXPAND = """%twice = arith.addf %t0, %t0 : !t0
  %wide = tensor.expand_shape %twice [[0, 1]] output_shape [$10, $11] : !t0 into !r
  %r = arith.mulf %wide, %init : !r"""
RESHAPE = """%shape = tensor.from_elements %t1_0, %t1_1 : tensor<2xindex>
  %r = tensor.reshape %t0(%shape) : (!t0, tensor<2xindex>) -> !r"""
LOOP = """%r = scf.for %i = %c0 to %c3 step %c1 iter_args(%h = %t0) -> !r {
  %next = arith.addf %h, %h : !r
  scf.yield %next : !r }"""
SOFTMAX = "%r = linalg.softmax dimension(1) ins(%t0 : !t0) outs(%init : !r) -> !r"
TRANSPOSE = "%r = linalg.transpose ins(%t0 : !t0) outs(%init : !r) permutation = [1, 0]"
BROADCAST = "%r = linalg.broadcast ins(%t0 : !t0) outs(%init : !r) dimensions = [1]"


def same(x):
    return x


def nothing(*shape):
    return lambda *_: np.zeros(shape)


GROUPS = [
    both("identity", [[0, 4]], [0, 4], "%r = tensor.cast %t0 : !t0 to !r", same),
    both("fill", [], [4, 0], "%r = tensor.cast %init : !r to !r", nothing(4, 0)),
    both("elementwise", [[3, 0, 5]], [3, 0, 5], "%r = math.exp %t0 : !r", same),
    both("transpose", [[0, 40]], [40, 0], TRANSPOSE, np.transpose),
    both("broadcast", [[40]], [40, 0], BROADCAST, nothing(40, 0)),
    both("softmax_of_no_rows", [[0, 40]], [0, 40], SOFTMAX, same),
    both("softmax_of_empty_rows", [[40, 0]], [40, 0], SOFTMAX, same),
    both("pad", [[0, 4]], [2, 4], PAD, lambda x: np.full((2, 4), 3)),
    both("pad_to_nothing", [[4, 0]], [6, 0], PAD, nothing(6, 0)),
    both("concat", [[2, 4], [0, 4], [0, 4]], [4, 4], CONCAT, lambda x, *_: np.vstack([x, x])),
    both("slice", [[2, 4]], [0, 4], SLICE, nothing(0, 4)),
    both("insert", [[0, 4], [4, 4]], [4, 4], INSERT, lambda _, x: x),
    both("collapse", [[3, 0, 5]], [0, 5], COLLAPSE, nothing(0, 5)),
    both("collapse_beside", [[3, 2, 0]], [6, 0], COLLAPSE, nothing(6, 0)),
    both("expand", [[0]], [3, 0], EXPAND, nothing(3, 0)),
    both("reshape", [[0, 4]], [3, 0], RESHAPE, nothing(3, 0)),
    both("loop", [[0, 4]], [0, 4], LOOP, same),
    reduce("sum_of_all", [0], [0]),
    reduce("sum_of_rows", [5, 0], [1]),
    reduce("sum_of_columns", [0, 70], [0]),
    reduce("sum_of_no_rows", [0, 70], [1]),
    reduce("maximum_of_planes", [3, 40, 0], [1, 2], "maximumf"),
    reduce("product_of_planes", [3, 0, 40], [1, 2], "mulf"),
    reduce("sum_in_one_thread", [5, 0], [1], options="kind=general"),
    reduce("sum_in_parts", [5, 0], [1], options="split=4"),
    product("no_m", 0, 40, 50),
    product("no_n", 30, 0, 50),
    product("no_k", 30, 40, 0),
    product("no_k_in_one_thread", 30, 40, 0, "kind=general"),
    convolution("no_images", [0, 9, 9, 4], [3, 3, 4, 8], [0, 4, 4, 8]),
    convolution("no_channels", [1, 9, 9, 0], [3, 3, 0, 8], [1, 4, 4, 8]),
    convolution("no_filters", [1, 9, 9, 4], [3, 3, 4, 0], [1, 4, 4, 0]),
]
CASES = [case for group in GROUPS for case in group]
DEVICE_CASES = []

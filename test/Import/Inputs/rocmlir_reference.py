"""Checks each migraphx op, and rock's views, against NumPy in the interpreter."""

import subprocess
import sys
from pathlib import Path

import numpy as np

scratch = Path(sys.argv[1])
scratch.mkdir(exist_ok=True)
rng = np.random.default_rng(1)
NAMES = {"float32": "f32", "float16": "f16", "int8": "si8", "uint8": "ui8", "int32": "si32"}
NAMES.update(uint32="ui32", float64="f64")


def random(*shape):
    return rng.uniform(0.2, 2, shape).astype(np.float32)


def run(text, inputs, outputs):
    source = scratch / "case.mlir"
    printed = subprocess.run(["cg-opt"], input=text, text=True, stdout=subprocess.PIPE, check=True)
    source.write_text(printed.stdout)
    command = ["cg-opt", source, "--interpret"]
    for flag, arrays in [("input", inputs), ("expected-output", outputs)]:
        for number, array in enumerate(arrays):
            np.save(scratch / f"{flag}{number}.npy", array)
            command.append(f"--{flag}=@{scratch}/{flag}{number}.npy")
    assert subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 0, text


def spell(array):
    """The array's type, with the strides that NumPy has given it."""
    sizes = "".join(f"{size}x" for size in array.shape)
    strides = "x".join(str(stride // array.itemsize) for stride in array.strides)
    return f"<{sizes}{NAMES[array.dtype.name]}, {strides}>"


def buffer(array):
    """The whole array that it is a slice of. One whose rows have gaps ends at its last element."""
    axes = list(zip(array.shape, [s // array.itemsize for s in array.strides], strict=True))
    span = 1 + sum((n - 1) * s for n, s in axes)
    if any(s == 1 for _, s in axes):
        span = max(n * s for n, s in axes)
    return np.lib.stride_tricks.as_strided(array, [span], [array.itemsize])


def check(*cases):
    """Each case is an op, its attributes, its operands and its result; all go in one function."""
    arguments, body, inputs, outputs = [], [], [], []
    for number, (op, attributes, operands, result) in enumerate(cases):
        names = [f"%a{len(inputs) + i}" for i in range(len(operands))]
        types = [spell(operand) for operand in operands]
        arguments += [f"{n}: !migraphx.shaped{t}" for n, t in zip(names, types, strict=True)]
        signature = f"{', '.join(types)} -> {spell(result)}"
        body.append(f"%{number} = migraphx.{op} {', '.join(names)} {{{attributes}}} : {signature}")
        inputs += map(buffer, operands)
        outputs.append(result)
    types = ", ".join("!migraphx.shaped" + spell(output) for output in outputs)
    body.append(f"return {', '.join(f'%{i}' for i in range(len(cases)))} : {types}")
    text = f"func.func @f({', '.join(arguments)}) -> ({types}) {{\n" + "\n".join(body) + "\n}"
    run(text, inputs, list(map(buffer, outputs)))


def convolve(image, weights, lows, highs, stride, dilation, groups):
    image = np.pad(image, [(0, 0), (0, 0), *zip(lows, highs, strict=True)])
    reach = [(n - 1) * d + 1 for n, d in zip(weights.shape[2:], dilation, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(image, reach, axis=(2, 3))
    windows = windows[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    pairs = zip(np.split(windows, groups, 1), np.split(weights, groups), strict=True)
    return np.concatenate([np.einsum("nchwyx,kcyx->nkhw", *pair) for pair in pairs], 1).copy()


a, b, cube = random(2, 3) - 1, random(3, 2).T, random(2, 3, 4)
rows, gaps = np.broadcast_to(random(3), (2, 3)), random(2, 8)[:, :6:2]
padded = np.zeros((2, 8), np.float32)[:, :6:2]
padded[:] = a + gaps
small = rng.integers(-100, 100, (2, 3)).astype(np.int8)
big = np.array([[200, 3, 255], [0, 128, 9]], np.uint8)
check(
    ("add", "", [a, gaps], padded),
    ("sub", "", [a, rows], np.asfortranarray(a - rows)),
    ("mul", "", [a, b], a * b),
    ("div", "", [a, b], a / b),
    ("div", "", [big, big | 2], big // (big | 2)),
    ("pow", "", [b, a], b**a),
    ("greater", "", [b, rows], (b > rows).astype(np.float32)),
    ("equal", "", [small, abs(small)], (small >= 0).astype(np.int8)),
    ("relu", "", [a], np.maximum(a, 0)),
    ("sigmoid", "", [a], 1 / (1 + np.exp(-a))),
    *((op, "", [b], getattr(np, op)(b)) for op in ["tanh", "exp", "log", "sqrt", "ceil", "floor"]),
    ("rsqrt", "", [b], b**-0.5),
    ("recip", "", [b], 1 / b),
    ("neg", "", [small], -small),
    ("abs", "", [a], abs(a)),
    ("clip", "", [a, -b / 8, b / 8], np.clip(a, -b / 8, b / 8)),
    ("where", "", [small & 1, a, b], np.where(small & 1, a, b)),
    ("convert", "", [big], big.astype(np.float16)),
    (
        "quantizelinear",
        "",
        [a, b / 200, small],
        np.clip(np.rint(a / (b / 200)) + small, -128, 127).astype(np.int8),
    ),
    ("dequantizelinear", "", [big, b, big // 2], (big - big // 2) * b),
)

# Slices, and conversions at the ends of their ranges.
wide, sliced = random(2, 4), np.zeros((2, 5), np.float32)[:, :3]
sliced[:] = wide[:, :3]
one_row = np.lib.stride_tricks.as_strided(random(8), (1, 3), (32, 4))
ends = np.float32([300, -300, 2.7, -2.7, 1e9, 3e9, -5e9, 5e9, np.inf, -np.inf, np.nan, -0.5])
ones = np.ones_like(ends)


def saturate(values, dtype):
    limits = np.iinfo(dtype)
    return np.clip(np.nan_to_num(values.astype(np.float64)), limits.min, limits.max).astype(dtype)


zeros = np.full(ends.shape, 2**24 + 1, np.int32)
large = np.uint32([[3 << 30, 2]])
fine = np.float64([0.5 + 1e-12, 1.5 - 1e-12])
check(
    ("relu", "", [wide[:, :3]], sliced),
    ("relu", "", [one_row], one_row.copy()),
    *(("convert", "", [ends], saturate(ends, t)) for t in [np.int8, np.uint8, np.int32, np.uint32]),
    ("convert", "", [np.float16([65504, -np.inf])], np.int32([65504, -(2**31)])),
    ("convert", "zeroExtend", [np.int8([-1, 5])], np.float32([255, 5])),
    ("convert", "", [np.int32([300, -1])], np.int8([44, -1])),
    ("quantizelinear", "", [ends, ones], saturate(np.rint(ends), np.int32)),
    (
        "quantizelinear",
        "",
        [ends[:10], ones[:10], zeros[:10]],
        saturate(np.rint(ends[:10]) + zeros[:10], np.int32),
    ),
    ("quantizelinear", "", [fine, np.ones(2)], np.int8([1, 1])),
    ("dequantizelinear", "", [zeros[:2], fine], zeros[:2] * fine),
    ("reduce_mean", "axes = [1]", [large], np.uint32([[(3 << 29) + 1]])),
)

image, weights = random(2, 7, 6, 4).transpose(0, 3, 1, 2), random(6, 2, 3, 2)
exponentials = np.exp(cube)
matrices = random(2, 4, 5)
check(
    ("reshape", "dims = [3, -1]", [b], b.reshape(3, 2)),
    ("transpose", "permutation = [1, 2, 0]", [cube], cube.transpose(1, 2, 0).copy()),
    (
        "broadcast",
        "axis = 1, out_lens = [2, 3, 4]",
        [a[0]],
        np.broadcast_to(a[0][:, None], (2, 3, 4)),
    ),
    ("multibroadcast", "out_lens = [3, 3]", [a[0]], np.broadcast_to(a[0][:, None], (3, 3))),
    ("slice", "axes = [2], starts = [1], ends = [3]", [cube], cube[..., 1:3].copy()),
    ("reduce_sum", "axes = [0, 2]", [cube], cube.sum((0, 2), keepdims=True)),
    ("reduce_mean", "axes = [1]", [cube], cube.mean(1, keepdims=True)),
    ("reduce_max", "axes = [1]", [-cube], (-cube).max(1, keepdims=True)),
    ("softmax", "axis = 1", [cube], exponentials / exponentials.sum(1, keepdims=True)),
    ("dot", "", [cube, matrices], cube @ matrices),
    ("quant_dot", "", [small, small.T], small.astype(np.int32) @ small.T),
    (
        "convolution",
        "padding = [1, 0, 2, 3], stride = [2, 1], dilation = [1, 2], group = 2",
        [image, weights],
        convolve(image, weights, [1, 0], [2, 3], [2, 1], [1, 2], 2),
    ),
)

# C += transposed A times B, with B padded by a column of zeros on its left and C written through a
# slice.
lhs, rhs, old = random(6), random(3, 1), random(2, 3)
new = old.copy()
new[:, 1:] += lhs.reshape(3, 2).T @ np.pad(rhs, [(0, 0), (1, 0)])
run(
    """
#split = #rock.transform_map<affine_map<(i, j) -> (i * 2 + j)> by [<Unmerge{3, 2} ["k", "m"] at [0, 1] -> ["f"] at [0]>] bounds = [3, 2] -> [6]>
#pad = #rock.transform_map<affine_map<(i, j) -> (i, j - 1)> by [<PassThrough ["k"] at [0] -> ["k"] at [0]>, <Pad{1, 0} ["n"] at [1] -> ["n"] at [1]>] bounds = [3, 2] -> [3, 1]>
func.func @f(%a: memref<6xf32>, %b: memref<3x1xf32>, %c: memref<2x3xf32>) {
  %0 = rock.transform %a by #split : memref<6xf32> to memref<3x2xf32>
  %1 = rock.transform %b by #pad : memref<3x1xf32> to memref<3x2xf32>
  %2 = rock.transform %c by <affine_map<(i, j) -> (i, j + 1)> by [<Slice{0, 2, 1, 3} ["m", "n"] at [0, 1] -> ["m", "n"] at [0, 1]>] bounds = [2, 2] -> [2, 3]> : memref<2x3xf32> to memref<2x2xf32>
  rock.gemm %2 = tr %0 * %1 features = mfma|dot storeMethod = atomic_add : memref<2x2xf32> = memref<3x2xf32> * memref<3x2xf32>
  return
}
""",  # noqa: E501
    [lhs, rhs, old],
    [lhs, rhs, new],
)

# Plain tensors, as early versions had.
run(
    """
func.func @f(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = migraphx.literal(dense<[1.0, 2.0, 3.0]> : tensor<3xf32>) : tensor<3xf32>
  %1 = migraphx.multibroadcast(%0) {out_lens = [2, 3]} : (tensor<3xf32>) -> tensor<2x3xf32>
  %2 = "migraphx.add"(%a, %1) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}
""",
    [a],
    [a + np.float32([1, 2, 3])],
)

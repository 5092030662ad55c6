"""Checks the math dialect's float functions, and linalg's unstructured ops, against NumPy."""

import math

import numpy as np
from harness import interpret, require_equal

NUMPY_NAMES = """acos asin atan atanh asinh cbrt cos cosh exp exp2 expm1 log log10 log1p log2
    sin sinh tan tanh"""
UNARY = {name: getattr(np, name) for name in NUMPY_NAMES.split()}
UNARY |= {
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "rsqrt": lambda x: x**-0.5,
}
BINARY = {
    "math.atan2": np.atan2,
    "math.powf": np.pow,
    "math.copysign": np.copysign,
    "arith.remf": np.fmod,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
}

x, y = np.random.default_rng(0).uniform(-1, 1, (2, 6, 10)).astype("f4")
y[0, :3] = np.nan, 0, np.inf
tensor = "tensor<6x10xf32>"
ops = [f"math.{name} %x" for name in UNARY] + [f"{name} %x, %y" for name in BINARY]
ir = f"""
func.func @main(%x: {tensor}, %y: {tensor}) -> ({", ".join([tensor] * (len(ops) + 1))}) {{
  {" ".join(f"%{number} = {op} : {tensor}" for number, op in enumerate(ops))}
  %soft = linalg.softmax dimension(0) ins(%x : {tensor}) outs(%y : {tensor}) -> {tensor}
  return {"".join(f"%{number}, " for number in range(len(ops)))} %soft
      : {", ".join([tensor] * (len(ops) + 1))}
}}"""
wide = x.astype("f8")
with np.errstate(all="ignore"):
    expected = [f(wide) for f in UNARY.values()] + [f(wide, y) for f in BINARY.values()]
expected.append(np.exp(wide) / np.exp(wide).sum(0))
actual = interpret(ir, [x, y], len(expected))
for name, ours, theirs in zip([*ops, "softmax"], actual, expected, strict=True):
    np.testing.assert_allclose(ours, theirs, rtol=1e-7, err_msg=name)
print(f"{len(expected)} functions agree")

packed = "tensor<3x2x4x4xf32>"
tiling = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 4]"
ir = f"""
func.func @main(%x: {tensor}) -> ({packed}, {tensor}) {{
  %pad = arith.constant 7.0 : f32
  %tiles = tensor.empty() : {packed}
  %plain = tensor.empty() : {tensor}
  %0 = linalg.pack %x padding_value(%pad : f32) {tiling} into %tiles : {tensor} -> {packed}
  %1 = linalg.unpack %0 {tiling} into %plain : {packed} -> {tensor}
  return %0, %1 : {packed}, {tensor}
}}"""
tiles, back = interpret(ir, [x], 2)
padded = np.pad(x, [(0, 2), (0, 2)], constant_values=7)
require_equal("pack", tiles, padded.reshape(2, 4, 3, 4).transpose(2, 0, 3, 1))
require_equal("unpack", back, x)

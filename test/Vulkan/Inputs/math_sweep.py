"""usage: math_sweep.py ARCH FOLDER"""

import subprocess
import sys
from pathlib import Path

import numpy as np

TYPES = {"float16": "f16", "float32": "f32", "float64": "f64", "int64": "i64", "bool": "i1"}


def signed(values, dtype):
    values = np.array(values, dtype)
    return np.concatenate([values, -values, np.array([np.nan], dtype)])


def check(op, inputs, expected, rtol=0):
    """`op` is as it stands in the IR, up to its result's type; its operands are %a and %b."""
    types = [f"tensor<{x.size}x{TYPES[x.dtype.name]}>" for x in [*inputs, expected]]
    arguments = ", ".join(f"%{name}: {type}" for name, type in zip("ab", types[:-1], strict=False))
    cast = f" to {types[-1]}" if "trunc" in op else ""
    program = f"""func.func @main({arguments}) -> {types[-1]} {{
      %r = {op} : {types[0]}{cast}
      return %r : {types[-1]}\n}}"""
    compile = ["cg-opt", "-p", f"cg-vulkan{{arch={arch}}}", "--emit=bundle", "-o", work / "bundle"]
    subprocess.run(compile, input=program.encode(), check=True)
    for number, array in enumerate(inputs):
        np.save(work / f"{number}.npy", array)
    flags = [f"--input=@{work}/{number}.npy" for number in range(len(inputs))]
    subprocess.run(["cg-run", work / "bundle", *flags, f"--output=@{work}/r.npy"], check=True)
    actual = np.load(work / "r.npy")
    if rtol:
        np.testing.assert_allclose(actual, expected, rtol=rtol, err_msg=op)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=op)
    if expected.dtype.kind == "f":
        zeros = expected == 0
        assert (np.signbit(actual[zeros]) == np.signbit(expected[zeros])).all(), op


def check_floats():
    x = signed(
        [0, 1e-20, 1e-4, 0.3, 0.49, 0.5, 0.99, 1, 1.5, 10, 89, 300, 5000, 1e20, 3e38, np.inf], "f4"
    )
    for op, function in [
        ("asinh", np.arcsinh),
        ("acosh", np.arccosh),
        ("atanh", np.arctanh),
        ("expm1", np.expm1),
        ("log1p", np.log1p),
        ("sinh", np.sinh),
        ("cosh", np.cosh),
        ("cbrt", np.cbrt),
    ]:
        check(f"math.{op} %a", [x], function(x.astype("f8")).astype("f4"), rtol=2e-5)
    for dtype in ["f4"] + ["f8"] * (arch != "generic"):
        values = signed([0, 0.1, 1, 2, 3, 7.5, 1000000.5, 1e10, 1e30, np.inf], dtype)
        a, b = (side.ravel() for side in np.meshgrid(values, values))
        check("arith.remf %a, %b", [a, b], np.fmod(a, b))
    values = signed([0, 0.1, 1, 3, 1e10, np.inf], "f4")
    a, b = (side.ravel() for side in np.meshgrid(values, values))
    check("math.atan2 %a, %b", [a, b], np.arctan2(a, b), rtol=2e-5)
    check("arith.cmpf true, %a, %b", [a, b], np.ones(a.shape, bool))

    half = signed([0, 1e-7, 6.2e-5, 1, 65504, np.inf], "f2")
    check("math.isinf %a", [half], np.isinf(half))
    check("math.isnormal %a", [half], np.isfinite(half) & (abs(half) >= np.finfo("f2").tiny))
    if arch != "generic":
        near_ties = signed([1 + 2**-11 + 2**-40, 1 + 3 * 2**-11 - 2**-40, 1 + 2**-11], "f8")
        check("arith.truncf %a", [near_ties], near_ties.astype("f2"))


def check_integers():
    x = np.array([0, 1, -1, -7, 6, 2**31, 2**32, -(2**32), 5 * 2**40, 2**63 - 1], "i8")
    bits = [f"{int(value) % 2**64:064b}" for value in x]
    check("math.absi %a", [x], abs(x))
    check("math.ctlz %a", [x], np.array([64 - len(word.lstrip("0")) for word in bits]))
    check("math.cttz %a", [x], np.array([64 - len(word.rstrip("0")) for word in bits]))
    check("math.ctpop %a", [x], np.array([word.count("1") for word in bits]))


arch, work = sys.argv[1], Path(sys.argv[2])
work.mkdir(parents=True, exist_ok=True)
with np.errstate(all="ignore"):
    check_floats()
check_integers()

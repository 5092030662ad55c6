"""Reductions whose results are broadcast back over their rows."""

import numpy as np
from case import Case, dim, empty, filled, function, generic, shaped

LETTERS = "abcd"


def softmax(shape, axis, element="f32", strategies=("reduction",), options="", static=None):
    x = shaped(static or shape, element)
    sizes = [f"%n{i}" for i, size in enumerate(static or ()) if size == "?"]
    body = "".join(dim(name, "%x", x, name[2:]) for name in sizes)
    body += f"""{empty("%e", x, ", ".join(sizes))}
    %r = linalg.softmax dimension({axis}) ins(%x : tensor<{x}>)
        outs(%e : tensor<{x}>) -> tensor<{x}>"""
    return Case(
        f"softmax_{x.replace('?', 'D')}_{axis}_{len(options)}",
        function({"%x": x}, body, {"%r": x}),
        [shaped(shape, element)],
        lambda x: np.exp(x) / np.exp(x).sum(axis, keepdims=True),
        list(strategies),
        options,
        tolerance=2e-6 if element == "f32" else 4e-3,
    )


def layer_norm(shape, count, keeps_mean=False, options=""):
    """Over the last `count` dimensions of f16, with statistics in f32."""
    whole = " ".join(LETTERS[: len(shape)])
    kept, row = whole[: -2 * count], whole[1 - 2 * count :]
    axes = tuple(range(len(shape) - count, len(shape)))
    x, w, s = shaped(shape, "f16"), shaped(shape[-count:], "f16"), shaped(shape[:-count], "f32")
    wide = "%w = arith.extf %x0 : f16 to f32\n"
    size = f"%n = arith.constant {float(np.prod(shape[-count:]))} : f32\n"

    def yields(text, type="f32"):
        return f"{text}\n linalg.yield %v : {type}"

    total = yields(wide + "%v = arith.addf %w, %x1 : f32")
    squares = yields(f"""{wide} %d = arith.subf %w, %x1 : f32
      %p = arith.mulf %d, %d : f32
      %v = arith.addf %x2, %p : f32""")
    scaled = f"""{wide} {size} %d = arith.subf %w, %x1 : f32
      %variance = arith.divf %x2, %n : f32
      %scale = math.rsqrt %variance : f32
      %p = arith.mulf %d, %scale : f32
      %h = arith.truncf %p : f32 to f16
      %v = arith.mulf %h, %x3 : f16"""
    mean = yields(size + "%v = arith.divf %x0, %n : f32")
    body = filled("%z", s) + empty("%e", s) + empty("%o", x)
    for name, spec, ins, outs, text, reduced in [
        ("%sum", f"{whole} -> {kept}", {"%x": x}, {"%z": s}, total, row),
        ("%mean", f"{kept} -> {kept}", {"%sum": s}, {"%e": s}, mean, ""),
        ("%sq", f"{whole}, {kept} -> {kept}", {"%x": x, "%mean": s}, {"%z": s}, squares, row),
        (
            "%r",
            f"{whole}, {kept}, {kept}, {row} -> {whole}",
            {"%x": x, "%mean": s, "%sq": s, "%g": w},
            {"%o": x},
            yields(scaled, "f16"),
            "",
        ),
    ]:
        body += f"{name} = {generic(spec, ins, outs, text, reduced)}\n"

    def reference(x, weights):
        mean = x.mean(axes, keepdims=True)
        result = (x - mean) / x.std(axes, keepdims=True) * weights
        return (result, mean.reshape(shape[:-count])) if keeps_mean else result

    return Case(
        f"layer_norm_{x}_{count}_{keeps_mean}_{len(options)}",
        function({"%x": x, "%g": w}, body, {"%r": x} | ({"%mean": s} if keeps_mean else {})),
        [x, w],
        reference,
        ["general" if options else "reduction"],
        options,
        tolerance=3e-3,
        tuned_for="",
        dispatches=["rowwise"],
    )


def log_sum_exp(rows, columns):
    """The root is a reduction itself, and its epilogue reads the statistic too."""
    x, s = f"{rows}x{columns}xf32", f"{rows}xf32"
    most = "%v = arith.maximumf %x0, %x1 : f32\n linalg.yield %v : f32"
    total = """%d = arith.subf %x0, %x1 : f32
      %p = math.exp %d : f32
      %v = arith.addf %p, %x2 : f32
      linalg.yield %v : f32"""
    last = "%l = math.log %x0 : f32\n %v = arith.addf %l, %x1 : f32\n linalg.yield %v : f32"
    body = f"""{filled("%low", s, "-2.0")} {filled("%z", s)}
    %m = {generic("a b -> a", {"%x": x}, {"%low": s}, most, "b")}
    %s = {generic("a b, a -> a", {"%x": x, "%m": s}, {"%z": s}, total, "b")}
    %r = {generic("a, a -> a", {"%s": s, "%m": s}, {"%z": s}, last)}"""
    return Case(
        f"log_sum_exp_{x}",
        function({"%x": x}, body, {"%r": s}),
        [x],
        lambda x: np.log(np.exp(x).sum(1)),
        ["reduction"],
        tolerance=1e-5,
        dispatches=["rowwise"],
    )


def minus_sums(read, dispatches):
    """Subtracts from a square the sums of its rows, laid along `read`."""
    x, s = "40x40xi32", "40xi32"
    add = "%v = arith.addi %x0, %x1 : i32\n linalg.yield %v : i32"
    subtract = """%d = arith.subi %x0, %x1 : i32
      %v = arith.subi %d, %x2 : i32
      linalg.yield %v : i32"""
    ins = {"%x": x, "%s": s, "%t": s}
    body = f"""{filled("%z", s)} {empty("%e", x)}
    %s = {generic("a b -> a", {"%x": x}, {"%z": s}, add, "b")}
    %t = {generic("b a -> a", {"%x": x}, {"%z": s}, add, "b")}
    %r = {generic(f"a b, {read}, b -> a b", ins, {"%e": x}, subtract)}"""
    return Case(
        f"minus_sums_{read}",
        function({"%x": x}, body, {"%r": x}),
        [x],
        lambda x: x - (x.sum(1)[:, None] if read == "a" else x.sum(1)) - x.sum(0),
        None,
        dispatches=dispatches,
    )


def two_sums():
    """Both are results of one kernel of one thread, and start from the same fill."""
    x, s = "2x11xi32", "i32"
    add = "%v = arith.addi %x0, %x1 : i32\n linalg.yield %v : i32"
    add_both = """%d = arith.addi %x0, %x1 : i32
      %v = arith.addi %d, %x2 : i32
      linalg.yield %v : i32"""
    body = f"""{filled("%z", s, "1")}
    %s = {generic("a b -> ", {"%x": x}, {"%z": s}, add, "a b")}
    %t = {generic("a b, -> ", {"%x": x, "%s": s}, {"%z": s}, add_both, "a b")}"""
    return Case(
        "two_sums",
        function({"%x": x}, body, {"%s": s, "%t": s}),
        [x],
        lambda x: (x.sum() + 1, (x + x.sum() + 1).sum() + 1),
        ["general"],
        dispatches=["rowwise"],
    )


SEPARATE = ("reduction", "reduction", "elementwise")
CASES = [
    softmax((6, 100), 1),
    softmax((3, 2048), 1),
    softmax((700, 33), 1),
    softmax((1000,), 0),
    softmax((3, 70, 9), 1),
    softmax((2, 3, 300), 2, "f16"),
    softmax((50, 10), 1, strategies=["general"]),
    softmax((9, 100), 1, options="tile=4,128 threads=64"),
    softmax((7, 100), 1, static=("?", 100)),
    softmax((7, 100), 1, strategies=SEPARATE, static=(7, "?")),
    layer_norm((5, 320), 1),
    layer_norm((2, 4, 77), 1, keeps_mean=True),
    layer_norm((6, 10, 24), 2),
    layer_norm((5, 320), 1, keeps_mean=True, options="kind=general"),
    log_sum_exp(9, 200),
    two_sums(),
    # Only sums that are laid the same way can share a workgroup's tile.
    minus_sums("a", ["reduction", "rowwise"]),
    minus_sums("b", ["rowwise"]),
]
DEVICE_CASES = [
    softmax((500, 4096), 1),
    softmax((300, 20000), 1),
    softmax((8, 1000, 200), 1),
    layer_norm((4000, 768), 1, keeps_mean=True),
]

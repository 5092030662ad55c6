"""Programs of several ops: which dispatches they become, and what those compute."""

import numpy as np
from case import Case, dim, empty, filled, function, generic, shaped

IMG2COL = "cg-convert-conv2d-to-img2col"
PAD = "cg-pad-linalg-ops{pad-size=32}"


def program(name, arguments, body, results, reference, dispatches, inputs=None, **more):
    text = function(arguments, body, results)
    inputs = inputs or list(arguments.values())
    return Case(name, text, inputs, reference, None, dispatches=dispatches.split(), **more)


def matmul(name, a, b, types, op="matmul", sizes=""):
    """`types` are those of the two operands and the result."""
    return f"""{filled(f"{name}_zeros", types[2], sizes=sizes)}
    {name} = linalg.{op} ins({a}, {b} : tensor<{types[0]}>, tensor<{types[1]}>)
        outs({name}_zeros : tensor<{types[2]}>) -> tensor<{types[2]}>\n"""


def transpose(name, value, shape, order, element="f32"):
    result = shaped([shape[axis] for axis in order], element)
    return f"""{empty(f"{name}_empty", result)}
    {name} = linalg.transpose ins({value} : tensor<{shaped(shape, element)}>)
        outs({name}_empty : tensor<{result}>) permutation = {list(order)}\n"""


def reshape(name, value, source, result):
    sizes = [int(size) for size in result.split("x") if size.isdigit()]
    return f"""{name}_shape = arith.constant dense<{sizes}> : tensor<{len(sizes)}xi32>
    {name} = tensor.reshape {value}({name}_shape)
        : (tensor<{source}>, tensor<{len(sizes)}xi32>) -> tensor<{result}>\n"""


def pad(name, value, source, result, low, high, body="tensor.yield %seven : f32"):
    indices = ", ".join(f"%i{axis}: index" for axis in range(len(low)))
    return f"""%seven = arith.constant 7.0 : f32
    {name} = tensor.pad {value} low{low} high{high} {{
    ^bb0({indices}):
      {body}
    }} : tensor<{source}> to tensor<{result}>\n"""


def convolve(image, weights, stride=1, dilation=1):
    """NCHW and FCHW."""
    reach = [dilation * (size - 1) + 1 for size in weights.shape[2:]]
    windows = np.lib.stride_tricks.sliding_window_view(image, reach, axis=(2, 3))
    windows = windows[:, :, ::stride, ::stride, ::dilation, ::dilation]
    return np.einsum("nchwij,fcij->nfhw", windows, weights)


def linalg_conv(layouts, before, dispatches, stride=1, dilation=1, batch=2):
    """`layouts` is the end of the op's name."""
    side = (11 - 2 * dilation - 1) // stride + 1
    image, kernel = layouts.split("_")

    def typed(layout, element, **sizes):
        return shaped([sizes[axis] for axis in layout], element)

    def reference(x, w):
        y = convolve(np.einsum(f"{image}->nchw", x), np.einsum(f"{kernel}->fchw", w), *steps)
        return np.einsum(f"nchw->{image}", y)

    steps = (stride, dilation)
    x, y = typed(image, "f16", n=batch, c=6, h=11, w=11), dict(n=batch, c=20, h=side, w=side)
    types = [x, typed(kernel, "f16", f=20, c=6, h=3, w=3), typed(image, "f32", **y)]
    op = f"""conv_2d_{layouts} {{strides = dense<{stride}> : tensor<2xi64>,
        dilations = dense<{dilation}> : tensor<2xi64>}}"""
    body = dim("%n", "%x", x, 0) + matmul("%r", "%x", "%w", types, op, "%n" * (batch == "?"))
    return program(
        f"conv_{layouts}_{stride}_{dilation}_{len(before)}_{batch == '?'}",
        {"%x": x, "%w": types[1]},
        body,
        {"%r": types[2]},
        reference,
        dispatches,
        [x.replace("?", "3"), types[1]],
        before=before,
    )


def tosa_conv(name, before, dispatches):
    x, w, b, y = "1x9x9x8xf32", "24x3x3x8xf32", "24xf32", "1x5x5x24xf32"
    body = f"""%z = "tosa.const"() {{values = dense<0.0> : tensor<1xf32>}} : () -> tensor<1xf32>
    %c = tosa.conv2d %x, %w, %b, %z, %z {{acc_type = f32, dilation = array<i64: 1, 1>,
        pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>}}
        : (tensor<{x}>, tensor<{w}>, tensor<{b}>, tensor<1xf32>, tensor<1xf32>) -> tensor<{y}>
    %r = tosa.clamp %c {{min_val = 0.0 : f32, max_val = 30.0 : f32}}
        : (tensor<{y}>) -> tensor<{y}>"""

    def reference(x, w, b):
        x = np.pad(x.transpose(0, 3, 1, 2), [(0, 0), (0, 0), (1, 1), (1, 1)])
        return np.clip(convolve(x, w.transpose(0, 3, 1, 2), 2).transpose(0, 2, 3, 1) + b, 0, 30)

    arguments = {"%x": x, "%w": w, "%b": b}
    return program(name, arguments, body, {"%r": y}, reference, dispatches, before=before)


def tosa_dynamic(name, second):
    x = "?x?xf32"
    body = f"""%n = tosa.abs %a : (tensor<{x}>) -> tensor<{x}>
    %s = tosa.add %a, %n : (tensor<{x}>, tensor<{x}>) -> tensor<{x}>
    %r = tosa.sub %s, %b : (tensor<{x}>, tensor<{x}>) -> tensor<{x}>"""
    return program(
        name,
        {"%a": x, "%b": x},
        body,
        {"%r": x},
        lambda a, b: a + np.abs(a) - b,
        "elementwise elementwise",
        ["5x1xf32", second],
    )


def after_matmul(name, body, results, reference, dispatches, arguments=None):
    """`body` continues from %p, a product of 24x40 floats."""
    types = ["24x16xf16", "16x40xf16", "24x40xf32"]
    return program(
        name,
        {"%a": types[0], "%b": types[1], **(arguments or {})},
        matmul("%p", "%a", "%b", types) + body,
        results,
        lambda a, b, *rest: reference(a @ b, *rest),
        dispatches,
    )


def split_heads():
    def heads(name, order):
        return (
            reshape(f"{name}_split", name, "40x48xf16", "2x20x3x16xf16")
            + transpose(f"{name}_moved", f"{name}_split", (2, 20, 3, 16), order, "f16")
            + f"""{name}_heads = tensor.collapse_shape {name}_moved [[0, 1], [2], [3]] : tensor<
            {shaped([(2, 20, 3, 16)[axis] for axis in order], "f16")}> into tensor<
            {shaped([6, *((2, 20, 3, 16)[axis] for axis in order[2:])], "f16")}>\n"""
        )

    types = ["6x20x16xf16", "6x16x20xf16", "6x20x20xf32"]
    body = heads("%q", (0, 2, 1, 3)) + heads("%k", (0, 2, 3, 1))
    body += matmul("%r", "%q_heads", "%k_heads", types, "batch_matmul")

    def reference(q, k):
        q, k = q.reshape(2, 20, 3, 16), k.reshape(2, 20, 3, 16)
        return np.einsum("bihd,bjhd->bhij", q, k).reshape(6, 20, 20)

    arguments = {"%q": "40x48xf16", "%k": "40x48xf16"}
    return program("split_heads", arguments, body, {"%r": types[2]}, reference, "batch_matmul")


def dynamic_flatten():
    types = ["?x16xf16", "16x24xf16", "?x24xf32"]
    y = "?x5x24xf32"
    body = f"""%flat = tensor.collapse_shape %x [[0, 1], [2]]
        : tensor<?x5x16xf16> into tensor<?x16xf16>
    {dim("%m", "%flat", types[0], 0)} {dim("%n", "%x", "?x5x16xf16", 0)}
    {matmul("%p", "%flat", "%w", types, sizes="%m")}
    %e = tensor.expand_shape %p [[0, 1], [2]] output_shape [%n, 5, 24]
        : tensor<?x24xf32> into tensor<{y}>
    %r = arith.addf %e, %y : tensor<{y}>"""
    return program(
        "dynamic_flatten",
        {"%x": "?x5x16xf16", "%w": types[1], "%y": y},
        body,
        {"%r": y},
        lambda x, w, y: x @ w + y,
        "matmul",
        ["7x5x16xf16", types[1], "7x5x24xf32"],
    )


def dynamic_padded_matmul():
    types = ["?x?xf32", "?x20xf32", "?x20xf32"]
    body = f"""%r = linalg.matmul ins(%a, %b : tensor<{types[0]}>, tensor<{types[1]}>)
        outs(%c : tensor<{types[2]}>) -> tensor<{types[2]}>"""
    return program(
        "dynamic_padded_matmul",
        dict(zip(["%a", "%b", "%c"], types, strict=True)),
        body,
        {"%r": types[2]},
        lambda a, b, c: a @ b + c,
        "pad pad pad matmul copy",
        ["33x7xf32", "7x20xf32", "33x20xf32"],
        before=PAD,
    )


def broadcast_factor():
    types = ["3x40xf16", "40x24xf16", "3x24xf32"]
    body = f"""{empty("%e", types[0])}
    %rows = linalg.broadcast ins(%a : tensor<40xf16>) outs(%e : tensor<{types[0]}>) dimensions = [0]
    {matmul("%r", "%rows", "%b", types)}"""
    case = program(
        "broadcast_factor",
        {"%a": "40xf16", "%b": types[1]},
        body,
        {"%r": types[2]},
        lambda a, b: np.tile(a @ b, (3, 1)),
        "matmul",
    )
    case.strategies = ["tensor_core"]
    return case


def dividing_epilogue():
    types = ["20x32xi8", "32x24xi8", "20x24xi32"]
    body = f"""{matmul("%p", "%a", "%b", types)}
    %five = arith.constant dense<5> : tensor<{types[2]}>
    %divisor = arith.addi %d, %five : tensor<{types[2]}>
    %r = arith.divsi %p, %divisor : tensor<{types[2]}>"""
    case = program(
        "dividing_epilogue",
        {"%a": types[0], "%b": types[1], "%d": types[2]},
        body,
        {"%r": types[2]},
        lambda a, b, d: np.fix(a @ b / (d + 5)),
        "matmul elementwise",
    )
    case.strategies = ["register_tiled", "general"]
    return case


P, SQUARE = "24x40xf32", "20x20xf32"
ADD = "%s = arith.addf %x0, %x1 : f32\n linalg.yield %s : f32"

CASES = [
    after_matmul(
        "expand_then_bias",
        reshape("%e", "%p", P, "24x4x10xf32")
        + empty("%o", "24x4x10xf32")
        + "%r = "
        + generic(
            "i j k, j k -> i j k",
            {"%e": "24x4x10xf32", "%c": "4x10xf32"},
            {"%o": "24x4x10xf32"},
            ADD,
        ),
        {"%r": "24x4x10xf32"},
        lambda p, c: p.reshape(24, 4, 10) + c,
        "matmul",
        {"%c": "4x10xf32"},
    ),
    after_matmul(
        "regroup_then_add",
        reshape("%e", "%p", P, "40x24xf32") + "%r = arith.addf %e, %c : tensor<40x24xf32>",
        {"%r": "40x24xf32"},
        lambda p, c: p.reshape(40, 24) + c,
        "matmul",
        {"%c": "40x24xf32"},
    ),
    after_matmul(
        "two_users",
        f"%n = arith.negf %p : tensor<{P}>\n"
        + reshape("%flat", "%n", P, "960xf32")
        + transpose("%t", "%p", (24, 40), (1, 0)),
        {"%flat": "960xf32", "%t": "40x24xf32"},
        lambda p: (-p.ravel(), p.T),
        "matmul",
    ),
    after_matmul(
        "transposed_store",
        transpose("%t", "%p", (24, 40), (1, 0)),
        {"%t": "40x24xf32"},
        np.transpose,
        "matmul",
    ),
    after_matmul(
        "pad_in_place",
        pad("%r", "%p", P, "27x41xf32", [1, 0], [2, 1]),
        {"%r": "27x41xf32"},
        lambda p: np.pad(p, [(1, 2), (0, 1)], constant_values=7),
        "fill matmul",
    ),
    after_matmul(
        "concat_in_place",
        f"""%n = arith.negf %c : tensor<{P}>
    %r = tensor.concat dim(1) %n, %p : (tensor<{P}>, tensor<{P}>) -> tensor<24x80xf32>""",
        {"%r": "24x80xf32"},
        lambda p, c: np.concatenate([-c, p], axis=1),
        "matmul elementwise",
        {"%c": P},
    ),
    program(
        "pad_by_position",
        {"%a": "3x4xf32"},
        pad(
            "%r",
            "%a",
            "3x4xf32",
            "5x7xf32",
            [2, 1],
            [0, 2],
            """%n = arith.index_cast %i1 : index to i32
      %f = arith.sitofp %n : i32 to f32
      tensor.yield %f : f32""",
        ),
        {"%r": "5x7xf32"},
        lambda a: np.where(
            np.pad(a * 0 + 1, [(2, 0), (1, 2)]), np.pad(a, [(2, 0), (1, 2)]), range(7)
        ),
        "pad",
    ),
    program(
        "slice_of_elementwise",
        {"%a": P},
        f"""%n = arith.negf %a : tensor<{P}>
    %s = tensor.extract_slice %n[2, 8] [20, 20] [1, 1] : tensor<{P}> to tensor<{SQUARE}>
    %r = arith.mulf %s, %s : tensor<{SQUARE}>""",
        {"%r": SQUARE},
        lambda a: a[2:22, 8:28] ** 2,
        "elementwise",
    ),
    program(
        "read_at_two_points",
        {"%a": SQUARE},
        f"%n = arith.mulf %a, %a : tensor<{SQUARE}>\n"
        + transpose("%t", "%n", (20, 20), (1, 0))
        + f"%r = arith.subf %n, %t : tensor<{SQUARE}>",
        {"%r": SQUARE, "%n": SQUARE},
        lambda a: (a * a - (a * a).T, a * a),
        "elementwise elementwise",
    ),
    program(
        "chain_across_reshapes",
        {"%a": P, "%b": "24x5x8xf32"},
        f"""%n = arith.negf %a : tensor<{P}>
    %s = arith.mulf %n, %n : tensor<{P}>
    {reshape("%e", "%s", P, "24x5x8xf32")}
    %r = arith.addf %e, %b : tensor<24x5x8xf32>""",
        {"%r": "24x5x8xf32"},
        lambda a, b: (a * a).reshape(24, 5, 8) + b,
        "elementwise",
    ),
    split_heads(),
    dynamic_flatten(),
    broadcast_factor(),
    dividing_epilogue(),
    tosa_dynamic("tosa_stretched", "1x9xf32"),
    tosa_dynamic("tosa_same_size", "5x1xf32"),
    tosa_conv("tosa_conv", "", "pad conv"),
    tosa_conv("tosa_img2col", IMG2COL, "pad img2col matmul"),
    tosa_conv(
        "tosa_padded", f"func.func({IMG2COL},{PAD})", "pad fill img2col pad matmul elementwise"
    ),
    linalg_conv("nhwc_hwcf", IMG2COL, "img2col matmul", stride=2),
    linalg_conv("nhwc_fhwc", IMG2COL, "img2col matmul", dilation=2, batch="?"),
    linalg_conv("nchw_fchw", f"{IMG2COL},{PAD}", "fill img2col pad matmul copy", 2, 2),
    dynamic_padded_matmul(),
]

DEVICE_CASES = []

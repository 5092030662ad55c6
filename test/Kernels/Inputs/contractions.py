import numpy as np
from case import Case, dim, empty, filled, function, generic, shaped

RESULT_TYPES = {"f16": "f32", "bf16": "f32", "f32": "f32", "f64": "f64", "i8": "i32"}


def strategy_for(element):
    return "tensor_core" if element in ("f16", "bf16") else "register_tiled"


def multiply_add(element, result, extension=None):
    kind = "i" if element[0] == "i" else "f"
    extension = extension or {"i": "extsi", "f": "extf"}[kind]
    casts = f"""%p = arith.{extension} %x0 : {element} to {result}
      %q = arith.{extension} %x1 : {element} to {result}"""
    p, q = ("%x0", "%x1") if element == result else ("%p", "%q")
    return f"""{"" if element == result else casts}
      %product = arith.mul{kind} {p}, {q} : {result}
      %sum = arith.add{kind} %x2, %product : {result}
      linalg.yield %sum : {result}"""


def einsum(spec, element, result=None, options="", strategy=None, **sizes):
    """`spec` is as for NumPy, and `sizes` gives each letter's extent."""
    result = result or RESULT_TYPES[element]
    lhs, rhs, out = spec.replace("->", ",").split(",")
    a, b = (shaped([sizes[d] for d in dims], element) for dims in (lhs, rhs))
    c = shaped([sizes[d] for d in out], result)
    op = generic(
        f"{' '.join(lhs)}, {' '.join(rhs)} -> {' '.join(out)}",
        {"%a": a, "%b": b},
        {"%c": c},
        multiply_add(element, result),
        reduced=" ".join(d for d in lhs if d not in out),
    )
    tuning = "".join(c if c.isalnum() else "_" for c in options)
    return Case(
        f"{lhs}_{rhs}_{out}_{'x'.join(map(str, sizes.values()))}_{element}_{result}{tuning}",
        function({"%a": a, "%b": b}, filled("%c", c) + f"%r = {op}", {"%r": c}),
        [a, b],
        lambda x, y: np.einsum(spec, x, y, optimize=True),
        [strategy or strategy_for(element)],
        options,
    )


def matmul(m, n, k, element="f16", **more):
    return einsum("mk,kn->mn", element, m=m, n=n, k=k, **more)


def dynamic_matmul(m, n, k, element, static=""):
    """The extents named in `static` are known at compile time."""
    dm, dn, dk = (x if name in static else "?" for name, x in zip("mnk", (m, n, k), strict=True))
    a, b, c = f"{dm}x{dk}x{element}", f"{dk}x{dn}x{element}", f"{dm}x{dn}xf32"
    sizes = ", ".join(f"%{name}" for name in "mn" if name not in static)
    body = dim("%m", "%a", a, 0) + dim("%n", "%b", b, 1) + filled("%c", c, sizes=sizes)
    body += f"""%r = linalg.matmul ins(%a, %b : tensor<{a}>, tensor<{b}>)
        outs(%c : tensor<{c}>) -> tensor<{c}>"""
    return Case(
        f"dynamic_{m}x{n}x{k}_{element}_{static}",
        function({"%a": a, "%b": b}, body, {"%r": c}),
        [shaped((m, k), element), shaped((k, n), element)],
        np.matmul,
        [strategy_for(element)],
    )


def epilogue(m, n, k, element):
    """Accumulates onto an input, then stores the sums and a transposed function of them."""
    types = {
        "%a": f"{m}x{k}x{element}",
        "%b": f"{k}x{n}x{element}",
        "%c": f"{m}x{n}xf32",
        "%bias": f"{m}xf32",
    }
    out = f"{n}x{m}xf16"
    after = generic(
        "m n, m -> n m",
        {"%p": types["%c"], "%bias": types["%bias"]},
        {"%e": out},
        """%column = linalg.index 0 : index
      %int = arith.index_cast %column : index to i32
      %float = arith.sitofp %int : i32 to f32
      %sum = arith.addf %x0, %x1 : f32
      %max = arith.maximumf %sum, %float : f32
      %half = arith.truncf %max : f32 to f16
      linalg.yield %half : f16""",
    )
    body = f"""%p = linalg.matmul ins(%a, %b : tensor<{types["%a"]}>, tensor<{types["%b"]}>)
        outs(%c : tensor<{types["%c"]}>) -> tensor<{types["%c"]}>
    {empty("%e", out)} %r = {after}"""
    return Case(
        f"epilogue_{m}x{n}x{k}_{element}",
        function(types, body, {"%p": types["%c"], "%r": out}),
        list(types.values()),
        lambda a, b, c, bias: (a @ b + c, np.maximum(a @ b + c + bias[:, None], np.arange(n)).T),
        [strategy_for(element)],
    )


def unsigned_matmul():
    a, b, c = "20x40xi8", "40x24xi8", "20x24xi32"
    body = multiply_add("i8", "i32", "extui")
    op = generic("m k, k n -> m n", {"%a": a, "%b": b}, {"%c": c}, body, reduced="k")
    return Case(
        "unsigned_matmul",
        function({"%a": a, "%b": b}, filled("%c", c) + f"%r = {op}", {"%r": c}),
        [a, b],
        lambda x, y: (x % 256) @ (y % 256),
        ["register_tiled"],
    )


def convolution(element, channels, stride, dilation):
    side, filters, window = 21, 24, 3
    out = (side - dilation * (window - 1) - 1) // stride + 1
    x = shaped((2, side, side, channels), element)
    w = shaped((window, window, channels, filters), element)
    y = shaped((2, out, out, filters), "f32")

    def reference(image, weights):
        total = 0
        for i, j in np.ndindex(window, window):
            part = image[:, i * dilation :: stride, j * dilation :: stride][:, :out, :out]
            total = total + part @ weights[i, j]
        return total

    body = f"""{filled("%y", y)}
    %r = linalg.conv_2d_nhwc_hwcf
        {{strides = dense<{stride}> : tensor<2xi64>, dilations = dense<{dilation}> : tensor<2xi64>}}
        ins(%x, %w : tensor<{x}>, tensor<{w}>) outs(%y : tensor<{y}>) -> tensor<{y}>"""
    return Case(
        f"convolution_{element}_{channels}_{stride}_{dilation}",
        function({"%x": x, "%w": w}, body, {"%r": y}),
        [x, w],
        reference,
        [strategy_for(element)],
    )


CASES = [
    matmul(64, 64, 256),
    matmul(1, 1, 1),
    matmul(1, 97, 64),
    matmul(31, 1, 200),
    matmul(67, 53, 1),
    matmul(37, 41, 131),
    matmul(63, 65, 129),
    matmul(48, 40, 136),
    matmul(33, 34, 130),
    matmul(48, 80, 96, "bf16"),
    matmul(17, 23, 71, "bf16"),
    matmul(32, 48, 64, result="f16"),
    matmul(129, 127, 200, options="tile=128,128,64 threads=128 stages=3"),
    matmul(128, 256, 96, options="tile=128,256,32 threads=256 stages=2"),
    matmul(32, 32, 64, options="tile=32,32,16 threads=32 stages=6"),
    matmul(32, 32, 128, options="stages=1"),
    matmul(20, 24, 28, options="kind=general", strategy="general"),
    matmul(20, 24, 28, options="kind=register_tiled", strategy="register_tiled"),
    einsum("mk,nk->mn", "f16", m=48, n=72, k=160),
    einsum("km,kn->mn", "f16", m=48, n=72, k=160),
    einsum("km,nk->nm", "bf16", m=35, n=40, k=72),
    einsum("bmk,bkn->bmn", "f16", b=3, m=40, n=24, k=72),
    einsum("mbk,nbk->mnb", "f16", b=2, m=24, n=20, k=32),
    einsum("mjk,jkn->mn", "f16", m=24, n=32, j=3, k=40),
    matmul(64, 64, 64, "f32"),
    matmul(1, 1, 1, "f32"),
    matmul(37, 41, 43, "f32"),
    matmul(129, 132, 36, "f32", options="tile=128,128,16 threads=256 stages=3"),
    matmul(24, 40, 56, "f64"),
    matmul(33, 32, 48, "i8"),
    einsum("km,nk->mn", "f32", m=40, n=36, k=52),
    einsum("bmk,bkn->bmn", "f32", b=2, m=77, n=77, k=64),
    einsum("mk,k->m", "f16", m=19, k=515, strategy="reduction"),
    einsum("k,kn->n", "f32", n=40, k=300, strategy="reduction"),
    unsigned_matmul(),
    dynamic_matmul(45, 38, 77, "f16"),
    dynamic_matmul(45, 64, 128, "f16", static="nk"),
    dynamic_matmul(20, 32, 0, "f32", static="mn"),
    dynamic_matmul(45, 38, 50, "f32"),
    epilogue(48, 40, 72, "f16"),
    epilogue(19, 35, 23, "f32"),
    convolution("f16", 32, stride=1, dilation=1),
    convolution("f16", 3, stride=2, dilation=2),
    convolution("f32", 8, stride=2, dilation=1),
]

# Too slow to interpret in a test: these run only on a device.
DEVICE_CASES = [
    matmul(1024, 1024, 1024),
    matmul(2047, 2049, 520),
    matmul(1009, 1013, 1019),
    matmul(2048, 1536, 1000, "bf16"),
    matmul(2, 1280, 320),
    matmul(2048, 2048, 300, "f32"),
    einsum("mk,nk->mn", "f16", m=2048, n=2048, k=512),
    einsum("km,kn->mn", "f16", m=2048, n=2048, k=512),
    einsum("bmk,bkn->bmn", "f16", b=2, m=640, n=1024, k=320),
]

"""Reductions, products and atomics whose answer is NaN, an infinity, a subnormal or a zero of one
sign in any order, so that a wrong neutral element in a tile, a split or a pad shows."""

import numpy as np
from case import DTYPES, Case, empty, function, generic, shaped
from contractions import multiply_add
from formats import EXACT, FORMATS, Ulps, greatest
from written import on_launch

TYPES = ["f64", "f32", "f16", "bf16", "f8E4M3FN"]
# Of zeros of both signs, `maxnumf` and `minnumf` may take either.
FOLDS = {
    "addf": lambda x: x.sum(-1, initial=-0.0),
    "mulf": lambda x: x.prod(-1),
    "maximumf": lambda x: greatest(x, -1),
    "minimumf": lambda x: -greatest(-x, -1),
    "maxnumf": lambda x: np.ma.masked_equal(np.fmax.reduce(x, -1), 0),
    "minnumf": lambda x: np.ma.masked_equal(np.fmin.reduce(x, -1), 0),
}


def rows_of(type, length):
    """Rows of one value, with another at the start, in the middle or at the end."""
    format, rows = FORMATS[type], []
    for usual in (-0.0, 0.0, -np.inf, np.inf, np.nan):
        for odd in (-0.0, 0.0, -1, format.smallest, -np.inf, np.inf, np.nan):
            rows.append(np.full(length, usual))
            rows[-1][[0, length // 2, -1][len(rows) % 3]] = odd
    return format.round(rows).astype(DTYPES[type])


def fold_each_way(x):
    return tuple(fold(x) for fold in FOLDS.values())


def reductions(type, length, options=""):
    """The first column is the initial value."""
    data = rows_of(type, length + 1)
    terms, result = f"{len(data)}x{length}x{type}", f"{len(data)}x{type}"
    body = "\n".join(
        f"""%{op} = linalg.reduce {{ arith.{op} }} ins(%x : tensor<{terms}>)
        outs(%start : tensor<{result}>) dimensions = [1]"""
        for op in FOLDS
    )
    return Case(
        f"reductions_{length}_{type}",
        function({"%start": result, "%x": terms}, body, {f"%{op}": result for op in FOLDS}),
        [data[:, 0], data[:, 1:]],
        lambda start, x: fold_each_way(np.column_stack([start, x])),
        None,
        options,
        Ulps(0, type),
        tuned_for="",
        labels=list(FOLDS),
    )


def on_rows(name, type, length, code):
    """A thread for each term. `code` folds the rows of %x by `op` into `result`."""
    data = np.resize(rows_of(type, length), (64, length))
    terms, result = f"memref<64x{length}x{type}>", f"memref<64x{type}>"
    arguments = ", ".join([f"%x: {terms}", *(f"%{op}: {result}" for op in FOLDS)])
    body = "\n".join(code(op, terms, result) for op in FOLDS)
    case = on_launch(f"{name}_{type}", arguments, body, [data], None)
    case.tolerance, case.labels = Ulps(0, type), ["terms", *FOLDS]
    return case


def vector_reductions(type):
    def code(op, terms, result):
        kind = op[:3] if op in ("addf", "mulf") else op
        return f"""%is_first_{op} = arith.cmpi eq, %bx, %c0 : index
      scf.if %is_first_{op} {{
        %v = vector.load %x[%tx, %c0] : {terms}, vector<4x{type}>
        %r = vector.reduction <{kind}>, %v : vector<4x{type}> into {type}
        memref.store %r, %{op}[%tx] : {result}
      }}"""

    case = on_rows("vector_reductions", type, 4, code)
    case.inputs += [f"64x{type}"] * len(FOLDS)
    case.reference = lambda x, *_: (x, *fold_each_way(x))
    return case


def atomics(type):
    """Four workgroups fold their columns into the first."""

    def code(op, terms, result):
        return f"""%at_{op} = arith.addi %bx, %c1 : index
      %v_{op} = memref.load %x[%tx, %at_{op}] : {terms}
      %old_{op} = memref.atomic_rmw {op} %v_{op}, %{op}[%tx] : ({type}, {result}) -> {type}"""

    case = on_rows("atomics", type, 5, code)
    case.inputs += [case.inputs[0][:, 0]] * len(FOLDS)
    case.reference = lambda x, *_: (x, *fold_each_way(x))
    return case


def product(type, size, has_subnormals):
    """With ragged tiles, whose padding must not meet an infinity."""
    rng = np.random.default_rng(size)
    a, b = rng.integers(-2, 3, (2, size, size)).astype(np.float64)
    if has_subnormals:
        a *= FORMATS[type].smallest
    else:
        a[1, -1], a[2, 0], a[3, 5], b[-1, 4], b[7, -1] = np.inf, -np.inf, np.nan, np.inf, np.nan
    factor, sums = f"{size}x{size}x{type}", f"{size}x{size}xf32"
    body = "%r = " + generic(
        "m k, k n -> m n",
        {"%a": factor, "%b": factor},
        {"%c": sums},
        multiply_add(type, "f32"),
        "k",
    )
    return Case(
        f"product_{size}_of_{'subnormals' if has_subnormals else 'infinities'}_{type}",
        function({"%a": factor, "%b": factor, "%c": sums}, body, {"%r": sums}),
        [a.astype(DTYPES[type]), b.astype(DTYPES[type]), np.zeros((size, size), np.float32)],
        lambda a, b, c: np.einsum("mk,kn->mn", a, b) + c,
        None,
        tolerance=EXACT,
        # Its matrix instructions flush subnormals of 16 bits.
        not_for=["gfx90a"] if has_subnormals and type != "f32" else [],
    )


def zero_sums(name, op, shapes, spec, start="whole", options="", before=""):
    """Each product is a zero. A sum is -0 if it starts there and its products are all -0."""
    types = dict(zip(["%a", "%b", "%c"], (shaped(shape, "f32") for shape in shapes), strict=True))
    a, b, c = np.full(shapes[0], -0.0), np.ones(shapes[1]), np.full(shapes[2], -0.0)
    b[(-1,) * b.ndim], c[..., 1] = -1, 0.0
    sums, init, body = types["%c"], "%c", ""
    if start == "bias":
        c, types["%c"], init = c[(0,) * (c.ndim - 1)], f"{c.shape[-1]}xf32", "%spread"
        body = f"""{empty("%e", sums)} %spread = linalg.broadcast ins(%c : tensor<{types["%c"]}>)
          outs(%e : tensor<{sums}>) dimensions = {list(range(len(shapes[2]) - 1))}\n"""
    if start == "dynamic":
        sums = "?x" * c.ndim + "f32"
        types = dict.fromkeys(types, sums)
    body += f"""%r = linalg.{op} ins(%a, %b : tensor<{types["%a"]}>, tensor<{types["%b"]}>)
      outs({init} : tensor<{sums}>) -> tensor<{sums}>"""

    def reference(a, b, c):
        positive = np.einsum(spec, b < 0) | ~np.signbit(c)
        return np.broadcast_to(np.where(positive, 0.0, -0.0), shapes[2])

    inputs = [x.astype(np.float32) for x in (a, b, c)]
    program = function(types, body, {"%r": sums})
    name = f"zero_sums_{name}"
    return Case(name, program, inputs, reference, None, options, EXACT, "", before)


MATMUL = "matmul", [(33, 37), (37, 35), (33, 35)], "kn->n"
CONVOLUTION = "conv_2d_nhwc_hwcf", [(1, 8, 8, 5), (3, 3, 5, 33), (1, 6, 6, 33)], "hwcf->f"


def softmax(length):
    data = rows_of("f32", length)
    type = f"{len(data)}x{length}xf32"
    body = f"""{empty("%e", type)}
    %r = linalg.softmax dimension(1) ins(%x : tensor<{type}>) outs(%e : tensor<{type}>)
        -> tensor<{type}>"""

    def reference(x):
        weights = np.exp(x - x.max(1, keepdims=True))
        return weights / weights.sum(1, keepdims=True)

    program = function({"%x": type}, body, {"%r": type})
    return Case(f"softmax_{length}", program, [data], reference, None, tolerance=Ulps(16, "f32"))


def tosa():
    data = rows_of("f32", 4)
    n = len(data)
    type, column, image = f"{n}x4xf32", f"{n}x1xf32", f"1x{n}x4x1xf32"
    pooled = f"1x{n}x1x1xf32"
    whole, pair = f"tensor<{type}>", f"tensor<{type}>, tensor<{type}>"
    body = f"""%minus = "tosa.const"() <{{values = dense<-0.0> : {whole}}}> : () -> {whole}
    %plus = "tosa.const"() <{{values = dense<0.0> : {whole}}}> : () -> {whole}
    %shift = "tosa.const"() <{{values = dense<0> : tensor<1xi8>}}> : () -> tensor<1xi8>
    %mul = tosa.mul %x, %plus, %shift : ({pair}, tensor<1xi8>) -> {whole}
    %add = tosa.add %x, %plus : ({pair}) -> {whole}
    %sub = tosa.sub %x, %minus : ({pair}) -> {whole}
    %max = tosa.reduce_max %x {{axis = 1 : i32}} : (tensor<{type}>) -> tensor<{column}>
    %min = tosa.reduce_min %x {{axis = 1 : i32}} : (tensor<{type}>) -> tensor<{column}>
    %pool = tosa.max_pool2d %image {{kernel = array<i64: 1, 5>, stride = array<i64: 1, 1>,
        pad = array<i64: 0, 0, 1, 0>}} : (tensor<{image}>) -> tensor<{pooled}>"""
    results = dict.fromkeys(["%mul", "%add", "%sub"], type)
    results |= {"%max": column, "%min": column, "%pool": pooled}

    def reference(x, _):
        top, least = greatest(x, 1)[:, None], -greatest(-x, 1)[:, None]
        return x * 0.0, x + 0.0, x - -0.0, top, least, top[None, ..., None]

    program = function({"%x": type, "%image": image}, body, results)
    inputs = [data, data[None, ..., None]]
    return Case("tosa", program, inputs, reference, None, tolerance=EXACT, labels=list(results))


CASES = [
    *(reductions(type, 70) for type in TYPES),
    reductions("f32", 3),
    reductions("f32", 1500),
    reductions("f32", 200, "split=3"),
    *map(vector_reductions, TYPES),
    *map(atomics, TYPES[:4]),
    *(product(type, 72, small) for type in ("f32", "f16", "bf16") for small in (False, True)),
    *(zero_sums(start, *MATMUL, start) for start in ("whole", "bias", "dynamic")),
    zero_sums("split", *MATMUL, options="split=2"),
    zero_sums("padded", *MATMUL, before="func.func(cg-pad-linalg-ops)"),
    zero_sums("convolution", *CONVOLUTION, "bias"),
    zero_sums("matvec", "vecmat", [(37,), (37, 35), (35,)], "kn->n"),
    softmax(70),
    tosa(),
]
DEVICE_CASES = [product(type, 1096, small) for type in ("f16", "bf16") for small in (False, True)]

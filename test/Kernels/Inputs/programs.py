"""Elementwise ops, the general path, and what the host has to arrange."""

import numpy as np
from case import Case, dim, empty, filled, function, generic, shaped


def add(shape, element="f32", dynamic=False):
    x = shaped(["?"] * len(shape) if dynamic else shape, element)
    kind = "i" if element[0] == "i" else "f"
    body = f"%r = arith.add{kind} %a, %b : tensor<{x}>"
    return Case(
        f"add_{shaped(shape, element)}_{dynamic}",
        function({"%a": x, "%b": x}, body, {"%r": x}),
        [shaped(shape, element)] * 2,
        np.add,
        ["elementwise"],
    )


def pointwise(name, spec, ins, out, body, reference, strategy="elementwise", tolerance=0.0):
    arguments = {f"%a{i}": type for i, type in enumerate(ins)}
    used = dict(list(arguments.items())[: spec.split("->")[0].count(",") + 1])
    op = generic(spec, used, {"%e": out}, body)
    program = function(arguments, empty("%e", out) + f"%r = {op}", {"%r": out})
    return Case(name, program, ins, reference, [strategy], tolerance=tolerance)


def tensor_ops(name, arguments, body, results, reference, strategies):
    program = function(arguments, body, results)
    return Case(name, program, list(arguments.values()), reference, strategies)


def on_bindings(name, views, body, inputs, reference, strategies):
    """`views` gives each argument's type, access, binding and byte offset."""
    arguments, prologue = [], ""
    for i, (type, access, binding, offset) in enumerate(views):
        arguments.append(f"%m{i}: memref<{type}> {{cg.access = #cg.access<{access}>}}")
        prologue += f"""%o{i} = arith.constant {offset} : index
    cg.binding %m{i} set(0) binding({binding}) offset(%o{i}) alignment(64) : memref<{type}>
    %t{i} = bufferization.to_tensor %m{i} restrict : memref<{type}> to tensor<{type}>\n"""
    type = views[-1][0]
    program = f"""func.func @main({", ".join(arguments)}) {{
    {prologue} {body}
    bufferization.materialize_in_destination %r in writable %m{len(views) - 1}
        : (tensor<{type}>, memref<{type}>) -> ()
    return\n}}"""
    return Case(name, program, inputs, reference, strategies)


def offset_matmul(offset):
    a, b, c = "40x128xf16", "128x48xf16", "40x48xf32"
    return on_bindings(
        f"accumulate_at_offset_{offset}",
        [(a, "read", 0, offset), (b, "read", 0, 65536 + offset), (c, "read_write", 1, 2 * offset)],
        f"""%r = linalg.matmul ins(%t0, %t1 : tensor<{a}>, tensor<{b}>)
        outs(%t2 : tensor<{c}>) -> tensor<{c}>""",
        [a, b, c],
        lambda a, b, c: a @ b + c,
        ["tensor_core"],
    )


def dynamic_concat():
    x = "?x6xf32"
    body = f"""%n = arith.negf %a : tensor<{x}>
    %r = tensor.concat dim(0) %n, %b : (tensor<{x}>, tensor<{x}>) -> tensor<{x}>"""
    return Case(
        "dynamic_concat",
        function({"%a": x, "%b": x}, body, {"%r": x}),
        ["3x6xf32", "50x6xf32"],
        lambda a, b: np.concatenate([-a, b]),
        ["elementwise"] * 2,
    )


def dynamic_gather():
    x = "?x?xf32"
    body = """%i = linalg.index 0 : index
      %c0 = arith.constant 0 : index
      %first = tensor.extract %a[%i, %c0] : tensor<?x?xf32>
      %d = arith.subf %x0, %first : f32
      linalg.yield %d : f32"""
    op = generic("i j -> i j", {"%a": x}, {"%e": x}, body)
    start = dim("%m", "%a", x, 0) + dim("%n", "%a", x, 1) + empty("%e", x, "%m, %n")
    program = function({"%a": x}, start + f"%r = {op}", {"%r": x})
    return Case("dynamic_gather", program, ["7x133xf32"], lambda a: a - a[:, :1], ["general"])


ON_BUFFERS = """func.func @main(%a: memref<20x24xf32>, %b: memref<24x28xf32>,
                %c: memref<20x28xf32>) {
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%c : memref<20x28xf32>)
  linalg.matmul ins(%a, %b : memref<20x24xf32>, memref<24x28xf32>) outs(%c : memref<20x28xf32>)
  return
}"""

SERIAL_LOOP = """func.func @main(%a: tensor<40xi32>) -> (tensor<40xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %zero = arith.constant 0 : i32
  %square = arith.muli %a, %a : tensor<40xi32>
  %scan, %total = scf.for %i = %c0 to %c40 step %c1 iter_args(%t = %square, %s = %zero)
      -> (tensor<40xi32>, i32) {
    %x = tensor.extract %t[%i] : tensor<40xi32>
    %sum = arith.addi %s, %x : i32
    %next = tensor.insert %sum into %t[%i] : tensor<40xi32>
    scf.yield %next, %sum : tensor<40xi32>, i32
  }
  %r = arith.subi %scan, %a : tensor<40xi32>
  return %r, %total : tensor<40xi32>, i32
}"""

SQUARE = "33x33xf32"

CASES = [
    add((4096,)),
    add((1031,)),
    add((3, 5, 7), "f16"),
    add((100, 30), "bf16"),
    add((1,), "f64"),
    add((), "i64"),
    add((5000,), "i8"),
    add((37, 50), dynamic=True),
    add((0, 50), dynamic=True),
    pointwise(
        "transpose",
        "j i -> i j",
        ["70x45xf32"],
        "45x70xf32",
        "linalg.yield %x0 : f32",
        np.transpose,
    ),
    pointwise(
        "broadcast_and_compare",
        "i j k, j, i 0 k -> i j k",
        ["3x10x12xf32", "10xf32", "3x1x12xf32"],
        "3x10x12xi1",
        """%s = arith.addf %x0, %x1 : f32
      %less = arith.cmpf olt, %s, %x2 : f32
      linalg.yield %less : i1""",
        lambda a, b, c: a + b[:, None] < c,
    ),
    pointwise(
        "select_and_index",
        "i j, i j -> i j",
        ["9x20xi1", "9x20xi32"],
        "9x20xi32",
        """%i = linalg.index 0 : index
      %j = linalg.index 1 : index
      %p = arith.muli %i, %j : index
      %n = arith.index_cast %p : index to i32
      %s = arith.select %x0, %x1, %n : i32
      linalg.yield %s : i32""",
        lambda c, x: np.where(c, x, np.outer(np.arange(9), np.arange(20))),
    ),
    pointwise(
        "libdevice",
        "i -> i",
        ["300xf32"],
        "300xf32",
        """%t = math.tanh %x0 : f32
      %g = math.exp %t : f32
      %p = math.powf %g, %t : f32
      %s = math.sin %p : f32
      %q = math.rsqrt %g : f32
      %d = arith.divf %s, %q : f32
      linalg.yield %d : f32""",
        lambda x: np.sin(np.exp(np.tanh(x) ** 2)) * np.exp(np.tanh(x) / 2),
        tolerance=1e-5,
    ),
    pointwise(
        "nibbles",
        "i j -> i j",
        ["6x50xi4"],
        "6x50xi4",
        "%one = arith.constant 1 : i4\n %s = arith.addi %x0, %one : i4\n linalg.yield %s : i4",
        lambda x: x + 1,
    ),
    pointwise(
        "reverse",
        "i 99-j -> i j",
        ["3x100xf32"],
        "3x100xf32",
        "linalg.yield %x0 : f32",
        lambda x: x[:, ::-1],
        "general",
    ),
    pointwise(
        "shifted",
        "i+2 j*2+1 -> i j",
        ["12x41xf32"],
        "10x20xf32",
        "linalg.yield %x0 : f32",
        lambda x: x[2:, 1::2],
        "general",
    ),
    pointwise(
        "diagonal", "i i -> i", [SQUARE], "33xf32", "linalg.yield %x0 : f32", np.diag, "general"
    ),
    pointwise(
        "divide",
        "i -> i",
        ["77xi32"],
        "77xi32",
        """%c5 = arith.constant 5 : i32
      %c99 = arith.constant 99 : i32
      %d = arith.addi %x0, %c5 : i32
      %q = arith.divsi %c99, %d : i32
      linalg.yield %q : i32""",
        lambda x: 99 // (x + 5),
        "general",
    ),
    pointwise(
        "gather",
        "i -> i j",
        ["30xi32", "9x17xf32"],
        "30x17xf32",
        """%c4 = arith.constant 4 : i32
      %row = arith.addi %x0, %c4 : i32
      %i = arith.index_cast %row : i32 to index
      %j = linalg.index 1 : index
      %v = tensor.extract %a1[%i, %j] : tensor<9x17xf32>
      linalg.yield %v : f32""",
        lambda rows, table: table[rows + 4],
        "general",
    ),
    dynamic_gather(),
    tensor_ops(
        "pad_of_slice",
        {"%a": "9x20xf32"},
        """%s = tensor.extract_slice %a[1, 3] [4, 8] [2, 1] : tensor<9x20xf32> to tensor<4x8xf32>
    %seven = arith.constant 7.0 : f32
    %r = tensor.pad %s low[1, 2] high[0, 3] {
    ^bb0(%i: index, %j: index):
      tensor.yield %seven : f32
    } : tensor<4x8xf32> to tensor<5x13xf32>""",
        {"%r": "5x13xf32"},
        lambda a: np.pad(a[1::2, 3:11], ((1, 0), (2, 3)), constant_values=7),
        ["general"],
    ),
    tensor_ops(
        "reshapes_and_constants",
        {"%a": "2x3xf32", "%s": "f32"},
        f"""%k = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf32>
    %flat = tensor.collapse_shape %a [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
    %scalar = tensor.extract %s[] : tensor<f32>
    %twice = arith.addf %scalar, %scalar : f32
    %splat = tensor.splat %twice : tensor<6xf32>
    %p = arith.mulf %flat, %k : tensor<6xf32>
    %sum = arith.addf %p, %splat : tensor<6xf32>
    %r = tensor.expand_shape %sum [[0, 1]] output_shape [3, 2] : tensor<6xf32> into tensor<3x2xf32>
    {filled("%f", "4xi32", "3")}""",
        {"%r": "3x2xf32", "%a": "2x3xf32", "%f": "4xi32"},
        lambda a, s: ((a.ravel() * np.arange(1, 7) + 2 * s).reshape(3, 2), a, np.full(4, 3)),
        ["elementwise"] * 3,
    ),
    tensor_ops(
        "loop_of_matmuls",
        {"%a": "9x9xi32"},
        f"""%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %power = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %a) -> tensor<9x9xi32> {{
      {filled("%z", "9x9xi32")}
      %m = linalg.matmul ins(%t, %a : tensor<9x9xi32>, tensor<9x9xi32>)
          outs(%z : tensor<9x9xi32>) -> tensor<9x9xi32>
      scf.yield %m : tensor<9x9xi32>
    }}
    %shape = arith.constant dense<[3, 27]> : tensor<2xi32>
    %r = tensor.reshape %power(%shape) : (tensor<9x9xi32>, tensor<2xi32>) -> tensor<3x27xi32>""",
        {"%r": "3x27xi32"},
        lambda a: np.linalg.matrix_power(a, 4).reshape(3, 27),
        ["elementwise"],
    ),
    pointwise(
        "integer_math",
        "i -> i",
        ["50xi32"],
        "50xi32",
        """%three = arith.constant 3 : i32
      %cube = math.ipowi %x0, %three : i32
      %size = math.absi %cube : i32
      %bits = math.ctpop %size : i32
      %s = arith.addi %cube, %bits : i32
      linalg.yield %s : i32""",
        lambda x: x**3 + np.bitwise_count(np.abs(x**3)),
    ),
    dynamic_concat(),
    offset_matmul(0),
    offset_matmul(2),
    offset_matmul(8),
    on_bindings(
        "transpose_in_place",
        [(SQUARE, "read_write", 0, 4)],
        f"""%r = linalg.transpose ins(%t0 : tensor<{SQUARE}>) outs(%t0 : tensor<{SQUARE}>)
        permutation = [1, 0]""",
        [SQUARE],
        np.transpose,
        ["elementwise"] * 2,
    ),
    Case(
        "on_buffers",
        ON_BUFFERS,
        ["20x24xf32", "24x28xf32", "20x28xf32"],
        lambda a, b, c: (a, b, a @ b + 1),
        ["elementwise", "register_tiled"],
    ),
    Case(
        "serial_loop",
        SERIAL_LOOP,
        ["40xi32"],
        lambda a: (np.cumsum(a * a) - a, (a * a).sum()),
        ["elementwise"] * 2,
    ),
]

DEVICE_CASES = [add((1000003,)), add((513, 1027), "f16", dynamic=True)]

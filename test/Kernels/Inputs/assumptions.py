"""Programs that break what some rewrite, upstream's or ours, might take for granted."""

import numpy as np
from case import Case, empty, filled, function, generic


def case(name, arguments, body, result, reference, inputs=None, **more):
    """`body` takes the `arguments` %a, %b... to %r."""
    names = dict(zip(["%a", "%b", "%c"], arguments, strict=False))
    program = function(names, body, {"%r": result})
    return Case(name, program, inputs or arguments, reference, None, **more)


def pad(name, source, widths, types, value):
    return f"""{name} = tensor.pad {source} {widths} {{
      ^bb0({", ".join(f"%i{n}: index" for n in range(types[0].count("x")))}):
        tensor.yield {value} : f32\n}} : tensor<{types[0]}> to tensor<{types[1]}>\n"""


def strided_pad(a):
    result = np.zeros(12)
    result[2:8:2] = a
    return result


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


MULTIPLY_ADD = """%p = arith.mulf %x0, %x1 : f32
  %s = arith.addf %x2, %p : f32
  linalg.yield %s : f32"""
SUM = "%s = arith.addf %x0, %x1 : f32 linalg.yield %s : f32"


def slide(x, w):
    return sum(x[:, k : k + 6] @ w[k] for k in range(3))


def packed(x):
    return np.pad(x, ((0, 3), (0, 1)), constant_values=7).reshape(2, 4, 4, 2).transpose(2, 0, 3, 1)


PACKING = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 4]"
CASES = [
    # Canonicalization adds the padding to the offset, whatever the stride.
    case(
        "strided_insertion_of_a_pad",
        ["3xf32"],
        filled("%z", "12xf32")
        + pad("%p", "%a", "low[1] high[1]", ["3xf32", "5xf32"], "%z_value")
        + "%r = tensor.insert_slice %p into %z[0] [5] [2] : tensor<5xf32> into tensor<12xf32>",
        "12xf32",
        strided_pad,
    ),
    # Its decomposition gives the result the type of the input.
    case(
        "softmax_to_another_type",
        ["?x8xf32"],
        empty("%e", "3x?xf32", "%n").replace("%e =", "%n = arith.constant 8 : index\n%e =")
        + """%r = linalg.softmax dimension(1) ins(%a : tensor<?x8xf32>) outs(%e : tensor<3x?xf32>)
          -> tensor<3x?xf32>""",
        "3x?xf32",
        softmax,
        ["3x8xf32"],
        tolerance=1e-5,
    ),
    # The collapsing of loops needs maps without constants.
    case(
        "img2col_with_a_constant_index",
        ["2x8x4xf32", "3x4x5xf32", "2x1x6x5xf32"],
        "%r = "
        + generic(
            "n w+k c, k c f -> n w f",
            {"%a": "2x8x4xf32", "%b": "3x4x5xf32"},
            {"%c": "2x1x6x5xf32"},
            MULTIPLY_ADD,
            "k c",
        ).replace("-> (n, w, f)", "-> (n, 0, w, f)"),
        "2x1x6x5xf32",
        lambda x, w, c: c + slide(x, w)[:, None],
        before="cg-convert-conv2d-to-img2col",
    ),
    # A result's size is derived from the inputs.
    case(
        "size_of_a_partial_write",
        ["?xf32", "?xf32"],
        "%w = "
        + generic("i -> i", {"%a": "?xf32"}, {"%b": "?xf32"}, SUM).replace("(i)>]", "(i + 1)>]")
        + """\n%c0 = arith.constant 0 : index
          %n = tensor.dim %w, %c0 : tensor<?xf32>\n"""
        + filled("%r", "?xf32", "2.0", "%n"),
        "?xf32",
        lambda a, b: np.full(9, 2),
        ["3xf32", "9xf32"],
    ),
    # A slice starts at the tile's first index, which must be the lowest.
    case(
        "reversal_that_bounds_no_loop",
        ["70xf32", "70xf32"],
        "%r = "
        + generic("69-i -> i", {"%a": "70xf32"}, {"%b": "70xf32"}, SUM).replace("69-", "69 - "),
        "70xf32",
        lambda a, b: a[::-1] + b,
    ),
    *(
        case(
            f"pack_{kind}",
            [source, result],
            f"""%seven = arith.constant 7.0 : f32
              %r = linalg.pack %a padding_value(%seven : f32) {PACKING} into %b
                  : tensor<{source}> -> tensor<{result}>""",
            result,
            lambda x, _: packed(x),
            ["5x7xf32", "4x2x2x4xf32"],
        )
        for kind, source, result in [
            ("static", "5x7xf32", "4x2x2x4xf32"),
            ("dynamic", "?x?xf32", "?x?x2x4xf32"),
            ("to_static", "?x?xf32", "4x2x2x4xf32"),
            ("to_dynamic", "5x7xf32", "?x?x2x4xf32"),
        ]
    ),
    *(
        case(
            f"unpack_{kind}",
            [source, result],
            f"%r = linalg.unpack %a {PACKING} into %b : tensor<{source}> -> tensor<{result}>",
            result,
            lambda x, _: x.transpose(1, 3, 0, 2).reshape(8, 8)[:5, :7],
            ["4x2x2x4xf32", "5x7xf32"],
        )
        for kind, source, result in [
            ("static", "4x2x2x4xf32", "5x7xf32"),
            ("dynamic", "?x?x2x4xf32", "?x?xf32"),
            ("to_static", "?x?x2x4xf32", "5x7xf32"),
            ("to_dynamic", "4x2x2x4xf32", "?x?xf32"),
        ]
    ),
    # With one tile, packing is taken for padding, which transposes nothing.
    case(
        "pack_into_one_tile",
        ["3x2xf32", "1x1x2x4xf32"],
        f"""%seven = arith.constant 7.0 : f32
          %r = linalg.pack %a padding_value(%seven : f32) {PACKING} into %b
              : tensor<3x2xf32> -> tensor<1x1x2x4xf32>""",
        "1x1x2x4xf32",
        lambda x, _: np.pad(x, ((0, 1), (0, 0)), constant_values=7).T[None, None],
    ),
    case(
        "unpack_from_one_tile",
        ["1x1x4x4xf32", "3x3xf32"],
        """%r = linalg.unpack %a inner_dims_pos = [1, 0] inner_tiles = [4, 4] into %b
              : tensor<1x1x4x4xf32> -> tensor<3x3xf32>""",
        "3x3xf32",
        lambda x, _: x[0, 0].T[:3, :3],
    ),
    case(
        "pack_into_one_square_tile",
        ["3x3xf32", "1x1x4x4xf32"],
        """%seven = arith.constant 7.0 : f32
          %r = linalg.pack %a padding_value(%seven : f32) inner_dims_pos = [1, 0]
              inner_tiles = [4, 4] into %b : tensor<3x3xf32> -> tensor<1x1x4x4xf32>""",
        "1x1x4x4xf32",
        lambda x, _: np.pad(x, ((0, 1), (0, 1)), constant_values=7).T[None, None],
    ),
    case(
        "unpack_beside_whole_dimensions",
        ["3x1x4xf32", "3x3xf32"],
        """%r = linalg.unpack %a outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [4]
              into %b : tensor<3x1x4xf32> -> tensor<3x3xf32>""",
        "3x3xf32",
        lambda x, _: x[:, 0].T[:3],
    ),
    case(
        "select_by_a_scalar",
        ["i1", "5xf32", "5xf32"],
        """%flag = tensor.extract %a[] : tensor<i1>
          %r = arith.select %flag, %b, %c : tensor<5xf32>""",
        "5xf32",
        lambda a, b, c: b if a else c,
    ),
    case(
        "branch_that_only_chooses",
        ["i1", "5xf32", "5xf32"],
        """%flag = tensor.extract %a[] : tensor<i1>
          %r = scf.if %flag -> tensor<5xf32> { scf.yield %b : tensor<5xf32> }
               else { scf.yield %c : tensor<5xf32> }""",
        "5xf32",
        lambda a, b, c: b if a else c,
    ),
    # TOSA's conversion starts the search from the least finite number.
    case(
        "argmax_of_the_least_number",
        ["1x2xf32"],
        "%r = tosa.argmax %a {axis = 1 : i32} : (tensor<1x2xf32>) -> tensor<1xi32>",
        "1xi32",
        lambda a: a.argmax(1),
        [np.array([[-np.inf, np.finfo(np.float32).min]], np.float32)],
    ),
    # A transposition in place reads what it has overwritten.
    case(
        "transposition_onto_itself",
        ["9x9xf32"],
        """%c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c3 = arith.constant 3 : index
          %r = scf.for %k = %c0 to %c3 step %c1 iter_args(%h = %a) -> tensor<9x9xf32> {
            %t = linalg.transpose ins(%h : tensor<9x9xf32>) outs(%h : tensor<9x9xf32>)
                permutation = [1, 0]
            scf.yield %t : tensor<9x9xf32>\n}""",
        "9x9xf32",
        np.transpose,
    ),
    case(
        "shift_onto_itself",
        ["900xf32"],
        """%twice = arith.addf %a, %a : tensor<900xf32>
          %part = tensor.extract_slice %twice[0] [899] [1] : tensor<900xf32> to tensor<899xf32>
          %r = tensor.insert_slice %part into %twice[1] [899] [1]
              : tensor<899xf32> into tensor<900xf32>""",
        "900xf32",
        lambda a: 2 * np.append(a[0], a[:-1]),
    ),
    # The zeros that pad a tile of k would meet an infinity.
    case(
        "product_with_an_infinite_fill",
        ["33x19xf32", "33x35xf32"],
        filled("%f", "19x35xf32", "0x7F800000")
        + """%one = arith.constant dense<5.0> : tensor<33x19xf32>
          %positive = arith.addf %a, %one : tensor<33x19xf32>
          %r = linalg.matmul ins(%positive, %f : tensor<33x19xf32>, tensor<19x35xf32>)
              outs(%b : tensor<33x35xf32>) -> tensor<33x35xf32>""",
        "33x35xf32",
        lambda a, b: b + np.inf,
    ),
    # Loops of size 1 go, with the indices that count them.
    case(
        "unit_loop_in_a_dynamic_operand",
        ["1x6xf32", "?x6xf32"],
        "%p = "
        + generic("i j -> i j", {"%a": "1x6xf32"}, {"%b": "?x6xf32"}, SUM)
        + "\n%r = arith.mulf %p, %p : tensor<?x6xf32>",
        "?x6xf32",
        lambda a, b: (a + b) ** 2,
        ["1x6xf32", "1x6xf32"],
    ),
    case(
        "reshapes_that_only_seem_inverse",
        ["?x?xf32"],
        """%c2 = arith.constant 2 : index
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %m = tensor.dim %a, %c0 : tensor<?x?xf32>
          %n = tensor.dim %a, %c1 : tensor<?x?xf32>
          %twice = arith.addf %a, %a : tensor<?x?xf32>
          %flat = tensor.collapse_shape %twice [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
          %wide = tensor.expand_shape %flat [[0, 1]] output_shape [%n, %m]
              : tensor<?xf32> into tensor<?x?xf32>
          %r = arith.mulf %wide, %wide : tensor<?x?xf32>""",
        "?x?xf32",
        lambda a: 4 * a.reshape(5, 3) ** 2,
        ["3x5xf32"],
    ),
    case(
        "pad_of_a_slice_of_a_pad",
        ["6x6xf32"],
        """%v = arith.constant 7.0 : f32
          %s = tensor.extract_slice %a[1, 0] [3, 6] [1, 1] : tensor<6x6xf32> to tensor<3x6xf32>\n"""
        + pad("%p", "%s", "low[0, 0] high[1, 0]", ["3x6xf32", "4x6xf32"], "%v")
        + "%t = tensor.extract_slice %p[0, 1] [4, 3] [1, 1] : tensor<4x6xf32> to tensor<4x3xf32>\n"
        + pad("%r", "%t", "low[0, 0] high[0, 1]", ["4x3xf32", "4x4xf32"], "%v"),
        "4x4xf32",
        lambda a: np.pad(a[1:4, 1:4], ((0, 1), (0, 1)), constant_values=7),
    ),
]


def per_element(name, body, reference, first, second):
    """`body` takes the i32 values %x0 and %x1 to %v."""
    type = f"{len(first)}xi32"
    op = generic(
        "i, i -> i", {"%a": type, "%b": type}, {"%e": type}, f"{body} linalg.yield %v : i32"
    )
    inputs = [np.array(first, np.int32), np.array(second, np.int32)]
    text = f"""%zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      {empty("%e", type)} %r = {op}"""
    return case(name, [type, type], text, type, np.vectorize(reference), inputs)


def affine(name, expression, reference):
    body = f"""%i = arith.index_cast %x0 : i32 to index
      %j = arith.index_cast %x1 : i32 to index
      %k = affine.apply affine_map<(i)[j] -> ({expression})>(%i)[%j]
      %v = arith.index_cast %k : index to i32"""
    return per_element(name, body, reference, [-7, -6, 0, 6, 7, -1], [3, 3, 5, 3, 2, 9])


def in_idle_loop(name, division, reference):
    """`division` takes %i and %j to %k, in a loop of %j iterations."""
    body = f"""%i = arith.index_cast %x0 : i32 to index
      %j = arith.index_cast %x1 : i32 to index
      %v = scf.for %step = %zero to %x1 step %one iter_args(%n = %zero) -> i32 : i32 {{
        {division}
        %term = arith.index_cast %k : index to i32
        %scaled = arith.muli %n, %step : i32
        %next = arith.addi %scaled, %term : i32
        scf.yield %next : i32 }}"""
    return per_element(name, body, lambda i, j: j and j * reference(i, j), [7, 7, 7], [0, 1, 2])


LEAST, MOST = -(2**31), 2**31 - 1
EDGES = [LEAST, LEAST, LEAST, MOST, MOST, 0, -7, 7], [1, 2, MOST, -1, LEAST, -3, -2, LEAST]
CASES += [
    per_element(
        "unsigned_loop",
        """%v = scf.for unsigned %i = %x0 to %x1 step %one iter_args(%n = %zero) -> i32 : i32 {
          %square = arith.muli %i, %i : i32
          %next = arith.addi %n, %square : i32
          scf.yield %next : i32 }""",
        lambda a, b: sum(i * i for i in range(int(a) % 2**32, int(b) % 2**32)) % 2**32,
        [MOST - 1, -1, 2],
        [LEAST + 1, 3, 5],
    ),
    # The remainder is invariant, but its divisor is 0 where the loop does not run.
    per_element(
        "remainder_in_a_loop",
        """%v = scf.for %i = %zero to %x1 step %one iter_args(%n = %zero) -> i32 : i32 {
          %rest = arith.remsi %x0, %x1 : i32
          %scaled = arith.muli %n, %i : i32
          %next = arith.addi %scaled, %rest : i32
          scf.yield %next : i32 }""",
        lambda a, b: [0, 0, 2 * (a % 2)][b],
        [7, 7, 7],
        [0, 1, 2],
    ),
    in_idle_loop(
        "affine_divisions_in_a_loop",
        "%k = affine.apply affine_map<()[i, j] -> (i mod j + i ceildiv (j * 2))>()[%i, %j]",
        lambda i, j: i % j - (-i // (j * 2)),
    ),
    in_idle_loop(
        "affine_minimum_in_a_loop",
        "%k = affine.min affine_map<()[i, j] -> (i floordiv j, 5)>()[%i, %j]",
        lambda i, j: min(i // j, 5),
    ),
    in_idle_loop(
        "delinearization_in_a_loop",
        "%k, %rest = affine.delinearize_index %i into (%j) : index, index",
        lambda i, j: i // j,
    ),
    per_element(
        "ceiling_division",
        "%v = arith.ceildivsi %x0, %x1 : i32",
        lambda a, b: -(-int(a) // int(b)),
        *EDGES,
    ),
    per_element(
        "floor_division",
        "%v = arith.floordivsi %x0, %x1 : i32",
        lambda a, b: int(a) // int(b),
        *EDGES,
    ),
    affine("affine_floor", "i floordiv j + i floordiv 4", lambda i, j: i // j + i // 4),
    affine("affine_ceiling", "i ceildiv j + i ceildiv 4", lambda i, j: -(-i // j) - (-i // 4)),
    affine("affine_modulo", "i mod j + i mod 4 * 10", lambda i, j: i % j + i % 4 * 10),
    # The stride of a collapsed group is not that of a last dimension of size 1.
    case(
        "collapse_of_a_column",
        ["?x?xf32"],
        """%c0 = arith.constant 0 : index
          %n = tensor.dim %a, %c0 : tensor<?x?xf32>
          %column = tensor.extract_slice %a[0, 2] [%n, 1] [1, 1]
              : tensor<?x?xf32> to tensor<?x1xf32>
          %flat = tensor.collapse_shape %column [[0, 1]] : tensor<?x1xf32> into tensor<?xf32>
          %r = math.absf %flat : tensor<?xf32>""",
        "?xf32",
        lambda a: abs(a[:, 2]),
        ["9x5xf32"],
    ),
    case(
        "collapse_of_a_static_column",
        ["9x5xf32"],
        """%column = tensor.extract_slice %a[0, 2] [9, 1] [1, 1]
              : tensor<9x5xf32> to tensor<9x1xf32>
          %r = tensor.collapse_shape %column [[0, 1]] : tensor<9x1xf32> into tensor<9xf32>""",
        "9xf32",
        lambda a: a[:, 2],
    ),
    case(
        "collapse_of_a_row_with_a_step",
        ["9x6xf32"],
        """%row = tensor.extract_slice %a[4, 0] [1, 3] [1, 2] : tensor<9x6xf32> to tensor<1x3xf32>
          %r = tensor.collapse_shape %row [[0, 1]] : tensor<1x3xf32> into tensor<3xf32>""",
        "3xf32",
        lambda a: a[4, ::2],
    ),
    case(
        "parallel_loop_that_writes_some_rows",
        ["4xf32", "6x4xf32"],
        """%r = scf.forall (%i) = (1) to (6) step (2) shared_outs(%o = %b) -> tensor<6x4xf32> {
            %old = tensor.extract_slice %b[0, 0] [1, 4] [1, 1] : tensor<6x4xf32> to tensor<4xf32>
            %sum = arith.addf %a, %old : tensor<4xf32>
            scf.forall.in_parallel {
              tensor.parallel_insert_slice %sum into %o[%i, 0] [1, 4] [1, 1]
                  : tensor<4xf32> into tensor<6x4xf32> }\n}""",
        "6x4xf32",
        lambda a, b: np.where(np.arange(6)[:, None] % 2, a + b[0], b),
    ),
    case(
        "outputs_that_swap",
        ["7xf32", "7xf32"],
        "%w:2 = "
        + generic("-> i, i", {}, {"%a": "7xf32", "%b": "7xf32"}, "linalg.yield %x1, %x0 : f32, f32")
        + "\n%r = arith.subf %w#0, %w#1 : tensor<7xf32>",
        "7xf32",
        lambda a, b: b - a,
    ),
    case(
        "strided_slice_between_pads",
        ["6xf32"],
        "%v = arith.constant 7.0 : f32\n"
        + pad("%p", "%a", "low[2] high[0]", ["6xf32", "8xf32"], "%v")
        + "%s = tensor.extract_slice %p[1] [3] [2] : tensor<8xf32> to tensor<3xf32>\n"
        + pad("%r", "%s", "low[1] high[1]", ["3xf32", "5xf32"], "%v"),
        "5xf32",
        lambda a: np.array([7, 7, a[1], a[3], 7]),
    ),
]
DEVICE_CASES = []

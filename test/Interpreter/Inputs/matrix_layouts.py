"""Checks the matrix instructions against NumPy.

The vendors' layouts are stated here from a lane's element to its place in the matrix, shape by
shape; the interpreter has one formula a vendor, in the other direction.
"""

import numpy as np
from harness import interpret, require_equal

rng = np.random.default_rng(0)
DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i4": "i1", "i8": "i1", "i32": "i4"}


def run_lanes(op, fragments, shapes, elements):
    """Runs `op` on each lane's %a, %b and %c. `shapes` are those of its operand types."""
    lanes = len(fragments[0])
    arguments, body, types = [], [], []
    for name, fragment, shape, element in zip("abc", fragments, shapes, elements, strict=True):
        count = fragment.shape[1]
        memref, flat = f"memref<{lanes}x{count}x{element}>", f"vector<{count}x{element}>"
        types.append(f"vector<{shape}x{element}>" if shape else element)
        arguments.append(f"%{name}s: {memref}")
        body.append(f"%{name}0 = vector.load %{name}s[%lane, %zero] : {memref}, {flat}")
        cast = f"vector.shape_cast %{name}0 : {flat} to {types[-1]}"
        scalar = f"vector.extract %{name}0[0] : {element} from {flat}"
        body.append(f"%{name} = {cast if shape else scalar}")
    back = "vector.shape_cast" if shapes[2] else "vector.broadcast"
    ir = f"""
    func.func @main({", ".join(arguments)}) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %lanes = arith.constant {lanes} : index
      gpu.launch blocks(%x, %y, %z) in (%gx = %one, %gy = %one, %gz = %one)
                 threads(%lane, %ty, %tz) in (%sx = %lanes, %sy = %one, %sz = %one) {{
        {" ".join(body)}
        %d = {op.format(*types)}
        %flat = {back} %d : {types[2]} to {flat}
        vector.store %flat, %cs[%lane, %zero] : {memref}, {flat}
        gpu.terminator
      }}
      return
    }}"""
    arrays = [f.astype(DTYPES.get(e, "f4")) for f, e in zip(fragments, elements, strict=True)]
    return interpret(ir, arrays, 3)[2]


def deal(matrix, lanes, place):
    count = matrix.size // lanes
    return np.array([[matrix[place(lane, i)] for i in range(count)] for lane in range(lanes)])


def matrices(*shapes):
    return [rng.integers(-4, 5, shape) for shape in shapes]


# (m, n, k), the types of A and C, and from group g, thread t and element i the places in A and B.
MMA = [
    (
        (16, 8, 16),
        "f16",
        "f32",
        lambda g, t, i: (g + 8 * (i in (2, 3, 6, 7)), 2 * t + i % 2 + 8 * (i >= 4)),
        lambda g, t, i: (2 * t + i % 2 + 8 * (i >= 2), g),
    ),
    (
        (16, 8, 8),
        "f16",
        "f16",
        lambda g, t, i: (g + 8 * (i >= 2), 2 * t + i % 2),
        lambda g, t, i: (2 * t + i, g),
    ),
    (
        (16, 8, 8),
        "bf16",
        "f32",
        lambda g, t, i: (g + 8 * (i >= 2), 2 * t + i % 2),
        lambda g, t, i: (2 * t + i, g),
    ),
    (
        (16, 8, 8),
        "f32",
        "f32",
        lambda g, t, i: (g + 8 * (i % 2), t + 4 * (i >= 2)),
        lambda g, t, i: (t + 4 * i, g),
    ),
    (
        (16, 8, 32),
        "i8",
        "i32",
        lambda g, t, i: (g + 8 * (i // 4 % 2), 4 * t + i % 4 + 16 * (i >= 8)),
        lambda g, t, i: (4 * t + i % 4 + 16 * (i >= 4), g),
    ),
    (
        (16, 8, 32),
        "i4",
        "i32",
        lambda g, t, i: (g + 8 * (i >= 8), 8 * t + i % 8),
        lambda g, t, i: (8 * t + i, g),
    ),
    ((8, 8, 4), "f64", "f64", lambda g, t, i: (g, t), lambda g, t, i: (t, g)),
]


def check_mma(shape, factor, total, place_a, place_b):
    m, n, k = shape
    a, b, c = matrices((m, k), (k, n), (m, n))

    def deal_warp(matrix, place):
        return deal(matrix, 32, lambda lane, i: place(lane // 4, lane % 4, i))

    def place_c(g, t, i):
        return g + 8 * (i >= 2), 2 * t + i % 2

    fragments = [deal_warp(a, place_a), deal_warp(b, place_b), deal_warp(c, place_c)]
    packed = max(32 // int(factor.lstrip("ibf")), 1)
    shapes = [f"{f.shape[1] // e}x{e}" for f, e in zip(fragments, [packed, packed, 2], strict=True)]
    attributes = f"mmaShape = {list(shape)}" + ", tf32Enabled" * (factor == "f32")
    op = "nvgpu.mma.sync(%a, %b, %c) {{" + attributes + "}} : ({0}, {1}, {2}) -> {2}"
    actual = run_lanes(op, fragments, shapes, [factor, factor, total])
    require_equal(f"mma.sync {m}x{n}x{k} {factor}", actual, deal_warp(a @ b + c, place_c))


def place_32x32(lane, i):
    return i // 16, 8 * (i // 4 % 4) + 4 * (lane // 32) + i % 4, lane % 32


def place_16x16(lane, i):
    return 0, 4 * (lane // 16) + i, lane % 16


# (blocks, m, k), the types of A and C, and from lane and element the (block, row, k) in A and the
# (block, row, column) in C. B is laid out as A is, transposed.
MFMA = [
    ((1, 16, 16), "f16", "f32", lambda lane, i: (0, lane % 16, 4 * (lane // 16) + i), place_16x16),
    ((1, 32, 8), "bf16", "f32", lambda lane, i: (0, lane % 32, 4 * (lane // 32) + i), place_32x32),
    ((1, 16, 32), "i8", "i32", lambda lane, i: (0, lane % 16, 8 * (lane // 16) + i), place_16x16),
    (
        (1, 32, 16),
        "f8E4M3FNUZ",
        "f32",
        lambda lane, i: (0, lane % 32, 8 * (lane // 32) + i),
        place_32x32,
    ),
    ((1, 16, 4), "f32", "f32", lambda lane, i: (0, lane % 16, lane // 16), place_16x16),
    ((2, 32, 1), "f32", "f32", lambda lane, i: (lane // 32, lane % 32, 0), place_32x32),
    (
        (4, 16, 4),
        "f16",
        "f32",
        lambda lane, i: (lane // 16, lane % 16, i),
        lambda lane, i: (i // 4, 4 * (lane // 16) + i % 4, lane % 16),
    ),
    (
        (16, 4, 4),
        "f16",
        "f32",
        lambda lane, i: (lane // 4, lane % 4, i),
        lambda lane, i: (lane // 4, i, lane % 4),
    ),
    (
        (1, 16, 4),
        "f64",
        "f64",
        lambda lane, i: (0, lane % 16, lane // 16),
        lambda lane, i: (0, 4 * i + lane // 16, lane % 16),
    ),
    (
        (4, 4, 4),
        "f64",
        "f64",
        lambda lane, i: (lane // 4 % 4, lane % 4, lane // 16),
        lambda lane, i: (lane // 4 % 4, lane // 16, lane % 4),
    ),
]


def check_mfma(shape, factor, total, place_a, place_c, broadcast=False):
    blocks, m, k = shape
    a, b, c = matrices((blocks, m, k), (blocks, m, k), (blocks, m, m))
    fragments = [deal(a, 64, place_a), deal(b, 64, place_a), deal(c, 64, place_c)]
    shapes = [f.shape[1] if f.shape[1] > 1 else None for f in fragments]
    attributes, pattern = f"blocks = {blocks} : i32", "none"
    if broadcast:
        attributes, pattern = f"{attributes}, cbsz = 1 : i32, abid = 1 : i32", "bcast_first_32"
        a, b = a[[1, 1]], b[[0, 0]]
    op = f"amdgpu.mfma {m}x{m}x{k} %a * %b + %c {{{{{attributes}}}}} blgp = {pattern}"
    actual = run_lanes(op + " : {0}, {1}, {2}", fragments, shapes, [factor, factor, total])
    expected = deal(a @ b.transpose(0, 2, 1) + c, 64, place_c)
    require_equal(f"mfma {m}x{m}x{k} {factor} {pattern}", actual, expected)


def check_ldmatrix(tiles, transpose):
    shared = "memref<32x8xf16, 3>"
    vector = f"vector<{tiles}x2xf16>"
    result = f"memref<32x{tiles}x2xf16>"
    ir = f"""
    func.func @main(%rows: memref<32x8xf16>, %out: {result}) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %lanes = arith.constant 32 : index
      gpu.launch blocks(%x, %y, %z) in (%gx = %one, %gy = %one, %gz = %one)
                 threads(%lane, %ty, %tz) in (%sx = %lanes, %sy = %one, %sz = %one) {{
        %shared = memref.alloc() : {shared}
        %row = vector.load %rows[%lane, %zero] : memref<32x8xf16>, vector<8xf16>
        vector.store %row, %shared[%lane, %zero] : {shared}, vector<8xf16>
        gpu.barrier
        %mirror = affine.apply affine_map<(lane) -> (31 - lane)>(%lane)
        %tiles = nvgpu.ldmatrix %shared[%mirror, %zero]
            {{numTiles = {tiles} : i32, transpose = {str(transpose).lower()}}}
            : {shared} -> {vector}
        vector.store %tiles, %out[%lane, %zero, %zero] : {result}, {vector}
        gpu.terminator
      }}
      return
    }}"""
    rows = np.arange(256, dtype="f2").reshape(32, 8)
    actual = interpret(ir, [rows, np.zeros((32, tiles, 2), "f2")], 2)[1]
    named = rows[::-1].reshape(4, 8, 8)[:tiles]
    expected = (named.transpose(0, 2, 1) if transpose else named).reshape(tiles, 32, 2)
    require_equal(f"ldmatrix x{tiles} {transpose=}", actual, expected.transpose(1, 0, 2))


for case in MMA:
    check_mma(*case)
for case in MFMA:
    check_mfma(*case)
check_mfma(*MFMA[5], broadcast=True)
for case in [(1, False), (4, False), (2, True), (4, True)]:
    check_ldmatrix(*case)

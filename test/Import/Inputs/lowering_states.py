"""Checks `inner_tiled`, and the files in the given folder, against NumPy."""

import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "Interpreter" / "Inputs"))
from harness import interpret, require_equal

rng = np.random.default_rng(0)


def get_type(array):
    return f"tensor<{'x'.join(map(str, array.shape))}xf{8 * array.itemsize}>"


def multiply(kind, operands, more=""):
    """Each operand is a list of tiles: the factors' along K, and one for the sum."""
    return f"""iree_codegen.inner_tiled ins(%a, %b) outs(%c) {{{more}
        indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
        kind = #iree_gpu.{kind}}} : {get_type(operands[0])}, {get_type(operands[1])}
        into {get_type(operands[2])}"""


def make_matrices(m, n, k):
    a, b = rng.integers(-4, 5, (2, m, k)), rng.integers(-4, 5, (2, k, n))
    c = rng.integers(-4, 5, (m, n))
    return a.astype("f2"), b.astype("f2"), c.astype("f4"), c + (a @ b).sum(0)


def check_whole_tiles():
    a, b, c, expected = make_matrices(16, 8, 16)
    operands = [a, b.reshape(2, 2, 8, 8).transpose(0, 3, 1, 2).copy(), c.T.copy()]
    orders = "permutations = [array<i64: 0, 1>, array<i64: 2, 0, 1>, array<i64: 1, 0>],"
    types = [get_type(each) for each in operands]
    ir = f"""func.func @f(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) -> {types[2]} {{
      %d = {multiply("mma_layout<NV_MMA_SYNC_F32_16x8x16_F16>", operands, orders)}
      return %d : {types[2]}
    }}"""
    require_equal("inner_tiled of whole tiles", interpret(ir, operands, 1)[0], expected.T)


# IREE's layouts: for the rows and then the columns of a matrix, how many outer parts there are,
# how many lanes along it, how far those lie apart, and how many elements each has in a part.
def spread(count, lanes, stride, outer=1):
    return outer, lanes, stride, count


ACROSS = spread(1, 16, 1)
LAYOUTS = [
    ("mma_layout<MFMA_F32_16x16x16_F16>", 64, ACROSS, spread(4, 4, 16), (spread(4, 4, 16), ACROSS)),
    (
        "virtual_mma_layout<VMFMA_F32_16x16x32_F16, col_major = true>",
        64,
        ACROSS,
        spread(8, 4, 16),
        (ACROSS, spread(4, 4, 16)),
    ),
    (
        "mma_layout<WMMAR3_F32_16x16x16_F16>",
        32,
        ACROSS,
        spread(16, 1, 1),
        (spread(1, 2, 16, outer=8), ACROSS),
    ),
    (
        "mma_layout<WMMAR4_F32_16x16x16_F16>",
        32,
        ACROSS,
        spread(8, 2, 16),
        (spread(8, 2, 16), ACROSS),
    ),
    (
        "mma_layout<NV_MMA_SYNC_F32_16x8x16_F16>",
        32,
        spread(1, 8, 4, outer=2),
        spread(2, 4, 1, outer=2),
        (spread(1, 8, 4, outer=2), spread(2, 4, 1)),
    ),
    (
        "virtual_mma_layout<VDMFMA_F32_8x16x64x2_F16>",
        64,
        spread(1, 8, 2),
        spread(16, 4, 16),
        (spread(2, 4, 16), ACROSS),
    ),
]


def deal(matrices, lanes, rows, columns):
    def get_places(lane, outer, threads, stride, count):
        start = lane // stride % threads * count
        return [part * threads * count + start + i for part in range(outer) for i in range(count)]

    return np.array(
        [
            matrices[..., get_places(lane, *rows), :][..., get_places(lane, *columns)]
            for lane in range(lanes)
        ]
    )


def check_lanes(kind, lanes, rows, inner, result):
    m, n, k = (outer * threads * count for outer, threads, _, count in (*result, inner))
    a, b, c, expected = make_matrices(m, n, k)
    columns = spread(1, n, 4 if n == 8 else 1)
    parts = [deal(a, lanes, rows, inner), deal(b, lanes, inner, columns), deal(c, lanes, *result)]
    if "VDMFMA" in kind:
        parts[0] = np.array([part[..., 8 * (i % 2) :][..., :8] for i, part in enumerate(parts[0])])
    slices = {}
    for name, whole in zip("abc", parts, strict=True):
        offsets = ", ".join(["%lane"] + ["0"] * (whole.ndim - 1))
        slices[name] = f"[{offsets}] {[1, *whole.shape[1:]]} {[1] * whole.ndim}"
    reads = "\n".join(
        f"%{name} = tensor.extract_slice %{name}s{slices[name]}"
        f" : {get_type(whole)} to {get_type(whole[0])}"
        for name, whole in zip("abc", parts, strict=True)
    )
    types = [get_type(each) for each in parts]
    ir = f"""func.func @f(%as: {types[0]}, %bs: {types[1]}, %cs: {types[2]}) -> {types[2]} {{
      %r = scf.forall (%lane) in ({lanes}) shared_outs(%out = %cs) -> {types[2]} {{
        {reads}
        %d = {multiply(kind, [each[0] for each in parts])}
        scf.forall.in_parallel {{
          tensor.parallel_insert_slice %d into %out{slices["c"]}
              : {get_type(parts[2][0])} into {types[2]}
        }}
      }} {{mapping = [#iree_gpu.lane_id<0>]}}
      return %r : {types[2]}
    }}"""
    actual = interpret(ir, [np.ascontiguousarray(each) for each in parts], 1)[0]
    require_equal(f"inner_tiled {kind}", actual, deal(expected, lanes, *result))


check_whole_tiles()
for layout in LAYOUTS:
    check_lanes(*layout)

x = rng.uniform(1, 2, 12).astype("f4")
packed = np.array([[0x21, 0x43], [0x65, 0x7F]], "i1")
for name, inputs, expected, *flags in [
    ("program", [x[:2]], [(2 * x[:2] + np.float32([10, 20]))[:, None]]),
    ("bitcast", [packed], [packed.view("<i2").ravel(), [1, 2, 3, 4, 5, 6, 15, 7]]),
    ("shared-tensor", [x[:4], x[7:]], [[x[7], *x[3::-1]]]),
    (
        "gather",
        [x.reshape(4, 3), np.array([3, 1]), np.array([False, True])],
        [[[-1, x[11]], [-1, x[5]]]],
    ),
    ("half-distributed", [x[:3], x[:6].reshape(2, 3)], [[x[:3] + 1] * 2]),
    ("past-the-end", [x[:6], x[:8]], [np.pad(x[:6], (0, 2))]),
    ("llvm", [x[:4], x[4:8]], [[*x[:3], 0]], "--constants=12"),
]:
    outputs = interpret(
        Path(sys.argv[1], f"{name}.mlir").read_text(), inputs, len(expected), *flags
    )
    require_equal(f"{name}.mlir", np.concatenate(outputs), np.concatenate(expected))

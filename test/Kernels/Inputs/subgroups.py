"""Subgroup ops of each kind and type, in full and partial subgroups, and with inactive lanes."""

import numpy as np
from case import Case
from lanes import (
    BRANCHES,
    exchanges,
    first_lane,
    folds_of,
    reduction,
    shuffle,
    specific_lane,
    workgroup_reduction,
)

CLUSTERS = [(None, 1), (2, 1), (4, 1), (4, 2), (2, 4), (8, 1)]
SHUFFLES = [("xor", 5, 8), ("xor", 9, 8), ("up", 2, 8), ("down", 1, 5), ("idx", 2, 3)]


def kinds(element, block, length=0):
    rows = [(reduction(kind), each) for kind in folds_of(element) for each in ([], ["else"])]
    if not length:
        rows += [(workgroup_reduction(kind), []) for kind in folds_of(element)]
    return exchanges(f"kinds_{element}_{length}_{block[0]}", 0, element, block, rows, length)


def clusters(block):
    rows = [
        (reduction("add", *cluster, is_uniform=not branches), branches)
        for cluster in CLUSTERS
        for branches in ([], ["if"])
    ]
    return exchanges(f"clusters_{block[0]}x{block[1]}", 1, "i32", block, rows)


def wide_clusters():
    rows = [
        (reduction("add", *cluster), branches)
        for cluster in [(16, 2), (2, 16), (32, 1), (8, 4)]
        for branches in ([], ["if"])
    ]
    case = exchanges("wide_clusters", 2, "i32", (128, 1), rows)
    case.not_for = ["generic", "lavapipe"]
    return case


def branches():
    nests = [[], *([name] for name in BRANCHES), ["for", "else"], ["if", "while"], ["late", "for"]]
    rows = [(exchange, nest) for exchange in (reduction("add"), first_lane()) for nest in nests]
    return exchanges("branches", 3, "i32", (70, 1), rows)


def moves(element, length=0):
    rows = [shuffle(*each) for each in SHUFFLES] + [shuffle("rotate", 3, 8), specific_lane(5)]
    rows = [*((row, []) for row in rows), (first_lane(), ["else"])]
    return exchanges(f"moves_{element}_{length}", 4, element, (72, 1), rows, length)


def sized_by_input(threads):
    """The size of the workgroup is not known to the compiler."""
    program = """func.func @main(%x: memref<?x4xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = memref.dim %x, %c0 : memref<?x4xi32>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
      %v = memref.load %x[%tx, %c0] : memref<?x4xi32>
      %sum = gpu.subgroup_reduce add %v uniform : (i32) -> i32
      %total = gpu.all_reduce add %v uniform {} : (i32) -> i32
      %id = gpu.subgroup_id : index
      %count = gpu.num_subgroups : index
      %narrow_id = arith.index_cast %id : index to i32
      %narrow_count = arith.index_cast %count : index to i32
      %all = vector.from_elements %sum, %total, %narrow_id, %narrow_count : vector<4xi32>
      vector.store %all, %x[%tx, %c0] : memref<?x4xi32>, vector<4xi32>
      gpu.terminator
    }
    return\n}"""

    def reference(x, lanes):
        ids = np.arange(threads) // lanes
        columns = np.bincount(ids, x[:, 0])[ids], x[:, 0].sum(), ids, ids[-1] + 1
        return np.column_stack(np.broadcast_arrays(*columns))

    # Vulkan needs a constant size.
    vulkan = ["generic", "lavapipe", "nvidia", "rdna2"]
    inputs = [f"{threads}x4xi32"]
    return Case(
        f"sized_{threads}", program, inputs, reference, None, not_for=vulkan, takes_lanes=True
    )


CASES = [
    kinds("i32", (64, 1)),
    kinds("i8", (37, 1)),
    kinds("i64", (70, 1)),
    kinds("i16", (64, 1), 3),
    kinds("f32", (37, 1)),
    kinds("f16", (64, 1)),
    kinds("bf16", (5, 1)),
    kinds("f64", (37, 1)),
    kinds("f16", (37, 1), 4),
    *map(clusters, [(128, 1), (1, 1), (13, 3), (16, 4)]),
    wide_clusters(),
    branches(),
    *map(sized_by_input, [64, 75]),
    *map(moves, ["i32", "f32", "i8", "f16", "i64", "f64"]),
    moves("f16", 2),
    exchanges("pairs", 5, "i32", (16, 1), [(shuffle("xor", 1, 2), [])]),
]
DEVICE_CASES = []

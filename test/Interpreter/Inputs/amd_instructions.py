"""Checks AMD's instructions against NumPy: as amdgpu ops, as what upstream lowers those to, and as
intrinsics. The expected values follow the ISA manuals."""

import subprocess

import numpy as np
from harness import interpret, require_equal

rng = np.random.default_rng(0)
DTYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i4": "i1", "i8": "i1", "i32": "i4"}


def launch(arguments, lanes, body, chip):
    return f"""
    memref.global "private" @lds : memref<256xi32, 3>
    func.func @main({arguments}) attributes {{arch = "{chip}"}} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %lanes = arith.constant {lanes} : index
      gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%lane, %ty, %tz) in (%sx = %lanes, %sy = %c1, %sz = %c1) {{
        {body}
        gpu.terminator
      }}
      return
    }}"""


def get_flags(chip, lanes, lowered):
    lowering = ["-p", f"convert-amdgpu-to-rocdl{{chipset={chip}}}"]
    return [f"--subgroup-size={lanes}", *lowering * lowered]


# Each case makes an i32 %r in each lane. %v is 100 more than the lane's number, and %old is -1.
LANE = np.arange(64)
PLACE, ROW = LANE % 16, LANE // 16


def read(source, valid=True, otherwise=-1):
    return np.where(valid, 100 + source, otherwise)


def dpp(mode, attributes=""):
    return f"%r = amdgpu.dpp %old %v {mode} {{{attributes}}} : i32"


def call(name, operands, result="%r", result_type="i32"):
    types = ", ".join("i1" if each in ("%true", "%false") else "i32" for each in operands.split())
    values = ", ".join(operands.split())
    return (
        f'{result} = llvm.call_intrinsic "llvm.amdgcn.{name}"({values})'
        f" : ({types}) -> {result_type}\n"
    )


def swap(length, member):
    pair = "!llvm.struct<(i32, i32)>"
    return (
        call(f"permlane{length}.swap", "%id %v %false %false", "%p", pair)
        + f"%r = llvm.extractvalue %p[{member}] : {pair}"
    )


def in_even_lanes(body):
    return f"""%r = scf.if %even -> i32 {{
      {body.replace("%r =", "%inner =")}
      scf.yield %inner : i32
    }} else {{ scf.yield %i7 : i32 }}"""


REVERSE_ROW = "%low = arith.constant 0x89abcdef : i32 %high = arith.constant 0x01234567 : i32\n"
AMDGPU_LANES = [
    (
        dpp("quad_perm([3 : i32, 0 : i32, 0 : i32, 1 : i32])"),
        read(LANE // 4 * 4 + np.tile([3, 0, 0, 1], 16)),
    ),
    (dpp("row_shl(3 : i32)"), read(LANE + 3, PLACE < 13)),
    (dpp("row_shr(2 : i32)", "bound_ctrl = true"), read(LANE - 2, PLACE >= 2, 0)),
    (dpp("row_ror(5 : i32)"), read(np.roll(LANE.reshape(4, 16), 5, 1).ravel())),
    (dpp("wave_shl"), read(LANE + 1, LANE < 63)),
    (dpp("wave_shr"), read(LANE - 1, LANE > 0)),
    (dpp("wave_rol"), read(np.roll(LANE, -1))),
    (dpp("wave_ror"), read(np.roll(LANE, 1))),
    (dpp("row_mirror"), read(LANE.reshape(4, 16)[:, ::-1].ravel())),
    (dpp("row_half_mirror"), read(LANE.reshape(8, 8)[:, ::-1].ravel())),
    (dpp("row_bcast_15", "row_mask = 10 : i32"), read(16 * ROW - 1, ROW % 2 == 1)),
    (dpp("row_bcast_31", "row_mask = 12 : i32"), read(31, ROW >= 2)),
    (
        dpp("wave_rol", "bank_mask = 2 : i32, bound_ctrl = true"),
        read(LANE + 1, PLACE // 4 == 1),
    ),
    (in_even_lanes(dpp("wave_rol")), np.where(LANE % 2, 7, -1)),
    (in_even_lanes(dpp("wave_rol", "bound_ctrl = true")), np.where(LANE % 2, 7, 0)),
    ("%r = amdgpu.swizzle_bitmode %v 28 1 8 : i32", read(LANE & 32 | (LANE & 28 | 1) ^ 8)),
    ("%r = amdgpu.permlane_swap %v 16 : i32", read(LANE ^ 16)),
    ("%r = amdgpu.permlane_swap %v 32 : i32", read(LANE ^ 32)),
]
INTRINSIC_LANES = [
    (
        REVERSE_ROW + "%r = rocdl.permlanex16 %old, %v, %low, %high, false, false : i32, i32",
        read(16 * (ROW ^ 1) + 15 - PLACE),
    ),
    (
        REVERSE_ROW + call("permlane16.i32", "%old %v %low %high %false %false"),
        read(16 * ROW + 15 - PLACE),
    ),
    (call("permlane64.i32", "%v"), read(LANE ^ 32)),
    (swap(16, 0), np.where(ROW % 2, 100 + LANE - 16, LANE)),
    (swap(16, 1), np.where(ROW % 2, 100 + LANE, LANE + 16)),
    (swap(32, 0), np.where(ROW >= 2, 100 + LANE - 32, LANE)),
    ("%r = rocdl.update.dpp %old, %v with 341, 15, 15, false : i32", read(16 * ROW + 5)),
    ("%r = rocdl.update.dpp %old, %v with 358, 15, 15, false : i32", read(LANE ^ 6)),
    (
        call("update.dpp.i32", "%old %v %i7 %i7 %old %true"),
        read(LANE // 4 * 4 + np.tile([3, 1, 0, 0], 16), ROW < 3),
    ),
    (call("ds.bpermute", "%id %v"), read(LANE // 4)),
    (call("readlane.i32", "%v %i7"), read(0 * LANE + 7)),
    (call("readfirstlane.i32", "%v"), read(0 * LANE)),
    (call("mbcnt.lo", "%old %i7"), 7 + np.minimum(LANE, 32)),
    (call("workitem.id.x", ""), LANE),
    (
        """%packet = llvm.call_intrinsic "llvm.amdgcn.dispatch.ptr"() : () -> !llvm.ptr<4>
        %field = llvm.getelementptr %packet[12] : (!llvm.ptr<4>) -> !llvm.ptr<4>, i8
        %r = llvm.load %field : !llvm.ptr<4> -> i32""",
        0 * LANE + 64,
    ),
]

# %table holds 1000 to 1039, and %scratch 40 zeros.
INSIDE = LANE < 40
RESOURCE = """%whole = builtin.unrealized_conversion_cast %table : memref<40xi32> to !llvm.ptr
    %stride = arith.constant 0 : i16
    %bytes = arith.constant 80 : i64
    %flags = arith.constant {flags} : i32
    %fat = rocdl.make.buffer.rsrc %whole, %stride, %bytes, %flags : !llvm.ptr to !llvm.ptr<7>
    %at = llvm.getelementptr %fat[%{index}] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, i32
    %r = llvm.load %at : !llvm.ptr<7> -> i32"""
AMDGPU_BUFFERS = [
    (
        "%r = amdgpu.raw_buffer_load %table[%id] : memref<40xi32>, i32 -> i32",
        np.where(INSIDE, 1000 + LANE, 0),
    ),
    (
        """%two = amdgpu.raw_buffer_load %table[%id] : memref<40xi32>, i32 -> vector<2xi32>
        %r = vector.extract %two[1] : i32 from vector<2xi32>""",
        np.where(LANE < 39, 1001 + LANE, 0),
    ),
    (
        """amdgpu.raw_buffer_store %v -> %scratch[%id] : i32 -> memref<40xi32>, i32
        gpu.barrier
        amdgpu.raw_buffer_atomic_umin %id -> %scratch[%i7] : i32 -> memref<40xi32>, i32
        gpu.barrier
        %r = amdgpu.raw_buffer_load %scratch[%id] : memref<40xi32>, i32 -> i32""",
        read(LANE, INSIDE & (LANE != 7), 0),
    ),
    (
        """%lds = memref.get_global @lds : memref<256xi32, 3>
        %from = affine.apply affine_map<(lane) -> (63 - lane)>(%lane)
        %fat = amdgpu.fat_raw_buffer_cast %table
            : memref<40xi32> to memref<40xi32, #amdgpu.address_space<fat_raw_buffer>>
        amdgpu.gather_to_lds %fat[%from], %lds[%c1]
            : i32, memref<40xi32, #amdgpu.address_space<fat_raw_buffer>>, memref<256xi32, 3>
        amdgpu.memory_counter_wait load(0)
        amdgpu.lds_barrier
        %next = arith.addi %lane, %c1 : index
        %r = memref.load %lds[%next] : memref<256xi32, 3>""",
        np.where(INSIDE, 1000 + LANE, 0)[::-1],
    ),
]
INTRINSIC_BUFFERS = [
    # Each 16 lanes load a matrix of 4x16 halves, whose elements here count up.
    (
        """%halves = memref.alloc() : memref<256xi16, 3>
        %first = affine.apply affine_map<(lane) -> (4 * lane)>(%lane)
        %four = vector.step : vector<4xindex>
        %starts = vector.broadcast %first : index to vector<4xindex>
        %counts = arith.addi %starts, %four : vector<4xindex>
        %row = arith.index_cast %counts : vector<4xindex> to vector<4xi16>
        vector.store %row, %halves[%first] : memref<256xi16, 3>, vector<4xi16>
        %column = amdgpu.transpose_load %halves[%first] : memref<256xi16, 3> -> vector<4xi16>
        %third = vector.extract %column[2] : i16 from vector<4xi16>
        %r = arith.extui %third : i16 to i32""",
        np.arange(256).reshape(4, 4, 16)[:, 2].ravel(),
    ),
    (RESOURCE.format(flags=0x27000, index="id"), np.where(LANE < 20, 1000 + LANE, 0)),
    (RESOURCE.format(flags=0x27000, index="old"), 0 * LANE),
    # RDNA's flag for no check.
    (
        "%far = arith.constant 30 : i32\n" + RESOURCE.format(flags=0x21027000, index="far"),
        0 * LANE + 1030,
    ),
]


def check_words(title, cases, lowered=False):
    out = f"memref<{len(cases)}x64xi32>"
    body = """%id = arith.index_cast %lane : index to i32
        %i7 = arith.constant 7 : i32
        %old = arith.constant -1 : i32
        %hundred = arith.constant 100 : i32
        %true = arith.constant true
        %false = arith.constant false
        %odd = arith.trunci %id : i32 to i1
        %even = arith.xori %odd, %true : i1
        %v = arith.addi %id, %hundred : i32"""
    for number, (code, _) in enumerate(cases):
        body += f"""
        scf.execute_region {{
          {code}
          %case = arith.constant {number} : index
          memref.store %r, %out[%case, %lane] : {out}
          scf.yield
        }}"""
    ir = launch(
        f"%out: {out}, %table: memref<40xi32>, %scratch: memref<40xi32>", 64, body, "gfx950"
    )
    inputs = [
        np.zeros((len(cases), 64), "i4"),
        1000 + np.arange(40, dtype="i4"),
        np.zeros(40, "i4"),
    ]
    actual = interpret(ir, inputs, 3, *get_flags("gfx950", 64, lowered))[0]
    for number, (row, (_, expected)) in enumerate(zip(actual, cases, strict=True)):
        require_equal(f"{title}: case {number}, {lowered=}", row, expected)


def build_product(op, fragments, elements, chip, step=1):
    """Only each `step`th element of the result is stored."""
    lanes = len(fragments[0])
    arguments, body, types = [], "", []
    for name, fragment, element in zip("abc", fragments, elements, strict=True):
        count = fragment.shape[1]
        memref = f"memref<{lanes}x{count}x{element}>"
        types.append(f"vector<{count}x{element}>" if count > 1 else element)
        arguments.append(f"%{name}s: {memref}")
        load = "vector.load" if count > 1 else "memref.load"
        body += f"%{name} = {load} %{name}s[%lane, %c0] : {memref}"
        body += f", {types[-1]}\n" if count > 1 else "\n"
    *before, op = op.splitlines()
    body += f"{' '.join(before)} %d = {op} : {', '.join(types)}\n"
    for i in range(step - 1, count, step):
        body += f"""%d{i} = vector.extract %d[{i}] : {element} from {types[2]}
            %i{i} = arith.constant {i} : index
            memref.store %d{i}, %cs[%lane, %i{i}] : {memref}\n"""
    return launch(", ".join(arguments), lanes, body, chip)


def run_product(op, fragments, elements, chip, lowered, step=1):
    ir = build_product(op, fragments, elements, chip, step)
    arrays = [f.astype(DTYPES.get(e, "f4")) for f, e in zip(fragments, elements, strict=True)]
    return interpret(ir, arrays, 3, *get_flags(chip, len(arrays[0]), lowered))[2]


def deal(matrix, lanes, count, place):
    return np.array([[matrix[place(lane, i)] for i in range(count)] for lane in range(lanes)])


# For a chip and its lanes: how many elements of a factor a lane has, which those are along k, and
# the rows that it has of the result. A lane's line of a factor and its column are `lane % 16`.
WMMA_LAYOUTS = {
    ("gfx1100", 32): (16, lambda group, i: i, lambda group, i: 2 * i + group),
    ("gfx1100", 64): (16, lambda group, i: i, lambda group, i: 4 * i + group),
    ("gfx1201", 32): (
        8,
        lambda group, i: 8 * (i // 4) + 4 * group + i % 4,
        lambda group, i: 8 * group + i,
    ),
    ("gfx1201", 64): (4, lambda group, i: 4 * group + i, lambda group, i: [0, 8, 4, 12][group] + i),
}
WMMA = [
    ("gfx1100", 32, "f16", "f32", ""),
    ("gfx1100", 64, "bf16", "f32", ""),
    ("gfx1100", 32, "f16", "f16", "subwordOffset = 1 : i32"),
    ("gfx1100", 32, "i8", "i32", "unsignedA, clamp"),
    ("gfx1201", 32, "f16", "f32", ""),
    ("gfx1201", 64, "f16", "f32", ""),
    ("gfx1201", 32, "bf16", "bf16", ""),
    ("gfx1201", 32, "f8E4M3FN", "f32", ""),
    ("gfx1201", 32, "i8", "i32", ""),
]


def check_wmma(chip, lanes, factor, total, attributes):
    count, inner, row = WMMA_LAYOUTS[chip, lanes]
    a, b, c = rng.integers(-3, 4, (3, 16, 16))
    if "clamp" in attributes:
        c = c + 2**31 - 500
    d = np.minimum((a % 256 if "unsignedA" in attributes else a) @ b.T + c, 2**31 - 1)
    step = 2 if "subwordOffset" in attributes else 1
    fragments = [deal(x, lanes, count, lambda n, i: (n % 16, inner(n // 16, i))) for x in (a, b)]
    start, expected = (
        deal(x, lanes, 256 // lanes, lambda n, i: (row(n // 16, i), n % 16)) for x in (c, d)
    )
    fragments.append(np.stack([0 * start, start][-step:], -1).reshape(lanes, -1))
    op = f"amdgpu.wmma 16x16x16 %a * %b + %c {{{attributes}}}"
    for lowered in (False, True):
        actual = run_product(op, fragments, [factor, factor, total], chip, lowered, step)
        name = f"wmma {chip} {lanes} {factor} {total} {lowered=}"
        require_equal(name, actual[:, step - 1 :: step], expected)


MFMA = [
    ("gfx942", 16, "f16", "f32", ""),
    ("gfx90a", 16, "bf16", "f32", ""),
    ("gfx942", 32, "i8", "i32", ""),
    ("gfx942", 32, "f8E4M3FNUZ", "f32", ""),
    ("gfx950", 32, "f8E5M2", "f32", ""),
    ("gfx942", 4, "f64", "f64", "negateB"),
]


def check_mfma(chip, k, factor, total, attributes):
    a, b = rng.integers(-4, 5, (2, 16, k))
    c = rng.integers(-4, 5, (16, 16))
    d = c + a @ b.T * (-1 if attributes else 1)
    run = k // 4
    fragments = [deal(x, 64, run, lambda n, i: (n % 16, n // 16 * run + i)) for x in (a, b)]
    start, expected = (
        deal(
            x, 64, 4, lambda n, i: (4 * i + n // 16 if total == "f64" else n // 16 * 4 + i, n % 16)
        )
        for x in (c, d)
    )
    op = f"amdgpu.mfma 16x16x{k} %a * %b + %c {{{attributes}}} blgp = none"
    for lowered in (False, True):
        actual = run_product(op, [*fragments, start], [factor, factor, total], chip, lowered)
        require_equal(f"mfma {chip} {factor} {lowered=}", actual, expected)


def check_sparse_mfma():
    """A lane's four elements are the first and the last, and then the middle two, of four."""
    a, b = rng.integers(1, 5, (2, 16, 32)).astype("f4")
    c, is_held = rng.integers(-4, 5, (16, 16)), np.tile([1, 0, 0, 1, 0, 1, 1, 0], 4) == 1
    b[3, 1] = np.inf
    held, d = a[:, is_held], c + a[:, is_held] @ b[:, is_held].T
    fragments = [
        deal(x, 64, run, lambda n, i, run=run: (n % 16, n // 16 * run + i))
        for x, run in [(held, 4), (b, 8)]
    ]
    start, expected = (deal(x, 64, 4, lambda n, i: (n // 16 * 4 + i, n % 16)) for x in (c, d))
    op = f"""%at = arith.constant dense<[0, {0b10_01_11_00 - 256}, 0, 0]> : vector<4xi8>
        amdgpu.sparse_mfma 16x16x32 %a * %b + %c sparse(%at : vector<4xi8>) {{abid = 1 : i32}}"""
    for lowered in (False, True):
        actual = run_product(op, [*fragments, start], ["f16", "f16", "f32"], "gfx942", lowered)
        require_equal(f"mfma sparse {lowered=}", actual, expected)


def check_unequal_copies():
    fragments = [np.zeros((32, count)) for count in (16, 16, 8)]
    ir = build_product(
        "amdgpu.wmma 16x16x16 %a * %b + %c", fragments, ["f16", "f16", "f32"], "gfx1100"
    )
    result = subprocess.run(["cg-opt", "--interpret"], input=ir, capture_output=True, text=True)
    assert result.returncode == 1 and "hold different factors" in result.stderr, result.stderr
    print("factors that differ between half waves: poison")


for title, amdgpu, intrinsics in [
    ("lanes", AMDGPU_LANES, INTRINSIC_LANES),
    ("buffers", AMDGPU_BUFFERS, INTRINSIC_BUFFERS),
]:
    check_words(title, amdgpu + intrinsics)
    check_words(title, amdgpu, lowered=True)
for case in WMMA:
    check_wmma(*case)
for case in MFMA:
    check_mfma(*case)
check_sparse_mfma()
check_unequal_copies()

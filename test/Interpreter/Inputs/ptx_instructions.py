"""Tries each PTX instruction on random data, against NumPy and the formulas of NVIDIA's PTX ISA.

ptx_instructions.py interpret      in the interpreter: as written, lowered, and optimized by LLVM
ptx_instructions.py compile FILE   writes the PTX of all the kernels
ptx_instructions.py run FILE       runs that PTX on a Hopper GPU
"""

import itertools
import math
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import ptx_kernels
from ptx_kernels import SHARED, SWIZZLES, Argument, Kernel, struct_of

rng = np.random.default_rng(17)
LANE = np.arange(32)[:, None]
GROUP, MEMBER = LANE // 4, LANE % 4
BITS = {"f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "f64": 64, "s32": 32, "b1": 1}
BITS |= {"s8": 8, "u8": 8, "s4": 4, "u4": 4, "e4m3": 8, "e5m2": 8}
REGISTERS = {"f16": "vector<2xf16>", "f32": "f32", "f64": "f64"}
BARRIER = ptx_kernels.SHARED_BYTES - 8


def words(*shape):
    return rng.integers(-(2**31), 2**31, shape, np.int32)


def draw(kind, *shape):
    """Whole numbers, whose products every type sums exactly."""
    if kind[0] in "su" or kind == "b1":
        least = -(2 ** (BITS[kind] - 1)) if kind[0] == "s" else 0
        return rng.integers(least, least + 2 ** BITS[kind], shape)
    return rng.integers(-4, 5, shape)


def encode(values, kind):
    """The bytes of each row."""
    values = np.ascontiguousarray(values)
    if kind[0] in "su" or kind == "b1":
        bits = values[..., None] >> np.arange(BITS[kind]) & 1
        return np.packbits(
            bits.reshape(*values.shape[:-1], -1).astype(np.uint8), axis=-1, bitorder="little"
        )
    single, half = (
        values.astype(np.float32).view(np.uint32),
        values.astype(np.float16).view(np.uint16),
    )
    match kind:
        case "tf32":  # The last 13 bits must not count.
            bits = single | rng.integers(0, 2**13, values.shape, np.uint32) * (values != 0)
        case "bf16":
            bits = (single >> 16).astype(np.uint16)
        case "e5m2":
            bits = (half >> 8).astype(np.uint8)
        case "e4m3":
            bits = np.where(values != 0, half >> 8 & 0x80 | ((half & 0x7FFF) >> 7) - 64, 0).astype(
                np.uint8
            )
        case _:
            bits = values.astype(f"float{BITS[kind]}")
    return bits.view(np.uint8)


def fragment_of_a(matrix, kind):
    """Registers alternate between the upper and the lower 8 rows, and go on along k."""
    per_register, halves = max(32 // BITS[kind], 1), len(matrix) // 8
    register, place = np.divmod(np.arange(matrix.size // 32), per_register)
    return matrix[
        GROUP + 8 * (register % halves), (4 * (register // halves) + MEMBER) * per_register + place
    ]


def fragment_of_b(matrix, kind):
    per_register = max(32 // BITS[kind], 1)
    register, place = np.divmod(np.arange(matrix.size // 32), per_register)
    return matrix[(4 * register + MEMBER) * per_register + place, GROUP]


def fragment_of_sums(matrix):
    i, halves = np.arange(matrix.size // 32), len(matrix) // 8
    return matrix[GROUP + 8 * (i // 2 % halves), 8 * (i // 2 // halves) + 2 * MEMBER + i % 2]


def multiply(a, b, c, sums, saturates=False):
    return np.clip(a @ b + c, -(2**31), 2**31 - 1) if saturates and sums == "s32" else a @ b + c


def draw_sums(kind, *shape):
    """Integers lie near the ends of their type."""
    return rng.choice([-(2**31) + 999, 2**31 - 999], shape) if kind == "s32" else draw(kind, *shape)


def list_operands(*counts):
    ends = list(itertools.accumulate(counts, initial=0))
    return ", ".join(
        "{" + ", ".join(f"${i}" for i in range(*span)) + "}" for span in itertools.pairwise(ends)
    )


def mma(m, k, left, right, sums, saturates=False):
    kernel = Kernel(f"mma m{m}n8k{k} {left} {right} {sums}{' satfinite' * saturates}")
    a, b, c = draw(left, m, k), draw(right, k, 8), draw_sums(sums, m, 8)
    factor, total = REGISTERS.get(left, "i32"), REGISTERS.get(sums, "i32")
    x = kernel.read(encode(fragment_of_a(a, left), left), factor)
    y = kernel.read(encode(fragment_of_b(b, right), right), factor)
    z = kernel.read(encode(fragment_of_sums(c), sums), total)
    attributes = f"layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, shape = #nvvm.shape<m = {m}, n = 8, k = {k}>"
    attributes += f", multiplicandAPtxType = #nvvm.mma_type<{left}>, multiplicandBPtxType = #nvvm.mma_type<{right}>"
    if left == "b1":
        attributes += ", b1Op = #nvvm.mma_b1op<and_popc>"
    elif sums == "s32":
        attributes += f", intOverflowBehavior = #nvvm.mma_int_overflow<{'satfinite' if saturates else 'wrapped'}>"
    result = kernel.make(
        f"nvvm.mma.sync A[{', '.join(x)}] B[{', '.join(y)}] C[{', '.join(z)}] {{{attributes}}}"
        f" : ({factor}, {factor}, {total}) -> {struct_of([total] * len(z))}"
    )
    expected = encode(fragment_of_sums(multiply(a, b, c, sums, saturates)), sums)
    kernel.expect(kernel.members(result, [total] * len(z)), expected, total)
    return kernel


def sparse_mma(k, kind, sums, selector, as_nvgpu=False):
    kernel = Kernel(f"{'nvgpu.' * as_nvgpu}mma.sp m16n8k{k} {kind}")
    run = 2 if kind == "tf32" else 4
    places = np.sort(rng.random((16, k // run, run)).argsort()[..., : run // 2])
    kept, a = draw(kind, 16, k // 2), np.zeros((16, k // run, run), int)
    np.put_along_axis(a, places, kept.reshape(places.shape), axis=-1)
    nibbles = (
        np.where(places[..., 0], 0b1110, 0b0100)
        if kind == "tf32"
        else places[..., 0] + 4 * places[..., 1]
    )
    if BITS[kind] == 8:  # A word has 32 columns of one row.
        pieces = [
            nibbles[half : half + 8, i : i + 8] for i in range(0, k // 4, 8) for half in (0, 8)
        ]
    else:  # Its low half is for the upper row.
        pieces = [
            np.hstack([nibbles[:8, i : i + 4], nibbles[8:, i : i + 4]])
            for i in range(0, k // run, 4)
        ]
    metadata = np.full((8, 4, 8), 0b0100)
    metadata[:, selector * len(pieces) :][:, : len(pieces)] = np.stack(pieces, axis=1)
    b, c = draw(kind, k, 8), draw("s8" if sums == "s32" else sums, 16, 8)
    parts = [encode(fragment_of_a(kept, kind), kind), encode(fragment_of_b(b, kind), kind)]
    parts += [encode(fragment_of_sums(c), sums), encode(metadata.reshape(32, 8), "u4")]
    expected = encode(fragment_of_sums(a.reshape(16, k) @ b + c), sums)
    if as_nvgpu:
        half, types, operands = (
            "vector<2xf16>",
            [f"vector<{part.shape[1] // 4}x2xf16>" for part in parts],
            [],
        )
        for part, whole in zip(parts[:3], types):
            operands.append(kernel.make(f"arith.constant dense<0.0> : {whole}"))
            for i, row in enumerate(kernel.read(part, half)):
                operands[-1] = kernel.make(
                    f"vector.insert {row}, {operands[-1]}[{i}] : {half} into {whole}"
                )
        result = kernel.make(
            f"nvgpu.mma.sp.sync ({', '.join(operands)}) metadata ({kernel.read(parts[3], 'vector<2xi16>')[0]})"
            f" {{mmaShape = [16, 8, {k}], sparsitySelector = {selector} : i32}} : ({', '.join(types[:3])}) -> {types[2]}"
        )
        rows = [
            kernel.make(f"vector.extract {result}[{i}] : {half} from {types[2]}") for i in range(2)
        ]
        kernel.expect(rows, expected, half)
        return kernel
    x, y, z, e = map(kernel.read, parts)
    inputs = x + y + z + e
    text = f"mma.sp.sync.aligned.m16n8k{k}.row.col.{sums}.{kind}.{kind}.{sums}"
    text += f" {list_operands(len(z), len(x), len(y), len(z))}, ${len(z) + len(inputs) - 1}, {selector};"
    constraints = ",".join(["=r"] * len(z) + ["r"] * len(inputs))
    kernel.expect(
        kernel.assemble(text, constraints, [(value, "i32") for value in inputs], ["i32"] * len(z)),
        expected,
    )
    return kernel


def move_tiles(name, count, transposed):
    kernel = Kernel(f"{name} x{count}{' trans' * transposed}")
    image, rows = words(32, 4).view(np.uint16), rng.permutation(32)
    tiles = image[rows[: 8 * count]].reshape(count, 8, 8)
    tiles = tiles.transpose(0, 2, 1) if transposed else tiles
    held = np.hstack([tile[GROUP, 2 * MEMBER + np.arange(2)] for tile in tiles])
    pointer = kernel.at(kernel.read(np.int32(16 * rows[:, None]))[0])
    attributes = f"layout = #nvvm.mma_layout<{'col' if transposed else 'row'}>"
    attributes += ", shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, eltType = #nvvm.ld_st_matrix_elt_type<b16>"
    types = ["i32"] * count
    if name == "ldmatrix":
        kernel.fill_shared(image)
        kind = struct_of(types) if count > 1 else "i32"
        result = kernel.make(
            f"nvvm.ldmatrix {pointer} {{num = {count} : i32, {attributes}}} : ({SHARED}) -> {kind}"
        )
        kernel.expect(kernel.members(result, types), held)
        return kernel
    kernel.fill_shared(
        np.where(np.isin(np.arange(32), rows[: 8 * count])[:, None], np.uint16(0), image)
    )
    operands = ", ".join([pointer, *kernel.read(held)])
    kernel.do(
        f"nvvm.stmatrix {operands} {{{attributes}}} : {', '.join([SHARED, *types])}",
        "nvvm.barrier0",
    )
    kernel.expect_shared(image)
    return kernel


def wmma(m, n, k, kind, sums, layouts):
    """`layouts` are those of A, B, and C and D."""
    kernel = Kernel(f"wmma m{m}n{n}k{k} {kind} {sums} {' '.join(layouts)}")
    shape, stride = f"m = {m} : i32, n = {n} : i32, k = {k} : i32", 64
    a, b, c = draw(kind, m, k), draw(kind, k, n), draw("s8" if sums == "s32" else sums, m, n)

    def lay_out(matrix, element, layout):
        lines = matrix if layout == "row" else matrix.T
        padded = encode(np.pad(lines, [(0, 0), (0, stride - lines.shape[1])]), element)
        return padded.view({16: np.float16, 64: np.float64}.get(BITS[element], np.int32))

    registers, types = [], []
    for name, matrix, element, layout in zip("abc", (a, b, c), (kind, kind, sums), layouts):
        count = 8 if element == "f16" and name != "c" else matrix.size * BITS[element] // 1024
        own = [REGISTERS.get(element, "i32")] * (count // 2 if element == "f64" else count)
        fragment = kernel.make(
            f"nvvm.wmma.load {kernel.pointer(lay_out(matrix, element, layout))}, {kernel.number(stride)}"
            f" {{eltype = #nvvm.mma_type<{element}>, frag = #nvvm.mma_frag<{name}>,"
            f" layout = #nvvm.mma_layout<{layout}>, {shape}}}"
            f" : (!llvm.ptr<1>) -> {struct_of(own) if len(own) > 1 else own[0]}"
        )
        registers += kernel.members(fragment, own)
        types += own
    result = kernel.make(
        f"nvvm.wmma.mma {', '.join(registers)} {{eltypeA = #nvvm.mma_type<{kind}>, eltypeB = #nvvm.mma_type<{sums}>,"
        f" layoutA = #nvvm.mma_layout<{layouts[0]}>, layoutB = #nvvm.mma_layout<{layouts[1]}>, {shape}}}"
        f" : ({', '.join(types)}) -> {struct_of(own)}"
    )
    expected = lay_out(a @ b + c, sums, layouts[2])
    operands = [
        kernel.pointer(np.zeros_like(expected), expected),
        kernel.number(stride),
        *kernel.members(result, own),
    ]
    kernel.do(
        f"nvvm.wmma.store {', '.join(operands)} {{eltype = #nvvm.mma_type<{sums}>,"
        f" layout = #nvvm.mma_layout<{layouts[2]}>, {shape}}} : !llvm.ptr<1>, {', '.join(own)}"
    )
    return kernel


def shuffle(mode, width):
    """As CUDA's `__shfl_sync` and its kin, in segments of `width` lanes."""
    kernel = Kernel(f"shfl {mode} in {width}")
    values, offsets = words(32, 1), rng.integers(0, 32, (32, 1), np.int32)
    first = LANE // width * width
    source = {
        "up": LANE - offsets,
        "down": LANE + offsets,
        "bfly": LANE ^ offsets,
        "idx": first + offsets % width,
    }[mode]
    valid = source >= first if mode == "up" else source < first + width
    control = kernel.number((32 - width) << 8 | (0 if mode == "up" else 31))
    result = kernel.make(
        f"nvvm.shfl.sync {mode} {kernel.number(-1)}, {kernel.read(values)[0]}, {kernel.read(offsets)[0]}, {control}"
        " {return_value_and_is_valid} : i32 -> !llvm.struct<(i32, i1)>"
    )
    value, flag = kernel.members(result, ["i32", "i1"])
    kernel.expect([value], values[np.where(valid, source, LANE), 0])
    kernel.expect([flag], np.int32(valid), "i1")
    return kernel


def as_mask(flags):
    return np.packbits(np.broadcast_to(flags, (32, 32)), axis=1, bitorder="little")


def across_lanes():
    kernel = Kernel("vote, redux, match, elect and the masks of lanes")
    values, few = words(32, 1), rng.integers(0, 3, (32, 1), np.int32)
    everyone, value, small = kernel.number(-1), kernel.read(values)[0], kernel.read(few)[0]
    for bound in (0, 1, 3):
        flag, flags = (
            kernel.make(f"arith.cmpi slt, {small}, {kernel.number(bound)} : i32"),
            few.T < bound,
        )
        kernel.expect(
            [kernel.make(f"nvvm.vote.sync ballot {everyone}, {flag} -> i32")], as_mask(flags)
        )
        for mode, answer in {
            "all": flags.all(),
            "any": flags.any(),
            "uni": flags.all() or not flags.any(),
        }.items():
            vote = kernel.make(f"nvvm.vote.sync {mode} {everyone}, {flag} -> i1")
            kernel.expect([vote], np.full((32, 1), answer, np.int32), "i1")
    functions = {"add": np.add, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
    for name, function in (
        functions | {"min": np.minimum, "max": np.maximum, "umin": np.minimum, "umax": np.maximum}
    ).items():
        typed = values.view(np.uint32) if name[0] == "u" else values
        result = kernel.make(f"nvvm.redux.sync {name} {value}, {everyone} : i32 -> i32")
        kernel.expect([result], np.tile(function.reduce(typed, dtype=typed.dtype), (32, 1)))
    kernel.expect(
        [kernel.make(f"nvvm.match.sync any {everyone}, {small} : i32 -> i32")],
        as_mask(few == few.T),
    )
    kernel.expect([kernel.make("nvvm.elect.sync -> i1")], np.int32(LANE == 0), "i1")
    relations = {
        "eq": np.equal,
        "lt": np.less,
        "le": np.less_equal,
        "gt": np.greater,
        "ge": np.greater_equal,
    }
    for name, relation in relations.items():
        kernel.expect(
            [kernel.make(f"nvvm.read.ptx.sreg.lanemask.{name} : i32")],
            as_mask(relation(LANE.T, LANE)),
        )
    return kernel


def scalar_assembly():
    kernel = Kernel("a loop in assembly")
    values, counts = words(32, 1), rng.integers(0, 5, (32, 1), np.int32)
    text = (
        "{ .reg .pred p, q; .reg .b32 i; mov.b32 i, $2; again: setp.gt.s32 p, i, 0; @!p bra done;"
    )
    text += (
        " mul.lo.s32 $0, $0, 3; sub.s32 i, i, 1; bra again; done: setp.lt.u32 q, $0, 0x70000000;"
    )
    text += " xor.b32 i, $0, -1; selp.b32 $0, $0, i, q; /* end */ }"
    operands = [(kernel.read(values)[0], "i32"), (kernel.read(counts)[0], "i32")]
    product = values * np.int32(3) ** counts
    expected = np.where(product.view(np.uint32) < 0x70000000, product, ~product)
    kernel.expect(kernel.assemble(text, "=r,0,r", operands, ["i32"]), expected)
    return kernel


def carries():
    kernel = Kernel("a product of 64 bits from words, mul.hi and prmt")
    a, b, picks = words(32, 2), words(32, 2), words(32, 1)
    text = "{ .reg .u32 a0, a1, b0, b1; mov.b64 {a0, a1}, $6; mov.b64 {b0, b1}, $7;"
    text += " mul.lo.u32 $0, a0, b0; mul.hi.u32 $1, a0, b0; mad.lo.cc.u32 $1, a0, b1, $1; madc.hi.u32 $2, a0, b1, 0;"
    text += (
        " mad.lo.cc.u32 $1, a1, b0, $1; madc.hi.cc.u32 $2, a1, b0, $2; madc.hi.u32 $3, a1, b1, 0;"
    )
    text += " mad.lo.cc.u32 $2, a1, b1, $2; addc.u32 $3, $3, 0; sub.cc.u32 $0, $0, a0; subc.cc.u32 $1, $1, a1;"
    text += " subc.cc.u32 $2, $2, 0; subc.u32 $3, $3, 0; mul.hi.s32 $4, a0, b0; prmt.b32 $5, a0, a1, $8; }"
    operands = [
        (kernel.read(x, kind)[0], kind) for x, kind in [(a, "i64"), (b, "i64"), (picks, "i32")]
    ]
    wide = [int(x) * (int(y) - 1) for x, y in zip(a.view(np.uint64).flat, b.view(np.uint64).flat)]
    nibbles = picks >> 4 * np.arange(4)
    picked = np.take_along_axis(a.view(np.int8), nibbles % 8, axis=1)
    columns = [
        np.frombuffer(b"".join(x.to_bytes(16, "little") for x in wide), np.int32).reshape(32, 4)
    ]
    columns += [
        np.int32(np.int64(a[:, :1]) * b[:, :1] >> 32),
        np.where(nibbles & 8, picked >> 7, picked).view(np.int32),
    ]
    kernel.expect(
        kernel.assemble(text, "=&r," * 6 + "l,l,r", operands, ["i32"] * 6), np.hstack(columns)
    )
    return kernel


def round_exactly(value, dtype, mode):
    nearest = dtype(float(value))
    error = Fraction(float(nearest)) - value
    below, above = (
        nearest if sign * error >= 0 else np.nextafter(nearest, dtype(sign * np.inf))
        for sign in (-1, 1)
    )
    return {"rn": nearest, "rm": below, "rp": above, "rz": below if value > 0 else above}[mode]


def call_intrinsic(kernel, name, operands, expected):
    kinds = [ptx_kernels.ELEMENTS[x.dtype.name] for x in (*operands, expected)]
    values = ", ".join(kernel.read(x[:, None], kind)[0] for x, kind in zip(operands, kinds))
    call = kernel.make(
        f'llvm.call_intrinsic "llvm.nvvm.{name}"({values}) : ({", ".join(kinds[:-1])}) -> {kinds[-1]}'
    )
    kernel.expect([call], expected[:, None], kinds[-1])


def roundings(mode):
    kernel = Kernel(f"arithmetic and conversions with .{mode}")
    functions = {"add": lambda a, b: a + b, "mul": lambda a, b: a * b, "div": lambda a, b: a / b}
    functions |= {"fma": lambda a, b, c: a * b + c, "rcp": lambda a: 1 / a}
    to_whole = {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[mode]

    def rounded(values, dtype):
        return np.array([round_exactly(value, dtype, mode) for value in values])

    for letter, dtype in [("f", np.float32), ("d", np.float64)]:
        for name, function in functions.items():
            operands = dtype(rng.normal(size=(function.__code__.co_argcount, 32)))
            exact = [function(*map(Fraction, column.tolist())) for column in operands.T]
            call_intrinsic(kernel, f"{name}.{mode}.{letter}", operands, rounded(exact, dtype))
        halves = dtype([*rng.integers(-9, 9, 29) / 2, 3e9, -3e9, np.nan])
        whole = [
            *map(to_whole, halves[:29].tolist()),
            2**31 - 1,
            -(2**31),
            0 if letter == "f" else -(2**31),
        ]
        call_intrinsic(kernel, f"{letter}2i.{mode}", [halves], np.int32(whole))
    doubles, integers = rng.normal(size=32), words(32)
    call_intrinsic(kernel, f"d2f.{mode}", [doubles], rounded(map(Fraction, doubles), np.float32))
    call_intrinsic(
        kernel, f"ui2f.{mode}", [integers], rounded(integers.view(np.uint32).tolist(), np.float32)
    )
    squares = np.float32(doubles**2)
    call_intrinsic(
        kernel,
        f"sqrt.{mode}.f",
        [squares],
        rounded(map(Fraction, np.sqrt(np.float64(squares))), np.float32),
    )
    return kernel


def float_edges():
    kernel = Kernel("flushes, saturation, extremes and the halves of a double")
    x, y = np.float32([[1e-40, -1e-40, np.nan, 2.5, *rng.normal(size=28)], rng.normal(size=32)])
    flushed = np.where(np.abs(x) < 1e-38, x * 0, x)
    call_intrinsic(kernel, "saturate.f", [x], np.where(x > 0, np.minimum(x, 1), 0))
    call_intrinsic(kernel, "fmax.f", [x, y], np.fmax(x, y))
    call_intrinsic(kernel, "fmin.ftz.f", [x, y], np.fmin(flushed, y))
    x, flushed = np.nan_to_num(x), np.nan_to_num(flushed)
    call_intrinsic(kernel, "mul.rn.ftz.f", [x, y * 1e9], flushed * (y * 1e9))
    for name, function in {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc}.items():
        call_intrinsic(kernel, f"{name}.ftz.f", [x], function(flushed))
    powers = np.float32(np.arange(-16, 16))
    call_intrinsic(kernel, "ex2.approx.ftz.f32", [powers], 2**powers)
    doubles = rng.normal(size=32)
    low, high = doubles.view(np.int32).reshape(32, 2).T
    call_intrinsic(kernel, "d2i.lo", [doubles], low)
    call_intrinsic(kernel, "d2i.hi", [doubles], high)
    call_intrinsic(kernel, "lohi.i2d", [low, high], doubles)
    return kernel


def barriers():
    kernel = Kernel("bar.sync, bar.arrive, bar.red and bar.warp.sync", threads=96)
    values = words(96, 1)
    value, thread = kernel.read(values)[0], np.arange(96)

    def slot(index):
        return kernel.at(kernel.read(np.int32(4 * index[:, None]))[0])

    def load(index):
        return kernel.make(f"llvm.load {slot(index)} : {SHARED} -> i32")

    kernel.do(
        f"llvm.store {value}, {slot(thread)} : i32, {SHARED}",
        f"nvvm.bar.warp.sync {kernel.number(-1)} : i32",
    )
    kernel.expect([load(thread ^ 5)], values[thread ^ 5])
    # The last warp reads what the first has stored, and the second takes no part.
    named = f"id = {kernel.number(3)} number_of_threads = {kernel.number(64)}"
    for warp, text in {0: f"nvvm.barrier.arrive {named}", 2: f"nvvm.barrier {named}"}.items():
        flag = kernel.make(
            f"arith.trunci {kernel.read(np.int32(thread[:, None] // 32 == warp))[0]} : i32 to i1"
        )
        kernel.do(f"scf.if {flag} {{", text, "}")
    kernel.expect([load(thread % 64)], values[thread % 64])
    flag = kernel.make(f"arith.andi {value}, {kernel.number(1)} : i32")
    for name, answer in {"popc": (values & 1).sum(), "and": 0, "or": 1}.items():
        result = kernel.make(f"nvvm.barrier #nvvm.reduction<{name}> {flag} -> i32")
        kernel.expect([result], np.full((96, 1), answer, np.int32))
    return kernel


def start_mbarrier(kernel, arrivals):
    barrier = kernel.at(BARRIER)
    kernel.do(
        f"nvvm.mbarrier.init {barrier}, {kernel.number(arrivals)}, predicate = %first : {SHARED}, i32, i1"
    )
    kernel.do("nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}", "nvvm.barrier0")
    return barrier


def wait_for(kernel, barrier):
    kernel.do(
        f"nvvm.mbarrier.try_wait.parity {barrier}, {kernel.number(0)}, {kernel.number(999)} : {SHARED}, i32, i32"
    )


def mbarrier_phases():
    kernel = Kernel("the phases of an mbarrier", threads=1)
    barrier = start_mbarrier(kernel, 3)
    zero, one, two, many = map(kernel.number, (0, 1, 2, 48))
    token = kernel.make(f"nvvm.mbarrier.arrive {barrier} : {SHARED} -> i64")
    # Each step, and whether an odd number of phases has then ended.
    steps = [
        (f"nvvm.mbarrier.expect_tx {barrier}, {many} : {SHARED}, i32", 0),
        (f"%s0 = nvvm.mbarrier.arrive {barrier}, {two} : {SHARED} -> i64", 0),
        (f"nvvm.mbarrier.complete_tx {barrier}, {many} : {SHARED}, i32", 1),
        (f"%s1 = nvvm.mbarrier.arrive_drop {barrier} : {SHARED} -> i64", 1),
        (f"%s2 = nvvm.mbarrier.arrive {barrier}, {two} : {SHARED} -> i64", 0),
        (f"%s3 = nvvm.mbarrier.arrive.nocomplete {barrier}, {one} : {SHARED}, i32 -> i64", 0),
        (f"nvvm.mbarrier.arrive.expect_tx {barrier}, {many} : {SHARED}, i32", 0),
        (f"nvvm.mbarrier.complete_tx {barrier}, {many} : {SHARED}, i32", 1),
    ]
    for number, (text, is_odd) in enumerate(steps):
        kernel.do(text)
        tests = [(zero, "i32", is_odd), (one, "i32", 1 - is_odd)] + [(token, "i64", is_odd)] * (
            number < 4
        )
        flags = [
            kernel.make(f"nvvm.mbarrier.test.wait {barrier}, {t[0]} : {SHARED}, {t[1]} -> i1")
            for t in tests
        ]
        kernel.expect(flags, np.int32([[test[2] for test in tests]]), "i1")
    kernel.do(f"nvvm.mbarrier.inval {barrier} : {SHARED}")
    return kernel


def async_copy(size, on_mbarrier):
    kernel = Kernel(f"cp.async of {size}{' on an mbarrier' * on_mbarrier}")
    data, read = words(32, size // 4), rng.integers(0, size // 4 + 1, (32, 1), np.int32)
    barrier, offset = start_mbarrier(kernel, 32), kernel.read(np.int32(size * LANE))[0]
    source = kernel.make(
        f"llvm.getelementptr {kernel.pointer(data)}[{offset}] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8"
    )
    kernel.do(
        f"nvvm.cp.async.shared.global {kernel.at(offset)}, {source}, {size}, cache = ca, {kernel.read(4 * read)[0]}"
        f" : {SHARED}, !llvm.ptr<1>, i32"
    )
    if on_mbarrier:
        kernel.do(f"nvvm.cp.async.mbarrier.arrive {barrier} {{noinc = true}} : {SHARED}")
        wait_for(kernel, barrier)
    else:
        kernel.do("nvvm.cp.async.commit.group", "nvvm.cp.async.wait.group 0", "nvvm.barrier0")
    kernel.expect_shared(data * (np.arange(size // 4) < read))
    return kernel


def bulk_copies():
    kernel = Kernel("cp.async.bulk in and out")
    data = words(100)
    barrier, size = start_mbarrier(kernel, 1), kernel.number(data.nbytes)
    source, target, place = (
        kernel.pointer(data),
        kernel.pointer(np.zeros_like(data), data),
        kernel.at(48),
    )
    remote = kernel.make(f"llvm.addrspacecast {place} : {SHARED} to !llvm.ptr<7>")
    kernel.do(
        "scf.if %first {", f"nvvm.mbarrier.arrive.expect_tx {barrier}, {size} : {SHARED}, i32"
    )
    kernel.do(
        f"nvvm.cp.async.bulk.shared.cluster.global {remote}, {source}, {barrier}, {size} : !llvm.ptr<7>, !llvm.ptr<1>"
    )
    wait_for(kernel, barrier)
    kernel.do(
        f"nvvm.cp.async.bulk.global.shared.cta {target}, {place}, {size} : !llvm.ptr<1>, {SHARED}"
    )
    kernel.do("nvvm.cp.async.bulk.commit.group", "nvvm.cp.async.bulk.wait_group 0", "}")
    return kernel


def swizzle_offsets(offsets, span, first_line=0):
    """CuTe's `Swizzle<B, 4, 3>`, with 2 to the B chunks in a span."""
    return offsets ^ ((offsets >> 7) - first_line & max(span // 16 - 1, 0)) << 4


def tensor_copy(is_store, dtype, shape, box, origin, span, offset=0, fill="zero"):
    name = f"tensor {'store' if is_store else 'load'} of {box} {np.dtype(dtype)} at {origin}"
    kernel = Kernel(f"{name}, swizzle {span}, {offset} bytes in, {fill}")
    tensor, margin = rng.integers(1, 2000, shape).astype(dtype), 64
    padded = np.pad(tensor, margin if len(shape) < 3 else [(8, 8)] * len(shape))
    margin = margin if len(shape) < 3 else 8
    if fill == "nan":
        padded[padded == 0] = np.full(4, 0x7FF7, np.uint16).view(dtype)[0]
    window = tuple(
        slice(margin + start, margin + start + extent) for start, extent in zip(origin, box)
    )
    if is_store:
        padded[window] = rng.integers(1, 2000, box)
    content = padded[window].copy().ravel().view(np.uint8)
    image = np.zeros(offset + content.size, np.uint8)
    image[swizzle_offsets(offset + np.arange(content.size), span)] = content
    after = padded[tuple(slice(margin, -margin) for _ in shape)].copy() if is_store else None
    handle, _ = kernel.add(Argument(tensor, after, box, span, fill))
    coordinates, place = ", ".join(map(kernel.number, origin[::-1])), kernel.at(offset)
    # With a predicate, upstream's conversion makes inline assembly of a copy.
    start, predicate, end = (
        ("", "predicate = %first", "") if span % 64 else ("scf.if %first {", "", "}")
    )
    if is_store:
        kernel.fill_shared(image)
        copy = f"nvvm.cp.async.bulk.tensor.global.shared.cta {handle}, {place}, box[{coordinates}]"
        kernel.do(start, f"{copy}{predicate and ', '}{predicate} : !llvm.ptr, {SHARED}", end)
        kernel.do("nvvm.cp.async.bulk.commit.group", "nvvm.cp.async.bulk.wait_group 0")
        return kernel
    barrier, size = start_mbarrier(kernel, 1), kernel.number(content.size)
    place = kernel.make(f"llvm.addrspacecast {place} : {SHARED} to !llvm.ptr<7>")
    kernel.do(
        f"nvvm.mbarrier.arrive.expect_tx {barrier}, {size}, predicate = %first : {SHARED}, i32, i1"
    )
    copy = f"nvvm.cp.async.bulk.tensor.shared.cluster.global {place}, {handle}, {barrier}, box[{coordinates}]"
    kernel.do(start, f"{copy} {predicate} : !llvm.ptr<7>, !llvm.ptr", end)
    wait_for(kernel, barrier)
    kernel.expect_shared(image[offset:], offset)
    return kernel


def place_matrix(kernel, image, lines, kind, span, transposed, start, first_line=0):
    """Writes `lines` in the canonical layout of the PTX ISA, and returns its descriptor."""
    size, width = BITS[kind] // 8, max(span, 16)
    line, along = np.indices(lines.shape)
    # The distances leave gaps, so that neither can stand for the other.
    if not transposed:
        leading, stride = (128, 384) if span == 0 else (16, 1024)
        byte = along * size
        offsets = (
            line // 8 * stride
            + line % 8 * width
            + (byte // 16 * leading + byte % 16 if span == 0 else byte)
        )
    else:
        leading, stride = (128, 384) if span == 0 else (3072, 1024)
        to_next_span, to_next_eight = (stride, leading) if span == 0 else (leading, stride)
        byte = line * size
        offsets = (
            byte // width * to_next_span
            + byte % width
            + along % 8 * width
            + along // 8 * to_next_eight
        )
    offsets = swizzle_offsets(start + offsets[..., None] + np.arange(size), span, first_line)
    image[offsets] = encode(lines, kind).reshape(offsets.shape)
    fields = (
        leading // 16 << 16
        | stride // 16 << 32
        | first_line << 49
        | [0, 128, 64, 32].index(span) << 62
    )
    address = kernel.make(f"llvm.ptrtoint {kernel.at(start)} : {SHARED} to i64")
    address = kernel.make(f"arith.andi {address}, {kernel.number(0x3FFFF, 'i64')} : i64")
    address = kernel.make(f"arith.shrui {address}, {kernel.number(4, 'i64')} : i64")
    return kernel.make(f"arith.ori {address}, {kernel.number(fields, 'i64')} : i64")


def of_warps(fragment, matrix, *arguments):
    return np.vstack([fragment(rows, *arguments) for rows in np.split(matrix, 4)])


def wgmma(n, left, right, sums, span, flags="", shift=0):
    """`flags`: `a` and `b` transpose, `-` negates, `0` drops the sums, `s` saturates, `r` has A in registers."""
    kernel = Kernel(
        f"wgmma n{n} {left} {right} {sums}, swizzle {span}, '{flags}', {shift} bytes in",
        threads=128,
    )
    k = 256 // BITS[left]
    a, b, c = draw(left, 64, k), draw(right, k, n), draw_sums(sums, 64, n)
    image = np.zeros(24576, np.uint8)
    lhs = place_matrix(kernel, image, a, left, span, "a" in flags, shift, shift // 128)
    rhs = place_matrix(kernel, image, b.T, right, span, "b" in flags, 12288 + shift, shift // 128)
    kernel.fill_shared(image)
    register = "i32" if sums != "f32" else "f32"
    start = kernel.read(encode(of_warps(fragment_of_sums, c), sums), register)
    types, count = [register] * len(start), len(start)
    fence, finish = (
        "nvvm.wgmma.fence.aligned",
        ["nvvm.wgmma.commit.group.sync.aligned", "nvvm.wgmma.wait.group.sync.aligned 0"],
    )
    if "r" in flags or sums == "f16":
        held = kernel.read(encode(of_warps(fragment_of_a, a, left), left)) if "r" in flags else []
        operands = [
            *zip(start, types),
            *((value, "i32") for value in held),
            (lhs, "i64"),
            (rhs, "i64"),
        ]
        factor = (
            "{" + ", ".join(f"${2 * count + i}" for i in range(4)) + "}"
            if held
            else f"${2 * count}"
        )
        text = f"wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n{n}k{k}.{sums}.{left}.{right}"
        text += f" {list_operands(count)}, {factor}, ${count + len(operands) - 1}, 1, 1, 1"
        text += (", 0" * (not held) + f", {int('b' in flags)}") * (k == 16)
        text += "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        constraints = (
            [f"={register[0].replace('i', 'r')}"] * count
            + [*map(str, range(count))]
            + ["r"] * len(held)
        )
        results = kernel.assemble(text, ",".join([*constraints, "l", "l"]), operands, types)
    else:
        whole = kernel.make(f"llvm.mlir.poison : {struct_of(types)}")
        for i, value in enumerate(start):
            whole = kernel.make(f"llvm.insertvalue {value}, {whole}[{i}] : {struct_of(types)}")
        kernel.do(fence)
        whole = kernel.make(
            f"nvvm.wgmma.mma_async {lhs}, {rhs}, {whole}, #nvvm.shape<m = 64, n = {n}, k = {k}>,"
            f" D[<{sums}>, <{'zero' if '0' in flags else 'one'}>{', <satfinite>' * ('s' in flags)}],"
            f" A[<{left}>, <{'neg' if '-' in flags else 'one'}>, <{'col' if 'a' in flags else 'row'}>],"
            f" B[<{right}>, <one>, <{'row' if 'b' in flags else 'col'}>] : {struct_of(types)} -> {struct_of(types)}"
        )
        kernel.do(*finish)
        results = kernel.members(whole, types)
    expected = multiply(-a if "-" in flags else a, b, c * ("0" not in flags), sums, "s" in flags)
    kernel.expect(results, encode(of_warps(fragment_of_sums, expected), sums), register)
    return kernel


def warpgroup_matmul():
    kernel = Kernel("nvgpu's copies, mbarriers and warpgroup product", threads=128)
    a, b = np.float16(draw("f16", 128, 64)), np.float16(draw("f16", 64, 128))
    tensors = [Argument(x, None, (len(x), 64), 128) for x in (a, b)]
    lhs_map, rhs_map = (tensor.map for tensor in tensors)
    lhs, rhs = (
        kernel.make(
            f"builtin.unrealized_conversion_cast {kernel.add(tensor)[0]} : !llvm.ptr to {tensor.map}"
        )
        for tensor in tensors
    )
    product = np.float32(a) @ np.float32(b) + np.float32(0)
    output, output_type = kernel.add(Argument(np.zeros_like(product), product))
    group = "!nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>, num_barriers = 2>"
    tall, wide = "memref<128x64xf16, 3>", "memref<64x128xf16, 3>"
    halves = [f"memref<64x64xf16, strided<[64, 1], offset: {offset}>, 3>" for offset in (0, 4096)]
    sums = "<fragmented = vector<128x128xf32>>"
    kernel.do(*(f"%c{value} = arith.constant {value} : index" for value in (0, 1, 64, 128, 32768)))
    kernel.do(f"""
      %false = arith.constant false
      %x = memref.get_global @lhs : {tall}
      %y = memref.get_global @rhs : {tall}
      %y0 = memref.subview %y[0, 0][64, 64][1, 1] : {tall} to {halves[0]}
      %y1 = memref.subview %y[64, 0][64, 64][1, 1] : {tall} to {halves[1]}
      %both = memref.reinterpret_cast %y to offset: [0], sizes: [64, 128], strides: [128, 1] : {tall} to {wide}
      %bars = nvgpu.mbarrier.create -> {group}
      nvgpu.mbarrier.init %bars[%c1], %c1, predicate = %first : {group}
      nvgpu.mbarrier.init %bars[%c0], %c128, predicate = %first : {group}
      nvvm.fence.proxy {{kind = #nvvm.proxy_kind<async>}}
      gpu.barrier
      nvgpu.tma.prefetch.descriptor {lhs}, predicate = %first : {lhs_map}
      nvgpu.mbarrier.arrive.expect_tx %bars[%c1], %c32768, predicate = %first : {group}
      nvgpu.tma.async.load {lhs}[%c0, %c0], %bars[%c1] to %x, predicate = %first : {lhs_map}, {group} -> {tall}
      scf.if %first {{
        nvgpu.tma.fence.descriptor {rhs} : {rhs_map}
        nvgpu.tma.async.load {rhs}[%c0, %c0], %bars[%c1] to %y0 : {rhs_map}, {group} -> {halves[0]}
        nvgpu.tma.async.load {rhs}[%c64, %c0], %bars[%c1] to %y1 : {rhs_map}, {group} -> {halves[1]}
      }}
      nvgpu.mbarrier.try_wait.parity %bars[%c1], %false, %c32768 : {group}
      %token = nvgpu.mbarrier.arrive %bars[%c0] : {group} -> !nvgpu.mbarrier.token
      scf.while : () -> () {{
        %over = nvgpu.mbarrier.test.wait %bars[%c0], %token : {group}, !nvgpu.mbarrier.token
        %again = arith.cmpi eq, %over, %false : i1
        scf.condition(%again)
      }} do {{
        scf.yield
      }}
      %p = nvgpu.warpgroup.generate.descriptor %x, {lhs} : {tall}, {lhs_map} -> <tensor = {tall}>
      %q = nvgpu.warpgroup.generate.descriptor %both, {rhs} : {wide}, {rhs_map} -> <tensor = {wide}>
      %zero = nvgpu.warpgroup.mma.init.accumulator -> {sums}
      %sums = nvgpu.warpgroup.mma %p, %q, %zero {{transposeB, waitGroup = 0}}
          : <tensor = {tall}>, <tensor = {wide}>, {sums} -> {sums}
      nvgpu.warpgroup.mma.store %sums, {output} : {sums} to {output_type}""")
    return kernel


def list_kernels():
    for k, kind, sums in [
        (8, "f16", "f16"),
        (16, "f16", "f16"),
        (16, "f16", "f32"),
        (8, "bf16", "f32"),
    ]:
        yield mma(16, k, kind, kind, sums)
    yield from (
        mma(16, k, kind, kind, "f32") for k, kind in [(16, "bf16"), (4, "tf32"), (8, "tf32")]
    )
    yield mma(8, 4, "f64", "f64", "f64")
    for m, k, left, right in [
        (8, 16, "s8", "s8"),
        (16, 16, "u8", "s8"),
        (16, 32, "s8", "u8"),
        (16, 64, "s4", "u4"),
    ]:
        yield from (mma(m, k, left, right, "s32", saturates) for saturates in (False, True))
    yield mma(16, 256, "b1", "b1", "s32")
    for form in [
        (16, "f16", "f16", 2),
        (32, "bf16", "f32", 1),
        (8, "tf32", "f32", 3),
        (16, "tf32", "f32", 0),
    ]:
        yield sparse_mma(*form)
    yield from (
        sparse_mma(32, "s8", "s32", 1),
        sparse_mma(64, "u8", "s32", 0),
        sparse_mma(32, "f16", "f16", 1, True),
    )
    yield from itertools.starmap(
        move_tiles, itertools.product(["ldmatrix", "stmatrix"], [1, 2, 4], [False, True])
    )
    yield wmma(16, 16, 16, "f16", "f16", ["row", "row", "row"])
    yield wmma(32, 8, 16, "f16", "f32", ["col", "row", "col"])
    yield wmma(16, 16, 16, "s8", "s32", ["row", "col", "row"])
    yield wmma(16, 16, 8, "tf32", "f32", ["col", "col", "row"])
    yield wmma(8, 8, 4, "f64", "f64", ["row", "col", "col"])
    yield from itertools.starmap(shuffle, itertools.product(["up", "down", "bfly", "idx"], [32, 8]))
    yield from (
        across_lanes(),
        scalar_assembly(),
        carries(),
        float_edges(),
        barriers(),
        mbarrier_phases(),
    )
    yield from map(roundings, ["rn", "rz", "rm", "rp"])
    yield from (async_copy(4, False), async_copy(8, True), async_copy(16, False), bulk_copies())
    for span in SWIZZLES:
        width = max(span, 48 * (span == 0))
        yield tensor_copy(
            False, np.float16, (20, 88), (24, width // 2), (-3, 80 if span else -8), span
        )
        yield tensor_copy(
            False, np.float32, (3, 9, 36), (2, 8, width // 4), (2, 4, 4), span, offset=384
        )
        yield tensor_copy(True, np.float32, (20, 40), (16, width // 4), (9, 36), span, offset=128)
    for dtype in (np.float16, np.float32, np.float64):
        yield tensor_copy(False, dtype, (24,), (32,), (8,), 0, fill="nan")
    yield tensor_copy(False, np.int32, (2, 3, 2, 3, 8), (2, 2, 2, 2, 4), (-1, 2, 0, 1, 4), 0)
    for span in SWIZZLES:
        yield from (wgmma(64, "f16", "f16", "f32", span, flags) for flags in ("", "ab"))
    yield from (wgmma(8, "bf16", "bf16", "f32", 128, flags) for flags in ("-", "0", "a", "r", "rb"))
    yield from (wgmma(16, "f16", "f16", "f32", 128, shift=shift) for shift in (32, 96, 384))
    yield from (wgmma(16, "f16", "f16", "f16", 64), wgmma(24, "tf32", "tf32", "f32", 32))
    yield from (wgmma(8, "tf32", "tf32", "f32", 0, "r"), wgmma(8, "e4m3", "e5m2", "f32", 128))
    yield from (wgmma(16, "s8", "u8", "s32", 64, flags) for flags in ("", "s"))
    yield warpgroup_matmul()


def is_right(kernel, results):
    """A sum of zero may have either sign."""
    for argument, result in zip(kernel.arguments, results):
        if argument.expected is None:
            continue
        got, expected = (
            np.ascontiguousarray(x).view(np.uint16) for x in (result, argument.expected)
        )
        is_zero_of_other_sign = (got == 0x8000) & (expected == 0) & ("mma" in kernel.name)
        if not np.all((got == expected) | is_zero_of_other_sign):
            print(f"{kernel.name}: expected\n{argument.expected[:4]}\nbut got\n{result[:4]}")
            return False
    return True


def compare(where, kernels, results):
    right = sum(map(is_right, kernels, results))
    print(f"{where}: {right} of {len(kernels)} kernels are right")
    return right == len(kernels)


def main(mode, file=None):
    kernels = list(list_kernels())
    if mode == "run":
        driver = ptx_kernels.Driver(Path(file).read_text())
        return compare("on the GPU", kernels, itertools.starmap(driver.run, enumerate(kernels)))
    if mode == "compile":
        lowered = ptx_kernels.lower(ptx_kernels.write_module(kernels))
        return Path(file).write_text(ptx_kernels.compile_to_ptx(lowered)) > 0
    results = {"as written": [], "lowered": [], "optimized": []}
    for first in range(0, len(kernels), 6):
        batch = kernels[first : first + 6]
        written = ptx_kernels.write_module(batch)
        lowered = ptx_kernels.lower(written)
        for form, outputs in zip(
            [written, lowered, ptx_kernels.reimport(lowered)], results.values()
        ):
            outputs += ptx_kernels.interpret_all(form, batch)
    verdicts = [compare(name, kernels, outputs) for name, outputs in results.items()]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))

"""Kernels for the instructions on scalars, and across the lanes of a warp."""

import math
from fractions import Fraction

import numpy as np
import ptx_kernels
from ptx_kernels import LANE, Kernel, rng, words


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
        f"nvvm.shfl.sync {mode} {kernel.number(-1)},"
        f" {kernel.read(values)[0]}, {kernel.read(offsets)[0]}, {control}"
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
    text += (
        " mul.lo.u32 $0, a0, b0; mul.hi.u32 $1, a0, b0;"
        " mad.lo.cc.u32 $1, a0, b1, $1; madc.hi.u32 $2, a0, b1, 0;"
    )
    text += (
        " mad.lo.cc.u32 $1, a1, b0, $1; madc.hi.cc.u32 $2, a1, b0, $2; madc.hi.u32 $3, a1, b1, 0;"
    )
    text += (
        " mad.lo.cc.u32 $2, a1, b1, $2; addc.u32 $3, $3,"
        " 0; sub.cc.u32 $0, $0, a0; subc.cc.u32 $1, $1, a1;"
    )
    text += (
        " subc.cc.u32 $2, $2, 0; subc.u32 $3, $3, 0;"
        " mul.hi.s32 $4, a0, b0; prmt.b32 $5, a0, a1, $8; }"
    )
    operands = [
        (kernel.read(x, kind)[0], kind) for x, kind in [(a, "i64"), (b, "i64"), (picks, "i32")]
    ]
    wide = [
        int(x) * (int(y) - 1)
        for x, y in zip(a.view(np.uint64).flat, b.view(np.uint64).flat, strict=True)
    ]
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
    values = ", ".join(
        kernel.read(x[:, None], kind)[0] for x, kind in zip(operands, kinds[:-1], strict=True)
    )
    call = kernel.make(
        f'llvm.call_intrinsic "llvm.nvvm.{name}"({values})'
        f" : ({', '.join(kinds[:-1])}) -> {kinds[-1]}"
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
    kernel = Kernel("flushes, saturation, extremes, tf32 and the halves of a double")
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
    # The odd ones lie halfway between two of `tf32`.
    fine = (
        np.float32(rng.integers(2048, 4096, (32, 1)) + rng.random((32, 1)) * (LANE % 3 == 0))
        * (-1) ** LANE
    )
    source, coarse = kernel.read(np.float32(fine), "f32")[0], np.float32(fine) / 2
    for mode, whole in {
        "rn": np.rint(coarse),
        "rz": np.trunc(coarse),
        "rna": np.trunc(coarse + np.sign(coarse) / 2),
    }.items():
        result = kernel.make(
            f"nvvm.convert.float.to.tf32 {source} {{rnd = #nvvm.fp_rnd_mode<{mode}>}}"
        )
        kernel.expect([result], 2 * whole)
    doubles = rng.normal(size=32)
    low, high = doubles.view(np.int32).reshape(32, 2).T
    call_intrinsic(kernel, "d2i.lo", [doubles], low)
    call_intrinsic(kernel, "d2i.hi", [doubles], high)
    call_intrinsic(kernel, "lohi.i2d", [low, high], doubles)
    return kernel

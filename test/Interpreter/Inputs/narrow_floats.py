"""Checks rounding to the narrow float types against a search among all their values."""

import math

import numpy as np
from harness import interpret, require_equal

# Exponent bits, fraction bits, bias, and how many of the greatest codes are not finite.
FORMATS = {
    "f16": (5, 10, 15, 1024),
    "bf16": (8, 7, 127, 128),
    "f8E5M2": (5, 2, 15, 4),
    "f8E4M3": (4, 3, 7, 8),
    "f8E4M3FN": (4, 3, 7, 1),
    "f8E5M2FNUZ": (5, 2, 16, 0),
    "f8E4M3FNUZ": (4, 3, 8, 0),
    "f6E2M3FN": (2, 3, 1, 0),
    "f4E2M1FN": (2, 1, 1, 0),
}


def magnitudes(exponent_bits, fraction_bits, bias, special):
    """The finite values by code, and then the one that would come next."""
    codes = np.arange(2 ** (exponent_bits + fraction_bits) - special + 1)
    exponent, fraction = codes >> fraction_bits, codes % 2**fraction_bits
    significand = (exponent > 0) + fraction / 2**fraction_bits
    return np.ldexp(significand, np.maximum(exponent, 1) - bias)


def round_to(values, name):
    table = magnitudes(*FORMATS[name])
    size = np.abs(values)
    above = np.clip(np.searchsorted(table, size), 1, len(table) - 1)
    middle = (table[above - 1] + table[above]) / 2
    code = above - ((size < middle) | ((size == middle) & (above % 2 == 1)))
    overflow = np.nan if "FN" in name else np.inf
    return np.copysign(np.where(code == len(table) - 1, overflow, table[code]), values)


def sum_off_ties(x, y):
    """Of the two doubles around an inexact sum, takes the odd one, which is no tie."""
    total = x + y
    error = np.array([math.fsum(terms) for terms in zip(x, y, -total, strict=True)])
    return np.where(
        (error == 0) | (total.view("i8") % 2 == 1),
        total,
        np.nextafter(total, np.copysign(np.inf, error)),
    )


def check(name):
    table = magnitudes(*FORMATS[name])
    has_overflow = name[:2] not in ("f6", "f4")
    ends = table if has_overflow else table[:-1]
    ties = (ends[:-1] + ends[1:]) / 2
    wide = np.concatenate([ends, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    wide = np.concatenate([wide, -wide])
    finite = table[:-1] if has_overflow else table[table**2 * 2 < table[-2]]
    signed = np.concatenate([finite, -finite])
    a, b = np.random.default_rng(0).choice(signed, (2, 20000))

    own, source = f"tensor<?x{name}>", "tensor<?xf64>"
    ir = f"""
    func.func @main(%wide: {source}, %x: {source}, %y: {source}) -> ({", ".join([source] * 4)}) {{
      %narrow = arith.truncf %wide : {source} to {own}
      %a = arith.truncf %x : {source} to {own}
      %b = arith.truncf %y : {source} to {own}
      %sum = arith.addf %a, %b : {own}
      %product = arith.mulf %a, %b : {own}
      %fused = math.fma %a, %b, %a : {own}
      %0 = arith.extf %narrow : {own} to {source}
      %1 = arith.extf %sum : {own} to {source}
      %2 = arith.extf %product : {own} to {source}
      %3 = arith.extf %fused : {own} to {source}
      return %0, %1, %2, %3 : {", ".join([source] * 4)}
    }}"""
    exact = [wide, a + b, a * b, sum_off_ties(a * b, a)]
    expected = np.concatenate([round_to(values, name) for values in exact])
    require_equal(name, np.concatenate(interpret(ir, [wide, a, b], 4)), expected)


def check_matmul(name, scale):
    """Each product and each sum is rounded, through subnormals and overflow."""
    rng = np.random.default_rng(1)
    a, b = (round_to(rng.normal(0, 1, (24, 24)) * scale[:, None], name) for _ in range(2))
    b = b.T.copy()
    expected = np.zeros((24, 24))
    with np.errstate(invalid="ignore"):
        for k in range(24):
            total = expected + round_to(np.outer(a[:, k], b[k]), name)
            expected = np.where(np.isnan(total), total, round_to(total, name))
    own = f"tensor<24x24x{name}>"
    ir = f"""
    func.func @main(%a: {own}, %b: {own}) -> {own} {{
      %zero = arith.constant dense<0.0> : {own}
      %c = linalg.matmul ins(%a, %b : {own}, {own}) outs(%zero : {own}) -> {own}
      return %c : {own}
    }}"""
    inputs = [matrix.astype("f2" if name == "f16" else "f4") for matrix in (a, b)]
    require_equal(f"matmul {name}", interpret(ir, inputs, 1)[0], expected)


for format_name in FORMATS:
    check(format_name)
check_matmul("f16", 2.0 ** np.arange(-14, 10))
check_matmul("bf16", 2.0 ** np.arange(-52, 68, 5))

"""Each scalar op at each width, on the values where emulations go wrong."""

import itertools
import math

import numpy as np
from case import DTYPES, Case, empty, function, generic


def elementwise(name, types, inputs, operations, tolerance=0.0):
    """`operations` lists a result type, the code that ends in %r, and the reference."""
    size = len(inputs[0])
    ins = {f"%a{i}": f"{size}x{type}" for i, type in enumerate(types)}
    outs = {f"%e{i}": f"{size}x{type}" for i, (type, _, _) in enumerate(operations)}
    lines = [
        code.replace("%t", f"%t{i}_").replace("%r", f"%r{i}")
        for i, (_, code, _) in enumerate(operations)
    ]
    values = ", ".join(f"%r{i}" for i in range(len(operations)))
    lines.append(f"linalg.yield {values} : {', '.join(type for type, _, _ in operations)}")
    spec = ", ".join("i" * len(ins)) + " -> " + ", ".join("i" * len(outs))
    body = "".join(empty(name, type) for name, type in outs.items())
    body += f"%all:{len(outs)} = " + generic(spec, ins, outs, "\n".join(lines))
    results = {f"%all#{i}": type for i, type in enumerate(outs.values())}

    def reference(*arrays):
        rows = list(zip(*(array.tolist() for array in arrays), strict=True))
        with np.errstate(all="ignore"):
            return tuple(np.array([op(*row) for row in rows]) for _, _, op in operations)

    return Case(name, function(ins, body, results), inputs, reference, None, tolerance=tolerance)


def pairs(values, dtype):
    return [np.array(side, dtype) for side in zip(*itertools.product(values, values), strict=True)]


def integers(bits):
    type = f"i{bits}"
    top = 2 ** (bits - 1)

    def wrap(x, bits=bits):
        return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)

    def unsigned(x):
        return x % 2**bits

    def binary(name, reference):
        return type, f"%r = arith.{name} %x0, %x1 : {type}", lambda a, b: wrap(reference(a, b))

    def limited(name, mask, flag, reference):
        """The right operand is cut to `mask`, and gets the bits of `flag`."""
        code = f"""%tm = arith.constant {mask} : {type}
          %tf = arith.constant {flag} : {type}
          %tc = arith.andi %x1, %tm : {type}
          %ty = arith.ori %tc, %tf : {type}
          %r = arith.{name} %x0, %ty : {type}"""
        return type, code, lambda a, b: wrap(reference(a, b & mask | flag))

    def quotient(a, b):
        return abs(a) // b * (1 if a > 0 else -1)

    def cast(name, to, reference):
        return to, f"%r = arith.{name} %x0 : {type} to {to}", lambda a, _: reference(a)

    operations = [
        binary("addi", lambda a, b: a + b),
        binary("subi", lambda a, b: a - b),
        binary("muli", lambda a, b: a * b),
        binary("xori", lambda a, b: a ^ b),
        binary("maxsi", max),
        binary("minui", lambda a, b: min(unsigned(a), unsigned(b))),
        limited("shli", bits - 1, 0, lambda a, b: a << b),
        limited("shrsi", bits - 1, 0, lambda a, b: a >> b),
        limited("shrui", bits - 1, 0, lambda a, b: unsigned(a) >> b),
        ("i1", f"%r = arith.cmpi slt, %x0, %x1 : {type}", lambda a, b: a < b),
        ("i1", f"%r = arith.cmpi uge, %x0, %x1 : {type}", lambda a, b: unsigned(a) >= unsigned(b)),
        cast("trunci", "i1", lambda a: a & 1),
        cast("sitofp", "f32", float),
    ]
    if bits > 8:
        operations.append(cast("trunci", "i8", lambda a: wrap(a, 8)))
    if bits < 64:
        operations += [
            limited("divsi", 7, 1, quotient),
            limited("remsi", 7, 1, lambda a, b: a - quotient(a, b) * b),
            limited("floordivsi", 7, 1, lambda a, b: a // b),
            limited("remui", 7, 1, lambda a, b: unsigned(a) % b),
            cast("extsi", "i64", int),
            cast("extui", "i64", unsigned),
            cast("uitofp", "f32", lambda a: float(unsigned(a))),
            (type, f"%r = math.absi %x0 : {type}", lambda a, _: wrap(abs(a))),
            (type, f"%r = math.ctpop %x0 : {type}", lambda a, _: unsigned(a).bit_count()),
            (type, f"%r = math.ctlz %x0 : {type}", lambda a, _: bits - unsigned(a).bit_length()),
            (
                type,
                f"%r = math.cttz %x0 : {type}",
                lambda a, _: (a & -a).bit_length() - 1 if a else bits,
            ),
        ]
    values = [0, 1, -1, 2, 5, -7, top - 1, -top, top // 3, -(top // 5), top // 2]
    inputs = pairs(values, DTYPES[type])
    return elementwise(f"integers_{type}", [type, type], inputs, operations, 1e-7 * (bits == 64))


def to_bf16(x):
    bits = int(np.float32(x).view(np.uint32))
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000
    return x if math.isnan(x) else float(np.uint32(rounded).view(np.float32))


def floats(type):
    """Each op rounds to `type`, which the second of two in a row shows."""
    rounded = {"f16": np.float16, "bf16": to_bf16, "f32": np.float32}[type]

    def binary(name, reference):
        code = f"%r = arith.{name} %x0, %x1 : {type}"
        return type, code, lambda a, b: float(rounded(reference(a, b)))

    def unary(name, reference):
        return type, f"%r = math.{name} %x0 : {type}", lambda a, _: float(reference(a))

    def compare(predicate, reference):
        return "i1", f"%r = arith.cmpf {predicate}, %x0, %x1 : {type}", reference

    operations = [
        binary("addf", np.add),
        binary("mulf", np.multiply),
        binary("maximumf", np.maximum),
        binary("minnumf", np.fmin),
        (
            type,
            f"%ts = arith.addf %x0, %x1 : {type}\n%r = arith.subf %ts, %x1 : {type}",
            lambda a, b: float(rounded(float(rounded(a + b)) - b)),
        ),
        unary("absf", abs),
        unary("floor", np.floor),
        unary("trunc", np.trunc),
        unary("roundeven", np.rint),
        unary("round", lambda a: np.copysign(np.floor(abs(a) + 0.5), a)),
        compare("olt", lambda a, b: a < b),
        compare("une", lambda a, b: a != b),
        compare("uno", lambda a, b: math.isnan(a) or math.isnan(b)),
        ("i1", f"%r = math.isfinite %x0 : {type}", lambda a, _: math.isfinite(a)),
    ]
    values = [0, 1, -2.5, 0.1, 3.5, -1 / 3, 1000, 250.5, 3e-4, math.inf, -math.inf, math.nan]
    inputs = pairs([rounded(value) for value in values], DTYPES[type])
    return elementwise(f"floats_{type}", [type, type], inputs, operations)


def functions():
    def unary(name, reference=None):
        return (
            "f32",
            f"%r = math.{name} %x0 : f32",
            lambda a, _: (reference or getattr(np, name))(a),
        )

    names = "asinh atan cbrt cos cosh exp exp2 expm1 sin sinh tanh"
    operations = [
        *map(unary, names.split()),
        unary("erf", math.erf),
        unary("erfc", math.erfc),
        ("f32", "%r = math.powf %x0, %x1 : f32", np.power),
        (
            "f32",
            "%ts = math.absf %x0 : f32\n%r = math.log1p %ts : f32",
            lambda a, _: np.log1p(abs(a)),
        ),
        (
            "f32",
            "%ts = math.exp %x0 : f32\n%r = math.atan2 %x1, %ts : f32",
            lambda a, b: np.arctan2(b, np.exp(a)),
        ),
    ]
    inputs = pairs([0, 1, -1, 2, -3, 0.5, -0.25, 1e-3, 7.5, -9], np.float32)
    return elementwise("functions", ["f32", "f32"], inputs, operations, 2e-5)


CASES = [*map(integers, (8, 16, 32, 64)), *map(floats, ("f16", "bf16", "f32")), functions()]
DEVICE_CASES = []

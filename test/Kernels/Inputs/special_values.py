"""Each float op of arith and math in each float type, on NaN, infinities, signed zeros, subnormals,
ties and the ends of the range. What IEEE 754 rounds correctly must be exact, to the sign of a zero.
"""

import itertools
import math
from fractions import Fraction

import numpy as np
from case import DTYPES, Case, empty, function, generic
from formats import EXACT, FORMATS, Ulps, maximum, minimum

# The other 8-bit formats share their code, so only their conversions are checked.
COMPUTED = ["f64", "f32", "f16", "bf16", "f8E5M2", "f8E4M3FN", "f8E4M3FNUZ"]
SIZE = 2048
# A Vulkan device need not bind many more buffers.
RESULTS_OF_A_KERNEL = 14


def table(name, types, inputs, rows):
    """Cases of one kernel each. A row has a label, a result type, the code that ends in %r, the
    reference and the tolerance."""
    for first in range(0, len(rows), RESULTS_OF_A_KERNEL):
        part = rows[first : first + RESULTS_OF_A_KERNEL]
        yield kernel(f"{name}_{first // RESULTS_OF_A_KERNEL}", types, inputs, part)


def kernel(name, types, inputs, rows):
    labels, results, codes, references, tolerances = zip(*rows, strict=True)
    size = len(inputs[0])
    ins = {f"%a{i}": f"{size}x{type}" for i, type in enumerate(types)}
    outs = {f"%e{i}": f"{size}x{type}" for i, type in enumerate(results)}
    lines = [code.replace("%t", f"%t{i}_").replace("%r", f"%r{i}") for i, code in enumerate(codes)]
    values = ", ".join(f"%r{i}" for i in range(len(rows)))
    lines.append(f"linalg.yield {values} : {', '.join(results)}")
    spec = ", ".join("i" * len(ins)) + " -> " + ", ".join("i" * len(outs))
    body = "".join(empty(name, type) for name, type in outs.items())
    body += f"%all:{len(outs)} = " + generic(spec, ins, outs, "\n".join(lines))
    return Case(
        name,
        function(ins, body, {f"%all#{i}": type for i, type in enumerate(outs.values())}),
        [x.astype(DTYPES[type]) for x, type in zip(inputs, types, strict=True)],
        lambda *arrays: tuple(reference(*arrays) for reference in references),
        None,
        tolerance=list(tolerances),
        labels=labels,
    )


def specials(type):
    format = FORMATS[type]
    normal, step = 2.0**format.min_exponent, 2.0 ** (1 - format.precision)
    sizes = [0, format.smallest, normal - format.smallest, normal, 0.5 - step / 4, 0.5, 1]
    sizes += [1 + step, 1.5, 2, 2.5, 3, 1 / step + 1, format.largest, math.inf]
    return format.round([*sizes, *(-float(size) for size in sizes), math.nan])


def operands(type, count):
    """All pairs of special values, then random ones of every size, and of moderate size."""
    format, rng = FORMATS[type], np.random.default_rng(count)
    columns = np.array(list(itertools.product(specials(type), repeat=2))).T
    shape = (2, (SIZE - len(columns[0])) // 2)
    sizes = rng.uniform(math.log2(format.smallest), math.log2(format.largest), shape)
    anywhere = 2**sizes * rng.choice([-1, 1], shape)
    moderate = rng.normal(size=(2, SIZE - len(columns[0]) - shape[1])) * 3
    return list(format.round(np.concatenate([columns, anywhere, moderate], axis=1))[:count])


def where_determined(result, is_determined):
    return np.ma.array(result, mask=~is_determined)


def round_away(x):
    return np.trunc(x) + np.copysign(abs(x - np.trunc(x)) >= 0.5, x)


def arithmetic(type):
    format = FORMATS[type]
    exact = Ulps(0, type)

    def unary(op, reference):
        return op, type, f"%r = {op} %x0 : {type}", lambda a, _: reference(a), exact

    def binary(op, reference):
        return op, type, f"%r = {op} %x0, %x1 : {type}", reference, exact

    def ignoring_nan(pick):
        def reference(a, b):
            result = np.where(np.isnan(a), b, np.where(np.isnan(b), a, pick(a, b)))
            # Of two zeros, either is right.
            return np.ma.array(result, mask=(a == b) & (np.signbit(a) != np.signbit(b)))

        return reference

    def chain(first, second, reference):
        code = f"%t = arith.{first} %x0, %x1 : {type}\n%r = arith.{second} %t, %x0 : {type}"
        return f"{first}, {second}", type, code, reference, exact

    def with_itself(op, reference):
        code = f"%r = arith.{op} %x0, %x0 : {type}"
        return f"{op} of itself", type, code, lambda a, _: reference(a, a), exact

    def with_constant(op, value, reference):
        code = f"%t = arith.constant {value} : {type}\n%r = arith.{op} %x0, %t : {type}"
        constant = format.round(float(value))
        return f"{op} with {value}", type, code, lambda a, _: reference(a, constant), exact

    clamp = f"""%tl = arith.constant 0.0 : {type}
      %th = arith.constant 2.0 : {type}
      %r = math.clampf %x0 to [%tl, %th] : {type}"""
    rows = [
        binary("arith.addf", np.add),
        binary("arith.subf", np.subtract),
        binary("arith.mulf", np.multiply),
        binary("arith.divf", np.divide),
        binary("arith.remf", np.fmod),
        binary("arith.maximumf", maximum),
        binary("arith.minimumf", minimum),
        binary("arith.maxnumf", ignoring_nan(maximum)),
        binary("arith.minnumf", ignoring_nan(minimum)),
        binary("math.copysign", lambda a, b: where_determined(np.copysign(a, b), b == b)),
        unary("arith.negf", np.negative),
        unary("math.absf", np.abs),
        unary("math.sqrt", np.sqrt),
        unary("math.ceil", np.ceil),
        unary("math.floor", np.floor),
        unary("math.trunc", np.trunc),
        unary("math.round", round_away),
        unary("math.roundeven", np.rint),
        ("math.clampf", type, clamp, lambda a, _: maximum(minimum(a, 2.0), 0.0), exact),
        # What a compiler that takes floats for real numbers would fuse or fold.
        chain("mulf", "addf", lambda a, b: format.round(a * b) + a),
        chain("addf", "subf", lambda a, b: format.round(a + b) - a),
        with_itself("subf", np.subtract),
        with_itself("divf", np.divide),
        with_constant("addf", "0.0", np.add),
        with_constant("mulf", "0.0", np.multiply),
        with_constant("divf", "3.0", np.divide),
        with_constant("maximumf", "0.0", maximum),
        with_constant("minimumf", "-0.0", minimum),
    ]
    return table(f"arithmetic_{type}", [type] * 2, operands(type, 2), rows)


def comparisons(type):
    def compare(predicate, reference):
        return predicate, "i1", f"%r = arith.cmpf {predicate}, %x0, %x1 : {type}", reference, EXACT

    def classify(op, reference):
        return op, "i1", f"%r = math.{op} %x0 : {type}", lambda a, _: reference(a), EXACT

    relations = {
        "eq": np.equal,
        "ne": lambda a, b: (a < b) | (a > b),
        "lt": np.less,
        "le": np.less_equal,
        "gt": np.greater,
        "ge": np.greater_equal,
    }
    rows = [compare(f"o{name}", holds) for name, holds in relations.items()]
    rows += [
        compare(f"u{name}", lambda a, b, holds=holds: holds(a, b) | np.isnan(a) | np.isnan(b))
        for name, holds in relations.items()
    ]
    normal = 2.0 ** FORMATS[type].min_exponent
    rows += [
        compare("ord", lambda a, b: ~np.isnan(a) & ~np.isnan(b)),
        compare("uno", lambda a, b: np.isnan(a) | np.isnan(b)),
        classify("isnan", np.isnan),
        classify("isinf", np.isinf),
        classify("isfinite", np.isfinite),
        classify("isnormal", lambda a: np.isfinite(a) & (abs(a) >= normal)),
    ]
    return table(f"comparisons_{type}", [type] * 2, operands(type, 2), rows)


def library_tolerance(type, ulps):
    """The functions are computed in f32 or f64, so a narrower type adds only its rounding."""
    return Ulps(ulps if FORMATS[type].precision >= 24 else 1, type)


def functions(type):
    """The tolerances are about those that OpenCL asks of its functions."""

    def unary(op, ulps, reference=None):
        reference = reference or getattr(np, op)
        code, tolerance = f"%r = math.{op} %x0 : {type}", library_tolerance(type, ulps)
        return op, type, code, lambda a, _: reference(a.astype(np.longdouble)), tolerance

    def binary(op, ulps, reference):
        code, tolerance = f"%r = math.{op} %x0, %x1 : {type}", library_tolerance(type, ulps)
        return op, type, code, lambda a, b: reference(a.astype(np.longdouble), b), tolerance

    def sincos(results, reference):
        label, _, _, reference, tolerance = unary(reference.__name__, 4, reference)
        code = f"{results} = math.sincos %x0 : {type}"
        return f"{label} of sincos", type, code, reference, tolerance

    rows = [unary(op, 3) for op in "exp exp2 expm1 log log2 log10".split()]
    rows += [unary(op, 4) for op in "sin cos sinh cosh".split()]
    rows += [unary(f"a{op}", 5, getattr(np, f"arc{op}")) for op in "sin cos tan".split()]
    rows += [unary(f"a{op}h", 5, getattr(np, f"arc{op}h")) for op in "sin cos tan".split()]
    rows += [
        unary("tan", 5),
        unary("tanh", 5),
        unary("log1p", 2),
        unary("cbrt", 4),
        unary("rsqrt", 2, lambda a: 1 / np.sqrt(a)),
        unary("erf", 16, np.vectorize(math.erf)),
        unary("erfc", 16, np.vectorize(math.erfc)),
        binary("atan2", 6, np.arctan2),
        binary("powf", 16, np.power),
        sincos("%r, %t", np.sin),
        sincos("%t, %r", np.cos),
    ]
    return table(f"functions_{type}", [type] * 2, operands(type, 2), rows)


def integer_powers(type):
    exponents = [0, 1, -1, 2, -2, 3, -3, 7, 127, -128, -130, 1001, 2**24 + 1, 2**40 + 1, -(2**40)]
    bases, exponents = zip(*itertools.product(specials(type), exponents), strict=True)

    def power(bits):
        def reference(a, n):
            return np.power(a.astype(np.longdouble), n.astype(DTYPES[f"i{bits}"]))

        code = f"%r = math.fpowi %x0, %x1 : {type}, i64"
        if bits < 64:
            code = f"%t = arith.trunci %x1 : i64 to i{bits}\n"
            code += f"%r = math.fpowi %x0, %t : {type}, i{bits}"
        return f"fpowi by i{bits}", type, code, reference, library_tolerance(type, 16)

    cube = f"%t = arith.constant 3 : i32\n%r = math.fpowi %x0, %t : {type}, i32"
    rows = [power(bits) for bits in (8, 32, 64)]
    rows.append(("cube", type, cube, lambda a, _: a.astype(np.longdouble) ** 3, rows[0][-1]))
    inputs = [np.array(bases), np.array(exponents)]
    return table(f"powers_{type}", [type, "i64"], inputs, rows)


def fused(type):
    format = FORMATS[type]

    def once_rounded(a, b, c):
        if not all(map(math.isfinite, (a, b, c))) or not (a and b and c):
            return float(format.round(np.longdouble(a) * b + c))
        exact = Fraction(a) * Fraction(b) + Fraction(c)
        if not exact:
            return 0.0
        # The denominator is a power of two.
        exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
        exponent = max(exponent, format.min_exponent) - format.precision + 1
        steps = np.longdouble(abs(round(exact / Fraction(2) ** exponent)))
        return float(format.round(np.ldexp(steps if exact > 0 else -steps, exponent)))

    values = specials(type)[[0, 1, 6, 7, 13, 14, 15, 16, 21, 28, 29, 30]]
    triples = list(itertools.product(values, repeat=3))
    # A product that lies halfway between two numbers, and a term that decides however small it is.
    top, step = 2.0 ** (math.frexp(format.largest)[1] - 2), 2.0 ** (1 - format.precision)
    triples += itertools.product([1 + step, 1 + 3 * step], [1.5, 1.5 * top], values)
    triples += [(format.largest, 2, -format.largest)]
    code = f"%r = math.fma %x0, %x1, %x2 : {type}"
    row = "fma", type, code, np.vectorize(once_rounded), EXACT
    return table(f"fma_{type}", [type] * 3, list(format.round(triples).T), [row])


def near_ties(source, target):
    """Numbers of `source` at and next to those where rounding to `target` changes its answer."""
    points = specials(target)
    points = points[np.isfinite(points)].astype(np.longdouble)
    halves = np.concatenate([points + side * FORMATS[target].ulp(points) for side in (-0.5, 0.5)])
    steps = FORMATS[source].ulp(halves)
    return FORMATS[source].round(np.concatenate([halves, halves - steps, halves + steps]))


def width(type):
    return 8 if type.startswith("f8") else int(type[-2:])


def float_conversions(source):
    def convert(target):
        op = "extf" if width(target) > width(source) else "truncf"
        code = f"%r = arith.{op} %x0 : {source} to {target}"
        return f"to {target}", target, code, lambda a: a, Ulps(0, target)

    def directed(target, mode, to_integer):
        format = FORMATS[target]

        def reference(a):
            # Rounding towards zero ends at the largest number.
            inwards = to_integer(np.copysign(0.75, a)) == 0
            limited = np.where(inwards & np.isfinite(a), a.clip(-format.largest, format.largest), a)
            return format.round(limited, to_integer)

        code = f"%r = arith.truncf %x0 {mode} : {source} to {target}"
        return f"{mode} to {target}", target, code, reference, EXACT

    def there_and_back(target):
        code = f"%t = arith.truncf %x0 : {source} to {target}\n"
        code += f"%r = arith.extf %t : {target} to {source}"
        return f"through {target}", source, code, FORMATS[target].round, Ulps(0, source)

    # f64 has cases of its own, which a target without it leaves out.
    others = [type for type in FORMATS if width(type) != width(source) and type != "f64"]
    narrower = [type for type in others if width(type) < width(source)]
    modes = {"downward": np.floor, "upward": np.ceil, "toward_zero": np.trunc}
    modes["to_nearest_away"] = round_away
    rows = [convert(target) for target in others]
    for target in narrower:
        if width(target) > 8 or target == "f8E5M2":
            rows += [there_and_back(target), *(directed(target, *mode) for mode in modes.items())]
    values = np.concatenate([*operands(source, 1), *(near_ties(source, to) for to in narrower)])
    yield from table(f"conversions_{source}", [source], [values], rows)
    if source in COMPUTED[1:]:
        yield from table(f"widening_{source}", [source], [values], [convert("f64")])


def from_integers(target):
    rng = np.random.default_rng(0)
    precision = FORMATS[target].precision
    ties = [
        2**top + odd * 2 ** (top - precision) for top in range(precision, 64) for odd in (1, 3)
    ] + [2**top for top in range(64)]
    values = [sign * (tie + nudge) for tie in ties for nudge in (-1, 0, 1) for sign in (1, -1)]
    values = np.array([value % 2**64 for value in values], np.uint64).astype(np.int64)
    values = np.append(values, rng.integers(-(2**63), 2**63, 512) >> rng.integers(0, 64, 512))

    def convert(sign, bits):
        dtype = f"{'int' if sign == 's' else 'uint'}{bits}"
        code = f"%r = arith.{sign}itofp %x0 : i64 to {target}"
        if bits < 64:
            code = f"%t = arith.trunci %x0 : i64 to i{bits}\n"
            code += f"%r = arith.{sign}itofp %t : i{bits} to {target}"
        return f"from {dtype}", target, code, lambda n: n.astype(dtype), Ulps(0, target)

    rows = [convert(sign, bits) for sign in "su" for bits in (8, 16, 32, 64)]
    if width(target) < 32:
        code = f"%t = arith.sitofp %x0 : i64 to f32\n%r = arith.truncf %t : f32 to {target}"
        rows.append(("through f32", target, code, FORMATS["f32"].round, Ulps(0, target)))
    return table(f"from_integers_{target}", ["i64"], [values], rows)


def to_integers(source):
    def convert(sign, bits):
        low, end = (-(2.0 ** (bits - 1)), 2.0 ** (bits - 1)) if sign == "s" else (0, 2.0**bits)

        def reference(a):
            fits = (np.trunc(a) >= low) & (np.trunc(a) < end)
            whole = np.where(fits, a, 0).astype(np.int64 if sign == "s" else np.uint64)
            return where_determined(whole, fits)

        code = f"%r = arith.fpto{sign}i %x0 : {source} to i{bits}"
        return f"to {sign}i{bits}", f"i{bits}", code, reference, EXACT

    format = FORMATS[source]
    ends = 2.0 ** np.array([7, 8, 15, 16, 24, 31, 32, 53, 63, 64])
    ends = format.round([ends, -ends, ends - format.ulp(ends) / 2]).ravel()
    rows = [convert(sign, bits) for sign in "su" for bits in (8, 16, 32, 64)]
    return table(f"to_integers_{source}", [source], [np.append(operands(source, 1), ends)], rows)


def scales():
    """f8E8M0FNU, which has only powers of two and NaN, and the ops that scale by one."""
    powers = 2.0 ** np.arange(-127, 128)
    sizes = np.append(np.outer([1, 1.25, 1.75], powers), np.nan)

    def exponent(a):
        return 2 ** np.floor(np.log2(a))

    def nearest(a):
        power = np.where(a > 1.5 * exponent(a), 2, 1) * exponent(a)
        return np.where(power > powers[-1], np.nan, power)

    convert = """%t = arith.truncf %x0 : f32 to f8E8M0FNU
      %r = arith.extf %t : f8E8M0FNU to f32"""
    extend = """%t = arith.constant 1.0 : f8E4M3FN
      %r = arith.scaling_extf %t, %x0 : f8E4M3FN, f32 to f32"""
    truncate = "%r = arith.scaling_truncf %x0, %x0 : f32, f32 to f8E4M3FN"
    rows = [
        ("through f8E8M0FNU", "f32", convert, nearest, EXACT),
        ("scaling_extf", "f32", extend, exponent, EXACT),
        ("scaling_truncf", "f8E4M3FN", truncate, lambda a: a / exponent(a), EXACT),
    ]
    return kernel("scales", ["f32"], [sizes], rows)


FAMILIES = arithmetic, comparisons, functions, integer_powers, fused, from_integers, to_integers
CASES = [case for family in FAMILIES for type in COMPUTED for case in family(type)]
CASES += [case for type in FORMATS for case in float_conversions(type)]
CASES.append(scales())
DEVICE_CASES = []

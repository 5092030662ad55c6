"""Indices and i64 of full width: as data, as arguments, as bounds of loops, and as results of
arithmetic on ids that just does or does not fit in 32 bits."""

import itertools
import operator
import random

import numpy as np
from case import Case, empty, function, generic
from formats import EXACT
from special_values import table, where_determined
from written import on_launch

ENDS = [2**bits + nudge for bits in (31, 32, 63) for nudge in (-1, 0, 1)]
VALUES = [0, 1, 2, 7, 31, 32, 33, 63, 46341, 5 * 2**40 + 3, 0x6A09E667F3BCC908, *ENDS]


def unsigned(n, bits=64):
    return n % 2**bits


def signed(n, bits=64):
    return unsigned(n + 2 ** (bits - 1), bits) - 2 ** (bits - 1)


def towards_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def division(divide, read=signed):
    def reference(a, b):
        is_defined = b and (read is unsigned or (a, b) != (-(2**63), -1))
        return divide(read(a), read(b)) if is_defined else None

    return reference


def shift(move, read=signed):
    return lambda a, b: move(read(a), b) if 0 <= b < 64 else None


# On Python's integers. None stands for an undefined result.
OPS = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "minsi": min,
    "maxsi": max,
    "minui": lambda a, b: min(a, b, key=unsigned),
    "maxui": lambda a, b: max(a, b, key=unsigned),
    "shli": shift(operator.lshift),
    "shrsi": shift(operator.rshift),
    "shrui": shift(operator.rshift, unsigned),
    "divsi": division(towards_zero),
    "remsi": division(lambda a, b: a - towards_zero(a, b) * b),
    "floordivsi": division(operator.floordiv),
    "ceildivsi": division(lambda a, b: -(-a // b)),
    "divui": division(operator.floordiv, unsigned),
    "remui": division(operator.mod, unsigned),
    "ceildivui": division(lambda a, b: -(-a // b), unsigned),
}
TESTS = {
    "eq": operator.eq,
    "slt": operator.lt,
    "sge": operator.ge,
    "ult": lambda a, b: unsigned(a) < unsigned(b),
    "uge": lambda a, b: unsigned(a) >= unsigned(b),
}


def as_array(numbers, bits=64):
    values = np.array([signed(n or 0, bits) for n in numbers], np.int64)
    return where_determined(values, np.array([n is not None for n in numbers]))


def elementwise(reference, bits=64):
    return lambda *arrays: as_array([*map(reference, *(x.tolist() for x in arrays))], bits)


def pairs(holds=lambda a, b: True):
    values = sorted({signed(sign * n) for n in VALUES for sign in (1, -1)})
    return list(np.array([pair for pair in itertools.product(values, repeat=2) if holds(*pair)]).T)


def arithmetic(type):
    rows = [
        (op, type, f"%r = arith.{op} %x0, %x1 : {type}", elementwise(reference), EXACT)
        for op, reference in OPS.items()
    ]
    rows += [
        (test, "i1", f"%r = arith.cmpi {test}, %x0, %x1 : {type}", elementwise(holds), EXACT)
        for test, holds in TESTS.items()
    ]
    inputs = pairs(lambda a, b: OPS["divsi"](a, b) is not None)
    return table(f"wide_arithmetic_{type}", [type] * 2, inputs, rows)


def index_dialect():
    rows = [
        (op, "index", f"%r = index.{op[:-1]} %x0, %x1", elementwise(OPS[op]), EXACT)
        for op in ["muli", "shrsi", "maxui", "divsi", "floordivsi", "ceildivui"]
    ]
    rows.append(("cmp", "i1", "%r = index.cmp ult(%x0, %x1)", elementwise(TESTS["ult"]), EXACT))
    inputs = pairs(lambda a, b: OPS["divsi"](a, b) is not None)
    return table("wide_index_dialect", ["index"] * 2, inputs, rows)


def extended():
    def rows(bits):
        type = f"i{bits}"
        start = f"%ta = arith.index_cast %x0 : index to {type}\n"
        start += f"%tb = arith.index_cast %x1 : index to {type}\n"
        for op, read in ("mului", unsigned), ("mulsi", signed):
            code = f"{start}%tl, %r = arith.{op}_extended %ta, %tb : {type}"
            high = elementwise(lambda a, b, read=read: read(a, bits) * read(b, bits) >> bits, bits)
            yield f"{op} of {type}", type, code, high, EXACT
        code = f"{start}%tl, %r = arith.addui_extended %ta, %tb : {type}, i1"
        carry = elementwise(lambda a, b: unsigned(a, bits) + unsigned(b, bits) >> bits)
        yield f"carry of {type}", "i1", code, carry, EXACT

    all_rows = [row for bits in (8, 16, 32, 64) for row in rows(bits)]
    return table("wide_extended", ["index"] * 2, pairs(), all_rows)


def bit_counts():
    def count(op, reference):
        return op, "i64", f"%r = math.{op} %x0 : i64", elementwise(reference), EXACT

    rows = [
        count("absi", abs),
        count("ctlz", lambda a: 64 - unsigned(a).bit_length()),
        count("cttz", lambda a: (a & -a).bit_length() - 1 if a else 64),
        count("ctpop", lambda a: bin(unsigned(a)).count("1")),
    ]
    return table("wide_bit_counts", ["i64"], pairs()[:1], rows)


def casts():
    def there_and_back(op, read, bits):
        code = f"%t = arith.{op} %x0 : index to i{bits}\n%r = arith.{op} %t : i{bits} to index"
        return f"{op} by i{bits}", "index", code, elementwise(lambda a: read(a, bits)), EXACT

    ways = [("index_cast", signed), ("index_castui", unsigned)]
    rows = [there_and_back(*way, bits) for way in ways for bits in (1, 8, 32, 64)]
    return table("wide_casts", ["index"], pairs()[:1], rows)


def on_ids(seed, size=70, steps=60):
    """Random arithmetic on a position and constants, whose ranges a compiler can follow."""
    rng = random.Random(seed)
    lines, values = ["%v0 = linalg.index 0 : index"], [list(range(size))]

    def define(code, numbers):
        lines.append(f"%v{len(values)} = {code} : index")
        values.append([signed(n) for n in numbers])
        return len(values) - 1

    varying = [0]
    while len(varying) < steps:
        near = rng.choice([2**31, 2**32, 2**31 // size, 2**32 // size, 40, 4])
        constant = rng.choice([1, 1, -1]) * (near - rng.choice([-1, 0, 1, size - 1, size]))
        operands = [rng.choice(varying), rng.choice(varying)]
        if rng.random() < 0.7:
            operands[rng.random() < 0.8] = define(f"arith.constant {constant}", [constant] * size)
        a, b = operands
        op = rng.choice([*OPS, *TESTS, *["addi", "subi", "muli"] * 3])
        numbers = list(map((OPS | TESTS)[op], values[a], values[b]))
        if None in numbers or len(set(numbers)) == 1:
            continue
        code = f"arith.{op} %v{a}, %v{b}"
        if op in TESTS:
            lines.append(f"%p{len(values)} = arith.cmpi {op}, %v{a}, %v{b} : index")
            code = f"arith.select %p{len(values)}, %v{a}, %v{b}"
            numbers = [values[a if n else b][i] for i, n in enumerate(numbers)]
        varying.append(define(code, numbers))

    # Each result goes into one of a few sums, at an odd weight.
    totals, sums = [], []
    weight = define("arith.constant 3", [3] * size)
    for first in range(6):
        total = 0
        for term in varying[first::6]:
            total = define(f"arith.muli %v{total}, %v{weight}", [3 * n for n in values[total]])
            total = define(
                f"arith.addi %v{total}, %v{term}", map(operator.add, values[total], values[term])
            )
        totals.append(f"%v{total}")
        sums.append(as_array(values[total]))
    lines.append(f"linalg.yield {', '.join(totals)} : {', '.join(['index'] * 6)}")
    outs = {f"%e{i}": f"{size}xindex" for i in range(6)}
    body = "".join(empty(name, type) for name, type in outs.items())
    body += "%r:6 = " + generic("-> " + ", ".join("i" * 6), {}, outs, "\n".join(lines))
    program = function({}, body, {f"%r#{i}": f"{size}xindex" for i in range(6)})
    return Case(f"wide_on_ids_{seed}", program, [], lambda: tuple(sums), None, tolerance=EXACT)


def squares(extent):
    """Of positions, and of a size that the host knows."""
    body = f"""%zero = arith.constant 0 : index
    %n = tensor.dim %x, %zero : tensor<{extent}xi64>
    %area = arith.muli %n, %n : index
    %r = """
    code = """%i = linalg.index 0 : index
      %square = arith.muli %i, %i : index
      %rest = arith.subi %area, %square : index
      %wide = arith.index_cast %rest : index to i64
      %most = arith.maxsi %wide, %x0 : i64
      linalg.yield %most : i64"""
    type = f"{extent}xi64"
    program = function({"%x": type}, body + generic("-> i", {}, {"%x": type}, code), {"%r": type})
    return Case(
        f"wide_squares_{'dynamic' if extent == '?' else extent}",
        program,
        ["70000xi64"],
        lambda x: np.maximum(x.size**2 - np.arange(x.size) ** 2, x),
        None,
        tolerance=EXACT,
    )


def loop(name, first, end, step, are_arguments=False):
    """Sums the counter."""
    bounds = {"%first": first, "%end": end, "%step": step}
    constants = "".join(f"{value} = arith.constant {n} : index\n" for value, n in bounds.items())
    arguments = "".join(f", {value}: index" for value in bounds)
    body = f"""{"" if are_arguments else constants}
      %sum = scf.for %i = %first to %end step %step iter_args(%partial = %tx) -> index {{
        %next = arith.addi %partial, %i : index
        scf.yield %next : index
      }}
      memref.store %sum, %x[%bx, %tx] : memref<4x64xindex>"""
    case = on_launch(
        f"wide_loop_{name}",
        "%x: memref<4x64xindex>" + arguments * are_arguments,
        body,
        [np.zeros((4, 64), np.int64), *map(np.int64, bounds.values() if are_arguments else [])],
        lambda x, *_: np.zeros_like(x) + np.arange(64) + sum(range(first, end, step)),
    )
    case.tolerance = EXACT
    return case


CASES = [
    *arithmetic("index"),
    *arithmetic("i64"),
    *index_dialect(),
    *extended(),
    *bit_counts(),
    *casts(),
    *map(on_ids, range(6)),
    squares(70000),
    squares("?"),
    loop("to_the_last_i32", 2**31 - 100, 2**31 - 1, 7),
    loop("from_below_zero", -5, 2**31 - 1, 2**30),
    loop("across_32_bits", 2**32 - 20, 2**32 + 20, 3),
    loop("of_arguments", -(2**40), 2**41, 2**38 + 1, are_arguments=True),
]
DEVICE_CASES = []

"""Builds random MLIR programs that are free of undefined behaviour: scalars and control flow."""

import math
import random
import struct
from contextlib import contextmanager

INTEGERS = ["i1", "i4", "i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGER_OPS = "addi subi muli andi ori xori minsi minui maxsi maxui".split()
DIVISIONS = "divsi divui remsi remui ceildivsi ceildivui floordivsi".split()
FLOAT_OPS = "addf subf mulf divf maximumf minimumf".split()
EXACT_MATH = "absf ceil floor sqrt round roundeven trunc".split()
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_PREDICATES = "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split()


def width(element):
    return int(element.lstrip("ibf"))


def shaped(kind, shape, element):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def join(items):
    return ", ".join(map(str, items))


class ScalarBuilder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.count = 0
        self.pool = []  # The scalars in scope, with their types.
        self.depth = 0

    def pick(self, items):
        return self.random.choice(list(items))

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def op(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def index(self, value):
        return self.op(f"arith.constant {value} : index")

    def literal(self, element):
        bits = width(element)
        if element in INTEGERS:
            edge = self.pick([0, 1, -1, 2 ** (bits - 1), 2 ** (bits - 1) - 1])
            value = self.pick([edge, self.random.getrandbits(bits), self.random.randint(-9, 9)])
            return str(value % 2**bits)
        if self.random.random() < 0.1:
            return f"0x{self.random.getrandbits(bits):0{bits // 4}X}"
        if self.random.random() < 0.1:
            special = self.pick([0.0, -0.0, math.inf, -math.inf, math.nan, 0.5, 2.5])
            code = {"f16": ">e", "bf16": ">f", "f32": ">f", "f64": ">d"}[element]
            return "0x" + struct.pack(code, special)[: bits // 8].hex()
        return f"{self.random.uniform(-4, 4):.6f}"

    def value(self, element):
        known = [name for name, other in self.pool if other == element]
        if known and self.random.random() < 0.7:
            return self.pick(known[-4:])
        return self.op(f"arith.constant {self.literal(element)} : {element}")

    def keep(self, name, element):
        self.pool.append((name, element))
        if self.depth == 0:
            self.show(name, element)

    def show(self, name, element, shape=()):
        """Prints the bits of a value. All NaNs print alike: their payloads are unspecified."""

        def like(other):
            return shaped("vector", shape, other) if shape else other

        own, bits = like(element), f"i{width(element)}"
        if element in FLOATS:
            is_nan = self.op(f"arith.cmpf uno, {name}, {name} : {own}")
            raw = self.op(f"arith.bitcast {name} : {own} to {like(bits)}")
            ones = self.op(f"arith.extsi {is_nan} : {like('i1')} to {like(bits)}")
            name = self.op(f"arith.ori {raw}, {ones} : {like(bits)}")
        if shape:
            flat = shaped("vector", [math.prod(shape)], bits)
            name = self.op(f"vector.shape_cast {name} : {like(bits)} to {flat}")
            shape = [math.prod(shape)]
        self.lines.append(f"vector.print {name} : {like(bits)}")

    @contextmanager
    def scope(self, *arguments):
        outer = self.pool
        self.pool = [*outer, *arguments]
        self.depth += 1
        yield
        self.depth -= 1
        self.pool = outer

    def compute(self, element):
        """A few statements, and a value of type `element` that depends on what is in scope."""
        for _ in range(self.random.randint(0, 2)):
            self.pick(self.scalar_statements())()
        self.arithmetic(element)
        return self.pool[-1][0]

    def scalar_statements(self):
        simple = [self.arithmetic, self.division, self.shift, self.compare, self.convert]
        simple += [self.unary, self.fma, self.extended, self.affine]
        nested = [self.for_loop, self.branch, self.while_loop]
        return simple + nested * (self.depth < 2)

    def arithmetic(self, element=None):
        element = element or self.pick(INTEGERS + FLOATS)
        name = self.pick(FLOAT_OPS if element in FLOATS else INTEGER_OPS)
        a, b = self.value(element), self.value(element)
        self.keep(self.op(f"arith.{name} {a}, {b} : {element}"), element)

    def division(self):
        element = self.pick(INTEGERS[1:])
        divisor = self.op(f"arith.constant {self.pick([-7, -3, -2, 1, 2, 3, 5])} : {element}")
        dividend = self.value(element)
        self.keep(
            self.op(f"arith.{self.pick(DIVISIONS)} {dividend}, {divisor} : {element}"), element
        )

    def shift(self):
        element = self.pick(INTEGERS[1:])
        limit = self.op(f"arith.constant {width(element) - 1} : {element}")
        amount = self.op(f"arith.andi {self.value(element)}, {limit} : {element}")
        name = self.pick(["shli", "shrsi", "shrui"])
        self.keep(self.op(f"arith.{name} {self.value(element)}, {amount} : {element}"), element)

    def compare(self):
        element, other = self.pick(INTEGERS + FLOATS), self.pick(INTEGERS + FLOATS)
        name = f"cmpi {self.pick(INTEGER_PREDICATES)}"
        if element in FLOATS:
            name = f"cmpf {self.pick(FLOAT_PREDICATES)}"
        test = self.op(f"arith.{name}, {self.value(element)}, {self.value(element)} : {element}")
        self.keep(test, "i1")
        a, b = self.value(other), self.value(other)
        self.keep(self.op(f"arith.select {test}, {a}, {b} : {other}"), other)

    def convert(self):
        source, target = self.random.sample(INTEGERS + FLOATS, 2)
        value, widens = self.value(source), width(target) > width(source)
        if target == "bf16" and width(source) > 16 and source != "f32":
            return  # The runner's support library rounds these twice.
        if source in INTEGERS and target in INTEGERS:
            name = self.pick(["extsi", "extui"]) if widens else "trunci"
        elif source in INTEGERS:
            name = self.pick(["sitofp", "uitofp"])
        elif target in FLOATS and width(source) != width(target):
            name = "extf" if widens else "truncf"
        elif target in INTEGERS[1:]:
            name = self.pick(["fptosi", "fptoui"])
            for clamp, bound in [("maxnumf", -7.5 if name == "fptosi" else 0.0), ("minnumf", 7.5)]:
                limit = self.op(f"arith.constant {bound} : {source}")
                order = "ogt" if clamp == "maxnumf" else "olt"
                inside = self.op(f"arith.cmpf {order}, {value}, {limit} : {source}")
                value = self.op(f"arith.select {inside}, {value}, {limit} : {source}")
        else:
            return
        self.keep(self.op(f"arith.{name} {value} : {source} to {target}"), target)

    def unary(self):
        element = self.pick(INTEGERS[1:] + FLOATS)
        name = self.pick(EXACT_MATH if element in FLOATS else ["absi", "ctlz", "cttz", "ctpop"])
        self.keep(self.op(f"math.{name} {self.value(element)} : {element}"), element)

    def fma(self):
        element = self.pick(["f32", "f64"])
        operands = join([self.value(element) for _ in range(3)])
        self.keep(self.op(f"math.fma {operands} : {element}"), element)

    def extended(self):
        element, result = self.pick(INTEGERS[1:]), self.name()
        name = self.pick(["mulsi_extended", "mului_extended", "addui_extended"])
        second = "i1" if name.startswith("add") else element
        types = f"{element}, i1" if name.startswith("add") else element
        operands = join([self.value(element), self.value(element)])
        self.lines.append(f"{result}:2 = arith.{name} {operands} : {types}")
        self.keep(f"{result}#0", element)
        self.keep(f"{result}#1", second)

    def affine(self):
        a, b = (self.op(f"index.casts {self.value('i16')} : i16 to index") for _ in range(2))
        k, m = self.random.randint(2, 9), self.random.randint(2, 9)
        terms = [f"d0 floordiv {k}", f"d1 ceildiv {m}", f"(d0 * {m} - d1) mod {k}", "d0 - 3"]
        first, second = self.random.sample(terms, 2)
        choices = [
            f"affine.apply affine_map<(d0, d1) -> ({first} + ({second}) * -{k})>({a}, {b})",
            f"affine.min affine_map<(d0, d1) -> ({first}, {second})>({a}, {b})",
            f"affine.max affine_map<(d0, d1) -> ({first}, {second})>({a}, {b})",
            f"affine.linearize_index [{a}, {b}] by ({k}) : index",
            f"index.{self.pick('add sub mul mins minu maxs maxu xor'.split())} {a}, {b}",
        ]
        results = [self.op(self.pick(choices))]
        parts = self.name()
        types = "index, index, index"
        self.lines.append(f"{parts}:3 = affine.delinearize_index {a} into ({k}, {m}) : {types}")
        for result in [*results, f"{parts}#{self.random.randrange(3)}"]:
            self.keep(self.op(f"arith.index_cast {result} : index to i32"), "i32")

    def for_loop(self):
        element = self.pick(INTEGERS + FLOATS)
        first, second = self.value(element), self.value(element)
        lower, upper, step = (self.random.randint(*span) for span in [(-3, 3), (-1, 9), (1, 3)])
        result, counter, a, b = (self.name() for _ in range(4))
        dialect = self.pick(["scf", "affine"])
        bounds = [lower, upper, step]
        if dialect == "scf":
            bounds = [self.index(bound) for bound in bounds]
        self.lines.append(
            f"{result}:2 = {dialect}.for {counter} = {bounds[0]} to {bounds[1]} step {bounds[2]}"
            f" iter_args({a} = {first}, {b} = {second}) -> ({element}, {element}) {{"
        )
        count = self.op(f"arith.index_cast {counter} : index to i32")
        with self.scope((count, "i32"), (a, element), (b, element)):
            # Yielding one argument in place of the other tests that they are assigned at once.
            yielded = f"{self.compute(element)}, {a}"
        self.lines.append(f"{dialect}.yield {yielded} : {element}, {element} }}")
        self.keep(f"{result}#0", element)
        self.keep(f"{result}#1", element)

    def branch(self):
        element = self.pick(INTEGERS + FLOATS)
        result = self.op(f"scf.if {self.value('i1')} -> {element} {{")
        for end in ["} else {", "}"]:
            with self.scope():
                self.lines.append(f"scf.yield {self.compute(element)} : {element} {end}")
        self.keep(result, element)

    def while_loop(self):
        element = self.pick(INTEGERS + FLOATS)
        start, left, two = self.value(element), self.value("i8"), self.op("arith.constant 2 : i8")
        result, a, b, c, d = (self.name() for _ in range(5))
        types = f"i8, {element}"
        self.lines.append(
            f"{result}:2 = scf.while ({a} = {left}, {b} = {start}) : ({types}) -> ({types}) {{"
        )
        goes_on = self.op(f"arith.cmpi ugt, {a}, {two} : i8")
        self.lines.append(f"scf.condition({goes_on}) {a}, {b} : {types} }} do {{")
        self.lines.append(f"^bb0({c}: i8, {d}: {element}):")
        less = self.op(f"arith.shrui {c}, {two} : i8")
        with self.scope((c, "i8"), (d, element)):
            self.lines.append(f"scf.yield {less}, {self.compute(element)} : {types} }}")
        self.keep(f"{result}#1", element)

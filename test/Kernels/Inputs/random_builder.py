"""What random programs are built with. Each op is evaluated with NumPy as it is written, and kept
only if every order of summation gives one result, or small fractions in f32 or f64.
"""

import random
from dataclasses import dataclass

import numpy as np
from case import DTYPES, dim, empty, filled, generic, shaped
from formats import FORMATS

EXTENTS = [1, 2, 3, 4, 7, 8, 16, 17, 24, 32, 33, 40, 64, 70, 130]
ELEMENTS = ["f16", "f16", "bf16", "f32", "f32", "f64", "i8", "i32", "i64", "index"]
# How many times its finest term a sum may be, with bits to spare for a matrix instruction.
EXACT_UP_TO = {"f16": 2048, "bf16": 256, "f32": 2**20, "f64": 2**20}
# Past a softmax or a norm, values are fractions. Up to this size their errors stay in tolerance.
CLOSE_UP_TO = 100
LETTERS = "abcde"


@dataclass
class Tensor:
    name: str
    # As float64 or int64.
    data: np.ndarray
    element: str
    dynamic: list
    is_exact: bool = True

    @property
    def type(self):
        sizes = zip(self.data.shape, self.dynamic, strict=True)
        return shaped(["?" if dynamic else size for size, dynamic in sizes], self.element)

    @property
    def kind(self):
        return "i" if self.element[0] == "i" else "f"

    @property
    def maximum(self):
        return "maxsi" if self.kind == "i" else "maximumf"

    @property
    def axes(self):
        return list(range(self.data.ndim))


def letters(axes):
    return " ".join(LETTERS[axis] for axis in axes)


def sum_type(element):
    return {"f16": "f32", "bf16": "f32", "i8": "i32"}.get(element, element)


def represent(data, element):
    """Rounded, or wrapped around."""
    if element in FORMATS:
        return FORMATS[element].round(data)
    return np.asarray(data).astype(DTYPES[element]).astype(np.int64)


def sizes_of(data):
    """The magnitudes of the finite elements, and 0 for the others."""
    return np.where(np.isfinite(data), np.abs(data), 0)


def grain(data):
    """The greatest power of two up to 1 of which all finite elements are multiples."""
    fractions, exponents = np.frexp(sizes_of(data).astype(np.float64))
    digits = np.ldexp(fractions, 53).astype(np.int64)
    return np.ldexp(digits & -digits, exponents - 53).min(initial=1, where=digits != 0)


def sums_exactly(element, bound, *grains):
    """`bound` has the sums of the terms' magnitudes."""
    if element not in FORMATS:
        return True
    format, finest = FORMATS[element], min(grains)
    return finest >= format.smallest and np.max(bound, initial=0) <= finest * EXACT_UP_TO[element]


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numpy = np.random.default_rng(seed)
        self.dynamic_share = self.random.choice([0, 0, 0.4])
        self.empty_share = self.random.choice([0.3, *[0] * 7])
        self.has_extremes = self.random.random() < 0.65
        self.has_subnormals = self.random.random() < 0.2
        self.arguments, self.values, self.lines, self.count = [], [], [], 0

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def extent(self, choices):
        return 0 if self.random.random() < self.empty_share else self.random.choice(choices)

    def make_integers(self, shape, element):
        data = self.numpy.integers(-2, 3, shape)
        if not self.has_extremes:
            return data
        limits = np.iinfo(DTYPES[element])
        ends = self.numpy.choice([limits.min, limits.max], shape)
        wide = self.numpy.integers(limits.min, limits.max, shape)
        return np.choose(self.numpy.choice(3, shape, p=[0.2, 0.05, 0.75]), [data, ends, wide])

    def make_floats(self, shape, unit):
        data = np.array(self.numpy.integers(-2, 3, shape) * unit)
        if not self.has_extremes:
            return data
        # Mostly zeros, at times, so that whole rows of them are reduced.
        data[self.numpy.random(shape) < self.random.choice([0, 0, 0.9])] = 0
        data[(data == 0) & (self.numpy.random(shape) < self.random.choice([0.5, 0.95]))] = -0.0
        # Few, or every sum would be NaN.
        for _ in range(min(data.size // 4, self.random.randint(0, 5))):
            special = self.random.choice([np.inf, -np.inf, np.nan])
            data.flat[self.random.randrange(data.size)] = special
        return data

    def argument(self, shape, element, dynamic=None, is_factor=False):
        """A factor is never subnormal, so that products of subnormals are too."""
        dynamic = dynamic or [self.random.random() < self.dynamic_share for _ in shape]
        if element in FORMATS:
            is_tiny = self.has_subnormals and not is_factor
            data = self.make_floats(shape, FORMATS[element].smallest if is_tiny else 1.0)
        else:
            data = self.make_integers(shape, element)
        self.arguments.append(Tensor(self.fresh(), np.asarray(data), element, dynamic))
        return self.arguments[-1]

    def get_sizes(self, sources):
        """The dynamic ones among `sources`, which has a tensor and an axis for each extent."""
        sizes = []
        for tensor, axis in sources:
            if tensor.dynamic[axis]:
                sizes.append(self.fresh())
                self.lines.append(dim(sizes[-1], tensor.name, tensor.type, axis))
        return sizes

    def destination(self, data, element, sources, value=None):
        """An empty or filled tensor."""
        result = Tensor(self.fresh(), data, element, [t.dynamic[axis] for t, axis in sources])
        sizes = self.get_sizes(sources)
        if value is None:
            self.lines.append(empty(result.name, result.type, ", ".join(sizes)))
        else:
            text = str(float(value) if result.kind == "f" else int(value))
            self.lines.append(filled(result.name, result.type, text, ", ".join(sizes)))
        return result

    def define(self, text, data, element, dynamic, is_exact):
        data = represent(data, element) if is_exact else np.asarray(data)
        self.values.append(Tensor(self.fresh(), data, element, dynamic, is_exact))
        self.lines.append(f"{self.values[-1].name} = {text}")
        return self.values[-1]

    def compute(self, text, ins, out, is_determined=True, bound=0):
        """Defines `out` as the result of arithmetic. Gives None if that is not determined, or
        is a fraction whose error could grow too large; `bound` has the magnitudes on the way."""
        is_exact = out.is_exact and all(x.is_exact for x in ins)
        if not is_exact:
            # An infinity would magnify an error, which an exact operand does not have.
            operands = [] if all(x.is_exact for x in ins) else [x.data for x in ins]
            sizes = [np.nan_to_num(abs(x)) for x in (bound, out.data, *operands)]
            is_determined = all(np.max(size, initial=0) <= CLOSE_UP_TO for size in sizes)
        if not is_determined:
            return None
        return self.define(text, out.data, out.element, out.dynamic, is_exact)

    def apply(self, spec, ins, out, body, reduced="", **conditions):
        op = generic(spec, {x.name: x.type for x in ins}, {out.name: out.type}, body, reduced)
        return self.compute(op, ins, out, **conditions)

    def start_of_sum(self, data, element, sources):
        """Zeros or a broadcast bias, with the values to add."""
        if self.random.random() < 0.6:
            return self.destination(data, element, sources, 0), np.int64(0)
        out = self.destination(data, element, sources)
        axis = self.random.choice(out.axes)
        bias = self.argument([data.shape[axis]], element, [out.dynamic[axis]])
        # The zeros that pad the tiles of tensor cores are positive, and keep no start of -0.
        bias.data = bias.data + 0
        spec, body = f"{LETTERS[axis]} -> {letters(out.axes)}", f"linalg.yield %x0 : {element}"
        spread = Tensor(self.fresh(), data, element, out.dynamic)
        op = generic(spec, {bias.name: bias.type}, {out.name: out.type}, body)
        self.lines.append(f"{spread.name} = {op}")
        shape = [size if a == axis else 1 for a, size in enumerate(data.shape)]
        return spread, bias.data.reshape(shape)

    def sum_products(self, spec, terms, factors, element, sources):
        """The start of the einsum `spec`, which holds the sums, and their conditions."""
        data, bound = (np.einsum(spec, f(terms), f(factors)) for f in (np.asarray, sizes_of))
        out, start = self.start_of_sum(data, sum_type(element), sources)
        out.data, bound = data + start, bound + sizes_of(start)
        is_exact = sums_exactly(out.element, bound, grain(terms) * grain(factors), grain(start))
        # The matrix instructions of gfx90a flush subnormals of 16 bits.
        if element in ("f16", "bf16"):
            is_exact &= grain(terms) >= 2.0 ** FORMATS[element].min_exponent
        return out, {"is_determined": is_exact, "bound": bound}

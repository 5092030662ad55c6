"""The float formats in NumPy, and the strict comparison of results."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Format:
    precision: int
    min_exponent: int
    largest: float
    has_infinity: bool = True
    has_negative_zero: bool = True

    @property
    def smallest(self):
        return 2.0 ** (self.min_exponent - self.precision + 1)

    def ulp(self, x):
        exponent = np.where(x == 0, self.min_exponent, np.frexp(x)[1] - 1)
        exponent = np.maximum(exponent, self.min_exponent)
        return np.ldexp(np.longdouble(1), exponent - self.precision + 1)

    @np.errstate(all="ignore")
    def round(self, x, to_integer=np.rint):
        """As float64. A long double holds any int64 exactly, so those are rounded once too."""
        x = np.asarray(x, np.longdouble)
        x = to_integer(x / self.ulp(x)) * self.ulp(x)
        x = np.where(abs(x) > self.largest, x * (np.inf if self.has_infinity else np.nan), x)
        return (x if self.has_negative_zero else x + 0).astype(np.float64)


FORMATS = {
    "f64": Format(53, -1022, np.finfo(np.float64).max),
    "f32": Format(24, -126, (2 - 2**-23) * 2.0**127),
    "f16": Format(11, -14, 65504),
    "bf16": Format(8, -126, (2 - 2**-7) * 2.0**127),
    "f8E5M2": Format(3, -14, 57344),
    "f8E4M3": Format(4, -6, 240),
    "f8E3M4": Format(5, -2, 15.5),
    "f8E4M3FN": Format(4, -6, 448, has_infinity=False),
    "f8E5M2FNUZ": Format(3, -15, 57344, has_infinity=False, has_negative_zero=False),
    "f8E4M3FNUZ": Format(4, -7, 240, has_infinity=False, has_negative_zero=False),
    "f8E4M3B11FNUZ": Format(4, -10, 30, has_infinity=False, has_negative_zero=False),
}


def maximum(a, b):
    """IEEE 754's, in which 0 is greater than -0. NumPy's takes either."""
    return np.where((a == b) & np.signbit(b), a, np.where(a == b, b, np.maximum(a, b)))


def minimum(a, b):
    return -maximum(-a, -b)


def greatest(x, axis, initial=-np.inf):
    """The reduction by `maximum`."""
    if x.dtype.kind != "f":
        return x.max(axis, initial=initial)
    top = x.max(axis, initial=initial)
    has_zero = ((x == 0) & ~np.signbit(x)).any(axis) | (initial == 0 and not np.signbit(initial))
    return np.where(top == 0, np.where(has_zero, 0.0, -0.0), top)


@dataclass(frozen=True)
class Ulps:
    """A tolerance in units of the last place of `element`. It does not extend to an expected NaN,
    infinity or zero, whose sign counts too."""

    count: float = 0
    element: str = ""

    @np.errstate(all="ignore")
    def accepts(self, actual, wanted):
        if actual.dtype.kind != "f":
            return actual == wanted.astype(actual.dtype)
        format = FORMATS.get(self.element)
        nearest = format.round(wanted) if format else wanted
        same = (actual == nearest) & (np.signbit(actual) == np.signbit(nearest))
        same |= np.isnan(actual) & np.isnan(nearest)
        if not self.count:
            return same
        close = abs(actual - wanted) <= self.count * format.ulp(wanted)
        return same | (close & np.isfinite(wanted) & (wanted != 0))


EXACT = Ulps()

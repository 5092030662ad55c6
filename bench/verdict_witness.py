"""Tells whether a slip is a fault, without the shadows, data or tolerances of --blame.

The IR before and after the slip is run with --interpret on data of NumPy's. It is a fault if, on
data on which the input program is defined, any bit of an output differs or the run goes wrong.
"""

import math
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
# Inputs with no more elements than this are drawn several times.
FEW_ELEMENTS = 64
MOST_ELEMENTS = 200_000


@dataclass
class Argument:
    extents: list[str]
    element: str

    def make_shape(self, dynamic: int) -> list[int]:
        return [dynamic if extent == "?" else int(extent) for extent in self.extents]


def read_signature(program: str) -> tuple[list[Argument], int]:
    """The arguments, and the number of outputs."""
    arguments, _, results = program.split("{")[0].partition("->")
    types = re.findall(r"(?:tensor|memref)<((?:[\d?]+x)*)(\w+)>", arguments)
    outputs = results.count("tensor<") + arguments.count("memref<")
    return [Argument(extents.split("x")[:-1], element) for extents, element in types], outputs


def draw_integers(rng: np.random.Generator, shape: list[int], bits: int) -> list[Array]:
    small, ramp = rng.integers(-8, 8, shape), np.arange(math.prod(shape)).reshape(shape)
    wide = rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), shape)
    limits = rng.choice([-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, -1, 0, 1], shape)
    sets = [small, wide, rng.choice([0, 1, -1, 6, 7, 8], shape)]
    sets += [wide >> rng.integers(0, bits, shape), limits, small - 100, small + 100]
    sets += [abs(small) + 1, 0 * small, ramp, -ramp]
    return [np.asarray(x).astype(np.bool_ if bits == 1 else f"i{max(bits // 8, 1)}") for x in sets]


def draw_floats(rng: np.random.Generator, shape: list[int], element: str) -> list[Array]:
    x = rng.uniform(-1, 1, shape)
    ramp = np.linspace(-60, 60, math.prod(shape)).reshape(shape)
    special = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], shape)
    sets: list[Array] = [x / 2, x * 2 ** rng.uniform(-6, 6, shape), np.round(2 * x)]
    sets += [np.where(rng.random(shape) < share, special, x) for share in (0.05, 0.7)]
    sets += [50 * x - 200, 50 * x + 200, abs(x), x / 2**12, ramp, -ramp]
    return [np.asarray(x).astype({"f16": "f2", "f64": "f8"}.get(element, "f4")) for x in sets]


def draw_calls(arguments: list[Argument], shapes: list[list[int]], seed: int) -> list[list[Array]]:
    """Ordinary, wide, tied, special, far, positive, tiny, rising and falling values."""
    rng = np.random.default_rng(seed)
    draws = [
        draw_integers(rng, shape, 64 if argument.element == "index" else int(argument.element[1:]))
        if argument.element[0] == "i"
        else draw_floats(rng, shape, argument.element)
        for argument, shape in zip(arguments, shapes, strict=True)
    ]
    return [list(call) for call in zip(*draws, strict=True)]


def list_calls(arguments: list[Argument], example: list[Array] | None) -> Iterator[list[Array]]:
    """`example` has sizes that suit each other, and valid indices."""
    shapes = [list(x.shape) for x in example] if example else [x.make_shape(9) for x in arguments]
    if example:
        yield example
    for seed in range(4 if sum(map(math.prod, shapes)) <= FEW_ELEMENTS else 1):
        for call in draw_calls(arguments, shapes, seed):
            for i, given in enumerate(example or []):
                if given.dtype.kind == "i" and given.size > 8 and given.min() >= 0:
                    call[i] = given
            yield call
    if any("?" in argument.extents for argument in arguments):
        for extent in (1, 9, 67, 150, 4500):
            shapes = [argument.make_shape(extent) for argument in arguments]
            if max(map(math.prod, shapes)) <= MOST_ELEMENTS:
                yield draw_calls(arguments, shapes, 0)[0]


def interpret(program: Path, flags: list[str], outputs: int) -> list[bytes] | None:
    """The bits of each output, with one NaN for all. None if the run goes wrong."""
    paths = [program.with_suffix(f".{i}.npy") for i in range(outputs)]
    command = ["cg-opt", str(program), "--interpret", "--interpret-jobs=1", "--max-steps=400000000"]
    command += [*flags, *(f"--output=@{path}" for path in paths)]
    if subprocess.run(command, capture_output=True).returncode:
        return None
    values = map(np.load, paths)
    return [(np.where(x == x, x, np.nan) if x.dtype.kind == "f" else x).tobytes() for x in values]


def shows_in_plain_run(work: Path, example: list[Array] | None) -> bool | None:
    """`work` has in.mlir, before.mlir and after.mlir. None if no data lets before.mlir run."""
    arguments, outputs = read_signature((work / "in.mlir").read_text())
    flags = [f"--input=@{work}/in{i}.npy" for i in range(len(arguments))]
    has_run = False
    for call in list_calls(arguments, example):
        for i, array in enumerate(call):
            np.save(work / f"in{i}.npy", array)
        before = interpret(work / "before.mlir", flags, outputs)
        has_run |= before is not None
        if (
            before is not None
            and interpret(work / "after.mlir", flags, outputs) != before
            and interpret(work / "in.mlir", flags, outputs) is not None
        ):
            return True
    return False if has_run else None

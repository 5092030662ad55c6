"""Seeded random programs, each with NumPy's answer. CG_SEEDS=FIRST:END chooses the seeds."""

import itertools
import os
import random

import numpy as np
from case import DTYPES, Case, function
from formats import EXACT
from fusions import IMG2COL, PAD
from random_builder import ELEMENTS, EXTENTS
from random_layers import Layers
from random_subgroups import generate_exchanges
from random_writes import Writes

TOLERANCE_OF_FRACTIONS = 2e-3
# So many seeds in a row have one pipeline, and can be compiled as one program.
SEEDS_OF_A_BATCH = 10


class Program(Layers, Writes):
    pass


def start(program):
    """With an argument, or an image and a convolution of it."""
    choose = program.random
    is_image = choose.random() < 0.2
    shape = [program.extent(EXTENTS) for _ in range(4 if is_image else choose.randint(1, 4))]
    if is_image:
        shape[0] = choose.choice([1, 1, 2, 3])
    while np.prod(np.maximum(shape, 1)) > (8000 if is_image else 20000):
        shape[np.argmax(shape)] = choose.choice(EXTENTS[:6])
    if len(shape) < 3 and choose.random() < 0.1:
        # Longer than a workgroup is wide.
        shape = [choose.choice(EXTENTS[:5]) for _ in shape[1:]] + [
            choose.choice([1024, 1500, 4099])
        ]
    program.values.append(program.argument(shape, choose.choice(ELEMENTS)))
    if is_image:
        program.slide(program.values[0])


@np.errstate(all="ignore")
def generate_on_tensors(name, seed):
    program = Program(seed)
    choose = program.random
    start(program)
    steps = [program.combine, program.reduce, program.contract, program.overwrite] * 2
    steps += [program.add_index, program.slice, program.concatenate, program.collapse]
    steps += [program.convolve, program.transpose, program.cast, program.center, program.pad]
    steps += [program.expand, program.regroup, program.combine, program.embed, program.insert]
    steps += [program.softmax, program.normalize, program.slide, program.add_index]
    count = choose.randint(1, 8)
    # A step that does not apply adds nothing.
    for _ in itertools.takewhile(lambda _: len(program.values) <= count, range(2 * count + 4)):
        tensors = [value for value in program.values if value.axes and value.data.size < 50000]
        choose.choice(steps)(tensors[-1] if choose.random() < 0.8 else choose.choice(tensors))

    results = [value for value in program.values[:-1] if choose.random() < 0.15]
    results.append(program.values[-1])
    text = function(
        {x.name: x.type for x in program.arguments},
        "\n    ".join(program.lines),
        {x.name: x.type for x in results},
    )
    inputs = [x.data.astype(DTYPES[x.element]) for x in program.arguments]
    answers = tuple(x.data for x in results)
    tolerances = [EXACT if x.is_exact else TOLERANCE_OF_FRACTIONS for x in results]
    return Case(name, text, inputs, lambda *_: answers, None, tolerance=tolerances)


def generate(seed):
    case = (generate_exchanges if seed % 7 == 6 else generate_on_tensors)(f"seed_{seed}", seed)
    choose = random.Random(seed // SEEDS_OF_A_BATCH)
    case.before = choose.choice(["", "", IMG2COL, f"{IMG2COL},{PAD}"])
    # Left alone, a pipeline splits only reductions that are longer than these.
    case.options, case.tuned_for = choose.choice(["", "", "", "split=2", "split=3"]), ""
    return case


def split_into_batches(seeds):
    return [list(batch) for _, batch in itertools.groupby(seeds, lambda n: n // SEEDS_OF_A_BATCH)]


CASES = [generate(seed) for seed in range(*map(int, os.getenv("CG_SEEDS", "0:16").split(":")))]
DEVICE_CASES = []

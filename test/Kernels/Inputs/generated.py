"""Seeded random programs, each with NumPy's answer. CG_SEEDS=FIRST:END chooses the seeds."""

import os

import numpy as np
from case import DTYPES, Case, function
from fusions import IMG2COL, PAD
from random_builder import EXACT_UP_TO, EXTENTS
from random_layers import Layers

TOLERANCE_OF_FRACTIONS = 2e-3


def start(program):
    """With an argument, or an image and a convolution of it."""
    choose = program.random
    is_image = choose.random() < 0.2
    shape = choose.choices(EXTENTS, k=4 if is_image else choose.randint(1, 4))
    if is_image:
        shape[0] = choose.choice([1, 1, 2, 3])
    while np.prod(shape) > (8000 if is_image else 20000):
        shape[np.argmax(shape)] = choose.choice(EXTENTS[:6])
    if len(shape) < 3 and choose.random() < 0.1:
        # Longer than a workgroup is wide.
        shape = [choose.choice(EXTENTS[:5]) for _ in shape[1:]] + [
            choose.choice([1024, 1500, 4099])
        ]
    program.values.append(program.argument(shape, choose.choice(list(EXACT_UP_TO))))
    if is_image:
        program.slide(program.values[0])


def generate(seed):
    program = Layers(seed)
    choose = program.random
    start(program)
    steps = [program.combine, program.reduce, program.contract] * 2
    steps += [program.add_index, program.slice, program.concatenate, program.collapse]
    steps += [program.convolve, program.transpose, program.cast, program.center, program.pad]
    steps += [program.expand, program.regroup, program.combine]
    steps += [program.softmax, program.normalize, program.slide]
    for _ in range(choose.randint(1, 8)):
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
    return Case(
        f"seed_{seed}",
        text,
        inputs,
        lambda *_: answers,
        None,
        tolerance=[0 if x.is_exact else TOLERANCE_OF_FRACTIONS for x in results],
        before=choose.choice(["", "", IMG2COL, f"{IMG2COL},{PAD}"]),
        # Left alone, a pipeline splits only reductions that are longer than these.
        options=choose.choice(["", "", "", "split=2", "split=3"]),
        tuned_for="",
    )


CASES = [generate(seed) for seed in range(*map(int, os.getenv("CG_SEEDS", "0:16").split(":")))]
DEVICE_CASES = []

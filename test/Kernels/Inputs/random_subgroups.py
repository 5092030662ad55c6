"""Random kernels of subgroup ops."""

import random

import lanes

# The smallest subgroup of any target.
LANES = 8


def choose_row(choose, element, length, threads):
    kind = choose.choice(list(lanes.folds_of(element)))
    branches = choose.choices(list(lanes.BRANCHES), k=choose.choice([0, 1, 1, 1, 2]))
    # The lanes that a shuffle or a broadcast names must be there.
    present = (threads - 1) % LANES + 1
    form = choose.choice(["reduce"] * 4 + ["first", "specific", "shuffle", "workgroup"])
    if form == "first":
        return lanes.first_lane(), branches
    if form == "specific":
        return lanes.specific_lane(choose.randrange(present)), []
    if form == "shuffle":
        mode, width = choose.choice(["xor", "up", "down", "idx"]), choose.randint(1, present)
        return lanes.shuffle(mode, choose.randrange(LANES), width), []
    if form == "workgroup" and not length:
        return lanes.workgroup_reduction(kind), []
    size = choose.choice([None, None, 1, 2, 4, 8])
    stride = choose.choice([n for n in (1, 2, 4) if n * (size or LANES) <= LANES])
    return lanes.reduction(kind, size, stride, not branches and choose.random() < 0.5), branches


def generate_exchanges(name, seed):
    choose = random.Random(seed)
    element = choose.choice(["i8", "i16", "i32", "i32", "i64", "f16", "bf16", "f32", "f32", "f64"])
    length = choose.choice([0, 0, 0, 2, 3])
    block = choose.choice([(1, 1), (5, 1), (32, 1), (40, 1), (64, 1), (99, 1), (16, 4), (7, 5)])
    threads = block[0] * block[1]
    rows = [choose_row(choose, element, length, threads) for _ in range(choose.randint(1, 4))]
    return lanes.exchanges(name, seed, element, block, rows, length)

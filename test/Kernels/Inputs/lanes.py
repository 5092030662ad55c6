"""Kernels of subgroup ops under branches and loops, with NumPy's answer for any subgroup size."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from case import DTYPES, Case, shaped
from formats import EXACT, greatest

WORKGROUPS = 2


def unsigned(fold):
    return lambda x: fold(x.astype(f"uint{8 * x.itemsize}"), 0).astype(x.dtype)


INTEGER_FOLDS = {
    "add": lambda x: x.sum(0),
    "mul": lambda x: x.prod(0),
    "minsi": lambda x: x.min(0),
    "maxsi": lambda x: x.max(0),
    "minui": unsigned(np.min),
    "maxui": unsigned(np.max),
    "and": np.bitwise_and.reduce,
    "or": np.bitwise_or.reduce,
    "xor": np.bitwise_xor.reduce,
}
# Of zeros of both signs, `maxnumf` and `minnumf` may take either.
FLOAT_FOLDS = {
    "add": lambda x: x.sum(0, initial=-0.0),
    "mul": lambda x: x.prod(0),
    "maximumf": lambda x: greatest(x, 0),
    "minimumf": lambda x: -greatest(-x, 0),
    "maxnumf": lambda x: np.ma.masked_equal(np.fmax.reduce(x), 0),
    "minnumf": lambda x: np.ma.masked_equal(np.fmin.reduce(x), 0),
}


def folds_of(element):
    return INTEGER_FOLDS if element[0] == "i" else FLOAT_FOLDS


@dataclass
class Exchange:
    """An op from %v to %r, both of the type TYPE."""

    code: str
    # Takes the values of a subgroup's lanes, the ids of the active ones, and one of those.
    result: Callable
    spans_workgroup: bool = False


def reduction(kind, size=None, stride=1, is_uniform=False):
    def result(values, active, lane):
        others = (size or 64) * stride - stride
        fold = (FLOAT_FOLDS if values.dtype.kind == "f" else INTEGER_FOLDS)[kind]
        return fold(values[active[active & ~others == lane & ~others]])

    cluster = f"cluster(size = {size}, stride = {stride})" if size else ""
    code = f"%r = gpu.subgroup_reduce {kind} %v {'uniform' * is_uniform} {cluster} : (TYPE) -> TYPE"
    return Exchange(code, result)


def workgroup_reduction(kind):
    def result(values, *_):
        return (FLOAT_FOLDS if values.dtype.kind == "f" else INTEGER_FOLDS)[kind](values)

    return Exchange(f"%r = gpu.all_reduce {kind} %v {{}} : (TYPE) -> TYPE", result, True)


def first_lane():
    code = "%r = gpu.subgroup_broadcast %v, first_active_lane : TYPE"
    return Exchange(code, lambda values, active, _: values[active[0]])


def specific_lane(source):
    code = f"""%source = arith.constant {source} : i32
      %r = gpu.subgroup_broadcast %v, specific_lane %source : TYPE"""
    return Exchange(code, lambda values, *_: values[source])


def shuffle(mode, offset, width):
    """A lane that gets no valid result keeps its value."""

    def result(values, _, lane):
        sources = {"xor": lane ^ offset, "up": lane - offset, "down": lane + offset}
        source = (sources | {"idx": offset, "rotate": (lane + offset) % width})[mode]
        value = values[source if 0 <= source < width and lane < width else lane]
        # The upper half of a wave repeats such a shuffle under ROCm.
        return np.ma.array(value, mask=lane >= 32)

    op = f"gpu.shuffle {mode} %v, %offset, %width"
    code = f"""%offset = arith.constant {offset} : i32
      %width = arith.constant {width} : i32
      %s, %valid = {f"gpu.rotate %v, {offset}, {width}" if mode == "rotate" else op} : TYPE
      %r = arith.select %valid, %s, %v : TYPE"""
    return Exchange(code, result)


@dataclass
class Branch:
    """Control flow around BODY that depends on %key, which is 0 to 3, or on %thread."""

    code: str
    # Takes those two, and gives the threads that run the body together, for each time.
    runs: Callable


BRANCHES = {
    "if": Branch(
        "%is# = arith.cmpi ne, %key, %c1 : index\n scf.if %is# { BODY }",
        lambda key, _: [key != 1],
    ),
    "else": Branch(
        "%is# = arith.cmpi ult, %key, %c2 : index\n scf.if %is# { BODY } else { BODY }",
        lambda key, _: [key < 2, key >= 2],
    ),
    "late": Branch(
        "%is# = arith.cmpi ugt, %thread, %c2 : index\n scf.if %is# { BODY }",
        lambda _, thread: [thread > 2],
    ),
    "switch": Branch(
        "scf.index_switch %key case 0 { scf.yield }\n case 2 { BODY\n scf.yield }\n"
        " default { BODY\n scf.yield }",
        lambda key, _: [key == 2, key % 2 == 1],
    ),
    "for": Branch(
        "scf.for %i# = %c0 to %key step %c1 { BODY }",
        lambda key, _: [key > i for i in range(3)],
    ),
    "while": Branch(
        """%end# = scf.while (%i# = %c0) : (index) -> index {
        BODY
        %more# = arith.cmpi ult, %i#, %key : index
        scf.condition(%more#) %i# : index
      } do { ^bb0(%j#: index):
        %next# = arith.addi %j#, %c1 : index
        scf.yield %next# : index }""",
        lambda key, _: [key >= i for i in range(4)],
    ),
    "twice": Branch(
        "scf.for %i# = %c0 to %c2 step %c1 { BODY }",
        lambda key, _: [key >= 0],
    ),
}


def make_values(rng, shape, element):
    """Any order of a fold gives one result on them."""
    if element[0] == "i":
        # Mostly odd, or all long products would be 0.
        words = rng.integers(-(2**63), 2**63, shape) | (rng.random(shape) < 0.9)
        return words.astype(DTYPES[element])
    choices = [1, -1, 0.0, -0.0, np.inf, -np.inf, np.nan]
    shares = [0.3, 0.3, 0.1, 0.27, 0.01, 0.01, 0.01]
    return rng.choice(choices, shape, p=shares).astype(DTYPES[element])


def exchanges(name, seed, element, block, rows, length=0):
    """Each of `rows` is an exchange and the names of the branches around it, and has its own row
    of the output. `length` makes the values vectors."""
    rng, threads = np.random.default_rng(seed), int(np.prod(block))
    shape = (WORKGROUPS, threads, max(length, 1))
    values, keys = make_values(rng, shape, element), rng.integers(0, 4, shape[:2], np.int32)
    start = make_values(rng, (len(rows), *shape), element)
    of_values, of_keys = f"memref<{shaped(shape, element)}>", f"memref<{shaped(shape[:2], 'i32')}>"
    of_out = f"memref<{shaped(start.shape, element)}>"
    type = f"vector<{length}x{element}>" if length else element
    dialect, suffix = ("vector", f", {type}") if length else ("memref", "")

    lines = []
    for row, (exchange, branches) in enumerate(rows):
        code = f"""{exchange.code.replace("TYPE", type)}
      %row = arith.constant {row} : index
      {dialect}.store %r, %out[%row, %bx, %thread, %c0] : {of_out}{suffix}"""
        for own in ("r", "row", "s", "source", "offset", "width", "valid"):
            code = re.sub(rf"%{own}\b", f"%{own}{row}", code)
        for depth, branch in enumerate(branches):
            code = BRANCHES[branch].code.replace("#", f"{row}_{depth}").replace("BODY", code)
        lines.append(code)
    body = "\n      ".join(lines)
    constants = {0, 1, 2, WORKGROUPS, *block}
    program = f"""func.func @main(%values: {of_values}, %keys: {of_keys}, %out: {of_out}) {{
    {" ".join(f"%c{n} = arith.constant {n} : index" for n in sorted(constants))}
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c{WORKGROUPS}, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c{block[0]}, %sy = %c{block[1]}, %sz = %c1) {{
      %above = arith.muli %ty, %sx : index
      %thread = arith.addi %above, %tx : index
      %word = memref.load %keys[%bx, %thread] : {of_keys}
      %key = arith.index_cast %word : i32 to index
      %v = {dialect}.load %values[%bx, %thread, %c0] : {of_values}{suffix}
      {body}
      gpu.terminator
    }}
    return\n}}\n"""

    def reference(*_, lanes):
        out = np.ma.array(start, copy=True, mask=False)
        for (row, (exchange, branches)), group in itertools.product(
            enumerate(rows), range(WORKGROUPS)
        ):
            size = threads if exchange.spans_workgroup else lanes
            runs = [BRANCHES[each].runs(keys[group], np.arange(threads)) for each in branches]
            for masks in itertools.product([keys[group] >= 0], *reversed(runs)):
                for first in range(0, threads, size):
                    own = values[group, first : first + size]
                    active = np.flatnonzero(np.all(masks, 0)[first : first + size])
                    for lane in active:
                        out[row, group, first + lane] = exchange.result(own, active, lane)
        return values, keys, out

    inputs = [values, keys, start]
    return Case(name, program, inputs, reference, None, tolerance=EXACT, takes_lanes=True)

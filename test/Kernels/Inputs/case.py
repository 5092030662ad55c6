"""A kernel test: a program, its inputs, and NumPy's answer."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from formats import FORMATS, Ulps

DTYPES = dict.fromkeys(FORMATS, np.float32) | {
    "f16": np.float16,
    "f64": np.float64,
    "i1": np.bool_,
    "i4": np.int8,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "index": np.int64,
}


@dataclass
class Case:
    name: str
    program: str
    # Each a type such as "4x8xf16", for small random integers, or an array. Sums of small
    # integers are exact in any order, so most cases need no tolerance.
    inputs: list
    # Masks the elements that the program does not determine.
    reference: Callable
    # The strategies of the kernels; None where they do not matter.
    strategies: list | None
    options: str = ""
    # For all outputs, or for each.
    tolerance: float | Ulps | list = 0.0
    # How the names of the architectures start that `options` suit.
    tuned_for: str = "sm_"
    # Passes to put before the pipeline.
    before: str = ""
    # What each dispatch is, in the order of launch; None where that does not matter.
    dispatches: list | None = None
    # Or just how many there are.
    kernels: int | None = None
    # The interpreter's budget, where the work must not exceed some bound.
    max_steps: int | None = None
    # What each output is, for the message of a mismatch.
    labels: Sequence[str] = ()
    # The architectures that the case does not hold on.
    not_for: Sequence[str] = ()
    # Whether `reference` takes the size of a subgroup, as `lanes`.
    takes_lanes: bool = False

    def make_inputs(self):
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        arrays = []
        for spec in self.inputs:
            if isinstance(spec, str):
                *shape, element = spec.split("x")
                low, high = (0, 2) if element == "i1" else (-4, 5)
                spec = rng.integers(low, high, [int(n) for n in shape]).astype(DTYPES[element])
            arrays.append(np.asarray(spec))
        return arrays

    @np.errstate(all="ignore")
    def make_outputs(self, inputs, lanes):
        wide = [x.astype(np.float64 if x.dtype.kind == "f" else np.int64) for x in inputs]
        outputs = self.reference(*wide, lanes=lanes) if self.takes_lanes else self.reference(*wide)
        return [np.ma.asarray(x) for x in (outputs if isinstance(outputs, tuple) else (outputs,))]


def shaped(shape, element):
    return "x".join([*map(str, shape), element])


def element_of(type):
    return re.sub(r"^([\d?]+x)*", "", type)


def generic(spec, ins, outs, body, reduced="", loops=None):
    """A linalg.generic. `spec` reads "m k, k n -> m n"; `ins` and `outs` map values to types.
    The loops are those of the last operand and the `reduced` ones, unless `loops` names them."""
    operands = [part.split() for part in re.split(",|->", spec)][0 if ins else 1 :]
    names = [*operands[-1], *reduced.split()] if loops is None else loops.split()
    maps = [f"affine_map<({', '.join(names)}) -> ({', '.join(dims)})>" for dims in operands]
    iterators = ['"reduction"' if name in reduced.split() else '"parallel"' for name in names]
    types = [*ins.values(), *outs.values()]
    arguments = [f"%x{i}: {element_of(type)}" for i, type in enumerate(types)]

    def listed(values):
        return f"{', '.join(values)} : {', '.join(f'tensor<{t}>' for t in values.values())}"

    return f"""linalg.generic {{indexing_maps = [{", ".join(maps)}],
      iterator_types = [{", ".join(iterators)}]}}
      {f"ins({listed(ins)})" if ins else ""} outs({listed(outs)}) {{
    ^bb0({", ".join(arguments)}):
      {body}
    }} -> ({", ".join(f"tensor<{type}>" for type in outs.values())})"""


def empty(name, type, sizes=""):
    return f"{name} = tensor.empty({sizes}) : tensor<{type}>\n"


def filled(name, type, value=None, sizes=""):
    element = element_of(type)
    value = value or ("0" if element[0] == "i" else "0.0")
    return f"""{name}_value = arith.constant {value} : {element}
    {empty(f"{name}_empty", type, sizes)}
    {name} = linalg.fill ins({name}_value : {element})
        outs({name}_empty : tensor<{type}>) -> tensor<{type}>\n"""


def dim(name, value, type, index):
    return f"""{name}_index = arith.constant {index} : index
    {name} = tensor.dim {value}, {name}_index : tensor<{type}>\n"""


def function(arguments, body, results):
    """`arguments` and `results` map values to tensor types."""
    signature = ", ".join(f"{name}: tensor<{type}>" for name, type in arguments.items())
    types = ", ".join(f"tensor<{type}>" for type in results.values())
    return f"""func.func @main({signature}) -> ({types}) {{
    {body}
    return {", ".join(results)} : {types}\n}}\n"""

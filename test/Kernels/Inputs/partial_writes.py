"""Ops that write only a part of their destination, or none of it, and must keep the rest."""

import itertools
import re
from dataclasses import replace

import numpy as np
from case import Case, function, generic, shaped

# What a body yields from the input `a` and the old element `o`.
BODIES = {
    "set": ("", "%a", lambda a, o: a),
    "add": ("%r{n} = arith.addi %a, %o{n} : i32", "%r{n}", lambda a, o: a + o),
    # Reads the old element until it is folded.
    "fold": (
        "%z{n} = arith.muli %o{n}, %zero : i32\n%r{n} = arith.addi %a, %z{n} : i32",
        "%r{n}",
        lambda a, o: a,
    ),
}


class Write:
    """`loops` has their extents, and those in capitals are reductions. The input and each of the
    `outputs` is a shape and its indices."""

    def __init__(self, name, loops, source, *outputs, body="set"):
        self.name, self.loops, self.body = name, loops, body
        self.shapes, self.indices = zip(source, *outputs, strict=True)

    def apply(self, source, *inits):
        results = [init.copy() for init in inits]
        for point in itertools.product(*map(range, self.loops.values())):
            at = [
                eval(f"({each},)", dict(zip(self.loops, point, strict=True)))
                for each in self.indices
            ]
            for result, place in zip(results, at[1:], strict=True):
                result[place] = BODIES[self.body][2](source[at[0]], result[place])
        return results

    def generic(self, values, types):
        names = ", ".join(self.loops)
        maps = [
            f"affine_map<({names}) -> ({each.replace('//', 'floordiv')})>" for each in self.indices
        ]
        kinds = ['"reduction"' if loop.isupper() else '"parallel"' for loop in self.loops]
        numbers = range(len(values) - 1)
        code, yielded, _ = BODIES[self.body]
        results = ", ".join(types[1:])
        return f"""linalg.generic {{indexing_maps = [{", ".join(maps)}],
            iterator_types = [{", ".join(kinds)}]}}
            ins({values[0]} : {types[0]}) outs({", ".join(values[1:])} : {results}) {{
          ^bb0(%a: i32, {", ".join(f"%o{n}: i32" for n in numbers)}):
            {" ".join(code.format(n=n) for n in numbers)}
            linalg.yield {", ".join(yielded.format(n=n) for n in numbers)}
                : {", ".join("i32" for _ in numbers)}
          }} {f"-> ({results})" if "tensor" in results else ""}\n"""

    def types(self, kind, dynamic):
        shapes = [["?"] * len(shape) if dynamic else shape for shape in self.shapes]
        return [f"{kind}<{shaped(shape, 'i32')}>" for shape in shapes]

    def case(self, variant, types, body, results, reference):
        arguments = ", ".join(f"%t{n}: {type}" for n, type in enumerate(types))
        returned = ", ".join(type for _, type in results)
        program = f"""func.func @main({arguments}) -> ({returned}) {{
          %zero = arith.constant 0 : i32
          {body}
          return {", ".join(value for value, _ in results)} {":" * bool(results)} {returned}\n}}"""
        inputs = [shaped(shape, "i32") for shape in self.shapes]
        return Case(f"{self.name}_{variant}", program, inputs, reference, None)

    def on_tensors(self, dynamic):
        """Alone, between elementwise ops, onto fills, and in a loop."""
        types = self.types("tensor", dynamic)
        count, given = len(types) - 1, [f"%t{n}" for n in range(len(types))]
        body = """%seven = arith.constant 7 : i32
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index\n"""
        for n, type in enumerate(types):
            body += f"""%twice{n} = arith.addi %t{n}, %t{n} : {type}
              %fill{n} = linalg.fill ins(%seven : i32) outs(%t{n} : {type}) -> {type}\n"""
        doubled, filled = ([f"%{name}{n}" for n in range(count + 1)] for name in ("twice", "fill"))
        body += f"%alone:{count} = {self.generic(given, types)}"
        body += f"%middle:{count} = {self.generic(doubled, types)}"
        body += f"%onto:{count} = {self.generic([given[0], *filled[1:]], types)}"
        carried = [f"%carried{n}" for n in range(count)]
        body += f"""%looped:{count} = scf.for %i = %c0 to %c2 step %c1
            iter_args({", ".join(map("{} = {}".format, carried, given[1:]))})
            -> ({", ".join(types[1:])}) {{
          %next:{count} = {self.generic([given[0], *carried], types)}
          scf.yield {", ".join(f"%next#{n}" for n in range(count))}
              : {", ".join(types[1:])}\n}}\n"""
        for n, type in enumerate(types[1:]):
            body += f"%square{n} = arith.muli %middle#{n}, %middle#{n} : {type}\n"
        names = ["%alone#", "%square", "%onto#", "%looped#"]
        results = [(f"{name}{n}", type) for name in names for n, type in enumerate(types[1:])]

        def reference(source, *inits):
            alone = self.apply(source, *inits)
            squares = [x * x for x in self.apply(2 * source, *(2 * x for x in inits))]
            onto = self.apply(source, *(np.full_like(x, 7) for x in inits))
            return *alone, *squares, *onto, *self.apply(source, *alone)

        return self.case("dynamic" if dynamic else "static", types, body, results, reference)

    def on_buffers(self, dynamic):
        types = self.types("memref", dynamic)
        body = self.generic([f"%t{n}" for n in range(len(types))], types)
        variant = "dynamic_buffers" if dynamic else "static_buffers"
        return self.case(variant, types, body, [], lambda x, *inits: (x, *self.apply(x, *inits)))


LINE, GRID = {"i": 37}, {"i": 5, "j": 7}
WRITES = [
    Write("row", LINE, ([37], "i"), ([5, 37], "3, i")),
    Write("first_row", LINE, ([37], "i"), ([5, 37], "0, i"), body="fold"),
    Write("column", LINE, ([37], "i"), ([37, 4], "i, 2"), body="add"),
    Write("diagonal", LINE, ([37], "i"), ([37, 37], "i, i")),
    Write("diagonal_to_diagonal", {"i": 5}, ([5, 5], "i, i"), ([5, 5], "i, i")),
    Write("row_to_row", LINE, ([2, 37], "1, i"), ([2, 37], "1, i")),
    Write("off_diagonal", {"i": 5}, ([5], "i"), ([5, 7], "i, i + 1"), body="add"),
    Write("stride", GRID, ([5, 7], "i, j"), ([22, 12], "j * 3 + 1, i * 2")),
    Write("offset", LINE, ([37], "i"), ([50], "i + 4")),
    Write("backwards", LINE, ([37], "i"), ([50], "40 - i")),
    Write("halved", LINE, ([37], "i"), ([20], "i // 2"), body="add"),
    Write("window", {"i": 5, "K": 3}, ([5, 3], "i, K"), ([13], "i * 2 + K"), body="add"),
    Write("flattened", GRID, ([5, 7], "i, j"), ([45], "i * 8 + j")),
    Write("element", {"i": 1}, ([1], "i"), ([3, 3], "1, i + 1")),
    Write("sums_in_a_row", {"i": 5, "K": 600}, ([5, 600], "i, K"), ([3, 5], "1, i"), body="add"),
    Write("two_maps", {"i": 5}, ([5], "i"), ([5], "i"), ([3, 5], "2, i"), ([5, 5], "i, i")),
    Write("two_slices", GRID, ([5, 7], "i, j"), ([7, 9], "j, i + 2"), ([10, 7], "i * 2, j")),
    Write("dropped_loop", {"i": 5, "j": 1}, ([5, 1], "i, j"), ([5], "i")),
    Write("dropped_empty_loop", {"i": 5, "j": 0}, ([5, 0], "i, j"), ([5, 0], "i, j"), ([5], "i")),
    Write("last_of_some", {"i": 5, "K": 3}, ([5, 3], "i, K"), ([5], "i")),
    Write("last_of_none", {"i": 5, "K": 0}, ([5, 0], "i, K"), ([5], "i")),
    Write("folded_of_none", {"i": 5, "K": 0}, ([5, 0], "i, K"), ([5], "i"), body="fold"),
    Write("sum_of_none", {"i": 5, "K": 0, "L": 3}, ([5, 0, 3], "i, K, L"), ([5], "i"), body="add"),
    Write("no_sums", {"i": 0, "K": 3}, ([0, 3], "i, K"), ([0], "i"), body="add"),
    Write("trace", {"I": 5}, ([5, 5], "I, I"), ([1], "0"), body="add"),
    Write("sum_of_a_row", {"I": 37}, ([3, 37], "2, I"), ([2], "1"), body="add"),
    Write("empty_stride", {"i": 0}, ([0], "i"), ([9], "i * 2 + 1")),
    Write("empty_row", {"i": 0}, ([0], "i"), ([4, 9], "2, i + 1")),
]


def named(name, op, shapes, reference):
    """`op` has {0}, {1}... for the types, of which the last is the init's."""
    for dynamic in (False, True):
        types = [f"tensor<{shaped(['?'] * len(x) if dynamic else x, 'f32')}>" for x in shapes]
        arguments = ", ".join(f"%t{n}: {type}" for n, type in enumerate(types))
        text = re.sub(r"{(\d)}", lambda match, types=types: types[int(match[1])], op)
        program = f"""func.func @main({arguments}) -> {types[-1]} {{
          %r = {text}
          return %r : {types[-1]}\n}}"""
        inputs = [shaped(shape, "f32") for shape in shapes]
        yield Case(f"{name}_{'dynamic' if dynamic else 'static'}", program, inputs, reference, None)


def keep(*arrays):
    return arrays[-1]


def product_into_a_slice(element):
    """A contraction, for the matrix units or for tiles in registers."""
    ins, outs = {"%a": f"70x48x{element}", "%b": f"48x40x{element}"}, {"%c": f"140x45x{element}"}
    body = f"""%p = arith.mulf %x0, %x1 : {element}
      %s = arith.addf %x2, %p : {element}
      linalg.yield %s : {element}"""
    op = generic("m k, k n -> m n", ins, outs, body, "k").replace("-> (m, n)", "-> (m * 2, n + 3)")

    def reference(a, b, c):
        c[::2, 3:43] += a @ b
        return c

    program = function(ins | outs, f"%r = {op}", {"%r": outs["%c"]})
    return Case(f"product_of_{element}", program, [*(ins | outs).values()], reference, None)


BINARY = "ins(%t0, %t1 : {0}, {1}) outs(%t2 : {2}) -> {2}"
CASES = [
    product_into_a_slice("f16"),
    product_into_a_slice("f32"),
    *(
        make(dynamic)
        for write in WRITES
        for make in (write.on_tensors, write.on_buffers)
        for dynamic in (False, True)
        # The verifier takes -1 for the last index of an empty loop.
        if dynamic or write.name != "empty_stride"
    ),
    *named("empty_matmul", f"linalg.matmul {BINARY}", [[33, 0], [0, 40], [33, 40]], keep),
    *named("empty_matvec", f"linalg.matvec {BINARY}", [[33, 0], [0], [33]], keep),
    *named(
        "empty_filter",
        f"linalg.conv_2d_nhwc_hwcf {BINARY}",
        [[1, 6, 6, 4], [0, 3, 4, 8], [1, 4, 4, 8]],
        keep,
    ),
    *named(
        "empty_window",
        f"""linalg.pooling_nwc_max
          {{strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}} {BINARY}""",
        [[2, 9, 4], [0], [2, 4, 4]],
        keep,
    ),
    *named(
        "empty_reduce",
        """linalg.reduce ins(%t0 : {0}) outs(%t1 : {1}) dimensions = [1]
          (%x: f32, %old: f32) { linalg.yield %x : f32 }""",
        [[5, 0], [5]],
        keep,
    ),
]
CASES += [
    replace(case, name=f"{case.name}_{label}", options=options)
    for label, options in [("general", "kind=general"), ("split", "split=3")]
    for case in CASES
    if re.match("product|(sums_in_a_row|last_of_none|stride)_(static|dynamic)$", case.name)
]
DEVICE_CASES = []

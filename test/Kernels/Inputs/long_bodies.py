"""Bodies and chains that are too long for one kernel."""

import numpy as np
from case import Case, function, generic

STEPS = 300


def mix(first, second):
    """Code that ends in %v{STEPS}. Two values are live throughout, and the first is needed last."""
    text = f"%v0 = arith.muli {first}, {second} : i32\n%w0 = arith.xori {first}, {second} : i32\n"
    for n in range(STEPS):
        text += f"""%v{n + 1} = arith.addi %v{n}, %w{n} : i32
          %w{n + 1} = arith.xori %w{n}, %v{n + 1} : i32\n"""
    return (
        text
        + f"""%place = linalg.index 1 : index
      %column = arith.index_cast %place : index to i32
      %first = arith.addi %v0, %column : i32
      %term = arith.subi %v{STEPS}, %first : i32
      %next = arith.addi %term, %x2 : i32
      linalg.yield %next : i32"""
    )


def mixed(a, b):
    a, b = a.astype(np.int32), b.astype(np.int32)
    v, w = a * b, a ^ b
    for _ in range(STEPS):
        v = v + w
        w = w ^ v
    return v - a * b - np.arange(a.shape[1])


def body(name, spec, result, reduced, reference, rows="5"):
    ins, outs = {"%a": f"{rows}x40xi32", "%b": "40xi32"}, {"%c": result.replace("5", rows)}
    op = generic(spec, ins, outs, mix("%x0", "%x1"), reduced)
    program = function(ins | outs, f"%r = {op}", {"%r": outs["%c"]})
    return Case(name, program, ["5x40xi32", "40xi32", result], reference, None, kernels=2)


def chain():
    text = "".join(
        f"%t{n + 1} = arith.{('addi', 'xori')[n % 2]} %t{n}, %t{max(n - 1, 0)} : tensor<70xi32>\n"
        for n in range(STEPS)
    )

    def reference(first):
        old = new = first.astype(np.int32)
        for n in range(STEPS):
            old, new = new, new ^ old if n % 2 else new + old
        return new

    program = function({"%t0": "70xi32"}, text, {f"%t{STEPS}": "70xi32"})
    return Case("long_chain", program, ["70xi32"], reference, None)


def siblings():
    """Ops that differ only in a constant."""
    type = "70xi32"
    text = ""
    for n in range(STEPS):
        scale = f"""%k = arith.constant {n} : i32
          %p = arith.muli %x0, %k : i32
          linalg.yield %p : i32"""
        text += f"""%s{n} = {generic("i -> i", {"%t0": type}, {"%t0": type}, scale)}
          %t{n + 1} = arith.addi %t{n}, %s{n} : tensor<{type}>\n"""
    program = function({"%t0": type}, text, {f"%t{STEPS}": type})
    return Case("siblings", program, [type], lambda x: x * (1 + sum(range(STEPS))), None)


CASES = [
    body("long_body", "i j, j -> i j", "5x40xi32", "", lambda a, b, c: mixed(a, b) + c),
    body("long_dynamic", "i j, j -> i j", "5x40xi32", "", lambda a, b, c: mixed(a, b) + c, "?"),
    body("long_term", "i j, j -> i", "5xi32", "j", lambda a, b, c: mixed(a, b).sum(1) + c),
    chain(),
    siblings(),
]
DEVICE_CASES = []

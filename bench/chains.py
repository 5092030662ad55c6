"""Prints a program that is one long chain of ops.

usage: chains.py KIND LENGTH
"""

import random
import sys
from collections.abc import Callable

TENSOR = "tensor<4096xf32>"


def choose(count: int, *ops: str) -> list[str]:
    """In no pattern, so that no two stretches of a chain are the same kernel."""
    return random.Random(0).choices(ops, k=count)


def floats(count: int, type: str, other: Callable[[int], str]) -> str:
    """Takes %v0 to %v{count}. `other` names the second operand of each op."""
    return "".join(
        f"%v{i + 1} = arith.{op} %v{i}, {other(i)} : {type}\n"
        for i, op in enumerate(choose(count, "addf", "mulf", "subf"))
    )


def generic(name: str, first: str, second: str, body: str) -> str:
    return f"""{name} = linalg.generic {{indexing_maps = [#all, #all, #all],
      iterator_types = ["parallel"]}}
      ins({first}, {second} : {TENSOR}, {TENSOR}) outs(%empty : {TENSOR}) {{
      ^bb0(%a: f32, %b: f32, %old: f32): {body} }} -> {TENSOR}\n"""


def function(body: str, result: str, first: str = "%v0") -> str:
    return f"""#all = affine_map<(i) -> (i)>
    func.func @main({first}: {TENSOR}, %y: {TENSOR}) -> {TENSOR} {{
      %empty = tensor.empty() : {TENSOR}
      {body}
      return {result} : {TENSOR}\n}}\n"""


def tensors(count: int) -> str:
    return function(floats(count, TENSOR, lambda i: "%y"), f"%v{count}")


def generics(count: int) -> str:
    body = "".join(
        generic(f"%v{i + 1}", f"%v{i}", "%y", f"%r = arith.{op} %a, %b : f32 linalg.yield %r : f32")
        for i, op in enumerate(choose(count, "addf", "mulf", "subf"))
    )
    return function(body, f"%v{count}")


def constants(count: int) -> str:
    body = "".join(f"%c{i} = arith.constant dense<1.{i:05}1> : {TENSOR}\n" for i in range(count))
    return function(body + floats(count, TENSOR, lambda i: f"%c{i}"), f"%v{count}")


def diamonds(count: int) -> str:
    """Each value has two users."""
    return function(floats(count, TENSOR, lambda i: f"%v{i - 1}" if i else "%y"), f"%v{count}")


def fan_out(count: int) -> str:
    """One computed value has all the ops as users."""
    body = f"%hub = arith.divf %v0, %y : {TENSOR}\n"
    return function(body + floats(count, TENSOR, lambda i: "%hub"), f"%v{count}")


def terms(count: int) -> str:
    """Half of the ops scale one value, and the others add those up."""
    half = count // 2
    body = "".join(
        f"""%c{i} = arith.constant dense<1.{i:05}1> : {TENSOR}
        %t{i} = arith.mulf %y, %c{i} : {TENSOR}\n"""
        for i in range(half)
    )
    return function(body + floats(half, TENSOR, lambda i: f"%t{i}"), f"%v{half}")


def siblings(count: int) -> str:
    """The same, with the factors in the bodies of ops that are otherwise alike."""
    half = count // 2
    scale = "%c = arith.constant 1.{:05}1 : f32 %r = arith.mulf %a, %c : f32 linalg.yield %r : f32"
    body = "".join(generic(f"%t{i}", "%y", "%y", scale.format(i)) for i in range(half))
    return function(body + floats(half, TENSOR, lambda i: f"%t{i}"), f"%v{half}")


def epilogue(count: int) -> str:
    body = f"%v0 = linalg.matvec ins(%m, %y : tensor<4096x4096xf32>, {TENSOR}) outs(%y : {TENSOR})"
    body += f" -> {TENSOR}\n" + floats(count, TENSOR, lambda i: "%v0")
    return function(body, f"%v{count}", "%m: tensor<4096x4096xf32>, %unused")


def dynamic(count: int) -> str:
    return tensors(count).replace("4096x", "?x").replace("%empty =", "//")


def buffers(count: int) -> str:
    """Each op updates the same buffer."""
    type = TENSOR.replace("tensor", "memref")
    body = "".join(
        f"linalg.{op} ins(%x, %y : {type}, {type}) outs(%x : {type})\n"
        for op in choose(count, "add", "mul", "sub")
    )
    return f"func.func @main(%x: {type}, %y: {type}) {{\n{body}return\n}}\n"


def scalars(count: int) -> str:
    body = floats(count, "f32", lambda i: "%b").replace("%v0,", "%a,")
    return function(generic("%r", "%v0", "%y", f"{body} linalg.yield %v{count} : f32"), "%r")


def indices(count: int) -> str:
    """Integers that end in an address, a quarter of them computed by the host."""
    body = ""
    for i, op in enumerate(choose(count, "addi", "xori", "muli")):
        if i == count // 4:
            body += f"""%r = tensor.generate {{ ^bb0(%place: index):
              %start = arith.addi %place, %i{i} : index\n"""
        first = "%start" if i == count // 4 else f"%i{i}"
        body += f"%i{i + 1} = arith.{op} {first}, %{'jk'[i % 2]} : index\n"
    body += f"""%last = arith.constant 4095 : index
      %at = arith.andi %i{count}, %last : index
      %element = tensor.extract %y[%at] : {TENSOR}
      tensor.yield %element : f32 }} : {TENSOR}"""
    return function(body, "%r", "%i0: index, %j: index, %k: index, %unused")


def views(count: int) -> str:
    """A hand-written kernel that loads a vector through views of views, at a computed index."""
    type = "memref<?xf32, strided<[1], offset: ?>>"
    body = "".join(
        f"""%m{i + 1} = memref.subview %m{i}[{i % 2}] [%size] [1] : {type} to {type}
        %i{i + 1} = arith.{op} %i{i}, %size : index\n"""
        for i, op in enumerate(choose(count // 2, "addi", "xori", "muli"))
    )
    return f"""func.func @main(%m0: {type}, %size: index) {{
      %c1 = arith.constant 1 : index
      gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%i0, %j, %k) in (%bx = %c1, %by = %c1, %bz = %c1) {{
        {body}
        %v = vector.load %m{count // 2}[%i{count // 2}] : {type}, vector<4xf32>
        vector.store %v, %m0[%i0] : {type}, vector<4xf32>
        gpu.terminator
      }}
      return\n}}\n"""


KINDS = [
    tensors,
    generics,
    constants,
    diamonds,
    fan_out,
    terms,
    siblings,
    epilogue,
    dynamic,
    buffers,
    scalars,
    indices,
    views,
]
CHAINS = {kind.__name__: kind for kind in KINDS}

if __name__ == "__main__":
    print(CHAINS[sys.argv[1]](int(sys.argv[2])))

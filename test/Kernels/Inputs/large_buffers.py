"""Buffers past 2^31 elements and 2^32 bytes. One kernel fills a buffer from the positions, and a
later one counts the elements that are right, so the host moves no data."""

import numpy as np
from case import Case, empty, filled, generic
from contractions import multiply_add
from formats import EXACT


def pattern(element, row=0, column=1):
    """Leaves in %p a number that changes if a position is off by a power of two."""
    cast = "sitofp" if element[0] == "f" else "trunci"
    return f"""%row = linalg.index {row} : index
      %column = linalg.index {column} : index
      %c3 = arith.constant 3 : index
      %c251 = arith.constant 251 : index
      %start = arith.muli %row, %c3 : index
      %sum = arith.addi %start, %column : index
      %rest = arith.remui %sum, %c251 : index
      %word = arith.index_cast %rest : index to i32
      %p = arith.{cast} %word : i32 to {element}"""


def program(name, rows, columns, element, is_dynamic, steps):
    """`steps` takes the shape of %x as text and its dynamic sizes. It gives code that ends in %y,
    the type of that, and the loops over %y that are the row and the column of %x."""
    shape, sizes = (["?", columns], "%rows") if is_dynamic else ([rows, columns], "")
    source = f"{shape[0]}x{columns}x{element}"
    fill = f"{pattern(element)}\nlinalg.yield %p : {element}"
    code, type, loops = steps(shape, sizes)
    length, _, result = type.split("x")
    counts, add = f"{length}xi64", "%sum = arith.addi %x0, %x1 : i64\nlinalg.yield %sum : i64"
    count = f"""{pattern(result, *loops)}
      %same = arith.{"cmpf oeq" if result[0] == "f" else "cmpi eq"}, %x0, %p : {result}
      %one = arith.extui %same : i1 to i64
      %more = arith.addi %x1, %one : i64
      linalg.yield %more : i64"""
    text = f"""func.func @main(%rows: index) -> tensor<i64> {{
    {empty("%e", source, sizes)}
    %x = {generic("-> i j", {}, {"%e": source}, fill)}
    {code}
    {filled("%zeros", counts, sizes=sizes * counts.count("?"))}
    %counts = {generic("i j -> i", {"%y": type}, {"%zeros": counts}, count, "j")}
    {filled("%zero", "i64")}
    %n = {generic("i -> ", {"%counts": counts}, {"%zero": "i64"}, add, "i")}
    return %n : tensor<i64>\n}}"""
    return Case(
        f"large_{name}_{rows}x{columns}{'_dynamic' * is_dynamic}",
        text,
        [np.int64(rows)],
        lambda _: np.int64(rows * columns),
        None,
        tolerance=EXACT,
    )


def transpose(rows, columns, is_dynamic):
    def steps(shape, sizes):
        source, type = f"{shape[0]}x{columns}xi8", f"{columns}x{shape[0]}xi8"
        copy = generic("j i -> i j", {"%x": source}, {"%t": type}, "linalg.yield %x0 : i8")
        return f"{empty('%t', type, sizes)}%y = {copy}", type, (1, 0)

    return program("transpose", rows, columns, "i8", is_dynamic, steps)


def product(rows, columns, is_dynamic):
    """With the identity."""

    def steps(shape, sizes):
        square, type = f"{columns}x{columns}xf16", f"{shape[0]}x{columns}xf32"
        diagonal = """%i = linalg.index 0 : index
          %j = linalg.index 1 : index
          %same = arith.cmpi eq, %i, %j : index
          %one = arith.uitofp %same : i1 to f16
          linalg.yield %one : f16"""
        factors = {"%x": f"{shape[0]}x{columns}xf16", "%identity": square}
        body = multiply_add("f16", "f32")
        code = f"""{empty("%square", square)}
        %identity = {generic("-> i j", {}, {"%square": square}, diagonal)}
        {filled("%sums", type, sizes=sizes)}
        %y = {generic("m k, k n -> m n", factors, {"%sums": type}, body, "k")}"""
        return code, type, (0, 1)

    return program("product", rows, columns, "f16", is_dynamic, steps)


def both_ways(*shapes):
    return [make(*shape, is_dynamic) for make, *shape in shapes for is_dynamic in (False, True)]


CASES = both_ways((transpose, 70, 33), (product, 70, 64))
# Vulkan runs only the first of these, and refuses the others.
DEVICE_CASES = both_ways(
    (transpose, 46337, 46341),
    (transpose, 66001, 66003),
    (transpose, 2**32 + 5, 1),
    (product, 2**24 + 200, 128),
)

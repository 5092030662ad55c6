"""Loops that carry tensors. Each case also returns its first input, which must not have changed."""

import numpy as np
from case import Case

LENGTH, WIDTH = 3000, 4
LINE, TABLE = f"{LENGTH}xi32", f"{LENGTH}x{WIDTH}xi32"
ROW = f"[1, {WIDTH}] [1, 1]"


def loop(name, type, body, reference, results="%r"):
    """`body` takes %a and %b of the type !t. `reference` updates copies of them."""
    types = ", ".join(["!t"] * (results.count("%") + 1))
    program = f"""!t = tensor<{type}>
    !row = tensor<{WIDTH}xi32>
    func.func @main(%a: !t, %b: !t) -> ({types}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %zero = arith.constant 0 : i32
      %n = tensor.dim %a, %c0 : !t
      {body}
      return {results}, %a : {types}\n}}"""

    def outputs(a, b):
        updated = reference(a.copy(), b.copy())
        return *(updated if isinstance(updated, tuple) else (updated,)), a

    given = type.replace("?", str(LENGTH))
    return Case(name, program, [given, given], outputs, None, max_steps=LENGTH**2 // 4)


def add_previous(tensor, result, index="%i", tag=""):
    """Adds to an element the one before it."""
    return f"""%j{tag} = arith.subi {index}, %c1 : index
      %x{tag} = tensor.extract {tensor}[{index}] : !t
      %y{tag} = tensor.extract {tensor}[%j{tag}] : !t
      %s{tag} = arith.addi %x{tag}, %y{tag} : i32
      {result} = tensor.insert %s{tag} into {tensor}[{index}] : !t\n"""


def each(body, first="%a", start="%c1"):
    """`body` takes %h to %t."""
    return f"""%r = scf.for %i = {start} to %n step %c1 iter_args(%h = {first}) -> !t {{
      {body}
      scf.yield %t : !t\n}}"""


def running_sum(a, _):
    return a.cumsum(0)


def sum_where_positive(a, b):
    for i in range(1, LENGTH):
        a[i] += a[i - 1] * (b[i] > 0)
    return a


def restart_in_the_middle(a, b):
    a = a.cumsum()
    a[LENGTH // 2 :] = b[LENGTH // 2 :].cumsum()
    return np.concatenate([b[: LENGTH // 2], a[LENGTH // 2 :]])


def set_two_columns(a, b):
    a[:, :2] = b[:, :2]
    return a


IS_POSITIVE = """%flag = tensor.extract %b[%i] : !t
  %positive = arith.cmpi sgt, %flag, %zero : i32\n"""
WHILE = f"""%w:2 = scf.while (%i = %c1, %h = %a) : (index, !t) -> (index, !t) {{
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i, %h : index, !t
  }} do {{
  ^bb0(%i: index, %h: !t):
    {add_previous("%h", "%t")}
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %t : index, !t\n}}"""
# The regions have the tensor at different positions.
DO_WHILE = f"""%w:2 = scf.while (%i = %c1, %h = %a) : (index, !t) -> (!t, index) {{
    {add_previous("%h", "%t")}
    %next = arith.addi %i, %c1 : index
    %more = arith.cmpi slt, %next, %n : index
    scf.condition(%more) %t, %next : !t, index
  }} do {{
  ^bb0(%h: !t, %i: index):
    scf.yield %i, %h : index, !t\n}}"""
BRANCH = f"""{IS_POSITIVE} %t = scf.if %positive -> !t {{
    {add_previous("%h", "%u")} scf.yield %u : !t
  }} else {{ scf.yield %h : !t }}"""
LATE_READ = f"""{IS_POSITIVE} %t = scf.if %positive -> !t {{
    %cleared = tensor.insert %zero into %h[%i] : !t
    {add_previous("%h", "%u").replace("into %h", "into %cleared")} scf.yield %u : !t
  }} else {{ scf.yield %h : !t }}"""
DISCARD = f"""{IS_POSITIVE} {add_previous("%h", "%u")}
  %t = scf.if %positive -> !t {{ scf.yield %u : !t }} else {{ scf.yield %h : !t }}"""
RESTART = f"""%half = arith.divui %n, %c2 : index
  %restarts = arith.cmpi eq, %i, %half : index
  %t = scf.if %restarts -> !t {{ scf.yield %b : !t }} else {{
    {add_previous("%h", "%u")} scf.yield %u : !t }}"""
NESTED = """%t = scf.for %k = %c0 to %c2 step %c1 iter_args(%g = %h) -> !t {
    %x = tensor.extract %b[%i, %k] : !t
    %u = tensor.insert %x into %g[%i, %k] : !t
    scf.yield %u : !t\n}"""
TWO = f"""%w:2 = scf.for %i = %c1 to %n step %c1 iter_args(%h = %a, %g = {{}}) -> (!t, !t) {{{{
    {add_previous("%h", "%t")}
    %z = tensor.extract %h[%i] : !t
    %u = tensor.insert %z into %g[%j] : !t
    scf.yield %t, %u : !t, !t\n}}}}"""
ROWS = f"""%j = arith.subi %i, %c1 : index
  %last = tensor.extract_slice %h[%j, 0] {ROW} : !t to !row
  %this = tensor.extract_slice %h[%i, 0] {ROW} : !t to !row
  %sum = linalg.add ins(%last, %this : !row, !row) outs(%this : !row) -> !row
  %t = tensor.insert_slice %sum into %h[%i, 0] {ROW} : !row into !t"""
CACHE = f"""%key = tensor.extract_slice %b[%i, 0] {ROW} : !t to !row
  %square = arith.muli %key, %key : !row
  %t = tensor.insert_slice %square into %h[%i, 0] {ROW} : !row into !t"""
RESHAPED = f"""%flat = tensor.collapse_shape %h [[0, 1]] : !t into tensor<{LENGTH * WIDTH}xi32>
  %u = tensor.insert %zero into %flat[%i] : tensor<{LENGTH * WIDTH}xi32>
  %t = tensor.expand_shape %u [[0, 1]] output_shape [{LENGTH}, {WIDTH}]
      : tensor<{LENGTH * WIDTH}xi32> into !t"""


def shifted(a, other):
    return a.cumsum(), np.append(a[1:], other[-1])


def clear_start(a, _):
    a.flat[1:LENGTH] = 0
    return a


# A copy in each iteration would exceed the budget of steps.
LINEAR = [
    loop("linear_for", LINE, each(add_previous("%h", "%t")), running_sum),
    loop("linear_dynamic", "?xi32", each(add_previous("%h", "%t")), running_sum),
    loop("linear_while", LINE, WHILE, running_sum, "%w#1"),
    loop("linear_do_while", LINE, DO_WHILE, running_sum, "%w#0"),
    loop("linear_dynamic_while", "?xi32", DO_WHILE, running_sum, "%w#0"),
    loop("linear_branch", LINE, each(BRANCH), sum_where_positive),
    loop("linear_dynamic_branch", "?xi32", each(BRANCH), sum_where_positive),
    loop("linear_late_read", LINE, each(LATE_READ), sum_where_positive),
    loop("linear_discard", LINE, each(DISCARD), sum_where_positive),
    loop("linear_restart", LINE, each(RESTART), restart_in_the_middle),
    loop("linear_nested", TABLE, each(NESTED, start="%c0"), set_two_columns),
    loop("linear_two", LINE, TWO.format("%b"), shifted, "%w#0, %w#1"),
    loop("linear_twins", LINE, TWO.format("%a"), lambda a, _: shifted(a, a), "%w#0, %w#1"),
    loop("linear_rows", TABLE, each(ROWS), running_sum),
    loop("linear_dynamic_rows", f"?x{WIDTH}xi32", each(ROWS), running_sum),
    loop("linear_cache", TABLE, each(CACHE, start="%c0"), lambda _, b: b * b),
    loop("linear_reshaped", TABLE, each(RESHAPED), clear_start),
]


def swap(a, b):
    for i in range(1, len(a)):
        a[i] += a[i - 1]
        a, b = b, a
    return a, b


SWAP_FOR = f"""%w:2 = scf.for %i = %c1 to %n step %c1 iter_args(%h = %a, %g = %b) -> (!t, !t) {{
    {add_previous("%h", "%t")} scf.yield %g, %t : !t, !t\n}}"""
SWAP_WHILE = f"""%w:3 = scf.while (%h = %a, %g = %b, %i = %c1)
    : (!t, !t, index) -> (!t, !t, index) {{
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %h, %g, %i : !t, !t, index
  }} do {{
  ^bb0(%h: !t, %g: !t, %i: index):
    {add_previous("%h", "%t")}
    %next = arith.addi %i, %c1 : index
    scf.yield %g, %t, %next : !t, !t, index\n}}"""
# The next iteration updates an argument.
AGAIN = DO_WHILE.replace("scf.yield %i, %h", "scf.yield %i, %a")
# A temporary and the carried tensor start from one empty tensor.
SCRATCH = "%e = tensor.empty() : !t\n" + each(
    """%product = linalg.mul ins(%a, %b : !t, !t) outs(%e : !t) -> !t
      %x = tensor.extract %product[%i] : !t
      %s = arith.addi %x, %x : i32
      %t = tensor.insert %s into %h[%i] : !t""",
    "%e",
    "%c0",
)


def add_last(a, _):
    a[-1] += a[-2]
    return a


CASES = [
    *LINEAR,
    loop("swap_for", "6xi32", SWAP_FOR, swap, "%w#0, %w#1"),
    loop("swap_while", "6xi32", SWAP_WHILE, swap, "%w#0, %w#1"),
    loop("again", "6xi32", AGAIN, add_last, "%w#0"),
    loop("scratch", "6xi32", SCRATCH, lambda a, b: 2 * a * b),
    loop("doubling", "6xi32", each("%t = arith.addi %h, %h : !t"), lambda a, _: 32 * a),
]
DEVICE_CASES = []

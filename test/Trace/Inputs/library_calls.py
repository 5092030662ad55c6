"""Prints a function that applies math ops to floats of one type: TYPE OP..."""

import sys

element, *names = sys.argv[1:]
row = f"tensor<16x{element}>"
rows = ", ".join([row] * len(names))
print(f"func.func @f(%a: {row}, %b: {row}) -> ({rows}) {{")
for name in names:
    operands = "%a, %b" if name in ("atan2", "powf") else "%a"
    print(f"  %{name} = math.{name} {operands} : {row}")
print(f"  return {', '.join('%' + name for name in names)} : {rows}\n}}")

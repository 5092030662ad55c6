"""Prints a log of 24 steps, of which the last fails: long_log.py OPS FIRST [ABSENT].

Each dump has OPS other ops, and from step FIRST on also the op that the error is about, except
after step ABSENT. A string and a comment hold brackets and quotes.
"""

import sys

ops, first, absent = (int(word) for word in [*sys.argv[1:], "0"][:3])
STEPS = 24
filler = "".join(f"  %{i} = arith.addi %x, %x : i32\n" for i in range(ops))
for step in range(1, STEPS + 1):
    failed = " Failed" if step == STEPS else ""
    if failed:
        print("in.mlir:1:1: error: 'arith.muli' op is not wanted")
    print(f"// -----// IR Dump After Pass{failed} (pass-{step}) //----- //")
    print('func.func @f(%x: i32) attributes {a = "\\"}\\\\", b = "// \U0001f600"} { // "}')
    if step >= first and step != absent:
        print("  %product = arith.muli %x, %x : i32")
    print(filler + "  return\n}\n")

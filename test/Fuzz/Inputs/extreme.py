"""Prints IR of an extreme shape: extreme.py KIND SIZE."""

import sys

kind, size = sys.argv[1], int(sys.argv[2])


def chain(first: str, link: str) -> str:
    links = "".join(f"#a{i + 1} = {link.replace('X', f'#a{i}')}\n" for i in range(size))
    return f"#a0 = {first}\n{links}"


def holding(attribute: str) -> str:
    return f"module attributes {{test.a = {attribute}}} {{}}"


texts = {
    "regions": lambda: "func.func @f(%c: i1) {\n"
    + "scf.if %c {\n" * size
    + "}\n" * size
    + "return }",
    "arrays": lambda: holding("[" * size + "]" * size),
    "types": lambda: holding("tuple<" * size + ">" * size),
    "locations": lambda: "module {} loc(" + '"a"(' * size + "unknown" + ")" * size + ")",
    "sums": lambda: holding("affine_map<(x, y) -> (x" + " + y mod 3 + x" * size + ")>"),
    "aliases": lambda: chain("[]", "[X]") + holding(f"#a{size}"),
    "doubling": lambda: chain("[0]", "[X, X]") + holding(f"#a{size}"),
    "quoted": lambda: "// " + "[" * size + "\n" + holding('"\\"' + "[" * size + '"'),
    "unquoted": lambda: holding('["\\\\", // "\r' + "[" * size + "]" * size + "]"),
    "pipeline": lambda: "builtin.module(" * size + "cse" + ")" * size,
}
print(texts[kind]())

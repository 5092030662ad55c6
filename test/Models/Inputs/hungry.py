"""Prints kernels that want as much shared memory as a strategy will give them."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Kernels" / "Inputs"))
from case import filled, function, generic  # noqa: E402
from contractions import epilogue, matmul  # noqa: E402


def sums(spec, shape, results, hint=""):
    """Several sums of one narrow input, each into a wide result of its own."""
    x = f"{shape}xi8"
    y = f"{shape.split('x')[spec.split().index('i')]}xf64"
    outs = {f"%z{n}": y for n in range(results)}
    body = "%f = arith.sitofp %x0 : i8 to f64\n"
    body += "".join(f"%s{n} = arith.addf %x{n + 1}, %f : f64\n" for n in range(results))
    body += f"linalg.yield {', '.join(f'%s{n}' for n in range(results))}"
    body += f" : {', '.join(['f64'] * results)}"
    op = generic(f"{spec} -> {', '.join(['i'] * results)}", {"%x": x}, outs, body, "k")
    start = "".join(filled(name, y, f"{n}.0") for n, name in enumerate(outs))
    op = op.replace('"]}', f'"]{hint}}}')
    return function(
        {"%x": x}, f"{start} %r:{results} = {op}", {f"%r#{n}": y for n in range(results)}
    )


PROGRAMS = [
    sums("k i", "4096x65536", 1),
    sums("k i", "4096x65536", 6),
    sums("i k", "65536x64", 6),
    sums("i k", "4x65536", 24),
    sums("k i", "4096x65536", 3, ", cg.tile_hint = array<i64: 256>, cg.threads_hint = 1024"),
    *(matmul(8192, 8192, 8192, element).program for element in ["f16", "f32", "f64", "i8"]),
    *(epilogue(4096, 4096, 4096, element).program for element in ["f16", "f32"]),
]
for number, text in enumerate(PROGRAMS):
    print(text.replace("@main", f"@case{number}").replace("f64", sys.argv[1]))

"""Seeded programs on which verdicts are hard: narrow, long, cancelling, masked or deep."""

import random
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path += [str(ROOT / "examples"), str(ROOT / "test" / "Kernels" / "Inputs")]
from generated import generate  # noqa: E402
from unet import Ops, Tensor, UNet, listed  # noqa: E402


def fold(ops: Ops, spec: str, inputs: list[Tensor], shape: list[int], *term: str) -> Tensor:
    """Sums `%t`, which `term` defines, in the type of the inputs."""
    element = inputs[0].element
    zero = ops.define(f"arith.constant {'0' if element[0] == 'i' else '0.0'} : {element}", (), "")
    init = ops.empty(shape, element)
    text = f"linalg.fill ins({zero.name} : {element}) outs({listed([init])}) -> RESULT"
    add = f"%r = arith.add{'i' if element[0] == 'i' else 'f'} %x{len(inputs)}, %t : {element}"
    return ops.generic(spec, inputs, ops.define(text, shape, element), *term, add)


def apply(ops: Ops, inputs: list[Tensor], *body: str) -> Tensor:
    """An elementwise op in the type of the inputs, which `body` calls T."""
    x = inputs[0]
    spec = f"{','.join([x.loops] * len(inputs))}->{x.loops}"
    lines = [line.replace("T", x.element) for line in body]
    return ops.generic(spec, inputs, ops.empty(x.shape, x.element), *lines)


def long_sum(ops: Ops, choose: random.Random) -> Tensor:
    x = ops.argument(choose.choice([1, 3, 4]), choose.choice([700, 2048, 4099, 8192]))
    term = choose.choice(["arith.mulf %x0, %x0", "math.absf %x0", "math.exp %x0", "arith.negf %x0"])
    return fold(ops, "ab->a", [x], [x.shape[0]], f"%t = {term} : {x.element}")


def narrow_product(ops: Ops, choose: random.Random) -> Tensor:
    m, n, k = choose.choice([1, 5, 16]), choose.choice([3, 16]), choose.choice([64, 333, 1024])
    inputs = [ops.argument(m, k), ops.argument(k, n)]
    sums = fold(ops, "ac,cb->ab", inputs, [m, n], f"%t = arith.mulf %x0, %x1 : {ops.element}")
    return apply(ops, [sums], "%r = math.tanh %x0 : T") if choose.random() < 0.5 else sums


def cancelling_variance(ops: Ops, choose: random.Random) -> Tensor:
    rows, length = choose.choice([2, 5]), choose.choice([100, 1024, 3000])
    offset = ops.constant(choose.choice([1, 10, 100]), ops.element)
    x = apply(ops, [ops.argument(rows, length)], f"%r = arith.addf %x0, {offset} : T")
    count = ops.constant(length, ops.element)
    squares = fold(ops, "ab->a", [x], [rows], f"%t = arith.mulf %x0, %x0 : {x.element}")
    sums = fold(ops, "ab->a", [x], [rows], f"%t = arith.divf %x0, {count} : {x.element}")
    body = [f"%m = arith.divf %x0, {count} : T", "%q = arith.mulf %x1, %x1 : T"]
    return apply(ops, [squares, sums], *body, "%r = arith.subf %m, %q : T")


def softmax(ops: Ops, x: Tensor) -> Tensor:
    init = ops.empty(x.shape, x.element)
    text = f"linalg.softmax dimension({len(x.shape) - 1}) ins({listed([x])}) outs({listed([init])})"
    return ops.define(f"{text} -> RESULT", x.shape, x.element)


def narrow_softmax(ops: Ops, choose: random.Random) -> Tensor:
    return softmax(ops, ops.argument(choose.choice([2, 7]), choose.choice([33, 500, 1024])))


def activation(ops: Ops, choose: random.Random) -> Tensor:
    shape = choose.choice([3, 40]), choose.choice([17, 64])
    low, high, slope = (ops.constant(x, ops.element) for x in (-3, 6, choose.random()))
    body = [f"%a = arith.maximumf %x0, {low} : T", f"%b = arith.minimumf %a, {high} : T"]
    body += ["%p = arith.cmpf ogt, %b, %x1 : T", f"%l = arith.mulf %b, {slope} : T"]
    body += [f"%f = math.{choose.choice(['erf', 'tanh', 'exp', 'floor'])} %x1 : T"]
    body += ["%s = arith.select %p, %b, %l : T", "%r = arith.subf %s, %f : T"]
    return apply(ops, [ops.argument(*shape), ops.argument(*shape)], *body)


def masked_attention(ops: Ops, choose: random.Random) -> Tensor:
    shape = choose.choice([1, 2]), choose.choice([16, 19, 32]), choose.choice([16, 24])
    q, k, v = (ops.argument(*shape) for _ in range(3))
    square = (shape[0], shape[1], shape[1])
    scores = ops.named("batch_matmul", [q, ops.transpose(k, 0, 2, 1)], square)
    body = ["%i = linalg.index 1 : index", "%j = linalg.index 2 : index"]
    body += ["%keep = arith.cmpi ule, %j, %i : index"]
    body += [f"%r = arith.select %keep, %x0, {ops.constant(-1e9)} : f32"]
    weights = softmax(ops, ops.map(ops.scale(scores, shape[2] ** -0.5), *body))
    values = ops.named("batch_matmul", [ops.cast(weights, ops.element), v], shape)
    return ops.cast(values, ops.element)


def quantized(ops: Ops, choose: random.Random) -> Tensor:
    ops.element = choose.choice(["i16", "i32", "i64"])
    m, n, k = choose.choice([4, 19]), choose.choice([8, 33]), choose.choice([16, 70])
    inputs = [ops.argument(m, k), ops.argument(k, n)]
    sums = fold(ops, "ac,cb->ab", inputs, [m, n], f"%t = arith.muli %x0, %x1 : {ops.element}")
    body = ["%two = arith.constant 2 : T", "%seven = arith.constant 7 : T"]
    body += ["%top = arith.constant 1000 : T", "%s = arith.shrsi %x0, %two : T"]
    body += ["%d = arith.divsi %x1, %seven : T", "%c = arith.minsi %d, %top : T"]
    body += ["%p = arith.cmpi slt, %x1, %seven : T", "%u = arith.subi %s, %c : T"]
    body += ["%v = arith.xori %s, %c : T", "%r = arith.select %p, %u, %v : T"]
    return apply(ops, [sums, ops.argument(m, n)], *body)


def small_unet(ops: Ops, choose: random.Random) -> Tensor:
    return UNet(ops, width=4, side=4, levels=2, blocks=1, groups=2, heads=2).forward()


def transformer_layer(ops: Ops, tokens: int, width: int, heads: int) -> Tensor:
    def linear(x: Tensor, columns: int) -> Tensor:
        return ops.linear(x, ops.argument(x.shape[1], columns), ops.argument(columns))

    def norm(x: Tensor) -> Tensor:
        def mean(y: Tensor) -> Tensor:
            sums = ops.generic("ab->a", [y], ops.zeros([tokens]), "%r = arith.addf %x0, %x1 : f32")
            return ops.scale(sums, 1 / width)

        y = ops.cast(x, "f32")
        y = ops.combine("sub", y, mean(y), "a")
        body = [f"%v = arith.addf %x0, {ops.constant(1e-5)} : f32", "%r = math.rsqrt %v : f32"]
        y = ops.combine("mul", y, ops.map(mean(ops.combine("mul", y, y)), *body), "a")
        return ops.cast(ops.combine("mul", y, ops.argument(width), "b"), ops.element)

    def split(x: Tensor) -> Tensor:
        parts = ops.reshape(x, (tokens, heads, width // heads), [[0], [1, 2]])
        return ops.transpose(parts, 1, 0, 2)

    x = ops.argument(tokens, width)
    y = norm(x)
    y = ops.transpose(ops.attend(*(split(linear(y, width)) for _ in range(3))), 1, 0, 2)
    x = ops.add(x, linear(ops.reshape(y, x.shape, [[0], [1, 2]]), width))
    return ops.add(x, linear(ops.silu(linear(norm(x), 4 * width)), width))


FAMILIES: list[Callable[[Ops, random.Random], Tensor]] = [
    long_sum,
    narrow_product,
    cancelling_variance,
    narrow_softmax,
    activation,
    masked_attention,
    quantized,
]
SEEDS_A_UNET = 50


def make_program(seed: int) -> tuple[str, str, list[Any] | None]:
    """The family, the text, and valid inputs if not all are. Half are the kernels' random tests."""
    if seed % 2:
        case = generate(seed)
        return "random", case.program, case.make_inputs()
    choose = random.Random(seed)
    family = small_unet if seed % SEEDS_A_UNET == SEEDS_A_UNET - 2 else choose.choice(FAMILIES)
    ops = Ops(choose.choice(["f32", "f16", "bf16"]))
    text = ops.function(family(ops, choose))
    return f"{family.__name__} {ops.element}", text, None


def make_large_layer() -> str:
    """An f16 transformer layer, 768 wide, with 512 tokens and 12 heads."""
    ops = Ops("f16")
    return str(ops.function(transformer_layer(ops, 512, 768, 12)))

"""Prints a UNet like that of a diffusion model, in linalg on tensors. The weights are arguments.

python3 examples/unet.py > unet.mlir
"""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass

LOOPS = "abcdefgh"


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str

    @property
    def type(self) -> str:
        return f"tensor<{'x'.join([*map(str, self.shape), self.element])}>"

    @property
    def loops(self) -> str:
        return LOOPS[: len(self.shape)]


def listed(tensors: Sequence[Tensor]) -> str:
    return f"{', '.join(x.name for x in tensors)} : {', '.join(x.type for x in tensors)}"


class Ops:
    """Writes one op for each call, as an exporter would. Sums are in f32."""

    def __init__(self, element: str) -> None:
        self.element = element
        self.arguments: list[Tensor] = []
        self.lines: list[str] = []

    def argument(self, *shape: int, scale: float = 1.0) -> Tensor:
        """`scale` is the size of values that keeps the activations near 1."""
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape, self.element))
        return self.arguments[-1]

    def define(self, text: str, shape: Sequence[int], element: str) -> Tensor:
        """`text` has RESULT for the type of the result."""
        result = Tensor(f"%{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{result.name} = {text.replace('RESULT', result.type)}")
        return result

    def constant(self, value: float, element: str = "f32") -> str:
        return self.define(f"arith.constant {value:.8e} : {element}", (), element).name

    def empty(self, shape: Sequence[int], element: str) -> Tensor:
        return self.define("tensor.empty() : RESULT", shape, element)

    def named(self, op: str, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
        text = f"linalg.{op} ins({listed(inputs)}) outs({listed([self.zeros(shape)])}) -> RESULT"
        return self.define(text, shape, "f32")

    def zeros(self, shape: Sequence[int]) -> Tensor:
        zero, empty = self.constant(0), self.empty(shape, "f32")
        text = f"linalg.fill ins({zero} : f32) outs({listed([empty])}) -> RESULT"
        return self.define(text, shape, "f32")

    def generic(self, spec: str, inputs: Sequence[Tensor], init: Tensor, *body: str) -> Tensor:
        """`spec` is as for einsum. The body reads %x0, %x1, ... and defines %r."""
        operands = spec.replace("->", ",").split(",")[0 if inputs else 1 :]
        loops = sorted(set("".join(operands)))
        maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(x)})>" for x in operands]
        kinds = ['"parallel"' if loop in operands[-1] else '"reduction"' for loop in loops]
        arguments = [f"%x{i}: {x.element}" for i, x in enumerate([*inputs, init])]
        lines = [
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], "
            f"iterator_types = [{', '.join(kinds)}]}} "
            f"{f'ins({listed(inputs)}) ' if inputs else ''}outs({listed([init])}) {{",
            f"^bb0({', '.join(arguments)}):",
            *(f"  {line}" for line in body),
            f"  linalg.yield %r : {init.element}",
            "} -> RESULT",
        ]
        return self.define("\n  ".join(lines), init.shape, init.element)

    def cast(self, x: Tensor, element: str) -> Tensor:
        if x.element == element:
            return x
        op = "extf" if element == "f32" else "truncf"
        return self.define(f"arith.{op} {listed([x])} to RESULT", x.shape, element)

    def combine(self, op: str, x: Tensor, y: Tensor, loops: str | None = None) -> Tensor:
        """`y` is broadcast along the loops of `x` that are not in `loops`."""
        spec = f"{x.loops},{x.loops if loops is None else loops}->{x.loops}"
        inputs, init = [x, self.cast(y, x.element)], self.empty(x.shape, x.element)
        return self.generic(spec, inputs, init, f"%r = arith.{op}f %x0, %x1 : {x.element}")

    def map(self, x: Tensor, *body: str) -> Tensor:
        init = self.empty(x.shape, "f32")
        return self.generic(f"{x.loops}->{x.loops}", [self.cast(x, "f32")], init, *body)

    def reshape(self, x: Tensor, shape: Sequence[int], groups: list[list[int]]) -> Tensor:
        if len(shape) < len(x.shape):
            text = f"tensor.collapse_shape {x.name} {groups} : {x.type} into RESULT"
        else:
            sizes = f"output_shape {list(shape)}"
            text = f"tensor.expand_shape {x.name} {groups} {sizes} : {x.type} into RESULT"
        return self.define(text, shape, x.element)

    def transpose(self, x: Tensor, *order: int) -> Tensor:
        init = self.empty([x.shape[axis] for axis in order], x.element)
        text = f"linalg.transpose ins({listed([x])}) outs({listed([init])})"
        return self.define(f"{text} permutation = {list(order)}", init.shape, x.element)

    def add(self, x: Tensor, y: Tensor, loops: str | None = None) -> Tensor:
        return self.combine("add", x, y, loops)

    def scale(self, x: Tensor, factor: float) -> Tensor:
        return self.map(x, f"%r = arith.mulf %x0, {self.constant(factor)} : f32")

    def silu(self, x: Tensor) -> Tensor:
        body = ["%n = arith.negf %x0 : f32", "%e = math.exp %n : f32"]
        body += [f"%d = arith.addf %e, {self.constant(1)} : f32", "%r = arith.divf %x0, %d : f32"]
        return self.cast(self.map(x, *body), self.element)

    def conv(self, x: Tensor, weights: Tensor, bias: Tensor, stride: int) -> Tensor:
        batch, channels, side, _ = x.shape
        if border := weights.shape[-1] // 2:
            zero, sides = self.constant(0, x.element), [0, 0, border, border]
            x = self.define(
                f"tensor.pad {x.name} low{sides} high{sides} {{\n"
                "  ^bb0(%n: index, %c: index, %h: index, %w: index):\n"
                f"    tensor.yield {zero} : {x.element}\n  }} : {x.type} to RESULT",
                (batch, channels, side + 2 * border, side + 2 * border),
                x.element,
            )
        op = f"conv_2d_nchw_fchw {{strides = dense<{stride}> : vector<2xi64>}}"
        sums = self.named(op, [x, weights], (batch, bias.shape[0], side // stride, side // stride))
        return self.cast(self.add(sums, bias, "b"), self.element)

    def linear(self, x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        sums = self.named("matmul", [x, weights], (x.shape[0], bias.shape[0]))
        return self.cast(self.add(sums, bias, "b"), self.element)

    def group_norm(self, x: Tensor, groups: int, gain: Tensor, bias: Tensor) -> Tensor:
        def mean(y: Tensor) -> Tensor:
            init = self.zeros(y.shape[:2])
            sums = self.generic("abcde->ab", [y], init, "%r = arith.addf %x0, %x1 : f32")
            return self.scale(sums, 1 / math.prod(y.shape[2:]))

        batch, channels, *sides = x.shape
        split = [[0], [1, 2], [3], [4]]
        y = self.reshape(self.cast(x, "f32"), (batch, groups, channels // groups, *sides), split)
        y = self.combine("sub", y, mean(y), "ab")
        variance, epsilon = mean(self.combine("mul", y, y)), self.constant(1e-5)
        body = [f"%v = arith.addf %x0, {epsilon} : f32", "%r = math.rsqrt %v : f32"]
        y = self.reshape(self.combine("mul", y, self.map(variance, *body), "ab"), x.shape, split)
        return self.cast(self.add(self.combine("mul", y, gain, "b"), bias, "b"), self.element)

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        heads, length, depth = q.shape
        scores = self.named(
            "batch_matmul", [q, self.transpose(k, 0, 2, 1)], (heads, length, length)
        )
        scores, init = self.scale(scores, depth**-0.5), self.empty(scores.shape, "f32")
        text = f"linalg.softmax dimension(2) ins({listed([scores])}) outs({listed([init])})"
        weights = self.cast(self.define(f"{text} -> RESULT", scores.shape, "f32"), self.element)
        return self.cast(self.named("batch_matmul", [weights, v], q.shape), self.element)

    def upsample(self, x: Tensor) -> Tensor:
        batch, channels, side, _ = x.shape
        half = "affine.apply affine_map<(i) -> (i floordiv 2)>"
        return self.generic(
            "->abcd",
            [],
            self.empty((batch, channels, 2 * side, 2 * side), x.element),
            *(f"%i{loop} = linalg.index {loop} : index" for loop in range(4)),
            *(f"%half{loop} = {half}(%i{loop})" for loop in (2, 3)),
            f"%r = tensor.extract {x.name}[%i0, %i1, %half2, %half3] : {x.type}",
        )

    def concat(self, x: Tensor, y: Tensor) -> Tensor:
        text = f"tensor.concat dim(1) {x.name}, {y.name} : ({x.type}, {y.type}) -> RESULT"
        return self.define(text, (x.shape[0], x.shape[1] + y.shape[1], *x.shape[2:]), x.element)

    def function(self, result: Tensor) -> str:
        signature = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        lines = [f"func.func @forward({signature}) -> {result.type} {{", *self.lines]
        return "\n  ".join([*lines, f"return {listed([result])}"]) + "\n}\n"


@dataclass
class UNet:
    ops: Ops
    width: int
    side: int
    levels: int
    blocks: int
    groups: int
    heads: int

    def conv(self, x: Tensor, channels: int, window: int = 3, stride: int = 1) -> Tensor:
        patch = (x.shape[1], window, window)
        weights = self.ops.argument(channels, *patch, scale=math.prod(patch) ** -0.5)
        return self.ops.conv(x, weights, self.ops.argument(channels), stride)

    def linear(self, x: Tensor, channels: int) -> Tensor:
        weights = self.ops.argument(x.shape[1], channels, scale=x.shape[1] ** -0.5)
        return self.ops.linear(x, weights, self.ops.argument(channels))

    def norm(self, x: Tensor) -> Tensor:
        gain, bias = self.ops.argument(x.shape[1]), self.ops.argument(x.shape[1])
        return self.ops.group_norm(x, self.groups, gain, bias)

    def residual(self, x: Tensor, time: Tensor, channels: int) -> Tensor:
        ops = self.ops
        y = ops.add(self.conv(ops.silu(self.norm(x)), channels), self.linear(time, channels), "ab")
        y = self.conv(ops.silu(self.norm(y)), channels)
        return ops.add(y, x if x.shape[1] == channels else self.conv(x, channels, window=1))

    def attention(self, x: Tensor) -> Tensor:
        ops = self.ops
        batch, channels, side, _ = x.shape
        length, depth = side * side, channels // self.heads
        flat, by_head, by_pixel = (batch * length, channels), [[0, 1], [2, 3]], [[0, 1, 2], [3]]
        tokens = ops.reshape(ops.transpose(self.norm(x), 0, 2, 3, 1), flat, by_pixel)

        def project() -> Tensor:
            y = self.linear(tokens, channels)
            y = ops.transpose(
                ops.reshape(y, (batch, length, self.heads, depth), by_head), 0, 2, 1, 3
            )
            return ops.reshape(y, (batch * self.heads, length, depth), [[0, 1], [2], [3]])

        y = ops.attend(project(), project(), project())
        y = ops.reshape(y, (batch, self.heads, length, depth), [[0, 1], [2], [3]])
        y = self.linear(ops.reshape(ops.transpose(y, 0, 2, 1, 3), flat, by_head), channels)
        y = ops.reshape(y, (batch, side, side, channels), by_pixel)
        return ops.add(x, ops.transpose(y, 0, 3, 1, 2))

    def forward(self) -> Tensor:
        ops = self.ops
        x, time = ops.argument(2, 4, self.side, self.side), ops.argument(2, self.width)
        time = ops.silu(self.linear(ops.silu(self.linear(time, 4 * self.width)), 4 * self.width))
        widths = [self.width << min(level, 2) for level in range(self.levels)]

        def block(x: Tensor, level: int) -> Tensor:
            x = self.residual(x, time, widths[level])
            return self.attention(x) if level > 0 else x

        skips = [x := self.conv(x, self.width)]
        for level in range(self.levels):
            if level > 0:
                skips.append(x := self.conv(x, x.shape[1], stride=2))
            for _ in range(self.blocks):
                skips.append(x := block(x, level))
        x = self.residual(block(x, self.levels - 1), time, widths[-1])
        for level in reversed(range(self.levels)):
            for _ in range(self.blocks + 1):
                x = block(ops.concat(x, skips.pop()), level)
            if level > 0:
                x = self.conv(ops.upsample(x), x.shape[1])
        return self.conv(ops.silu(self.norm(x)), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = {
        "width": (320, "channels of the first level"),
        "side": (64, "height and width of the image"),
        "levels": (3, "number of resolutions"),
        "blocks": (1, "residual blocks on the way down, for each level"),
        "groups": (32, "groups of a group norm"),
        "heads": (8, "heads of attention"),
    }
    for name, (default, meaning) in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"{meaning} ({default})")
    parser.add_argument("--element", choices=["f16", "bf16", "f32"], default="f16")
    options = vars(parser.parse_args())
    net = UNet(Ops(options.pop("element")), **options)
    if min(options.values()) < 1 or net.width % net.groups or net.width % net.heads:
        parser.error("sizes must be positive, and the width a multiple of the groups and the heads")
    if net.side % (1 << (net.levels - 1)):
        parser.error("each level after the first must be able to halve the side")
    print(net.ops.function(net.forward()), end="")


if __name__ == "__main__":
    main()

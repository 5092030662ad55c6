"""Triton kernels for the workloads of bench/workloads.py. Each tunes itself on its first call."""

from functools import partial

import torch
import triton
import triton.language as tl
from torch import Tensor

# Candidates are timed as the benchmark times the winner: by graph replay.
autotune = partial(triton.autotune, do_bench=partial(triton.testing.do_bench_cudagraph, rep=2))
TILES = [
    triton.Config({"ROWS": m, "COLUMNS": n, "DEPTH": k}, num_warps=warps, num_stages=stages)
    for m, n, k, warps, stages in [
        (128, 256, 64, 8, 3),
        (128, 128, 32, 8, 4),
        (128, 64, 64, 4, 4),
        (64, 64, 16, 4, 4),
        (16, 32, 128, 4, 4),
    ]
]


def fitting(configs: list[triton.Config], args: dict[str, Tensor], **_: object) -> list[object]:
    """The deep and wide tiles would spill in f32."""
    is_wide = args["a"].dtype == torch.float32
    return [c for c in configs if not is_wide or c.kwargs["ROWS"] * c.kwargs["DEPTH"] <= 4096]


@autotune(TILES, key=["m", "n", "k"], prune_configs_by={"early_config_prune": fitting})
@triton.jit
def matmul_kernel(
    a: tl.tensor,
    b: tl.tensor,
    first: tl.tensor,
    second: tl.tensor,
    c: tl.tensor,
    m: int,
    n: int,
    k: int,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    down, across = tl.cdiv(m, ROWS), tl.cdiv(n, COLUMNS)
    tile, batch = tl.program_id(0), tl.program_id(1)
    row, column = tl.swizzle2d(tile // across, tile % across, down, across, 8)
    i = (row * ROWS + tl.arange(0, ROWS))[:, None]
    j = (column * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    step = tl.arange(0, DEPTH)
    left = a + batch * m * k + i * k + step[None, :]
    right = b + batch * k * n + step[:, None] * n + j
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for done in range(0, k, DEPTH):
        x = tl.load(left + done, (i < m) & (step[None, :] < k - done), 0.0)
        y = tl.load(right + done * n, (j < n) & (step[:, None] < k - done), 0.0)
        sums = tl.dot(x, y, sums, input_precision="ieee")
    inside = (i < m) & (j < n)
    if first is not None:
        sums = sums + tl.load(first + i * n + j, inside) + tl.load(second + i * n + j, inside)
    tl.store(c + batch * m * n + i * n + j, sums, inside)


def matmul(
    a: Tensor, b: Tensor, first: Tensor | None = None, second: Tensor | None = None
) -> list[Tensor]:
    (m, k), n = a.shape[-2:], b.shape[-1]
    c = a.new_empty((*a.shape[:-1], n), dtype=torch.float32)

    def grid(tile: dict[str, int]) -> tuple[int, int]:
        return triton.cdiv(m, tile["ROWS"]) * triton.cdiv(n, tile["COLUMNS"]), c.numel() // (m * n)

    matmul_kernel[grid](a, b, first, second, c, m, n, k)
    return [c]


@autotune(TILES[:4], key=["pixels", "side", "channels", "filters"])
@triton.jit
def convolution_kernel(
    image: tl.tensor,
    weights: tl.tensor,
    bias: tl.tensor,
    result: tl.tensor,
    planes: tl.tensor,
    pixels: int,
    side: int,
    stride: int,
    channels: int,
    filters: int,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """3x3 with a padding of 1, as a product of pixels and filters."""
    out = tl.cdiv(side, stride)
    pixel = (tl.program_id(1) * ROWS + tl.arange(0, ROWS))[:, None]
    f = (tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    number, top, left = pixel // (out * out), pixel // out % out * stride, pixel % out * stride
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    steps = tl.cdiv(channels, DEPTH)
    for step in range(9 * steps):
        tap, c = step // steps, step % steps * DEPTH + tl.arange(0, DEPTH)
        y, x = top + tap // 3 - 1, left + tap % 3 - 1
        seen = (pixel < pixels) & (y >= 0) & (y < side) & (x >= 0) & (x < side)
        start = image + ((number * side + y) * side + x) * channels
        window = tl.load(start + c[None, :], seen & (c[None, :] < channels), 0.0)
        taps = weights + (f * 9 + tap) * channels + c[:, None]
        sums = tl.dot(window, tl.load(taps, (f < filters) & (c[:, None] < channels), 0.0), sums)
    inside, rounded = (pixel < pixels) & (f < filters), sums.to(tl.float16)
    tl.store(result + pixel * filters + f, rounded, inside)
    if bias is not None:
        place = (number * filters + f) * out * out + pixel % (out * out)
        tl.store(planes + place, rounded + tl.load(bias + f, f < filters), inside)


def convolution(
    image: Tensor, weights: Tensor, bias: Tensor | None = None, stride: int = 1
) -> list[Tensor]:
    (images, side, _, channels), filters = image.shape, weights.shape[0]
    out = triton.cdiv(side, stride)
    pixels = images * out * out
    result = image.new_empty((images, out, out, filters))
    planes = None if bias is None else image.new_empty((images, filters, out, out))

    def grid(tile: dict[str, int]) -> tuple[int, int]:
        return triton.cdiv(filters, tile["COLUMNS"]), triton.cdiv(pixels, tile["ROWS"])

    convolution_kernel[grid](
        image, weights, bias, result, planes, pixels, side, stride, channels, filters
    )
    return [result] if planes is None else [result, planes]


@triton.jit
def argmax_kernel(
    x: tl.tensor, places: tl.tensor, rows: int, columns: int, ROWS: tl.constexpr
) -> None:
    i = tl.arange(0, ROWS)
    keys = tl.load(x + i * columns + tl.program_id(0), i < rows, float("-inf"))
    tl.store(places + tl.program_id(0), tl.argmax(keys, 0))


def argmax(x: Tensor) -> list[Tensor]:
    rows, columns = x.shape
    places = x.new_empty(columns, dtype=torch.int64)
    argmax_kernel[(columns,)](x, places, rows, columns, triton.next_power_of_2(rows), num_warps=8)
    return [places]


@autotune([triton.Config({}, num_warps=warps) for warps in (4, 8, 16)], key=["columns"])
@triton.jit
def softmax_kernel(x: tl.tensor, y: tl.tensor, columns: int, COLUMNS: tl.constexpr) -> None:
    j = tl.arange(0, COLUMNS)
    row = tl.load(x + tl.program_id(0) * columns + j, j < columns, float("-inf"))
    powers = tl.exp(row - tl.max(row, 0))
    tl.store(y + tl.program_id(0) * columns + j, powers / tl.sum(powers, 0), j < columns)


def softmax(x: Tensor) -> list[Tensor]:
    y = torch.empty_like(x)
    softmax_kernel[(x.shape[0],)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return [y]

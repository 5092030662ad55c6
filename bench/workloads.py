"""The kernels that bench/kernels.py times: each as MLIR, and as its peer computes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

Shape = tuple[int, ...]


@dataclass
class Workload:
    name: str
    program: str
    # The shape and the element type of each input.
    inputs: list[tuple[Shape, str]]
    # Gives one tensor for each result, laid out as the program's.
    peer: Callable[..., Sequence["Tensor"]]
    tolerance: float = 1e-2


def tensor(shape: Shape, element: str) -> str:
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


def zeros(name: str, shape: Shape, element: str) -> str:
    return f"{name} = arith.constant dense<0.0> : {tensor(shape, element)}"


def function(inputs: list[tuple[Shape, str]], body: str, results: dict[str, str]) -> str:
    arguments = ", ".join(f"%x{i}: {tensor(*spec)}" for i, spec in enumerate(inputs))
    types = ", ".join(results.values())
    return f"""func.func @main({arguments}) -> ({types}) {{
    {body}
    return {", ".join(results)} : {types}\n}}"""


def named_op(op: str, inputs: list[tuple[Shape, str]], shape: Shape, element: str) -> str:
    """`op` of the first two inputs, from zeros into %r."""
    result = tensor(shape, element)
    return f"""{zeros("%zero", shape, element)}
    %r = linalg.{op} ins(%x0, %x1 : {tensor(*inputs[0])}, {tensor(*inputs[1])})
        outs(%zero : {result}) -> {result}"""


def matmul(m: int, n: int, k: int, element: str, batch: Shape = ()) -> Workload:
    """Sums and results are f32."""

    def peer(a: "Tensor", b: "Tensor") -> Sequence["Tensor"]:
        import torch

        product = torch.bmm if batch else torch.mm
        return [product(a, b) if element == "f32" else product(a, b, out_dtype=torch.float32)]

    inputs = [((*batch, m, k), element), ((*batch, k, n), element)]
    op = "batch_matmul" if batch else "matmul"
    body = named_op(op, inputs, (*batch, m, n), "f32")
    name = f"{op}_{'x'.join(map(str, (*batch, m, n, k)))}_{element}"
    return Workload(
        name, function(inputs, body, {"%r": tensor((*batch, m, n), "f32")}), inputs, peer
    )


def convolution(images: int, side: int, channels: int, filters: int) -> Workload:
    """3x3 in f16, channels last, of an input that has its padding."""

    def peer(x: "Tensor", w: "Tensor") -> Sequence["Tensor"]:
        import torch

        y = torch.nn.functional.conv2d(x.permute(0, 3, 1, 2), w.permute(0, 3, 1, 2))
        return [y.permute(0, 2, 3, 1)]

    inputs: list[tuple[Shape, str]] = [
        ((images, side + 2, side + 2, channels), "f16"),
        ((filters, 3, 3, channels), "f16"),
    ]
    shape = (images, side, side, filters)
    program = function(
        inputs, named_op("conv_2d_nhwc_fhwc", inputs, shape, "f16"), {"%r": tensor(shape, "f16")}
    )
    return Workload(
        f"conv_{images}x{side}x{side}x{channels}_to_{filters}_f16", program, inputs, peer, 0.2
    )


def biased_batch_matmul(batch: int, side: int, k: int) -> Workload:
    def peer(a: "Tensor", b: "Tensor", first: "Tensor", second: "Tensor") -> Sequence["Tensor"]:
        return [a @ b + first + second]

    shapes = [(batch, side, k), (batch, k, side), (side, side), (side, side)]
    inputs: list[tuple[Shape, str]] = [(shape, "f32") for shape in shapes]
    result, bias = tensor((batch, side, side), "f32"), tensor((side, side), "f32")
    whole, each = "affine_map<(b, i, j) -> (b, i, j)>", "affine_map<(b, i, j) -> (i, j)>"
    body = f"""{named_op("batch_matmul", inputs, (batch, side, side), "f32")}
    %y = linalg.generic {{indexing_maps = [{whole}, {each}, {each}, {whole}],
        iterator_types = ["parallel", "parallel", "parallel"]}}
        ins(%r, %x2, %x3 : {result}, {bias}, {bias}) outs(%zero : {result}) {{
    ^bb0(%p: f32, %first: f32, %second: f32, %unused: f32):
      %s = arith.addf %p, %first : f32
      %t = arith.addf %s, %second : f32
      linalg.yield %t : f32
    }} -> {result}"""
    name = f"batch_matmul_{batch}x{side}x{side}x{k}_f32_with_two_adds"
    return Workload(name, function(inputs, body, {"%y": result}), inputs, peer)


def argmax(rows: int, columns: int) -> Workload:
    """Down each column."""
    inputs: list[tuple[Shape, str]] = [((rows, columns), "f32")]
    keys, places = tensor((columns,), "f32"), tensor((columns,), "i64")
    each = "affine_map<(j, i) -> (j)>"
    body = f"""%least = arith.constant dense<0xFF800000> : {keys}
    %first = arith.constant dense<0> : {places}
    %r:2 = linalg.generic {{indexing_maps = [affine_map<(j, i) -> (i, j)>, {each}, {each}],
        iterator_types = ["parallel", "reduction"]}}
        ins(%x0 : {tensor(*inputs[0])}) outs(%least, %first : {keys}, {places}) {{
    ^bb0(%x: f32, %best: f32, %where: i64):
      %i = linalg.index 1 : index
      %here = arith.index_cast %i : index to i64
      %wins = arith.cmpf ogt, %x, %best : f32
      %key = arith.select %wins, %x, %best : f32
      %place = arith.select %wins, %here, %where : i64
      linalg.yield %key, %place : f32, i64
    }} -> ({keys}, {places})"""
    program = function(inputs, body, {"%r#1": places})
    return Workload(f"argmax_{rows}x{columns}", program, inputs, lambda x: [x.argmax(0)], 0)


def softmax(rows: int, columns: int) -> Workload:
    inputs: list[tuple[Shape, str]] = [((rows, columns), "f32")]
    type = tensor(*inputs[0])
    body = f"""%empty = tensor.empty() : {type}
    %r = linalg.softmax dimension(1) ins(%x0 : {type}) outs(%empty : {type}) -> {type}"""
    program = function(inputs, body, {"%r": type})
    return Workload(
        f"softmax_{rows}x{columns}_f32", program, inputs, lambda x: [x.softmax(1)], 1e-6
    )


WORKLOADS = [
    matmul(4096, 4096, 4096, "f16"),
    matmul(8192, 8192, 8192, "f16"),
    matmul(4096, 4096, 4096, "bf16"),
    matmul(4095, 4097, 4096, "f16"),
    matmul(1024, 1024, 1024, "f16"),
    matmul(4096, 4096, 4096, "f32"),
    matmul(80, 1280, 1280, "f16"),
    matmul(2, 1280, 320, "f16"),
    matmul(640, 1024, 320, "f16", batch=(2,)),
    convolution(2, 64, 320, 320),
    biased_batch_matmul(12, 77, 64),
    argmax(2304, 17),
    softmax(16384, 4096),
]

"""The kernels that bench/kernels.py times: each as MLIR, and as its peer computes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
    # PyTorch's way. Gives one tensor for each result, in the shape of the program's.
    peer: Callable[..., Sequence["Tensor"]]
    # The function of triton_peers.py that does the same, and its further arguments.
    triton: str
    tolerance: float = 1e-2
    triton_options: dict[str, int] = field(default_factory=dict)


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
        name, function(inputs, body, {"%r": tensor((*batch, m, n), "f32")}), inputs, peer, "matmul"
    )


def convolve(x: "Tensor", w: "Tensor", stride: int = 1) -> "Tensor":
    import torch

    return torch.nn.functional.conv2d(x.permute(0, 3, 1, 2), w.permute(0, 3, 1, 2), None, stride, 1)


def convolution(images: int, side: int, channels: int, filters: int, stride: int = 1) -> Workload:
    """3x3 in f16, channels last, with a padding of 1."""
    inputs: list[tuple[Shape, str]] = [
        ((images, side, side, channels), "f16"),
        ((filters, 3, 3, channels), "f16"),
    ]
    result = tensor((images, -(-side // stride), -(-side // stride), filters), "f16")
    name = f"conv_{images}x{side}x{side}x{channels}_to_{filters}_f16"
    return Workload(
        name + f"_stride_{stride}" * (stride > 1),
        function(inputs, padded_convolution(inputs, result, stride), {"%r": result}),
        inputs,
        lambda x, w: [convolve(x, w, stride).permute(0, 2, 3, 1)],
        "convolution",
        0.3,
        {"stride": stride},
    )


def padded_convolution(inputs: list[tuple[Shape, str]], result: str, stride: int) -> str:
    images, side, _, channels = inputs[0][0]
    padded = tensor((images, side + 2, side + 2, channels), "f16")
    return f"""%nothing = arith.constant 0.0 : f16
    %padded = tensor.pad %x0 low[0, 1, 1, 0] high[0, 1, 1, 0] {{
    ^bb0(%n: index, %h: index, %w: index, %c: index):
      tensor.yield %nothing : f16
    }} : {tensor(*inputs[0])} to {padded}
    %zero = arith.constant dense<0.0> : {result}
    %r = linalg.conv_2d_nhwc_fhwc {{strides = dense<{stride}> : tensor<2xi64>}}
        ins(%padded, %x1 : {padded}, {tensor(*inputs[1])}) outs(%zero : {result}) -> {result}"""


def convolution_and_add(images: int, side: int, channels: int, filters: int) -> Workload:
    """Returns the convolution with channels last, and with a bias and channels first."""

    def peer(x: "Tensor", w: "Tensor", bias: "Tensor") -> Sequence["Tensor"]:
        # PyTorch is let off the transposition: its sum keeps the channels last in memory.
        y = convolve(x, w)
        return [y.permute(0, 2, 3, 1), y + bias[:, None, None]]

    shapes = [(images, side, side, channels), (filters, 3, 3, channels), (filters,)]
    inputs: list[tuple[Shape, str]] = [(shape, "f16") for shape in shapes]
    last = tensor((images, side, side, filters), "f16")
    first = tensor((images, filters, side, side), "f16")
    maps = [f"affine_map<(n, f, h, w) -> ({dims})>" for dims in ("n, h, w, f", "f", "n, f, h, w")]
    body = f"""{padded_convolution(inputs, last, 1)}
    %empty = tensor.empty() : {first}
    %y = linalg.generic {{indexing_maps = [{", ".join(maps)}],
        iterator_types = ["parallel", "parallel", "parallel", "parallel"]}}
        ins(%r, %x2 : {last}, {tensor(*inputs[2])}) outs(%empty : {first}) {{
    ^bb0(%p: f16, %bias: f16, %unused: f16):
      %s = arith.addf %p, %bias : f16
      linalg.yield %s : f16
    }} -> {first}"""
    name = f"conv_{images}x{side}x{side}x{channels}_to_{filters}_f16_reshape_add"
    program = function(inputs, body, {"%r": last, "%y": first})
    return Workload(name, program, inputs, peer, "convolution", 0.1)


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
    return Workload(name, function(inputs, body, {"%y": result}), inputs, peer, "matmul")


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
    return Workload(
        f"argmax_{rows}x{columns}", program, inputs, lambda x: [x.argmax(0)], "argmax", 0
    )


def softmax(rows: int, columns: int) -> Workload:
    inputs: list[tuple[Shape, str]] = [((rows, columns), "f32")]
    type = tensor(*inputs[0])
    body = f"""%empty = tensor.empty() : {type}
    %r = linalg.softmax dimension(1) ins(%x0 : {type}) outs(%empty : {type}) -> {type}"""
    program = function(inputs, body, {"%r": type})
    return Workload(
        f"softmax_{rows}x{columns}_f32", program, inputs, lambda x: [x.softmax(1)], "softmax", 1e-6
    )


def total(rows: int, columns: int, axis: int) -> Workload:
    inputs: list[tuple[Shape, str]] = [((rows, columns), "f32")]
    shape = ((rows, columns)[1 - axis],)
    body = f"""{zeros("%zero", shape, "f32")}
    %r = linalg.reduce {{ arith.addf }} ins(%x0 : {tensor(*inputs[0])})
        outs(%zero : {tensor(shape, "f32")}) dimensions = [{axis}]"""
    program = function(inputs, body, {"%r": tensor(shape, "f32")})
    name = f"sum_{rows}x{columns}_along_{axis}_f32"
    return Workload(name, program, inputs, lambda x: [x.sum(axis)], "", 0.05)


SUITE = [
    matmul(4096, 4096, 4096, "f16"),
    matmul(8192, 8192, 8192, "f16"),
    matmul(4096, 4096, 4096, "f32"),
    matmul(80, 1280, 1280, "f16"),
    matmul(2, 1280, 320, "f16"),
    matmul(640, 1024, 320, "f16", batch=(2,)),
    convolution(2, 64, 320, 320),
    biased_batch_matmul(12, 77, 64),
    convolution_and_add(2, 128, 4, 320),
    argmax(2304, 17),
    softmax(16384, 4096),
]
# The rules must hold around the suite's shapes too.
NEIGHBOURS = [
    matmul(4096, 4096, 4096, "bf16"),
    matmul(3072, 5120, 2048, "f16"),
    matmul(4000, 4000, 4000, "f16"),
    matmul(4095, 4097, 4096, "f16"),
    matmul(2048, 2048, 2048, "f16"),
    matmul(1024, 1024, 1024, "f16"),
    matmul(3000, 3000, 3000, "f32"),
    matmul(2048, 2048, 2048, "f32"),
    matmul(77, 768, 768, "f16"),
    matmul(128, 1280, 2560, "f16"),
    matmul(64, 1280, 5120, "f16"),
    matmul(16, 4096, 4096, "f16"),
    matmul(1, 1024, 512, "f16"),
    matmul(128, 128, 32768, "f16"),
    matmul(512, 768, 256, "f16", batch=(4,)),
    matmul(1280, 256, 640, "f16", batch=(2,)),
    convolution(2, 32, 640, 640),
    convolution(2, 16, 1280, 1280),
    convolution(2, 8, 1280, 1280),
    convolution(1, 96, 256, 256),
    convolution(8, 56, 128, 128),
    convolution(2, 64, 320, 320, stride=2),
    biased_batch_matmul(16, 100, 80),
    convolution_and_add(1, 96, 8, 256),
    convolution_and_add(2, 112, 3, 64),
    argmax(4000, 33),
    softmax(8192, 5000),
    softmax(131072, 256),
    softmax(2048, 32000),
    softmax(256, 131072),
    total(4, 1 << 23, 1),
    total(262144, 128, 0),
]
GROUPS = {"suite": SUITE, "neighbours": NEIGHBOURS}

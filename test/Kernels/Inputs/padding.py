"""Convolutions whose kernel pads the image as it loads."""

import numpy as np
from case import Case, empty, filled, function, generic, shaped

NEGATE = "%v = arith.negf %x0 : f16\n linalg.yield %v : f16"


def padded(image, low, high, options="", stride=1, source="argument", value=0.0, kernels=1):
    """A 3x3 convolution. `low` and `high` are the widths of the border for height and width."""
    low, high = [0, *low, 0], [0, *high, 0]
    whole = np.add(image, low) + high
    height, width = (whole[1:3] - 3) // stride + 1
    x, p = shaped(image, "f16"), shaped(whole, "f16")
    w, y = shaped((3, 3, image[3], 24), "f16"), shaped((image[0], height, width, 24), "f32")
    given, body, prepare = x, "", np.asarray
    if source == "computed":
        negation = generic("n h w c -> n h w c", {"%x": x}, {"%e": x}, NEGATE)
        body, prepare = f"{empty('%e', x)} %s = {negation}", np.negative
    if source == "slice":
        given = shaped((*image[:3], 2 * image[3]), "f16")
        body = f"""%s = tensor.extract_slice %x[0, 0, 0, 1] {list(image)} [1, 1, 1, 2]
            : tensor<{given}> to tensor<{x}>"""

        def prepare(array):
            return array[..., 1::2]

    body += f"""
    %p = tensor.pad {"%s" if body else "%x"} low{low} high{high} {{
    ^bb0(%n: index, %i: index, %j: index, %c: index):
      %value = arith.constant {value} : f16
      tensor.yield %value : f16
    }} : tensor<{x}> to tensor<{p}>
    {filled("%y", y)}
    %r = linalg.conv_2d_nhwc_hwcf {{strides = dense<{stride}> : tensor<2xi64>}}
        ins(%p, %w : tensor<{p}>, tensor<{w}>) outs(%y : tensor<{y}>) -> tensor<{y}>"""

    def reference(array, weights):
        array = np.pad(prepare(array), list(zip(low, high, strict=True)), constant_values=value)
        return sum(
            array[:, i::stride, j::stride][:, :height, :width] @ weights[i, j]
            for i, j in np.ndindex(3, 3)
        )

    words = [x, *low[1:3], *high[1:3], stride, source, value, *options.split()]
    name = "_".join(["padded", *map(str, words)]).translate(str.maketrans(",=.", "___"))
    program = function({"%x": given, "%w": w}, body, {"%r": y})
    return Case(name, program, [given, w], reference, None, options, kernels=kernels)


WARPGROUPS = "tile=1,8,8,64,1,1,64 threads=128"
CASES = [
    # Masked loads: wide, ragged along the channels, and of single elements.
    padded((2, 8, 8, 32), (1, 1), (1, 1)),
    padded((1, 9, 7, 40), (2, 0), (0, 3), stride=2),
    padded((2, 5, 6, 17), (1, 1), (1, 1)),
    padded((1, 5, 6, 16), (1, 2), (1, 0), "kind=general"),
    padded((1, 5, 6, 16), (1, 2), (1, 0), "kind=register_tiled"),
    padded((1, 6, 6, 64), (1, 1), (1, 1), "split=2", kernels=2),
    # The copy engine, which starts before the image. A whole tile may lie in the border.
    padded((2, 8, 8, 64), (1, 1), (1, 1), WARPGROUPS),
    padded((1, 13, 11, 72), (1, 2), (0, 1), WARPGROUPS, stride=2),
    padded((1, 3, 4, 16), (11, 0), (2, 12), WARPGROUPS),
    padded(
        (1, 8, 8, 128),
        (1, 1),
        (1, 1),
        "split=2 only=0 tile=1,1,8,8,64,1,1,64 threads=128",
        kernels=2,
    ),
    padded((2, 8, 8, 32), (1, 1), (1, 1), f"only=conv {WARPGROUPS}", source="computed", kernels=2),
    # The view needs a dense image, and gives only zeros.
    padded((1, 6, 6, 16), (1, 1), (1, 1), source="slice", kernels=2),
    padded((1, 6, 6, 16), (1, 1), (1, 1), value=1.0, kernels=2),
]
DEVICE_CASES = [
    padded((8, 56, 56, 128), (1, 1), (1, 1)),
    padded((16, 65, 63, 200), (1, 2), (0, 1), stride=2),
]

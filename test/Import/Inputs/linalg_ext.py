"""Checks the ops of iree_linalg_ext against NumPy. All cases are in one function."""

import re
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "Interpreter" / "Inputs"))
from harness import interpret

rng = np.random.default_rng(0)
ELEMENTS = {"float32": "f32", "int32": "i32", "bool": "i1"}


def floats(*shape):
    return rng.uniform(-1, 1, shape).astype("f4")


def ints(*values):
    return np.array(values, "i4")


def body(arguments, *lines):
    return f"{{ ^bb0({arguments}): {' '.join(lines)} }}"


def combining(op, result="f32"):
    return body("%x: f32, %y: f32", f"%r = {op} %x, %y : f32 iree_linalg_ext.yield %r : {result}")


ADD, GREATER = combining("arith.addf"), combining("arith.cmpf ogt,", "i1")

# Each case gives the op, its inputs, the start of its outputs, and their end. In the op, INS and
# OUTS stand for those clauses, and {0} and {t0} for an operand and its type.


def scatter():
    updates, whole = floats(4, 3), floats(5, 2, 3)
    indices, mask = ints([1, 4], [0, 0], [1, 4], [0, 2]), np.array([1, 1, 1, 0], bool)
    expected = whole.copy()
    np.add.at(expected, (indices[mask, 1], indices[mask, 0]), updates[mask])
    op = f"scatter dimension_map = [1, 0] unique_indices(false) INS OUTS {ADD}"
    return op, [updates, indices, mask], [whole], [expected]


def gather():
    whole, indices = floats(6, 3), ints([5, 0], [2, 2])
    return (
        "gather dimension_map = [0] INS OUTS",
        [whole, indices],
        [floats(2, 2, 3)],
        [whole[indices]],
    )


def sort():
    keys, places = rng.integers(0, 4, (11, 3)).astype("f4"), np.indices((11, 3), "i4")[0]
    order = np.argsort(-keys, 0, kind="stable")
    compare = body(
        "%x: f32, %y: f32, %i: i32, %j: i32",
        "%r = arith.cmpf oge, %x, %y : f32 iree_linalg_ext.yield %r : i1",
    )
    op = f"sort dimension(0) is_stable(true) INS OUTS {compare}"
    return op, [keys, places], [0 * keys, 0 * places], [-np.sort(-keys, 0), order]


def sort_in_place():
    keys = floats(2, 8)
    return f"sort dimension(1) OUTS {GREATER}", [], [keys], [-np.sort(-keys)]


def inclusive_scan():
    x = floats(3, 5)
    op = f"scan dimension(1) inclusive(true) INS OUTS {ADD}"
    return op, [x], [0 * x, floats(3)], [x.cumsum(1), x.sum(1)]


def exclusive_scan():
    x, start = floats(4, 2), floats(2)
    sums = start + x.cumsum(0) - x
    return (
        f"scan dimension(0) inclusive(false) INS OUTS {ADD}",
        [x],
        [0 * x, start],
        [sums, sums[-1]],
    )


def top_k(name="topk dimension(1)"):
    x = floats(2, 9)
    order = np.argsort(-x)[:, :3]
    starts = [np.full((2, 3), -np.inf, "f4"), np.zeros((2, 3), "i4")]
    return f"{name} INS OUTS {GREATER}", [x], starts, [np.take_along_axis(x, order, 1), order]


def top_k_v2():
    return top_k("topk_v2 dimension(1) is_sorted")


def arg_compare():
    x = floats(3, 7).round(0)
    starts = [np.full(3, -np.inf, "f4"), np.zeros(3, "i4")]
    op = f"arg_compare dimension(1) INS OUTS index_base(%ten : index) {GREATER}"
    return op, [x], starts, [x.max(1), 10 + x.argmax(1)]


def map_store():
    x, target = floats(10), floats(4, 2)
    mapping = body(
        "%i: index",
        "%c:2 = affine.delinearize_index %i into (3, 4) : index, index",
        "%eight = arith.constant 8 : index %inside = arith.cmpi ult, %i, %eight : index",
        "iree_linalg_ext.yield %c#1, %c#0, %inside : index, index, i1",
    )
    op = f"map_store {{0}} into {{1}} {mapping} : {{t0}} into {{t1}}"
    return op, [x], [target], [x[:8].reshape(2, 4).T]


def map_load():
    x = floats(4)
    mapping = body(
        "%i: index",
        "%from = affine.apply affine_map<(i) -> (i - 1)>(%i)",
        "iree_linalg_ext.yield %from, %half : index, f32",
    )
    op = f"map_load {{0}} into {{1}} {mapping} : {{t0}} into {{t1}}"
    return op, [x], [floats(7)], [np.pad(x, (1, 2), constant_values=0.5)]


def get_windows(x, stride, dilation):
    """Of 2x3 taps, as (batch, place, channel and tap)."""
    windows = np.lib.stride_tricks.sliding_window_view(x, (2, 2 * dilation + 1), (1, 2))
    return windows[:, ::stride, :, :, :, ::dilation].reshape(len(x), -1, 6 * x.shape[3])


WINDOW = "strides = [2, 1] dilations = [1, 2] kernel_size = [2, 3]"
PLACES = "batch_pos = [0] m_pos = [1, 2] k_pos = [3] input_k_perm = [2, 0, 1]"


def im2col():
    x = floats(2, 5, 5, 2)
    padded = np.pad(x, [(0, 0), (1, 0), (1, 1), (0, 0)], constant_values=0.5)
    op = f"""im2col {WINDOW} offsets = [0, 2, %ten] output_sizes = [[2], [3, 3], [2, 2, 3]] {PLACES}
        output_perm = [2, 0, 1] input_pad_low = [0, 1, 1, 0] input_pad_high = [0, 0, 1, 0]
        output_pad_low = [0, 0, 0] output_pad_high = [1, 0, 0] pad_value(%half : f32) INS OUTS"""
    tile = get_windows(padded, 2, 2)[:, 2:, 10:].transpose(2, 0, 1)
    expected = np.pad(tile, [(0, 1), (0, 0), (0, 0)], constant_values=0.5)
    return op, [x], [floats(3, 2, 7)], [expected]


def older_im2col():
    x = floats(2, 5, 7, 2)
    op = f"im2col {WINDOW} m_offset = [1] * [1] k_offset = [0] * [1] {PLACES} INS OUTS"
    return op, [x], [floats(2, 5, 12)], [get_windows(x, 2, 2)[:, 1:]]


def get_maps(*results):
    maps = ", ".join(f"affine_map<(h, q, d, s, e) -> ({each})>" for each in results)
    return f"{{indexing_maps = [{maps}]}}"


FACTORS = ["h, q, d", "h, s, d", "h, e, s", ""]


def attention():
    q, k, v, mask = floats(2, 3, 4), floats(2, 5, 4), floats(2, 6, 5), np.tri(3, 5, 1, bool)
    scores = 0.5 * q @ k.transpose(0, 2, 1) + np.log(2) * np.arange(5)
    weights = np.exp(scores) * mask
    bias = body(
        "%score: f32",
        "%s = iree_linalg_ext.index 2 : index %n = arith.index_cast %s : index to i32",
        "%b = arith.sitofp %n : i32 to f32 %r = arith.addf %score, %b : f32",
        "iree_linalg_ext.yield %r : f32",
    )
    op = f"""attention {get_maps(*FACTORS, "q, s", "h, q, e")}
        ins({{0}}, {{1}}, {{2}}, %half, {{3}} : {{t0}}, {{t1}}, {{t2}}, f32, {{t3}}) OUTS {bias}"""
    expected = weights / weights.sum(2, keepdims=True) @ v.transpose(0, 2, 1)
    return op, [q, k, v, mask], [floats(2, 3, 6)], [expected]


def online_attention():
    q, k, v = floats(2, 3, 4), floats(2, 5, 4), floats(2, 6, 5)
    start, old, total = floats(2, 3, 6), floats(2, 3), 1 + floats(2, 3)
    scores = 0.5 * q @ k.transpose(0, 2, 1) / np.log(2)
    new = np.maximum(old, scores.max(2))
    weights, decay = 2 ** (scores - new[..., None]), 2 ** (old - new)
    op = f"""online_attention <{get_maps(*FACTORS, "h, q, e", "h, q", "h, q")}>
        ins({{0}}, {{1}}, {{2}}, %half : {{t0}}, {{t1}}, {{t2}}, f32) OUTS
        {body("%score: f32", "iree_linalg_ext.yield %score : f32")}"""
    product = start * decay[..., None] + weights @ v.transpose(0, 2, 1)
    return op, [q, k, v], [start, old, total], [product, new, total * decay + weights.sum(2)]


MAKERS = [scatter, gather, sort, sort_in_place, inclusive_scan, exclusive_scan, top_k, top_k_v2]
MAKERS += [arg_compare, map_store, map_load, im2col, older_im2col, attention, online_attention]
CASES = {make.__name__: make() for make in MAKERS}


def build(kind):
    """The program, its inputs, and the numbers of each case's outputs."""
    arrays, types, lines, results, outputs = [], [], [], [], {}
    for name, (op, inputs, starts, _) in CASES.items():
        numbers = list(range(len(arrays), len(arrays) + len(inputs) + len(starts)))
        arrays += inputs + starts
        for array in inputs + starts:
            types.append(f"{kind}<{'x'.join(map(str, array.shape))}x{ELEMENTS[array.dtype.name]}>")
        ins, outs = numbers[: len(inputs)], numbers[len(inputs) :]
        for word, group in [("INS", ins), ("OUTS", outs)]:
            values = ", ".join(f"%a{n}" for n in group)
            op = op.replace(
                word, f"{word.lower()}({values} : {', '.join(types[n] for n in group)})"
            )
        for i, n in enumerate(numbers):
            op = op.replace(f"{{{i}}}", f"%a{n}").replace(f"{{t{i}}}", types[n])
        if kind == "memref":
            lines.append(f"iree_linalg_ext.{op}")
            outputs[name] = outs
            continue
        own = ", ".join(types[n] for n in outs)
        lines.append(f"%{name}:{len(outs)} = iree_linalg_ext.{op} -> {own}")
        outputs[name] = range(len(results), len(results) + len(outs))
        results += [(f"%{name}#{i}", types[n]) for i, n in enumerate(outs)]
    result_types = ", ".join(each for _, each in results)
    returned = f"{', '.join(value for value, _ in results)} : {result_types}" if results else ""
    arguments = ", ".join(f"%a{n}: {each}" for n, each in enumerate(types))
    code = "\n".join(lines)
    ir = f"""func.func @main({arguments}) -> ({result_types}) {{
      %ten = arith.constant 10 : index
      %half = arith.constant 0.5 : f32
      {code}
      return {returned}
    }}"""
    return re.sub(r"\n +", "\n", ir), arrays, outputs


for title, kind, flags in [
    ("on tensors", "tensor", []),
    ("on memrefs", "memref", []),
    ("compiled", "tensor", ["-p", "cg-rocm", "--stop-after=rocdl-attach-target"]),
]:
    ir, arrays, outputs = build(kind)
    actual = interpret(ir, arrays, max(max(each) for each in outputs.values()) + 1, *flags)
    for name, numbers in outputs.items():
        for number, expected in zip(numbers, CASES[name][3], strict=True):
            np.testing.assert_allclose(actual[number], expected, 1e-5, 1e-6, err_msg=name)
        print(f"{name} {title}: equal")

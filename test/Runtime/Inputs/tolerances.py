"""Which results --expected-output takes for right, in cg-run and in the interpreter alike."""

import re
import subprocess
from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)
NAMES = {"float16": "f16", "float32": "f32", "float64": "f64"}


def judge(cases, *flags):
    """Each case is a name, what a function gives, what is expected, and whether that matches."""
    data = []
    for number, (_, actual, expected, _) in enumerate(cases):
        np.save(f"a{number}.npy", actual)
        np.save(f"e{number}.npy", expected.astype(actual.dtype))
        data += [f"--input=@a{number}.npy", f"--expected-output=@e{number}.npy"]
    types = [f"memref<{'?x' * a.ndim}{NAMES[a.dtype.name]}>" for _, a, _, _ in cases]
    arguments = ", ".join(f"%a{number}: {type}" for number, type in enumerate(types))
    Path("same.mlir").write_text(f"func.func @f({arguments}) {{ return }}")
    subprocess.run(["cg-opt", "same.mlir", "--emit=bundle", "-o=b"], check=True)
    for tool in [["cg-run", "b"], ["cg-opt", "same.mlir", "--interpret"]]:
        result = subprocess.run([*tool, *data, *flags], capture_output=True, text=True)
        verdicts = re.findall(r"output \d+ (matches|does not)", result.stdout + result.stderr)
        assert len(verdicts) == len(cases), result
        wrong = [c[0] for c, v in zip(cases, verdicts, strict=True) if c[3] != (v == "matches")]
        assert not wrong, (tool, flags, wrong)


def multiply(shape, depth, dtype=np.float32):
    """A product that is summed in order in its own type, and the exact one."""
    lhs = rng.normal(size=(*shape[:-1], depth)).astype(dtype)
    rhs = rng.normal(size=(depth, shape[-1])).astype(dtype)
    total = np.zeros(shape, dtype)
    for k in range(depth):
        total += lhs[..., k, None] * rhs[k]
    return total, lhs.astype(np.float64) @ rhs.astype(np.float64)


def spoil(actual, position):
    actual = actual.copy()
    actual[position] *= 0.8
    return actual


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


actual, exact = multiply((192, 192), 256)
assert (abs(actual - exact) > 1e-3 * abs(exact)).any(), "nothing has cancelled"
rows, columns = np.indices(actual.shape)
scales = 10.0 ** rng.integers(-9, 9, 192)
one_small = np.where(rows == 7, 1e-8, 1)
cases = []
for name, change in {
    "plain": lambda x: x,
    "tiny": lambda x: x * 1e-20,
    "huge": lambda x: x * 1e20,
    "one mask": lambda x: np.where((rows == 7) & (columns == 8), -1e9, x),
    "causal mask": lambda x: np.where(columns > rows, -1e9, x),
    "mask in most": lambda x: np.where(abs(columns - rows) > 2, -1e9, x),
    "mask in all but one": lambda x: np.where((rows == 7) & (columns == 7), x, -1e9),
    "added masks": lambda x: x - 1e4 * (columns > rows) - 1e4 * (columns > 150),
    "infinite mask": lambda x: np.where(columns > rows, -np.inf, x),
    "scaled rows": lambda x: x * scales[:, None],
    "scaled columns": lambda x: x * scales,
    "scaled both ways": lambda x: x * scales * scales[::-1, None],
    "one small row": lambda x: x * one_small,
    "one small column": lambda x: x * one_small.T,
    "small row under a mask": lambda x: np.where(columns > rows, -1e9, x * one_small),
    "relu of scaled rows": lambda x: np.maximum(x * np.sign(exact[7, 7]), 0) * scales[:, None],
    "squares": lambda x: x * x,
}.items():
    got = change(actual).astype(np.float32)
    cases += [(name, got, change(exact), True), (name, spoil(got, (7, 7)), change(exact), False)]
gelu = [x * (1 + np.tanh(x / 2)) for x in (actual, exact)]
cases += [("gelu", *gelu, True), ("gelu", spoil(gelu[0], (7, 7)), gelu[1], False)]
flat = (actual * one_small).astype(np.float32).ravel()
cases += [
    ("flat", flat, (exact * one_small).ravel(), True),
    ("flat", spoil(flat, 7 * 192 + 70), (exact * one_small).ravel(), False),
    ("broadcast", actual.reshape(-1, 1).repeat(4, 1), exact.reshape(-1, 1).repeat(4, 1), True),
    ("two columns", *multiply((20000, 2), 64), True),
    ("batch of two", *multiply((2, 96, 96), 64, np.float16), True),
    ("f64", *multiply((64, 64), 64, np.float64), True),
]
for dtype in [np.float16, np.float32]:
    exact = softmax(rng.uniform(-1, 1, (4, 4096)))
    cases += [
        ("softmax", exact.astype(dtype), exact, True),
        ("softmax of zeros", np.zeros(exact.shape, dtype), exact, False),
    ]
exact = softmax(rng.normal(size=(8, 64)) * 8)
least = np.unravel_index(exact.argmin(), exact.shape)
cases.append(("peaked softmax", spoil(exact.astype(np.float32), least), exact, False))
small = np.float32([[3e6, -1e6, 7e6], [2, 5, -3], [4e-6, 1e-6, -6e-6]])
cases += [(f"3x3 at {at}", spoil(small, at), small, False) for at in np.ndindex(3, 3)]
cases.append(("a mask in three", np.float32([1, 2.1, -1e9]), np.float32([1, 2, -1e9]), False))
judge(cases)

# Each flag sets its own bound, and the other is no looser for it.
tiny = rng.normal(size=64).astype(np.float32) * 1e-8
tiny[0] = 0
for flag in ["--rtol=1e-5", "--rtol=0.5", "--atol=1e-12"]:
    shifted = tiny.copy()
    shifted[0] = 1e-10
    cases = [("zeros", tiny * 0, tiny, False), ("shifted", shifted, tiny, False)]
    judge([*cases, ("1% off", tiny * 1.01, tiny, flag == "--rtol=0.5")], flag)
judge([("one step", np.nextafter(tiny, 1), tiny, False)], "--rtol=0")

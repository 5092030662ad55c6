"""Passes files that NumPy wrote through functions that change nothing."""

import subprocess
import sys
from pathlib import Path

import numpy as np

bundle, stem = sys.argv[1:]
source, target = Path(stem + ".in.npy"), Path(stem + ".out.npy")


def save(array, version=None):
    with source.open("wb") as file:
        np.lib.format.write_array(file, array, version)


def run(function, *flags):
    command = ["cg-run", bundle, f"--function={function}", f"--output=@{target}", *flags]
    return subprocess.run(command, capture_output=True, text=True)


def check(function, array, expected=None, version=None):
    save(array, version)
    result = run(function, f"--input=@{source}", f"--expected-output=@{source}")
    assert result.returncode == 0, result
    np.testing.assert_array_equal(
        np.load(target), array if expected is None else expected, strict=True
    )


def show_error(function):
    result = run(function, f"--input=@{source}")
    assert result.returncode == 1, result
    print(result.stderr, end="")


cube = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
for version in [(1, 0), (2, 0), (3, 0)]:
    check("f32", cube, version=version)
check("f32", np.asfortranarray(cube))
check("f32", np.asfortranarray(cube.astype(">f4")), cube)
check("f32", cube[:, :0])
check("scalar", np.array(2.5))
check("scalar", np.array(2.5, ">f8"), np.array(2.5), version=(3, 0))
check("index", np.array([-1, 1 << 40], ">i8"), np.array([-1, 1 << 40]), version=(2, 0))
check("f16", np.arange(1 << 16, dtype=np.uint16).view(np.float16))
check("i1", np.array([True, False, True]))
check("i4", np.array([-8, 7, 0, -1, 3], np.int8))
check("i8", np.array([0, 200], np.uint8), np.array([0, -56], np.int8))
check("ui16", np.array([1, 65535], np.uint16))
check("index", np.array([-1, 1 << 40]))

bits = np.array([0x3FC0, 0xC000], np.uint16)
for stand_in in [bits, bits.view("V2"), np.array([1.501, -2], np.float32)]:
    check("bf16", stand_in, np.array([1.5, -2], np.float32))
check("f8", np.array([0x38, 0xFE], np.uint8), np.array([1, -448], np.float32))


def save_as(descr, data):
    """As ml_dtypes saves its types."""
    with source.open("wb") as file:
        header = {"descr": descr, "fortran_order": False, "shape": data.shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(data.tobytes())


for function, descr, data, values in [
    ("e5m2", "<f1", np.uint8([0x3C, 0xC0, 0x7C]), [1, -2, np.inf]),
    ("e5m2", "|V1", np.uint8([0x3C, 0xC0]), [1, -2]),
    ("f8", "<V1", np.uint8([0x38, 0xC0]), [1, -2]),
    ("bf16", "<V2", bits, [1.5, -2]),
    ("i4", "<V1", np.uint8([0x01, 0x0F]), [1, -1]),
    ("f8", "<f1", np.uint8([0x3C]), None),
    ("i8", "<f1", np.uint8([0x3C]), None),
    ("e5m2", "<V1", np.uint8([0x38]), None),
    ("i8", "<V1", np.uint8([0x0F]), None),
    ("ui16", "<V2", bits, None),
    ("f16", "<V2", bits, None),
    ("bf16", "<f2", bits, None),
]:
    save_as(descr, data)
    result = run(function, f"--input=@{source}")
    assert result.returncode == (values is None), (function, descr, result)
    assert values is None or np.load(target).tolist() == values, (function, descr)
check("e8m0", np.uint8([0, 127, 255]), np.float32([2**-127, 1, np.nan]))

assert run("f32", "--input=64x64x64xf32").returncode == 0
random = np.load(target)
assert -1 <= random.min() < -0.99 and 0.99 < random.max() < 1 and abs(random.mean()) < 0.01

for function, array in [
    ("f32", cube.astype(np.float64)),
    ("f32", cube[0]),
    ("i4", np.array([1, 16], np.int8)),
    ("f32", cube.astype(np.complex64)),
]:
    save(array)
    show_error(function)
save(cube)
source.write_bytes(source.read_bytes()[:-4])
show_error("f32")
with source.open("wb") as file:
    np.savez(file, cube)
show_error("f32")

for shape in [(1,) * 100, (1 << 40, 1 << 40), (-1,)]:
    with source.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": True, "shape": shape}
        np.lib.format.write_array_header_2_0(file, header)
    show_error("f32")

# Cut anywhere, a file gets one line that names it.
save(cube)
whole = source.read_bytes()
for length in range(0, len(whole), 7):
    source.write_bytes(whole[:length])
    result = run("f32", f"--input=@{source}")
    assert result.returncode == 1 and result.stderr.count("\n") == 1, result
    assert str(source) in result.stderr, result

save(cube.astype(np.float64))
print(run("f32", "--input=2x3x4xf32", f"--expected-output=@{source}").stdout, end="")

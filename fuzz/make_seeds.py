"""Writes the seeds of a fuzz target, made from the project's tests and examples.

usage: make_seeds.py TARGET FOLDER, with cg-opt on PATH
"""

import io
import re
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
Seeds = Iterator[bytes]


def cg_opt(*arguments: str | Path) -> bytes:
    return subprocess.run(["cg-opt", *arguments], check=True, capture_output=True).stdout


def npy() -> Seeds:
    values = np.arange(6).reshape(2, 3)
    arrays = [values.astype(kind) for kind in ["<f4", ">f2", "<u2", "i1", "u1", "?", ">i8"]]
    arrays += [np.asfortranarray(arrays[0]), np.array(1.5), np.zeros((0, 2), "<f4")]
    for number, array in enumerate(arrays):
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version=(number % 3 + 1, 0))
        yield file.getvalue()


def bundle() -> Seeds:
    for name in ["argmax", "dispatch"]:
        source = ROOT / "examples" / f"{name}.mlir"
        file = cg_opt(source, "-p", "cg-cuda{arch=sm_80}", "--emit=bundle")
        (length,) = struct.unpack_from("<Q", file, 16)
        yield re.sub(rb'"data":\[\d+,\d+\]', b'"data":[8,16]', file[32 : 32 + length])
    yield file[:2048]


def data_flags() -> Seeds:
    yield b"2x4xf32=1.5\n0\n2x4xf32=1.5"
    yield b"2x3xi4=[1 2 3][-4 5 6]\n64,0x10"
    yield b"6xui8\n128\n2x3xui8=255"
    yield b"-1.5e3\n4\nf32=nan"
    yield b"1x2xi1=true,false\n-1"
    yield b"0x3xindex\n8\n0x3xindex=1"
    yield b"f8E5M2=inf\n0\nf8E5M2=0x7c"


TARGETS: dict[str, Callable[[], Seeds]] = {
    "bundle": bundle,
    "data-flags": data_flags,
    "npy": npy,
}


def main() -> None:
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target]()):
        (folder / f"seed-{number:03}").write_bytes(seed)


if __name__ == "__main__":
    main()

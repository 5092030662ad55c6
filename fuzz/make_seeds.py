"""Writes the seeds of a fuzz target, made from the project's tests and examples.

usage: make_seeds.py TARGET FOLDER, with cg-opt and spirv-as on PATH
"""

import contextlib
import io
import re
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
Seeds = Iterator[bytes]


def cg_opt(*arguments: str | Path) -> bytes:
    return subprocess.run(["cg-opt", *arguments], check=True, capture_output=True).stdout


def npy() -> Seeds:
    values = np.arange(6).reshape(2, 3)
    kinds = ["<f4", ">f2", "<u2", "i1", "u1", "?", ">i8"]
    arrays: list[NDArray[np.generic]] = [values.astype(kind) for kind in kinds]
    arrays += [np.asfortranarray(arrays[0]), np.array(1.5), np.zeros((0, 2), "<f4")]
    for number, array in enumerate(arrays):
        file = io.BytesIO()
        version = (number % 3 + 1, 0)
        np.lib.format.write_array(file, array, version)  # type: ignore[no-untyped-call]
        yield file.getvalue()


def binary() -> Seeds:
    source = ROOT / "examples" / "argmax.mlir"
    for kind, pipeline, form in [
        (b"p", "cg-cuda", "ptx"),
        (b"c", "cg-cuda", "cubin"),
        (b"a", "cg-rocm", "amdgcn"),
        (b"h", "cg-rocm", "hsaco"),
        (b"s", "cg-vulkan", "spirv"),
    ]:
        # There is no cubin without ptxas.
        with contextlib.suppress(subprocess.CalledProcessError):
            yield kind + cg_opt(source, "-p", pipeline, f"--emit={form}")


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


def spirv() -> Seeds:
    text = (ROOT / "test" / "Runtime" / "Inputs" / "kernels.spvasm").read_bytes()
    command = ["spirv-as", "--target-env", "vulkan1.2", "-", "-o", "-"]
    yield subprocess.check_output(command, input=text.replace(b'"scale"', b'"k"'))


def pipeline() -> Seeds:
    yield b"cse,1\nbuiltin.module(func.func(cse,canonicalize{top-down=false max-iterations=3},cse))"
    yield b"2\n--pass-pipeline='any(gpu.module(gpu.func(a{x={1,2} y=\"z w\"}),b))'"
    yield b"inline\n// a comment\n--cse --inline=max-iterations=2 \\\n  symbol-dce # another"
    yield b"sccp,0\nsccp, func.func(), builtin.module(any(mem2reg{region-simplify}))"


def symptom() -> Seeds:
    yield from [b"", b"crash", b"hang", b"invalid-ir:a.*[0-9]{1,3}", b"error:(x|y)+$"]
    yield from [b"over-limit", b"wrong-result", b"dynamic-shape", b"script:/bin/true"]
    yield from [b"has:memref.alloc", b"lacks:amdgpu.mfma", b"slower:1.5"]
    yield from [b"metric:shared-bytes>65536", b"metric:matrix-ops<1"]


def repro() -> Seeds:
    ir = b"// RUN: cg-reduce --check %s\nfunc.func @f() {\n  return\n}\n"
    upstream = b'mlir_reproducer: {pipeline: "builtin.module(cse)", verify_each: true}'
    own = (
        b'cg: {format: "1", symptom: "crash", pass: "cse", signature: "SIGSEGV", frames: "a | b",'
        b' tool: "x\\22y", timeout: "2.50", repeat: "3", digest: "12ab"}'
    )
    blobs = b'dialect_resources: {builtin: {data: "0x0400000001000000"}},\n'
    yield ir + b"{-#\nexternal_resources: {" + upstream + b"}\n#-}\n"
    yield ir + b"{-#\n" + blobs + b"external_resources: {" + upstream + b",\n" + own + b"}\n#-}\n"
    yield b"// configuration: -pass-pipeline='cse'\n" + ir


def tool_output() -> Seeds:
    yield (ROOT / "test" / "Reduce" / "Inputs" / "foreign.mlir").read_bytes()
    yield (
        b"a.mlir:3:8: error: 'x.y' op '@f' takes tensor<4x?xf32>, not -1, 2 at loc(\"a\":1:2): %0\n"
        b'a.mlir:3:8: note: see current operation: %0 = "x.y"() {sym_name = "f"} : () -> i32\n'
    )
    yield (
        b"LLVM ERROR: out of registers\nStack dump:\n"
        b"0  libLLVM.so 0x00007f0012340010 llvm::sys::PrintStackTrace(llvm::raw_ostream&) + 57\n"
        b"1  libc.so.6  0x00007f0012000050\n"
        b"2  my-opt     0x0000550012345665 void (anonymous namespace)::f<a<b>>(int) + 21\n"
    )


def paste() -> Seeds:
    for path in sorted((ROOT / "test" / "Import").glob("*.mlir")):
        for piece in path.read_bytes().split(b"// -----\n"):
            text = re.sub(rb"(?m)^ *// (?!cg_unread).*\n", b"", piece)
            # A function that uses no alias stands by itself.
            yield from re.findall(rb"(?ms)^(?:func|builtin|util).*?^}\n", text)
            yield text
    yield b"\xff\xfe" + "```mlir\r\n\x1b[1mfunc\xa0@f()\r\n```".encode("utf-16-le")


def log() -> Seeds:
    for path in sorted((ROOT / "test" / "Import" / "Inputs").glob("*.log")):
        yield path.read_bytes()


TARGETS: dict[str, Callable[[], Seeds]] = {
    "binary": binary,
    "bundle": bundle,
    "data-flags": data_flags,
    "log": log,
    "npy": npy,
    "paste": paste,
    "pipeline": pipeline,
    "repro": repro,
    "spirv": spirv,
    "symptom": symptom,
    "tool-output": tool_output,
}


def main() -> None:
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target]()):
        (folder / f"seed-{number:03}").write_bytes(seed)


if __name__ == "__main__":
    main()

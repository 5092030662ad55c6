"""Builds kernels that try one instruction each, and runs them in the interpreter or on a GPU."""

import ctypes
import re
import subprocess
from dataclasses import dataclass

import numpy as np
from harness import interpret

rng = np.random.default_rng(17)
LANE = np.arange(32)[:, None]
ELEMENTS = {"int32": "i32", "int64": "i64", "float16": "f16", "float32": "f32", "float64": "f64"}
SWIZZLES = [0, 32, 64, 128]
SHARED = "!llvm.ptr<3>"
SHARED_BYTES = 32768


def memref_of(shape, dtype, space=""):
    return f"memref<{'x'.join(map(str, shape))}x{ELEMENTS[np.dtype(dtype).name]}{space}>"


def words(*shape):
    return rng.integers(-(2**31), 2**31, shape, np.int32)


def struct_of(types):
    return f"!llvm.struct<({', '.join(types)})>"


@dataclass
class Argument:
    """A buffer, or with a `box` the tensor map of one."""

    start: np.ndarray
    expected: np.ndarray | None = None
    box: tuple = ()
    swizzle: int = 0
    fill: str = "zero"

    @property
    def memref(self):
        return memref_of(self.start.shape, self.start.dtype)

    @property
    def passed(self):
        return "!llvm.ptr" if self.box else self.memref

    @property
    def map(self):
        swizzle = f"swizzle_{self.swizzle}b" if self.swizzle else "none"
        return (
            f"!nvgpu.tensormap.descriptor<tensor = {memref_of(self.box, self.start.dtype, ', 3')}, "
            f"swizzle = {swizzle}, l2promo = none, oob = {self.fill}, interleave = none>"
        )


class Kernel:
    """One workgroup. `%tid` is the thread's number, and `%first` is true in thread 0."""

    def __init__(self, name, threads=32):
        self.name, self.threads = name, threads
        self.arguments = []
        self.lines = [
            "%id = gpu.thread_id x",
            "%tid = arith.index_cast %id : index to i32",
            f"%shared = llvm.mlir.addressof @shared : {SHARED}",
        ]
        self.do(f"%first = arith.cmpi eq, %tid, {self.number(0)} : i32")

    def do(self, *lines):
        self.lines += lines

    def make(self, text):
        name = f"%v{len(self.lines)}"
        self.do(f"{name} = {text}")
        return name

    def number(self, value, kind="i32"):
        return self.make(f"arith.constant {value} : {kind}")

    def add(self, argument):
        self.arguments.append(argument)
        return f"%a{len(self.arguments) - 1}", argument.passed

    def pointer(self, start, expected=None, space="<1>"):
        name, kind = self.add(Argument(start, expected))
        address = self.make(f"memref.extract_aligned_pointer_as_index {name} : {kind} -> index")
        address = self.make(f"arith.index_cast {address} : index to i64")
        return self.make(f"llvm.inttoptr {address} : i64 to !llvm.ptr{space}")

    def at(self, offset):
        """A pointer to a byte of shared memory."""
        offset = offset if isinstance(offset, str) else self.number(offset)
        return self.make(f"llvm.getelementptr %shared[{offset}] : ({SHARED}, i32) -> {SHARED}, i8")

    def read(self, rows, kind="i32"):
        """The registers that hold each thread's row."""
        words = np.ascontiguousarray(rows).view(np.int64 if kind[1:] == "64" else np.int32)
        name, memref = self.add(Argument(words))
        values = []
        for column in range(words.shape[1]):
            word = self.make(f"memref.load {name}[%id, {self.number(column, 'index')}] : {memref}")
            values.append(self.make(f"llvm.bitcast {word} : i{8 * words.itemsize} to {kind}"))
        return values

    def expect(self, values, rows, kind="i32"):
        words = np.ascontiguousarray(rows).view(np.int64 if kind[1:] == "64" else np.int32)
        assert words.shape == (self.threads, len(values))
        name, memref = self.add(Argument(np.zeros_like(words), words))
        for column, value in enumerate(values):
            cast = "llvm.zext" if kind == "i1" else "llvm.bitcast"
            word = self.make(f"{cast} {value} : {kind} to i{8 * words.itemsize}")
            index = self.number(column, "index")
            self.do(
                f"memref.store {word}, {name}[%id, {index}]"
                f" {{alignment = {words.itemsize}}} : {memref}"
            )

    def members(self, value, types):
        if len(types) == 1:
            return [value]
        return [
            self.make(f"llvm.extractvalue {value}[{i}] : {struct_of(types)}")
            for i in range(len(types))
        ]

    def copy(self, count, source, target):
        (source, source_type), (target, target_type) = source, target
        end, step = self.number(count), self.number(self.threads)
        self.do(f"scf.for %i = %tid to {end} step {step} : i32 {{")
        source = self.make(
            f"llvm.getelementptr {source}[%i] : ({source_type}, i32) -> {source_type}, i64"
        )
        target = self.make(
            f"llvm.getelementptr {target}[%i] : ({target_type}, i32) -> {target_type}, i64"
        )
        word = self.make(f"llvm.load {source} : {source_type} -> i64")
        self.do(f"llvm.store {word}, {target} : i64, {target_type}", "}")

    def fill_shared(self, image):
        words = np.ascontiguousarray(image).ravel().view(np.int64)
        self.copy(words.size, (self.pointer(words), "!llvm.ptr<1>"), ("%shared", SHARED))
        self.do("nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}", "nvvm.barrier0")

    def expect_shared(self, image, offset=0):
        words = np.ascontiguousarray(image).ravel().view(np.int64)
        target = self.pointer(np.zeros_like(words), words)
        self.copy(words.size, (self.at(offset), SHARED), (target, "!llvm.ptr<1>"))

    def assemble(self, text, constraints, operands, results):
        """`operands` are pairs of a value and its type."""
        values, types = (", ".join(column) for column in zip(*operands, strict=True))
        kind = struct_of(results) if len(results) > 1 else results[0]
        value = self.make(
            f'llvm.inline_asm has_side_effects "{text}",'
            f' "{constraints}" {values} : ({types}) -> {kind}'
        )
        return self.members(value, results)


def write_module(kernels):
    parameters, host, device = [], [], []
    for number, kernel in enumerate(kernels):
        operands = []
        for argument in kernel.arguments:
            name = f"%b{len(parameters)}"
            parameters.append(f"{name}: {argument.memref}")
            if argument.box:
                unranked = memref_of(["*"], argument.start.dtype)
                box = ", ".join(f"%c{extent}" for extent in argument.box)
                host.append(f"{name}_any = memref.cast {name} : {argument.memref} to {unranked}")
                host.append(
                    f"{name}_map = nvgpu.tma.create.descriptor {name}_any box[{box}]"
                    f" : {unranked} -> {argument.map}"
                )
                host.append(
                    f"{name}_raw = builtin.unrealized_conversion_cast {name}_map"
                    f" : {argument.map} to !llvm.ptr"
                )
            operands.append(f"{name}{'_raw' * bool(argument.box)} : {argument.passed}")
        host.append(
            f"gpu.launch_func @kernels::@k{number} blocks in (%c1, %c1, %c1) "
            f"threads in (%c{kernel.threads}, %c1, %c1) args({', '.join(operands)})"
        )
        signature = ", ".join(
            f"%a{i}: {argument.passed}" for i, argument in enumerate(kernel.arguments)
        )
        device += [
            f"// {kernel.name}",
            f"gpu.func @k{number}({signature}) kernel {{",
            *kernel.lines,
            "gpu.return",
            "}",
        ]
    return "\n".join(
        [
            "module attributes {gpu.container_module} {",
            f"func.func @main({', '.join(parameters)}) {{",
            *(f"%c{value} = arith.constant {value} : index" for value in range(1, 257)),
            *host,
            "return\n}\ngpu.module @kernels {",
            f"llvm.mlir.global internal @shared() {{addr_space = 3 : i32, alignment = 1024}}"
            f" : !llvm.array<{SHARED_BYTES} x i8>",
            'memref.global "private" @lhs : memref<128x64xf16, 3> {alignment = 1024}',
            'memref.global "private" @rhs : memref<128x64xf16, 3> {alignment = 1024}',
            *device,
            "}\n}",
        ]
    )


def run_tool(text, *command):
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return result.stdout


def lower(module):
    """By upstream's conversions, which leave some instructions as inline assembly."""
    pipeline = (
        "convert-nvgpu-to-nvvm,gpu.module(convert-nvvm-to-llvm,expand-strided-metadata,"
        "convert-scf-to-cf,"
        "convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv},reconcile-unrealized-casts,cse)"
    )
    return run_tool(module, "cg-opt", "-p", pipeline)


def split_kernels(lowered):
    return re.fullmatch(
        r"(.*gpu.module @kernels \{\n)(.*?)(\n  \}\n.*)", lowered, re.DOTALL
    ).groups()


def translate(lowered):
    return run_tool(split_kernels(lowered)[1], "mlir-translate", "--mlir-to-llvmir")


def reimport(lowered):
    """With the kernels optimized by LLVM, and so with calls of intrinsics."""
    optimized = run_tool(translate(lowered), "opt", "-S", "-O2", "-mtriple=nvptx64")
    kernels = run_tool(optimized, "mlir-translate", "--import-llvm")
    aliases, kernels = re.fullmatch(
        r"(.*?)^module[^\n]*\n(.*)\}\s*", kernels, re.DOTALL | re.MULTILINE
    ).groups()
    kernels = re.sub(r"(llvm.func .*@k\d+\(.* attributes \{)", r"\1gpu.kernel, ", kernels)
    before, _, after = split_kernels(lowered)
    return aliases + before + kernels + after


def compile_to_ptx(lowered):
    return run_tool(translate(lowered), "llc", "-mtriple=nvptx64", "-mcpu=sm_90a", "-mattr=+ptx84")


def interpret_all(module, kernels):
    """What each buffer of each kernel holds afterwards."""
    inputs = [argument.start for kernel in kernels for argument in kernel.arguments]
    outputs = iter(interpret(module, inputs, len(inputs)))
    return [[next(outputs) for _ in kernel.arguments] for kernel in kernels]


class Driver:
    """CUDA's own, since a bundle has tensor maps of only one kind."""

    def __init__(self, ptx):
        self.library = ctypes.CDLL("libcuda.so.1")
        context, self.module = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.call("cuModuleLoadData", ctypes.byref(self.module), ptx.encode())

    def call(self, name, *arguments):
        arguments = [a.ctypes if isinstance(a, np.ndarray) else a for a in arguments]
        if status := getattr(self.library, name)(*arguments):
            raise SystemExit(f"{name} fails with {status}")

    def upload(self, array):
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(array.nbytes))
        self.call("cuMemcpyHtoD_v2", address, array, ctypes.c_size_t(array.nbytes))
        return address

    def upload_map(self, argument, address):
        array, room = argument.start, np.zeros(192, np.uint8)
        encoded = room[-room.ctypes.data % 64 :][:128]
        data_type = {"int32": 3, "float16": 6, "float32": 7, "float64": 8}[array.dtype.name]
        sizes, strides = np.uint64(array.shape[::-1]), np.uint64(array.strides[-2::-1] + (0,))
        box, steps = np.uint32(argument.box[::-1]), np.ones(array.ndim, np.uint32)
        options = [0, SWIZZLES.index(argument.swizzle), 0, int(argument.fill == "nan")]
        self.call(
            "cuTensorMapEncodeTiled",
            encoded,
            data_type,
            array.ndim,
            address,
            sizes,
            strides,
            box,
            steps,
            *options,
        )
        return self.upload(encoded)

    def run(self, number, kernel):
        function = ctypes.c_void_p()
        self.call("cuModuleGetFunction", ctypes.byref(function), self.module, f"k{number}".encode())
        buffers = [self.upload(argument.start) for argument in kernel.arguments]
        values = [
            self.upload_map(a, b) if a.box else b
            for a, b in zip(kernel.arguments, buffers, strict=True)
        ]
        places = np.uint64([ctypes.addressof(value) for value in values])
        self.call("cuLaunchKernel", function, 1, 1, 1, kernel.threads, 1, 1, 0, None, places, None)
        results = [np.empty_like(argument.start) for argument in kernel.arguments]
        for result, address in zip(results, buffers, strict=True):
            self.call("cuMemcpyDtoH_v2", result, address, ctypes.c_size_t(result.nbytes))
        return results

"""Plants one fault at a time in the kernels of ptx_instructions.py, and prints what is reported."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import ptx_kernels
from ptx_copies import async_copy, barriers, tensor_copy
from ptx_matrices import move_tiles, wgmma
from ptx_scalars import scalar_assembly

PRODUCT = wgmma(8, "f16", "f16", "f32", 128)
LOAD = tensor_copy(False, np.float32, (20, 32), (8, 32), (0, 0), 128)
STORE = tensor_copy(True, np.float32, (20, 32), (8, 32), (0, 0), 128)
OVERWRITE = "llvm.store %tid, %own : i32, !llvm.ptr<3>"
OWN = "%own = llvm.getelementptr %shared[%tid] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32\n"
BETWEEN_BARRIERS = f"nvvm.barrier0\n{OWN}{OVERWRITE}\nnvvm.barrier0"
PRODUCT_WAIT = r"nvvm.wgmma.wait.group.*"

# A name, a kernel, and what to replace in it.
FAULTS = [
    ("no wgmma.fence", PRODUCT, r"nvvm.wgmma.fence.aligned", ""),
    ("no commit", PRODUCT, r"nvvm.wgmma.commit.*", ""),
    ("a wait that leaves a group", PRODUCT, r"(wait.group.sync.aligned) 0", r"\1 1"),
    ("no proxy fence", PRODUCT, r"nvvm.fence.proxy.*", ""),
    ("no barrier before a product", PRODUCT, r"nvvm.barrier0", ""),
    ("a write before the wait", PRODUCT, PRODUCT_WAIT, rf"nvvm.barrier0\n{OWN}{OVERWRITE}\n\g<0>"),
    ("an ordered write before the wait", PRODUCT, PRODUCT_WAIT, rf"{BETWEEN_BARRIERS}\n\g<0>"),
    ("a write after the wait", PRODUCT, PRODUCT_WAIT, rf"\g<0>\n{OWN}{OVERWRITE}"),
    ("half a warpgroup", PRODUCT, r"threads in \(%c128", "threads in (%c64"),
    ("a matrix past the end", PRODUCT, r"constant 12288", "constant 32640"),
    ("a barrier in place of the wait", LOAD, r"nvvm.mbarrier.try_wait.*", "nvvm.barrier0"),
    ("too many bytes expected", LOAD, r"constant 1024", "constant 1040"),
    ("no mbarrier.init", LOAD, r"nvvm.mbarrier.init.*", ""),
    ("a box that is too wide", LOAD, r"box\[%c8, %c32\]", "box[%c8, %c64]"),
    (
        "a write under a store",
        STORE,
        r"nvvm.cp.async.bulk.wait_group.*",
        rf"nvvm.barrier0\n{OWN}{OVERWRITE}",
    ),
    ("no proxy fence before a store", STORE, r"nvvm.fence.proxy.*", ""),
    ("no wait for cp.async", async_copy(8, True), r"nvvm.mbarrier.try_wait.*", "nvvm.barrier0"),
    ("no bar.warp.sync", barriers(), r"nvvm.bar.warp.sync.*", ""),
    ("no wait at a named barrier", barriers(), r"nvvm.barrier id", "nvvm.barrier.arrive id"),
    ("no arrival at a named barrier", barriers(), r"nvvm.barrier.arrive.*", ""),
    (
        "no barrier after stmatrix",
        move_tiles("stmatrix", 4, False),
        r"(stmatrix.*)\nnvvm.barrier0",
        r"\1",
    ),
    ("an unknown modifier", scalar_assembly(), r"sub.s32", "sub.sat.s32"),
    ("broken assembly", scalar_assembly(), r"mov.b32 i, ", "mov.b32 i, [ "),
    ("a missing label", scalar_assembly(), r"done:", ""),
    ("a write to an input", scalar_assembly(), r"mov.b32 i,", "mov.b32 $2,"),
]


def report(kernel, pattern, replacement):
    module, count = re.subn(pattern, replacement, ptx_kernels.write_module([kernel]))
    assert count > 0, pattern
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.npy") for number in range(len(kernel.arguments))]
        for file, argument in zip(files, kernel.arguments, strict=True):
            np.save(file, argument.start)
        command = ["cg-opt", "--interpret", *(f"--input=@{file}" for file in files)]
        errors = subprocess.run(command, input=module, capture_output=True, text=True).stderr
    return "; ".join(re.findall(r"(?:error|note): (.*)", errors)) or "no fault"


for name, *fault in FAULTS:
    print(f"{name}: {report(*fault)}")

"""Kernels for barriers, mbarriers and asynchronous copies."""

import numpy as np
import ptx_kernels
from ptx_kernels import LANE, SHARED, Argument, Kernel, rng, words

BARRIER = ptx_kernels.SHARED_BYTES - 8


def barriers():
    kernel = Kernel("bar.sync, bar.arrive, bar.red and bar.warp.sync", threads=96)
    values = words(96, 1)
    value, thread = kernel.read(values)[0], np.arange(96)

    def slot(index):
        return kernel.at(kernel.read(np.int32(4 * index[:, None]))[0])

    def load(index):
        return kernel.make(f"llvm.load {slot(index)} : {SHARED} -> i32")

    kernel.do(
        f"llvm.store {value}, {slot(thread)} : i32, {SHARED}",
        f"nvvm.bar.warp.sync {kernel.number(-1)} : i32",
    )
    kernel.expect([load(thread ^ 5)], values[thread ^ 5])
    # The last warp reads what the first has stored, and the second takes no part.
    named = f"id = {kernel.number(3)} number_of_threads = {kernel.number(64)}"
    for warp, text in {0: f"nvvm.barrier.arrive {named}", 2: f"nvvm.barrier {named}"}.items():
        flag = kernel.make(
            f"arith.trunci {kernel.read(np.int32(thread[:, None] // 32 == warp))[0]} : i32 to i1"
        )
        kernel.do(f"scf.if {flag} {{", text, "}")
    kernel.expect([load(thread % 64)], values[thread % 64])
    flag = kernel.make(f"arith.andi {value}, {kernel.number(1)} : i32")
    for name, answer in {"popc": (values & 1).sum(), "and": 0, "or": 1}.items():
        result = kernel.make(f"nvvm.barrier #nvvm.reduction<{name}> {flag} -> i32")
        kernel.expect([result], np.full((96, 1), answer, np.int32))
    return kernel


def start_mbarrier(kernel, arrivals):
    barrier = kernel.at(BARRIER)
    kernel.do(
        f"nvvm.mbarrier.init {barrier}, {kernel.number(arrivals)},"
        f" predicate = %first : {SHARED}, i32, i1"
    )
    kernel.do("nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}", "nvvm.barrier0")
    return barrier


def wait_for(kernel, barrier):
    kernel.do(
        f"nvvm.mbarrier.try_wait.parity {barrier}, {kernel.number(0)},"
        f" {kernel.number(999)} : {SHARED}, i32, i32"
    )


def mbarrier_phases():
    kernel = Kernel("the phases of an mbarrier", threads=1)
    barrier = start_mbarrier(kernel, 3)
    zero, one, two, many = map(kernel.number, (0, 1, 2, 48))
    token = kernel.make(f"nvvm.mbarrier.arrive {barrier} : {SHARED} -> i64")
    # Each step, and whether an odd number of phases has then ended.
    steps = [
        (f"nvvm.mbarrier.expect_tx {barrier}, {many} : {SHARED}, i32", 0),
        (f"%s0 = nvvm.mbarrier.arrive {barrier}, {two} : {SHARED} -> i64", 0),
        (f"nvvm.mbarrier.complete_tx {barrier}, {many} : {SHARED}, i32", 1),
        (f"%s1 = nvvm.mbarrier.arrive_drop {barrier} : {SHARED} -> i64", 1),
        (f"%s2 = nvvm.mbarrier.arrive {barrier}, {two} : {SHARED} -> i64", 0),
        (f"%s3 = nvvm.mbarrier.arrive.nocomplete {barrier}, {one} : {SHARED}, i32 -> i64", 0),
        (f"nvvm.mbarrier.arrive.expect_tx {barrier}, {many} : {SHARED}, i32", 0),
        (f"nvvm.mbarrier.complete_tx {barrier}, {many} : {SHARED}, i32", 1),
    ]
    for number, (text, is_odd) in enumerate(steps):
        kernel.do(text)
        tests = [(zero, "i32", is_odd), (one, "i32", 1 - is_odd)] + [(token, "i64", is_odd)] * (
            number < 4
        )
        flags = [
            kernel.make(f"nvvm.mbarrier.test.wait {barrier}, {t[0]} : {SHARED}, {t[1]} -> i1")
            for t in tests
        ]
        kernel.expect(flags, np.int32([[test[2] for test in tests]]), "i1")
    kernel.do(f"nvvm.mbarrier.inval {barrier} : {SHARED}")
    return kernel


def async_copy(size, on_mbarrier):
    kernel = Kernel(f"cp.async of {size}{' on an mbarrier' * on_mbarrier}")
    data, read = words(32, size // 4), rng.integers(0, size // 4 + 1, (32, 1), np.int32)
    barrier, offset = start_mbarrier(kernel, 32), kernel.read(np.int32(size * LANE))[0]
    source = kernel.make(
        f"llvm.getelementptr {kernel.pointer(data)}[{offset}]"
        " : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8"
    )
    kernel.do(
        f"nvvm.cp.async.shared.global {kernel.at(offset)},"
        f" {source}, {size}, cache = ca, {kernel.read(4 * read)[0]}"
        f" : {SHARED}, !llvm.ptr<1>, i32"
    )
    if on_mbarrier:
        kernel.do(f"nvvm.cp.async.mbarrier.arrive {barrier} {{noinc = true}} : {SHARED}")
        wait_for(kernel, barrier)
    else:
        kernel.do("nvvm.cp.async.commit.group", "nvvm.cp.async.wait.group 0", "nvvm.barrier0")
    kernel.expect_shared(data * (np.arange(size // 4) < read))
    return kernel


def bulk_copies():
    kernel = Kernel("cp.async.bulk in and out")
    data = words(100)
    barrier, size = start_mbarrier(kernel, 1), kernel.number(data.nbytes)
    source, target, place = (
        kernel.pointer(data),
        kernel.pointer(np.zeros_like(data), data),
        kernel.at(48),
    )
    remote = kernel.make(f"llvm.addrspacecast {place} : {SHARED} to !llvm.ptr<7>")
    kernel.do(
        "scf.if %first {", f"nvvm.mbarrier.arrive.expect_tx {barrier}, {size} : {SHARED}, i32"
    )
    kernel.do(
        f"nvvm.cp.async.bulk.shared.cluster.global {remote},"
        f" {source}, {barrier}, {size} : !llvm.ptr<7>, !llvm.ptr<1>"
    )
    wait_for(kernel, barrier)
    kernel.do(
        f"nvvm.cp.async.bulk.global.shared.cta {target}, {place}, {size} : !llvm.ptr<1>, {SHARED}"
    )
    kernel.do("nvvm.cp.async.bulk.commit.group", "nvvm.cp.async.bulk.wait_group 0", "}")
    return kernel


def swizzle_offsets(offsets, span, first_line=0):
    """CuTe's `Swizzle<B, 4, 3>`, with 2 to the B chunks in a span."""
    return offsets ^ ((offsets >> 7) - first_line & max(span // 16 - 1, 0)) << 4


def tensor_copy(is_store, dtype, shape, box, origin, span, offset=0, fill="zero"):
    name = f"tensor {'store' if is_store else 'load'} of {box} {np.dtype(dtype)} at {origin}"
    kernel = Kernel(f"{name}, swizzle {span}, {offset} bytes in, {fill}")
    tensor, margin = rng.integers(1, 2000, shape).astype(dtype), 64
    padded = np.pad(tensor, margin if len(shape) < 3 else [(8, 8)] * len(shape))
    margin = margin if len(shape) < 3 else 8
    if fill == "nan":
        padded[padded == 0] = np.full(4, 0x7FF7, np.uint16).view(dtype)[0]
    window = tuple(
        slice(margin + start, margin + start + extent)
        for start, extent in zip(origin, box, strict=True)
    )
    if is_store:
        padded[window] = rng.integers(1, 2000, box)
    content = padded[window].copy().ravel().view(np.uint8)
    image = np.zeros(offset + content.size, np.uint8)
    image[swizzle_offsets(offset + np.arange(content.size), span)] = content
    after = padded[tuple(slice(margin, -margin) for _ in shape)].copy() if is_store else None
    handle, _ = kernel.add(Argument(tensor, after, box, span, fill))
    coordinates, place = ", ".join(map(kernel.number, origin[::-1])), kernel.at(offset)
    # With a predicate, upstream's conversion makes inline assembly of a copy.
    start, predicate, end = (
        ("", "predicate = %first", "") if span % 64 else ("scf.if %first {", "", "}")
    )
    if is_store:
        kernel.fill_shared(image)
        copy = f"nvvm.cp.async.bulk.tensor.global.shared.cta {handle}, {place}, box[{coordinates}]"
        kernel.do(start, f"{copy}{predicate and ', '}{predicate} : !llvm.ptr, {SHARED}", end)
        kernel.do("nvvm.cp.async.bulk.commit.group", "nvvm.cp.async.bulk.wait_group 0")
        return kernel
    barrier, size = start_mbarrier(kernel, 1), kernel.number(content.size)
    place = kernel.make(f"llvm.addrspacecast {place} : {SHARED} to !llvm.ptr<7>")
    kernel.do(
        f"nvvm.mbarrier.arrive.expect_tx {barrier}, {size}, predicate = %first : {SHARED}, i32, i1"
    )
    copy = (
        f"nvvm.cp.async.bulk.tensor.shared.cluster.global {place},"
        f" {handle}, {barrier}, box[{coordinates}]"
    )
    kernel.do(start, f"{copy} {predicate} : !llvm.ptr<7>, !llvm.ptr", end)
    wait_for(kernel, barrier)
    kernel.expect_shared(image[offset:], offset)
    return kernel

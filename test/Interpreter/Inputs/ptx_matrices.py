"""Kernels for the matrix instructions of warps and of warpgroups."""

import itertools

import numpy as np
from ptx_copies import swizzle_offsets
from ptx_kernels import LANE, SHARED, Argument, Kernel, rng, struct_of, words

GROUP, MEMBER = LANE // 4, LANE % 4
BITS = {"f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "f64": 64, "s32": 32, "b1": 1}
BITS |= {"s8": 8, "u8": 8, "s4": 4, "u4": 4, "e4m3": 8, "e5m2": 8}
REGISTERS = {"f16": "vector<2xf16>", "f32": "f32", "f64": "f64"}


def draw(kind, *shape):
    """Whole numbers, whose products every type sums exactly."""
    if kind[0] in "su" or kind == "b1":
        least = -(2 ** (BITS[kind] - 1)) if kind[0] == "s" else 0
        return rng.integers(least, least + 2 ** BITS[kind], shape)
    return rng.integers(-4, 5, shape)


def encode(values, kind):
    """The bytes of each row."""
    values = np.ascontiguousarray(values)
    if kind[0] in "su" or kind == "b1":
        bits = values[..., None] >> np.arange(BITS[kind]) & 1
        return np.packbits(
            bits.reshape(*values.shape[:-1], -1).astype(np.uint8), axis=-1, bitorder="little"
        )
    single, half = (
        values.astype(np.float32).view(np.uint32),
        values.astype(np.float16).view(np.uint16),
    )
    match kind:
        case "tf32":  # The last 13 bits must not count.
            bits = single | rng.integers(0, 2**13, values.shape, np.uint32) * (values != 0)
        case "bf16":
            bits = (single >> 16).astype(np.uint16)
        case "e5m2":
            bits = (half >> 8).astype(np.uint8)
        case "e4m3":
            bits = np.where(values != 0, half >> 8 & 0x80 | ((half & 0x7FFF) >> 7) - 64, 0).astype(
                np.uint8
            )
        case _:
            bits = values.astype(f"float{BITS[kind]}")
    return bits.view(np.uint8)


def fragment_of_a(matrix, kind):
    """Registers alternate between the upper and the lower 8 rows, and go on along k."""
    per_register, halves = max(32 // BITS[kind], 1), len(matrix) // 8
    register, place = np.divmod(np.arange(matrix.size // 32), per_register)
    return matrix[
        GROUP + 8 * (register % halves), (4 * (register // halves) + MEMBER) * per_register + place
    ]


def fragment_of_b(matrix, kind):
    per_register = max(32 // BITS[kind], 1)
    register, place = np.divmod(np.arange(matrix.size // 32), per_register)
    return matrix[(4 * register + MEMBER) * per_register + place, GROUP]


def fragment_of_sums(matrix):
    i, halves = np.arange(matrix.size // 32), len(matrix) // 8
    return matrix[GROUP + 8 * (i // 2 % halves), 8 * (i // 2 // halves) + 2 * MEMBER + i % 2]


def multiply(a, b, c, sums, saturates=False):
    return np.clip(a @ b + c, -(2**31), 2**31 - 1) if saturates and sums == "s32" else a @ b + c


def draw_sums(kind, *shape):
    """Integers lie near the ends of their type."""
    return rng.choice([-(2**31) + 999, 2**31 - 999], shape) if kind == "s32" else draw(kind, *shape)


def list_operands(*counts):
    ends = list(itertools.accumulate(counts, initial=0))
    return ", ".join(
        "{" + ", ".join(f"${i}" for i in range(*span)) + "}" for span in itertools.pairwise(ends)
    )


def mma(m, k, left, right, sums, saturates=False):
    kernel = Kernel(f"mma m{m}n8k{k} {left} {right} {sums}{' satfinite' * saturates}")
    a, b, c = draw(left, m, k), draw(right, k, 8), draw_sums(sums, m, 8)
    factor, total = REGISTERS.get(left, "i32"), REGISTERS.get(sums, "i32")
    x = kernel.read(encode(fragment_of_a(a, left), left), factor)
    y = kernel.read(encode(fragment_of_b(b, right), right), factor)
    z = kernel.read(encode(fragment_of_sums(c), sums), total)
    attributes = (
        "layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>,"
        f" shape = #nvvm.shape<m = {m}, n = 8, k = {k}>"
    )
    attributes += (
        f", multiplicandAPtxType = #nvvm.mma_type<{left}>,"
        f" multiplicandBPtxType = #nvvm.mma_type<{right}>"
    )
    if left == "b1":
        attributes += ", b1Op = #nvvm.mma_b1op<and_popc>"
    elif sums == "s32":
        attributes += (
            ", intOverflowBehavior ="
            f" #nvvm.mma_int_overflow<{'satfinite' if saturates else 'wrapped'}>"
        )
    result = kernel.make(
        f"nvvm.mma.sync A[{', '.join(x)}] B[{', '.join(y)}] C[{', '.join(z)}] {{{attributes}}}"
        f" : ({factor}, {factor}, {total}) -> {struct_of([total] * len(z))}"
    )
    expected = encode(fragment_of_sums(multiply(a, b, c, sums, saturates)), sums)
    kernel.expect(kernel.members(result, [total] * len(z)), expected, total)
    return kernel


def sparse_mma(k, kind, sums, selector, as_nvgpu=False):
    kernel = Kernel(f"{'nvgpu.' * as_nvgpu}mma.sp m16n8k{k} {kind}")
    run = 2 if kind == "tf32" else 4
    places = np.sort(rng.random((16, k // run, run)).argsort()[..., : run // 2])
    kept, a = draw(kind, 16, k // 2), np.zeros((16, k // run, run), int)
    np.put_along_axis(a, places, kept.reshape(places.shape), axis=-1)
    nibbles = (
        np.where(places[..., 0], 0b1110, 0b0100)
        if kind == "tf32"
        else places[..., 0] + 4 * places[..., 1]
    )
    if BITS[kind] == 8:  # A word has 32 columns of one row.
        pieces = [
            nibbles[half : half + 8, i : i + 8] for i in range(0, k // 4, 8) for half in (0, 8)
        ]
    else:  # Its low half is for the upper row.
        pieces = [
            np.hstack([nibbles[:8, i : i + 4], nibbles[8:, i : i + 4]])
            for i in range(0, k // run, 4)
        ]
    metadata = np.full((8, 4, 8), 0b0100)
    metadata[:, selector * len(pieces) :][:, : len(pieces)] = np.stack(pieces, axis=1)
    b, c = draw(kind, k, 8), draw("s8" if sums == "s32" else sums, 16, 8)
    parts = [encode(fragment_of_a(kept, kind), kind), encode(fragment_of_b(b, kind), kind)]
    parts += [encode(fragment_of_sums(c), sums), encode(metadata.reshape(32, 8), "u4")]
    expected = encode(fragment_of_sums(a.reshape(16, k) @ b + c), sums)
    if as_nvgpu:
        half, types, operands = (
            "vector<2xf16>",
            [f"vector<{part.shape[1] // 4}x2xf16>" for part in parts],
            [],
        )
        for part, whole in zip(parts[:3], types[:3], strict=True):
            operands.append(kernel.make(f"arith.constant dense<0.0> : {whole}"))
            for i, row in enumerate(kernel.read(part, half)):
                operands[-1] = kernel.make(
                    f"vector.insert {row}, {operands[-1]}[{i}] : {half} into {whole}"
                )
        result = kernel.make(
            f"nvgpu.mma.sp.sync ({', '.join(operands)}) metadata"
            f" ({kernel.read(parts[3], 'vector<2xi16>')[0]})"
            f" {{mmaShape = [16, 8, {k}], sparsitySelector = {selector}"
            f" : i32}} : ({', '.join(types[:3])}) -> {types[2]}"
        )
        rows = [
            kernel.make(f"vector.extract {result}[{i}] : {half} from {types[2]}") for i in range(2)
        ]
        kernel.expect(rows, expected, half)
        return kernel
    x, y, z, e = map(kernel.read, parts)
    inputs = x + y + z + e
    text = f"mma.sp.sync.aligned.m16n8k{k}.row.col.{sums}.{kind}.{kind}.{sums}"
    text += (
        f" {list_operands(len(z), len(x), len(y), len(z))},"
        f" ${len(z) + len(inputs) - 1}, {selector};"
    )
    constraints = ",".join(["=r"] * len(z) + ["r"] * len(inputs))
    kernel.expect(
        kernel.assemble(text, constraints, [(value, "i32") for value in inputs], ["i32"] * len(z)),
        expected,
    )
    return kernel


def move_tiles(name, count, transposed):
    kernel = Kernel(f"{name} x{count}{' trans' * transposed}")
    image, rows = words(32, 4).view(np.uint16), rng.permutation(32)
    tiles = image[rows[: 8 * count]].reshape(count, 8, 8)
    tiles = tiles.transpose(0, 2, 1) if transposed else tiles
    held = np.hstack([tile[GROUP, 2 * MEMBER + np.arange(2)] for tile in tiles])
    pointer = kernel.at(kernel.read(np.int32(16 * rows[:, None]))[0])
    attributes = f"layout = #nvvm.mma_layout<{'col' if transposed else 'row'}>"
    attributes += (
        ", shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>,"
        " eltType = #nvvm.ld_st_matrix_elt_type<b16>"
    )
    types = ["i32"] * count
    if name == "ldmatrix":
        kernel.fill_shared(image)
        kind = struct_of(types) if count > 1 else "i32"
        result = kernel.make(
            f"nvvm.ldmatrix {pointer} {{num = {count} : i32, {attributes}}} : ({SHARED}) -> {kind}"
        )
        kernel.expect(kernel.members(result, types), held)
        return kernel
    kernel.fill_shared(
        np.where(np.isin(np.arange(32), rows[: 8 * count])[:, None], np.uint16(0), image)
    )
    operands = ", ".join([pointer, *kernel.read(held)])
    kernel.do(
        f"nvvm.stmatrix {operands} {{{attributes}}} : {', '.join([SHARED, *types])}",
        "nvvm.barrier0",
    )
    kernel.expect_shared(image)
    return kernel


def wmma(m, n, k, kind, sums, layouts):
    """`layouts` are those of A, B, and C and D."""
    kernel = Kernel(f"wmma m{m}n{n}k{k} {kind} {sums} {' '.join(layouts)}")
    shape, stride = f"m = {m} : i32, n = {n} : i32, k = {k} : i32", 64
    a, b, c = draw(kind, m, k), draw(kind, k, n), draw("s8" if sums == "s32" else sums, m, n)

    def lay_out(matrix, element, layout):
        lines = matrix if layout == "row" else matrix.T
        padded = encode(np.pad(lines, [(0, 0), (0, stride - lines.shape[1])]), element)
        return padded.view({16: np.float16, 64: np.float64}.get(BITS[element], np.int32))

    registers, types = [], []
    for name, matrix, element, layout in zip(
        "abc", (a, b, c), (kind, kind, sums), layouts, strict=True
    ):
        count = 8 if element == "f16" and name != "c" else matrix.size * BITS[element] // 1024
        own = [REGISTERS.get(element, "i32")] * (count // 2 if element == "f64" else count)
        fragment = kernel.make(
            f"nvvm.wmma.load {kernel.pointer(lay_out(matrix, element, layout))},"
            f" {kernel.number(stride)}"
            f" {{eltype = #nvvm.mma_type<{element}>, frag = #nvvm.mma_frag<{name}>,"
            f" layout = #nvvm.mma_layout<{layout}>, {shape}}}"
            f" : (!llvm.ptr<1>) -> {struct_of(own) if len(own) > 1 else own[0]}"
        )
        registers += kernel.members(fragment, own)
        types += own
    result = kernel.make(
        f"nvvm.wmma.mma {', '.join(registers)}"
        f" {{eltypeA = #nvvm.mma_type<{kind}>, eltypeB = #nvvm.mma_type<{sums}>,"
        f" layoutA = #nvvm.mma_layout<{layouts[0]}>,"
        f" layoutB = #nvvm.mma_layout<{layouts[1]}>, {shape}}}"
        f" : ({', '.join(types)}) -> {struct_of(own)}"
    )
    expected = lay_out(a @ b + c, sums, layouts[2])
    operands = [
        kernel.pointer(np.zeros_like(expected), expected),
        kernel.number(stride),
        *kernel.members(result, own),
    ]
    kernel.do(
        f"nvvm.wmma.store {', '.join(operands)} {{eltype = #nvvm.mma_type<{sums}>,"
        f" layout = #nvvm.mma_layout<{layouts[2]}>, {shape}}} : !llvm.ptr<1>, {', '.join(own)}"
    )
    return kernel


def place_matrix(kernel, image, lines, kind, span, transposed, start, first_line=0):
    """Writes `lines` in the canonical layout of the PTX ISA, and returns its descriptor."""
    size, width = BITS[kind] // 8, max(span, 16)
    line, along = np.indices(lines.shape)
    # The distances leave gaps, so that neither can stand for the other.
    if not transposed:
        leading, stride = (128, 384) if span == 0 else (16, 1024)
        byte = along * size
        offsets = (
            line // 8 * stride
            + line % 8 * width
            + (byte // 16 * leading + byte % 16 if span == 0 else byte)
        )
    else:
        leading, stride = (128, 384) if span == 0 else (3072, 1024)
        to_next_span, to_next_eight = (stride, leading) if span == 0 else (leading, stride)
        byte = line * size
        offsets = (
            byte // width * to_next_span
            + byte % width
            + along % 8 * width
            + along // 8 * to_next_eight
        )
    offsets = swizzle_offsets(start + offsets[..., None] + np.arange(size), span, first_line)
    image[offsets] = encode(lines, kind).reshape(offsets.shape)
    fields = (
        leading // 16 << 16
        | stride // 16 << 32
        | first_line << 49
        | [0, 128, 64, 32].index(span) << 62
    )
    address = kernel.make(f"llvm.ptrtoint {kernel.at(start)} : {SHARED} to i64")
    address = kernel.make(f"arith.andi {address}, {kernel.number(0x3FFFF, 'i64')} : i64")
    address = kernel.make(f"arith.shrui {address}, {kernel.number(4, 'i64')} : i64")
    return kernel.make(f"arith.ori {address}, {kernel.number(fields, 'i64')} : i64")


def of_warps(fragment, matrix, *arguments):
    return np.vstack([fragment(rows, *arguments) for rows in np.split(matrix, 4)])


def wgmma(n, left, right, sums, span, flags="", shift=0):
    """`flags`: `a` and `b` transpose, `-` negates, `0` drops the sums, `s` saturates,
    and `r` has A in registers."""
    kernel = Kernel(
        f"wgmma n{n} {left} {right} {sums}, swizzle {span}, '{flags}', {shift} bytes in",
        threads=128,
    )
    k = 256 // BITS[left]
    a, b, c = draw(left, 64, k), draw(right, k, n), draw_sums(sums, 64, n)
    image = np.zeros(24576, np.uint8)
    lhs = place_matrix(kernel, image, a, left, span, "a" in flags, shift, shift // 128)
    rhs = place_matrix(kernel, image, b.T, right, span, "b" in flags, 12288 + shift, shift // 128)
    kernel.fill_shared(image)
    register = "i32" if sums != "f32" else "f32"
    start = kernel.read(encode(of_warps(fragment_of_sums, c), sums), register)
    types, count = [register] * len(start), len(start)
    fence, finish = (
        "nvvm.wgmma.fence.aligned",
        ["nvvm.wgmma.commit.group.sync.aligned", "nvvm.wgmma.wait.group.sync.aligned 0"],
    )
    if "r" in flags or sums == "f16":
        held = kernel.read(encode(of_warps(fragment_of_a, a, left), left)) if "r" in flags else []
        operands = [
            *zip(start, types, strict=True),
            *((value, "i32") for value in held),
            (lhs, "i64"),
            (rhs, "i64"),
        ]
        factor = (
            "{" + ", ".join(f"${2 * count + i}" for i in range(4)) + "}"
            if held
            else f"${2 * count}"
        )
        text = (
            "wgmma.fence.sync.aligned;"
            f" wgmma.mma_async.sync.aligned.m64n{n}k{k}.{sums}.{left}.{right}"
        )
        text += f" {list_operands(count)}, {factor}, ${count + len(operands) - 1}, 1, 1, 1"
        text += (", 0" * (not held) + f", {int('b' in flags)}") * (k == 16)
        text += "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        constraints = (
            [f"={register[0].replace('i', 'r')}"] * count
            + [*map(str, range(count))]
            + ["r"] * len(held)
        )
        results = kernel.assemble(text, ",".join([*constraints, "l", "l"]), operands, types)
    else:
        whole = kernel.make(f"llvm.mlir.poison : {struct_of(types)}")
        for i, value in enumerate(start):
            whole = kernel.make(f"llvm.insertvalue {value}, {whole}[{i}] : {struct_of(types)}")
        kernel.do(fence)
        whole = kernel.make(
            f"nvvm.wgmma.mma_async {lhs}, {rhs}, {whole}, #nvvm.shape<m = 64, n = {n}, k = {k}>,"
            f" D[<{sums}>,"
            f" <{'zero' if '0' in flags else 'one'}>{', <satfinite>' * ('s' in flags)}],"
            f" A[<{left}>, <{'neg' if '-' in flags else 'one'}>,"
            f" <{'col' if 'a' in flags else 'row'}>],"
            f" B[<{right}>, <one>, <{'row' if 'b' in flags else 'col'}>]"
            f" : {struct_of(types)} -> {struct_of(types)}"
        )
        kernel.do(*finish)
        results = kernel.members(whole, types)
    expected = multiply(-a if "-" in flags else a, b, c * ("0" not in flags), sums, "s" in flags)
    kernel.expect(results, encode(of_warps(fragment_of_sums, expected), sums), register)
    return kernel


def warpgroup_matmul():
    kernel = Kernel("nvgpu's copies, mbarriers and warpgroup product", threads=128)
    a, b = np.float16(draw("f16", 128, 64)), np.float16(draw("f16", 64, 128))
    tensors = [Argument(x, None, (len(x), 64), 128) for x in (a, b)]
    lhs_map, rhs_map = (tensor.map for tensor in tensors)
    lhs, rhs = (
        kernel.make(
            f"builtin.unrealized_conversion_cast {kernel.add(tensor)[0]}"
            f" : !llvm.ptr to {tensor.map}"
        )
        for tensor in tensors
    )
    product = np.float32(a) @ np.float32(b) + np.float32(0)
    output, output_type = kernel.add(Argument(np.zeros_like(product), product))
    group = "!nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>, num_barriers = 2>"
    tall, wide = "memref<128x64xf16, 3>", "memref<64x128xf16, 3>"
    halves = [f"memref<64x64xf16, strided<[64, 1], offset: {offset}>, 3>" for offset in (0, 4096)]
    sums = "<fragmented = vector<128x128xf32>>"
    kernel.do(*(f"%c{value} = arith.constant {value} : index" for value in (0, 1, 64, 128, 32768)))
    kernel.do(f"""
      %false = arith.constant false
      %x = memref.get_global @lhs : {tall}
      %y = memref.get_global @rhs : {tall}
      %y0 = memref.subview %y[0, 0][64, 64][1, 1] : {tall} to {halves[0]}
      %y1 = memref.subview %y[64, 0][64, 64][1, 1] : {tall} to {halves[1]}
      %both = memref.reinterpret_cast %y to offset: [0], sizes: [64, 128], strides: [128, 1]
          : {tall} to {wide}
      %bars = nvgpu.mbarrier.create -> {group}
      nvgpu.mbarrier.init %bars[%c1], %c1, predicate = %first : {group}
      nvgpu.mbarrier.init %bars[%c0], %c128, predicate = %first : {group}
      nvvm.fence.proxy {{kind = #nvvm.proxy_kind<async>}}
      gpu.barrier
      nvgpu.tma.prefetch.descriptor {lhs}, predicate = %first : {lhs_map}
      nvgpu.mbarrier.arrive.expect_tx %bars[%c1], %c32768, predicate = %first : {group}
      nvgpu.tma.async.load {lhs}[%c0, %c0], %bars[%c1] to %x, predicate = %first
          : {lhs_map}, {group} -> {tall}
      scf.if %first {{
        nvgpu.tma.fence.descriptor {rhs} : {rhs_map}
        nvgpu.tma.async.load {rhs}[%c0, %c0], %bars[%c1] to %y0 : {rhs_map}, {group} -> {halves[0]}
        nvgpu.tma.async.load {rhs}[%c64, %c0], %bars[%c1] to %y1 : {rhs_map}, {group} -> {halves[1]}
      }}
      nvgpu.mbarrier.try_wait.parity %bars[%c1], %false, %c32768 : {group}
      %token = nvgpu.mbarrier.arrive %bars[%c0] : {group} -> !nvgpu.mbarrier.token
      scf.while : () -> () {{
        %over = nvgpu.mbarrier.test.wait %bars[%c0], %token : {group}, !nvgpu.mbarrier.token
        %again = arith.cmpi eq, %over, %false : i1
        scf.condition(%again)
      }} do {{
        scf.yield
      }}
      %p = nvgpu.warpgroup.generate.descriptor %x, {lhs} : {tall}, {lhs_map} -> <tensor = {tall}>
      %q = nvgpu.warpgroup.generate.descriptor %both, {rhs} : {wide}, {rhs_map} -> <tensor = {wide}>
      %zero = nvgpu.warpgroup.mma.init.accumulator -> {sums}
      %sums = nvgpu.warpgroup.mma %p, %q, %zero {{transposeB, waitGroup = 0}}
          : <tensor = {tall}>, <tensor = {wide}>, {sums} -> {sums}
      nvgpu.warpgroup.mma.store %sums, {output} : {sums} to {output_type}""")
    return kernel

"""Writes a program in the llvm dialect that prints the results of many ops on edge values."""

import itertools

ATOMICS = "add sub _xor max _or nand umin uinc_wrap _and usub_cond min xchg udec_wrap usub_sat umax"
RECORD = "!llvm.struct<(i8, i32, array<3 x i16>)>"
FUNCTIONS = {"twice": "add", "square": "mul"}

lines = []
numbers = itertools.count()


def emit(text):
    name = f"%{next(numbers)}"
    lines.append(f"{name} = {text}")
    return name


def constant(value, kind="i64"):
    return emit(f"llvm.mlir.constant({value} : {kind}) : {kind}")


def show(value, kind="i64"):
    if kind != "i64":
        value = emit(f"llvm.zext {value} : {kind} to i64")
    lines.append(f"llvm.call @printI64({value}) : (i64) -> ()")
    lines.append("llvm.call @printNewline() : () -> ()")


def intrinsic(name, operands, kind, result=None):
    types = ", ".join([kind] * len(operands))
    return emit(f'"llvm.intr.{name}"({", ".join(operands)}) : ({types}) -> {result or kind}')


def show_pair(pair, kind):
    for index, member in enumerate([kind, "i1"]):
        show(emit(f"llvm.extractvalue {pair}[{index}] : !llvm.struct<({kind}, i1)>"), member)


def integers(width):
    kind = f"i{width}"
    edges = [constant(n, kind) for n in (0, -1, 77, 2 ** (width - 1) - 1, -(2 ** (width - 1)))]
    cell = emit(f"llvm.alloca {constant(1)} x {kind} : (i64) -> !llvm.ptr")
    for a in edges:
        for name in ("bswap", "bitreverse"):
            show(intrinsic(name, [a], kind), kind)
    for a, b in itertools.product(edges, edges):
        for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul"):
            pair = f"!llvm.struct<({kind}, i1)>"
            show_pair(intrinsic(f"{name}.with.overflow", [a, b], kind, pair), kind)
        for name, amount in itertools.product(("fshl", "fshr"), edges[:3]):
            show(intrinsic(name, [a, b, amount], kind), kind)
        for name in ("sadd", "uadd", "ssub", "usub"):
            show(intrinsic(f"{name}.sat", [a, b], kind), kind)
        for name in ("sshl.sat", "ushl.sat"):
            show(intrinsic(name, [a, constant(9, kind)], kind), kind)
        for name in ("scmp", "ucmp"):
            show(intrinsic(name, [a, b], kind, "i8"), "i8")
        lines.append(f"llvm.store {a}, {cell} : {kind}, !llvm.ptr")
        swap = f"llvm.cmpxchg {cell}, {b}, {edges[2]} seq_cst seq_cst : !llvm.ptr, {kind}"
        show_pair(emit(swap), kind)
        for name in ATOMICS.split():
            show(emit(f"llvm.atomicrmw {name} {cell}, {b} seq_cst : !llvm.ptr, {kind}"), kind)


def show_wide(value, kind):
    for shift in range(0, int(kind[1:]), 64):
        part = emit(f"llvm.lshr {value}, {constant(shift, kind)} : {kind}")
        show(emit(f"llvm.trunc {part} : {kind} to i64"))


def wide_integers(width):
    kind = f"i{width}"
    edges = [constant(n, kind) for n in (-1, 3**40, -(5**27), 2 ** (width - 1) - 1)]
    for a, b in itertools.product(edges, edges):
        for name in "add sub mul and or xor udiv sdiv urem srem".split():
            show_wide(emit(f"llvm.{name} {a}, {b} : {kind}"), kind)
        for name in "smax smin umax umin".split():
            show_wide(intrinsic(name, [a, b], kind), kind)
        for predicate in ("slt", "uge", "eq"):
            less = emit(f'llvm.icmp "{predicate}" {a}, {b} : {kind}')
            show_wide(emit(f"llvm.select {less}, {a}, {edges[1]} : i1, {kind}"), kind)
    for a, name, amount in itertools.product(edges, ("shl", "ashr"), (1, 64)):
        show_wide(emit(f"llvm.{name} {a}, {constant(amount, kind)} : {kind}"), kind)
    for name in ("sext", "zext"):
        show_wide(emit(f"llvm.{name} {constant(-5, 'i32')} : i32 to {kind}"), kind)


def vector_of(values, element="i32"):
    kind = f"vector<{len(values)}x{element}>"
    return emit(f"llvm.mlir.constant(dense<{list(values)}> : {kind}) : {kind}")


def show_vector(vector, count, element="i32"):
    for index in range(count):
        place = f"{vector}[{constant(index)} : i64] : vector<{count}x{element}>"
        show(emit(f"llvm.extractelement {place}"), element)


def vectors():
    six, twelve = vector_of(range(1, 7)), vector_of(range(-20, -8))
    v2, v4, v6, v8, v12 = (f"vector<{count}xi32>" for count in (2, 4, 6, 8, 12))
    sizes = "lhs_rows = 2 : i32, lhs_columns = 3 : i32, rhs_columns = 4 : i32"
    product = f"llvm.intr.matrix.multiply {six}, {twelve} {{{sizes}}} : ({v6}, {v12}) -> {v8}"
    show_vector(emit(product), 8)
    sizes = "rows = 3 : i32, columns = 4 : i32"
    show_vector(emit(f"llvm.intr.matrix.transpose {twelve} {{{sizes}}} : {v12} into {v12}"), 12)
    quads = [vector_of(range(4)), vector_of(range(5, 9))]
    show_vector(intrinsic("vector.interleave2", quads, v4, v8), 8)
    pair = f"!llvm.struct<({v4}, {v4})>"
    halves = intrinsic("vector.deinterleave2", [vector_of(range(8))], v8, pair)
    for half in (0, 1):
        show_vector(emit(f"llvm.extractvalue {halves}[{half}] : {pair}"), 4)
    show_vector(emit(f"llvm.intr.vector.extract {twelve}[4] : {v4} from {v12}"), 4)
    part = vector_of([8, 9])
    show_vector(emit(f"llvm.intr.vector.insert {part}, {six}[2] : {v2} into {v6}"), 6)
    bounds = f"{constant(5)}, {constant(7)} : i64, i64"
    show_vector(emit(f"llvm.intr.get.active.lane.mask {bounds} to vector<16xi1>"), 16, "i1")
    whole = emit(f"llvm.bitcast {vector_of([1, -2, 3, -4])} : {v4} to i128")
    cell = emit(f"llvm.alloca {constant(4)} x i32 {{alignment = 16}} : (i64) -> !llvm.ptr")
    lines.append(f"llvm.store {whole}, {cell} : i128, !llvm.ptr")
    show_vector(emit(f"llvm.load {cell} : !llvm.ptr -> {v4}"), 4)
    show_wide(emit(f"llvm.load {cell} : !llvm.ptr -> i128"), "i128")


def floats():
    def show_float(value):
        show(emit(f"llvm.bitcast {value} : f32 to i32"), "i32")

    x = constant(1.375, "f32")
    for power in (0, 7, -149, 200):
        show_float(emit(f"llvm.intr.ldexp({x}, {constant(power, 'i32')}) : (f32, i32) -> f32"))
    pair = intrinsic("sincos", [x], "f32", "!llvm.struct<(f32, f32)>")
    for member in (0, 1):
        show_float(emit(f"llvm.extractvalue {pair}[{member}] : !llvm.struct<(f32, f32)>"))
    cell = emit(f"llvm.alloca {constant(1)} x f32 : (i64) -> !llvm.ptr")
    lines.append(f"llvm.store {constant(5.0, 'f32')}, {cell} : f32, !llvm.ptr")
    for _ in range(2):
        show_float(emit(f"llvm.atomicrmw fsub {cell}, {x} seq_cst : !llvm.ptr, f32"))


def symbols():
    """A struct with a value is read, and one of two functions is called through a pointer."""
    record = emit("llvm.mlir.addressof @record : !llvm.ptr")
    for indices, kind in (("0, 0", "i8"), ("0, 1", "i32"), ("0, 2, 0", "i16"), ("0, 2, 2", "i16")):
        show(emit(f"llvm.load {address(record, indices, RECORD)} : !llvm.ptr -> {kind}"), kind)
    first, second = (emit(f"llvm.mlir.addressof @{name} : !llvm.ptr") for name in FUNCTIONS)
    for flag in (0, 1):
        chosen = emit(f"llvm.select {constant(flag, 'i1')}, {first}, {second} : i1, !llvm.ptr")
        show(emit(f"llvm.call {chosen}({constant(9)}) : !llvm.ptr, (i64) -> i64"))


def float_classes():
    for bits in (0, 1, 0x3F800000, 0x7F800000, 0x7FC00000):
        for sign in (0, 1 << 31):
            x = constant(f"0x{bits | sign:08X}", "f32")
            for mask in (3, *(1 << bit for bit in range(2, 10))):
                test = f'"llvm.intr.is.fpclass"({x}) <{{bit = {mask} : i32}}> : (f32) -> i1'
                show(emit(test), "i1")


def address(base, indices, kind):
    return emit(f"llvm.getelementptr {base}[{indices}] : (!llvm.ptr) -> !llvm.ptr, {kind}")


def layouts():
    null = emit("llvm.mlir.zero : !llvm.ptr")
    members = "(i8, f64, i1, vector<3xf32>, array<3 x i16>, ptr, vector<9xi1>)"
    for kind in (f"!llvm.struct<{members}>", f"!llvm.struct<packed {members}>"):
        for indices in ("-3", "1, 4, 2", *(f"0, {member}" for member in range(7))):
            show(emit(f"llvm.ptrtoint {address(null, indices, kind)} : !llvm.ptr to i64"))


def memory():
    """Bytes are set, moved over themselves, and read in other types than they were written."""
    heap = emit(f"llvm.call @malloc({constant(32)}) : (i64) -> !llvm.ptr")
    table = emit("llvm.mlir.addressof @table : !llvm.ptr")
    for name, to, source, kind, size in (
        ("memset", heap, constant(-91, "i8"), "i8", 32),
        ("memcpy", address(heap, "4", "i8"), table, "!llvm.ptr", 16),
        ("memmove", address(heap, "7", "i8"), address(heap, "2", "i8"), "!llvm.ptr", 20),
    ):
        operands = f"({to}, {source}, {constant(size)}) <{{isVolatile = false}}>"
        lines.append(f'"llvm.intr.{name}"{operands} : (!llvm.ptr, {kind}, i64) -> ()')
    for base, width in itertools.product((heap, table), (8, 16, 32, 64)):
        for index in range(128 // width):
            kind = f"i{width}"
            show(emit(f"llvm.load {address(base, index, kind)} : !llvm.ptr -> {kind}"), kind)
    odd = address(heap, "3", "i8")
    lines.append(f"llvm.store {constant(-(3**39))}, {odd} {{alignment = 1}} : i64, !llvm.ptr")
    for place in (odd, address(heap, "5", "i8"), address(table, "1", "i32")):
        show(emit(f"llvm.load {place} {{alignment = 1}} : !llvm.ptr -> i64"))
    bits = emit(f"llvm.load {table} : !llvm.ptr -> vector<16xi1>")
    show(emit(f"llvm.bitcast {bits} : vector<16xi1> to i16"), "i16")
    lines.append(f"llvm.call @free({heap}) : (!llvm.ptr) -> ()")


for width in (16, 64):
    integers(width)
for width in (65, 128):
    wide_integers(width)
vectors()
floats()
symbols()
float_classes()
layouts()
memory()
print("llvm.func @printI64(i64) llvm.func @printNewline()")
print("llvm.func @malloc(i64) -> !llvm.ptr llvm.func @free(!llvm.ptr)")
print("llvm.mlir.global internal constant @table(dense<[19088743, -2, 3, -400]> : tensor<4xi32>)")
print("  {alignment = 8} : !llvm.array<4 x i32>")
print(f"""llvm.mlir.global internal constant @record() : {RECORD} {{
  %0 = llvm.mlir.zero : {RECORD}
  %1 = llvm.mlir.constant(-3 : i8) : i8
  %2 = llvm.insertvalue %1, %0[0] : {RECORD}
  %3 = llvm.mlir.constant(dense<[5, 6, -7]> : tensor<3xi16>) : !llvm.array<3 x i16>
  %4 = llvm.insertvalue %3, %2[2] : {RECORD}
  llvm.return %4 : {RECORD}
}}""")
for name, op in FUNCTIONS.items():
    body = f"%0 = llvm.{op} %x, %x : i64 llvm.return %0 : i64"
    print(f"llvm.func internal @{name}(%x: i64) -> i64 {{ {body} }}")
print("\n".join(["llvm.func @main() {", *lines, "llvm.return }"]))

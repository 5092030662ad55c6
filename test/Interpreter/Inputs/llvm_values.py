"""Writes a program in the llvm dialect that prints the results of many ops on edge values."""

import itertools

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
        lines.append(f"llvm.store {a}, {cell} : {kind}, !llvm.ptr")
        swap = f"llvm.cmpxchg {cell}, {b}, {edges[2]} seq_cst seq_cst : !llvm.ptr, {kind}"
        show_pair(emit(swap), kind)
        for name in "add sub _xor max _or umin _and min xchg umax".split():
            show(emit(f"llvm.atomicrmw {name} {cell}, {b} seq_cst : !llvm.ptr, {kind}"), kind)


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
    bits = emit(f"llvm.load {table} : !llvm.ptr -> vector<16xi1>")
    show(emit(f"llvm.bitcast {bits} : vector<16xi1> to i16"), "i16")
    lines.append(f"llvm.call @free({heap}) : (!llvm.ptr) -> ()")


for width in (16, 64):
    integers(width)
float_classes()
layouts()
memory()
print("llvm.func @printI64(i64) llvm.func @printNewline()")
print("llvm.func @malloc(i64) -> !llvm.ptr llvm.func @free(!llvm.ptr)")
print("llvm.mlir.global internal constant @table(dense<[19088743, -2, 3, -400]> : tensor<4xi32>)")
print("  {alignment = 8} : !llvm.array<4 x i32>")
print("\n".join(["llvm.func @main() {", *lines, "llvm.return }"]))

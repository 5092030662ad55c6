"""Runs each SPIR-V instruction on a Vulkan device and in the interpreter, and compares the two.

usage: spirv_instructions.py FOLDER [--matrices]

Each group of instructions is one kernel. The interpreter runs it both as written, and as it is
read back from the binary. Operands stay where the specification defines the result.
"""

import itertools
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

THREADS, WORKGROUP, LANES = 144, 48, 8
EDGES = [0, 1, -1, 2, 127, -128, 32767, -32768, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]
SPECIAL = [0, -0.0, 1, -1, 0.5, -1.5, 2.5, 1000.3, -3e-3, np.inf, -np.inf, np.nan]
rng = np.random.default_rng(1)
# An operand for each thread, by the letter that names it in the tables.
INTEGERS = {
    "a": np.repeat(EDGES, 12),
    "b": np.tile(EDGES, 12),
    "r": rng.integers(-(2**63), 2**63, THREADS),
    "q": rng.integers(-(2**63), 2**63, THREADS),
    "d": rng.choice([-128, -7, -2, 1, 3, 64, 127], THREADS),  # Divisors.
    "p": rng.integers(1, 128, THREADS),
    "n": rng.integers(0, 128, THREADS),
    "s": rng.integers(0, 8, THREADS),
    "t": rng.integers(0, 4, THREADS),
    "m": rng.integers(-8, 0, THREADS),
    "w": rng.integers(0, 17, THREADS),
}
FLOATS = {
    "x": np.repeat(SPECIAL, 12),
    "y": np.tile(SPECIAL, 12),
    "f": rng.uniform(-3, 3, THREADS),
    "g": rng.uniform(-3, 3, THREADS),
    "u": rng.uniform(-0.9, 0.9, THREADS),
    "v": rng.uniform(1.1, 100, THREADS),
    "e": rng.choice([-2, -1, 0.5, 1, 2], THREADS),  # Sums and products of these are exact.
    "h": rng.integers(-40, 40, THREADS) / 4,
}


class Value(NamedTuple):
    name: str
    type: str


def vector(count, type):
    return f"vector<{count}x{type}>"


def pointer(type, storage="StorageBuffer"):
    return f"!spirv.ptr<{type}, {storage}>"


def block(element):
    return f"!spirv.struct<(!spirv.rtarray<{element}, stride=8> [0]), Block>"


BUILT_INS = dict.fromkeys(
    "GlobalInvocationId LocalInvocationId WorkgroupId NumWorkgroups".split(), vector(3, "i32")
)
BUILT_INS |= dict.fromkeys(
    "LocalInvocationIndex NumSubgroups SubgroupId SubgroupLocalInvocationId SubgroupSize".split(),
    "i32",
)
BUILT_INS |= {f"Subgroup{how}Mask": vector(4, "i32") for how in ["Eq", "Ge", "Gt", "Le", "Lt"]}
BUFFERS = {"integers": "i64", "floats": "f64", "results": "i64"}
GLOBALS = {name: pointer(block(type)) for name, type in BUFFERS.items()}
GLOBALS |= {name: pointer(type, "Input") for name, type in BUILT_INS.items()}
GLOBALS |= {"shared": pointer(f"!spirv.array<{6 * 64} x i32>", "Workgroup")}
GLOBALS |= {"own": pointer("!spirv.array<4 x i32>", "Private")}


class Kernel:
    """The text of one kernel, which stores each result in a row of its own."""

    def __init__(self):
        self.lines, self.numbers, self.operands = [], itertools.count(), {}
        self.rows = []
        self.thread = self.part(self.built_in("GlobalInvocationId"), "i32", 0)
        self.local = self.built_in("LocalInvocationIndex")

    def op(self, name, type, *operands, **attributes):
        result = Value(f"%v{next(self.numbers)}", type)
        names, types = (", ".join(column) for column in zip(*operands or [("", "")], strict=True))
        listed = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        text = f'"spirv.{name}"({names}) {{{listed}}} : ({types}) -> ({type})'
        self.lines.append(f"{result.name} = {text}" if type else text)
        return result

    def number(self, value, type="i32"):
        return self.op("Constant", type, value=f"{value} : {type}")

    def part(self, whole, type, *indices):
        return self.op("CompositeExtract", type, whole, indices=self.listed(*indices))

    def listed(self, *numbers):
        return f"[{', '.join(f'{number} : i32' for number in numbers)}]"

    def address(self, name):
        return self.op("mlir.addressof", GLOBALS[name], variable=f"@{name}")

    def built_in(self, name):
        return self.op("Load", BUILT_INS[name], self.address(name))

    def cell(self, buffer, row):
        index = self.op("IAdd", "i32", self.thread, self.number(row * THREADS))
        return self.op(
            "AccessChain", pointer(BUFFERS[buffer]), self.address(buffer), self.number(0), index
        )

    def convert(self, value, type):
        if value.type == type:
            return value
        if type == "i1":
            low = self.op("BitwiseAnd", value.type, value, self.number(1, value.type))
            return self.op("INotEqual", type, low, self.number(0, value.type))
        if value.type == "i1":
            return self.op("Select", type, value, self.number(1, type), self.number(0, type))
        return self.op("FConvert" if type[0] == "f" else "SConvert", type, value)

    def get(self, letters, type):
        """One operand, or a vector of several."""
        if len(letters) > 1:
            parts = [self.get(letter, type) for letter in letters]
            return self.op("CompositeConstruct", vector(len(parts), type), *parts)
        if (letters, type) not in self.operands:
            buffer, table = ("floats", FLOATS) if letters in FLOATS else ("integers", INTEGERS)
            wide = self.op("Load", BUFFERS[buffer], self.cell(buffer, list(table).index(letters)))
            self.operands[letters, type] = self.convert(wide, type)
        return self.operands[letters, type]

    def keep(self, label, value, tolerance=0.0):
        if value.type.startswith("vector"):
            count, element = value.type[7:-1].split("x")
            for i in range(int(count)):
                self.keep(f"{label} [{i}]", self.part(value, element, i), tolerance)
            return
        # A driver may drop a rounding that a widening follows, so a float leaves as its bits.
        is_float = value.type[0] == "f"
        bits = self.op("Bitcast", f"i{value.type[1:]}", value) if is_float else value
        self.op("Store", "", self.cell("results", len(self.rows)), self.convert(bits, "i64"))
        self.rows.append((label, int(value.type[1:]) // 8 * is_float, tolerance))

    def test(self, names, operands, types, result=None, tolerance=0.0, **attributes):
        """Each op on each type. A `result` of None has the type of the first operand."""
        for name, type in itertools.product(names.split(), types.split()):
            values = [self.get(letters, type) for letters in operands.split()]
            value = self.op(name, result or values[0].type, *values, **attributes)
            self.keep(f"{name} {operands} {type}", value, tolerance)


def integers(k):
    widths = "i8 i16 i32 i64"
    orders = " ".join(
        "".join(name)
        for name in itertools.product("SU", ["LessThan", "GreaterThan"], ["", "Equal"])
    )
    k.test("IAdd ISub IMul BitwiseAnd BitwiseOr BitwiseXor", "a b", widths)
    k.test("GL.SMax GL.SMin GL.UMax GL.UMin", "a b", widths)
    k.test(f"IEqual INotEqual {orders}", "a b", widths, "i1")
    k.test("SDiv UDiv UMod", "r d", widths)
    k.test("SRem SMod", "r d", widths)
    k.test("SNegate Not GL.SAbs GL.SSign", "a", widths)
    k.test("ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic", "r s", widths)
    k.test("GL.SClamp", "r m p", widths)
    k.test("GL.UClamp", "r p m", widths)
    k.test("LogicalAnd LogicalOr LogicalEqual LogicalNotEqual", "r q", "i1")
    k.test("LogicalNot", "r", "i1")
    k.test("SConvert UConvert", "r", "i8 i16 i64", "i32")
    k.test("SConvert UConvert", "r", "i32", "i8")
    k.test("IAdd IMul", "ar bq", "i32")
    for operand in "ar":
        k.test("BitCount BitReverse GL.FindILsb GL.FindSMsb GL.FindUMsb", operand, "i32")
    k.test("BitFieldInsert", "r q w s", "i32")
    k.test("BitFieldSExtract BitFieldUExtract", "r s w", "i32")
    for name in ["IAddCarry", "ISubBorrow", "SMulExtended", "UMulExtended"]:
        both = k.op(name, "!spirv.struct<(i32, i32)>", k.get("a", "i32"), k.get("b", "i32"))
        for half in [0, 1]:
            k.keep(f"{name} {half}", k.part(both, "i32", half))
    packed = {"format": "#spirv.packed_vector_format<PackedVectorFormat4x8Bit>"}
    k.test("SDot UDot SUDot", "r q", "i32", **packed)
    k.test("SDot UDot SUDot", "rqab qrdm", "i8", "i32")
    k.test("SDotAccSat UDotAccSat SUDotAccSat", "r q a", "i32", **packed)
    k.test("Bitcast", "r", "i64", vector(4, "i16"))
    k.test("Bitcast", "rqab", "i8", "i32")


def floats(k):
    widths = "f16 f32 f64"
    orders = ["Equal", "NotEqual", "LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"]
    comparisons = " ".join(f"F{kind}{order}" for kind in ["Ord", "Unord"] for order in orders)
    for operands in ["x y", "f g"]:
        k.test("FAdd FSub FMul", operands, widths, no_contraction="unit")
    k.test(comparisons, "x y", widths, "i1")
    k.test("IsNan IsInf", "x", widths, "i1")
    k.test("FNegate GL.FAbs GL.Floor GL.Ceil GL.RoundEven GL.Round", "x", "f32 f64")
    k.test("GL.FSign GL.Fract GL.RoundEven", "h", widths)
    k.test("GL.FMax GL.FMin", "f g", widths)
    k.test("GL.FClamp", "h u v", widths)
    k.test("GL.Fma GL.FMix", "h e e", widths)
    k.test("FRem FMod", "h e", "f32 f64", tolerance=1e-30)
    k.test("FDiv", "x y", "f32 f64", tolerance=1e-6)
    k.test("GL.Sqrt GL.InverseSqrt GL.Log GL.Log2 GL.Acosh", "v", "f32", tolerance=1e-5)
    k.test("GL.Exp GL.Exp2 GL.Sinh GL.Cosh GL.Tanh GL.Asinh", "f", "f32", tolerance=1e-5)
    k.test("GL.Sin GL.Cos GL.Atan", "f", "f32", tolerance=1e-4)
    k.test("GL.Tan GL.Asin GL.Acos GL.Atanh", "u", "f32", tolerance=1e-3)
    k.test("GL.Pow", "v f", "f32", tolerance=1e-5)
    k.test("ConvertFToS", "f", widths, "i32")
    k.test("ConvertFToU", "v", widths, "i8")
    k.test("ConvertSToF ConvertUToF", "r", "i8 i32 i64", "f32")
    k.test("Bitcast", "f", "f64", vector(2, "i32"))
    k.test("Bitcast", "fg", "f16", "i32")
    k.test("Dot", "hehe eehh", "f32", "f32", tolerance=1e-30)
    k.test("VectorTimesScalar", "fgu v", widths)
    k.test("GL.Length", "fgu", "f32", "f32", tolerance=1e-6)
    k.test("GL.Distance", "fg uv", "f32", "f32", tolerance=1e-6)
    k.test("GL.Normalize", "fgv", "f32", tolerance=1e-6)
    k.test("GL.Cross GL.Reflect", "fgu uhe", "f32", tolerance=1e-4)
    k.test("GL.PackHalf2x16", "he", "f32", "i32")
    k.test("GL.PackSnorm4x8", "fgue", "f32", "i32")
    k.test("GL.UnpackSnorm4x8", "r", "i32", vector(4, "f32"), tolerance=1e-6)
    finite = k.op("BitwiseAnd", "i32", k.get("r", "i32"), k.number(0xBBFFBBFF))
    halves = k.op("BitwiseOr", "i32", finite, k.number(0x04000400))
    k.keep("GL.UnpackHalf2x16", k.op("GL.UnpackHalf2x16", vector(2, "f32"), halves))
    k.keep("GL.Ldexp", k.op("GL.Ldexp", "f32", k.get("f", "f32"), k.get("m", "i32")))
    both = k.op("GL.FrexpStruct", "!spirv.struct<(f32, i32)>", k.get("h", "f32"))
    k.keep("GL.FrexpStruct 0", k.part(both, "f32", 0))
    k.keep("GL.FrexpStruct 1", k.part(both, "i32", 1))


def composites(k):
    def matrix(columns, rows):
        return f"!spirv.matrix<{columns} x {vector(rows, 'f32')}>"

    def keep_matrix(name, columns, rows, *operands):
        value = k.op(name, matrix(columns, rows), *operands)
        for column in range(columns):
            k.keep(f"{name} {column}", k.part(value, vector(rows, "f32"), column), 1e-5)
        return value

    four, index, word = k.get("rqab", "i32"), k.get("t", "i32"), k.get("d", "i32")
    k.keep("VectorExtractDynamic", k.op("VectorExtractDynamic", "i32", four, index))
    k.keep("VectorInsertDynamic", k.op("VectorInsertDynamic", four.type, four, word, index))
    k.keep("Select", k.op("Select", four.type, k.get("rqdp", "i1"), four, k.get("dpns", "i32")))
    k.test("VectorShuffle", "rqa bd", "i32", vector(3, "i32"), components=k.listed(4, 0, 2))
    tall = keep_matrix("CompositeConstruct", 2, 3, k.get("fgu", "f32"), k.get("heg", "f32"))
    wide = keep_matrix("Transpose", 3, 2, tall)
    keep_matrix("MatrixTimesMatrix", 3, 3, tall, wide)
    keep_matrix("MatrixTimesScalar", 2, 3, tall, k.get("u", "f32"))
    for name, rows, operands in [
        ("MatrixTimesVector", 3, [tall, k.get("eu", "f32")]),
        ("VectorTimesMatrix", 2, [k.get("eug", "f32"), tall]),
    ]:
        k.keep(name, k.op(name, vector(rows, "f32"), *operands), 1e-5)

    # A struct in a variable is written by a chain, copied, and read as a whole.
    array = f"!spirv.array<2 x {four.type}>"
    type = f"!spirv.struct<(i8, {array}, f64)>"
    rows = k.op("CompositeConstruct", array, four, k.get("dpns", "i32"))
    record = k.op("CompositeConstruct", type, k.get("q", "i8"), rows, k.get("f", "f64"))
    record = k.op("CompositeInsert", type, word, record, indices=k.listed(1, 0, 2))
    function = {"storage_class": "#spirv.storage_class<Function>"}
    first, second = (k.op("Variable", pointer(type, "Function"), **function) for _ in range(2))
    k.op("Store", "", first, record)
    cell = k.op("AccessChain", pointer("i32", "Function"), first, k.number(1), k.number(1), index)
    k.op("Store", "", cell, k.thread)
    k.op("CopyMemory", "", second, first)
    record = k.op("Load", type, second)
    for path, member in [([0], "i8"), ([1, 0], four.type), ([1, 1], four.type), ([2], "f64")]:
        k.keep(f"member {path}", k.part(record, member, *path))

    own = k.op("CompositeConstruct", "!spirv.array<4 x i32>", word, index, k.thread, k.local)
    k.op("Store", "", k.address("own"), own)
    k.keep("Private", k.op("FunctionCall", "i32", index, callee="@pick"))
    k.keep("SpecConstant", k.op("mlir.referenceof", vector(2, "i32"), spec_const="@pair"))
    for name in BUILT_INS:
        k.keep(name, k.built_in(name))


def shared_cell(k, index):
    return k.op("AccessChain", pointer("i32", "Workgroup"), k.address("shared"), index)


def synchronize(k):
    k.lines.append(
        "spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>"
    )


def atomics(k):
    """Each runs on a cell of its thread, and then on one that a neighbour reads."""
    none, cell = "#spirv.memory_semantics<None>", shared_cell(k, k.local)
    beside = shared_cell(k, k.op("BitwiseXor", "i32", k.local, k.number(9)))
    table = dict.fromkeys("And Or Xor IAdd ISub SMax SMin UMax UMin Exchange".split(), "b")
    for name, operands in (
        table | {"IIncrement": "", "IDecrement": "", "CompareExchange": "rb"}
    ).items():
        orders = ["equal_semantics", "unequal_semantics"] if operands == "rb" else ["semantics"]
        attributes = dict.fromkeys(orders, none) | {"memory_scope": "#spirv.scope<Workgroup>"}
        values = [k.get(letter, "i32") for letter in operands]
        k.op("Store", "", cell, k.get("a", "i32"))
        k.keep(f"Atomic{name} old", k.op(f"Atomic{name}", "i32", cell, *values, **attributes))
        synchronize(k)
        k.keep(f"Atomic{name} new", k.op("Load", "i32", beside))
        synchronize(k)


def subgroups(k):
    def group(name, type, *operands, how=None):
        attributes = {"group_operation": f"#spirv.group_operation<{how}>"} if how else {}
        scope = "#spirv.scope<Subgroup>"
        return k.op(f"GroupNonUniform{name}", type, *operands, execution_scope=scope, **attributes)

    def run_all(label):
        for names, value in folds.items():
            for name, how in itertools.product(names.split(), hows):
                size = [k.number(4)] if how == "ClusteredReduce" else []
                k.keep(
                    f"{label} {name} {how}", group(name, value.type, value, *size, how=how), 1e-30
                )
        ballot = group("Ballot", vector(4, "i32"), vote)
        k.keep(f"{label} Ballot", ballot)
        k.keep(f"{label} Elect", group("Elect", "i1"))
        for name in ["All", "Any", "AllEqual"]:
            k.keep(f"{label} {name}", group(name, "i1", vote))
        for how in hows[:3]:
            k.keep(f"{label} BitCount {how}", group("BallotBitCount", "i32", ballot, how=how))
        active = group("Ballot", ballot.type, k.op("Constant", "i1", value="true"))
        for name in ["BallotFindLSB", "BallotFindMSB"]:
            k.keep(f"{label} {name}", group(name, "i32", active))

    hows = ["Reduce", "InclusiveScan", "ExclusiveScan", "ClusteredReduce"]
    word, vote = k.get("r", "i32"), k.get("q", "i1")
    folds = {
        "IAdd IMul SMax SMin UMax UMin BitwiseAnd BitwiseOr BitwiseXor": word,
        "FAdd FMul FMax FMin": k.get("e", "f32"),
        "LogicalAnd LogicalOr LogicalXor": vote,
    }
    run_all("all")
    lane = k.built_in("SubgroupLocalInvocationId")
    for name, operand in [("Shuffle", k.get("s", "i32")), ("ShuffleXor", k.number(5))]:
        k.keep(name, group(name, vector(2, "f32"), k.get("fg", "f32"), operand))
    for name, amount in [("Broadcast", 3), ("QuadSwap", 0), ("QuadSwap", 1), ("QuadSwap", 2)]:
        k.keep(f"{name} {amount}", group(name, "i32", word, k.number(amount)))
    for name, test, bound in [("ShuffleUp", "UGreaterThan", 2), ("ShuffleDown", "ULessThan", 5)]:
        has_source = k.op(test, "i1", lane, k.number(bound))
        k.keep(name, k.op("Select", "i32", has_source, group(name, "i32", word, k.number(3)), word))

    # The same among the lanes that take a branch, and then among all again.
    taken = k.get("p", "i1")
    k.lines.append(f"spirv.mlir.selection {{ spirv.BranchConditional {taken.name}, ^then, ^merge")
    k.lines.append("^then:")
    run_all("some")
    k.lines.append("spirv.Branch ^merge ^merge: spirv.mlir.merge }")
    k.keep("after the branch", group("IAdd", "i32", word, how="Reduce"))


def matrices(k):
    """Each subgroup has 64 words of shared memory, which first hold two matrices of f16."""

    def matrix(element, use):
        return f"!spirv.coopmatrix<8x8x{element}, Subgroup, Matrix{use}>"

    def layout(name):
        return {"matrix_layout": f"#spirv.coop_matrix_layout_khr<{name}Major>"}

    def at(start, offset):
        return shared_cell(k, k.op("IAdd", "i32", start, k.number(offset)))

    start = k.op("IMul", "i32", k.built_in("SubgroupId"), k.number(64))
    own = k.op("IAdd", "i32", start, k.built_in("SubgroupLocalInvocationId"))
    for row, letters in enumerate("he eh hh ee he ee eh hh".split()):
        word = k.op("Bitcast", "i32", k.get(letters, "f16"))
        k.op("Store", "", at(own, 8 * row), word)
    synchronize(k)
    four, sums = k.number(4), matrix("f32", "Acc")
    a = k.op("KHR.CooperativeMatrixLoad", matrix("f16", "A"), at(start, 0), four, **layout("Row"))
    b = k.op(
        "KHR.CooperativeMatrixLoad", matrix("f16", "B"), at(start, 32), four, **layout("Column")
    )
    c = k.op("CompositeConstruct", sums, k.number(1.5, "f32"))
    product = k.op("KHR.CooperativeMatrixMulAdd", sums, a, b, c)
    product = k.op("FSub", sums, k.op("MatrixTimesScalar", sums, product, k.number(2.0, "f32")), c)
    synchronize(k)
    k.op("KHR.CooperativeMatrixStore", "", at(start, 0), product, k.number(8), **layout("Column"))
    synchronize(k)
    for row in range(8):
        k.keep(f"row {row}", k.op("Bitcast", "f32", k.op("Load", "i32", at(own, 8 * row))))
    k.keep("length", k.op("KHR.CooperativeMatrixLength", "i32", cooperative_matrix_type=sums))


CAPABILITIES = """Shader, Int8, Int16, Int64, Float16, Float64, SignedZeroInfNanPreserve,
    RoundingModeRTE, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
    GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformClustered,
    GroupNonUniformQuad"""
NEEDS = {
    integers: (
        ", DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked",
        "SPV_KHR_integer_dot_product",
    ),
    matrices: (", CooperativeMatrixKHR, VulkanMemoryModel", "SPV_KHR_cooperative_matrix"),
}
# A switch in a loop, with a return from inside a branch.
PICK = f"""spirv.func @pick(%n: i32) -> i32 "None" {{
  %own = spirv.mlir.addressof @own : {GLOBALS["own"]}
  %zero = spirv.Constant 0 : i32
  %one = spirv.Constant 1 : i32
  %total = spirv.Variable init(%one) : !spirv.ptr<i32, Function>
  spirv.mlir.loop {{
    spirv.Branch ^header(%zero : i32)
  ^header(%i: i32):
    %more = spirv.SLessThanEqual %i, %n : i32
    spirv.BranchConditional %more, ^body, ^merge
  ^body:
    %cell = spirv.AccessChain %own[%i] : {GLOBALS["own"]}, i32 -> !spirv.ptr<i32, Private>
    %x = spirv.Load "Private" %cell : i32
    %old = spirv.Load "Function" %total : i32
    spirv.mlir.selection {{
      spirv.Switch %i : i32, [default: ^add, 1: ^multiply, 3: ^leave]
    ^add:
      %sum = spirv.IAdd %old, %x : i32
      spirv.Store "Function" %total, %sum : i32
      spirv.Branch ^end
    ^multiply:
      %product = spirv.IMul %old, %x : i32
      spirv.Store "Function" %total, %product : i32
      spirv.Branch ^end
    ^leave:
      spirv.ReturnValue %x : i32
    ^end:
      spirv.mlir.merge
    }}
    spirv.Branch ^continue
  ^continue:
    %next = spirv.IAdd %i, %one : i32
    spirv.Branch ^header(%next : i32)
  ^merge:
    spirv.mlir.merge
  }}
  %result = spirv.Load "Function" %total : i32
  spirv.ReturnValue %result : i32
}}"""


def write_module(k, group, arrays):
    capabilities, extension = NEEDS.get(group, ("", ""))
    needs = f"#spirv.vce<v1.5, [{CAPABILITIES}{capabilities}], [{extension}]>"
    limits = ", ".join(f"{bound}subgroup_size = {LANES}" for bound in ["", "min_", "max_"])
    roles = {name: f"bind(0, {number})" for number, name in enumerate(BUFFERS)}
    roles |= {name: f'built_in("{name}")' for name in BUILT_INS}
    variables = [
        f"spirv.GlobalVariable @{name} {roles.get(name, '')} : {type}"
        for name, type in GLOBALS.items()
    ]
    modes = [
        f'spirv.ExecutionMode @kernel "{mode}", {width}'
        for mode in ["SignedZeroInfNanPreserve", "RoundingModeRTE"]
        for width in [16, 32, 64]
    ]
    arguments = ", ".join(
        f"%{name} : memref<{array.size}x{BUFFERS[name]}>" for name, array in arrays.items()
    )
    newline = "\n"
    return f"""module attributes {{gpu.container_module}} {{
gpu.module @kernels [#spirv.target_env<{needs}, #spirv.resource_limits<{limits}>>] {{
spirv.module Logical {"Vulkan" if group is matrices else "GLSL450"} requires {needs} {{
{newline.join(variables)}
spirv.SpecConstant @three spec_id(0) = 3 : i32
spirv.SpecConstant @seven spec_id(1) = -7 : i32
spirv.SpecConstantComposite @pair (@three, @seven) : vector<2xi32>
{PICK if group is composites else ""}
spirv.func @kernel() "None" {{
{newline.join(k.lines)}
spirv.Return
}}
spirv.EntryPoint "GLCompute" @kernel, {", ".join(f"@{name}" for name in GLOBALS)}
spirv.ExecutionMode @kernel "LocalSize", {WORKGROUP}, 1, 1
{newline.join(modes)}
}}
func.func private @kernel({arguments}) attributes {{gpu.kernel}}
}}
func.func @main({arguments}) {{
  %one = arith.constant 1 : index
  %grid = arith.constant {THREADS // WORKGROUP} : index
  %size = arith.constant {WORKGROUP} : index
  gpu.launch_func @kernels::@kernel blocks in (%grid, %one, %one) threads in (%size, %one, %one)
      args({arguments})
  return
}}
}}"""


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command[:4]} fails:\n{result.stderr[:2000]}")


def find_differences(rows, got, wanted):
    got, wanted = got.reshape(-1, THREADS), wanted.reshape(-1, THREADS)
    for (label, size, tolerance), ours, theirs in zip(rows, got, wanted, strict=True):
        same = ours == theirs
        if size:
            ours, theirs = (bits.astype(f"i{size}").view(f"f{size}") for bits in (ours, theirs))
            same = np.isclose(ours, theirs, tolerance, tolerance, equal_nan=True)
            # Only an exact result has the sign of its zero.
            same &= bool(tolerance) | (np.signbit(ours) == np.signbit(theirs)) | np.isnan(ours)
        for thread in np.flatnonzero(~same)[:1]:
            yield f"{label}, thread {thread}: {ours[thread]}, and on the device {theirs[thread]}"


def compare(group, folder):
    """Returns the number of results, and those that differ."""
    k = Kernel()
    group(k)
    arrays = {
        "integers": np.array(list(INTEGERS.values()), np.int64),
        "floats": np.array(list(FLOATS.values()), np.float64),
        "results": np.zeros((len(k.rows), THREADS), np.int64),
    }
    source, bundle = folder / f"{group.__name__}.mlir", folder / "kernel.bundle"
    source.write_text(write_module(k, group, arrays))
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array.ravel())

    def execute(*command):
        inputs = [f"--input=@{folder}/{name}.npy" for name in arrays]
        run(*command, *inputs, *(f"--output=@{folder}/{name}.out.npy" for name in arrays))
        return np.load(folder / "results.out.npy")

    serialize = ["cg-opt", source, "-p", "cg-vulkan-serialize,cg-vulkan-validate"]
    run(*serialize, "--emit=bundle", "-o", bundle)
    wanted = execute("cg-run", bundle, "--device=vulkan")
    differences = []
    for form, command in {"text": ["cg-opt", source], "binary": serialize}.items():
        got = execute(*command, "--interpret")
        differences += [f"{form}: {line}" for line in find_differences(k.rows, got, wanted)]
    return len(k.rows), differences


def main(folder, *flags):
    Path(folder).mkdir(exist_ok=True)
    groups = [matrices] if flags else [integers, floats, composites, atomics, subgroups]
    failed = False
    for group in groups:
        count, differences = compare(group, Path(folder))
        print(f"{group.__name__}: {count} results", *differences, sep="\n  ")
        failed |= bool(differences)
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])

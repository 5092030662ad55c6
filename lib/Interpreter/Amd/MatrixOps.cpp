// The matrix instructions: MFMA on CDNA, and WMMA on RDNA.

#include "Interpreter/Ops/Elementwise.h"
#include "Interpreter/Ops/MatrixUnit.h"
#include "Intrinsics.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace cg::interp::amd {

constexpr int64_t mfmaLanes = 64, wmmaSize = 16;

namespace {
/// The layouts of an instruction with `blocks` products of `size` x `depth` by
/// `depth` x `size`.
struct MfmaLayout {
  /// Element `inner` of a row of A or a column of B. Lanes go through the
  /// lines, then the blocks, then runs of the inner dimension.
  Holder locateFactor(int64_t block, int64_t line, int64_t inner) const {
    int64_t run = std::max<int64_t>(size * blocks * depth / mfmaLanes, 1);
    return {line + size * (block + blocks * (inner / run)), inner % run};
  }

  /// A lane holds strips of `height` rows of one column. Lanes go through the
  /// columns, then the blocks if one does not fill a wave, then the strips.
  Holder locateResult(int64_t block, int64_t row, int64_t column) const {
    int64_t strips = size / height;
    int64_t sideBySide = llvm::divideCeilSigned(mfmaLanes, size * strips);
    int64_t place =
        column +
        size * (block % sideBySide +
                sideBySide * (row / height + strips * (block / sideBySide)));
    return {place % mfmaLanes, place / mfmaLanes * height + row % height};
  }

  int64_t size, depth, blocks, height;
};

/// The operands have no layouts yet.
struct Mfma {
  int64_t size, depth, blocks;
  MatrixOperand a, b, c;
  /// Of each 2^cbsz blocks of A, block `abid` stands for all.
  uint64_t cbsz, abid;
  amdgpu::MFMAPermB blgp;
};

struct Wmma {
  int64_t depth;
  MatrixOperand a, b, c;
  /// On RDNA3, which half of a register holds a result of 16 bits, and whether
  /// the other half stays.
  uint32_t half;
  bool keepsOtherHalf;
  bool saturates;
};
} // namespace

/// The scalars of `element` that `value` holds, which may be packed in wider
/// integers.
static MatrixOperand emitFragment(Decoder &d, Value value, Type element) {
  auto wanted = ScalarType::of(element);
  auto getWidth = [](Value of) {
    return ScalarType::of(of.getType()).getWidth();
  };
  // Before they are packed, the elements each have a shadow.
  while (getWidth(value) != wanted.getWidth() &&
         value.getDefiningOp<LLVM::BitcastOp>())
    value = value.getDefiningOp()->getOperand(0);
  Reg reg = d.reg(value);
  if (getWidth(value) == wanted.getWidth())
    return {reg, wanted, nullptr};
  Reg elements = d.temporary(reg.count * getWidth(value) / wanted.getWidth());
  d.emit([=, given = ScalarType::of(value.getType())](Thread &t) {
    regroupBits(given, t[reg], wanted, t[elements]);
  });
  return {elements, wanted, nullptr};
}

/// The lane that the `blgp` modifier makes stand for `lane` in B.
static int64_t permuteLane(amdgpu::MFMAPermB pattern, int64_t lane) {
  using enum amdgpu::MFMAPermB;
  switch (pattern) {
  case none:
    return lane;
  case bcast_first_32:
    return lane % 32;
  case bcast_second_32:
    return 32 + lane % 32;
  case rotate_16_right:
    return (lane + 16) % mfmaLanes;
  default:
    return 16 * (static_cast<int>(pattern) - static_cast<int>(bcast_first_16)) +
           lane % 16;
  }
}

/// A subnormal has as many places as a normal number of the least exponent.
static double getLeastNormal(ScalarType type) {
  return type.getFormat().tiny / type.getFormat().unit;
}

static void emitMfma(Decoder &d, Mfma mfma, Value result) {
  auto &[size, depth, blocks, a, b, c, cbsz, abid, blgp] = mfma;
  if (a.type.getWidth() != b.type.getWidth() || cbsz > 4 ||
      d.reg(result).count != c.fragment.count)
    return d.emitUnsupported("with these operands");
  MfmaLayout layout{size, depth, blocks, c.type.getWidth() == 64 ? 1 : 4};
  auto layoutA = [&](int64_t block, int64_t row, int64_t column) {
    return layout.locateFactor((block >> mfma.cbsz << mfma.cbsz) + mfma.abid,
                               row, column);
  };
  auto layoutB = [&](int64_t block, int64_t row, int64_t column) {
    Holder holder = layout.locateFactor(block, column, row);
    return Holder{permuteLane(mfma.blgp, holder.lane), holder.element};
  };
  auto layoutC = [&](int64_t block, int64_t row, int64_t column) {
    return layout.locateResult(block, row, column);
  };
  a.layout = layoutA;
  b.layout = layoutB;
  c.layout = layoutC;
  if (d.machine.flushesMatrixSubnormals && a.type.isFloat() &&
      a.type.getWidth() == 16 && c.type.isFloat()) {
    a.flushedBelow = b.flushedBelow = getLeastNormal(a.type);
    c.flushedBelow = getLeastNormal(c.type);
  }
  emitMatrixProduct(
      d, {size, size, depth, blocks, mfmaLanes, a, b, c, d.reg(result)});
}

static void decodeMfma(Decoder &d, amdgpu::MFMAOp op) {
  if (op.getM() != op.getN())
    return d.emitUnsupported("with unlike factors");
  auto emitOperand = [&](Value value, bool isNegated, bool isFactor) {
    // An integer scalar stands for its bytes.
    MatrixOperand operand =
        emitFragment(d, value,
                     isFactor && value.getType().isInteger()
                         ? IntegerType::get(op.getContext(), 8)
                         : getElementTypeOrSelf(value));
    operand.isNegated = isNegated;
    operand.isTf32 =
        isFactor && op.getReducePrecision() && operand.type.getWidth() == 32;
    return operand;
  };
  emitMfma(d,
           {op.getM(), op.getK(), op.getBlocks(),
            emitOperand(op.getSourceA(), op.getNegateA(), true),
            emitOperand(op.getSourceB(), op.getNegateB(), true),
            emitOperand(op.getDestC(), op.getNegateC(), false), op.getCbsz(),
            op.getAbid(), op.getBlgp()},
           op);
}

/// Of each four elements along K, A has two, and `places` has two bits for each
/// that say which. The others are not multiplied, even by an infinity.
static void emitSparseMfma(Decoder &d, const Mfma &mfma, Value places,
                           Value resultValue) {
  MatrixOperand a = mfma.a, b = mfma.b, c = mfma.c;
  Reg fields = emitFragment(d, places, IntegerType::get(places.getContext(), 2))
                   .fragment;
  Reg result = d.reg(resultValue);
  int64_t size = mfma.size, held = a.fragment.count,
          sums = size * size / mfmaLanes;
  // CDNA4's larger products lay out B otherwise.
  if (d.machine.subgroupSize != mfmaLanes || held * a.type.getWidth() != 64 ||
      fields.count != 16 || b.fragment.count != 2 * held || size < 16 ||
      c.fragment.count != sums || result.count != sums ||
      a.type.isFloat() != c.type.isFloat())
    return d.emitUnsupported("of this size");
  fields = fields.slice(mfma.cbsz ? 0 : mfma.abid * held % 16, held);
  auto addTerms = [=](Thread &left, Thread &right, Slot &sum) {
    Machine &machine = left.machine;
    for (auto [i, element, place] :
         llvm::enumerate(left[a.fragment], left[fields])) {
      const Slot &other = right[b.fragment][i / 2 * 4 + place.bits];
      Slot term = combine(machine, CombiningKind::MUL, c.type,
                          convert(machine, a.type, c.type, true, element),
                          convert(machine, b.type, c.type, true, other));
      sum = combine(machine, CombiningKind::ADD, c.type, sum, term);
      sum.taint = std::max(sum.taint, place.taint);
    }
  };
  d.setCost(sums * mfma.depth);
  d.emitCollective(
      {Collective::Scope::FullSubgroup, [=](Lanes lanes) {
         return forEachIndex({size, size}, [&](ArrayRef<int64_t> index) {
           auto [lane, element] =
               MfmaLayout{size, 0, 1, 4}.locateResult(0, index[0], index[1]);
           Slot sum = (*lanes[lane])[c.fragment][element];
           for (int64_t first = 0; first < mfmaLanes; first += size)
             addTerms(*lanes[first + index[0]], *lanes[first + index[1]], sum);
           (*lanes[lane])[result][element] = sum;
           return true;
         });
       }});
}

static void decodeSparseMfma(Decoder &d, amdgpu::SparseMFMAOp op) {
  auto emitOperand = [&](Value value) {
    return emitFragment(d, value, getElementTypeOrSelf(value));
  };
  emitSparseMfma(d,
                 {op.getM(), op.getK(), 1, emitOperand(op.getSourceA()),
                  emitOperand(op.getSourceB()), emitOperand(op.getDestC()),
                  op.getCbsz(), op.getAbid(), amdgpu::MFMAPermB::none},
                 op.getSparseIdx(), op);
}

/// On RDNA3, each group of 16 lanes must hold all of a factor. Gives each group
/// a part of the inner dimension instead.
static Reg emitShareOfCopies(Decoder &d, Reg whole) {
  Reg share = d.temporary(whole.count * wmmaSize / d.machine.subgroupSize);
  d.emitCollective(
      {Collective::Scope::FullSubgroup, [=](Lanes lanes) {
         for (auto [id, lane] : llvm::enumerate(lanes)) {
           for (auto [i, slot] : llvm::enumerate((*lane)[share])) {
             size_t inner = id / wmmaSize * share.count + i;
             slot = (*lane)[whole][inner];
             const Slot &copy =
                 (*lanes[(id + wmmaSize) % lanes.size()])[whole][inner];
             slot.taint = std::max(slot.taint, copy.taint);
             if (!slot.taint && slot.bits != copy.bits)
               slot.taint = lane->getPoisonTaint(
                   "lanes that lie 16 apart hold different factors");
           }
         }
         return true;
       }});
  return share;
}

static void emitSaturatingSum(Decoder &d, ScalarType type, Reg a, Reg b,
                              Reg sum) {
  emitMap(
      d, sum, "",
      [=](uint64_t x, uint64_t y) {
        return type.wrap(std::clamp<int64_t>(
            type.toSigned(x) + type.toSigned(y), INT32_MIN, INT32_MAX));
      },
      a, b);
}

static void emitWmma(Decoder &d, Wmma wmma, Value resultValue) {
  auto &[depth, a, b, c, half, keepsOtherHalf, saturates] = wmma;
  int64_t groups = d.machine.subgroupSize / wmmaSize;
  Reg start = c.fragment, result = d.reg(resultValue);
  if ((groups != 2 && groups != 4) || depth < groups)
    return d.emitUnsupported("with subgroups of " +
                             Twine(d.machine.subgroupSize) + " lanes");
  bool isRdna3 = a.fragment.count == depth && b.fragment.count == depth;
  bool isPadded = isRdna3 && c.type.getWidth() == 16;
  int64_t rows = wmmaSize / groups, run = depth / groups;
  if (result.count != start.count || start.count != rows << isPadded)
    return d.emitUnsupported(
        "whose operands do not have the instruction's size");
  if (isRdna3) {
    a.fragment = emitShareOfCopies(d, a.fragment);
    b.fragment = emitShareOfCopies(d, b.fragment);
  }
  // The order of the inner dimension is the same in both, and does not matter.
  auto layoutA = [&](int64_t, int64_t row, int64_t inner) {
    return Holder{row + wmmaSize * (inner / run), inner % run};
  };
  auto layoutB = [&](int64_t, int64_t inner, int64_t column) {
    return layoutA(0, column, inner);
  };
  auto layoutC = [&](int64_t, int64_t row, int64_t column) {
    if (isRdna3)
      return Holder{column + wmmaSize * (row % groups), row / groups};
    return Holder{column + wmmaSize * (row / 8 + 2 * (row % 8 / rows)),
                  row % rows};
  };
  a.layout = layoutA;
  b.layout = layoutB;
  c.layout = layoutC;

  saturates &= !c.type.isFloat();
  Reg sums = isPadded || saturates ? d.temporary(rows) : result;
  if (saturates)
    c.fragment = d.constants(SmallVector<Slot>(rows));
  if (isPadded) {
    c.fragment = d.temporary(rows);
    for (uint32_t i = 0; i < rows; ++i)
      d.emitCopy(start.slice(2 * i + half, 1), c.fragment.slice(i, 1));
  }
  emitMatrixProduct(
      d, {wmmaSize, wmmaSize, depth, 1, d.machine.subgroupSize, a, b, c, sums});
  if (saturates)
    emitSaturatingSum(d, c.type, sums, start, result);
  if (isPadded)
    d.emit([=, chosen = half, keeps = keepsOtherHalf](Thread &t) {
      for (auto [i, slot] : llvm::enumerate(t[result]))
        slot = i % 2 == chosen ? t[sums][i / 2]
               : keeps         ? t[start][i]
                               : Slot{0, t.getUninitializedTaint()};
    });
}

static void decodeWmma(Decoder &d, amdgpu::WMMAOp op) {
  auto emitOperand = [&](Value value, bool isUnsigned) {
    Type element = getElementTypeOrSelf(value);
    MatrixOperand operand = emitFragment(d, value, element);
    operand.isSigned = element.isSignedInteger() ||
                       (!isUnsigned && !element.isUnsignedInteger());
    return operand;
  };
  emitWmma(d,
           {op.getK(), emitOperand(op.getSourceA(), op.getUnsignedA()),
            emitOperand(op.getSourceB(), op.getUnsignedB()),
            emitOperand(op.getDestC(), false), op.getSubwordOffset(),
            /*keepsOtherHalf=*/false, op.getClamp()},
           op);
}

/// The type that an intrinsic's name calls `name`, or null. CDNA3 has formats
/// of 8 bits of its own.
static Type findElementType(StringRef name, const IntrinsicCall &call) {
  Builder builder(call.op->getContext());
  if (name == "fp8" || name == "bf8") {
    std::string chip =
        call.name.starts_with("wmma") ? "gfx12" : findChip(call.op);
    if (chip.empty())
      return {};
    if (StringRef(chip).starts_with("gfx94"))
      return name == "fp8" ? Type(builder.getType<Float8E4M3FNUZType>())
                           : builder.getType<Float8E5M2FNUZType>();
    return name == "fp8" ? Type(builder.getType<Float8E4M3FNType>())
                         : builder.getType<Float8E5M2Type>();
  }
  return llvm::StringSwitch<Type>(name)
      .Case("f16", builder.getF16Type())
      .Case("bf16", builder.getBF16Type())
      .Cases({"f32", "xf32"}, builder.getF32Type())
      .Case("f64", builder.getF64Type())
      .Case("iu4", builder.getI4Type())
      .Cases({"i8", "iu8"}, builder.getI8Type())
      .Case("i32", builder.getI32Type())
      .Default({});
}

static void decodeMatrixIntrinsic(Decoder &d, const IntrinsicCall &call) {
  static const llvm::Regex spelling(
      "^[a-z]+\\.([a-z0-9]+)\\.(4|16|32)x[0-9]+x([1-9][0-9]?)\\.?([a-z]+[0-9]+)"
      "(\\.(fp8|bf8))?");
  enum Group { Total = 1, Size, Depth, First, Second = 6 };
  SmallVector<StringRef> groups;
  if (!spelling.match(call.name, &groups))
    return d.emitUnsupported("");
  SmallVector<MatrixOperand, 3> operands;
  for (auto [parameter, group] :
       {std::pair("a", First),
        {"b", groups[Second].empty() ? First : Second},
        {"c", Total}}) {
    Type element = findElementType(groups[group], call);
    if (!element || !ScalarType::find(call[parameter].getType()))
      return d.emitUnsupported("on these types, or for an unknown chip");
    operands.push_back(emitFragment(d, call[parameter], element));
    operands.back().isTf32 = groups[group] == "xf32";
  }
  MatrixOperand &a = operands[0], &b = operands[1], &c = operands[2];
  int64_t size = std::stoi(groups[Size].str());
  int64_t depth = std::stoi(groups[Depth].str());
  if (call.name.starts_with("wmma")) {
    a.isSigned = call.getNumber("signA");
    b.isSigned = call.getNumber("signB");
    return emitWmma(d,
                    {depth, a, b, c, call.getNumber("opsel") != 0,
                     call.name.contains(".tied"), call.getNumber("clamp") != 0},
                    call.getResult());
  }
  uint64_t blgp = call.getNumber("blgp") % 8;
  // On f64 the field holds three signs.
  if (c.type.getWidth() == 64) {
    for (auto [bit, operand] : llvm::enumerate(operands))
      operand.isNegated = blgp >> bit & 1;
    blgp = 0;
  }
  Mfma mfma{size,
            depth,
            c.fragment.count * mfmaLanes / size / size,
            a,
            b,
            c,
            call.getNumber("cbsz"),
            call.getNumber("abid"),
            static_cast<amdgpu::MFMAPermB>(blgp)};
  if (!call["places"])
    return emitMfma(d, mfma, call.getResult());
  if (!call["places"].getType().isInteger())
    return d.emitUnsupported("on these types");
  emitSparseMfma(d, mfma, call["places"], call.getResult());
}

void addMatrixIntrinsics(Intrinsics &intrinsics) {
  for (auto [name, parameters] :
       {std::pair("mfma", "a b c #cbsz #abid #blgp -> d"),
        {"smfmac", "a b c places #cbsz #abid -> d"},
        {"wmma.f32", "a b c -> d"},
        {"wmma.f16", "a b c #opsel -> d"},
        {"wmma.bf16", "a b c #opsel -> d"},
        {"wmma.i32", "#signA a #signB b c #clamp -> d"}})
    intrinsics.push_back({name, parameters, decodeMatrixIntrinsic});
}

void addMatrixOps(OpTable &table) {
  table.add(decodeMfma, decodeSparseMfma, decodeWmma);
}

} // namespace cg::interp::amd

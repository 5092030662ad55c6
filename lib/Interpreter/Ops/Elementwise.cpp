#include "Elementwise.h"

#include "Interpreter/Numerics/ShadowPairs.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace cg::interp {

bool keepsErrors(Operation *op) {
  using namespace arith;
  return isa<AddIOp, SubIOp, ExtSIOp, TruncIOp, IndexCastOp, LLVM::AddOp,
             LLVM::SubOp, LLVM::SExtOp, LLVM::TruncOp>(op) ||
         llvm::is_contained({"spirv.IAdd", "spirv.ISub", "spirv.SConvert"},
                            op->getName().getStringRef());
}

Estimate combineShadows(const ShadowArithmetic &floats, CombiningKind kind,
                        Estimate a, Estimate b) {
  using enum CombiningKind;
  if (kind == ADD || kind == MUL)
    return kind == ADD ? floats.add(a, b) : floats.multiply(a, b);
  return floats.takeExtreme(a, b, kind == MAXIMUMF || kind == MAXNUMF,
                            kind == MAXIMUMF || kind == MINIMUMF);
}

Slot convert(Machine &machine, ScalarType from, ScalarType to, bool isSigned,
             const Slot &source) {
  if (machine.options.shadowing && from.isFloat()) {
    ShadowArithmetic floats(machine, to);
    return floats.write(
        floats.convert(ShadowArithmetic(machine, from).read(source)),
        source.taint);
  }
  Slot result{convertBits(from, to, isSigned, source.bits), source.taint};
  if (source.tag)
    inheritShadow(result, source);
  return result;
}

Slot combine(Machine &machine, CombiningKind kind, ScalarType type,
             const Slot &a, const Slot &b) {
  if (machine.options.shadowing && type.isFloat()) {
    ShadowArithmetic floats(machine, type);
    return floats.write(
        combineShadows(floats, kind, floats.read(a), floats.read(b)),
        std::max(a.taint, b.taint));
  }
  Slot result{combineBits(kind, type, a.bits, b.bits),
              std::max(a.taint, b.taint)};
  if (a.tag | b.tag) {
    using enum CombiningKind;
    bool keeps = kind == ADD || kind == MINSI || kind == MAXSI;
    inheritShadow(result, a, keeps);
    inheritShadow(result, b, keeps);
  }
  if (!result.taint || type.isFloat() || (a.taint && b.taint))
    return result;
  uint64_t defined = a.taint ? b.bits : a.bits;
  if (((kind == CombiningKind::AND || kind == CombiningKind::MUL) &&
       !defined) ||
      (kind == CombiningKind::OR && defined == type.wrap(-1)))
    result.taint = 0;
  return result;
}

std::optional<CombiningKind> getCombiningKind(arith::AtomicRMWKind kind) {
  using enum arith::AtomicRMWKind;
  switch (kind) {
  case addf:
  case addi:
    return CombiningKind::ADD;
  case mulf:
  case muli:
    return CombiningKind::MUL;
  case andi:
    return CombiningKind::AND;
  case ori:
    return CombiningKind::OR;
  case xori:
    return CombiningKind::XOR;
  case maximumf:
    return CombiningKind::MAXIMUMF;
  case maxnumf:
    return CombiningKind::MAXNUMF;
  case maxs:
    return CombiningKind::MAXSI;
  case maxu:
    return CombiningKind::MAXUI;
  case minimumf:
    return CombiningKind::MINIMUMF;
  case minnumf:
    return CombiningKind::MINNUMF;
  case mins:
    return CombiningKind::MINSI;
  case minu:
    return CombiningKind::MINUI;
  default:
    return std::nullopt;
  }
}

void emitCombine(Decoder &d, CombiningKind kind, ScalarType type, Reg result,
                 Reg lhs, Reg rhs) {
  d.emit([=](Thread &t) {
    for (uint32_t i = 0; i < result.count; ++i)
      t[result][i] = combine(t.machine, kind, type, t[lhs][i], t[rhs][i]);
  });
}

void regroupBits(ScalarType from, ArrayRef<Slot> source, ScalarType to,
                 MutableArrayRef<Slot> result) {
  const Slot *next = source.data();
  unsigned used = 0;
  bool splits = from.getWidth() == 32 && to.getWidth() == 16;
  bool joins = from.getWidth() == 16 && to.getWidth() == 32;
  for (Slot &element : result) {
    const Slot *first = next;
    unsigned half = used / 16;
    element = {};
    for (unsigned filled = 0; filled < to.getWidth();) {
      unsigned taken = std::min(from.getWidth() - used, to.getWidth() - filled);
      element.bits |= to.wrap(next->bits >> used << filled);
      element.taint = std::max(element.taint, next->taint);
      inheritShadow(element, *next);
      filled += taken;
      used = (used + taken) % from.getWidth();
      next += used == 0;
    }
    if (element.tag && joins)
      joinShadows(element, first[0], first[1]);
    else if (splits && isShadowPair(*first))
      element = getHalf(*first, half);
  }
}

Reg getEnclosingMask(Decoder &d, Operation *op) {
  auto masking = dyn_cast<vector::MaskOp>(op->getParentOp());
  return masking ? d.reg(masking.getMask()) : Reg();
}

} // namespace cg::interp

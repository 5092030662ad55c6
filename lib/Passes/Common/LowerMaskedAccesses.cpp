#include "Passes.h"

#include "Passes/Kernel/Buffers.h"
#include "Passes/Kernel/Divisibility.h"
#include "Passes/Kernel/Kernels.h"
#include "llvm/ADT/TypeSwitch.h"

namespace cg {
#define GEN_PASS_DEF_LOWERMASKEDACCESSESPASS
#include "Passes/Common/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// A load or a store of a short vector, and its rewriting into plain accesses.
struct VectorAccess {
  Operation *op;
  VectorType type;
  Value buffer;
  SmallVector<Value> indices;
  llvm::MaybeAlign alignment;
  /// Null if all elements are accessed.
  Value mask;
  /// What a store writes, or what a load gives where it is masked off.
  Value data;

  bool isLoad() const { return op->getNumResults() != 0; }

  /// Emits `taken` under `condition`, and `otherwise` else. For a load they
  /// return a value, and so does this.
  Value branch(OpBuilder &builder, Value condition,
               function_ref<Value(OpBuilder &)> taken,
               function_ref<Value(OpBuilder &)> otherwise) const {
    auto yielding = [](function_ref<Value(OpBuilder &)> body) {
      return [=](OpBuilder &inside, Location loc) {
        Value result = body(inside);
        scf::YieldOp::create(inside, loc,
                             result ? ValueRange(result) : ValueRange());
      };
    };
    auto choice = scf::IfOp::create(builder, op->getLoc(), condition,
                                    yielding(taken), yielding(otherwise));
    return isLoad() ? choice.getResult(0) : nullptr;
  }

  Value emitWhole(OpBuilder &builder) const {
    Location loc = op->getLoc();
    if (isLoad())
      return vector::LoadOp::create(builder, loc, type, buffer, indices,
                                    /*nontemporal=*/false, alignment);
    vector::StoreOp::create(builder, loc, data, buffer, indices,
                            /*nontemporal=*/false, alignment);
    return nullptr;
  }

  Value emitByElement(OpBuilder &builder) const {
    Location loc = op->getLoc();
    SmallVector<Value> elements;
    for (int64_t i = 0; i < type.getNumElements(); ++i) {
      Value element =
          data ? builder.createOrFold<vector::ExtractOp>(loc, data, i)
               : nullptr;
      SmallVector<Value> at = indices;
      at.back() = applyAffine(builder, loc, builder.getAffineSymbolExpr(0) + i,
                              at.back());
      auto access = [&](OpBuilder &inside) -> Value {
        if (isLoad())
          return memref::LoadOp::create(inside, loc, buffer, at);
        memref::StoreOp::create(inside, loc, element, buffer, at);
        return nullptr;
      };
      elements.push_back(mask ? branch(builder, isEnabled(builder, i), access,
                                       [&](OpBuilder &) {
                                         return isLoad() ? element : nullptr;
                                       })
                              : access(builder));
    }
    return isLoad()
               ? vector::FromElementsOp::create(builder, loc, type, elements)
                     .getResult()
               : nullptr;
  }

  /// The number of leading elements that the mask enables, if it has that form.
  Value getCount() const {
    auto create = mask ? mask.getDefiningOp<vector::CreateMaskOp>() : nullptr;
    return create ? create.getOperand(0) : nullptr;
  }

  Value isEnabled(OpBuilder &builder, int64_t element) const {
    Location loc = op->getLoc();
    if (Value count = getCount())
      return arith::CmpIOp::create(
          builder, loc, arith::CmpIPredicate::sgt, count,
          arith::ConstantIndexOp::create(builder, loc, element));
    return builder.createOrFold<vector::ExtractOp>(loc, mask, element);
  }

  void lower(Divisibility &divisibility) const {
    if (type.getRank() != 1 || indices.empty() ||
        (!mask && !hasOddElements(type)))
      return;
    OpBuilder builder(op);
    int64_t width = type.getNumElements();
    Value count = getCount();
    bool allOrNothing = count && divisibility.of(count) % width == 0;
    bool isWide = int64_t(alignment.valueOrOne().value()) >= getByteSize(type);
    Value result;
    if (!count || width == 1 || hasOddElements(type) ||
        !(allOrNothing || isWide))
      result = emitByElement(builder);
    else
      result = branch(
          builder, isEnabled(builder, width - 1),
          [&](OpBuilder &inside) { return emitWhole(inside); },
          [&](OpBuilder &inside) {
            if (allOrNothing)
              return isLoad() ? data : nullptr;
            return emitByElement(inside);
          });
    if (result)
      op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  }
};

struct LowerMaskedAccesses final
    : cg::impl::LowerMaskedAccessesPassBase<LowerMaskedAccesses> {
  void runOnOperation() override {
    Divisibility divisibility;
    auto lower = [&](auto op, Value mask, Value data) {
      VectorAccess{op,
                   op.getVectorType(),
                   op.getBase(),
                   op.getIndices(),
                   llvm::MaybeAlign(op.getAlignment().value_or(0)),
                   mask,
                   data}
          .lower(divisibility);
    };
    for (Operation *op : collectKernelOps<Operation *>(getOperation()))
      TypeSwitch<Operation *>(op)
          .Case([&](vector::LoadOp op) { lower(op, nullptr, nullptr); })
          .Case([&](vector::StoreOp op) {
            lower(op, nullptr, op.getValueToStore());
          })
          .Case([&](vector::MaskedLoadOp op) {
            lower(op, op.getMask(), op.getPassThru());
          })
          .Case([&](vector::MaskedStoreOp op) {
            lower(op, op.getMask(), op.getValueToStore());
          });
    eraseDeadOps(getOperation());
  }
};
} // namespace

#include "PassAccess.h"

using namespace mlir;

namespace {
/// Never instantiated: it only makes protected members nameable.
struct OpenPass : Pass {
  using Pass::canScheduleOn;
  using Pass::clone;
  using Pass::getPassState;
};

/// The class of the pass that holds a nested manager is private to MLIR. It
/// stores the manager inline, so one sample shows where.
struct AdaptorLayout {
  AdaptorLayout() {
    OpPassManager outer;
    auto *nested = reinterpret_cast<char *>(&outer.nestAny());
    Pass &adaptor = *outer.begin();
    id = adaptor.getTypeID();
    offset = nested - reinterpret_cast<char *>(&adaptor);
    if (static_cast<size_t>(offset) - sizeof(Pass) > 64)
      llvm::report_fatal_error(
          "this MLIR stores nested pass managers in an unknown way");
  }

  TypeID id;
  ptrdiff_t offset;
};
} // namespace

OpPassManager *cg::getNestedManager(Pass &pass) {
  static const AdaptorLayout layout;
  if (pass.getTypeID() != layout.id)
    return nullptr;
  return reinterpret_cast<OpPassManager *>(reinterpret_cast<char *>(&pass) +
                                           layout.offset);
}

std::unique_ptr<Pass> cg::clonePass(const Pass &pass) {
  return (pass.*&OpenPass::clone)();
}

bool cg::canSchedulePassOn(const Pass &pass, RegisteredOperationName op) {
  bool (Pass::*accepts)(RegisteredOperationName) const =
      &OpenPass::canScheduleOn;
  return (pass.*accepts)(op);
}

bool cg::needsInterface(const Pass &pass) {
  // A pass that is bound to nothing accepts a module.
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  return !pass.getOpName() &&
         !canSchedulePassOn(pass, *RegisteredOperationName::lookup(
                                      "builtin.module", &context));
}

bool cg::hasSignalledFailure(Pass &pass) {
  return (pass.*&OpenPass::getPassState)().irAndPassFailed.getInt();
}

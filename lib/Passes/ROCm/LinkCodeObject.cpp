#include "Passes.h"

#include "Toolchain.h"
#include "mlir/Target/LLVM/ROCDL/Utils.h"

namespace cg {
#define GEN_PASS_DEF_LINKCODEOBJECTPASS
#include "Passes/ROCm/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
struct LinkCodeObject final : cg::impl::LinkCodeObjectPassBase<LinkCodeObject> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(deriveObjects(getOperation(), getAmdBackend,
                             gpu::CompilationTarget::Assembly,
                             gpu::CompilationTarget::Binary,
                             std::bind_front(&LinkCodeObject::link, this))))
      signalPassFailure();
  }

  FailureOr<std::string> link(gpu::BinaryOp binary, const Backend &backend,
                              StringRef assembly) const {
    auto emitHere = [&] { return emitError(binary.getLoc()); };
    std::optional<std::string> linker = findLinker(linkerFolder);
    if (!linker)
      return emitHere() << "ld.lld was not found; install lld, or stop before "
                           "this step with --emit=amdgcn";
    FailureOr<SmallVector<char, 0>> object = ROCDL::assembleIsa(
        assembly, backend.triple, backend.chip, backend.features, emitHere);
    if (failed(object))
      return failure();
    // Nothing defines a symbol later, and modules already link in parallel.
    return runAssembler({*linker, "-shared", "--no-undefined", "--threads=1"},
                        {object->data(), object->size()}, "amdgcn", binary);
  }
};
} // namespace

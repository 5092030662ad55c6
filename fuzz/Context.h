// The context in which the targets that read IR do so.

#ifndef CG_FUZZ_CONTEXT_H
#define CG_FUZZ_CONTEXT_H

#include "Dialect/CgDialect.h"
#include "mlir/InitAllDialects.h"

namespace cg::fuzz {

/// With all dialects and no threads. It drops diagnostics.
inline std::unique_ptr<mlir::MLIRContext> makeContext() {
  static const mlir::DialectRegistry registry = [] {
    mlir::DialectRegistry all;
    mlir::registerAllDialects(all);
    all.insert<CgDialect>();
    return all;
  }();
  auto context = std::make_unique<mlir::MLIRContext>(
      registry, mlir::MLIRContext::Threading::DISABLED);
  context->getDiagEngine().registerHandler([](mlir::Diagnostic &) {});
  return context;
}

} // namespace cg::fuzz

// When one of upstream's parsers crashes, `parseGuarded` abandons its memory.
// NOLINTNEXTLINE
extern "C" [[gnu::used]] inline int __lsan_is_turned_off() { return 1; }

#endif // CG_FUZZ_CONTEXT_H

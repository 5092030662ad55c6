// Following a dispatch's data through passes that flatten its views, give them
// other types or split them. What stays is the bytes of each binding.

#ifndef CG_SYMPTOMS_RESULTS_BINDINGS_H
#define CG_SYMPTOMS_RESULTS_BINDINGS_H

#include "cg/Runtime/Call.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace cg::symptoms {

/// While it lives, a function also takes the views of its source, as its first
/// arguments. They are its only outputs.
class SourceViews {
public:
  /// Null unless both signatures are of dispatches, and differ in their views.
  /// `data` is for `source`.
  static std::unique_ptr<SourceViews>
  add(mlir::func::FuncOp function, const Signature &own,
      const Signature &source, const Call &data, const DataOptions &options);
  SourceViews(mlir::func::FuncOp function, Signature signature, Call call,
              size_t count);
  SourceViews(const SourceViews &) = delete;
  ~SourceViews();

  const Signature signature;
  const Call call;

private:
  mlir::func::FuncOp function;
  size_t count;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_RESULTS_BINDINGS_H

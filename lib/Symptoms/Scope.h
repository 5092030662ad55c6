// Where a symptom is looked for.

#ifndef CG_SYMPTOMS_SCOPE_H
#define CG_SYMPTOMS_SCOPE_H

#include "Analysis/Profile.h"
#include "Symptom.h"

namespace cg::symptoms {

/// The functions and kernels that --function names: `f` covers `f_dispatch_3`.
class Scope {
public:
  explicit Scope(const Conditions &conditions);

  /// Learns the functions of `test`, which the other methods are then about.
  /// If it has none of that name, makes it undecidable and returns false.
  bool enter(TestCase &test) const;

  /// Takes a name, or a path such as `@a::@b`.
  bool covers(llvm::StringRef function) const;

  /// The first op with this name; `dialect.*` stands for any of a dialect.
  mlir::Operation *findOp(mlir::Operation *root, llvm::StringRef name) const;

  std::vector<analysis::Profile> profileKernels(mlir::Operation *root) const;

private:
  std::string wanted;
  /// Entry functions of their own, such as `f_half`.
  mutable std::vector<std::string> others;
};

} // namespace cg::symptoms

#endif // CG_SYMPTOMS_SCOPE_H

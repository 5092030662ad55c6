// The IR under reduction, in memory and as text.

#ifndef CG_REDUCE_WORKITEM_H
#define CG_REDUCE_WORKITEM_H

#include "Trace/Runner.h"
#include "mlir/IR/OwningOpRef.h"

namespace cg {

/// How IR is read and written.
struct Syntax {
  enum class Dialects {
    Ours,
    /// Ours if they read the generic text back exactly, and else none.
    OursIfFaithful,
    /// Every op is opaque. Needs generic text.
    None
  };
  Dialects dialects = Dialects::Ours;
  PrintOptions print;
  /// Set where the IR has ops that only an importer knows.
  Importer *importer = nullptr;
};

/// What one test is given.
struct Case {
  std::string ir;
  Pipeline pipeline;
};

/// Every accepted edit makes this smaller, and so a reduction ends.
struct Size {
  size_t steps = 0, ops = 0;
  /// Blocks, block arguments and results.
  size_t values = 0;
  size_t operands = 0;
  /// The length of the text, plus the magnitudes of the numbers in it.
  double weight = 0;

  auto operator<=>(const Size &) const = default;
};

/// Verified IR in a context of its own.
class WorkItem {
public:
  static llvm::Expected<std::unique_ptr<WorkItem>>
  load(llvm::StringRef text, Syntax syntax, const ContextFactory &makeContext);

  mlir::Operation *getRoot() const { return *root; }
  bool isOpaque() const { return opaque; }
  std::string print() const;

  /// The size of `text`, whose IR this is.
  Size measure(const Case &text) const;

private:
  static llvm::Expected<std::unique_ptr<WorkItem>>
  parse(llvm::StringRef text, Syntax syntax,
        std::unique_ptr<mlir::MLIRContext> context, bool opaque);

  std::unique_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::Operation *> root;
  PrintOptions printOptions;
  bool opaque = false;
};

} // namespace cg

#endif // CG_REDUCE_WORKITEM_H

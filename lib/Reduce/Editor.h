// The edits that strategies are made of. They keep together what belongs
// together: operands and their grouping, a function and its calls.

#ifndef CG_REDUCE_EDITOR_H
#define CG_REDUCE_EDITOR_H

#include "Structure.h"
#include "Support/Assert.h"
#include "mlir/IR/Builders.h"

namespace cg {

/// Where a value comes from that stands in for one that is removed.
enum class Substitute {
  /// A new argument of the function around it; where there is none, as `Zero`.
  Argument,
  /// A constant; for a type that has none, a cast from nothing.
  Zero,
  One
};

/// Lives in a process that is thrown away, so removed ops are never freed, and
/// pointers to them stay good.
class Editor {
public:
  explicit Editor(mlir::Operation *root) : root(root) {}

  mlir::Operation *getRoot() const { return root; }

  /// The op, or what it was rebuilt as; null if it has been removed.
  mlir::Operation *find(mlir::Operation *op) const;

  /// Sets the whole result as text, which overrides all other edits.
  void setText(std::string newText) { text = std::move(newText); }
  const std::optional<std::string> &getText() const { return text; }

  /// Makes a value that `user` can use.
  mlir::Value makeValue(mlir::Type type, mlir::Operation *user,
                        Substitute how = Substitute::Argument);

  /// Replaces the uses of `value` by `preferred` if that has its type, and else
  /// by a value made for `position`.
  void replaceUses(mlir::Value value, mlir::Value preferred,
                   mlir::Operation *position,
                   Substitute how = Substitute::Argument);

  /// Removes the op; results that are still used get substitutes.
  void erase(mlir::Operation *op, Substitute how = Substitute::Argument);
  void erase(mlir::Block *block);

  /// Creates an op by name, of a dialect that may be opaque.
  mlir::Operation *create(mlir::OperationState state, mlir::Operation *before);

  /// An attribute that has a default goes back to that.
  void eraseAttribute(mlir::Operation *op, llvm::StringRef name);

  void eraseOperand(mlir::Operation *op, unsigned index);

  /// Rebuilds the op without that result, which has to be unused.
  mlir::Operation *eraseResult(mlir::Operation *op, unsigned index);

  /// Removes an unused argument from a function and from its calls.
  void eraseArgument(mlir::Operation *function, unsigned index);

  /// Removes a result from a function, its returns and its calls.
  void eraseFunctionResult(mlir::Operation *function, unsigned index);

  /// Makes a function of one block return these values, and cuts its callers
  /// off from the old ones.
  void setReturnedValues(mlir::Operation *function, mlir::ValueRange values);

  /// Sets the function's type, and nothing else.
  void setFunctionType(mlir::Operation *function, mlir::TypeRange inputs,
                       mlir::TypeRange results);

  /// The ops that name this symbol.
  llvm::SmallVector<mlir::Operation *> getUsers(mlir::Operation *symbol);

private:
  mlir::Value addArgument(mlir::Operation *function, mlir::Type type);
  mlir::Value makeConstant(mlir::Type type, mlir::Operation *user,
                           Substitute how);
  mlir::Operation *rebuild(mlir::Operation *op, mlir::TypeRange resultTypes);
  llvm::SmallVector<std::pair<mlir::Operation *, unsigned>>
  getCalls(mlir::Operation *function);

  using UserMap =
      llvm::DenseMap<mlir::Operation *, llvm::SmallVector<mlir::Operation *>>;

  mlir::Operation *root;
  std::optional<std::string> text;
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> rebuilt;
  std::optional<UserMap> symbolUsers;
  /// The functions whose callers are being given one more argument.
  llvm::DenseSet<mlir::Operation *> growing;
};

/// Removes an element of an array attribute, if the op has that.
void eraseArrayElement(mlir::Operation *op, llvm::StringRef name,
                       unsigned index);

} // namespace cg

#endif // CG_REDUCE_EDITOR_H

// What an entry function takes and gives, free of any IR.

#ifndef CG_RUNTIME_SIGNATURE_H
#define CG_RUNTIME_SIGNATURE_H

#include "cg/Runtime/Expr.h"
#include "cg/Runtime/HostTensor.h"

namespace cg {

/// The logical tensor that a flat buffer stands for: its element `i` is at
/// position `sum(i[k] * strides[k])`.
struct LogicalLayout {
  Shape sizes;
  Shape strides;
};

/// The type of an argument or result. A scalar has rank 0.
struct Port {
  ElementType element;
  /// An absent extent is whatever the data has.
  std::vector<std::optional<Expr>> shape;
  /// If present, the user may give data in the logical shape too.
  std::optional<LogicalLayout> layout;

  /// `?x4xf32`.
  std::string str() const;
};

/// Where in a binding a buffer argument lies.
struct BindingView {
  int64_t set = 0;
  int64_t binding = 0;
  Expr byteOffset;
  /// The start of the binding is a multiple of this.
  int64_t alignment = 1;
};

struct Argument {
  Port port;
  bool isInput = true;
  bool isOutput = false;
  /// The slot of a push constant, which is neither an input nor an output.
  std::optional<int64_t> constantSlot;
  std::optional<BindingView> view;
};

/// Something that the function assumes of its sizes and push constants.
struct Requirement {
  Expr condition;
  std::string message;
};

/// Inputs are the arguments marked so, in order. Outputs are the results, then
/// the arguments marked so.
struct Signature {
  std::string name;
  std::vector<Argument> arguments;
  std::vector<Port> results;
  std::vector<Requirement> requirements;

  std::vector<const Port *> getInputs() const;
  std::vector<const Port *> getOutputs() const;
};

} // namespace cg

#endif // CG_RUNTIME_SIGNATURE_H

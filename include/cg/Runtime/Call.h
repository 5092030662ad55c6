// The data of one call of an entry function, before and after it runs.

#ifndef CG_RUNTIME_CALL_H
#define CG_RUNTIME_CALL_H

#include "cg/Runtime/DataFlags.h"
#include "cg/Runtime/Signature.h"

namespace cg {

/// Stands for an output that is not to be written or compared.
constexpr llvm::StringLiteral skippedOutput = "_";

/// Memory behind one argument, or behind several views that overlap.
struct Storage {
  std::vector<uint8_t> bytes;
  /// For views: the first byte lies `bindingOffset` bytes into a binding that
  /// starts at a multiple of `alignment`. Otherwise both are 0.
  int64_t alignment = 0;
  int64_t bindingOffset = 0;
};

/// Where the dense data of one argument is. Scalars have storage too.
struct Placement {
  HostType type;
  size_t storage = 0;
  uint64_t byteOffset = 0;
};

struct Call {
  /// Holds the inputs. Bytes that no input covers are `getPoisonByte`.
  std::vector<Storage> storages;
  /// One for each argument of the signature.
  std::vector<Placement> arguments;

  /// A copy of what an argument holds now.
  HostTensor readArgument(size_t index) const;
  /// An `Expr::Lookup` over the arguments.
  llvm::Expected<int64_t> lookUp(uint64_t index,
                                 std::optional<int64_t> axis) const;
};

/// What unwritten memory holds: NaNs, or an unlikely integer.
uint8_t getPoisonByte(ElementType type);

/// Reads or makes up the inputs, and checks them and the counts of the other
/// flags against `signature`.
llvm::Expected<Call> prepareCall(const Signature &signature,
                                 const DataOptions &options);

/// The outputs of a finished call: `results`, then the output arguments.
std::vector<HostTensor> collectOutputs(const Signature &signature,
                                       const Call &call,
                                       std::vector<HostTensor> results);

/// Writes the `--output` files and compares with `--expected-output`, saying on
/// `os` how that went. With neither flag, prints the outputs. Returns whether
/// all that was expected matched.
llvm::Expected<bool> reportOutputs(const Signature &signature,
                                   llvm::ArrayRef<HostTensor> outputs,
                                   const DataOptions &options,
                                   llvm::raw_ostream &os);

} // namespace cg

#endif // CG_RUNTIME_CALL_H

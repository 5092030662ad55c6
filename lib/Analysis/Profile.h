// What a kernel consists of, in terms that hold from tensors to machine code.

#ifndef CG_ANALYSIS_PROFILE_H
#define CG_ANALYSIS_PROFILE_H

#include "Kernels.h"
#include "Memory.h"

#include <array>

namespace cg::analysis {

/// An op of the IR, or an instruction of a binary.
struct Instruction {
  enum Kind : uint8_t {
    Other,
    /// Scalar integer and address arithmetic.
    Index,
    Float,
    /// An instruction of a matrix unit; not `vector.contract`.
    Matrix,
    Load,
    Store,
    Barrier,
    /// A conditional branch, or the structured op that stands for one.
    Branch,
    /// An op that may be any of these.
    Unknown
  };
  Kind kind = Other;
  bool isInLoop = false;
  /// Of a load or a store. A copy into shared memory is a global load.
  MemorySpace space = MemorySpace::Global;
  /// The adjacent bytes that a load or a store moves; 0 if that is not known.
  int64_t bytes = 0;
  /// The operations in an `Index` instruction; an affine map holds several.
  int64_t operations = 1;
  /// Null in a binary.
  mlir::Operation *op = nullptr;
};

struct Allocation {
  /// `Global` is a `memref.alloc` on the heap.
  MemorySpace space;
  /// None if the size is dynamic.
  std::optional<int64_t> bytes;
  /// The op that allocates or declares it. For an attribution that is the
  /// kernel, for dynamic shared memory the launch, and in a binary the binary.
  mlir::Operation *op;
  mlir::Location loc;
  /// For people: its type, or words such as `dynamic shared memory`.
  std::string description;
  /// The launch asks for it; the kernel does not declare it.
  bool isOfLaunch = false;
};

/// An extent along x, y and z; none where it is dynamic or not stated.
using Extents = std::array<std::optional<int64_t>, 3>;

/// The functions that a kernel calls count once each.
struct Profile {
  Kernel kernel;
  /// None for a cubin without its PTX.
  std::optional<std::vector<Instruction>> instructions;
  std::vector<Allocation> allocations;
  /// The values with a dynamic shape. None in a binary.
  std::optional<std::vector<mlir::Value>> dynamicValues;
  Extents workgroupSize, workgroupCount;
  /// Known only of machine code. All but `codeBytes` are for one thread.
  std::optional<int64_t> registers, scalarRegisters, spillBytes, codeBytes;
};

Profile profileKernel(const Kernel &kernel);

/// Reads each binary once, however many of `kernels` it holds.
std::vector<Profile> profileKernels(llvm::ArrayRef<Kernel> kernels);

/// The profiles of all kernels in or at `root`.
std::vector<Profile> profileKernels(mlir::Operation *root);

/// A `gpu.binary` as text: PTX, AMDGCN, SPIR-V or LLVM IR, whichever is nearest
/// to the machine. Empty if none of its objects can be read.
std::string getAssembly(mlir::Operation *binary);

} // namespace cg::analysis

#endif // CG_ANALYSIS_PROFILE_H

// Compiled kernels, and the host programs that run them.

#ifndef CG_RUNTIME_BUNDLE_H
#define CG_RUNTIME_BUNDLE_H

#include "cg/Runtime/Compare.h"
#include "cg/Runtime/Signature.h"

#include <array>
#include <variant>

namespace cg {

/// One form of a module's code.
struct KernelImage {
  /// `ptx`, `cubin`, `hsaco` or `spirv`. A launcher passes over the formats it
  /// does not know.
  std::string format;
  std::string arch;
  std::string data;
  /// Set if the code needs full subgroups of this size.
  std::optional<int64_t> subgroupSize;
  /// Set if it needs full subgroups of any size from this one up.
  std::optional<int64_t> minSubgroupSize = std::nullopt;
};

struct KernelModule {
  std::string name;
  /// The kind of device that runs it, as `--device` spells it.
  std::string api;
  std::vector<KernelImage> images;
};

/// A strided view of a buffer, counted in elements. The first buffers of a
/// program are its arguments, by position; `Allocate` makes the others.
struct BufferView {
  int64_t buffer = 0;
  ElementType element;
  Expr offset;
  std::vector<Expr> sizes;
  std::vector<Expr> strides;

  /// A row-major view of a whole buffer.
  static BufferView getDense(int64_t buffer, ElementType element,
                             std::vector<Expr> sizes);
  Expr getNumElements() const;
};

/// The commands of a host program.
namespace command {

struct Allocate {
  int64_t buffer = 0;
  ElementType element;
  Expr count;
  /// Repeats to fill the buffer. If it is empty, poison does.
  std::string contents;
};

struct Free {
  int64_t buffer = 0;
};

/// Both views are contiguous.
struct Copy {
  BufferView source;
  BufferView target;
};

/// Reads a rank-0 view into a variable, which expressions name as a `Scalar`
/// numbered past the arguments.
struct Load {
  int64_t variable = 0;
  BufferView source;
};

/// Writes a rank-0 view.
struct Store {
  Expr value;
  BufferView target;
};

/// The start of a buffer.
struct PointerParameter {
  int64_t buffer = 0;
  /// Set if the kernel cannot address more of it.
  std::optional<int64_t> maxBytes = std::nullopt;
};

struct ScalarParameter {
  Expr value;
  int64_t bytes = 8;
};

using Parameter = std::variant<PointerParameter, ScalarParameter>;

struct Launch {
  int64_t module = 0;
  std::string kernel;
  std::array<Expr, 3> grid;
  std::array<Expr, 3> block;
  Expr dynamicSharedBytes;
  std::vector<Parameter> parameters;
};

/// A launch whose workgroups form clusters of this size.
struct LaunchClusters : Launch {
  std::array<Expr, 3> cluster;
};

/// A failure is reported, and the program goes on.
struct Check {
  BufferView actual;
  BufferView expected;
  Tolerance tolerance;
  std::string location;
};

/// Ends the program with an error.
struct Fail {
  std::string message;
};

/// Writes to the start of buffer `target` the 128 bytes that describe `source`
/// to Hopper's copy engine, which fetches swizzled boxes: `box` elements along
/// each dimension, `steps` apart.
struct MapTensor {
  BufferView source;
  std::vector<int64_t> box, steps;
  int64_t target = 0;
};

/// A `MapTensor` of any elements and strides.
struct MapTiles : MapTensor {
  /// The span that is swizzled; 0 for none.
  int64_t swizzleBytes = 0;
  /// Whether elements outside `source` arrive as NaN, and not as 0.
  bool fillsNan = false;
};

/// Prints `source` as `mlir-runner` does.
struct PrintMemref {
  bool isValid() const;

  BufferView source;
  std::string title;
  /// That of `printf` for an element. Without one, only the shape is printed.
  std::optional<std::string> conversion;
};

struct LogFormat {
  bool isValid() const;

  /// For `printf`.
  std::string text;
  std::vector<ElementType> operands;
};

/// Prints the records of a log, which `RunnerLibrary.h` describes.
struct PrintLog {
  bool isValid() const;

  BufferView source;
  std::vector<LogFormat> formats;
};

using Action =
    std::variant<Allocate, Free, Copy, Load, Store, Launch, Check, Fail,
                 MapTensor, MapTiles, LaunchClusters, PrintMemref, PrintLog>;

} // namespace command

struct Command {
  command::Action action;
  /// The command is skipped if this is 0.
  Expr condition = 1;
};

struct HostProgram {
  Signature signature;
  bool isSelfCheck = false;
  std::vector<Command> commands;
  std::vector<BufferView> results;
};

struct Bundle {
  std::vector<KernelModule> modules;
  std::vector<HostProgram> programs;
};

void writeBundle(const Bundle &bundle, llvm::raw_ostream &os);

llvm::Expected<Bundle> readBundle(llvm::StringRef path);

} // namespace cg

#endif // CG_RUNTIME_BUNDLE_H

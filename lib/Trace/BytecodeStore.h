// The IR of a run of this process's passes.

#ifndef CG_TRACE_BYTECODESTORE_H
#define CG_TRACE_BYTECODESTORE_H

#include "Recording.h"

namespace cg {

/// Its patches are from `ConstantWriter::writeBytecode`, and their paths count
/// all the ops that are directly in an op.
class BytecodeStore final : public PatchStore {
public:
  using PatchStore::PatchStore;

  std::optional<std::string> getText(Version version,
                                     PrintOptions options) override;
  std::optional<std::string> getBytes(Version version) override;

private:
  SharedIR read(Version version) override;
  SharedIR assemble(Version version, bool elidesConstants);
};

} // namespace cg

#endif // CG_TRACE_BYTECODESTORE_H

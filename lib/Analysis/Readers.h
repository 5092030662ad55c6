// The parts of a profile, one for each form that a kernel can have.

#ifndef CG_LIB_ANALYSIS_READERS_H
#define CG_LIB_ANALYSIS_READERS_H

#include "OpFacts.h"
#include "Support/Assert.h"

#include <map>

namespace cg::analysis {

/// What `op` does, apart from being in a loop.
Instruction classifyOp(mlir::Operation *op, OpRole role);

/// As far as the role alone tells.
Instruction classifyRole(OpRole role);

/// That of the op for LLVM's intrinsic of this name.
OpRole getIntrinsicRole(llvm::StringRef name);

/// `text` starts with the opcode.
Instruction classifyPtx(llvm::StringRef text);

/// Inline assembly counts as the first of its instructions that is of a kind.
Instruction classifyInlineAssembly(llvm::StringRef text);

/// Adds the extents and the dynamic shared memory that the kernel's launch or
/// its attributes state.
void readLaunchSize(Profile &profile);

/// The chip of an nvvm or rocdl target; empty for any other attribute.
llvm::StringRef getChip(mlir::Attribute target);

/// For the opcodes of machine code, whose ends state types and modes.
inline bool startsWithAny(llvm::StringRef text,
                          std::initializer_list<llvm::StringRef> prefixes) {
  return llvm::any_of(prefixes, [&](llvm::StringRef prefix) {
    return text.starts_with(prefix);
  });
}

/// The entry points of one `gpu.binary`. The reader of each object fills in
/// what that object tells, and skips what is damaged.
class EntryPoints {
public:
  explicit EntryPoints(mlir::Operation *binary) : binary(binary) {}

  Profile &operator[](llvm::StringRef symbol) { return profiles[symbol.str()]; }

  /// Does nothing for 0 bytes.
  void allocate(Profile &profile, MemorySpace space, int64_t bytes,
                const llvm::Twine &description) const;

  std::map<std::string, Profile> profiles;

private:
  mlir::Operation *binary;
};

EntryPoints readBinary(mlir::Operation *binary);

void readBitcode(llvm::StringRef bitcode, EntryPoints &entries);
void readPtx(llvm::StringRef ptx, EntryPoints &entries);
/// After `readPtx`, if there is PTX.
void readCubin(llvm::StringRef cubin, EntryPoints &entries);
void readAmdAssembly(llvm::StringRef assembly, EntryPoints &entries);
void readAmdCodeObject(llvm::StringRef object, llvm::StringRef chip,
                       EntryPoints &entries);
void readSpirv(llvm::StringRef words, EntryPoints &entries);

std::string disassembleBitcode(llvm::StringRef bitcode);
std::string disassembleAmdCodeObject(llvm::StringRef object,
                                     llvm::StringRef chip);
std::string disassembleSpirv(llvm::StringRef words);

} // namespace cg::analysis

#endif // CG_LIB_ANALYSIS_READERS_H

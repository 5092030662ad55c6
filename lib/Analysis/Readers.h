// The parts of a profile, one for each form that a kernel can have.

#ifndef CG_LIB_ANALYSIS_READERS_H
#define CG_LIB_ANALYSIS_READERS_H

#include "Profile.h"

#include <map>

namespace cg::analysis {

/// What `op` does, apart from being in a loop.
Instruction classifyOp(mlir::Operation *op);

/// The kind of an op or intrinsic of a GPU dialect or back end, by its name.
Instruction::Kind classifyIntrinsic(llvm::StringRef name);

/// `text` starts with the opcode.
Instruction classifyPtx(llvm::StringRef text);

/// Inline assembly counts as the first of its instructions that is of a kind.
Instruction classifyInlineAssembly(llvm::StringRef text);

/// Adds the extents and the dynamic shared memory that the kernel's launch or
/// its attributes state.
void readLaunchSize(Profile &profile);

/// What follows `key = ` in an attribute of a dialect that is not registered,
/// on `op`. Empty if there is none.
std::string findForeignSetting(mlir::Operation *op, llvm::StringRef key);

/// The chip of an nvvm or rocdl target; empty for any other attribute.
llvm::StringRef getChip(mlir::Attribute target);

bool startsWithAny(llvm::StringRef text,
                   std::initializer_list<llvm::StringRef> prefixes);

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

// A function of a binary: instructions in a row, with labels and jumps.

#ifndef CG_LIB_ANALYSIS_LISTING_H
#define CG_LIB_ANALYSIS_LISTING_H

#include "Profile.h"
#include "llvm/ADT/StringMap.h"

namespace cg::analysis {

class Listing {
public:
  void add(Instruction instruction) { instructions.push_back(instruction); }

  /// Names the place of the next instruction.
  void addLabel(const llvm::Twine &label);

  /// Control may go from the last instruction to the nearest such label.
  void addJump(const llvm::Twine &label);

  /// Control never goes from the last instruction to the next.
  void endBlock();

  /// The instructions, with those on a cycle marked as in a loop.
  std::vector<Instruction> finish() const;

private:
  std::vector<Instruction> instructions;
  /// Inline assembly may define a label again and again.
  llvm::StringMap<llvm::SmallVector<size_t, 1>> labels;
  std::vector<std::pair<size_t, std::string>> jumps;
  std::vector<size_t> blockEnds;
};

} // namespace cg::analysis

#endif // CG_LIB_ANALYSIS_LISTING_H

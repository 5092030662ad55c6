// How an observed child tells its parent of each step: through a file without a
// name, which outlives a crash and keeps large IR out of memory.

#ifndef CG_TRACE_JOURNAL_H
#define CG_TRACE_JOURNAL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <vector>

namespace cg {

class Journal {
public:
  enum class Tag : uint32_t {
    /// The IR, as bytecode.
    State,
    /// The IR is what it was.
    SameState,
    /// The seconds that a step took.
    Time,
    /// Kind, text, function, op, location and printed op.
    Message,
    /// Pattern, op, location, and whether it is greedy.
    Rewrite
  };
  struct Entry {
    Tag tag;
    llvm::SmallVector<llvm::StringRef, 6> fields;
  };

  Journal();
  Journal(const Journal &) = delete;
  ~Journal();

  /// Returns false if the entry could not be written.
  bool append(Tag tag, llvm::ArrayRef<llvm::StringRef> fields) const;

  /// The whole entries, which are valid as long as the journal.
  std::vector<Entry> read();

private:
  int descriptor = -1;
  std::unique_ptr<llvm::MemoryBuffer> contents;
};

} // namespace cg

#endif // CG_TRACE_JOURNAL_H

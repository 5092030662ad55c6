// How a run tells of each step: through a file without a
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
    /// The IR before the first step.
    Input,
    /// See `TraceWriter::giveUpInnerSteps`.
    GiveUp,
    /// Key and bytes.
    Constant,
    /// The index of a step. For an inner one, also its name, options and
    /// nesting, unless it has begun before, and the path of its op.
    Begin,
    /// Seconds, and whether it failed. Then the path and the IR of a patch.
    End,
    /// The members of a `Message`.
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

  /// Ends the process if there is no room.
  void append(Tag tag, llvm::ArrayRef<llvm::StringRef> fields);

  /// The whole entries, which are valid as long as the journal.
  std::vector<Entry> read();

  /// What has been read of the entries is read from the file again.
  void releaseMemory();

private:
  int descriptor = -1;
  std::unique_ptr<llvm::MemoryBuffer> contents;
};

} // namespace cg

#endif // CG_TRACE_JOURNAL_H

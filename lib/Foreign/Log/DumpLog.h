// Logs of -mlir-print-ir-after-all and its kin, from any version of MLIR.

#ifndef CG_FOREIGN_LOG_DUMPLOG_H
#define CG_FOREIGN_LOG_DUMPLOG_H

#include "cg/Pipelines/Pipeline.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace cg {

/// The steps of a log, and where their IR is. The text stays in the file.
struct DumpLog {
  /// What one step did to one op. Dumps are numbered by their banners.
  struct Visit {
    /// The op's first function, or its own name; may be empty.
    llvm::StringRef symbol;
    std::optional<size_t> before, after;
  };

  struct Entry {
    llvm::StringRef pass, options, opName;
    bool hasFailed = false;
    /// Each dump shows the whole module.
    bool showsModule = false;
    llvm::SmallVector<Visit, 1> visits;
  };

  /// One pass on one op.
  struct Run {
    llvm::StringRef pass, options, className, opName, symbol;
    /// The index of the pass that ran it.
    std::optional<size_t> parent;
    size_t before;
    std::optional<size_t> after = {};
    bool hasFailed = false;
  };

  /// A dump that shows a dispatch, and the index of its entry.
  struct Sighting {
    size_t entry, dump;
    enum Kind { Source, Before, After } kind;
  };

  /// Reads the file once, in little memory. Dumps of one pass on different
  /// functions become one step, in whatever order threads printed them. If the
  /// log `isComplete`, it is from one thread and has both dumps of each pass.
  /// Then each run of a pass is a step, and so is what it does between those it
  /// runs.
  static llvm::Expected<DumpLog> read(llvm::StringRef path,
                                      llvm::StringRef name, bool isComplete);

  Pipeline getPipeline() const;

  /// Dumps and the symbols that they are about, in the order of those names.
  struct Selection {
    llvm::SmallVector<size_t> dumps;
    llvm::SmallVector<llvm::StringRef> symbols;
    bool showsModule = false;
  };

  /// The dumps that show the IR before or after the step with this number.
  /// Where the log has none, those from the other side of the neighbouring
  /// step.
  Selection findDumps(unsigned step, bool after) const;

  /// The IR of each of these dumps, without the text around it.
  llvm::Expected<std::vector<std::string>>
  readDumps(llvm::ArrayRef<size_t> dumps) const;

  /// The errors and notes between this dump, which is marked as failed, and the
  /// one before it.
  std::string readDiagnostics(size_t dump) const;

  /// For messages.
  std::string path;
  /// What to read: the file, or the copy that was made of a pipe.
  std::string source;
  /// What has to last for that file to be there.
  std::shared_ptr<void> owner;
  std::vector<Entry> entries;
  /// Of a complete log, in the order in which they start.
  std::vector<Run> runs;
  /// Where in the file the line with each dump's banner starts.
  std::vector<uint64_t> offsets;
  /// The first dump that is marked as failed.
  std::optional<size_t> failedDump;
  /// The dumps that hold an export, in order, for each function that has one.
  llvm::StringMap<std::vector<size_t>> exports;
  /// For each of those functions, from its source on.
  llvm::MapVector<llvm::StringRef, std::vector<Sighting>> dispatches;
  /// The `#hal.executable.target` of each, without that name.
  llvm::StringMap<llvm::StringRef> executableTargets;
  /// The entry whose dump is the first with an executable.
  std::optional<size_t> firstWithExecutable;
  /// The last dump ends inside its op.
  bool isCutOff = false;
  /// A stack dump follows the last dump.
  bool endsInCrash = false;
  /// The step of the last dump, if that is from before it.
  std::optional<unsigned> startedStep;
  /// The dumps at which the module's `cg.target` changes, and its text from
  /// there.
  std::map<size_t, llvm::StringRef> targets;
  std::shared_ptr<llvm::BumpPtrAllocator> names;
};

} // namespace cg

#endif // CG_FOREIGN_LOG_DUMPLOG_H

// From the executions of passes, one op at a time, to the tree of a trace. A
// source tells a `TraceWriter` what happens; the journal between that and
// `readTrace` outlives a crash.

#ifndef CG_TRACE_RECORDING_H
#define CG_TRACE_RECORDING_H

#include "Constants.h"
#include "IRStore.h"

namespace cg {

/// A new version of one op. `path` is that op's place below the root: an index
/// and a slash for each level. No IR means that it is not known.
struct Patch {
  llvm::StringRef path, ir;
};

class TraceWriter {
public:
  TraceWriter(const ConstantPool &pool, Journal &journal)
      : constants(pool, journal), journal(journal) {}

  void setInput(llvm::StringRef ir);

  /// The step of the pipeline with this index starts, on one op or on all.
  void beginStep(size_t index);

  /// What has begun last runs a pass on the op at `path`. As in a pipeline, the
  /// runs of a pass on different ops are one step: this one joins the first
  /// step with its `key` that comes after all that touched the op. Returns the
  /// numbers of that step below the outermost.
  std::vector<unsigned> beginInner(llvm::StringRef key, llvm::StringRef path,
                                   llvm::function_ref<Step()> describe);

  /// What has begun last has changed an op by itself, from what it has seen of
  /// the op at `source`.
  void addOwnWork(Patch patch, llvm::StringRef source);

  /// The step of the pipeline has too many inner steps, and is to have none. It
  /// must end with a patch.
  void giveUpInnerSteps();

  /// Ends what has begun last. A source omits `patch` if nothing has changed.
  void end(std::optional<Patch> patch, double seconds, bool hasFailed = false);

  /// Where the inner step that has begun last lies, for `markFailed`.
  std::vector<size_t> getPosition() const;

  /// Says that a step on `path` has failed after all. It has ended, and lies
  /// within what has begun last.
  void markFailed(llvm::ArrayRef<size_t> position, llvm::StringRef path);

  void addMessage(const Message &message);
  void addRewrite(const Rewrite &rewrite);

  ConstantWriter constants;

private:
  struct Level {
    /// Empty for own work, which has no number either.
    std::string key;
    size_t index = 0;
    unsigned number = 0, innerCount = 0;
    std::deque<Level> inner = {};
    /// For each op, one more than the last index in `inner` that touched it.
    std::map<std::string, size_t, std::less<>> touched = {};
  };
  /// Returns the index, and whether that step is new.
  std::pair<size_t, bool> enter(llvm::StringRef key, llvm::StringRef path);

  Journal &journal;
  std::map<size_t, Level> steps;
  std::vector<Level *> open;
};

/// Each version is an earlier one with some ops replaced.
class PatchStore : public IRStore {
public:
  using IRStore::IRStore;

  /// The patches stay in `journal`.
  Version add(Version base, llvm::ArrayRef<Patch> patches);
  void setInput(llvm::StringRef ir) { versions.front().second = {{"", ir}}; }

  bool has(Version version) override { return !collect(version).empty(); }

  std::shared_ptr<Journal> journal = std::make_shared<Journal>();

protected:
  /// By path: the latest IR of the root, and of each op in it that is newer
  /// than all around it. Empty if the version is not known.
  using Parts = std::map<llvm::StringRef, llvm::StringRef>;
  Parts collect(Version version) const;
  size_t countVersions() const { return versions.size(); }

private:
  /// The first is the input.
  std::vector<std::pair<Version, std::vector<Patch>>> versions{1};
};

/// Reads `store->journal`. If the run has failed, `outcome.step` says where; by
/// default it is the step that began last.
Trace readTrace(const Pipeline &pipeline, Outcome outcome,
                const std::shared_ptr<PatchStore> &store);

} // namespace cg

#endif // CG_TRACE_RECORDING_H

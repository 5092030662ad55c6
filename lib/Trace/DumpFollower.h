// Follows a tool's run in its standard error, where it dumps the op that each
// pass runs on, before and after, in generic form.

#ifndef CG_TRACE_DUMPFOLLOWER_H
#define CG_TRACE_DUMPFOLLOWER_H

#include "Banner.h"
#include "Outline.h"
#include "Recording.h"

#include <chrono>

namespace cg {

class DumpFollower {
public:
  DumpFollower(const Pipeline &pipeline, TraceWriter &writer)
      : pipeline(pipeline), writer(writer) {}

  /// What makes the tool run the steps so that they can be followed.
  std::vector<std::string> getFlags() const;

  void setInput(llvm::StringRef text);

  /// Takes a line without its constants. Returns whether it is a message, and
  /// not part of a dump.
  bool takeLine(llvm::StringRef line);
  void finish();

  /// The index of the step that has started last.
  size_t getStep() const { return listed[firstOpen].second; }

  /// The number of times that a step has started on an op.
  size_t starts = 0;
  /// As `Outcome::function`.
  std::string failedFunction;

private:
  /// A pass that is running.
  struct Run {
    /// Null if its op is not in the IR as we know it.
    Outline *op = nullptr;
    std::string path = {};
    std::vector<std::string> nesting = {};
    std::string function = {};
    /// Whether the writer has been told of it.
    bool isRecorded = true;
    /// Whether a pass in it has changed the IR.
    bool wasPatched = false;
    std::chrono::steady_clock::time_point start = {};
  };

  bool takeDumpLine(llvm::StringRef line);
  void takePassList();
  void finishDump();
  void flushMessages();
  void findOps(const Run &around, const Outline &dumped,
               std::vector<Run> &found) const;
  size_t findListedPass(const Run &run) const;
  Run beginListed(const Outline &dumped);
  Run beginInner(const Outline &dumped);
  void describeInner(const Run &run);
  void endPass();
  void endGroup(bool hasFailed = false);
  bool isNews(const Run &run) const;
  Patch takeDump(Run &run);

  const Pipeline &pipeline;
  TraceWriter &writer;
  Outline root;

  /// The passes of the steps, with named pipelines taken apart, and the index
  /// of the step of each.
  std::vector<std::pair<Step, size_t>> listed;
  /// The first of those that may still run: at all, and on each op in this
  /// step.
  size_t firstOpen = 0;
  llvm::StringMap<size_t> nextOnOp;
  /// Whether that step has begun as a named pipeline.
  bool isInGroup = false;
  bool hasListedPasses = false;
  std::vector<Run> running;
  /// How often the step has changed the root between its passes.
  size_t ownChanges = 0;

  enum class Part { Messages, PassList, Op, Tail } part = Part::Messages;
  std::string bannerLine, text, messages;
  Banner banner;
  bool isOfRoot = false;
  uint64_t textDigest = 0;
};

} // namespace cg

#endif // CG_TRACE_DUMPFOLLOWER_H

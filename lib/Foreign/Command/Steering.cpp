#include "Steering.h"

#include "Preload.h"
#include "Support/Files.h"
#include "Support/ScratchFolder.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace cg;

bool cg::hasEndedAt(ArrayRef<DumpLog::Run> runs, size_t run, Cut cut) {
  const DumpLog::Run &beside = runs[cut.run];
  return runs[run].after &&
         runs[run].after <= (cut.isAfter ? beside.after : beside.before);
}

std::string cg::planSkips(ArrayRef<DumpLog::Run> runs,
                          function_ref<bool(size_t)> skips) {
  // What follows the last may well be other passes.
  size_t last = runs.size() - 1;
  while (last > 0 && !skips(last))
    --last;
  // Passes on functions come again for those that the IR has now, which may be
  // others. So where all is skipped, only the passes on modules are counted.
  size_t swept = 0;
  for (size_t index = 0; index <= last && (runs[index].parent || skips(index));
       ++index)
    if (!runs[index].parent && runs[index].opName == "builtin.module" &&
        skips(index))
      swept = index;
  std::string plan;
  llvm::raw_string_ostream os(plan);
  std::vector<bool> isLeftOut;
  for (auto [index, run] : llvm::enumerate(runs.take_front(last + 1))) {
    bool isWithinSkipped = run.parent && isLeftOut[*run.parent];
    isLeftOut.push_back(isWithinSkipped || skips(index));
    bool runsOthers = index < last && runs[index + 1].parent == index;
    if (!isWithinSkipped && (index >= swept || run.opName == "builtin.module"))
      os << (index < swept      ? preload::sweepsMark
             : isLeftOut.back() ? preload::skipsMark
             : runsOthers       ? preload::entersMark
                                : preload::runsMark)
         << run.className << "\n";
  }
  return plan;
}

llvm::Expected<int> cg::runSteered(const Words &command, StringRef plan,
                                   ScratchFolder &folder, bool isQuiet) {
  std::string path = folder.makePath();
  if (std::error_code error = writeFileAtomically(path, plan))
    return llvm::createFileError(path, error);
  Words words = withPreload(withFlags(command, {"--mlir-disable-threading",
                                                "--mlir-enable-debugger-hook"}),
                            {preload::planVariable + ("=" + path)});
  int status = 0;
  if (isQuiet) {
    ContainedResult result =
        runContained({}, [&](Container &) { return execute(words); });
    if (StringRef(result.log).contains("Unknown command line argument"))
      return llvm::createStringError(
          "the compiler is too old to have --mlir-enable-debugger-hook");
    status = !result.hasSucceeded();
  } else {
    status = llvm::sys::ExecuteAndWait("/usr/bin/env",
                                       llvm::to_vector_of<StringRef>(words));
  }
  auto rest = llvm::MemoryBuffer::getFile(path);
  if (rest && (*rest)->getBuffer().front() == preload::refusalMark)
    return llvm::createStringError((*rest)->getBuffer().drop_front());
  if (rest && status == 0)
    return llvm::createStringError(
        "the compiler did not load libcg-preload.so, or never came to the cut");
  return status < 0 ? 1 : status;
}

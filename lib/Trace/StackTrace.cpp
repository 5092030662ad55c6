#include "StackTrace.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Regex.h"

#include <dlfcn.h>
#include <map>

using namespace cg;
using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::StringRef;

namespace {
struct Frame {
  std::string library;
  std::string text;
};
} // namespace

/// The name without its parameters and template arguments.
static std::string shortenFunctionName(StringRef name) {
  std::string result;
  int depth = 0;
  for (; !name.empty(); name = name.drop_front()) {
    name.consume_front("(anonymous namespace)::");
    char c = name.empty() ? '(' : name.front();
    if (c == '(' && depth == 0)
      break;
    depth += c == '<';
    if (depth == 0)
      result += c;
    depth -= c == '>' && depth > 0;
  }
  // A template's name starts with its result type.
  return result.substr(result.rfind(' ') + 1);
}

static Frame makeFrame(StringRef library, uint64_t address, StringRef name) {
  constexpr uint64_t pageMask = 0xfff;
  std::string text = shortenFunctionName(name);
  return {library.str(),
          text.empty() ? "+" + llvm::utohexstr(address & pageMask) : text};
}

static bool isInRuntime(const Frame &frame) {
  return llvm::any_of(
      ArrayRef<StringRef>{"libc.so", "libpthread", "libstdc++", "libgcc"},
      [&](StringRef name) { return StringRef(frame.library).contains(name); });
}

/// Where the stack overflows is chance; which function recurses is not.
static std::string findRecursion(ArrayRef<Frame> frames) {
  std::map<std::string, unsigned> counts;
  for (const Frame &frame : frames)
    ++counts[frame.text];
  // Among those that are about as frequent as any, the choice must not depend
  // on where in its cycle the trace was cut. Named ones sort last.
  unsigned most = llvm::max_element(counts, llvm::less_second())->second;
  for (const auto &[text, count] : llvm::reverse(counts))
    if (2 * count > most)
      return text;
  return "";
}

static std::vector<std::string> selectFrames(ArrayRef<Frame> frames) {
  constexpr size_t count = 3;
  if (frames.size() >= maxTraceDepth)
    return {"stack overflow",
            findRecursion(frames.take_back(maxTraceDepth / 2))};
  // The handler's frames end at the C library's signal trampoline.
  if (llvm::any_of(frames.take_front(8), isInRuntime))
    frames = frames.drop_until(isInRuntime);
  frames = frames.drop_while([](const Frame &frame) {
    StringRef text = frame.text;
    return isInRuntime(frame) || text.starts_with("llvm::report_") ||
           text.starts_with("llvm::llvm_unreachable");
  });
  // What lies below the pass says how it was nested, not how it went wrong.
  frames = frames.take_until([](const Frame &frame) {
    return StringRef(frame.text).contains("OpToOpPassAdaptor");
  });
  std::vector<std::string> result;
  for (const Frame &frame : frames.take_front(count))
    result.push_back(frame.text);
  return result;
}

std::vector<std::string> cg::getTopFrames(ArrayRef<void *> addresses) {
  // A look-up searches all of a library's symbols.
  static llvm::DenseMap<void *, Frame> known;
  constexpr size_t usefulDepth = 16;
  if (addresses.size() < maxTraceDepth)
    addresses = addresses.take_front(usefulDepth);
  std::vector<Frame> frames;
  for (void *address : addresses) {
    auto [entry, isNew] = known.try_emplace(address);
    if (Dl_info info{}; isNew) {
      dladdr(address, &info);
      entry->second =
          makeFrame(info.dli_fname ? info.dli_fname : "",
                    reinterpret_cast<uintptr_t>(address),
                    info.dli_sname ? llvm::demangle(info.dli_sname) : "");
    }
    frames.push_back(entry->second);
  }
  return selectFrames(frames);
}

std::vector<std::string> cg::parseTopFrames(StringRef log) {
  // As in `5  libMLIR.so 0x7f0012345665 mlir::f(int) + 21`.
  llvm::Regex pattern("^([0-9]+) +([^ ]+) +0x([0-9a-f]+) ?(.*)$");
  std::vector<Frame> frames;
  for (StringRef line : llvm::split(log, '\n')) {
    SmallVector<StringRef, 5> parts;
    uint64_t address = 0;
    if (line.empty() || !llvm::isDigit(line.front()) ||
        !pattern.match(line, &parts) || parts[3].getAsInteger(16, address))
      continue;
    if (parts[1] == "0" && !frames.empty())
      break;
    frames.push_back(
        makeFrame(parts[2], address, parts[4].rsplit(" + ").first));
  }
  return selectFrames(frames);
}

std::vector<std::string> cg::getNamedFrames(ArrayRef<std::string> frames) {
  std::vector<std::string> named;
  llvm::copy_if(frames, std::back_inserter(named),
                [](StringRef frame) { return !frame.starts_with("+"); });
  return named;
}

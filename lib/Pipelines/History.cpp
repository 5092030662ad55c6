#include "cg/Pipelines/History.h"

#include "cg/Pipelines/IRReader.h"
#include "cg/Pipelines/Runner.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;

History::History(Pipeline pipeline, std::shared_ptr<IRReader> reader)
    : pipeline(std::move(pipeline)), reader(std::move(reader)) {}

History::~History() = default;

size_t History::countPassed() const {
  return outcome.kind == Outcome::Kind::Passed ? pipeline.steps.size()
                                               : outcome.step.value_or(0);
}

SharedIR History::getIR(size_t state) {
  constexpr size_t cachedStates = 4;
  state = getFirstEqualState(state);
  for (const auto &[cached, ir] : cache)
    if (cached == state)
      return ir;
  if (cache.size() == cachedStates)
    cache.pop_front();
  std::optional<std::string> bytes = getBytes(state);
  return cache.emplace_back(state, bytes ? reader->read(*bytes) : nullptr)
      .second;
}

std::optional<std::string> History::getText(size_t state) {
  SharedIR ir = getIR(state);
  return ir ? std::optional(printIR(ir.get(), {})) : std::nullopt;
}

std::optional<std::string> History::getSnapshotText(size_t state) {
  SharedIR ir = getIR(state);
  return ir ? std::optional(printIR(ir.get(), {.locations = true}))
            : std::nullopt;
}

bool History::showsFunction(size_t state, StringRef function) {
  return !isRecorded() || function.empty() ||
         StringRef(getText(state).value_or(""))
             .contains(function.rsplit('@').second);
}

size_t History::findStateBefore(size_t step, StringRef function) {
  for (size_t state = step + 1; state-- > 0;)
    if (showsFunction(state, function))
      return state;
  return step;
}

static Message::Kind getKindOf(StringRef severity, StringRef text) {
  if (severity == "remark")
    return text.starts_with("[Missed]") ? Message::Kind::Declined
                                        : Message::Kind::Remark;
  return severity == "error"     ? Message::Kind::Error
         : severity == "warning" ? Message::Kind::Warning
                                 : Message::Kind::Note;
}

/// Takes apart `[Missed] pass | Category:c | Function=f | Remark="text"`.
static void unpackRemark(StringRef text, Message &message) {
  if (StringRef function = text.split("| Function=").second.split(' ').first;
      !function.empty())
    message.place.function = "@" + function.str();
  if (StringRef words = text.split("Remark=").second; !words.empty())
    message.text = words.trim('"');
}

bool cg::takePrintedOp(StringRef note, Message &message) {
  constexpr size_t maxBytes = 4096;
  if (!note.consume_front("see current operation:"))
    return false;
  message.printedOp = note.trim().take_front(maxBytes);
  message.place.op = note.split('"').second.split('"').first;
  return true;
}

std::vector<Message> cg::parseMessages(StringRef log) {
  static const llvm::Regex header(
      "^(([^ ].*:[0-9]+:[0-9]+)|[^ ]*)(: |^)(error|warning|remark|note): (.+)");
  std::vector<Message> messages;
  for (StringRef line : llvm::split(log, '\n')) {
    SmallVector<StringRef, 6> groups;
    if (line.ends_with("resume from there:") ||
        !header.match(line.take_front(2000), &groups))
      continue;
    StringRef location = groups[2], text = groups[5];
    if (!messages.empty() && takePrintedOp(text, messages.back()))
      continue;
    Message &message =
        messages.emplace_back(getKindOf(groups[4], text), text.str(), Place());
    message.place.location = location;
    if (message.kind == Message::Kind::Declined)
      unpackRemark(text, message);
  }
  return messages;
}

#include "Message.h"

#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;

/// Takes apart `[Missed] pass | Function=f | Cause=c, Declined="a b",
/// Remark=r`.
static void unpackRemark(Message &message) {
  auto [text, words] = StringRef(message.text).split("Remark=");
  message.cause = text.split("Cause=").second.split(',').first;
  message.declined = text.split("Declined=").second.split(',').first.trim('"');
  if (StringRef function = text.split("| Function=").second.split(' ').first;
      !function.empty())
    message.place.function = "@" + function.str();
  if (!words.empty())
    message.text = words.trim('"').str();
}

bool cg::takePrintedOp(StringRef note, Message &message) {
  constexpr size_t maxBytes = 4096;
  if (!note.consume_front("see current operation:"))
    return false;
  message.printedOp = note.trim().take_front(maxBytes);
  message.place.op = note.split('"').second.split('"').first;
  return true;
}

/// Takes apart `where: error: text`, in which `where` may be anything.
static std::optional<Message> parseHeadline(StringRef line) {
  using enum Message::Kind;
  static constexpr std::pair<StringLiteral, Message::Kind> severities[] = {
      {"error: ", Error},
      {"warning: ", Warning},
      {"remark: ", Remark},
      {"note: ", Note}};
  static const llvm::Regex position(":[0-9]+:[0-9]+$");
  // Quoted source lines and printed ops are indented.
  if (line.starts_with(" ") || line.ends_with(resumeHint))
    return std::nullopt;
  for (StringRef rest = line; !rest.empty(); rest = rest.split(": ").second)
    for (auto [mark, kind] : severities) {
      StringRef text = rest, where = line.drop_back(rest.size()).rtrim(": ");
      if (text.consume_front(mark) && !text.empty())
        return Message{kind == Remark && text.starts_with("[Missed]") ? Declined
                                                                      : kind,
                       text.str(),
                       {.location = position.match(where) ? where.str() : ""}};
    }
  return std::nullopt;
}

std::vector<Message> cg::parseMessages(StringRef log) {
  std::vector<Message> messages;
  for (StringRef line : llvm::split(log, '\n')) {
    std::optional<Message> message = parseHeadline(line);
    if (!message ||
        (!messages.empty() && takePrintedOp(message->text, messages.back())))
      continue;
    if (message->kind == Message::Kind::Declined)
      unpackRemark(*message);
    messages.push_back(std::move(*message));
  }
  return messages;
}

std::vector<std::string> cg::parseErrors(StringRef log) {
  std::vector<std::string> errors;
  for (Message &message : parseMessages(log))
    if (message.kind == Message::Kind::Error)
      errors.push_back(std::move(message.text));
  return errors;
}

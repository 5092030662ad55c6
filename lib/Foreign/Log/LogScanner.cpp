#include "LogScanner.h"

#include "Support/Files.h"
#include "Support/PastedText.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"

using namespace cg;
using llvm::Error;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

static constexpr size_t pieceBytes = 1 << 16;
/// Of a long line that is not needed whole: half of this at each end.
static constexpr size_t keptBytes = 1 << 20;

static void deliverLine(StringRef line, LogListener &listener) {
  // Few lines of IR have the capital of `Dump`, and `memchr` is fast.
  std::optional<Banner> banner;
  if (line.contains('D'))
    banner = Banner::find(line);
  if (!banner)
    return listener.onLine(line);
  listener.onLine(banner->before);
  listener.onBanner(*banner);
  listener.onLine(banner->after.ltrim());
}

static void deliverLines(StringRef text, LogListener &listener) {
  std::string plain;
  uint8_t decorated = 0;
  for (uint8_t byte : text.bytes())
    decorated |= (byte == '\r') | (byte == 0x1B) | (byte >> 7);
  if (decorated)
    text = plain = removeDecoration(text);
  while (!text.empty()) {
    auto [line, rest] = text.split('\n');
    deliverLine(line, listener);
    text = rest;
  }
}

/// Just past the first line end from `from` on, or 0. `mark` is the byte order
/// mark of UTF-16, or empty.
static size_t findLineEnd(StringRef bytes, size_t from, StringRef mark) {
  if (mark.empty())
    return bytes.find('\n', from) + 1;
  StringRef newline(mark == "\xFF\xFE" ? "\n\0" : "\0\n", 2);
  for (size_t at = from; at < bytes.size(); at += 2)
    if (bytes.substr(at, 2) == newline)
      return at + 2;
  return 0;
}

static std::error_code copyStream(StringRef path, int copy) {
  llvm::Expected<fs::file_t> file =
      path == "-" ? fs::getStdinHandle() : fs::openNativeFileForRead(path);
  if (!file)
    return errorToErrorCode(file.takeError());
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });
  std::vector<char> piece(pieceBytes);
  while (true) {
    llvm::Expected<size_t> count = fs::readNativeFile(*file, piece);
    if (!count || *count == 0)
      return errorToErrorCode(count.takeError());
    if (!writeAll(copy, {piece.data(), *count}))
      return llvm::errnoAsErrorCode();
  }
}

llvm::Expected<std::string> cg::makeRereadable(StringRef path) {
  fs::file_type type = fs::get_file_type(path);
  if (path != "-" && type == fs::file_type::character_file)
    return llvm::createStringError("'" + path + "' is a device, not a log");
  if (path != "-" && type != fs::file_type::fifo_file &&
      type != fs::file_type::socket_file)
    return path.str();
  int copy = -1;
  llvm::SmallString<64> name;
  std::error_code error = fs::createTemporaryFile("cg", "log", copy, name);
  if (!error)
    error = fs::remove(name);
  if (!error)
    error = copyStream(path, copy);
  if (error)
    return llvm::createStringError("cannot copy '" + path +
                                   "' to a temporary file: " + error.message());
  return "/proc/self/fd/" + std::to_string(copy);
}

Error cg::scanLog(StringRef path, LogListener &listener, uint64_t start) {
  auto fail = [&](Error error) {
    return llvm::createStringError("cannot read '" + path +
                                   "': " + toString(std::move(error)));
  };
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return fail(file.takeError());
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });

  std::vector<char> piece(pieceBytes);
  std::string mark(2, 0), bytes;
  if (errorToBool(
          fs::readNativeFileSlice(*file, {mark.data(), 2}, 0).takeError()) ||
      !llvm::hasUTF16ByteOrderMark({mark.data(), 2}))
    mark.clear();
  auto deliver = [&](StringRef line) {
    if (mark.empty())
      return deliverLines(line, listener);
    deliverLines(decodeText(mark + line.str()), listener);
  };
  listener.offset = start;
  for (uint64_t position = start; !listener.isDone();) {
    llvm::Expected<size_t> count =
        fs::readNativeFileSlice(*file, piece, position);
    if (!count)
      return fail(count.takeError());
    if (*count == 0) {
      deliver(bytes);
      break;
    }
    position += *count;
    size_t searched = bytes.size();
    StringRef rest = bytes.append(piece.data(), *count);
    for (size_t end = findLineEnd(rest, searched, mark);
         end && !listener.isDone(); end = findLineEnd(rest, 0, mark)) {
      deliver(rest.take_front(end));
      rest = rest.drop_front(end);
      listener.offset = position - rest.size();
    }
    bytes.erase(0, bytes.size() - rest.size());
    if (bytes.size() > 2 * keptBytes && !listener.needsWholeLines())
      bytes.erase(keptBytes / 2, bytes.size() - keptBytes);
  }
  return Error::success();
}

StringRef cg::getTopLevelOp(StringRef line) {
  line = line.ltrim();
  bool isGeneric = line.consume_front("\"");
  StringRef name = line.take_while(
      [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
  StringRef rest = line.substr(name.size());
  if (name == "module" || name == "func")
    return !rest.starts_with(" ") || !rest.contains(name == "func" ? '@' : '{')
               ? ""
           : name == "func" ? "func.func"
                            : "builtin.module";
  bool continues = isGeneric ? rest.starts_with("\"(")
                             : rest.starts_with(" ") &&
                                   rest.find_first_of("@{") != StringRef::npos;
  return name.contains('.') && !name.ends_with(".") && continues ? name : "";
}

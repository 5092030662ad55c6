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
  // `memmem` is several times as fast as `StringRef::find`.
  constexpr llvm::StringLiteral mark = "IR Dump ";
  std::optional<Banner> banner;
  if (memmem(line.data(), line.size(), mark.data(), mark.size()))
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

namespace {
/// Turns the pieces of a file into UTF-8.
class PieceDecoder {
public:
  void append(StringRef bytes, std::string &text) {
    if (std::exchange(isFirst, false) &&
        llvm::hasUTF16ByteOrderMark({bytes.data(), bytes.size()})) {
      units = bytes.take_front(2);
      bytes = bytes.drop_front(2);
    }
    if (units.empty()) {
      text += bytes;
      return;
    }
    units += bytes;
    // Half a unit, or half a surrogate pair, waits for the next piece.
    size_t end = units.size() & ~size_t(1);
    if (end > 2 && (units[end - 1 - (units[0] == '\xFE')] & 0xFC) == 0xD8)
      end -= 2;
    text += decodeText(StringRef(units).take_front(end));
    units.erase(2, end - 2);
  }

private:
  bool isFirst = true;
  /// For UTF-16, the byte order mark and what is not yet decoded.
  std::string units;
};
} // namespace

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

Error cg::scanLog(StringRef path, LogListener &listener) {
  auto fail = [&](Error error) {
    return llvm::createStringError("cannot read '" + path +
                                   "': " + toString(std::move(error)));
  };
  llvm::Expected<fs::file_t> file = fs::openNativeFileForRead(path);
  if (!file)
    return fail(file.takeError());
  llvm::scope_exit close([&] { std::ignore = fs::closeFile(*file); });

  std::vector<char> piece(pieceBytes);
  std::string text;
  PieceDecoder decoder;
  while (!listener.isDone()) {
    llvm::Expected<size_t> count = fs::readNativeFile(*file, piece);
    if (!count)
      return fail(count.takeError());
    if (*count == 0)
      break;
    size_t old = text.size();
    decoder.append({piece.data(), *count}, text);
    if (size_t last = StringRef(text).substr(old).rfind('\n');
        last != StringRef::npos) {
      deliverLines(StringRef(text).take_front(old + last + 1), listener);
      text.erase(0, old + last + 1);
    } else if (text.size() > 2 * keptBytes && !listener.needsWholeLines()) {
      text.erase(keptBytes / 2, text.size() - keptBytes);
    }
  }
  deliverLines(text, listener);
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

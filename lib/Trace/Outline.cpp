#include "Outline.h"

#include "Support/Lexer.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/StringExtras.h"

using namespace cg;
using llvm::StringRef;
using Parts = std::map<StringRef, StringRef>;

bool Outline::isClosing(StringRef line) {
  return line.starts_with("})") && !line.ends_with("{");
}

StringRef cg::getGenericOpName(StringRef line) {
  line = line.ltrim(' ');
  if (line.starts_with("%"))
    line = line.split(" = ").second;
  return line.consume_front("\"") ? line.split('"').first : "";
}

Outline Outline::read(StringRef text) {
  std::vector<Outline> open;
  for (StringRef line : llvm::split(text, '\n')) {
    StringRef words = line.ltrim(' ');
    size_t indent = line.size() - words.size(),
           begin = line.data() - text.data();
    auto [name, rest] = words.substr(1).split('"');
    bool opens = words.starts_with("\"") && rest.starts_with("()") &&
                 words.ends_with("({");
    if (!open.empty())
      open.back().shape =
          llvm::hash_combine(open.back().shape, getGenericOpName(words));
    if (opens) {
      Outline &op = open.emplace_back();
      std::tie(op.name, op.begin, op.indent) = std::tuple(name, begin, indent);
    } else if (open.empty() || open.back().indent != indent ||
               !isClosing(words)) {
      continue;
    }
    // It is a property, or in older versions an attribute.
    if (open.back().symbol.empty())
      open.back().symbol = findDefinedSymbol(words);
    if (opens)
      continue;
    Outline closed = std::move(open.back());
    open.pop_back();
    closed.end = std::min(begin + line.size() + 1, text.size());
    if (open.empty())
      return closed;
    open.back().children.push_back(std::move(closed));
  }
  return {};
}

namespace {
struct Splicer {
  void append(StringRef lines, size_t indent) {
    while (indent && !lines.empty()) {
      auto [line, rest] = lines.split('\n');
      (text.append(indent, ' ') += line) += '\n';
      lines = rest;
    }
    text += lines;
  }

  /// `op` is in `source`, which is to be indented by `indent` more.
  void addOp(StringRef source, const Outline &op, const std::string &path,
             size_t indent) {
    size_t done = op.begin;
    for (auto [index, child] : llvm::enumerate(op.children)) {
      append(source.slice(done, child.begin), indent);
      done = child.end;
      std::string childPath = path + std::to_string(index);
      childPath += '/';
      if (auto part = parts.find(childPath); part != parts.end())
        addOp(part->second, Outline::read(part->second), childPath,
              indent + child.indent);
      else
        addOp(source, child, childPath, indent);
    }
    append(source.slice(done, op.end), indent);
  }

  const Parts &parts;
  std::string text = {};
};
} // namespace

std::string cg::spliceOps(const Parts &parts) {
  StringRef whole = parts.at("");
  if (parts.size() == 1)
    return whole.str();
  Outline root = Outline::read(whole);
  Splicer splicer{parts, whole.take_front(root.begin).str()};
  splicer.addOp(whole, root, "", 0);
  splicer.text += whole.drop_front(root.end);
  return splicer.text;
}

#include "PipelineText.h"

#include "PassAccess.h"
#include "Support/Text.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
using llvm::Expected;

/// The length of the quoted string that `text` starts with; else 1.
static size_t getAtomLength(StringRef text) {
  if (text.front() != '"' && text.front() != '\'')
    return 1;
  size_t end = text.find(text.front(), 1);
  return end == StringRef::npos ? 1 : end + 1;
}

/// The length of `text` up to the first of `stops` that is outside brackets and
/// quotes.
static size_t findUnnested(StringRef text, StringRef stops) {
  size_t position = 0;
  for (int depth = 0; position < text.size();
       position += getAtomLength(text.substr(position))) {
    char c = text[position];
    if (depth <= 0 && stops.contains(c))
      break;
    depth += StringRef("{([").contains(c) - StringRef("})]").contains(c);
  }
  return position;
}

/// Removes comments and line continuations. Inside braces a comment must follow
/// white space, because an option's value may be a path or an attribute.
static std::string removeComments(StringRef text) {
  std::string result;
  for (int depth = 0; !text.empty();) {
    bool afterSpace = result.empty() || llvm::isSpace(result.back());
    if ((text.starts_with("//") && (depth == 0 || afterSpace)) ||
        (text.starts_with("#") && depth == 0)) {
      text = text.substr(text.find('\n'));
    } else if (text.consume_front("\\\n") || text.consume_front("\\\r\n")) {
      result += ' ';
    } else {
      depth += (text.front() == '{') - (text.front() == '}');
      size_t length = depth > 0 ? getAtomLength(text) : 1;
      result += text.take_front(length);
      text = text.drop_front(length);
    }
  }
  return result;
}

static StringRef removeQuotes(StringRef text) {
  text = text.trim();
  while (text.size() >= 2 && text.front() == text.back() &&
         StringRef("\"'`").contains(text.front()))
    text = text.drop_front().drop_back().trim();
  return text;
}

static StringRef removeFlagAndQuotes(StringRef text) {
  text = removeQuotes(text);
  StringRef value = text.ltrim('-');
  if (value.consume_front("pass-pipeline") || value.consume_front("pipeline:"))
    return removeQuotes(value.ltrim('='));
  return text;
}

namespace {
class PipelineParser {
public:
  explicit PipelineParser(StringRef text) : rest(text) {}

  /// Parses the children of `anchor`, and its `)` unless it is the root.
  Error parseChildren(PipelineElement &anchor, unsigned depth) {
    if (depth > maxDepth)
      return syntaxError("too deeply nested");
    while (true) {
      rest = rest.ltrim(" \t\r\n,");
      if (depth == 0 ? rest.empty() : rest.consume_front(")"))
        return Error::success();
      if (rest.empty())
        return syntaxError("missing ')' to close '" + anchor.name + "('");
      if (Error error = parseElement(anchor.children.emplace_back(), depth))
        return error;
    }
  }

private:
  /// Options may hold pipelines, which their passes parse.
  Error setOptions(PipelineElement &element, std::string options,
                   unsigned depth) const {
    for (unsigned inner = 0; char c : options) {
      inner +=
          StringRef("{(").contains(c) - (inner && StringRef("})").contains(c));
      if (depth + inner > maxDepth)
        return createStringError(
            "bad pass pipeline: too deeply nested in the options of '" +
            element.name + "'");
    }
    element.options = std::move(options);
    return Error::success();
  }

  Error parseElement(PipelineElement &element, unsigned depth) {
    bool isFlag = rest.starts_with("-");
    StringRef name = rest.take_until(
        [](char c) { return StringRef(" \t\r\n,(){}=\"'").contains(c); });
    if (name.ltrim('-').empty())
      return syntaxError("expected the name of a pass");
    element.name = name.ltrim('-');
    rest = rest.drop_front(name.size());

    if (isFlag && rest.consume_front("=")) {
      StringRef value = rest.take_front(findUnnested(rest, " \t\r\n"));
      rest = rest.drop_front(value.size());
      return setOptions(element, removeQuotes(value).str(), depth);
    }
    rest = rest.ltrim();
    if (rest.consume_front("(")) {
      element.isAnchor = true;
      return parseChildren(element, depth + 1);
    }
    if (!rest.consume_front("{"))
      return Error::success();
    size_t length = findUnnested(rest, "}");
    if (length == rest.size())
      return syntaxError("missing '}' after the options of '" + name + "'");
    StringRef options = rest.take_front(length);
    rest = rest.drop_front(length + 1);
    return setOptions(element, llvm::join(splitPassOptions(options), " "),
                      depth);
  }

  Error syntaxError(const Twine &message) const {
    StringRef context = rest.split('\n').first.take_front(40);
    return createStringError(
        "bad pass pipeline: " + message +
        (rest.empty() ? "" : " at '" + context.str() + "'"));
  }

  static constexpr unsigned maxDepth = 100;
  StringRef rest;
};
} // namespace

std::vector<std::string> cg::splitPassOptions(StringRef options) {
  std::vector<std::string> result;
  while (!(options = options.ltrim()).empty()) {
    StringRef option = options.take_front(findUnnested(options, " \t\r\n"));
    result.push_back(option.str());
    options = options.drop_front(option.size());
  }
  return result;
}

Expected<PipelineElement> cg::parsePipelineText(StringRef text,
                                                bool anyOpMayBeRoot) {
  std::string bare = removeComments(text);
  PipelineElement root;
  root.isAnchor = true;
  if (Error error = PipelineParser(removeFlagAndQuotes(bare))
                        .parseChildren(root, /*depth=*/0))
    return error;
  if (root.children.size() != 1)
    return root;
  PipelineElement &only = root.children.front();
  bool isRoot = anyOpMayBeRoot || only.name == ModuleOp::getOperationName() ||
                only.name == OpPassManager::getAnyOpAnchorName();
  return only.isAnchor && isRoot ? std::move(only) : std::move(root);
}

static const PassRegistryEntry *lookUpPass(StringRef name) {
  if (const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(name))
    return pipeline;
  return PassInfo::lookup(name);
}

static Error unknownPassError(StringRef name) {
  // The registry cannot be listed, but each of its entries is also a flag.
  std::vector<std::string> names;
  for (auto [flag, option] : llvm::cl::getRegisteredOptions())
    if (lookUpPass(flag))
      names.push_back(flag.str());
  return createStringError(
      "'" + name + "' does not refer to a registered pass or pass pipeline" +
      suggestNames(name, names));
}

/// Upstream nests by itself only the passes that are bound to one op.
static bool needsAnyAnchor(const PassRegistryEntry &entry,
                           OpPassManager &manager) {
  if (manager.getNesting() != OpPassManager::Nesting::Implicit ||
      manager.getOpAnchorName() != ModuleOp::getOperationName() ||
      PassInfo::lookup(entry.getPassArgument()) != &entry)
    return false;
  OpPassManager sample;
  return succeeded(entry.addToPipeline(
             sample, "", [](const Twine &) { return failure(); })) &&
         needsInterface(*sample.begin());
}

static Error addElements(ArrayRef<PipelineElement> elements,
                         OpPassManager &manager) {
  for (const PipelineElement &element : elements) {
    if (element.isAnchor) {
      if (Error error =
              addElements(element.children, manager.nest(element.name)))
        return error;
      continue;
    }
    const PassRegistryEntry *entry = lookUpPass(element.name);
    if (!entry)
      return unknownPassError(element.name);
    std::string reason;
    auto addReason = [&](const Twine &message) {
      reason += ": " + StringRef(message.str()).trim().str();
      return failure();
    };
    OpPassManager &home =
        needsAnyAnchor(*entry, manager) ? manager.nestAny() : manager;
    if (failed(entry->addToPipeline(home, element.options, addReason)))
      return createStringError("failed to add `" + element.name +
                               "` with options `" + element.options + "`" +
                               reason);
  }
  return Error::success();
}

Expected<OpPassManager> cg::parsePipeline(StringRef text, bool anyOpMayBeRoot) {
  Expected<PipelineElement> root = parsePipelineText(text, anyOpMayBeRoot);
  if (!root)
    return root.takeError();
  OpPassManager manager = root->name.empty()
                              ? OpPassManager(ModuleOp::getOperationName(),
                                              OpPassManager::Nesting::Implicit)
                              : OpPassManager(root->name);
  if (Error error = addElements(root->children, manager))
    return error;
  return manager;
}

#include "Bindings.h"

#include "mlir/AsmParser/AsmParser.h"

#include <map>

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

namespace {
/// The bytes of a binding that one view covers.
struct Span {
  std::pair<int64_t, int64_t> binding;
  int64_t begin;
  HostType type;

  int64_t getEnd() const { return begin + int64_t(type.getNumBytes()); }
  bool operator==(const Span &) const = default;
};
/// For each argument; none for a push constant.
using Spans = std::vector<std::optional<Span>>;
} // namespace

static bool isOfDispatch(const Signature &signature) {
  return signature.results.empty() &&
         llvm::all_of(signature.arguments, [](const Argument &argument) {
           return argument.view || argument.constantSlot;
         });
}

static Spans findSpans(const Signature &source, const Call &data) {
  Spans spans;
  for (auto [argument, place] : llvm::zip(source.arguments, data.arguments))
    if (spans.emplace_back(); argument.view)
      spans.back() = {{argument.view->set, argument.view->binding},
                      data.storages[place.storage].bindingOffset +
                          int64_t(place.byteOffset),
                      place.type};
  return spans;
}

/// A call with only the push constants of `own`.
static std::optional<Call> makeConstants(const Signature &own,
                                         const DataOptions &options) {
  Call call;
  for (const Argument &argument : own.arguments) {
    call.arguments.push_back(
        {{argument.port.element, {}}, call.storages.size()});
    if (!argument.constantSlot)
      continue;
    auto slot = size_t(*argument.constantSlot);
    std::optional<uint64_t> bits =
        slot < options.constants.size()
            ? argument.port.element.parseValue(options.constants[slot])
            : std::nullopt;
    if (!bits)
      return std::nullopt;
    HostTensor scalar =
        llvm::cantFail(HostTensor::create(call.arguments.back().type));
    scalar.setBits(0, *bits);
    call.storages.push_back({std::move(scalar.bytes)});
  }
  return call;
}

/// A view whose length is open goes to the end of the source's last, in whole
/// words.
static std::optional<Span> locateView(const Argument &argument,
                                      const Call &constants,
                                      const Spans &ofSource) {
  auto evaluate = [&](const Expr &expr) {
    return llvm::expectedToOptional(expr.evaluate(
        [&](uint64_t index,
            std::optional<int64_t> axis) -> llvm::Expected<int64_t> {
          if (axis)
            return llvm::createStringError("no view has a size yet");
          return constants.lookUp(index, axis);
        }));
  };
  std::optional<int64_t> begin = evaluate(argument.view->byteOffset);
  Span span{{argument.view->set, argument.view->binding},
            begin.value_or(-1),
            {argument.port.element, {}}};
  for (auto [dim, extent] : llvm::enumerate(argument.port.shape))
    span.type.shape.push_back(extent     ? evaluate(*extent).value_or(-1)
                              : dim == 0 ? 1
                                         : -1);
  if (span.begin < 0 ||
      llvm::any_of(span.type.shape, [](int64_t size) { return size < 0; }))
    return std::nullopt;
  if (!span.type.shape.empty() && !argument.port.shape.front()) {
    int64_t end = span.begin;
    for (const std::optional<Span> &other : ofSource)
      if (other && other->binding == span.binding)
        end = std::max(end, other->getEnd());
    span.type.shape.front() =
        llvm::divideCeil(llvm::alignTo(end, 4) - span.begin,
                         std::max<size_t>(span.type.getNumBytes(), 1));
  }
  return span;
}

/// Gives all the views of a binding one storage, and fills that with `data`,
/// which is for the first of them.
static bool placeViews(const Spans &spans, const Call &data, Call &call) {
  constexpr int64_t mostBytes = int64_t{1} << 30, alignment = 64;
  std::map<std::pair<int64_t, int64_t>, std::pair<int64_t, int64_t>> extents;
  for (const std::optional<Span> &span : spans)
    if (span) {
      auto &[begin, end] =
          extents.try_emplace(span->binding, span->begin, 0).first->second;
      begin = std::min(begin, span->begin);
      end = std::max(end, span->getEnd());
    }
  for (const auto &[binding, extent] : extents) {
    if (extent.second - extent.first > mostBytes)
      return false;
    Storage storage{std::vector<uint8_t>(extent.second - extent.first, 0xFF),
                    alignment, extent.first};
    for (auto [index, span] : llvm::enumerate(spans)) {
      if (!span || span->binding != binding)
        continue;
      uint64_t offset = span->begin - extent.first;
      call.arguments[index] = {span->type, call.storages.size(), offset};
      if (index < data.arguments.size())
        llvm::copy(data.readArgument(index).bytes,
                   storage.bytes.data() + offset);
    }
    call.storages.push_back(std::move(storage));
  }
  return true;
}

std::unique_ptr<SourceViews> SourceViews::add(func::FuncOp function,
                                              const Signature &own,
                                              const Signature &source,
                                              const Call &data,
                                              const DataOptions &options) {
  // The interpreter copies an argument with strides of its own.
  auto isStrided = [](Type type) {
    auto memref = dyn_cast<MemRefType>(type);
    return memref && !memref.getLayout().isIdentity();
  };
  if (!isOfDispatch(own) || !isOfDispatch(source) ||
      llvm::any_of(function.getArgumentTypes(), isStrided))
    return nullptr;
  std::optional<Call> constants = makeConstants(own, options);
  if (!constants)
    return nullptr;
  Spans spans = findSpans(source, data), ofOwn;
  for (const Argument &argument : own.arguments)
    if (!ofOwn.emplace_back(argument.view
                                ? locateView(argument, *constants, spans)
                                : std::nullopt) &&
        argument.view)
      return nullptr;
  if (ofOwn == spans)
    return nullptr;

  size_t count = spans.size();
  Signature both = source;
  for (Argument argument : own.arguments) {
    argument.isInput = true;
    argument.isOutput = false;
    both.arguments.push_back(argument);
  }
  Call call{constants->storages, std::vector<Placement>(count)};
  llvm::append_range(call.arguments, constants->arguments);
  for (auto [index, span] : llvm::enumerate(spans))
    if (!span) {
      call.arguments[index] = {data.arguments[index].type,
                               call.storages.size()};
      call.storages.push_back(data.storages[data.arguments[index].storage]);
    }
  llvm::append_range(spans, ofOwn);
  if (!placeViews(spans, data, call))
    return nullptr;
  return std::make_unique<SourceViews>(function, std::move(both),
                                       std::move(call), count);
}

SourceViews::SourceViews(func::FuncOp function, Signature both, Call data,
                         size_t count)
    : signature(std::move(both)), call(std::move(data)), function(function),
      count(count) {
  for (size_t index : llvm::seq(count)) {
    const HostType &host = call.arguments[index].type;
    Type type = parseType(host.element.str(), function.getContext());
    if (signature.arguments[index].view)
      type = MemRefType::get(host.shape, type);
    (void)function.insertArgument(index, type, {}, function.getLoc());
  }
}

SourceViews::~SourceViews() {
  llvm::BitVector added(function.getNumArguments());
  (void)function.eraseArguments(added.set(0, count));
}

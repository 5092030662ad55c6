#include "Nesting.h"

#include "cg/Support/Limits.h"
#include "mlir/Bytecode/BytecodeImplementation.h"

using namespace mlir;
using namespace cg;

bool cg::hasTooDeepRegions(Operation *root) {
  SmallVector<std::pair<Operation *, int64_t>> pending = {{root, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    // The module around the text may be implicit.
    if (depth > maxNestingDepth + 1)
      return true;
    for (Region &region : op->getRegions())
      for (Operation &nested : region.getOps())
        if (nested.getNumRegions())
          pending.emplace_back(&nested, depth + 1);
  }
  return false;
}

namespace {
/// Recurses no deeper than the limit, and visits each attribute or type once.
class DepthGauge {
public:
  template <typename Element>
  int64_t measure(Element element, int64_t above = 0) {
    // One that contains itself is found again with a depth of 0.
    auto [known, isNew] = depths.try_emplace(element.getAsOpaquePointer(), 0);
    int64_t depth = known->second;
    isTooDeep |= above + depth > maxNestingDepth + slack;
    if (!isNew || isTooDeep)
      return depth;
    auto visit = [&](auto part) {
      if (part)
        depth = std::max(depth, 1 + measure(part, above + 1));
    };
    element.walkImmediateSubElements(visit, visit);
    return depths[element.getAsOpaquePointer()] = depth;
  }

  bool isTooDeep = false;

private:
  /// For levels that have no brackets in text, such as an integer's type.
  static constexpr int64_t slack = 8;
  DenseMap<const void *, int64_t> depths;
};
} // namespace

bool cg::hasTooDeepAttributes(Operation *root) {
  DepthGauge gauge;
  auto measureAll = [&](ValueRange values) {
    for (Value value : values) {
      gauge.measure(value.getType());
      gauge.measure<Attribute>(value.getLoc());
    }
  };
  root->walk([&](Operation *op) {
    gauge.measure<Attribute>(op->getAttrDictionary());
    gauge.measure<Attribute>(op->getLoc());
    measureAll(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        measureAll(block.getArguments());
  });
  return gauge.isTooDeep;
}

void cg::stopAtDeepAttributes(const ParserConfig &config, bool &isTooDeep) {
  // The reader gives up on an entry whose parts lie too far below it, and tries
  // again in turn. Each level thus fails once or twice between two successes.
  auto failures = std::make_shared<int64_t>(0);
  auto read = [failures,
               &isTooDeep]<typename Entry>(DialectBytecodeReader &reader,
                                           StringRef dialect, Entry &entry) {
    isTooDeep |= *failures > 4 * maxNestingDepth;
    if (isTooDeep)
      return failure();
    auto *interface = dyn_cast_or_null<BytecodeDialectInterface>(
        reader.getContext()->getLoadedDialect(dialect));
    if (!interface)
      return success();
    if constexpr (std::is_same_v<Entry, Type>)
      entry = interface->readType(reader);
    else
      entry = interface->readAttribute(reader);
    *failures = entry ? 0 : *failures + 1;
    return success(entry != nullptr);
  };
  // Attaching moves from its argument, even from a named one.
  auto readType = read;
  config.getBytecodeReaderConfig().attachAttributeCallback(read);
  config.getBytecodeReaderConfig().attachTypeCallback(readType);
}

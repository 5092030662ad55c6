// Reads sizes out of IREE's tuning attributes, which stay opaque.

#include "Dialect/CgDialect.h"
#include "Foreign/Syntax/Tokens.h"
#include "Iree.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace cg;

/// The first list of numbers in the value of `key`, anywhere within `attr`.
static std::optional<SmallVector<int64_t>> findList(Attribute attr,
                                                    StringRef key) {
  auto opaque = dyn_cast_if_present<OpaqueAttr>(attr);
  if (!opaque)
    return std::nullopt;
  Tokens tokens(opaque.getAttrData());
  size_t at = 0;
  while (at < tokens.size() && (tokens[at] != key || tokens[at + 1] != "="))
    ++at;
  at += 2;
  while (llvm::is_contained({"[", "{", "sizes", "="}, tokens[at]))
    ++at;
  SmallVector<int64_t> list;
  for (; tokens[at] != "]"; at += 1 + (tokens[at + 1] == ","))
    if (tokens[at].getAsInteger(10, list.emplace_back()))
      return std::nullopt;
  return list.empty() ? std::nullopt : std::optional(list);
}

std::optional<SmallVector<int64_t>> cg::getStatedWorkgroupSize(Operation *op) {
  std::optional<SmallVector<int64_t>> size =
      getIntegerList(op->getAttr("workgroup_size"));
  if (auto known = op->getAttrOfType<DenseI32ArrayAttr>("gpu.known_block_size");
      known && !size)
    size = llvm::to_vector_of<int64_t>(known.asArrayRef());
  for (StringRef name :
       {"translation_info", "translation.info", "compilation_info"})
    size = size ? size : findList(op->getAttr(name), "workgroup_size");
  if (size &&
      (size->empty() || size->size() > 3 || *llvm::min_element(*size) < 1))
    return std::nullopt;
  return size;
}

std::optional<int64_t> cg::getStatedSubgroupSize(func::FuncOp function) {
  std::optional<int64_t> size = getIntegerAttr(function, "subgroup_size");
  if (auto info = function->getAttrOfType<OpaqueAttr>("translation_info")) {
    StringRef text = info.getAttrData().split(" subgroup_size = ").second;
    if (int64_t number = 0; !text.consumeInteger(10, number))
      size = number;
  }
  return size > 0 ? size : std::nullopt;
}

/// The tile of a workgroup, with the steps of its reduction loops.
static std::optional<SmallVector<int64_t>> getWorkgroupTile(Attribute config) {
  if (auto levels = findList(config, "tile_sizes"))
    return levels;
  std::optional<SmallVector<int64_t>> tile = findList(config, "workgroup");
  std::optional<SmallVector<int64_t>> steps = findList(config, "reduction");
  if (tile && steps) {
    tile->resize(std::max(tile->size(), steps->size()));
    for (auto [size, step] : llvm::zip(*tile, *steps))
      size = size ? size : step;
  }
  return tile;
}

void cg::addTuningHints(func::FuncOp function, const LaunchFacts &facts) {
  Builder builder(function.getContext());
  function.walk([&](linalg::LinalgOp op) {
    std::optional<SmallVector<int64_t>> tile;
    for (StringRef name :
         {"compilation_info", "lowering_config", "lowering.config"})
      tile = tile ? tile : getWorkgroupTile(op->getAttr(name));
    if (!tile || op->hasAttr(CgDialect::tileHintAttrName))
      return;
    tile->resize(op.getNumLoops());
    op->setAttr(CgDialect::tileHintAttrName,
                builder.getDenseI64ArrayAttr(*tile));
    std::optional<SmallVector<int64_t>> threads = getStatedWorkgroupSize(op);
    if (threads || facts.workgroupSize)
      op->setAttr(CgDialect::threadsHintAttrName,
                  builder.getI64IntegerAttr(llvm::product_of(
                      threads ? *threads : *facts.workgroupSize)));
  });
}

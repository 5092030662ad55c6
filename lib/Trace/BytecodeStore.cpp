#include "BytecodeStore.h"

#include "Support/Assert.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace cg;

SharedIR BytecodeStore::assemble(Version version, bool elidesConstants) {
  SharedIR root;
  DenseMap<Operation *, std::vector<Operation *>> children;
  auto getChild = [&](Operation *op, StringRef index) -> Operation *& {
    auto [entry, isNew] = children.try_emplace(op);
    for (Region &region : op->getRegions().take_front(isNew ? ~0U : 0))
      llvm::append_range(entry->second,
                         llvm::make_pointer_range(region.getOps()));
    size_t position = std::stoul(index.str());
    CG_ASSERT(position < entry->second.size());
    return entry->second[position];
  };
  for (auto [path, bytes] : collect(version)) {
    SharedIR part = reader->readRecorded(bytes, elidesConstants);
    if (!part)
      return nullptr;
    if (path.empty()) {
      root = part;
      continue;
    }
    Operation *outermost = root.get(), **old = &outermost;
    for (StringRef index : llvm::split(path.drop_back(), '/'))
      old = &getChild(*old, index);
    // Any other op has been put in a module.
    Operation *fresh = isa<ModuleOp>(*old)
                           ? part->clone()
                           : &part->getRegion(0).front().front();
    if (fresh->getBlock())
      fresh->remove();
    OpBuilder(*old).insert(fresh);
    std::exchange(*old, fresh)->erase();
  }
  return root;
}

SharedIR BytecodeStore::read(Version version) {
  return assemble(version, /*elidesConstants=*/false);
}

std::optional<std::string> BytecodeStore::getText(Version version,
                                                  PrintOptions options) {
  SharedIR ir = options.elidesConstants && !reader->constants.empty()
                    ? assemble(version, /*elidesConstants=*/true)
                    : nullptr;
  // Some ops take no resource for a constant.
  if (!ir)
    ir = getIR(version);
  return ir ? std::optional(printIR(ir.get(), options)) : std::nullopt;
}

std::optional<std::string> BytecodeStore::getBytes(Version version) {
  SharedIR ir = getIR(version);
  if (!ir)
    return std::nullopt;
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  if (failed(writeBytecodeToFile(ir.get(), os)))
    return printIR(ir.get(), {.generic = true, .locations = true});
  return bytes;
}

#include "Signatures.h"

using namespace mlir;
using namespace cg;
using namespace cg::symptoms;

static bool canHold(const Port &port, const HostType &type) {
  return port.element == type.element &&
         llvm::equal(port.shape, type.shape,
                     [](const std::optional<Expr> &extent, int64_t size) {
                       return !extent ||
                              extent->getLiteral().value_or(size) == size;
                     });
}

std::optional<Call> symptoms::adaptCall(const Call &data,
                                        ArrayRef<HostTensor> results,
                                        const Signature &own) {
  Call adapted = data;
  for (const Argument &argument :
       llvm::drop_begin(own.arguments, std::min(own.arguments.size(),
                                                data.arguments.size()))) {
    results = results.drop_until([&](const HostTensor &result) {
      return canHold(argument.port, result.type);
    });
    if (results.empty())
      return std::nullopt;
    const HostType &type = results.consume_front().type;
    adapted.arguments.push_back({type, adapted.storages.size()});
    adapted.storages.push_back({std::vector<uint8_t>(
        type.getNumBytes(), getPoisonByte(type.element))});
  }
  if (!llvm::equal(own.arguments, adapted.arguments,
                   [](const Argument &argument, const Placement &place) {
                     return canHold(argument.port, place.type);
                   }))
    return std::nullopt;
  return adapted;
}

SmallVector<size_t> symptoms::findOutput(const Signature &original,
                                         size_t output, const Signature &own) {
  auto listWritten = [](const Signature &signature) {
    SmallVector<size_t> indices;
    for (auto [index, argument] : llvm::enumerate(signature.arguments))
      if (argument.isOutput)
        indices.push_back(index);
    return indices;
  };
  SmallVector<size_t> written = listWritten(own);
  if (output >= original.results.size()) {
    auto *found = llvm::find(
        written, listWritten(original)[output - original.results.size()]);
    if (found == written.end())
      return {};
    return {own.results.size() + (found - written.begin())};
  }
  if (own.results.size() == original.results.size())
    return {output};
  return llvm::to_vector(
      llvm::reverse(llvm::seq(own.results.size() + written.size())));
}

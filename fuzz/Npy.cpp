// A .npy file. What is read is written and read again as the same tensor.

#include "Runtime/Npy.h"
#include "Target.h"

using namespace cg;
using namespace cg::fuzz;
using namespace llvm;

static void checkRoundTrip(const HostTensor &tensor) {
  std::string file;
  raw_string_ostream os(file);
  writeNpy(tensor, os);
  Expected<HostTensor> again = readNpy(makeFile(file), tensor.type.element);
  require(isAccepted(again), "a written file reads");
  require(again->str() == tensor.str(), "it reads as what was written");
}

static bool tryNpy(StringRef bytes) {
  bool isRead = false;
  for (StringRef wanted : {"f32", "bf16", "f8E4M3FN", "i4", "index"}) {
    Expected<HostTensor> tensor =
        readNpy(makeFile(bytes), *ElementType::parse(wanted));
    if (!isAccepted(tensor))
      continue;
    isRead = true;
    require(tensor->bytes.size() == tensor->type.getNumBytes(),
            "a tensor has the bytes of its type");
    checkRoundTrip(*tensor);
  }
  return isRead;
}

static const fuzz::Target npyTarget(tryNpy);

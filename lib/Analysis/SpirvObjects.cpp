#include "Listing.h"
#include "Readers.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVEnums.h"
#include "llvm/Support/Endian.h"

#include <set>
#include <spirv-tools/libspirv.hpp>

using namespace cg;
using namespace cg::analysis;
using llvm::ArrayRef;
using llvm::StringRef;
using mlir::spirv::Opcode;

static std::vector<uint32_t> toWords(StringRef bytes) {
  std::vector<uint32_t> words;
  for (; bytes.size() >= 4; bytes = bytes.drop_front(4))
    words.push_back(llvm::support::endian::read32le(bytes.data()));
  return words;
}

namespace {
struct SpirvInstruction {
  /// 0, which is no id, past the last operand.
  uint32_t operator[](size_t index) const {
    return index < operands.size() ? operands[index] : 0;
  }
  Opcode opcode;
  ArrayRef<uint32_t> operands;
};

struct SpirvType {
  int64_t bytes = 0;
  bool isFloat = false, isInteger = false, isAggregate = false;
  /// Of a pointer, whose other fields describe what it points to.
  std::optional<MemorySpace> space;
};

class SpirvReader {
public:
  explicit SpirvReader(EntryPoints &entries) : entries(entries) {}
  void read(ArrayRef<uint32_t> words);

private:
  bool declareType(const SpirvInstruction &instruction);
  void declare(const SpirvInstruction &instruction);
  void readInFunction(const SpirvInstruction &instruction);
  Instruction classify(const SpirvInstruction &instruction);
  void useVariable(uint32_t id);

  EntryPoints &entries;
  /// By the id of a type, and of each value of that type.
  std::map<uint32_t, SpirvType> types;
  std::map<uint32_t, uint32_t> constants;
  std::map<uint32_t, Profile *> kernels;
  std::set<uint32_t> sharedVariables, unusedVariables;
  /// The entry point that is being read.
  Profile *current = nullptr;
  Listing listing;
};
} // namespace

bool SpirvReader::declareType(const SpirvInstruction &i) {
  SpirvType type;
  switch (i.opcode) {
  case Opcode::OpTypeBool:
  case Opcode::OpTypeInt:
    type.bytes = std::max(i[1] / 8, 1U);
    type.isInteger = true;
    break;
  case Opcode::OpTypeFloat:
    type.bytes = i[1] / 8;
    type.isFloat = true;
    break;
  case Opcode::OpTypeVector:
    type.bytes = uint64_t(types[i[1]].bytes) * i[2];
    type.isFloat = types[i[1]].isFloat;
    break;
  case Opcode::OpTypeArray:
    type.bytes = uint64_t(types[i[1]].bytes) * constants[i[2]];
    type.isAggregate = true;
    break;
  case Opcode::OpTypeStruct:
    for (size_t member = 1; member < i.operands.size(); ++member)
      type.bytes += uint64_t(types[i[member]].bytes);
    type.isAggregate = true;
    break;
  case Opcode::OpTypePointer:
    type = types[i[2]];
    type.space = getMemorySpace(mlir::spirv::StorageClass(i[1]));
    break;
  default:
    return false;
  }
  types[i[0]] = type;
  return true;
}

void SpirvReader::declare(const SpirvInstruction &i) {
  if (i.opcode == Opcode::OpEntryPoint && i.operands.size() > 2) {
    StringRef name(reinterpret_cast<const char *>(&i.operands[2]),
                   4 * (i.operands.size() - 2));
    kernels[i[1]] = &entries[name.split('\0').first];
  } else if (i.opcode == Opcode::OpExecutionMode && kernels.contains(i[0]) &&
             i[1] == uint32_t(mlir::spirv::ExecutionMode::LocalSize)) {
    kernels[i[0]]->workgroupSize = {i[2], i[3], i[4]};
  } else if (i.opcode == Opcode::OpFunction && kernels.contains(i[1])) {
    current = kernels[i[1]];
    listing = {};
    unusedVariables = sharedVariables;
  } else if (!declareType(i) && types.contains(i[0]) &&
             (i.opcode == Opcode::OpVariable || i.opcode == Opcode::OpUndef ||
              mlir::spirv::stringifyOpcode(i.opcode).starts_with(
                  "OpConstant"))) {
    types[i[1]] = types[i[0]];
    constants[i[1]] = i[2];
    if (types[i[0]].space == MemorySpace::Shared)
      sharedVariables.insert(i[1]);
  }
}

void SpirvReader::useVariable(uint32_t id) {
  if (unusedVariables.erase(id))
    entries.allocate(*current, MemorySpace::Shared, types[id].bytes,
                     "Workgroup variable %" + llvm::Twine(id));
}

Instruction SpirvReader::classify(const SpirvInstruction &i) {
  auto access = [&](Instruction::Kind kind, uint32_t pointer, bool isMatrix) {
    useVariable(pointer);
    return Instruction{.kind = kind,
                       .space =
                           types[pointer].space.value_or(MemorySpace::Private),
                       .bytes = isMatrix ? 0 : types[pointer].bytes};
  };
  switch (i.opcode) {
  case Opcode::OpLoad:
  case Opcode::OpCooperativeMatrixLoadKHR:
    return access(Instruction::Load, i[2], i.opcode != Opcode::OpLoad);
  case Opcode::OpStore:
  case Opcode::OpCooperativeMatrixStoreKHR:
    return access(Instruction::Store, i[0], i.opcode != Opcode::OpStore);
  case Opcode::OpCooperativeMatrixMulAddKHR:
    return {.kind = Instruction::Matrix};
  case Opcode::OpControlBarrier:
    return {.kind = Instruction::Barrier};
  case Opcode::OpBranchConditional:
  case Opcode::OpSwitch:
    return {.kind = Instruction::Branch};
  case Opcode::OpAccessChain:
  case Opcode::OpInBoundsPtrAccessChain:
  case Opcode::OpPtrAccessChain:
    useVariable(i[2]);
    types[i[1]] = types[i[0]];
    return {.kind = Instruction::Index};
  default:
    break;
  }
  // What is left and has a result starts with the result's type.
  auto result = types.find(i[0]);
  if (result == types.end())
    return {};
  const SpirvType &type = result->second;
  if (type.space)
    types[i[1]] = type;
  if (i.opcode == Opcode::OpVariable && type.isAggregate)
    entries.allocate(*current, MemorySpace::Private, type.bytes,
                     "Function variable %" + llvm::Twine(i[1]));
  if (type.space || startsWithAny(mlir::spirv::stringifyOpcode(i.opcode),
                                  {"OpPhi", "OpComposite", "OpBitcast",
                                   "OpVectorShuffle", "OpUndef", "OpGroup"}))
    return {};
  return {.kind = type.isFloat     ? Instruction::Float
                  : type.isInteger ? Instruction::Index
                                   : Instruction::Other};
}

void SpirvReader::readInFunction(const SpirvInstruction &i) {
  if (i.opcode == Opcode::OpFunctionEnd) {
    std::exchange(current, nullptr)->instructions = listing.finish();
    return;
  }
  if (i.opcode == Opcode::OpLabel) {
    listing.endBlock();
    return listing.addLabel(llvm::Twine(i[0]));
  }
  if (i.opcode == Opcode::OpLine || i.opcode == Opcode::OpNoLine)
    return;
  listing.add(classify(i));
  if (i.opcode == Opcode::OpBranch)
    listing.addJump(llvm::Twine(i[0]));
  if (i.opcode == Opcode::OpBranchConditional)
    for (uint32_t target : {i[1], i[2]})
      listing.addJump(llvm::Twine(target));
  if (i.opcode == Opcode::OpSwitch)
    for (size_t target = 1; target < i.operands.size(); target += 2)
      listing.addJump(llvm::Twine(i[target]));
}

void SpirvReader::read(ArrayRef<uint32_t> words) {
  constexpr size_t headerWords = 5;
  words = words.drop_front(std::min(headerWords, words.size()));
  while (!words.empty()) {
    size_t count = words.front() >> 16;
    if (count == 0 || count > words.size())
      return;
    SpirvInstruction instruction{Opcode(words.front() & 0xffff),
                                 words.slice(1, count - 1)};
    if (current)
      readInFunction(instruction);
    else
      declare(instruction);
    words = words.drop_front(count);
  }
}

void cg::analysis::readSpirv(StringRef words, EntryPoints &entries) {
  SpirvReader(entries).read(toWords(words));
}

std::string cg::analysis::disassembleSpirv(StringRef words) {
  std::string text;
  spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_6)
      .Disassemble(toWords(words), &text);
  return text;
}

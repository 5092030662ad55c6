#include "Runtime/Errors.h"
#include "Runtime/Spirv.h"
#include "SpirvModule.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace cg::spv;
using namespace llvm;

std::string MatrixMultiply::str() const {
  return formatv("{0}x{1}x{2} ({3} x {4} + {5} -> {6})", m, n, k, elements[0],
                 elements[1], elements[2], elements[3]);
}

int64_t SpirvKernel::getPushConstantBytes() const {
  int64_t bytes = 0;
  for (const PushConstant &constant : pushConstants)
    bytes = std::max(bytes, constant.offset + constant.bytes);
  return alignTo(bytes, 4);
}

namespace {
class Reflector {
public:
  explicit Reflector(const spv::Module &module) : module(module) {}
  Expected<SpirvKernel> reflect(StringRef name);

private:
  Error findEntryPoint(StringRef name);
  void collectCode();
  void readExecutionMode(Instruction mode);
  void readLocalSize(Instruction constants, size_t first);
  Error readVariable(Instruction variable);
  Error readBuffer(uint32_t variable, uint32_t type);
  Error readPushConstants(Instruction block);
  void readMultiply(Instruction multiply);

  const spv::Module &module;
  uint32_t function = 0;
  bool isOnlyEntryPoint = false;
  /// The instructions of the entry point and of all that it calls.
  std::vector<Instruction> code;
  /// The variables that the entry point lists. Before SPIR-V 1.4 that leaves
  /// out buffers, so there this also has all operands of the code, literals
  /// too.
  std::set<uint32_t> usedWords;
  /// Variables of `Block` types lie over each other.
  int64_t sharedBlockBytes = 0;
  SpirvKernel kernel;
};
} // namespace

Error Reflector::findEntryPoint(StringRef name) {
  constexpr uint32_t glCompute = 5;
  int64_t count = 0;
  for (Instruction entry : module.instructions) {
    if (entry.op != Op::EntryPoint)
      continue;
    isOnlyEntryPoint = ++count == 1;
    if (entry[0] != glCompute || entry.getString(2) != name)
      continue;
    function = entry[1];
    constexpr size_t wordBytes = 4;
    auto interface = entry.operands.drop_front(
        std::min(entry.operands.size(), 3 + name.size() / wordBytes));
    usedWords.insert(interface.begin(), interface.end());
  }
  return function ? Error::success()
                  : failWith("its SPIR-V has no such compute entry point");
}

void Reflector::collectCode() {
  std::map<uint32_t, ArrayRef<Instruction>> unvisited;
  for (auto [index, instruction] : enumerate(module.instructions))
    if (instruction.op == Op::Function)
      unvisited[instruction[1]] =
          ArrayRef(module.instructions).slice(index + 1);
  for (SmallVector<uint32_t> worklist = {function}; !worklist.empty();) {
    auto body = unvisited.extract(worklist.pop_back_val());
    if (!body)
      continue;
    for (Instruction instruction : body.mapped()) {
      if (instruction.op == Op::FunctionEnd || instruction.op == Op::Function)
        break;
      if (instruction.op == Op::FunctionCall)
        worklist.push_back(instruction[2]);
      code.push_back(instruction);
      if (!isOnlyEntryPoint && module.minorVersion < 4)
        usedWords.insert(instruction.operands.begin(),
                         instruction.operands.end());
    }
  }
}

void Reflector::readLocalSize(Instruction constants, size_t first) {
  for (auto [axis, size] : enumerate(kernel.localSize))
    size = module.findConstant(constants[first + axis]).value_or(0);
}

void Reflector::readExecutionMode(Instruction mode) {
  constexpr uint32_t localSize = 17, localSizeId = 38, denormPreserve = 4459;
  static constexpr StringLiteral floatControls[] = {
      "DenormPreserve", "DenormFlushToZero", "SignedZeroInfNanPreserve",
      "RoundingModeRTE", "RoundingModeRTZ"};
  if (mode[1] == localSize)
    kernel.localSize = {mode[2], mode[3], mode[4]};
  else if (mode[1] == localSizeId)
    readLocalSize(mode, 2);
  else if (mode[1] - denormPreserve < std::size(floatControls))
    kernel.floatControls.emplace_back(floatControls[mode[1] - denormPreserve],
                                      mode[2]);
}

Error Reflector::readBuffer(uint32_t variable, uint32_t type) {
  constexpr uint32_t maxBindings = 1 << 16;
  auto binding = module.findDecoration(variable, Decoration::Binding);
  Instruction block = module.find(type);
  if (module.findDecoration(variable, Decoration::DescriptorSet) != 0 ||
      !binding || *binding >= maxBindings || block.op != Op::TypeStruct)
    return failWith("it has a buffer that is not one binding of set 0");
  auto isReadOnlyMember = [&](size_t member) {
    return module.findDecoration(type, Decoration::NonWritable, member);
  };
  if (*binding >= kernel.isWritable.size())
    kernel.isWritable.resize(*binding + 1);
  if (!module.findDecoration(variable, Decoration::NonWritable) &&
      !all_of(seq(block.operands.size() - 1), isReadOnlyMember))
    kernel.isWritable[*binding] = true;
  return Error::success();
}

Error Reflector::readPushConstants(Instruction block) {
  if (block.op != Op::TypeStruct || !kernel.pushConstants.empty())
    return failWith("its push constants are not one block");
  for (size_t index = 1; index < block.operands.size(); ++index) {
    // A 64-bit scalar may be declared as a vector of two words.
    auto layout = module.findLayout(block[index]);
    auto offset =
        module.findDecoration(block[0], Decoration::Offset, index - 1);
    if (!layout || layout->bytes < 1 || layout->bytes > 8 || !offset)
      return failWith("its push constant {0} is not a scalar with an offset",
                      index - 1);
    kernel.pushConstants.push_back({*offset, layout->bytes});
  }
  return Error::success();
}

Error Reflector::readVariable(Instruction variable) {
  uint32_t type = module.find(variable[0])[2];
  switch (StorageClass(variable[2])) {
  case StorageClass::Uniform:
    if (module.findDecoration(type, Decoration::BufferBlock))
      return readBuffer(variable[1], type);
    [[fallthrough]];
  case StorageClass::UniformConstant:
    return failWith("it takes a uniform or an image, and a launch gives only "
                    "storage buffers and push constants");
  case StorageClass::StorageBuffer:
    return readBuffer(variable[1], type);
  case StorageClass::PushConstant:
    return readPushConstants(module.find(type));
  case StorageClass::Workgroup:
    break;
  default:
    return Error::success();
  }
  std::optional<TypeLayout> layout = module.findLayout(type);
  if (!layout)
    return failWith("it has shared memory of no fixed size");
  if (module.findDecoration(type, Decoration::Block))
    sharedBlockBytes = std::max(sharedBlockBytes, layout->bytes);
  else
    kernel.sharedBytes = SaturatingAdd<uint64_t>(
        alignTo(kernel.sharedBytes, layout->alignment), layout->bytes);
  return Error::success();
}

/// The signedness of an integer is the multiplication's to say, not the type's.
static std::string nameElement(Instruction type, bool isSigned) {
  if (type.op == Op::TypeInt)
    return formatv("{0}i{1}", isSigned ? "s" : "u", type[1]);
  bool hasEncoding = type.operands.size() > 2;
  return formatv("{0}f{1}", hasEncoding && type[1] == 16 ? "b" : "", type[1]);
}

void Reflector::readMultiply(Instruction multiply) {
  Instruction types[] = {
      module.findMatrixType(multiply[2]), module.findMatrixType(multiply[3]),
      module.findMatrixType(multiply[4]), module.find(multiply[0])};
  auto extent = [&](uint32_t id) {
    return module.findConstant(id).value_or(0);
  };
  MatrixMultiply shape{.m = extent(types[0][3]),
                       .n = extent(types[1][4]),
                       .k = extent(types[0][4]),
                       .elements = {}};
  for (auto [index, type] : enumerate(types))
    shape.elements[index] =
        nameElement(module.find(type[1]), multiply[5] >> index & 1);
  kernel.matrixMultiplies.insert(shape);
}

Expected<SpirvKernel> Reflector::reflect(StringRef name) {
  constexpr uint32_t workgroupSizeBuiltIn = 25;
  CG_TRY(findEntryPoint(name));
  collectCode();
  kernel.minorVersion = module.minorVersion;
  for (Instruction instruction : module.instructions) {
    switch (instruction.op) {
    case Op::Capability:
      kernel.capabilities.push_back(instruction[0]);
      break;
    case Op::ExecutionMode:
    case Op::ExecutionModeId:
      if (instruction[0] == function)
        readExecutionMode(instruction);
      break;
    case Op::ConstantComposite:
    case Op::SpecConstantComposite:
      if (module.findDecoration(instruction[1], Decoration::BuiltIn) ==
          workgroupSizeBuiltIn)
        readLocalSize(instruction, 2);
      break;
    case Op::Variable:
      if (isOnlyEntryPoint || usedWords.contains(instruction[1]))
        CG_TRY(readVariable(instruction));
      break;
    default:
      break;
    }
  }
  for (Instruction instruction : code)
    if (instruction.op == Op::CooperativeMatrixMulAdd)
      readMultiply(instruction);
  if (is_contained(kernel.localSize, 0))
    return failWith("its SPIR-V fixes no workgroup size");
  kernel.sharedBytes += sharedBlockBytes;
  return std::move(kernel);
}

Expected<SpirvKernel> cg::reflectSpirv(StringRef bytes, StringRef name) {
  Expected<spv::Module> module = spv::Module::parse(bytes);
  return inContext("kernel " + name, module ? Reflector(*module).reflect(name)
                                            : module.takeError());
}

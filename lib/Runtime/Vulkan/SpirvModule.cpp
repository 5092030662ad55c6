#include "SpirvModule.h"

#include "Runtime/Errors.h"
#include "Runtime/Spirv.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace cg::spv;
using namespace llvm;

bool cg::isSpirv(StringRef bytes) {
  return bytes.size() >= 4 &&
         support::endian::read32le(bytes.data()) == magicNumber;
}

StringRef Instruction::getString(size_t index) const {
  StringRef bytes(reinterpret_cast<const char *>(operands.data()),
                  operands.size() * 4);
  return bytes.substr(index * 4).split('\0').first;
}

Expected<spv::Module> spv::Module::parse(StringRef bytes) {
  constexpr size_t headerWords = 5;
  ArrayRef words(reinterpret_cast<const support::ulittle32_t *>(bytes.data()),
                 bytes.size() / 4);
  if (!isSpirv(bytes) || bytes.size() % 4 || words.size() < headerWords ||
      words[1] >> 16 != 1)
    return failWith("it is not a module of SPIR-V 1.x");
  Module module;
  module.minorVersion = words[1] >> 8 & 0xFF;
  for (size_t at = headerWords, count; at < words.size(); at += count) {
    count = words[at] >> 16;
    if (count == 0 || count > words.size() - at)
      return failWith("its SPIR-V is damaged at word {0}", at);
    module.index({Op(words[at] & 0xFFFF), words.slice(at + 1, count - 1)});
  }
  return module;
}

// Decorations precede types, and a type its uses, so one pass is enough.
void spv::Module::index(Instruction instruction) {
  instructions.push_back(instruction);
  switch (instruction.op) {
  case Op::Decorate:
    decorations[{instruction[0], -1, Decoration(instruction[1])}] =
        instruction[2];
    break;
  case Op::MemberDecorate:
    decorations[{instruction[0], instruction[1], Decoration(instruction[2])}] =
        instruction[3];
    break;
  case Op::TypeBool:
  case Op::TypeInt:
  case Op::TypeFloat:
  case Op::TypeVector:
  case Op::TypeMatrix:
  case Op::TypeArray:
  case Op::TypeStruct:
  case Op::TypePointer:
  case Op::TypeCooperativeMatrix:
    definitions[instruction[0]] = instruction;
    if (std::optional<TypeLayout> layout = computeLayout(instruction))
      layouts[instruction[0]] = *layout;
    break;
  case Op::Constant:
  case Op::ConstantComposite:
  case Op::SpecConstant:
  case Op::SpecConstantComposite:
  case Op::Variable:
    definitions[instruction[1]] = instruction;
    [[fallthrough]];
  default:
    // An instruction that makes a value starts with its type and its id.
    if (Instruction type = find(instruction[0]);
        type.op == Op::TypeCooperativeMatrix)
      matrixValues[instruction[1]] = type;
  }
}

template <typename Map>
static std::optional<typename Map::mapped_type>
findInMap(const Map &map, const typename Map::key_type &key) {
  auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

Instruction spv::Module::find(uint32_t id) const {
  return findInMap(definitions, id).value_or(Instruction());
}

Instruction spv::Module::findMatrixType(uint32_t id) const {
  return findInMap(matrixValues, id).value_or(Instruction());
}

std::optional<uint32_t> spv::Module::findDecoration(uint32_t id,
                                                    Decoration decoration,
                                                    int64_t member) const {
  return findInMap(decorations, {id, member, decoration});
}

std::optional<TypeLayout> spv::Module::findLayout(uint32_t type) const {
  return findInMap(layouts, type);
}

std::optional<int64_t> spv::Module::findConstant(uint32_t id) const {
  Instruction constant = find(id);
  if ((constant.op != Op::Constant && constant.op != Op::SpecConstant) ||
      constant[3] != 0)
    return std::nullopt;
  return constant[2];
}

/// Far above any device's limit, and far below an overflow.
static int64_t saturateBytes(uint64_t bytes) {
  return std::min<uint64_t>(bytes, uint64_t(1) << 40);
}

std::optional<TypeLayout>
spv::Module::computeStructLayout(Instruction type) const {
  TypeLayout whole;
  for (size_t index = 1; index < type.operands.size(); ++index) {
    std::optional<TypeLayout> member = findLayout(type[index]);
    if (!member)
      return std::nullopt;
    int64_t offset = alignTo(whole.bytes, member->alignment);
    if (auto given = findDecoration(type[0], Decoration::Offset, index - 1))
      offset = *given;
    whole.bytes = std::max(whole.bytes, saturateBytes(offset + member->bytes));
    whole.alignment = std::max(whole.alignment, member->alignment);
  }
  return whole;
}

std::optional<TypeLayout> spv::Module::computeLayout(Instruction type) const {
  if (type.op == Op::TypeBool)
    return TypeLayout{4, 4};
  if (type.op == Op::TypeStruct)
    return computeStructLayout(type);
  if (type.op == Op::TypeInt || type.op == Op::TypeFloat) {
    if (!is_contained({8u, 16u, 32u, 64u}, type[1]))
      return std::nullopt;
    return TypeLayout{type[1] / 8, type[1] / 8};
  }

  std::optional<TypeLayout> element = findLayout(type[1]);
  std::optional<int64_t> count =
      type.op == Op::TypeArray ? findConstant(type[2]) : type[2];
  if (!element || !count || type.op == Op::TypePointer ||
      type.op == Op::TypeCooperativeMatrix)
    return std::nullopt;
  uint64_t stride = alignTo(element->bytes, element->alignment);
  if (auto given = findDecoration(type[0], Decoration::ArrayStride))
    stride = *given;
  int64_t bytes = saturateBytes(SaturatingMultiply<uint64_t>(stride, *count));
  if (type.op == Op::TypeVector && bytes)
    return TypeLayout{bytes, int64_t(PowerOf2Ceil(bytes))};
  return TypeLayout{bytes, element->alignment};
}

// A code object is disassembled, and then read like assembly. Both carry the
// same metadata, as MessagePack and as YAML.

#include "Elf.h"
#include "Listing.h"
#include "Readers.h"
#include "Support/Child.h"
#include "Support/Files.h"
#include "llvm-c/Disassembler.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/TargetParser.h"

#include <mutex>
#include <set>
#include <unistd.h>

using namespace cg;
using namespace cg::analysis;
using llvm::StringRef;
namespace msgpack = llvm::msgpack;

/// From a part such as `dwordx4`, `ushort` or `b128`.
static int64_t getAmdAccessBytes(StringRef opcode) {
  for (StringRef part : llvm::split(opcode, '_')) {
    uint16_t number = 1;
    if (part.consume_front("dword"))
      return part.empty() || !part.drop_front().getAsInteger(10, number)
                 ? 4 * number
                 : 0;
    if (part.ends_with("byte") || part.ends_with("short"))
      return part.ends_with("byte") ? 1 : 2;
    if (startsWithAny(part, {"b", "u", "i"}) &&
        !part.drop_front().getAsInteger(10, number))
      return number / 8;
  }
  return 0;
}

static Instruction classifyAmd(StringRef opcode) {
  if (startsWithAny(opcode, {"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"}))
    return {.kind = Instruction::Matrix};
  if (opcode == "s_barrier" || opcode == "s_barrier_wait")
    return {.kind = Instruction::Barrier};
  if (opcode.starts_with("s_cbranch"))
    return {.kind = Instruction::Branch};
  auto [unit, action] = opcode.split('_');
  bool loads = startsWithAny(action, {"load", "read"});
  if (llvm::is_contained({"global", "flat", "buffer", "ds", "scratch"}, unit) &&
      (loads || startsWithAny(action, {"store", "write"})))
    return {.kind = loads ? Instruction::Load : Instruction::Store,
            .space = unit == "ds"        ? MemorySpace::Shared
                     : unit == "scratch" ? MemorySpace::Private
                                         : MemorySpace::Global,
            .bytes = getAmdAccessBytes(action)};
  if ((unit != "v" && unit != "s") ||
      startsWithAny(action, {"mov", "accvgpr", "load", "perm", "pk_mov"}) ||
      action.contains("lane") || action.contains("exec"))
    return {};
  if (action.contains("f16") || action.contains("f32") ||
      action.contains("f64"))
    return {.kind = Instruction::Float};
  return {.kind = getAmdAccessBytes(action) ? Instruction::Index
                                            : Instruction::Other};
}

static void readAmdInstructions(StringRef assembly, EntryPoints &entries) {
  for (auto &[symbol, profile] : entries.profiles) {
    size_t start = assembly.find("\n" + symbol + ":");
    if (start == StringRef::npos)
      continue;
    Listing listing;
    // What follows a jump without a label is padding.
    bool isReached = true;
    for (StringRef line : llvm::split(assembly.substr(start), '\n')) {
      line = line.split(';').first.trim();
      auto [opcode, operands] = line.split(' ');
      if (startsWithAny(line, {".Lfunc_end", ".section"}))
        break;
      isReached |= line.ends_with(":");
      if (line.consume_back(":"))
        listing.addLabel(line);
      else if (isReached && !line.empty() && !line.starts_with("."))
        listing.add(classifyAmd(opcode));
      if (startsWithAny(opcode, {"s_branch", "s_cbranch"}))
        listing.addJump(operands);
      if (opcode == "s_branch" || opcode == "s_endpgm")
        listing.endBlock();
      isReached &= opcode != "s_branch";
    }
    profile.instructions = listing.finish();
  }
}

static void readAmdMetadata(msgpack::Document &document, EntryPoints &entries) {
  // A key that is missing gives a node without a kind.
  auto find = [](msgpack::DocNode map, StringRef key) {
    std::optional<msgpack::DocNode> found;
    if (!map.isEmpty() && map.isMap())
      if (auto entry = map.getMap().find(key); entry != map.getMap().end())
        found = entry->second;
    return found;
  };
  auto kernels = find(document.getRoot(), "amdhsa.kernels");
  if (!kernels || !kernels->isArray())
    return;
  for (msgpack::DocNode kernel : kernels->getArray()) {
    auto number = [&](StringRef key) -> int64_t {
      auto node = find(kernel, key);
      return node && node->getKind() == msgpack::Type::UInt
                 ? uint32_t(node->getUInt())
                 : 0;
    };
    auto name = find(kernel, ".name");
    if (!name || !name->isString())
      continue;
    Profile &profile = entries[name->getString()];
    int64_t stack = number(".private_segment_fixed_size");
    profile.registers = number(".vgpr_count");
    profile.scalarRegisters = number(".sgpr_count");
    // Spills may share a slot, or go to spare AGPRs.
    profile.spillBytes = std::min(4 * number(".vgpr_spill_count"), stack);
    entries.allocate(profile, MemorySpace::Shared,
                     number(".group_segment_fixed_size"), "group segment");
    entries.allocate(profile, MemorySpace::Private, stack - *profile.spillBytes,
                     "private segment");
  }
}

void cg::analysis::readAmdAssembly(StringRef assembly, EntryPoints &entries) {
  msgpack::Document document;
  if (document.fromYAML(assembly.split(".amdgpu_metadata\n")
                            .second.split(".end_amdgpu_metadata")
                            .first.rtrim()))
    readAmdMetadata(document, entries);
  readAmdInstructions(assembly, entries);
}

/// Writes the size and the text of each instruction, one to a line.
static int writeInstructions(LLVMDisasmContextRef disassembler, StringRef code,
                             size_t at) {
  for (size_t size = 0; at + 4 <= code.size(); at += size) {
    std::array<char, 256> text;
    size = LLVMDisasmInstruction(
        disassembler, const_cast<uint8_t *>(code.bytes_begin()) + at,
        code.size() - at, at, text.data(), text.size());
    StringRef line =
        size ? StringRef(text.data()).split('\n').first : ".long ?";
    size = std::max<size_t>(size, 4);
    writeAll(STDOUT_FILENO, (llvm::Twine(size) + " " + line + "\n").str());
  }
  return 0;
}

static void disassembleFunction(LLVMDisasmContextRef disassembler,
                                StringRef code, llvm::raw_ostream &os) {
  std::vector<std::pair<int64_t, std::string>> lines;
  // LLVM crashes on some words that are no instruction. Another child then goes
  // on after that word.
  for (size_t at = 0, size = 0; at + 4 <= code.size();) {
    Child child([&] { return writeInstructions(disassembler, code, at); });
    if (!child.wait())
      break;
    child.output += child.hasSucceeded() ? "" : "4 .long ?";
    for (StringRef line : llvm::split(child.output, '\n'))
      if (!line.consumeInteger(10, size))
        lines.emplace_back(std::exchange(at, at + size), line.trim());
  }
  std::set<int64_t> targets;
  for (auto &[at, line] : lines) {
    if (startsWithAny(line, {"s_branch", "s_cbranch"})) {
      // The low half of the word counts words from the next instruction.
      auto words = int16_t(llvm::support::endian::read16le(code.data() + at));
      int64_t target = at + 4 + 4 * words;
      targets.insert(target);
      line = (StringRef(line).split(' ').first + " .L" + llvm::Twine(target))
                 .str();
    }
  }
  for (const auto &[at, line] : lines) {
    if (targets.contains(at))
      os << ".L" << at << ":\n";
    os << "\t" << line << "\n";
  }
}

static std::string disassemble(const ElfFile &object, StringRef chip) {
  // LLVM aborts on a chip that it cannot disassemble.
  if (llvm::AMDGPU::getIsaVersion(chip).Major < 8)
    return "";
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  std::unique_ptr<void, decltype(&LLVMDisasmDispose)> disassembler(
      LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", chip.str().c_str(), nullptr, 0,
                          nullptr, nullptr),
      LLVMDisasmDispose);
  if (!disassembler)
    return "";
  // Threads take turns at starting children.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string text;
  llvm::raw_string_ostream os(text);
  for (auto [name, code] : object.symbols) {
    if (code.empty())
      continue;
    os << "\n" << name << ":\n";
    disassembleFunction(disassembler.get(), code, os);
    os << ".Lfunc_end:\n";
  }
  return text;
}

std::string cg::analysis::disassembleAmdCodeObject(StringRef object,
                                                   StringRef chip) {
  return disassemble(ElfFile(object), chip);
}

void cg::analysis::readAmdCodeObject(StringRef object, StringRef chip,
                                     EntryPoints &entries) {
  ElfFile parsed(object);
  StringRef notes = parsed.findSection(".note");
  // A note is three words, its owner padded to 8 bytes, and its contents.
  constexpr size_t noteHeaderBytes = 20;
  msgpack::Document document;
  if (notes.substr(12).starts_with("AMDGPU") &&
      document.readFromBlob(notes.substr(noteHeaderBytes),
                            /*Multi=*/false))
    readAmdMetadata(document, entries);
  readAmdInstructions(disassemble(parsed, chip), entries);
  for (auto [name, code] : parsed.symbols)
    if (!code.empty() && entries.profiles.contains(name.str()))
      entries[name].codeBytes = code.size();
}

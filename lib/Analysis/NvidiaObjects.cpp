// PTX gives the instructions and the declared memory. The cubin gives what
// ptxas made of them: registers, spills and the size of the code.

#include "Cubin.h"
#include "Elf.h"
#include "Listing.h"
#include "Readers.h"
#include "llvm/Support/Endian.h"

using namespace cg;
using namespace cg::analysis;
using llvm::StringRef;

/// The bytes of a type such as `b32` or `f16x2`; 0 for any other word.
static int64_t getPtxTypeBytes(StringRef word) {
  uint8_t bits;
  if (!word.consume_front("bf") && !word.empty() &&
      StringRef("bfsu").contains(word.front()))
    word = word.drop_front();
  if (word.consumeInteger(10, bits) || (!word.empty() && word != "x2"))
    return 0;
  return bits / 8 * (word.empty() ? 1 : 2);
}

static StringRef takeWord(StringRef text) {
  return text.take_until(
      [](char c) { return llvm::isSpace(c) || StringRef(";,([").contains(c); });
}

static Instruction classifyPtxAccess(Instruction::Kind kind, StringRef opcode) {
  Instruction access = {.kind = kind};
  int64_t lanes = 1;
  for (StringRef word : llvm::split(opcode, '.')) {
    if (word.starts_with("param") || word == "const")
      return {};
    if (word.starts_with("shared"))
      access.space = MemorySpace::Shared;
    else if (word == "local")
      access.space = MemorySpace::Private;
    else if (word.size() == 2 && word[0] == 'v' && llvm::isDigit(word[1]))
      lanes = word[1] - '0';
    else if (!opcode.starts_with("wmma"))
      access.bytes = lanes * getPtxTypeBytes(word);
  }
  return access;
}

Instruction cg::analysis::classifyPtx(StringRef text) {
  StringRef opcode = takeWord(text);
  if (startsWithAny(opcode, {"cp.async.ca", "cp.async.cg"})) {
    uint32_t bytes = 0;
    text.rsplit("],").second.ltrim().consumeInteger(0, bytes);
    return {.kind = Instruction::Load, .bytes = bytes};
  }
  // A bulk copy names the space of its target, and then that of its source.
  if (opcode.starts_with("cp.async.bulk") && opcode.contains(".shared") &&
      opcode.contains(".global"))
    return {.kind = opcode.find(".shared") < opcode.find(".global")
                        ? Instruction::Load
                        : Instruction::Store};
  if (startsWithAny(opcode, {"ld.", "ldu.", "ldmatrix", "wmma.load"}))
    return classifyPtxAccess(Instruction::Load, opcode);
  if (startsWithAny(opcode, {"st.", "stmatrix", "wmma.store"}))
    return classifyPtxAccess(Instruction::Store, opcode);
  if (startsWithAny(opcode,
                    {"mma.", "wmma.mma", "wgmma.mma_async", "tcgen05.mma"}))
    return {.kind = Instruction::Matrix};
  if (startsWithAny(
          opcode, {"bar.sync", "bar.cta", "barrier.sync", "barrier.cta.sync"}))
    return {.kind = Instruction::Barrier};
  if (startsWithAny(opcode, {".", "mov", "cvta", "shfl", "atom", "red.", "prmt",
                             "mbarrier", "tcgen05", "tensormap"}))
    return {};
  if (opcode.contains(".f16") || opcode.contains(".bf16") ||
      opcode.contains(".f32") || opcode.contains(".f64"))
    return {.kind = Instruction::Float};
  if (getPtxTypeBytes(opcode.rsplit('.').second) || opcode.ends_with(".pred"))
    return {.kind = Instruction::Index};
  return {};
}

namespace {
/// As in `.shared .align 4 .b8 tile[1024];`.
struct PtxVariable {
  MemorySpace space;
  StringRef name;
  int64_t bytes;
};
} // namespace

static std::optional<PtxVariable> parsePtxVariable(StringRef line) {
  (void)(line.consume_front(".visible ") || line.consume_front(".weak "));
  if (!startsWithAny(line, {".shared", ".local"}))
    return std::nullopt;
  auto [type, rest] = line.rsplit('.').second.split(' ');
  uint32_t count = 1;
  rest.split('[').second.consumeInteger(10, count);
  return PtxVariable{line.starts_with(".shared") ? MemorySpace::Shared
                                                 : MemorySpace::Private,
                     takeWord(rest.ltrim()), count * getPtxTypeBytes(type)};
}

static void addPtxStatement(StringRef line, Listing &listing) {
  bool isGuarded = line.starts_with("@");
  if (isGuarded)
    line = line.drop_until(llvm::isSpace).ltrim();
  StringRef opcode = takeWord(line).split('.').first;
  // Other lines are directives, braces and continued operand lists.
  if (opcode.empty() || !llvm::isLower(opcode.front()) ||
      !llvm::all_of(opcode, llvm::isAlnum) || opcode.starts_with("param"))
    return;
  bool jumps = opcode == "bra";
  listing.add(jumps && isGuarded ? Instruction{.kind = Instruction::Branch}
                                 : classifyPtx(line));
  if (jumps)
    listing.addJump(takeWord(line.drop_until(llvm::isSpace).ltrim()));
  if (!isGuarded && (jumps || opcode == "ret" || opcode == "exit"))
    listing.endBlock();
}

/// Up to the brace that closes the first. Inline assembly has scopes of its
/// own.
static StringRef takePtxBody(StringRef text) {
  int depth = 0;
  for (auto [index, c] : llvm::enumerate(text))
    if (c == '{')
      ++depth;
    else if (c == '}' && --depth == 0)
      return text.take_front(index);
  return text;
}

/// Reads the body at the start of `text`, and returns what follows it.
static StringRef readPtxEntry(StringRef text, Profile &profile,
                              llvm::ArrayRef<PtxVariable> outerVariables,
                              EntryPoints &entries) {
  StringRef body = takePtxBody(text);
  for (const PtxVariable &variable : outerVariables)
    if (body.contains((variable.name + ";").str()) ||
        body.contains((variable.name + "+").str()) ||
        body.contains((variable.name + "]").str()))
      entries.allocate(profile, variable.space, variable.bytes, variable.name);
  Listing listing;
  for (StringRef line : llvm::split(body, '\n')) {
    line = line.split("//").first.trim();
    if (std::optional<PtxVariable> variable = parsePtxVariable(line))
      entries.allocate(profile, variable->space, variable->bytes,
                       variable->name);
    else if (line.consume_back(":"))
      listing.addLabel(line);
    else
      addPtxStatement(line, listing);
  }
  profile.instructions = listing.finish();
  return text.drop_front(body.size());
}

void cg::analysis::readPtx(StringRef ptx, EntryPoints &entries) {
  llvm::SmallVector<PtxVariable> variables;
  while (!ptx.empty()) {
    StringRef line;
    std::tie(line, ptx) = ptx.split('\n');
    line = line.split("//").first;
    if (std::optional<PtxVariable> variable = parsePtxVariable(line))
      variables.push_back(*variable);
    else if (StringRef name = takeWord(line.split(".entry").second.ltrim());
             !name.empty())
      ptx = readPtxEntry(ptx, entries[name], variables, entries);
  }
}

/// The stack frame holds the arrays that the PTX declares, and spills.
static void setFrameSize(Profile &profile, int64_t bytes,
                         EntryPoints &entries) {
  if (!profile.instructions && bytes != 0)
    return entries.allocate(profile, MemorySpace::Private, bytes,
                            "stack frame");
  for (const Allocation &allocation : profile.allocations)
    if (allocation.space == MemorySpace::Private)
      bytes -= *allocation.bytes;
  profile.spillBytes = std::max<int64_t>(bytes, 0);
}

void cg::analysis::forEachCubinRecord(
    StringRef records, llvm::function_ref<void(uint8_t, StringRef)> visit) {
  // A record is a byte of format, a byte of attribute, and two of value or, in
  // one format, of payload size.
  constexpr char sizedFormat = 4;
  while (records.size() >= 4) {
    size_t size = records[0] == sizedFormat
                      ? llvm::support::endian::read16le(records.data() + 2)
                      : 0;
    visit(records[1], records.substr(4, size));
    records = records.substr(4 + size);
  }
}

/// The payloads of interest are a symbol's index and a value.
static void readCubinInfo(StringRef records,
                          llvm::ArrayRef<ElfFile::Symbol> symbols,
                          EntryPoints &entries) {
  constexpr uint8_t frameSizeAttribute = 0x11, registersAttribute = 0x2f;
  forEachCubinRecord(records, [&](uint8_t attribute, StringRef payload) {
    if (payload.size() != 8)
      return;
    uint32_t symbol = llvm::support::endian::read32le(payload.data());
    uint32_t value = llvm::support::endian::read32le(payload.data() + 4);
    if (symbol >= symbols.size() ||
        !entries.profiles.contains(symbols[symbol].name.str()))
      return;
    Profile &profile = entries[symbols[symbol].name];
    if (attribute == registersAttribute)
      profile.registers = value;
    else if (attribute == frameSizeAttribute)
      setFrameSize(profile, value, entries);
  });
}

void cg::analysis::readCubin(StringRef cubin, EntryPoints &entries) {
  ElfFile file(cubin);
  for (auto [name, contents, size] : file.sections) {
    if (name.consume_front(".text."))
      entries[name].codeBytes = contents.size();
    else if (name.consume_front(".nv.shared.") &&
             !name.starts_with("reserved") && !entries[name].instructions)
      entries.allocate(entries[name], MemorySpace::Shared, size,
                       "static shared memory");
  }
  readCubinInfo(file.findSection(".nv.info"), file.symbols, entries);
}

// The ops of amdgpu, llvm, nvvm and rocdl that later versions spell otherwise.
// Each rule gets the position of a name, and declines if that is as in MLIR 22.

#include "TextEditor.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"

using namespace mlir;
using namespace cg;

/// The name of the op in generic form whose properties hold `index`.
static StringRef getGenericOpName(const Tokens &tokens, size_t index) {
  while (index > 0 && !tokens.startsLine(index) &&
         !(tokens[index].starts_with("\"") && tokens[index + 1] == "("))
    --index;
  return tokens[index].trim('"');
}

static std::string getPermutationNumber(StringRef name) {
  auto pattern = amdgpu::symbolizeMFMAPermB(name);
  return pattern ? std::to_string(static_cast<int>(*pattern)) : name.str();
}

/// `#rocdl.mfma_perm_b<none>`.
static bool upgradePermutation(TextEditor &editor, size_t index) {
  StringRef name = editor.tokens[index + 2];
  editor.replace(index, editor.skipValue(index),
                 getGenericOpName(editor.tokens, index).starts_with("rocdl")
                     ? getPermutationNumber(name) + " : i32"
                     : "#amdgpu<mfma_perm_b " + name.str() + ">");
  return true;
}

/// For an op in generic form that has no properties here.
static bool demoteProperties(TextEditor &editor, size_t index) {
  size_t open = editor.tokens.skip(index + 1);
  if (editor.tokens[open] == "<")
    editor.turnIntoAttributes(open);
  return editor.tokens[open] == "<";
}

/// The modifiers are no operands there. They become plain attributes, which
/// only the interpreter reads.
static bool upgradeRocdlMfma(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  if (tokens[index].starts_with("\""))
    return demoteProperties(editor, index);
  size_t colon = tokens.find(index, ":");
  if (tokens[index].contains("smfmac")) {
    if (tokens[colon - 4] != "," || tokens[colon - 3].starts_with("%"))
      return false;
    editor.replace(colon - 4, colon,
                   " {cbsz = " + tokens[colon - 3] +
                       ", abid = " + tokens[colon - 1] + "} ");
    return true;
  }
  if (tokens[colon - 6] != "," || tokens[colon - 5].starts_with("%"))
    return false;
  editor.replace(
      colon - 6, colon,
      " {cbsz = " + tokens[colon - 5] + ", abid = " + tokens[colon - 3] +
          ", blgp = " + getPermutationNumber(tokens[colon - 1]) + "} ");
  return true;
}

/// `#rocdl.sched_group_mask<valu>`. To let nothing pass is always right.
static bool upgradeScheduleMask(TextEditor &editor, size_t index) {
  editor.replace(index, editor.skipValue(index),
                 getGenericOpName(editor.tokens, index).starts_with("rocdl")
                     ? "0 : i32"
                     : "#amdgpu<sched_barrier_opt<none>>");
  return true;
}

/// The same mask, as words with `|` between.
static bool upgradeScheduleWords(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  bool isRocdl = tokens[index].starts_with("rocdl");
  size_t first = index + (isRocdl ? 1 : 3), end = first + 1;
  if (first >= tokens.size() || !llvm::isAlpha(tokens[first].front()))
    return false;
  while (tokens[end] == "|")
    end += 2;
  editor.replace(first, end, isRocdl ? "0" : "<none>");
  return true;
}

/// `row_mask(10) bound_ctrl(true)`.
static bool upgradeDpp(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t colon = tokens.find(index, ":"), first = colon;
  SmallVector<std::string> entries;
  for (; llvm::is_contained({"row_mask", "bank_mask", "bound_ctrl"},
                            tokens[first - 4]) &&
         tokens[first - 3] == "(";
       first -= 4)
    entries.push_back((tokens[first - 4] + " = " + tokens[first - 2] +
                       (tokens[first - 4] == "bound_ctrl" ? "" : " : i32"))
                          .str());
  editor.replace(first, colon, "{" + llvm::join(entries, ", ") + "} ");
  return !entries.empty();
}

/// `: <1>, i32 to <7>`. The size is widened once there are types.
static bool upgradeMakeResource(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t colon = tokens.find(index, ":"), comma = editor.skipValue(colon + 1);
  if (tokens[comma] != ",")
    return false;
  auto getPointer = [&](size_t at) {
    return (tokens[at] == "<" ? "!llvm.ptr" : "") +
           editor.expand(at, editor.skipValue(at));
  };
  editor.replace(index, editor.skipValue(comma + 3),
                 "\"" + tokens[index] + "\"(" +
                     editor.expand(index + 1, colon) + ") : (" +
                     getPointer(colon + 1) + ", i16, " + tokens[comma + 1] +
                     ", i32) -> " + getPointer(comma + 3));
  return true;
}

/// `(%a, %b), alignment(4)`.
static bool upgradeMaskedAccess(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t comma = tokens.skip(index + 1);
  if (tokens[index + 1] != "(" || tokens[comma + 1] != "alignment")
    return false;
  editor.replace(index + 1, comma + 5,
                 " " + editor.expand(index + 2, comma - 1) +
                     " {alignment = " + tokens[comma + 3] + " : i32}");
  return true;
}

/// `op(%a, %b) : (A, B) -> R`, for an op that has only the generic form here.
static bool quoteName(TextEditor &editor, size_t index) {
  editor.replace(index, "\"" + editor.tokens[index] + "\"");
  return true;
}

/// `shape = <m = 16, n = 8, k = 16>, layout_a = row, layout_b = col`.
static bool upgradeMmaSync(TextEditor &editor, size_t index) {
  static const llvm::StringMap<StringRef> spellings = {
      {"shape", "shape = #nvvm.shape"},
      {"layout_a", "layoutA = #nvvm.mma_layout"},
      {"layout_b", "layoutB = #nvvm.mma_layout"},
      {"multiplicand_a_ptx_type", "multiplicandAPtxType = #nvvm.mma_type"},
      {"multiplicand_b_ptx_type", "multiplicandBPtxType = #nvvm.mma_type"},
      {"int_overflow", "intOverflowBehavior = #nvvm.mma_int_overflow"}};
  const Tokens &tokens = editor.tokens;
  size_t colon = tokens.find(index, ":"), first = tokens.find(index, "shape");
  SmallVector<std::string> entries;
  for (size_t at = first; at < colon; at = tokens.skip(at + 2) + 1) {
    if (!spellings.contains(tokens[at]))
      return false;
    std::string value = editor.expand(at + 2, tokens.skip(at + 2));
    entries.push_back(
        llvm::formatv(tokens[at + 2] == "<" ? "{0}{1}" : "{0}<{1}>",
                      spellings.at(tokens[at]), value));
  }
  if (!entries.empty())
    editor.replace(first, colon, "{" + llvm::join(entries, ", ") + "} ");
  return !entries.empty();
}

/// A barrier of the whole workgroup, which has fewer groups of operands there.
static bool upgradeNvvmBarrier(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  if (tokens[index + 2] != ")" || tokens[index + 5] != "aligned")
    return false;
  editor.replace(index, tokens.skip(index + 3), "\"nvvm.barrier0\"()");
  return true;
}

/// `gather_to_lds async`. In MLIR 22 the backend finds where to wait for it.
static bool removeAsyncKeyword(TextEditor &editor, size_t index) {
  if (editor.tokens[index + 1] != "async")
    return false;
  editor.replace(index + 1, "");
  return true;
}

/// The marks by which such loads are waited for, each of which has a line.
static bool removeAsyncMark(TextEditor &editor, size_t index) {
  size_t end = index + 1;
  while (end < editor.tokens.size() && !editor.tokens.startsLine(end))
    end = editor.tokens.skip(end);
  editor.replace(index, end, "");
  return true;
}

/// An attribute that has no counterpart, and says nothing of what is computed.
static bool turnIntoString(TextEditor &editor, size_t index) {
  size_t end = editor.skipValue(index);
  editor.replace(index, end, "\"" + editor.expand(index, end) + "\"");
  return true;
}

void cg::upgradeLoweredSyntax(TextEditor &editor, size_t index) {
  static const llvm::StringMap<bool (*)(TextEditor &, size_t)> rules = {
      {"\"llvm.fpext\"", demoteProperties},
      {"\"llvm.fptrunc\"", demoteProperties},
      {"\"nvvm.barrier\"", upgradeNvvmBarrier},
      {"\"rocdl.asyncmark\"", removeAsyncMark},
      {"\"rocdl.wait.asyncmark\"", removeAsyncMark},
      {"#llvm.denormal_fpenv", turnIntoString},
      {"#rocdl.mfma_perm_b", upgradePermutation},
      {"#rocdl.sched_group_mask", upgradeScheduleMask},
      {"amdgpu.dpp", upgradeDpp},
      {"amdgpu.gather_to_lds", removeAsyncKeyword},
      {"amdgpu.sched_barrier", upgradeScheduleWords},
      {"llvm.intr.masked.gather", upgradeMaskedAccess},
      {"llvm.intr.masked.load", upgradeMaskedAccess},
      {"llvm.intr.masked.scatter", upgradeMaskedAccess},
      {"llvm.intr.masked.store", upgradeMaskedAccess},
      {"llvm.intr.vector.reduce.fadd", quoteName},
      {"llvm.intr.vector.reduce.fmul", quoteName},
      {"nvvm.mma.sync", upgradeMmaSync},
      {"rocdl.asyncmark", removeAsyncMark},
      {"rocdl.wait.asyncmark", removeAsyncMark},
      {"rocdl.make.buffer.rsrc", upgradeMakeResource},
      {"rocdl.sched.barrier", upgradeScheduleWords},
      {"rocdl.sched.group.barrier", upgradeScheduleWords}};
  StringRef name = editor.tokens[index];
  auto *rule = name.trim('"').starts_with("rocdl.mfma.") ||
                       name.trim('"').starts_with("rocdl.smfmac.")
                   ? upgradeRocdlMfma
                   : rules.lookup(name);
  if (rule && rule(editor, index))
    editor.log.upgraded.insert(name.trim('"').str());
}

// Names, types and attributes that are spelled otherwise today.

#include "TextEditor.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;
using namespace cg;

/// Ops whose syntax is the same under the new name, in either form.
static StringRef getNewOpName(StringRef name) {
  static const llvm::StringMap<StringRef> names = {
      {"arith.maxf", "arith.maximumf"},
      {"arith.minf", "arith.minimumf"},
      {"builtin.func", "func.func"},
      {"gpu.ballot", "rocdl.ballot"},
      {"linalg.collapse_shape", "memref.collapse_shape"},
      {"linalg.expand_shape", "memref.expand_shape"},
      {"linalg.pad_tensor", "tensor.pad"},
      {"linalg.tensor_collapse_shape", "tensor.collapse_shape"},
      {"linalg.tensor_expand_shape", "tensor.expand_shape"},
      {"math.abs", "math.absf"},
      {"bufferization.to_memref", "bufferization.to_buffer"},
      {"rocdl.load.async.to.lds", "rocdl.load.to.lds"},
      {"scf.foreach_thread", "scf.forall"},
      {"scf.foreach_thread.perform_concurrently", "scf.forall.in_parallel"},
      {"std.return", "func.return"},
      {"tensor.pack", "linalg.pack"},
      {"tensor.unpack", "linalg.unpack"},
      {"tosa.div", "tosa.intdiv"},
      {"tosa.int_div", "tosa.intdiv"},
      {"tosa.reduce_prod", "tosa.reduce_product"},
      {"vector.warp_execute_on_lane_0", "gpu.warp_execute_on_lane_0"}};
  return names.lookup(name);
}

/// The dialect that took over an op of the former standard dialect.
static StringRef getStandardOpDialect(StringRef name) {
  static constexpr StringLiteral arithOps[] = {
      "addf", "addi",   "cmpf",       "cmpi", "constant",
      "divf", "fptosi", "index_cast", "mulf", "muli",
      "negf", "select", "sitofp",     "subf", "subi"};
  return llvm::is_contained(arithOps, name) ? "arith." : "";
}

/// Whether the token is in a function's own region, where `call` needs no
/// prefix.
static bool isDirectlyInFunction(const Tokens &tokens, size_t index) {
  size_t brace = index;
  while (brace > 0 && (tokens[brace] != "{" || tokens.skip(brace) <= index))
    --brace;
  for (size_t i = brace - 1;
       i < brace && !(tokens[i] == "{" && tokens.skip(i) > index); --i)
    if (tokens[i].ends_with("func") && !tokens[i].starts_with("@") &&
        !tokens[i].starts_with("%"))
      return tokens.find(i, "{") == brace ||
             tokens.skip(tokens.find(i, "attributes") + 1) == brace;
  return false;
}

/// The new spelling of the single token at `index`, or nothing.
static std::string respell(const TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  StringRef token = tokens[index], next = tokens[index + 1];
  if (StringRef name = getNewOpName(token.trim('"')); !name.empty())
    return token.starts_with("\"") ? ("\"" + name + "\"").str() : name.str();
  if (token == "func" &&
      (next.starts_with("@") || next == "private" || next == "public"))
    return "func.func";
  if ((token == "br" && next.starts_with("^")) ||
      (token == "cond_br" && next.starts_with("%")))
    return "cf." + token.str();
  if (token == "call" && next.starts_with("@") &&
      !isDirectlyInFunction(tokens, index))
    return "func.call";
  if (editor.followsResults(index) && !getStandardOpDialect(token).empty())
    return (getStandardOpDialect(token) + token).str();
  if ((token == "maxf" || token == "minf") && next != "=")
    return (token.drop_back() + "imumf").str();
  if (token == "\"window\"" && (next == "," || next == "]") &&
      tokens[index - 1] != "=")
    return "\"reduction\"";
  if (token == "thread_dim_mapping" && tokens[index + 3].starts_with("#"))
    return "mapping";
  return {};
}

/// `offset: 4, strides: [8, 1]` in a memref type.
static bool upgradeStrides(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  if (tokens[index + 1] != ":" || tokens[index + 4] != "strides" ||
      tokens[index - 1] != "," || tokens[index + 6] != "[")
    return false;
  size_t end = tokens.skip(index + 6);
  editor.replace(index, end,
                 "strided<" + editor.expand(index + 6, end) +
                     ", offset: " + tokens[index + 2] + ">");
  return true;
}

/// `opaque<"_", "0xDEADBEEF">`.
static bool upgradeElided(TextEditor &editor, size_t index) {
  if (editor.tokens[index + 1] != "<" ||
      editor.tokens[index + 4] != "\"0xDEADBEEF\"")
    return false;
  editor.replace(index, editor.skipValue(index), "dense_resource<__elided__>");
  return true;
}

/// `#util.byte_pattern<7> : T`, in which every byte is 7.
static bool upgradeBytePattern(TextEditor &editor, size_t index) {
  size_t end = editor.skipValue(index);
  auto type = dyn_cast_if_present<ShapedType>(editor.parseType(end + 1));
  uint64_t pattern = 0;
  if (!type || !type.getElementType().isIntOrFloat() ||
      editor.tokens[index + 2].getAsInteger(10, pattern))
    return false;
  unsigned width = type.getElementTypeBitWidth();
  APInt bits = APInt::getSplat(std::max(width, 8u), APInt(8, pattern & 255))
                   .trunc(width);
  editor.replace(index, end,
                 "dense<0x" + llvm::toString(bits, 16, /*Signed=*/false) + ">");
  return true;
}

/// A target environment that names what SPIR-V's parser no longer knows.
static bool upgradeTargetEnv(TextEditor &editor, size_t index) {
  size_t end = editor.skipValue(index);
  std::string text = editor.expand(index, end);
  if (!StringRef(text).contains("CooperativeMatrixNV") &&
      !StringRef(text).contains("#spirv.coop_matrix_props<"))
    return false;
  llvm::erase(text, '"');
  editor.replace(index, end, "\"" + text + "\"");
  return true;
}

/// `#gpu.linear<x>`.
static bool upgradeLinearMapping(TextEditor &editor, size_t index) {
  size_t axis = StringRef("xyz").find(editor.tokens[index + 2]);
  if (axis == StringRef::npos)
    return false;
  editor.replace(index, editor.skipValue(index),
                 "#gpu.thread<linear_dim_" + Twine(axis) + ">");
  return true;
}

/// `#iree_gpu.lane_id<0>`, which only a registered mapping can stand for.
static bool upgradeLaneMapping(TextEditor &editor, size_t index) {
  editor.replace(index, editor.skipValue(index),
                 "#gpu.lane<linear_dim_" + editor.tokens[index + 2] + ">");
  return true;
}

/// `{dimension = "x"}` on a GPU op.
static bool upgradeDimension(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  if (!tokens[index - 4].starts_with("\"gpu.") ||
      !tokens[index + 2].starts_with("\""))
    return false;
  editor.replace(index + 2, "#gpu<dim " + tokens[index + 2].trim('"') + ">");
  return true;
}

/// `#gpu.dim<x>`, an enum that is `#gpu<dim x>` here.
static bool upgradeEnum(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  auto [dialect, name] = tokens[index].split('.');
  if (!llvm::is_contained({"#amdgpu", "#gpu", "#nvgpu", "#nvvm"}, dialect) ||
      tokens[index + 1] != "<" || tokens[index + 3] != ">")
    return false;
  std::string spelling =
      (dialect + "<" + name + " " + tokens[index + 2] + ">").str();
  if (editor.isAttribute(tokens.getText(index, index + 4)) ||
      !editor.isAttribute(spelling))
    return false;
  editor.replace(index, index + 4, spelling);
  return true;
}

/// `#gpu.address_space<constant>`, which is global memory that is only read.
static bool upgradeConstantSpace(TextEditor &editor, size_t index) {
  if (editor.tokens[index + 2] != "constant")
    return false;
  editor.replace(index + 2, "global");
  return true;
}

/// `!t = type T`.
static bool upgradeTypeAlias(TextEditor &editor, size_t index) {
  if (editor.tokens[index - 1] != "=" ||
      !editor.tokens[index - 2].starts_with("!"))
    return false;
  editor.replace(index, "");
  return true;
}

void cg::upgradeSpelling(TextEditor &editor, size_t index) {
  struct Rule {
    StringLiteral token, description;
    bool (*apply)(TextEditor &, size_t);
  };
  static constexpr Rule rules[] = {
      {"#gpu.address_space", "#gpu.address_space<constant>",
       upgradeConstantSpace},
      {"#gpu.linear", "#gpu.linear", upgradeLinearMapping},
      {"#iree_gpu.lane_id", "#iree_gpu.lane_id", upgradeLaneMapping},
      {"#spirv.target_env", "#spirv.target_env with NV matrices",
       upgradeTargetEnv},
      {"#util.byte_pattern", "#util.byte_pattern", upgradeBytePattern},
      {"dimension", "GPU dimensions as strings", upgradeDimension},
      {"offset", "memref strides without strided<>", upgradeStrides},
      {"opaque", "opaque<> constants", upgradeElided},
      {"type", "type aliases with 'type'", upgradeTypeAlias}};
  StringRef token = editor.tokens[index];
  for (const Rule &rule : rules)
    if (token == rule.token && rule.apply(editor, index))
      editor.log.upgraded.insert(rule.description.str());
  if (upgradeEnum(editor, index))
    editor.log.upgraded.insert(token.str());
  if (std::string spelling = respell(editor, index); !spelling.empty()) {
    editor.replace(index, spelling);
    editor.log.upgraded.insert(token.trim('"').str());
  }
}

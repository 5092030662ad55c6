// Upstream ops whose custom syntax has changed. Each rule gets the position of
// the op's name, and declines if the op is already in today's form.

#include "Foreign/Syntax/ForeignDialects.h"
#include "TextEditor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace cg;

/// The type after the op's first colon from `index` on.
template <typename T>
static T getTrailingType(const TextEditor &editor, size_t index) {
  return dyn_cast_if_present<T>(
      editor.parseType(editor.tokens.find(index, ":") + 1));
}

/// `linalg.init_tensor [%n, 4] : T`.
static bool upgradeInitTensor(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  auto type = getTrailingType<RankedTensorType>(editor, index);
  auto entries = editor.splitList(index + 1);
  if (tokens[index + 1] != "[" || !type ||
      type.getRank() != int64_t(entries.size()))
    return false;
  SmallVector<std::string> sizes;
  for (auto [extent, entry] : llvm::zip(type.getShape(), entries)) {
    std::string size = editor.expand(entry.first, entry.second);
    if (ShapedType::isDynamic(extent))
      sizes.push_back(size);
    else if (!size.starts_with("%") && size != std::to_string(extent))
      return false;
  }
  editor.replace(index, tokens.skip(index + 1),
                 "tensor.empty(" + llvm::join(sizes, ", ") + ")");
  return true;
}

namespace {
/// `name(%a, %b) {attrs} : A, B`. The types stay in place, for other rules.
struct OldPair {
  static std::optional<OldPair> match(const TextEditor &editor, size_t index) {
    auto operands = editor.splitList(index + 1);
    if (editor.tokens[index + 1] != "(" || operands.size() != 2)
      return std::nullopt;
    size_t close = editor.tokens.skip(index + 1),
           colon = editor.tokens.find(close, ":");
    size_t comma = editor.skipValue(colon + 1);
    return OldPair{editor.expand(operands[0].first, operands[0].second),
                   editor.expand(operands[1].first, operands[1].second),
                   editor.expand(close, colon),
                   colon,
                   comma,
                   editor.skipValue(comma + 1)};
  }

  std::string first, second, attributes;
  size_t colon, comma, end;
};
} // namespace

/// The value came first, and before that last.
static bool upgradeFill(TextEditor &editor, size_t index) {
  std::optional<OldPair> old = OldPair::match(editor, index);
  if (!old)
    return false;
  std::string start = " " + old->attributes + " ins(";
  if (editor.tokens[old->colon + 2] == "<") {
    editor.replace(index + 1, old->colon,
                   start + old->second + " : " +
                       editor.expand(old->comma + 1, old->end) + ") outs(" +
                       old->first);
    editor.replace(old->comma, old->end, ")");
    return true;
  }
  editor.replace(index + 1, old->colon, start + old->first);
  editor.replace(old->comma, ") outs(" + old->second + " :");
  editor.insertAfter(old->end - 1, ")");
  return true;
}

static bool upgradeCopy(TextEditor &editor, size_t index) {
  std::optional<OldPair> old = OldPair::match(editor, index);
  if (!old || StringRef(old->attributes).contains("Permutation"))
    return false;
  editor.replace(index, old->colon,
                 "memref.copy " + old->first + ", " + old->second + " " +
                     old->attributes);
  editor.replace(old->comma, " to");
  return true;
}

/// The region of an op that has moved ends in a terminator of its new dialect.
static bool upgradeTerminator(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  bool isPad = tokens[index] == "linalg.pad_tensor";
  for (size_t open = tokens.find(index, "{"); tokens[open] == "{";
       open = tokens.skip(open)) {
    size_t yield =
        tokens.find(open + 1, isPad ? "linalg.yield" : "vector.yield");
    editor.replace(yield, isPad ? "tensor.yield" : "gpu.yield");
  }
  return true;
}

/// The shape is left empty here, and inferred once there are types.
static bool upgradeExpandShape(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t groups = tokens.find(index, "["), end = tokens.skip(groups);
  if (groups == tokens.size() || tokens[end] == "output_shape")
    return false;
  editor.insertAfter(end - 1, " output_shape []");
  return true;
}

static bool upgradeTransposedMatmul(TextEditor &editor, size_t index) {
  StringRef name = editor.tokens[index];
  bool isLhs = name.ends_with("_a");
  editor.replace(
      index,
      llvm::formatv(
          "{0} indexing_maps = [affine_map<({1}m, n, k) -> ({1}{2})>, "
          "affine_map<({1}m, n, k) -> ({1}{3})>, "
          "affine_map<({1}m, n, k) -> ({1}m, n)>]",
          name.split("_transpose").first, name.contains("batch") ? "b, " : "",
          isLhs ? "k, m" : "m, k", isLhs ? "k, n" : "n, k"));
  return true;
}

static bool upgradeUnsignedMatmul(TextEditor &editor, size_t index) {
  constexpr StringLiteral cast = "cast = #linalg.type_fn<cast_unsigned>";
  editor.replace(index, "linalg.matmul");
  if (editor.tokens[index + 1] == "{")
    editor.insertAfter(index + 1, cast + ", ");
  else
    editor.insertAfter(index, " {" + cast + "}");
  return true;
}

/// `linalg.elemwise_binary {attrs} ins(%a, %b : A, B) outs(%c : C) -> C`, and
/// the unary one. It is parsed in generic form, and built anew once there are
/// types.
static bool upgradeElemwise(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t ins = tokens[index + 1] == "{" ? tokens.skip(index + 1) : index + 1;
  size_t outs = tokens.skip(ins + 1), end = tokens.skip(outs + 1);
  size_t insColon = tokens.find(ins + 2, ":"),
         outsColon = tokens.find(outs + 2, ":");
  if (tokens[ins] != "ins" || tokens[outs] != "outs" || insColon > outs ||
      outsColon > end)
    return false;
  // The types stay in place, for other rules.
  editor.replace(index, insColon + 1,
                 "\"" + outdatedDialect + "." + tokens[index] + "\"(" +
                     editor.expand(ins + 2, insColon) + ", " +
                     editor.expand(outs + 2, outsColon) + ") " +
                     editor.expand(index + 1, ins) + " : (");
  editor.replace(outs - 1, outsColon + 1, ", ");
  if (tokens[end] != "->")
    editor.insertAfter(end - 1, " -> ()");
  return true;
}

/// `linalg.elementwise <add>`.
static bool upgradeElementwiseKind(TextEditor &editor, size_t index) {
  if (editor.tokens[index + 1] != "<")
    return false;
  editor.insertBefore(index + 1, " kind=#linalg.elementwise_kind");
  return true;
}

/// `vector.splat %s : V`, and the standard dialect's `splat`.
static bool upgradeSplat(TextEditor &editor, size_t index) {
  auto type = getTrailingType<ShapedType>(editor, index);
  if (!type || !editor.followsResults(index))
    return false;
  bool isVector = isa<VectorType>(type);
  editor.replace(index, isVector ? "vector.broadcast" : "tensor.splat");
  if (isVector)
    editor.insertAfter(editor.tokens.find(index, ":"),
                       " " + debugString(type.getElementType()) + " to");
  return true;
}

/// `vector.extractelement %v[%i : i32] : V`, and `insertelement`.
static bool upgradeElementAccess(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  auto type = getTrailingType<VectorType>(editor, index);
  size_t open = tokens.find(index, "["), close = tokens.skip(open) - 1;
  if (!type || open == tokens.size())
    return false;
  if (size_t colon = tokens.find(open + 1, ":"); colon < close) {
    std::string position = editor.expand(open + 1, colon);
    if (tokens[colon + 1] != "index") {
      std::string cast = editor.makeValueName();
      editor.insertBefore(editor.getOpStart(index),
                          cast + " = arith.index_cast " + position + " : " +
                              tokens[colon + 1] + " to index ");
      position = cast;
    }
    editor.replace(open + 1, close, position);
  }
  bool isInsert = tokens[index] == "vector.insertelement";
  editor.replace(index, tokens[index].drop_back(strlen("element")));
  editor.insertAfter(tokens.find(index, ":"),
                     " " + debugString(type.getElementType()) +
                         (isInsert ? " into" : " from"));
  return true;
}

/// `vector.extract %v[1] : V`, without the result's type.
static bool upgradeExtract(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t colon = tokens.find(index, ":");
  if (tokens[editor.skipValue(colon + 1)] == "from")
    return false;
  auto type = getTrailingType<VectorType>(editor, index);
  size_t indices = editor.splitList(tokens.find(index, "[")).size();
  if (!type || int64_t(indices) > type.getRank())
    return false;
  ArrayRef<int64_t> rest = type.getShape().drop_front(indices);
  Type result = rest.empty() ? type.getElementType()
                             : VectorType::get(rest, type.getElementType());
  editor.insertAfter(colon, " " + debugString(result) + " from");
  return true;
}

/// The kinds of a vector reduction, by any of their names.
static std::optional<arith::AtomicRMWKind> getReductionKind(StringRef name,
                                                            Type type) {
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(type));
  if (name == "add" || name == "mul")
    return arith::symbolizeAtomicRMWKind((name + (isFloat ? "f" : "i")).str());
  if (name == "maxf" || name == "minf")
    return arith::symbolizeAtomicRMWKind((name.drop_back() + "imumf").str());
  if (name == "and" || name == "or" || name == "xor")
    return arith::symbolizeAtomicRMWKind((name + "i").str());
  return arith::symbolizeAtomicRMWKind(name.drop_back(name.ends_with("i")));
}

/// `vector.reduction "add"`.
static bool upgradeReduction(TextEditor &editor, size_t index) {
  StringRef kind = editor.tokens[index + 1];
  if (!kind.consume_front("\"") || !kind.consume_back("\""))
    return false;
  auto type = getTrailingType<VectorType>(editor, index);
  bool isFloat = type && isa<FloatType>(type.getElementType());
  StringRef suffix;
  if (kind.starts_with("max") || kind.starts_with("min")) {
    suffix = isFloat ? "imumf" : kind.ends_with("ui") ? "ui" : "si";
    kind = kind.take_front(3);
  }
  editor.replace(index + 1, "<" + kind + suffix + ">");
  return true;
}

/// `vector.multi_reduction <add>, %v [1] : A to B`, without an accumulator.
static bool upgradeMultiReduction(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t comma = tokens.find(index, ","), dims = tokens.find(comma, "[");
  if (tokens.find(comma + 1, ",") < dims)
    return false;
  Type type = editor.parseType(tokens.find(dims, "to") + 1);
  auto kind = type ? getReductionKind(tokens[comma - 2], type) : std::nullopt;
  if (!kind)
    return false;
  OpBuilder builder(type.getContext());
  TypedAttr neutral = arith::getIdentityValueAttr(
      *kind, getElementTypeOrSelf(type), builder, builder.getUnknownLoc());
  if (!neutral)
    return false;
  if (auto vector = dyn_cast<VectorType>(type))
    neutral = DenseElementsAttr::get(vector, Attribute(neutral));
  std::string name = editor.makeValueName();
  editor.insertBefore(editor.getOpStart(index),
                      name + " = arith.constant " + debugString(neutral) + " ");
  editor.insertBefore(dims, ", " + name + " ");
  return true;
}

/// `to_memref %t : M` and `to_tensor %m : M`, without the tensor's type.
static bool upgradeBufferCast(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t colon = tokens.find(index, ":"), end = editor.skipValue(colon + 1);
  if (tokens[end] == "to")
    return false;
  auto memref = getTrailingType<MemRefType>(editor, index);
  if (!memref)
    return false;
  std::string tensor = debugString(
      RankedTensorType::get(memref.getShape(), memref.getElementType()));
  if (tokens[index].ends_with("tensor"))
    editor.insertAfter(end - 1, " to " + tensor);
  else
    editor.insertAfter(colon, " " + tensor + " to");
  return true;
}

/// `gpu.barrier memfence [...]`; a plain barrier fences all memory.
static bool upgradeBarrier(TextEditor &editor, size_t index) {
  if (editor.tokens[index + 1] != "memfence")
    return false;
  editor.replace(index + 1, editor.tokens.skip(index + 2), "");
  return true;
}

/// In generic form, a barrier states the scope that is the only one here.
static bool upgradeGenericBarrier(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t open = tokens.skip(index + 1);
  if (tokens[open] != "<" || tokens[open + 1] != "{")
    return false;
  for (auto [first, last] : editor.splitList(open + 1))
    if (tokens[first] != "address_spaces" &&
        editor.expand(first, last) != "scope = #gpu.barrier_scope<workgroup>")
      return false;
  editor.replace(open, tokens.skip(open), "");
  return true;
}

/// `amdgpu.mfma`, which today has to state that it does not permute B.
static bool upgradeMfma(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t colon = tokens.find(index, ":");
  if (tokens.find(index, "blgp") < colon || colon == tokens.size())
    return false;
  editor.insertBefore(colon, "blgp = none ");
  return true;
}

/// `leadDimension 40 transpose`, outside the braces.
static bool upgradeLeadDimension(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t key = tokens.find(index, "leadDimension");
  if (key >= tokens.find(index, ":"))
    return false;
  bool isTransposed = tokens[key + 2] == "transpose";
  size_t end = key + 2 + isTransposed;
  bool hasMore = tokens[end] == "{";
  editor.replace(key, end + hasMore,
                 "{leadDimension = " + tokens[key + 1] + " : index" +
                     (isTransposed ? ", transpose" : "") +
                     (hasMore ? ", " : "}"));
  return true;
}

/// `memref.alloc() alignment = 64`: attributes outside the dictionary.
static bool upgradeBareAttributes(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  size_t equal = tokens.find(index, "="), colon = tokens.find(index, ":");
  if (equal > colon)
    return false;
  SmallVector<std::string> entries;
  size_t at = equal - 1;
  while (tokens[at + 1] == "=" && at < colon) {
    size_t end = editor.skipValue(at + 2);
    entries.push_back(editor.expand(at, end));
    at = end + (tokens[end] == ",");
  }
  bool hasMore = tokens[at] == "{";
  editor.replace(equal - 1, at + hasMore,
                 "{" + llvm::join(entries, ", ") + (hasMore ? ", " : "}"));
  return true;
}

/// `op(%a) <{b = 1}> : T`, in dialects that print no properties today.
static bool upgradeProperties(TextEditor &editor, size_t index) {
  const Tokens &tokens = editor.tokens;
  auto [dialect, name] = tokens[index].split('.');
  if (name.empty() ||
      !llvm::is_contained({"bufferization", "gpu", "llvm", "memref", "nvgpu",
                           "rocdl", "tensor", "vector"},
                          dialect))
    return false;
  for (size_t at = index + 1; at < tokens.size() && !tokens.startsLine(at) &&
                              !llvm::is_contained({":", "=", "}"}, tokens[at]);
       at = tokens.skip(at)) {
    if (tokens[at] == "<" && tokens.followsGap(at) &&
        (tokens[at + 1] == "{" || tokens[at + 2] == "=")) {
      editor.turnIntoAttributes(at);
      return true;
    }
  }
  return false;
}

void cg::upgradeOpSyntax(TextEditor &editor, size_t index) {
  static const llvm::StringMap<bool (*)(TextEditor &, size_t)> rules = {
      {"\"gpu.barrier\"", upgradeGenericBarrier},
      {"amdgpu.mfma", upgradeMfma},
      {"bufferization.to_memref", upgradeBufferCast},
      {"bufferization.to_tensor", upgradeBufferCast},
      {"gpu.barrier", upgradeBarrier},
      {"gpu.subgroup_mma_load_matrix", upgradeLeadDimension},
      {"gpu.subgroup_mma_store_matrix", upgradeLeadDimension},
      {"linalg.batch_matmul_transpose_a", upgradeTransposedMatmul},
      {"linalg.batch_matmul_transpose_b", upgradeTransposedMatmul},
      {"linalg.copy", upgradeCopy},
      {"linalg.elementwise", upgradeElementwiseKind},
      {"linalg.elemwise_binary", upgradeElemwise},
      {"linalg.elemwise_unary", upgradeElemwise},
      {"linalg.expand_shape", upgradeExpandShape},
      {"linalg.fill", upgradeFill},
      {"linalg.init_tensor", upgradeInitTensor},
      {"linalg.matmul_transpose_a", upgradeTransposedMatmul},
      {"linalg.matmul_transpose_b", upgradeTransposedMatmul},
      {"linalg.matmul_unsigned", upgradeUnsignedMatmul},
      {"linalg.pad_tensor", upgradeTerminator},
      {"linalg.tensor_expand_shape", upgradeExpandShape},
      {"memref.alloc", upgradeBareAttributes},
      {"memref.alloca", upgradeBareAttributes},
      {"memref.expand_shape", upgradeExpandShape},
      {"nvgpu.ldmatrix", upgradeBareAttributes},
      {"nvgpu.mma.sync", upgradeBareAttributes},
      {"splat", upgradeSplat},
      {"tensor.expand_shape", upgradeExpandShape},
      {"vector.extract", upgradeExtract},
      {"vector.extract_strided_slice", upgradeBareAttributes},
      {"vector.extractelement", upgradeElementAccess},
      {"vector.insert_strided_slice", upgradeBareAttributes},
      {"vector.insertelement", upgradeElementAccess},
      {"vector.multi_reduction", upgradeMultiReduction},
      {"vector.reduction", upgradeReduction},
      {"vector.splat", upgradeSplat},
      {"vector.warp_execute_on_lane_0", upgradeTerminator}};
  StringRef name = editor.tokens[index];
  if (auto *rule = rules.lookup(name); rule && rule(editor, index))
    editor.log.upgraded.insert(name.trim('"').str());
  if (upgradeProperties(editor, index))
    editor.log.upgraded.insert(name.str());
}

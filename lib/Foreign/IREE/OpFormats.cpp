// The syntax of the ops that compute, and of the program around dispatches.

#include "Foreign/Syntax/OpFormat.h"
#include "Foreign/Syntax/SyntaxParts.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace cg;

/// `private mutable @name {attrs} : T = value`, of which all but the name and
/// the type may be absent. The value may bring the type.
static ParseResult parseGlobal(OpAsmParser &parser, OperationState &state) {
  Builder &builder = parser.getBuilder();
  StringRef visibility = "public";
  (void)parser.parseOptionalKeyword(&visibility, {"public", "private"});
  state.addAttribute("sym_visibility", builder.getStringAttr(visibility));
  if (succeeded(parser.parseOptionalKeyword("mutable")))
    state.addAttribute("is_mutable", builder.getUnitAttr());
  StringAttr name;
  Type type;
  Attribute value;
  if (parser.parseSymbolName(name, "sym_name", state.attributes) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      (succeeded(parser.parseOptionalColon()) && parser.parseType(type)) ||
      (succeeded(parser.parseOptionalEqual()) &&
       parser.parseAttribute(value, "initial_value", state.attributes)))
    return failure();
  if (auto typed = dyn_cast_if_present<TypedAttr>(value); typed && !type)
    type = typed.getType();
  if (!type)
    return parser.emitError(parser.getNameLoc(), "a global needs a type");
  state.addAttribute("type", TypeAttr::get(type));
  return success();
}

/// `R{%d}` or `(R{%d}, ...)`. A result that is tied to one of `operands` is
/// written `%a{%d}` or `%a as R{%d}`.
static ParseResult parseSizedResults(OpAsmParser &parser, OperationState &state,
                                     ArrayRef<Operand> operands,
                                     ArrayRef<Type> types, Operands &sizes) {
  SmallVector<int64_t> ties;
  auto parseOne = [&]() -> ParseResult {
    Operand tied;
    Type &type = state.types.emplace_back();
    int64_t &tie = ties.emplace_back(-1);
    if (!parser.parseOptionalOperand(tied).has_value())
      return parseSizedType(parser, type, sizes);
    for (auto [index, operand] : llvm::enumerate(operands))
      if (tie < 0 && operand.name == tied.name && operand.number == tied.number)
        tie = index;
    if (tie < 0)
      return parser.emitError(tied.location,
                              "a result can be tied only to an operand");
    type = types[tie];
    if (succeeded(parser.parseOptionalKeyword("as")))
      return parseSizedType(parser, type, sizes);
    return parser.parseOperandList(sizes, AsmParser::Delimiter::OptionalBraces);
  };
  if (failed(parser.parseOptionalLParen())
          ? failed(parseOne())
          : failed(parser.parseOptionalRParen()) &&
                (parser.parseCommaSeparatedList(parseOne) ||
                 parser.parseRParen()))
    return failure();
  if (!operands.empty())
    state.addAttribute("tied_operands",
                       parser.getBuilder().getIndexArrayAttr(ties));
  return success();
}

/// `count(%a: index) -> (index, index, index) {...}`, if it is there.
static ParseResult parseCountRegion(OpAsmParser &parser, Region &region) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Type> results;
  return failure(
      succeeded(parser.parseOptionalKeyword("count")) &&
      (parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren,
                                /*allowType=*/true) ||
       parser.parseArrowTypeList(results) ||
       parser.parseRegion(region, arguments)));
}

static ParseResult addSegments(OpAsmParser &parser, OperationState &state,
                               ArrayRef<size_t> sizes) {
  state.addAttribute("operandSegmentSizes",
                     parser.getBuilder().getDenseI32ArrayAttr(
                         llvm::to_vector_of<int32_t>(sizes)));
  return success();
}

/// `[%workload](%a) : (T{%d}) -> R{%d}`.
static ParseResult parseDispatchCall(OpAsmParser &parser,
                                     OperationState &state) {
  Operands workload, operands, sizes, resultSizes;
  SmallVector<Type> types;
  auto parseOne = [&] {
    return parseSizedType(parser, types.emplace_back(), sizes);
  };
  return failure(
      parser.parseOperandList(workload, AsmParser::Delimiter::OptionalSquare) ||
      parser.parseOperandList(operands, AsmParser::Delimiter::Paren) ||
      parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseOne) ||
      resolveIndices(parser, workload, state) ||
      parser.resolveOperands(operands, types, parser.getNameLoc(),
                             state.operands) ||
      parser.parseArrow() ||
      parseSizedResults(parser, state, operands, types, resultSizes) ||
      resolveIndices(parser, sizes, state) ||
      resolveIndices(parser, resultSizes, state) ||
      addSegments(parser, state,
                  {workload.size(), operands.size(), sizes.size(),
                   resultSizes.size()}));
}

static ParseResult parseDispatch(OpAsmParser &parser, OperationState &state) {
  SymbolRefAttr entry;
  if (parser.parseAttribute(entry))
    return failure();
  state.addAttribute("entry_points", parser.getBuilder().getArrayAttr(entry));
  return parseDispatchCall(parser, state);
}

static ParseResult parseWorkgroups(OpAsmParser &parser, OperationState &state) {
  return failure(parseDispatchCall(parser, state) ||
                 parseByFormat(parser, state, "attributes = (region)") ||
                 parseCountRegion(parser, *state.addRegion()));
}

static ParseResult parseDispatchRegion(OpAsmParser &parser,
                                       OperationState &state) {
  Operands workload, sizes;
  return failure(
      parser.parseOperandList(workload, AsmParser::Delimiter::OptionalSquare) ||
      (succeeded(parser.parseOptionalArrow()) &&
       parseSizedResults(parser, state, {}, {}, sizes)) ||
      resolveIndices(parser, sizes, state) ||
      resolveIndices(parser, workload, state) ||
      addSegments(parser, state, {sizes.size(), workload.size()}) ||
      parseByFormat(parser, state, "attributes region") ||
      parseCountRegion(parser, *state.addRegion()));
}

/// `"tag" inverts("other") (%b = %a) : (T) -> R {...}`.
static ParseResult parseConversion(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  Operands operands;
  FunctionType type;
  if (parseByFormat(parser, state, "\"tag inverts ( \"inverseTag )") ||
      parser.parseAssignmentList(arguments, operands) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                             state.operands))
    return failure();
  for (auto [argument, input] : llvm::zip(arguments, type.getInputs()))
    argument.type = input;
  state.addTypes(type.getResults());
  return parser.parseRegion(*state.addRegion(), arguments);
}

static ParseResult parseCountHint(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  DenseI64ArrayAttr sizes;
  if (parseDynamicIndexList(parser, operands, sizes, /*valueTypes=*/nullptr,
                            AsmParser::Delimiter::Paren))
    return failure();
  state.addAttribute("static_sizes", sizes);
  return resolveIndices(parser, operands, state);
}

/// As an attribute, the number would take the type after it for its own.
static ParseResult parseIndex(OpAsmParser &parser, OperationState &state) {
  int64_t dim = 0;
  if (parser.parseInteger(dim))
    return failure();
  state.addAttribute("dim", parser.getBuilder().getI64IntegerAttr(dim));
  return parseByFormat(parser, state, "attrs : r");
}

static constexpr OpFormat formats[] = {
    // Whole programs.
    {"flow.dispatch", "", parseDispatch},
    {"flow.dispatch.region", "", parseDispatchRegion},
    {"flow.dispatch.workgroups", "", parseWorkgroups, /*isIsolated=*/true},
    {"flow.tensor.clone", "%0 : t0 d1 r=0 attributes"},
    {"flow.tensor.empty", ": r d0 attributes"},
    {"flow.tensor.load", "segments %0 (? [ $2 ] ?) : t0 d1 r=e0 attributes"},
    {"flow.tensor.reshape flow.tensor.bitcast iree_tensor_ext.bitcast",
     "segments %0 : t0 d1 -> r d2 attributes"},
    {"flow.tensor.slice",
     "segments %0 [ $2 for $3 ] : t0 d1 -> r d4 attributes"},
    {"flow.tensor.splat", "%0 : r d1 0=e attributes"},
    {"flow.tensor.store",
     "segments %0 , %1 (? [ $3 ] ?) : r d2 1=r 0=e attributes"},
    {"flow.tensor.update",
     "segments %3 , %0 [ $2 ] : t3 d4 -> % as r d1 0=r attributes"},
    {"hal.buffer_view.dim", "< %0 : t0 > [ #index ] : r attributes"},
    {"hal.devices.get", "%0 : r attributes"},
    {"hal.fence.await", "until ( [ fence1 ] ) timeout_millis ( %0 ) (? flags ( "
                        "\"flags ) ?) : r 0=r attributes"},
    {"hal.fence.create", "device ( %0 : t0 ) flags ( \"flags ) : r attributes"},
    {"hal.tensor.alias", "segments (? on ( #affinity ) ?) (? wait ( fence3 ) = "
                         "> ?) %0 : t0 d1 to %2 : "
                         "t2 r=0 attributes"},
    {"hal.tensor.barrier", "join ( $0 : t0 ) = > %1 : t1 r=0 attributes"},
    {"hal.tensor.export",
     "(? on ( #affinity ) ?) %0 \"name : t0 d1 -> r attributes"},
    {"hal.tensor.import", "(? on ( #affinity ) ?) (? wait ( fence2 ) = > ?) "
                          "!consume %0 \"name : t0 -> r "
                          "d1 attributes"},
    {"iree_tensor_ext.compute_barrier.start "
     "iree_tensor_ext.compute_barrier.end",
     "%0 : t0 d1 -> r attrs"},
    {"util.global", "", parseGlobal},
    {"util.global.load", "!immutable @global attrs : r"},
    {"util.global.store", "%0 , @global attrs : t0"},
    {"util.initializer", "attributes region", nullptr, /*isIsolated=*/true},
    {"util.null", "attrs : r"},

    // Code generation.
    {"iree_codegen.extract_strided_metadata", "%0 : t0 -> r* attrs"},
    {"iree_codegen.fusion_barrier", "attrs %0 : t0 r=0"},
    {"iree_codegen.inner_tiled",
     "segments ins ( $0 ) outs ( $1 ) attrs : t0 into t1 r=1"},
    {"iree_codegen.swizzle_hint", "%0 [ #swizzle attrs ] : t0 r=0"},
    {"iree_codegen.workgroup_count_hint", "", parseCountHint},
    {"iree_gpu.barrier_region", "(? ins ( $0 : t0 ) ?) region attrs : r*"},
    {"iree_gpu.buffer_resource_cast",
     "%0 (? cacheSwizzleStride ( %1 ) ?) attrs : t0 r=0"},
    {"iree_gpu.coalesced_gather_dma",
     "segments %0 (? [ $1 ] ?) into %2 lane ( %3 ) (? in_bounds #in_bounds ?) "
     "attrs : t0 ,t1 , t2 , t3 (? -> r ?)"},
    {"iree_gpu.global_subgroup_barrier", "attrs"},
    {"iree_gpu.multi_mma", "%0 , %1 , %2 attrs : t0 , t1 into t2 r=2"},
    {"iree_gpu.value_barrier", "$0 attrs : t0 r=0"},
    {"iree_vector_ext.arg_compare",
     "segments attrs dimension ( #dimension ) ins ( %0 (? , %1 ?) : t0 ,t1 ) "
     "inits ( %2 , %3 : t2 , t3 ) (? index_base ( %4 : t4 ) ?) region -> r*"},
    {"iree_vector_ext.to_layout", "%0 to layout ( #layout ) attrs : t0 r=0"},
    {"iree_vector_ext.transfer_gather",
     "segments %0 [ $1 ] (? [ $2 : t2 ] ?) , %3 (? , %4 ?) attrs : t0 , r ,t4 "
     "3=e"},
    {"iree_vector_ext.transfer_scatter",
     "segments %1 into %0 [ $2 ] (? [ $3 : t3 ] ?) (? , %4 ?) attrs : t1 , t0 "
     ",t4 (? -> r ?)"},
    {"util.hoistable_conversion", "", parseConversion, /*isIsolated=*/true},

    // iree_linalg_ext.
    {"iree_linalg_ext.arg_compare",
     "segments attrs dimension ( #dimension ) ins ( %0 (? , %1 ?) : t0 ,t1 ) "
     "outs ( %2 , %3 : t2 , t3 ) (? index_base ( %4 : t4 ) ?) region (? -> r* "
     "?)"},
    {"iree_linalg_ext.attention iree_linalg_ext.online_attention",
     "attrs ins ( $0 : t0 ) outs ( $1 : t1 ) region? (? -> r* ?)"},
    {"iree_linalg_ext.gather iree_linalg_ext.scatter",
     "attrs dimension_map = #dimension_map (? unique_indices ( #unique_indices "
     ") ?) ins ( $0 : t0 ) outs ( %1 : t1 ) region? (? -> r* ?)"},
    {"iree_linalg_ext.im2col",
     "segments attrs strides = #strides dilations = #dilations kernel_size = "
     "[2]static_kernel_size (? offsets = [3]static_offsets output_sizes = "
     "[4]static_output_sizes ?) (? m_offset = [3]static_m_offset * "
     "[4]static_m_strides k_offset = [5]static_k_offset * [6]static_k_strides "
     "?) batch_pos = #batch_pos m_pos = #m_pos k_pos = #k_pos (? input_k_perm "
     "= #input_k_perm ?) (? output_perm = #output_perm ?) (? input_pad_low = "
     "[5]static_input_pad_low input_pad_high = [6]static_input_pad_high ?) (? "
     "output_pad_low = [7]static_output_pad_low output_pad_high = "
     "[8]static_output_pad_high ?) (? pad_value ( %9 : t9 ) ?) ins ( %0 : t0 ) "
     "outs ( %1 : t1 ) (? -> r* ?)"},
    {"iree_linalg_ext.index", "", parseIndex},
    {"iree_linalg_ext.map_load iree_linalg_ext.map_gather "
     "iree_linalg_ext.map_store iree_linalg_ext.map_scatter",
     "attrs %0 into %1 region : t0 into t1 (? -> r* ?)"},
    {"iree_linalg_ext.scan",
     "attrs dimension ( #dimension ) inclusive ( #inclusive ) ins ( $0 : t0 ) "
     "outs ( $1 : t1 ) region (? -> r* ?)"},
    {"iree_linalg_ext.sort",
     "segments attrs dimension ( #dimension ) (? is_stable ( #is_stable ) ?) "
     "(? ins ( $0 : t0 ) ?) outs ( $1 : t1 ) region (? -> r* ?)"},
    {"iree_linalg_ext.topk",
     "attrs dimension ( #dimension ) ins ( $0 : t0 ) outs ( $1 : t1 ) region "
     "(? -> r* ?)"},
    {"iree_linalg_ext.topk_v2",
     "segments attrs dimension ( #dimension ) !is_sorted ins ( %0 (? , %1 ?) : "
     "t0 ,t1 ) outs ( %2 (? , %3 ?) : t2 ,t3 ) region (? -> r* ?)"},
};

ArrayRef<OpFormat> cg::getIreeOpFormats() { return formats; }

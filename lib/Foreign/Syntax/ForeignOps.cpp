#include "ForeignOps.h"

#include "OpFormat.h"
#include "mlir/IR/SymbolTable.h"

using namespace mlir;
using namespace cg;

namespace {
struct OpFamily {
  OpKind kind;
  const OpSyntax &syntax;
  /// Separated by spaces. A name that starts with `.` takes the last prefix, a
  /// word that ends in `:`.
  StringLiteral names;
};
} // namespace

static const OpFamily opFamilies[] = {
    {OpKind::Executable, containerSyntax,
     "hal.executable flow.executable stream.executable"},
    {OpKind::Variant, containerSyntax, "hal.executable.variant"},
    {OpKind::Export, exportSyntax,
     "hal.executable.export hal.executable.entry_point flow.executable.export "
     "flow.dispatch.entry stream.executable.export"},
    {OpKind::DispatchConfig, dispatchConfigSyntax,
     "iree_codegen.dispatch_config"},
    {OpKind::Interface, containerSyntax, "hal.interface"},
    {OpKind::InterfaceBinding, interfaceBindingSyntax, "hal.interface.binding"},
    {OpKind::Yield, terminatorSyntax,
     "hal.return flow.return stream.return iree_codegen.yield iree_gpu.yield "
     "iree_linalg_ext.yield iree_vector_ext.yield"},
    {OpKind::CountPlaceholder, countPlaceholderSyntax,
     "flow.dispatch: .default_workgroup_count .workgroup_count_from_dag_root "
     ".workgroup_count_from_slice iree_tensor_ext.dispatch: "
     ".workgroup_count_from_dag_root .workgroup_count_from_slice"},
    {OpKind::Subspan, subspanSyntax, "hal.interface.binding.subspan"},
    {OpKind::StreamSubspan, streamSubspanSyntax, "stream.binding.subspan"},
    {OpKind::ConstantLoad, constantLoadSyntax,
     "hal.interface.constant.load hal.interface.load.constant"},
    {OpKind::WorkgroupId, workgroupSyntax,
     "hal.interface.workgroup.id flow.dispatch.workgroup.id "
     "stream.dispatch.workgroup.id"},
    {OpKind::WorkgroupCount, workgroupSyntax,
     "hal.interface.workgroup.count flow.dispatch.workgroup.count "
     "stream.dispatch.workgroup.count"},
    {OpKind::WorkgroupSize, workgroupSyntax,
     "hal.interface.workgroup.size flow.dispatch.workgroup.size "
     "stream.dispatch.workgroup.size"},
    {OpKind::WorkloadOrdinal, workloadOrdinalSyntax,
     "flow.dispatch.workload.ordinal "
     "iree_tensor_ext.dispatch.workload.ordinal"},
    {OpKind::TieShape, tieShapeSyntax, "flow.dispatch.tie_shape"},
    {OpKind::AssumeInt, assumeIntSyntax, "util.assume.int"},
    {OpKind::TensorLoad, tensorAccessSyntax,
     "flow.dispatch.tensor.load iree_tensor_ext.dispatch.tensor.load"},
    {OpKind::TensorStore, tensorAccessSyntax,
     "flow.dispatch.tensor.store iree_tensor_ext.dispatch.tensor.store"},
    {OpKind::BufferLoad, bufferAccessSyntax,
     "iree_codegen.load_from_buffer iree_codegen.load_from_memref"},
    {OpKind::BufferStore, bufferAccessSyntax,
     "iree_codegen.store_to_buffer iree_codegen.store_to_memref"},
    {OpKind::Func, funcSyntax, "util.func"},
    {OpKind::Call, callSyntax, "util.call"},
    {OpKind::Return, terminatorSyntax, "util.return"},
    {OpKind::OpaqueConstant, opaqueConstantSyntax,
     "util.unfoldable_constant util.dynamic_shape_constant "
     "flow.tensor.dynamic_constant flow.tensor.constant"},
    {OpKind::Barrier, barrierSyntax,
     "util.optimization_barrier util.do_not_optimize iree_codegen.index_hint"},
    {OpKind::Check, checkSyntax,
     "check: .expect_true .expect_false .expect_all_true .expect_eq "
     ".expect_eq_const .expect_almost_eq .expect_almost_eq_const"},
    {OpKind::Migraphx, migraphxSyntax,
     "migraphx: .abs .add .broadcast .ceil .clip .convert .convolution "
     ".dequantizelinear .div .dot .equal .erf .exp .floor .greater .log .mul "
     ".multibroadcast .neg .pow .quant_convolution .quant_dot .quantizelinear "
     ".recip .reduce_max .reduce_mean .reduce_sum .relu .reshape .rsqrt "
     ".sigmoid .slice .softmax .sqrt .sub .tanh .transpose .where"},
    {OpKind::MigraphxLiteral, migraphxLiteralSyntax, "migraphx.literal"},
    {OpKind::RockTransform, rockTransformSyntax, "rock.transform"},
    {OpKind::RockGemm, rockGemmSyntax, "rock.gemm"},
};

namespace {
struct ForeignOp {
  OpKind kind = OpKind::Described;
  /// It has one of these.
  const OpSyntax *syntax = nullptr;
  const OpFormat *format = nullptr;
  SelfOwningTypeID id;
};

/// What MLIR asks of a registered op. These have no properties and never fold.
class ForeignOpModel final : public OperationName::Impl {
public:
  ForeignOpModel(StringRef name, Dialect &dialect, const ForeignOp &op)
      : Impl(StringAttr::get(dialect.getContext(), name), &dialect, op.id, {}),
        entry(op) {}

  bool hasTrait(TypeID trait) override {
    using enum OpKind;
    auto isAny = [&](std::initializer_list<OpKind> kinds) {
      return llvm::is_contained(kinds, entry.kind);
    };
    bool isIsolated = entry.format && entry.format->isIsolated;
    if (trait == TypeID::get<OpTrait::IsTerminator>())
      return isAny({Yield, Return});
    if (trait == TypeID::get<OpTrait::IsIsolatedFromAbove>())
      return isIsolated || isAny({Executable, Variant, Interface, Export,
                                  DispatchConfig, Func});
    if (trait == TypeID::get<OpTrait::AffineScope>())
      return isIsolated || isAny({Export, DispatchConfig, Func});
    if (trait == TypeID::get<OpTrait::AutomaticAllocationScope>())
      return isAny({Func});
    return (trait == TypeID::get<OpTrait::NoTerminator>() ||
            trait == TypeID::get<OpTrait::SymbolTable>()) &&
           isAny({Executable, Variant, Interface});
  }
  OperationName::ParseAssemblyFn getParseAssemblyFn() override {
    if (entry.syntax)
      return entry.syntax->parse;
    return
        [&format = *entry.format](OpAsmParser &parser, OperationState &state) {
          return format.parse ? format.parse(parser, state)
                              : parseByFormat(parser, state, format.syntax);
        };
  }
  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) override {
    if (entry.format)
      return printer.printGenericOp(op);
    printer << op->getName().getStringRef();
    entry.syntax->print(printer, op);
  }
  LogicalResult verifyInvariants(Operation *op) override {
    // A described op is checked when it is converted.
    if (op->getNumSuccessors() == 0 &&
        (entry.format || entry.syntax->isWellFormed(op)))
      return success();
    return op->emitOpError("lacks an operand, result or attribute, or has one "
                           "of the wrong type");
  }
  LogicalResult verifyRegionInvariants(Operation *) override {
    return success();
  }

  LogicalResult foldHook(Operation *, ArrayRef<Attribute>,
                         SmallVectorImpl<OpFoldResult> &) override {
    return failure();
  }
  void getCanonicalizationPatterns(RewritePatternSet &,
                                   MLIRContext *) override {}
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override {}
  std::optional<Attribute> getInherentAttr(Operation *, StringRef) override {
    return std::nullopt;
  }
  void setInherentAttr(Operation *, StringAttr, Attribute) override {}
  void populateInherentAttrs(Operation *, NamedAttrList &) override {}
  LogicalResult
  verifyInherentAttrs(OperationName, NamedAttrList &,
                      function_ref<InFlightDiagnostic()>) override {
    return success();
  }
  int getOpPropertyByteSize() override { return 0; }
  void initProperties(OperationName, OpaqueProperties,
                      OpaqueProperties) override {}
  void deleteProperties(OpaqueProperties) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  LogicalResult
  setPropertiesFromAttr(OperationName, OpaqueProperties, Attribute,
                        function_ref<InFlightDiagnostic()> emitError) override {
    return emitError() << "write these as plain attributes";
  }
  Attribute getPropertiesAsAttr(Operation *) override { return {}; }
  void copyProperties(OpaqueProperties, OpaqueProperties) override {}
  bool compareProperties(OpaqueProperties, OpaqueProperties) override {
    return true;
  }
  llvm::hash_code hashProperties(OpaqueProperties) override { return {}; }

private:
  const ForeignOp &entry;
};
} // namespace

static const llvm::StringMap<ForeignOp> &getForeignOps() {
  static const llvm::StringMap<ForeignOp> ops = [] {
    llvm::StringMap<ForeignOp> table;
    for (const OpFamily &family : opFamilies) {
      StringRef prefix;
      for (StringRef word : llvm::split(family.names, ' ')) {
        if (word.consume_back(":")) {
          prefix = word;
          continue;
        }
        ForeignOp &op = table[(prefix + word).str()];
        op.kind = family.kind;
        op.syntax = &family.syntax;
      }
    }
    for (const OpFormat &format : getIreeOpFormats())
      for (StringRef name : llvm::split(format.names, ' '))
        table[name].format = &format;
    return table;
  }();
  return ops;
}

void cg::registerForeignOps(Dialect &dialect) {
  for (const auto &[name, op] : getForeignOps())
    if (name.split('.').first == dialect.getNamespace())
      RegisteredOperationName::insert(
          std::make_unique<ForeignOpModel>(name, dialect, op), {});
}

OpKind cg::getOpKind(Operation *op) {
  auto found = getForeignOps().find(op->getName().getStringRef());
  return op->isRegistered() && found != getForeignOps().end()
             ? found->second.kind
             : OpKind::None;
}

SmallVector<Operation *> cg::findOps(Operation *root, ArrayRef<OpKind> kinds) {
  SmallVector<Operation *> found;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::is_contained(kinds, getOpKind(op)))
      found.push_back(op);
  });
  return found;
}

std::optional<int64_t> cg::getIntegerAttr(Operation *op, StringRef name) {
  auto attr = op->getAttrOfType<IntegerAttr>(name);
  return attr ? attr.getValue().trySExtValue() : std::nullopt;
}

std::optional<SmallVector<int64_t>> cg::getIntegerList(Attribute attr) {
  if (auto array = dyn_cast_if_present<DenseI64ArrayAttr>(attr))
    return llvm::to_vector(array.asArrayRef());
  if (auto array = dyn_cast_if_present<DenseI32ArrayAttr>(attr))
    return llvm::to_vector_of<int64_t>(array.asArrayRef());
  if (auto array = dyn_cast_if_present<DenseI8ArrayAttr>(attr))
    return llvm::to_vector_of<int64_t>(array.asArrayRef());
  SmallVector<int64_t> list;
  if (auto dense = dyn_cast_if_present<DenseIntElementsAttr>(attr)) {
    for (const APInt &value : dense)
      list.push_back(value.getSExtValue());
    return list;
  }
  auto array = dyn_cast_if_present<ArrayAttr>(attr);
  if (!array || !llvm::all_of(array, llvm::IsaPred<IntegerAttr>))
    return std::nullopt;
  for (auto value : array.getAsRange<IntegerAttr>())
    list.push_back(value.getValue().getSExtValue());
  return list;
}

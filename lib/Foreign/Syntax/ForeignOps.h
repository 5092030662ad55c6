// The ops of IREE and rocMLIR that can be read.
//
// IREE has spelled most of its ops in several ways, and only one pass ever
// looks at them. So an op is a row in a table, with a name and a kind, and all
// ops of a kind share a parser, a printer and a verifier. Operands and
// attributes are those of the original ops, so that their generic form reads
// too.

#ifndef CG_FOREIGN_SYNTAX_FOREIGNOPS_H
#define CG_FOREIGN_SYNTAX_FOREIGNOPS_H

#include "mlir/IR/OpImplementation.h"

namespace cg {

enum class OpKind {
  None,
  // Containers.
  Executable,
  Variant,
  Export,
  DispatchConfig,
  Interface,
  InterfaceBinding,
  Yield,
  CountPlaceholder,
  // The dispatch ABI.
  Subspan,
  StreamSubspan,
  ConstantLoad,
  WorkgroupId,
  WorkgroupCount,
  WorkgroupSize,
  WorkloadOrdinal,
  TieShape,
  AssumeInt,
  TensorLoad,
  TensorStore,
  BufferLoad,
  BufferStore,
  // Functions and tests.
  Func,
  Call,
  Return,
  OpaqueConstant,
  Barrier,
  Check,
  // Those that have an `OpFormat`.
  Described,
  // rocMLIR.
  Migraphx,
  MigraphxLiteral,
  RockTransform,
  RockGemm,
};

OpKind getOpKind(mlir::Operation *op);

/// The ops of one of these kinds under `root`, outer ones first.
llvm::SmallVector<mlir::Operation *> findOps(mlir::Operation *root,
                                             llvm::ArrayRef<OpKind> kinds);

/// Registers the ops in the table whose names belong to `dialect`.
void registerForeignOps(mlir::Dialect &dialect);

struct OpSyntax {
  mlir::ParseResult (*parse)(mlir::OpAsmParser &, mlir::OperationState &);
  void (*print)(mlir::OpAsmPrinter &, mlir::Operation *);
  /// Whether the op has the operands, results, regions and attributes that the
  /// printer and the passes count on.
  bool (*isWellFormed)(mlir::Operation *);
};

extern const OpSyntax containerSyntax, exportSyntax, dispatchConfigSyntax,
    interfaceBindingSyntax, terminatorSyntax, countPlaceholderSyntax,
    subspanSyntax, streamSubspanSyntax, constantLoadSyntax, workgroupSyntax,
    workloadOrdinalSyntax, tieShapeSyntax, assumeIntSyntax, tensorAccessSyntax,
    bufferAccessSyntax, funcSyntax, callSyntax, opaqueConstantSyntax,
    barrierSyntax, checkSyntax, migraphxSyntax, migraphxLiteralSyntax,
    rockTransformSyntax, rockGemmSyntax;

/// On a `migraphx.convert`; it is written as the keyword `zero_extend` too.
constexpr llvm::StringLiteral zeroExtendAttrName = "zeroExtend";

/// The operands of a `Subspan` or `StreamSubspan`. `offset` may be null.
struct SubspanOperands {
  explicit SubspanOperands(mlir::Operation *op);
  mlir::Value offset;
  mlir::ValueRange sizes;
};

/// The operands of a `TensorLoad` or `TensorStore`.
struct TensorAccess {
  explicit TensorAccess(mlir::Operation *op);
  /// What is loaded or stored.
  mlir::Value tensor;
  mlir::Value binding;
  mlir::ValueRange bindingSizes;
  llvm::SmallVector<mlir::OpFoldResult> offsets, sizes, strides;
};

/// An integer attribute of any type.
std::optional<int64_t> getIntegerAttr(mlir::Operation *op,
                                      llvm::StringRef name);

/// A list of integers in any of its spellings; nothing for another attribute.
std::optional<llvm::SmallVector<int64_t>> getIntegerList(mlir::Attribute attr);

} // namespace cg

#endif // CG_FOREIGN_SYNTAX_FOREIGNOPS_H

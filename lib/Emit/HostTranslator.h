// Translates an entry function to the host program of a bundle.

#ifndef CG_LIB_EMIT_HOSTTRANSLATOR_H
#define CG_LIB_EMIT_HOSTTRANSLATOR_H

#include "Dialect/CgDialect.h"
#include "Dialect/Hopper.h"
#include "Launches.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace cg {

/// Serves one function.
class HostTranslator {
public:
  HostTranslator(const KernelTable &kernels,
                 mlir::SymbolTableCollection &symbols)
      : kernels(kernels), symbols(symbols) {}

  /// Calls are inlined, loops unrolled and branches turned into conditions.
  /// Reports an error at any op that the host cannot run.
  mlir::FailureOr<HostProgram> translateEntry(mlir::func::FuncOp function);

private:
  using Values = llvm::SmallVector<HostValue>;

  mlir::FailureOr<HostValue> getArgument(mlir::BlockArgument argument) const;
  /// Returns the operands of the region's terminator.
  mlir::FailureOr<Values> translateRegion(mlir::Region &region,
                                          llvm::ArrayRef<HostValue> arguments);
  mlir::LogicalResult translate(mlir::Operation *op);
  mlir::LogicalResult translatePure(mlir::Operation *op);
  mlir::LogicalResult visit(mlir::func::CallOp call);
  mlir::LogicalResult visit(mlir::scf::ForOp loop);
  mlir::LogicalResult visit(mlir::scf::IfOp branch);
  mlir::LogicalResult visit(mlir::cf::AssertOp assertion);
  mlir::LogicalResult visit(mlir::gpu::LaunchFuncOp launch);
  mlir::LogicalResult visit(CheckOp check);
  mlir::LogicalResult visit(hopper::TensorMapOp map);
  mlir::LogicalResult visit(mlir::nvgpu::TmaCreateDescriptorOp create);
  /// Defines `map` as a new buffer for a tensor map, and gives its number.
  int64_t allocateTensorMap(mlir::Value map);

  // Functions without a body, in HostPrints.cpp.
  mlir::LogicalResult translateLibraryCall(mlir::func::CallOp call);
  mlir::LogicalResult translatePrintLog(mlir::func::CallOp call);

  // Buffers and the ops on them, in HostMemory.cpp.
  mlir::LogicalResult translateAlloc(mlir::Operation *op,
                                     mlir::ValueRange dynamicSizes);
  mlir::LogicalResult translateCopy(mlir::Operation *op, mlir::Value source,
                                    mlir::Value target);
  mlir::LogicalResult visit(mlir::memref::GetGlobalOp getGlobal);
  mlir::LogicalResult visit(mlir::memref::DimOp dim);
  mlir::LogicalResult visit(mlir::memref::ExtractStridedMetadataOp metadata);
  mlir::LogicalResult visit(mlir::memref::LoadOp load);
  mlir::LogicalResult visit(mlir::memref::StoreOp store);
  mlir::FailureOr<BufferView>
  makeView(mlir::Type type, mlir::ValueRange dynamicSizes, mlir::Location loc);
  /// `value` in memory; a scalar is stored to a new buffer.
  mlir::FailureOr<BufferView> toView(const HostValue &value, mlir::Type type,
                                     mlir::Location loc);
  BufferView getElementView(mlir::Value memref, mlir::ValueRange indices) const;

  static mlir::InFlightDiagnostic refuseOnHost(mlir::Operation *op);
  const Expr &getScalar(mlir::Value value) const {
    return std::get<Expr>(values.at(value));
  }
  const BufferView &getView(mlir::Value value) const {
    return std::get<BufferView>(values.at(value));
  }
  Values getAll(mlir::ValueRange range) const {
    return llvm::map_to_vector(range,
                               [&](mlir::Value v) { return values.at(v); });
  }
  mlir::LogicalResult define(mlir::ValueRange results,
                             llvm::ArrayRef<HostValue> definitions) {
    for (auto [result, definition] : llvm::zip(results, definitions))
      values[result] = definition;
    return mlir::success();
  }
  mlir::LogicalResult define(mlir::Value result, HostValue definition) {
    values[result] = std::move(definition);
    return mlir::success();
  }
  mlir::LogicalResult append(command::Action action) {
    program.commands.push_back({std::move(action), condition});
    return mlir::success();
  }

  const KernelTable &kernels;
  mlir::SymbolTableCollection &symbols;
  HostProgram program;
  llvm::DenseMap<mlir::Value, HostValue> values;
  llvm::DenseMap<mlir::Operation *, BufferView> globals;
  llvm::SmallPtrSet<mlir::Operation *, 4> activeCallees;
  /// Under which the op at hand runs.
  Expr condition = 1;
  /// The next number for a buffer or a variable.
  int64_t nextNumber = 0;
};

} // namespace cg

#endif // CG_LIB_EMIT_HOSTTRANSLATOR_H

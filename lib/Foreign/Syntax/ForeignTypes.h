// The types and attributes of IREE and rocMLIR whose contents matter. All other
// attributes of these dialects are kept as `OpaqueAttr`.

#ifndef CG_FOREIGN_SYNTAX_FOREIGNTYPES_H
#define CG_FOREIGN_SYNTAX_FOREIGNTYPES_H

#include "Dialect/CgDialect.h"
#include "mlir/Dialect/SCF/IR/DeviceMappingInterface.h"
#include "mlir/IR/DialectImplementation.h"

namespace cg {

/// Holds the parameters of a type or attribute. Each owns its data.
template <typename BaseStorage, typename... Parameters>
struct TupleStorage : BaseStorage {
  using KeyTy = std::tuple<Parameters...>;

  explicit TupleStorage(KeyTy key) : key(std::move(key)) {}
  bool operator==(const KeyTy &other) const { return key == other; }
  static llvm::hash_code hashKey(const KeyTy &key) {
    return llvm::hash_value(key);
  }
  KeyTy getAsKey() const { return key; }
  static TupleStorage *
  construct(mlir::StorageUniquer::StorageAllocator &allocator,
            const KeyTy &key) {
    return new (allocator.allocate<TupleStorage>()) TupleStorage(key);
  }

  KeyTy key;
};

struct DispatchTensor {
  Access access;
  mlir::RankedTensorType type;

  /// From `<` on.
  static std::optional<DispatchTensor> parse(mlir::AsmParser &parser);
  void print(mlir::AsmPrinter &printer) const;
};

/// `!P.dispatch.tensor<readonly:tensor<4xf32>>`, which two dialects have had.
template <bool InFlow>
struct DispatchTensorType
    : mlir::Type::TypeBase<
          DispatchTensorType<InFlow>, mlir::Type,
          TupleStorage<mlir::TypeStorage, Access, mlir::RankedTensorType>> {
  using DispatchTensorType::Base::Base;
  static constexpr llvm::StringLiteral name =
      InFlow ? llvm::StringLiteral("flow.dispatch.tensor")
             : llvm::StringLiteral("iree_tensor_ext.dispatch.tensor");

  DispatchTensor getValue() const {
    return std::make_from_tuple<DispatchTensor>(this->getImpl()->key);
  }

  static mlir::Type parse(mlir::AsmParser &parser) {
    std::optional<DispatchTensor> parts = DispatchTensor::parse(parser);
    if (!parts)
      return {};
    return DispatchTensorType::get(parser.getContext(), parts->access,
                                   parts->type);
  }
  void print(mlir::AsmPrinter &printer) const { getValue().print(printer); }
};
using FlowTensorType = DispatchTensorType<true>;
using TensorExtType = DispatchTensorType<false>;

/// The parts of either dispatch tensor type.
std::optional<DispatchTensor> getDispatchTensor(mlir::Type type);

/// Whether `type` is `!stream.binding`.
bool isStreamBinding(mlir::Type type);

/// `!migraphx.shaped<2x3xf16, 1x2>`.
struct MigraphxType
    : mlir::Type::TypeBase<
          MigraphxType, mlir::Type,
          TupleStorage<mlir::TypeStorage, mlir::RankedTensorType,
                       mlir::DenseI64ArrayAttr>> {
  using Base::Base;
  static constexpr llvm::StringLiteral name = "migraphx.shaped";

  mlir::RankedTensorType getLogicalType() const {
    return std::get<0>(getImpl()->key);
  }
  llvm::ArrayRef<int64_t> getStrides() const {
    return std::get<1>(getImpl()->key);
  }

  /// From `<` on.
  static mlir::Type parse(mlir::AsmParser &parser);
  void print(mlir::AsmPrinter &printer) const;
};

/// `#hal.descriptor_type<storage_buffer>`, which serves as a memory space.
struct DescriptorTypeAttr
    : mlir::Attribute::AttrBase<
          DescriptorTypeAttr, mlir::Attribute,
          TupleStorage<mlir::AttributeStorage, mlir::StringAttr>> {
  using Base::Base;
  static constexpr llvm::StringLiteral name = "hal.descriptor_type";

  static mlir::Attribute parse(mlir::AsmParser &parser);
  void print(mlir::AsmPrinter &printer) const;
};

/// `#iree_codegen.workgroup_mapping<x>`. x is 0, y 1, z 2, and `z:1` is 3.
struct WorkgroupMappingAttr
    : mlir::Attribute::AttrBase<WorkgroupMappingAttr, mlir::Attribute,
                                TupleStorage<mlir::AttributeStorage, int64_t>,
                                mlir::DeviceMappingAttrInterface::Trait> {
  using Base::Base;
  static constexpr llvm::StringLiteral name = "iree_codegen.workgroup_mapping";

  int64_t getMappingId() const { return std::get<0>(getImpl()->key); }
  int64_t getRelativeIndex() const { return getMappingId(); }
  bool isLinearMapping() const { return false; }

  static mlir::Attribute parse(mlir::AsmParser &parser);
  void print(mlir::AsmPrinter &printer) const;
};

/// One entry of a transform map's `by` list.
struct TransformStep {
  std::string kind;
  llvm::SmallVector<int64_t> parameters;
  llvm::SmallVector<std::string> viewNames, sourceNames;
  llvm::SmallVector<int64_t> viewDims, sourceDims;

  bool operator==(const TransformStep &) const = default;
};

/// The contents of a `#rock.transform_map`.
struct TransformMap {
  /// From the indices of the view to those of its source.
  mlir::AffineMap map;
  llvm::SmallVector<TransformStep, 2> steps;
  llvm::SmallVector<int64_t> viewShape, sourceShape;

  bool operator==(const TransformMap &) const = default;
  // NOLINTNEXTLINE(readability-identifier-naming): LLVM's name.
  friend llvm::hash_code hash_value(const TransformMap &transform) {
    return mlir::hash_value(transform.map);
  }
};

struct TransformMapAttr
    : mlir::Attribute::AttrBase<
          TransformMapAttr, mlir::Attribute,
          TupleStorage<mlir::AttributeStorage, TransformMap>> {
  using Base::Base;
  static constexpr llvm::StringLiteral name = "rock.transform_map";

  const TransformMap &getValue() const { return std::get<0>(getImpl()->key); }

  static mlir::Attribute parse(mlir::AsmParser &parser);
  void print(mlir::AsmPrinter &printer) const;
};

} // namespace cg

#endif // CG_FOREIGN_SYNTAX_FOREIGNTYPES_H

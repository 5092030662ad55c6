// Where values of the higher dialects meet those that stand for them in SPIR-V.
// Upstream's conversions may give a scalar another width, and keep its value.

#include "Interpreter/Core/Aggregates.h"
#include "Interpreter/Lowered/Pointers.h"
#include "Interpreter/Ops/Elementwise.h"
#include "SpirvOps.h"
#include "Support/Walk.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"

using namespace mlir;

namespace cg::interp {

/// The scalars in a value of `type` and their number, if they are all alike.
static std::optional<std::pair<ScalarType, int64_t>> findScalars(Type type) {
  if (auto array = dyn_cast<spirv::ArrayType>(type)) {
    auto each = findScalars(array.getElementType());
    if (each)
      each->second *= array.getNumElements();
    return each;
  }
  if (auto matrix = dyn_cast<gpu::MMAMatrixType>(type))
    return {{ScalarType::of(type), getSaturatedProduct(matrix.getShape())}};
  if (type.isIntOrIndexOrFloat())
    return {{ScalarType::of(type), 1}};
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped || isa<BaseMemRefType>(type) || !shaped.hasStaticShape() ||
      !shaped.getElementType().isIntOrIndexOrFloat())
    return std::nullopt;
  return {{ScalarType::of(type), shaped.getNumElements()}};
}

/// Whether the types have as many scalars, of the same kind.
static bool haveLikeScalars(Type a, Type b) {
  auto first = findScalars(a), second = findScalars(b);
  return first && second && first->second == second->second &&
         first->first.isFloat() == second->first.isFloat();
}

/// An integer is extended as a load of it is, with its sign.
static void emitScalarConversion(Decoder &d, Type fromType, Reg source,
                                 Type toType, Reg result) {
  ScalarType from = findScalars(fromType)->first;
  ScalarType to = findScalars(toType)->first;
  if (from.getWidth() == to.getWidth() &&
      from.getNarrowFloat() == to.getNarrowFloat())
    return d.emitCopy(source, result);
  d.emit([=, isSigned = from.getWidth() > 1 &&
                        !getElementTypeOrSelf(fromType).isUnsignedInteger()](
             Thread &t) {
    for (auto [value, converted] : llvm::zip(t[source], t[result]))
      converted = convert(t.machine, from, to, isSigned, value);
  });
}

std::optional<Reg> emitAsSpirv(Decoder &d, Value value, Type type) {
  if (isa<LLVM::LLVMPointerType>(value.getType()) &&
      isa<spirv::PointerType>(type))
    return d.reg(value);
  if (isa<MemRefType>(value.getType()) && isa<spirv::PointerType>(type)) {
    Reg pointer = d.temporary();
    d.emit([=, view = d.view(value)](Thread &t) {
      t.scalar(pointer) = {};
      return takeAddress(t, t[view], t.scalar(pointer).bits);
    });
    return pointer;
  }
  if (isView(type) || !isSupported(type) ||
      !haveLikeScalars(value.getType(), type))
    return std::nullopt;
  Reg result = d.temporary(isView(value.getType()) ? *countSlots(type)
                                                   : d.reg(value).count);
  Reg source = isView(value.getType()) ? result : d.reg(value);
  if (isView(value.getType()))
    d.emit([=, tensor = d.view(value)](Thread &t) {
      Slot *next = t[source].begin();
      return loadAll(t, t[tensor], [&](MutableArrayRef<Slot> chunk) {
        next = llvm::copy(chunk, next);
      });
    });
  emitScalarConversion(d, value.getType(), source, type, result);
  return result;
}

static bool emitPointerAsMemRef(Decoder &d, Value pointer, Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || !type.hasStaticShape() || !type.getLayout().isIdentity())
    return false;
  d.emit([address = d.reg(pointer), result = d.view(memref),
          shape = type.getShape(),
          element = ElementLayout::of(type)](Thread &t) {
    View &view = t[result] = View();
    if (!resolve(t, t.scalar(address), element.log2Bits, view, view.base))
      return false;
    view.element = element;
    view.setDenseShape(shape);
    return true;
  });
  return true;
}

static void emitArrayAsTensor(Decoder &d, Value array, Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  Reg elements = d.temporary(d.reg(array).count);
  emitScalarConversion(d, array.getType(), d.reg(array), type, elements);
  d.emit([=, result = d.view(tensor), shape = type.getShape(),
          element = ElementLayout::of(type)](Thread &t) {
    return allocate(t, t[result], element, shape, Storage::Tensor) &&
           store(t, t[result], 0, t[elements]);
  });
}

bool emitSpirvCast(Decoder &d, Operation *op) {
  // Elsewhere it is not known what a cast to another width means.
  if (op->getNumOperands() != 1 || op->getNumResults() != 1 ||
      !anyOp(SymbolTable::getNearestSymbolTable(op), [](Operation *other) {
        return other->getName().getDialectNamespace() == "spirv";
      }))
    return false;
  Value from = op->getOperand(0), to = op->getResult(0);
  if (isa<spirv::PointerType>(from.getType()))
    return emitPointerAsMemRef(d, from, to);
  if (isView(to.getType()) && !isView(from.getType()) &&
      haveLikeScalars(from.getType(), to.getType())) {
    emitArrayAsTensor(d, from, to);
    return true;
  }
  std::optional<Reg> result = emitAsSpirv(d, from, to.getType());
  if (result)
    d.alias(to, *result);
  return result.has_value();
}

} // namespace cg::interp

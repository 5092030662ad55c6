// The part of the decoder that gives values their registers and moves them.

#include "Aggregates.h"
#include "Decoder.h"
#include "Liveness.h"
#include "WideIntegers.h"
#include "mlir/Dialect/Async/IR/AsyncTypes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace cg::interp {

/// Asynchronous code runs at once, so a future is its value.
static Type getHeldType(Type type) {
  auto future = dyn_cast<async::ValueType>(type);
  return future ? future.getValueType() : type;
}

bool isView(Type type) {
  return isa<BaseMemRefType, TensorType>(getHeldType(type));
}

bool isSupported(Type type) {
  type = getHeldType(type);
  if (isa<async::TokenType, gpu::AsyncTokenType, LLVM::LLVMTokenType,
          LLVM::LLVMVoidType, nvgpu::DeviceAsyncTokenType,
          nvgpu::MBarrierGroupType, nvgpu::MBarrierTokenType,
          nvgpu::TensorMapDescriptorType, nvgpu::WarpgroupMatrixDescriptorType>(
          type))
    return true;
  if (auto sums = dyn_cast<nvgpu::WarpgroupAccumulatorType>(type))
    return isSupported(sums.getFragmented());
  if (isAggregate(type))
    return countSlots(type).has_value();
  if (auto tensor = dyn_cast<RankedTensorType>(type);
      tensor && tensor.getEncoding())
    return false;
  if (auto memref = dyn_cast<MemRefType>(type); memref && !memref.isStrided())
    return false;
  Type element = isView(type) ? cast<ShapedType>(type).getElementType() : type;
  auto vector = dyn_cast<VectorType>(element);
  if (isView(element) || (vector && vector.isScalable()))
    return false;
  return ScalarType::find(type).has_value();
}

Reg Decoder::temporary(uint32_t count) {
  Reg reg{function.slotCount, count};
  // A frame that saturates the count is beyond any budget.
  function.slotCount = llvm::SaturatingAdd(function.slotCount, count);
  return reg;
}

Reg Decoder::reg(Value value) {
  auto [entry, isNew] = valueRegs.try_emplace(value);
  if (!isNew)
    return entry->second;
  int64_t count = 1;
  if (auto shared = dyn_cast<spirv::CooperativeMatrixType>(value.getType()))
    count = llvm::divideCeil(getSaturatedProduct(shared.getShape()),
                             machine.subgroupSize);
  else if (auto vector = dyn_cast<VectorType>(getHeldType(value.getType())))
    count = getSaturatedProduct(vector.getShape());
  else if (auto matrix = dyn_cast<gpu::MMAMatrixType>(value.getType()))
    count = llvm::divideCeil(getSaturatedProduct(matrix.getShape()),
                             machine.subgroupSize);
  else if (auto sums =
               dyn_cast<nvgpu::WarpgroupAccumulatorType>(value.getType()))
    count =
        llvm::divideCeil(getSaturatedProduct(sums.getFragmented().getShape()),
                         4 * machine.subgroupSize);
  else if (isAggregate(getHeldType(value.getType())))
    count = countSlots(getHeldType(value.getType())).value_or(1);
  count = getSaturatedProduct({count, countSlotsPerElement(value.getType())});
  return entry->second = temporary(std::min<int64_t>(count, UINT32_MAX));
}

Regs Decoder::regs(ValueRange values) {
  Regs result;
  for (Value value : values)
    result.push_back(reg(value));
  return result;
}

Reg Decoder::constants(ArrayRef<Slot> slots) {
  Reg reg = temporary(slots.size());
  for (auto [offset, slot] : llvm::enumerate(slots))
    if (slot.bits || slot.taint)
      function.constants.emplace_back(reg.first + offset, slot);
  return reg;
}

Reg Decoder::constant(int64_t value) {
  auto [entry, isNew] = constantRegs.try_emplace(value);
  if (isNew)
    entry->second = constants(Slot{static_cast<uint64_t>(value)});
  return entry->second;
}

Reg Decoder::index(OpFoldResult value) {
  if (auto dynamic = dyn_cast<Value>(value))
    return reg(dynamic);
  return constant(*getConstantIntValue(value));
}

Regs Decoder::indices(ArrayRef<OpFoldResult> values) {
  Regs result;
  for (OpFoldResult value : values)
    result.push_back(index(value));
  return result;
}

Regs Decoder::sizes(ArrayRef<int64_t> shape, ValueRange dynamicSizes) {
  CG_ASSERT(size_t(llvm::count_if(shape, ShapedType::isDynamic)) ==
            dynamicSizes.size());
  Regs result;
  auto dynamic = dynamicSizes.begin();
  for (int64_t size : shape)
    result.push_back(ShapedType::isDynamic(size) ? reg(*dynamic++)
                                                 : constant(size));
  return result;
}

ViewReg Decoder::view(Value value) {
  auto [entry, isNew] = valueViews.try_emplace(value, function.viewCount);
  function.viewCount += isNew;
  return {entry->second};
}

ViewReg Decoder::consume(Value value) {
  return {view(value).number,
          isa<TensorType>(value.getType()) && isLastUse(value, currentOp)};
}

Places Decoder::places(ValueRange values) {
  Places result;
  for (Value value : values)
    result.push_back(isView(value.getType()) ? Place{{}, view(value)}
                                             : Place{reg(value), {}});
  return result;
}

Places Decoder::consumeAll(ValueRange values) {
  Places result = places(values);
  for (auto [place, value] : llvm::zip(result, values))
    if (place.view)
      place.view = consume(value);
  return result;
}

void Decoder::alias(Value value, Reg reg) {
  // A block that is decoded earlier than it runs may have asked for `value`.
  auto [entry, isNew] = valueRegs.try_emplace(value, reg);
  if (!isNew)
    emitCopy(reg, entry->second);
}

void Decoder::emitCopy(Reg from, Reg to) {
  CG_ASSERT(from.count <= to.count && "a copy stays within its register");
  if (from.first == to.first)
    return;
  // One wide load would have to wait for the two narrow stores before it.
  if (from.count == 1 && !machine.options.shadowing)
    return emit([=](Thread &t) {
      t.scalar(to).bits = t.scalar(from).bits;
      t.scalar(to).taint = t.scalar(from).taint;
    });
  emit([=](Thread &t) { llvm::copy(t[from], t[to].begin()); });
}

void Decoder::emitMove(const Place &from, const Place &to) {
  CG_ASSERT(!from.view == !to.view && "a view moves only to a view");
  if (!from.view)
    return emitCopy(from.reg, to.reg);
  if (from.view->number != to.view->number)
    emit(
        [from = *from.view, to = *to.view](Thread &t) { t.pass(from, t[to]); });
}

void Decoder::emitResults(ValueRange from, ValueRange results) {
  CG_ASSERT(from.size() == results.size());
  for (auto [source, result] : llvm::zip(from, results)) {
    if (isView(source.getType()))
      emitMove({{}, ViewReg{view(source).number, true}}, {{}, view(result)});
    else
      alias(result, reg(source));
  }
}

static bool overlap(const Place &a, const Place &b) {
  if (a.view || b.view)
    return a.view && b.view && a.view->number == b.view->number;
  return a.reg.first < b.reg.first + b.reg.count &&
         b.reg.first < a.reg.first + a.reg.count;
}

void Decoder::emitMoves(ValueRange from, ValueRange to) {
  CG_ASSERT(from.size() == to.size());
  Places sources = consumeAll(from);
  Places destinations = places(to);
  for (auto [i, source] : llvm::enumerate(sources)) {
    if (llvm::none_of(ArrayRef(destinations).take_front(i),
                      [&](const Place &to) { return overlap(source, to); }))
      continue;
    Place saved = source.view ? Place{{}, ViewReg{function.viewCount++, true}}
                              : Place{temporary(source.reg.count), {}};
    emitMove(source, saved);
    source = saved;
  }
  for (auto [source, destination] : llvm::zip(sources, destinations))
    emitMove(source, destination);
}

} // namespace cg::interp

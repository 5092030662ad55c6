// The C library, and the runtimes that upstream's conversions call. As in the
// gpu dialect, host and device share one memory, and a stream or a task runs
// at once.

#include "Descriptors.h"
#include "Interpreter/Nvidia/TensorMaps.h"
#include "Interpreter/Ops/Print.h"
#include "LibraryCalls.h"
#include "Pointers.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"

using namespace mlir;

namespace cg::interp {
namespace {

/// The operands of a call, and then its result.
using CallSlots = MutableArrayRef<Slot>;

struct RuntimeFunction {
  /// As `spellCallTypes` gives them.
  StringRef types;
  bool (*run)(Thread &, CallSlots);
};

} // namespace

static bool allocateBytes(Thread &t, const Slot &bytes, Slot &pointer) {
  View view;
  return t.requireDefined(bytes, "as a size") &&
         allocate(t, view, ElementLayout(), static_cast<int64_t>(bytes.bits),
                  Storage::Heap) &&
         takeAddress(t, view, pointer.bits);
}

static bool callMalloc(Thread &t, CallSlots slots) {
  return allocateBytes(t, slots.front(), slots.back());
}

static bool callAlignedAlloc(Thread &t, CallSlots slots) {
  return allocateBytes(t, slots[1], slots.back());
}

static bool callCalloc(Thread &t, CallSlots slots) {
  Slot bytes{llvm::SaturatingMultiply(slots[0].bits, slots[1].bits),
             std::max(slots[0].taint, slots[1].taint)};
  return allocateBytes(t, bytes, slots.back()) &&
         setBytes(t, slots.back(), {}, bytes);
}

static bool callFree(Thread &t, CallSlots slots) {
  const Slot &pointer = slots.front();
  if (!pointer.bits && !pointer.taint)
    return true;
  View view;
  int64_t position = 0;
  if (!resolveGranules(t, pointer, view, position))
    return false;
  if (position && view.buffer->storage == Storage::Heap)
    return t.fail(FailureKind::InvalidOperation,
                  "the freed pointer is not the start of its buffer",
                  {describeOrigin(*view.buffer)});
  return deallocate(t, view);
}

static bool callMemcpy(Thread &t, CallSlots slots) {
  return moveBytes(t, slots[0], slots[1], slots[2]);
}

template <unsigned Width>
static bool callMemset(Thread &t, CallSlots slots) {
  if (!t.requireDefined(slots[2], "as a size"))
    return false;
  ScalarType type = getIntegerType(t, Width);
  for (uint64_t i = 0; i < slots[2].bits; ++i)
    if (!storeTo(t, addBytes(slots[0], i * Width / 8), type, slots[1]) ||
        !t.spend(1))
      return false;
  return true;
}

/// Takes the bytes of an element, and pointers to two unranked descriptors.
static bool callMemrefCopy(Thread &t, CallSlots slots) {
  uint64_t bytes = slots[0].bits;
  if (slots[0].taint || bytes > 8 || !llvm::isPowerOf2_64(bytes))
    return t.fail(FailureKind::Unsupported,
                  "'memrefCopy' of elements that are no scalars");
  std::array<View, 2> views;
  for (auto [pointer, view] : llvm::zip(slots.drop_front(), views)) {
    std::array<Slot, 2> unranked;
    if (!loadFrom(t, pointer, getIntegerType(t, 64), unranked) ||
        !loadDescriptor(t, unranked[0], unranked[1], {llvm::Log2_64(bytes * 8)},
                        view))
      return false;
  }
  return copy(t, views[0], views[1]);
}

static bool callPrintString(Thread &t, CallSlots slots) {
  std::string text;
  return readString(t, slots[0], text) && print(t, text);
}

static bool callPuts(Thread &t, CallSlots slots) {
  return callPrintString(t, slots) && print(t, "\n");
}

/// Takes the bits of a float of 16.
template <typename Float>
static bool callPrintHalf(Thread &t, CallSlots slots) {
  auto type = ScalarType::of(Float::get(t.pc->op->getContext()));
  slots[0].bits = type.wrap(slots[0].bits);
  return printNumber(t, slots[0], type, Conversion::get("%g"));
}

static bool callAbort(Thread &t, CallSlots) {
  return t.fail(FailureKind::Assertion, "the program aborts");
}

static bool callAssertFail(Thread &t, CallSlots slots) {
  std::string message;
  return readString(t, slots[0], message) &&
         t.fail(FailureKind::Assertion, message);
}

static bool doNothing(Thread &, CallSlots) { return true; }

static bool giveArgument(Thread &, CallSlots slots) {
  slots.back() = slots.front();
  return true;
}

static bool callFailedTask(Thread &t, CallSlots) {
  return t.fail(FailureKind::Assertion, "an asynchronous task fails");
}

static const llvm::StringMap<RuntimeFunction> &getRuntimeFunctions() {
  static const llvm::StringMap<RuntimeFunction> functions = {
      {"__assertfail", {"ppipi:", callAssertFail}},
      {"abort", {":", callAbort}},
      {"aligned_alloc", {"ii:p", callAlignedAlloc}},
      {"calloc", {"ii:p", callCalloc}},
      {"free", {"p:", callFree}},
      {"malloc", {"i:p", callMalloc}},
      {"memrefCopy", {"ipp:", callMemrefCopy}},
      {"mgpuEventCreate", {":p", doNothing}},
      {"mgpuEventDestroy", {"p:", doNothing}},
      {"mgpuEventRecord", {"pp:", doNothing}},
      {"mgpuEventSynchronize", {"p:", doNothing}},
      {"mgpuMemAlloc", {"ipi:p", callMalloc}},
      {"mgpuMemFree", {"pp:", callFree}},
      {"mgpuMemHostRegister", {"pi:", doNothing}},
      {"mgpuMemHostUnregister", {"p:", doNothing}},
      {"mgpuMemHostRegisterMemRef", {"ipi:", doNothing}},
      {"mgpuMemHostUnregisterMemRef", {"ipi:", doNothing}},
      {"mgpuMemcpy", {"ppip:", callMemcpy}},
      {"mgpuMemset16", {"piip:", callMemset<16>}},
      {"mgpuMemset32", {"piip:", callMemset<32>}},
      {"mgpuSetDefaultDevice", {"i:", doNothing}},
      {"mgpuStreamCreate", {":p", doNothing}},
      {"mgpuStreamDestroy", {"p:", doNothing}},
      {"mgpuStreamSynchronize", {"p:", doNothing}},
      {"mgpuStreamWaitEvent", {"pp:", doNothing}},
      {"mgpuTensorMapEncodeTiledMemref", {"ipiiiiip:p", callEncodeTensorMap}},
      {"mlirAsyncRuntimeAddRef", {"pi:", doNothing}},
      {"mlirAsyncRuntimeAddTokenToGroup", {"pp:i", doNothing}},
      {"mlirAsyncRuntimeAwaitAllInGroup", {"p:", doNothing}},
      {"mlirAsyncRuntimeAwaitAllInGroupAndExecute", {"ppp:", doNothing}},
      {"mlirAsyncRuntimeAwaitToken", {"p:", doNothing}},
      {"mlirAsyncRuntimeAwaitTokenAndExecute", {"ppp:", doNothing}},
      {"mlirAsyncRuntimeAwaitValue", {"p:", doNothing}},
      {"mlirAsyncRuntimeAwaitValueAndExecute", {"ppp:", doNothing}},
      {"mlirAsyncRuntimeCreateGroup", {"i:p", doNothing}},
      {"mlirAsyncRuntimeCreateToken", {":p", doNothing}},
      {"mlirAsyncRuntimeCreateValue", {"i:p", callMalloc}},
      {"mlirAsyncRuntimeDropRef", {"pi:", doNothing}},
      {"mlirAsyncRuntimeEmplaceToken", {"p:", doNothing}},
      {"mlirAsyncRuntimeEmplaceValue", {"p:", doNothing}},
      {"mlirAsyncRuntimeExecute", {"pp:", doNothing}},
      {"mlirAsyncRuntimeGetValueStorage", {"p:p", giveArgument}},
      {"mlirAsyncRuntimeIsGroupError", {"p:i", doNothing}},
      {"mlirAsyncRuntimeIsTokenError", {"p:i", doNothing}},
      {"mlirAsyncRuntimeIsValueError", {"p:i", doNothing}},
      {"mlirAsyncRuntimeSetTokenError", {"p:", callFailedTask}},
      {"mlirAsyncRuntimeSetValueError", {"p:", callFailedTask}},
      {"printBF16", {"i:", callPrintHalf<BFloat16Type>}},
      {"printF16", {"i:", callPrintHalf<Float16Type>}},
      {"printString", {"p:", callPrintString}},
      {"puts", {"p:", callPuts}}};
  return functions;
}

static std::string spellTypes(TypeRange types) {
  std::string letters;
  for (Type type : types)
    letters += isa<LLVM::LLVMPointerType>(type) ? 'p'
               : type.isInteger()               ? 'i'
               : type.isF32()                   ? 'f'
               : type.isF64()                   ? 'd'
                                                : '?';
  return letters;
}

std::string spellCallTypes(Operation *op) {
  return spellTypes(op->getOperandTypes()) + ":" +
         spellTypes(op->getResultTypes());
}

void emitSlotCall(Decoder &d, Operation *op, SlotFunction run) {
  d.emit([run = std::move(run), operands = d.regs(op->getOperands()),
          results = d.regs(op->getResults())](Thread &t) {
    SmallVector<Slot, 6> slots;
    for (Reg operand : operands)
      slots.push_back(t.scalar(operand));
    slots.resize(operands.size() + results.size());
    if (!run(t, slots))
      return false;
    for (Reg result : results)
      t.scalar(result) = slots.back();
    return true;
  });
}

bool emitRuntimeCall(Decoder &d, Operation *op, StringRef name) {
  auto function = getRuntimeFunctions().find(name);
  if (function == getRuntimeFunctions().end() ||
      function->second.types != spellCallTypes(op))
    return emitLoweredPrintCall(d, op, name);
  emitSlotCall(d, op, function->second.run);
  return true;
}

} // namespace cg::interp

#include "HostData.h"

#include "Dialect/CgDialect.h"
#include "Interpreter/Numerics/ShadowArithmetic.h"
#include "Memory.h"
#include "Runtime/Device.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace cg::interp {
namespace {

class ArgumentBinder {
public:
  ArgumentBinder(Thread &thread, FunctionOpInterface function,
                 const Signature &signature, const Call &call)
      : thread(thread), function(function), signature(signature), call(call) {}

  /// Binds the arguments that lie in one storage of the call.
  bool bindStorage(size_t storage, ArrayRef<Place> places);

private:
  bool createBuffer(size_t storage, ArrayRef<size_t> members, View &whole);
  View getDenseView(const View &whole, size_t argument);
  void setTaint(const View &view, Taint taint) const;
  bool applyLayout(View &view, MemRefType type, bool isAlone);

  Thread &thread;
  FunctionOpInterface function;
  const Signature &signature;
  const Call &call;
};

} // namespace

/// A storage keeps the low bits of its offset in the binding, as on a device.
static int64_t getPadding(const cg::Storage &storage) {
  return storage.bindingOffset % Device::allocationAlignment;
}

bool ArgumentBinder::createBuffer(size_t storage, ArrayRef<size_t> members,
                                  View &whole) {
  const cg::Storage &data = call.storages[storage];
  ElementLayout granule{6};
  for (size_t argument : members)
    granule.log2Bits = std::min(
        granule.log2Bits,
        ElementLayout::of(function.getArgumentTypes()[argument]).log2Bits);
  int64_t bytes = getPadding(data) + data.bytes.size();
  Machine &machine = thread.machine;
  std::optional<View> view = View::create(
      machine.memory, granule, bytes * 8 >> granule.log2Bits, Storage::Argument,
      function.getArgument(members.front()).getLoc(),
      machine.options.checks ? std::optional<Taint>(0) : std::nullopt);
  bool isWritten = llvm::any_of(members, [&](size_t argument) {
    return signature.arguments[argument].isOutput;
  });
  if (!view ||
      (machine.options.shadowing && isWritten && !view->buffer->addShadows()))
    return thread.failOutOfMemory("argument " + Twine(members.front()));
  llvm::copy(data.bytes, view->buffer->data.get() + getPadding(data));
  for (size_t argument : members)
    for (Operation *user : function.getArgument(argument).getUsers())
      if (auto binding = dyn_cast<BindingOp>(user))
        view->buffer->alignment =
            std::max<int64_t>(view->buffer->alignment, binding.getAlignment());
  whole = std::move(*view);
  return true;
}

View ArgumentBinder::getDenseView(const View &whole, size_t argument) {
  const Placement &placement = call.arguments[argument];
  View view = whole;
  view.element = ElementLayout::of(function.getArgumentTypes()[argument]);
  int64_t byte =
      getPadding(call.storages[placement.storage]) + placement.byteOffset;
  view.base = byte * 8 >> view.element.log2Bits;
  auto shaped = dyn_cast<ShapedType>(function.getArgumentTypes()[argument]);
  ArrayRef<int64_t> shape = placement.type.shape;
  if (isa_and_present<VectorType>(shaped))
    view.element.lanes = 1;
  else if (shaped && shaped.hasRank())
    shape = shape.take_front(shaped.getRank());
  view.setDenseShape(shape);
  return view;
}

void ArgumentBinder::setTaint(const View &view, Taint taint) const {
  unsigned shift = view.element.log2Bits - view.buffer->log2Granule;
  StoredTaint *taints = view.buffer->taints.get();
  if (!taints)
    return;
  for (StoredTaint &stored : MutableArrayRef(taints + (view.base << shift),
                                             view.getScalarCount() << shift))
    updateTaint(stored, taint);
}

/// Gives a dense `view` the offset and strides that `type` fixes, in a buffer
/// of its own if need be.
bool ArgumentBinder::applyLayout(View &view, MemRefType type, bool isAlone) {
  auto [strides, offset] = type.getStridesAndOffset();
  View placed = view;
  // A run that judges must notice if an offset is dropped. This one keeps any
  // alignment, and is for an argument that overlaps no other.
  constexpr int64_t tellingOffset = 256;
  bool isShifted = ShapedType::isDynamic(offset) && isAlone &&
                   thread.machine.options.shadowing;
  if (ShapedType::isDynamic(offset))
    offset = isShifted ? tellingOffset : 0;
  placed.offset = offset;
  int64_t span = 1;
  for (size_t dim = strides.size(); dim-- > 0;) {
    placed.strides[dim] =
        ShapedType::isDynamic(strides[dim]) ? span : strides[dim];
    span += std::max<int64_t>(view.sizes[dim] - 1, 0) * placed.strides[dim];
  }
  if (placed.offset == 0 && (placed.isDense() || !view.getScalarCount()))
    return true;
  if (placed.offset < 0 ||
      llvm::any_of(placed.strides, [](int64_t stride) { return stride < 0; }))
    return thread.fail(FailureKind::Unsupported,
                       llvm::formatv("an argument of type '{0}'", type));
  View fresh;
  if (!allocate(thread, fresh, view.element, placed.offset + span,
                Storage::Argument))
    return false;
  if (isShifted)
    setTaint(fresh, 0);
  fresh.buffer->origin = view.buffer->origin;
  placed.buffer = fresh.buffer;
  placed.base = 0;
  return copy(thread, std::exchange(view, placed), placed);
}

bool ArgumentBinder::bindStorage(size_t storage, ArrayRef<Place> places) {
  SmallVector<size_t> members;
  for (auto [argument, placement] : llvm::enumerate(call.arguments))
    if (placement.storage == storage)
      members.push_back(argument);
  View whole;
  if (!createBuffer(storage, members, whole))
    return false;

  // Where an input overlaps an argument that is only written, the input counts.
  bool isWritable = false;
  for (size_t argument : members) {
    isWritable |= signature.arguments[argument].isOutput;
    if (places[argument].view && !signature.arguments[argument].isInput)
      setTaint(getDenseView(whole, argument),
               thread.machine.addOrigin(
                   {FailureKind::Uninitialized,
                    {function.getArgument(argument).getLoc(),
                     "this argument starts out uninitialized"}}));
  }
  for (size_t argument : members)
    if (signature.arguments[argument].isInput)
      setTaint(getDenseView(whole, argument), 0);

  for (size_t argument : members) {
    View view = getDenseView(whole, argument);
    const Place &place = places[argument];
    if (!place.view)
      return load(thread, view, view.base, thread[place.reg]);
    auto memref = dyn_cast<MemRefType>(function.getArgumentTypes()[argument]);
    if (memref && !applyLayout(view, memref,
                               members.size() == 1 &&
                                   signature.arguments[argument].isInput))
      return false;
    view.buffer->readOnly = !isWritable;
    thread[*place.view] = std::move(view);
  }
  return true;
}

bool bindArguments(Thread &thread, FunctionOpInterface function,
                   const Signature &signature, const Call &call,
                   ArrayRef<Place> places) {
  ArgumentBinder binder(thread, function, signature, call);
  return llvm::all_of(llvm::seq(call.storages.size()), [&](size_t storage) {
    return binder.bindStorage(storage, places);
  });
}

/// Reports at the store that put the value there, once a watch has found it.
static bool failUndefinedElement(Thread &thread, const View *view,
                                 const HostTensor &tensor, int64_t element,
                                 Taint taint, const Twine &what) {
  Machine &machine = thread.machine;
  Origin origin = machine.getOrigin(taint);
  std::string name =
      ("element " + formatIndices(tensor.type.shape, element) + " of " + what)
          .str();
  if (!view)
    return thread.fail(origin.kind, "it reaches " + name, {origin.note});

  int64_t position = view->getStart() + element % view->element.lanes;
  int64_t rest = element / view->element.lanes;
  for (size_t dim = view->getRank(); dim-- > 0; rest /= view->sizes[dim])
    position +=
        rest % view->sizes[dim] * view->strides[dim] * view->element.lanes;
  const Buffer &buffer = *view->buffer;
  Watch watch{buffer.origin,
              position << view->element.log2Bits >> buffer.log2Granule};
  thread.worker.outcome.suspect = watch;

  if (machine.plan.watch != watch || !machine.watchedStore) {
    thread.worker.outcome.failure = {origin.kind, origin.note.location,
                                     name + " is never written"};
    return false;
  }
  const Note &store = *machine.watchedStore;
  thread.worker.outcome.failure = {origin.kind,
                                   store.location,
                                   "it is written to " + name +
                                       (store.message.empty() ? "" : ", in ") +
                                       store.message,
                                   {origin.note}};
  return false;
}

static bool createHostTensor(Thread &thread, Type type, const View *view,
                             const Twine &what, HostTensor &tensor) {
  HostType host;
  if (view)
    host.shape.assign(view->sizes.begin(), view->sizes.end());
  Type element = view ? getElementTypeOrSelf(type) : type;
  if (auto vector = dyn_cast<VectorType>(element))
    llvm::append_range(host.shape, vector.getShape());
  host.element = ElementType::parse(
                     llvm::formatv("{0}", getElementTypeOrSelf(element)).str())
                     .value_or(ElementType());
  return !llvm::errorToBool(HostTensor::create(host).moveInto(tensor)) ||
         thread.failOutOfMemory(what);
}

bool peekHostTensor(Thread &thread, const Place &place, Type type,
                    HostTensor &tensor, Shadows *shadows) {
  const View *view = place.view ? &thread[*place.view] : nullptr;
  // A lane has only its own elements of a matrix.
  if (auto matrix = dyn_cast<gpu::MMAMatrixType>(type))
    type = VectorType::get(place.reg.count, matrix.getElementType());
  if (auto matrix = dyn_cast<spirv::CooperativeMatrixType>(type))
    type = VectorType::get(place.reg.count, matrix.getElementType());
  if (!createHostTensor(thread, type, view, "an observed value", tensor))
    return false;
  auto append = [&](ArrayRef<Slot> scalars) {
    for (Slot scalar : scalars) {
      tensor.setBits(tensor.unknown.size(), scalar.bits);
      tensor.unknown.push_back(scalar.taint != 0);
      if (shadows)
        appendShadow(thread.machine, ScalarType::of(type), scalar, *shadows);
    }
  };
  if (view)
    return loadAll(thread, *view, append);
  append(thread[place.reg]);
  return true;
}

bool readHostTensor(Thread &thread, const Place &place, Type type,
                    const Twine &what, HostTensor &tensor, Shadows *shadows) {
  const View *view = place.view ? &thread[*place.view] : nullptr;
  if (!createHostTensor(thread, type, view, what, tensor))
    return false;

  auto element = ScalarType::of(type);
  int64_t next = 0;
  int64_t saturated = 0;
  std::optional<std::pair<int64_t, Taint>> undefined;
  auto append = [&](ArrayRef<Slot> scalars) {
    for (Slot scalar : scalars) {
      if (scalar.taint == skippedTaint) {
        tensor.unknown.resize(tensor.type.getNumElements());
        tensor.unknown[next] = true;
        scalar.bits = 0;
      } else if (scalar.taint == saturatedTaint) {
        ++saturated;
      } else if (scalar.taint && !undefined) {
        undefined = {next, scalar.taint};
      }
      tensor.setBits(next++, scalar.bits);
      if (shadows)
        appendShadow(thread.machine, element, scalar, *shadows);
    }
  };
  if (!view)
    append(thread[place.reg]);
  else if (!loadAll(thread, *view, append))
    return false;
  if (undefined)
    return failUndefinedElement(thread, view, tensor, undefined->first,
                                undefined->second, what);
  if (saturated) {
    Note warning = thread.machine.getOrigin(saturatedTaint).note;
    warning.message +=
        llvm::formatv("; its result is saturated, which a GPU need not do, "
                      "and reaches {0} elements of {1}",
                      saturated, what);
    thread.machine.warnings.push_back(warning);
  }
  if (tensor.unknown.empty() || llvm::is_contained(tensor.unknown, false))
    return true;
  thread.worker.outcome.needsSkipped = true;
  return thread.fail(FailureKind::Unsupported,
                     "the sample decides no element of " + what);
}

} // namespace cg::interp

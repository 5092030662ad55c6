// The `llvm.nvvm` intrinsics, which upstream's importer leaves as calls. Their
// names are nearly those of their instructions.

#include "FrontEnds.h"
#include "Interpreter/Lowered/LibraryCalls.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace cg::interp {

namespace {
/// The intrinsics whose names start alike. What follows in a name are more
/// modifiers of the opcode. For `order`, see `emitPtxOn`.
struct IntrinsicFamily {
  StringRef start, opcode, order;
};
} // namespace

/// The first that fits counts.
constexpr IntrinsicFamily intrinsicFamilies[] = {
    {"activemask", "activemask", "r"},
    {"bar.warp.sync", "bar.warp.sync", "0"},
    {"barrier.cta.red", "barrier.red", "r012"},
    {"barrier.cta", "barrier", "01"},
    {"cp.async.bulk.commit.group", "cp.async.bulk.commit_group", ""},
    {"cp.async.bulk.global.to.shared.cta", "cp.async.bulk.shared::cta.global",
     "0231"},
    {"cp.async.bulk.shared.cta.to.global",
     "cp.async.bulk.global.shared::cta.bulk_group", "012"},
    {"cp.async.bulk.wait.group", "cp.async.bulk.wait_group", "0"},
    {"cp.async.commit.group", "cp.async.commit_group", ""},
    {"cp.async.mbarrier.arrive", "cp.async.mbarrier.arrive", "0"},
    {"cp.async.wait.all", "cp.async.wait_all", ""},
    {"cp.async.wait.group", "cp.async.wait_group", "0"},
    {"elect.sync", "elect.sync", "r0"},
    {"fence.proxy.async.shared_cluster", "fence.proxy.async", ""},
    {"fence.proxy.async.shared_cta", "fence.proxy.async", ""},
    {"fence.proxy.tensormap_generic", "fence.proxy.tensormap::generic", "01"},
    {"fence", "fence", ""},
    {"griddepcontrol.launch.dependents", "griddepcontrol", ""},
    {"griddepcontrol", "griddepcontrol", ""},
    {"ldmatrix", "ldmatrix", "r0"},
    {"match.any.sync", "match.any.sync", "r10"},
    {"mbarrier.arrive.drop.expect.tx", "mbarrier.arrive_drop.expect_tx", "r01"},
    {"mbarrier.arrive.drop", "mbarrier.arrive_drop", "r01"},
    {"mbarrier.arrive.expect.tx", "mbarrier.arrive.expect_tx", "r01"},
    {"mbarrier.complete.tx", "mbarrier.complete_tx", "01"},
    {"mbarrier.expect.tx", "mbarrier.expect_tx", "01"},
    {"mbarrier.test.wait", "mbarrier.test_wait", "r01"},
    {"mbarrier.try.wait", "mbarrier.try_wait", "r01"},
    {"mbarrier.arrive", "mbarrier.arrive", "r01"},
    {"mbarrier", "mbarrier", "01"},
    {"membar", "membar", ""},
    {"nanosleep", "nanosleep", "0"},
    {"prefetch", "prefetch", "0"},
    {"redux.sync.max", "redux.sync.max.s32", "r01"},
    {"redux.sync.min", "redux.sync.min.s32", "r01"},
    {"redux.sync.umax", "redux.sync.max.u32", "r01"},
    {"redux.sync.umin", "redux.sync.min.u32", "r01"},
    {"redux.sync", "redux.sync", "r01"},
    {"setmaxnreg", "setmaxnreg", "0"},
    {"shfl.sync", "shfl.sync", "r1230"},
    {"vote.all.sync", "vote.sync.all", "r10"},
    {"vote.any.sync", "vote.sync.any", "r10"},
    {"vote.ballot.sync", "vote.sync.ballot", "r10"},
    {"vote.uni.sync", "vote.sync.uni", "r10"},
    {"wgmma", "wgmma", "0"}};

/// Whether a part of a name says nothing that the operands do not.
static bool isRedundant(StringRef part) {
  constexpr StringRef parts[] = {"all",   "count",  "f32p", "i32", "i32p",
                                 "i64",   "p0",     "p1",   "p3",  "scope",
                                 "space", "stride", "tl"};
  return llvm::is_contained(parts, part);
}

static bool isSet(Value flag) { return !matchPattern(flag, m_Zero()); }

/// `g2s` takes the destination, the barrier and the map, and `s2g` the source
/// and the map. Then come the coordinates, and options with their flags.
static bool emitTensorIntrinsic(Decoder &d, StringRef name,
                                ValueRange arguments) {
  bool isLoad = name.consume_front("g2s.");
  bool isForCluster = isLoad && !name.consume_front("cta.");
  size_t first = isLoad ? 3 : 2, options = isForCluster ? 5 : 2, rank = 0;
  if ((!isLoad && !name.consume_front("s2g.")) ||
      !name.consume_front("tile.") || name.consumeInteger(10, rank) ||
      arguments.size() != first + rank + options)
    return false;
  TensorCopy copy{getPtxOperand(d, arguments[0]),
                  getPtxOperand(d, arguments[first - 1]),
                  getPtxOperand(d, arguments.slice(first, rank))};
  if (isLoad)
    copy.barrier = getPtxOperand(d, arguments[1]);
  if (isForCluster && isSet(arguments[first + rank + 2]))
    copy.multicastMask = getPtxOperand(d, arguments[first + rank]);
  copy.emit(d);
  return true;
}

/// A name has the types of D and C if the factors are `f16`, and else those of
/// the factors: one, two, or between those of D and C.
static bool emitProductIntrinsic(Decoder &d, ArrayRef<StringRef> parts,
                                 ValueRange arguments) {
  SmallVector<StringRef> opcode, types;
  std::optional<MatrixShape> shape;
  for (StringRef part : parts)
    if (std::optional<MatrixShape> stated = MatrixShape::parse(part))
      shape = stated;
    else
      (PtxType::find(d, part) ? types : opcode).push_back(part);
  if (!shape || types.empty())
    return false;
  if (types.size() == 4)
    types = {types[1], types[2]};
  else if (types.size() == 2 && types[0].starts_with("f"))
    types = {"f16"};
  emitProductOn(d, llvm::join(opcode, "."), *shape, types.front(), types.back(),
                arguments);
  return true;
}

static bool emitMatrixIntrinsic(Decoder &d, StringRef name,
                                ValueRange arguments) {
  auto parts = llvm::to_vector(llvm::split(name, '.'));
  bool hasStride = llvm::is_contained(parts, "stride");
  llvm::erase_if(parts, isRedundant);
  if (llvm::is_contained(parts, "mma"))
    return emitProductIntrinsic(d, parts, arguments);
  // The shape of a `wmma` comes before what it does.
  if (parts.size() > 2 && parts[0] == "wmma")
    std::swap(parts[1], parts[2]);
  std::string opcode = llvm::join(parts, ".");
  if (llvm::is_contained(parts, "load")) {
    emitPtxOn(d, opcode, "r01", arguments);
    return true;
  }
  if (arguments.size() < 2)
    return false;
  SmallVector<PtxOperand> operands = {
      getPtxOperand(d, arguments.front()),
      getPtxOperand(d, arguments.drop_front().drop_back(hasStride))};
  if (hasStride)
    operands.push_back(getPtxOperand(d, arguments.back()));
  emitPtx(d, opcode, operands);
  return true;
}

/// As in `cp.async.cg.shared.global.16.s`, where `s` adds a size to read.
static bool emitCopyIntrinsic(Decoder &d, StringRef name,
                              ValueRange arguments) {
  size_t count = name.consume_back(".s") ? 3 : 2;
  auto [opcode, size] = name.rsplit('.');
  int64_t bytes = 0;
  if (size.getAsInteger(10, bytes) || arguments.size() != count)
    return false;
  PtxOperand all = getPtxLiteral(d, bytes);
  emitPtx(d, opcode,
          {getPtxOperand(d, arguments[0]), getPtxOperand(d, arguments[1]), all,
           count == 3 ? getPtxOperand(d, arguments[2]) : all});
  return true;
}

/// A type as the name of a conversion or of a product has it, as in `f2ull`.
static StringRef expandTypeName(StringRef name) {
  return llvm::StringSwitch<StringRef>(name)
      .Case("h", "f16")
      .Case("f", "f32")
      .Case("d", "f64")
      .Case("i", "s32")
      .Case("ui", "u32")
      .Case("ll", "s64")
      .Case("ull", "u64")
      .Default(name);
}

/// The opcode of an intrinsic that has its operands in the same order.
static std::string spellScalarIntrinsic(StringRef name, Type result) {
  auto parts = llvm::to_vector(llvm::split(name, '.'));
  auto [from, to] = parts[0].split('2');
  if (expandTypeName(from) != from && parts.size() > 1) {
    to = expandTypeName(to);
    std::string rounding = (parts[1] + (to.contains('f') ? "" : "i")).str();
    parts[0] = "cvt";
    parts[1] = rounding;
    parts.append({to, expandTypeName(from)});
    return llvm::join(parts, ".");
  }
  if (parts[0] == "mulhi")
    return ("mul.hi." + expandTypeName(parts.back())).str();
  StringRef type = isa<FloatType>(result) ? getPtxTypeName(result) : "b32";
  if (expandTypeName(parts.back()) == type)
    parts.pop_back();
  parts[0] = llvm::StringSwitch<StringRef>(parts[0])
                 .Case("ceil", "cvt.rpi")
                 .Case("floor", "cvt.rmi")
                 .Case("round", "cvt.rni")
                 .Case("trunc", "cvt.rzi")
                 .Case("saturate", "cvt.sat")
                 .Cases({"fabs", "fmax", "fmin"}, parts[0].drop_front())
                 .Default(parts[0]);
  parts.append(parts[0].starts_with("cvt") ? 2 : 1, type);
  return llvm::join(parts, ".");
}

static bool emitScalarIntrinsic(Decoder &d, Operation *op, StringRef name) {
  if (op->getNumResults() != 1 || !op->getNumOperands() ||
      name.starts_with("."))
    return false;
  PtxOperand result = getPtxOperand(d, op->getResults());
  if (name == "d2i.lo" || name == "d2i.hi")
    result.insert(name == "d2i.lo" ? result.end() : result.begin(),
                  makePtxRegister(d, 32).front());
  if (llvm::is_contained({"d2i.lo", "d2i.hi", "lohi.i2d"}, name))
    emitPtx(d, "mov.b64", {result, getPtxOperand(d, op->getOperands())});
  else
    emitPtxOn(d, spellScalarIntrinsic(name, op->getResult(0).getType()), "r012",
              op->getOperands());
  return true;
}

bool emitNvvmIntrinsic(Decoder &d, Operation *op, StringRef name) {
  ValueRange arguments = op->getOperands();
  if (!name.consume_front("llvm.nvvm."))
    return false;
  if (name.consume_front("cp.async.bulk.tensor."))
    return emitTensorIntrinsic(d, name, arguments);
  if (name.starts_with("cp.async.ca.") || name.starts_with("cp.async.cg."))
    return emitCopyIntrinsic(d, name, arguments);
  if (llvm::is_contained({"mma", "stmatrix", "wmma"}, name.split('.').first))
    return emitMatrixIntrinsic(d, name, arguments);
  if (name == "cp.async.bulk.global.to.shared.cluster") {
    if (arguments.size() != 8 || isSet(arguments[6]))
      return false;
    name = "cp.async.bulk.global.to.shared.cta";
  }
  for (const IntrinsicFamily &family : intrinsicFamilies) {
    StringRef rest = name;
    if (!rest.consume_front(family.start) || !(rest.empty() || rest[0] == '.'))
      continue;
    SmallVector<StringRef> parts = {family.opcode};
    for (StringRef part : llvm::drop_begin(llvm::split(rest, '.')))
      if (!isRedundant(part))
        parts.push_back(part);
    emitPtxOn(d, llvm::join(parts, "."), family.order, arguments);
    return true;
  }
  return emitScalarIntrinsic(d, op, name);
}

} // namespace cg::interp

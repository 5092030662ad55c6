// `mma`, `ldmatrix`, `stmatrix` and `wmma`.

#include "WarpMatrices.h"

#include "Interpreter/Lowered/Pointers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace cg::interp {

constexpr int64_t laneGroups = 8;
constexpr int64_t lanesPerGroup = 4;

/// The matrix is cut into tiles of 8 lines of 4 registers, which are numbered
/// across lines first.
Holder locateInWarp(int64_t line, int64_t along, int64_t lines,
                    int64_t perRegister) {
  int64_t registerInLine = along / perRegister;
  int64_t tile =
      registerInLine / lanesPerGroup * (lines / laneGroups) + line / laneGroups;
  return {line % laneGroups * lanesPerGroup + registerInLine % lanesPerGroup,
          tile * perRegister + along % perRegister};
}

MatrixOperand getFactor(Reg fragment, const PtxType &type,
                        decltype(MatrixOperand::layout) layout) {
  MatrixOperand factor{fragment, type.scalar, layout, type.isSigned};
  factor.isTf32 = type.name == "tf32";
  return factor;
}

void emitTensorCoreProduct(Decoder &d, MatrixProduct product, bool saturates) {
  ScalarType type = product.c.type;
  if (!saturates || type.isFloat())
    return emitMatrixProduct(d, product);
  product.c.type = PtxType::find(d, "s64")->scalar;
  d.emit([=, sums = product.result](Thread &t) {
    for (Slot &sum : t[sums])
      sum.bits = type.toSigned(sum.bits);
  });
  emitMatrixProduct(d, product);
  d.emit([=, sums = product.result](Thread &t) {
    for (Slot &sum : t[sums])
      sum.bits = type.wrap(std::clamp(static_cast<int64_t>(sum.bits),
                                      llvm::minIntN(type.getWidth()),
                                      llvm::maxIntN(type.getWidth())));
  });
}

namespace {
/// The operands of `D = A * B + C`, element by element.
struct WarpProduct {
  static std::optional<WarpProduct> unpack(Decoder &d,
                                           const PtxInstruction &ptx);
  using Layout = decltype(MatrixOperand::layout);
  void emit(Decoder &d, const PtxInstruction &ptx, Layout layoutA,
            Layout layoutB, Layout layoutC) const;

  Reg a, b, sums;
};
} // namespace

std::optional<WarpProduct> WarpProduct::unpack(Decoder &d,
                                               const PtxInstruction &ptx) {
  if (!ptx.shape || ptx.types.size() != 4 ||
      ptx.types[0].name != ptx.types[3].name ||
      ptx.has("and") != (ptx.types[1].name == "b1"))
    return std::nullopt;
  std::array<Reg, 4> slots;
  for (auto [elements, operand, type] :
       llvm::zip(slots, ptx.operands, ptx.types)) {
    std::optional<Reg> found = getElementSlots(d, operand, type.scalar);
    if (!found)
      return std::nullopt;
    elements = *found;
  }
  if (slots[0].count != slots[3].count)
    return std::nullopt;
  for (size_t source : {1, 2, 3})
    emitUnpack(d, ptx.operands[source], ptx.types[source].scalar,
               slots[source]);
  // The destination may also be a factor.
  Reg sums = d.temporary(slots[3].count);
  d.emitCopy(slots[3], sums);
  return WarpProduct{slots[1], slots[2], sums};
}

void WarpProduct::emit(Decoder &d, const PtxInstruction &ptx, Layout layoutA,
                       Layout layoutB, Layout layoutC) const {
  auto [m, n, k] = *ptx.shape;
  ScalarType type = ptx.types[0].scalar;
  emitTensorCoreProduct(d,
                        {m,
                         n,
                         k,
                         /*blocks=*/1,
                         warpLanes,
                         getFactor(a, ptx.types[1], layoutA),
                         getFactor(b, ptx.types[2], layoutB),
                         {sums, type, layoutC},
                         sums},
                        ptx.has("satfinite"));
  emitPack(d, sums, type, ptx.operands[0]);
}

/// Spreads the kept half of a sparse A over a dense one. Of each 4 elements in
/// a row, or 2 of `tf32`, four bits of metadata say which are kept.
static std::optional<Reg> emitDenseFactor(Decoder &d, const PtxInstruction &ptx,
                                          Reg kept) {
  constexpr int64_t rows = 16, nibblesPerWord = 8;
  int64_t width = ptx.types[1].scalar.getWidth(), k = ptx.shape->k;
  int64_t perRegister = 32 / width, perNibble = width == 32 ? 2 : 4;
  // The lanes of a group that hold metadata, and how much of one row in a row.
  int64_t holders = 2 * k / perNibble / nibblesPerWord;
  int64_t stretch = width == 8 ? nibblesPerWord : nibblesPerWord / 2;
  int64_t selector = *ptx.getLiteral(5);
  if (ptx.shape->m != rows || width < 8 || width > 32 ||
      !llvm::is_contained({256, 512}, k * width) ||
      kept.count != rows * k / 2 / warpLanes || selector < 0 ||
      selector >= lanesPerGroup / holders)
    return std::nullopt;
  Reg dense = d.temporary(2 * kept.count);
  d.emitCollective(
      {Collective::Scope::FullSubgroup, [=, metadata = ptx[4]](Lanes lanes) {
         for (Thread *lane : lanes)
           llvm::fill((*lane)[dense], Slot());
         for (int64_t element = 0; element < rows * k / 2; ++element) {
           int64_t row = element / (k / 2), along = element % (k / 2);
           int64_t run = 2 * along / perNibble;
           int64_t nibble =
               (run / stretch * 2 + row / laneGroups) * stretch + run % stretch;
           Thread &t = *lanes[row % laneGroups * lanesPerGroup +
                              selector * holders + nibble / nibblesPerWord];
           if (!t.requireDefined(t.scalar(metadata), "as an address"))
             return false;
           uint64_t bits =
               t.scalar(metadata).bits >> nibble % nibblesPerWord * 4;
           int64_t first = bits & 3, second = bits >> 2 & 3;
           if (first == second)
             return t.fail(FailureKind::InvalidOperation,
                           "the metadata keeps one element twice");
           int64_t place = width == 32 ? first / 2 : along % 2 ? second : first;
           Holder from = locateInWarp(row, along, rows, perRegister);
           Holder to =
               locateInWarp(row, run * perNibble + place, rows, perRegister);
           (*lanes[to.lane])[dense][to.element] =
               (*lanes[from.lane])[kept][from.element];
         }
         return true;
       }});
  return dense;
}

static bool emitMma(Decoder &d, const PtxInstruction &ptx) {
  bool isSparse = ptx.operands.size() == 6;
  bool isRowThenColumn =
      llvm::find(ptx.parts, "row") + 1 == llvm::find(ptx.parts, "col");
  std::optional<WarpProduct> product = WarpProduct::unpack(d, ptx);
  if (!product || !ptx.has("col") || !isRowThenColumn)
    return false;
  if (isSparse) {
    std::optional<Reg> dense = emitDenseFactor(d, ptx, product->a);
    if (!dense)
      return false;
    product->a = *dense;
  }
  auto [m, n, k] = *ptx.shape;
  int64_t perRegister = countPerRegister(ptx.types[1].scalar);
  product->emit(
      d, ptx,
      [&](int64_t, int64_t row, int64_t column) {
        return locateInWarp(row, column, m, perRegister);
      },
      [&](int64_t, int64_t row, int64_t column) {
        return locateInWarp(column, row, n, perRegister);
      },
      [&](int64_t, int64_t row, int64_t column) {
        return locateInWarp(row, column, m, /*perRegister=*/2);
      });
  return true;
}

void emitTileTransfer(Decoder &d, const TileTransfer &transfer) {
  int64_t perRegister = transfer.perRegister;
  int64_t rows = transfer.fragment.count / perRegister * laneGroups;
  if (d.machine.subgroupSize != warpLanes || rows > warpLanes)
    return d.emitUnsupported("of over 4 tiles, or without 32 lanes");
  // Of the elements of a tile, in the order of memory.
  std::vector<Holder> holders;
  for (int64_t row = 0; row < laneGroups; ++row)
    for (int64_t column = 0; column < lanesPerGroup * perRegister; ++column)
      holders.push_back(
          transfer.isTransposed
              ? locateInWarp(column, row, laneGroups, perRegister)
              : locateInWarp(row, column, laneGroups, perRegister));
  d.machine.hasSubgroupJoins = true;
  d.setCost(transfer.fragment.count);
  d.emitCollective(
      {Collective::Scope::FullSubgroup, [=](Lanes lanes) {
         SmallVector<Slot, 16> row(lanesPerGroup * perRegister);
         for (int64_t source = 0; source < rows; ++source) {
           Thread &t = *lanes[source];
           llvm::SaveAndRestore together(t.accessor.actsForSubgroup, true);
           if (!transfer.isStore && !transfer.accessRow(t, row))
             return false;
           const Holder *holder = &holders[source % laneGroups * row.size()];
           for (Slot &scalar : row) {
             Slot &held =
                 (*lanes[holder->lane])[transfer.fragment]
                                       [source / laneGroups * perRegister +
                                        holder->element];
             ++holder;
             (transfer.isStore ? scalar : held) =
                 transfer.isStore ? held : scalar;
           }
           if (transfer.isStore && !transfer.accessRow(t, row))
             return false;
         }
         return true;
       }});
}

/// Whole registers keep the shadows of any type that they hold.
static bool emitLoadOrStoreMatrix(Decoder &d, const PtxInstruction &ptx) {
  constexpr int64_t rowBytes = 16;
  bool isStore = ptx.has("stmatrix"), isTransposed = ptx.has("trans");
  const PtxOperand &registers = ptx.operands[isStore];
  ScalarType type = PtxType::find(d, isTransposed ? "b16" : "b32")->scalar;
  int64_t perRegister = countPerRegister(type);
  std::optional<Reg> fragment = getElementSlots(d, registers, type);
  if (!fragment || !ptx.has("b16") || fragment->count % perRegister ||
      !ptx.has("x" + std::to_string(fragment->count / perRegister)))
    return false;
  if (isStore)
    emitUnpack(d, registers, type, *fragment);
  Reg address = d.temporary();
  d.emitCopy(ptx[!isStore], address);
  emitTileTransfer(d, {*fragment, perRegister, isTransposed, isStore,
                       [=](Thread &t, MutableArrayRef<Slot> row) {
                         Slot pointer = readAddress(t, address);
                         return checkPointerAlignment(t, pointer, rowBytes,
                                                      1) &&
                                (isStore ? storeTo(t, pointer, type, row)
                                         : loadFrom(t, pointer, type, row));
                       }});
  if (!isStore)
    emitPack(d, *fragment, type, registers);
  return true;
}

// Which lane holds what of a `wmma` fragment is unspecified. As in the gpu
// dialect, the elements are dealt out to the lanes in row-major order. A
// fragment that has more room repeats them.

namespace {
struct FragmentAccess {
  bool run(Lanes lanes) const;

  Reg address, stride, fragment;
  ScalarType type;
  int64_t rows, columns;
  bool isColumnMajor, isStore;
};
} // namespace

bool FragmentAccess::run(Lanes lanes) const {
  int64_t owned = rows * columns / warpLanes;
  for (auto [id, lane] : llvm::enumerate(lanes)) {
    Thread &t = *lane;
    if (!t.requireDefined(t.scalar(stride), "as a stride"))
      return false;
    for (Reg same : {address, stride})
      if (t.scalar(same).bits != lanes.front()->scalar(same).bits)
        return t.fail(FailureKind::InvalidOperation,
                      "the lanes disagree on the address of the matrix");
    llvm::SaveAndRestore together(t.accessor.actsForSubgroup, true);
    int64_t leading = static_cast<int32_t>(t.scalar(stride).bits);
    for (int64_t slot = 0; slot < owned; ++slot) {
      int64_t element = slot * warpLanes + id;
      int64_t row = element / columns, column = element % columns;
      int64_t offset =
          isColumnMajor ? column * leading + row : row * leading + column;
      Slot pointer =
          addBytes(readAddress(t, address), offset * (type.getWidth() / 8));
      if (!(isStore ? storeTo(t, pointer, type, t[fragment][slot])
                    : loadFrom(t, pointer, type, t[fragment][slot])))
        return false;
    }
    for (int64_t slot = owned; !isStore && slot < fragment.count; ++slot)
      t[fragment][slot] = t[fragment][slot - owned];
  }
  return true;
}

static bool emitFragmentAccess(Decoder &d, const PtxInstruction &ptx) {
  if (!ptx.shape || ptx.types.size() != 1 || ptx.types[0].scalar.getWidth() < 8)
    return false;
  bool isStore = ptx.has("store"), isColumnMajor = ptx.has("col");
  auto [m, n, k] = *ptx.shape;
  int64_t rows = ptx.has("b") ? k : m, columns = ptx.has("a") ? k : n;
  ScalarType type = ptx.types[0].scalar;
  const PtxOperand &registers = ptx.operands[isStore];
  std::optional<Reg> fragment = getElementSlots(d, registers, type);
  if (!fragment || rows * columns % warpLanes ||
      rows * columns > fragment->count * warpLanes)
    return false;
  if (isStore)
    emitUnpack(d, registers, type, *fragment);
  FragmentAccess access{
      ptx[!isStore],
      ptx[2].count ? ptx[2] : d.constant(isColumnMajor ? rows : columns),
      *fragment,
      type,
      rows,
      columns,
      isColumnMajor,
      isStore};
  d.machine.hasSubgroupJoins = true;
  d.setCost(fragment->count * 4);
  d.emitCollective({Collective::Scope::FullSubgroup,
                    [=](Lanes lanes) { return access.run(lanes); }});
  if (!isStore)
    emitPack(d, *fragment, type, registers);
  return true;
}

static bool emitFragmentProduct(Decoder &d, const PtxInstruction &given) {
  // Factors of `f16` go without saying.
  PtxInstruction ptx = given;
  if (ptx.types.size() == 2)
    ptx.types.insert(ptx.types.begin() + 1, 2, *PtxType::find(d, "f16"));
  std::optional<WarpProduct> product = WarpProduct::unpack(d, ptx);
  if (!product)
    return false;
  auto [m, n, k] = *ptx.shape;
  product->a.count = std::min<int64_t>(product->a.count, m * k / warpLanes);
  product->b.count = std::min<int64_t>(product->b.count, k * n / warpLanes);
  auto dealt = [](int64_t columns) {
    return [=](int64_t, int64_t row, int64_t column) {
      int64_t element = row * columns + column;
      return Holder{element % warpLanes, element / warpLanes};
    };
  };
  product->emit(d, ptx, dealt(k), dealt(n), dealt(n));
  return true;
}

ArrayRef<PtxDefinition> getWarpMatrixInstructions() {
  constexpr StringRef onProduct = "sync aligned row col satfinite and popc rn";
  constexpr StringRef onTiles =
      "sync aligned m8n8 x1 x2 x4 trans shared shared::cta";
  constexpr StringRef onFragment =
      "a b c d sync aligned row col global shared shared::cta";
  static const PtxDefinition definitions[] = {
      {"ldmatrix", "Ds", onTiles, emitLoadOrStoreMatrix},
      {"mma", "Dvvv", onProduct, emitMma},
      {"mma.sp", "Dvvvsn", onProduct, emitMma},
      {"mma.sp::ordered_metadata", "Dvvvsn", onProduct, emitMma},
      {"stmatrix", "sv", onTiles, emitLoadOrStoreMatrix},
      {"wmma.load", "Ds|s", onFragment, emitFragmentAccess},
      {"wmma.mma", "Dvvv", onProduct, emitFragmentProduct},
      {"wmma.store", "sv|s", onFragment, emitFragmentAccess}};
  return definitions;
}

} // namespace cg::interp

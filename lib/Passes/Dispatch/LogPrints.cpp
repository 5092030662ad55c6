#include "Passes.h"

#include "Dialect/Targets.h"
#include "Passes/Kernel/Kernels.h"
#include "Runtime/Printing.h"
#include "Runtime/RunnerLibrary.h"
#include "llvm/ADT/SetVector.h"

namespace cg {
#define GEN_PASS_DEF_LOGPRINTSPASS
#include "Passes/Dispatch/Passes.h.inc"
} // namespace cg

using namespace mlir;
using namespace cg;

namespace {
/// What an op prints, as `printf` takes it.
struct Message {
  void addText(StringRef text) {
    for (char letter : text)
      format.append(letter == '%' ? 2 : 1, letter);
  }

  std::string format;
  SmallVector<Value> operands;
};

/// Rewrites the ops of one launch that print.
class LogWriter {
public:
  LogWriter(gpu::LaunchOp launch, MemRefType type)
      : launch(launch), type(type), builder(launch.getLoc(), launch),
        log(memref::AllocOp::create(builder, type)) {
    memref::StoreOp::create(builder, makeWord(0), log, makeIndex(0));
  }

  LogicalResult replace(Operation *print);
  /// Has the host print the log after the launch.
  void finish(func::FuncOp printLog);

private:
  Value makeWord(int64_t value) {
    return arith::ConstantIntOp::create(builder, value, 32);
  }
  Value makeIndex(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  void addVector(Message &message, Value vector,
                 SmallVectorImpl<int64_t> &position);
  Message describe(vector::PrintOp print);
  void appendWords(Value scalar, SmallVectorImpl<Value> &words);
  void writeRecord(ArrayRef<Value> words);

  gpu::LaunchOp launch;
  MemRefType type;
  ImplicitLocOpBuilder builder;
  Value log;
  llvm::SetVector<Attribute> formats;
};
} // namespace

static void addScalar(Message &message, Value scalar) {
  Type type = scalar.getType();
  message.format += isa<FloatType>(type)                         ? "%g"
                    : type.isIndex() || type.isUnsignedInteger() ? "%llu"
                                                                 : "%lld";
  message.operands.push_back(scalar);
}

/// Adds the part of `vector` at `position`.
void LogWriter::addVector(Message &message, Value vector,
                          SmallVectorImpl<int64_t> &position) {
  ArrayRef<int64_t> shape = cast<VectorType>(vector.getType()).getShape();
  size_t dim = position.size();
  if (dim == shape.size()) {
    message.addText(dim ? "" : "( ");
    addScalar(message, vector::ExtractOp::create(builder, vector, position));
    return message.addText(dim ? "" : " )");
  }
  for (position.push_back(0); position[dim] < shape[dim]; ++position[dim]) {
    message.addText(position[dim] ? ", " : "( ");
    addVector(message, vector, position);
  }
  position.pop_back();
  message.addText(" )");
}

Message LogWriter::describe(vector::PrintOp print) {
  using enum vector::PrintPunctuation;
  Message message;
  if (StringAttr text = print.getStringLiteralAttr()) {
    message.addText(text);
    return message;
  }
  SmallVector<int64_t> position;
  if (Value source = print.getSource())
    isa<VectorType>(source.getType()) ? addVector(message, source, position)
                                      : addScalar(message, source);
  vector::PrintPunctuation end = print.getPunctuation();
  message.addText(end == NewLine ? "\n"
                  : end == Comma ? ", "
                  : end == Open  ? "( "
                  : end == Close ? " )"
                                 : "");
  return message;
}

void LogWriter::appendWords(Value scalar, SmallVectorImpl<Value> &words) {
  Type word = builder.getI32Type();
  if (scalar.getType().isIndex())
    scalar = arith::IndexCastOp::create(builder, builder.getI64Type(), scalar);
  unsigned width = scalar.getType().getIntOrFloatBitWidth();
  Type bits = builder.getIntegerType(width);
  if (isa<FloatType>(scalar.getType()))
    scalar = arith::BitcastOp::create(builder, bits, scalar);
  else if (scalar.getType() != bits)
    scalar =
        UnrealizedConversionCastOp::create(builder, bits, scalar).getResult(0);
  auto resize = [&](Value value) {
    return convertScalarToDtype(builder, builder.getLoc(), value, word,
                                /*isUnsignedCast=*/true);
  };
  words.push_back(resize(scalar));
  if (width > 32)
    words.push_back(resize(arith::ShRUIOp::create(
        builder, scalar, arith::ConstantIntOp::create(builder, bits, 32))));
}

void LogWriter::writeRecord(ArrayRef<Value> words) {
  Value used = memref::AtomicRMWOp::create(builder, arith::AtomicRMWKind::addi,
                                           makeWord(std::ssize(words)), log,
                                           makeIndex(0));
  int64_t room = std::max<int64_t>(type.getNumElements() - words.size(), 0);
  Value fits = arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, used,
                                     makeWord(room));
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, fits).thenBlock());
  for (auto [offset, word] : llvm::enumerate(words)) {
    Value place = arith::AddIOp::create(builder, used, makeWord(offset + 1));
    memref::StoreOp::create(
        builder, word, log,
        arith::IndexCastOp::create(builder, builder.getIndexType(), place)
            .getResult());
  }
}

static bool fitsInLog(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  Type element = vector ? vector.getElementType() : type;
  return !(vector && vector.isScalable()) &&
         (element.isIndex() ||
          (element.isIntOrFloat() && element.getIntOrFloatBitWidth() <= 64));
}

LogicalResult LogWriter::replace(Operation *print) {
  if (!llvm::all_of(print->getOperandTypes(), fitsInLog))
    return print->emitOpError("can only print numbers of up to 64 bits");
  builder.setLoc(print->getLoc());
  builder.setInsertionPoint(print);
  auto printf = dyn_cast<gpu::PrintfOp>(print);
  Message message = printf ? Message{printf.getFormat().str(), printf.getArgs()}
                           : describe(cast<vector::PrintOp>(print));
  std::optional<PrintFormat> format = PrintFormat::parse(message.format);
  if (format && format->conversions.size() < message.operands.size())
    message.operands.truncate(format->conversions.size());
  auto suits = [](const Conversion &conversion, Value operand) {
    return !conversion.takesString() &&
           conversion.takesFloat() == isa<FloatType>(operand.getType());
  };
  if (!format || !llvm::equal(format->conversions, message.operands, suits))
    return print->emitOpError("has a format that does not suit its arguments");

  SmallVector<Attribute> parts = {builder.getStringAttr(message.format)};
  for (Value operand : message.operands)
    parts.push_back(TypeAttr::get(operand.getType()));
  Attribute entry = builder.getArrayAttr(parts);
  formats.insert(entry);
  SmallVector<Value> words = {
      makeWord(llvm::find(formats, entry) - formats.begin())};
  for (Value operand : message.operands)
    appendWords(operand, words);
  writeRecord(words);
  print->erase();
  return success();
}

void LogWriter::finish(func::FuncOp printLog) {
  builder.setLoc(launch.getLoc());
  builder.setInsertionPointAfter(launch);
  if (Value token = launch.getAsyncToken())
    gpu::WaitOp::create(builder, Type(), token);
  Value any =
      memref::CastOp::create(builder, printLog.getArgumentTypes()[0], log);
  func::CallOp::create(builder, printLog, any)
      ->setAttr(printLogFormatsAttrName,
                builder.getArrayAttr(formats.getArrayRef()));
  memref::DeallocOp::create(builder, log);
}

namespace {
struct LogPrints final : cg::impl::LogPrintsPassBase<LogPrints> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (words < 2 || words > INT32_MAX) {
      emitError(module.getLoc(), "a log has from 2 to 2^31 - 1 words");
      return signalPassFailure();
    }
    const Target *target = findTargetOf(module);
    bool hasPrintf = !target || target->api != Api::Vulkan;
    Builder builder(module);
    auto type = MemRefType::get({words}, builder.getI32Type());
    for (gpu::LaunchOp launch : listOps<gpu::LaunchOp>(module)) {
      if (!containsOp<vector::PrintOp>(launch) &&
          (hasPrintf || !containsOp<gpu::PrintfOp>(launch)))
        continue;
      FailureOr<func::FuncOp> printLog = declarePrintLog();
      if (failed(printLog))
        return signalPassFailure();
      LogWriter writer(launch, type);
      WalkResult result = launch.walk([&](Operation *op) -> WalkResult {
        return isa<vector::PrintOp, gpu::PrintfOp>(op) ? writer.replace(op)
                                                       : success();
      });
      if (result.wasInterrupted())
        return signalPassFailure();
      writer.finish(*printLog);
    }
  }

  FailureOr<func::FuncOp> declarePrintLog() {
    OpBuilder builder = OpBuilder::atBlockBegin(getOperation().getBody());
    FunctionType type = builder.getFunctionType(
        MemRefType::get({ShapedType::kDynamic}, builder.getI32Type()), {});
    if (Operation *taken = getOperation().lookupSymbol(printLogFunctionName)) {
      auto function = dyn_cast<func::FuncOp>(taken);
      if (function && function.isExternal() &&
          function.getFunctionType() == type)
        return function;
      return emitError(taken->getLoc())
             << "the name '" << printLogFunctionName << "' is taken";
    }
    auto function = func::FuncOp::create(builder, getOperation().getLoc(),
                                         printLogFunctionName, type);
    function.setPrivate();
    return function;
  }
};
} // namespace

#include "ForeignDialects.h"

#include "Foreign/Unread/Unread.h"
#include "ForeignOps.h"
#include "ForeignTypes.h"
#include "Support/Lexer.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace cg;

static constexpr StringLiteral foreignNames[] = {outdatedDialect,
                                                 unreadDialect,
                                                 "check",
                                                 "flow",
                                                 "hal",
                                                 "iree_codegen",
                                                 "iree_cpu",
                                                 "iree_encoding",
                                                 "iree_gpu",
                                                 "iree_linalg_ext",
                                                 "iree_tensor_ext",
                                                 "iree_vector_ext",
                                                 "migraphx",
                                                 "rock",
                                                 "spv",
                                                 "stream",
                                                 "util"};

namespace {
template <typename... Ts>
struct KnownSymbols {
  /// Parses the one of `Ts` that the text at hand names, if any does.
  template <typename Result>
  static std::optional<Result> parse(DialectAsmParser &parser,
                                     StringRef dialect) {
    std::optional<Result> result;
    (void)((Ts::name.split('.').first == dialect &&
            succeeded(
                parser.parseOptionalKeyword(Ts::name.split('.').second)) &&
            (result = Ts::parse(parser), true)) ||
           ...);
    return result;
  }

  static void print(auto value, DialectAsmPrinter &printer) {
    TypeSwitch<decltype(value)>(value).template Case<Ts...>([&](auto known) {
      printer << known.name.split('.').second;
      known.print(printer);
    });
  }
};
using KnownTypes = KnownSymbols<FlowTensorType, TensorExtType, MigraphxType>;
using KnownAttrs =
    KnownSymbols<DescriptorTypeAttr, WorkgroupMappingAttr, TransformMapAttr>;

class ForeignDialect final : public Dialect {
public:
  ForeignDialect(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    registerForeignOps(*this);
    allowUnknownOperations(name == outdatedDialect);
    addOwn<FlowTensorType, TensorExtType, MigraphxType, DescriptorTypeAttr,
           WorkgroupMappingAttr, TransformMapAttr>();
    allowUnknownTypes();
  }

  using Dialect::allowUnknownOperations;

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    if (getNamespace() != unreadDialect)
      return std::nullopt;
    return ParseOpHook(parseStandIn);
  }

  Type parseType(DialectAsmParser &parser) const override {
    if (auto known = KnownTypes::parse<Type>(parser, getNamespace()))
      return *known;
    return OpaqueType::get(getNameAttr(),
                           toOneLine(parser.getFullSymbolSpec()));
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    if (auto known = KnownAttrs::parse<Attribute>(parser, getNamespace()))
      return *known;
    return OpaqueAttr::get(getNameAttr(), toOneLine(parser.getFullSymbolSpec()),
                           type ? type : NoneType::get(getContext()));
  }

  void printType(Type type, DialectAsmPrinter &printer) const override {
    KnownTypes::print(type, printer);
  }

  void printAttribute(Attribute attr,
                      DialectAsmPrinter &printer) const override {
    KnownAttrs::print(attr, printer);
  }

private:
  StringAttr getNameAttr() const {
    return StringAttr::get(getContext(), getNamespace());
  }

  template <typename... Ts>
  void addOwn() {
    auto add = [&]<typename T>() {
      if (T::name.split('.').first != getNamespace())
        return;
      if constexpr (std::is_base_of_v<Type, T>)
        addTypes<T>();
      else
        addAttributes<T>();
    };
    (add.template operator()<Ts>(), ...);
  }
};
} // namespace

static ArrayRef<SelfOwningTypeID> getForeignIds() {
  static std::array<SelfOwningTypeID, std::size(foreignNames)> ids;
  return ids;
}

void cg::admitUnknownOps(MLIRContext &context) {
  context.allowUnregisteredDialects();
  for (auto [name, id] : llvm::zip(foreignNames, getForeignIds()))
    if (Dialect *dialect = context.getOrLoadDialect(name);
        dialect && dialect->getTypeID() == id)
      static_cast<ForeignDialect *>(dialect)->allowUnknownOperations();
}

void cg::addForeignDialects(MLIRContext &context) {
  ArrayRef<SelfOwningTypeID> ids = getForeignIds();
  DialectRegistry registry;
  for (size_t i = 0; i < ids.size(); ++i) {
    StringRef name = foreignNames[i];
    TypeID id = ids[i];
    if (context.getDialectRegistry().getDialectAllocator(name))
      continue;
    registry.insert(id, name, [name, id](MLIRContext *context) {
      return context->getOrLoadDialect(name, id, [&] {
        return std::make_unique<ForeignDialect>(name, context, id);
      });
    });
  }
  context.appendDialectRegistry(registry);
}

bool cg::isForeignDialect(StringRef name) {
  return llvm::is_contained(foreignNames, name);
}

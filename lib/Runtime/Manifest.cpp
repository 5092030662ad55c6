// Each struct lists its fields once, in a `mapFields` that serves the reader
// and the writer alike.

#include "Manifest.h"

#include "Errors.h"
#include "llvm/Support/MathExtras.h"

using namespace cg;
using namespace llvm;

namespace {
/// Bytes that lie in the payload, and in the manifest as `[offset, size]`.
struct Blob {
  std::string &bytes;
};
} // namespace

static void mapFields(auto &field, KernelImage &image) {
  Blob data{image.data};
  field("format", image.format)("arch", image.arch)("data", data);
  field("subgroup_size", image.subgroupSize);
  field("min_subgroup_size", image.minSubgroupSize);
}
static void mapFields(auto &field, KernelModule &module) {
  field("name", module.name)("api", module.api)("images", module.images);
}
static void mapFields(auto &field, LogicalLayout &layout) {
  field("sizes", layout.sizes)("strides", layout.strides);
}
static void mapFields(auto &field, Port &port) {
  field("element", port.element)("shape", port.shape)("layout", port.layout);
}
static void mapFields(auto &field, BindingView &view) {
  field("set", view.set)("binding", view.binding);
  field("byte_offset", view.byteOffset)("alignment", view.alignment);
}
static void mapFields(auto &field, Argument &argument) {
  mapFields(field, argument.port);
  field("input", argument.isInput)("output", argument.isOutput);
  field("constant", argument.constantSlot)("view", argument.view);
}
static void mapFields(auto &field, Requirement &requirement) {
  field("condition", requirement.condition)("message", requirement.message);
}
static void mapFields(auto &field, Signature &signature) {
  field("name", signature.name)("arguments", signature.arguments);
  field("results", signature.results)("requirements", signature.requirements);
}
static void mapFields(auto &field, BufferView &view) {
  field("buffer", view.buffer)("element", view.element)("offset", view.offset);
  field("sizes", view.sizes)("strides", view.strides);
}
static void mapFields(auto &field, command::Allocate &allocate) {
  Blob contents{allocate.contents};
  field("buffer", allocate.buffer)("element", allocate.element);
  field("count", allocate.count)("contents", contents);
}
static void mapFields(auto &field, command::Free &free) {
  field("buffer", free.buffer);
}
static void mapFields(auto &field, command::Copy &copy) {
  field("source", copy.source)("target", copy.target);
}
static void mapFields(auto &field, command::Load &load) {
  field("variable", load.variable)("source", load.source);
}
static void mapFields(auto &field, command::Store &store) {
  field("value", store.value)("target", store.target);
}
static void mapFields(auto &field, command::PointerParameter &pointer) {
  field("buffer", pointer.buffer)("max_bytes", pointer.maxBytes);
}
static void mapFields(auto &field, command::ScalarParameter &scalar) {
  field("value", scalar.value)("bytes", scalar.bytes);
}
static void mapFields(auto &field, command::Launch &launch) {
  field("module", launch.module)("kernel", launch.kernel);
  field("grid", launch.grid)("block", launch.block);
  field("dynamic_shared_bytes", launch.dynamicSharedBytes);
  field("parameters", launch.parameters);
}
static void mapFields(auto &field, command::Check &check) {
  field("actual", check.actual)("expected", check.expected);
  field("rtol", check.tolerance.rtol)("atol", check.tolerance.atol);
  field("nan_matches_nan", check.tolerance.nanMatchesNan);
  field.unlessFalse("bitwise", check.tolerance.isBitwise);
  field("location", check.location);
}
static void mapFields(auto &field, command::Fail &fail) {
  field("message", fail.message);
}
static void mapFields(auto &field, command::MapTensor &map) {
  field("source", map.source)("box", map.box)("steps", map.steps);
  field("target", map.target);
}
static void mapFields(auto &field, command::MapTiles &map) {
  mapFields(field, static_cast<command::MapTensor &>(map));
  field("swizzle_bytes", map.swizzleBytes)("fills_nan", map.fillsNan);
}
static void mapFields(auto &field, command::LaunchClusters &launch) {
  mapFields(field, static_cast<command::Launch &>(launch));
  field("cluster", launch.cluster);
}
static void mapFields(auto &field, command::PrintMemref &print) {
  field("source", print.source)("title", print.title);
  field("conversion", print.conversion);
}
static void mapFields(auto &field, command::LogFormat &format) {
  field("text", format.text)("operands", format.operands);
}
static void mapFields(auto &field, command::PrintLog &print) {
  field("source", print.source)("formats", print.formats);
}
static void mapFields(auto &field, Command &command) {
  field("do", command.action)("if", command.condition);
}
static void mapFields(auto &field, HostProgram &program) {
  field("signature", program.signature)("self_check", program.isSelfCheck);
  field("commands", program.commands)("results", program.results);
}
static void mapFields(auto &field, Bundle &bundle) {
  field("modules", bundle.modules)("programs", bundle.programs);
}

/// Names a field whose value the rest of the runtime could not rely on.
static StringRef findInvalidField(const auto &) { return ""; }
static StringRef findInvalidField(const command::MapTensor &map) {
  auto isSmall = [](int64_t size) { return size >= 1 && size <= 256; };
  if (!all_of(map.box, isSmall))
    return "box";
  return map.steps.size() == map.box.size() && all_of(map.steps, isSmall)
             ? ""
             : "steps";
}
static StringRef findInvalidField(const command::MapTiles &map) {
  if (!is_contained({0, 32, 64, 128}, map.swizzleBytes))
    return "swizzle_bytes";
  return findInvalidField(static_cast<const command::MapTensor &>(map));
}
static StringRef findInvalidField(const command::PrintMemref &print) {
  return print.isValid() ? "" : "conversion";
}
static StringRef findInvalidField(const command::LogFormat &format) {
  return format.isValid() ? "" : "text";
}
static StringRef findInvalidField(const command::PrintLog &print) {
  return print.isValid() ? "" : "source";
}
static StringRef findInvalidField(const LogicalLayout &layout) {
  if (errorToBool(HostType{{}, layout.sizes}.verify()))
    return "sizes";
  int64_t last = 0, reach = 0;
  for (auto [size, stride] : zip(layout.sizes, layout.strides))
    if (stride < 0 || MulOverflow(std::max<int64_t>(size, 2), stride, reach) ||
        AddOverflow(last, reach, last))
      return "strides";
  return layout.sizes.size() == layout.strides.size() ? "" : "strides";
}
static StringRef findInvalidField(const BindingView &view) {
  return view.alignment < 1 ? "alignment" : "";
}
static StringRef findInvalidField(const Argument &argument) {
  return argument.constantSlot && (!isUInt<31>(*argument.constantSlot) ||
                                   !argument.port.shape.empty())
             ? "constant"
             : "";
}
static StringRef findInvalidField(const BufferView &view) {
  return view.sizes.size() == view.strides.size() ? "" : "strides";
}
static StringRef findInvalidField(const command::ScalarParameter &scalar) {
  return scalar.bytes < 1 || scalar.bytes > 8 ? "bytes" : "";
}
static StringRef findInvalidField(const HostProgram &program) {
  return program.results.size() == program.signature.results.size() ? ""
                                                                    : "results";
}

/// The `kind` of each alternative of a variant.
static ArrayRef<StringLiteral> getKinds(const command::Action &) {
  static constexpr StringLiteral kinds[] = {
      "allocate",        "free",         "copy",     "load",       "store",
      "launch",          "check",        "fail",     "map_tensor", "map_tiles",
      "launch_clusters", "print_memref", "print_log"};
  static_assert(std::size(kinds) == std::variant_size_v<command::Action>);
  return kinds;
}
static ArrayRef<StringLiteral> getKinds(const command::Parameter &) {
  static constexpr StringLiteral kinds[] = {"pointer", "scalar"};
  static_assert(std::size(kinds) == std::variant_size_v<command::Parameter>);
  return kinds;
}

namespace {
class ManifestWriter {
public:
  explicit ManifestWriter(std::string &payload) : payload(payload) {}

  ManifestWriter &operator()(StringLiteral key, auto &field) {
    if (json::Value value = write(field); !value.getAsNull())
      object[key] = std::move(value);
    return *this;
  }

  void unlessFalse(StringLiteral key, bool &flag) {
    if (flag)
      (*this)(key, flag);
  }

  json::Value write(auto &record) {
    ManifestWriter fields(payload);
    mapFields(fields, record);
    return std::move(fields.object);
  }
  json::Value write(bool &value) { return value; }
  json::Value write(int64_t &value) { return value; }
  json::Value write(double &value) { return value; }
  json::Value write(std::string &value) { return json::fixUTF8(value); }
  json::Value write(ElementType &type) { return type.str(); }
  json::Value write(Blob &blob) {
    payload += blob.bytes;
    return {payload.size() - blob.bytes.size(), blob.bytes.size()};
  }
  json::Value write(Expr &expr) {
    if (std::optional<int64_t> literal = expr.getLiteral())
      return *literal;
    json::Array list{Expr::getName(expr.getKind())};
    for (Expr operand : expr.getOperands())
      list.push_back(write(operand));
    return list;
  }
  template <typename T>
  json::Value write(std::optional<T> &value) {
    return value ? write(*value) : nullptr;
  }
  template <typename T>
  json::Value write(std::vector<T> &values) {
    json::Array list;
    for (T &value : values)
      list.push_back(write(value));
    return list;
  }
  json::Value write(std::array<Expr, 3> &xyz) {
    return {write(xyz[0]), write(xyz[1]), write(xyz[2])};
  }
  template <typename... Ts>
  json::Value write(std::variant<Ts...> &variant) {
    json::Value value =
        std::visit([this](auto &v) { return this->write(v); }, variant);
    (*value.getAsObject())["kind"] = getKinds(variant)[variant.index()];
    return value;
  }

private:
  std::string &payload;
  json::Object object;
};

/// Reads one JSON value. The first problem is kept in `problem`.
class ManifestReader {
public:
  ManifestReader(const json::Value &source, StringRef key, StringRef payload,
                 std::string &problem)
      : source(source), key(key), payload(payload), problem(problem) {}

  ManifestReader &operator()(StringLiteral name, auto &field) {
    const json::Value absent = nullptr;
    const json::Value *value = source.getAsObject()->get(name);
    ManifestReader(value ? *value : absent, name, payload, problem).read(field);
    return *this;
  }

  void unlessFalse(StringLiteral name, bool &flag) {
    if (source.getAsObject()->get(name))
      (*this)(name, flag);
  }

  void read(auto &record) {
    if (!require(source.getAsObject()))
      return;
    mapFields(*this, record);
    key = findInvalidField(record);
    require(key.empty());
  }
  void read(bool &value) { take(source.getAsBoolean(), value); }
  void read(int64_t &value) { take(source.getAsInteger(), value); }
  void read(double &value) { take(source.getAsNumber(), value); }
  void read(std::string &value) { take(source.getAsString(), value); }
  void read(ElementType &type) {
    take(ElementType::parse(source.getAsString().value_or("")), type);
  }
  void read(Blob &blob) {
    std::vector<int64_t> range;
    read(range);
    if (require(range.size() == 2 && uint64_t(range[0]) <= payload.size() &&
                uint64_t(range[1]) <= payload.size() - range[0]))
      blob.bytes = payload.substr(range[0], range[1]);
  }
  void read(Expr &expr) {
    const json::Array *list = source.getAsArray();
    if (!list || list->empty())
      return take(source.getAsInteger(), expr);
    auto kind = Expr::parseKind(list->front().getAsString().value_or(""));
    if (!require(kind && list->size() == 1 + Expr::getNumOperands(*kind)))
      return;
    std::vector<Expr> operands;
    for (const json::Value &operand : drop_begin(*list))
      readItem(operand, operands.emplace_back());
    expr = Expr::get(*kind, operands);
  }
  template <typename T>
  void read(std::optional<T> &value) {
    if (!source.getAsNull())
      read(value.emplace());
  }
  template <typename T>
  void read(std::vector<T> &values) {
    if (require(source.getAsArray()))
      for (const json::Value &item : *source.getAsArray())
        readItem(item, values.emplace_back());
  }
  void read(std::array<Expr, 3> &xyz) {
    std::vector<Expr> values;
    read(values);
    if (require(values.size() == xyz.size()))
      copy(values, xyz.begin());
  }
  template <typename... Ts>
  void read(std::variant<Ts...> &variant) {
    std::string kind;
    if (require(source.getAsObject()))
      (*this)("kind", kind);
    const StringLiteral *name = getKinds(variant).begin();
    bool known =
        ((*name++ == kind && (read(variant.template emplace<Ts>()), true)) ||
         ...);
    if (!known && problem.empty())
      problem = "its manifest has an entry of the unknown kind '" + kind + "'";
  }

private:
  bool require(bool holds) {
    if (!holds && problem.empty())
      problem = ("its manifest has no valid '" + key + "'").str();
    return holds;
  }
  void take(const auto &parsed, auto &field) {
    if (require(parsed.has_value()))
      field = *parsed;
  }
  void readItem(const json::Value &item, auto &field) {
    ManifestReader(item, key, payload, problem).read(field);
  }

  const json::Value &source;
  StringRef key;
  StringRef payload;
  std::string &problem;
};
} // namespace

json::Value cg::writeManifest(const Bundle &bundle, std::string &payload) {
  // `mapFields` takes what the reader needs; the writer changes nothing.
  return ManifestWriter(payload).write(const_cast<Bundle &>(bundle));
}

Expected<Bundle> cg::readManifest(const json::Value &manifest,
                                  StringRef payload) {
  Bundle bundle;
  std::string problem;
  ManifestReader(manifest, "root", payload, problem).read(bundle);
  if (!problem.empty())
    return failWith("{0}", problem);
  return bundle;
}

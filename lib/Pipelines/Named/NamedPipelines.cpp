#include "NamedPipelines.h"

#include "Dialect/Targets.h"
#include "Passes/CUDA/Passes.h"
#include "Passes/Common/Passes.h"
#include "Passes/Dispatch/Passes.h"
#include "Passes/Plan/StrategyRules.h"
#include "Passes/Preprocess/Passes.h"
#include "Passes/ROCm/Passes.h"
#include "Passes/Vulkan/Passes.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace cg;

/// A kernel's name as the value of a pass option.
static llvm::Expected<std::string> quoteName(StringRef name) {
  if (name.find_first_of("\"'{}") != StringRef::npos)
    return llvm::createStringError("a name cannot hold quotes or braces");
  return ("\"" + name + "\"").str();
}

namespace {
/// The values of the `${name}` placeholders in a pipeline's text.
using Substitutions = llvm::StringMap<std::string>;

struct StageOptions : PassPipelineOptions<StageOptions> {
  llvm::Expected<Substitutions> getSubstitutions() const {
    return Substitutions();
  }
};

constexpr StringLiteral splitHelp =
    "Parts to cut each reduction into; 0 chooses, and 1 cuts none";

struct ExtractOptions : PassPipelineOptions<ExtractOptions> {
  Option<std::string> name{
      *this, "name",
      llvm::cl::desc("The dispatch's name, a part of it, or its number")};
  Option<std::string> arch{
      *this, "arch", llvm::cl::desc("The GPU whose dispatches are meant")};
  Option<unsigned> split{*this, "split", llvm::cl::desc(splitHelp)};

  llvm::Expected<Substitutions> getSubstitutions() const {
    llvm::Expected<std::string> quoted = quoteName(name);
    if (!quoted)
      return quoted.takeError();
    if (!arch.empty() && !findTarget(arch))
      return llvm::createStringError(describeUnknownArch(arch));
    return Substitutions{
        {"name", *quoted},
        {"split", std::to_string(split)},
        {"setTarget", arch.empty() ? "" : "cg-set-target{arch=" + arch + "},"}};
  }
};

struct DispatchOptions : PassPipelineOptions<DispatchOptions> {
  Option<unsigned> split{*this, "split", llvm::cl::desc(splitHelp)};

  llvm::Expected<Substitutions> getSubstitutions() const {
    return Substitutions{{"split", std::to_string(split)}};
  }
};

/// Overrides that are handed to `cg-select-strategy`.
struct StrategyOptions : PassPipelineOptions<StrategyOptions> {
  Option<std::string> kind{*this, "kind", llvm::cl::desc("Kind of strategy")};
  ListOption<int64_t> tile{*this, "tile",
                           llvm::cl::desc("Tile size for each loop")};
  Option<int64_t> threads{*this, "threads",
                          llvm::cl::desc("Threads in a workgroup")};
  Option<int64_t> stages{*this, "stages",
                         llvm::cl::desc("Operand tiles kept in shared memory")};
  Option<std::string> only{
      *this, "only", llvm::cl::desc("The kernels that the overrides are for")};

  llvm::Expected<Substitutions> getSubstitutions() const {
    std::string text;
    llvm::raw_string_ostream os(text);
    if (!kind.empty()) {
      if (!symbolizeStrategyKind(kind))
        return llvm::createStringError(describeUnknownStrategy(kind));
      os << "kind=" << kind.getValue() << " ";
    }
    if (!only.empty()) {
      llvm::Expected<std::string> name = quoteName(only);
      if (!name)
        return name.takeError();
      os << "only=" << *name << " ";
    }
    if (!tile.empty())
      llvm::interleave(tile, os << "tile=", ",");
    os << " threads=" << threads.getValue() << " stages=" << stages.getValue();
    return Substitutions{{"strategy", StringRef(text).trim().str()},
                         {"windows", keepsOps() ? "max-channels=0" : ""}};
  }

  /// A kind or a tile for every kernel is meant for the ops as they are.
  bool keepsOps() const {
    return only.empty() && (!kind.empty() || !tile.empty());
  }
};

StringRef getDefaultArch(Api api) {
  return api == Api::Cuda ? "sm_80" : api == Api::Rocm ? "gfx942" : "generic";
}

template <Api TargetApi>
struct TargetOptions : StrategyOptions {
  Option<std::string> arch{*this, "arch",
                           llvm::cl::desc("The GPU to compile for"),
                           llvm::cl::init(getDefaultArch(TargetApi).str())};
  Option<unsigned> split{*this, "split", llvm::cl::desc(splitHelp)};

  llvm::Expected<Substitutions> getSubstitutions() const {
    const Target *target = findTarget(arch);
    if (!target || target->api != TargetApi)
      return llvm::createStringError(describeUnknownArch(arch, TargetApi));
    llvm::Expected<Substitutions> values = StrategyOptions::getSubstitutions();
    if (!values)
      return values;
    (*values)["arch"] = arch;
    (*values)["split"] =
        std::to_string(!split.hasValue() && keepsOps() ? 1 : split.getValue());
    return values;
  }
};

struct VulkanOptions : TargetOptions<Api::Vulkan> {
  Option<bool> allowFlush{
      *this, "allow-flush",
      llvm::cl::desc("Let the device flush subnormals to zero, for speed")};

  llvm::Expected<Substitutions> getSubstitutions() const {
    llvm::Expected<Substitutions> values = TargetOptions::getSubstitutions();
    if (values)
      (*values)["allowFlush"] = allowFlush ? "true" : "false";
    return values;
  }
};
} // namespace

/// The text of pipeline `name`, without comments and with `values` filled in.
static std::string instantiate(StringRef name, const Substitutions &values) {
  StringRef source = llvm::StringSwitch<StringRef>(name)
#include "Pipelines/Named/NamedTexts.inc"
      ;
  std::string text;
  for (StringRef line : llvm::split(source, '\n'))
    text += line.split("//").first.trim();
  for (const auto &[key, value] : values) {
    std::string placeholder = ("${" + key + "}").str();
    for (size_t at; (at = text.find(placeholder)) != std::string::npos;)
      text.replace(at, placeholder.size(), value);
  }
  return text;
}

template <typename Options>
static void registerText(StringRef name, StringRef summary) {
  registerPassPipeline(
      name, summary,
      [name](OpPassManager &manager, StringRef optionText,
             function_ref<LogicalResult(const Twine &)> fail) {
        std::string problem;
        llvm::raw_string_ostream os(problem);
        Options options;
        if (failed(options.parseFromString(optionText, os)))
          return fail(problem);
        llvm::Expected<Substitutions> values = options.getSubstitutions();
        if (!values)
          return fail(llvm::toString(values.takeError()));
        if (failed(parsePassPipeline(instantiate(name, *values), manager, os)))
          return fail(problem);
        return success();
      },
      [](function_ref<void(const mlir::detail::PassOptions &)> show) {
        show(Options());
      });
}

void cg::registerCodegen() {
  registerCommonPasses();
  registerCUDAPasses();
  registerDispatchPasses();
  registerPreprocessPasses();
  registerROCmPasses();
  registerVulkanPasses();
  registerText<TargetOptions<Api::Cuda>>("cg-cuda",
                                         "Compile for an NVIDIA GPU");
  registerText<TargetOptions<Api::Rocm>>("cg-rocm", "Compile for an AMD GPU");
  registerText<VulkanOptions>("cg-vulkan", "Compile for Vulkan");
  registerText<ExtractOptions>("cg-extract-dispatch",
                               "Make one dispatch a program of its own");
  registerText<StageOptions>("cg-stage-import", "Convert pasted dialects");
  registerText<DispatchOptions>("cg-stage-dispatch",
                                "Split a program into host code and kernels");
  registerText<StrategyOptions>("cg-stage-tile",
                                "Choose strategies, tile and vectorize");
  registerText<StageOptions>("cg-stage-threads",
                             "Distribute to threads and flatten buffers");
  registerText<StageOptions>(
      "cg-stage-outline", "Hoist addresses, check limits and outline kernels");
  registerText<StageOptions>("cg-stage-expand",
                             "Expand the ops that no backend takes");
}

#include "ReportViewer.h"

#include "Report/Page.h"
#include "ToolFiles.h"
#include "cg/Driver/Tool.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace cg;
using llvm::createStringError;
using llvm::Error;
namespace cl = llvm::cl;

namespace {
/// Refuses an unknown metric before anything has run.
struct MetricNameParser : cl::parser<std::string> {
  using parser::parser;
  bool parse(cl::Option &option, StringRef, StringRef text, std::string &name) {
    name = text;
    Error error = text.empty() ? Error::success()
                               : analysis::findMetric(text).takeError();
    return error && option.error(toString(std::move(error)));
  }
};

struct RegexParser : cl::parser<std::string> {
  using parser::parser;
  bool parse(cl::Option &option, StringRef, StringRef text,
             std::string &pattern) {
    pattern = text;
    std::string problem;
    return !llvm::Regex(text).isValid(problem) && option.error(problem);
  }
};

class ReportViewer final : public RunViewer {
public:
  bool isRequested() const override { return wantsMetrics() || wantsPage(); }
  Error view(const ObservedRun &run, raw_ostream &os) override;

private:
  bool wantsMetrics() const { return metricNames.getNumOccurrences(); }
  bool wantsPage() const { return pagePath.getNumOccurrences(); }
  SmallVector<size_t> getChosenMetrics() const;
  /// Returns whether the state gave anything to show.
  bool observe(Trace &trace, size_t state, MetricLog &log, Page &page) const;

  cl::list<std::string, bool, MetricNameParser> metricNames{
      "metrics",
      cl::desc("Print, for each step and kernel, the metrics that changed: "
               "all, or those named"),
      cl::value_desc("name,..."),
      cl::ValueOptional,
      cl::CommaSeparated,
      cl::cat(getFlagCategory())};
  cl::opt<std::string> pagePath{
      "report", cl::desc("Write the whole run as one offline page"),
      cl::value_desc("file.html"), cl::cat(getFlagCategory())};
  cl::opt<std::string, false, RegexParser> kernelPattern{
      "only-kernels",
      cl::desc("Keep --metrics and --report to the kernels whose names match"),
      cl::value_desc("regex"), cl::init(".*"), cl::cat(getFlagCategory())};
};
} // namespace

SmallVector<size_t> ReportViewer::getChosenMetrics() const {
  SmallVector<size_t> chosen;
  for (auto [index, metric] : llvm::enumerate(analysis::getMetrics()))
    if (llvm::is_contained(metricNames, "") ||
        llvm::is_contained(metricNames, metric.name))
      chosen.push_back(index);
  return chosen;
}

bool ReportViewer::observe(Trace &trace, size_t state, MetricLog &log,
                           Page &page) const {
  llvm::Regex wanted(kernelPattern);
  bool isWhole = trace.isWhole(state);
  SharedIR ir = trace.getIR(state);
  std::vector<analysis::Kernel> kernels;
  if (ir) {
    kernels = analysis::findKernels(ir.get());
    log.add(state,
            analysis::profileKernels(llvm::filter_to_vector<0>(
                kernels,
                [&](const auto &kernel) { return wanted.match(kernel.name); })),
            isWhole);
  } else {
    log.addGap(state);
  }
  if (!wantsPage())
    return ir != nullptr;
  std::optional<std::string> text =
      trace.getText(state, {.elidesConstants = true});
  if (!text) {
    page.addGap(state);
    return false;
  }
  bool hasCode = llvm::any_of(llvm::split(*text, '\n'), [](StringRef line) {
    return !line.trim().empty() && !line.ltrim().starts_with("//");
  });
  Sections sections = splitIntoSections(*text, kernels, !isWhole);
  sections.remove_if(
      [&](const auto &section) { return !wanted.match(section.first); });
  page.addState(state, sections, isWhole);
  return hasCode;
}

Error ReportViewer::view(const ObservedRun &run, raw_ostream &os) {
  if (wantsPage() && !llvm::compression::zlib::isAvailable())
    return createStringError("--report needs an LLVM that was built with zlib");
  Trace trace = run.trace.expand();
  MetricLog log;
  Page page;
  bool hasIR = false;
  for (size_t state = 0; state <= trace.countPassed(); ++state)
    if (state == 0 || trace.hasChanged(state - 1))
      hasIR |= observe(trace, state, log, page);
    else if (llvm::is_contained(log.getGaps(), state - 1))
      log.addGap(state);
  if (!hasIR)
    return createStringError(wantsPage()
                                 ? "no step has left any IR to show"
                                 : "no step has left IR that can be measured");
  if (log.getSeries().empty() && kernelPattern.getNumOccurrences())
    return createStringError("no kernel's name matches '" + kernelPattern +
                             "'");

  if (wantsMetrics()) {
    log.print(trace.getPipeline(), getChosenMetrics(), os);
    run.json["metrics"] = log.toJson(trace.getPipeline(), getChosenMetrics());
  }
  if (!wantsPage())
    return Error::success();
  return writeOutputFile(pagePath, page.render({trace, run.inputName, run.blame,
                                                run.getResumeCommand, run.json},
                                               log));
}

std::unique_ptr<RunViewer> cg::createReportViewer() {
  return std::make_unique<ReportViewer>();
}

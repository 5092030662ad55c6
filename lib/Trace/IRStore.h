// Where the IR of a trace is kept. Each source of traces has its own way.

#ifndef CG_TRACE_IRSTORE_H
#define CG_TRACE_IRSTORE_H

#include "IRReader.h"

#include <deque>

namespace cg {

/// See `Trace` for what the functions give.
class IRStore {
public:
  explicit IRStore(std::shared_ptr<IRReader> reader)
      : reader(std::move(reader)) {}
  virtual ~IRStore();

  SharedIR getIR(Version version);
  virtual std::optional<std::string> getText(Version version,
                                             PrintOptions options) = 0;
  virtual std::optional<std::string> getBytes(Version version) = 0;

  /// Whether the version can be had at all.
  virtual bool has(Version version) { return true; }
  virtual bool isWhole(Version version) const { return true; }
  virtual bool areEqual(Version first, Version second) {
    return first == second;
  }

  std::shared_ptr<IRReader> reader;
  /// If set, adds to each state that is read what its text does not say.
  std::function<void(mlir::Operation *)> annotate;

protected:
  /// By default, from `getBytes`.
  virtual SharedIR read(Version version);

private:
  std::deque<std::pair<Version, SharedIR>> cache;
};

} // namespace cg

#endif // CG_TRACE_IRSTORE_H

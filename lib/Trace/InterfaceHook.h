// Some of what MLIR does raises no action, but goes through an interface. Each
// context has its own table of an interface's methods for each op or attribute,
// so an entry there can be replaced without any effect on other contexts.

#ifndef CG_TRACE_INTERFACEHOOK_H
#define CG_TRACE_INTERFACEHOOK_H

#include "Support/Assert.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <functional>

namespace cg {

/// Only one of each type can be alive, and it must not outlive the context.
template <typename Concept, typename Result, typename... Arguments>
class InterfaceHook {
public:
  using Method = Result (*)(const Concept *, Arguments...);
  /// Its first argument calls the real method.
  using Handler =
      std::function<Result(llvm::function_ref<Result()>, Arguments...)>;

  InterfaceHook(Method Concept::*method, Handler handler)
      : method(method), handler(std::move(handler)) {
    CG_ASSERT(!alive);
    alive = this;
  }
  InterfaceHook(const InterfaceHook &) = delete;
  ~InterfaceHook() {
    for (auto [table, original] : originals)
      const_cast<Concept *>(table)->*method = original;
    alive = nullptr;
  }

  /// Does nothing if `table` is null, or has the hook already.
  void attach(Concept *table) {
    if (table && originals.try_emplace(table, table->*method).second)
      table->*method = call;
  }

private:
  static Result call(const Concept *table, Arguments... arguments) {
    Method original = alive->originals.lookup(table);
    return alive->handler([&] { return original(table, arguments...); },
                          arguments...);
  }

  static inline InterfaceHook *alive = nullptr;
  Method Concept::*method;
  Handler handler;
  llvm::DenseMap<const Concept *, Method> originals;
};

} // namespace cg

#endif // CG_TRACE_INTERFACEHOOK_H

// Passes that leave valid IR which computes something else.

#ifndef CG_TEST_PLUGIN_MISCOMPILE_H
#define CG_TEST_PLUGIN_MISCOMPILE_H

namespace cg::test {

void registerMiscompilingPasses();

void plantLlvmSlip();

} // namespace cg::test

#endif // CG_TEST_PLUGIN_MISCOMPILE_H

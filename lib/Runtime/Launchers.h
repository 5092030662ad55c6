// The launcher of each API.

#ifndef CG_LIB_RUNTIME_LAUNCHERS_H
#define CG_LIB_RUNTIME_LAUNCHERS_H

#include "Device.h"

namespace cg {

Launcher getCudaLauncher();
Launcher getHipLauncher();
Launcher getVulkanLauncher();

} // namespace cg

#endif // CG_LIB_RUNTIME_LAUNCHERS_H

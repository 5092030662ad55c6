// The flags that show a whole run: --metrics and --report.

#ifndef CG_DRIVER_REPORTVIEWER_H
#define CG_DRIVER_REPORTVIEWER_H

#include "cg/Driver/RunViewer.h"

namespace cg {

/// Declares --metrics, --report and --only-kernels.
std::unique_ptr<RunViewer> createReportViewer();

} // namespace cg

#endif // CG_DRIVER_REPORTVIEWER_H

#pragma once

#include "daemon/export/export_job.hpp"

namespace opsmith::daemon {

/// Writes the fastest passing kernel of each of CANN Bench's operators as that benchmark's submission folder.
void export_cann_bench(ExportJob& job, const fs::path& benchmark);

}  // namespace opsmith::daemon

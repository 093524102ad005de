#pragma once

#include "daemon/cli/console.hpp"
#include "daemon/cli/flags.hpp"

namespace opsmith::daemon {

// Each takes the arguments after its name and returns the exit status. What it throws counts as bad input.
int run_command(Arguments arguments);
int serve_command(Arguments arguments);
int submit_command(Arguments arguments);
int status_command(Arguments arguments);
int cancel_command(Arguments arguments);
int pause_command(Arguments arguments);
int resume_command(Arguments arguments);
int retry_command(Arguments arguments);
int devices_command(Arguments arguments);
int report_command(Arguments arguments);
int eval_command(Arguments arguments);
int profile_command(Arguments arguments);
int run_dataset_command(Arguments arguments);
int export_command(Arguments arguments);
int check_command(Arguments arguments);
int import_command(Arguments arguments);
int doctor_command(Arguments arguments);
int example_command(Arguments arguments);
int diagnose_command(Arguments arguments);
int cases_command(Arguments arguments);
int skills_command(Arguments arguments);
int try_command(Arguments arguments);
int agent_command(Arguments arguments);
int worker_command(Arguments arguments);

}  // namespace opsmith::daemon

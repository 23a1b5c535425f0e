// Starts and ends MPI, if mpirun or its like started this process.
#pragma once

#include "job.hpp"
#include "settings.hpp"

namespace txlane::app {

job start_job(const common_settings& common);

/// Ends the process's part in a job that all its processes end alike.
void end_job();
/// Ends every process of the job, since the others may be waiting for this one.
void abort_job(int status);

/// Negative unless MPI has been started.
int launched_rank();

}  // namespace txlane::app

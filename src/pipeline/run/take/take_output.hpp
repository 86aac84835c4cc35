#pragma once

#include "pipeline/run/sinks/run_sink.hpp"

namespace vrecon {

/// Writes a run's take.mp4, which is put together anew from the groups and the sound whenever a call ends. Throws an
/// Error now for whatever would refuse it then.
std::unique_ptr<RunSink> make_take_file_sink(const RunContext& context);

/// Returns whether a folder's take.mp4 is one that vrecon wrote, even if it has been damaged since.
bool has_own_take(const Path& out);

}  // namespace vrecon

#pragma once

#include "pipeline/run/resume_plan.hpp"
#include "pipeline/run/sinks/run_sink.hpp"

namespace vrecon {

/// Writes report.json (docs/programs.md), which records `options` beside those of the context, and preview.png.
std::unique_ptr<RunSink> make_report_sink(const RunContext& context, Json options, const ResumePlan& plan);

/// Returns a frame's entry in the report's list "frames".
std::string report_entry(const Record& record);

}  // namespace vrecon

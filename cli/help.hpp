#pragma once

#include <CLI/CLI.hpp>

namespace vrecon::cli {

/// Returns the text that --help prints for a program or subcommand, which is invoked as `command`.
///
/// CLI11's own text shows the C++ types and validators of the options. This one shows, for each option, the name of
/// its value as set by type_name(), its description, the options that it needs, and its default if it has one.
std::string format_help(const CLI::App& app, const std::string& command);

}  // namespace vrecon::cli

#pragma once

#include <vrecon/option_table.hpp>

#include "support.hpp"

/// Keyword arguments. An unknown keyword or a wrong type is a TypeError, and a value out of range an Error.
namespace vrecon::python {

/// Sets a job's options, in the order of its table. None unsets an option, and empties a list, a map or a range.
void set_options(std::span<const Option> table, const py::dict& keywords);

void set_settings(const Settings& settings, const py::dict& keywords);

/// Returns a stage's options: the defaults, but for these keywords.
template <class StageOptions>
StageOptions settings_from(const py::dict& keywords) {
  StageOptions options;
  set_settings(options.settings(), keywords);
  return options;
}

}  // namespace vrecon::python

#pragma once

#include "io/text/json_field.hpp"

namespace vrecon {

/// Reads a file of JSON, YAML or OpenCV's XML as a JSON tree, and hands its root to `use`. The notation is told from
/// the contents. Any Error is made to name the file.
void read_tree(const Path& path, const std::function<void(const JsonField&)>& use);

}  // namespace vrecon

#include "nn/layer_shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vrecon {

std::vector<float> read_parameter(const TensorFile& file, const std::string& name,
                                  const std::vector<std::int64_t>& shape) {
  std::vector<float> values = file.get<float>(name);
  if (file.shape(name) != shape ||
      std::ssize(values) != std::reduce(shape.begin(), shape.end(), 1L, std::multiplies())) {
    throw Error("{}: \"{}\" has {} values in the shape {}; expected {}", file.source(), name, values.size(),
                file.shape(name), shape);
  }
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw Error("{}: \"{}\" holds a value that is not a finite number", file.source(), name);
  return values;
}

}  // namespace vrecon

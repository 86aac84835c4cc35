#pragma once

#include "core/launch.hpp"

namespace vrecon::specular {

/// Runs a parallel loop whose body is compiled for the processor's best instructions, with all that it calls inlined.
/// Unlike launch(), it runs only on the CPU, and so the body may be any lambda.
template <class Body>
void quick_for(std::int64_t count, const Body& body) {
  parallel_for(count, [&](std::int64_t i) { detail::with_best_instructions([&] { body(i); }); });
}

}  // namespace vrecon::specular

#pragma once

#include <vrecon/core/parallel.hpp>
#include <vrecon/geometry/mesh.hpp>

namespace vrecon {

/// Replaces each vertex's value by the mean of itself and its neighbours, so many times.
template <class T>
void diffuse(std::vector<T>& values, const Adjacency& adjacency, int passes) {
  std::vector<T> next(values.size());
  for (int pass = 0; pass < passes; ++pass) {
    parallel_for(std::ssize(values), [&](std::int64_t v) {
      T sum = values[v];
      for (const int n : adjacency.of(v)) sum += values[n];
      next[v] = sum * (1 / float(1 + adjacency.of(v).size()));
    });
    values.swap(next);
  }
}

}  // namespace vrecon

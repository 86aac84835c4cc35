#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace vrecon {

/// Union-find over the numbers from 0 to `count` - 1. The root of a set is its lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  /// Returns the root of the set that holds `i`, and halves the path to it on the way.
  int find(int i) {
    while (parent_[i] != i) {
      parent_[i] = parent_[parent_[i]];
      i = parent_[i];
    }
    return i;
  }

  void join(int a, int b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<int> parent_;
};

}  // namespace vrecon

#pragma once

#include "core/stream.hpp"

/// Prefix sums and sorting, on either device.
namespace vrecon {

/// Replaces each value by the sum of those before it (an exclusive prefix sum), and fetches the total. The buffer has
/// one entry to spare at its end, whose value is ignored and which receives the total.
///
/// This is how kernels make output of varying length: one launch counts what each index will write, the prefix sum
/// turns the counts into offsets, and a second launch writes at those offsets.
class PrefixSum {
 public:
  explicit PrefixSum(Buffer<int>& values);

  /// On a GPU this waits for all earlier launches.
  int total() const { return total_.values()[0]; }

 private:
  Fetch<int> total_;
};

/// Groups the indices of `keys` by their key, which runs from 0 to starts.size() - 2. The indices with key k end up, in
/// ascending order, from members[starts[k]] to just before members[starts[k + 1]]. There is a key for each member.
void group_by_key(const int* keys, Buffer<int>& starts, Buffer<int>& members);

/// Finds where a key starts among sorted ones, by bisection.
struct FindKeyStarts {
  const int* sorted_keys = nullptr;
  int count = 0;
  int* starts = nullptr;

  VRECON_HOST_DEVICE void operator()(std::int64_t key) const {
    int low = 0, high = count;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (sorted_keys[middle] < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    starts[key] = low;
  }
};

}  // namespace vrecon

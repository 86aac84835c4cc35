#include "core/scan.hpp"

#include <bit>

#include "core/launch.hpp"

namespace vrecon {
namespace {

Fetch<int> sum_and_fetch_total(Buffer<int>& values) {
  const int count = int(values.size()) - 1;
  if (values.device() == Device::kCuda) {
    cuda::exclusive_sum(values.data(), count + 1);
  } else {
    values[count] = SoloTeam::prefix_sum(values.data(), count);
  }
  return Fetch(values, count);
}

}  // namespace

PrefixSum::PrefixSum(Buffer<int>& values) : total_(sum_and_fetch_total(values)) {}

void group_by_key(const int* keys, Buffer<int>& starts, Buffer<int>& members) {
  const Device device = starts.device();
  const int count = int(members.size()), key_count = int(starts.size()) - 1;
  if (device != Device::kCuda)
    return team_group(SoloTeam{}, count, key_count, [keys](int i) { return keys[i]; }, starts.data(), members.data());

  Buffer<int> sorted_keys(device, count);
  const int key_bits = std::bit_width(unsigned(key_count));
  if (count > 0)
    cuda::sort_pairs(keys, count_up(device, count).data(), count, key_bits, sorted_keys.data(), members.data());
  launch(device, starts.size(),
         FindKeyStarts{.sorted_keys = sorted_keys.data(), .count = count, .starts = starts.data()});
}

}  // namespace vrecon

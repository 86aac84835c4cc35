#pragma once

#include <cmath>
#include <utility>

#include "core/atomics.hpp"

/// A task is a kernel with steps that depend on each other, such as a solver's. A team works through it together: on a
/// GPU a block of threads, and on the CPU one thread. All of a team must make the same calls on it, in the same order.
namespace vrecon {

struct SoloTeam {
  static constexpr bool leads() { return true; }
  static constexpr void sync() {}

  /// Calls `step(i)` for each i below `count`, and returns when the whole team has.
  template <class Step>
  static void each(int count, const Step& step) {
    for (int i = 0; i < count; ++i) step(i);
  }

  /// Calls `step(i, total)`, which adds to a total that starts as `none`. Returns the merger of the team's totals.
  template <class T, class Step, class Merge>
  static T reduce(int count, T none, const Step& step, const Merge& /*merge*/) {
    for (int i = 0; i < count; ++i) step(i, none);
    return none;
  }

  /// Replaces each value by the sum of those before it, and returns the sum of all.
  static int prefix_sum(int* values, int count) {
    int sum = 0;
    for (int i = 0; i < count; ++i) sum += std::exchange(values[i], sum);
    return sum;
  }

  /// As atomic_add and atomic_lower, for places that only this team uses.
  static int add(int& place, int value) { return std::exchange(place, place + value); }
  static int lower(int& place, int value) { return std::exchange(place, value < place ? value : place); }
};

/// The same for many threads. `barrier()` returns when all have called it.
template <class Barrier>
struct SharedTeam {
  struct alignas(16) Slot {
    std::array<unsigned char, 32> bytes;
  };

  int rank = 0, size = 1;
  Slot* slots = nullptr;  ///< One for each thread.
  Barrier barrier;

  VRECON_HOST_DEVICE bool leads() const { return rank == 0; }
  VRECON_HOST_DEVICE void sync() const { barrier(); }

  template <class Step>
  VRECON_HOST_DEVICE void each(int count, const Step& step) const {
    for (int i = rank; i < count; i += size) step(i);
    sync();
  }

  template <class T, class Step, class Merge>
  VRECON_HOST_DEVICE T reduce(int count, T none, const Step& step, const Merge& merge) const {
    for (int i = rank; i < count; i += size) step(i, none);
    return scan(none, merge);
  }

  VRECON_HOST_DEVICE int prefix_sum(int* values, int count) const {
    const int share = (count + size - 1) / size, begin = rank * share,
              end = begin + share < count ? begin + share : count;
    int own = 0;
    for (int i = begin; i < end; ++i) own += values[i];
    int sum = own;
    const int total = scan(sum, [](int a, int b) { return a + b; });
    sum -= own;
    for (int i = begin; i < end; ++i) {
      const int value = values[i];
      values[i] = sum;
      sum += value;
    }
    sync();
    return total;
  }

  VRECON_HOST_DEVICE static int add(int& place, int value) { return atomic_add(place, value); }
  VRECON_HOST_DEVICE static int lower(int& place, int value) { return atomic_lower(place, value); }

 private:
  /// Merges into `value` those of the threads before this one, and returns the merger of all.
  template <class T, class Merge>
  VRECON_HOST_DEVICE T scan(T& value, const Merge& merge) const {
    static_assert(sizeof(T) <= sizeof(Slot) && alignof(T) <= alignof(Slot));
    T* shared = reinterpret_cast<T*>(slots);
    for (int reach = 1;; reach *= 2) {
      shared[rank] = value;
      sync();
      if (reach >= size) break;
      if (rank >= reach) value = merge(shared[rank - reach], value);
      sync();
    }
    T total = shared[size - 1];
    sync();
    return total;
  }
};

/// The sum of `term(i)`. Like each(), it may have other effects.
template <class T, class Team, class Term>
VRECON_HOST_DEVICE T team_sum(const Team& team, int count, const T& zero, const Term& term) {
  return team.reduce(
      count, zero, [&](int i, T& sum) { sum += term(i); }, [](const T& a, const T& b) -> T { return a + b; });
}

/// Nearly the value that this share of the `value(i)` lie below, but no further out than `low` and `high`. NaNs do not
/// count; if there is nothing else, it is NaN.
template <class Team, class Value>
VRECON_HOST_DEVICE float team_quantile(const Team& team, int count, float share, float low, float high,
                                       const Value& value) {
  const auto below = [&](float limit) {
    return team_sum(team, count, 0, [&](int i) { return int(value(i) <= limit); });
  };
  const int all = below(INFINITY);
  for (int step = 0; step < 16; ++step) {
    const float middle = (low + high) / 2;
    (below(middle) > int(share * float(all)) ? high : low) = middle;
  }
  return all > 0 ? high : NAN;
}

/// The lowest and the highest corner of the box of the points that are not NaN.
template <class Team>
VRECON_HOST_DEVICE Eigen::Matrix<float, 3, 2> team_bounds(const Team& team, int count, const Vec3* points) {
  using Extremes = Eigen::Matrix<float, 3, 2>;
  const auto merge = [](const Extremes& a, const Extremes& b) {
    Extremes both;
    both.col(0) = a.col(0).cwiseMin(b.col(0));
    both.col(1) = a.col(1).cwiseMax(b.col(1));
    return both;
  };
  Extremes none;
  none.col(0).setConstant(INFINITY);
  none.col(1).setConstant(-INFINITY);
  const auto step = [&](int i, Extremes& box) {
    if (points[i].z() < INFINITY) box = merge(box, points[i].replicate<1, 2>());
  };
  return team.reduce(count, none, step, merge);
}

/// Sorts the numbers below `count` by `key(i)`, which is below `keys`, and otherwise by themselves. Those of key k come
/// to lie in `members` from starts[k] up to starts[k + 1].
template <class Team, class Key>
VRECON_HOST_DEVICE void team_group(const Team& team, int count, int keys, const Key& key, int* starts, int* members) {
  int* ends = starts + 1;  // First the groups' sizes, then where they start, and once they are filled, where they end.
  team.each(keys + 1, [&](int k) { starts[k] = 0; });
  team.each(count, [&](int i) { team.add(ends[key(i)], 1); });
  team.prefix_sum(ends, keys);
  team.each(count, [&](int i) { members[team.add(ends[key(i)], 1)] = i; });
  if constexpr (!std::is_same_v<Team, SoloTeam>) {
    team.each(keys, [&](int k) {
      for (int next = starts[k] + 1; next < ends[k]; ++next) {
        const int member = members[next];
        int at = next;
        for (; at > starts[k] && members[at - 1] > member; --at) members[at] = members[at - 1];
        members[at] = member;
      }
    });
  }
}

}  // namespace vrecon

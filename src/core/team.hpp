#pragma once

#include <cmath>
#include <utility>

#include "core/atomics.hpp"

/// Tasks and teams, the second half of the kernel model that core/launch.hpp introduces.
///
/// Some work, such as conjugate gradients, is a long chain of small parallel loops, each of which needs the result of
/// the last. A launch for each loop would cost more than the loop. Such work is written as a task: a kernel whose call
/// operator takes a team of threads instead of an index.
///
///     template <class Team>
///     VRECON_HOST_DEVICE void operator()(const Team& team) const {
///       const float sum = team_sum(team, count, 0.0f, [&](int i) { return values[i]; });
///       team.each(count, [&](int i) { values[i] /= sum; });
///       if (team.leads()) *total = sum;
///     }
///
/// On a GPU the team is one block of threads (SharedTeam). On the CPU it is a single thread (SoloTeam), and the cores
/// are kept busy by running several tasks at once. Every thread of the team runs the whole call operator, and so:
/// - Local variables are each thread's own. A result of the team, such as `sum` above, is given to every thread.
/// - All threads must make the same calls on the team in the same order, since those calls wait for the whole team.
/// - Outside a team's loop, only the leader should write to memory. Call sync() before the others read what it wrote.
namespace vrecon {

/// The team of one thread that runs a task on the CPU. Its comments describe the interface of every team.
struct SoloTeam {
  /// Returns true on exactly one thread of the team.
  static constexpr bool leads() { return true; }

  /// Waits until every thread has come here, after which each sees what the others wrote.
  static constexpr void sync() {}

  /// Shares out the calls `step(i)`, for i from 0 to `count` - 1, and returns when all are done.
  template <class Step>
  static void each(int count, const Step& step) {
    for (int i = 0; i < count; ++i) step(i);
  }

  /// Shares out the calls `step(i, total)`, where `total` is the calling thread's own and starts as `identity`. Returns
  /// the threads' totals combined by `merge(a, b)`.
  template <class T, class Step, class Merge>
  static T reduce(int count, T identity, const Step& step, const Merge& /*merge*/) {
    for (int i = 0; i < count; ++i) step(i, identity);
    return identity;
  }

  /// Replaces each value by the sum of those before it, and returns the sum of all.
  static int prefix_sum(int* values, int count) {
    int sum = 0;
    for (int i = 0; i < count; ++i) sum += std::exchange(values[i], sum);
    return sum;
  }

  /// Returns the old value. It is atomic only on a GPU, so on the CPU no other team may use it.
  static int add(int& target, int value) { return std::exchange(target, target + value); }

  /// Stores the minimum of `target` and `value` in the same way, and returns the old value.
  static int lower(int& target, int value) { return std::exchange(target, value < target ? value : target); }
};

/// A team of many threads, with the interface of SoloTeam. Each thread holds its own copy, which differs in `rank`.
template <class Barrier>
struct SharedTeam {
  /// Room for one thread's partial result in a reduction.
  struct alignas(16) Slot {
    std::array<unsigned char, 32> bytes;
  };

  int rank = 0;  ///< This thread's number in the team.
  int size = 1;
  Slot* slots = nullptr;  ///< Memory that the team shares, with one slot for each thread.
  Barrier barrier;        ///< A call of it returns when all threads have called it.

  VRECON_HOST_DEVICE bool leads() const { return rank == 0; }
  VRECON_HOST_DEVICE void sync() const { barrier(); }

  template <class Step>
  VRECON_HOST_DEVICE void each(int count, const Step& step) const {
    for (int i = rank; i < count; i += size) step(i);
    sync();
  }

  template <class T, class Step, class Merge>
  VRECON_HOST_DEVICE T reduce(int count, T identity, const Step& step, const Merge& merge) const {
    for (int i = rank; i < count; i += size) step(i, identity);
    return scan(identity, merge);
  }

  VRECON_HOST_DEVICE int prefix_sum(int* values, int count) const {
    // Each thread sums one run of the values, a scan gives the sum before each run, and each thread fills its run in.
    const int run_length = (count + size - 1) / size;
    const int begin = rank * run_length;
    const int end = begin + run_length < count ? begin + run_length : count;
    int run_sum = 0;
    for (int i = begin; i < end; ++i) run_sum += values[i];
    int sum = run_sum;
    const int total = scan(sum, [](int a, int b) { return a + b; });
    sum -= run_sum;
    for (int i = begin; i < end; ++i) {
      const int value = values[i];
      values[i] = sum;
      sum += value;
    }
    sync();
    return total;
  }

  VRECON_HOST_DEVICE static int add(int& target, int value) { return atomic_add(target, value); }
  VRECON_HOST_DEVICE static int lower(int& target, int value) { return atomic_min(target, value); }

 private:
  /// An inclusive scan across the threads (Hillis and Steele 1986). It merges into `value` the values of all threads of
  /// lower rank, and returns the values of the whole team merged.
  template <class T, class Merge>
  VRECON_HOST_DEVICE T scan(T& value, const Merge& merge) const {
    static_assert(sizeof(T) <= sizeof(Slot) && alignof(T) <= alignof(Slot));
    T* shared = reinterpret_cast<T*>(slots);
    for (int offset = 1;; offset *= 2) {
      shared[rank] = value;
      sync();
      if (offset >= size) break;
      if (rank >= offset) value = merge(shared[rank - offset], value);
      sync();
    }
    T total = shared[size - 1];
    sync();
    return total;
  }
};

/// Returns the sum of `term(i)` for i from 0 to `count` - 1. Each term is computed once, so it may have side effects.
template <class T, class Team, class Term>
VRECON_HOST_DEVICE T team_sum(const Team& team, int count, const T& zero, const Term& term) {
  return team.reduce(
      count, zero, [&](int i, T& sum) { sum += term(i); }, [](const T& a, const T& b) -> T { return a + b; });
}

/// Approximates the value that `share` of the `value(i)` lie below, by bisecting the range from `low` to `high`, which
/// needs neither sorting nor memory. Values that are NaN are ignored; if all are, the result is NaN.
template <class Team, class Value>
VRECON_HOST_DEVICE float team_quantile(const Team& team, int count, float share, float low, float high,
                                       const Value& value) {
  constexpr int kBisections = 16;  // The result is good to 1 / 65536 of the range.
  const auto count_up_to = [&](float limit) {
    return team_sum(team, count, 0, [&](int i) { return int(value(i) <= limit); });
  };
  const int valid = count_up_to(INFINITY);
  for (int step = 0; step < kBisections; ++step) {
    const float middle = (low + high) / 2;
    if (count_up_to(middle) > int(share * float(valid))) {
      high = middle;
    } else {
      low = middle;
    }
  }
  return valid > 0 ? high : NAN;
}

/// Returns the bounding box of the points, with its lowest corner in column 0 and its highest in column 1. Points that
/// are NaN are ignored.
template <class Team>
VRECON_HOST_DEVICE Eigen::Matrix<float, 3, 2> team_bounds(const Team& team, int count, const Vec3* points) {
  using Extremes = Eigen::Matrix<float, 3, 2>;
  const auto merge = [](const Extremes& a, const Extremes& b) {
    Extremes both;
    both.col(0) = a.col(0).cwiseMin(b.col(0));
    both.col(1) = a.col(1).cwiseMax(b.col(1));
    return both;
  };
  Extremes identity;
  identity.col(0).setConstant(INFINITY);
  identity.col(1).setConstant(-INFINITY);
  const auto step = [&](int i, Extremes& box) {
    if (points[i].z() < INFINITY) box = merge(box, points[i].replicate<1, 2>());
  };
  return team.reduce(count, identity, step, merge);
}

/// Groups the indices from 0 to `count` - 1 by `key(i)`, which runs from 0 to `keys` - 1 (a counting sort). The indices
/// with key k end up, in ascending order, from members[starts[k]] to just before members[starts[k + 1]]. So `starts`
/// needs `keys` + 1 entries, and `members` needs `count`.
template <class Team, class Key>
VRECON_HOST_DEVICE void team_group(const Team& team, int count, int keys, const Key& key, int* starts, int* members) {
  // ends[k] first counts group k, then says where it starts, and moves to its end as the group is filled.
  int* ends = starts + 1;
  team.each(keys + 1, [&](int k) { starts[k] = 0; });
  team.each(count, [&](int i) { team.add(ends[key(i)], 1); });
  team.prefix_sum(ends, keys);
  team.each(count, [&](int i) { members[team.add(ends[key(i)], 1)] = i; });
  // Many threads fill a group in any order. An insertion sort makes the result the same on every run.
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

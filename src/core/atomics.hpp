#pragma once

#include <bit>
#include <vrecon/core/types.hpp>

/// What the threads of one kernel may do to the same place at once. The operations return what was there before. None
/// adds floats, so that the order in which threads come leaves no trace in a result.
namespace vrecon {

#ifdef __CUDA_ARCH__
#define VRECON_ON_GPU_ELSE(gpu, cpu) gpu
#else
#define VRECON_ON_GPU_ELSE(gpu, cpu) cpu
#endif

VRECON_HOST_DEVICE inline int count_bits(std::uint64_t bits) {
  return VRECON_ON_GPU_ELSE(__popcll(bits), std::popcount(bits));
}
VRECON_HOST_DEVICE inline int lowest_bit(std::uint64_t bits) {
  return VRECON_ON_GPU_ELSE(__ffsll(static_cast<long long>(bits)) - 1, std::countr_zero(bits));
}

VRECON_HOST_DEVICE inline int atomic_load(const int& place) {
  return VRECON_ON_GPU_ELSE(*static_cast<const volatile int*>(&place), __atomic_load_n(&place, __ATOMIC_RELAXED));
}
VRECON_HOST_DEVICE inline void atomic_store(int& place, int value) {
  VRECON_ON_GPU_ELSE(*static_cast<volatile int*>(&place) = value, __atomic_store_n(&place, value, __ATOMIC_RELAXED));
}
VRECON_HOST_DEVICE inline int atomic_add(int& place, int value) {
  return VRECON_ON_GPU_ELSE(atomicAdd(&place, value), __atomic_fetch_add(&place, value, __ATOMIC_RELAXED));
}
VRECON_HOST_DEVICE inline void atomic_add(std::int64_t& place, std::int64_t value) {
  VRECON_ON_GPU_ELSE(atomicAdd(reinterpret_cast<unsigned long long*>(&place), static_cast<unsigned long long>(value)),
                     __atomic_fetch_add(&place, value, __ATOMIC_RELAXED));
}

/// Puts `value` there if `expected` is.
VRECON_HOST_DEVICE inline int atomic_replace(int& place, int expected, int value) {
  return VRECON_ON_GPU_ELSE(atomicCAS(&place, expected, value), __sync_val_compare_and_swap(&place, expected, value));
}

/// Puts `value` there if it is lower.
VRECON_HOST_DEVICE inline int atomic_lower(int& place, int value) {
  int seen = atomic_load(place);
  for (int expected = value; value < seen && seen != expected;) seen = atomic_replace(place, expected = seen, value);
  return seen;
}

/// DisjointSets for kernels. Each entry of `parents` starts as its own number; a set is named by its lowest member.
struct AtomicDisjointSets {
  int* parents = nullptr;

  VRECON_HOST_DEVICE int find(int i) const {
    for (int parent = atomic_load(parents[i]); parent != i;) {
      const int above = atomic_load(parents[parent]);
      if (above == parent) return parent;
      atomic_store(parents[i], above);
      parent = atomic_load(parents[i = above]);
    }
    return i;
  }

  VRECON_HOST_DEVICE void join(int a, int b) const {
    for (a = find(a), b = find(b); a != b; a = find(a), b = find(b)) {
      const int high = a > b ? a : b;
      if (atomic_replace(parents[high], high, a + b - high) == high) return;
    }
  }
};

}  // namespace vrecon

#pragma once

#include <bit>
#include <vrecon/core/types.hpp>

/// Bit counting and atomic operations for kernels, on either device. None of the atomic operations adds floats, since
/// the rounding of such a sum would depend on the order in which the threads arrive.
namespace vrecon {

// This chooses the first expression when the code is compiled for a GPU, and the second for the CPU.
#ifdef __CUDA_ARCH__
#define VRECON_ON_GPU_ELSE(gpu, cpu) gpu
#else
#define VRECON_ON_GPU_ELSE(gpu, cpu) cpu
#endif

/// Returns how many bits are set.
VRECON_HOST_DEVICE inline int count_bits(std::uint64_t bits) {
  return VRECON_ON_GPU_ELSE(__popcll(bits), std::popcount(bits));
}

/// Returns the position of the lowest set bit, of which there must be one.
VRECON_HOST_DEVICE inline int lowest_bit(std::uint64_t bits) {
  return VRECON_ON_GPU_ELSE(__ffsll(static_cast<long long>(bits)) - 1, std::countr_zero(bits));
}

/// Reads a place that other threads may be writing.
VRECON_HOST_DEVICE inline int atomic_load(const int& place) {
  return VRECON_ON_GPU_ELSE(*static_cast<const volatile int*>(&place), __atomic_load_n(&place, __ATOMIC_RELAXED));
}

/// Writes a place that other threads may be reading or writing.
VRECON_HOST_DEVICE inline void atomic_store(int& place, int value) {
  VRECON_ON_GPU_ELSE(*static_cast<volatile int*>(&place) = value, __atomic_store_n(&place, value, __ATOMIC_RELAXED));
}

/// Adds to a place, and returns its old value.
VRECON_HOST_DEVICE inline int atomic_add(int& place, int value) {
  return VRECON_ON_GPU_ELSE(atomicAdd(&place, value), __atomic_fetch_add(&place, value, __ATOMIC_RELAXED));
}

/// Adds to a 64-bit place, such as a fixed-point sum.
VRECON_HOST_DEVICE inline void atomic_add(std::int64_t& place, std::int64_t value) {
  VRECON_ON_GPU_ELSE(atomicAdd(reinterpret_cast<unsigned long long*>(&place), static_cast<unsigned long long>(value)),
                     __atomic_fetch_add(&place, value, __ATOMIC_RELAXED));
}

/// Sets bits of a place.
VRECON_HOST_DEVICE inline void atomic_or(std::uint64_t& place, std::uint64_t bits) {
  VRECON_ON_GPU_ELSE(atomicOr(reinterpret_cast<unsigned long long*>(&place), static_cast<unsigned long long>(bits)),
                     __atomic_fetch_or(&place, bits, __ATOMIC_RELAXED));
}

/// Stores `value` if the place holds `expected`, and returns its old value either way.
VRECON_HOST_DEVICE inline int atomic_compare_and_swap(int& place, int expected, int value) {
  return VRECON_ON_GPU_ELSE(atomicCAS(&place, expected, value), __sync_val_compare_and_swap(&place, expected, value));
}

/// Stores `value` if it is lower than what the place holds, and returns the old value either way.
VRECON_HOST_DEVICE inline int atomic_min(int& place, int value) {
  int seen = atomic_load(place);
  while (value < seen) {
    const int expected = seen;
    seen = atomic_compare_and_swap(place, expected, value);
    if (seen == expected) break;
  }
  return seen;
}

/// A lock-free union-find, which is DisjointSets for kernels. The root of a set is its lowest member, so the result
/// does not depend on the order of the joins.
struct AtomicDisjointSets {
  int* parents = nullptr;  ///< Each entry starts as its own index; count_up() makes such a buffer.

  /// Returns the root of the set that holds `i`, and halves the path to it on the way.
  VRECON_HOST_DEVICE int find(int i) const {
    int parent = atomic_load(parents[i]);
    while (parent != i) {
      const int grandparent = atomic_load(parents[parent]);
      if (grandparent == parent) return parent;
      atomic_store(parents[i], grandparent);
      i = grandparent;
      parent = atomic_load(parents[i]);
    }
    return i;
  }

  /// Merges the sets of `a` and `b`. It tries again if another thread gave the higher root a parent first.
  VRECON_HOST_DEVICE void join(int a, int b) const {
    while (true) {
      a = find(a);
      b = find(b);
      if (a == b) return;
      const int high = a > b ? a : b;
      const int low = a > b ? b : a;
      if (atomic_compare_and_swap(parents[high], high, low) == high) return;
    }
  }
};

}  // namespace vrecon

#pragma once

#include <bit>
#include <vrecon/core/types.hpp>

/// Bit counting and atomic operations for kernels, on either device. None of the atomic operations adds floats, since
/// the rounding of such a sum would depend on the order in which the threads arrive.
namespace vrecon {

// Chooses the first expression when the code is compiled for a GPU, and the second for the CPU.
#ifdef __CUDA_ARCH__
#define VRECON_ON_GPU_ELSE(gpu, cpu) gpu
#else
#define VRECON_ON_GPU_ELSE(gpu, cpu) cpu
#endif

VRECON_HOST_DEVICE inline int count_bits(std::uint64_t bits) {
  return VRECON_ON_GPU_ELSE(__popcll(bits), std::popcount(bits));
}

/// Returns the position of the lowest set bit, of which there must be one.
VRECON_HOST_DEVICE inline int lowest_bit(std::uint64_t bits) {
  return VRECON_ON_GPU_ELSE(__ffsll(static_cast<long long>(bits)) - 1, std::countr_zero(bits));
}

VRECON_HOST_DEVICE inline int atomic_load(const int& target) {
  return VRECON_ON_GPU_ELSE(*static_cast<const volatile int*>(&target), __atomic_load_n(&target, __ATOMIC_RELAXED));
}

VRECON_HOST_DEVICE inline void atomic_store(int& target, int value) {
  VRECON_ON_GPU_ELSE(*static_cast<volatile int*>(&target) = value, __atomic_store_n(&target, value, __ATOMIC_RELAXED));
}

/// Returns the old value.
VRECON_HOST_DEVICE inline int atomic_add(int& target, int value) {
  return VRECON_ON_GPU_ELSE(atomicAdd(&target, value), __atomic_fetch_add(&target, value, __ATOMIC_RELAXED));
}

VRECON_HOST_DEVICE inline void atomic_add(std::int64_t& target, std::int64_t value) {
  VRECON_ON_GPU_ELSE(atomicAdd(reinterpret_cast<unsigned long long*>(&target), static_cast<unsigned long long>(value)),
                     __atomic_fetch_add(&target, value, __ATOMIC_RELAXED));
}

VRECON_HOST_DEVICE inline void atomic_or(std::uint64_t& target, std::uint64_t bits) {
  VRECON_ON_GPU_ELSE(atomicOr(reinterpret_cast<unsigned long long*>(&target), static_cast<unsigned long long>(bits)),
                     __atomic_fetch_or(&target, bits, __ATOMIC_RELAXED));
}

/// Stores `value` if the target holds `expected`, and returns its old value either way.
VRECON_HOST_DEVICE inline int atomic_compare_and_swap(int& target, int expected, int value) {
  return VRECON_ON_GPU_ELSE(atomicCAS(&target, expected, value), __sync_val_compare_and_swap(&target, expected, value));
}

/// Stores `value` if it is lower than the target, and returns the old value either way.
VRECON_HOST_DEVICE inline int atomic_min(int& target, int value) {
  int seen = atomic_load(target);
  while (value < seen) {
    const int expected = seen;
    seen = atomic_compare_and_swap(target, expected, value);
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

  /// Tries again if another thread gave the higher root a parent first.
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

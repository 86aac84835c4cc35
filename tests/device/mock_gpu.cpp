// Stands in for the CUDA runtime, so that the GPU's path can be run where there is no GPU. Linked before the libraries,
// it takes the place of src/core/cuda. What would go wrong on a GPU goes wrong here:
// - its memory is closed to the CPU but during a launch that points to it, starts as garbage, and ends at a guard page;
// - a kernel that points to the CPU's memory is refused;
// - so is memory that was allocated in another thread's own stream;
// - a kernel's threads run in a shuffled order, and a task's team has several threads, which take turns backwards.
#include "device/mock_gpu.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>
#include <span>
#include <typeinfo>
#include <vrecon/core/error.hpp>

#include "core/cuda/runtime.hpp"
#include "core/team.hpp"
#include "device/gpu.hpp"

namespace vrecon::test {
namespace {

constexpr std::size_t kPage = 4096;

/// This is what the mock knows of the calling thread.
struct Caller {
  int stream = 0;              ///< The default stream is 0.
  std::int64_t started = 0;    ///< This counts its downloads, ...
  std::int64_t completed = 0;  ///< ... and this those that it had started when it last waited.
};
thread_local Caller caller;

/// This records what is allocated on the mock GPU, and what it has been asked to do.
struct Memory {
  struct Allocation {
    std::span<char> pages;  ///< These omit the guard page.
    int stream = 0;
  };

  std::mutex mutex;
  std::map<std::uintptr_t, Allocation> allocations;  ///< They are keyed by address.
  int opened_streams = 0;
  GpuCalls calls;
  bool strict = true;  ///< While this is set, a kernel may not point to the CPU's memory.
};

Memory& memory() {
  static Memory all;
  return all;
}

/// This makes the allocations that it is shown readable and writable, for as long as it lives.
class Access {
 public:
  Access() : alone_(memory().mutex) {}
  ~Access() {
    for (const std::span<char> pages : opened_) mprotect(pages.data(), pages.size(), PROT_NONE);
  }
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;

  /// Opens the allocation that a pointer lies in. Returns false if there is none.
  bool open(const void* pointer) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    const auto after = memory().allocations.upper_bound(address);
    if (after == memory().allocations.begin()) return false;
    const auto& [first, allocation] = *std::prev(after);
    const std::span<char> pages = allocation.pages;
    if (address > first + pages.size()) return false;
    if (allocation.stream != 0 && allocation.stream != caller.stream) throw Error("memory is used outside its stream");
    mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE);
    opened_.push_back(pages);
    return true;
  }

  /// Opens all that a kernel points to. Every word of it that is the address of any memory counts as a pointer.
  template <class Kernel>
  void admit(Kernel kernel) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&kernel);
#endif
    admit({reinterpret_cast<const char*>(&kernel), sizeof kernel}, typeid(Kernel).name());
  }

 private:
  void admit(std::span<const char> kernel, const char* name) {
    for (std::size_t at = 0; at + sizeof(char*) <= kernel.size(); at += sizeof(char*)) {
      char* word = nullptr;
      std::memcpy(static_cast<void*>(&word), &kernel[at], sizeof word);
      unsigned char resident = 0;
      if (word == nullptr || open(word) || !memory().strict) continue;
      if (mincore(word - reinterpret_cast<std::uintptr_t>(word) % kPage, 1, &resident) == 0)
        throw Error("{} points to the CPU's memory, at its byte {}", name, at);
    }
  }

  std::scoped_lock<std::mutex> alone_;
  std::vector<std::span<char>> opened_;
};

/// This runs the threads of a team as coroutines, which give way to each other at barriers.
class Fibers {
 public:
  static constexpr int kCount = 5;

  struct Barrier {
    Fibers* fibers;
    void operator()() const { swapcontext(&fibers->contexts_[fibers->running_], &fibers->scheduler_); }
  };
  using Team = SharedTeam<Barrier>;

  void run(const std::function<void(const Team&)>& task) {
    static Fibers* current = nullptr;
    current = this;
    task_ = &task;
    for (int rank = 0; rank < kCount; ++rank) {
      getcontext(&contexts_[rank]);
      contexts_[rank].uc_stack = {.ss_sp = &stacks_[rank * kStack], .ss_size = kStack};
      contexts_[rank].uc_link = &scheduler_;
      makecontext(&contexts_[rank], [] { current->work(); }, 0);
    }
    for (finished_ = 0; finished_ == 0;) {
      for (running_ = kCount - 1; running_ >= 0; --running_) swapcontext(&scheduler_, &contexts_[running_]);
    }
    current = nullptr;
    if (finished_ != kCount) throw Error("some of a team wait at a barrier that the others have left out");
  }

 private:
  static constexpr std::size_t kStack = 1U << 18U;

  void work() {
    (*task_)({running_, kCount, slots_.data(), {this}});
    ++finished_;
  }

  std::vector<char> stacks_ = std::vector<char>(kCount * kStack);
  std::array<ucontext_t, kCount> contexts_{};
  std::array<Team::Slot, kCount> slots_{};
  ucontext_t scheduler_{};
  const std::function<void(const Team&)>* task_ = nullptr;
  int running_ = 0, finished_ = 0;
};

}  // namespace

GpuCalls take_gpu_calls() {
  const std::scoped_lock alone(memory().mutex);
  return std::exchange(memory().calls, {});
}

bool is_mock_gpu() { return true; }
void admit_tensors(bool admitted) { memory().strict = !admitted; }

}  // namespace vrecon::test

namespace vrecon::cuda {

using test::caller;
using test::kPage;

void check_usable() {}

void synchronize() {
  const std::scoped_lock alone(test::memory().mutex);
  ++test::memory().calls.waits;
  caller.completed = caller.started;
}

void open_stream() {
  const std::scoped_lock alone(test::memory().mutex);
  caller.stream = ++test::memory().opened_streams;
}

void close_stream() noexcept { caller.stream = 0; }

void* allocate(std::size_t bytes) {
  const std::size_t used = (bytes + 63) / 64 * 64, size = (used + kPage - 1) / kPage * kPage;
  const std::span pages(
      static_cast<char*>(mmap(nullptr, size + kPage, PROT_WRITE | PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      size);
  std::ranges::fill(pages, char(0xFF));
  mprotect(pages.data(), size + kPage, PROT_NONE);
  const std::scoped_lock alone(test::memory().mutex);
  test::memory().allocations[reinterpret_cast<std::uintptr_t>(pages.data())] = {pages, caller.stream};
  return &pages[size - used];
}

void release(void* memory) noexcept {
  const std::scoped_lock alone(test::memory().mutex);
  const auto found = std::prev(test::memory().allocations.upper_bound(reinterpret_cast<std::uintptr_t>(memory)));
  munmap(found->second.pages.data(), found->second.pages.size() + kPage);
  test::memory().allocations.erase(found);
}

void copy(void* to, const void* from, std::size_t bytes) {
  test::Access access;
  access.open(to);
  access.open(from);
  std::memcpy(to, from, bytes);
}

void upload(void* to, const void* from, std::size_t bytes) {
  copy(to, from, bytes);
  const std::scoped_lock alone(test::memory().mutex);
  ++test::memory().calls.uploads;
}

AwaitBytes start_download(const void* from, std::size_t bytes) {
  const auto staging = std::make_shared<std::vector<char>>(bytes);
  copy(staging->data(), from, bytes);
  const std::scoped_lock alone(test::memory().mutex);
  ++test::memory().calls.downloads;
  return [staging, number = ++caller.started]() -> const void* {
    if (number > caller.completed) synchronize();
    return staging->data();
  };
}

void exclusive_sum(int* values, int count) {
  test::Access access;
  access.admit(values);
  ++test::memory().calls.launches;
  SoloTeam::prefix_sum(values, count);
}

void sort_pairs(const int* keys, const int* values, int count, int key_bits, int* sorted_keys, int* sorted_values) {
  test::Access access;
  access.admit(std::array<const int*, 4>{keys, values, sorted_keys, sorted_values});
  ++test::memory().calls.launches;
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return keys[i] % (std::int64_t{1} << key_bits); });
  for (int i = 0; i < count; ++i) {
    sorted_keys[i] = keys[order[i]];
    sorted_values[i] = values[order[i]];
  }
}

template <class Kernel, std::size_t>
void launch(std::int64_t count, const Kernel& kernel) {
  constexpr std::int64_t kRun = 16;  // This many threads stay together, for the cache's sake.
  test::Access access;
  access.admit(kernel);
  test::memory().calls.launches += int(count > 0);

  // Stepping by a number that is coprime to the count of runs visits each once, in a scattered order.
  const std::int64_t runs = (count + kRun - 1) / kRun;
  std::int64_t step = 1 + runs * 5 / 8;
  while (runs > 0 && std::gcd(step, runs) != 1) ++step;
  for (std::int64_t r = 1; r <= runs; ++r) {
    const std::int64_t first = r * step % runs * kRun;
    for (std::int64_t i = std::min(first + kRun, count) - 1; i >= first; --i) kernel(i);
  }
}

template <class Task, std::size_t>
void launch_teams(const Task* tasks, int count) {
  constexpr int kFewTeams = 16;
  if (count == 0) return;
  test::Access access;
  if (!access.open(tasks)) throw Error("the tasks are in the CPU's memory");
  ++test::memory().calls.launches;
  test::memory().calls.few_teams += int(count < kFewTeams);
  for (const Task& task : std::span(tasks, count)) {
    access.admit(task);
    test::Fibers().run(task);
  }
}

}  // namespace vrecon::cuda

#define VRECON_OWN_LAUNCHES
// NOLINTBEGIN(bugprone-suspicious-include): these are the lists of kernels.
#include "color/kernels.cu"
#include "core/kernels.cu"
#include "depth/kernels.cu"
#include "fusion/kernels.cu"
#include "geometry/kernels.cu"
#include "implicit/kernels.cu"
#include "nn/kernels.cu"
#include "reflection/kernels.cu"
// NOLINTEND(bugprone-suspicious-include)

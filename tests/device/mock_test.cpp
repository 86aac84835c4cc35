// These tests need what only the mock GPU can tell.
#include <catch2/catch_test_macros.hpp>
#include <thread>
#include <vrecon/reconstructor.hpp>

#include "core/launch.hpp"
#include "core/stream.hpp"
#include "device/mock_gpu.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {

TEST_CASE("Downloads that are started together cost one wait, and uploads none") {
  take_gpu_calls();
  const std::vector<int> given = {4, 5, 6};
  const Buffer<int> first(Device::kCuda, given), second = count_up(Device::kCuda, 9);
  CHECK(take_gpu_calls().waits == 0);
  const Fetch all(first), last(second, 8);
  CHECK((all.values()[2] == 6 && last.values()[0] == 8));
  CHECK(take_gpu_calls().waits == 1);
  CHECK((first.read(0) == 4 && second.read(3) == 3));
  CHECK(take_gpu_calls().waits == 2);
}

TEST_CASE("A buffer of one thread's stream is refused to another thread") {
  const OwnStream stream(Device::kCuda);
  Buffer<int> values(Device::kCuda, 4);
  std::thread([&] {
    CHECK_THROWS_WITH(launch(Device::kCuda, 4, CountUp{values.data()}), ContainsSubstring("stream"));
  }).join();
}

TEST_CASE("A frame makes the CPU wait at most 15 times") {
  const Rig rig = ring(3);
  const Mesh shape = mesh_of(doll());
  Reconstructor reconstructor(rig, {.look_ahead = false, .voxel_m = 0.01f, .device = Device::kCuda});
  reconstructor.push(record(shape, rig, 0.0015f, 0));
  take_gpu_calls();
  CHECK(count_open_edges(reconstructor.push(record(shape, rig, 0.0015f, 1)).at(0).mesh) == 0);
  CHECK(take_gpu_calls().waits <= 15);
}

}  // namespace vrecon::test

// Usage: stream_benchmark CAPTURE
//
// Makes a capture's meshes with the default options, as a user's C++ program would, and writes nothing.
#include <iostream>
#include <vrecon/core/allocator.hpp>
#include <vrecon/mesh_stream.hpp>

int main(int argc, char** argv) try {
  vrecon::keep_freed_memory();
  if (argc != 2) throw std::invalid_argument("expected a capture");
  vrecon::MeshStream meshes(std::vector<vrecon::Path>{argv[1]}, {});
  while (const std::optional<vrecon::FrameResult> result = meshes.next()) {
    if (result->error) throw std::runtime_error(*result->error);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// stream CAPTURE: prints a line for each mesh of a capture folder, of recordings, or of live cameras.
#include <iostream>
#include <vrecon/mesh_stream.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("expected a capture");
  const std::vector<vrecon::Path> capture = {argv[1]};
  vrecon::MeshStream meshes(capture, {.voxel_m = 0.01f});
  while (const std::optional<vrecon::FrameResult> result = meshes.next()) {
    std::cout << "frame " << result->number << ": " << result->mesh.faces.size() << " faces\n";
    if (result->error) std::cerr << *result->error << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

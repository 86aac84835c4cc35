// meshes CAPTURE: pushes a capture folder's frames into a Reconstructor, and prints a line for each mesh.
#include <iostream>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/reconstructor.hpp>

namespace {

void show(const std::vector<vrecon::FrameResult>& results) {
  for (const vrecon::FrameResult& result : results) {
    std::cout << "frame " << result.number << ": " << 1000 * volume_m3(result.mesh) << " litres, "
              << count_open_edges(result.mesh) << " open edges\n";
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("expected a capture folder");
  vrecon::CaptureFolder source(argv[1]);  // Or fill FrameSets from a camera's SDK.
  vrecon::Reconstructor reconstructor(source.rig(), {.voxel_m = 0.01f});
  while (const auto frame = source.next()) show(reconstructor.push(*frame));
  show(reconstructor.flush());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// sinks CAPTURE OUT: gives each mesh to a folder, which gets PLY files and a take, and to a sink of our own.
#include <iostream>
#include <vrecon/folder_sink.hpp>
#include <vrecon/io/capture.hpp>

namespace {

struct VolumePrinter : vrecon::MeshSink {
  void add(const vrecon::MeshFrame& frame) override {
    std::cout << "frame " << frame.number << ": " << 1000 * volume_m3(frame.mesh) << " litres\n";
  }
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("expected a capture, and a folder for its meshes");
  const std::vector<vrecon::Path> capture = {argv[1]};
  vrecon::FolderSink folder(argv[2], {.also = {vrecon::MeshFormat::kTake}});
  VolumePrinter printer;
  vrecon::feed_sinks(*vrecon::open_capture(capture), {&folder, &printer}, {.voxel_m = 0.01f});
  for (const vrecon::Warning& warning : folder.summary().warnings) std::cerr << warning << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

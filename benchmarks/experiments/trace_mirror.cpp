// trace_mirror METHOD INTER_REFLECTIONS CAPTURE TRUTH OUT.ply: reconstructs a mirror object, with INTER_REFLECTIONS 1
// or 0. Prints the Chamfer distance in mm at the start, after each iteration, and of the result, one a line.
#include <iostream>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/photo_folder.hpp>
#include <vrecon/metrics/comparison.hpp>

#include "specular/reconstruct_scene.hpp"

int main(int argc, char** argv) try {
  using namespace vrecon;
  if (argc != 6) throw Error("expected METHOD INTER_REFLECTIONS CAPTURE TRUTH OUT.ply");
  const std::string_view name = argv[1];
  const auto* method = std::ranges::find(specular::kMethodNames, name, [](const auto& pair) { return pair.first; });
  if (method == specular::kMethodNames.end()) throw Error("there is no method \"{}\"", name);

  const Mesh truth = read_mesh(argv[4]);
  const auto score = [&](const Mesh& mesh) { fmt::print("{}\n", compare(mesh, truth, {.samples = 30000}).chamfer_mm); };
  const PhotoFolder folder = read_photo_folder(argv[3]);
  specular::Scene scene(folder.photos);
  scene.inter_reflections = std::stoi(argv[2]) != 0;
  const Mesh mesh = reconstruct_scene(scene, read_panorama(find_panorama(argv[3])), {method->second, score}, {}).mesh;
  score(mesh);
  write_ply(argv[5], mesh);
} catch (const std::exception& error) {
  std::cerr << "trace_mirror: " << error.what() << '\n';
  return 1;
}

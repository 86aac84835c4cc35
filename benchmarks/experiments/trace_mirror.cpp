// Usage: trace_mirror METHOD INTER_REFLECTIONS CAPTURE TRUTH OUT.ply
//
// This program shows how a method converges on a mirror object. It prints the Chamfer distance from TRUTH in
// millimetres, one a line: at the start, after each iteration, and for the result. INTER_REFLECTIONS is 1 to model
// light that the object reflects onto itself, and 0 to ignore it.
#include <iostream>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/photo_folder.hpp>
#include <vrecon/metrics/comparison.hpp>
#include <vrecon/specular/reconstruct.hpp>

int main(int argc, char** argv) try {
  using namespace vrecon;
  if (argc != 6) throw Error("expected METHOD INTER_REFLECTIONS CAPTURE TRUTH OUT.ply");
  const specular::Method method = value_of(argv[1], specular::kMethodNames, "METHOD");
  const bool inter_reflections = std::stoi(argv[2]) != 0;
  const Path capture = argv[3];
  const Mesh truth = read_mesh(argv[4]);
  const Path out_ply = argv[5];

  const auto print_distance = [&](const Mesh& mesh) {
    fmt::print("{}\n", compare(mesh, truth, {.samples = 30000}).chamfer_mm);
  };
  const PhotoFolder folder = read_photo_folder(capture);
  specular::Options options{.method = method, .on_iteration = print_distance};
  options.refinement.normals.inter_reflections = inter_reflections;
  const Mesh mesh = specular::reconstruct(folder.photos, read_panorama(find_panorama(capture)), options).mesh;
  print_distance(mesh);
  write_ply(out_ply, mesh);
} catch (const std::exception& error) {
  std::cerr << "trace_mirror: " << error.what() << '\n';
  return 1;
}

// stages CAPTURE TRUTH: makes the second frame's mesh by calling each stage in turn, and measures it against the truth.
#include <iostream>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/view_alignment.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/metrics/comparison.hpp>
#include <vrecon/sensor/intake.hpp>

int main(int argc, char** argv) try {
  using namespace vrecon;
  if (argc != 3) throw std::invalid_argument("expected a capture folder, and the truth of its second frame");
  constexpr float kVoxelM = 0.008f;
  const CaptureFolder capture(argv[1]);

  // Clean the depth of three frames, and fuse the outer two into the middle one.
  Intake intake(capture.rig());
  std::vector<TrackableFrame> window;
  std::vector<Image<Rgb>> photos;
  for (int i = 0; i < 3; ++i) {
    const FrameSet frame = capture.read(capture.numbers().at(i));
    std::vector<DepthMap> maps;
    intake.prepare(frame, maps);
    window.emplace_back(std::move(maps));
    for (const View& view : frame.views) {
      if (i == 1) photos.push_back(view.color);
    }
  }
  const std::vector<DepthMap> fused = align_views(fuse_window(window[1], {window[0]}, {window[2]}).maps);

  // Infer the signed distance field, mesh it, and colour the mesh from the middle frame's photos.
  VoxelGrid grid;
  sample_field(GeoNet().infer(Observation(fused)), kVoxelM, grid);
  Mesh mesh = marching_cubes(grid);
  ColorNet().paint(mesh, intake.upright_rig(), fused, photos);

  // The stages work in a frame whose +Y is up, so the mesh is turned back into the rig's world.
  for (Vec3& vertex : mesh.vertices) vertex = intake.world_from_upright() * vertex;
  std::cout << compare(mesh, read_mesh(argv[2])).chamfer_mm << " mm from the truth\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

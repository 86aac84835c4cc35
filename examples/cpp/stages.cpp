// stages CAPTURE OUT: writes the same meshes as vrecon-fuse, by calling each stage in turn.
#include <iostream>
#include <vrecon/depth/confidence.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/view_alignment.hpp>
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>
#include <vrecon/implicit/thin_parts.hpp>
#include <vrecon/io/capture.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/sensor/intake.hpp>

namespace {

using namespace vrecon;

constexpr float kVoxelM = 0.006f;

/// Turns one frame's depth into a coloured mesh in the rig's world. Each stage takes options as its last argument.
Mesh make_mesh(const PreparedFrame& frame, std::vector<DepthMap> maps) {
  static const GeoNet geonet;
  static const ColorNet colornet;
  maps = align_views(std::move(maps));
  const Field field = geonet.infer(Observation(maps));
  VoxelGrid grid = add_balls(sample_field(field, kVoxelM, Precision::kApproximate), find_lost_thin_parts(maps, field));
  DeviceMesh mesh = extract_surface(grid);
  mesh.confidence = compute_confidence(mesh, maps);
  mesh = remove_specks(std::move(mesh));
  const DeviceAdjacency adjacency(mesh);
  mesh = smooth(std::move(mesh), adjacency);
  const PhotoColors colors = gather_colors(mesh, adjacency, kVoxelM, frame.rig, maps, *frame.photos);
  if (!colors.samples.empty()) mesh.colors = colornet.infer(colors);
  transform(mesh, frame.world_from_upright);
  return mesh.download();
}

/// The frames that have been prepared and are still needed, by their numbers.
using Window = std::map<std::int64_t, std::pair<PreparedFrame, TrackableFrame>>;

/// Fuses a frame with the ones before and after it, and writes its mesh.
void write_frame(const Window& window, std::int64_t number, const Path& out) {
  const auto& [frame, views] = window.at(number);
  if (frame.maps.empty()) return;  // Nobody is in it.
  std::vector<TrackableFrame> before, after;
  if (window.contains(number - 1)) before.push_back(window.at(number - 1).second);
  if (window.contains(number + 1)) after.push_back(window.at(number + 1).second);
  const bool is_alone = before.empty() && after.empty();
  const Mesh mesh = make_mesh(frame, is_alone ? frame.maps : fuse_window(views, before, after).maps);
  if (!mesh.faces.empty()) write_mesh(out / (frame_name(number) + ".ply"), mesh);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("expected a capture, and a folder for its meshes");
  const std::unique_ptr<FrameSource> capture = open_capture(std::vector<Path>{argv[1]}, {.color_spacing_m = kVoxelM});

  // The survey learns the room, corrects the poses, and finds cameras that are whole frames out of step.
  Intake intake(capture->rig(), {.refine_poses = true});
  const Survey survey = intake.survey(*capture);
  if (FrameStore* store = capture->store()) store->shift_views(survey.view_shifts);

  Window window;
  while (const std::optional<FrameSet> raw = capture->next()) {
    const PreparedFrame frame = intake.prepare(*raw);
    window.try_emplace(frame.number, frame, TrackableFrame(frame.maps));
    if (window.size() > 3) window.erase(window.begin());
    if (window.size() > 1) write_frame(window, std::prev(window.end(), 2)->first, argv[2]);
  }
  if (!window.empty()) write_frame(window, window.rbegin()->first, argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/view_alignment.hpp>

#include "color/color_samples.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

/// Returns the mean distance of a map's points from the doll.
float doll_error_m(const DepthMap& map) { return mean_error_m(doll(), measured_points(map, 1)); }

}  // namespace

TEST_CASE("Views that agree stay where they are, and a single one is not touched") {
  const Rig rig = ring(3);
  const std::vector<DepthMap> maps = prepare(record(mesh_of(doll()), rig, 0.001f), rig);
  const std::vector<DepthMap> aligned = align_views(maps);
  for (std::size_t v = 0; v < maps.size(); ++v) {
    CHECK(doll_error_m(aligned[v]) < doll_error_m(maps[v]) + 0.0001f);
    CHECK(measured_points(aligned[v], 1).size() == measured_points(maps[v], 1).size());
  }
  CHECK(align_views({maps[0]})[0].depth_m.download().pixels == maps[0].depth_m.download().pixels);
}

TEST_CASE("A view that is a centimetre off is drawn to the others, and its photo with it") {
  const Rig truth = ring(4);
  const Mesh mesh = mesh_of(doll());
  const FrameSet frame = record(mesh, truth);
  Rig rig = truth;
  rig.cameras[1].world_from_depth.translate(GENERATE(Vec3(0.01f, 0, 0), Vec3(0, 0.01f, 0), Vec3(0.007f, 0, -0.007f)));
  const std::vector<DepthMap> maps = prepare(frame, rig), aligned = align_views(maps);
  CHECK(doll_error_m(aligned[1]) < 0.65f * doll_error_m(maps[1]));

  const DeviceMesh on_device(mesh);
  const std::vector<Image<Rgb>> photos = {{}, frame.views[1].color, {}, {}};
  const auto color_error = [&](const std::vector<DepthMap>& views) {
    const ColorSamples samples = sample_photos(on_device, DeviceAdjacency(on_device), 0.005f, rig, views, photos);
    float sum = 0, total_weight = 0;
    for (std::int64_t v = 0; v < std::ssize(mesh.vertices); ++v) {
      sum += samples[0][v].weight * (samples[0][v].sharp - paint_at(mesh.vertices[v])).norm();
      total_weight += samples[0][v].weight;
    }
    return sum / total_weight;
  };
  CHECK(color_error(aligned) < 0.7f * color_error(maps));
}

TEST_CASE("Cameras that expose at different times are brought to the moment between them") {
  const Rig rig = ring(3);
  const std::array<float, 3> late_frames = {-0.4f, 0, 0.4f};
  const auto doll_at = [](float time_frames) {
    Shape shape = doll();
    const Pose motion(Eigen::Translation3f(time_frames * Vec3(0.02f, 0.01f, 0)) *
                      Eigen::AngleAxisf(0.1f * time_frames, Vec3::UnitZ()));
    for (Capsule& part : shape) part = {motion * part.from_m, motion * part.to_m, part.radius_m};
    return shape;
  };
  const auto observe = [&](int number) {
    FrameSet frame;
    for (std::size_t c = 0; c < 3; ++c)
      frame.views.push_back(record(mesh_of(doll_at(float(number) + late_frames[c])), rig, 0.001f, number + 1).views[c]);
    return TrackableFrame(prepare(frame, rig));
  };
  std::vector<DepthMap> maps = fuse_window(observe(0), {observe(-1)}, {observe(1)}).maps;
  const std::vector<DepthMap> aligned = align_views(maps);
  const std::vector<DepthMap> freely_timed = align_views(maps, {.time_anchoring_m2 = 1e-5f});
  for (DepthMap& map : maps) map.motion_m = {};
  const std::vector<DepthMap> without_motion = align_views(maps);
  for (const int v : {0, 2}) {
    // By default the times are drawn toward 0, which suits synchronised cameras, and leaves a part of the error here.
    CHECK(doll_error_m(aligned[v]) < 0.45f * doll_error_m(maps[v]));
    CHECK(doll_error_m(freely_timed[v]) < 0.3f * doll_error_m(maps[v]));
    CHECK(doll_error_m(aligned[v]) < 0.6f * doll_error_m(without_motion[v]));
  }
}

}  // namespace vrecon::test

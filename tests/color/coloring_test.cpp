#include "color/blending.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

ColorSamples sample_frame(const Mesh& mesh, const Rig& rig, const FrameSet& frame) {
  std::vector<Image<Rgb>> photos;
  photos.reserve(frame.views.size());
  for (const View& view : frame.views) photos.push_back(view.color);
  const DeviceMesh on_device(mesh);
  return sample_photos(on_device, DeviceAdjacency(on_device), 0.005f, rig, prepare(frame, rig), photos);
}

std::vector<Rgb> blend(const Mesh& mesh, const Rig& rig, const FrameSet& frame) {
  const DeviceMesh on_device(mesh);
  return round_colors(blend_photos(sample_frame(mesh, rig, frame), on_device, DeviceAdjacency(on_device))).download();
}

}  // namespace

TEST_CASE("Blended colours are the true ones, also through a separate, finer colour camera") {
  Rig rig = ring(3);
  if (GENERATE(false, true)) {
    for (Camera& camera : rig.cameras) {
      camera.color = {800, 700, 900, 900, 390, 360, {.k1 = 0.1f}};
      camera.color_from_depth = Eigen::Translation3f(-0.05f, 0, 0) * Eigen::AngleAxisf(0.08f, Vec3::UnitX());
    }
  }
  const Mesh mesh = mesh_of(doll());
  const std::vector<Rgb> colors = blend(mesh, rig, record(mesh, rig));
  float sum = 0, worst = 0;
  for (std::size_t v = 0; v < colors.size(); ++v) {
    const float error = (to_vec(colors[v]) - paint_at(mesh.vertices[v])).cwiseAbs().maxCoeff();
    sum += error;
    worst = std::max(worst, error);
  }
  CHECK(sum / float(colors.size()) < 2.5f);
  CHECK(worst < 50);  // The background's colour would be over 100 off.
}

TEST_CASE("What is behind an arm does not get the arm's colour") {
  const Rig rig = ring(1);
  const Mesh mesh = mesh_of({ball(Vec3::Zero(), 0.15f), {{-0.2f, 0, 0.25f}, {0.2f, 0, 0.25f}, 0.03f}});
  FrameSet frame = record(mesh, rig);
  View& view = frame.views[0];
  for (std::size_t i = 0; i < view.color.pixels.size(); ++i) {
    view.color.pixels[i] = view.depth.pixels[i] < 10200 ? Rgb{250, 0, 0} : Rgb{0, 0, 250};
  }
  const std::vector<Rgb> colors = blend(mesh, rig, frame);
  float reddest = 0;
  for (std::size_t v = 0; v < colors.size(); ++v) {
    if (mesh.vertices[v].norm() < 0.16f) reddest = std::max(reddest, float(colors[v][0]));
  }
  CHECK(reddest < 25);
}

TEST_CASE("A back that no camera sees does not get the background's colour from a photo that is a centimetre off") {
  const Rig truth = ring(1);
  Rig rig = truth;
  rig.cameras[0].color = rig.cameras[0].depth;
  rig.cameras[0].color_from_depth.translation() = Vec3(0.01f, 0, 0);
  const Mesh mesh = mesh_of({ball(Vec3::Zero(), 0.15f)});
  const auto green = [](const Vec3&) { return Vec3(0, 200, 0); };
  const std::vector<Rgb> colors = blend(mesh, rig, record(mesh, truth, 0, 0, green));
  int reddest = 0;  // The background is magenta.
  for (std::size_t v = 0; v < colors.size(); ++v) {
    if (mesh.vertices[v].z() < -0.03f) reddest = std::max(reddest, int(colors[v][0]));
  }
  CHECK(reddest < 5);
}

TEST_CASE("Differences in exposure and white balance are found") {
  const Rig rig = ring(3);
  const Mesh mesh = mesh_of(doll());
  FrameSet frame = record(mesh, rig);
  const std::array<Vec3, 3> exposures = {Vec3(1.25f, 1.1f, 1), Vec3(0.8f, 1, 1.25f), Vec3(1, 1 / 1.1f, 0.8f)};
  for (int c = 0; c < 3; ++c) {
    for (Rgb& pixel : frame.views[c].color.pixels) pixel = to_rgb(to_vec(pixel).cwiseProduct(exposures[c]));
  }
  ColorSamples samples = sample_frame(mesh, rig, frame);
  const Buffer<Vec3> gains = balance_photos(samples);
  for (int c = 0; c < 3; ++c) CHECK((gains[c].cwiseProduct(exposures[c]).array() - 1).abs().maxCoeff() < 0.015f);
}

}  // namespace vrecon::test

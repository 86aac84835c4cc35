#include "train/color_example.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/reconstructor.hpp>

#include "color/blending.hpp"
#include "geometry/triangle_tree.hpp"
#include "implicit/color_features.hpp"

namespace vrecon {
namespace {

constexpr int kVertices = 3000;

Vec3 random_color(Random& random) {
  return Vec3{random.uniform(0, 255), random.uniform(0, 255), random.uniform(0, 255)};
}

Image<Rgb> photograph(const View& view, const Vec3& gain, const Vec3& background, Random& random) {
  Image<Rgb> photo(view.color.width, view.color.height, to_rgb(background));
  const float noise = random.uniform(0, 4);
  for (std::size_t i = 0; i < photo.pixels.size(); ++i) {
    if (view.mask.pixels[i] == 0) continue;
    photo.pixels[i] = to_rgb(gain.cwiseProduct(to_vec(view.color.pixels[i])).array() + random.normal(noise));
  }
  return photo;
}

Vec3 color_near(const Mesh& mesh, const TriangleTree::Closest& closest) {
  const Vec3i& face = mesh.faces[closest.face];
  Eigen::Vector4f sum(0, 0, 0, 0);
  for (int i = 0; i < 3; ++i) {
    const Vec3 a = mesh.vertices[face[(i + 1) % 3]] - closest.point_m,
               b = mesh.vertices[face[(i + 2) % 3]] - closest.point_m;
    sum += (a.cross(b).norm() + 1e-12f) * to_vec(mesh.colors[face[i]]).homogeneous().eval();
  }
  return sum.hnormalized();
}

/// Empty if the cameras see too little of the scene for the usual checks to pass.
Mesh reconstruct(const Rig& rig, const FrameSet& frame, const ReconstructorOptions& options) {
  Reconstructor reconstructor(rig, options);
  try {
    return reconstructor.push(frame).at(0).mesh;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

ColorExample ColorExample::make(const Sample& clip, const std::optional<Path>& weights_folder, Random& random) {
  Rig rig = clip.rig;
  rig.up = Vec3::UnitY();
  rig.cameras.resize(std::min<std::size_t>(rig.cameras.size(), random.chance(0.1f) ? 1 + random.below(2) : kPhotos));
  FrameSet frame{0, {clip.frame.views.begin(), clip.frame.views.begin() + std::ssize(rig.cameras)}};

  const float spread = random.uniform(0, 0.15f), slip_m = random.chance(0.5f) ? random.uniform(0, 0.005f) : 0;
  const Vec3 background = random.chance(0.4f) ? Vec3::Zero() : random_color(random);
  std::vector<Image<Rgb>> photos;
  std::vector<Vec3> log_gains;
  Rig photo_rig = rig;
  for (int c = 0; c < std::ssize(rig.cameras); ++c) {
    const Vec3& log_gain = log_gains.emplace_back(random.normal3(spread / 3).array() + random.normal(spread) - 0.1f);
    photos.push_back(photograph(frame.views[c], log_gain.array().exp(), background, random));
    frame.views[c].color = {};
    photo_rig.cameras[c].color_from_depth.translation() = random.normal3(slip_m);
  }
  std::vector<DepthMap> maps;
  prepare_views(frame, rig, maps);
  const ReconstructorOptions options{.window = 1, .color = ColorMethod::kBlend, .weights_folder = weights_folder};
  const Mesh mesh = reconstruct(rig, frame, options);
  if (mesh.faces.empty()) return {};
  const DeviceMesh held(mesh);
  const auto [glimpses, gains, blended] =
      gather_colors(held, DeviceAdjacency(held), options.voxel_m, photo_rig, maps, photos);

  ColorExample example;
  example.features.resize(std::size_t{kVertices} * kPhotos * kColorFeatures);
  const TriangleTree tree(clip.surface);
  Vec3 mean_gain = Vec3::Ones();
  for (const DepthMap& map : maps) mean_gain.array() *= (log_gains[map.camera] / float(maps.size())).array().exp();
  for (std::size_t i = 0; i < kVertices; ++i) {
    const int v = random.below(mesh.vertices.size());
    EncodeColorSamples{ColorSamplesView(glimpses), blended.data(), v,
                       &example.features[i * kPhotos * kColorFeatures]}(0);
    const Vec3 truth = mean_gain.cwiseProduct(color_near(clip.surface, tree.closest(mesh.vertices[v]))).cwiseMin(255);
    example.corrections.emplace_back((truth - blended[v].head<3>()) / kColorUnit);
  }
  return example;
}

}  // namespace vrecon

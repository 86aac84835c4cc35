#include "train/color_example.hpp"

#include <vrecon/color/coloring.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/fusion/view_alignment.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/reconstructor.hpp>

#include "geometry/triangle_tree.hpp"
#include "implicit/color_features.hpp"

namespace vrecon {
namespace {

constexpr int kVerticesPerClip = 3000;

Vec3 random_color(Random& random) {
  return Vec3{random.uniform(0, 255), random.uniform(0, 255), random.uniform(0, 255)};
}

/// Returns a view's colour as a photo with this gain, a random amount of noise, and a plain background.
Image<Rgb> photograph(const View& view, const Vec3& gain, const Vec3& background, Random& random) {
  Image<Rgb> photo(view.color.width, view.color.height, to_rgb(background));
  const float noise_sigma = random.uniform(0, 4);  // In levels out of 255.
  for (std::size_t i = 0; i < photo.pixels.size(); ++i) {
    if (view.mask.pixels[i] == 0) continue;
    photo.pixels[i] = to_rgb(gain.cwiseProduct(to_vec(view.color.pixels[i])).array() + random.normal(noise_sigma));
  }
  return photo;
}

Vec3 color_at(const Mesh& mesh, const TriangleTree::Closest& point) {
  const Vec3i& face = mesh.faces[point.face];
  Vec3 sum = Vec3::Zero();
  float total_weight = 0;
  for (int i = 0; i < 3; ++i) {
    // A corner's barycentric weight is the area of the triangle opposite it. The small term serves faces without area.
    const Vec3 a = mesh.vertices[face[(i + 1) % 3]] - point.point_m;
    const Vec3 b = mesh.vertices[face[(i + 2) % 3]] - point.point_m;
    const float weight = a.cross(b).norm() + 1e-12f;
    sum += weight * to_vec(mesh.colors[face[i]]);
    total_weight += weight;
  }
  return sum / total_weight;
}

/// The photos of one frame, with a real rig's faults.
struct FaultyPhotos {
  std::vector<Image<Rgb>> images;
  std::vector<Vec3> log_gains;  ///< The logarithm of each photo's gain in red, green and blue.
  Rig rig;                      ///< Its colour cameras are a little off from where the photos were taken.
};

FaultyPhotos simulate_photos(const FrameSet& frame, const Rig& rig, Random& random) {
  constexpr float kMisregisteredShare = 0.5f, kBlackBackgroundShare = 0.4f;
  constexpr float kMeanDarkening = 0.1f;  // The mean log gain is this far below 0.

  const float gain_sigma = random.uniform(0, 0.15f);
  const float shift_sigma_m = random.chance(kMisregisteredShare) ? random.uniform(0, 0.007f) : 0;
  const Vec3 background = random.chance(kBlackBackgroundShare) ? Vec3::Zero() : random_color(random);
  FaultyPhotos photos{.rig = rig};
  for (int c = 0; c < std::ssize(rig.cameras); ++c) {
    // The first term is the white balance, and the second the exposure.
    const Vec3 log_gain = random.normal3(gain_sigma / 3).array() + random.normal(gain_sigma) - kMeanDarkening;
    photos.log_gains.push_back(log_gain);
    photos.images.push_back(photograph(frame.views[c], log_gain.array().exp(), background, random));
    photos.rig.cameras[c].color_from_depth.translation() = random.normal3(shift_sigma_m);
  }
  return photos;
}

/// Returns the frame's mesh, or an empty one if the cameras see too little of the scene for the usual checks to pass.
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
  constexpr float kFewCamerasShare = 0.1f;  // These examples have only one or two cameras.

  const int wanted_cameras = random.chance(kFewCamerasShare) ? 1 + random.below(2) : kPhotos;
  Rig rig = clip.rig;
  rig.up = Vec3::UnitY();
  rig.cameras.resize(std::min<std::size_t>(rig.cameras.size(), wanted_cameras));
  FrameSet frame{.views = {clip.frame.views.begin(), clip.frame.views.begin() + std::ssize(rig.cameras)}};
  const FaultyPhotos photos = simulate_photos(frame, rig, random);
  for (View& view : frame.views) view.color = {};

  std::vector<DepthMap> maps;
  prepare_views(frame, rig, maps);
  maps = align_views(std::move(maps));
  const ReconstructorOptions options{.window = 1, .color = ColorMethod::kBlend, .weights_folder = weights_folder};
  const Mesh mesh = reconstruct(rig, frame, options);
  if (mesh.faces.empty()) return {};
  const DeviceMesh device_mesh(mesh);
  const PhotoColors colors =
      gather_colors(device_mesh, DeviceAdjacency(device_mesh), options.voxel_m, photos.rig, maps, photos.images);

  // No method can tell the gain that all photos share from the subject's own colour, so the truth has that gain too.
  Vec3 mean_gain = Vec3::Ones();
  for (const DepthMap& map : maps) {
    mean_gain.array() *= (photos.log_gains[map.camera] / float(maps.size())).array().exp();
  }

  ColorExample example;
  example.features.resize(kVerticesPerClip * kValuesPerVertex);
  const TriangleTree tree(clip.surface);
  for (std::int64_t i = 0; i < kVerticesPerClip; ++i) {
    const int v = random.below(mesh.vertices.size());
    const EncodeColorSamples encode{ColorSamplesView(colors.samples), colors.blend.data(), &v,
                                    &example.features[i * kValuesPerVertex]};
    encode(0);
    const Vec3 truth = mean_gain.cwiseProduct(color_at(clip.surface, tree.closest(mesh.vertices[v]))).cwiseMin(255);
    example.corrections.emplace_back((truth - colors.blend[v].head<3>()) / kColorUnit);
  }
  return example;
}

}  // namespace vrecon

#include <utility>

#include "specular/contours.hpp"
#include "specular/depth_search.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/refinement.hpp"
#include "specular/remeshing.hpp"

namespace vrecon::specular {
namespace {

constexpr Blur kCoarseBlur{1, 0.03f};
constexpr float kSharpening = 0.72f;  // Of the blur in tilt, from one step to the next.

/// Until the mesh is fine the margin is held, since rounded corners would pass for loose masks.
constexpr Stiffness kSearchStiffness{100, 0.3f, 0.002f}, kCoarseStiffness{300, 0.2f, 0.01f},
    kFineStiffness{100, 0.2f, 0.01f, 1};

/// Until then even noisy outlines are held firmly, or parts that few reflections confirm would drift for good.
constexpr float kCoarseOutlineNoise = 0.25f, kFineOutlineNoise = 0.8f;

class Refiner {
 public:
  Refiner(Scene& scene, const Environment& environment, Mesh& mesh, float edge, const Watcher& watcher)
      : scene_(scene), environment_(environment), mesh_(mesh), edge_(edge), watcher_(watcher) {}

  /// Rounds of the depth search, each with less reach, until three in a row leave the photometric error as it was.
  /// Two can do so by chance, halfway down a hollow.
  void carve() {
    constexpr int kMostRounds = 12;
    float least_error = std::numeric_limits<float>::infinity();
    for (int round = 0, idle = 0; round < kMostRounds && idle < 3; ++round) {
      search(0.15f * scene_.radius * std::pow(0.87f, float(round)));
      mesh_ = remesh(mesh_, edge_);
      if (round % 3 == 2) untangle(mesh_, edge_);
      SurfaceFit fit(mesh_);
      std::vector<std::uint64_t> visibility;
      const Photometry photometry = step(fit, visibility, kCoarseBlur, kCoarseStiffness);
      if (round == 1) check_agreement(scene_, photometry, 0.4f);
      idle = photometry.error < 0.997f * least_error ? 0 : idle + 1;
      least_error = std::min(least_error, photometry.error);
      watcher_(mesh_, 0.55f * float(round + 1) / kMostRounds);
    }
    mesh_ = remesh(mesh_, edge_);
    untangle(mesh_, edge_);
  }

  void settle() {
    constexpr int kSteps = 4;
    SurfaceFit fit(mesh_);
    std::vector<std::uint64_t> visibility;
    Blur blur = kCoarseBlur;
    for (int i = 0; i < kSteps; ++i, blur.tilt_rad *= kSharpening) step(fit, visibility, blur, kCoarseStiffness);
    watcher_(mesh_, 0.6f);
  }

  /// On a finer mesh and sharp photos, until the photometric error stops falling.
  void finish() {
    constexpr int kMostSteps = 8;
    mesh_ = subdivide(mesh_);
    edge_ /= 2;
    SurfaceFit fit(mesh_);
    std::vector<std::uint64_t> visibility;
    float error = std::numeric_limits<float>::infinity();
    for (int i = 0; i < kMostSteps; ++i) {
      const Blur blur{0, std::max(0.005f, 0.015f * std::pow(kSharpening, float(i)))};
      const float before = std::exchange(error, step(fit, visibility, blur, kFineStiffness).error);
      watcher_(mesh_, 0.6f + 0.4f * float(i + 1) / kMostSteps);
      if (error > 0.975f * before) break;
    }
  }

 private:
  void search(float reach) {
    scene_.develop(0.7f);
    SurfaceFit fit(mesh_);
    const std::vector<VertexTarget> wishes =
        search_depths(scene_, environment_, Mirror(mesh_), fit.directions(), reach);
    fit_wishes(fit, mesh_, wishes, contour_anchors(scene_, mesh_, fit.directions(), edge_, kCoarseOutlineNoise),
               kSearchStiffness);
    fit.apply(2 * edge_);
  }

  /// One Gauss-Newton step for the mesh and the calibration. It fills in `visibility` if that is empty, and returns
  /// what the photos said before the step.
  Photometry step(SurfaceFit& fit, std::vector<std::uint64_t>& visibility, const Blur& blur,
                  const Stiffness& stiffness) {
    scene_.develop(blur.photo_px);
    const Mirror mirror(mesh_);
    if (visibility.empty()) visibility = find_visibility(scene_, mirror);
    Photometry photometry = compare_reflections(scene_, environment_, mirror, visibility, blur);
    const bool coarse = blur.photo_px > 0;
    const float noise = coarse ? kCoarseOutlineNoise : kFineOutlineNoise;
    fit.solve(photometry.evidence, contour_anchors(scene_, mesh_, fit.directions(), edge_, noise), stiffness);
    scene_.margin_px += fit.margin_change();
    fit.apply(edge_ / 2);
    // Blurred reflections are a worse guide to the placement than sharp backgrounds.
    refine_gains(scene_, photometry, coarse);
    if (!coarse || !backgrounds_match(scene_)) refine_placement(scene_, photometry);
    return photometry;
  }

  Scene& scene_;
  const Environment& environment_;
  Mesh& mesh_;
  float edge_;
  const Watcher& watcher_;
};

}  // namespace

Mesh refine_by_photos(Scene& scene, const Environment& environment, Mesh mesh, float edge, const Watcher& watcher) {
  scene.develop(0);
  scene.margin_px = measure_margin(scene);
  Refiner refiner(scene, environment, mesh, edge, watcher);
  refiner.carve();
  refiner.settle();
  refiner.finish();
  return mesh;
}

}  // namespace vrecon::specular

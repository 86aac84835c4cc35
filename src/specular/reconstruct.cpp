// This file runs the stages of a reconstruction in order, and is the place to start reading: masks, poses, visual
// hull, table, calibration, refinement by the chosen method, and confidence. docs/mirror-method.md explains
// each stage.
#include "geometry/cleanup.hpp"
#include "geometry/triangle_tree.hpp"
#include "specular/appearance.hpp"
#include "specular/calibration.hpp"
#include "specular/confidence.hpp"
#include "specular/diagnosis.hpp"
#include "specular/hull.hpp"
#include "specular/mask_vote.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/normal_refinement.hpp"
#include "specular/oxholm/oxholm.hpp"
#include "specular/photo_refinement.hpp"
#include "specular/pose_refinement.hpp"
#include "specular/reconstruct_scene.hpp"
#include "specular/remeshing.hpp"
#include "specular/rerender.hpp"
#include "specular/table_search.hpp"

namespace vrecon::specular {
namespace {

/// Returns the edge length at which refinement starts. It gives every object about the same number of vertices, unless
/// the photos' pixels are too coarse for that many.
float choose_edge_length(const Mesh& rough_hull) {
  // Equilateral triangles of that length would have this many vertices. Remeshing gives about a third more.
  constexpr float kVertexBudget = 22000;
  constexpr float kMinEdgeLength = 3;
  const auto area = float(area_m2(rough_hull));
  return std::max(kMinEdgeLength, std::sqrt(area / kVertexBudget / std::sin(kPi / 3)));
}

/// Returns Result::origin, which is zero unless floats would be too coarse at the object's position in the world.
Eigen::Vector3d choose_result_origin(const Scene& scene) {
  constexpr double kMaxDistance = 1e5;  // At this many scene units, floats are a hundredth of a unit apart.
  if (scene.world_origin.norm() > kMaxDistance * scene.world_unit) return scene.world_origin;
  return Eigen::Vector3d::Zero();
}

/// Converts from the scene's coordinates to the result's: result = scale * scene + offset.
struct ResultFrame {
  double scale = 1;
  Eigen::Vector3d offset = Eigen::Vector3d::Zero();

  Mesh to_result(Mesh mesh) const {
    for (Vec3& p : mesh.vertices) p = (scale * p.cast<double>() + offset).cast<float>();
    return mesh;
  }
};

/// Turns the visual hull into the object, by any method that uses the reflections.
Refined refine(Method method, Scene& scene, Mesh hull, float edge_length, const IterationCallback& on_iteration) {
  if (method == Method::kDefault) return refine_by_photos(scene, std::move(hull), edge_length, on_iteration);
  Mesh mesh = method == Method::kPaper ? refine_by_normals(scene, std::move(hull), edge_length, on_iteration)
                                       : oxholm::refine(method, scene, std::move(hull), edge_length, on_iteration);
  constexpr Blur kBlur{.photo_px = 0, .tilt_rad = 0.005f};
  const Mirror mirror(mesh);
  scene.update_tones(kBlur.photo_px);
  std::vector<Sight> sights = find_sights(scene, mirror);
  ReflectionComparison comparison = compare_reflections(scene, mirror, sights, {.blur = kBlur});
  return {.mesh = mesh, .votes = std::move(comparison.votes), .agreement = comparison.agreement};
}

/// Reports the scene's calibration in the caller's units, with the re-rendering of each photo.
Lighting describe_lighting(const Scene& scene, const Mirror& mirror, float agreement) {
  constexpr float kMaxMeasurableRadii = 100;  // Surroundings beyond this many times the scene's radius count as far.
  const Surroundings& surroundings = scene.surroundings;
  Rerendering rerendering = rerender(scene, mirror);
  Lighting lighting{.panorama_from_world = surroundings.placement.panorama_from_world,
                    .tint = scene.material.tint,
                    .agreement = agreement,
                    .comparison = std::move(rerendering.picture),
                    .fresnel = scene.material.fresnel,
                    .roughness_rad = scene.material.roughness_rad,
                    .has_own_tone_curve = !scene.tone_curve.is_srgb()};
  if (surroundings.placement.inverse_radius * scene.radius > 1 / kMaxMeasurableRadii) {
    lighting.panorama_distance = scene.world_unit / surroundings.placement.inverse_radius;
  }
  if (surroundings.is_estimated()) lighting.estimated_panorama = surroundings.draw_panorama();
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    const View& view = scene.views[i];
    Lighting::PhotoFit fit{.name = view.photo->camera.name, .error = rerendering.errors[i]};
    if (view.exposure) fit.exposure = view.exposure->mean() / surroundings.unit;
    lighting.photos.push_back(std::move(fit));
  }
  return lighting;
}

/// Removes the self-intersections of a finished mesh. If that makes a new mesh, each vertex takes the confidence of the
/// nearest old face.
void untangle_with_confidence(Mesh& mesh, float edge_length) {
  const Mesh tangled = mesh;
  untangle(mesh, edge_length);
  if (!mesh.confidence.empty()) return;
  const TriangleTree tree(tangled);
  mesh.confidence.resize(mesh.vertices.size());
  parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
    mesh.confidence[v] = tangled.confidence[tangled.faces[tree.closest(mesh.vertices[v]).face][0]];
  });
}

/// Runs the stages on a scene that the caller owns.
class Reconstruction {
 public:
  Reconstruction(Scene& scene, const Options& options, const Progress& progress)
      : scene_(scene), options_(options), progress_(progress) {}

  Result run(const Image<Vec3>& panorama) {
    constexpr float kRoughVoxelsPerRadius = 40;
    report_progress(0);
    const bool uses_reflections = options_.method != Method::kHull;
    std::optional<PanoramaTones> given_panorama;
    if (uses_reflections && !panorama.empty()) given_panorama = convert_panorama(panorama);
    scene_.device = resolve(options_.device);

    result_.outvoted_photos = remove_outvoted_views(scene_);
    result_.pose_correction_deg = refine_poses(scene_) * 180 / kPi;
    result_.origin = choose_result_origin(scene_);
    frame_ = {.scale = scene_.world_unit, .offset = scene_.world_origin - result_.origin};
    const Mesh rough_hull = carve_hull(scene_, scene_.radius / kRoughVoxelsPerRadius);
    check_hull(scene_, rough_hull);
    edge_length_ = choose_edge_length(rough_hull);

    std::optional<Mesh> mesh;
    if (uses_reflections) mesh = fit_to_reflections(calibrate_on_hull(rough_hull, given_panorama));
    // Rounding to the result's floats could itself make faces touch, so the last untangling comes after it.
    result_.mesh = frame_.to_result(mesh ? std::move(*mesh) : finished_hull());
    untangle_with_confidence(result_.mesh, float(frame_.scale) * edge_length_ / 2);
    result_.mask_margin_px = scene_.margin_px;
    report_progress(1);
    return std::move(result_);
  }

 private:
  void report_progress(float share_done) const {
    if (progress_) progress_(round_int(100 * share_done), 100);
  }

  /// The default method starts from a coarser mesh than the others, and subdivides it.
  float first_edge_length() const { return options_.method == Method::kDefault ? 2 * edge_length_ : edge_length_; }

  /// Finds the table, and then the other surroundings. Returns the hull from which refinement starts.
  Mesh calibrate_on_hull(const Mesh& rough_hull, const std::optional<PanoramaTones>& panorama) {
    constexpr float kVoxelPerEdge = 0.7f;
    const std::vector<Backdrop> backdrops = make_backdrops(scene_);
    scene_.surroundings.table = find_table(scene_, backdrops, rough_hull);
    if (const std::optional<Table>& table = scene_.surroundings.table) {
      result_.table = {.up = table->up().cast<double>(),
                       .point = scene_.world_origin + scene_.world_unit * table->foot.cast<double>()};
    }
    Mesh hull = remesh(carve_hull(scene_, kVoxelPerEdge * first_edge_length()), first_edge_length(), /*passes=*/2);
    const Mirror mirror(hull);
    calibrate(scene_, backdrops, panorama, mirror);
    check_appearance(scene_, measure_appearance(scene_, sample_reflections(scene_, mirror)));
    return hull;
  }

  /// Refines the hull, and fills in the result's lighting. It returns nothing if the object turns out to be no mirror.
  std::optional<Mesh> fit_to_reflections(Mesh hull) {
    // These are the shares of the progress that come before the refinement, and that it takes.
    constexpr float kSetupShare = 0.15f, kRefinementShare = 0.8f;
    const IterationCallback on_iteration = [&](const Mesh& so_far, float share_done) {
      if (options_.on_iteration) options_.on_iteration(frame_.to_result(so_far));
      report_progress(kSetupShare + kRefinementShare * share_done);
    };
    on_iteration(hull, 0);
    auto [mesh, votes, agreement] = refine(options_.method, scene_, std::move(hull), first_edge_length(), on_iteration);

    if (const std::optional<float> expected = expected_agreement(); expected && agreement < *expected) {
      // A given panorama may itself be the fault, which the user can mend. Otherwise the hull is the best there is.
      const std::string cause = explain_disagreement(scene_, agreement, *expected);
      if (!scene_.surroundings.is_estimated()) refuse(cause);
      result_.why_only_hull = cause;
      scene_.margin_px = 0;
      return std::nullopt;
    }
    mesh.confidence = estimate_confidence(scene_, mesh, votes, edge_length_ / 2);
    result_.lighting = describe_lighting(scene_, Mirror(mesh), agreement);
    return std::move(mesh);
  }

  /// Returns the agreement below which the method's mesh is rejected. The variants after Oxholm and Nishino have none.
  std::optional<float> expected_agreement() const {
    // The paper's method has no photometric finish, so its mesh matches less closely.
    constexpr float kPaperStrictness = 0.7f;
    if (options_.method == Method::kDefault) return min_agreement(scene_);
    if (options_.method == Method::kPaper) return kPaperStrictness * min_agreement(scene_);
    return std::nullopt;
  }

  /// Returns the visual hull, for when that is itself the result.
  Mesh finished_hull() const {
    constexpr float kVoxelPerEdge = 0.45f;
    Mesh hull = carve_hull(scene_, kVoxelPerEdge * edge_length_);
    smooth(hull);
    hull.confidence.assign(hull.vertices.size(), 0);
    return hull;
  }

  Scene& scene_;
  const Options& options_;
  const Progress& progress_;
  Result result_;
  ResultFrame frame_;
  float edge_length_ = 0;
};

}  // namespace

Result reconstruct(std::span<const Photo> photos, const Image<Vec3>& panorama, const Options& options,
                   const Progress& progress) {
  Scene scene(photos);
  return reconstruct_scene(scene, panorama, options, progress);
}

Result reconstruct_scene(Scene& scene, const Image<Vec3>& panorama, const Options& options, const Progress& progress) {
  return Reconstruction(scene, options, progress).run(panorama);
}

}  // namespace vrecon::specular

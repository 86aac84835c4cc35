// This file runs the stages of a reconstruction in order, and is the place to start reading: poses, visual hull,
// calibration, refinement by the chosen method, and a last comparison with the photos. docs/mirror-method.md explains
// each stage.
#include "geometry/cleanup.hpp"
#include "specular/agreement.hpp"
#include "specular/calibration.hpp"
#include "specular/hull.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/normal_refinement.hpp"
#include "specular/oxholm/oxholm.hpp"
#include "specular/photo_refinement.hpp"
#include "specular/pose_refinement.hpp"
#include "specular/reconstruct_scene.hpp"
#include "specular/remeshing.hpp"
#include "specular/rerender.hpp"

namespace vrecon::specular {
namespace {

/// Returns the edge length at which refinement starts. It gives every object about the same number of vertices, unless
/// the photos' pixels are too coarse for that many.
float choose_edge_length(const Scene& scene) {
  // Equilateral triangles of that length would have this many vertices. Remeshing gives about a third more.
  constexpr float kVertexBudget = 22000;
  constexpr float kMinEdgeLength = 3;
  constexpr float kVoxelsPerRadius = 60;  // A rough hull is enough to measure the area.
  const auto area = float(area_m2(carve_hull(scene, scene.radius / kVoxelsPerRadius)));
  return std::max(kMinEdgeLength, std::sqrt(area / kVertexBudget / std::sin(kPi / 3)));
}

/// Returns Result::origin, which is zero unless floats would be too coarse at the object's position in the world.
Eigen::Vector3d choose_result_origin(const Scene& scene) {
  constexpr double kMaxDistance = 1e5;  // At this many scene units, floats are a hundredth of a unit apart.
  if (scene.world_origin.norm() > kMaxDistance * scene.world_unit) return scene.world_origin;
  return Eigen::Vector3d::Zero();
}

/// Converts between the scene's coordinates and the result's: result = scale * scene + offset.
struct ResultFrame {
  double scale;
  Eigen::Vector3d offset;

  Mesh to_result(Mesh mesh) const {
    for (Vec3& p : mesh.vertices) p = (scale * p.cast<double>() + offset).cast<float>();
    return mesh;
  }
  Mesh to_scene(Mesh mesh) const {
    for (Vec3& p : mesh.vertices) p = ((p.cast<double>() - offset) / scale).cast<float>();
    return mesh;
  }
};

/// Turns the visual hull into the object, by any method that uses the panorama.
Mesh refine(Method method, Scene& scene, const Environment& environment, Mesh hull, float edge_length,
            const IterationCallback& on_iteration) {
  if (method == Method::kDefault) {
    return refine_by_photos(scene, environment, std::move(hull), edge_length, on_iteration);
  }
  if (method == Method::kPaper) {
    return refine_by_normals(scene, environment, std::move(hull), edge_length, on_iteration);
  }
  return oxholm::refine(method, scene, environment, std::move(hull), edge_length, on_iteration);
}

/// Returns each vertex's confidence, from the mean support of the faces around it.
std::vector<float> vertex_confidence(const Mesh& mesh, std::span<const float> face_support) {
  constexpr float kFullSupport = 4;  // The confidence is 1 where this many more views agree than disagree.
  const Adjacency adjacency(mesh);
  std::vector<float> confidence(mesh.vertices.size(), 0);
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    for (const int v : mesh.faces[f]) confidence[v] += face_support[f] / float(adjacency.of(v).size());
  }
  for (float& value : confidence) value = clamp(value / kFullSupport, 0, 1);
  return confidence;
}

/// Reports the scene's calibration in the caller's units, with the re-rendering of each photo.
Lighting describe_lighting(const Scene& scene, const Environment& environment, const Mirror& mirror, float agreement) {
  constexpr float kMaxMeasurableRadii = 100;  // Surroundings beyond this many times the scene's radius count as far.
  Rerendering rerendering = rerender(scene, environment, mirror);
  Lighting lighting{.panorama_from_world = scene.placement.panorama_from_world,
                    .tint = scene.tint,
                    .agreement = agreement,
                    .comparison = std::move(rerendering.picture)};
  if (scene.placement.inverse_radius * scene.radius > 1 / kMaxMeasurableRadii) {
    lighting.panorama_distance = scene.world_unit / scene.placement.inverse_radius;
  }
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    const View& view = scene.views[i];
    Lighting::PhotoFit fit{.name = view.photo->camera.name, .error = rerendering.errors[i]};
    if (view.exposure) fit.exposure = view.exposure->mean() / environment.unit();
    lighting.photos.push_back(std::move(fit));
  }
  return lighting;
}

/// Compares the finished mesh, given in the scene's coordinates, with the photos. It throws if they disagree, and
/// otherwise fills in the result's confidence and lighting.
void assess(Method method, Scene& scene, const Environment& environment, const Mesh& mesh, Result& result) {
  constexpr Blur kBlur{.photo_px = 0, .tilt_rad = 0.005f};
  constexpr float kPaperStrictness = 0.7f;  // That method has no photometric finish, so its mesh matches less closely.
  const Mirror mirror(mesh);
  scene.update_tones(kBlur.photo_px);
  const ReflectionComparison comparison =
      compare_reflections(scene, environment, mirror, find_visibility(scene, mirror), kBlur);
  if (method == Method::kDefault) check_agreement(scene, comparison.agreement, /*strictness=*/1);
  if (method == Method::kPaper) check_agreement(scene, comparison.agreement, kPaperStrictness);
  result.mesh.confidence = vertex_confidence(mesh, comparison.support);
  result.lighting = describe_lighting(scene, environment, mirror, comparison.agreement);
}

}  // namespace

Result reconstruct(std::span<const Photo> photos, const Image<Vec3>& panorama, const Options& options,
                   const Progress& progress) {
  Scene scene(photos);
  return reconstruct_scene(scene, panorama, options, progress);
}

Result reconstruct_scene(Scene& scene, const Image<Vec3>& panorama, const Options& options, const Progress& progress) {
  // The hull's voxels are this share of the edge length. They are finer if the hull is itself the result.
  constexpr float kStartingHullVoxel = 0.7f;
  constexpr float kFinalHullVoxel = 0.45f;
  // These are the shares of the progress that come before the refinement, and that it takes.
  constexpr float kSetupShare = 0.1f;
  constexpr float kRefinementShare = 0.8f;

  const auto report_progress = [&](float share_done) {
    if (progress) progress(round_int(100 * share_done), 100);
  };
  report_progress(0);
  std::optional<Environment> environment;  // Only Method::kHull does without one.
  if (options.method != Method::kHull) environment.emplace(panorama);
  scene.device = resolve(options.device);

  Result result;
  result.pose_correction_deg = refine_poses(scene) * 180 / kPi;
  result.origin = choose_result_origin(scene);
  const ResultFrame frame{.scale = scene.world_unit, .offset = scene.world_origin - result.origin};

  const float edge_length = choose_edge_length(scene);
  Mesh mesh = carve_hull(scene, (environment ? kStartingHullVoxel : kFinalHullVoxel) * edge_length);
  check_hull(scene, mesh);

  if (environment) {
    const IterationCallback on_iteration = [&](const Mesh& so_far, float share_done) {
      if (options.on_iteration) options.on_iteration(frame.to_result(so_far));
      report_progress(kSetupShare + kRefinementShare * share_done);
    };
    mesh = remesh(mesh, edge_length, /*passes=*/2);
    calibrate(scene, *environment, Mirror(mesh));
    on_iteration(mesh, 0);
    mesh = refine(options.method, scene, *environment, std::move(mesh), edge_length, on_iteration);
  } else {
    smooth(mesh);
  }

  // Rounding to the result's floats could itself make faces touch, so the last untangling comes after it.
  result.mesh = frame.to_result(std::move(mesh));
  untangle(result.mesh, float(frame.scale) * edge_length / 2);
  result.mesh.confidence.assign(result.mesh.vertices.size(), 0);
  if (environment) assess(options.method, scene, *environment, frame.to_scene(result.mesh), result);
  result.mask_margin_px = scene.margin_px;
  report_progress(1);
  return result;
}

}  // namespace vrecon::specular

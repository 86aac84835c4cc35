#include "geometry/cleanup.hpp"
#include "specular/frontier.hpp"
#include "specular/hull.hpp"
#include "specular/mesh_repair.hpp"
#include "specular/reconstruct_scene.hpp"
#include "specular/refinement.hpp"
#include "specular/remeshing.hpp"
#include "specular/rerender.hpp"

namespace vrecon::specular {
namespace {

/// The edge length at which the search works: a fixed budget of vertices, unless the pixels are too coarse for it.
float search_edge(const Mesh& rough_hull) {
  constexpr float kVertices = 22000, kLeastEdge = 3;
  return std::max(kLeastEdge, std::sqrt(float(area_m2(rough_hull)) / kVertices / std::sin(kPi / 3)));
}

/// Between the scene's coordinates and the result's.
struct Frame {
  Eigen::Vector3d offset;
  double unit;

  Mesh to_result(Mesh mesh) const {
    for (Vec3& p : mesh.vertices) p = (unit * p.cast<double>() + offset).cast<float>();
    return mesh;
  }
  Mesh to_scene(Mesh mesh) const {
    for (Vec3& p : mesh.vertices) p = ((p.cast<double>() - offset) / unit).cast<float>();
    return mesh;
  }
};

/// Fills in the confidence, too, from the mean support of the faces around each vertex.
Lighting assess(Scene& scene, const Environment& environment, Method method, const Mesh& mesh,
                std::vector<float>& confidence) {
  constexpr float kFullSupport = 4, kFarthestRadii = 100;
  const Mirror mirror(mesh);
  scene.develop(0);
  const Photometry photometry =
      compare_reflections(scene, environment, mirror, find_visibility(scene, mirror), {0, 0.005f});
  if (method == Method::kDefault) check_agreement(scene, photometry, 1);
  if (method == Method::kPaper) check_agreement(scene, photometry, 0.7f);
  const Adjacency adjacency(mesh);
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    for (const int v : mesh.faces[f]) confidence[v] += photometry.support[f] / float(adjacency.of(v).size());
  }
  for (float& value : confidence) value = clamp(value / kFullSupport, 0, 1);

  Rerendering rerendering = rerender(scene, environment, mirror);
  Lighting lighting{scene.placement.panorama_from_world, std::nullopt, scene.tint, photometry.agreement, {},
                    std::move(rerendering.picture)};
  if (scene.placement.nearness * scene.radius > 1 / kFarthestRadii)
    lighting.panorama_distance = scene.world_unit / scene.placement.nearness;
  for (std::size_t i = 0; i < scene.views.size(); ++i) {
    Lighting::PhotoFit& fit = lighting.photos.emplace_back(scene.views[i].photo->camera.name, rerendering.errors[i]);
    if (const std::optional<Vec3>& exposure = scene.views[i].exposure)
      fit.exposure = exposure->mean() / environment.unit();
  }
  return lighting;
}

}  // namespace

Result reconstruct(std::span<const Photo> photos, const Image<Vec3>& panorama, const Options& options,
                   const Progress& progress) {
  Scene scene(photos);
  return reconstruct_scene(scene, panorama, options, progress);
}

Result reconstruct_scene(Scene& scene, const Image<Vec3>& panorama, const Options& options, const Progress& progress) {
  const auto report = [&](float done) {
    if (progress) progress(round_int(100 * done), 100);
  };
  report(0);
  std::optional<Environment> environment;
  if (options.method != Method::kHull) environment.emplace(panorama);
  scene.device = resolve(options.device);
  Result result;
  result.pose_correction_deg = refine_poses(scene) * 180 / kPi;
  constexpr double kFarFromOrigin = 1e5;  // Pixels; a float's steps there are a hundredth of one.
  if (scene.world_origin.norm() > kFarFromOrigin * scene.world_unit) result.origin = scene.world_origin;
  const Frame frame{scene.world_origin - result.origin, scene.world_unit};

  const float edge = search_edge(carve_hull(scene, scene.radius / 60));
  Mesh mesh = carve_hull(scene, (environment ? 0.7f : 0.45f) * edge);
  check_hull(scene, mesh);
  const Watcher watcher = [&](const Mesh& so_far, float done) {
    if (options.on_iteration) options.on_iteration(frame.to_result(so_far));
    report(0.1f + 0.8f * done);
  };
  if (environment) {
    mesh = remesh(mesh, edge, 2);
    calibrate(scene, *environment, Mirror(mesh));
    watcher(mesh, 0);
    mesh = options.method == Method::kDefault
               ? refine_by_photos(scene, *environment, std::move(mesh), edge, watcher)
               : refine_by_normals(scene, *environment, std::move(mesh), edge, watcher, options.method);
  } else {
    smooth(mesh);
  }

  // Rounding to the result's floats could itself make faces touch, so this comes last.
  result.mesh = frame.to_result(std::move(mesh));
  untangle(result.mesh, float(frame.unit) * edge / 2);
  result.mesh.confidence.assign(result.mesh.vertices.size(), 0);
  if (environment)
    result.lighting = assess(scene, *environment, options.method, frame.to_scene(result.mesh), result.mesh.confidence);
  result.mask_margin_px = scene.margin_px;
  report(1);
  return result;
}

}  // namespace vrecon::specular

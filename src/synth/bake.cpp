#include "synth/bake.hpp"

#include <mutex>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "geometry/triangle_tree.hpp"
#include "metrics/surface_samples.hpp"
#include "synth/outer_surface.hpp"
#include "synth/sensor_model.hpp"

namespace vrecon {
namespace {

constexpr int kPointPairs = 10000;
constexpr float kPairSpacingM = 0.005f;

/// The true signed distance to a scene's outer surface.
class Labeller {
 public:
  Labeller(const RayScene& scene, const Mesh& outer) : scene_(scene), tree_(outer) {}

  float distance_m(const Vec3& point_m, bool known_outside = false) const {
    const TriangleTree::Closest closest = tree_.closest(point_m, kDistanceLimitM);
    if (!known_outside && !is_outside(scene_, point_m)) return -closest.distance_m;
    if (closest.distance_m > 0.008f) return closest.distance_m;
    // A sheet with open air on both sides has no inside; it is given a thickness that a mesh can show.
    const Vec3 beyond = closest.point_m + 0.002f * (closest.point_m - point_m).normalized();
    return closest.distance_m - (is_outside(scene_, beyond) ? 0.0025f : 0);
  }

 private:
  const RayScene& scene_;
  TriangleTree tree_;
};

DistanceLattice label_lattice(const Labeller& labeller, const Box& box, Random& random) {
  DistanceLattice lattice;
  lattice.origin_m = box.min() - Vec3::Constant(kDistanceLimitM + random.uniform(0, lattice.spacing_m));
  lattice.size = floor_int((box.max() + Vec3::Constant(kDistanceLimitM) - lattice.origin_m) / lattice.spacing_m) +
                 Vec3i::Constant(2);
  for (int z = 0; z < lattice.size.z(); ++z) {
    for (int y = 0; y < lattice.size.y(); ++y) {
      float distance_m = kDistanceLimitM;
      for (int x = 0; x < lattice.size.x(); ++x) {
        distance_m = labeller.distance_m(lattice.position_m({x, y, z}), distance_m > lattice.spacing_m);
        lattice.values.push_back(static_cast<std::int8_t>(round_int(127 * distance_m / kDistanceLimitM)));
      }
    }
  }
  return lattice;
}

RingOptions random_ring(const Box& subject, Random& random) {
  RingOptions ring;
  ring.cameras = random.chance(0.75f) ? 6 : 8;
  ring.irregularity = random.chance(0.6f) ? random.uniform(0.1f, 0.5f) : random.uniform(0.5f, 1);
  const float half_width_m = 0.5f * std::max(subject.sizes().x(), subject.sizes().z());
  ring.radius_m =
      std::max(random.chance(0.3f) ? random.uniform(1.3f, 1.9f) : random.uniform(1.9f, 2.8f), half_width_m + 0.9f);

  const float kind = random.uniform();
  float pixel_m = random.uniform(0.0034f, 0.0055f);
  if (kind < 0.07f) pixel_m = random.uniform(0.0055f, 0.01f);
  if (kind > 0.92f) pixel_m = random.uniform(0.002f, 0.003f);
  const float focal_px = ring.radius_m / pixel_m;
  const float view_height_m =
      random.chance(0.12f) ? random.uniform(1.2f, 2) : random.uniform(2.3f, 2.9f);  // Some cut the body off.
  const int height = int(view_height_m / pixel_m), width = int(float(height) * random.uniform(1, 1.3f));
  ring.lens = {width, height, focal_px, focal_px, float(width) / 2, float(height) / 2};
  return ring;
}

}  // namespace

Sample bake_sample(const Performance& performance, bool clip, Random& random) {
  const float frame_s = clip ? random.log_uniform(0.015f, 0.06f) : 0;
  const Mesh mesh = performance(frame_s);
  const Box box = bounds(mesh);
  check_scene_size(box);
  const RayScene scene(mesh);
  Sample sample;
  RingOptions ring = random_ring(box, random);
  if (clip) ring.cameras /= 2;
  sample.rig = make_ring(box.center(), ring, random);

  SensorModel sensor = SensorModel::random(random);
  const float px_per_m = ring.lens.fx / ring.radius_m;
  const bool rough =
      random.chance(0.35f);  // As real rigs are: masks from another camera, and biased, miscalibrated depth.
  if (rough) {
    sensor.mask_growth_px = px_per_m * random.uniform(-0.004f, 0.008f);
    sensor.mask_wobble_px = px_per_m * random.uniform(0, 0.008f);
    sensor.bias_m = random.uniform(0, 0.004f);
  }
  std::vector<std::uint32_t> camera_seeds;
  const auto record_all = [&](const Mesh& posed, const RayScene& rays, bool colored) {
    FrameSet frame;
    for (const Camera& camera : sample.rig.cameras) {
      const std::size_t c = frame.views.size();
      if (c == camera_seeds.size()) camera_seeds.push_back(static_cast<std::uint32_t>(random.engine()()));
      frame.views.push_back(record(posed, rays, camera, sensor, camera_seeds[c], random));
      if (!colored) frame.views[c].color = {};
    }
    return frame;
  };
  sample.frame = record_all(mesh, scene, clip);
  for (int side = 0; clip && side < 2; ++side) {
    const Mesh neighbour = performance(2 * float(side) * frame_s);
    sample.neighbours.push_back(record_all(neighbour, RayScene(neighbour), false));
  }
  if (rough || random.chance(0.15f))
    miscalibrate(sample.rig, box.center(), random.uniform(0, rough ? 0.01f : 0.003f), random);

  const Mesh outer = outer_surface(mesh, scene);
  const Labeller labeller(scene, outer);
  for (const Vec3& on_surface : sample_surface(outer, kPointPairs, random).points_m) {
    const Vec3 first = on_surface + random.normal3(random.pick(std::array{0.002f, 0.002f, 0.003f, 0.006f, 0.014f}));
    for (const Vec3& point : {first, Vec3(first + kPairSpacingM * random.direction())}) {
      sample.points_m.push_back(point);
      sample.distances_m.push_back(labeller.distance_m(point));
    }
  }
  sample.lattice = label_lattice(labeller, box, random);
  if (clip) {
    sample.surface = outer;
    sample.surface.colors.resize(outer.vertices.size(), kUnpaintedColor);
  }
  return sample;
}

SceneMaker scenes_of(const Cast& cast) {
  return [&cast](Split split, Random& random) {
    const CastOptions options{random.chance(0.22f) ? 2 : 1, random.chance(0.25f), split};
    return cast.perform(options, random);
  };
}

SceneMaker scenes_in(const Path& folder) {
  std::array<std::vector<Path>, 2> files;
  const std::vector<Path> all = list_files(folder, mesh_extensions());
  if (all.size() < 2)
    throw Error("{} has {} mesh files; expected at least 2, so that one can be kept for validation", folder.string(),
                all.size());
  for (std::size_t i = 0; i < all.size(); ++i) files[i % 10 == 1 ? 1 : 0].push_back(all[i]);
  return [files](Split split, Random& random) {
    Mesh mesh = read_mesh(random.pick(files[split == Split::kValidation ? 1 : 0]));
    const Eigen::AngleAxisf turn(random.uniform(0, 2 * kPi), Vec3::UnitY());
    const Vec3 center = bounds(mesh).center();
    for (Vec3& p : mesh.vertices) p = turn * (p - center);
    return [mesh](float) { return mesh; };
  };
}

void bake_samples(const SceneMaker& make_scene, int count, bool clips, std::uint32_t seed, const Path& folder,
                  const Progress& progress) {
  const int validation_count = (count + 39) / 40, total = count + validation_count;
  std::mutex progress_mutex;
  int done = 0;
  parallel_for(total, [&](std::int64_t i) {
    const bool validation = i < validation_count;
    const auto number = static_cast<std::uint32_t>(validation ? i : i - validation_count);
    const Path path = folder / (validation ? "validation" : "train") /
                      fmt::format("{}{}-{:06}.safetensors", clips ? kClipPrefix : "", seed, number);
    if (!std::filesystem::exists(path)) {
      Random random(seed, 2 * number + (validation ? 1 : 0) + (clips ? 1U << 31U : 0));
      const Performance scene = make_scene(validation ? Split::kValidation : Split::kTraining, random);
      write_sample(path, bake_sample(scene, clips, random));
    }
    const std::scoped_lock lock(progress_mutex);
    if (progress) progress(++done, total);
  });
}

}  // namespace vrecon

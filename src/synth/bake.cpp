#include "synth/bake.hpp"

#include <mutex>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "geometry/triangle_tree.hpp"
#include "metrics/surface_samples.hpp"
#include "synth/camera_ring.hpp"
#include "synth/outer_surface.hpp"
#include "synth/postures.hpp"
#include "synth/sensor_model.hpp"

namespace vrecon {
namespace {

/// The true signed distance to a scene's outer surface, cut off at kDistanceLimitM.
class TrueDistance {
 public:
  TrueDistance(const RayScene& scene, const Mesh& outer) : scene_(scene), tree_(outer) {}

  /// `known_outside` saves casting the rays that find the sign.
  float at_m(const Vec3& point_m, bool known_outside = false) const {
    // A sheet with open air on both sides has no inside, so it is given a thickness that a mesh can show. The air is
    // looked for this far behind the surface, and only from points that are near it.
    constexpr float kSheetHalfThicknessM = 0.0025f, kSheetProbeM = 0.002f, kSheetReachM = 0.008f;

    const TriangleTree::Closest closest = tree_.closest(point_m, kDistanceLimitM);
    if (!known_outside && !is_outside(scene_, point_m)) return -closest.distance_m;
    if (closest.distance_m > kSheetReachM) return closest.distance_m;
    const Vec3 behind_m = closest.point_m + kSheetProbeM * (closest.point_m - point_m).normalized();
    return closest.distance_m - (is_outside(scene_, behind_m) ? kSheetHalfThicknessM : 0);
  }

 private:
  const RayScene& scene_;
  TriangleTree tree_;
};

/// Adds pairs of labelled points near the surface to a sample. The change of distance within a pair teaches normals.
void label_point_pairs(const TrueDistance& truth, const RayScene& scene, const Mesh& outer, Sample& sample,
                       Random& random) {
  // Fingers, noses and ears have little area and matter much, so places where the body is thin get more of the pairs.
  constexpr int kCandidates = 20000;
  constexpr float kThinM = 0.03f, kThickShare = 0.45f;
  constexpr float kSkinM = 0.004f;  // The thickness is measured from this deep, so that layers of cloth do not count.
  constexpr float kPairSpacingM = 0.005f;
  // A pair is moved off the surface by Gaussian noise, with one of these standard deviations.
  constexpr std::array kOffsetSigmasM = {0.002f, 0.002f, 0.003f, 0.006f, 0.014f};

  const SurfaceSamples candidates = sample_surface(outer, kCandidates, random);
  for (int i = 0; i < kCandidates; ++i) {
    const Vec3 &on_surface = candidates.points_m[i], inward = -candidates.normals[i];
    const bool is_thin = scene.is_blocked(on_surface, inward, kSkinM) && truth.at_m(on_surface + kThinM * inward) > 0;
    if (!is_thin && !random.chance(kThickShare)) continue;
    const Vec3 first = on_surface + random.normal3(random.pick(kOffsetSigmasM));
    const Vec3 second = first + kPairSpacingM * random.direction();
    for (const Vec3& point : {first, second}) {
      sample.points_m.push_back(point);
      sample.distances_m.push_back(truth.at_m(point));
    }
  }
}

/// Labels a lattice that covers `box` with a margin. Its origin is random, so that it has no fixed place on the scene.
DistanceLattice label_lattice(const TrueDistance& truth, const Box& box, Random& random) {
  DistanceLattice lattice;
  lattice.origin_m = box.min() - Vec3::Constant(kDistanceLimitM + random.uniform(0, lattice.spacing_m));
  lattice.size = floor_int((box.max() + Vec3::Constant(kDistanceLimitM) - lattice.origin_m) / lattice.spacing_m) +
                 Vec3i::Constant(2);
  for (int z = 0; z < lattice.size.z(); ++z) {
    for (int y = 0; y < lattice.size.y(); ++y) {
      float distance_m = kDistanceLimitM;
      for (int x = 0; x < lattice.size.x(); ++x) {
        // A node is outside for certain if the one before it is further outside than the step between them.
        const bool known_outside = distance_m > lattice.spacing_m;
        distance_m = truth.at_m(lattice.position_m({x, y, z}), known_outside);
        lattice.values.push_back(DistanceLattice::quantize(distance_m));
      }
    }
  }
  return lattice;
}

/// Draws a ring of cameras, and a lens for all of them, from the range that real rigs cover.
RingOptions random_ring(const Box& subject, bool is_close_up, Random& random) {
  constexpr float kMinClearanceM = 0.9f;  // The ring is at least this far from the subject's side.

  RingOptions ring;
  ring.cameras = random.chance(0.75f) ? 6 : 8;
  ring.irregularity = random.chance(0.6f) ? random.uniform(0.1f, 0.5f) : random.uniform(0.5f, 1);
  const float half_width_m = 0.5f * std::max(subject.sizes().x(), subject.sizes().z());
  const float radius_m = is_close_up || random.chance(0.3f) ? random.uniform(1.2f, 1.9f) : random.uniform(1.9f, 2.8f);
  ring.radius_m = std::max(radius_m, half_width_m + kMinClearanceM);

  // The lens follows from a pixel's width at the subject. Of all rigs, 7% are coarse and 8% are fine.
  const float kind = random.uniform();
  float pixel_m = random.uniform(0.0034f, 0.0055f);
  if (kind < 0.07f) pixel_m = random.uniform(0.0055f, 0.01f);
  if (kind > 0.92f) pixel_m = random.uniform(0.002f, 0.003f);
  const float focal_px = ring.radius_m / pixel_m;
  const bool cuts_off_body = random.chance(0.08f);
  float view_height_m = cuts_off_body ? random.uniform(1.2f, 2) : random.uniform(2.3f, 2.9f);
  if (is_close_up) view_height_m = random.uniform(0.9f, 1.5f);
  const int height = int(view_height_m / pixel_m);
  const int width = int(float(height) * random.uniform(1, 1.3f));
  ring.lens = {.width = width,
               .height = height,
               .fx = focal_px,
               .fy = focal_px,
               .cx = float(width) / 2,
               .cy = float(height) / 2};
  return ring;
}

/// Gives a sensor the faults of a real rig: masks that come from another camera and lose fingers, and a larger bias.
void roughen(SensorModel& sensor, const RingOptions& ring, Random& random) {
  const float px_per_m = ring.lens.fx / ring.radius_m;
  sensor.mask_growth_px = px_per_m * random.uniform(-0.004f, 0.008f);
  sensor.mask_wobble_px = px_per_m * random.uniform(0, 0.008f);
  sensor.mask_opening_px = px_per_m * random.uniform(0, 0.016f);
  sensor.bias_m = random.uniform(0, 0.003f);
}

/// Records the frames of one sample, so that each camera keeps its steady errors from frame to frame.
class RigRecorder {
 public:
  RigRecorder(const Rig& rig, const SensorModel& sensor) : rig_(rig), sensor_(sensor) {}

  FrameSet record_frame(const Mesh& mesh, const RayScene& scene, bool with_color, Random& random) {
    FrameSet frame;
    for (std::size_t c = 0; c < rig_.cameras.size(); ++c) {
      if (c == camera_seeds_.size()) camera_seeds_.push_back(static_cast<std::uint32_t>(random.engine()()));
      SensorModel sensor = sensor_;
      if (camera_seeds_[c] % 2 == 0) sensor.mask_opening_px = 0;  // Some cameras' masks keep what the others' lose.
      frame.views.push_back(record(mesh, scene, rig_.cameras[c], sensor, camera_seeds_[c], random));
      if (!with_color) frame.views[c].color = {};
    }
    return frame;
  }

 private:
  Rig rig_;
  SensorModel sensor_;
  std::vector<std::uint32_t> camera_seeds_;  ///< Each is drawn when its camera first records.
};

}  // namespace

Sample bake_sample(const Performance& performance, bool clip, Random& random) {
  constexpr float kRoughShare = 0.35f;        // These rigs have loose masks, biased depth and a poor calibration.
  constexpr float kRoughPoseErrorM = 0.006f;  // What the correction of poses leaves of a larger one.
  constexpr float kCloseUpShare = 0.1f, kChestBelowTopM = 0.4f;
  constexpr float kSlightErrorShare = 0.15f;  // This share of the other rigs is slightly miscalibrated.
  constexpr float kSlightPoseErrorM = 0.003f;

  // A clip's frames are at 0, 1 and 2 times this interval, and the middle one is labelled.
  const float interval_s = clip ? random.log_uniform(0.015f, 0.06f) : 0;
  const Mesh mesh = performance(interval_s);
  const Box box = bounds(mesh);
  check_scene_size(box);
  const RayScene scene(mesh);

  Sample sample;
  const bool is_close_up = random.chance(kCloseUpShare);
  Vec3 aim_m = box.center();
  if (is_close_up) aim_m.y() = std::max(aim_m.y(), box.max().y() - kChestBelowTopM);
  RingOptions ring = random_ring(box, is_close_up, random);
  if (clip) ring.cameras /= 2;
  sample.rig = make_ring(aim_m, ring, random);
  SensorModel sensor = SensorModel::random(random);
  const bool rough = random.chance(kRoughShare);
  if (rough) roughen(sensor, ring, random);

  RigRecorder recorder(sample.rig, sensor);
  sample.frame = recorder.record_frame(mesh, scene, /*with_color=*/clip, random);
  if (clip) {
    for (const float time_s : {0.0f, 2 * interval_s}) {
      const Mesh neighbour = performance(time_s);
      sample.neighbours.push_back(recorder.record_frame(neighbour, RayScene(neighbour), /*with_color=*/false, random));
    }
  }
  if (rough || random.chance(kSlightErrorShare)) {
    const float error_m = random.uniform(0, rough ? kRoughPoseErrorM : kSlightPoseErrorM);
    miscalibrate(sample.rig, box.center(), error_m, random);
  }

  const Mesh outer = outer_surface(mesh, scene);
  const TrueDistance truth(scene, outer);
  label_point_pairs(truth, scene, outer, sample, random);
  sample.lattice = label_lattice(truth, box, random);
  if (clip) {
    sample.surface = outer;
    sample.surface.colors.resize(outer.vertices.size(), kUnpaintedColor);
  }
  return sample;
}

SceneMaker scenes_of(const Cast& cast) {
  constexpr float kAtRestShare = 0.2f, kPairShare = 0.22f, kPropShare = 0.25f, kChildShare = 0.08f;
  return [&cast](Split split, Random& random) -> Performance {
    Performance performance;
    if (random.chance(kAtRestShare)) {
      performance = [mesh = pose_person(cast, split, random, /*is_detailed=*/true).mesh](float) { return mesh; };
    } else {
      const int people = random.chance(kPairShare) ? 2 : 1;
      const bool props = random.chance(kPropShare);
      performance = cast.perform({.people = people, .props = props, .split = split}, random);
    }
    if (!random.chance(kChildShare)) return performance;
    const float scale = random.uniform(0.55f, 0.85f), stoutness = random.uniform(1, 1.2f);
    return [performance, factors = Vec3(scale * Vec3(stoutness, 1, stoutness))](float time_s) {
      Mesh mesh = performance(time_s);
      for (Vec3& vertex : mesh.vertices) vertex = vertex.cwiseProduct(factors);
      return mesh;
    };
  };
}

SceneMaker scenes_in(const Path& folder) {
  const std::vector<Path> all = list_files(folder, mesh_extensions());
  if (all.size() < 2) {
    throw Error("{} has {} mesh files; expected at least 2, so that one can be kept for validation", folder.string(),
                all.size());
  }
  // The second of every ten files is kept for validation, so that two files are enough for both splits.
  std::vector<Path> training, validation;
  for (std::size_t i = 0; i < all.size(); ++i) (i % 10 == 1 ? validation : training).push_back(all[i]);
  return [training, validation](Split split, Random& random) {
    Mesh mesh = read_mesh_without_texture(random.pick(split == Split::kValidation ? validation : training));
    const Eigen::AngleAxisf turn(random.uniform(0, 2 * kPi), Vec3::UnitY());
    const Vec3 center = bounds(mesh).center();
    for (Vec3& p : mesh.vertices) p = turn * (p - center);
    return [mesh](float) { return mesh; };
  };
}

void bake_files(int count, std::string_view prefix, std::uint32_t seed, std::uint32_t first_stream, const Path& folder,
                const Progress& progress, const std::function<void(const Path&, Split, Random&)>& write) {
  constexpr int kTrainingPerValidation = 40;
  const int validation_count = (count + kTrainingPerValidation - 1) / kTrainingPerValidation;
  const int total = count + validation_count;
  std::mutex progress_mutex;
  int done = 0;
  parallel_for(total, [&](std::int64_t i) {
    const bool validation = i < validation_count;
    const auto number = static_cast<std::uint32_t>(validation ? i : i - validation_count);
    const Path path =
        folder / (validation ? "validation" : "train") / fmt::format("{}{}-{:06}.safetensors", prefix, seed, number);
    if (!std::filesystem::exists(path)) {
      Random random(seed, first_stream + 2 * number + (validation ? 1 : 0));
      write(path, validation ? Split::kValidation : Split::kTraining, random);
    }
    const std::scoped_lock lock(progress_mutex);
    if (progress) progress(++done, total);
  });
}

void bake_samples(const SceneMaker& make_scene, int count, bool clips, std::uint32_t seed, const Path& folder,
                  const Progress& progress) {
  constexpr std::uint32_t kFirstClipStream = 1U << 31U;
  const auto write = [&](const Path& path, Split split, Random& random) {
    write_sample(path, bake_sample(make_scene(split, random), clips, random));
  };
  bake_files(count, clips ? kClipPrefix : "", seed, clips ? kFirstClipStream : 0, folder, progress, write);
}

}  // namespace vrecon

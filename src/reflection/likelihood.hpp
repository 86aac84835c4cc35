#pragma once

#include <vrecon/core/buffer.hpp>

#include "reflection/octahedral.hpp"

/// How well a candidate normal explains what the photos show at a point of a mirror. Colours are "tones": linear light
/// compressed into the range from 0 to 1, as specular/tone.hpp defines it.
namespace vrecon::specular {

inline constexpr int kMaxViewSamples = 16;  ///< A probe holds at most this many views.
inline constexpr int kMaxDepths = 16;       ///< A probe holds at most this many depths.
inline constexpr int kVisibilitySide = 16;  ///< A probe's visibility map has this many cells a side.

/// All that is needed to score normals at one point of the surface, and at some depths above and below it.
struct Probe {
  struct ViewSample {
    Vec3 ray;                            ///< The unit direction from the camera to the point.
    Vec3 ceiling;                        ///< The tones at which the photo is clipped.
    std::array<Vec3, kMaxDepths> tones;  ///< The photo's tone at each depth.
  };

  /// Candidate normals are given in a cone about the z axis, and this rotates them into the world.
  Eigen::Matrix3f world_from_cone;

  /// The point's position divided by the radius of the surroundings. It is zero if those are infinitely far away.
  Vec3 parallax;

  /// The plane of a table under the object. Rays that descend are looked up by where they meet it.
  struct Ground {
    Vec3 up = Vec3::Zero();        ///< The plane's unit normal, or zero if there is no table.
    Vec3 from_eye = Vec3::Zero();  ///< The point's position, relative to the place from which the map shows the plane.
    float height = 0;              ///< The point's height above the plane.
  };
  Ground ground;

  /// An octahedral visibility map with one bit a cell, which is set if a ray that way does not hit the object.
  std::array<std::uint32_t, kVisibilitySide * kVisibilitySide / 32> open{};

  int view_count = 0;  ///< This many of the view samples below are filled in.
  std::array<ViewSample, kMaxViewSamples> view_samples;

  /// Returns where a unit ray from the point lands on the octahedral map of the surroundings, to first order in the
  /// parallax.
  VRECON_HOST_DEVICE Vec2 map_position(const Vec3& ray) const {
    const float descent = -ray.dot(ground.up);
    if (descent > 0) return to_octahedral(ground.height * ray + descent * ground.from_eye);
    return to_octahedral(ray * (1 - ray.dot(parallax)) + parallax);
  }
};

/// Returns the tone in a texel made by pack_environment(), whose low three bytes are red, green and blue.
VRECON_HOST_DEVICE inline Vec3 unpack_tone(std::uint32_t texel) {
  return Vec3(float(texel & 255U), float((texel >> 8U) & 255U), float((texel >> 16U) & 255U)) / 255;
}

/// Returns the standard deviation of the tones that such a texel averages, which is its high byte.
VRECON_HOST_DEVICE inline float unpack_deviation(std::uint32_t texel) { return float(texel >> 24U) / 255; }

/// The kernel that computes, for each probe, depth and candidate normal n,
///
///     cost(n) = sum over views i of log(noise_floor + variance_weight * s_i^2 + |t_i - e_i|^2)
///
/// where t_i is the tone in photo i, and e_i and s_i are the mean and standard deviation of the surroundings' tones
/// along that view's ray reflected about n. With noise_floor = nu * sigma^2 and no variance term this is, up to a scale
/// and an offset, the negative log-likelihood of the t-distribution that Godard et al. (3DV 2015) use.
///
/// A view is uninformative if it would see the candidate from behind, or if its reflection hits the object. It then
/// adds log(uninformative_term).
struct ScoreNormals {
  /// ProbeBatch needs a number of candidates that is a multiple of this, which is the widest vector that it uses.
  static constexpr int kMaxLanes = 16;

  ImageView<const std::uint32_t> surroundings;  ///< The map that pack_environment() makes.
  const float* candidates = nullptr;            ///< Unit normals in the cone's axes: all x, then all y, then all z.
  int candidate_count = 0;
  float noise_floor = 0;  ///< With the next two, the formula's constants.
  float variance_weight = 0;
  float uninformative_term = 0;
  const Probe* probes = nullptr;
  int first_depth = 0;  ///< The depths that are scored start at this index.
  int depth_count = 1;
  float* costs = nullptr;  ///< The output, ordered by probe, then depth, then candidate.

  /// If set, each depth has its own rotation in place of Probe::world_from_cone. They are ordered by probe, then depth.
  const Eigen::Matrix3f* cones = nullptr;

  VRECON_HOST_DEVICE Vec3 candidate(int c) const {
    return {candidates[c], candidates[candidate_count + c], candidates[2 * candidate_count + c]};
  }

  /// The work is split into tasks that each have one probe and one cone, so that all the depths of a task share its
  /// reflected rays.
  VRECON_HOST_DEVICE int tasks_per_probe() const { return cones != nullptr ? depth_count : 1; }

  /// Returns this kernel narrowed to task `i`: its pointers lead to that task's probe, cone and costs.
  VRECON_HOST_DEVICE ScoreNormals task(std::int64_t i) const {
    ScoreNormals narrowed = *this;
    narrowed.probes += i / tasks_per_probe();
    narrowed.depth_count = depth_count / tasks_per_probe();
    narrowed.first_depth += int(i % tasks_per_probe());
    narrowed.costs += i * narrowed.depth_count * candidate_count;
    narrowed.cones = cones != nullptr ? cones + i : &narrowed.probes->world_from_cone;
    return narrowed;
  }

  /// Scores one candidate of one task. `i` runs over the tasks, and within each over the candidates.
  VRECON_HOST_DEVICE void operator()(std::int64_t i) const {
    task(i / candidate_count).score_candidate(int(i % candidate_count));
  }

  /// What a view should show for some normal.
  struct Expected {
    Vec3 tone;
    float noise = 0;  ///< The part of the view's term that does not depend on the photo.
    bool informative = false;
  };

  VRECON_HOST_DEVICE Expected expect(const Probe& probe, const Probe::ViewSample& sample, const Vec3& normal) const {
    const float cosine = -sample.ray.dot(normal);
    const Vec3 reflected = sample.ray + 2 * cosine * normal;
    const auto cell = unsigned(octahedral_cell(to_octahedral(reflected), kVisibilitySide));
    const std::uint32_t texel = surroundings.data[octahedral_cell(probe.map_position(reflected), surroundings.width)];
    return {.tone = unpack_tone(texel).cwiseMin(sample.ceiling),
            .noise = noise_floor + variance_weight * square(unpack_deviation(texel)),
            .informative = cosine > 0 && ((probe.open[cell / 32] >> (cell % 32)) & 1U) != 0};
  }

  /// Writes the cost of candidate `c` at each depth. The kernel must have been narrowed by task().
  VRECON_HOST_DEVICE void score_candidate(int c) const {
    const Probe& probe = *probes;
    const Vec3 normal = *cones * candidate(c);
    float* cost = costs + c;
    for (int depth = 0; depth < depth_count; ++depth) cost[depth * candidate_count] = 0;
    for (int view = 0; view < probe.view_count; ++view) {
      const Probe::ViewSample& sample = probe.view_samples[view];
      const auto [predicted, noise, informative] = expect(probe, sample, normal);
      for (int depth = 0; depth < depth_count; ++depth) {
        const Vec3& observed = sample.tones[first_depth + depth];
        cost[depth * candidate_count] +=
            logf(informative ? noise + (observed - predicted).squaredNorm() : uninformative_term);
      }
    }
  }
};

/// Probes on the device that scores them, so that they can be scored several times after one upload.
class ProbeBatch {
 public:
  ProbeBatch(Device device, std::span<const Probe> probes) : probes_(device, probes) {}

  /// Returns how many probes to put in a batch. A GPU needs many to pay for a launch.
  static int size_for(Device device) { return device == Device::kCuda ? 512 : 16; }

  /// Runs `kernel` on these probes and returns the costs in the CPU's memory. The kernel's `surroundings` and
  /// `candidates` must be on the batch's device; its `probes`, `costs` and `cones` are set here. On the CPU, the
  /// calling thread does the work with vector instructions.
  Buffer<float> score(ScoreNormals kernel, std::span<const Eigen::Matrix3f> cones = {}) const;

 private:
  Buffer<Probe> probes_;
};

}  // namespace vrecon::specular

#pragma once

#include <vrecon/core/buffer.hpp>

#include "reflection/octahedral.hpp"

namespace vrecon::specular {

inline constexpr int kMaxGlances = 16;  ///< Views of one point that are used.
inline constexpr int kMaxDepths = 16;
inline constexpr int kSkySide = 16;

/// What the photos show at one place on the surface, and at some depths above and below it.
struct Probe {
  struct ViewSample {
    Vec3 ray;      ///< From the camera, of length 1.
    Vec3 ceiling;  ///< The tones at which the photo is clipped.
    std::array<Vec3, kMaxDepths> tones;
  };

  Eigen::Matrix3f world_from_cone;  ///< Candidate normals are given about the cone's z axis.
  Vec3 parallax;                    ///< The place, times the surroundings' nearness.
  std::array<std::uint32_t, kSkySide * kSkySide / 32>
      open{};  ///< A bit for each octahedral cell that the object leaves free.
  int glance_count = 0;
  std::array<ViewSample, kMaxGlances> glances;

  /// Where on the octahedral map of the surroundings a ray of length 1 from here ends.
  VRECON_HOST_DEVICE Vec2 place_of(const Vec3& ray) const {
    return to_octahedral(ray * (1 - ray.dot(parallax)) + parallax);
  }
};

/// Of a cell from Environment::pack.
VRECON_HOST_DEVICE inline Vec3 unpack_tone(std::uint32_t packed) {
  return Vec3(float(packed & 255U), float(packed >> 8U & 255U), float(packed >> 16U & 255U)) / 255;
}

/// The cost of each candidate normal of each probe, at each depth: the sum over the views of log(floor + d^2), where d
/// is the difference between the photo's tone and that of the surroundings, reflected about the normal. With a floor of
/// nu sigma^2 this is, but for a scale and an offset, the negative logarithm of the t-distribution.
/// A view says nothing if it would see the candidate from behind, or if the reflection meets the object.
struct ScoreNormals {
  static constexpr int kBatch = 16;  ///< The count of candidates is a multiple of this.

  ImageView<const std::uint32_t> surroundings;  ///< From Environment::pack.
  const float* candidates = nullptr;            ///< All their x, then all y, then all z.
  int count = 0;
  float floor = 0;
  float variance_weight = 0;  ///< This much of the surroundings' variance is added to the floor.
  float silence = 0;          ///< Stands for floor + d^2 in a view that says nothing.
  const Probe* probes = nullptr;
  int first_depth = 0, depths = 1;
  float* costs = nullptr;                  ///< By probe, then depth, then candidate.
  const Eigen::Matrix3f* cones = nullptr;  ///< Optional: by probe, then depth, in place of the probes' own.

  VRECON_HOST_DEVICE Vec3 candidate(int c) const {
    return {candidates[c], candidates[count + c], candidates[2 * count + c]};
  }

  /// One probe's part of the work, or with cones, one depth's. There are probes times parts() of them.
  VRECON_HOST_DEVICE ScoreNormals part(std::int64_t i) const {
    ScoreNormals own = *this;
    own.probes += i / parts();
    own.depths = depths / parts();
    own.first_depth += int(i % parts());
    own.costs += i * own.depths * count;
    own.cones = cones != nullptr ? cones + i : &own.probes->world_from_cone;
    return own;
  }
  VRECON_HOST_DEVICE int parts() const { return cones != nullptr ? depths : 1; }

  /// `i` counts candidates within parts.
  VRECON_HOST_DEVICE void operator()(std::int64_t i) const { part(i / count).score(int(i % count)); }

  /// Of a part.
  VRECON_HOST_DEVICE void score(int c) const {
    const Probe& probe = *probes;
    const Vec3 normal = *cones * candidate(c);
    float* cost = costs + c;
    for (int k = 0; k < depths; ++k) cost[k * count] = 0;
    for (int g = 0; g < probe.glance_count; ++g) {
      const Probe::ViewSample& glance = probe.glances[g];
      const float cosine = -glance.ray.dot(normal);
      const Vec2 place = probe.place_of(glance.ray + 2 * cosine * normal);
      const auto cell = unsigned(octahedral_cell(place, kSkySide));
      const bool speaks = cosine > 0 && (probe.open[cell / 32] >> cell % 32 & 1U) != 0;
      const std::uint32_t packed = surroundings.data[octahedral_cell(place, surroundings.width)];
      const Vec3 tone = unpack_tone(packed).cwiseMin(glance.ceiling);
      const float least = floor + variance_weight * square(float(packed >> 24U) / 255);
      for (int k = 0; k < depths; ++k) {
        cost[k * count] += logf(speaks ? least + (glance.tones[first_depth + k] - tone).squaredNorm() : silence);
      }
    }
  }
};

/// Some probes, on the device that scores them.
class ProbeBatch {
 public:
  ProbeBatch(Device device, std::span<const Probe> probes) : probes_(device, probes) {}

  /// How many are worth a batch.
  static int size_for(Device device) { return device == Device::kCuda ? 512 : 16; }

  /// The kernel brings its settings, and its surroundings and candidates on the device. The CPU scores with vector
  /// instructions, on the calling thread. Returns the costs on the CPU.
  Buffer<float> score(ScoreNormals kernel, std::span<const Eigen::Matrix3f> cones = {}) const;

 private:
  Buffer<Probe> probes_;
};

}  // namespace vrecon::specular

// The CPU's version of ScoreNormals, which scores one candidate normal in each lane of a vector. The functor in
// likelihood.hpp defines the result, and a test compares the two.
#include "reflection/likelihood.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reflection/likelihood.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This header must come after highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace vrecon::specular::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, ScoreNormals::kMaxLanes> kTag;
constexpr hn::RebindToSigned<decltype(kTag)> kIntTag;
constexpr int kLanes = hn::MaxLanes(kTag);
using Floats = hn::Vec<decltype(kTag)>;
using Ints = hn::Vec<decltype(kIntTag)>;

/// Logarithms are slow, so the terms of this many views are multiplied before one is taken.
constexpr int kViewsPerLog = 8;

/// Tones stay in the texels' range of 0 to 255 here, so a term lies between 0.06 and 1e6. Each is multiplied by this to
/// keep the product of kViewsPerLog of them within the range of a float.
constexpr float kTermScale = 1.0f / 256;

HWY_INLINE Floats broadcast(float value) { return hn::Set(kTag, value); }
HWY_INLINE Ints broadcast(int value) { return hn::Set(kIntTag, value); }

struct Vec3Lanes {
  Floats x, y, z;
};

HWY_INLINE Floats dot(const Vec3Lanes& a, const Vec3& b) {
  return a.x * broadcast(b.x()) + a.y * broadcast(b.y()) + a.z * broadcast(b.z());
}

HWY_INLINE Vec3Lanes combine(Floats a, const Vec3Lanes& x, Floats b, const Vec3& y) {
  return {a * x.x + b * broadcast(y.x()), a * x.y + b * broadcast(y.y()), a * x.z + b * broadcast(y.z())};
}

struct Vec2Lanes {
  Floats u, v;
};

HWY_INLINE Vec2Lanes octahedral_of(const Vec3Lanes& direction) {
  const Floats one = broadcast(1.0f);
  const Floats inverse_l1_norm = one / (hn::Abs(direction.x) + hn::Abs(direction.y) + hn::Abs(direction.z));
  const Floats x = direction.x * inverse_l1_norm;
  const Floats y = direction.y * inverse_l1_norm;
  const auto lower_hemisphere = hn::Lt(direction.z, broadcast(0.0f));
  return {hn::IfThenElse(lower_hemisphere, hn::CopySign(one - hn::Abs(y), x), x),
          hn::IfThenElse(lower_hemisphere, hn::CopySign(one - hn::Abs(x), y), y)};
}

HWY_INLINE Vec2Lanes map_position(const Probe& probe, const Vec3Lanes& ray) {
  const Floats one = broadcast(1.0f);
  const Vec3Lanes on_sphere = combine(one - dot(ray, probe.parallax), ray, one, probe.parallax);
  const Floats descent = dot(ray, -probe.ground.up);
  const auto descends = hn::Gt(descent, broadcast(0.0f));
  if (hn::AllFalse(kTag, descends)) return octahedral_of(on_sphere);
  const Vec3Lanes on_table = combine(broadcast(probe.ground.height), ray, descent, probe.ground.from_eye);
  return octahedral_of({hn::IfThenElse(descends, on_table.x, on_sphere.x),
                        hn::IfThenElse(descends, on_table.y, on_sphere.y),
                        hn::IfThenElse(descends, on_table.z, on_sphere.z)});
}

HWY_INLINE Ints cell_of(const Vec2Lanes& position, int side) {
  const auto [u, v] = position;
  const Floats half = broadcast(0.5f * float(side));
  const Floats last = broadcast(float(side - 1));
  const Ints column = hn::ConvertInRangeTo(kIntTag, hn::Min(hn::Max(u * half + half, broadcast(0.0f)), last));
  const Ints row = hn::ConvertInRangeTo(kIntTag, hn::Min(hn::Max(v * half + half, broadcast(0.0f)), last));
  return row * broadcast(side) + column;
}

/// Returns the byte of each texel that starts at bit `shift`.
HWY_INLINE Floats byte_of(Ints texels, int shift) {
  return hn::ConvertTo(kTag, hn::ShiftRightSame(texels, shift) & broadcast(255));
}

/// What one view should show for each lane's normal. Its term in the cost is noise + weight * |observed - tone|^2,
/// which also covers an uninformative view, by a weight of 0.
struct Prediction {
  Vec3Lanes tone;
  Floats noise, weight;
};

/// Reflects a view's ray about each lane's normal, and looks it up in the surroundings.
HWY_INLINE Prediction predict(const ScoreNormals& kernel, const Probe::ViewSample& sample, const Vec3Lanes& normal) {
  const Probe& probe = *kernel.probes;
  const Floats twice_cosine = dot(normal, -2 * sample.ray);
  const Vec3Lanes reflected = combine(twice_cosine, normal, broadcast(1.0f), sample.ray);

  // The visibility map has only eight 32-bit words, so each lane picks its word by comparisons, without a gather.
  const Ints cell = cell_of(octahedral_of(reflected), kVisibilitySide);
  const Ints word_index = hn::ShiftRight<5>(cell);
  Ints word = broadcast(0);
  VRECON_UNROLL
  for (int i = 0; i < std::ssize(probe.open); ++i) {
    word = hn::IfThenElse(hn::Eq(word_index, broadcast(i)), broadcast(int(probe.open[i])), word);
  }
  const auto unoccluded = hn::RebindMask(kTag, hn::TestBit(word >> (cell & broadcast(31)), broadcast(1)));
  const auto informative = hn::And(unoccluded, hn::Gt(twice_cosine, broadcast(0.0f)));

  const Ints texels = hn::GatherIndex(kIntTag, reinterpret_cast<const std::int32_t*>(kernel.surroundings.data),
                                      cell_of(map_position(probe, reflected), kernel.surroundings.width));
  const Floats deviation = byte_of(texels, 24);
  const Floats noise = broadcast(kTermScale * kernel.variance_weight) * deviation * deviation +
                       broadcast(kTermScale * 255 * 255 * kernel.noise_floor);
  const Vec3 ceiling = 255 * sample.ceiling;
  return {
      .tone = {hn::Min(byte_of(texels, 0), broadcast(ceiling.x())), hn::Min(byte_of(texels, 8), broadcast(ceiling.y())),
               hn::Min(byte_of(texels, 16), broadcast(ceiling.z()))},
      .noise = hn::IfThenElse(informative, noise, broadcast(kTermScale * 255 * 255 * kernel.uninformative_term)),
      .weight = hn::IfThenElseZero(informative, broadcast(kTermScale))};
}

/// Scores all candidates at all depths of a kernel that ScoreNormals::task() has narrowed.
void score_task(const ScoreNormals& kernel) {
  const Probe& probe = *kernel.probes;
  std::array<std::array<Vec3, kMaxViewSamples>, kMaxDepths> observed;
  for (int depth = 0; depth < kernel.depth_count; ++depth) {
    for (int view = 0; view < probe.view_count; ++view) {
      observed[depth][view] = 255 * probe.view_samples[view].tones[kernel.first_depth + depth];
    }
  }
  // Each cost starts from this value, which cancels the scaling of its terms.
  const float scale_correction = -float(probe.view_count) * std::log(kTermScale * 255 * 255);

  for (int c = 0; c < kernel.candidate_count; c += kLanes) {
    const float* first = kernel.candidates + c;
    const Vec3Lanes in_cone{hn::LoadU(kTag, first), hn::LoadU(kTag, first + kernel.candidate_count),
                            hn::LoadU(kTag, first + 2 * kernel.candidate_count)};
    const Vec3Lanes normal{dot(in_cone, kernel.cones->row(0)), dot(in_cone, kernel.cones->row(1)),
                           dot(in_cone, kernel.cones->row(2))};
    std::array<Prediction, kMaxViewSamples> predictions;
    for (int view = 0; view < probe.view_count; ++view) {
      predictions[view] = predict(kernel, probe.view_samples[view], normal);
    }
    for (int depth = 0; depth < kernel.depth_count; ++depth) {
      Floats cost = broadcast(scale_correction);
      for (int begin = 0; begin < probe.view_count; begin += kViewsPerLog) {
        Floats product = broadcast(1.0f);
        for (int view = begin; view < std::min(begin + kViewsPerLog, probe.view_count); ++view) {
          const auto& [tone, noise, weight] = predictions[view];
          const Floats red = tone.x - broadcast(observed[depth][view].x());
          const Floats green = tone.y - broadcast(observed[depth][view].y());
          const Floats blue = tone.z - broadcast(observed[depth][view].z());
          product *= noise + weight * (red * red + green * green + blue * blue);
        }
        cost += hn::Log(kTag, product);
      }
      hn::StoreU(cost, kTag, kernel.costs + depth * kernel.candidate_count + c);
    }
  }
}

}  // namespace
}  // namespace vrecon::specular::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon::specular {
namespace {

HWY_EXPORT(score_task);

}  // namespace

Buffer<float> ProbeBatch::score(ScoreNormals kernel, std::span<const Eigen::Matrix3f> cones) const {
  const Device device = probes_.device();
  const Buffer<Eigen::Matrix3f> device_cones(device, cones);
  Buffer<float> costs(device, probes_.size() * kernel.depth_count * kernel.candidate_count);
  kernel.probes = probes_.data();
  kernel.cones = device_cones.data();
  kernel.costs = costs.data();
  const std::int64_t task_count = probes_.size() * kernel.tasks_per_probe();
  if (device == Device::kCuda) {
    cuda::launch(task_count * kernel.candidate_count, kernel);
    return costs.to(Device::kCpu);
  }
  for (std::int64_t i = 0; i < task_count; ++i) HWY_DYNAMIC_DISPATCH(score_task)(kernel.task(i));
  return costs;
}

}  // namespace vrecon::specular
#endif

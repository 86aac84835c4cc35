#include "reflection/likelihood.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reflection/likelihood.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This one must come last.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace vrecon::specular::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::CappedTag<float, ScoreNormals::kBatch> kTag;
constexpr hn::RebindToSigned<decltype(kTag)> kIntTag;
constexpr int kLanes = hn::MaxLanes(kTag);
using Floats = hn::Vec<decltype(kTag)>;
using Ints = hn::Vec<decltype(kIntTag)>;

/// Terms are multiplied, this many at a time, before a logarithm is taken. Tones run to 255 here, so that a term lies
/// between 0.06 and 1e6; the scale keeps their product within a float.
constexpr int kFactors = 8;
constexpr float kScale = 1.0f / 256;

HWY_INLINE Floats all(float value) { return hn::Set(kTag, value); }
HWY_INLINE Ints all(int value) { return hn::Set(kIntTag, value); }

struct Triple {
  Floats x, y, z;
};
HWY_INLINE Floats dot(const Triple& a, const Vec3& b) { return a.x * all(b.x()) + a.y * all(b.y()) + a.z * all(b.z()); }

HWY_INLINE Ints cell_of(Floats u, Floats v, int side) {
  const Floats half = all(0.5f * float(side)), last = all(float(side - 1));
  const Ints column = hn::ConvertInRangeTo(kIntTag, hn::Min(hn::Max(u * half + half, all(0.0f)), last));
  const Ints row = hn::ConvertInRangeTo(kIntTag, hn::Min(hn::Max(v * half + half, all(0.0f)), last));
  return row * all(side) + column;
}

HWY_INLINE Floats byte_of(Ints packed, int shift) {
  return hn::ConvertTo(kTag, hn::ShiftRightSame(packed, shift) & all(255));
}

/// A view's term is least + weight * d^2.
struct Reflection {
  Triple tone;
  Floats least, weight;
};

HWY_INLINE Reflection reflect(const ScoreNormals& kernel, const Probe::ViewSample& glance, const Triple& normal) {
  const Probe& probe = *kernel.probes;
  const Floats one = all(1.0f), twice_cosine = dot(normal, -2 * glance.ray);
  const Triple ray{all(glance.ray.x()) + twice_cosine * normal.x, all(glance.ray.y()) + twice_cosine * normal.y,
                   all(glance.ray.z()) + twice_cosine * normal.z};
  const Floats along = one - dot(ray, probe.parallax);
  const Triple aim{ray.x * along + all(probe.parallax.x()), ray.y * along + all(probe.parallax.y()),
                   ray.z * along + all(probe.parallax.z())};
  const Floats share = one / (hn::Abs(aim.x) + hn::Abs(aim.y) + hn::Abs(aim.z)), x = aim.x * share, y = aim.y * share;
  const auto below = hn::Lt(aim.z, all(0.0f));
  const Floats u = hn::IfThenElse(below, hn::CopySign(one - hn::Abs(y), x), x);
  const Floats v = hn::IfThenElse(below, hn::CopySign(one - hn::Abs(x), y), y);

  const Ints cell = cell_of(u, v, kSkySide), word_number = hn::ShiftRight<5>(cell);
  Ints word = all(0);
  VRECON_UNROLL
  for (int i = 0; i < std::ssize(probe.open); ++i)
    word = hn::IfThenElse(hn::Eq(word_number, all(i)), all(int(probe.open[i])), word);
  const auto open = hn::RebindMask(kTag, hn::TestBit(word >> (cell & all(31)), all(1)));
  const auto speaks = hn::And(open, hn::Gt(twice_cosine, all(0.0f)));

  const Ints packed = hn::GatherIndex(kIntTag, reinterpret_cast<const std::int32_t*>(kernel.surroundings.data),
                                      cell_of(u, v, kernel.surroundings.width));
  const Floats deviation = byte_of(packed, 24);
  const Floats least =
      all(kScale * kernel.variance_weight) * deviation * deviation + all(kScale * 255 * 255 * kernel.floor);
  const Vec3 ceiling = 255 * glance.ceiling;
  return {{hn::Min(byte_of(packed, 0), all(ceiling.x())), hn::Min(byte_of(packed, 8), all(ceiling.y())),
           hn::Min(byte_of(packed, 16), all(ceiling.z()))},
          hn::IfThenElse(speaks, least, all(kScale * 255 * 255 * kernel.silence)),
          hn::IfThenElseZero(speaks, all(kScale))};
}

void score_part(const ScoreNormals& kernel) {
  const Probe& probe = *kernel.probes;
  std::array<std::array<Vec3, kMaxGlances>, kMaxDepths> seen;
  for (int k = 0; k < kernel.depths; ++k) {
    for (int g = 0; g < probe.glance_count; ++g) seen[k][g] = 255 * probe.glances[g].tones[kernel.first_depth + k];
  }
  const float offset = -float(probe.glance_count) * std::log(kScale * 255 * 255);
  for (int c = 0; c < kernel.count; c += kLanes) {
    const float* first = kernel.candidates + c;
    const Triple local{hn::LoadU(kTag, first), hn::LoadU(kTag, first + kernel.count),
                       hn::LoadU(kTag, first + 2 * kernel.count)};
    const Triple normal{dot(local, kernel.cones->row(0)), dot(local, kernel.cones->row(1)),
                        dot(local, kernel.cones->row(2))};
    std::array<Reflection, kMaxGlances> reflections;
    for (int g = 0; g < probe.glance_count; ++g) reflections[g] = reflect(kernel, probe.glances[g], normal);
    for (int k = 0; k < kernel.depths; ++k) {
      Floats cost = all(offset);
      for (int begin = 0; begin < probe.glance_count; begin += kFactors) {
        Floats product = all(1.0f);
        for (int g = begin; g < std::min(begin + kFactors, probe.glance_count); ++g) {
          const auto& [tone, least, weight] = reflections[g];
          const Floats x = tone.x - all(seen[k][g].x()), y = tone.y - all(seen[k][g].y()),
                       z = tone.z - all(seen[k][g].z());
          product *= least + weight * (x * x + y * y + z * z);
        }
        cost += hn::Log(kTag, product);
      }
      hn::StoreU(cost, kTag, kernel.costs + k * kernel.count + c);
    }
  }
}

}  // namespace
}  // namespace vrecon::specular::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vrecon::specular {
namespace {

HWY_EXPORT(score_part);

}  // namespace

Buffer<float> ProbeBatch::score(ScoreNormals kernel, std::span<const Eigen::Matrix3f> cones) const {
  const Device device = probes_.device();
  const Buffer<Eigen::Matrix3f> held(device, cones);
  Buffer<float> costs(device, probes_.size() * kernel.depths * kernel.count);
  kernel.probes = probes_.data();
  kernel.cones = held.data();
  kernel.costs = costs.data();
  const std::int64_t parts = probes_.size() * kernel.parts();
  if (device == Device::kCuda) {
    cuda::launch(parts * kernel.count, kernel);
    return costs.to(Device::kCpu);
  }
  for (std::int64_t i = 0; i < parts; ++i) HWY_DYNAMIC_DISPATCH(score_part)(kernel.part(i));
  return costs;
}

}  // namespace vrecon::specular
#endif

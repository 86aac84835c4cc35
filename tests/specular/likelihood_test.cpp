#include "reflection/likelihood.hpp"

#include <catch2/catch_approx.hpp>

#include "specular/environment/lookup.hpp"
#include "specular/meshing/local_geometry.hpp"
#include "specular/normals/normal_modes.hpp"
#include "support/instruction_sets.hpp"
#include "support/scenes.hpp"
#include "synth/mirror_shapes.hpp"

namespace vrecon::test {
namespace {

using namespace specular;
using Catch::Approx;
constexpr double kTwoPi = 2 * std::numbers::pi;

/// Integrates by the midpoint rule.
template <class Function>
double integrate(double from, double to, const Function& function) {
  constexpr int kSteps = 20000;
  double sum = 0;
  for (int i = 0; i < kSteps; ++i) sum += function(std::lerp(from, to, (i + 0.5) / kSteps));
  return sum * (to - from) / kSteps;
}

Probe random_probe(Random& random, int view_count) {
  Probe probe{
      .world_from_cone = frame_about(random.direction()), .parallax = random.normal3(0.03f), .view_count = view_count};
  for (std::uint32_t& word : probe.open) word = std::uint32_t(random.engine()() | random.engine()());
  for (Probe::ViewSample& sample : probe.view_samples) {
    sample = {.ray = -(probe.world_from_cone.col(2) + random.direction()).normalized(), .ceiling = {1, 0.6f, 0.7f}};
    for (Vec3& tone : sample.tones) tone = Vec3{random.uniform(), random.uniform(), random.uniform()};
  }
  return probe;
}

/// Returns the log-density of the three-dimensional t-distribution with `nu` degrees of freedom and scale `sigma`, at a
/// squared distance from its mean. ScoreNormals computes only the last term, and is tested against this.
double log_t_density(double squared_distance, double nu, double sigma) {
  return std::lgamma((nu + 3) / 2) - std::lgamma(nu / 2) - 1.5 * std::log(nu * std::numbers::pi) - 3 * std::log(sigma) -
         (nu + 3) / 2 * std::log1p(squared_distance / (nu * sigma * sigma));
}

}  // namespace

TEST_CASE("The t-distribution is Cauchy's for one degree of freedom, and Gauss's for many") {
  CHECK(std::exp(log_t_density(4, 1, 1)) == Approx(1 / (std::pow(std::numbers::pi, 2) * 25)));
  CHECK(std::exp(log_t_density(0.25, 1e7, 0.5)) == Approx(std::exp(-0.5) / std::pow(kTwoPi * 0.25, 1.5)));
}

TEST_CASE("The t-distribution with the paper's parameters has all its mass") {
  // Most of it lies beyond any radius that a double holds, but the share beyond r tends to a known power of r.
  constexpr double kNu = 0.01, kSigma = 0.01, kLastLog = 10;
  const auto by_log_radius = [](double x) {
    return 2 * kTwoPi * std::exp(3 * x + log_t_density(std::exp(2 * x), kNu, kSigma));
  };
  const double beyond =
      std::pow(std::exp(2 * kLastLog) / (kNu * kSigma * kSigma), -kNu / 2) / (kNu / 2 * std::beta(1.5, kNu / 2));
  CHECK(beyond > 0.8);
  CHECK(integrate(-20, kLastLog, by_log_radius) + beyond == Approx(1).epsilon(1e-6));
}

TEST_CASE("The von Mises-Fisher distribution matches its closed form, and has all its mass however sharp it is") {
  CHECK(std::exp(log_von_mises_fisher(0.3, 2)) == Approx(2 / (2 * kTwoPi * std::sinh(2)) * std::exp(0.6)));
  const double kappa = GENERATE(0.1, 131.0, 821.0, 1e4);
  const auto by_angle = [&](double x) {
    return kTwoPi * std::sin(x) * std::exp(log_von_mises_fisher(std::cos(x), kappa));
  };
  CHECK(integrate(0, std::numbers::pi, by_angle) == Approx(1).epsilon(1e-4));
}

TEST_CASE("The octahedral map can be undone, and its Jacobian matches finite differences") {
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    const Vec3 direction = random.direction(), step = 1e-3f * random.direction();
    CHECK(from_octahedral(to_octahedral(3 * direction)).isApprox(direction, 1e-5f));
    if (direction.cwiseAbs().minCoeff() < 0.01f) continue;
    const Vec2 change = to_octahedral(direction + step) - to_octahedral(direction);
    CHECK((change - octahedral_jacobian(direction) * step).norm() < 1e-5f);
  }
}

TEST_CASE("The environment gives back its panorama in Blender's convention, without a seam") {
  CHECK(panorama_direction(0.5f, 0.5f).isApprox(Vec3::UnitX(), 1e-5f));
  CHECK(panorama_direction(0.75f, 0.5f).isApprox(-Vec3::UnitY(), 1e-5f));
  CHECK(panorama_direction(0.2f, 0).isApprox(Vec3::UnitZ(), 1e-5f));
  const int width = GENERATE(256, 2050);
  Image<Vec3> panorama(width, width / 2, Vec3::Zero());
  for (int y = 0; y < panorama.height; ++y) {
    for (int x = 0; x < width; ++x) {
      panorama(x, y) =
          panorama_direction((float(x) + 0.5f) / float(width), (float(y) + 0.5f) / float(panorama.height)).array() + 2;
    }
  }
  const PanoramaTones converted = convert_panorama(panorama);
  const EnvironmentMap environment(converted.tones);
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    Vec3 direction = random.direction();
    if (i % 2 == 0) direction = Vec3(direction.x(), 0, direction.z()).normalized();
    const Vec3 light = converted.unit * light_of(environment.sample(direction, square(0.01f)).tone).head<3>();
    // The brightest 2% of a panorama count as clipped.
    CHECK((light - (direction + Vec3::Constant(2)).cwiseMin(kClippedShare * 3)).norm() < 0.01f);
  }
}

TEST_CASE("The likelihood's vector version matches the functor") {
  constexpr int kCount = 64, kDepths = 3;
  Random random(GENERATE(1, 2));
  const Image<std::uint32_t> surroundings =
      pack_environment({.panorama = EnvironmentMap(convert_panorama(make_panorama(1, 128)).tones)}, 0.1f);
  Eigen::Matrix<float, kCount, 3> candidates;
  for (auto row : candidates.rowwise()) row = (Vec3::UnitZ() + random.direction()).normalized();
  for (const int view_count : {0, 5, kMaxViewSamples}) {
    Probe probe = random_probe(random, view_count);
    if (view_count == 5) probe.ground = {.up = random.direction(), .from_eye = random.normal3(), .height = 2};
    Eigen::ArrayXf expected(kCount * kDepths), found(kCount * kDepths);
    ScoreNormals kernel{.surroundings = surroundings.view(),
                        .candidates = candidates.data(),
                        .candidate_count = kCount,
                        .noise_floor = 1e-6f,
                        .variance_weight = 0.5f,
                        .uninformative_term = 0.01f,
                        .probes = &probe,
                        .first_depth = 2,
                        .depth_count = kDepths,
                        .costs = expected.data()};
    for (int i = 0; i < kCount; ++i) kernel(i);
    for_each_instruction_set([&] {
      std::ranges::copy(ProbeBatch(Device::kCpu, {&probe, 1}).score(kernel), found.begin());
      CHECK((found - expected).abs().maxCoeff() < 1e-3f);
    });
  }
}

TEST_CASE("The likelihood is the t-distribution, and ignores a reflection that meets the object") {
  const Image<std::uint32_t> grey(4, 4, 0x00333333);
  const Vec3 normal = Vec3::UnitZ();
  Probe probe{.world_from_cone = Eigen::Matrix3f::Identity(), .parallax = Vec3::Zero(), .view_count = 1};
  // The photo matches the grey surroundings at the first depth, and is off by 0.3 in blue at the second.
  probe.view_samples[0] = {
      .ray = -normal, .ceiling = Vec3::Ones(), .tones = {Vec3::Constant(0.2f), Vec3(0.2f, 0.2f, 0.5f)}};
  std::array<float, 2> costs{};
  const ScoreNormals kernel{.surroundings = grey.view(),
                            .candidates = normal.data(),
                            .candidate_count = 1,
                            .noise_floor = 1e-6f,
                            .uninformative_term = 0.01f,
                            .probes = &probe,
                            .depth_count = 2,
                            .costs = costs.data()};
  kernel(0);
  CHECK(costs[0] == costs[1]);
  probe.open.fill(~0U);
  kernel(0);
  CHECK(3.01 / 2 * (costs[1] - costs[0]) ==
        Approx(log_t_density(0, 0.01, 0.01) - log_t_density(0.09, 0.01, 0.01)).epsilon(1e-4));
}

}  // namespace vrecon::test

#include "specular/radiometry/exposures.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "core/statistics.hpp"

namespace vrecon::specular {
namespace {

constexpr int kExposureRounds = 6;

struct Reading {
  int point_index = 0;
  int photo_index = 0;
  float log_ratio = 0;  ///< The logarithm of the value, less that of the point's light if that is known.
  float residual = 0;   ///< What the last fit left of it.
};

/// Before the first fit all residuals are 0, and so all weights are 1.
double robust_weight(float residual, float deviation) {
  constexpr float kMinDeviation = 0.02f;
  return cauchy_weight(residual / (2 * std::max(deviation, kMinDeviation)));
}

/// Fits the logarithm of each background's exposure in one channel. The readings must be sorted by point.
Eigen::VectorXd fit_channel(std::span<Reading> readings, const KnownLights& lights, int photo_count) {
  // Exposures are drawn this weakly toward their mean, and far more weakly toward 1.
  constexpr double kMeanPrior = 0.05, kUnitPrior = 1e-6;
  Eigen::VectorXd log_exposures;
  for (int round = 0; round < kExposureRounds; ++round) {
    const float deviation = robust_deviation(readings, &Reading::residual);
    const auto weight_of = [&](const Reading& reading) { return robust_weight(reading.residual, deviation); };
    const auto for_each_point = [&](const auto& visit) {
      for (auto begin = readings.begin(); begin != readings.end();) {
        const auto end = std::ranges::upper_bound(begin, readings.end(), begin->point_index, {}, &Reading::point_index);
        double total_weight = 0;
        for (const Reading& reading : std::span(begin, end)) total_weight += weight_of(reading);
        // An unknown light is the weighted mean of its readings, and a known one has already been subtracted.
        visit(std::span(begin, end), lights[begin->point_index] ? 0 : 1 / total_weight);
        begin = end;
      }
    };

    Eigen::MatrixXd hessian = Eigen::MatrixXd::Constant(photo_count, photo_count, -kMeanPrior / photo_count);
    hessian.diagonal().array() += kMeanPrior + kUnitPrior;
    Eigen::VectorXd rhs = Eigen::VectorXd::Zero(photo_count);
    for_each_point([&](std::span<const Reading> of_point, double share_of_mean) {
      for (const Reading& a : of_point) {
        for (const Reading& b : of_point) {
          const double weight = weight_of(a) * (double(&a == &b) - share_of_mean * weight_of(b));
          hessian(a.photo_index, b.photo_index) += weight;
          rhs[a.photo_index] += weight * b.log_ratio;
        }
      }
    });
    log_exposures = hessian.ldlt().solve(rhs);

    for_each_point([&](std::span<Reading> of_point, double share_of_mean) {
      double log_light = 0;
      for (const Reading& a : of_point)
        log_light += share_of_mean * weight_of(a) * (a.log_ratio - log_exposures[a.photo_index]);
      for (Reading& a : of_point) a.residual = float(a.log_ratio - log_exposures[a.photo_index] - log_light);
    });
  }
  return log_exposures;
}

/// Fits a tone curve and the exposures to readings of known lights, sets their residuals, and returns the curve's
/// coefficients. Each channel of each photo counts as a background of its own here. `terms` has a column for each
/// reading.
ToneCurve::Terms fit_coefficients(std::span<Reading> readings, const Eigen::MatrixXd& terms, int exposure_count) {
  constexpr int kTerms = ToneCurve::kTerms;
  constexpr double kStiffness = 3;  // This penalises the second differences of the knots.
  constexpr double kRidge = 0.02;   // This draws the coefficients toward sRGB's.
  constexpr double kUnitPrior = 1e-6;
  Eigen::MatrixXd prior = kUnitPrior * Eigen::MatrixXd::Identity(kTerms + exposure_count, kTerms + exposure_count);
  prior.diagonal().head<kTerms>().array() += kRidge;
  const Eigen::Vector3d second_difference(1, -2, 1);
  for (int first = 1; first + 3 <= kTerms; ++first) {
    prior.block<3, 3>(first, first) += kStiffness * second_difference * second_difference.transpose();
  }

  Eigen::VectorXd solution;
  for (int round = 0; round < kExposureRounds; ++round) {
    const float deviation = robust_deviation(readings, &Reading::residual);
    Eigen::MatrixXd hessian = prior;
    Eigen::VectorXd rhs = Eigen::VectorXd::Zero(hessian.rows());
    for (Eigen::Index i = 0; const Reading& reading : readings) {
      const double weight = robust_weight(reading.residual, deviation);
      const Eigen::Vector<double, kTerms> row = terms.col(i++);
      const int exposure = kTerms + reading.photo_index;
      hessian.topLeftCorner<kTerms, kTerms>() += weight * row * row.transpose();
      hessian.row(exposure).head<kTerms>() -= weight * row;  // The solver reads only the lower triangle.
      hessian(exposure, exposure) += weight;
      rhs.head<kTerms>() -= weight * reading.log_ratio * row;
      rhs[exposure] += weight * reading.log_ratio;
    }
    solution = hessian.ldlt().solve(rhs);
    for (Eigen::Index i = 0; Reading& reading : readings) {
      reading.residual = float(reading.log_ratio + terms.col(i++).dot(solution.head<kTerms>()) -
                               solution[kTerms + reading.photo_index]);
    }
  }
  return solution.head<kTerms>().cast<float>();
}

}  // namespace

ToneCurve fit_tone_curve(std::span<const Background> backgrounds, std::span<const BackgroundSample> samples,
                         const KnownLights& lights) {
  constexpr std::size_t kMinReadings = 500;
  constexpr float kMaxErrorLeft = 0.8f;  // A curve must leave at most this share of the error that sRGB's leaves.
  std::vector<Reading> readings;
  Eigen::MatrixXd terms(ToneCurve::kTerms, 3 * samples.size());
  for (const auto& [point_index, photo_index, value] : samples) {
    const float white = backgrounds[photo_index].white();
    const std::optional<Vec3>& light = lights[point_index];
    if (!light || !std::isfinite(white)) continue;
    for (int channel = 0; channel < 3; ++channel) {
      if (!is_well_exposed(value[channel], white)) continue;
      terms.col(std::ssize(readings)) = ToneCurve::terms_at(value[channel] / white).cast<double>();
      readings.push_back(
          {.photo_index = 3 * photo_index + channel, .log_ratio = std::log(value[channel] / (*light)[channel])});
    }
  }
  if (readings.size() < kMinReadings) return {};

  const int exposure_count = 3 * int(backgrounds.size());
  std::vector<Reading> as_srgb = readings;
  fit_coefficients(as_srgb, Eigen::MatrixXd::Zero(terms.rows(), terms.cols()), exposure_count);
  const ToneCurve::Terms coefficients = fit_coefficients(readings, terms, exposure_count);
  const bool is_better =
      robust_deviation(readings, &Reading::residual) < kMaxErrorLeft * robust_deviation(as_srgb, &Reading::residual);
  return is_better ? ToneCurve(coefficients) : ToneCurve();
}

std::vector<std::optional<Vec3>> fit_exposures(std::span<const Background> backgrounds,
                                               std::span<const BackgroundSample> samples, const KnownLights& lights,
                                               const ToneCurve& curve) {
  constexpr int kMinUsefulSamples = 10;
  std::vector<int> point_counts(lights.size());
  for (const BackgroundSample& sample : samples) ++point_counts[sample.point_index];
  std::vector<int> useful_counts(backgrounds.size());
  std::array<std::vector<Reading>, 3> readings;
  for (const auto& [point_index, photo_index, value] : samples) {
    if (!lights[point_index] && point_counts[point_index] < 2) continue;
    ++useful_counts[photo_index];
    const float white = backgrounds[photo_index].white();
    const Vec3 ratio = curve.light_at(value, white).cwiseQuotient(lights[point_index].value_or(Vec3::Ones()));
    for (int channel = 0; channel < 3; ++channel) {
      if (!is_well_exposed(value[channel], white) || !(ratio[channel] > 0)) continue;
      readings[channel].push_back(
          {.point_index = point_index, .photo_index = photo_index, .log_ratio = std::log(ratio[channel])});
    }
  }

  Eigen::MatrixX3d log_exposures(backgrounds.size(), 3);
  parallel_for(3, [&](std::int64_t channel) {
    std::ranges::stable_sort(readings[channel], {}, &Reading::point_index);
    log_exposures.col(channel) = fit_channel(readings[channel], lights, int(backgrounds.size()));
  });
  std::vector<std::optional<Vec3>> exposures(backgrounds.size());
  for (int i = 0; i < std::ssize(exposures); ++i) {
    if (useful_counts[i] >= kMinUsefulSamples) exposures[i] = log_exposures.row(i).array().exp().cast<float>();
  }
  return exposures;
}

}  // namespace vrecon::specular

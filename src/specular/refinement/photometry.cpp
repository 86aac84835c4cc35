#include "specular/refinement/photometry.hpp"

#include <vrecon/core/parallel.hpp>

#include "core/launch.hpp"
#include "specular/environment/bilinear_gradient.hpp"

namespace vrecon::specular {
namespace {

using Eigen::Matrix3f;
using Matrix32 = Eigen::Matrix<float, 3, 2>;
using Matrix42 = Eigen::Matrix<float, 4, 2>;
using Matrix43 = Eigen::Matrix<float, 4, 3>;

constexpr int kMaxBounces = 3;

/// The standard deviation of the blur that the lens, the pixel's area and the interpolation cause together.
constexpr float kPixelSigmaPx = 0.55f;

/// Views at more than 75 degrees of incidence are left out, since at the rim pixels take in the background.
constexpr float kMinViewCosine = 0.25f;

/// Visibility is reused while the mesh moves, so a view is also dropped if its cosine has since fallen to this.
constexpr float kMinCosineAfterMoves = 0.1f;

/// The reported errors count a residual as at most this many tones, so that outliers do not dominate them.
constexpr float kMaxCountedResidual = 0.3f;

/// A view whose residual is this many tones neither adds to a face's support nor takes from it.
constexpr float kNeutralResidual = 0.1f;

/// The squared norms of a residual's Jacobians with respect to what the model cannot get exactly right.
struct Sensitivities {
  float to_tilt;       ///< The Jacobian is by the face's two tilts.
  float to_pixel;      ///< The Jacobian is by the position in the photo.
  float to_direction;  ///< The Jacobian is by the direction of the ray that reaches the surroundings.
};

/// Returns sigma^2, the variance that a residual is expected to have even if the mesh is right.
float residual_variance(float tilt_rad, const Sensitivities& sensitivities, int bounces) {
  constexpr float kToneNoise = 0.01f;
  constexpr float kTiltNoiseRad = 0.01f;    // The true surface has detail that is finer than a face.
  constexpr float kPositionNoisePx = 0.2f;  // The face's position in the photo is not exact.
  // Each further reflection adds the errors of the normal at which it happens.
  constexpr float kBounceToneNoise = 0.02f;
  constexpr float kBounceDirectionNoiseRad = 0.05f;

  const float per_bounce = square(kBounceToneNoise) + square(kBounceDirectionNoiseRad) * sensitivities.to_direction;
  return square(kToneNoise) + square(kTiltNoiseRad + tilt_rad / 2) * sensitivities.to_tilt +
         square(kPositionNoisePx) * sensitivities.to_pixel + float(bounces - 1) * per_bounce;
}

struct FaceGeometry {
  Vec3 centroid;
  Matrix3f frame;  ///< frame_about() the face's normal.
  float area;
  Eigen::Matrix2f curvature = Eigen::Matrix2f::Zero();  ///< The normal's tilts for a step along each tangent.
  float tilt_rad = 0;                                   ///< The error that the normal may still have.
};

FaceGeometry geometry_of(const Mesh& mesh, const Vec3i& face) {
  const Vec3 area = mesh.area_vector(face);
  return {.centroid = (mesh.vertices[face[0]] + mesh.vertices[face[1]] + mesh.vertices[face[2]]) / 3,
          .frame = frame_about(area.normalized()),
          .area = area.norm()};
}

struct FaceSample {
  Vec3 ray;        ///< The unit direction from the camera, in the axes of the face's frame.
  float distance;  ///< The distance from the camera.
  Vec4 tone;
  Matrix42 tone_by_pixel;  ///< The photo's gradient.
  Vec2 pixel_by_move;      ///< The centroid's shift in the photo if the face moves one unit along its normal.
  float pixel_size;        ///< The size of a pixel at the face, in scene units.
  float area_px;           ///< The face's area in the photo, in square pixels.
};

/// Samples a photo at a face. Returns nothing if the face has turned away from it.
std::optional<FaceSample> observe(const MaskedView& view, const Image<Vec4>& tones, const FaceGeometry& face) {
  FaceSample observation;
  const Vec3 from_camera = face.centroid - view.viewpoint.center_m;
  observation.distance = from_camera.norm();
  observation.ray = face.frame.transpose() * (from_camera / observation.distance);
  const float cosine = -observation.ray.z();
  if (!(cosine > kMinCosineAfterMoves)) return std::nullopt;

  // The position stays just short of the last row and column, so that it has four pixels around it.
  const Vec3 projected = view.viewpoint.project_unclipped(face.centroid);
  const float x = clamp(projected.x(), 0, float(tones.width) - 1.001f);
  const float y = clamp(projected.y(), 0, float(tones.height) - 1.001f);
  const ValueAndGradient<Vec4> tone = bilinear_gradient(tones, int(x), int(y), x, y);
  observation.tone = tone.value;
  observation.tone_by_pixel << tone.by_x, tone.by_y;
  observation.pixel_by_move =
      (view.viewpoint.project_unclipped(face.centroid + face.frame.col(2)) - projected).head<2>();
  observation.pixel_size = projected.z() / view.viewpoint.lens.fx;
  observation.area_px = face.area * cosine / square(observation.pixel_size);
  return observation;
}

/// Returns the path of a camera's ray just after it is reflected by the face. Its differentials are with respect to the
/// face's change, as FaceEnergy defines it.
LightPath first_reflection(const FaceGeometry& face, const FaceSample& observed) {
  constexpr float kLift = 0.05f;  // The path starts this far above the face, so that it does not hit it again.
  const Vec3 normal = face.frame.col(2);
  const Vec3& ray = observed.ray;
  const float cosine = -ray.z();
  LightPath path{
      .origin = face.centroid + kLift * normal, .direction = face.frame * Vec3(ray.x(), ray.y(), cosine), .bounces = 1};
  path.origin_jacobian.col(0) = normal;
  path.direction_jacobian.col(0) = (cosine * path.direction - normal) / observed.distance;
  for (int tilt = 0; tilt < 2; ++tilt) {
    path.direction_jacobian.col(1 + tilt) = 2 * (cosine * face.frame.col(tilt) - ray[tilt] * normal);
  }
  return path;
}

/// Returns the footprint of a pixel on the face, as the tilts of the normal for two steps of `width` at right angles
/// to the camera's ray.
Eigen::Matrix2f tilts_across_pixel(const FaceGeometry& face, const Vec3& ray, float width) {
  // The steps slide along the ray into the face's plane, which stretches them by one over the cosine in its direction.
  const float cosine = -ray.z();
  const Eigen::Matrix2f steps =
      Eigen::Matrix2f::Identity() + ray.head<2>() * ray.head<2>().transpose() / (cosine * (1 + cosine));
  return face.curvature * steps * width;
}

/// Returns the smaller and the larger eigenvalue of a symmetric matrix.
Vec2 eigenvalues_of(const Eigen::Matrix2f& matrix) {
  const float mean = matrix.trace() / 2;
  const float excess = Vec2(matrix(0, 0) - mean, matrix(0, 1)).norm();
  return {mean - excess, mean + excess};
}

/// Samples a map over an elliptical footprint about `direction`, widened by `extra_variance` square radians. It also
/// returns the variance of the blur that it used.
std::pair<EnvironmentMap::Sample, float> sample_footprint(const EnvironmentMap& map, const Vec3& direction,
                                                          const Matrix32& footprint, float extra_variance) {
  // A long ellipse is approximated by two round samples, one on each side of its centre along the major axis.
  constexpr float kMinRoundShare = 0.25f;  // A sample's variance is at least this share of the major axis's.
  constexpr float kMaxStepRad = 0.5f;
  // One sample is enough unless the squared step exceeds this share of its variance, plus a few milliradians squared.
  constexpr float kMinStepShare = 0.3f;
  constexpr float kMinSquaredStep = 1e-5f;

  const Eigen::Matrix2f covariance = footprint.transpose() * footprint;
  const Vec2 variances = eigenvalues_of(covariance);
  const float round_variance = std::max(variances.x(), kMinRoundShare * variances.y());
  const float squared_step = std::min(square(kMaxStepRad), variances.y() - round_variance);
  const bool is_long = squared_step > kMinStepShare * (round_variance + extra_variance) + kMinSquaredStep;
  const float variance = (is_long ? round_variance : variances.mean()) + extra_variance;

  EnvironmentMap::Sample sample;
  if (is_long) {
    // Taking away the smaller variance leaves a matrix whose columns lie along the major axis.
    const Eigen::Matrix2f major_part = covariance - variances.x() * Eigen::Matrix2f::Identity();
    const Vec2 major_axis = major_part.col(covariance(0, 0) > covariance(1, 1) ? 0 : 1);
    const Vec3 step = (footprint * major_axis).normalized() * std::sqrt(squared_step);
    const EnvironmentMap::Sample a = map.sample(direction + step, variance);
    const EnvironmentMap::Sample b = map.sample(direction - step, variance);
    sample = {.tone = tone_of((light_of(a.tone) + light_of(b.tone)) / 2),
              .jacobian = (a.jacobian + b.jacobian) / 2,
              .by_log_variance = (a.by_log_variance + b.by_log_variance) / 2,
              .variance = (a.variance + b.variance) / 2};
  } else {
    sample = map.sample(direction, variance);
  }
  return {sample, variance};
}

/// Multiplies the light of a tone by a factor, and returns the derivative of the new tone with respect to the old.
Vec4 scale_light(const Vec4& factor, Vec4& tone) {
  const Eigen::Array4f inverse_total = (1 + (factor.array() - 1) * tone.array().square()).inverse();
  const Eigen::Array4f ratio = (factor.array() * inverse_total).sqrt();
  tone.array() *= ratio;
  return ratio * inverse_total;
}

/// The sums that all faces contribute to. Each range of faces has its own, so that threads do not share them.
struct PartialSums {
  std::vector<LeastSquares<3>> gain_equations;
  LeastSquares<4> placement_equations;
  LeastSquares<2> material_equations;
  std::vector<ReflectedLight> reflected_light;
  double error = 0;        ///< The residuals' lengths, weighted by area.
  double matte_error = 0;  ///< The same sum for a matte object.
  double area_px = 0;
};

/// What a photo should show at a face, with its derivatives.
struct Prediction {
  Vec4 tone;
  Matrix43 by_direction;  ///< The direction is that of the EnvironmentHit.
  Vec4 by_log_light;
  Vec4 by_fresnel;
  Vec4 by_squared_roughness;
  Vec4 throughput;      ///< The factor by which the light was multiplied, beyond the gain of the view's tones.
  float variance;       ///< The squared error that the surroundings' map is expected to have.
  float blur_variance;  ///< The map was blurred by this many square radians.
};

class FaceComparer {
 public:
  FaceComparer(const SolverState& state, const Mirror& mirror, const Blur& blur, bool collect_light)
      : state_(state),
        mirror_(mirror),
        blur_(blur),
        collect_light_(collect_light),
        footprint_px_(std::hypot(kPixelSigmaPx, blur.photo_px)),
        tint_(padded(state.radiometry.material.tint, 1)),
        grazing_boost_(tint_.cwiseMax(kMinTint).cwiseInverse() - Vec4::Ones()),
        calibration_stride_(1 + int(mirror.mesh().faces.size()) / kCalibrationFaces) {
    for (std::size_t i = 0; i < state.tones.size(); ++i)
      gain_drifts_.push_back(padded(state.radiometry.gains[i].cwiseQuotient(state.tones[i].gain), 1));
  }

  /// Compares one face with the views that see it. It sets the face's energy and vote, and adds to `sums`.
  void compare_face(int face_index, FaceVisibility& visibility, FaceEnergy& energy, FaceVote& vote,
                    PartialSums& sums) const {
    FaceGeometry face = geometry_of(mirror_.mesh(), mirror_.mesh().faces[face_index]);
    face.curvature = face.frame.leftCols<2>().transpose() * mirror_.curvature(face_index) * face.frame.leftCols<2>();
    face.tilt_rad = blur_.tilt_rad + blur_.outlier_tilt_rad * square(visibility.outlier_share);
    // The calibration needs only some of the faces of a fine mesh.
    const bool calibrates = face_index % calibration_stride_ == 0;
    const std::size_t first_light = sums.reflected_light.size();

    LeastSquares<3> face_equations;
    std::array<Vec4, kMaxPhotos> tones_and_areas;
    int count = 0;
    Vec4 tone_sum = Vec4::Zero();
    for (ViewSet views = visibility.views; views != 0; views &= views - 1) {
      const int view_index = std::countr_zero(views);
      const std::optional<FaceSample> observed =
          observe(state_.views.of_object[view_index], state_.tones[view_index].image, face);
      if (!observed) continue;
      LightPath path = first_reflection(face, *observed);
      const ViewSet view_bit = ViewSet{1} << unsigned(view_index);
      if (state_.inter_reflections && (visibility.unobstructed & view_bit) == 0) {
        if (!mirror_.trace(path, kMaxBounces)) continue;
        if (path.bounces == 1) visibility.unobstructed |= view_bit;
      }
      const float residual =
          add_residual(view_index, face, *observed, path, face_equations, calibrates ? &sums : nullptr);
      sums.error += observed->area_px * std::min(residual, kMaxCountedResidual);
      sums.area_px += observed->area_px;
      vote.support += 2 / (1 + square(residual / kNeutralResidual)) - 1;
      tones_and_areas[count++] = observed->tone + observed->area_px * Vec4::UnitW();
      tone_sum += observed->tone;
    }
    vote.voters = float(count);
    vote.tilt_information = eigenvalues_of(face_equations.hessian.bottomRightCorner<2, 2>()).x() / (face.area + 1e-9f);
    visibility.outlier_share = 1 - vote.unanimity();
    energy = face_equations;

    // A matte face would show the same tone in every view, and the best guess at that tone is their mean.
    for (const Vec4& tone_and_area : std::span(tones_and_areas).first(count)) {
      const float error = channels_of(tone_and_area - tone_sum / float(count)).norm();
      sums.matte_error += tone_and_area.w() * std::min(error, kMaxCountedResidual);
    }
    // What a face shows of the panorama is believed as far as its views agree with it.
    constexpr float kMinTrust = 0.2f;
    const float trust = square(clamp(vote.support / (vote.voters + 2), kMinTrust, 1));
    for (ReflectedLight& light : std::span(sums.reflected_light).subspan(first_light)) light.weight *= trust;
  }

 private:
  static constexpr int kCalibrationFaces = 90000;
  static constexpr float kMinTint = 0.1f;

  /// A map's error was measured on sharp pixels, and only this share of it is left after a reflection's blur.
  static constexpr float kMapVarianceShare = 0.5f;

  Prediction predict(int view_index, const FaceGeometry& face, const FaceSample& observed, int bounces,
                     const EnvironmentHit& hit) const {
    const Matrix32 by_tilt = hit.jacobian.rightCols<2>();
    const Matrix32 footprint = by_tilt * tilts_across_pixel(face, observed.ray, footprint_px_ * observed.pixel_size);
    const float spread_per_tilt = by_tilt.squaredNorm() / 2;
    const float tilt_variance = square(face.tilt_rad) + square(state_.radiometry.material.roughness_rad);
    const auto [sample, blur_variance] =
        sample_footprint(*hit.map, hit.direction, footprint, tilt_variance * spread_per_tilt);

    // The view's gain already includes the tint of a first reflection that is seen head-on.
    const float grazing = square(square(1 + observed.ray.z())) * (1 + observed.ray.z());
    const Vec4 fresnel_factor = Vec4::Ones() + state_.radiometry.material.fresnel * grazing * grazing_boost_;
    Vec4 throughput = gain_drifts_[view_index].cwiseProduct(fresnel_factor);
    for (int bounce = 1; bounce < bounces; ++bounce) throughput.array() *= tint_.array();
    Vec4 tone = sample.tone;
    Vec4 by_sampled_tone = scale_light(throughput, tone);

    // The prediction is clipped as the photo is. A channel that is clipped in both says nothing about the direction.
    constexpr float kClippingTolerance = 0.01f;  // An observed tone this close to the ceiling counts as clipped.
    const Vec4& ceiling = state_.tones[view_index].ceiling;
    const Vec4 unclipped = (tone.array() < ceiling.array()).cast<float>();
    const Vec4 photo_unclipped = (observed.tone.array() < ceiling.array() - kClippingTolerance).cast<float>();
    by_sampled_tone.array() *= unclipped.cwiseMax(photo_unclipped).array();
    const Vec4 by_log_light = tone_derivative(tone).cwiseProduct(unclipped);
    return {.tone = tone.cwiseMin(ceiling),
            .by_direction = by_sampled_tone.asDiagonal() * sample.jacobian,
            .by_log_light = by_log_light,
            .by_fresnel = grazing * by_log_light.cwiseProduct(grazing_boost_).cwiseQuotient(fresnel_factor),
            .by_squared_roughness =
                by_sampled_tone.cwiseProduct(sample.by_log_variance) * (spread_per_tilt / blur_variance),
            .throughput = throughput,
            .variance = sample.variance,
            .blur_variance = blur_variance};
  }

  /// Adds one view's residual to the equations of the face, and to those of the calibration if `sums` is given.
  /// Returns the residual's length.
  float add_residual(int view_index, const FaceGeometry& face, const FaceSample& observed, const LightPath& path,
                     LeastSquares<3>& face_equations, PartialSums* sums) const {
    const EnvironmentHit hit = find_hit(state_.environment, path);
    const Prediction predicted = predict(view_index, face, observed, path.bounces, hit);
    Matrix43 by_face_change = predicted.by_direction * hit.jacobian;
    const Sensitivities sensitivities{.to_tilt = by_face_change.rightCols<2>().squaredNorm(),
                                      .to_pixel = observed.tone_by_pixel.squaredNorm(),
                                      .to_direction = predicted.by_direction.squaredNorm()};
    const float variance =
        residual_variance(face.tilt_rad, sensitivities, path.bounces) + kMapVarianceShare * predicted.variance;
    // Moving the face also shifts it in the photo, which changes the observed side of the residual.
    by_face_change.col(0) -= observed.tone_by_pixel * observed.pixel_by_move;

    const Vec4 residual = observed.tone - predicted.tone;
    const float weight = observed.area_px / (variance + 0.5f * residual.squaredNorm());
    face_equations.add(by_face_change, residual, weight);

    // The calibration uses direct reflections only.
    if (sums != nullptr && path.bounces == 1) {
      LeastSquares<3>& gain = sums->gain_equations[view_index];
      gain.hessian.diagonal() += weight * predicted.by_log_light.cwiseAbs2().head<3>();
      gain.rhs += weight * predicted.by_log_light.cwiseProduct(residual).head<3>();
      Matrix42 by_material;
      by_material << predicted.by_fresnel, predicted.by_squared_roughness;
      sums->material_equations.add(by_material, residual, weight);
      if (!hit.on_table) add_to_panorama(observed, path, hit, predicted, weight, *sums);
    }
    return residual.norm();
  }

  /// Records what a direct reflection says about the panorama: its placement if it was given, and otherwise its light.
  void add_to_panorama(const FaceSample& observed, const LightPath& path, const EnvironmentHit& hit,
                       const Prediction& predicted, float weight, PartialSums& sums) const {
    const Vec4 residual = observed.tone - predicted.tone;
    if (!state_.environment.is_estimated()) {
      const Eigen::Matrix3f& panorama_from_world = state_.environment.placement.panorama_from_world;
      Eigen::Matrix<float, 3, 4> ray_by_placement;
      ray_by_placement << Matrix3f::Identity().colwise().cross(path.direction), path.origin / state_.views.radius;
      sums.placement_equations.add(predicted.by_direction * (panorama_from_world * ray_by_placement), residual, weight);
    } else if (collect_light_) {
      Vec4 tone = observed.tone;
      scale_light(predicted.throughput.cwiseInverse(), tone);
      // A pixel on a tight curve mixes much of the panorama, and an outlier may be of something else altogether.
      constexpr float kHalfWeightBlurRad = 0.045f;
      const float sharpness = 1 / (1 + predicted.blur_variance / square(kHalfWeightBlurRad));
      const float fit = 1 / (1 + residual.squaredNorm() / (square(kNeutralResidual) + predicted.variance));
      sums.reflected_light.push_back({.direction = hit.direction,
                                      .weight = float(calibration_stride_) * observed.area_px * sharpness * fit,
                                      .tone = tone});
    }
  }

  const SolverState& state_;
  const Mirror& mirror_;
  Blur blur_;
  bool collect_light_;
  float footprint_px_;  ///< The standard deviation of all the blur in the photos' tones.
  Vec4 tint_;
  Vec4 grazing_boost_;  ///< A real metal reflects more by this share at grazing incidence than head-on.
  int calibration_stride_;
  std::vector<Vec4> gain_drifts_;  ///< Each view's gain, divided by the one that its tones were made with.
};

std::vector<FaceVisibility> find_visibility(const SolverState& state, const Mirror& mirror) {
  constexpr float kMinArea = 1e-6f;  // A smaller face has no reliable normal, and no view is said to see it.
  std::vector<FaceVisibility> visibilities(mirror.mesh().faces.size());
  parallel_for(std::ssize(visibilities), [&](std::int64_t f) {
    const FaceGeometry face = geometry_of(mirror.mesh(), mirror.mesh().faces[f]);
    if (face.area > kMinArea) {
      visibilities[f].views = mirror.views_that_see(state, face.centroid, face.frame.col(2), kMinViewCosine);
    }
  });
  return visibilities;
}

}  // namespace

ReflectionComparison compare_reflections(SolverState& state, const Mirror& mirror,
                                         std::vector<FaceVisibility>& visibilities, const Blur& blur,
                                         bool collect_light) {
  state.update_tones(blur.photo_px);
  if (visibilities.empty()) visibilities = find_visibility(state, mirror);

  // The ranges have a fixed size and are summed in order, so that the result does not depend on the number of threads.
  constexpr int kFacesPerRange = 512;
  ReflectionComparison result{.face_energies = std::vector<FaceEnergy>(visibilities.size()),
                              .votes = std::vector<FaceVote>(visibilities.size()),
                              .gain_equations = std::vector<LeastSquares<3>>(state.views.of_object.size())};
  std::vector<PartialSums> range_sums(visibilities.size() / kFacesPerRange + 1,
                                      PartialSums{.gain_equations = result.gain_equations});
  const FaceComparer comparer(state, mirror, blur, collect_light);
  parallel_ranges(std::ssize(visibilities), kFacesPerRange, [&](std::int64_t begin, std::int64_t end) {
    PartialSums& sums = range_sums[begin / kFacesPerRange];
    detail::with_best_instructions([&] {
      for (std::int64_t f = begin; f < end; ++f) {
        comparer.compare_face(int(f), visibilities[f], result.face_energies[f], result.votes[f], sums);
      }
    });
  });

  // The two divisors start just above 0, in case no face is seen.
  double error = 0;
  double matte_error = 1e-9;
  double area_px = 1e-9;
  for (const PartialSums& sums : range_sums) {
    for (std::size_t i = 0; i < state.views.of_object.size(); ++i) result.gain_equations[i] += sums.gain_equations[i];
    result.placement_equations += sums.placement_equations;
    result.material_equations += sums.material_equations;
    result.reflected_light.insert(result.reflected_light.end(), sums.reflected_light.begin(),
                                  sums.reflected_light.end());
    error += sums.error;
    matte_error += sums.matte_error;
    area_px += sums.area_px;
  }
  result.error = float(error / area_px);
  result.agreement = error > 0 ? float(1 - error / matte_error) : 0;
  return result;
}

}  // namespace vrecon::specular

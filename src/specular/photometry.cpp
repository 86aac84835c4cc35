#include "specular/photometry.hpp"

#include <vrecon/core/parallel.hpp>

#include "specular/bilinear_gradient.hpp"

namespace vrecon::specular {
namespace {

using Eigen::Matrix3f;
using Matrix32 = Eigen::Matrix<float, 3, 2>;

constexpr int kMaxBounces = 3;

/// The standard deviation of the blur that the lens, the pixel's area and the interpolation cause together.
constexpr float kPixelSigmaPx = 0.55f;

/// Views at more than 75 degrees of incidence are left out, since at the rim pixels take in the background and metals
/// lose their tint.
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
float residual_variance(const Blur& blur, const Sensitivities& sensitivities, int bounces) {
  constexpr float kToneNoise = 0.01f;
  constexpr float kTiltNoiseRad = 0.01f;    // The true surface has detail that is finer than a face.
  constexpr float kPositionNoisePx = 0.2f;  // The face's position in the photo is not exact.
  // Each further reflection adds the errors of the normal at which it happens.
  constexpr float kBounceToneNoise = 0.02f;
  constexpr float kBounceDirectionNoiseRad = 0.05f;

  const float per_bounce = square(kBounceToneNoise) + square(kBounceDirectionNoiseRad) * sensitivities.to_direction;
  return square(kToneNoise) + square(kTiltNoiseRad + blur.tilt_rad / 2) * sensitivities.to_tilt +
         square(kPositionNoisePx) * sensitivities.to_pixel + float(bounces - 1) * per_bounce;
}

/// What the comparison needs to know of one face.
struct FaceGeometry {
  Vec3 centroid;
  Matrix3f frame;  ///< This is frame_about() the face's normal.
  float area;
  Matrix3f curvature = Matrix3f::Zero();  ///< This is Mirror::curvature(), which only the prediction needs.
};

FaceGeometry geometry_of(const Mesh& mesh, const Vec3i& face) {
  const Vec3 area = mesh.area_vector(face);
  return {.centroid = (mesh.vertices[face[0]] + mesh.vertices[face[1]] + mesh.vertices[face[2]]) / 3,
          .frame = frame_about(area.normalized()),
          .area = area.norm()};
}

/// What one photo shows at a face's centroid.
struct Observation {
  Vec3 ray;  ///< The unit direction from the camera.
  Vec3 tone;
  Matrix32 tone_by_pixel;  ///< The photo's gradient.
  Vec2 pixel_by_move;      ///< The centroid's shift in the photo if the face moves one unit along its normal.
  float pixel_size;        ///< The size of a pixel at the face, in scene units.
  float area_px;           ///< The face's area in the photo, in square pixels.
};

/// Samples a photo at a face that it sees along `ray`, at this cosine of incidence.
Observation observe(const View& view, const FaceGeometry& face, const Vec3& ray, float cosine) {
  // The position stays just short of the last row and column, so that it has four pixels around it.
  const Vec3 projected = view.viewpoint.project_unclipped(face.centroid);
  const float x = clamp(projected.x(), 0, float(view.tones.width) - 1.001f);
  const float y = clamp(projected.y(), 0, float(view.tones.height) - 1.001f);
  const ValueAndGradient<Vec3> tone = bilinear_gradient(view.tones, int(x), int(y), x, y);

  Observation observation;
  observation.ray = ray;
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
LightPath first_reflection(const FaceGeometry& face, const Vec3& ray, float camera_distance) {
  constexpr float kLift = 0.05f;  // The path starts this far above the face, so that it does not hit it again.
  const Vec3 normal = face.frame.col(2);
  LightPath path{.origin = face.centroid + kLift * normal, .direction = ray};
  path.origin_jacobian.col(0) = normal;
  path.direction_jacobian.col(0) = (normal - ray * ray.dot(normal)) / camera_distance;
  Matrix3f normal_jacobian;
  normal_jacobian << Vec3::Zero(), face.frame.leftCols<2>();
  path.reflect(normal, normal_jacobian);
  return path;
}

/// Returns the footprint of a pixel in the surroundings, as the changes in the path's last direction for two steps of
/// `width` at right angles to the camera's ray.
Matrix32 footprint_of(const FaceGeometry& face, const Vec3& ray, float width, const LightPath& path) {
  // The steps slide along the ray into the face's plane, where they tilt the normal, which turns the path.
  const Vec3 normal = face.frame.col(2);
  Matrix32 steps = frame_about(ray).leftCols<2>();
  steps -= ray * (normal.transpose() * steps / ray.dot(normal));
  return path.direction_jacobian.rightCols<2>() *
         (face.frame.leftCols<2>().transpose() * face.curvature * steps * width);
}

/// Samples the surroundings over an elliptical footprint about `direction`, widened by `extra_variance` square radians.
/// The direction and the result's Jacobian are in the world's axes.
Environment::Sample sample_footprint(const Environment& environment, const Matrix3f& panorama_from_world,
                                     const Vec3& direction, const Matrix32& footprint, float extra_variance) {
  // A long ellipse is approximated by two round samples, one on each side of its centre along the major axis.
  constexpr float kMinRoundShare = 0.25f;  // A sample's variance is at least this share of the major axis's.
  constexpr float kMaxStepRad = 0.5f;
  // One sample is enough unless the squared step exceeds this share of its variance, plus a few milliradians squared.
  constexpr float kMinStepShare = 0.3f;
  constexpr float kMinSquaredStep = 1e-5f;

  // The ellipse's two variances are the eigenvalues of its covariance, which are mean + excess and mean - excess.
  const Eigen::Matrix2f covariance = footprint.transpose() * footprint;
  const float mean = covariance.trace() / 2;
  const float half_difference = (covariance(0, 0) - covariance(1, 1)) / 2;
  const float excess = std::hypot(half_difference, covariance(0, 1));
  const Vec2 major_axis = half_difference > 0 ? Vec2(half_difference + excess, covariance(0, 1))
                                              : Vec2(covariance(0, 1), excess - half_difference);

  const float round_variance = std::max(mean - excess, kMinRoundShare * (mean + excess));
  const float blur_rad = std::sqrt(round_variance + extra_variance);
  const float step_rad = std::min(kMaxStepRad, std::sqrt(std::max(0.0f, mean + excess - round_variance)));
  const Vec3 step = (footprint * major_axis).normalized() * step_rad;

  Environment::Sample sample;
  if (step.squaredNorm() > kMinStepShare * square(blur_rad) + kMinSquaredStep) {
    const Environment::Sample a = environment.sample(panorama_from_world * (direction + step), blur_rad);
    const Environment::Sample b = environment.sample(panorama_from_world * (direction - step), blur_rad);
    sample = {.tone = tone_of((light_of(a.tone) + light_of(b.tone)) / 2), .jacobian = (a.jacobian + b.jacobian) / 2};
  } else {
    sample = environment.sample(panorama_from_world * direction, std::sqrt(mean + extra_variance));
  }
  sample.jacobian = sample.jacobian * panorama_from_world;
  return sample;
}

/// Dims a sample and its Jacobian by one more reflection in the object.
void apply_tint(const Vec3& tint, Environment::Sample& sample) {
  const Vec3 dimmed = tone_of(light_of(sample.tone).cwiseProduct(tint));
  const Vec3 dimmed_by_tone = tone_derivative(dimmed).array() / (tone_derivative(sample.tone).array() + 1e-6f);
  sample.jacobian = dimmed_by_tone.asDiagonal() * sample.jacobian;
  sample.tone = dimmed;
}

/// The sums that all faces contribute to. Each range of faces has its own, so that threads do not share them.
struct PartialSums {
  std::vector<NormalEquations<3>> gain_equations;
  NormalEquations<4> placement_equations;
  double error = 0;        ///< The residuals' lengths, weighted by area.
  double matte_error = 0;  ///< The same sum for a matte object.
  double area_px = 0;
};

/// Computes the terms of the photometric energy, one face at a time.
class FaceComparer {
 public:
  FaceComparer(const Scene& scene, const Environment& environment, const Mirror& mirror, const Blur& blur)
      : scene_(scene),
        environment_(environment),
        mirror_(mirror),
        blur_(blur),
        footprint_px_(std::hypot(kPixelSigmaPx, blur.photo_px)) {}

  /// Compares one face with each of `views`. It sets the face's energy, and adds to its support and to `sums`.
  void compare_face(int face_index, ViewSet views, FaceEnergy& energy, float& support, PartialSums& sums) const {
    FaceGeometry face = geometry_of(mirror_.mesh(), mirror_.mesh().faces[face_index]);
    face.curvature = mirror_.curvature(face_index);
    NormalEquations<3> face_equations;
    std::array<std::pair<Vec3, float>, kMaxPhotos> tones_and_areas;
    int count = 0;
    Vec3 tone_sum = Vec3::Zero();
    for (; views != 0; views &= views - 1) {
      const int view_index = std::countr_zero(views);
      const View& view = scene_.views[view_index];
      const Vec3 ray = (face.centroid - view.viewpoint.center_m).normalized();
      const float cosine = -ray.dot(face.frame.col(2));
      if (!(cosine > kMinCosineAfterMoves)) continue;
      const Observation observed = observe(view, face, ray, cosine);
      const std::optional<float> residual = add_residual(view_index, face, observed, face_equations, sums);
      if (!residual) continue;
      sums.error += observed.area_px * std::min(*residual, kMaxCountedResidual);
      sums.area_px += observed.area_px;
      support += 2 / (1 + square(*residual / kNeutralResidual)) - 1;
      tones_and_areas[count++] = {observed.tone, observed.area_px};
      tone_sum += observed.tone;
    }
    // A matte face would show the same tone in every view, and the best guess at that tone is their mean.
    for (const auto& [tone, area_px] : std::span(tones_and_areas).first(count)) {
      sums.matte_error += area_px * std::min((tone - tone_sum / float(count)).norm(), kMaxCountedResidual);
    }
    energy = {.hessian = face_equations.hessian, .rhs = face_equations.rhs};
  }

 private:
  /// Returns the tone that a photo should show for a path that ends in `direction`, and its Jacobian by that direction.
  Environment::Sample predict(const FaceGeometry& face, const Observation& observed, const LightPath& path,
                              const Vec3& direction) const {
    const Matrix32 footprint = footprint_of(face, observed.ray, footprint_px_ * observed.pixel_size, path);
    const float tilt_variance = square(blur_.tilt_rad) * path.direction_jacobian.rightCols<2>().squaredNorm() / 2;
    Environment::Sample sample =
        sample_footprint(environment_, scene_.placement.panorama_from_world, direction, footprint, tilt_variance);
    // The view's gain already includes the tint of the first reflection.
    for (int bounce = 1; bounce < path.bounces; ++bounce) apply_tint(scene_.tint, sample);
    return sample;
  }

  /// Adds one view's residual to the equations of the face, the view's gain and the placement. Returns the residual's
  /// length, or nothing if the ray does not escape from the object.
  std::optional<float> add_residual(int view_index, const FaceGeometry& face, const Observation& observed,
                                    NormalEquations<3>& face_equations, PartialSums& sums) const {
    constexpr float kClippingTolerance = 0.01f;  // An observed tone this close to the ceiling counts as clipped.
    const View& view = scene_.views[view_index];
    LightPath path = first_reflection(face, observed.ray, (face.centroid - view.viewpoint.center_m).norm());
    if (scene_.inter_reflections && !mirror_.trace(path, kMaxBounces)) return std::nullopt;
    const Vec3 direction = scene_.placement.hit_direction(path.origin, path.direction);
    auto [predicted, by_direction] = predict(face, observed, path, direction);

    // The prediction is clipped as the photo is. A channel that is clipped in both says nothing about the direction.
    Vec3 by_log_gain = tone_derivative(predicted);
    for (int channel = 0; channel < 3; ++channel) {
      if (predicted[channel] < view.ceiling[channel]) continue;
      predicted[channel] = view.ceiling[channel];
      if (observed.tone[channel] > predicted[channel] - kClippingTolerance) by_direction.row(channel).setZero();
      by_log_gain[channel] = 0;
    }

    Matrix3f by_face_change =
        by_direction * (path.direction_jacobian + scene_.placement.inverse_radius * path.origin_jacobian);
    const Sensitivities sensitivities{.to_tilt = by_face_change.rightCols<2>().squaredNorm(),
                                      .to_pixel = observed.tone_by_pixel.squaredNorm(),
                                      .to_direction = by_direction.squaredNorm()};
    const float variance = residual_variance(blur_, sensitivities, path.bounces);
    // Moving the face also shifts it in the photo, which changes the observed side of the residual.
    by_face_change.col(0) -= observed.tone_by_pixel * observed.pixel_by_move;

    const Vec3 residual = observed.tone - predicted;
    const float weight = observed.area_px / (variance + 0.5f * residual.squaredNorm());
    face_equations.add(by_face_change, residual, weight);

    // The calibration uses direct reflections only.
    if (path.bounces == 1) {
      sums.gain_equations[view_index].add(by_log_gain.asDiagonal(), residual, weight);
      Eigen::Matrix<float, 3, 4> by_placement;
      by_placement << -by_direction.rowwise().cross(direction), by_direction * path.origin / scene_.radius;
      sums.placement_equations.add(by_placement, residual, weight);
    }
    return residual.norm();
  }

  const Scene& scene_;
  const Environment& environment_;
  const Mirror& mirror_;
  Blur blur_;
  float footprint_px_;  ///< The standard deviation of all the blur in the photos' tones.
};

}  // namespace

std::vector<ViewSet> find_visibility(const Scene& scene, const Mirror& mirror) {
  constexpr float kMinArea = 1e-6f;  // A smaller face has no reliable normal, and no view is said to see it.
  std::vector<ViewSet> visibility(mirror.mesh().faces.size());
  parallel_for(std::ssize(visibility), [&](std::int64_t f) {
    const FaceGeometry face = geometry_of(mirror.mesh(), mirror.mesh().faces[f]);
    if (face.area > kMinArea) {
      visibility[f] = mirror.views_that_see(scene, face.centroid, face.frame.col(2), kMinViewCosine);
    }
  });
  return visibility;
}

ReflectionComparison compare_reflections(const Scene& scene, const Environment& environment, const Mirror& mirror,
                                         std::span<const ViewSet> visibility, const Blur& blur) {
  // The ranges have a fixed size and are summed in order, so that the result does not depend on the number of threads.
  constexpr int kFacesPerRange = 512;
  const std::size_t face_count = visibility.size();
  ReflectionComparison result{.face_energies = std::vector<FaceEnergy>(face_count),
                              .support = std::vector<float>(face_count),
                              .gain_equations = std::vector<NormalEquations<3>>(scene.views.size())};
  std::vector<PartialSums> range_sums(face_count / kFacesPerRange + 1,
                                      PartialSums{.gain_equations = result.gain_equations});
  const FaceComparer comparer(scene, environment, mirror, blur);
  parallel_ranges(std::ssize(visibility), kFacesPerRange, [&](std::int64_t begin, std::int64_t end) {
    PartialSums& sums = range_sums[begin / kFacesPerRange];
    for (std::int64_t f = begin; f < end; ++f) {
      comparer.compare_face(int(f), visibility[f], result.face_energies[f], result.support[f], sums);
    }
  });

  // The two divisors start just above 0, in case no face is seen.
  double error = 0;
  double matte_error = 1e-9;
  double area_px = 1e-9;
  for (const PartialSums& sums : range_sums) {
    for (std::size_t i = 0; i < scene.views.size(); ++i) result.gain_equations[i] += sums.gain_equations[i];
    result.placement_equations += sums.placement_equations;
    error += sums.error;
    matte_error += sums.matte_error;
    area_px += sums.area_px;
  }
  result.error = float(error / area_px);
  result.agreement = error > 0 ? float(1 - error / matte_error) : 0;
  return result;
}

}  // namespace vrecon::specular

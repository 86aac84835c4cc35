#include "specular/photometry.hpp"

#include <vrecon/core/parallel.hpp>

namespace vrecon::specular {
namespace {

using Eigen::Matrix3f;

constexpr float kPixelSigmaPx = 0.55f;  // The lens, the pixel and the interpolation together.
constexpr float kLeastCosine = 0.25f;   // At the rim, pixels take in the background and metals lose their tint.
constexpr int kMostBounces = 3;

/// What a prediction cannot be expected to get right: noise in the tone, tilts and places finer than a face, and the
/// normals at later reflections.
float expected_miss2(const Blur& blur, float by_tilt2, float by_pixel2, float by_direction2, int bounces) {
  return square(0.01f) + square(0.01f + blur.tilt_rad / 2) * by_tilt2 + square(0.2f) * by_pixel2 +
         float(bounces - 1) * (square(0.02f) + square(0.05f) * by_direction2);
}

struct Facet {
  Vec3 middle;
  Matrix3f frame, curvature;
  float area;
};

Facet facet_of(const Mesh& mesh, const Vec3i& face) {
  const Vec3 area = mesh.area_vector(face);
  return {(mesh.vertices[face[0]] + mesh.vertices[face[1]] + mesh.vertices[face[2]]) / 3,
          frame_about(area.normalized()), Matrix3f::Zero(), area.norm()};
}

/// A photo's tone at a point, and its slope by a move of the point.
struct Seen {
  Vec3 tone;
  Eigen::Matrix<float, 3, 2> slope_px;
  Vec2 shift_px;  // Of the point's image, for a move along the normal.
  float pixel;    // Its size at the point.
};

Seen look_at_photo(const View& view, const Facet& facet) {
  const Vec3 seen = view.viewpoint.project_unclipped(facet.middle);
  const Image<Vec3>& tones = view.tones;
  const float x = clamp(seen.x(), 0, float(tones.width) - 1.001f), y = clamp(seen.y(), 0, float(tones.height) - 1.001f);
  const int left = int(x), top = int(y);
  const float across = x - float(left), down = y - float(top);
  const Vec3 upper_step = tones(left + 1, top) - tones(left, top),
             lower_step = tones(left + 1, top + 1) - tones(left, top + 1);
  const Vec3 upper = tones(left, top) + across * upper_step, lower = tones(left, top + 1) + across * lower_step;
  Seen result{upper + down * (lower - upper),
              {},
              (view.viewpoint.project_unclipped(facet.middle + facet.frame.col(2)) - seen).head<2>(),
              seen.z() / view.viewpoint.lens.fx};
  result.slope_px << upper_step + down * (lower_step - upper_step), lower - upper;
  return result;
}

/// Sums over a range of faces.
struct Totals {
  std::vector<Equations<3>> gains;
  Equations<4> placement;
  double error = 0, matte_error = 0, weight = 0;
};

class Comparer {
 public:
  Comparer(const Scene& scene, const Environment& environment, const Mirror& mirror, const Blur& blur)
      : scene_(scene),
        environment_(environment),
        mirror_(mirror),
        blur_(blur),
        footprint_px_(std::hypot(kPixelSigmaPx, blur.photo_px)) {}

  void compare_face(int face, std::uint64_t views, Evidence& evidence, float& support, Totals& totals) const {
    Facet facet = facet_of(mirror_.mesh(), mirror_.mesh().faces[face]);
    facet.curvature = mirror_.curvature(face);
    Equations<3> equations;
    std::array<std::pair<Vec3, float>, kMaxPhotos> tones;
    int count = 0;
    Vec3 sum = Vec3::Zero();
    for (; views != 0; views &= views - 1) {
      const int index = std::countr_zero(views);
      const View& view = scene_.views[index];
      const Vec3 ray = (facet.middle - view.viewpoint.center_m).normalized();
      const float cosine = -ray.dot(facet.frame.col(2));
      if (!(cosine > 0.1f)) continue;
      const Seen seen = look_at_photo(view, facet);
      const float pixels = facet.area * cosine / square(seen.pixel);
      const std::optional<float> miss = compare_view(index, facet, ray, seen, pixels, equations, totals);
      if (!miss) continue;
      totals.error += pixels * std::min(*miss, kLargestMiss);
      totals.weight += pixels;
      support += 2 / (1 + square(*miss / 0.1f)) - 1;
      tones[count++] = {seen.tone, pixels};
      sum += seen.tone;
    }
    for (const auto& [tone, pixels] : std::span(tones).first(count)) {
      totals.matte_error += pixels * std::min((tone - sum / float(count)).norm(), kLargestMiss);
    }
    evidence = {equations.hessian, equations.pull};
  }

 private:
  static constexpr float kLargestMiss = 0.3f;

  /// The slopes are by the three changes of Evidence.
  static LightPath leave(const Facet& facet, const Vec3& ray, float distance) {
    const Vec3 normal = facet.frame.col(2);
    LightPath path{facet.middle + 0.05f * normal, ray};
    path.origin_slope.col(0) = normal;
    path.direction_slope.col(0) = (normal - ray * ray.dot(normal)) / distance;
    Matrix3f normal_slope;
    normal_slope << Vec3::Zero(), facet.frame.leftCols<2>();
    path.reflect(normal, normal_slope);
    return path;
  }

  /// The tone at the end of a path, from as wide a part of the surroundings as the pixel takes in.
  Environment::Sample predict(const Facet& facet, const Vec3& ray, float pixel, const LightPath& path,
                              const Vec3& aim) const {
    const Vec3 normal = facet.frame.col(2);
    Eigen::Matrix<float, 3, 2> spans = frame_about(ray).leftCols<2>();
    spans -= ray * (normal.transpose() * spans / ray.dot(normal));
    spans = path.direction_slope.rightCols<2>() *
            (facet.frame.leftCols<2>().transpose() * facet.curvature * spans * (footprint_px_ * pixel));
    const float doubt2 = square(blur_.tilt_rad) * path.direction_slope.rightCols<2>().squaredNorm() / 2;
    const Matrix3f& turn = scene_.placement.panorama_from_world;

    // The footprint is an ellipse: two round samples along its long axis stand for it.
    const Eigen::Matrix2f moments = spans.transpose() * spans;
    const float mean = moments.trace() / 2, skew = (moments(0, 0) - moments(1, 1)) / 2,
                excess = std::hypot(skew, moments(0, 1));
    const Vec2 axis = skew > 0 ? Vec2(skew + excess, moments(0, 1)) : Vec2(moments(0, 1), excess - skew);
    const float round2 = std::max(mean - excess, 0.25f * (mean + excess));
    const float blur_rad = std::sqrt(round2 + doubt2);
    const Vec3 step = (spans * axis).normalized() * std::min(0.5f, std::sqrt(std::max(0.0f, mean + excess - round2)));
    Environment::Sample sample;
    if (step.squaredNorm() > 0.3f * square(blur_rad) + 1e-5f) {
      const Environment::Sample a = environment_.sample(turn * (aim + step), blur_rad),
                                b = environment_.sample(turn * (aim - step), blur_rad);
      sample = {tone_of((light_of(a.tone) + light_of(b.tone)) / 2), (a.slope + b.slope) / 2};
    } else {
      sample = environment_.sample(turn * aim, std::sqrt(mean + doubt2));
    }
    sample.slope = sample.slope * turn;
    for (int bounce = 1; bounce < path.bounces; ++bounce) {
      const Vec3 dimmed = tone_of(light_of(sample.tone).cwiseProduct(scene_.tint));
      sample.slope =
          (tone_slope(dimmed).array() / (tone_slope(sample.tone).array() + 1e-6f)).matrix().asDiagonal() * sample.slope;
      sample.tone = dimmed;
    }
    return sample;
  }

  /// Returns the difference in tone, unless the light is trapped.
  std::optional<float> compare_view(int index, const Facet& facet, const Vec3& ray, const Seen& seen, float pixels,
                                    Equations<3>& equations, Totals& totals) const {
    const View& view = scene_.views[index];
    LightPath path = leave(facet, ray, (facet.middle - view.viewpoint.center_m).norm());
    if (scene_.inter_reflections && !mirror_.follow(path, kMostBounces)) return std::nullopt;
    const Vec3 aim = scene_.placement.aim(path.origin, path.direction);
    auto [tone, slope] = predict(facet, ray, seen.pixel, path, aim);
    Vec3 gain_slope = tone_slope(tone);
    for (int c = 0; c < 3; ++c) {
      if (tone[c] < view.ceiling[c]) continue;
      tone[c] = view.ceiling[c];
      if (seen.tone[c] > tone[c] - 0.01f) slope.row(c).setZero();
      gain_slope[c] = 0;
    }
    Matrix3f by_change = slope * (path.direction_slope + scene_.placement.nearness * path.origin_slope);
    const float noise2 = expected_miss2(blur_, by_change.rightCols<2>().squaredNorm(), seen.slope_px.squaredNorm(),
                                        slope.squaredNorm(), path.bounces);
    by_change.col(0) -= seen.slope_px * seen.shift_px;
    const Vec3 miss = seen.tone - tone;
    const float weight = pixels / (noise2 + 0.5f * miss.squaredNorm());
    equations.add(by_change, miss, weight);
    if (path.bounces == 1) {
      totals.gains[index].add(gain_slope.asDiagonal(), miss, weight);
      Eigen::Matrix<float, 3, 4> by_placement;
      by_placement << -slope.rowwise().cross(aim), slope * path.origin / scene_.radius;
      totals.placement.add(by_placement, miss, weight);
    }
    return miss.norm();
  }

  const Scene& scene_;
  const Environment& environment_;
  const Mirror& mirror_;
  Blur blur_;
  float footprint_px_;
};

}  // namespace

std::vector<std::uint64_t> find_visibility(const Scene& scene, const Mirror& mirror) {
  std::vector<std::uint64_t> visibility(mirror.mesh().faces.size());
  parallel_for(std::ssize(visibility), [&](std::int64_t f) {
    const Facet facet = facet_of(mirror.mesh(), mirror.mesh().faces[f]);
    if (facet.area > 1e-6f) visibility[f] = mirror.seen_by(scene, facet.middle, facet.frame.col(2), kLeastCosine);
  });
  return visibility;
}

Photometry compare_reflections(const Scene& scene, const Environment& environment, const Mirror& mirror,
                               std::span<const std::uint64_t> visibility, const Blur& blur) {
  constexpr int kRange = 512;
  const Comparer comparer(scene, environment, mirror, blur);
  Photometry result{std::vector<Evidence>(visibility.size()), std::vector<float>(visibility.size())};
  result.gains.resize(scene.views.size());
  std::vector<Totals> ranges(visibility.size() / kRange + 1, {result.gains});
  parallel_ranges(std::ssize(visibility), kRange, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t f = begin; f < end; ++f) {
      comparer.compare_face(int(f), visibility[f], result.evidence[f], result.support[f], ranges[begin / kRange]);
    }
  });
  double error = 0, matte_error = 1e-9, weight = 1e-9;
  for (const Totals& range : ranges) {
    for (std::size_t i = 0; i < range.gains.size(); ++i) result.gains[i] += range.gains[i];
    result.placement += range.placement;
    error += range.error, matte_error += range.matte_error, weight += range.weight;
  }
  result.error = float(error / weight);
  result.agreement = error > 0 ? float(1 - error / matte_error) : 0;
  return result;
}

}  // namespace vrecon::specular

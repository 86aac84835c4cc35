#include "synth/tailoring.hpp"

#include <algorithm>

#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

/// Folds of one width. They are ridges along the zero level of a noise field that is stretched in one direction, mostly
/// downward, and they come and go across the cloth.
class Folds {
 public:
  Folds(float width_m, Random& random)
      : ridges_(random), patches_(random), height_m_(width_m * random.uniform(0.03f, 0.22f)) {
    const Vec3 along = (random.direction() + random.uniform(0, 3) * Vec3::UnitY()).normalized();
    const float elongation = random.uniform(2, 6);
    const Eigen::Matrix3f turn = random.turn(2).toRotationMatrix();
    noise_from_rest_ =
        turn * (Eigen::Matrix3f::Identity() - (1 - 1 / elongation) * along * along.transpose()) / width_m;
  }

  /// Returns how far the folds lift the cloth at a point of the figure at rest.
  float height_m(const Vec3& p) const {
    constexpr float kPatchSizeM = 0.2f, kRidgeSharpness = 1.5f;
    const float strength = clamp(0.5f + 0.5f * patches_(p / kPatchSizeM), 0, 1);
    if (strength == 0) return 0;
    return height_m_ * strength / (1 + kRidgeSharpness * square(ridges_(noise_from_rest_ * p)));
  }

 private:
  NoiseField ridges_, patches_;
  float height_m_;
  Eigen::Matrix3f noise_from_rest_;
};

/// Returns vertex normals averaged over a few rings, so that pushing cloth outward does not tangle it at seams.
std::vector<Vec3> smoothed_normals(const Mesh& mesh) {
  constexpr int kRings = 4;
  std::vector<Vec3> normals = vertex_normals(mesh), next(normals.size());
  const Adjacency adjacency(mesh);
  for (int pass = 0; pass < kRings; ++pass) {
    for (int v = 0; v < std::ssize(normals); ++v) {
      next[v] = normals[v];
      for (const int other : adjacency.of(v)) next[v] += normals[other];
      next[v] /= float(adjacency.of(v).size() + 1);
    }
    normals.swap(next);
  }
  return normals;
}

/// Where a hand points and how long it is, in a figure at rest.
struct HandAxis {
  Vec3 along = Vec3::Zero();  ///< The unit vector from the wrist to the fingertips.
  float length_m = 0;         ///< 0 if no vertex belongs to the hand.
};

HandAxis measure_hand(const Figure& figure, Joint hand) {
  constexpr float kMinWeight = 0.9f;
  HandAxis axis;
  for (std::size_t v = 0; v < figure.skin.size(); ++v) {
    if (figure.skin[v].weights[hand] < kMinWeight) continue;
    const Vec3 offset = figure.mesh.vertices[v] - figure.joints_m[hand];
    axis.along += offset * offset.squaredNorm();  // Far vertices count most, so the fingers outweigh the thumb.
    axis.length_m = std::max(axis.length_m, offset.norm());
  }
  axis.along.normalize();
  return axis;
}

/// Returns the bounds of a level slice through a figure's trunk or legs, without the arms.
Box cross_section(const Figure& figure, float y_m) {
  constexpr float kHalfThicknessM = 0.02f, kHalfWidthM = 0.25f;
  Box box(Vec3(0, y_m, figure.joints_m[kHips].z()));
  for (const Vec3& p : figure.mesh.vertices) {
    if (std::abs(p.y() - y_m) < kHalfThicknessM && std::abs(p.x()) < kHalfWidthM) box.extend(p);
  }
  return box;
}

/// The cut of a skirt. Below the hips it hangs free, and its slopes are in metres per metre of free length.
struct SkirtStyle {
  float flare;         ///< The outward slope.
  float pleat_depth;   ///< How much pleats change that slope.
  float pleat_rate;    ///< Larger values give more pleats around.
  float leg_weight;    ///< The skinning weight of the thighs, far below the waist. The hips have the rest.
  float hem_waviness;  ///< How much the hem rises and falls.
  Vec3 swing;          ///< The sideways slope of the whole skirt.
  NoiseField pleats, billows;

  explicit SkirtStyle(Random& random)
      : flare(random.uniform(0.03f, 0.4f)),
        pleat_depth(random.uniform(0.03f, 0.2f)),
        pleat_rate(random.uniform(1.2f, 3.5f)),
        leg_weight(random.uniform(0.4f, 0.9f)),
        hem_waviness(random.uniform(0, 0.08f)),
        swing(random.normal3(0.1f).cwiseProduct(Vec3(1, 0, 1))),
        pleats(random),
        billows(random) {}

  /// Returns the skinning weights of a point `down_m` below the waist, on the side that `outward` points to.
  Skin skin_at(const Vec3& outward, float down_m) const {
    constexpr float kFullWeightBelowM = 0.35f;
    const float legs = leg_weight * std::min(down_m / kFullWeightBelowM, 1.0f);
    const float left_share = clamp(0.5f + 0.6f * outward.x(), 0, 1);
    Skin skin;
    skin.weights[kHips] = 1 - legs;
    skin.weights[kLeftUpLeg] = legs * left_share;
    skin.weights[kRightUpLeg] = legs * (1 - left_share);
    return skin;
  }
};

/// Returns the faces of a tube whose vertices are `rows + 1` rings of `around` each.
std::vector<Vec3i> tube_faces(int rows, int around) {
  std::vector<Vec3i> faces;
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < around; ++i) {
      const int here = row * around + i, beside = row * around + (i + 1) % around;
      faces.emplace_back(here, here + around, beside);
      faces.emplace_back(beside, here + around, beside + around);
    }
  }
  return faces;
}

}  // namespace

void drape(Figure& figure, Random& random) {
  // Wide, middling and narrow folds add up. A quarter of garments are nearly smooth, and two fifths hang loose.
  const std::array folds{Folds(random.uniform(0.06f, 0.11f), random), Folds(random.uniform(0.035f, 0.06f), random),
                         Folds(random.uniform(0.025f, 0.04f), random)};
  const float wrinkling = random.chance(0.25f) ? random.uniform(0, 0.3f) : random.uniform(0.4f, 1.3f);
  const float slack_m = random.chance(0.4f) ? random.uniform(0, 0.025f) : 0.002f;
  const NoiseField slack(random);
  const std::vector<Vec3> normals = smoothed_normals(figure.mesh);
  for (std::size_t v = 0; v < normals.size(); ++v) {
    if (figure.skin[v].cloth == 0) continue;
    Vec3& p = figure.mesh.vertices[v];
    float height_m = slack_m * clamp(0.7f + 0.3f * slack(p / 0.25f), 0.1f, 1.5f);
    for (const Folds& fold : folds) height_m += wrinkling * fold.height_m(p);
    p += figure.skin[v].cloth * height_m * normals[v];
  }
}

void curl_fingers(Figure& figure, Random& random) {
  constexpr float kKnuckleShare = 0.45f;    // The fingers start at this share of the hand's length.
  constexpr float kClosingLengthM = 0.05f;  // They are fully drawn together from this far past the knuckles.
  constexpr float kMinRadiusM = 0.002f;     // Keeps the inside of a fist from folding through itself.

  for (const Joint hand : {kLeftHand, kRightHand}) {
    const Vec3 wrist = figure.joints_m[hand];
    const auto [along, length_m] = measure_hand(figure, hand);
    if (length_m == 0) continue;
    const Vec3 palm = palm_normal(along);
    const Vec3 across = along.cross(palm);
    const float knuckles_m = kKnuckleShare * length_m;
    const float curl_radius_m = 1 / random.uniform(3, 50);
    const float spread = random.uniform(0.7f, 1);
    for (std::size_t v = 0; v < figure.skin.size(); ++v) {
      Vec3& p = figure.mesh.vertices[v];
      const float past_knuckles_m = (p - wrist).dot(along) - knuckles_m;
      if (figure.skin[v].weights[hand] < 0.5f || past_knuckles_m <= 0) continue;
      // The fingers are first drawn together, and then wrapped around a cylinder that lies across the palm.
      p -= across * (p - wrist).dot(across) * (1 - spread) * std::min(past_knuckles_m / kClosingLengthM, 1.0f);
      const float from_axis_m = std::max(curl_radius_m - (p - wrist).dot(palm), kMinRadiusM);
      const float angle = past_knuckles_m / curl_radius_m;
      p += (from_axis_m * std::sin(angle) - past_knuckles_m) * along + from_axis_m * (1 - std::cos(angle)) * palm;
    }
  }
}

void reshape(Figure& figure, Random& random) {
  constexpr float kChildShare = 0.07f;
  constexpr float kWarpSizeM = 0.25f;  // The girth changes over about this distance.

  const float size = random.chance(kChildShare) ? random.uniform(0.6f, 0.9f) : random.uniform(0.92f, 1.08f);
  const Vec3 scale = size * Vec3{random.uniform(0.92f, 1.1f), 1, random.uniform(0.9f, 1.18f)};
  const std::array warp{NoiseField(random), NoiseField(random), NoiseField(random)};
  const float warp_m = random.uniform(0, 0.01f);
  const auto move = [&](Vec3& p) {
    const Vec3 q = p / kWarpSizeM;
    p = scale.cwiseProduct(p + warp_m * Vec3(warp[0](q), warp[1](q), warp[2](q)));
  };
  std::ranges::for_each(figure.mesh.vertices, move);
  std::ranges::for_each(figure.joints_m, move);
}

Figure make_skirt(const Figure& wearer, Random& random) {
  constexpr int kAround = 128, kMinRows = 4;
  constexpr float kRowHeightM = 0.015f;
  // The skirt's radii are these shares of the body's width: it starts just inside the waist, and clears the hips.
  constexpr float kWaistFit = 0.47f, kHipFit = 0.56f;

  const JointPositions& joints = wearer.joints_m;
  const float hip_y = joints[kLeftUpLeg].y();
  const float waist_y = hip_y + random.uniform(0.1f, 0.18f);
  const float fitted_m = waist_y - hip_y;
  const float length_m = fitted_m + (hip_y - joints[kLeftFoot].y()) * random.uniform(0.2f, 0.9f);
  const Box waist = cross_section(wearer, waist_y);
  const Box hips = cross_section(wearer, hip_y - 0.03f);
  const SkirtStyle style(random);

  const int rows = std::max(kMinRows, int(length_m / kRowHeightM));
  Figure skirt{.mesh = {.faces = tube_faces(rows, kAround)}, .joints_m = joints};
  for (int row = 0; row <= rows; ++row) {
    // Each row is an ellipse that eases from the waist's to the hips', and then flares.
    const float down_m = length_m * float(row) / float(rows);
    const float free_m = std::max(0.0f, down_m - fitted_m);
    const float to_hips = std::sin(std::min(down_m / fitted_m, 1.0f) * kPi / 2);
    const Vec3 center_m = waist.center() + to_hips * (hips.center() - waist.center()) + style.swing * free_m;
    const Vec3 radii_m = kWaistFit * waist.sizes() + to_hips * (kHipFit * hips.sizes() - kWaistFit * waist.sizes());
    for (int i = 0; i < kAround; ++i) {
      const float angle = 2 * kPi * float(i) / kAround;
      const Vec3 outward(std::sin(angle), 0, std::cos(angle));
      const float billow = style.billows(0.9f * outward + Vec3(0, down_m, 0));
      const float pleat = style.pleats(style.pleat_rate * outward + Vec3(0, 1.5f * down_m, 0));
      const float slope = style.flare * (1 + 0.35f * billow) + style.pleat_depth * 0.5f * pleat;
      const float flare_m = free_m * std::max(0.0f, slope);
      Vec3 p = center_m + outward.cwiseProduct(radii_m) + flare_m * outward;
      p.y() = waist_y - down_m + style.hem_waviness * free_m * billow;
      skirt.mesh.vertices.push_back(p);
      skirt.skin.push_back(style.skin_at(outward, down_m));
    }
  }
  return skirt;
}

}  // namespace vrecon

#include "synth/tailoring.hpp"

#include <algorithm>

#include "synth/noise_field.hpp"

namespace vrecon {
namespace {

/// Ridges that run mostly one way, and come and go across the cloth.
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

  float height_m(const Vec3& p) const {
    const float strength = clamp(0.5f + 0.5f * patches_(p / 0.2f), 0, 1);
    return strength > 0 ? height_m_ * strength / (1 + 1.5f * square(ridges_(noise_from_rest_ * p))) : 0;
  }

 private:
  NoiseField ridges_, patches_;
  float height_m_;
  Eigen::Matrix3f noise_from_rest_;
};

/// Vertex normals averaged over a few rings, so that pushing cloth outward does not tangle it at seams.
std::vector<Vec3> broad_normals(const Mesh& mesh) {
  std::vector<Vec3> normals = vertex_normals(mesh), next(normals.size());
  const Adjacency adjacency(mesh);
  for (int pass = 0; pass < 4; ++pass) {
    for (int v = 0; v < std::ssize(normals); ++v) {
      next[v] = normals[v];
      for (const int other : adjacency.of(v)) next[v] += normals[other];
      next[v] /= float(adjacency.of(v).size() + 1);
    }
    normals.swap(next);
  }
  return normals;
}

}  // namespace

void drape(Figure& figure, Random& random) {
  const std::array folds{Folds(random.uniform(0.06f, 0.11f), random), Folds(random.uniform(0.035f, 0.06f), random),
                         Folds(random.uniform(0.025f, 0.04f), random)};
  const float wrinkling = random.chance(0.25f) ? random.uniform(0, 0.3f) : random.uniform(0.4f, 1.3f);
  const float slack_m = random.chance(0.4f) ? random.uniform(0, 0.025f) : 0.002f;
  const NoiseField slack(random);
  const std::vector<Vec3> normals = broad_normals(figure.mesh);
  for (std::size_t v = 0; v < normals.size(); ++v) {
    if (figure.skin[v].cloth == 0) continue;
    Vec3& p = figure.mesh.vertices[v];
    float height_m = slack_m * clamp(0.7f + 0.3f * slack(p / 0.25f), 0.1f, 1.5f);
    for (const Folds& fold : folds) height_m += wrinkling * fold.height_m(p);
    p += figure.skin[v].cloth * height_m * normals[v];
  }
}

void curl_fingers(Figure& figure, Random& random) {
  for (const Joint hand : {kLeftHand, kRightHand}) {
    const Vec3 wrist = figure.joints_m[hand];
    Vec3 along = Vec3::Zero();
    float length_m = 0;
    for (std::size_t v = 0; v < figure.skin.size(); ++v) {
      if (figure.skin[v].weights[hand] < 0.9f) continue;
      const Vec3 offset = figure.mesh.vertices[v] - wrist;
      along += offset * offset.squaredNorm();
      length_m = std::max(length_m, offset.norm());
    }
    if (length_m == 0) continue;
    along.normalize();
    const Vec3 palm = (along.y() * along - Vec3::UnitY()).normalized();  // At rest, palms face down.
    const float radius_m = 1 / random.uniform(3, 50), knuckles_m = 0.45f * length_m, spread = random.uniform(0.7f, 1);
    for (std::size_t v = 0; v < figure.skin.size(); ++v) {
      Vec3& p = figure.mesh.vertices[v];
      const float past_m = (p - wrist).dot(along) - knuckles_m;
      if (figure.skin[v].weights[hand] < 0.5f || past_m <= 0) continue;
      const Vec3 across = along.cross(palm);
      p -= across * (p - wrist).dot(across) * (1 - spread) * std::min(past_m / 0.05f, 1.0f);
      const float arm_m = std::max(radius_m - (p - wrist).dot(palm), 0.002f), angle = past_m / radius_m;
      p += (arm_m * std::sin(angle) - past_m) * along + arm_m * (1 - std::cos(angle)) * palm;
    }
  }
}

void reshape(Figure& figure, Random& random) {
  const float size = random.chance(0.07f) ? random.uniform(0.6f, 0.9f) : random.uniform(0.92f, 1.08f);
  const Vec3 scale = size * Vec3{random.uniform(0.92f, 1.1f), 1, random.uniform(0.9f, 1.18f)};
  const std::array warp{NoiseField(random), NoiseField(random), NoiseField(random)};
  const float warp_m = random.uniform(0, 0.01f);
  const auto move = [&](Vec3& p) {
    const Vec3 q = p / 0.25f;
    p = scale.cwiseProduct(p + warp_m * Vec3(warp[0](q), warp[1](q), warp[2](q)));
  };
  std::ranges::for_each(figure.mesh.vertices, move);
  std::ranges::for_each(figure.joints_m, move);
}

Figure make_skirt(const Figure& wearer, Random& random) {
  const JointPositions& joints = wearer.joints_m;
  const float hip_y = joints[kLeftUpLeg].y(), top_y = hip_y + random.uniform(0.1f, 0.18f);
  const float length_m = top_y - hip_y + (hip_y - joints[kLeftFoot].y()) * random.uniform(0.2f, 0.9f);
  const auto section = [&](float y) {
    Box box(Vec3(0, y, joints[kHips].z()));
    for (std::size_t v = 0; v < wearer.skin.size(); ++v) {
      const Vec3& p = wearer.mesh.vertices[v];
      if (std::abs(p.y() - y) < 0.02f && std::abs(p.x()) < 0.25f) box.extend(p);
    }
    return box;
  };
  const Box waist = section(top_y), hips = section(hip_y - 0.03f);
  const float flare = random.uniform(0.03f, 0.4f), pleat_depth = random.uniform(0.03f, 0.2f),
              pleats = random.uniform(1.2f, 3.5f);
  const float follow = random.uniform(0.4f, 0.9f), hem_wave = random.uniform(0, 0.08f);
  const Vec3 swing = random.normal3(0.1f).cwiseProduct(Vec3(1, 0, 1));
  const NoiseField pleat(random), billow(random);

  constexpr int kAround = 128;
  const int rows = std::max(4, int(length_m / 0.015f));
  Figure skirt{{}, {}, joints};
  for (int row = 0; row <= rows; ++row) {
    const float down_m = length_m * float(row) / float(rows), free_m = std::max(0.0f, down_m - (top_y - hip_y));
    const float to_hips = std::sin(std::min(down_m / (top_y - hip_y), 1.0f) * kPi / 2);
    const Vec3 center = waist.center() + to_hips * (hips.center() - waist.center()) + swing * free_m;
    const Vec3 half = 0.47f * waist.sizes() + to_hips * (0.56f * hips.sizes() - 0.47f * waist.sizes());
    for (int i = 0; i < kAround; ++i) {
      const float angle = 2 * kPi * float(i) / kAround;
      const Vec3 out(std::sin(angle), 0, std::cos(angle));
      const float bulge = billow(0.9f * out + Vec3(0, down_m, 0));
      const float extra_m =
          free_m * std::max(0.0f, flare * (1 + 0.35f * bulge) +
                                      pleat_depth * 0.5f * pleat(pleats * out + Vec3(0, 1.5f * down_m, 0)));
      Vec3 p = center + out.cwiseProduct(half) + extra_m * out;
      p.y() = top_y - down_m + hem_wave * free_m * bulge;
      skirt.mesh.vertices.push_back(p);

      Skin& skin = skirt.skin.emplace_back();
      const float legs = follow * std::min(down_m / 0.35f, 1.0f), left = clamp(0.5f + 0.6f * out.x(), 0, 1);
      skin.weights[kHips] = 1 - legs;
      skin.weights[kLeftUpLeg] = legs * left;
      skin.weights[kRightUpLeg] = legs * (1 - left);
      if (row == rows) continue;
      const int here = row * kAround + i, beside = row * kAround + (i + 1) % kAround;
      skirt.mesh.faces.emplace_back(here, here + kAround, beside);
      skirt.mesh.faces.emplace_back(beside, here + kAround, beside + kAround);
    }
  }
  return skirt;
}

}  // namespace vrecon

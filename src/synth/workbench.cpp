#include "synth/workbench.hpp"

#include "synth/noise_field.hpp"

namespace vrecon {

template <class Point>
void Workbench::grid(int rows, int columns, const Point& point) {
  const int first = int(mesh_.vertices.size());
  for (int row = 0; row <= rows; ++row) {
    for (int column = 0; column <= columns; ++column) {
      mesh_.vertices.push_back(point(row, column));
      if (row == rows || column == columns) continue;
      const int here = first + row * (columns + 1) + column, below = here + columns + 1;
      mesh_.faces.emplace_back(here, below, here + 1);
      mesh_.faces.emplace_back(here + 1, below, below + 1);
    }
  }
  mesh_.colors.resize(mesh_.vertices.size(), color_);
}

void Workbench::change_color() {
  const float level = random_.chance(0.2f) ? random_.uniform(4, 40) : random_.uniform(60, 230);
  color_ = to_rgb(level * (Vec3::Ones() + random_.normal3(0.15f)));
}

void Workbench::box(const Vec3& center_m, const Vec3& size_m, const Eigen::Quaternionf& turn) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const float side : {-0.5f, 0.5f}) {
      grid(1, 1, [&](int row, int column) -> Vec3 {
        Vec3 corner;
        corner[axis] = side;
        corner[(axis + 1) % 3] = float(row) - 0.5f;
        corner[(axis + 2) % 3] = float(column) - 0.5f;
        return center_m + turn * corner.cwiseProduct(size_m);
      });
    }
  }
}

void Workbench::rod(const Vec3& from_m, const Vec3& to_m, float from_radius_m, float to_radius_m) {
  constexpr float kThinM = 0.04f;
  const int sides = std::max(from_radius_m, to_radius_m) < kThinM ? 6 : 24;
  const Vec3 along = (to_m - from_m).normalized(), across = along.unitOrthogonal(), other = along.cross(across);
  const std::array<float, 4> radii_m = {0, from_radius_m, to_radius_m, 0};  // The first and last rings close the ends.
  grid(3, sides, [&](int ring, int side) -> Vec3 {
    const float angle = 2 * kPi * float(side) / float(sides);
    return (ring < 2 ? from_m : to_m) + radii_m[ring] * (std::cos(angle) * across + std::sin(angle) * other);
  });
}

void Workbench::cushion(const Vec3& center_m, const Vec3& size_m, float crease_m, const Eigen::Quaternionf& turn) {
  superellipsoid(center_m, size_m, random_.log_uniform(2, 7), crease_m, turn);
}

void Workbench::ball(const Vec3& center_m, const Vec3& size_m, float crease_m, const Eigen::Quaternionf& turn) {
  superellipsoid(center_m, size_m, 2, crease_m, turn);
}

void Workbench::superellipsoid(const Vec3& center_m, const Vec3& size_m, float squareness, float crease_m,
                               const Eigen::Quaternionf& turn) {
  constexpr int kRings = 14, kSides = 24;
  const float crease_spacing_m = random_.uniform(0.08f, 0.25f);
  const NoiseField creases(random_);
  grid(kRings, kSides, [&](int ring, int side) -> Vec3 {
    const float polar = kPi * float(ring) / kRings, angle = 2 * kPi * float(side) / kSides;
    const Vec3 outward(std::sin(polar) * std::sin(angle), std::cos(polar), std::sin(polar) * std::cos(angle));
    const Vec3 point_m =
        outward.cwiseProduct(size_m / 2) / std::pow(outward.array().abs().pow(squareness).sum(), 1 / squareness);
    return center_m + turn * (point_m + 0.5f * crease_m * creases(point_m / crease_spacing_m) * outward);
  });
}

void Workbench::drape(const Vec3& corner_m, const Vec2& size_m, float fold_m) {
  constexpr int kRows = 6;
  constexpr float kColumnM = 0.025f;
  const float fold_spacing_m = random_.uniform(0.05f, 0.2f);
  const NoiseField folds(random_);
  grid(kRows, 1 + int(size_m.x() / kColumnM), [&](int row, int column) -> Vec3 {
    const float x = kColumnM * float(column), y = size_m.y() * float(row) / kRows;
    return corner_m + Vec3(x, y, 0.5f * fold_m * folds({x / fold_spacing_m, y, 0}));
  });
}

void Workbench::leaf(const Vec3& stalk_m, const Vec3& tip_m, float width_m) {
  const Vec3 middle_m = (stalk_m + tip_m) / 2;
  const Vec3 aside_m = width_m / 2 * (tip_m - stalk_m).cross(random_.direction()).normalized();
  const std::array<Vec3, 4> corners_m = {stalk_m, middle_m + aside_m, middle_m - aside_m, tip_m};
  grid(1, 1, [&](int row, int column) { return corners_m[2 * row + column]; });
}

void Workbench::place(const Mesh& piece, const Vec3& at_m) {
  append(mesh_, moved(piece, Eigen::Translation3f(at_m) * random_heading(random_)));
}

Mesh moved(Mesh mesh, const Eigen::Affine3f& map) {
  for (Vec3& vertex : mesh.vertices) vertex = map * vertex;
  return mesh;
}

Eigen::AngleAxisf random_heading(Random& random) { return {random.uniform(0, 2 * kPi), Vec3::UnitY()}; }

}  // namespace vrecon

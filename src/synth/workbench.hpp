#pragma once

#include <vrecon/geometry/mesh.hpp>

#include "core/random.hpp"

namespace vrecon {

/// Puts a piece of furniture together from simple solids. All lengths are in metres, and Y is up.
class Workbench {
 public:
  explicit Workbench(Random& random) : random_(random) { change_color(); }

  /// Gives the solids that follow a new colour. About one in five is dark enough for a depth camera to lose.
  void change_color();
  void set_color(const Rgb& color) { color_ = color; }

  void box(const Vec3& center_m, const Vec3& size_m, const Eigen::Quaternionf& turn = Eigen::Quaternionf::Identity());

  /// Adds a cylinder or, if the radii differ, a blunt cone.
  void rod(const Vec3& from_m, const Vec3& to_m, float from_radius_m, float to_radius_m);
  void rod(const Vec3& from_m, const Vec3& to_m, float radius_m) { rod(from_m, to_m, radius_m, radius_m); }

  /// Adds something soft, between an ellipsoid and a box, with creases of up to `crease_m`.
  void cushion(const Vec3& center_m, const Vec3& size_m, float crease_m = 0,
               const Eigen::Quaternionf& turn = Eigen::Quaternionf::Identity());

  /// Adds an ellipsoid, with creases of up to `crease_m`.
  void ball(const Vec3& center_m, const Vec3& size_m, float crease_m, const Eigen::Quaternionf& turn);

  /// Adds a sheet that hangs in the plane z = 0 in upright folds, as a curtain does.
  void drape(const Vec3& corner_m, const Vec2& size_m, float fold_m);

  /// Adds a flat diamond.
  void leaf(const Vec3& stalk_m, const Vec3& tip_m, float width_m);

  /// Adds another piece, turned about the vertical at random.
  void place(const Mesh& piece, const Vec3& at_m);

  Mesh finish() { return std::move(mesh_); }

 private:
  /// An ellipsoid at a `squareness` of 2, and nearly a box at 10.
  void superellipsoid(const Vec3& center_m, const Vec3& size_m, float squareness, float crease_m,
                      const Eigen::Quaternionf& turn);

  /// Adds the surface through `point(row, column)`, for rows and columns up to and with the counts given.
  template <class Point>
  void grid(int rows, int columns, const Point& point);

  Random& random_;
  Rgb color_{};
  Mesh mesh_;
};

Mesh moved(Mesh mesh, const Eigen::Affine3f& map);

Eigen::AngleAxisf random_heading(Random& random);

}  // namespace vrecon

#pragma once

#include <vrecon/color/painter.hpp>

#include "take/oriented_points.hpp"

namespace vrecon {

/// One frame's own mesh, made ready for a keyframe to be deformed onto it.
class TrackingTarget {
 public:
  /// The colours are blurred by each of these standard deviations. A wider blur finds larger motions.
  static constexpr std::array<float, 3> kColorBlursM = {0.003f, 0.008f, 0.016f};

  /// The probes are vertices that lie about this far apart.
  static constexpr float kProbeSpacingM = 0.012f;

  /// The painter must outlive this.
  explicit TrackingTarget(const Painter& painter);

  const Painter& painter() const { return painter_; }
  const Mesh& mesh() const { return painter_.mesh(); }
  const Vec3& normal(int v) const { return normals_[v]; }
  float confidence(int v) const { return mesh().confidence[v]; }
  const std::vector<int>& probes() const { return probes_; }
  float area_per_probe_m2() const { return area_m2_ / float(probes_.size()); }

  /// Returns a vertex near the point, on surface that faces about the same way.
  int find(const Vec3& point_m, const Vec3& normal) const;

  /// Returns the vertex nearest to the point that can be walked to from vertex `v`.
  int walk(int v, const Vec3& point_m) const;

  /// Returns the point's height above the tangent plane at a vertex.
  float height_m(int v, const Vec3& point_m) const { return normals_[v].dot(point_m - mesh().vertices[v]); }

  const Vec3& color(int blur, int v) const { return blurred_[blur][v]; }

  /// Returns the derivative of a blurred colour by the position, with a row for each channel.
  Eigen::Matrix3f color_gradient(int blur, int v) const;

 private:
  const Painter& painter_;
  std::vector<Vec3> normals_;
  float area_m2_;
  std::vector<int> probes_;
  OrientedPoints probe_tree_;
  std::array<std::vector<Vec3>, kColorBlursM.size()> blurred_;
};

}  // namespace vrecon

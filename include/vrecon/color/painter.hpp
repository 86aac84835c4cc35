#pragma once

#include <memory>

#include "color/color_samples.hpp"

namespace vrecon {

/// This is one photo, as the colouring of a mesh used it.
struct BakingPhoto {
  Viewpoint viewpoint;
  std::shared_ptr<const Image<Rgb>> image;
  std::vector<ColorSample> samples;  ///< There is one for each vertex, as balance_photos left it.
  Vec3 gain = Vec3::Ones();          ///< This is what balance_photos found for the photo.
};

/// This gives the colour anywhere on a mesh. It is the mean of the vertices around, plus the detail: how each photo at
/// the point differs from what it showed at those vertices.
class Painter {
 public:
  struct Paint {
    Vec3 color;
    float confidence = 0;  ///< This says how well the photos see the point, from 0 to 1.
  };

  /// This is what the vertices around a point say. It changes slowly, and so also serves the points beside that one.
  struct Surroundings {
    Vec3 point_m = Vec3::Zero();
    int vertex = 0;  ///< This is the nearest one, and a good start for a point beside this one.
    /// The first is the weighted sum of the vertices' colours, and the others those of each photo's samples. Each ends
    /// in the sum of its weights.
    std::array<Eigen::Vector4f, 1 + kMaxCameras> sums;
  };

  /// The mesh must have colours. There need be no photos.
  Painter(Mesh mesh, std::vector<BakingPhoto> photos);

  const Mesh& mesh() const { return mesh_; }
  const Adjacency& adjacency() const { return adjacency_; }
  bool has_photos() const { return !photos_.empty(); }

  /// Returns the sum of the weights that the photos have at a vertex. One that sees it squarely has 1.
  float photo_weight(int v) const;

  /// Averages the vertices around a point, given a vertex `v` near it.
  void gather(int v, const Vec3& point_m, Surroundings& around) const;

  /// Returns whether a point is near enough to share these surroundings.
  bool can_share(const Surroundings& around, const Vec3& point_m) const {
    constexpr float kShareOfRadius = 0.3f;
    return (point_m - around.point_m).squaredNorm() < square(kShareOfRadius) * radius2_;
  }

  /// Returns the colour at a point. Where the photos see it badly their detail is smeared, and so is faded out.
  Paint paint(const Surroundings& around, const Vec3& point_m) const;

 private:
  /// This is a weighted sum of colours, followed by the sum of the weights.
  using Vec4 = Eigen::Vector4f;

  /// This is what painting needs of a BakingPhoto, beside its `vertex_sums_`.
  struct Photo {
    Viewpoint viewpoint;
    std::shared_ptr<const Image<Rgb>> image;
    std::vector<Vec3> shifts_m;  ///< These are the vertices' ColorSample::shift_m, in the world.
    Vec3 gain;
  };

  Mesh mesh_;
  Adjacency adjacency_;
  std::vector<Photo> photos_;
  float radius2_;  ///< Vertices are averaged within the root of this.
  std::size_t sums_per_vertex_;
  std::vector<Vec4> vertex_sums_;  ///< Each vertex has its colour, and then its sample of each photo.
};

}  // namespace vrecon

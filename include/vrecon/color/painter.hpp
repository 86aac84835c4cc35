#pragma once

#include <memory>
#include <vrecon/color/coloring.hpp>
#include <vrecon/geometry/texture.hpp>

namespace vrecon {

/// A finely divided mesh, with its colour at any point between the vertices. Baking a texture and tracking a take
/// start from one. Several threads may use it at once. Link vrecon::core.
class Painter {
 public:
  struct Paint {
    Vec3 color;
    float confidence = 0;  ///< How well the point was seen, from 0 to 1.
  };

  /// What the vertices around a point say. It changes slowly, and so also serves the points beside that one.
  struct Neighbourhood {
    Vec3 point_m = Vec3::Zero();
    int vertex = 0;  ///< The nearest, which is a good start for a point beside this one.
    /// The weighted sum of the vertices' colours, and then those of each photo's samples. Each ends in its weight.
    std::array<Eigen::Vector4f, 1 + kMaxCameras> sums;
  };

  /// Paints from photos: the mean of the vertices' colours around a point, plus how each photo there differs from what
  /// it showed at those vertices. `colors` were gathered for this mesh, which may have been moved rigidly since, and
  /// `rig` with it. Without any photo the mesh is grey.
  Painter(Mesh mesh, const PhotoColors& colors, const Rig& rig, std::shared_ptr<const std::vector<Image<Rgb>>> photos);

  /// Paints any mesh from its texture, or else its vertex colours, or else grey. Vertices at one place are joined, and
  /// long edges are split. Throws an Error if the mesh is faulty, or too large to be in metres.
  explicit Painter(const Mesh& mesh, const Texture& texture = {});

  /// With colours and confidence.
  const Mesh& mesh() const { return mesh_; }
  const Adjacency& adjacency() const { return adjacency_; }

  /// Returns false if the mesh is grey for want of any colour.
  bool has_color() const { return own_colors_ || !photos_.empty(); }

  /// Returns how well a vertex was seen. Each photo that sees it squarely adds 1.
  float seen_weight(int v) const;

  /// Averages the vertices around a point, given a vertex `v` near it.
  void gather(int v, const Vec3& point_m, Neighbourhood& around) const;

  bool can_share(const Neighbourhood& around, const Vec3& point_m) const {
    constexpr float kShareOfRadius = 0.3f;
    return (point_m - around.point_m).squaredNorm() < square(kShareOfRadius) * radius2_;
  }

  /// Returns the colour at a point. Where the photos see it badly their detail is smeared, and so is faded out.
  Paint paint(const Neighbourhood& around, const Vec3& point_m) const;

 private:
  /// A weighted sum of colours, followed by the sum of the weights.
  using Vec4 = Eigen::Vector4f;

  struct Photo {
    Viewpoint viewpoint;
    const Image<Rgb>* image = nullptr;
    std::vector<Vec3> shifts_m;  ///< The vertices' ColorSample::shift_m, in the mesh's frame.
    Vec3 gain;
  };
  class SurfaceColors;

  Mesh mesh_;
  Adjacency adjacency_;
  float radius2_;  ///< The squared radius within which vertices are averaged.
  std::size_t sums_per_vertex_;
  std::vector<Vec4> vertex_sums_;  ///< Each vertex has its colour, and then its sample of each photo.
  std::vector<Photo> photos_;
  std::shared_ptr<const std::vector<Image<Rgb>>> images_;
  std::shared_ptr<const SurfaceColors> own_colors_;
};

}  // namespace vrecon

#include "color/baking.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "color/atlas.hpp"
#include "geometry/vertex_walk.hpp"

namespace vrecon {
namespace {

/// The point of a chart that is nearest to a texel's centre.
struct Texel {
  float distance2 = square(kGutterPx + 1);
  int face = -1;
  Vec3 weights = Vec3::Zero();
};

Texel nearest_in(const std::array<Vec2, 3>& corners, int face, const Vec2& point) {
  Vec3 areas;
  for (int i = 0; i < 3; ++i) areas[i] = cross(corners[(i + 1) % 3] - point, corners[(i + 2) % 3] - point);
  if (areas.minCoeff() > 0) return {0, face, areas / areas.sum()};
  Texel nearest;
  for (int i = 0; i < 3; ++i) {
    const Vec2 side = corners[(i + 1) % 3] - corners[i], offset = point - corners[i];
    const float along = clamp(side.dot(offset) / (side.squaredNorm() + 1e-12f), 0, 1);
    const float distance2 = (offset - along * side).squaredNorm();
    if (distance2 < nearest.distance2)
      nearest = {distance2, face, (1 - along) * Vec3::Unit(i) + along * Vec3::Unit((i + 1) % 3)};
  }
  return nearest;
}

Image<Texel> rasterize(const Chart& chart, const Texture& texture) {
  Image<Texel> texels(chart.box_px.sizes().x() + 1, chart.box_px.sizes().y() + 1);
  for (const int face : chart.faces) {
    std::array<Vec2, 3> corners;
    Eigen::AlignedBox2f box;
    for (int i = 0; i < 3; ++i) {
      corners[i] = float(texture.image.width) * texture.uvs[texture.faces[face][i]] - chart.box_px.min().cast<float>();
      box.extend(corners[i]);
    }
    for (int y = int(box.min().y()) - kGutterPx; y <= int(box.max().y()) + kGutterPx; ++y) {
      for (int x = int(box.min().x()) - kGutterPx; x <= int(box.max().x()) + kGutterPx; ++x) {
        if (!texels.contains(x, y) || texels(x, y).distance2 == 0) continue;
        const Texel found = nearest_in(corners, face, {float(x) + 0.5f, float(y) + 0.5f});
        if (found.distance2 < texels(x, y).distance2) texels(x, y) = found;
      }
    }
  }
  return texels;
}

/// Carries a chart's colours on to the sides of its box, since the smaller copies that engines make reach that far.
void fill_box(Image<Texel>& texels, const Eigen::Vector2i& corner, Image<Rgb>& image) {
  std::vector<Eigen::Vector2i> queue;
  for (int i = 0; i < std::ssize(texels.pixels); ++i) {
    if (texels.pixels[i].face >= 0 && texels.pixels[i].distance2 > 1)
      queue.emplace_back(i % texels.width, i / texels.width);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const int x = queue[next].x(), y = queue[next].y();
    for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
      if (!texels.contains(u, v) || texels(u, v).face >= 0) continue;
      texels(u, v).face = texels(x, y).face;
      image(corner.x() + u, corner.y() + v) = image(corner.x() + x, corner.y() + y);
      queue.emplace_back(u, v);
    }
  }
}

/// The colour anywhere on a mesh: that of the vertices around, plus how each photo there differs from what it showed at
/// those vertices.
class Painter {
 public:
  Painter(const Mesh& mesh, std::span<const BakingPhoto> photos)
      : mesh_(mesh),
        adjacency_(mesh),
        photos_(photos),
        reach2_(1.6f * float(area_m2(mesh)) / float(mesh.vertices.size())),
        seen_(mesh.vertices.size() * photos.size()) {
    parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
      for (std::size_t p = 0; p < photos.size(); ++p) {
        const ColorSample& glimpse = photos[p].glimpses[v];
        seen_[v * photos.size() + p] = glimpse.weight * glimpse.sharp.homogeneous();
      }
    });
  }

  /// `v` is a vertex near the point. Where the photos see it badly their detail is smeared, and fades into `smooth`.
  Vec3 color(int v, const Vec3& point_m, const Vec3& smooth) const {
    v = walk_toward(mesh_, adjacency_, v, point_m);
    const float reach2 = reach2_ + (mesh_.vertices[v] - point_m).squaredNorm();
    Vec4 base = Vec4::Zero();
    std::array<Vec4, kMaxCameras> seen;
    seen.fill(Vec4::Zero());
    const auto add = [&](int n) {
      const float nearness = 1 - (mesh_.vertices[n] - point_m).squaredNorm() / reach2;
      if (nearness <= 0) return;
      const float weight = nearness * square(nearness);
      base += weight * to_vec(mesh_.colors[n]).homogeneous();
      for (std::size_t p = 0; p < photos_.size(); ++p) seen[p] += weight * seen_[n * photos_.size() + p];
    };
    add(v);
    for (const int n : adjacency_.of(v)) add(n);

    Vec4 detail(0, 0, 0, 1e-9f);
    for (std::size_t p = 0; p < photos_.size(); ++p) {
      const Vec3 at = seen[p].w() > 0 ? photos_[p].viewpoint.project(point_m) : Vec3::Zero();
      if (at.z() == 0) continue;
      const Vec3 pixel = photos_[p].gain.cwiseProduct(bilinear(photos_[p].image->view(), at.x(), at.y()));
      detail += seen[p].w() * (pixel - seen[p].hnormalized()).homogeneous();
    }
    const float sureness = clamp(detail.w() / (kSureWeight * base.w()), 0, 1);
    return smooth + sureness * (base.hnormalized() + detail.hnormalized() - smooth);
  }

 private:
  using Vec4 = Eigen::Vector4f;               // A weighted colour, and the weight.
  static constexpr float kSureWeight = 0.7f;  // That of one photo which sees the surface 33 degrees from its normal.

  const Mesh& mesh_;
  Adjacency adjacency_;
  std::span<const BakingPhoto> photos_;
  float reach2_;
  std::vector<Vec4> seen_;  ///< For each vertex and photo.
};

}  // namespace

void check_texture_side(int side_px) {
  if (side_px < kLeastTexturePx || side_px > kMostTexturePx)
    throw Error("the texture is {} pixels a side; expected {} to {}", side_px, kLeastTexturePx, kMostTexturePx);
}

Texture bake_texture(const Simplified& target, const Mesh& colored, std::span<const BakingPhoto> photos, int side_px) {
  check_texture_side(side_px);
  if (colored.colors.empty() || target.mesh.colors.empty() || photos.size() > kMaxCameras)
    throw Error("a texture needs a coloured mesh, and at most {} photos", kMaxCameras);
  Texture texture;
  const std::vector<Chart> charts = unwrap(target.mesh, side_px, texture);
  texture.image = {side_px, side_px, Rgb{128, 128, 128}};
  const Painter painter(colored, photos);
  parallel_for(std::ssize(charts), [&](std::int64_t c) {
    Image<Texel> texels = rasterize(charts[c], texture);
    const Eigen::Vector2i corner = charts[c].box_px.min();
    for (int i = 0; i < std::ssize(texels.pixels); ++i) {
      const Texel& texel = texels.pixels[i];
      if (texel.face < 0) continue;
      const Vec3i& face = target.mesh.faces[texel.face];
      Vec3 point_m = Vec3::Zero(), smooth = Vec3::Zero();
      for (int k = 0; k < 3; ++k) {
        point_m += texel.weights[k] * target.mesh.vertices[face[k]];
        smooth += texel.weights[k] * to_vec(target.mesh.colors[face[k]]);
      }
      int nearest = 0;
      texel.weights.maxCoeff(&nearest);
      texture.image(corner.x() + i % texels.width, corner.y() + i / texels.width) =
          to_rgb(painter.color(target.sources[face[nearest]], point_m, smooth));
    }
    fill_box(texels, corner, texture.image);
  });
  return texture;
}

}  // namespace vrecon

#include "color/baking.hpp"

#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "color/atlas.hpp"
#include "color/chart_packing.hpp"
#include "geometry/vertex_walk.hpp"

namespace vrecon {
namespace {

/// This is the point of a chart that is nearest to a texel's centre. A texel beyond the gutter has no face.
struct Texel {
  float distance2 = square(kGutterPx - 0.1f);  ///< This is the squared distance in texels.
  int face = -1;
  Vec3 barycentric = Vec3::Zero();
};

/// Returns the texel for a point inside a triangle, or one without a face if the point is outside.
Texel inside_triangle(const std::array<Vec2, 3>& corners, int face, const Vec2& point) {
  Vec3 areas;
  for (int i = 0; i < 3; ++i) areas[i] = cross(corners[(i + 1) % 3] - point, corners[(i + 2) % 3] - point);
  if (areas.minCoeff() <= 0) return {};
  return {.distance2 = 0, .face = face, .barycentric = areas / areas.sum()};
}

/// Returns the point on a triangle's sides that is nearest to `point`.
Texel nearest_on_sides(const std::array<Vec2, 3>& corners, int face, const Vec2& point) {
  Texel nearest;
  for (int i = 0; i < 3; ++i) {
    const Vec2 side = corners[(i + 1) % 3] - corners[i], offset = point - corners[i];
    const float along = clamp(side.dot(offset) / (side.squaredNorm() + 1e-12f), 0, 1);
    const float distance2 = (offset - along * side).squaredNorm();
    if (distance2 < nearest.distance2) {
      nearest = {.distance2 = distance2,
                 .face = face,
                 .barycentric = (1 - along) * Vec3::Unit(i) + along * Vec3::Unit((i + 1) % 3)};
    }
  }
  return nearest;
}

/// Returns the texels that a chart and its gutter lie within.
Eigen::AlignedBox2i box_of(const Chart& chart, const Texture& texture) {
  Eigen::AlignedBox2i box_px;
  for (const int face : chart) {
    for (const int uv : texture.faces[face]) box_px.extend((float(texture.image.width) * texture.uvs[uv]).cast<int>());
  }
  return {box_px.min().array() - kGutterPx, box_px.max().array() + kGutterPx};
}

/// Finds the nearest point of a chart for each texel of its box that lies on it or in its gutter.
Image<Texel> rasterize(const Chart& chart, const Eigen::AlignedBox2i& box_px, const Texture& texture) {
  Image<Texel> texels(box_px.sizes().x() + 1, box_px.sizes().y() + 1);
  const auto draw_faces = [&](int margin_px, const auto& locate) {
    for (const int face : chart) {
      std::array<Vec2, 3> corners;
      Eigen::AlignedBox2f box;
      for (int i = 0; i < 3; ++i) {
        corners[i] = float(texture.image.width) * texture.uvs[texture.faces[face][i]] - box_px.min().cast<float>();
        box.extend(corners[i]);
      }
      for (int y = int(box.min().y()) - margin_px; y <= int(box.max().y()) + margin_px; ++y) {
        for (int x = int(box.min().x()) - margin_px; x <= int(box.max().x()) + margin_px; ++x) {
          if (!texels.contains(x, y) || texels(x, y).distance2 == 0) continue;
          const Texel found = locate(corners, face, {float(x) + 0.5f, float(y) + 0.5f});
          if (found.distance2 < texels(x, y).distance2) texels(x, y) = found;
        }
      }
    }
  };
  // The insides go first, so that the costly distances are needed only around the chart's outline.
  draw_faces(0, inside_triangle);
  draw_faces(kGutterPx, nearest_on_sides);
  return texels;
}

/// These say how a texel got its colour. One that has none yet is 0.
constexpr std::uint8_t kOnChart = 1, kInGutter = 2, kFlooded = 3;

/// Floods the painted colours outward over the rest of the image, since mipmaps blend texels from that far.
void fill_gaps(Image<std::uint8_t>& painted, Image<Rgb>& image) {
  std::vector<Eigen::Vector2i> queue;
  const auto spread_from = [&](int x, int y) {
    for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
      if (!image.contains(u, v) || painted(u, v) != 0) continue;
      painted(u, v) = kFlooded;
      image(u, v) = image(x, y);
      queue.emplace_back(u, v);
    }
  };
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      if (painted(x, y) == kInGutter) spread_from(x, y);
    }
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the queue grows meanwhile.
  for (std::size_t next = 0; next < queue.size(); ++next) spread_from(queue[next].x(), queue[next].y());
}

/// This gives the colour anywhere on a mesh. It is the mean of the vertices around, plus the detail: how each photo at
/// the point differs from what it showed at those vertices.
class Painter {
 public:
  Painter(const Mesh& mesh, std::span<const BakingPhoto> photos)
      : mesh_(mesh),
        adjacency_(mesh),
        photos_(photos),
        radius2_(kRadius2InVertexAreas * float(area_m2(mesh)) / float(mesh.vertices.size())),
        vertex_samples_(mesh.vertices.size() * photos.size()) {
    parallel_for(std::ssize(mesh.vertices), [&](std::int64_t v) {
      for (std::size_t p = 0; p < photos.size(); ++p) {
        const ColorSample& sample = photos[p].samples[v];
        vertex_samples_[v * photos.size() + p] = sample.weight * sample.sharp.homogeneous();
      }
    });
  }

  /// Returns the colour at a point, given a vertex `v` near it. Where the photos see the point badly their detail is
  /// smeared, so the result fades into `fallback`.
  Vec3 color(int v, const Vec3& point_m, const Vec3& fallback) const {
    v = walk_toward(mesh_, adjacency_, v, point_m);

    // Average the colours, and each photo's samples, over the nearest vertex and its neighbours.
    const float radius2 = radius2_ + (mesh_.vertices[v] - point_m).squaredNorm();
    Vec4 base = Vec4::Zero();
    std::array<Vec4, kMaxCameras> sampled;
    sampled.fill(Vec4::Zero());
    const auto add = [&](int n) {
      const float nearness = 1 - (mesh_.vertices[n] - point_m).squaredNorm() / radius2;
      if (nearness <= 0) return;
      const float weight = nearness * square(nearness);
      base += weight * to_vec(mesh_.colors[n]).homogeneous();
      for (std::size_t p = 0; p < photos_.size(); ++p) sampled[p] += weight * vertex_samples_[n * photos_.size() + p];
    };
    add(v);
    for (const int n : adjacency_.of(v)) add(n);

    Vec4 detail(0, 0, 0, 1e-9f);
    for (std::size_t p = 0; p < photos_.size(); ++p) {
      if (sampled[p].w() == 0) continue;
      const Viewpoint& viewpoint = photos_[p].viewpoint;
      const Vec3 at =
          viewpoint.project(point_m - viewpoint.rotation.topRows<2>().transpose() * photos_[p].samples[v].shift_m);
      if (at.z() == 0) continue;
      const Vec3 pixel = photos_[p].gain.cwiseProduct(bilinear(photos_[p].image->view(), at.x(), at.y()));
      detail += sampled[p].w() * (pixel - sampled[p].hnormalized()).homogeneous();
    }
    const float confidence = clamp(detail.w() / (kConfidentWeight * base.w()), 0, 1);
    return fallback + confidence * (base.hnormalized() + detail.hnormalized() - fallback);
  }

 private:
  /// This is a weighted sum of colours, followed by the sum of the weights.
  using Vec4 = Eigen::Vector4f;

  /// The detail counts fully from this weight on. It is that of one photo which sees the surface 33 degrees from its
  /// normal.
  static constexpr float kConfidentWeight = 0.7f;

  /// Vertices are averaged within a radius whose square is this many times the area per vertex. Raising it blurs them.
  static constexpr float kRadius2InVertexAreas = 1.6f;

  const Mesh& mesh_;
  Adjacency adjacency_;
  std::span<const BakingPhoto> photos_;
  float radius2_;
  std::vector<Vec4> vertex_samples_;  ///< There is one for each vertex and photo.
};

/// Paints the texels of one chart and its gutter, and records them in `painted`.
void paint_chart(const Chart& chart, const Simplified& target, const Painter& painter, Texture& texture,
                 Image<std::uint8_t>& painted) {
  const Eigen::AlignedBox2i box_px = box_of(chart, texture);
  const Image<Texel> texels = rasterize(chart, box_px, texture);
  for (int i = 0; i < std::ssize(texels.pixels); ++i) {
    const Texel& texel = texels.pixels[i];
    if (texel.face < 0) continue;
    const Vec3i& face = target.mesh.faces[texel.face];
    Vec3 point_m = Vec3::Zero(), interpolated = Vec3::Zero();
    for (int k = 0; k < 3; ++k) {
      point_m += texel.barycentric[k] * target.mesh.vertices[face[k]];
      interpolated += texel.barycentric[k] * to_vec(target.mesh.colors[face[k]]);
    }
    int nearest = 0;
    texel.barycentric.maxCoeff(&nearest);
    const int x = box_px.min().x() + i % texels.width, y = box_px.min().y() + i / texels.width;
    texture.image(x, y) = to_rgb(painter.color(target.sources[face[nearest]], point_m, interpolated));
    painted(x, y) = texel.distance2 == 0 ? kOnChart : kInGutter;
  }
}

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
  Image<std::uint8_t> painted(side_px, side_px);
  parallel_for(std::ssize(charts), [&](std::int64_t c) { paint_chart(charts[c], target, painter, texture, painted); });
  fill_gaps(painted, texture.image);
  return texture;
}

}  // namespace vrecon

#include <vrecon/color/painter.hpp>
#include <vrecon/core/parallel.hpp>

#include "color/texels.hpp"
#include "core/stream.hpp"
#include "geometry/half_edges.hpp"
#include "geometry/triangle_tree.hpp"
#include "geometry/vertex_walk.hpp"

namespace vrecon {
namespace {

/// The detail counts fully from this weight on: that of one photo which sees the surface 33 degrees from its normal.
constexpr float kConfidentWeight = 0.7f;

/// Vertices are averaged within a radius whose square is this many times the area per vertex. Raising it blurs them.
constexpr float kRadius2InVertexAreas = 1.6f;

/// Returns a mesh whose vertices lie about as densely as those that a camera's depth gives.
Mesh divide_finely(const Mesh& mesh, const Texture& texture) {
  constexpr float kLongestEdgeM = 0.012f, kMostSizeM = 12;
  validate(mesh, texture);
  if (const float size_m = bounds(mesh).sizes().maxCoeff(); size_m > kMostSizeM)
    throw Error("the mesh is {:g} across; expected at most {:g}, in metres", size_m, kMostSizeM);
  Mesh fine = split_long_edges(mesh, kLongestEdgeM);
  if (!(area_m2(fine) > 0)) throw Error("the mesh has no area; expected at least one triangle");
  return fine;
}

}  // namespace

/// The colours of a mesh as it was given, at its nearest point.
class Painter::SurfaceColors {
 public:
  SurfaceColors(Mesh mesh, Texture texture) : mesh_(std::move(mesh)), texture_(std::move(texture)), tree_(mesh_) {}

  bool has_texture() const { return !texture_.empty(); }

  /// The surface must be within `reach_m`, which saves time.
  [[gnu::noinline]] Vec3 at(const Vec3& point_m, float reach_m) const {
    constexpr float kRoundingM = 1e-3f;
    TriangleTree::Closest closest = tree_.closest(point_m, reach_m + kRoundingM);
    if (closest.face < 0) closest = tree_.closest(point_m);
    const Vec3i& face = mesh_.faces[closest.face];
    const Vec3 barycentric = barycentric_of(mesh_, face, closest.point_m);
    Vec3 color = Vec3::Zero();
    Vec2 uv = Vec2::Zero();
    for (int k = 0; k < 3; ++k) {
      if (texture_.empty()) color += barycentric[k] * to_vec(mesh_.colors[face[k]]);
      if (!texture_.empty()) uv += barycentric[k] * texture_.uvs[texture_.faces[closest.face][k]];
    }
    return texture_.empty() ? color : look_up(uv);
  }

 private:
  /// Interpolates the texture, which repeats beyond its edges as in glTF.
  Vec3 look_up(const Vec2& uv) const {
    const Image<Rgb>& image = texture_.image;
    const Eigen::Array2f size(float(image.width), float(image.height));
    const auto is_within = uv.array() >= 0 && uv.array() <= 1;
    const Eigen::Array2f at_px = is_within.select(uv.array(), uv.array() - uv.array().floor()) * size - 0.5f;
    const Eigen::Array2f first = at_px.floor(), share = at_px - first;
    Vec3 color = Vec3::Zero();
    for (int corner = 0; corner < 4; ++corner) {
      const int right = corner % 2, down = corner / 2;
      color += (right == 1 ? share.x() : 1 - share.x()) * (down == 1 ? share.y() : 1 - share.y()) *
               to_vec(image(std::clamp(int(first.x()) + right, 0, image.width - 1),
                            std::clamp(int(first.y()) + down, 0, image.height - 1)));
    }
    return color;
  }

  Mesh mesh_;
  Texture texture_;
  TriangleTree tree_;
};

Painter::Painter(Mesh mesh, const PhotoColors& colors, const Rig& rig,
                 std::shared_ptr<const std::vector<Image<Rgb>>> photos)
    : mesh_(std::move(mesh)),
      adjacency_(mesh_),
      radius2_(kRadius2InVertexAreas * float(area_m2(mesh_)) / float(mesh_.vertices.size())),
      sums_per_vertex_(1 + colors.cameras.size()),
      vertex_sums_(mesh_.vertices.size() * sums_per_vertex_),
      images_(std::move(photos)) {
  if (!images_ && !colors.cameras.empty()) throw Error("there are no photos; expected those that the colours are from");
  const std::size_t count = mesh_.vertices.size();
  mesh_.colors.resize(count, kUnpaintedGrey);
  mesh_.confidence.resize(count, 1);
  std::vector<Fetch<ColorSample>> fetches;
  for (const Buffer<ColorSample>& samples : colors.samples) {
    if (std::cmp_not_equal(samples.size(), count))
      throw Error("the colours are of {} vertices; expected those of this mesh, which has {}", samples.size(), count);
    fetches.emplace_back(samples);
  }
  const std::vector<Vec3> gains = colors.gains.download();
  std::vector<std::span<const ColorSample>> samples;
  for (std::size_t p = 0; p < colors.cameras.size(); ++p) {
    const int camera = colors.cameras[p];
    photos_.push_back(
        {rig.cameras.at(camera).color_viewpoint(), &images_->at(camera), std::vector<Vec3>(count), gains[p]});
    samples.push_back(fetches[p].values());
  }
  parallel_for(std::int64_t(count), [&](std::int64_t v) {
    vertex_sums_[v * sums_per_vertex_] = to_vec(mesh_.colors[v]).homogeneous();
    for (std::size_t p = 0; p < samples.size(); ++p) {
      const ColorSample& sample = samples[p][v];
      vertex_sums_[v * sums_per_vertex_ + 1 + p] = sample.weight * sample.sharp.homogeneous();
      photos_[p].shifts_m[v] = photos_[p].viewpoint.rotation.topRows<2>().transpose() * sample.shift_m;
    }
  });
}

Painter::Painter(const Mesh& mesh, const Texture& texture) : Painter(divide_finely(mesh, texture), {}, {}, nullptr) {
  if (texture.empty() && mesh.colors.empty()) return;
  own_colors_ = std::make_shared<const SurfaceColors>(mesh, texture);
  parallel_for(std::ssize(mesh_.vertices), [&](std::int64_t v) {
    mesh_.colors[v] = to_rgb(own_colors_->at(mesh_.vertices[v], 0));
    vertex_sums_[v] = to_vec(mesh_.colors[v]).homogeneous();
  });
}

float Painter::seen_weight(int v) const {
  float sum = own_colors_ ? 1 : 0;
  for (std::size_t p = 0; p < photos_.size(); ++p) sum += vertex_sums_[v * sums_per_vertex_ + 1 + p].w();
  return sum;
}

void Painter::gather(int v, const Vec3& point_m, Neighbourhood& around) const {
  v = walk_toward(mesh_, adjacency_, v, point_m);

  // The colours, and each photo's samples, are averaged over the nearest vertex and its neighbours.
  constexpr std::size_t kMostVertices = 16;
  struct Neighbour {
    float weight;
    const Vec4* sums;
  };
  std::array<Neighbour, kMostVertices> neighbours;
  std::size_t count = 0;
  const float per_radius2 = 1 / (radius2_ + (mesh_.vertices[v] - point_m).squaredNorm());
  const auto add = [&](int n) {
    const float nearness = clamp(1 - (mesh_.vertices[n] - point_m).squaredNorm() * per_radius2, 0, 1);
    if (count < kMostVertices) neighbours[count++] = {nearness * square(nearness), &vertex_sums_[n * sums_per_vertex_]};
  };
  add(v);
  for (const int n : adjacency_.of(v)) add(n);

  around.point_m = point_m;
  around.vertex = v;
  for (std::size_t index = 0; index < sums_per_vertex_; ++index) {
    Vec4 sum = Vec4::Zero();
    for (const auto& [weight, sums] : std::span(neighbours).first(count)) sum += weight * sums[index];
    around.sums[index] = sum;
  }
}

// Runs for every texel, and is quicker with the reads of the photos inlined.
[[gnu::flatten]] Painter::Paint Painter::paint(const Neighbourhood& around, const Vec3& point_m) const {
  const Vec4& base = around.sums[0];
  if (own_colors_) {
    // Only a texture has detail between the vertices, which is worth a search for the nearest point.
    if (!own_colors_->has_texture()) return {base.head<3>() / base.w(), 1};
    return {own_colors_->at(point_m, (point_m - mesh_.vertices[around.vertex]).norm()), 1};
  }
  Vec3 detail = Vec3::Zero();
  float detail_weight = 1e-9f;
  for (std::size_t p = 0; p < photos_.size(); ++p) {
    const Vec4& sampled = around.sums[1 + p];
    if (sampled.w() == 0) continue;
    const Photo& photo = photos_[p];
    const Vec3 at = photo.viewpoint.project(point_m - photo.shifts_m[around.vertex]);
    if (at.z() == 0) continue;
    detail += sampled.w() * photo.gain.cwiseProduct(bilinear(photo.image->view(), at.x(), at.y())) - sampled.head<3>();
    detail_weight += sampled.w();
  }
  const float confidence = clamp(detail_weight / (kConfidentWeight * base.w()), 0, 1);
  return {base.head<3>() * (1 / base.w()) + detail * (confidence / detail_weight), confidence};
}

}  // namespace vrecon

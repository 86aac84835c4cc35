#include "color/texels.hpp"

#include "color/chart_packing.hpp"

namespace vrecon {
namespace {

/// The point of a chart that is nearest to a texel's centre. A texel beyond the gutter has no face.
struct NearestPoint {
  float distance2 = square(kGutterPx - 0.1f);  ///< Squared, in texels.
  int face = -1;
  Vec3 barycentric = Vec3::Zero();
};

/// Locates a point that is inside a triangle. The result has no face if the point is outside.
NearestPoint inside_triangle(const std::array<Vec2, 3>& corners, int face, const Vec2& point) {
  const Vec2 a = corners[0] - point, b = corners[1] - point, c = corners[2] - point;
  const float first = cross(b, c), second = cross(c, a), third = cross(a, b), sum = first + second + third;
  if (std::min({first, second, third}) < 0 || sum == 0) return {};
  return {.distance2 = 0, .face = face, .barycentric = Vec3(first, second, third) * (1 / sum)};
}

NearestPoint nearest_on_sides(const std::array<Vec2, 3>& corners, int face, const Vec2& point) {
  NearestPoint nearest;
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

Chart faces_on_outline(const Chart& chart, const Texture& texture) {
  // Around a uv inside the chart, the sides that leave and those that arrive have the same other ends, so the sums of
  // those ends cancel.
  int first_uv = std::numeric_limits<int>::max(), last_uv = 0;
  for (const int face : chart) {
    first_uv = std::min(first_uv, texture.faces[face].minCoeff());
    last_uv = std::max(last_uv, texture.faces[face].maxCoeff());
  }
  std::vector<std::int64_t> imbalance(last_uv + 1 - first_uv);
  for (const int face : chart) {
    const Vec3i& corners = texture.faces[face];
    for (int i = 0; i < 3; ++i) imbalance[corners[i] - first_uv] += corners[(i + 1) % 3] - corners[(i + 2) % 3];
  }
  Chart outline;
  std::ranges::copy_if(chart, std::back_inserter(outline), [&](int face) {
    return std::ranges::any_of(texture.faces[face], [&](int uv) { return imbalance[uv - first_uv] != 0; });
  });
  return outline;
}

/// Finds the nearest point of a chart for each texel of its box that lies on it or in its gutter.
Image<NearestPoint> rasterize(const Chart& chart, const Eigen::AlignedBox2i& box_px, const Texture& texture) {
  Image<NearestPoint> texels(box_px.sizes().x() + 1, box_px.sizes().y() + 1);
  const auto draw_faces = [&](const Chart& faces, int margin_px, const auto& locate) {
    for (const int face : faces) {
      std::array<Vec2, 3> corners;
      Eigen::AlignedBox2f box;
      for (int i = 0; i < 3; ++i) {
        corners[i] = float(texture.image.width) * texture.uvs[texture.faces[face][i]] - box_px.min().cast<float>();
        box.extend(corners[i]);
      }
      for (int y = int(box.min().y()) - margin_px; y <= int(box.max().y()) + margin_px; ++y) {
        for (int x = int(box.min().x()) - margin_px; x <= int(box.max().x()) + margin_px; ++x) {
          if (!texels.contains(x, y) || texels(x, y).distance2 == 0) continue;
          const NearestPoint found = locate(corners, face, {float(x) + 0.5f, float(y) + 0.5f});
          if (found.distance2 < texels(x, y).distance2) texels(x, y) = found;
        }
      }
    }
  };
  // The insides go first, so that the costly distances are needed only around the chart's outline.
  draw_faces(chart, 0, inside_triangle);
  draw_faces(faces_on_outline(chart, texture), kGutterPx, nearest_on_sides);
  return texels;
}

}  // namespace

std::vector<Texel> list_texels(const Chart& chart, const Texture& texture) {
  const Eigen::AlignedBox2i box_px = box_of(chart, texture);
  const Image<NearestPoint> nearest = rasterize(chart, box_px, texture);
  std::vector<Texel> texels;
  texels.reserve(std::ranges::count_if(nearest.pixels, [](const NearestPoint& point) { return point.face >= 0; }));
  for (int y = 0; y < nearest.height; ++y) {
    for (int x = 0; x < nearest.width; ++x) {
      const int pixel = (box_px.min().y() + y) * texture.image.width + box_px.min().x() + x;
      if (nearest(x, y).face >= 0) texels.push_back({pixel, nearest(x, y).face, nearest(x, y).barycentric});
    }
  }
  return texels;
}

void fill_gaps(Image<std::uint8_t> painted, Image<Rgb>& image) {
  constexpr std::uint8_t kFlooded = 255;
  std::vector<Eigen::Vector2i> queue;
  queue.reserve(std::ranges::count(painted.pixels, 0));
  const auto spread_from = [&](int x, int y) {
    for (const auto& [u, v] : {std::pair{x - 1, y}, {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
      if (!image.contains(u, v) || painted(u, v) != 0) continue;
      painted(u, v) = kFlooded;
      image(u, v) = image(x, y);
      queue.emplace_back(u, v);
    }
  };
  // The flood starts from the painted pixels that lie beside a gap. Nearly all runs have none, which a few vector
  // instructions show.
  constexpr int kRunPx = 32;
  const auto is_amid_paint = [&](int x, int y) {
    if (x == 0 || x + kRunPx >= image.width || y == 0 || y + 1 == image.height) return false;
    const std::uint8_t* run = &painted(x, y);
    std::uint8_t least = kFlooded;
    for (int i = 0; i < kRunPx; ++i)
      least = std::min({least, run[i - 1], run[i + 1], run[i - image.width], run[i + image.width]});
    return least != 0;
  };
  for (int y = 0; y < image.height; ++y) {
    for (int first = 0; first < image.width; first += kRunPx) {
      if (is_amid_paint(first, y)) continue;
      for (int x = first; x < std::min(first + kRunPx, image.width); ++x) {
        if (painted(x, y) != 0 && painted(x, y) != kFlooded) spread_from(x, y);
      }
    }
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the queue grows meanwhile.
  for (std::size_t next = 0; next < queue.size(); ++next) spread_from(queue[next].x(), queue[next].y());
}

}  // namespace vrecon

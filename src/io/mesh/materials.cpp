#include "io/mesh/materials.hpp"

#include <algorithm>
#include <map>

#include "io/image/reduced_photo.hpp"

namespace vrecon {
namespace {

using Vec2i = Eigen::Vector2i;

/// The part of the atlas that shows one material.
struct Tile {
  Image<Rgb> image;
  std::array<Wrap, 2> wrap{};
  Vec2 repeats = Vec2::Ones();                                ///< How often the faces span the image.
  Vec2i size_px = Vec2i::Zero();                              ///< Of one repeat, in the atlas.
  Vec2i outer_px = Vec2i::Zero(), corner_px = Vec2i::Zero();  ///< Of all repeats, with the gutter.
};

/// Files name their images in the way of the computer that wrote them, or as URIs, and are often moved together.
Image<Rgb> read_image_of(const Material& material, const Path& mesh_file) {
  if (!material.embedded.empty()) return decode_color(material.embedded, "an embedded image");
  std::string name = material.image;
  std::ranges::replace(name, '\\', '/');
  std::string spaced = name;
  for (std::size_t at = 0; (at = spaced.find("%20", at)) != std::string::npos;) spaced.replace(at, 3, " ");
  const Path folder = mesh_file.parent_path();
  for (const Path& file : {folder / name, folder / spaced, folder / Path(spaced).filename()}) {
    if (std::error_code unusable; is_regular_file(file, unusable)) return read_color(file);
  }
  throw Error("{} is not there", (folder / name).string());
}

/// Moves a face by whole periods to the image's first repeat, and turns its v axis downward.
void normalise(FaceMapping& face, Tile& tile) {
  constexpr float kRounding = 1e-3f;  // A face that juts out by no more than this is cut back.
  constexpr float kMostRepeats = 64;
  for (Vec2& uv : face.uvs) uv.y() = 1 - uv.y();
  for (int axis = 0; axis < 2; ++axis) {
    const float low = std::min({face.uvs[0][axis], face.uvs[1][axis], face.uvs[2][axis]});
    const float high = std::max({face.uvs[0][axis], face.uvs[1][axis], face.uvs[2][axis]});
    const bool stays = tile.wrap[axis] == Wrap::kClamp || (low >= -kRounding && high <= 1 + kRounding);
    const float period = tile.wrap[axis] == Wrap::kMirror ? 2 : 1;
    const float shift = stays ? 0 : period * std::floor((low + kRounding) / period);
    for (Vec2& uv : face.uvs) {
      uv[axis] = clamp(uv[axis] - shift, 0, stays ? 1 : kMostRepeats);
      tile.repeats[axis] = std::max(tile.repeats[axis], uv[axis]);
    }
  }
}

/// Lays the tiles on shelves, the tallest first, and returns the size of the atlas.
Vec2i place_tiles(std::map<int, Tile>& tiles, float scale, int gutter_px) {
  std::vector<Tile*> order;
  double area_px2 = 0;
  for (auto& [material, tile] : tiles) {
    tile.size_px = (scale * Vec2(tile.image.width, tile.image.height)).cast<int>().cwiseMax(1);
    tile.outer_px = (tile.repeats.array() * tile.size_px.array().cast<float>()).ceil().cast<int>() + 2 * gutter_px;
    area_px2 += tile.outer_px.cast<double>().prod();
    order.push_back(&tile);
  }
  std::ranges::stable_sort(order, std::greater(), [](const Tile* tile) { return tile->outer_px.y(); });
  Vec2i atlas_px = Vec2i::Zero(), at = Vec2i::Zero();
  for (Tile* tile : order) {
    if (at.x() + tile->outer_px.x() > std::max<double>(std::sqrt(area_px2), atlas_px.x())) at = {0, atlas_px.y()};
    tile->corner_px = at;
    atlas_px = atlas_px.cwiseMax(at + tile->outer_px);
    at.x() += tile->outer_px.x();
  }
  return atlas_px;
}

int wrapped(int i, int size, Wrap wrap) {
  if (wrap == Wrap::kClamp) return std::clamp(i, 0, size - 1);
  const int period = wrap == Wrap::kMirror ? 2 * size : size, phase = (i % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

void draw_tile(const Tile& tile, int gutter_px, Image<Rgb>& atlas) {
  const Image<Rgb> image = resized(tile.image, tile.size_px.x(), tile.size_px.y());
  std::vector<int> columns(tile.outer_px.x());
  for (int x = 0; x < std::ssize(columns); ++x) columns[x] = wrapped(x - gutter_px, image.width, tile.wrap[0]);
  for (int y = 0; y < tile.outer_px.y(); ++y) {
    const Rgb* row = &image(0, wrapped(y - gutter_px, image.height, tile.wrap[1]));
    std::ranges::transform(columns, &atlas(tile.corner_px.x(), tile.corner_px.y() + y), [&](int x) { return row[x]; });
  }
}

/// Returns no texture if there are too many tiles to fit at any scale.
Texture make_atlas(const Mesh& mesh, std::span<const FaceMapping> mappings, std::map<int, Tile>& tiles) {
  constexpr int kGutterPx = 4;  // Filtering must not reach from one tile into the next.
  constexpr float kShrinkStep = 0.85f;
  const int gutter_px = tiles.size() > 1 ? kGutterPx : 0;
  Vec2i atlas_px = place_tiles(tiles, 1, gutter_px);
  for (float scale = 1; atlas_px.maxCoeff() > kMostTexturePx; atlas_px = place_tiles(tiles, scale, gutter_px)) {
    scale *= kShrinkStep;
    if (scale * kMaxImageSide < 1) return {};
  }
  Texture texture{.image = {atlas_px.x(), atlas_px.y()}};
  for (const auto& [material, tile] : tiles) draw_tile(tile, gutter_px, texture.image);

  std::map<std::tuple<int, float, float>, int> numbers;
  for (std::size_t f = 0; f < mappings.size(); ++f) {
    const Tile& tile = tiles.at(mappings[f].material);
    const Eigen::Array2f origin = (tile.corner_px.array() + gutter_px).cast<float>() / atlas_px.array().cast<float>();
    const Eigen::Array2f size = tile.size_px.array().cast<float>() / atlas_px.array().cast<float>();
    Vec3i& face = texture.faces.emplace_back();
    for (int k = 0; k < 3; ++k) {
      const Vec2 uv = (origin + size * mappings[f].uvs[k].array()).min(1);
      const auto [known, is_new] = numbers.try_emplace({mesh.faces[f][k], uv.x(), uv.y()}, int(numbers.size()));
      if (is_new) texture.uvs.push_back(uv);
      face[k] = known->second;
    }
  }
  return texture;
}

}  // namespace

TexturedMesh with_texture(Mesh mesh, std::vector<FaceMapping> mappings, std::span<const Material> materials,
                          const Path& path) {
  TexturedMesh result{std::move(mesh)};
  const auto warn = [&](std::string_view reason) { result.warnings.push_back(missing_texture_warning(path, reason)); };
  std::map<int, Tile> tiles;
  for (const FaceMapping& face : mappings) tiles.try_emplace(face.material);
  // Many large images are shrunk as they are read, so that together they take no more memory than four atlases.
  const auto images = std::ranges::count_if(materials, [](const Material& one) { return !one.image.empty(); });
  const float most_pixels = square(2 * kMostTexturePx) / float(std::max<std::ptrdiff_t>(images, 1));
  bool has_image = false;
  for (auto& [index, tile] : tiles) {
    const Material material = index < 0 ? Material() : materials[index];
    tile = {.image = {1, 1, material.color}, .wrap = {Wrap::kClamp, Wrap::kClamp}};
    if (material.image.empty()) continue;
    try {
      Image<Rgb> image = read_image_of(material, path);
      if (const float scale = std::sqrt(most_pixels / float(image.pixels.size())); scale < 1)
        image = resized(image, 1 + int(scale * float(image.width)), 1 + int(scale * float(image.height)));
      tile = {.image = std::move(image), .wrap = material.wrap};
      has_image = true;
    } catch (const Error& error) {
      warn(error.what());
    }
  }
  if (!has_image) return result;
  for (FaceMapping& face : mappings) normalise(face, tiles.at(face.material));
  result.texture = make_atlas(result, mappings, tiles);
  if (result.texture.empty()) warn(fmt::format("its {} materials do not fit into one", tiles.size()));
  return result;
}

}  // namespace vrecon

#include <vrecon/geometry/simplify.hpp>

#include "color/atlas.hpp"
#include "geometry/triangle_tree.hpp"
#include "io/take/muxer.hpp"
#include "pipeline/take/segment_coder.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

/// Returns the doll with few faces and an atlas, whose image is of one colour.
std::pair<Mesh, Texture> textured_doll(const Rgb& color) {
  Mesh mesh = simplify(mesh_of(doll(), 0.01f), 800).mesh;
  mesh.colors.clear();
  for (const Vec3& p : mesh.vertices) mesh.confidence.push_back(p.z() > 0 ? 1 : 0);
  Texture texture;
  unwrap(mesh, 256, texture);
  texture.image = {256, 256, color};
  return {mesh, texture};
}

Mesh shifted(Mesh mesh, const Vec3& by_m) {
  for (Vec3& p : mesh.vertices) p += by_m;
  return mesh;
}

/// Returns the largest distance from a vertex of `mesh` to `other`.
float largest_gap_m(const Mesh& mesh, const Mesh& other) {
  const TriangleTree tree(other);
  float largest = 0;
  for (const Vec3& p : mesh.vertices) largest = std::max(largest, tree.closest(p).distance_m);
  return largest;
}

/// Writes the frames 7 to 12, of which 10 is empty. The doll moves 1 cm a frame, and grows redder.
void write_doll_take(const Path& file) {
  auto [mesh, texture] = textured_doll({});
  std::vector<CodedSegment> segments;
  for (const auto& [first, end] : {std::pair{7, 10}, {11, 13}}) {
    SegmentCoder coder(first, mesh, texture, 30);
    for (int number = first; number < end; ++number) {
      texture.image = {256, 256, Rgb{std::uint8_t(20 * number), 90, 30}};
      coder.add(shifted(mesh, {0.01f * float(number), 0, 0}), texture);
    }
    segments.push_back(coder.finish());
  }
  const auto each = [&](const auto& visit) { std::ranges::for_each(segments, visit); };
  write_take(file, {.first_frame = 7, .frame_count = 6, .texture_px = 256}, each, {});
}

}  // namespace

TEST_CASE("A coded mesh comes back closed, with its colours, and within half a step of each frame") {
  const Mesh mesh = mesh_of(doll(), 0.01f);
  MeshEncoder encoder(mesh, {}, 0.0004f);
  MeshDecoder decoder;
  for (const Vec3& by_m : {Vec3(0, 0, 0), Vec3(0.0123f, -0.02f, 0), Vec3(-30, 20, 10)}) {
    const Mesh moved = shifted(mesh, by_m);
    decoder.decode(encoder.encode(moved));
    const Mesh decoded = decoder.mesh();
    CHECK(decoded.faces.size() == mesh.faces.size());
    CHECK(count_open_edges(decoded) == 0);
    CHECK(largest_gap_m(decoded, moved) < 0.00036f);
    float worst = 0;
    for (std::size_t v = 0; v < decoded.vertices.size(); ++v)
      worst = std::max(worst, (to_vec(decoded.colors[v]) - paint_at(decoded.vertices[v] - by_m)).norm());
    CHECK(worst < 1.2f);
  }
}

TEST_CASE("Each corner of a coded atlas stays with its vertex") {
  const auto [mesh, texture] = textured_doll({});
  MeshDecoder decoder;
  decoder.decode(MeshEncoder(mesh, texture, 0.0001f).encode(mesh));
  const auto corners_of = [](const Mesh& shape, const Texture& atlas) {
    std::vector<Eigen::Vector<float, 6>> corners;
    for (std::size_t f = 0; f < shape.faces.size(); ++f) {
      for (int k = 0; k < 3; ++k) {
        const int v = shape.faces[f][k];
        corners.emplace_back() << shape.vertices[v], atlas.uvs[atlas.faces[f][k]], shape.confidence[v];
      }
    }
    return corners;
  };
  const auto given = corners_of(mesh, texture), decoded = corners_of(decoder.mesh(), decoder.atlas());
  CHECK(decoded.size() == given.size());
  CHECK(std::ranges::all_of(decoded, [&](const auto& corner) {
    return std::ranges::any_of(given, [&](const auto& other) { return (corner - other).norm() < 2e-4f; });
  }));
}

TEST_CASE("A take file gives its frames in any order") {
  const TemporaryFolder folder;
  write_doll_take(folder.path / "take.mp4");
  TakeReader take(folder.path / "take.mp4");
  CHECK(take.keyframes() == std::vector<std::int64_t>{7, 10, 11});
  const Mesh mesh = textured_doll({}).first;
  for (const int number : {12, 7, 9, 8, 8, 11}) {
    const TakeFrame frame = take.read(number);
    CHECK(frame.is_keyframe == (number == 7 || number == 11));
    CHECK(largest_gap_m(frame.mesh, shifted(mesh, {0.01f * float(number), 0, 0})) < 0.0004f);
    CHECK((to_vec(frame.texture.image(100, 255)) - Vec3(20.0f * float(number), 90, 30)).norm() < 6);
  }
  CHECK(take.read(10).mesh.faces.empty());
  CHECK_THROWS_WITH(take.read(13), ContainsSubstring("expected 7 to 12"));
}

TEST_CASE("A take file with any byte changed, or cut off anywhere, is refused") {
  const TemporaryFolder folder;
  const Path file = folder.path / "take.mp4";
  write_doll_take(file);
  const std::string clean = read_file(file);
  Random random(3);
  for (int round = 0; round < 300; ++round) {
    // Half of the changes fall in the header, and the others in the first segment.
    const std::size_t at = random.below(round % 2 == 0 ? 1100 : 5000);
    std::string bytes = clean;
    bytes[at] = char(bytes[at] + 1 + random.below(255));
    write_file(file, round % 10 == 0 ? clean.substr(0, random.below(clean.size())) : bytes);
    CHECK_THROWS_AS(TakeReader(file).read(7), Error);
  }
}

TEST_CASE("A take file whose checksums are right is still held to the limits") {
  const TemporaryFolder folder;
  const Path file = folder.path / "take.mp4";
  write_doll_take(file);
  std::int64_t end = 0;
  const TakeHeader clean = TakeHeader::read(BinaryFile(file), end);
  const std::string segments = read_file(file).substr(end);
  const auto check = [&](const char* words, const auto& change) {
    TakeHeader header = clean;
    change(header);
    write_file(file, header.encode() + segments);
    CHECK_THROWS_WITH(TakeReader(file).read(9), ContainsSubstring(words));
  };
  check("multiple of 16", [](TakeHeader& h) { h.info.texture_px = 1 << 20; });
  check("could not decode", [](TakeHeader& h) { h.info.texture_px = 4096; });
  check("impossible", [](TakeHeader& h) { h.info.fps = 0; });
  check("expected 1 to", [](TakeHeader& h) { h.info.first_frame = std::numeric_limits<std::int64_t>::max(); });
  check("expected 1 to", [](TakeHeader& h) { h.segments.resize(5000, {.frames = 250}); });
  check("beyond the limits", [](TakeHeader& h) { h.segments[0].frames = 1U << 31U; });
  check("cut off", [](TakeHeader& h) { h.segments[0].bytes = 1U << 30U; });
}

}  // namespace vrecon::test

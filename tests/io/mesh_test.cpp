#include <vrecon/io/images.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "color/atlas.hpp"
#include "core/bytes.hpp"
#include "io/image/reduced_photo.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

constexpr Rgb kRed = {255, 0, 0}, kGreen = {0, 255, 0}, kBlue = {0, 0, 255}, kWhite = {255, 255, 255};

/// Red and green lie above blue and white.
Image<Rgb> quarters() {
  constexpr int kSide = 16;
  Image<Rgb> image(kSide, kSide);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x)
      image(x, y) = std::array{kRed, kGreen, kBlue, kWhite}[2 * (2 * y / kSide) + 2 * x / kSide];
  }
  return image;
}

/// Returns the texture's colour where a ray along z meets a flat mesh.
Rgb color_at(const TexturedMesh& mesh, float x, float y) {
  REQUIRE(mesh.texture.faces.size() == mesh.faces.size());
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    Eigen::Matrix3f corners;
    for (int k = 0; k < 3; ++k) corners.col(k) = mesh.vertices[mesh.faces[f][k]].head<2>().homogeneous();
    const Vec3 weights = corners.inverse() * Vec3(x, y, 1);
    if (weights.minCoeff() < 0) continue;
    Vec2 uv = Vec2::Zero();
    for (int k = 0; k < 3; ++k) uv += weights[k] * mesh.texture.uvs[mesh.texture.faces[f][k]];
    const Image<Rgb>& image = mesh.texture.image;
    return image(int(uv.x() * float(image.width)), int(uv.y() * float(image.height)));
  }
  return {};
}

/// Checks that the square from the origin to (1, 1) shows quarters() upright.
void check_quarters(const TexturedMesh& mesh) {
  CHECK(std::array{color_at(mesh, 0.2f, 0.7f), color_at(mesh, 0.8f, 0.7f), color_at(mesh, 0.2f, 0.3f),
                   color_at(mesh, 0.8f, 0.3f)} == std::array{kRed, kGreen, kBlue, kWhite});
}

TexturedMesh read_as(const Path& file, std::string_view bytes) {
  write_file(file, bytes);
  return read_mesh(file);
}

std::string ply_of(std::string_view format, std::string_view header, std::string_view body) {
  return fmt::format("ply\nformat {} 1.0\n{}end_header\n{}", format, header, body);
}

std::string ply_vertices(std::string_view count) {
  return fmt::format("element vertex {}\nproperty float x\nproperty float y\nproperty float z\n", count);
}

std::string ply_faces(std::string_view count) {
  return fmt::format("element face {}\nproperty list int int vertex_indices\n", count);
}

}  // namespace

TEST_CASE("A mesh comes back from its PLY file as it was, and a file that is cut off is refused") {
  const TemporaryFolder folder;
  const Path path = folder.path / "mesh.ply";
  Mesh mesh = mesh_of(doll(), 0.02f);
  mesh.confidence.assign(mesh.vertices.size(), 0.5f);
  write_ply(path, mesh);
  const Mesh back = read_mesh(path);
  CHECK((back.vertices == mesh.vertices && back.faces == mesh.faces && back.colors == mesh.colors));
  CHECK((back.confidence == mesh.confidence));
  const std::string bytes = read_file(path);
  for (const std::size_t size : {std::size_t{50}, bytes.size() / 4, bytes.size() * 3 / 4, bytes.size() - 13}) {
    write_file(path, std::string_view(bytes).substr(0, size));
    CHECK_THROWS_WITH(read_mesh(path), ContainsSubstring("mesh.ply"));
  }
}

TEST_CASE("A textured mesh comes back closed from each format, with its texture the right way up") {
  const TemporaryFolder folder;
  const Path path = folder.path / GENERATE("ball.ply", "ball.obj", "ball.glb");
  const Mesh mesh = mesh_of({ball(Vec3::Zero(), 0.1f)}, 0.02f);
  Texture texture;
  unwrap(mesh, 256, texture);
  texture.image = resized(quarters(), 256, 256);
  write_mesh(path, mesh, texture);

  const TexturedMesh back = read_mesh(path);
  CHECK((back.vertices.size() == mesh.vertices.size() && count_open_edges(back) == 0 && back.warnings.empty()));
  REQUIRE((back.texture.faces.size() == mesh.faces.size() && back.texture.uvs.size() == texture.uvs.size()));
  float largest_miss = 0;
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    for (int k = 0; k < 3; ++k) {
      const Vec2 miss = back.texture.uvs[back.texture.faces[f][k]] - texture.uvs[texture.faces[f][k]];
      largest_miss = std::max(largest_miss, miss.norm());
    }
  }
  CHECK(largest_miss < 1e-6f);
  REQUIRE((back.texture.image.width == 256 && back.texture.image.height == 256));
  CHECK((to_vec(back.texture.image(200, 50)) - to_vec(kGreen)).norm() < 5);
  const Mesh bare = read_mesh_without_texture(path);
  CHECK((bare.vertices == back.vertices && bare.faces == back.faces));
}

TEST_CASE("A missing or damaged image, or a missing file of materials, is a warning") {
  const TemporaryFolder folder;
  const auto [name, lost] =
      GENERATE(std::pair("a.ply", "a.jpg"), std::pair("a.obj", "a.jpg"), std::pair("a.obj", "a.mtl"));
  const Mesh triangle{.vertices = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, .faces = {{0, 1, 2}}};
  write_mesh(folder.path / name, triangle, {quarters(), {{0, 0}, {1, 0}, {0, 1}}, triangle.faces});
  std::filesystem::remove(folder.path / lost);
  if (GENERATE(false, true)) write_file(folder.path / "a.jpg", "\xFF\xD8 damaged");
  const TexturedMesh back = read_mesh(folder.path / name);
  CHECK((back.faces.size() == 1 && back.texture.empty()));
  REQUIRE(back.warnings.size() == 1);
  CHECK(back.warnings[0].code == WarningCode::kNoTexture);
  CHECK_THAT(back.warnings[0].text, ContainsSubstring(lost));
}

TEST_CASE("The materials of an OBJ go into one atlas, be they images, repeating images or plain colours") {
  const TemporaryFolder folder;
  write_image(folder.path / "four colours.png", quarters());
  write_image(folder.path / "maps/grey.png", Image<Rgb>(40, 8, {9, 9, 9}));
  write_file(folder.path / "a.mtl",
             "newmtl a\nmap_Kd C:\\work\\four colours.png\nnewmtl b\nmap_Kd maps\\grey.png\nnewmtl c\nKd 1 1 0\n");
  std::string obj = "mtllib a.mtl\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvt -3 5\nvt -1 5\nvt -1 6\nvt -3 6\n";
  for (int x = 0; x <= 4; ++x) obj += fmt::format("v {0} 0 0\nv {0} 1 0\n", x);
  obj += "usemtl a\nf 1/1 3/2 4/3 2/4\nf 3/5 5/6 6/7 4/8\nusemtl b\nf 5/1 7/2 8/3 6/4\nusemtl c\nf 7 9 10 8\n";
  const TexturedMesh mesh = read_as(folder.path / "a.obj", obj);
  CHECK((mesh.vertices.size() == 10 && mesh.warnings.empty()));
  check_quarters(mesh);
  for (const float x : {1.1f, 1.6f})
    CHECK((color_at(mesh, x, 0.8f) == kRed && color_at(mesh, x + 0.25f, 0.2f) == kWhite));
  CHECK(color_at(mesh, 2.5f, 0.4f) == Rgb{9, 9, 9});
  CHECK(color_at(mesh, 3.5f, 0.4f) == Rgb{255, 255, 0});
}

TEST_CASE("A glTF's image is found by its URI, and its sampler and its transform are obeyed") {
  const TemporaryFolder folder;
  write_image(folder.path / "four colours.png", quarters());
  write_file(folder.path / "a.bin", as_chars(std::array<float, 15>{0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 1, 2, 1, 0, -1}));
  const auto read = [&](int wrap, const char* transform) {
    return read_as(folder.path / "a.gltf", fmt::format(R"({{"asset": {{"version": "2.0"}}, "scene": 0,
        "scenes": [{{"nodes": [0]}}], "nodes": [{{"mesh": 0}}], "extensionsUsed": ["KHR_texture_transform"],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0, "TEXCOORD_0": 1}}, "material": 0}}]}}],
        "materials": [{{"pbrMetallicRoughness": {{"baseColorTexture": {{"index": 0,
                                                  "extensions": {{"KHR_texture_transform": {{{}}}}}}}}}}}],
        "textures": [{{"source": 0, "sampler": 0}}], "samplers": [{{"wrapS": {}}}],
        "images": [{{"uri": "four%20colours.png"}}], "buffers": [{{"uri": "a.bin", "byteLength": 60}}],
        "bufferViews": [{{"buffer": 0, "byteLength": 60}}],
        "accessors": [{{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}},
                      {{"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2"}}]}})",
                                                       transform, wrap));
  };
  constexpr int kRepeat = 10497, kMirror = 33648;
  check_quarters(read(kRepeat, ""));
  CHECK(color_at(read(kRepeat, ""), 1.2f, 0.2f) == kBlue);
  CHECK(color_at(read(kMirror, ""), 1.2f, 0.2f) == kWhite);
  const TexturedMesh moved = read(kRepeat, R"("offset": [0.5, 0], "scale": [0.25, 0.25])");
  CHECK((color_at(moved, 0.2f, 0.2f) == kGreen && color_at(moved, 1.2f, 0.6f) == kGreen));
}

TEST_CASE("A PLY's texture may be mapped by vertices, which are then shared, or by faces over several images") {
  const TemporaryFolder folder;
  write_image(folder.path / "four colours.png", quarters());
  write_image(folder.path / "grey.png", Image<Rgb>(4, 4, {9, 9, 9}));
  const std::string images = "comment TextureFile four colours.png\r\ncomment TextureFile grey.png\n";
  const TexturedMesh by_vertices =
      read_as(folder.path / "a.ply",
              ply_of("ascii", images + ply_vertices("6") + "property float s\nproperty float t\n" + ply_faces("2"),
                     "0 0 0 0 0\n1 0 0 1 0\n1 1 0 1 1\n0 0 0 0 0\n1 1 0 1 1\n0 1 0 0 1\n3 0 1 2\n3 3 4 5"));
  CHECK(by_vertices.vertices.size() == 4);
  check_quarters(by_vertices);

  const TexturedMesh by_faces =
      read_as(folder.path / "a.ply",
              ply_of("ascii",
                     images + ply_vertices("5") + ply_faces("2") +
                         "property list uchar float texcoord\nproperty int texnumber\n",
                     "0 0 0\n1 0 0\n1 1 0\n0 1 0\n2 0 0\n4 0 1 2 3 8 0 0 1 0 1 1 0 1 0\n3 1 4 2 6 0 0 1 0 0 1 1\n"));
  check_quarters(by_faces);
  CHECK(color_at(by_faces, 1.2f, 0.2f) == Rgb{9, 9, 9});
}

TEST_CASE("A PLY may have either byte order, any types, faces first, and elements that are not known") {
  const TemporaryFolder folder;
  const bool big_endian = GENERATE(false, true);
  std::string body;
  const auto put = [&](auto... values) {
    const auto put_one = [&](auto value) {
      body += as_chars(std::array{value});
      if (big_endian) std::reverse(body.end() - sizeof(value), body.end());
    };
    (put_one(values), ...);
  };
  put(short{3}, short{2}, short{0}, short{1}, char{2}, 1.0, 2.0);
  for (const int v : {0, 1, 2})
    put(0.25f * float(v), double(v), short(-v * v), 0.5f, std::uint16_t{65535}, 0.2f, char{7});
  const Mesh mesh = read_as(
      folder.path / "a.ply",
      ply_of(big_endian ? "binary_big_endian" : "binary_little_endian",
             "element face 1\nproperty list int16 uint16 vertex_index\nelement other 1\nproperty list uchar double a\n"
             "element vertex 3\nproperty float confidence\nproperty double x\nproperty short y\nproperty float32 z\n"
             "property ushort red\nproperty float green\nproperty uchar blue\n",
             body));
  CHECK((mesh.vertices == std::vector<Vec3>{{0, 0, 0.5f}, {1, -1, 0.5f}, {2, -4, 0.5f}}));
  CHECK((mesh.faces == std::vector<Vec3i>{{2, 0, 1}} && mesh.confidence == std::vector{0.0f, 0.25f, 0.5f}));
  CHECK(mesh.colors.at(2) == Rgb{255, 51, 7});
}

TEST_CASE("A confidence that is not from 0 to 1 is another program's, and is left out") {
  const TemporaryFolder folder;
  const std::string header =
      "element vertex 3\nproperty float x\nproperty float y\nproperty float z\nproperty float confidence\n"
      "element face 1\nproperty list uchar int vertex_indices\n";
  const Mesh mesh = read_as(folder.path / "a.ply", ply_of("ascii", header, "0 0 0 1\n1 0 0 12\n0 1 0 0\n3 0 1 2\n"));
  CHECK((mesh.faces.size() == 1 && mesh.confidence.empty()));
}

TEST_CASE("A PLY's concave polygons and strips become triangles that cover them once") {
  const TemporaryFolder folder;
  const std::string ell = "0 0 0\n2 0 0\n2 1 0\n1 1 0\n1 2 0\n0 2 0\n";
  std::string file = ply_of("ascii", ply_vertices("6") + "element tristrips 1\nproperty list int int vertex_indices\n",
                            ell + "9 1 2 0 3 -1 3 4 0 5\n");
  if (const int first = GENERATE(-1, 0, 1, 2, 3, 4, 5); first >= 0) {
    file = ply_of("ascii", ply_vertices("6") + ply_faces("1"), ell + "6");
    for (int i = 0; i < 6; ++i) file += fmt::format(" {}", (first + i) % 6);
  }
  const Mesh mesh = read_as(folder.path / "a.ply", file);
  CHECK((mesh.faces.size() == 4 && area_m2(mesh) == 3));
  for (const Vec3i& face : mesh.faces) CHECK(mesh.area_vector(face).z() >= 0);
}

TEST_CASE("A PLY whose counts or indices cannot be right is refused") {
  const TemporaryFolder folder;
  const auto check = [&](const char* vertices, const char* faces, const char* face, const char* reason) {
    const std::string file =
        ply_of("ascii", ply_vertices(vertices) + ply_faces(faces), std::string("0 0 0\n1 0 0\n0 1 0\n") + face);
    CHECK_THROWS_WITH(read_as(folder.path / "a.ply", file), ContainsSubstring("a.ply") && ContainsSubstring(reason));
  };
  for (const char* count : {"2000000000", "99999999999999999999", "-1", "nan"}) {
    check(count, "1", "3 0 1 2", "count");
    check("3", count, "3 0 1 2", "count");
  }
  check("3", "1", "2000000000 0 1 2", "length");
  for (const char* face : {"3 0 1 3", "3 0 -1 2", "3 0 1.5 2"}) check("3", "1", face, "index");
  check("3", "2", "3 0 1 2", "cut off");
  check("3", "0", "", "no triangles");
}

}  // namespace vrecon::test

#include <algorithm>
#include <map>
#include <vrecon/color/baking.hpp>
#include <vrecon/geometry/heads.hpp>

#include "color/atlas.hpp"
#include "color/blending.hpp"
#include "geometry/half_edges.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

/// Rods about as thick as the simplified edges are long, which cross and so form handles.
Mesh tangle(std::uint32_t seed) {
  Random random(seed);
  const auto place = [&] { return Vec3{random.uniform(0, 0.15f), random.uniform(0, 0.15f), random.uniform(0, 0.15f)}; };
  Shape shape(25);
  for (Capsule& rod : shape) rod = {place(), place(), random.uniform(0.004f, 0.012f)};
  return mesh_of(shape, 0.003f);
}

Vec3 head_m() { return {0, 0.52f, 0}; }

/// A trunk with a head and two legs, all of a grown person's size.
Shape figure() {
  return {ball(head_m(), 0.095f),
          {head_m(), Vec3::Zero(), 0.05f},
          {{0, 0.22f, 0}, {0, -0.1f, 0}, 0.16f},
          {{0.08f, -0.1f, 0}, {0.2f, -0.8f, 0}, 0.06f},
          {{-0.08f, -0.1f, 0}, {-0.2f, -0.8f, 0.2f}, 0.06f}};
}

}  // namespace

TEST_CASE("A simplified mesh keeps its shape and colours") {
  const Shape shape = {ball(Vec3::Zero(), 0.1f), ball({0.1f, 0.05f, 0}, 0.07f)};
  const Mesh mesh = simplify(mesh_of(shape), 3000).mesh;
  CHECK(mesh.faces.size() <= 3000);
  CHECK(mesh.faces.size() > 2900);
  CHECK(mean_error_m(shape, mesh.vertices) < 0.0004f);
  float worst = 0;
  for (std::size_t v = 0; v < mesh.vertices.size(); ++v)
    worst = std::max(worst, (to_vec(mesh.colors[v]) - paint_at(mesh.vertices[v])).cwiseAbs().maxCoeff());
  CHECK(worst < 8);
  CHECK(simplify(mesh, 5000).mesh.vertices == mesh.vertices);
}

TEST_CASE("However far thin parts are simplified, the mesh stays a closed manifold") {
  const Mesh full = tangle(GENERATE(1U, 2U, 3U));
  for (const int faces : {300, 1000, 4000}) {
    const Mesh mesh = simplify(full, faces).mesh;
    REQUIRE(count_open_edges(mesh) == 0);
    CHECK(has_single_fans(mesh));
    CHECK(std::ssize(mesh.faces) <= faces);
  }
}

TEST_CASE("No two faces share a texel, and none is mirrored or outside the texture") {
  constexpr int kSide = 512;
  const Mesh mesh = simplify(tangle(GENERATE(4U, 5U)), 5000).mesh;
  Texture texture;
  unwrap(mesh, kSide, texture);
  Image<int> claims(kSide, kSide);
  for (const Vec3i& face : texture.faces) {
    const Vec2 a = kSide * texture.uvs[face[0]], b = kSide * texture.uvs[face[1]], c = kSide * texture.uvs[face[2]];
    const Vec2 low = a.cwiseMin(b).cwiseMin(c), high = a.cwiseMax(b).cwiseMax(c);
    REQUIRE((cross(b - a, c - a) > -1e-3f && low.minCoeff() > 1 && high.maxCoeff() < kSide - 1));
    for (int y = int(low.y()); y <= int(high.y()); ++y) {
      for (int x = int(low.x()); x <= int(high.x()); ++x) {
        const Vec2 p(float(x) + 0.5f, float(y) + 0.5f);
        claims(x, y) += int(std::min({cross(b - a, p - a), cross(c - b, p - b), cross(a - c, p - c)}) > 0.05f);
      }
    }
  }
  CHECK(std::ranges::max(claims.pixels) == 1);
  CHECK(std::ranges::count(claims.pixels, 1) > kSide * kSide / 4);
}

TEST_CASE("A head is found however the body lies, and nothing else is") {
  const Pose pose(Eigen::Translation3f(3, -20, 1) * Random(GENERATE(1, 2, 3)).turn(2));
  Mesh mesh = mesh_of(figure(), 0.01f);
  for (Vec3& vertex : mesh.vertices) vertex = pose * vertex;
  const std::vector<Vec3> heads = find_heads(mesh);
  REQUIRE(heads.size() == 1);
  CHECK((heads[0] - pose * head_m()).norm() < 0.05f);
}

TEST_CASE("A head gets more faces and finer texels than the body, and the atlas is well filled") {
  const Mesh full = mesh_of(figure()), mesh = simplify(full, 8000, head_weights(full)).mesh;
  REQUIRE(count_open_edges(mesh) == 0);
  Texture texture;
  unwrap(mesh, 2048, texture, head_weights(mesh));

  // These sum the count of faces, their area, and their area in the texture.
  Vec3 head = Vec3::Zero(), body = Vec3::Zero();
  for (std::size_t f = 0; f < mesh.faces.size(); ++f) {
    const auto uv = [&](int k) { return texture.uvs[texture.faces[f][k]]; };
    Vec3& sums = (mesh.vertices[mesh.faces[f][0]] - head_m()).norm() < 0.1f ? head : body;
    sums += Vec3(1, mesh.area_vector(mesh.faces[f]).norm(), cross(uv(1) - uv(0), uv(2) - uv(0)) / 2);
  }
  CHECK(head[0] / head[1] > 3 * body[0] / body[1]);
  CHECK(head[2] / head[1] > 3 * body[2] / body[1]);
  CHECK(head[2] + body[2] > 0.65f);
}

TEST_CASE("Regions keep faces in proportion to their weights") {
  const Mesh full = mesh_of({ball({-0.3f, 0, 0}, 0.09f), ball(Vec3::Zero(), 0.09f), ball({0.3f, 0, 0}, 0.09f)}, 0.003f);
  const auto ball_of = [](const Mesh& mesh, const Vec3i& face) {
    return round_int(mesh.vertices[face[0]].x() / 0.3f + 1);
  };
  const auto faces_of_each = [&](std::span<const float> weights) {
    const Mesh mesh = simplify(full, 11000, weights).mesh;
    REQUIRE(count_open_edges(mesh) == 0);
    Vec3 counts = Vec3::Zero();
    for (const Vec3i& face : mesh.faces) ++counts[ball_of(mesh, face)];
    return counts;
  };
  std::vector<float> weights(full.faces.size());
  std::ranges::transform(full.faces, weights.begin(),
                         [&](const Vec3i& face) { return Vec3(2, 8, 1)[ball_of(full, face)]; });
  CHECK((faces_of_each(weights) - Vec3(2000, 8000, 1000)).norm() < 20);
  CHECK(faces_of_each({}).maxCoeff() < 1.25f * faces_of_each({}).minCoeff());
  weights[7] = 0;
  CHECK_THROWS_WITH(faces_of_each(weights), ContainsSubstring("face 7 has the weight 0"));
  CHECK_THROWS_WITH(faces_of_each(std::span(weights).first(3)), ContainsSubstring("there are 3 weights"));
}

TEST_CASE("Faces without area get a place in the texture") {
  Mesh mesh = {.vertices = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}}, .faces = {{0, 1, 2}, {2, 1, 0}}};
  if (GENERATE(false, true)) mesh.vertices.assign(3, Vec3::Ones());
  Texture texture;
  unwrap(mesh, 256, texture);
  for (const Vec2& uv : texture.uvs) CHECK((uv.minCoeff() > 0 && uv.maxCoeff() < 1));
}

TEST_CASE("Simplifying leaves no thin part inside out") {
  Random random(GENERATE(1, 2, 3, 4));
  Shape shape = {ball(Vec3::Zero(), 0.1f)};
  for (int rod = 0; rod < 12; ++rod) {
    const Vec3 foot_m(0.15f + 0.04f * float(rod), 0, 0);
    shape.push_back({foot_m, foot_m + Vec3(0, 0.3f, random.uniform(-0.2f, 0.2f)), random.uniform(0.004f, 0.008f)});
  }
  const Mesh mesh = mesh_of(shape);
  for (const int faces : {150, 400, 1000}) {
    const Mesh fewer = simplify(mesh, faces).mesh;
    DisjointSets parts = connected_parts(fewer);
    std::map<int, double> volumes;
    for (const Vec3i& face : fewer.faces) {
      const auto corner = [&](int k) { return fewer.vertices[face[k]].cast<double>(); };
      volumes[parts.find(face[0])] += corner(0).dot(corner(1).cross(corner(2)));
    }
    for (const auto& [part, volume] : volumes) CHECK(volume > 0);
  }
}

TEST_CASE("A texture shows stripes that are too fine for the vertices") {
  const auto stripes = [](const Vec3& p) -> Vec3 {
    return Vec3::Constant(128 + 80 * std::sin(2 * kPi * p.y() / 0.012f));
  };
  const Shape shape = {ball(Vec3::Zero(), 0.12f)};
  Mesh mesh = mesh_of(shape, 0.01f);
  Rig rig = ring(1);
  rig.cameras[0].color = Lens{.width = 600, .height = 600, .fx = 1500, .fy = 1500, .cx = 300, .cy = 300};
  const FrameSet frame = record(mesh, rig, 0, 0, stripes);
  const DeviceMesh held(mesh);
  const DeviceAdjacency adjacency(held);
  const auto photos = std::make_shared<const std::vector<Image<Rgb>>>(1, frame.views[0].color);
  const PhotoColors colors = gather_colors(held, adjacency, 0.01f, rig, prepare(frame, rig), *photos);
  mesh.colors = round_colors(colors.blend).download();

  const Simplified fewer = simplify(mesh, 1500);
  const Texture texture = bake_texture(fewer, Painter(mesh, colors, rig, photos), 1024);
  float textured = 0, plain = 0;
  for (std::size_t f = 0; f < texture.faces.size(); ++f) {
    Vec3 point_m = Vec3::Zero(), color = Vec3::Zero();
    Vec2 at = Vec2::Constant(-0.5f);
    for (int i = 0; i < 3; ++i) {
      point_m += fewer.mesh.vertices[fewer.mesh.faces[f][i]] / 3;
      color += to_vec(fewer.mesh.colors[fewer.mesh.faces[f][i]]) / 3;
      at += 1024 * texture.uvs[texture.faces[f][i]] / 3;
    }
    if (point_m.z() < 0.11f) continue;
    textured += (bilinear(texture.image.view(), at.x(), at.y()) - stripes(point_m)).norm();
    plain += (color - stripes(point_m)).norm();
  }
  CHECK(textured < 0.3f * plain);
}

}  // namespace vrecon::test

#include <catch2/catch_get_random_seed.hpp>
#include <vrecon/io/capture.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/io/rig_import.hpp>
#include <vrecon/io/still_sequence.hpp>

#include "codec/mesh_codec.hpp"
#include "color/atlas.hpp"
#include "geometry/corners.hpp"
#include "io/calibration/calibration_formats.hpp"
#include "io/image/claimed_size.hpp"
#include "io/mesh/usd_scene.hpp"
#include "io/photos/photo_poses.hpp"
#include "support/calibrations.hpp"
#include "support/recordings.hpp"
#include "support/scenes.hpp"

namespace vrecon::test {
namespace {

/// Only the first 4 kB change, since the rest of a recording is pixels.
std::string mutated(std::string bytes, Random& random) {
  const std::array<std::string, 14> words = {"-",
                                             "1e39",
                                             "1e308",
                                             "nan",
                                             "\"",
                                             "[",
                                             "{",
                                             "null",
                                             ",",
                                             "\n",
                                             "99999999999",
                                             "<a>",
                                             "\xFF\xFF\xFF\x7F",
                                             std::string(4, '\0')};
  for (int edits = 1 + random.below(3); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random.below(std::min<std::size_t>(bytes.size(), 4000));
    const std::string& word = random.pick(words);
    const int kind = random.below(9);
    if (kind < 3) bytes[at] = char(random.below(256));
    if (kind == 3 || kind == 4) bytes.replace(at, word.size(), word);
    if (kind == 5) bytes.insert(at, word);
    if (kind == 6) bytes.erase(at, random.below(12));
    if (kind == 7) bytes.insert(at, bytes.substr(random.below(bytes.size()), 30));
    if (kind == 8) bytes.resize(random.below(bytes.size()));
  }
  return bytes;
}

/// Each damaged file must be read, or refused with an Error. Returns how many were refused.
int attack(const Path& file, const std::string& clean, int rounds, Random& random, const std::function<void()>& read) {
  INFO(file.filename());
  write_file(file, clean);
  REQUIRE_NOTHROW(read());
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    write_file(file, mutated(clean, random));
    try {
      read();
    } catch (const Error&) {
      ++refused;
    }
  }
  write_file(file, clean);
  return refused;
}

std::string npy_bytes(std::string_view type, std::string_view shape, std::string_view values) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}\n", type, shape);
  return std::string("\x93NUMPY\1\0", 8) + char(header.size()) + '\0' + header + std::string(values);
}

void fuzz(int rounds, std::uint32_t seed) {
  const TemporaryFolder folder;
  Random random(seed);
  const auto check = [&](const char* name, const std::string& clean, const std::function<void(const Path&)>& read,
                         int share = 1) {
    const Path file = folder.path / name;
    CHECK(attack(file, clean, rounds / share, random, [&] { read(file); }) > 0);
  };
  const Camera camera = kinect("a", 1);
  const auto import_file = [](const Path& file) { rig_json(import_rig({&file, 1}, {"NFOV_UNBINNED", "720P"})); };
  for (const std::string_view text : {kKalibr, kOpenCvYaml, kOpenCvXml, kPanoptic, kCwipc, kOpen3d})
    check("calibration", std::string(text), import_file);
  check("kinect.json", kinect_calibration_json(camera), import_file);
  check("own.json", rig_json(to_partial({{camera}})), read_rig);

  const auto play = [](const Path& file) {
    const auto source = open_capture({&file, 1});
    sample_frames(*source, 2);
    while (source->next()) continue;
  };
  check("a.bag", bag_bytes("1", 4, 1000000), play);
  write_mkv(folder.path / "a.mkv", camera, {0, 1});
  check("a.mkv", read_file(folder.path / "a.mkv"), play, 10);

  check("depth.npy", npy_bytes("<u2", "(2, 3)", std::string(12, '@')),
        [&](const Path& file) { read_depth(file, camera); });

  const std::array<double, 17> llff_row = {0, 1, 0, 0, 6, 1, 0, 0, 0, 8, 0, 0, -1, 0, 7, 1, 2};
  write_file(folder.path / "llff/images/a.jpg", "");
  check("llff/poses_bounds.npy",
        npy_bytes("<f8", "(1, 17)", {reinterpret_cast<const char*>(llff_row.data()), sizeof(llff_row)}), read_llff);

  // This is the start of a JPEG, whose EXIF data holds only the orientation 6.
  check("a.jpg",
        std::string("\xFF\xD8\xFF\xE1\0\x1E"
                    "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0",
                    34),
        [](const Path& file) {
          if (claimed_orientation(read_file(file)) != 6) throw Error("the orientation is lost");
        });

  const auto read_model = [](const Path& file) { read_colmap(file.parent_path()); };
  write_colmap(folder.path / "model", {{"a b.jpg", camera.depth}, {"c.jpg", camera.color_lens()}});
  for (const char* name : {"model/cameras.txt", "model/images.txt"})
    check(name, read_file(folder.path / name), read_model);
  check(
      "transforms.json",
      R"({"w": 8, "h": 6, "fl_x": 7, "k1": 0.1, "frames": [{"file_path": "a", "transform_matrix": [[1,0,0,0],[0,1,0,0],[0,0,1,0]]}]})",
      read_transforms);

  // A take's checksums and deflating stop nearly all damage, so the meshes are damaged underneath both.
  const Mesh ball_mesh = mesh_of({ball(Vec3::Zero(), 0.03f)}, 0.01f);
  Texture atlas;
  unwrap(ball_mesh, 256, atlas);
  check("mesh", inflate_mesh(MeshEncoder(ball_mesh, atlas, 0.001f).encode(ball_mesh)), [](const Path& file) {
    MeshDecoder decoder;
    decoder.decode(deflate_mesh(read_file(file)));
    vertex_of_each_corner(decoder.mesh(), decoder.atlas());
    vertex_normals(decoder.mesh());
  });
  check("clip.usda", encode_usd_frame({}, 0, ball_mesh, {}, Vec3::UnitY())[0].bytes,
        [](const Path& file) { vertex_normals(read_usd_frame(file)); });

  const auto read_textured = [](const Path& file) {
    const TexturedMesh mesh = read_mesh(file);
    vertex_normals(mesh);
    vertex_of_each_corner(mesh, mesh.texture);
    for (const Vec2& uv : mesh.texture.uvs) REQUIRE((uv.minCoeff() >= 0 && uv.maxCoeff() <= 1));
  };
  const Mesh few_faces = mesh_of({ball(Vec3::Zero(), 0.03f)}, 0.03f);
  atlas = {};
  unwrap(few_faces, 256, atlas);
  atlas.image = {8, 8};
  write_mesh(folder.path / "own.ply", few_faces, atlas);
  check("own.ply", read_file(folder.path / "own.ply"), read_textured);
  check("text.ply",
        "ply\nformat ascii 1.0\ncomment TextureFile own.jpg\nelement vertex 5\nproperty float x\nproperty float y\n"
        "property float z\nproperty float s\nproperty float t\nelement face 2\nproperty list int int vertex_indices\n"
        "property int texnumber\nend_header\n0 0 0 0 0\n2 0 0 2 0\n2 2 0 2 2\n1 1 0 1 1\n0 2 0 0 2\n5 0 1 2 3 4 0\n3 2 "
        "1 0 -1\n",
        read_textured);

  const auto read_scene = [](const Path& file) { open_still_sequence(file.parent_path()); };
  write_file(folder.path / "tum/depth.txt", "# freiburg1\n1.0 depth/a.png\n");
  check("tum/groundtruth.txt", "0.99 0 0 0 0 0 0 1\n1.01 0 0 1 0 0 0 1\n", read_scene);
  check("tum/depth.txt", read_file(folder.path / "tum/depth.txt"), read_scene);
  write_image(folder.path / "scene/depth/0.png", Image<std::uint16_t>(640, 480));
  write_file(folder.path / "scene/camera.json", kOpen3d);
  check("scene/a.log", "0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", read_scene);
}

}  // namespace

TEST_CASE("Damaged files are read or refused, and nothing else") { fuzz(200, 1); }

// Run it by name, in a build with sanitizers; --rng-seed repeats a run.
TEST_CASE("Long fuzzing", "[.]") { fuzz(5000, Catch::getSeed()); }

}  // namespace vrecon::test

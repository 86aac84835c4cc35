#include "samples/sample.hpp"

#include <algorithm>
#include <vrecon/nn/tensor_file.hpp>

namespace vrecon {
namespace {

constexpr const char* kFormat = "vrecon-sample-1";
constexpr std::array kNeighbourSuffixes = {"_before", "_after"};

/// The columns of the array "cameras". The pose is a 4 x 4 matrix, stored by columns.
enum CameraColumn : std::uint8_t {
  kWidth,
  kHeight,
  kFx,
  kFy,
  kCx,
  kCy,
  kDepthUnit,
  kPose,
  kCameraColumns = kPose + 16
};

/// A row of the array "points" is x, y, z and the signed distance.
constexpr std::size_t kPointColumns = 4;

void check(const TensorFile& file, bool is_valid, const std::string& array) {
  if (!is_valid) throw Error("{}: the array \"{}\" is damaged", file.source(), array);
}

// A colour is stored as 0xRRGGBB.
std::int32_t packed(const Rgb& color) { return color[0] << 16 | color[1] << 8 | color[2]; }
Rgb unpacked(std::int32_t color) { return {std::uint8_t(color >> 16), std::uint8_t(color >> 8), std::uint8_t(color)}; }

/// Stores the pixels inside the masks, as lists of their indices, depths and colours. An array's name is what it holds,
/// then the frame's `suffix`, then the camera's number.
void set_frame(TensorFile& file, const FrameSet& frame, const std::string& suffix) {
  for (std::size_t c = 0; c < frame.views.size(); ++c) {
    const View& view = frame.views[c];
    std::vector<std::int32_t> pixels, colors;
    std::vector<std::uint16_t> depths;
    for (std::int32_t i = 0; i < std::ssize(view.mask.pixels); ++i) {
      if (view.mask.pixels[i] == 0) continue;
      pixels.push_back(i);
      depths.push_back(view.depth.pixels[i]);
      if (!view.color.empty()) colors.push_back(packed(view.color.pixels[i]));
    }
    const std::string name = suffix + std::to_string(c);
    file.set<std::int32_t>("pixels" + name, pixels);
    file.set<std::uint16_t>("depths" + name, depths);
    if (!view.color.empty()) file.set<std::int32_t>("colors" + name, colors);
  }
}

FrameSet get_frame(const TensorFile& file, const Rig& rig, const std::string& suffix) {
  FrameSet frame;
  for (const Camera& camera : rig.cameras) {
    const std::string name = suffix + std::to_string(frame.views.size());
    const int width = camera.depth.width, height = camera.depth.height;
    View& view = frame.views.emplace_back(View{.depth = {width, height}, .mask = {width, height}});
    const auto pixels = file.get<std::int32_t>("pixels" + name);
    const auto depths = file.get<std::uint16_t>("depths" + name);
    check(file, pixels.size() == depths.size(), "depths" + name);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
      if (pixels[i] < 0 || pixels[i] >= width * height) check(file, false, "pixels" + name);
      view.mask.pixels[pixels[i]] = 255;
      view.depth.pixels[pixels[i]] = depths[i];
    }
    if (!file.contains("colors" + name)) continue;
    const auto colors = file.get<std::int32_t>("colors" + name);
    check(file, pixels.size() == colors.size(), "colors" + name);
    view.color = {width, height};
    for (std::size_t i = 0; i < pixels.size(); ++i) view.color.pixels[pixels[i]] = unpacked(colors[i]);
  }
  return frame;
}

void set_surface(TensorFile& file, const Mesh& mesh) {
  std::vector<std::int32_t> colors(mesh.colors.size());
  std::ranges::transform(mesh.colors, colors.begin(), packed);
  file.set<float>("vertices", {mesh.vertices[0].data(), 3 * mesh.vertices.size()}, {std::ssize(mesh.vertices), 3});
  file.set<std::int32_t>("faces", {mesh.faces[0].data(), 3 * mesh.faces.size()}, {std::ssize(mesh.faces), 3});
  file.set<std::int32_t>("vertex_colors", colors);
}

Mesh get_surface(const TensorFile& file) {
  const auto vertices = file.get<float>("vertices");
  const auto faces = file.get<std::int32_t>("faces"), colors = file.get<std::int32_t>("vertex_colors");
  const auto is_vertex = [&](std::int32_t v) { return v >= 0 && v < std::ssize(colors); };
  check(file, vertices.size() == 3 * colors.size(), "vertices");
  check(file, faces.size() % 3 == 0 && std::ranges::all_of(faces, is_vertex), "faces");
  Mesh mesh;
  for (std::size_t i = 0; i < vertices.size(); i += 3) mesh.vertices.emplace_back(&vertices[i]);
  for (std::size_t i = 0; i < faces.size(); i += 3) mesh.faces.emplace_back(&faces[i]);
  std::ranges::transform(colors, std::back_inserter(mesh.colors), unpacked);
  return mesh;
}

void set_rig(TensorFile& file, const Rig& rig) {
  std::vector<float> rows;
  for (const Camera& camera : rig.cameras) {
    const Lens& lens = camera.depth;
    rows.insert(rows.end(),
                {float(lens.width), float(lens.height), lens.fx, lens.fy, lens.cx, lens.cy, camera.depth_unit_m});
    rows.insert(rows.end(), camera.world_from_depth.data(), camera.world_from_depth.data() + 16);
  }
  file.set<float>("cameras", rows, {std::ssize(rig.cameras), kCameraColumns});
}

Rig get_rig(const TensorFile& file) {
  const std::vector<float> rows = file.get<float>("cameras");
  Rig rig;
  for (std::size_t c = 0; c < rows.size() / kCameraColumns; ++c) {
    const float* row = &rows[c * kCameraColumns];
    rig.cameras.push_back({.name = fmt::format("cam{}", c),
                           .depth_unit_m = row[kDepthUnit],
                           .world_from_depth = Pose(Eigen::Matrix4f::Map(row + kPose)),
                           .depth = {.width = int(row[kWidth]),
                                     .height = int(row[kHeight]),
                                     .fx = row[kFx],
                                     .fy = row[kFy],
                                     .cx = row[kCx],
                                     .cy = row[kCy]}});
  }
  validate(rig);
  return rig;
}

void set_points(TensorFile& file, const Sample& sample) {
  std::vector<float> rows;
  for (std::size_t i = 0; i < sample.points_m.size(); ++i) {
    const Vec3& p = sample.points_m[i];
    rows.insert(rows.end(), {p.x(), p.y(), p.z(), sample.distances_m[i]});
  }
  file.set<float>("points", rows, {std::ssize(sample.points_m), kPointColumns});
}

void get_points(const TensorFile& file, Sample& sample) {
  const std::vector<float> rows = file.get<float>("points");
  const bool has_whole_pairs = rows.size() % (2 * kPointColumns) == 0;
  check(file, !rows.empty() && has_whole_pairs, "points");
  for (std::size_t i = 0; i < rows.size(); i += kPointColumns) {
    sample.points_m.emplace_back(rows[i], rows[i + 1], rows[i + 2]);
    sample.distances_m.push_back(rows[i + 3]);
  }
}

void set_lattice(TensorFile& file, const DistanceLattice& lattice) {
  file.set<float>("lattice_place",
                  std::array{lattice.origin_m.x(), lattice.origin_m.y(), lattice.origin_m.z(), lattice.spacing_m});
  file.set<std::int8_t>("lattice", lattice.values, {lattice.size.z(), lattice.size.y(), lattice.size.x()});
}

DistanceLattice get_lattice(const TensorFile& file) {
  const std::vector<float> place = file.get<float>("lattice_place");
  const std::vector<std::int64_t>& shape = file.shape("lattice");
  check(file, place.size() == 4 && shape.size() == 3, "lattice_place");
  DistanceLattice lattice{.origin_m = {place[0], place[1], place[2]},
                          .spacing_m = place[3],
                          .size = {int(shape[2]), int(shape[1]), int(shape[0])},
                          .values = file.get<std::int8_t>("lattice")};
  check(file, std::ssize(lattice.values) == lattice.size.cast<std::int64_t>().prod(), "lattice");
  return lattice;
}

}  // namespace

std::vector<Path> list_samples(const Path& folder, bool clips) {
  std::vector<Path> files = list_files(folder, {".safetensors"});
  std::erase_if(files, [&](const Path& file) { return file.filename().string().starts_with(kClipPrefix) != clips; });
  return files;
}

void write_sample(const Path& path, const Sample& sample) {
  TensorFile file;
  file.metadata["format"] = kFormat;
  set_frame(file, sample.frame, "");
  for (std::size_t n = 0; n < sample.neighbours.size(); ++n) {
    set_frame(file, sample.neighbours[n], kNeighbourSuffixes.at(n));
  }
  if (!sample.surface.faces.empty()) set_surface(file, sample.surface);
  set_rig(file, sample.rig);
  set_points(file, sample);
  set_lattice(file, sample.lattice);
  file.write(path);
}

Sample read_sample(const Path& path) {
  const TensorFile file = TensorFile::read(path);
  file.expect_format(kFormat);
  Sample sample;
  sample.rig = get_rig(file);
  sample.frame = get_frame(file, sample.rig, "");
  const bool is_clip = file.contains("vertices");
  if (is_clip) {
    for (const char* suffix : kNeighbourSuffixes) sample.neighbours.push_back(get_frame(file, sample.rig, suffix));
    sample.surface = get_surface(file);
  }
  get_points(file, sample);
  sample.lattice = get_lattice(file);
  return sample;
}

}  // namespace vrecon

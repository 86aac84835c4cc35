#include "samples/sample.hpp"

#include <algorithm>
#include <vrecon/nn/tensor_file.hpp>

namespace vrecon {
namespace {

constexpr const char* kFormat = "vrecon-sample-1";
constexpr std::array kNeighbours = {"_before", "_after"};
constexpr int kCameraValues = 23;  // Width, height, fx, fy, cx, cy, the depth unit, and the pose by columns.

void check(const TensorFile& file, bool sound, const std::string& array) {
  if (!sound) throw Error("{}: the array \"{}\" is damaged", file.source(), array);
}

std::int32_t packed(const Rgb& color) { return color[0] << 16 | color[1] << 8 | color[2]; }
Rgb unpacked(std::int32_t color) { return {std::uint8_t(color >> 16), std::uint8_t(color >> 8), std::uint8_t(color)}; }

/// The arrays of a frame are named by what they hold, a `suffix` for the frame, and the camera's number.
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
    View& view = frame.views.emplace_back(View{{width, height}, {width, height}, {}});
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

}  // namespace

std::vector<Path> list_samples(const Path& folder, bool clips) {
  std::vector<Path> files = list_files(folder, {".safetensors"});
  std::erase_if(files, [&](const Path& file) { return file.filename().string().starts_with(kClipPrefix) != clips; });
  return files;
}

void write_sample(const Path& path, const Sample& sample) {
  TensorFile file;
  file.metadata["format"] = kFormat;
  std::vector<float> cameras;
  for (const Camera& camera : sample.rig.cameras) {
    const Lens& lens = camera.depth;
    cameras.insert(cameras.end(),
                   {float(lens.width), float(lens.height), lens.fx, lens.fy, lens.cx, lens.cy, camera.depth_unit_m});
    cameras.insert(cameras.end(), camera.world_from_depth.data(), camera.world_from_depth.data() + 16);
  }
  set_frame(file, sample.frame, "");
  for (std::size_t n = 0; n < sample.neighbours.size(); ++n) set_frame(file, sample.neighbours[n], kNeighbours.at(n));
  if (!sample.surface.faces.empty()) set_surface(file, sample.surface);
  file.set<float>("cameras", cameras, {std::ssize(sample.rig.cameras), kCameraValues});

  std::vector<float> points;
  for (std::size_t i = 0; i < sample.points_m.size(); ++i) {
    const Vec3& p = sample.points_m[i];
    points.insert(points.end(), {p.x(), p.y(), p.z(), sample.distances_m[i]});
  }
  file.set<float>("points", points, {std::ssize(sample.points_m), 4});
  const DistanceLattice& lattice = sample.lattice;
  file.set<float>("lattice_place",
                  std::array{lattice.origin_m.x(), lattice.origin_m.y(), lattice.origin_m.z(), lattice.spacing_m});
  file.set<std::int8_t>("lattice", lattice.values, {lattice.size.z(), lattice.size.y(), lattice.size.x()});
  file.write(path);
}

Sample read_sample(const Path& path) {
  const TensorFile file = TensorFile::read(path);
  file.expect_format(kFormat);
  Sample sample;
  const std::vector<float> cameras = file.get<float>("cameras");
  for (std::size_t c = 0; c < cameras.size() / kCameraValues; ++c) {
    const float* v = &cameras[c * kCameraValues];
    sample.rig.cameras.push_back({.name = fmt::format("cam{}", c),
                                  .depth_unit_m = v[6],
                                  .world_from_depth = Pose(Eigen::Matrix4f::Map(v + 7)),
                                  .depth = {int(v[0]), int(v[1]), v[2], v[3], v[4], v[5]}});
  }
  validate(sample.rig);
  sample.frame = get_frame(file, sample.rig, "");
  if (file.contains("vertices")) {
    for (const char* suffix : kNeighbours) sample.neighbours.push_back(get_frame(file, sample.rig, suffix));
    sample.surface = get_surface(file);
  }

  const std::vector<float> points = file.get<float>("points");
  check(file, !points.empty() && points.size() % 8 == 0, "points");
  for (std::size_t i = 0; i < points.size(); i += 4) {
    sample.points_m.emplace_back(points[i], points[i + 1], points[i + 2]);
    sample.distances_m.push_back(points[i + 3]);
  }
  const std::vector<float> place = file.get<float>("lattice_place");
  const std::vector<std::int64_t>& shape = file.shape("lattice");
  check(file, place.size() == 4 && shape.size() == 3, "lattice_place");
  sample.lattice = {{place[0], place[1], place[2]},
                    place[3],
                    {int(shape[2]), int(shape[1]), int(shape[0])},
                    file.get<std::int8_t>("lattice")};
  check(file, std::ssize(sample.lattice.values) == sample.lattice.size.cast<std::int64_t>().prod(), "lattice");
  return sample;
}

}  // namespace vrecon

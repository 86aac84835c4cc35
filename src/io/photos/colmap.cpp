#include <algorithm>
#include <fstream>
#include <map>
#include <utility>
#include <vrecon/core/error.hpp>

#include "io/photos/photo_poses.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

constexpr std::size_t kMaxRecords = 100000;

/// In the order of COLMAP's ids. Those without a count of parameters are known by name only.
struct Model {
  std::string_view name;
  int parameters = 0;
  bool one_focal_length = false;
};
constexpr std::array<Model, 11> kModels = {{{"SIMPLE_PINHOLE", 3, true},
                                            {"PINHOLE", 4},
                                            {"SIMPLE_RADIAL", 4, true},
                                            {"RADIAL", 5, true},
                                            {"OPENCV", 8},
                                            {"OPENCV_FISHEYE"},
                                            {"FULL_OPENCV", 12},
                                            {"FOV"},
                                            {"SIMPLE_RADIAL_FISHEYE"},
                                            {"RADIAL_FISHEYE"},
                                            {"THIN_PRISM_FISHEYE"}}};

const Model& model_named(std::string_view name) {
  const auto* model = std::ranges::find(kModels, name, &Model::name);
  if (model == kModels.end() || model->parameters == 0) {
    throw Error(
        "the camera model is {:.40}; expected SIMPLE_PINHOLE, PINHOLE, SIMPLE_RADIAL, RADIAL, OPENCV or FULL_OPENCV "
        "(COLMAP's image_undistorter makes PINHOLE photos of any)",
        name);
  }
  return *model;
}

/// The values of a binary model, one after another.
class BinarySource {
 public:
  explicit BinarySource(const Path& path) : file_(path, std::ios::binary), size_(std::filesystem::file_size(path)) {}

  std::string place() const { return fmt::format("record {}", record_); }
  bool next_record() {
    if (record_ == 0) records_ = read<std::uint64_t>("the number of records");
    return record_++ < records_;
  }
  template <class T>
  T read(const char* what) {
    T value{};
    if (!file_.read(reinterpret_cast<char*>(&value), sizeof(value))) throw Error("it is cut off before {}", what);
    return value;
  }
  const Model& model() {
    const auto id = read<std::uint32_t>("the model");
    return model_named(id < kModels.size() ? std::string(kModels[id].name) : fmt::format("number {}", id));
  }
  void end_camera(const Model& /*model*/) {}
  std::string end_image() {
    std::string name;
    std::getline(file_, name, '\0');
    constexpr std::uint64_t kPointBytes = 24;
    const auto points = read<std::uint64_t>("the number of points");
    if (points > (size_ - std::uint64_t(file_.tellg())) / kPointBytes) throw Error("it is cut off among its points");
    file_.seekg(std::streamoff(points * kPointBytes), std::ios::cur);
    return name;
  }

 private:
  std::ifstream file_;
  std::uint64_t size_, records_ = 0, record_ = 0;
};

/// The values of a text model, one after another.
class TextSource {
 public:
  explicit TextSource(const Path& path) : lines_(path) {}

  std::string place() const { return fmt::format("line {}", lines_.line_number()); }
  bool next_record() {
    if (!lines_.next_line()) return false;
    // An image's second line lists its points in threes. It may be empty, and editors remove empty lines.
    const bool lists_points = std::exchange(after_image_, false) && lines_.count_numbers().value_or(1) % 3 == 0;
    return !lists_points || lines_.next_line();
  }
  template <class T>
  T read(const char* what) {
    const double value = lines_.number(what);
    if (std::is_integral_v<T> && !(value >= 0 && value < 4e9 && value == std::floor(value)))
      throw Error("{} is {:g}; expected a whole number", what, value);
    return static_cast<T>(value);
  }
  const Model& model() { return model_named(lines_.word()); }
  void end_camera(const Model& model) const {
    if (!lines_.rest().empty())
      throw Error("there are more parameters than the {} of {}", model.parameters, model.name);
  }
  std::string end_image() {
    after_image_ = true;
    return std::string(lines_.rest());
  }

 private:
  LineReader lines_;
  bool after_image_ = false;
};

template <class Source>
Lens read_lens(Source& source) {
  const Model& model = source.model();
  const auto side = [&](const char* what) {
    return int(std::min<std::uint64_t>(source.template read<std::uint64_t>(what), std::numeric_limits<int>::max()));
  };
  const int width = side("the width"), height = side("the height");
  std::array<float, 12> p{};  // As FULL_OPENCV has them.
  const int skipped = model.one_focal_length ? 1 : 0;
  for (int i = 0; i < model.parameters; ++i) p[i + skipped] = float(source.template read<double>("a parameter"));
  source.end_camera(model);
  // COLMAP puts the centre of the first pixel at (0.5, 0.5).
  return {
      width, height, p[skipped], p[1], p[2] - 0.5f, p[3] - 0.5f, {p[4], p[5], p[6], p[7], p[8], p[9], p[10], p[11]}};
}

template <class Source>
PosedCamera read_image(Source& source, const std::map<std::uint32_t, Lens>& lenses) {
  source.template read<std::uint32_t>("the image's id");
  Eigen::Vector<double, 7> pose;
  for (double& value : pose) value = source.template read<double>("a value of the pose");
  const Eigen::Quaterniond rotation(pose[0], pose[1], pose[2], pose[3]);
  if (!pose.allFinite() || std::abs(rotation.norm() - 1) > 0.02) {
    throw Error("the pose is not a quaternion of length 1 and a finite translation");
  }
  const auto camera = source.template read<std::uint32_t>("the camera's id");
  if (!lenses.contains(camera)) throw Error("the image has camera {}, which is not among the cameras", camera);
  std::string name = source.end_image();
  if (name.empty()) throw Error("the image has no name");
  std::ranges::replace(name, '\\', '/');
  return {name, lenses.at(camera), (Eigen::Translation3d(pose.tail<3>()) * rotation.normalized()).inverse()};
}

template <class Source, class Visit>
void for_each_record(const Path& path, const Visit& visit) {
  Source source(path);
  try {
    for (std::size_t count = 0; source.next_record(); ++count) {
      if (count == kMaxRecords) throw Error("there are more than {} records", kMaxRecords);
      visit(source);
    }
  } catch (const Error& error) {
    throw Error("{}, {}: {}", path.string(), source.place(), error.what());
  }
}

template <class Source>
std::vector<PosedCamera> read_model(const Path& folder, const std::string& extension) {
  std::map<std::uint32_t, Lens> lenses;
  for_each_record<Source>(folder / ("cameras" + extension), [&](Source& source) {
    const auto id = source.template read<std::uint32_t>("the camera's id");
    if (!lenses.emplace(id, read_lens(source)).second) throw Error("camera {} stands twice", id);
  });
  std::vector<PosedCamera> cameras;
  for_each_record<Source>(folder / ("images" + extension),
                          [&](Source& source) { cameras.push_back(read_image(source, lenses)); });
  std::ranges::stable_sort(cameras, {}, &PosedCamera::name);
  return cameras;
}

}  // namespace

std::vector<PosedCamera> read_colmap(const Path& folder) {
  const bool binary = exists(folder / "cameras.bin") && exists(folder / "images.bin");
  return binary ? read_model<BinarySource>(folder, ".bin") : read_model<TextSource>(folder, ".txt");
}

void write_colmap(const Path& folder, const std::vector<PosedCamera>& cameras) {
  std::string lenses, images;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    const auto& [name, lens, world_from_camera] = cameras[i];
    const Distortion& d = lens.distortion;
    const bool full = d.k3 != 0 || d.k4 != 0 || d.k5 != 0 || d.k6 != 0;
    lenses += fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", i + 1, full ? "FULL_OPENCV" : "OPENCV", lens.width,
                          lens.height, lens.fx, lens.fy, lens.cx + 0.5f, lens.cy + 0.5f, d.k1, d.k2, d.p1, d.p2);
    lenses += full ? fmt::format(" {} {} {} {}\n", d.k3, d.k4, d.k5, d.k6) : "\n";
    const Eigen::Isometry3d camera_from_world = world_from_camera.inverse();
    const Eigen::Quaterniond q(camera_from_world.linear());
    const Eigen::Vector3d t = camera_from_world.translation();
    images += fmt::format("{0} {1} {2} {3} {4} {5} {6} {7} {0} {8}\n\n", i + 1, q.w(), q.x(), q.y(), q.z(), t.x(),
                          t.y(), t.z(), name);
  }
  write_file(folder / "cameras.txt", lenses);
  write_file(folder / "images.txt", images);
  write_file(folder / "points3D.txt", "");
}

}  // namespace vrecon

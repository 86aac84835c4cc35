#include <algorithm>
#include <fstream>
#include <map>
#include <utility>
#include <vrecon/core/error.hpp>

#include "io/photos/photo_poses.hpp"
#include "io/text/line_reader.hpp"

namespace vrecon {
namespace {

/// A model with more cameras or images than this is refused.
constexpr std::size_t kMaxRecords = 100000;

/// COLMAP measures from the first pixel's corner, and a Lens from its centre.
constexpr float kHalfPixel = 0.5f;

/// One of COLMAP's camera models. The parameters of those that vrecon reads are the focal length or lengths, cx and cy,
/// and then the first few of OpenCV's k1 k2 p1 p2 k3 k4 k5 k6.
struct Model {
  std::string_view name;
  int parameters = 0;  ///< 0 for a model that is listed only so that errors can name it.
  bool one_focal_length = false;
};

/// In the order of COLMAP's model ids.
constexpr std::array<Model, 11> kModels = {{
    {.name = "SIMPLE_PINHOLE", .parameters = 3, .one_focal_length = true},
    {.name = "PINHOLE", .parameters = 4},
    {.name = "SIMPLE_RADIAL", .parameters = 4, .one_focal_length = true},
    {.name = "RADIAL", .parameters = 5, .one_focal_length = true},
    {.name = "OPENCV", .parameters = 8},
    {.name = "OPENCV_FISHEYE"},
    {.name = "FULL_OPENCV", .parameters = 12},
    {.name = "FOV"},
    {.name = "SIMPLE_RADIAL_FISHEYE"},
    {.name = "RADIAL_FISHEYE"},
    {.name = "THIN_PRISM_FISHEYE"},
}};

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

/// Gives the values of a binary model one after another.
///
/// Binary and text models hold the same values in the same order. This class and TextSource hide the difference from
/// read_lens and read_image, which take either as their `Source`.
class BinarySource {
 public:
  explicit BinarySource(const Path& path) : file_(path, std::ios::binary), size_(std::filesystem::file_size(path)) {}

  /// Returns words for errors that say where in the file the reader is.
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

  /// Returns the image's name, and skips the 2D points that follow it.
  std::string end_image() {
    std::string name;
    std::getline(file_, name, '\0');
    constexpr std::uint64_t kPointBytes = 24;  // A point is x and y as doubles, and a 64-bit id.
    const auto points = read<std::uint64_t>("the number of points");
    if (points > (size_ - std::uint64_t(file_.tellg())) / kPointBytes) throw Error("it is cut off among its points");
    file_.seekg(std::streamoff(points * kPointBytes), std::ios::cur);
    return name;
  }

 private:
  std::ifstream file_;
  std::uint64_t size_, records_ = 0, record_ = 0;
};

/// Gives the values of a text model one after another, as BinarySource does for a binary one.
class TextSource {
 public:
  explicit TextSource(const Path& path) : lines_(path) {}

  std::string place() const { return fmt::format("line {}", lines_.line_number()); }
  bool next_record() {
    if (!lines_.next_line()) return false;
    // An image's second line lists its points in threes. It may be empty, and editors remove empty lines.
    const bool may_list_points = std::exchange(after_image_, false);
    if (!may_list_points) return true;
    const std::optional<int> count = lines_.count_numbers();
    const bool lists_points = count && *count % 3 == 0;
    return lists_points ? lines_.next_line() : true;
  }
  template <class T>
  T read(const char* what) {
    constexpr double kLargestId = 4e9;  // Anything below this fits 32 bits.
    const double value = lines_.number(what);
    if (std::is_integral_v<T> && !(value >= 0 && value < kLargestId && value == std::floor(value)))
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

/// Reads the rest of a camera's record, after its id.
template <class Source>
Lens read_lens(Source& source) {
  const Model& model = source.model();
  const auto side = [&](const char* what) {
    return int(std::min<std::uint64_t>(source.template read<std::uint64_t>(what), std::numeric_limits<int>::max()));
  };
  Lens lens{.width = side("the width"), .height = side("the height")};
  int unread = model.parameters;
  const auto next_or_zero = [&] { return unread-- > 0 ? float(source.template read<double>("a parameter")) : 0.0f; };
  lens.fx = next_or_zero();
  lens.fy = model.one_focal_length ? lens.fx : next_or_zero();
  lens.cx = next_or_zero() - kHalfPixel;
  lens.cy = next_or_zero() - kHalfPixel;
  Distortion& d = lens.distortion;
  for (float* term : {&d.k1, &d.k2, &d.p1, &d.p2, &d.k3, &d.k4, &d.k5, &d.k6}) *term = next_or_zero();
  source.end_camera(model);
  return lens;
}

/// Reads an image's record. Its pose takes the world into the camera, and is given as qw qx qy qz tx ty tz.
template <class Source>
PosedCamera read_image(Source& source, const std::map<std::uint32_t, Lens>& lenses) {
  constexpr double kNormTolerance = 0.02;
  source.template read<std::uint32_t>("the image's id");
  Eigen::Vector<double, 7> pose;
  for (double& value : pose) value = source.template read<double>("a value of the pose");
  const Eigen::Quaterniond rotation(pose[0], pose[1], pose[2], pose[3]);
  if (!pose.allFinite() || std::abs(rotation.norm() - 1) > kNormTolerance) {
    throw Error("the pose is not a quaternion of length 1 and a finite translation");
  }
  const auto camera = source.template read<std::uint32_t>("the camera's id");
  if (!lenses.contains(camera)) throw Error("the image has camera {}, which is not among the cameras", camera);
  std::string name = source.end_image();
  if (name.empty()) throw Error("the image has no name");
  std::ranges::replace(name, '\\', '/');
  const Eigen::Isometry3d camera_from_world = Eigen::Translation3d(pose.tail<3>()) * rotation.normalized();
  return {.name = name, .lens = lenses.at(camera), .world_from_camera = camera_from_world.inverse()};
}

/// Calls `visit` at the start of each record of a file. Any Error is made to name the file and the record.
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
    lenses +=
        fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", i + 1, full ? "FULL_OPENCV" : "OPENCV", lens.width,
                    lens.height, lens.fx, lens.fy, lens.cx + kHalfPixel, lens.cy + kHalfPixel, d.k1, d.k2, d.p1, d.p2);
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

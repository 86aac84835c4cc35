#include "support.hpp"

namespace vrecon::python {
namespace {

constexpr int kMostThreads = 1024;

py::object numpy(const char* name) { return py::module_::import("numpy").attr(name); }

/// Returns whether an array is an image with one of these numbers of channels.
bool is_image(const py::array& array, std::initializer_list<py::ssize_t> channels) {
  return (array.ndim() == 2 || array.ndim() == 3) && array.size() > 0 &&
         std::ranges::count(channels, array.ndim() == 2 ? 1 : array.shape(2)) > 0;
}

/// Copies as many of an array's channels as a T has, which leaves out alpha. One channel fills them all.
template <class Scalar, class T>
Image<T> image_of(const py::array& array, std::string_view name) {
  constexpr int kLongestSide = 4 * kMaxImageSide;
  if (std::max(array.shape(0), array.shape(1)) > kLongestSide)
    refuse(array, name, fmt::format("at most {} pixels a side", kLongestSide));
  Image<T> image;
  image.reshape(int(array.shape(1)), int(array.shape(0)));
  const py::object wanted = py::make_tuple(py::ellipsis(), py::slice(0, kChannels<Scalar, T>, 1));
  numpy("copyto")(numpy("atleast_3d")(view<Scalar>(image, py::none())), numpy("atleast_3d")(array)[wanted]);
  return image;
}

}  // namespace

void refuse(const py::array& given, std::string_view name, std::string_view expected) {
  throw Error("{} has the shape {} and the type {}; expected {}", name, std::string(py::str(given.attr("shape"))),
              std::string(py::str(given.dtype())), expected);
}

Image<std::uint16_t> depth_of(const py::object& given, std::string_view name) {
  if (given.is_none()) return {};
  const py::array array = numpy("asarray")(given);
  if (!is_image(array, {1}) || array.dtype().kind() != 'u' || array.itemsize() != 2)
    refuse(array, name, "(height, width) and uint16, in the camera's depth_unit_m");
  return image_of<std::uint16_t, std::uint16_t>(array, name);
}

Image<std::uint8_t> mask_of(const py::object& given, std::string_view name) {
  if (given.is_none()) return {};
  const py::array array = numpy("asarray")(given);
  if (!is_image(array, {1}) || std::string_view("biu").find(array.dtype().kind()) == std::string_view::npos)
    refuse(array, name, "(height, width) and bool or integers, not 0 on the subject");
  const bool may_be_soft = array.dtype().equal(py::dtype::of<std::uint8_t>());
  Image<std::uint8_t> mask = image_of<std::uint8_t, std::uint8_t>(
      may_be_soft ? array : py::array(array.attr("astype")("bool", "copy"_a = false)), name);
  cut_soft_matte(mask);
  return mask;
}

Image<Rgb> color_of(const py::object& given, std::string_view name) {
  if (given.is_none()) return {};
  const py::array array = numpy("asarray")(given);
  if (!is_image(array, {1, 3, 4}) || array.dtype().kind() != 'u' || array.itemsize() != 1)
    refuse(array, name, "(height, width, 3 or 4) and uint8: red, green and blue");
  return image_of<std::uint8_t, Rgb>(array, name);
}

Image<Vec3> light_of(const py::object& given, std::string_view name) {
  if (given.is_none()) return {};
  const py::array array = numpy("asarray")(given);
  if (!is_image(array, {3, 4}) || array.dtype().kind() != 'f')
    refuse(array, name, "(height, width, 3 or 4) and floats: linear red, green and blue");
  Image<Vec3> image = image_of<float, Vec3>(array, name);
  for (Vec3& light : image.pixels) {
    if (!light.allFinite()) throw Error("{} holds a value that is not a finite number", name);
    light = light.cwiseMax(0);
  }
  return image;
}

std::span<const Vec3> points_of(const Dense<float>& points, std::string_view name) {
  constexpr float kFarthest = 1e7f;
  if (points.ndim() != 2 || points.shape(1) != 3) refuse(points, name, "(N, 3)");
  if (!std::ranges::all_of(std::span(points.data(), points.size()), [](float x) { return std::abs(x) < kFarthest; }))
    throw Error("{} holds a value that is not a number, or is beyond {:g}", name, kFarthest);
  return {reinterpret_cast<const Vec3*>(points.data()), std::size_t(points.shape(0))};
}

Eigen::Isometry3d pose_of(const Dense<double>& matrix, std::string_view name) {
  if (matrix.ndim() != 2 || matrix.shape(0) != 4 || matrix.shape(1) != 4) refuse(matrix, name, "(4, 4)");
  Eigen::Isometry3d pose(Eigen::Matrix4d::Map(matrix.data()).transpose());
  const Eigen::Matrix3d rotation = pose.linear();
  const bool is_rotation = (rotation * rotation.transpose()).isIdentity(1e-2) && rotation.determinant() >= 0;
  if (!pose.matrix().allFinite() || !pose.matrix().row(3).isApprox(Eigen::RowVector4d::UnitW(), 1e-4) || !is_rotation)
    throw Error("{} is not a rigid motion; expected a rotation and a translation above the row 0 0 0 1", name);
  return pose;
}

py::array to_array(const Eigen::MatrixXd& matrix) {
  return py::array_t<double, py::array::f_style>({matrix.rows(), matrix.cols()}, matrix.data()).attr("squeeze")();
}

const Mesh& checked(const FrameResult& result) {
  const auto within = [](const std::vector<Vec3i>& faces, std::int64_t count) {
    return std::ranges::all_of(faces, [&](const Vec3i& f) { return f.minCoeff() >= 0 && f.maxCoeff() < count; });
  };
  const Mesh& mesh = result.mesh;
  if (!within(mesh.faces, std::ssize(mesh.vertices)) || !within(result.texture.faces, std::ssize(result.texture.uvs)))
    throw Error("a face names a vertex that is not there; the mesh has {}", mesh.vertices.size());
  if (!std::ranges::all_of(mesh.vertices, [](const Vec3& vertex) { return vertex.allFinite(); }))
    throw Error("the mesh has a vertex that is not a finite number");
  if (!std::ranges::all_of(result.texture.uvs, [](const Vec2& uv) { return uv.allFinite(); }))
    throw Error("the mesh has a uv that is not a finite number");
  return mesh;
}

py::str text_of(std::string_view bytes) {
  return py::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "backslashreplace");
}

py::list texts_of(const std::vector<std::string>& lines) {
  py::list texts;
  for (const std::string& line : lines) texts.append(text_of(line));
  return texts;
}

py::object result_class(const char* name) { return py::module_::import("vrecon._results").attr(name); }

py::object to_python(const Warning& warning) {
  return result_class("WarningText")(text_of(warning.text), name_of(warning.code, kWarningCodeNames),
                                     warning.camera.empty() ? py::object(py::none()) : text_of(warning.camera));
}

py::list texts_of(const std::vector<Warning>& warnings) {
  py::list texts;
  for (const Warning& warning : warnings) texts.append(to_python(warning));
  return texts;
}

void warn(const Warning& warning) {
  py::module_::import("warnings").attr("warn")(to_python(warning), result_class("CaptureWarning"));
}

void warn(const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) warn(warning);
}

Progress progress_of(const py::object& callback) {
  return [&callback](std::int64_t done, std::int64_t total) {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!callback.is_none()) callback(done, total);
  };
}

Computing::Computing(std::optional<int> threads)
    : threads_(std::clamp(threads.value_or(thread_count()), 1, kMostThreads)) {
  const bool was_clamped = threads && *threads != thread_count();
  if (was_clamped) throw Error("threads is {}; expected 1 to {}", *threads, kMostThreads);
}

}  // namespace vrecon::python

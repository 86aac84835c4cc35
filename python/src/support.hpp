#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <mutex>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/reconstructor.hpp>

/// What the bindings share: arrays both ways, and running without the GIL.
namespace vrecon::python {

namespace py = pybind11;
using namespace py::literals;

/// This many Scalars make up a T, such as 3 floats a Vec3.
template <class Scalar, class T>
inline constexpr py::ssize_t kChannels = py::ssize_t{sizeof(T)} / py::ssize_t{alignof(Scalar)};

/// Returns a NumPy array that shares the memory of `values` and keeps their `owner` alive, or None if they are empty.
/// If a T has several Scalars, they make a last axis after `shape`.
template <class Scalar, class T>
py::object view(const std::vector<T>& values, std::vector<py::ssize_t> shape, py::handle owner) {
  if (values.empty()) return py::none();
  if (kChannels<Scalar, T> > 1) shape.push_back(kChannels<Scalar, T>);
  return py::array_t<Scalar>(shape, reinterpret_cast<const Scalar*>(values.data()), owner);
}
template <class Scalar, class T>
py::object view(const std::vector<T>& values, py::handle owner) {
  return view<Scalar>(values, {std::ssize(values)}, owner);
}
template <class Scalar, class T>
py::object view(const Image<T>& image, py::handle owner) {
  return view<Scalar>(image.pixels, {image.height, image.width}, owner);
}

/// Returns a NumPy array that takes over the image's memory.
template <class Scalar, class T>
py::object adopt(Image<T> image) {
  auto held = std::make_unique<Image<T>>(std::move(image));
  const py::capsule owner(held.get(),
                          [](void* pointer) { std::default_delete<Image<T>>()(static_cast<Image<T>*>(pointer)); });
  return view<Scalar>(*held.release(), owner);
}

/// An array argument. It is the caller's own memory if that is contiguous and of this type, and otherwise a copy.
template <class Scalar>
using Dense = py::array_t<Scalar, py::array::c_style | py::array::forcecast>;

/// Throws an Error that gives the array's shape and type, and what was expected.
[[noreturn]] void refuse(const py::array& given, std::string_view name, std::string_view expected);

/// These copy an image from anything that numpy.asarray takes, with any strides. None gives an empty image. Errors call
/// the argument `name`.
Image<std::uint16_t> depth_of(const py::object& given, std::string_view name);
Image<std::uint8_t> mask_of(const py::object& given, std::string_view name);
Image<Rgb> color_of(const py::object& given, std::string_view name);
Image<Vec3> light_of(const py::object& given, std::string_view name);

/// Returns a view of an (N, 3) array, after checking that its values are finite.
std::span<const Vec3> points_of(const Dense<float>& points, std::string_view name);

/// Converts a (4, 4) array, after checking that it is a rigid motion.
Eigen::Isometry3d pose_of(const Dense<double>& matrix, std::string_view name);

/// Returns a copy of a matrix. That of a vector has one dimension.
py::array to_array(const Eigen::MatrixXd& matrix);

/// Returns the mesh after checking its indices and vertices. Python can write to a mesh's arrays, so this must come
/// before C++ uses them.
const Mesh& checked(const FrameResult& result);

/// Returns the value that a word stands for. Throws an Error that names `option` and lists the words if it is none.
template <class Enum, std::size_t Count>
Enum choice_of(const std::string& word, const Names<Enum, Count>& names, std::string_view option) {
  std::string words;
  for (const auto& [name, value] : names) {
    if (name == word) return value;
    words += fmt::format("{}\"{}\"", words.empty() ? "" : " or ", name);
  }
  throw Error("{} is \"{}\"; expected {}", option, word, words);
}

/// These convert messages, in which a file's name may not be UTF-8. Such bytes become backslash escapes.
py::str text_of(std::string_view bytes);
py::list texts_of(const std::vector<std::string>& lines);

/// These give WarningTexts, which are strings that also have a code and a camera.
py::object to_python(const Warning& warning);
py::list texts_of(const std::vector<Warning>& warnings);

/// These issue CaptureWarnings.
void warn(const Warning& warning);
void warn(const std::vector<Warning>& warnings);

/// Returns one of the classes in vrecon/_results.py.
py::object result_class(const char* name);

/// Returns a Progress that lets Ctrl-C through, and calls `callback` unless it is None. `callback` must outlive it.
Progress progress_of(const py::object& callback);

/// While it lives, the GIL is released so that other Python threads run, and this one computes on `threads` threads.
class Computing {
 public:
  explicit Computing(std::optional<int> threads = {});

 private:
  py::gil_scoped_release released_;
  ThreadCount threads_;
};

/// Calls `work` without the GIL, so `work` must not touch Python objects.
template <class Work>
auto compute(const Work& work, std::optional<int> threads = {}) {
  const Computing computing(threads);
  return work();
}

}  // namespace vrecon::python

#pragma once

#include <vrecon/geometry/simplify.hpp>
#include <vrecon/metrics/comparison.hpp>

#include "options.hpp"

/// Each bind_ function adds one group of classes and functions to the module vrecon._core. Python's Mesh is a
/// FrameResult in C++, and its Frame is a FrameSet.
namespace vrecon::python {

void bind_rigs(py::module_& module);
void bind_meshes(py::module_& module);
void bind_views(py::module_& module);
void bind_fields(py::module_& module);
void bind_colors(py::module_& module);
void bind_live(py::module_& module);
void bind_files(py::module_& module);
void bind_takes(py::module_& module);

/// A C++ object that is not thread-safe, and that Python's threads may share.
template <class T>
class Shared {
 public:
  explicit Shared(T value) : value_(std::move(value)) {}

  /// Calls `work` on the object without the GIL, one caller at a time.
  template <class Work>
  auto use(const Work& work, std::optional<int> threads = {}) {
    const Computing computing(threads);
    const std::scoped_lock alone(mutex_);
    return work(value_);
  }

 private:
  T value_;
  std::mutex mutex_;
};

/// What a vrecon.Capture is to the stages.
using SharedSource = Shared<std::unique_ptr<FrameSource>>;

/// Returns null unless `given` is a vrecon.Capture.
SharedSource* source_of(const py::object& given);

/// A prepared frame, as it passes from stage to stage. Nothing changes it, so threads may share it.
class Views {
 public:
  using Motion = std::vector<std::vector<SurfelMotion>>;

  explicit Views(PreparedFrame prepared) : frame(std::move(prepared)) {}

  /// Fits the surfaces when they are first needed.
  const TrackableFrame& trackable() const {
    std::call_once(fitted_, [this] { trackable_ = std::make_unique<TrackableFrame>(frame.maps); });
    return *trackable_;
  }

  /// Throws a FrameError if there are none.
  const std::vector<DepthMap>& subject_maps() const {
    if (frame.maps.empty()) throw FrameError("no camera has depth on a subject").in_frame(frame.number);
    return frame.maps;
  }

  Device device() const { return frame.maps.empty() ? Device::kCpu : frame.maps[0].device(); }

  PreparedFrame frame;
  std::optional<float> tracked_share;
  std::shared_ptr<const Motion> motion;

 private:
  mutable std::once_flag fitted_;
  mutable std::unique_ptr<TrackableFrame> trackable_;
};

/// A Mesh that knows Simplified::sources, which baking needs.
struct SimplifiedMesh : FrameResult {
  std::vector<int> sources;
};

/// Returns another mesh, without a texture, with the frame's number and diagnostics.
FrameResult with_mesh(const FrameResult& frame, Mesh mesh);

/// Copies a number for each face. None gives none.
std::vector<float> weights_of(const py::object& given, const Mesh& mesh);

/// Returns a NumPy copy, with a last axis if a T has several Scalars. It is an array even if there are no values.
template <class Scalar, class T>
py::array copy_of(const std::vector<T>& values) {
  std::vector<py::ssize_t> shape = {std::ssize(values)};
  if (kChannels<Scalar, T> > 1) shape.push_back(kChannels<Scalar, T>);
  return py::array_t<Scalar>(shape, reinterpret_cast<const Scalar*>(values.data()));
}

/// Converts an argument that is either a Rig or the path of a rig.json.
Rig rig_of(const py::object& given);

/// Copies lists with one image for each camera into a frame. `colors`, `masks` and any of the images may be None.
FrameSet frame_of(const py::object& depths, const py::object& colors, const py::object& masks, std::int64_t number);

/// Converts a capture of the empty room, or its depth image for each camera, or None.
std::vector<Image<std::uint16_t>> empty_room_of(const py::object& background, const Rig& rig);

/// Wraps a Python function from an Observation to a Field. None gives an empty function.
FieldFunction field_function_of(const py::object& function);

/// Sets a job's options from its keywords, which may also have `field` and `threads`. Returns the latter.
std::optional<int> set_job_options(std::vector<Option> table, ReconstructorOptions& options, const py::dict& keywords);

/// Returns a stage's docstring, followed by its settings and their defaults.
std::string with_settings(std::string_view doc, const Settings& settings);

template <class StageOptions>
std::string with_settings(std::string_view doc) {
  StageOptions defaults;
  return with_settings(doc, defaults.settings());
}

py::object to_python(const Comparison& figures);

}  // namespace vrecon::python

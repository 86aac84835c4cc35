#include "core.hpp"
#include "options/option_makers.hpp"

namespace vrecon::python {
namespace {

/// Returns the results that have a mesh. The warnings and errors of all results become Python warnings.
py::list meshes_of(std::vector<FrameResult> results) {
  py::list meshes;
  for (FrameResult& result : results) {
    if (result.error)
      warn(Warning{WarningCode::kSkippedFrame, fmt::format("frame {} is skipped: {}", result.number, *result.error)});
    warn(result.warnings);  // Without the frame's number, Python shows each once.
    if (!result.mesh.faces.empty()) meshes.append(std::move(result));
  }
  return meshes;
}

/// A Reconstructor that numbers the frames itself.
class Live {
 public:
  Live(Rig rig, const ReconstructorOptions& options, std::optional<int> threads)
      : rig_(std::move(rig)),
        reconstructor_(compute([&] { return Reconstructor(rig_, options); })),
        threads_(threads) {}

  py::list push(const py::object& depths, const py::object& colors, const py::object& masks,
                std::optional<double> time_us) {
    FrameSet frame = frame_of(depths, colors, masks, 0);
    const auto step = [&](Reconstructor& reconstructor) {
      frame.number = number_at(time_us);
      for (View& view : frame.views) {
        if (time_us) view.depth_time_us = view.color_time_us = std::llround(*time_us);
      }
      validate(frame, rig_);
      last_ = {frame.number, time_us};  // The window keeps the frame even if a user's field then throws.
      return reconstructor.push(std::move(frame));
    };
    return meshes_of(reconstructor_.use(step, threads_));
  }

  py::list flush() {
    const auto step = [&](Reconstructor& reconstructor) {
      std::vector<FrameResult> results = reconstructor.flush();
      last_ = {};
      return results;
    };
    return meshes_of(reconstructor_.use(step, threads_));
  }

 private:
  /// Counts from the frame before, so that a camera's real rate may differ a little from the rig's.
  std::int64_t number_at(std::optional<double> time_us) const {
    if (time_us && !(std::abs(*time_us) < 1e17)) throw Error("time_us is {}; expected microseconds", *time_us);
    if (!time_us || !last_.time_us) return last_.number + 1;
    if (*time_us <= *last_.time_us)
      throw Error("time_us is {} after {}; expected rising times", *time_us, *last_.time_us);
    return last_.number + std::max<std::int64_t>(1, std::llround((*time_us - *last_.time_us) * 1e-6 * rig_.fps));
  }

  struct Pushed {
    std::int64_t number = -1;
    std::optional<double> time_us;
  };

  Rig rig_;
  Shared<Reconstructor> reconstructor_;
  std::optional<int> threads_;
  Pushed last_;
};

}  // namespace

std::optional<int> set_job_options(std::vector<Option> table, ReconstructorOptions& options, const py::dict& keywords) {
  std::optional<int> threads;
  table.push_back(make_option("threads", threads, ""));
  const py::dict listed = keywords.attr("copy")();
  FieldFunction field = field_function_of(listed.attr("pop")("field", py::none()));
  set_options(table, listed);
  options.field = std::move(field);  // Only now, since a preset resets it.
  return threads;
}

void bind_live(py::module_& module) {
  // Frames that are still being made may need the GIL, so it is released while they are waited for.
  py::class_<Live>(module, "Reconstructor", py::release_gil_before_calling_cpp_dtor(),
                   R"(Makes meshes of arrays from any cameras. `rig` is a Rig or the path of a rig.json.

It finds the subjects and corrects the poses from the frames as they come. `background` shows the empty room: it is a
capture, or a depth image for each camera. `vrecon.Options` lists the other keywords.)")
      .def(py::init([](const py::object& given_rig, const py::object& background, const py::kwargs& keywords) {
             const Rig rig = rig_of(given_rig);
             ReconstructorOptions options;
             const std::optional<int> threads = set_job_options(option_table(options), options, keywords);
             options.subjects.empty_room = empty_room_of(background, rig);
             return std::make_unique<Live>(rig, options, threads);
           }),
           "rig"_a, py::kw_only(), "background"_a = py::none())
      .def("push", &Live::push, "depths"_a, "colors"_a = py::none(), "masks"_a = py::none(), "time_us"_a = py::none(),
           R"(Adds one frame, and returns the meshes that have become ready. The arrays may be reused at once.

Each list has an entry for each camera, or None where it has no image: depths are (H, W) uint16, colors are
(H, W, 3 or 4) uint8 in red, green, blue order, and masks are (H, W), not 0 on the subject. Frames are numbered from 0.
With time_us, numbers count periods of the rig's fps, and nothing is fused across dropped frames.)")
      .def("flush", &Live::flush, "Returns the meshes that are still held back. The next push starts a new capture.");
}

}  // namespace vrecon::python

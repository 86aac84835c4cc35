#include "core.hpp"

#ifdef VRECON_WITH_FILES
#include <vrecon/io/capture.hpp>
#endif

namespace vrecon::python {
namespace {

/// A Reconstructor that numbers the frames itself.
class Live {
 public:
  Live(const Rig& rig, const Options& options)
      : reconstructor_(compute([&] { return Reconstructor(rig, options.reconstruction); })),
        threads_(options.threads),
        fps_(rig.fps) {}

  py::list push(const py::object& depths, const py::object& colors, const py::object& masks,
                std::optional<double> time_us) {
    FrameSet frame = frame_of(depths, colors, masks, 0);
    return step([&] {
      const std::int64_t number = frame.number = number_at(time_us);
      for (View& view : frame.views) {
        if (time_us) view.depth_time_us = view.color_time_us = std::llround(*time_us);
      }
      std::vector<FrameResult> results = reconstructor_.push(std::move(frame));
      last_ = {number, time_us};
      return results;
    });
  }

  py::list flush() {
    return step([&] {
      last_ = {};
      return reconstructor_.flush();
    });
  }

 private:
  template <class Work>
  py::list step(const Work& work) {
    return meshes_of(compute(
        [&] {
          const std::scoped_lock alone(mutex_);
          return work();
        },
        threads_));
  }

  /// Counts from the frame before, so that a camera's real rate may differ a little from the rig's.
  std::int64_t number_at(std::optional<double> time_us) const {
    if (time_us && !(std::abs(*time_us) < 1e17)) throw Error("time_us is {}; expected microseconds", *time_us);
    if (!time_us || !last_.time_us) return last_.number + 1;
    if (*time_us <= *last_.time_us)
      throw Error("time_us is {} after {}; expected rising times", *time_us, *last_.time_us);
    return last_.number + std::max<std::int64_t>(1, std::llround((*time_us - *last_.time_us) * 1e-6 * fps_));
  }

  struct Pushed {
    std::int64_t number = -1;
    std::optional<double> time_us;
  };

  Reconstructor reconstructor_;
  std::optional<int> threads_;
  double fps_;
  Pushed last_;
  std::mutex mutex_;
};

/// Takes a capture of the empty room, or its depth image for each camera.
std::vector<Image<std::uint16_t>> empty_room_of(const py::object& background, [[maybe_unused]] const Rig& rig) {
#ifdef VRECON_WITH_FILES
  const py::object path_types = py::make_tuple(py::type::of(py::str()), py::module_::import("os").attr("PathLike"));
  const py::list items =
      py::isinstance(background, path_types) ? py::list(py::make_tuple(background)) : py::list(background);
  if (!items.empty() && py::isinstance(items[0], path_types)) {
    const auto paths = items.cast<std::vector<Path>>();
    return compute([&] { return read_empty_room(paths, rig); });
  }
#endif
  std::vector<Image<std::uint16_t>> depths;
  for (View& view : frame_of(background, py::none(), py::none(), 0).views) depths.push_back(std::move(view.depth));
  return depths;
}

}  // namespace

Options::Options(const py::kwargs& given) {
  const py::dict left = given.attr("copy")();
  const auto take = [&]<class T>(const char* name, T& value) {
    if (!left.contains(name)) return false;
    const py::object found = left.attr("pop")(name);
    try {
      value = found.cast<T>();
    } catch (const py::cast_error&) {
      throw py::type_error(fmt::format("{} cannot be {}; see vrecon.Options", name, std::string(py::repr(found))));
    }
    return true;
  };
  const auto choose = [&](const char* name, auto& value, const auto& names) {
    if (std::string word; take(name, word)) value = choice_of(word, names, name);
  };
  ReconstructorOptions& options = reconstruction;
  Preset preset = Preset::kDefault;
  choose("preset", preset, kPresetNames);
  options = preset_options(preset);
  take("window", options.window);
  take("look_ahead", options.look_ahead);
  choose("surface", options.surface, kSurfaceNames);
  choose("color", options.color, kColorNames);
  choose("device", options.device, kDeviceNames);
  if (float voxel_mm = 0; take("voxel_mm", voxel_mm)) options.voxel_m = voxel_mm / 1000;
  take("weights", options.weights_folder);
  if (std::optional<std::array<float, 6>> box; take("bounds_m", box) && box)
    options.subjects.bounds_m = Box(Vec3(box->data()), Vec3(box->data() + 3));
  choose("keep", options.subjects.keep, kKeepNames);
  take("refine_poses", options.refine_poses);
  take("faces", options.faces);
  take("texture_px", options.texture_px);
  take("frames_at_once", options.frames_at_once);
  take("threads", threads);
  if (!left.empty())
    throw py::type_error(
        fmt::format("there is no option {}; see vrecon.Options", std::string(py::repr(left.begin()->first))));
}

py::list meshes_of(std::vector<FrameResult> results) {
  py::list meshes;
  for (FrameResult& result : results) {
    if (result.error) warn(fmt::format("frame {} is skipped: {}", result.number, *result.error));
    for (const std::string& warning : result.warnings) warn(warning);  // Without the number, Python shows it once.
    if (!result.mesh.faces.empty()) meshes.append(std::move(result));
  }
  return meshes;
}

void bind_live(py::module_& module) {
  py::class_<Live>(module, "Reconstructor",
                   R"(Takes arrays from any cameras, and gives meshes. `rig` is a Rig or the path of a rig.json.

It finds the subjects and corrects the poses from the frames as they come. `background` shows the empty room: it is a
capture, or a depth image for each camera.)")
      .def(py::init([](const py::object& given_rig, const py::object& background, const py::kwargs& given) {
             const Rig rig = rig_of(given_rig);
             Options options(given);
             if (!background.is_none()) options.reconstruction.subjects.empty_room = empty_room_of(background, rig);
             return std::make_unique<Live>(rig, options);
           }),
           "rig"_a, py::kw_only(), "background"_a = py::none())
      .def("push", &Live::push, "depths"_a, "colors"_a = py::none(), "masks"_a = py::none(), "time_us"_a = py::none(),
           R"(Takes one frame, and returns the meshes that have become ready. The arrays may be reused at once.

Each list has an entry for each camera, or None where it has no image: depths are (H, W) uint16, colors are
(H, W, 3 or 4) uint8 in red, green, blue order, and masks are (H, W), not 0 on the subject. Frames are numbered from 0.
With time_us, numbers count periods of the rig's fps, and nothing is fused across dropped frames.)")
      .def("flush", &Live::flush, "Returns the meshes that are still held back. The next push starts a new take.");
}

}  // namespace vrecon::python

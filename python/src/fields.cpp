#include <shared_mutex>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/implicit/geonet.hpp>

#include "core.hpp"

namespace vrecon::python {
namespace {

/// Beyond this distance from the origin, 32-bit floats cannot tell the finest voxels apart.
constexpr float kFarthestVoxelM = 1000;

/// A Python function that any thread may call and destroy, with or without the GIL.
class PythonFunction {
 public:
  PythonFunction(const py::object& function, const char* name) : function_(new py::object(function), release) {
    if (PyCallable_Check(function.ptr()) == 0)
      throw py::type_error(fmt::format("{} cannot be {}; expected a function", name, std::string(py::repr(function))));
  }

  /// Calls `work` on the function, with the GIL.
  template <class Work>
  void use(const Work& work) const {
    if (!with_gil([&] { work(*function_); })) throw Error("Python is exiting");
  }

  /// Python ends any thread that asks for the GIL while it exits, which would abort the process. So this waits for the
  /// library's threads to leave Python, and keeps them out.
  static void before_exit() {
    const py::gil_scoped_release released;
    const std::scoped_lock alone(exit_mutex_);
    is_exiting_ = true;
  }

 private:
  template <class Work>
  static bool with_gil(const Work& work) {
    std::shared_lock inside(exit_mutex_, std::defer_lock);
    if (PyGILState_GetThisThreadState() == nullptr) {
      inside.lock();
      if (is_exiting_) return false;
    }
    const py::gil_scoped_acquire held;
    work();
    return true;
  }

  static void release(const py::object* function) {
    with_gil([&] { std::default_delete<const py::object>()(function); });
  }

  static inline std::shared_mutex exit_mutex_;
  static inline bool is_exiting_ = false;
  std::shared_ptr<const py::object> function_;
};

/// Converts what a field's function returned, which may be a torch tensor.
void copy_distances(py::object returned, std::span<float> distances_m) {
  if (py::hasattr(returned, "detach")) returned = returned.attr("detach")().attr("cpu")().attr("float")();
  const py::array array = py::module_::import("numpy").attr("asarray")(returned);
  const py::ssize_t count = std::ssize(distances_m);
  const bool is_shaped = array.ndim() >= 1 && array.ndim() <= 2 && array.shape(0) == count && array.size() == count;
  if (!is_shaped || array.dtype().kind() != 'f')
    refuse(array, "the result of the field's function",
           fmt::format("({},) and floats: a distance for each point", count));
  const Dense<float> dense(array);
  std::copy_n(dense.data(), count, distances_m.begin());
}

DistanceFunction distance_function_of(const py::object& given) {
  return [function = PythonFunction(given, "function")](std::span<const Vec3> points_m, std::span<float> distances_m) {
    function.use([&](const py::object& call) {
      // The points are copied, since the function may keep them.
      copy_distances(call(py::array_t<float>({std::ssize(points_m), py::ssize_t{3}}, points_m.data()->data())),
                     distances_m);
    });
  };
}

bool is_within_reach(const Dense<float>& values) {
  return std::ranges::all_of(std::span(values.data(), values.size()),
                             [](float x) { return std::abs(x) <= kFarthestVoxelM; });
}

Box box_of(const Dense<float>& corners) {
  if (corners.size() != 6 || (corners.ndim() != 1 && corners.shape(0) != 2))
    refuse(corners, "box_m", "an Observation, or the box (x0, y0, z0, x1, y1, z1)");
  if (!is_within_reach(corners))
    throw Error("box_m holds a value that is not a number, or is beyond {:g} metres", kFarthestVoxelM);
  return {Vec3(corners.data()), Vec3(corners.data() + 3)};
}

std::vector<Ball> balls_of(const std::optional<Dense<float>>& given) {
  if (!given) return {};
  if (given->ndim() != 2 || given->shape(1) != 4) refuse(*given, "balls", "(N, 4): each centre and radius");
  std::vector<Ball> balls(given->shape(0));
  for (py::ssize_t b = 0; b < given->shape(0); ++b) balls[b] = {Vec3(given->data(b, 0)), given->at(b, 3)};
  if (!is_within_reach(*given) || std::ranges::any_of(balls, [](const Ball& ball) { return ball.radius_m < 0; }))
    throw Error("a ball has a negative radius, or a value that is not a number or is beyond {:g}", kFarthestVoxelM);
  return balls;
}

/// Meshes the grid that `fill` returns for a voxel size in metres.
template <class Fill>
FrameResult extract(float voxel_mm, std::int64_t number, const Fill& fill) {
  validate(ReconstructorOptions{.voxel_m = voxel_mm / 1000});
  return compute([&] {
    VoxelGrid grid = fill(voxel_mm / 1000);
    FrameResult result{.number = number, .mesh = marching_cubes(grid)};
    if (result.mesh.faces.empty()) throw FrameError("there is no surface").in_frame(number);
    return result;
  });
}

py::array features_of(const Observation& observation, const Dense<float>& points_m) {
  const std::span<const Vec3> points = points_of(points_m, "points_m");
  py::array_t<float> features({std::ssize(points), py::ssize_t{observation.view_count()}, py::ssize_t{kPsdfFeatures}});
  float* values = features.mutable_data();
  compute([&] {
    std::optional<Observation> fetched;
    const Observation& on_cpu =
        observation.device() == Device::kCuda ? fetched.emplace(observation.to(Device::kCpu)) : observation;
    parallel_for(std::ssize(points), on_cpu.encoder(points.data(), values));
  });
  return features;
}

void bind_field(py::module_& module) {
  py::class_<Field>(module, "Field", R"(A solid, given by its signed distance, which is negative inside.

`function` maps (N, 3) float32 points to (N,) or (N, 1) distances in metres, as a NumPy array or a torch tensor. It is
called on up to 65536 points at a time, and only where the `observation` leaves space open, or inside the box
(x0, y0, z0, x1, y1, z1). All other space is empty, so the solid is closed.)")
      .def(py::init([](const py::object& function, const Observation& observation) {
             DistanceFunction distances = distance_function_of(function);
             return compute([&] { return make_field(std::move(distances), observation); });
           }),
           "function"_a, "observation"_a)
      .def(py::init([](const py::object& function, const Dense<float>& box_m) {
             return make_field(distance_function_of(function), box_of(box_m));
           }),
           "function"_a, "box_m"_a)
      .def(
          "distances_m",
          [](const Field& self, const Dense<float>& points_m) {
            const std::span<const Vec3> points = points_of(points_m, "points_m");
            return copy_of<float>(
                compute([&] { return evaluate(self, Buffer<Vec3>(self.device(), points)).download(); }));
          },
          "points_m"_a, "Negative inside, and cut off at 3 cm.")
      .def(
          "mesh",
          [](const Field& self, float voxel_mm, bool exact, const std::optional<Dense<float>>& given_balls) {
            const std::vector<Ball> balls = balls_of(given_balls);
            return extract(voxel_mm, 0, [&](float voxel_m) {
              return add_balls(sample_field(self, voxel_m, exact ? Precision::kExact : Precision::kApproximate), balls);
            });
          },
          "voxel_mm"_a = 1000 * ReconstructorOptions().voxel_m, py::kw_only(), "exact"_a = true, "balls"_a = py::none(),
          R"(Its closed surface, neither smoothed nor cleaned. Raises a FrameError if it has none.

Jobs pass `exact=False`, which interpolates a quarter of the values near the surface. `balls`, such as those of
find_lost_thin_parts, are joined to the solid.)");
}

struct GeoNetOnDevice {
  GeoNet network;
  Device device;
};

}  // namespace

FieldFunction field_function_of(const py::object& given) {
  if (given.is_none()) return {};
  return [function = PythonFunction(given, "field")](Observation observation) {
    Field field;
    function.use([&](const py::object& call) {
      const py::object returned = call(std::move(observation));
      if (!py::isinstance<Field>(returned))
        throw py::type_error(
            fmt::format("field returned {}; expected a vrecon.Field", std::string(py::repr(returned))));
      field = returned.cast<const Field&>();
    });
    return field;
  };
}

void bind_fields(py::module_& module) {
  py::module_::import("atexit").attr("register")(py::cpp_function(&PythonFunction::before_exit));
  py::class_<Observation>(module, "Observation", "The PSDF encoding of a frame: all that GeoNet is told.")
      .def(py::init([](const Views& views) {
             return compute([&] { return std::make_unique<Observation>(views.subject_maps()); });
           }),
           "views"_a)
      .def("features", &features_of, "points_m"_a,
           "(N, views, 16) numbers from -1 to 1, as include/vrecon/implicit/psdf.hpp lists them.");
  bind_field(module);
  py::class_<GeoNetOnDevice>(module, "GeoNet",
                             "The network that completes the surface. `weights` is a folder that vrecon-train wrote.")
      .def(py::init([](const std::optional<Path>& weights, const std::string& device_name) {
             const Device device = resolve(value_of(device_name, kDeviceNames, "device"));
             return compute([&] { return GeoNetOnDevice{GeoNet(load_weights(kGeoNetFile, weights), device), device}; });
           }),
           "weights"_a = py::none(), py::kw_only(), "device"_a = kDeviceNames[0].first)
      .def(
          "infer",
          [](const GeoNetOnDevice& self, const Observation& observation) {
            return self.network.infer(observation.device() == self.device ? observation : observation.to(self.device));
          },
          "observation"_a, py::call_guard<Computing>(), "The solid that it sees.");
  module.def(
      "find_lost_thin_parts",
      [](const Views& views, const Field& field, const py::kwargs& settings) {
        const auto options = settings_from<ThinPartOptions>(settings);
        return copy_of<float>(compute([&] { return find_lost_thin_parts(views.subject_maps(), field, options); }));
      },
      "views"_a, "field"_a,
      with_settings<ThinPartOptions>("Fingers and other thin parts that the masks show and the field lacks, as balls "
                                     "for Field.mesh: (N, 4), each a centre and a radius.")
          .c_str());
  module.def(
      "fuse_tsdf",
      [](const Views& views, float voxel_mm) {
        return extract(voxel_mm, views.frame.number,
                       [&](float voxel_m) { return fuse_tsdf(views.subject_maps(), voxel_m); });
      },
      "views"_a, "voxel_mm"_a = 1000 * ReconstructorOptions().voxel_m,
      "The surface that the views measured, open elsewhere.");
}

}  // namespace vrecon::python

#include <vrecon/core/parallel.hpp>
#include <vrecon/fusion/sliding_fusion.hpp>
#include <vrecon/fusion/tsdf.hpp>
#include <vrecon/fusion/view_alignment.hpp>
#include <vrecon/geometry/field_sampling.hpp>
#include <vrecon/geometry/marching_cubes.hpp>
#include <vrecon/implicit/colornet.hpp>
#include <vrecon/implicit/geonet.hpp>

#include "core.hpp"

namespace vrecon::python {
namespace {

/// One frame, ready for every later stage. Nothing changes it, so threads may share it.
struct Views {
  TrackableFrame frame;
  std::int64_t number = 0;
  Rig rig;
  std::vector<Image<Rgb>> photos;
};

struct SharedIntake {
  Intake intake;
  std::mutex mutex;
};

template <class Fill>
FrameResult extract(float voxel_mm, const Fill& fill) {
  validate(ReconstructorOptions{.voxel_m = voxel_mm / 1000});
  return compute([&] {
    VoxelGrid grid;
    fill(voxel_mm / 1000, grid);
    FrameResult result{.mesh = marching_cubes(grid)};
    if (result.mesh.faces.empty()) throw Error("there is no surface");
    return result;
  });
}

template <class T>
auto fixed_image(DeviceImage<T> DepthMap::* member) {
  return [member](const py::object& self) {
    const DeviceImage<T>& image = self.cast<const DepthMap&>().*member;
    py::object array = py::array_t<T>({image.height, image.width}, image.pixels.begin(), self);
    array.attr("setflags")("write"_a = false);
    return array;
  };
}

void bind_sensor(py::module_& module) {
  py::class_<DepthMap>(module, "DepthMap", "One view: cropped, binned to about 4.5 mm a pixel, and cleaned.")
      .def_readonly("camera", &DepthMap::camera, "Its place in the rig.")
      .def_property_readonly("lens", [](const DepthMap& map) { return map.crop.viewpoint.lens; })
      .def_property_readonly("depth_m", fixed_image(&DepthMap::depth_m),
                             "0 off the subject, and where nothing was measured.")
      .def_property_readonly("mask", fixed_image(&DepthMap::mask));
  py::class_<Views>(module, "Views", "A frame as Intake prepared it.")
      .def_property_readonly(
          "maps", [](const Views& views) -> const auto& { return views.frame.maps(); },
          "Of the cameras that see a subject.");
  py::class_<SharedIntake>(module, "Intake",
                           "Checks and prepares frames. Later stages work in its upright frame, whose +Y is up.")
      .def(py::init([](const py::object& rig) { return std::make_unique<SharedIntake>(Intake(rig_of(rig))); }), "rig"_a)
      .def_property_readonly(
          "world_from_upright",
          [](const SharedIntake& self) { return to_array(self.intake.world_from_upright().matrix().cast<double>()); })
      .def(
          "prepare",
          [](SharedIntake& self, const FrameSet& frame) {
            FrameDiagnostics findings;
            Views views = compute([&] {
              const std::scoped_lock alone(self.mutex);
              std::vector<DepthMap> maps;
              findings = self.intake.prepare(frame, maps);
              Views prepared{TrackableFrame(std::move(maps)), frame.number, self.intake.upright_rig()};
              for (const View& one : frame.views) prepared.photos.push_back(one.color);
              return prepared;
            });
            for (const std::string& warning : findings.warnings) warn(warning);
            return views;
          },
          "frame"_a, "Finds the subjects if there are no masks, and cleans the depth.");
}

void bind_fusion(py::module_& module) {
  using Neighbours = std::vector<std::reference_wrapper<const Views>>;
  module.def(
      "fuse_window",
      [](const Views& current, const Neighbours& before, const Neighbours& after) {
        const auto frames_of = [](const Neighbours& all) {
          std::vector<TrackableFrame> frames;
          for (const Views& views : all) frames.push_back(views.frame);
          return frames;
        };
        return compute([&] {
          const TrackableFrame fused(fuse_window(current.frame, frames_of(before), frames_of(after)).maps);
          return Views{fused, current.number, current.rig, current.photos};
        });
      },
      "current"_a, "before"_a, "after"_a,
      "Sliding fusion: a frame with less noise, from its neighbours, each nearest first.");
  module.def(
      "align_views",
      [](const Views& views) {
        return compute([&] {
          return Views{TrackableFrame(align_views(views.frame.maps())), views.number, views.rig, views.photos};
        });
      },
      "views"_a, "Bends a frame's views until they agree with each other. Do it after fuse_window.");
  module.def(
      "fuse_tsdf",
      [](const Views& views, float voxel_mm) {
        FrameResult result =
            extract(voxel_mm, [&](float voxel_m, VoxelGrid& grid) { fuse_tsdf(views.frame.maps(), voxel_m, grid); });
        result.number = views.number;
        return result;
      },
      "views"_a, "voxel_mm"_a = 1000 * ReconstructorOptions().voxel_m,
      "The surface that the views measured, open elsewhere.");
}

void bind_geometry(py::module_& module) {
  py::class_<Observation>(module, "Observation", "The PSDF encoding of a frame: all that GeoNet is told.")
      .def(py::init([](const Views& views) {
             return compute([&] { return std::make_unique<Observation>(views.frame.maps()); });
           }),
           "views"_a)
      .def(
          "features",
          [](const Observation& self, const Dense<float>& points_m) {
            const std::span<const Vec3> points = points_of(points_m, "points_m");
            py::array_t<float> features(
                {std::ssize(points), py::ssize_t{self.view_count()}, py::ssize_t{kPsdfFeatures}});
            const EncodePoints kernel = self.encoder(points.data(), features.mutable_data());
            compute([&] { parallel_for(std::ssize(points), kernel); });
            return features;
          },
          "points_m"_a, "(N, views, 16) numbers from -1 to 1, as include/vrecon/implicit/psdf.hpp lists them.");
  py::class_<Field>(module, "Field", "A solid, given by its signed distance.")
      .def(
          "distances_m",
          [](const Field& self, const Dense<float>& points_m) {
            const std::span<const Vec3> points = points_of(points_m, "points_m");
            py::array_t<float> result(std::ssize(points));
            const std::span distances(result.mutable_data(), points.size());
            compute([&] {
              parallel_ranges(std::ssize(points), 4096, [&](std::int64_t begin, std::int64_t end) {
                self.evaluate(points.subspan(begin, end - begin), distances.subspan(begin, end - begin));
              });
            });
            return result;
          },
          "points_m"_a, "Negative inside, and cut off at 3 cm.")
      .def(
          "mesh",
          [](const Field& self, float voxel_mm) {
            return extract(voxel_mm, [&](float voxel_m, VoxelGrid& grid) { sample_field(self, voxel_m, grid); });
          },
          "voxel_mm"_a = 1000 * ReconstructorOptions().voxel_m, "Its closed surface, neither smoothed nor cleaned.");
  py::class_<GeoNet>(module, "GeoNet",
                     "The network that completes the surface. `weights` is a folder that vrecon-train wrote.")
      .def(py::init([](const std::optional<Path>& weights) { return GeoNet(load_weights(kGeoNetFile, weights)); }),
           "weights"_a = py::none())
      .def("infer", &GeoNet::infer, "observation"_a, py::call_guard<Computing>(), "The solid that it sees.");
}

void bind_color(py::module_& module) {
  py::class_<ColorNet>(module, "ColorNet",
                       "The network that colours a mesh. `weights` is a folder that vrecon-train wrote.")
      .def(py::init([](const std::optional<Path>& weights) { return ColorNet(load_weights(kColorNetFile, weights)); }),
           "weights"_a = py::none())
      .def(
          "paint",
          [](const ColorNet& self, const FrameResult& given, const Views& views) {
            return compute([&] {
              FrameResult result{views.number, checked(given)};
              self.paint(result.mesh, views.rig, views.frame.maps(), views.photos);
              return result;
            });
          },
          "mesh"_a, "views"_a,
          "A coloured copy of a mesh that is in the upright frame, and has evenly spaced vertices.");
}

}  // namespace

void bind_stages(py::module_& module) {
  bind_sensor(module);
  bind_fusion(module);
  bind_geometry(module);
  bind_color(module);
}

}  // namespace vrecon::python

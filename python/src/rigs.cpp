#include <pybind11/native_enum.h>

#include "camera/distortion_terms.hpp"
#include "core.hpp"

namespace vrecon::python {
namespace {

/// Python gives a lens's distortion as a dictionary of terms by name.
using Terms = std::map<std::string, float>;

/// Pickles an object as its constructor's arguments, which are these attributes.
template <class T>
void pickle_as(py::class_<T>& type, std::vector<const char*> attributes) {
  type.def("__reduce__", [names = std::move(attributes)](const py::object& self) {
    py::list arguments;
    for (const char* name : names) arguments.append(self.attr(name));
    return py::make_tuple(py::type::of(self), py::tuple(arguments));
  });
}

void bind_lens(py::module_& module) {
  py::native_enum<LensModel>(module, "LensModel", "enum.Enum", "The distortion models of docs/capture.md.")
      .value("RATIONAL", LensModel::kRational)
      .value("RATIONAL_6KT", LensModel::kRational6kt)
      .value("MODIFIED_BROWN", LensModel::kModifiedBrown)
      .value("EQUIDISTANT", LensModel::kEquidistant)
      .value("FOV", LensModel::kFov)
      .finalize();
  py::class_<Lens> type(module, "Lens", "Intrinsics, in pixels. (0, 0) is the centre of the first pixel.");
  type.def(py::init([](int width, int height, float fx, float fy, float cx, float cy, const std::optional<Terms>& terms,
                       LensModel model) {
             Lens lens{.width = width,
                       .height = height,
                       .fx = fx,
                       .fy = fy,
                       .cx = cx,
                       .cy = cy,
                       .distortion = {.model = model}};
             for (const auto& [name, value] : terms.value_or(Terms()))
               lens.distortion.*value_of(name, kDistortionTerms, "a distortion term") = value;
             validate(lens, "the lens's ");
             return lens;
           }),
           "width"_a, "height"_a, "fx"_a, "fy"_a, "cx"_a, "cy"_a, "distortion"_a = py::none(),
           "model"_a = Distortion().model)
      .def_readonly("width", &Lens::width)
      .def_readonly("height", &Lens::height)
      .def_readonly("fx", &Lens::fx)
      .def_readonly("fy", &Lens::fy)
      .def_readonly("cx", &Lens::cx)
      .def_readonly("cy", &Lens::cy)
      .def_property_readonly("model", [](const Lens& lens) { return lens.distortion.model; })
      .def_property_readonly(
          "distortion",
          [](const Lens& lens) {
            Terms terms;
            for (const auto& [name, term] : kDistortionTerms) {
              if (lens.distortion.*term != 0) terms[std::string(name)] = lens.distortion.*term;
            }
            return terms;
          },
          "The terms that are not 0, named as in rig.json.");
  pickle_as(type, {"width", "height", "fx", "fy", "cx", "cy", "distortion", "model"});
}

void bind_camera(py::module_& module) {
  using Matrix = std::optional<Dense<double>>;
  py::class_<Camera> type(module, "Camera",
                          "An RGB-D camera, as in rig.json. Its axes are x right, y down and z forward.");
  type.def(py::init([](const std::string& name, const Lens& depth, const Matrix& world_from_depth, float depth_unit_m,
                       const std::optional<Lens>& color, const Matrix& color_from_depth, const std::string& serial,
                       std::optional<float> float_depth_unit_m) {
             const auto pose = [&](const Matrix& matrix, const char* field) {
               return matrix ? pose_of(*matrix, name + ": " + field).cast<float>() : Pose::Identity();
             };
             return Camera{.name = name,
                           .depth_unit_m = depth_unit_m,
                           .world_from_depth = pose(world_from_depth, "world_from_depth"),
                           .depth = depth,
                           .color = color,
                           .color_from_depth = pose(color_from_depth, "color_from_depth"),
                           .serial = serial,
                           .float_depth_unit_m = float_depth_unit_m};
           }),
           "name"_a, "depth"_a, "world_from_depth"_a = py::none(), "depth_unit_m"_a = Camera().depth_unit_m,
           "color"_a = py::none(), "color_from_depth"_a = py::none(), "serial"_a = "",
           "float_depth_unit_m"_a = py::none())
      .def_readonly("name", &Camera::name)
      .def_readonly("depth", &Camera::depth)
      .def_readonly("depth_unit_m", &Camera::depth_unit_m)
      .def_readonly("color", &Camera::color, "None if colour is registered to depth.")
      .def_readonly("float_depth_unit_m", &Camera::float_depth_unit_m,
                    "If its depth files hold floats, the metres in their 1.0. Frames come in steps of depth_unit_m.")
      .def_readonly("serial", &Camera::serial)
      .def_property_readonly("world_from_depth",
                             [](const Camera& c) { return to_array(c.world_from_depth.matrix().cast<double>()); })
      .def_property_readonly("color_from_depth",
                             [](const Camera& c) { return to_array(c.color_from_depth.matrix().cast<double>()); });
  pickle_as(type, {"name", "depth", "world_from_depth", "depth_unit_m", "color", "color_from_depth", "serial",
                   "float_depth_unit_m"});
}

void bind_rig(py::module_& module) {
  using Up = std::optional<std::array<float, 3>>;
  py::class_<Rig> type(module, "Rig", "One to eight cameras in one world, in metres.");
  type.def(py::init([](const std::vector<Camera>& cameras, float fps, const Up& up) {
             Rig rig{.cameras = cameras, .fps = fps};
             if (up) rig.up = Vec3(up->data());
             validate(rig);
             return rig;
           }),
           "cameras"_a, "fps"_a = Rig().fps, "up"_a = py::none())
      .def_readonly("cameras", &Rig::cameras)
      .def_readonly("fps", &Rig::fps)
      .def_property_readonly(
          "up", [](const Rig& rig) { return rig.up ? Up({rig.up->x(), rig.up->y(), rig.up->z()}) : Up(); });
  pickle_as(type, {"cameras", "fps", "up"});
}

/// Returns the getter of a Frame's property that lists one kind of image, as a NumPy view for each camera.
template <class Scalar, class T>
auto images(Image<T> View::* member) {
  return [member](const py::object& self) {
    py::list all;
    for (const View& one : self.cast<const FrameSet&>().views) all.append(view<Scalar>(one.*member, self));
    return all;
  };
}

/// Returns the getter of a Frame's property that lists one kind of time for each camera.
auto times_us(std::optional<std::int64_t> View::* member) {
  return [member](const FrameSet& frame) {
    std::vector<std::optional<std::int64_t>> all;
    std::ranges::transform(frame.views, std::back_inserter(all), member);
    return all;
  };
}

}  // namespace

Rig rig_of(const py::object& given) {
  if (py::isinstance<Rig>(given)) return given.cast<Rig>();
  return py::module_::import("vrecon").attr("read_rig")(given).cast<Rig>();
}

FrameSet frame_of(const py::object& depths, const py::object& colors, const py::object& masks, std::int64_t number) {
  // This returns a list with one entry for each camera, in which a missing image is None.
  const auto one_each = [](const py::object& given, std::size_t count, const char* name) {
    if (given.is_none()) return py::list(py::make_tuple(py::none()) * py::int_(count));
    if (py::len(given) > kMaxCameras)
      throw Error("{} has {} entries; expected a list with one image for each camera", name, py::len(given));
    if (py::len(given) != count) throw Error("there are {} {} for {} depths", py::len(given), name, count);
    return py::list(given);
  };
  const std::size_t count = py::len(depths);
  const py::list all_depths = one_each(depths, count, "depths"), all_colors = one_each(colors, count, "colors"),
                 all_masks = one_each(masks, count, "masks");
  FrameSet frame{.number = number, .views = std::vector<View>(count)};
  for (std::size_t c = 0; c < count; ++c) {
    if (all_depths[c].is_none()) continue;
    frame.views[c] = {.depth = depth_of(all_depths[c], fmt::format("depths[{}]", c)),
                      .mask = mask_of(all_masks[c], fmt::format("masks[{}]", c)),
                      .color = color_of(all_colors[c], fmt::format("colors[{}]", c))};
  }
  return frame;
}

void bind_rigs(py::module_& module) {
  bind_lens(module);
  bind_camera(module);
  bind_rig(module);
  py::class_<FrameSet>(module, "Frame",
                       "What a rig's cameras recorded at one moment. The arrays are as for Reconstructor.push.")
      .def(py::init(&frame_of), "depths"_a, "colors"_a = py::none(), "masks"_a = py::none(), "number"_a = 0)
      .def_readonly("number", &FrameSet::number)
      .def_property_readonly("depths", images<std::uint16_t>(&View::depth))
      .def_property_readonly("colors", images<std::uint8_t>(&View::color))
      .def_property_readonly("masks", images<std::uint8_t>(&View::mask))
      .def_property_readonly("times_us", times_us(&View::depth_time_us),
                             "When each depth image was taken; None where it is missing, or only numbered.")
      .def_property_readonly("color_times_us", times_us(&View::color_time_us), "When each photo was taken.");
}

}  // namespace vrecon::python

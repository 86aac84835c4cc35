#include "specular.hpp"

#include <vrecon/io/mesh_file.hpp>
#include <vrecon/specular/job.hpp>

#include "io/photos/photo_poses.hpp"
#include "pipeline/specular/report.hpp"

namespace vrecon::python {
namespace {

/// Converts an image of linear floats or of 8-bit sRGB.
LinearImage linear_image_of(const py::object& image, const std::string& name) {
  if (py::array(image).dtype().kind() == 'f') return {.color = light_of(image, name)};
  const Image<Rgb> stored = color_of(image, name);
  const std::array<float, 256>& levels = linear_levels();
  LinearImage light{.color = Image<Vec3>(stored.width, stored.height), .white = 1};
  std::ranges::transform(stored.pixels, light.color.pixels.begin(),
                         [&](const Rgb& c) { return Vec3(levels[c[0]], levels[c[1]], levels[c[2]]); });
  return light;
}

Photo make_photo(const py::object& image, const py::object& mask, const Lens& lens,
                 const Dense<double>& world_from_camera, const std::string& name) {
  const LinearImage light = linear_image_of(image, name + ": the image");
  const PosedCamera camera{
      .name = name, .lens = lens, .world_from_camera = pose_of(world_from_camera, name + ": world_from_camera")};
  const Image<std::uint8_t> silhouette = mask_of(mask, name + ": the mask");
  return compute([&] { return crop_photo(camera, light, silhouette); });
}

py::object to_python(specular::Result result) {
  py::object lighting = py::none();
  if (std::optional<specular::Lighting>& found = result.lighting) {
    py::object estimated = py::none();
    if (!found->estimated_panorama.empty()) estimated = adopt<float>(std::move(found->estimated_panorama));
    lighting = result_class("Lighting")(to_array(found->panorama_from_world.cast<double>()), found->panorama_distance,
                                        to_array(found->tint.cast<double>()), found->agreement,
                                        adopt<std::uint8_t>(std::move(found->comparison)), found->fresnel,
                                        found->roughness_rad, estimated);
  }
  return result_class("MirrorResult")(FrameResult{.mesh = std::move(result.mesh)}, to_array(result.origin), lighting);
}

/// `on_iteration` must outlive the result.
specular::JobOptions options_of(const py::kwargs& keywords, const py::object& on_iteration) {
  specular::JobOptions options;
  set_options(option_table(options), keywords);
  if (!on_iteration.is_none())
    options.reconstruction.on_iteration = [&on_iteration](const Mesh& mesh) { call_with_mesh(on_iteration, mesh); };
  return options;
}

/// Returns the file, the lens and world_from_camera of each photo that has a pose.
py::list read_cameras(const Path& capture) {
  py::list cameras;
  for (const PosedFile& file : compute([&] { return read_poses(capture); }).files)
    cameras.append(py::make_tuple(file.photo, file.camera.lens, to_array(file.camera.world_from_camera.matrix())));
  return cameras;
}

/// Returns the pixels of (N, 3) points in the camera's axes. They are NaN for a point that the lens cannot see.
Dense<float> project(const Lens& lens, const Dense<float>& points) {
  const auto given = points.unchecked<2>();
  if (given.shape(1) != 3) throw Error("the points have {} coordinates; expected 3", given.shape(1));
  Dense<float> pixels({given.shape(0), py::ssize_t{2}});
  const float field_radius = lens.field_radius();
  for (py::ssize_t i = 0; i < given.shape(0); ++i) {
    const Vec3 point(given.data(i, 0));
    const bool is_seen = point.head<2>().norm() < field_radius * point.z();
    Vec2::Map(pixels.mutable_data(i, 0)) =
        is_seen ? lens.project_px(point) : Vec2::Constant(std::numeric_limits<float>::quiet_NaN());
  }
  return pixels;
}

void bind_specular(py::module_& module) {
  py::class_<Photo>(module, "Photo", R"(What is kept of one photo of an object.

`image` is uint8 sRGB or linear floats, in red, green, blue order. `mask` is not 0 on the object, and all 0 for a photo
of the room alone. The camera's axes are x right, y down and z forward.)")
      .def(py::init(&make_photo), "image"_a, "mask"_a, "lens"_a, "world_from_camera"_a, "name"_a = "a photo")
      .def_property_readonly("name", [](const Photo& photo) { return text_of(photo.camera.name); })
      .def_property_readonly(
          "lens", [](const Photo& photo) { return photo.camera.lens; },
          "That of the part around the object, which is what is kept.")
      .def_property_readonly("world_from_camera",
                             [](const Photo& photo) { return to_array(photo.camera.world_from_camera.matrix()); });
  // With these two, `prepare` sees the cameras as the solver will.
  module.def("_read_cameras", &read_cameras);
  module.def("_project", &project);
  module.def(
      "read_photos",
      [](const Path& capture) {
        const py::object silent = py::none();
        PhotoFolder folder = compute([&] { return read_photo_folder(capture, progress_of(silent)); });
        for (const auto& [name, reason] : folder.left_out)
          warn(Warning{WarningCode::kPhotoLeftOut, fmt::format("{} is left out: {}", name, reason), name});
        return std::move(folder.photos);
      },
      "capture"_a, "Reads the posed and masked photos of a capture.");
  module.def(
      "find_panorama",
      [](const Path& capture) { return has_panorama(capture) ? std::optional(find_panorama(capture)) : std::nullopt; },
      "capture"_a, "Returns the path of a capture's panorama, or None.");
  module.def(
      "write_ply",
      [](const Path& path, const FrameResult& mesh, const Dense<double>& origin) {
        if (origin.ndim() != 1 || origin.size() != 3 || !Eigen::Vector3d(origin.data()).allFinite())
          refuse(origin, "the origin", "3 finite numbers");
        compute([&] { write_ply(path, checked(mesh), Eigen::Vector3d(origin.data())); });
      },
      "path"_a, "mesh"_a, "origin"_a,
      "Writes a mesh with `origin` added to each vertex, and so as doubles unless that is zero.");
  module.def(
      "read_panorama", [](const Path& path) { return adopt<float>(compute([&] { return read_panorama(path); })); },
      "path"_a, "Reads an .hdr or .exr file, or an sRGB JPEG or PNG, as (H, W, 3) linear light.");
  module.def(
      "reconstruct",
      [](const std::vector<Photo>& photos, const py::object& panorama, std::optional<int> threads,
         const py::object& progress, const py::object& on_iteration, const py::kwargs& keywords) {
        const specular::Options options = options_of(keywords, on_iteration).reconstruction;
        const Image<Vec3> light = light_of(panorama, "the panorama");
        specular::Result result =
            compute([&] { return specular::reconstruct(photos, light, options, progress_of(progress)); }, threads);
        for (const Warning& warning : specular::collect_warnings({}, result)) warn(warning);
        return to_python(std::move(result));
      },
      "photos"_a, "panorama"_a = py::none(), py::kw_only(), "threads"_a = py::none(), "progress"_a = py::none(),
      "on_iteration"_a = py::none(),
      R"(Makes a closed mesh of a mirror-like object from its photos.

The panorama is equirectangular and in linear light, and is estimated if it is None. `method` and `device` are those of
vrecon-specular, and `settings` maps names such as "hull.vertex_budget" to numbers. `on_iteration` gets the mesh before
the first iteration and after each.)");
  module.def(
      "reconstruct_folder",
      [](const Path& capture, const Path& out, std::optional<int> threads, const py::object& progress,
         const py::object& on_iteration, const py::kwargs& keywords) {
        const specular::JobOptions options = options_of(keywords, on_iteration);
        specular::JobSummary summary = compute(
            [&] { return specular::reconstruct_folder(capture, out, options, progress_of(progress)); }, threads);
        for (const Warning& warning : summary.warnings) warn(warning);
        return to_python(std::move(summary.result));
      },
      "capture"_a, "out"_a, py::kw_only(), "threads"_a = py::none(), "progress"_a = py::none(),
      "on_iteration"_a = py::none(),
      R"(Does what vrecon-specular does: writes the .ply file `out`, with a report and a picture beside it.

Its keywords are those of `reconstruct`, and `panorama`, a file to read in place of the capture's.)");
}

}  // namespace
}  // namespace vrecon::python

PYBIND11_MODULE(_specular, module) {
  module.doc() = "The compiled part of vrecon.specular.";
  vrecon::python::bind_specular(module);
  vrecon::python::bind_specular_stages(module);
}

#include <vrecon/specular/refinement.hpp>
#include <vrecon/specular/rendering.hpp>

#include "specular.hpp"

// Views point into their photos. So the Views of Python own a copy of them, and whatever is made from Views keeps those
// alive.
namespace vrecon::python {
namespace {

namespace sp = specular;

/// Returns a docstring that ends with the stage's settings and their defaults.
template <class StageOptions>
std::string listing_settings(std::string text) {
  StageOptions options;
  text += "\n\nSettings (docs/mirror-stages.md):";
  for (const Setting& setting : options.settings()) text += fmt::format(" {}={},", setting.name, setting.value());
  text.back() = '.';
  return text;
}

template <class Scalar, class T>
py::object copy_of(const std::vector<T>& values) {
  return view<Scalar>(values, py::handle());  // Without an owner, NumPy copies.
}

py::array array_of(const Vec3& vector) { return to_array(vector.cast<double>()); }

void bind_views(py::module_& module) {
  py::class_<sp::Views, std::shared_ptr<sp::Views>>(module, "Views", R"(The photos, placed around the object.

All stages work in the scene's coordinates, whose origin is the object's centre and whose unit is a pixel there:
world = world_origin + world_unit * scene.)")
      .def_property_readonly(
          "names",
          [](const sp::Views& views) {
            py::list names;
            for (const sp::MaskedView& one : views.of_object) names.append(text_of(one.photo->camera.name));
            return names;
          },
          "Those of the photos of the object that are used, in the order of all arrays with a row for each view.")
      .def_property_readonly(
          "outvoted_photos", [](const sp::Views& views) { return texts_of(views.outvoted_photos); },
          "Those left out because the other masks contradict theirs.")
      .def_property_readonly("world_origin", [](const sp::Views& views) { return to_array(views.world_origin); })
      .def_readonly("world_unit", &sp::Views::world_unit)
      .def_property_readonly(
          "mesh_origin", [](const sp::Views& views) { return to_array(views.mesh_origin()); },
          "Add it to the vertices of `to_world` and `finish_mesh`. Zero, unless they lie too far out for float32.")
      .def_readonly("radius", &sp::Views::radius, "The object lies within this distance of the scene's origin.")
      .def_readonly("margin_px", &sp::Views::margin_px, "The masks are too large by this much. `refine` finds it.")
      .def_readonly("pose_correction_rad", &sp::Views::pose_correction_rad,
                    "The root mean square of the rotations applied to the cameras.")
      .def(
          "to_world",
          [](const sp::Views& views, const FrameResult& mesh) {
            return FrameResult{.mesh = views.to_world(checked(mesh))};
          },
          "mesh"_a, "Returns a mesh of the scene in the world's coordinates, less `mesh_origin`.")
      .def(
          "to_scene",
          [](const sp::Views& views, const FrameResult& mesh) {
            return FrameResult{.mesh = views.to_scene(checked(mesh))};
          },
          "mesh"_a, "Undoes `to_world`.");

  module.def(
      "place_views",
      [](std::vector<Photo> photos, const py::kwargs& settings) {
        const auto options = settings_from<sp::ViewOptions>(settings);
        const auto both = std::make_shared<std::pair<std::vector<Photo>, sp::Views>>(std::move(photos), sp::Views());
        both->second = compute([&] { return sp::place_views(both->first, options); });
        return std::shared_ptr<sp::Views>(both, &both->second);
      },
      "photos"_a,
      listing_settings<sp::ViewOptions>("Leaves out the masks that the others contradict, and corrects the poses.")
          .c_str());
}

void bind_table(py::module_& module) {
  py::class_<sp::Table>(module, "Table", "The flat top of what the object stands on, in the scene's coordinates.")
      .def_property_readonly(
          "up", [](const sp::Table& table) { return array_of(table.up()); }, "Its unit normal, on the object's side.")
      .def_property_readonly(
          "foot", [](const sp::Table& table) { return array_of(table.foot); }, "Its point nearest to the origin.")
      .def_property_readonly(
          "outline",
          [](const sp::Table& table) {
            std::vector<Vec3> points(sp::Table::kSectors);
            for (int i = 0; i < sp::Table::kSectors; ++i) points[i] = table.point_at(float(i) + 0.5f, table.reach[i]);
            return copy_of<float>(points);
          },
          "(48, 3): where the photos stop agreeing about it.");

  module.def(
      "find_table",
      [](const sp::Views& views, const FrameResult& hull, const py::kwargs& settings) {
        const auto options = settings_from<sp::TableOptions>(settings);
        return compute([&] { return sp::find_table(views, checked(hull), options); });
      },
      "views"_a, "hull"_a,
      listing_settings<sp::TableOptions>("Returns the plane under a mesh on which the photos agree, or None.").c_str());
}

void bind_hull(py::module_& module) {
  py::class_<sp::Hull>(module, "Hull", "A closed mesh in the scene's coordinates, from which `refine` can start.")
      .def(py::init([](const FrameResult& mesh, float edge_length) { return sp::Hull{checked(mesh), edge_length}; }),
           "mesh"_a, "edge_length"_a)
      .def_property_readonly(
          "mesh", [](const sp::Hull& hull) { return FrameResult{.mesh = hull.mesh}; }, "A copy of it.")
      .def_readonly("edge_length", &sp::Hull::edge_length, "The length that suits this object and these photos.");

  module.def(
      "carve_hull",
      [](const sp::Views& views, const py::kwargs& settings) {
        const auto options = settings_from<sp::HullOptions>(settings);
        return compute([&] { return sp::carve_hull(views, options); });
      },
      "views"_a,
      listing_settings<sp::HullOptions>("Returns a rough visual hull. Raises an Error if the masks disagree.").c_str());
  module.def(
      "remesh_hull",
      [](const sp::Views& views, const sp::Hull& rough, const std::optional<sp::Table>& table,
         const std::string& method, const py::kwargs& settings) {
        const auto options = settings_from<sp::HullOptions>(settings);
        const float edge_factor = sp::starting_edge_factor(value_of(method, sp::kMethodNames, "method"));
        return compute([&] { return sp::remesh_hull(views, rough, table, edge_factor, options); });
      },
      "views"_a, "rough"_a, "table"_a = py::none(), py::kw_only(), "method"_a = "default",
      "Carves the hull anew, above the table, with the even triangles that `method` starts from. Of the settings of "
      "`carve_hull` it uses remeshing_passes.");
  module.def(
      "fine_hull",
      [](const sp::Views& views, const sp::Hull& rough, const std::optional<sp::Table>& table) {
        return compute([&] { return sp::fine_hull(views, rough, table); });
      },
      "views"_a, "rough"_a, "table"_a = py::none(), "Carves it finely, for when the hull itself is the result.");
  module.def(
      "finish_mesh",
      [](const sp::Views& views, const FrameResult& mesh, float edge_length) {
        return FrameResult{.mesh = compute([&] { return sp::finish_mesh(views, checked(mesh), edge_length); })};
      },
      "views"_a, "mesh"_a, "edge_length"_a,
      "Returns a mesh as `Views.to_world` does, and without self-intersections. `edge_length` is the hull's.");
}

void bind_environment(py::module_& module) {
  py::class_<sp::Environment>(module, "Environment", "What the object reflects: a table, if any, and the panorama.")
      .def_readonly("table", &sp::Environment::table)
      .def_property_readonly(
          "panorama_from_world",
          [](const sp::Environment& self) { return to_array(self.placement.panorama_from_world.cast<double>()); },
          "A rotation, whose determinant is -1 if the panorama is flipped.")
      .def_property_readonly(
          "inverse_radius", [](const sp::Environment& self) { return self.placement.inverse_radius; },
          "One over the panorama's distance, in scene units.")
      .def_property_readonly("is_estimated", &sp::Environment::is_estimated, "Whether no panorama was given.")
      .def_readonly("backgrounds_match", &sp::Environment::backgrounds_match,
                    "Whether the photos' backgrounds show the given panorama, or else agree with each other.")
      .def(
          "draw_panorama",
          [](const sp::Environment& self) { return adopt<float>(compute([&] { return self.draw_panorama(); })); },
          "Returns it as (512, 1024, 3) linear light.");

  py::class_<sp::CameraResponse>(module, "CameraResponse", "How the photos' values depend on the light.")
      .def_property_readonly(
          "exposures",
          [](const sp::CameraResponse& response) {
            const Vec3 unknown = Vec3::Constant(std::numeric_limits<float>::quiet_NaN());
            std::vector<Vec3> exposures(response.exposures.size());
            std::ranges::transform(response.exposures, exposures.begin(),
                                   [&](const std::optional<Vec3>& exposure) { return exposure.value_or(unknown); });
            return copy_of<float>(exposures);
          },
          "(views, 3): each one's value for a light of 1, or NaN if its background does not show the environment.")
      .def_property_readonly(
          "has_own_tone_curve", [](const sp::CameraResponse& response) { return !response.tone_curve.is_srgb(); },
          "Whether the photos were not sRGB, and a curve was fitted to them.");

  py::class_<sp::EnvironmentEstimate>(module, "EnvironmentEstimate",
                                      "The two are found together, since the maps are stitched from the photos.")
      .def_readonly("environment", &sp::EnvironmentEstimate::environment)
      .def_readonly("response", &sp::EnvironmentEstimate::response);

  module.def(
      "estimate_environment",
      [](const sp::Views& views, const FrameResult& hull, const std::optional<sp::Table>& table,
         const py::object& panorama, const py::kwargs& settings) {
        const auto options = settings_from<sp::EnvironmentOptions>(settings);
        const Image<Vec3> light = light_of(panorama, "the panorama");
        return compute([&] { return sp::estimate_environment(views, checked(hull), table, light, options); });
      },
      "views"_a, "hull"_a, "table"_a = py::none(), "panorama"_a = py::none(),
      listing_settings<sp::EnvironmentOptions>(
          "Places an equirectangular panorama of linear light or, if it is None, stitches one from the photos.")
          .c_str());
}

void bind_radiometry(py::module_& module) {
  py::class_<sp::Radiometry>(module, "Radiometry", "How bright the object is in each photo, and its material.")
      .def_readonly("response", &sp::Radiometry::response)
      .def_property_readonly(
          "gains", [](const sp::Radiometry& self) { return copy_of<float>(self.gains); },
          "(views, 3): each one's value for a light of 1 after one reflection.")
      .def_property_readonly(
          "tint", [](const sp::Radiometry& self) { return array_of(self.material.tint); },
          "The shares of red, green and blue that the object reflects.")
      .def_property_readonly(
          "fresnel", [](const sp::Radiometry& self) { return self.material.fresnel; },
          "How fully the tint gives way to white at grazing angles. `refine` finds it.")
      .def_property_readonly(
          "roughness_rad", [](const sp::Radiometry& self) { return self.material.roughness_rad; },
          "The typical tilt of the facets that are too small for the mesh. `refine` finds it.");

  py::class_<sp::Model>(module, "Model", "All that predicts the photos from a mesh.")
      .def(py::init([](const sp::Views& views, const sp::Environment& environment, const sp::Radiometry& radiometry) {
             sp::Model model{views, environment, radiometry};
             validate(model);
             return model;
           }),
           "views"_a, "environment"_a, "radiometry"_a, py::keep_alive<1, 2>())
      .def_readonly("views", &sp::Model::views)
      .def_readonly("environment", &sp::Model::environment)
      .def_readonly("radiometry", &sp::Model::radiometry);

  module.def(
      "fit_radiometry",
      [](const sp::Views& views, const FrameResult& hull, const sp::Environment& environment,
         const sp::CameraResponse& response) {
        return compute([&] { return sp::fit_radiometry(views, checked(hull), environment, response); });
      },
      "views"_a, "hull"_a, "environment"_a, "response"_a,
      "Returns a first estimate of the gains and the tint, from the reflections in a rough mesh.");
  module.def(
      "check_appearance",
      [](const sp::Model& model, const FrameResult& hull, const py::kwargs& settings) {
        const auto options = settings_from<sp::DiagnosisOptions>(settings);
        compute([&] { sp::check_appearance(model, checked(hull), options); });
      },
      "model"_a, "hull"_a,
      listing_settings<sp::DiagnosisOptions>(
          "Raises an Error if the object is matte, varies in colour or stood on a turntable.")
          .c_str());
}

/// What NormalDistribution::vertex_normals() gives, as arrays.
struct VertexNormals {
  std::vector<Vec3> normals;
  std::vector<float> weights;
};

/// Returns the getter of a property that is a NumPy view of a member.
template <class Scalar, class Owner, class Values>
auto viewing(Values Owner::* values) {
  return [=](const py::object& self) { return view<Scalar>(self.cast<const Owner&>().*values, self); };
}

void bind_normals(py::module_& module) {
  py::class_<sp::NormalDensities>(module, "NormalDensities", "The distribution over the normals at one point.")
      .def_property_readonly("normals", viewing<float>(&sp::NormalDensities::normals),
                             "(N, 3): candidates 1.8 degrees apart, within 55 degrees of the mesh's own normal.")
      .def_property_readonly("log_densities", viewing<float>(&sp::NormalDensities::log_densities),
                             "(N,). A normal about which no view is informative has 0.");

  py::class_<VertexNormals>(module, "VertexNormals", "For each vertex, the mode that agrees best with its neighbours'.")
      .def_property_readonly("normals", viewing<float>(&VertexNormals::normals), "(V, 3)")
      .def_property_readonly("weights", viewing<float>(&VertexNormals::weights),
                             "(V,): how clear that mode is, from 0 to 1.");

  py::class_<sp::NormalDistribution>(
      module, "NormalDistribution",
      listing_settings<sp::NormalOptions>(
          R"(The normals that the photos allow at a point of a mirror (Godard et al. 2015).

`mesh` is a rough shape of the object, such as its hull. It says which views see a point, and which reflections meet
the object again.)")
          .c_str())
      .def(py::init([](const sp::Model& model, const FrameResult& mesh, const std::string& device,
                       const py::kwargs& settings) {
             const auto options = settings_from<sp::NormalOptions>(settings);
             const Device chosen = value_of(device, kDeviceNames, "device");
             return compute([&] { return sp::NormalDistribution(model, checked(mesh), options, chosen); });
           }),
           "model"_a, "mesh"_a, py::kw_only(), "device"_a = "auto", py::keep_alive<1, 2>())
      .def(
          "at",
          [](const sp::NormalDistribution& distribution, const Dense<float>& point) {
            if (point.ndim() != 1 || point.size() != 3) refuse(point, "the point", "(3,)");
            return compute([&] { return distribution.at(Vec3(point.data())); });
          },
          "point"_a, "The point is in the scene's coordinates, and need not lie on the mesh.")
      .def("vertex_normals", [](const sp::NormalDistribution& distribution) {
        VertexNormals found;
        for (const auto& [normal, weight] : compute([&] { return distribution.vertex_normals(); })) {
          found.normals.push_back(normal);
          found.weights.push_back(weight);
        }
        return found;
      });
}

void bind_refinement(py::module_& module) {
  py::class_<sp::Refinement>(module, "Refinement", "A refined mesh, and how the photos judge it.")
      .def_property_readonly(
          "mesh", [](const sp::Refinement& refinement) { return FrameResult{.mesh = refinement.mesh}; },
          "A copy of it, in the scene's coordinates and with a confidence.")
      .def_readonly("model", &sp::Refinement::model,
                    "The masks' margin, the gains, the material and the panorama are refined along with the mesh.")
      .def_readonly("agreement", &sp::Refinement::agreement,
                    "1 if the reflections match the photos, and 0 if a matte object would match as well.");

  module.def(
      "refine",
      [](const sp::Model& model, const sp::Hull& hull, const std::string& method, const py::object& on_iteration,
         const std::string& device, std::optional<int> threads, const py::kwargs& settings) {
        const auto options = settings_from<sp::RefinementOptions>(settings);
        const auto report = [&](const Mesh& mesh, float share_done) { call_with_mesh(on_iteration, mesh, share_done); };
        return compute(
            [&] {
              return sp::refine(model, hull, value_of(method, sp::kMethodNames, "method"), options, report,
                                value_of(device, kDeviceNames, "device"));
            },
            threads);
      },
      "model"_a, "hull"_a, py::kw_only(), "method"_a = "default", "on_iteration"_a = py::none(), "device"_a = "auto",
      "threads"_a = py::none(), py::keep_alive<0, 1>(),
      listing_settings<sp::RefinementOptions>("Turns a hull into the object, by its reflections. `on_iteration` gets "
                                              "the mesh so far, and the share of the work that is done.")
          .c_str());
  module.def(
      "check_agreement",
      [](const sp::Refinement& refinement, const py::kwargs& settings) {
        return sp::check_agreement(refinement, settings_from<sp::DiagnosisOptions>(settings));
      },
      "refinement"_a,
      "Returns why the mesh cannot be trusted, or None. If a panorama was given it raises an Error instead, since that "
      "may itself be the fault. Its settings are those of `check_appearance`.");
}

void bind_rendering(py::module_& module) {
  py::class_<sp::Rerendering>(module, "Rerendering", "How the photos differ from renderings of a mesh.")
      .def_property_readonly("errors", viewing<float>(&sp::Rerendering::errors),
                             "(views,): the mean difference on the object, in sRGB levels.")
      .def_property_readonly("picture", viewing<std::uint8_t>(&sp::Rerendering::picture),
                             "Rows of photo, rendering and difference: the best, two middling ones and the worst.");

  module.def(
      "render",
      [](const sp::Model& model, const FrameResult& mesh, const Lens& lens, const Dense<double>& world_from_camera) {
        const PosedCamera camera{.lens = lens, .world_from_camera = pose_of(world_from_camera, "world_from_camera")};
        return adopt<float>(compute([&] { return sp::render(model, checked(mesh), camera); }));
      },
      "model"_a, "mesh"_a, "lens"_a, "world_from_camera"_a,
      "Ray-traces a mesh of the scene as a mirror. Returns (H, W, 3) in the panorama's linear light, black around it.");
  module.def(
      "rerender",
      [](const sp::Model& model, const FrameResult& mesh) {
        return compute([&] { return sp::rerender(model, checked(mesh)); });
      },
      "model"_a, "mesh"_a, "Renders every view with its own gain, and compares it with its photo.");
}

}  // namespace

void bind_specular_stages(py::module_& module) {
  bind_views(module);
  bind_table(module);
  bind_hull(module);
  bind_environment(module);
  bind_radiometry(module);
  bind_normals(module);
  bind_refinement(module);
  bind_rendering(module);
}

}  // namespace vrecon::python

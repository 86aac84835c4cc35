#include <vrecon/depth/confidence.hpp>
#include <vrecon/geometry/cleanup.hpp>
#include <vrecon/geometry/heads.hpp>

#include "core.hpp"

namespace vrecon::python {
namespace {

/// Copies an array that must have `count` rows, each of which is a T. `kinds` lists the letters of the NumPy kinds that
/// are allowed, such as "iu" for integers. `name` and `expected` are for the error.
template <class Scalar, class T>
std::vector<T> rows_of(const py::array& given, py::ssize_t count, std::string_view kinds, const char* name,
                       const char* expected) {
  constexpr py::ssize_t kColumns = kChannels<Scalar, T>;
  const bool shaped = kColumns == 1 ? given.ndim() == 1 : given.ndim() == 2 && given.shape(1) == kColumns;
  if (!shaped || given.shape(0) != count || kinds.find(given.dtype().kind()) == std::string_view::npos)
    refuse(given, name, expected);
  const Dense<Scalar> dense(given);
  const T* first = reinterpret_cast<const T*>(dense.data());
  return {first, first + count};
}

Texture texture_of(const py::object& image, const py::object& uvs, const py::object& uv_faces, const Mesh& mesh) {
  if (image.is_none() && uvs.is_none() && uv_faces.is_none()) return {};
  if (image.is_none() || uvs.is_none()) throw Error("a texture needs both `texture` and `uvs`");
  Texture texture{.image = color_of(image, "texture")};
  if (uv_faces.is_none()) {
    texture.uvs =
        rows_of<float, Vec2>(uvs, std::ssize(mesh.vertices), "fiu", "uvs", "a pair for each vertex, or uv_faces");
    texture.faces = mesh.faces;
  } else {
    texture.uvs = rows_of<float, Vec2>(uvs, py::ssize_t(py::len(uvs)), "fiu", "uvs", "(N, 2)");
    texture.faces = rows_of<int, Vec3i>(uv_faces, std::ssize(mesh.faces), "iu", "uv_faces", "those of faces");
  }
  return texture;
}

FrameResult make_mesh(const Dense<float>& vertices, const py::object& faces, const py::object& colors,
                      const py::object& confidence, const py::object& texture, const py::object& uvs,
                      const py::object& uv_faces, std::int64_t frame) {
  const std::span<const Vec3> points = points_of(vertices, "vertices");
  const py::ssize_t count = std::ssize(points);
  FrameResult result{.number = frame, .mesh = {.vertices = {points.begin(), points.end()}}};
  Mesh& mesh = result.mesh;
  mesh.faces = rows_of<int, Vec3i>(faces, py::ssize_t(py::len(faces)), "iu", "faces", "(N, 3) and integers");
  if (!colors.is_none())
    mesh.colors = rows_of<std::uint8_t, Rgb>(colors, count, "u", "colors", "uint8 red, green and blue for each vertex");
  if (!confidence.is_none())
    mesh.confidence = rows_of<float, float>(confidence, count, "f", "confidence", "a float for each vertex");
  if (mesh.faces.empty()) throw Error("there are no faces; expected at least one");
  result.texture = texture_of(texture, uvs, uv_faces, mesh);
  checked(result);
  return result;
}

/// Returns the keywords with which the constructor would copy a Mesh.
py::dict arguments_of(const py::object& mesh) {
  py::dict arguments;
  for (const char* name : {"frame", "vertices", "faces", "colors", "confidence", "texture", "uvs", "uv_faces"})
    arguments[name] = mesh.attr(name);
  return arguments;
}

/// Returns a Mesh with the diagnostics of `frame`, made by the constructor.
FrameResult construct(const FrameResult& frame, const py::dict& arguments) {
  const py::object object = py::type::of<FrameResult>()(**arguments);
  auto& made = object.cast<FrameResult&>();
  FrameResult result = with_mesh(frame, std::move(made.mesh));
  result.number = made.number;
  result.texture = std::move(made.texture);
  return result;
}

FrameResult replace_arrays(const py::object& mesh, const py::kwargs& changes) {
  const py::dict arguments = arguments_of(mesh);
  if (changes.contains("texture") && changes["texture"].is_none())
    arguments.attr("update")("uvs"_a = py::none(), "uv_faces"_a = py::none());
  arguments.attr("update")(changes);
  return construct(mesh.cast<const FrameResult&>(), arguments);
}

py::dict state_of(const py::object& mesh) {
  py::dict state = arguments_of(mesh);
  state["diagnostics"] = py::make_tuple(mesh.attr("tracked_share"), mesh.attr("disagreement_m"), mesh.attr("times"),
                                        mesh.attr("warnings"));
  return state;
}

FrameResult mesh_from_state(const py::dict& state) {
  const py::dict arguments = state.attr("copy")();
  FrameResult frame;
  if (state.contains("diagnostics")) {
    const py::tuple diagnostics = arguments.attr("pop")("diagnostics");
    frame.tracked_share = diagnostics[0].cast<std::optional<float>>();
    frame.disagreement_m = diagnostics[1].cast<std::vector<std::optional<float>>>();
    for (const auto& [stage, seconds] : py::dict(diagnostics[2]))
      frame.times.push_back({stage.cast<std::string>(), seconds.cast<double>()});
    for (const py::handle text : diagnostics[3]) {
      frame.warnings.push_back({value_of(text.attr("code").cast<std::string>(), kWarningCodeNames, "code"),
                                text.cast<std::string>(),
                                text.attr("camera").cast<std::optional<std::string>>().value_or("")});
    }
  }
  return construct(frame, arguments);
}

py::dict times_of(const FrameResult& result) {
  py::dict times;
  for (const StageTime& time : result.times) times[time.stage.c_str()] = time.seconds;
  return times;
}

/// Returns the getter of a property that is a NumPy view of one of the arrays of a FrameResult's mesh or texture.
template <class Scalar, class Part, class Values>
auto array_getter(Part FrameResult::* part, Values Part::* values) {
  return [=](const py::object& self) { return view<Scalar>(self.cast<const FrameResult&>().*part.*values, self); };
}

void bind_mesh(py::module_& module) {
  constexpr auto kMesh = &FrameResult::mesh;
  constexpr auto kTexture = &FrameResult::texture;
  py::class_<FrameResult>(module, "Mesh",
                          "Triangles over shared vertices. Its arrays are views of its own memory, and keep it alive.")
      .def(py::init(&make_mesh), "vertices"_a, "faces"_a, "colors"_a = py::none(), "confidence"_a = py::none(),
           py::kw_only(), "texture"_a = py::none(), "uvs"_a = py::none(), "uv_faces"_a = py::none(), "frame"_a = 0,
           "Copies the arrays. Without `uv_faces`, there is one of `uvs` for each vertex.")
      .def("replace", &replace_arrays, "Returns a copy in which these arguments of the constructor are replaced.")
      .def_readonly("frame", &FrameResult::number, "The number of the frame that it was made from.")
      .def_property_readonly("vertices", array_getter<float>(kMesh, &Mesh::vertices), "(V, 3) float32, in metres.")
      .def_property_readonly("faces", array_getter<int>(kMesh, &Mesh::faces),
                             "(F, 3) int32, anticlockwise seen from outside.")
      .def_property_readonly("colors", array_getter<std::uint8_t>(kMesh, &Mesh::colors), "(V, 3) uint8 sRGB, or None.")
      .def_property_readonly("confidence", array_getter<float>(kMesh, &Mesh::confidence),
                             "(V,) float32: 1 where measured, 0 where inferred; or None.")
      .def_property_readonly("texture", array_getter<std::uint8_t>(kTexture, &Texture::image),
                             "(H, W, 3) uint8 sRGB, or None.")
      .def_property_readonly("uvs", array_getter<float>(kTexture, &Texture::uvs),
                             "(U, 2) float32, from the texture's top left corner; or None.")
      .def_property_readonly("uv_faces", array_getter<int>(kTexture, &Texture::faces),
                             "(F, 3) int32: each face's corners in uvs; or None.")
      .def_property_readonly("times", &times_of, "If a job made it: the seconds that each stage took.")
      .def_readonly("tracked_share", &FrameResult::tracked_share,
                    "If a job made it: the share of its surface that was found in its neighbours, if it has any.")
      .def_readonly("disagreement_m", &FrameResult::disagreement_m,
                    "If a job made it: for each camera, the median distance from its surface to the others'.")
      .def_property_readonly(
          "warnings", [](const FrameResult& result) { return texts_of(result.warnings); },
          "What was noticed in making or reading it.")
      .def(py::pickle(&state_of, &mesh_from_state))
      .def("__repr__", [](const FrameResult& result) {
        return fmt::format("<vrecon.Mesh of frame {}: {} vertices, {} faces>", result.number,
                           result.mesh.vertices.size(), result.mesh.faces.size());
      });

  using SimplifiedState = std::pair<py::dict, std::vector<int>>;
  py::class_<SimplifiedMesh, FrameResult>(module, "SimplifiedMesh", "A Mesh that simplify returned.")
      .def_property_readonly(
          "sources", [](const SimplifiedMesh& mesh) { return copy_of<int>(mesh.sources); },
          "(V,) int32: the vertex of the original that each of its own comes from.")
      .def(py::pickle(
          [](const py::object& self) {
            return SimplifiedState(state_of(self), self.cast<const SimplifiedMesh&>().sources);
          },
          [](const SimplifiedState& state) { return SimplifiedMesh{mesh_from_state(state.first), state.second}; }));
}

void bind_cleanup(py::module_& module) {
  module.def(
      "compute_confidence",
      [](const FrameResult& given, const Views& views, const py::kwargs& settings) {
        const auto options = settings_from<ConfidenceOptions>(settings);
        return copy_of<float>(compute([&] {
          return compute_confidence(DeviceMesh(checked(given), views.device()), views.frame.maps, options).download();
        }));
      },
      "mesh"_a, "views"_a,
      with_settings<ConfidenceOptions>("(V,): 1 where a camera measured a vertex of a mesh in the upright frame, and 0 "
                                       "where it is only inferred.")
          .c_str());
  module.def(
      "remove_specks",
      [](const FrameResult& given, const py::kwargs& settings) {
        const auto options = settings_from<CleanupOptions>(settings);
        Mesh kept = compute([&] { return remove_specks(DeviceMesh(checked(given)), options).download(); });
        if (kept.faces.empty()) throw FrameError("all of the surface was removed as specks").in_frame(given.number);
        return with_mesh(given, std::move(kept));
      },
      "mesh"_a,
      with_settings<CleanupOptions>(
          R"(Returns a closed mesh without its cavities, its tiny parts, and the parts that hardly have any confidence.

It drops a texture, and raises a FrameError if nothing is left.)")
          .c_str());
  module.def(
      "smooth",
      [](const FrameResult& given, const py::kwargs& settings) {
        const auto options = settings_from<CleanupOptions>(settings);
        return compute([&] {
          FrameResult result = given;
          result.mesh = smooth(checked(given), options);
          return result;
        });
      },
      "mesh"_a, with_settings<CleanupOptions>("Returns a closed mesh smoothed, without shrinking it.").c_str());
  module.def(
      "transform",
      [](const FrameResult& given, const Dense<double>& target_from_source) {
        const Pose pose = pose_of(target_from_source, "target_from_source").cast<float>();
        return compute([&] {
          DeviceMesh moved(checked(given));
          transform(moved, pose);
          FrameResult result = given;
          result.mesh.vertices = moved.vertices.download();
          return result;
        });
      },
      "mesh"_a, "target_from_source"_a, "Returns the mesh moved by a rigid (4, 4) pose, such as world_from_upright.");
}

void bind_simplifying(py::module_& module) {
  module.def(
      "head_weights",
      [](const FrameResult& given, const py::kwargs& settings) {
        const auto options = settings_from<HeadOptions>(settings);
        return copy_of<float>(compute([&] { return head_weights(checked(given), options); }));
      },
      "mesh"_a,
      with_settings<HeadOptions>("(F,), for simplify and bake_texture: `weight` on a head or a ball of its size, and 1 "
                                 "elsewhere.")
          .c_str());
  module.def(
      "simplify",
      [](const FrameResult& given, int faces, const py::object& given_weights) {
        const std::vector<float> weights = weights_of(given_weights, given.mesh);
        Simplified fewer = compute([&] { return simplify(checked(given), faces, weights); });
        return SimplifiedMesh{with_mesh(given, std::move(fewer.mesh)), std::move(fewer.sources)};
      },
      "mesh"_a, "faces"_a, "weights"_a = py::none(),
      R"(Returns a mesh of at most this many faces, closed if this one is, and without a texture.

With `weights`, one for each face, a region of weight 4 keeps four times as many faces for its area as one of weight 1.
Jobs pass head_weights(mesh).)");
}

}  // namespace

FrameResult with_mesh(const FrameResult& frame, Mesh mesh) {
  return {.number = frame.number,
          .mesh = std::move(mesh),
          .tracked_share = frame.tracked_share,
          .warnings = frame.warnings,
          .times = frame.times,
          .disagreement_m = frame.disagreement_m};
}

std::vector<float> weights_of(const py::object& given, const Mesh& mesh) {
  if (given.is_none()) return {};
  return rows_of<float, float>(given, std::ssize(mesh.faces), "fiu", "weights", "a number for each face");
}

void bind_meshes(py::module_& module) {
  bind_mesh(module);
  bind_cleanup(module);
  bind_simplifying(module);
  module.def(
      "compare",
      [](const FrameResult& result, const FrameResult& truth, int samples, bool point_to_point) {
        if (samples < 1 || samples > 10'000'000) throw Error("samples is {}; expected 1 to 10000000", samples);
        const ComparisonOptions options{.samples = samples, .point_to_point = point_to_point};
        return to_python(compute([&] { return compare(checked(result), checked(truth), options); }));
      },
      "result"_a, "truth"_a, py::kw_only(), "samples"_a = ComparisonOptions().samples, "point_to_point"_a = false,
      "Measures a mesh against the truth, as vrecon-eval does.");
}

py::object to_python(const Comparison& figures) {
  return result_class("Comparison")(figures.p2s_mm, figures.chamfer_mm, figures.normal_consistency,
                                    figures.normal_error_deg, figures.fscore_5mm);
}

}  // namespace vrecon::python

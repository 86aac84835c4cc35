#include <vrecon/geometry/simplify.hpp>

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

FrameResult make_mesh(const Dense<float>& vertices, const py::object& faces, const py::object& colors,
                      const py::object& confidence) {
  const std::span<const Vec3> points = points_of(vertices, "vertices");
  const py::ssize_t count = std::ssize(points);
  FrameResult result{.mesh = {.vertices = {points.begin(), points.end()}}};
  Mesh& mesh = result.mesh;
  mesh.faces = rows_of<int, Vec3i>(faces, py::ssize_t(py::len(faces)), "iu", "faces", "(N, 3) and integers");
  if (!colors.is_none())
    mesh.colors = rows_of<std::uint8_t, Rgb>(colors, count, "u", "colors", "uint8 red, green and blue for each vertex");
  if (!confidence.is_none())
    mesh.confidence = rows_of<float, float>(confidence, count, "f", "confidence", "a float for each vertex");
  if (mesh.faces.empty()) throw Error("there are no faces; expected at least one");
  checked(result);
  return result;
}

/// The state that a Mesh is pickled with is the values of these attributes.
constexpr std::array kPickledAttributes = {"frame",      "vertices", "faces", "colors",
                                           "confidence", "texture",  "uvs",   "uv_faces"};

py::dict state_of(const py::object& mesh) {
  py::dict state;
  for (const char* name : kPickledAttributes) state[name] = mesh.attr(name);
  return state;
}

FrameResult mesh_from_state(const py::dict& state) {
  FrameResult result = make_mesh(py::object(state["vertices"]), state["faces"], state["colors"], state["confidence"]);
  result.number = state["frame"].cast<std::int64_t>();
  if (state["texture"].is_none()) return result;
  const py::array uvs = py::object(state["uvs"]), uv_faces = py::object(state["uv_faces"]);
  result.texture.image = color_of(state["texture"], "texture");
  result.texture.uvs = rows_of<float, Vec2>(uvs, py::ssize_t(py::len(uvs)), "f", "uvs", "(N, 2) and floats");
  result.texture.faces = rows_of<int, Vec3i>(uv_faces, std::ssize(result.mesh.faces), "iu", "uv_faces", "as faces are");
  return result;
}

/// Returns the getter of a property that is a NumPy view of one of the arrays of a FrameResult's mesh or texture.
template <class Scalar, class Part, class Values>
auto array_getter(Part FrameResult::* part, Values Part::* values) {
  return [=](const py::object& self) { return view<Scalar>(self.cast<const FrameResult&>().*part.*values, self); };
}

}  // namespace

void bind_meshes(py::module_& module) {
  constexpr auto kMesh = &FrameResult::mesh;
  constexpr auto kTexture = &FrameResult::texture;
  py::class_<FrameResult>(module, "Mesh",
                          "Triangles over shared vertices. Its arrays are views of its own memory, and keep it alive.")
      .def(py::init(&make_mesh), "vertices"_a, "faces"_a, "colors"_a = py::none(), "confidence"_a = py::none())
      .def_readonly("frame", &FrameResult::number, "The number of the frame that it was made from.")
      .def_property_readonly("vertices", array_getter<float>(kMesh, &Mesh::vertices), "(V, 3) float32, in metres.")
      .def_property_readonly("faces", array_getter<int>(kMesh, &Mesh::faces),
                             "(F, 3) int32, anticlockwise seen from outside.")
      .def_property_readonly("colors", array_getter<std::uint8_t>(kMesh, &Mesh::colors), "(V, 3) uint8 sRGB, or None.")
      .def_property_readonly("confidence", array_getter<float>(kMesh, &Mesh::confidence),
                             "(V,) float32: 1 where measured, 0 where inferred; or None.")
      .def_property_readonly("texture", array_getter<std::uint8_t>(kTexture, &Texture::image),
                             "(S, S, 3) uint8 sRGB, or None.")
      .def_property_readonly("uvs", array_getter<float>(kTexture, &Texture::uvs),
                             "(U, 2) float32, from the texture's top left corner; or None.")
      .def_property_readonly("uv_faces", array_getter<int>(kTexture, &Texture::faces),
                             "(F, 3) int32: each face's corners in uvs; or None.")
      .def(py::pickle(&state_of, &mesh_from_state))
      .def("__repr__", [](const FrameResult& result) {
        return fmt::format("<vrecon.Mesh of frame {}: {} vertices, {} faces>", result.number,
                           result.mesh.vertices.size(), result.mesh.faces.size());
      });

  module.def(
      "simplify",
      [](const FrameResult& given, int faces) {
        return compute(
            [&] { return FrameResult{.number = given.number, .mesh = simplify(checked(given), faces).mesh}; });
      },
      "mesh"_a, "faces"_a, "Returns a mesh of at most this many faces, closed if this one is, and without a texture.");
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

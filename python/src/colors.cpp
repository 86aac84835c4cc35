#include <numeric>
#include <vrecon/color/baking.hpp>
#include <vrecon/implicit/colornet.hpp>

#include "core.hpp"

namespace vrecon::python {
namespace {

/// PhotoColors, with what a Painter needs beside them.
struct GatheredColors {
  PhotoColors colors;
  Rig rig;
  std::shared_ptr<const std::vector<Image<Rgb>>> photos;
  Vec3 first_vertex_m;  ///< Tells whether the mesh has been moved since.
};

GatheredColors gather(const FrameResult& given, const Views& views, float spacing_mm, const py::kwargs& settings) {
  const auto options = settings_from<ColoringOptions>(settings);
  return compute([&] {
    const PreparedFrame& frame = views.frame;
    const DeviceMesh mesh(checked(given), views.device());
    return GatheredColors{
        gather_colors(mesh, DeviceAdjacency(mesh), spacing_mm / 1000, frame.rig, frame.maps, *frame.photos, options),
        frame.rig, frame.photos, given.mesh.vertices.at(0)};
  });
}

Painter make_painter(const FrameResult& given, const GatheredColors* gathered,
                     const std::optional<Dense<double>>& moved_by) {
  constexpr float kMostDriftM = 0.02f;
  if (gathered == nullptr && moved_by) throw Error("moved_by is given without colors; expected both or neither");
  const Pose pose = moved_by ? Pose(pose_of(*moved_by, "moved_by").cast<float>()) : Pose::Identity();
  return compute([&] {
    const Mesh& mesh = checked(given);
    if (gathered == nullptr) return Painter(mesh, given.texture);
    if ((pose * gathered->first_vertex_m - mesh.vertices.at(0)).norm() > kMostDriftM)
      throw Error("the mesh is not where its colors were gathered; expected moved_by to be the pose that moved it");
    return Painter(mesh, gathered->colors, transform(gathered->rig, pose), gathered->photos);
  });
}

FrameResult bake(const py::object& mesh, const Painter& painter, int side_px, const py::object& given_weights,
                 const py::kwargs& settings) {
  if (!py::isinstance<FrameResult>(mesh)) throw py::type_error("expected a vrecon.Mesh to bake a texture for");
  const auto& given = mesh.cast<const FrameResult&>();
  const auto options = settings_from<BakingOptions>(settings);
  const std::vector<float> weights = weights_of(given_weights, given.mesh);
  Simplified target{checked(given), std::vector<int>(painter.mesh().vertices.size())};
  std::iota(target.sources.begin(), target.sources.end(), 0);
  if (py::isinstance<SimplifiedMesh>(mesh)) target.sources = mesh.cast<const SimplifiedMesh&>().sources;
  return compute([&] {
    Texture texture = bake_texture(target, painter, side_px, weights, options);
    FrameResult result = with_mesh(given, std::move(target.mesh));
    result.texture = std::move(texture);
    return result;
  });
}

void bind_vertex_colors(py::module_& module) {
  py::class_<GatheredColors>(module, "PhotoColors", "All that the photos say about the colours of a mesh's vertices.")
      .def_property_readonly(
          "cameras", [](const GatheredColors& self) { return self.colors.cameras; },
          "The places in the rig of the cameras that have both a photo and a subject. There may be none.")
      .def_property_readonly(
          "gains", [](const GatheredColors& self) { return copy_of<float>(self.colors.gains.download()); },
          "(cameras, 3): the factors that balance each photo's red, green and blue.")
      .def_property_readonly(
          "blend",
          [](const GatheredColors& self) -> py::object {
            if (self.colors.cameras.empty()) return py::none();
            return copy_of<std::uint8_t>(compute([&] { return round_colors(self.colors.blend).download(); }));
          },
          "(V, 3) uint8: the photos' mean, weighted by visibility and angle. None without cameras.");
  module.def("gather_colors", &gather, "mesh"_a, "views"_a, "spacing_mm"_a = 1000 * ReconstructorOptions().voxel_m,
             with_settings<ColoringOptions>("Samples, balances and blends the photos on a mesh that is in the upright "
                                            "frame, and whose vertices are about `spacing_mm` apart.")
                 .c_str());
  py::class_<ColorNet>(module, "ColorNet",
                       "The network that colours a mesh. `weights` is a folder that vrecon-train wrote.")
      .def(py::init([](const std::optional<Path>& weights, const std::string& device_name) {
             const Device device = resolve(value_of(device_name, kDeviceNames, "device"));
             return compute([&] { return ColorNet(load_weights(kColorNetFile, weights), device); });
           }),
           "weights"_a = py::none(), py::kw_only(), "device"_a = kDeviceNames[0].first)
      .def(
          "infer",
          [](const ColorNet& self, const GatheredColors& gathered) -> py::object {
            if (gathered.colors.cameras.empty()) return py::none();
            return copy_of<std::uint8_t>(compute([&] { return self.infer(gathered.colors).download(); }));
          },
          "colors"_a, "(V, 3) uint8: a colour for each vertex, from what gather_colors found. None without cameras.")
      .def(
          "paint",
          [](const ColorNet& self, const FrameResult& given, const Views& views) {
            return compute([&] {
              FrameResult result{views.frame.number, checked(given)};
              self.paint(result.mesh, views.frame.rig, views.frame.maps, *views.frame.photos);
              return result;
            });
          },
          "mesh"_a, "views"_a,
          "Both steps in one: a coloured copy of a mesh that is in the upright frame, and has evenly spaced vertices.");
}

}  // namespace

void bind_colors(py::module_& module) {
  constexpr int kBakedSidePx = 2048;
  bind_vertex_colors(module);
  py::class_<Painter>(module, "Painter",
                      R"(A finely divided mesh with its colour at any point, for baking and for takes.

With the `colors` that were gathered for the mesh, it paints from the photos. If the mesh has been transformed since,
`moved_by` is that pose. Without them it paints from the mesh's texture, or else its vertex colours, or else grey.)")
      .def(py::init(&make_painter), "mesh"_a, "colors"_a = py::none(), py::kw_only(), "moved_by"_a = py::none())
      .def_property_readonly(
          "mesh", [](const Painter& self) { return FrameResult{.mesh = self.mesh()}; }, "A copy of the fine mesh.");
  module.def(
      "bake_texture", &bake, "mesh"_a, "painter"_a, "side_px"_a = kBakedSidePx, "weights"_a = py::none(),
      with_settings<BakingOptions>(R"(Returns the mesh with a texture. It is `painter.mesh`, or simplify() of that.

With `weights`, one for each face, a face gets that many times its share of texels.)")
          .c_str());
}

}  // namespace vrecon::python

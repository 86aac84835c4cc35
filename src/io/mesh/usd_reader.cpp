#include <charconv>
#include <vrecon/core/light.hpp>

#include "io/mesh/materials.hpp"
#include "io/mesh/usd_scene.hpp"

namespace vrecon {
namespace {

/// Returns the values of an attribute's first time sample, or none if the clip lacks it. Each T is made of Scalars.
template <class T, class Scalar>
std::vector<T> usd_values(std::string_view clip, std::string_view attribute) {
  constexpr std::size_t kWidth = sizeof(T) / sizeof(Scalar);  // NOLINT(bugprone-sizeof-expression)
  const std::size_t name_at = clip.find(fmt::format(" {}.timeSamples", attribute));
  if (name_at == std::string_view::npos) return {};
  const std::size_t begin = std::min(clip.find('[', name_at), clip.size()), end = clip.find(']', begin);
  if (end == std::string_view::npos) throw Error("its {} are cut off", attribute);

  std::vector<T> values;
  std::size_t count = 0;
  for (std::size_t at = begin; (at = clip.find_first_not_of("[(), ", at)) < end; ++count) {
    if (count % kWidth == 0) values.emplace_back();
    Scalar& number = reinterpret_cast<Scalar*>(&values.back())[count % kWidth];
    const std::from_chars_result read = std::from_chars(&clip[at], &clip[end], number);
    if (read.ec != std::errc() || !std::isfinite(double(number))) throw Error("its {} are not all numbers", attribute);
    at += read.ptr - &clip[at];
  }
  if (count % kWidth != 0) throw Error("its {} are cut off", attribute);
  return values;
}

bool all_below(std::span<const Vec3i> faces, std::size_t count) {
  return std::ranges::all_of(faces,
                             [&](const Vec3i& face) { return face.minCoeff() >= 0 && face.maxCoeff() < int(count); });
}

}  // namespace

TexturedMesh read_usd_frame(const Path& path) {
  const std::string clip = read_file(path);
  try {
    Mesh mesh{.vertices = usd_values<Vec3, float>(clip, "points"),
              .faces = usd_values<Vec3i, int>(clip, "faceVertexIndices"),
              .confidence = usd_values<float, float>(clip, "primvars:confidence")};
    for (const Vec3& light : usd_values<Vec3, float>(clip, "primvars:displayColor"))
      mesh.colors.push_back(srgb_from_linear(light));
    const std::vector<Vec2> places = usd_values<Vec2, float>(clip, "primvars:st");
    const std::vector<Vec3i> uv_faces = usd_values<Vec3i, int>(clip, "primvars:st:indices");
    const auto fits = [](const auto& values, const auto& owners) {
      return values.empty() || values.size() == owners.size();
    };
    if (mesh.faces.empty() || !all_below(mesh.faces, mesh.vertices.size()) || !all_below(uv_faces, places.size()) ||
        !fits(mesh.colors, mesh.vertices) || !fits(mesh.confidence, mesh.vertices) || !fits(uv_faces, mesh.faces)) {
      throw Error("its arrays do not make a mesh");
    }
    std::vector<FaceMapping> mappings;
    mappings.reserve(uv_faces.size());
    for (const Vec3i& face : uv_faces) mappings.push_back({.uvs = {places[face[0]], places[face[1]], places[face[2]]}});
    const Material material{.image = path.stem().string() + ".jpg"};
    return with_texture(std::move(mesh), std::move(mappings), {&material, 1}, path);
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

}  // namespace vrecon

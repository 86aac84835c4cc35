#include <algorithm>
#include <vrecon/core/error.hpp>
#include <vrecon/io/images.hpp>

#include "camera/upright.hpp"
#include "io/mesh/mesh_formats.hpp"
#include "io/ply/ply_format.hpp"

namespace vrecon {

std::string encode_marked_jpeg(const Image<Rgb>& image) {
  const std::vector<std::uint8_t> jpeg = encode_jpeg(image);
  std::string bytes(jpeg.begin(), jpeg.end());
  // The comment goes after the JFIF segment, which has to come first. A segment is a marker and then a big-endian
  // length, which counts its own two bytes.
  constexpr std::size_t kJfifLengthAt = 4;
  const std::size_t jfif_length = 256 * std::size_t{jpeg.at(kJfifLengthAt)} + jpeg.at(kJfifLengthAt + 1);
  const std::string comment = fmt::format("\xFF\xFE{}{}{}", '\0', char(kOwnMark.size() + 2), kOwnMark);
  return bytes.insert(kJfifLengthAt + jfif_length, comment);
}

std::vector<FileContents> encode_mesh(const Path& path, const Mesh& mesh, const Texture& texture, const Vec3& up) {
  const std::string extension = extension_of(path);
  if (extension != ".ply" && extension != ".obj" && extension != ".glb")
    throw Error("cannot write a mesh as {}; expected a name that ends in .ply, .obj or .glb", path.string());
  if (mesh.faces.empty()) throw Error("cannot write {}: the mesh has no faces", path.string());
  std::vector<FileContents> files;
  const Path image = Path(path).replace_extension(".jpg"), material = Path(path).replace_extension(".mtl");
  if (!texture.empty() && extension != ".glb") {
    if (std::ranges::any_of(path.filename().string(), [](unsigned char c) { return c <= ' '; }))
      throw Error("{} could not name its texture; expected a file name without spaces, or .glb", path.string());
    files.push_back({image, encode_marked_jpeg(texture.image)});
    if (extension == ".obj") files.push_back({material, encode_mtl(image.filename().string())});
  }
  std::string bytes;
  if (extension == ".ply") bytes = encode_ply(mesh, Eigen::Vector3d::Zero(), texture, image.filename().string());
  if (extension == ".obj") bytes = encode_obj(mesh, texture, material.filename().string());
  if (extension == ".glb") bytes = encode_glb(mesh, texture, upright_from_world(up));
  files.push_back({path, std::move(bytes)});
  return files;
}

std::vector<Path> write_mesh(const Path& path, const Mesh& mesh, const Texture& texture, const Vec3& up) {
  const std::vector<FileContents> files = encode_mesh(path, mesh, texture, up);
  for (const FileContents& file : files) {
    if (file.path != path && exists(file.path) && !has_own_mark(file.path))
      throw Error("{} was not written by vrecon and would be overwritten; choose another name", file.path.string());
  }
  std::vector<Path> written;
  for (const FileContents& file : files) {
    write_file(file.path, file.bytes);
    written.push_back(file.path);
  }
  return written;
}

}  // namespace vrecon

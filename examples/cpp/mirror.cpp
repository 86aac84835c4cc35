// mirror CAPTURE OUT.ply: reconstructs a mirror-like object from a folder of posed photos.
#include <iostream>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/photo_folder.hpp>
#include <vrecon/specular/reconstruct.hpp>

int main(int argc, char** argv) try {
  using namespace vrecon;
  if (argc != 3) throw std::invalid_argument("expected a photo capture, and the name of a .ply file");
  const PhotoFolder folder = read_photo_folder(argv[1]);
  const specular::Result result = specular::reconstruct(folder.photos, read_panorama(find_panorama(argv[1])));
  write_ply(argv[2], result.mesh, result.origin);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// mirror_stages CAPTURE OUT.ply: makes the mesh of vrecon-specular, stage by stage.
#include <iostream>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/photo_folder.hpp>
#include <vrecon/specular/refinement.hpp>

int main(int argc, char** argv) try {
  using namespace vrecon;
  using namespace vrecon::specular;
  if (argc != 3) throw std::invalid_argument("expected a photo capture, and the name of a .ply file");
  const PhotoFolder folder = read_photo_folder(argv[1]);
  const Image<Vec3> panorama = has_panorama(argv[1]) ? read_panorama(find_panorama(argv[1])) : Image<Vec3>();

  const specular::Views views = place_views(folder.photos);
  const Hull rough = carve_hull(views);
  const std::optional<Table> table = find_table(views, rough.mesh);
  const Hull hull = remesh_hull(views, rough, table, starting_edge_factor());

  const auto [environment, response] = estimate_environment(views, hull.mesh, table, panorama);
  const Model model{views, environment, fit_radiometry(views, hull.mesh, environment, response)};
  check_appearance(model, hull.mesh);

  const Refinement refinement = refine(model, hull);
  const std::optional<std::string> fault = check_agreement(refinement);
  if (fault) std::cerr << "the mesh is only the visual hull, since " << *fault << '\n';
  const Mesh mesh = fault ? fine_hull(views, rough, table).mesh : refinement.mesh;
  write_ply(argv[2], finish_mesh(views, mesh, hull.edge_length), views.mesh_origin());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

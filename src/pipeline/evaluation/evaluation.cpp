#include <map>
#include <vrecon/core/error.hpp>
#include <vrecon/io/evaluation.hpp>
#include <vrecon/io/mesh_file.hpp>

#include "io/mesh/stored_report.hpp"

namespace vrecon {
namespace {

/// vrecon-fuse turns a GLB upright, and says how in the report beside it.
Eigen::Matrix3f find_world_from_upright(const Path& folder) {
  const std::optional<nlohmann::json> report = read_report(folder);
  if (!report) return Eigen::Matrix3f::Identity();
  return upright_from_world_in(*report, folder).transpose();
}

/// Reads a mesh into the world of its capture. The meshes of one folder share `world_from_upright`, once it is found.
Mesh read_surface(const Path& path, std::optional<Eigen::Matrix3f>& world_from_upright) {
  Mesh mesh = read_mesh_without_texture(path);
  if (!(area_m2(mesh) > 0)) throw Error("{} has no area; expected a surface", path.string());
  if (extension_of(path) != ".glb" || !has_own_mark(path)) return mesh;
  if (!world_from_upright) world_from_upright = find_world_from_upright(path.parent_path());
  for (Vec3& vertex : mesh.vertices) vertex = *world_from_upright * vertex;
  return mesh;
}

struct MeshPair {
  Path result, truth;
};

/// Pairs the meshes of two folders by their names without the extension. Truths without a result go into `unpaired`.
std::vector<MeshPair> pair_folders(const Path& result, const Path& truth, std::vector<Path>& unpaired) {
  struct Namesakes {
    std::vector<Path> results, truths;
  };
  std::map<Path, Namesakes> by_stem;
  for (const Path& file : list_files(result, mesh_extensions())) by_stem[file.stem()].results.push_back(file);
  for (const Path& file : list_files(truth, mesh_extensions())) by_stem[file.stem()].truths.push_back(file);
  std::vector<MeshPair> pairs;
  for (const auto& [stem, files] : by_stem) {
    const auto& [results, truths] = files;
    if (truths.empty()) continue;
    for (const std::vector<Path>& same : {results, truths}) {
      if (same.size() < 2) continue;
      throw Error("{} and {} have the same name; expected one mesh a frame", same[0].string(), same[1].string());
    }
    if (results.empty()) {
      unpaired.push_back(truths[0]);
    } else {
      pairs.push_back({.result = results[0], .truth = truths[0]});
    }
  }
  if (pairs.empty()) throw Error("no mesh in {} has the name of one in {}", result.string(), truth.string());
  return pairs;
}

}  // namespace

Evaluation evaluate(const Path& result, const Path& truth, const ComparisonOptions& options, const Progress& progress) {
  for (const Path& path : {result, truth}) {
    if (!std::filesystem::exists(path)) throw Error("{} does not exist; expected a mesh or a folder", path.string());
  }
  const bool folders = std::filesystem::is_directory(result);
  if (folders != std::filesystem::is_directory(truth)) {
    throw Error("only one of {} and {} is a folder; expected two meshes or two folders", result.string(),
                truth.string());
  }
  Evaluation evaluation;
  std::vector<MeshPair> pairs = {{.result = result, .truth = truth}};
  if (folders) pairs = pair_folders(result, truth, evaluation.truths_without_result);
  std::optional<Eigen::Matrix3f> result_turn, truth_turn;
  for (const auto& [result_file, truth_file] : pairs) {
    const Comparison one =
        compare(read_surface(result_file, result_turn), read_surface(truth_file, truth_turn), options);
    for (const auto figure : {&Comparison::p2s_mm, &Comparison::chamfer_mm, &Comparison::normal_consistency,
                              &Comparison::normal_error_deg, &Comparison::fscore_5mm}) {
      evaluation.mean.*figure += one.*figure / double(pairs.size());
    }
    ++evaluation.frames;
    if (progress) progress(evaluation.frames, std::ssize(pairs));
  }
  return evaluation;
}

}  // namespace vrecon

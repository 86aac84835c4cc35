#pragma once

#include <functional>
#include <vrecon/core/names.hpp>
#include <vrecon/specular/hull.hpp>
#include <vrecon/specular/normal_distribution.hpp>

/// @file
/// Turns a visual hull into the object, by its reflections (docs/mirror-method.md). Link vrecon::specular.
namespace vrecon::specular {

enum class Method : std::uint8_t {
  kDefault,  ///< Searches each vertex's depth, and then fits the mesh's reflections to the photos.
  kPaper,    ///< Follows Godard et al. (3DV 2015), as far as their supplement describes the method.
  kHull,     ///< Returns the visual hull of the masks.
  kOxholm1,  ///< For comparison only: kPaper with a Gaussian likelihood, after Oxholm and Nishino.
  kOxholm2,  ///< For comparison only: kOxholm1 with priors on the triangles in place of the paper's surface fit.
  kOxholm3,  ///< For comparison only: kOxholm2 with vertices that may move in any direction.
};

inline constexpr Names<Method, 6> kMethodNames = {{{"default", Method::kDefault},
                                                   {"paper", Method::kPaper},
                                                   {"hull", Method::kHull},
                                                   {"oxholm1", Method::kOxholm1},
                                                   {"oxholm2", Method::kOxholm2},
                                                   {"oxholm3", Method::kOxholm3}}};

/// Returns the `edge_factor` of remesh_hull() that a method starts from. The default one subdivides its mesh twice.
inline float starting_edge_factor(Method method = Method::kDefault) { return method == Method::kDefault ? 2 : 1; }

struct RefinementOptions {
  // Method::kDefault takes these four kinds of step in turn.
  int max_carving_rounds = 8;  ///< Rounds of the depth search, which carve the concavities.
  int crevice_rounds = 3;      ///< The same on a finer mesh, only where the photos still disagree.
  int settling_steps = 4;      ///< Gauss-Newton steps on blurred photos.
  int max_detail_steps = 14;   ///< The same on sharp photos, and a finer mesh again.

  float search_depth = 0.15f;  ///< The first round searches this share of Views::radius deep.
  float detail_bending = 20;   ///< Higher values give a smoother surface.

  int paper_iterations = 5;  ///< Of Method::kPaper, and of the variants after Oxholm and Nishino.
  NormalOptions normals;     ///< For Method::kPaper. Its `inter_reflections` holds for all methods.

  Settings settings() {
    Settings all = {
        {"max_carving_rounds", &max_carving_rounds, 1, 100}, {"crevice_rounds", &crevice_rounds, 0, 100},
        {"settling_steps", &settling_steps, 1, 100},         {"max_detail_steps", &max_detail_steps, 1, 100},
        {"search_depth", &search_depth, 0.01, 0.5},          {"detail_bending", &detail_bending, 0, 10000},
        {"paper_iterations", &paper_iterations, 1, 100}};
    for (const Setting& setting : normals.settings()) all.push_back(setting);
    return all;
  }
};

/// Called after each iteration, with the mesh so far and the share of the work that is done, from 0 to 1.
using IterationCallback = std::function<void(const Mesh& mesh, float share_done)>;

struct Refinement {
  Method method = Method::kDefault;
  Mesh mesh;  ///< In the scene's coordinates, with a confidence.
  /// The masks' margin, the gains, the material and the panorama are refined along with the mesh.
  Model model;
  float agreement = 0;  ///< 1 if the reflections match the photos, and 0 if a matte object would match as well.
};

/// `hull` is closed and manifold, as remesh_hull() gives it. Candidate normals are scored on `device`, and all else
/// runs on the CPU.
Refinement refine(Model model, Hull hull, Method method = Method::kDefault, const RefinementOptions& options = {},
                  const IterationCallback& on_iteration = {}, Device device = Device::kCpu);

/// Returns why the mesh cannot be trusted, if it cannot; the hull is then the best there is. If a panorama was given it
/// throws an Error instead, since that may itself be the fault. The variants after Oxholm and Nishino always pass.
std::optional<std::string> check_agreement(const Refinement& refinement, const DiagnosisOptions& options = {});

}  // namespace vrecon::specular

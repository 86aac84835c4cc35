#pragma once

#include <vrecon/core/progress.hpp>
#include <vrecon/specular/refinement.hpp>

/// Reconstructs mirror-like objects from posed photos. Link vrecon::specular.
///
///     PhotoFolder folder = read_photo_folder("capture");  // Or call crop_photo() on each of your own images.
///     specular::Result result = specular::reconstruct(folder.photos);  // A panorama may follow.
///     write_ply("object.ply", result.mesh, result.origin);
///
/// The other headers of this folder have its stages, which examples/cpp/mirror_stages.cpp calls one by one.
namespace vrecon::specular {

struct Options {
  Method method = Method::kDefault;

  /// If set, this is called with the surface before the first iteration and after each one, in the coordinates of
  /// Result::mesh. Method::kHull has no iterations and does not call it.
  std::function<void(const Mesh&)> on_iteration;

  Device device = Device::kAuto;  ///< Candidate normals are scored on this device. All else runs on the CPU.

  ViewOptions views;
  HullOptions hull;
  TableOptions table;
  EnvironmentOptions environment;
  DiagnosisOptions diagnosis;
  RefinementOptions refinement;

  Settings settings() {
    return join_settings({{"views", views.settings()},
                          {"hull", hull.settings()},
                          {"table", table.settings()},
                          {"environment", environment.settings()},
                          {"diagnosis", diagnosis.settings()},
                          {"refinement", refinement.settings()}});
  }
};

/// What the reflections revealed about the panorama and the object, and how well the mesh reproduces them.
struct Lighting {
  struct PhotoFit {
    std::string name;
    float error = 0;  ///< The mean difference from the rendering, on the object, in sRGB levels.

    /// The ratio of the photo's values to the panorama's. It is known only if the background shows the panorama.
    std::optional<float> exposure;
  };

  /// Turns directions in the world into the panorama's axes. Its determinant is -1 if the panorama is flipped.
  Eigen::Matrix3f panorama_from_world;

  /// The distance of the surroundings in the world's units. It is empty if they are too far away to tell.
  std::optional<double> panorama_distance;

  Vec3 tint;                     ///< The share of red, green and blue that the object reflects.
  float agreement = 0;           ///< 1 for a perfect match, and 0 if a matte object would match as well.
  std::vector<PhotoFit> photos;  ///< One for each photo of the object that was used, in their order.

  /// A picture with rows of photo, rendering and difference, for the best photo, two middling ones and the worst.
  Image<Rgb> comparison;

  float fresnel = 0;        ///< How fully the tint gives way to white at grazing angles. It is 1 for a real metal.
  float roughness_rad = 0;  ///< The typical tilt of the facets that are too small for the mesh.
  bool has_own_tone_curve = false;  ///< Whether the photos were not sRGB, and a curve was fitted to them.

  /// If no panorama was given, this is the one that was estimated, in linear light. Otherwise it is empty.
  Image<Vec3> estimated_panorama;
};

/// The plane of the table that an object stands on, in the world's coordinates.
struct TablePlane {
  Eigen::Vector3d up;     ///< Its unit normal, on the object's side.
  Eigen::Vector3d point;  ///< A point of it, under the object's middle.
};

struct Result {
  /// The surface is closed and free of self-intersections, and has the frame and units of the poses. Its confidence
  /// runs from 0, where no photo confirms the surface, to 1, where several do and its depth is determined.
  Mesh mesh;

  /// Add this to a vertex to get its position in the world. It is zero unless the object lies too far from the world's
  /// origin for floats.
  Eigen::Vector3d origin = Eigen::Vector3d::Zero();

  float mask_margin_px = 0;          ///< The masks were too large by this many pixels of the cropped photos.
  float pose_correction_deg = 0;     ///< The root mean square of the rotations that were applied to the cameras.
  std::optional<Lighting> lighting;  ///< Empty if the mesh is the visual hull.

  /// The photos that were left out because the other masks contradict theirs.
  std::vector<std::string> outvoted_photos;

  std::optional<TablePlane> table;  ///< If the photos show a table, the mesh is closed on it.

  /// If the object turned out to be no mirror, this says why, and the mesh is its visual hull. Otherwise it is empty.
  std::string why_only_hull;
};

/// Reconstructs the object that the photos show. The panorama is equirectangular, in linear light, and may face any
/// way. If it is empty, the surroundings are estimated from the photos.
///
/// It throws an Error if the masks and poses disagree; if the object is matte, varies in colour or stood on a
/// turntable; or if the reflections do not match a given panorama. The variants after Oxholm and Nishino skip that last
/// check, since they are meant to show how they fail.
Result reconstruct(std::span<const Photo> photos, const Image<Vec3>& panorama = {}, const Options& options = {},
                   const Progress& progress = {});

}  // namespace vrecon::specular

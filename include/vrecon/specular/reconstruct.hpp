#pragma once

#include <optional>
#include <span>
#include <vrecon/camera/photo.hpp>
#include <vrecon/core/device.hpp>
#include <vrecon/core/names.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/geometry/mesh.hpp>

/// Mirror-like objects from posed photos and a panorama. Link vrecon::specular.
///
///   PhotoFolder folder = read_photo_folder("capture");  // Or crop_photo() on each of your own images.
///   specular::Result result = specular::reconstruct(folder.photos, read_panorama("capture/panorama.hdr"));
///   write_ply("object.ply", result.mesh, result.origin);
namespace vrecon::specular {

enum class Method : std::uint8_t {
  kDefault,
  kPaper,  ///< Godard et al., as far as their supplement describes it.
  kHull,   ///< The visual hull alone. It needs no panorama.

  /// The supplement's three variants after Oxholm and Nishino, for comparison.
  kOxholm1,
  kOxholm2,
  kOxholm3,
};

inline constexpr Names<Method, 6> kMethodNames = {{{"default", Method::kDefault},
                                                   {"paper", Method::kPaper},
                                                   {"hull", Method::kHull},
                                                   {"oxholm1", Method::kOxholm1},
                                                   {"oxholm2", Method::kOxholm2},
                                                   {"oxholm3", Method::kOxholm3}}};

struct Options {
  Method method = Method::kDefault;

  /// Shown the surface at the start and after each iteration, placed as Result::mesh is.
  std::function<void(const Mesh&)> on_iteration;

  Device device = Device::kAuto;  ///< Of the likelihood. All else is done on the CPU.
};

/// What the reflections revealed, and how well the mesh reproduces them.
struct Lighting {
  struct PhotoFit {
    std::string name;
    float error = 0;                ///< The mean difference from the re-rendering, on the object, in sRGB levels.
    std::optional<float> exposure;  ///< The photo's light over the panorama's, if its background shows the panorama.
  };

  Eigen::Matrix3f panorama_from_world;      ///< Its determinant is -1 if the panorama is flipped.
  std::optional<double> panorama_distance;  ///< In the world's units. None if it is too far away to tell.
  Vec3 tint;                                ///< The share of red, green and blue that the object reflects.
  float agreement = 0;                      ///< 1 for a perfect match; 0 if a matte object would match as well.
  std::vector<PhotoFit> photos;
  Image<Rgb> comparison;  ///< Photo, re-rendering and difference, for the best photo, two middling ones and the worst.
};

struct Result {
  /// Closed, and free of self-intersections, in the poses' frame and units. Confidence runs from 0, where no photo
  /// confirms the surface, to 1, where several do.
  Mesh mesh;

  /// To be added to each vertex. It is zero unless the object lies too far from the world's origin for floats.
  Eigen::Vector3d origin = Eigen::Vector3d::Zero();

  float mask_margin_px = 0;          ///< By how much the masks were too large, in the pixels of the cropped photos.
  float pose_correction_deg = 0;     ///< The root mean square of the turns given to the cameras.
  std::optional<Lighting> lighting;  ///< None for Method::kHull.
};

/// Throws an Error, and returns no mesh, if masks and poses disagree or the reflections do not match the panorama.
/// The variants after Oxholm and Nishino skip that last check, since they are meant to show how they fail.
Result reconstruct(std::span<const Photo> photos, const Image<Vec3>& panorama, const Options& options = {},
                   const Progress& progress = {});

}  // namespace vrecon::specular

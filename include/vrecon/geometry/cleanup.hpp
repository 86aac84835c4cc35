#pragma once

#include <vrecon/core/settings.hpp>
#include <vrecon/geometry/device_mesh.hpp>

/// @file
/// Cleaning up a closed mesh. Link vrecon::core.
namespace vrecon {

struct CleanupOptions {
  float least_volume_m3 = 8e-6f;       ///< A cube of 2 cm. A cavity's volume is negative, so it goes too.
  float least_measured_m2 = 4e-4f;     ///< The cameras must have measured a square of 2 cm on a part,
  float least_measured_share = 0.08f;  ///< and this share of its area.

  /// Each pass takes a Laplacian step that shrinks the mesh (Taubin's lambda), and a slightly longer one that inflates
  /// it again (mu). More passes remove wider bumps.
  int smoothing_passes = 2;
  float shrinking_step = 0.65f, inflating_step = 0.67f;

  Settings settings() {
    return {{"least_volume_m3", &least_volume_m3, 0, 1},
            {"least_measured_m2", &least_measured_m2, 0, 1},
            {"least_measured_share", &least_measured_share},
            {"smoothing_passes", &smoothing_passes, 0, 100},
            {"shrinking_step", &shrinking_step},
            {"inflating_step", &inflating_step}};
  }
};

/// Returns a closed mesh without those parts that are cavities, that are tiny, or that hardly any camera measured.
/// A thrown ball and a second person stay. A mesh without confidence counts as measured all over.
DeviceMesh remove_specks(DeviceMesh mesh, const CleanupOptions& options = {});

/// Smooths a mesh without shrinking it, by the method of Taubin 1995.
DeviceMesh smooth(DeviceMesh mesh, const DeviceAdjacency& adjacency, const CleanupOptions& options = {});
Mesh smooth(Mesh mesh, const CleanupOptions& options = {});

}  // namespace vrecon

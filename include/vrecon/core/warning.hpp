#pragma once

#include <ostream>
#include <string>
#include <vrecon/core/names.hpp>

namespace vrecon {

/// docs/warnings.md says what each means.
enum class WarningCode : std::uint8_t {
  kOther,
  // Of a capture as a whole.
  kDoubtfulLens,
  kCalibrationFile,
  kUnusedImages,
  kDamagedRecording,
  kUnsynchronised,
  kMissingCamera,
  kCameraMoved,
  kCameraOutOfStep,
  kNobodyFound,
  kFrameGap,
  kUnevenRate,
  kUnknownRate,
  kBuiltInWeights,
  // Of a frame.
  kSkippedFrame,
  kDamagedView,
  kDamagedPhoto,
  kMissingView,
  kMissingPhoto,
  kEmptyMask,
  kNoDepthInMask,
  kDepthRemoved,
  kImplausibleDepth,
  kCutOff,
  kNoOverlap,
  kDisagreement,
  kNoSubject,
  kNoSurface,
  kNoTexture,
  // Of what is written.
  kSound,
  kFilesMoved,
  kForeignFile,
  kIncompleteTake,
  // Of a mirror-like object.
  kPhotoLeftOut,
  kPhotoMisfit,
  kFlippedPanorama,
  kOnlyHull,
};

inline constexpr Names<WarningCode, 37> kWarningCodeNames = {{
    {"other", WarningCode::kOther},
    {"doubtful_lens", WarningCode::kDoubtfulLens},
    {"calibration_file", WarningCode::kCalibrationFile},
    {"unused_images", WarningCode::kUnusedImages},
    {"damaged_recording", WarningCode::kDamagedRecording},
    {"unsynchronised", WarningCode::kUnsynchronised},
    {"missing_camera", WarningCode::kMissingCamera},
    {"camera_moved", WarningCode::kCameraMoved},
    {"camera_out_of_step", WarningCode::kCameraOutOfStep},
    {"nobody_found", WarningCode::kNobodyFound},
    {"frame_gap", WarningCode::kFrameGap},
    {"uneven_rate", WarningCode::kUnevenRate},
    {"unknown_rate", WarningCode::kUnknownRate},
    {"built_in_weights", WarningCode::kBuiltInWeights},
    {"skipped_frame", WarningCode::kSkippedFrame},
    {"damaged_view", WarningCode::kDamagedView},
    {"damaged_photo", WarningCode::kDamagedPhoto},
    {"missing_view", WarningCode::kMissingView},
    {"missing_photo", WarningCode::kMissingPhoto},
    {"empty_mask", WarningCode::kEmptyMask},
    {"no_depth_in_mask", WarningCode::kNoDepthInMask},
    {"depth_removed", WarningCode::kDepthRemoved},
    {"implausible_depth", WarningCode::kImplausibleDepth},
    {"cut_off", WarningCode::kCutOff},
    {"no_overlap", WarningCode::kNoOverlap},
    {"disagreement", WarningCode::kDisagreement},
    {"no_subject", WarningCode::kNoSubject},
    {"no_surface", WarningCode::kNoSurface},
    {"no_texture", WarningCode::kNoTexture},
    {"sound", WarningCode::kSound},
    {"files_moved", WarningCode::kFilesMoved},
    {"foreign_file", WarningCode::kForeignFile},
    {"incomplete_take", WarningCode::kIncompleteTake},
    {"photo_left_out", WarningCode::kPhotoLeftOut},
    {"photo_misfit", WarningCode::kPhotoMisfit},
    {"flipped_panorama", WarningCode::kFlippedPanorama},
    {"only_hull", WarningCode::kOnlyHull},
}};

/// A problem that does not stop the work. It prints as its text, and converts to that string.
struct Warning {
  WarningCode code = WarningCode::kOther;
  std::string text;      ///< A whole message, which names the camera too.
  std::string camera{};  ///< Empty unless it concerns one camera, or one photo of a mirror-like object.

  operator const std::string&() const { return text; }
  bool operator==(const Warning&) const = default;
  friend std::ostream& operator<<(std::ostream& stream, const Warning& warning) { return stream << warning.text; }
};

/// Returns a warning whose text opens with the camera's name.
inline Warning camera_warning(WarningCode code, const std::string& camera, std::string_view text) {
  return {code, camera + ": " + std::string(text), camera};
}

}  // namespace vrecon

template <>
struct fmt::formatter<vrecon::Warning> : fmt::formatter<std::string_view> {
  template <class Context>
  auto format(const vrecon::Warning& warning, Context& context) const {
    return fmt::formatter<std::string_view>::format(warning.text, context);
  }
};

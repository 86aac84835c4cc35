#pragma once

#include <vrecon/io/take_file.hpp>

#include "core/binary_file.hpp"

/// The boxes of a take file, which docs/take-format.md defines and web/take_file.js reads too.
namespace vrecon {

inline constexpr const char* kTakeFile = "take.mp4";
inline constexpr std::int64_t kMostTakeFrames = 1'000'000;
inline constexpr int kMostSegmentFrames = 250;
inline constexpr float kMostTakeFps = 1000;

/// The 16-byte names of vrecon's two kinds of "uuid" box.
inline constexpr std::string_view kHeaderBoxName = "vrecon-take-head", kMeshBoxName = "vrecon-take-mesh";

/// The header's entry for a segment: a keyframe with its tracked frames, or a stretch of empty frames.
struct SegmentEntry {
  std::uint32_t frames = 0, bytes = 0, checksum = 0;
};

/// All that comes before a take's first segment.
struct TakeHeader {
  std::string movie_boxes;  ///< MP4's own "ftyp" and "moov", which any of the segments may follow.
  TakeInfo info;
  std::vector<SegmentEntry> segments;
  std::uint32_t checksum = 0;  ///< Set by read(). Covers the other checksums, and so the whole file.

  /// Returns the bytes, whose number does not depend on the segments' entries.
  std::string encode() const;

  /// Reads the header, and sets `end` to the place after it. Throws an Error unless it is whole, keeps to the limits,
  /// and accounts for the file's size.
  static TakeHeader read(const BinaryFile& file, std::int64_t& end);
};

bool is_take_file(const Path& path);

/// Returns the whole box of that type at `at`, and moves `at` past it. Throws an Error if another is there.
std::string read_box(const BinaryFile& file, std::int64_t& at, std::string_view type);

/// Returns a "uuid" box of that name.
std::string own_box(std::string_view name, std::string_view contents);

/// Consumes such a box from the front of the bytes, and returns its contents.
std::string_view take_own_box(ByteReader& bytes, std::string_view name);

/// Returns the CRC-32.
std::uint32_t checksum_of(std::string_view bytes);

}  // namespace vrecon

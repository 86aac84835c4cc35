#include "io/image/claimed_size.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <string>

namespace vrecon {
namespace {

constexpr std::size_t kLongestTextHeaderBytes = 1U << 16U;

/// Reads unsigned numbers of up to four bytes. Bytes beyond the end are left out.
struct Numbers {
  std::string_view bytes;
  std::endian order = std::endian::big;

  std::int64_t at(std::size_t offset, std::size_t length) const {
    std::string digits(bytes.substr(std::min(offset, bytes.size()), length));
    if (order == std::endian::little) std::ranges::reverse(digits);
    std::int64_t value = 0;
    for (const char digit : digits) value = value * 256 + std::uint8_t(digit);
    return value;
  }
  std::int64_t signed_at(std::size_t offset) const { return std::int32_t(at(offset, 4)); }
};

/// A Radiance header ends in a line such as "-Y 512 +X 1024".
ClaimedSize hdr_size(std::string_view header) {
  ClaimedSize size;
  for (const auto& [axis, length] : {std::pair{"\n-Y ", &size.height}, std::pair{" +X ", &size.width}}) {
    const std::size_t at = header.find(axis);
    if (at != std::string_view::npos) std::from_chars(header.data() + at + 4, header.data() + header.size(), *length);
  }
  return size;
}

/// An OpenEXR header has the attribute dataWindow, which holds the first x and y and then the last.
ClaimedSize exr_size(std::string_view header) {
  constexpr std::string_view kWindow("dataWindow\0box2i\0\x10\0\0\0", 21);
  const std::size_t at = header.find(kWindow);
  if (at == std::string_view::npos) return {};
  const Numbers corners{header.substr(at + kWindow.size()), std::endian::little};
  return {corners.signed_at(8) - corners.signed_at(0) + 1, corners.signed_at(12) - corners.signed_at(4) + 1};
}

/// A JPEG is a chain of segments. Returns the contents of the first for which `is_wanted(marker, contents)` holds.
template <class IsWanted>
std::string_view jpeg_segment(const Numbers& file, const IsWanted& is_wanted) {
  for (std::size_t segment = 2; file.at(segment, 1) == 0xFF; segment += 2 + file.at(segment + 2, 2)) {
    const std::string_view contents = file.bytes.substr(std::min(segment + 4, file.bytes.size()));
    if (is_wanted(file.at(segment + 1, 1), contents)) return contents;
  }
  return {};
}

/// A JPEG's start-of-frame segment holds the height and then the width.
ClaimedSize jpeg_size(const Numbers& file) {
  constexpr int kFirstFrameMarker = 0xC0, kLastFrameMarker = 0xC3;
  const Numbers frame{jpeg_segment(file, [](std::int64_t marker, std::string_view /*contents*/) {
    return marker >= kFirstFrameMarker && marker <= kLastFrameMarker;
  })};
  return {frame.at(3, 2), frame.at(1, 2)};
}

/// Returns the value with this tag in the first directory of a TIFF, or 0 if there is none.
std::int64_t tiff_value(std::string_view tiff, int tag) {
  constexpr int kShortType = 3, kEntryBytes = 12;
  const Numbers file{tiff, tiff.starts_with("II") ? std::endian::little : std::endian::big};
  const std::int64_t directory = file.at(4, 4), entry_count = file.at(directory, 2);
  for (std::int64_t i = 0; i < entry_count; ++i) {
    const std::int64_t entry = directory + 2 + kEntryBytes * i;
    if (file.at(entry, 2) == tag) return file.at(entry + 8, file.at(entry + 2, 2) == kShortType ? 2 : 4);
  }
  return 0;
}

ClaimedSize tiff_size(std::string_view tiff) {
  constexpr int kWidthTag = 256, kHeightTag = 257;
  return {tiff_value(tiff, kWidthTag), tiff_value(tiff, kHeightTag)};
}

/// Returns the bytes from a JPEG's EXIF data on, which are laid out as a TIFF.
std::string_view jpeg_exif(const Numbers& file) {
  constexpr int kExifMarker = 0xE1;
  static constexpr std::string_view kOpening("Exif\0\0", 6);
  const std::string_view exif = jpeg_segment(file, [](std::int64_t marker, std::string_view contents) {
    return marker == kExifMarker && contents.starts_with(kOpening);
  });
  return exif.empty() ? exif : exif.substr(kOpening.size());
}

/// Returns a PNG's EXIF data. Each of its chunks is a length, a name, the contents and a checksum.
std::string_view png_exif(const Numbers& file) {
  for (std::size_t chunk = 8; chunk + 8 <= file.bytes.size(); chunk += 12 + file.at(chunk, 4)) {
    if (file.bytes.substr(chunk + 4, 4) == "eXIf") return file.bytes.substr(chunk + 8, file.at(chunk, 4));
  }
  return {};
}

}  // namespace

ClaimedSize claimed_size(std::string_view bytes) {
  const Numbers big{bytes, std::endian::big}, little{bytes, std::endian::little};
  if (bytes.starts_with("#?")) return hdr_size(bytes.substr(0, kLongestTextHeaderBytes));
  if (bytes.starts_with("v/1\x01")) return exr_size(bytes.substr(0, kLongestTextHeaderBytes));
  if (bytes.starts_with("\x89PNG")) return {big.at(16, 4), big.at(20, 4)};
  if (bytes.starts_with("\xFF\xD8")) return jpeg_size(big);
  if (bytes.starts_with("II*") || bytes.starts_with(std::string_view("MM\0*", 4))) return tiff_size(bytes);
  if (bytes.starts_with("BM")) return {little.signed_at(18), std::abs(little.signed_at(22))};
  return {};
}

std::string_view only_exr_channel(std::string_view bytes) {
  // The attribute has its size, and then each channel's name and properties. A zero ends each name, and the list.
  constexpr std::string_view kList("channels\0chlist\0", 16);
  constexpr std::size_t kSizeBytes = 4, kPropertyBytes = 16;
  const std::size_t at =
      bytes.starts_with("v/1\x01") ? bytes.substr(0, kLongestTextHeaderBytes).find(kList) : std::string_view::npos;
  if (at == std::string_view::npos) return {};
  const Numbers attribute{bytes.substr(at + kList.size()), std::endian::little};
  const std::string_view list =
      attribute.bytes.substr(std::min(kSizeBytes, attribute.bytes.size()), attribute.at(0, kSizeBytes));
  const std::string_view name = list.substr(0, list.find('\0'));
  return list.size() == name.size() + kPropertyBytes + 2 ? name : std::string_view();
}

int claimed_orientation(std::string_view bytes) {
  constexpr int kOrientationTag = 274, kLastOrientation = 8;
  std::string_view exif;
  if (bytes.starts_with("\x89PNG")) exif = png_exif({bytes});
  if (bytes.starts_with("\xFF\xD8")) exif = jpeg_exif({bytes});
  const std::int64_t orientation = tiff_value(exif, kOrientationTag);
  return orientation >= 1 && orientation <= kLastOrientation ? int(orientation) : 1;
}

}  // namespace vrecon

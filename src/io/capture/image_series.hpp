#pragma once

#include <optional>
#include <vrecon/core/files.hpp>

/// Puts the images of one folder in order, by the frame numbers or times in their names.
namespace vrecon {

enum class ImageKind : std::uint8_t { kDepth, kMask, kColor };

/// One camera's images of one kind, in the order of the number in their names.
struct ImageSeries {
  Path folder;
  std::vector<std::string> names;
  std::vector<std::int64_t> numbers;  ///< Frame numbers, or the whole part of times.
  std::vector<double> fractions;      ///< What follows the decimal point. It is empty if the names have none.

  bool empty() const { return names.empty(); }
  Path file(int place) const { return folder / names.at(place); }
};

/// Only ASCII letters change.
std::string lower_case(std::string_view text);

/// Returns whether a file's extension is that of an image, be it of a format that vrecon reads or not.
bool is_image(std::string_view name);

/// Makes a series of those of a folder's images that belong to one, and leaves the others in `names`.
ImageSeries extract_series(const Path& folder, std::vector<std::string>& names, ImageKind kind);

/// Returns the microseconds in a unit of this number, if it is a time since 1970 between the years 2001 and 2096.
std::optional<double> epoch_unit_us(std::int64_t number);

}  // namespace vrecon

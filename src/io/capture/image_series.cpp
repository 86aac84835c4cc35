#include "io/capture/image_series.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <map>
#include <numeric>
#include <span>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

using FileNames = std::vector<std::string>;

/// Where a frame has two files, one of these formats goes before the other.
constexpr std::array<std::string_view, 3> kUsualFormats = {"png", "jpg", "jpeg"};
constexpr std::array<std::string_view, 8> kOtherFormats = {"tif", "tiff", "bmp", "webp", "pgm", "ppm", "exr", "npy"};

/// Image formats that vrecon does not read, and so warns of.
constexpr std::array<std::string_view, 12> kUnreadFormats = {"gif", "heic", "heif", "avif", "jp2", "jxl",
                                                             "tga", "dng",  "pfm",  "raw",  "bin", "npz"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; }

std::string_view stem_of(std::string_view name) { return name.substr(0, name.rfind('.')); }

/// Returns the extension in lower case, without its dot.
std::string format_of(std::string_view name) {
  return lower_case(name.substr(std::min(stem_of(name).size() + 1, name.size())));
}

bool is_among(std::span<const std::string_view> formats, std::string_view format) {
  return std::ranges::find(formats, format) != formats.end();
}

bool can_hold(std::string_view format, ImageKind kind) {
  // An array does not say in which order its colours are, and linear light would need an exposure.
  if (kind == ImageKind::kColor && (format == "npy" || format == "exr")) return false;
  return is_among(kUsualFormats, format) || is_among(kOtherFormats, format);
}

/// A file's name without its extension, taken apart into its numbers and the text around them.
struct ParsedName {
  std::string pattern;  ///< The text in lower case, with a slash for each number, since no name has a slash.
  std::vector<std::string_view> numbers;

  void parse(std::string_view name) {
    pattern.clear();
    numbers.clear();
    const std::string_view stem = stem_of(name);
    const auto end_of_digits = [&](std::size_t at) {
      while (at < stem.size() && is_digit(stem[at])) ++at;
      return at;
    };
    for (std::size_t at = 0; at < stem.size();) {
      std::size_t end = end_of_digits(at);
      if (end == at) {
        pattern += lower_letter(stem[at++]);
        continue;
      }
      if (end + 1 < stem.size() && stem[end] == '.' && is_digit(stem[end + 1])) end = end_of_digits(end + 1);
      pattern += '/';
      numbers.push_back(stem.substr(at, end - at));
      at = end;
    }
  }
};

/// A number in a name. A double alone would lose the last digits of a time in nanoseconds.
struct Decimal {
  std::int64_t whole = 0;
  double fraction = 0;

  auto operator<=>(const Decimal&) const = default;
};

Decimal parse_decimal(std::string_view digits, const Path& folder, const std::string& name) {
  Decimal value;
  const char* end = digits.data() + digits.size();
  const auto [point, status] = std::from_chars(std::to_address(digits.begin()), end, value.whole);
  if (status != std::errc() || value.whole == std::numeric_limits<std::int64_t>::max())
    throw Error("the number in {} is too large; expected one below 2^63 - 1", (folder / name).string());
  std::from_chars(point, end, value.fraction);
  return value;
}

/// Returns the pattern of the names that make up the series: plain numbers if there are any, or else the commonest.
std::string choose_pattern(const FileNames& names, ImageKind kind) {
  std::map<std::string, std::size_t> counts;
  ParsedName parsed;
  for (const std::string& name : names) {
    parsed.parse(name);
    const std::string format = format_of(name);
    if (parsed.pattern == "/" && is_among(kUsualFormats, format)) return parsed.pattern;
    if (!parsed.numbers.empty() && can_hold(format, kind)) ++counts[parsed.pattern];
  }
  if (counts.empty()) return "/";
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

/// Names such as "cam1_000012" or "0012_1700000000033" hold several numbers. Of those that vary from file to file,
/// this returns the place of a time if there is one, and otherwise of the first.
std::size_t choose_number(const std::vector<std::vector<Decimal>>& columns, const Path& example) {
  std::vector<std::size_t> varying;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (std::ranges::adjacent_find(columns[c], std::not_equal_to()) != columns[c].end()) varying.push_back(c);
  }
  if (varying.empty()) return columns.size() - 1;
  if (varying.size() == 1) return varying[0];

  std::vector<std::size_t> order(columns[0].size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t file) { return columns[varying[0]][file]; });
  for (const std::size_t c : varying) {
    const auto fails_to_rise = [&](std::size_t a, std::size_t b) { return columns[c][a] >= columns[c][b]; };
    if (std::ranges::adjacent_find(order, fails_to_rise) != order.end()) {
      throw Error("{} and the files beside it have several numbers in their names; expected one frame number or time",
                  example.string());
    }
  }
  const auto time =
      std::ranges::find_if(varying, [&](std::size_t c) { return epoch_unit_us(columns[c][0].whole) > 0; });
  return time != varying.end() ? *time : varying[0];
}

/// Returns the number in each name, if every name is a whole number followed by this extension.
std::optional<std::vector<std::int64_t>> parse_plain_numbers(const FileNames& names, std::string_view extension) {
  std::vector<std::int64_t> numbers(names.size());
  for (std::size_t file = 0; file < names.size(); ++file) {
    const std::string& name = names[file];
    const char* end = name.data() + name.size();
    const auto [after_digits, status] = std::from_chars(name.data(), end, numbers[file]);
    if (!is_digit(name[0]) || status != std::errc() || std::string_view(after_digits, end) != extension)
      return std::nullopt;
  }
  return numbers;
}

/// Takes all of `names` if they are as in most captures: distinct frame numbers with few gaps, and one extension.
///
/// Every part of a long capture lists all its files, so this is a short cut to the result of extract_series. It
/// reads each name once, and sorts by giving every possible number a slot.
std::optional<ImageSeries> extract_plain_series(const Path& folder, FileNames& names, ImageKind kind) {
  constexpr std::int64_t kMostSlotsPerFile = 16;  // Bounds the memory that gaps between the numbers cost.
  constexpr int kEmptySlot = -1;
  if (names.empty() || !can_hold(format_of(names[0]), kind)) return std::nullopt;
  const std::string_view extension = std::string_view(names[0]).substr(stem_of(names[0]).size());
  const std::optional<std::vector<std::int64_t>> numbers = parse_plain_numbers(names, extension);
  if (!numbers) return std::nullopt;
  const auto [first, last] = std::ranges::minmax(*numbers);
  if (last == std::numeric_limits<std::int64_t>::max() || last - first >= kMostSlotsPerFile * std::ssize(names))
    return std::nullopt;

  std::vector<int> file_in_slot(last - first + 1, kEmptySlot);
  for (int file = 0; file < std::ssize(names); ++file) {
    int& slot = file_in_slot[(*numbers)[file] - first];
    if (slot != kEmptySlot) return std::nullopt;
    slot = file;
  }
  ImageSeries series{.folder = folder};
  series.names.reserve(names.size());
  series.numbers.reserve(names.size());
  for (std::int64_t slot = 0; slot < std::ssize(file_in_slot); ++slot) {
    if (file_in_slot[slot] == kEmptySlot) continue;
    series.names.push_back(std::move(names[file_in_slot[slot]]));
    series.numbers.push_back(first + slot);
  }
  names.clear();
  return series;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_letter(c);
  return lower;
}

bool is_image(std::string_view name) {
  if (name.ends_with(".png") || name.ends_with(".jpg")) return true;  // Spares most names the search below.
  const std::string format = format_of(name);
  return is_among(kUsualFormats, format) || is_among(kOtherFormats, format) || is_among(kUnreadFormats, format);
}

ImageSeries extract_series(const Path& folder, FileNames& names, ImageKind kind) {
  if (std::optional<ImageSeries> plain = extract_plain_series(folder, names, kind)) return std::move(*plain);

  const std::string pattern = choose_pattern(names, kind);
  FileNames members, others;
  std::vector<std::vector<Decimal>> columns(std::ranges::count(pattern, '/'));
  ParsedName parsed;
  for (std::string& name : names) {
    parsed.parse(name);
    const bool belongs = parsed.pattern == pattern && can_hold(format_of(name), kind);
    for (std::size_t c = 0; belongs && c < columns.size(); ++c)
      columns[c].push_back(parse_decimal(parsed.numbers[c], folder, name));
    (belongs ? members : others).push_back(std::move(name));
  }
  names = std::move(others);
  ImageSeries series{folder};
  if (members.empty()) return series;

  const std::vector<Decimal>& values = columns[choose_number(columns, folder / members[0])];
  const bool has_fractions = std::ranges::any_of(values, [](const Decimal& value) { return value.fraction != 0; });
  std::vector<int> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int file) { return values[file]; });
  const auto is_usual = [](const std::string& name) { return is_among(kUsualFormats, format_of(name)); };
  for (std::size_t i = 0; i < order.size(); ++i) {
    std::string& name = members[order[i]];
    const Decimal& value = values[order[i]];
    if (i == 0 || value != values[order[i - 1]]) {
      series.names.push_back(std::move(name));
      series.numbers.push_back(value.whole);
      if (has_fractions) series.fractions.push_back(value.fraction);
      continue;
    }
    std::string& held = series.names.back();
    if (is_usual(name) == is_usual(held)) {
      throw Error("{} and {} are both frame {}; expected one file a frame", (folder / std::min(held, name)).string(),
                  (folder / std::max(held, name)).string(), value.whole);
    }
    if (is_usual(name)) std::swap(name, held);
    names.push_back(std::move(name));
  }
  return series;
}

std::optional<double> epoch_unit_us(std::int64_t number) {
  for (const double unit_us : {1e6, 1e3, 1.0, 1e-3}) {
    const double seconds = double(number) * unit_us / 1e6;
    if (seconds >= 1e9 && seconds < 4e9) return unit_us;
  }
  return std::nullopt;
}

}  // namespace vrecon

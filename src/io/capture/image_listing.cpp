#include "io/capture/image_listing.hpp"

#include <dirent.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <regex>
#include <vrecon/core/error.hpp>

#include "core/statistics.hpp"

namespace vrecon {
namespace {

using Names = std::vector<std::string>;

struct KindNames {
  const char* usual;    ///< A folder of exactly this name goes before all others.
  const char* pattern;  ///< This matches the other names, in lower case.
};

constexpr std::array<KindNames, 3> kKindNames = {
    {{"depth", "depth(16)?"}, {"mask", "(mask|silhouette)"}, {"color", "(colou?r|rgb|photo|image|img)"}}};
constexpr const char* kFolderNameEnding = "[-_ ]?(map|image|img|frame)?s?";

/// Where a frame has two files, one of these formats goes before the other.
constexpr std::array<std::string_view, 3> kUsualFormats = {"png", "jpg", "jpeg"};
constexpr std::array<std::string_view, 8> kOtherFormats = {"tif", "tiff", "bmp", "webp", "pgm", "ppm", "exr", "npy"};

/// These hold images too, and so are worth a word, but vrecon does not read them.
constexpr std::array<std::string_view, 12> kUnreadFormats = {"gif", "heic", "heif", "avif", "jp2", "jxl",
                                                             "tga", "dng",  "pfm",  "raw",  "bin", "npz"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lower_case(char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_case(c);
  return lower;
}

std::string_view stem_of(std::string_view name) { return name.substr(0, name.rfind('.')); }
std::string format_of(std::string_view name) {
  return lower_case(name.substr(std::min(stem_of(name).size() + 1, name.size())));
}

bool is_among(std::span<const std::string_view> formats, std::string_view format) {
  return std::ranges::find(formats, format) != formats.end();
}

bool is_image(std::string_view name) {
  const std::string format = format_of(name);
  return is_among(kUsualFormats, format) || is_among(kOtherFormats, format) || is_among(kUnreadFormats, format);
}

bool can_hold(std::string_view format, ImageKind kind) {
  // An array does not say in which order its colours are, and linear light would need an exposure.
  if (kind == ImageKind::kColor && (format == "npy" || format == "exr")) return false;
  return is_among(kUsualFormats, format) || is_among(kOtherFormats, format);
}

/// Returns up to `limit` names of images in a folder. Every part of a long take lists all of it, and with readdir that
/// takes a third of the time that a directory_iterator's paths would.
Names list_images(const Path& folder, std::size_t limit = std::numeric_limits<std::size_t>::max()) {
  const auto close = [](DIR* opened) { closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> entries(opendir(folder.c_str()));
  if (!entries) throw Error("cannot read the folder {}: {}", folder.string(), std::generic_category().message(errno));
  Names names;
  while (names.size() < limit) {
    const dirent* entry = readdir(entries.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (entry->d_type != DT_DIR && !name.starts_with('.') && is_image(name)) names.emplace_back(name);
  }
  return names;
}

std::vector<Path> list_subfolders(const Path& parent) {
  std::vector<Path> folders;
  std::error_code unreadable;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(parent, unreadable)) {
    if (entry.is_directory(unreadable) && !entry.path().filename().string().starts_with('.')) folders.push_back(entry);
  }
  std::ranges::sort(folders);
  return folders;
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
        pattern += lower_case(stem[at++]);
        continue;
      }
      if (end + 1 < stem.size() && stem[end] == '.' && is_digit(stem[end + 1])) end = end_of_digits(end + 1);
      pattern += '/';
      numbers.push_back(stem.substr(at, end - at));
      at = end;
    }
  }
};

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

/// Returns the microseconds in a unit of this number, if it is a time since 1970 between the years 2001 and 2096.
std::optional<double> epoch_unit_us(std::int64_t number) {
  for (const double unit_us : {1e6, 1e3, 1.0, 1e-3}) {
    const double seconds = double(number) * unit_us / 1e6;
    if (seconds >= 1e9 && seconds < 4e9) return unit_us;
  }
  return std::nullopt;
}

/// Returns the pattern of the names that make up the series: plain numbers if there are any, or else the commonest.
std::string choose_pattern(const Names& names, ImageKind kind) {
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

/// Names such as "cam1_000012" or "0012_1700000000033" hold several numbers. Of those that vary from file to file, this
/// returns the place of a time if there is one, and otherwise of the first.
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

/// Makes a series of those names that belong to one, and leaves the others in `names`.
ImageSeries take_series(const Path& folder, Names& names, ImageKind kind) {
  const std::string pattern = choose_pattern(names, kind);
  Names members, others;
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

/// Moves out of `names` those that have the word for this kind of image in them, such as "depth0001.png".
Names take_names_of(ImageKind kind, Names& names) {
  const std::regex word(kKindNames[std::size_t(kind)].pattern, std::regex::icase);
  const auto taken = std::ranges::partition(names, [&](const std::string& name) { return !regex_search(name, word); });
  Names found(taken.begin(), taken.end());
  names.erase(taken.begin(), taken.end());
  return found;
}

/// Returns the share of the first camera's depth images whose number every other series of depth or photos has too.
double share_of_common_numbers(std::span<const CameraImages> cameras) {
  const std::vector<std::int64_t>& first = cameras[0].depth.numbers;
  double least = 1;
  for (const CameraImages& camera : cameras) {
    for (const ImageSeries* series : {&camera.depth, &camera.color}) {
      if (series->empty()) continue;
      std::vector<std::int64_t> common;
      std::ranges::set_intersection(first, series->numbers, std::back_inserter(common));
      least = std::min(least, double(common.size()) / double(std::min(first.size(), series->numbers.size())));
    }
  }
  return least;
}

}  // namespace

std::optional<Path> find_subfolder(const Path& parent, const std::string& name) {
  if (is_directory(parent / name)) return parent / name;
  for (const Path& folder : list_subfolders(parent)) {
    if (lower_case(folder.filename().string()) == lower_case(name)) return folder;
  }
  return std::nullopt;
}

std::optional<Path> find_image_folder(const Path& camera_folder, ImageKind kind) {
  const KindNames& names = kKindNames[std::size_t(kind)];
  const Path usual = camera_folder / names.usual;
  std::error_code unreadable;
  if (is_directory(usual, unreadable) && !list_images(usual, 1).empty()) return usual;
  const std::regex pattern(std::string(names.pattern) + kFolderNameEnding, std::regex::icase);
  std::optional<Path> found;
  for (const Path& folder : list_subfolders(camera_folder)) {
    if (!regex_match(folder.filename().string(), pattern) || list_images(folder, 1).empty()) continue;
    if (found) {
      throw Error("both {} and {} may hold the {} images; expected one such folder, or one that is named {}",
                  found->string(), folder.string(), names.usual, names.usual);
    }
    found = folder;
  }
  return found;
}

CameraImages list_camera_images(const Path& camera_folder) {
  CameraImages images;
  const auto name_unused = [&](const Path& folder, const Names& names, const char* reason) {
    if (names.empty()) return;
    const std::string files = name_some(folder / std::ranges::min(names), names.size());
    images.unused.push_back(fmt::format("not used, {}: {}", reason, files));
  };
  Names loose = list_images(camera_folder);
  std::vector<Path> other_folders = list_subfolders(camera_folder);
  for (const auto& [kind, series] :
       {std::pair{ImageKind::kDepth, &images.depth}, std::pair{ImageKind::kMask, &images.mask},
        std::pair{ImageKind::kColor, &images.color}}) {
    // Without a folder for depth, all kinds may lie side by side in the camera's folder.
    const std::optional<Path> subfolder = find_image_folder(camera_folder, kind);
    if (!subfolder && kind != ImageKind::kDepth && images.depth.folder != camera_folder) continue;
    const Path folder = subfolder.value_or(camera_folder);
    std::erase(other_folders, folder);
    Names names = subfolder ? list_images(folder) : take_names_of(kind, loose);
    *series = take_series(folder, names, kind);
    name_unused(folder, names,
                series->empty() ? "for want of a frame number in the name, or of a format that is read"
                                : "being unlike the other images there in name or format");
  }
  name_unused(camera_folder, loose, "lying outside the folders for depth, colour and masks");
  for (const Path& folder : other_folders) {
    if (list_images(folder, 1).empty()) continue;
    images.unused.push_back(fmt::format("not used: the images in {}", folder.string()));
  }
  return images;
}

std::string name_some(const Path& first, std::size_t count) {
  return count > 1 ? fmt::format("{} and {} more", first.string(), count - 1) : first.string();
}

std::optional<double> median_step(std::span<const CameraImages> cameras) {
  std::vector<double> steps;
  for (const CameraImages& camera : cameras) {
    const ImageSeries& depth = camera.depth;
    for (std::size_t i = 1; i < depth.numbers.size(); ++i) {
      const double fraction_step = depth.fractions.empty() ? 0 : depth.fractions[i] - depth.fractions[i - 1];
      steps.push_back(double(depth.numbers[i] - depth.numbers[i - 1]) + fraction_step);
    }
  }
  if (steps.empty()) return std::nullopt;
  constexpr float kLowerMedian = 0.499f;  // Of two steps, the longer is more likely to span a dropped frame.
  return quantile(steps, kLowerMedian);
}

std::optional<double> find_time_unit_us(std::span<const CameraImages> cameras, double nominal_period_us) {
  constexpr double kRateTolerance = 0.05;
  constexpr double kShortestPeriodUs = 3000;  // No depth camera makes more than 300 frames a second.
  constexpr double kLongestPeriodUs = 1000 * kShortestPeriodUs;
  const ImageSeries& first = cameras[0].depth;
  const std::optional<double> step = median_step(cameras);
  const bool has_fractions = !first.fractions.empty();
  if (step == 1 && !has_fractions) return std::nullopt;
  if (const std::optional<double> unit_us = epoch_unit_us(first.numbers[0])) return unit_us;
  if (!step) return has_fractions ? std::optional(1e6) : std::nullopt;

  // Units are a thousand times apart, so at most one of them makes the step a period that a camera can have.
  for (const double unit_us : {1e6, 1e3, 1.0, 1e-3}) {
    const double period_us = *step * unit_us;
    if (period_us < kShortestPeriodUs || period_us >= kLongestPeriodUs) continue;
    if (has_fractions) return unit_us;
    if (unit_us == 1e6) return std::nullopt;
    // People also keep every 10th or 40th frame of a take. Those numbers are the same in all folders, unlike times.
    const bool may_be_a_stride = unit_us == 1e3 && std::fmod(*step, 5) == 0;
    const bool fits_the_rate = std::abs(period_us / nominal_period_us - 1) < kRateTolerance;
    if ((fits_the_rate && !may_be_a_stride) || unit_us < 1e3) return unit_us;
    if (share_of_common_numbers(cameras) < 0.5) return unit_us;
  }
  return has_fractions ? std::optional(1e6) : std::nullopt;
}

std::vector<std::int64_t> times_us_of(const ImageSeries& series, double unit_us) {
  constexpr long double kLatestUs = 1e17L;  // This leaves room to add offsets and to subtract times.
  std::vector<std::int64_t> times_us;
  times_us.reserve(series.numbers.size());
  for (std::size_t i = 0; i < series.numbers.size(); ++i) {
    const long double units = (long double)series.numbers[i] + (series.fractions.empty() ? 0 : series.fractions[i]);
    if (units * unit_us > kLatestUs)
      throw Error("the number in {} is too large to be a time like the others", series.file(int(i)).string());
    times_us.push_back(std::llround(units * unit_us));
  }
  return times_us;
}

}  // namespace vrecon

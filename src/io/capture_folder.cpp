#include <algorithm>
#include <charconv>
#include <set>
#include <vrecon/core/digest.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>
#include <vrecon/io/capture_folder.hpp>
#include <vrecon/io/images.hpp>
#include <vrecon/io/rig_file.hpp>

namespace vrecon {
namespace {

std::optional<std::int64_t> parse_number(std::string_view text) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, status] = std::from_chars(std::to_address(text.begin()), end, number);
  if (status != std::errc() || stop != end || text.starts_with('-')) return std::nullopt;
  return number;
}

std::map<std::int64_t, Path> numbered_images(const Path& folder, const std::string& camera) {
  std::map<std::int64_t, Path> files;
  if (!std::filesystem::is_directory(folder)) return files;
  for (const Path& file : list_files(folder, {".png", ".jpg", ".jpeg"})) {
    const std::optional<std::int64_t> number = frame_number(file);
    if (!number)
      throw Error("{}: {} is not named after a frame number; expected a name such as 000012{}", camera, file.string(),
                  extension_of(file));
    if (const auto [other, fresh] = files.emplace(*number, file); !fresh) {
      throw Error("{}: {} and {} are both frame {}; expected one file a frame", camera, other->second.string(),
                  file.string(), *number);
    }
  }
  return files;
}

template <class T>
Image<T> checked(Image<T> image, const Path& file, const Lens& lens, const char* field) {
  if (image.width != lens.width || image.height != lens.height) {
    throw Error("{} is {} x {}; expected {} x {}, the rig's {}.width and height", file.string(), image.width,
                image.height, lens.width, lens.height, field);
  }
  return image;
}

Rig rig_of(const Path& folder, const CaptureOptions& options) {
  if (!std::filesystem::is_directory(folder)) {
    throw Error("{} is not a folder; expected a capture: rig.json and a folder for each camera", folder.string());
  }
  return read_rig(options.rig_file.value_or(folder / "rig.json"));
}

}  // namespace

FrameRange FrameRange::parse(std::string_view text) {
  const std::size_t colon = text.find(':');
  const FrameRange all;
  if (colon != std::string_view::npos) {
    const auto first = colon == 0 ? all.first : parse_number(text.substr(0, colon));
    const auto end = colon + 1 == text.size() ? all.end : parse_number(text.substr(colon + 1));
    if (first && end && *first < *end) return {*first, *end};
  }
  throw Error("the frame range is \"{}\"; expected A:B with A below B, such as 10:20 for frames 10 to 19", text);
}

std::string frame_name(std::int64_t number) { return fmt::format("{:06}", number); }

std::optional<std::int64_t> frame_number(const Path& file) { return parse_number(file.stem().string()); }

CaptureFolder::CaptureFolder(const Path& folder, const CaptureOptions& options)
    : CaptureFolder(folder, rig_of(folder, options), options.frames) {}

CaptureFolder::CaptureFolder(const Path& folder, Rig rig, const FrameRange& frames)
    : rig_(std::move(rig)), frames_(frames), given_(frames) {
  validate(rig_);
  std::set<std::int64_t> numbers;
  for (const Camera& camera : rig_.cameras) {
    CameraFiles& files = files_.emplace_back();
    files.folder = folder / camera.name;
    files.depth = numbered_images(files.folder / "depth", camera.name);
    files.mask = numbered_images(files.folder / "mask", camera.name);
    files.color = numbered_images(files.folder / "color", camera.name);
    if (files.depth.empty()) {
      throw Error("{}: {} has no images; expected 16-bit PNG files named 000000.png, 000001.png, ...", camera.name,
                  (files.folder / "depth").string());
    }
    for (const auto& [number, file] : files.mask) {
      if (extension_of(file) != ".png") {
        throw Error("{}: {} is a JPEG, whose noise would count as subject; expected a PNG mask", camera.name,
                    file.string());
      }
    }
    for (const auto& [number, file] : files.depth) numbers.insert(number);
  }
  all_numbers_.assign(numbers.begin(), numbers.end());
  std::ranges::copy_if(numbers, std::back_inserter(numbers_), [&](std::int64_t n) { return frames.contains(n); });
  if (numbers_.empty()) {
    throw Error("no frame is in the range asked for; {} has frames {} to {}", folder.string(), *numbers.begin(),
                *numbers.rbegin());
  }
}

std::optional<FrameSet> CaptureFolder::next() {
  while (next_ < all_numbers_.size()) {
    const std::int64_t number = all_numbers_[next_++];
    if (frames_.contains(number) && unneeded_ && unneeded_(number)) continue;
    if (frames_.contains(number)) return read(number);
    if (!given_.contains(number)) continue;
    try {
      return FrameSet{number, read(number).views, true};
    } catch (const Error&) {
      continue;  // It is another range's to report.
    }
  }
  return std::nullopt;
}

void CaptureFolder::sample(int count, bool with_color, const Visitor& visit) {
  const std::int64_t all = std::ssize(all_numbers_), shown = std::min<std::int64_t>(count, all);
  for (std::int64_t first = 0; first < shown; first += thread_count()) {
    std::vector<FrameSet> frames(std::min<std::int64_t>(thread_count(), shown - first));
    parallel_for(std::ssize(frames), [&](std::int64_t i) {
      try {
        frames[i] = read(all_numbers_[sampled_index(first + i, shown, all)], with_color);
      } catch (const Error&) {
        frames[i] = {};  // It is reported when its turn comes.
      }
    });
    for (FrameSet& frame : frames) {
      if (!frame.views.empty()) visit(std::move(frame));
    }
  }
}

std::uint64_t CaptureFolder::stamp(std::int64_t number) const {
  Digest digest;
  for (const CameraFiles& camera : files_) {
    for (const Files* files : {&camera.depth, &camera.mask, &camera.color}) {
      const auto file = files->find(number);
      try {
        digest.add(file == files->end() ? std::string() : read_file(file->second, kMaxImageFileBytes));
      } catch (const Error& error) {
        digest.add(std::string_view(error.what()));  // It is reported when the frame is read.
      }
    }
  }
  return digest.value();
}

FrameSet CaptureFolder::read(std::int64_t number, bool with_color) const {
  FrameSet frame{number, std::vector<View>(files_.size())};
  for (std::size_t i = 0; i < files_.size(); ++i) {
    const Camera& camera = rig_.cameras[i];
    const CameraFiles& files = files_[i];
    const auto depth = files.depth.find(number), mask = files.mask.find(number), color = files.color.find(number);
    if (depth == files.depth.end()) continue;
    try {
      View& view = frame.views[i];
      view.depth = checked(read_depth(depth->second), depth->second, camera.depth, "depth");
      if (mask != files.mask.end()) {
        view.mask = checked(read_mask(mask->second), mask->second, camera.depth, "depth");
      } else if (!files.mask.empty()) {
        throw FrameError("{}.png is missing; expected a mask for each depth image, or for none",
                         (files.folder / "mask" / frame_name(number)).string());
      }
      if (with_color && color != files.color.end()) {
        view.color =
            checked(read_color(color->second), color->second, camera.color_lens(), camera.color ? "color" : "depth");
      }
    } catch (const FrameError& error) {
      throw FrameError("{}: {}", camera.name, error.what()).in_frame(number);
    } catch (const Error& error) {
      throw Error("{}: {}", camera.name, error.what());
    }
  }
  return frame;
}

void write_frame(const Path& folder, const Rig& rig, const FrameSet& frame) {
  validate(frame, rig);
  const std::string name = frame_name(frame.number);
  for (std::size_t i = 0; i < frame.views.size(); ++i) {
    const View& view = frame.views[i];
    const Path camera = folder / rig.cameras[i].name;
    if (view.depth.empty()) continue;
    write_image(camera / "depth" / (name + ".png"), view.depth);
    if (!view.mask.empty()) write_image(camera / "mask" / (name + ".png"), view.mask);
    if (!view.color.empty()) write_image(camera / "color" / (name + ".jpg"), view.color);
  }
}

}  // namespace vrecon

#include "io/recordings/recording.hpp"

#include <algorithm>
#include <vrecon/core/error.hpp>

namespace vrecon {
namespace {

struct Format {
  std::string_view opening;
  std::unique_ptr<Recording> (*open)(const Path& file);
};

constexpr std::array<Format, 3> kFormats = {{{"\x1A\x45\xDF\xA3", open_kinect_file},
                                             {"#ROSBAG V2.0\n", open_realsense_bag},
                                             {"SQLite format 3", open_realsense_db3}}};

const Format* format_of(const Path& file) {
  for (const Format& format : kFormats) {
    if (file_starts_with(file, format.opening)) return &format;
  }
  return nullptr;
}

}  // namespace

const std::vector<std::string>& recording_extensions() {
  static const std::vector<std::string> extensions = {".mkv", ".bag", ".db3"};
  return extensions;
}

bool is_recording(const Path& file) { return format_of(file) != nullptr; }

std::unique_ptr<Recording> open_recording(const Path& file) {
  const Format* format = format_of(file);
  if (format == nullptr) {
    throw Error("{} {}; expected a Kinect's .mkv, or a RealSense .bag or .db3", file.string(),
                exists(file) ? "is no recording" : "does not exist");
  }
  try {
    std::unique_ptr<Recording> recording = format->open(file);
    const RecordingInfo& info = recording->info();
    if (info.camera.depth) validate(*info.camera.depth, "the depth lens's ");
    if (info.camera.color) validate(*info.camera.color, "the colour lens's ");
    if (!(info.fps >= 1 && info.fps <= 1000)) throw Error("it claims {:g} frames a second", info.fps);
    return recording;
  } catch (const Error& error) {
    throw error.within(file.string());
  }
}

std::string usable_serial(const std::string& text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  return std::ranges::all_of(text, is_plain) ? text : "";
}

}  // namespace vrecon

#pragma once

#include <functional>
#include <map>

#include "core/binary_file.hpp"
#include "io/recordings/condition.hpp"

namespace vrecon {

/// A Matroska file (RFC 9559), as far as depth cameras use the format.
///
/// FFmpeg's demuxer does not serve here. It cannot list a file's blocks without reading all of their pixels, and it
/// takes the times of a recording whose recorder was killed for a thousand times what they are.
class MatroskaFile {
 public:
  struct Track {
    std::int64_t number = 0;
    std::string name;
    std::string codec;  ///< Its four-character code if it has one, and otherwise Matroska's name for it.
    std::int64_t period_ns = 0;
  };

  struct Block {
    std::int64_t track = 0;
    std::int64_t time_us = 0;  ///< From the start of the file.
    std::int64_t data_at = 0, data_bytes = 0;
    int laced_frames = 1;  ///< Where there are several, the data begin with their sizes.
  };

  /// Reads the tracks, tags and attachments. `unfinished_tick_ns` is the unit of time if the file does not give one,
  /// because the recorder writes that part only as it finishes.
  MatroskaFile(const Path& path, std::int64_t unfinished_tick_ns);

  /// Nothing, or an empty text, if there is none of that name.
  std::optional<Track> track(std::string_view name) const;
  std::string tag(const std::string& name) const;
  std::string attachment(const std::string& name) const;

  bool has_sound() const { return has_sound_; }
  bool is_unfinished() const { return !has_info_; }

  /// Shows all blocks in the order that they are stored in. It reads none of their data.
  Condition scan(const std::function<void(const Block&)>& visit) const;

  std::string read(std::int64_t offset, std::int64_t count) const { return file_.read(offset, count); }

 private:
  void parse_description(std::uint32_t id, std::string_view contents);

  BinaryFile file_;
  std::int64_t tick_ns_;
  bool has_info_ = false, has_sound_ = false;
  std::int64_t segment_end_ = 0, first_cluster_at_ = 0;
  std::vector<Track> tracks_;
  std::map<std::string, std::string> tags_, attachments_;
};

}  // namespace vrecon

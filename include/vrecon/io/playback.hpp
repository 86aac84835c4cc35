#pragma once

#include <vrecon/core/files.hpp>
#include <vrecon/core/mesh.hpp>

/// A page that plays a take in a browser, straight from the disk.
namespace vrecon {

inline constexpr const char* kPlaybackPage = "index.html";
inline constexpr const char* kPlaybackFolder = "playback";

/// Writes playback/NNNNNN.js, a light copy of the mesh. It is a script because a page on disk may load nothing else.
Path write_playback_frame(const Path& out, std::int64_t number, const Mesh& mesh, const Vec3& up);

struct Playback {
  struct Frame {
    std::int64_t number = 0;
    bool has_mesh = false;
    std::vector<std::string> notes;
  };

  std::string title;
  float fps = 30;
  Vec3 up = Vec3::UnitY(), front = Vec3::UnitZ();  ///< In the world. The first view is from the front.
  std::vector<Frame> frames;
};

void write_playback_page(const Path& out, const Playback& playback);

}  // namespace vrecon

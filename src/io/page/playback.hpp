#pragma once

#include <functional>
#include <vrecon/camera/rig.hpp>
#include <vrecon/io/mesh_file.hpp>

/// A page that plays meshes in a browser, straight from the disk or from a web host.
namespace vrecon {

inline constexpr const char* kPlaybackPage = "index.html";
inline constexpr const char* kReviewPage = "review.html";  ///< A take's page for its maker.
inline constexpr const char* kSubjectsPicture = "subjects.jpg";
inline constexpr const char* kPlaybackFolder = "playback";

/// A frame as the page gets it: small, and quick to make and to decode.
struct LightCopy {
  std::string mesh;  ///< As a MeshEncoder writes it.
  std::string jpeg;  ///< The texture, if there is one.
};
LightCopy make_light_copy(const Mesh& mesh, const Texture& texture);

/// Returns the file playback/NNNNNN.js, which holds a light copy. It is a script because a page on disk may load
/// nothing else.
FileContents encode_playback_frame(const Path& out, std::int64_t number, const Mesh& mesh, const Texture& texture);

/// Calls `use` with each of the scripts that together hold a copy of the folder's take file, for the same reason.
void encode_take_scripts(const Path& out, const std::function<void(const FileContents&)>& use);

/// Returns the JSON object that tells the page about one frame.
std::string playback_entry(std::int64_t number, bool has_mesh, const std::vector<std::string>& notes);

/// What the page is told about the sequence as a whole.
struct Playback {
  std::string title;
  float fps = 30;
  Vec3 up = Vec3::UnitY(), front = Vec3::UnitZ();  ///< Both are in the world. The first view is from the front.
  bool has_subjects_picture = false;               ///< If so, the page offers kSubjectsPicture.
  bool is_take = false;  ///< If so, it plays the take file instead of the frames' own scripts.

  /// Each frame's playback_entry, in order and with commas between them, in any number of pieces. A take needs none.
  std::span<const std::string_view> entries;
};

/// Returns the JSON object that tells the page which way is up, and from which side to look first.
std::string describe_view(const Vec3& up, const Vec3& front);

std::string live_page();

void write_playback_page(const Path& file, const Playback& playback);

}  // namespace vrecon

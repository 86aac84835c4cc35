#pragma once

#include <map>
#include <vrecon/io/mesh_file.hpp>

/// A sequence of meshes as one time-sampled USD stage, take.usda, whose frames are value clips in the folder take/
/// beside it. So frames can be written one by one and on many machines, and a program loads only those it shows.
namespace vrecon {

inline constexpr const char* kUsdStageFile = "take.usda";
inline constexpr const char* kUsdFolder = "take";
inline constexpr const char* kUsdManifestFile = "take/manifest.usda";

/// Collects a keyframe and its tracked frames into one clip, which has their faces only once.
class UsdClip {
 public:
  /// The meshes are turned so that `up` is +Y.
  UsdClip(Path out, const Vec3& up);

  /// Adds the next frame, and returns the file take/NNNNNN.jpg if it has a texture.
  std::vector<FileContents> add(std::int64_t number, const Mesh& mesh, const Texture& texture);

  /// Returns the file take/NNNNNN.usda, which is named after the first frame.
  FileContents finish() const;

 private:
  /// Adds a time sample of an array, unless that is empty. `print` writes one value through an output iterator.
  template <class Values, class Print>
  void add_sample(const std::string& attribute, std::int64_t time, const Values& values, const Print& print);

  Path out_;
  Eigen::Matrix3f upright_from_world_;
  std::int64_t first_ = 0;
  std::map<std::string, std::string> samples_;  ///< The text of each attribute's time samples.
};

/// Returns the files of a frame that is a clip by itself.
std::vector<FileContents> encode_usd_frame(const Path& out, std::int64_t number, const Mesh& mesh,
                                           const Texture& texture, const Vec3& up);

/// Reads such a clip, and the .jpg beside it. The mesh stays upright. This is no parser of USD at large.
TexturedMesh read_usd_frame(const Path& path);

/// What the stage needs to know about a frame whose clip has been written.
struct UsdFrame {
  std::int64_t number = 0, vertices = 0;
  bool textured = false;
  bool starts_clip = true;
};

/// Returns the manifest, the stage and, last, the script for Blender. There must be at least one frame, and they must
/// be in order. Where a number is missing, the subject is invisible. The file `sound` in `out`, if one is named, starts
/// at the first frame.
std::vector<FileContents> encode_usd_stage(const Path& out, std::span<const UsdFrame> frames, float fps,
                                           const std::string& sound);

}  // namespace vrecon

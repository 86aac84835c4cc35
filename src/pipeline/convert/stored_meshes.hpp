#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/take_file.hpp>

namespace vrecon {

/// The frames of a take file, or of a folder that vrecon-fuse wrote, all in the rig's world.
class StoredMeshes {
 public:
  explicit StoredMeshes(const Path& source);

  /// Of a folder, this has only the rate and the upward direction.
  const TakeInfo& info() const { return info_; }

  const std::vector<std::int64_t>& numbers() const { return numbers_; }
  const Path& take_file() const { return take_file_; }
  const std::vector<Warning>& warnings() const { return warnings_; }

  /// Returns a frame, whose mesh may be empty.
  TakeFrame read(std::int64_t number);

 private:
  void open_take(const Path& file);
  void open_folder(const nlohmann::json& report);

  Path source_, take_file_;
  TakeInfo info_;
  std::vector<std::int64_t> numbers_;
  std::vector<Warning> warnings_;
  std::optional<TakeReader> take_;
  MeshFormat format_ = MeshFormat::kTake;
  Eigen::Matrix3f upright_from_world_ = Eigen::Matrix3f::Identity();
};

}  // namespace vrecon

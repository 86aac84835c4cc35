#pragma once

#include <vrecon/fuse.hpp>

#include "run/record.hpp"

namespace vrecon {

/// All that decides a run's meshes, apart from each frame's own images.
struct RunIdentity {
  Json settings;
  std::map<std::int64_t, std::uint64_t> surveyed;  ///< A capture is the same if one of these frames is.

  RunIdentity() = default;
  RunIdentity(const Rig& rig, const ReconstructorOptions& options, MeshFormat format, const Survey& survey);

  /// Words such as "voxel_mm was 5, and is 10", unless the two are one run.
  std::optional<std::string> difference_from(const RunIdentity& earlier) const;
};

Json describe_options(const ReconstructorOptions& options, MeshFormat format);

/// The folder OUT/.vrecon: which run the output belongs to, and which of its frames are done. Each process appends to a
/// journal of its own, so that any number of them can work on one run.
class Ledger {
 public:
  explicit Ledger(const Path& out);

  const Path& folder() const { return folder_; }
  std::optional<RunIdentity> identity() const;
  void begin(const RunIdentity& identity) const;

  /// The latest of each frame; but an error does not undo a mesh.
  Records records() const;
  void append(Record record) const;

  /// Keeps other processes out while it lives, where the file system can.
  class Lock {
   public:
    explicit Lock(const Path& out);
    ~Lock();
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;

   private:
    int file_ = -1;
  };

 private:
  Path folder_, journal_;
};

}  // namespace vrecon

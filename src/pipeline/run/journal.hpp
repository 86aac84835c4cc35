#pragma once

#include "pipeline/run/run_identity.hpp"

namespace vrecon {

inline constexpr const char* kTakeManifestFile = "take.json";

/// The folder OUT/.vrecon, which says what run the output belongs to, and which of its frames are done.
///
///     run.json                 the RunIdentity
///     blocks/N/PROCESS.jsonl   a Record a line, for the frames of block N
///     groups/, sound.*, take.json   what a take is put together from, and what the last one held
///
/// Each process appends to files of its own, so that any number of them can work on one run. The records are kept in
/// blocks of consecutive frames, so that a part of a long capture reads only those that concern it.
class RunJournal {
 public:
  static constexpr std::int64_t kBlockFrames = 512;
  static std::int64_t block_of(std::int64_t number) { return number / kBlockFrames; }

  explicit RunJournal(const Path& out);

  const Path& folder() const { return folder_; }
  Path block_folder(std::int64_t block) const { return folder_ / "blocks" / std::to_string(block); }

  std::optional<RunIdentity> identity() const;
  void set_identity(const RunIdentity& identity) const;

  /// Returns what one of the folder's JSON files holds, unless it is missing or damaged.
  template <class T>
  std::optional<T> read(const char* name) const try {
    return exists(folder_ / name) ? std::optional<T>(Json::parse(read_file(folder_ / name)).get<T>()) : std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }

  /// Writes such a file, so that it outlasts a power cut.
  void write(const char* name, const Json& contents) const;

  std::vector<std::int64_t> blocks() const;

  /// Returns the latest record of each frame of a block; but an error does not undo a mesh.
  Records records(std::int64_t block) const;

  /// Returns the size of a block's records, which grows with each that is added.
  std::uintmax_t size_of(std::int64_t block) const;

  /// Adds the record, with the present time.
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
  Path folder_;
  std::string own_name_;
};

}  // namespace vrecon

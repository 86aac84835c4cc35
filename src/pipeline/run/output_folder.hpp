#pragma once

#include "pipeline/run/journal.hpp"
#include "pipeline/run/output_files.hpp"

namespace vrecon {

/// Returns whether a run is so small beside all that its folder holds that it should do no work for each frame there.
bool is_small_part(std::int64_t own_frames, std::int64_t folder_frames);

/// Throws an Error unless the folder can be written, or created.
void check_writable(const Path& folder);

/// Which run a folder belongs to, and its journal. It leaves the folder untouched until that is acquired. It never
/// deletes a mesh or a take, nor replaces one by another: whatever is in the way is moved into a subfolder.
class OutputFolder {
 public:
  /// Throws if the folder holds another run, and this one is to be resumed, or would displace finished meshes by ones
  /// that are made in real time.
  OutputFolder(Path out, const RunStart& run, const OutputOptions& options);

  const Path& path() const { return out_; }
  const OutputFiles& files() const { return files_; }
  const RunJournal& journal() const { return journal_; }
  const RunIdentity& identity() const { return identity_; }

  /// Returns whether the folder held earlier parts of this run at the start.
  bool joins_run() const { return joins_run_; }

  /// Returns 0 for live cameras.
  std::uint64_t input_digest(std::int64_t number) const { return store_ != nullptr ? store_->digest(number) : 0; }

  /// Throws if a file that vrecon did not write has a name that `is_wanted` for its frame.
  void check_frame_files(const std::function<bool(std::int64_t, const Path&)>& is_wanted);

  /// Makes the folder this run's, by joining the run that is there or by moving that aside. Writing does this by
  /// itself.
  void acquire();
  bool is_acquired() const { return is_acquired_; }

  /// Has a function called, under the journal's Lock, when the folder is acquired.
  void when_acquired(std::function<void()> prepare) { prepare_ = std::move(prepare); }

  /// Writes files, and notes them in the record. If any replaces other bytes, the `earlier_files` are moved aside.
  void write_files(const std::vector<FileContents>& contents, std::vector<Path> earlier_files, Record& record);

  /// Returns whether all files of a record are there, with the bytes that they were written with.
  bool is_intact(const Record& record) const;

  void move_aside(std::span<const Path> files, std::string_view reason);
  const std::vector<Warning>& moves() const { return moves_; }

  /// Adds a frame to the journal, once all its files are written.
  void append(Record record);
  const Records& appended() const { return appended_; }

 private:
  std::optional<std::string> difference_from_folder() const;
  void note_first_mesh(std::int64_t number);

  Path out_;
  const FrameStore* store_;
  OutputFiles files_;
  RunJournal journal_;
  RunIdentity identity_;
  std::function<void()> prepare_;
  std::vector<Warning> moves_;
  std::optional<Path> replaced_folder_;  ///< For the files of frames that now give another mesh.
  Records appended_;
  bool joins_run_ = false, is_acquired_ = false;
  Stopwatch since_record_;
};

}  // namespace vrecon

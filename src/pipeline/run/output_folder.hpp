#pragma once

#include "pipeline/run/journal.hpp"
#include "pipeline/run/output_files.hpp"
#include "pipeline/run/report.hpp"
#include "pipeline/run/take_output.hpp"

namespace vrecon {

/// The results of one run. It leaves the folder untouched until it is given a mesh, or is finished. It never deletes a
/// mesh or a take, nor replaces one by another: whatever is in the way is moved into a subfolder.
class OutputFolder {
 public:
  /// `fps` is the cameras' true rate.
  OutputFolder(Path out, const Rig& rig, float fps, FuseJob job, StampOf stamp_of);

  /// Call this first, with the number of frames that are to be made if that is known. Throws if a file that vrecon did
  /// not write is in the way, or if the run is to be resumed and the folder holds another.
  void open(const Survey& survey, double survey_seconds, std::optional<std::int64_t> frame_count);

  /// Call this next, in the format take. `numbers` are those of the frames that are to be made, and `all_numbers`
  /// those of the whole capture, which must outlive this. Either is empty if it is not known. Throws an Error for
  /// whatever would refuse the take.
  void open_take(std::span<const std::int64_t> numbers, std::span<const std::int64_t> all_numbers,
                 const std::optional<SoundSource>& recorded_sound);

  int take_texture_px() const { return identity_.take_texture_px; }

  /// Returns whether the folder held earlier parts of this run when it was opened.
  bool joins_run() const { return joins_run_; }
  const RunJournal& journal() const { return journal_; }

  /// Returns whether all files of a record are there, with the bytes that they were written with.
  bool is_intact(const Record& record) const;

  /// Writes a frame's files, and then its record.
  void add(Record record, const FrameResult& result);

  /// Writes the file of a take's group, and then the records of its frames.
  void add_group(const GroupSpan& group, std::vector<Record> records, std::string bytes);

  void add_preview(const Mesh& mesh);
  bool is_touched() const { return is_claimed_; }

  /// Writes the report, the page and the USD stage, of all frames that the folder has. Returns the summary of those
  /// that were added, and of the `kept` ones. `notes` are the warnings that concern no single frame.
  FuseSummary finish(const Records& kept, std::vector<std::string> notes,
                     const std::optional<std::string>& stopped_by = {});

 private:
  void inspect_files();

  /// Returns how the run that is in the folder differs from this one, if it does.
  std::optional<std::string> difference_from_folder() const;

  /// Makes the folder this run's, by joining the run that is there or by moving that aside.
  void claim();
  void set_witness(std::int64_t number);

  /// Writes files, and enters them in the record. If any replaces other bytes, the `earlier_files` are moved aside.
  void write_files(const std::vector<FileContents>& contents, std::vector<Path> earlier_files, Record& record);
  void enter(std::vector<Record> records);

  /// Puts take.mp4 together, unless this run is a small part of a long take that others are still to add to.
  void write_take_file(std::int64_t own_frames, std::int64_t recorded_frames, std::vector<std::string>& notes);
  void move_aside(std::span<const Path> files, std::string_view reason);
  void move_outdated_frames_aside();
  bool write_subjects_picture(std::vector<std::string>& notes) const;  ///< Returns whether there is one.
  void write_page(std::span<const std::string_view> entries, std::vector<std::string>& notes) const;

  Path out_;
  Rig rig_;
  float fps_;
  FuseJob job_;
  StampOf stamp_of_;
  OutputFiles files_;
  RunJournal journal_;
  RunReport report_;
  RunIdentity identity_;
  Image<Rgb> subjects_picture_;
  Vec3 up_ = Vec3::UnitY();
  std::vector<std::string> moves_;
  std::optional<Path> replaced_folder_;  ///< It takes the files of frames that now give another mesh.
  Records added_;
  std::optional<TakeOutput> take_;
  bool joins_run_ = false, is_claimed_ = false;
  Stopwatch since_start_, since_record_;
};

}  // namespace vrecon

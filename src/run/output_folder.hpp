#pragma once

#include "run/ledger.hpp"
#include "run/report.hpp"

namespace vrecon {

/// The files of one run. It leaves the folder untouched until it is given a mesh, or is finished.
class OutputFolder {
 public:
  /// Throws if a file that vrecon did not write is in the way.
  OutputFolder(Path out, const Rig& rig, const ReconstructorOptions& options, const OutputOptions& output);

  /// Call it first. Returns the records that a resumed run may keep; throws if the folder's are another run's.
  Records open(const Survey& survey, double survey_seconds);

  /// Whether all files of a record are there, whole.
  bool is_intact(const Record& record) const;

  /// Writes a frame's files, and then its record.
  void add(Record record, const FrameResult& result);
  void add_preview(const Mesh& mesh);
  bool is_touched() const { return claimed_; }

  /// Writes the report, the page and the USD stage, of all frames that the folder has. Returns the summary of those
  /// that were added, and of the `kept` ones.
  FuseSummary finish(const Records& kept, const std::vector<std::string>& warnings,
                     const std::optional<std::string>& stopped_by = {});

 private:
  std::vector<Path> frame_files(std::int64_t number) const;  ///< That this run may write; the mesh's comes first.
  std::vector<Path> own_files() const;                       ///< Of any run.
  bool is_own(const Path& file) const;
  void check_free(const Path& file) const;
  void claim();
  std::optional<std::string> difference_from_folder() const;  ///< How the run that is there differs from this one.
  void set_aside(const std::vector<Path>& files, const std::string& reason);
  void write_page(const Records& records, std::vector<std::string>& warnings) const;

  Path out_;
  Rig rig_;
  ReconstructorOptions options_;
  OutputOptions output_;
  Ledger ledger_;
  RunReport report_;
  RunIdentity identity_;
  Vec3 up_ = Vec3::UnitY();
  std::vector<std::string> warnings_, moves_;
  std::multimap<Path, Path> temporaries_;  ///< What killed runs left, by the file that each was to become.
  Records added_;
  bool claimed_ = false;
  Stopwatch since_start_, since_record_;
};

}  // namespace vrecon

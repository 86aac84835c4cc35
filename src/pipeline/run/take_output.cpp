#include "pipeline/run/take_output.hpp"

#include "core/digest.hpp"

namespace vrecon {

/// What the take that was written last was made of.
struct TakeManifest {  // NOLINT(misc-use-internal-linkage): the JSON library finds its functions by its namespace.
  std::uintmax_t size = 0;
  std::uint64_t digest = 0;
  Json timing;  ///< The rate and the sound.
  std::vector<GroupPiece> pieces;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupPiece, first, end, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TakeManifest, size, digest, timing, pieces)

namespace {

constexpr const char* kManifestFile = "take.json";

/// Returns whether the later take only adds frames to the earlier one, as each part of a run does.
bool extends(const TakeManifest& later, const TakeManifest& earlier) {
  return later.timing == earlier.timing && std::ranges::all_of(earlier.pieces, [&](const GroupPiece& piece) {
           const auto same = std::ranges::lower_bound(later.pieces, piece.first, {}, &GroupPiece::first);
           return same != later.pieces.end() && same->first == piece.first && same->end >= piece.end &&
                  same->digest == piece.digest;
         });
}

}  // namespace

bool TakeOutput::write(const RunJournal& journal, const std::function<void()>& move_aside,
                       std::vector<std::string>& notes) const {
  const Path file = out_ / kTakeFile;
  const TakeContents contents(out_, journal, all_numbers_, notes);
  if (contents.pieces.empty()) {
    if (exists(file)) move_aside();
    return false;
  }
  TakeInfo info = info_;
  info.first_frame = contents.first_frame;
  info.frame_count = contents.frame_count;
  TakeManifest manifest{.timing = {info.fps}, .pieces = contents.pieces};
  std::optional<Soundtrack> soundtrack;
  if (const std::optional<StoredSound> sound = StoredSound::load(journal)) {
    soundtrack = sound->for_take(journal, info, notes);
    manifest.timing = {info.fps, sound->digest, sound->start_s + sound->offset_s};
  }

  const auto make_room = [&](const Path& finished) {
    manifest.size = file_size(finished);
    manifest.digest = digest_of(BinaryFile(finished));
    if (!is_taken(file)) return;
    const std::uint64_t present = exists(file) ? digest_of(BinaryFile(file)) : 0;
    const std::optional<TakeManifest> earlier = journal.read<TakeManifest>(kManifestFile);
    const bool is_extended = earlier && earlier->digest == present && extends(manifest, *earlier);
    if (present != manifest.digest && !is_extended) move_aside();
  };
  write_take(file, info, segments_of(out_, contents.pieces, info.texture_px, nominal_fps_), soundtrack, make_room);
  journal.write(kManifestFile, manifest);
  return true;
}

bool TakeOutput::is_own(const Path& out) {
  constexpr std::int64_t kMovieBoxesBytes = 2048, kSearchedBytes = 1 << 16;
  const Path file = out / kTakeFile;
  if (!is_regular_file(file)) return false;
  if (is_take_file(file)) return true;
  const RunJournal journal(out);
  if (!exists(journal.folder())) return false;
  const std::optional<TakeManifest> written = journal.read<TakeManifest>(kManifestFile);
  if (written && written->size == file_size(file)) return true;
  // A power cut or a full disk may leave it ending, or zero, from before its header on.
  const std::string opening = BinaryFile(file).read(0, kSearchedBytes);
  return opening.find("ftyp") == sizeof(std::uint32_t) &&
         opening.find_first_not_of('\0', kMovieBoxesBytes) == std::string::npos;
}

}  // namespace vrecon

#include "pipeline/run/resume_plan.hpp"

#include "core/digest.hpp"

namespace vrecon {
namespace {

/// No frame has the largest number, so a window that would reach past it may end there.
std::int64_t add_saturating(std::int64_t number, int offset) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  return offset > 0 && number > kLargest - offset ? kLargest : number + offset;
}

}  // namespace

ResumePlan::ResumePlan(FrameSource& source, const OutputFolder& folder, WindowReach reach, const OutputOptions& output)
    : ForwardingSource(source),
      folder_(folder),
      reach_(reach),
      resumes_(output.resume),
      is_watched_(output.server != nullptr) {
  source.pass_over([this](std::int64_t number) { return keep_unread(number); });
}

std::optional<FrameSet> ResumePlan::next() {
  const Stopwatch clock;
  std::optional<FrameSet> frame = source().next();
  if (!frame || frame->context) return frame;
  frame->context = keep(valid_record(frame->number));
  if (frame->context) return frame;
  const std::uint64_t digest = window_stamp(frame->number);
  const bool is_kept = is_watched_ && keep(record_of_mesh(frame->number));
  const std::scoped_lock alone(mutex_);
  readings_[frame->number] = {digest, clock.seconds(), is_kept};
  return frame;
}

ResumePlan::Reading ResumePlan::take_reading(std::int64_t number) {
  const std::scoped_lock alone(mutex_);
  const auto found = readings_.extract(number);
  return found ? found.mapped() : Reading{};
}

Records ResumePlan::kept() const {
  const std::scoped_lock alone(mutex_);
  return kept_;
}

std::int64_t ResumePlan::kept_count() const {
  const std::scoped_lock alone(mutex_);
  return std::ssize(kept_);
}

std::uint64_t ResumePlan::window_stamp(std::int64_t number) {
  std::vector<std::uint64_t> window;
  for (int offset = -reach_.back; offset <= reach_.ahead; ++offset) {
    const auto [known, is_new] = stamps_.try_emplace(add_saturating(number, offset));
    if (is_new) known->second = stamp(known->first);
    window.push_back(known->second);
  }
  return Digest().add(window).value();
}

const Record* ResumePlan::valid_record(std::int64_t number) {
  const Record* record = unchanged_record(number);
  const std::optional<GroupSpan> group = record != nullptr ? GroupSpan::of(*record) : std::nullopt;
  if (!group) return record;
  for (std::int64_t other = group->first; other <= group->last; ++other) {
    if (!all_numbers().empty() && !std::ranges::binary_search(all_numbers(), other)) {
      // The group stands in for a frame that was dropped, but still shows one that has been deleted since.
      const Record* deleted = earlier_record(other);
      if (deleted != nullptr && deleted->digests == record->digests) return nullptr;
      continue;
    }
    const Record* its = unchanged_record(other);
    if (its == nullptr || its->digests != record->digests) return nullptr;
  }
  // If the few frames that ended the group have been deleted since, it now has to stand in for them.
  const auto next = std::ranges::upper_bound(all_numbers(), group->last);
  const bool has_short_gap =
      next != all_numbers().end() && *next - group->last > 1 && *next - group->last <= kGroupFrames;
  return has_short_gap && earlier_record(group->last + 1) != nullptr ? nullptr : record;
}

const Record* ResumePlan::earlier_record(std::int64_t number) {
  if (!folder_.joins_run()) return nullptr;
  const auto [block, is_unread] = earlier_by_block_.try_emplace(RunJournal::block_of(number));
  if (is_unread) block->second = folder_.journal().records(block->first);
  const auto found = block->second.find(number);
  return found != block->second.end() ? &found->second : nullptr;
}

const Record* ResumePlan::record_of_mesh(std::int64_t number) {
  const Record* record = earlier_record(number);
  if (record == nullptr || !record->mesh || (record->stamp && record->stamp != window_stamp(number))) return nullptr;
  return folder_.is_intact(*record) ? record : nullptr;
}

const Record* ResumePlan::unchanged_record(std::int64_t number) {
  if (!resumes_) return nullptr;
  const auto [verdict, is_new] = verdicts_.try_emplace(number, nullptr);
  if (!is_new) return verdict->second;
  const Record* earlier = earlier_record(number);
  if (earlier == nullptr || earlier->stamp != window_stamp(number)) return nullptr;
  const Record& record = *earlier;

  // The frames of a take's group share one file, which need not be read again for each of them.
  const Record* before = verdicts_.contains(number - 1) ? verdicts_.at(number - 1) : nullptr;
  const bool is_known_intact = before != nullptr && before->files == record.files && before->digests == record.digests;
  if (is_known_intact || folder_.is_intact(record)) verdict->second = &record;
  return verdict->second;
}

bool ResumePlan::keep(const Record* record) {
  if (record == nullptr) return false;
  const std::scoped_lock alone(mutex_);
  kept_[record->number] = *record;
  return true;
}

bool ResumePlan::keep_unread(std::int64_t number) {
  for (int offset = -reach_.ahead; offset <= reach_.back; ++offset) {
    const std::int64_t neighbour = add_saturating(number, offset);
    if (neighbour >= 0 && valid_record(neighbour) == nullptr) return false;
  }
  return keep(valid_record(number));
}

}  // namespace vrecon

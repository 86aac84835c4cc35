#include "pipeline/run/resume_plan.hpp"

#include "core/digest.hpp"
#include "pipeline/run/take/take_groups.hpp"

namespace vrecon {
namespace {

/// No frame has the largest number, so a window that would reach past it may end there.
std::int64_t add_saturating(std::int64_t number, int offset) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  return offset > 0 && number > kLargest - offset ? kLargest : number + offset;
}

}  // namespace

bool ResumePlan::keeps(std::int64_t number) {
  const Record* record = valid_record(number);
  if (record == nullptr && is_real_time_) record = record_of_mesh(number);
  const std::uint64_t digest = window_digest(number);
  const std::scoped_lock alone(mutex_);
  if (record != nullptr) {
    kept_[number] = *record;
  } else {
    input_digests_[number] = digest;
  }
  return record != nullptr;
}

std::optional<std::uint64_t> ResumePlan::pop_input_digest(std::int64_t number) {
  const std::scoped_lock alone(mutex_);
  const auto found = input_digests_.extract(number);
  return found ? std::optional(found.mapped()) : std::nullopt;
}

std::int64_t ResumePlan::kept_count() const {
  const std::scoped_lock alone(mutex_);
  return std::ssize(kept_);
}

std::uint64_t ResumePlan::window_digest(std::int64_t number) {
  std::vector<std::uint64_t> window;
  for (int offset = -reach_.back; offset <= reach_.ahead; ++offset) {
    const auto [known, is_new] = frame_digests_.try_emplace(add_saturating(number, offset));
    if (is_new) known->second = folder_.input_digest(known->first);
    window.push_back(known->second);
  }
  return Digest().add(window).value();
}

const Record* ResumePlan::valid_record(std::int64_t number) {
  const Record* record = unchanged_record(number);
  const std::optional<GroupSpan> group = record != nullptr ? GroupSpan::of(*record) : std::nullopt;
  if (!group) return record;
  const auto shares_group = [&](const Record* other) {
    return other != nullptr && GroupSpan::of(*other) == group &&
           other->digests.at(group->file()) == record->digests.at(group->file());
  };
  for (std::int64_t other = group->first; other <= group->last; ++other) {
    if (!all_numbers_.empty() && !std::ranges::binary_search(all_numbers_, other)) {
      // The group stands in for a frame that was dropped, but still shows one that has been deleted since.
      if (shares_group(earlier_record(other))) return nullptr;
      continue;
    }
    if (!shares_group(unchanged_record(other))) return nullptr;
  }
  // If the few frames that ended the group have been deleted since, it now has to stand in for them.
  const auto next = std::ranges::upper_bound(all_numbers_, group->last);
  const bool has_short_gap =
      next != all_numbers_.end() && *next - group->last > 1 && *next - group->last <= kGroupFrames;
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
  if (record == nullptr || !record->mesh || (record->input_digest && record->input_digest != window_digest(number)))
    return nullptr;
  return folder_.is_intact(*record) ? record : nullptr;
}

const Record* ResumePlan::unchanged_record(std::int64_t number) {
  if (!resumes_) return nullptr;
  const auto [verdict, is_new] = verdicts_.try_emplace(number, nullptr);
  if (!is_new) return verdict->second;
  const Record* earlier = earlier_record(number);
  if (earlier == nullptr || earlier->input_digest != window_digest(number)) return nullptr;
  const Record& record = *earlier;

  // The frames of a take's group share one file, which need not be read again for each of them.
  const Record* before = verdicts_.contains(number - 1) ? verdicts_.at(number - 1) : nullptr;
  const bool is_known_intact = before != nullptr && before->files == record.files && before->digests == record.digests;
  if (is_known_intact || folder_.is_intact(record)) verdict->second = &record;
  return verdict->second;
}

}  // namespace vrecon

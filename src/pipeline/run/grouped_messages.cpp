#include "pipeline/run/grouped_messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace vrecon {
namespace {

std::string cause_of(const Warning& warning) {
  if (warning.code != WarningCode::kOther && warning.code != WarningCode::kSkippedFrame)
    return fmt::format("{} {}", name_of(warning.code, kWarningCodeNames), warning.camera);
  // The words are taken without their numbers, but for those in a camera's name.
  const std::string& message = warning.text;
  const std::size_t colon = message.find(": ");
  const bool names_camera = colon != std::string::npos && message.find(' ') > colon;
  std::string cause = message.substr(0, names_camera ? colon : 0);
  for (const char c : message.substr(cause.size())) {
    const bool is_part_of_number = (c >= '0' && c <= '9') || c == '.' || c == '-';
    if (!is_part_of_number) cause += c;
  }
  return cause;
}

std::string describe_cause(const GroupedMessages::Cause& cause) {
  const auto& [first, frames] = cause;
  if (first.code != WarningCode::kSkippedFrame)
    return fmt::format("{} (frame{} {})", first, frames.count() > 1 ? "s" : "", frames.describe());
  std::string line = fmt::format("frame {} is skipped: {}", frames.stretches.front().first, first);
  if (frames.count() > 1)
    line += fmt::format(" (in all, {} frames are skipped like this: {})", frames.count(), frames.describe());
  return line;
}

}  // namespace

void FrameNumbers::add(Stretch stretch) {
  if (!stretches.empty() && stretch.first - 1 <= stretches.back().second) {
    stretches.back().second = std::max(stretches.back().second, stretch.second);
  } else {
    stretches.push_back(stretch);
  }
}

void FrameNumbers::add(const FrameNumbers& later) {
  for (const Stretch& stretch : later.stretches) add(stretch);
}

std::int64_t FrameNumbers::count() const {
  std::int64_t total = 0;
  for (const auto& [first, last] : stretches) total += last - first + 1;
  return total;
}

std::string FrameNumbers::describe() const {
  constexpr std::size_t kMostStretches = 8;
  std::string text;
  std::int64_t described = 0;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    if (i == kMostStretches) return fmt::format("{} and {} more", text, count() - described);
    const auto [first, last] = stretches[i];
    text += fmt::format("{}{}", i == 0 ? "" : ", ", first);
    if (last > first) text += fmt::format("-{}", last);
    described += last - first + 1;
  }
  return text;
}

void GroupedMessages::add(std::int64_t number, const Warning& warning) {
  causes.try_emplace(cause_of(warning), warning).first->second.frames.add({number, number});
}

void GroupedMessages::add(const GroupedMessages& later) {
  for (const auto& [key, cause] : later.causes)
    causes.try_emplace(key, cause.first).first->second.frames.add(cause.frames);
}

std::vector<Warning> GroupedMessages::describe() const {
  std::multimap<std::int64_t, Warning> by_first_frame;
  for (const auto& [key, cause] : causes)
    by_first_frame.emplace(cause.frames.stretches.front().first, cause.first)->second.text = describe_cause(cause);
  const auto lines = std::views::values(by_first_frame);
  return {lines.begin(), lines.end()};
}

}  // namespace vrecon

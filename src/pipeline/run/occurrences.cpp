#include "pipeline/run/occurrences.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace vrecon {
namespace {

using Cause = Occurrences::Cause;

template <class Describe>
std::vector<std::string> describe_in_order(const std::map<std::string, Cause>& causes, const Describe& describe) {
  std::vector<const Cause*> ordered;
  ordered.reserve(causes.size());
  for (const auto& [key, cause] : causes) ordered.push_back(&cause);
  std::ranges::stable_sort(ordered, {}, [](const Cause* cause) { return cause->frames.stretches.front().first; });
  std::vector<std::string> lines;
  std::ranges::transform(ordered, std::back_inserter(lines), [&](const Cause* cause) { return describe(*cause); });
  return lines;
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

std::string cause_of(const std::string& message) {
  const std::size_t colon = message.find(": ");
  const bool names_camera = colon != std::string::npos && message.find(' ') > colon;
  std::string cause = message.substr(0, names_camera ? colon : 0);
  for (const char c : message.substr(cause.size())) {
    const bool is_part_of_number = (c >= '0' && c <= '9') || c == '.' || c == '-';
    if (!is_part_of_number) cause += c;
  }
  return cause;
}

bool Occurrences::add(std::int64_t number, const std::string& message) {
  const auto [entry, is_new] = causes.try_emplace(cause_of(message), message);
  entry->second.frames.add({number, number});
  return is_new;
}

void Occurrences::add(const Occurrences& later) {
  for (const auto& [key, cause] : later.causes)
    causes.try_emplace(key, cause.first_message).first->second.frames.add(cause.frames);
}

std::vector<std::string> Occurrences::describe_as_warnings() const {
  return describe_in_order(causes, [](const Cause& cause) {
    return fmt::format("{} (frame{} {})", cause.first_message, cause.frames.count() > 1 ? "s" : "",
                       cause.frames.describe());
  });
}

std::vector<std::string> Occurrences::describe_as_errors() const {
  return describe_in_order(causes, [](const Cause& cause) {
    std::string line =
        fmt::format("frame {} is skipped: {}", cause.frames.stretches.front().first, cause.first_message);
    if (cause.frames.count() > 1)
      line +=
          fmt::format(" (in all, {} frames are skipped like this: {})", cause.frames.count(), cause.frames.describe());
    return line;
  });
}

}  // namespace vrecon

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>
#include <vrecon/core/error.hpp>
#include <vrecon/core/settings.hpp>

namespace vrecon {

double Setting::value() const {
  double number = std::visit([](const auto* stored) { return double(*stored); }, field);
  if (!std::holds_alternative<float*>(field)) return number;
  const std::string shortest = fmt::to_string(float(number));  // So 0.3f is shown as 0.3.
  std::from_chars(shortest.data(), shortest.data() + shortest.size(), number);
  return number;
}

void Setting::set(double value) const {
  const bool is_whole = !std::holds_alternative<float*>(field);
  // A float is compared as it will be stored, so that the ends of the range are in it.
  if (!(float(value) >= float(least) && float(value) <= float(most)) || (is_whole && value != std::round(value))) {
    throw Error("the setting {} is {:g}; expected a {}number from {:g} to {:g}", name, value, is_whole ? "whole " : "",
                least, most);
  }
  std::visit([value]<class T>(T* number) { *number = T(value); }, field);
}

Settings join_settings(std::initializer_list<std::pair<const char*, Settings>> stages) {
  Settings all;
  for (const auto& [stage, settings] : stages) {
    for (const Setting& setting : settings) all.emplace_back(setting).name = fmt::format("{}.{}", stage, setting.name);
  }
  return all;
}

void change_setting(std::span<const Setting> settings, std::string_view name, double value) {
  const auto found = std::ranges::find(settings, name, &Setting::name);
  if (found == settings.end()) {
    throw Error("there is no setting {}; expected one of {}", name,
                fmt::join(settings | std::views::transform(&Setting::name), ", "));
  }
  found->set(value);
}

}  // namespace vrecon

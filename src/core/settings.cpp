#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <vrecon/core/error.hpp>
#include <vrecon/core/settings.hpp>

namespace vrecon {

double Setting::value() const {
  return std::visit([](const auto* number) { return double(*number); }, field);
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

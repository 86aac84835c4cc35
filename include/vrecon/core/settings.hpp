#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace vrecon {

/// One number of a stage's options, by the name that the programs, Python and the report know it by. Each options
/// struct lists its own in `settings()`, and must outlive that list.
struct Setting {
  std::string name;
  std::variant<float*, int*, bool*> field;
  double least = 0, most = 1;

  double value() const;
  /// Throws an Error if the value is out of range, or is a fraction where a whole number is needed.
  void set(double value) const;
};

using Settings = std::vector<Setting>;

/// Returns the settings of several stages, each named "stage.setting".
Settings join_settings(std::initializer_list<std::pair<const char*, Settings>> stages);

/// Sets the setting of this name. Throws an Error that lists the names if there is none.
void change_setting(std::span<const Setting> settings, std::string_view name, double value);

/// Throws an Error that names the first of these options' settings that is out of range.
template <class Options>
void check_settings(Options options) {
  for (const Setting& setting : options.settings()) setting.set(setting.value());
}

}  // namespace vrecon

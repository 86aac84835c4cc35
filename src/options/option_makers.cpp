#include "options/option_makers.hpp"

namespace vrecon {

Option name_option(std::string name, OptionValue type, std::string help, std::string placeholder) {
  std::string flag = (type == OptionValue(true) ? "--no-" : "--") + name;
  std::ranges::replace(flag, '_', '-');
  return {std::move(name), std::move(flag), std::move(help), std::move(placeholder), std::move(type)};
}

Option make_length_option(const char* name, float& field_m, const char* help) {
  Option option = name_option(name, 0.0, help, "");
  option.get = [&field_m] { return OptionValue(std::round(1e6 * field_m) / 1e3); };
  option.set = [&field_m](const OptionValue& mm) { field_m = float(std::get<double>(mm)) / 1000; };
  return option;
}

Option make_settings_option(Settings settings, const Settings& defaults) {
  using Values = std::map<std::string, double>;
  Values unchanged;
  for (const Setting& setting : defaults) unchanged[setting.name] = setting.value();
  Option option = name_option("settings", Values(), "Change a setting of one stage; may be repeated", "STAGE.NAME=X");
  option.flag = "--set";
  option.decides_output = true;
  option.get = [settings, unchanged] {
    Values changed;
    for (const Setting& setting : settings) {
      if (setting.value() != unchanged.at(setting.name)) changed[setting.name] = setting.value();
    }
    return OptionValue(changed);
  };
  option.set = [settings = std::move(settings)](const OptionValue& values) {
    for (const auto& [name, value] : std::get<Values>(values)) change_setting(settings, name, value);
  };
  return option;
}

Option with_flag(Option option, std::string flag) {
  option.flag = std::move(flag);
  return option;
}

Option deciding_output(Option option) {
  option.decides_output = true;
  return option;
}

}  // namespace vrecon

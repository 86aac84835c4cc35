#pragma once

#include <vrecon/core/error.hpp>
#include <vrecon/option_table.hpp>

/// Each of these makes the Option for a field, which must outlive it.
namespace vrecon {

/// Returns an option without its functions, whose flag is its name with dashes.
Option name_option(std::string name, OptionValue type, std::string help, std::string placeholder);

template <class T>
Option make_option(const char* name, T& field, const char* help, const char* placeholder = "") {
  Option option = name_option(name, field, help, placeholder);
  option.get = [&field] { return OptionValue(field); };
  option.set = [&field](const OptionValue& value) { field = std::get<T>(value); };
  return option;
}

template <class T>
Option make_option(const char* name, std::optional<T>& field, const char* help, const char* placeholder = "") {
  Option option = name_option(name, T{}, help, placeholder);
  option.may_be_unset = true;
  option.get = [&field] { return field ? OptionValue(*field) : OptionValue(); };
  option.set = [&field](const OptionValue& value) {
    field = value.index() > 0 ? std::optional(std::get<T>(value)) : std::nullopt;
  };
  return option;
}

template <class Enum, std::size_t Count>
Option make_option(const char* name, Enum& field, const Names<Enum, Count>& names, const char* help) {
  Option option = name_option(name, std::string(), help, list_names(names, "|"));
  option.get = [&field, &names] { return OptionValue(std::string(name_of(field, names))); };
  option.set = [&field, &names, name](const OptionValue& word) {
    field = value_of(std::get<std::string>(word), names, name);
  };
  return option;
}

/// The option is in millimetres.
Option make_length_option(const char* name, float& field_m, const char* help);

/// The option "settings", which maps names to numbers, and holds those that differ from `defaults`.
Option make_settings_option(Settings settings, const Settings& defaults);

Option with_flag(Option option, std::string flag);
Option deciding_output(Option option);

}  // namespace vrecon

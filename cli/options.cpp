#include <fmt/format.h>

#include "program.hpp"

namespace vrecon::cli {
namespace {

using Words = std::vector<std::string>;
using Numbers = std::map<std::string, double>;

/// Reads words such as "cam1=-12.5".
Numbers parse_assignments(const Option& option, const Words& words) {
  Numbers numbers;
  for (const std::string& word : words) {
    const std::size_t equals = word.rfind('=');
    double number = 0;
    if (equals == std::string::npos || !CLI::detail::lexical_cast(word.substr(equals + 1), number))
      throw CLI::ValidationError(option.flag,
                                 fmt::format("it is {}; expected {}, with a number for X", word, option.placeholder));
    if (!numbers.emplace(word.substr(0, equals), number).second)
      throw CLI::ValidationError(option.flag, word.substr(0, equals) + " is given twice");
  }
  return numbers;
}

/// Adds an option whose value is a T.
template <class T>
CLI::Option* add_typed_option(CLI::App& app, const Option& option, const T& type) {
  const auto add = [&]<class Parsed>(const std::function<void(const Parsed&)>& use) {
    return app.add_option_function<Parsed>(option.flag, use, option.help);
  };
  if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::monostate>) {
    return app.add_flag_callback(option.flag, [option] { option.set(option.type != OptionValue(true)); }, option.help);
  } else if constexpr (std::is_same_v<T, FrameRange>) {
    return add(std::function([option](const std::string& text) { option.set(FrameRange::parse(text)); }));
  } else if constexpr (std::is_same_v<T, Numbers>) {
    return add(std::function([option](const Words& words) { option.set(parse_assignments(option, words)); }))
        ->allow_extra_args(false);
  } else {
    CLI::Option* added = add(std::function([option](const T& value) {
      try {
        option.set(value);
      } catch (const Error& error) {
        throw CLI::ValidationError(option.flag, error.what());
      }
    }));
    if constexpr (std::is_same_v<T, Words>) added->allow_extra_args(false);
    if constexpr (std::is_same_v<T, std::array<double, 6>>) added->delimiter(',');
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      if (!option.may_be_unset) added->default_str(fmt::format("{}", option.get ? std::get<T>(option.get()) : type));
    }
    return added;
  }
}

}  // namespace

void add_options(CLI::App& app, const std::vector<Option>& table) {
  for (const Option& option : table) {
    CLI::Option* added = std::visit([&](const auto& type) { return add_typed_option(app, option, type); }, option.type);
    if (!option.placeholder.empty()) added->type_name(option.placeholder);
  }
}

}  // namespace vrecon::cli

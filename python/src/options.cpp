#include "options.hpp"

#include <fmt/ranges.h>

#include <ranges>

namespace vrecon::python {
namespace {

template <class Named>
void refuse_unknown(const Named& known, const py::dict& keywords) {
  const auto names = known | std::views::transform([](const auto& one) { return std::string_view(one.name); });
  for (const auto& [keyword, value] : keywords) {
    const std::string name = py::str(keyword);
    if (std::ranges::find(names, name) == names.end())
      throw py::type_error(fmt::format("there is no option '{}'; expected one of {}", name, fmt::join(names, ", ")));
  }
}

/// Converts the value of one keyword to the type of the argument, which is not read.
struct Converter {
  std::string_view name;
  py::object given;

  template <class T>
  T cast(std::string_view expected) const {
    py::detail::make_caster<T> caster;
    if (given.is_none() || !caster.load(given, /*convert=*/true))
      throw py::type_error(fmt::format("{} cannot be {}; expected {}", name, std::string(py::repr(given)), expected));
    return py::detail::cast_op<T>(std::move(caster));
  }

  template <class T>
  std::vector<T> one_or_several(std::string_view expected) const {
    if (given.is_none()) return {};
    const auto found = cast<std::variant<T, std::vector<T>>>(expected);
    return found.index() == 0 ? std::vector{std::get<0>(found)} : std::get<1>(found);
  }

  using Corners = std::array<double, 6>;
  using Numbers = std::map<std::string, double>;

  OptionValue operator()(std::monostate /*type*/) const { return {}; }
  OptionValue operator()(bool /*type*/) const { return cast<bool>("True or False"); }
  OptionValue operator()(int /*type*/) const { return cast<int>("a whole number"); }
  OptionValue operator()(double /*type*/) const { return cast<double>("a number"); }
  OptionValue operator()(const std::string& /*type*/) const { return cast<std::string>("a string"); }
  OptionValue operator()(const Path& /*type*/) const { return cast<Path>("a path"); }
  OptionValue operator()(const Corners& /*type*/) const { return cast<Corners>("(x0, y0, z0, x1, y1, z1)"); }
  OptionValue operator()(const std::vector<std::string>& /*type*/) const {
    return one_or_several<std::string>("a string or a list of them");
  }
  OptionValue operator()(const std::vector<Path>& /*type*/) const {
    return one_or_several<Path>("a path or a list of them");
  }
  OptionValue operator()(const Numbers& /*type*/) const {
    return given.is_none() ? Numbers() : cast<Numbers>("a dict from names to numbers");
  }
  OptionValue operator()(const FrameRange& /*type*/) const {
    using End = std::optional<std::int64_t>;
    if (given.is_none()) return FrameRange();
    const auto [first, end] = cast<std::pair<End, End>>("(first, end), of which either may be None");
    const auto text = [](const End& number) { return number ? std::to_string(*number) : ""; };
    return FrameRange::parse(text(first) + ":" + text(end));
  }
};

}  // namespace

void set_options(std::span<const Option> table, const py::dict& keywords) {
  refuse_unknown(table, keywords);
  for (const Option& option : table) {
    if (!keywords.contains(option.name)) continue;
    const Converter converter{option.name, keywords[option.name.c_str()]};
    option.set(option.may_be_unset && converter.given.is_none() ? OptionValue() : std::visit(converter, option.type));
  }
}

void set_settings(const Settings& settings, const py::dict& keywords) {
  refuse_unknown(settings, keywords);
  for (const Setting& setting : settings) {
    if (keywords.contains(setting.name))
      setting.set(Converter{setting.name, keywords[setting.name.c_str()]}.cast<double>("a number"));
  }
}

}  // namespace vrecon::python

#include "help.hpp"

#include <fmt/ranges.h>

#include <set>
#include <sstream>

namespace vrecon::cli {
namespace {

constexpr std::size_t kDescriptionColumn = 28;
constexpr std::size_t kLineWidth = 100;

/// Breaks a text between words, and indents each line but the first. The first is taken to start at that column.
std::string wrap(const std::string& text, std::size_t indent) {
  std::string wrapped;
  std::size_t column = indent;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (!wrapped.empty() && column + 1 + word.size() > kLineWidth) {
      wrapped += '\n' + std::string(indent, ' ');
      column = indent;
    } else if (!wrapped.empty()) {
      wrapped += ' ';
      ++column;
    }
    wrapped += word;
    column += word.size();
  }
  return wrapped + '\n';
}

/// Returns one row of a table with two columns. A label that is too long for its column gets a line of its own.
std::string table_row(const std::string& label, const std::string& description) {
  constexpr std::size_t kGap = 2;
  std::string row = "  " + label;
  if (row.size() + kGap > kDescriptionColumn) {
    row += '\n' + std::string(kDescriptionColumn, ' ');
  } else {
    row.resize(kDescriptionColumn, ' ');
  }
  return row + wrap(description, kDescriptionColumn);
}

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() > 0; }

/// Returns the name of an option's value. A number needs no type_name(): it is N if it is whole, and otherwise X.
std::string value_name(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  if (type == "INT" || type == "UINT") return "N";
  return type == "FLOAT" ? "X" : type;
}

/// Returns a label such as "-o, --out DIR" or "CAPTURE...".
std::string label_of(const CLI::Option& option) {
  const std::string dots = option.get_allow_extra_args() ? "..." : "";
  if (option.get_positional()) return option.get_name() + dots;
  std::string label;
  for (const std::string& letter : option.get_snames()) label += "-" + letter + ", ";
  label += option.get_name();
  return takes_value(option) ? label + " " + value_name(option) + dots : label;
}

std::string description_of(const CLI::Option& option) {
  std::string description = option.get_description();
  std::set<std::string> needed;
  for (const CLI::Option* other : option.get_needs()) needed.insert(other->get_name());
  if (!needed.empty()) description += fmt::format(" (needs {})", fmt::join(needed, " and "));

  constexpr std::string_view kEmptyList = "{}";
  const std::string fallback = option.get_default_str();
  if (takes_value(option) && !fallback.empty() && fallback != kEmptyList) description += " (default: " + fallback + ")";
  return description;
}

/// Returns a line such as "Usage: vrecon-fuse CAPTURE... --out DIR [options]".
std::string usage_line(const CLI::App& app, const std::string& command) {
  std::string line = "Usage: " + command;
  if (app.get_require_subcommand_min() > 0) line += " COMMAND";
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) {
      line += option->get_required() ? " " + label_of(*option) : " [" + label_of(*option) + "]";
    } else if (option->get_required()) {
      line += " " + option->get_name() + " " + value_name(*option);
    }
  }
  return line + " [options]\n";
}

}  // namespace

std::string format_help(const CLI::App& app, const std::string& command) {
  std::string commands, arguments, options;
  for (const CLI::App* subcommand : app.get_subcommands({}))
    commands += table_row(subcommand->get_name(), subcommand->get_description());
  for (const CLI::Option* option : app.get_options()) {
    std::string& table = option->get_positional() ? arguments : options;
    table += table_row(label_of(*option), description_of(*option));
  }

  std::string help = wrap(app.get_description(), 0) + '\n' + usage_line(app, command);
  if (!commands.empty()) help += "\nCommands:\n" + commands;
  if (!arguments.empty()) help += "\nArguments:\n" + arguments;
  help += "\nOptions:\n" + options;
  if (!app.get_footer().empty()) help += '\n' + app.get_footer() + '\n';
  return help;
}

}  // namespace vrecon::cli

#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <memory>
#include <vrecon/core/names.hpp>
#include <vrecon/core/progress.hpp>

/// What all of vrecon's programs share.
namespace vrecon::cli {

/// Adds --version, lets `declare` add the rest, parses, and calls what `declare` returned. Returns its exit status.
/// An exception becomes one line on stderr and status 1; a wrong command line, one line and status 2.
int run(const char* name, int argc, char** argv,
        const std::function<std::function<int()>(CLI::App&)>& declare) noexcept;

/// Adds --threads, which takes effect as it is parsed.
void add_threads_option(CLI::App& app);

/// Adds --time-offset-ms, which may be repeated.
void add_time_offset_option(CLI::App& app, std::map<std::string, double>& offsets_ms);

/// Adds an option that takes one of some words. The first word must stand for what `value` already is.
template <class T>
CLI::Option* add_choice(CLI::App& app, const std::string& name, T& value,
                        const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  const auto choose = [&value, choices](const std::string& given) {
    for (const auto& [word, meaning] : choices) {
      if (word == given) value = meaning;
    }
  };
  return app.add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(choices))
      ->default_str(choices[0].first);
}

template <class T, std::size_t Count>
CLI::Option* add_choice(CLI::App& app, const std::string& name, T& value, const Names<T, Count>& names,
                        const std::string& help) {
  return add_choice(app, name, value, {names.begin(), names.end()}, help);
}

/// Draws on stderr if that is a terminal, and otherwise does nothing.
Progress progress_bar(const std::string& label);

/// Writes a line to stderr, in place of the progress bar if there is one.
void note(const std::string& line);

}  // namespace vrecon::cli

#pragma once

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <vrecon/core/names.hpp>
#include <vrecon/core/progress.hpp>
#include <vrecon/option_table.hpp>

/// What all of vrecon's programs share: parsing, --help, error messages and progress bars.
namespace vrecon::cli {

/// The whole of a program's main(). `declare` adds the program's options, and returns the job to be done once they are
/// parsed. The job's result is the exit status.
///
/// An exception becomes one line on stderr and status 1. A wrong command line becomes one line and status 2.
int run(const char* name, int argc, char** argv,
        const std::function<std::function<int()>(CLI::App&)>& declare) noexcept;

/// Returns a check that an option's value is a number from `least` to `most`. Unlike CLI::Range, it adds nothing to
/// the name that --help gives to the value.
CLI::Validator within(double least, double most);

/// Adds a flag for each option of a table, whose fields must outlive the parsing. They take effect in the table's
/// order.
void add_options(CLI::App& app, const std::vector<Option>& table);

/// Adds --threads, which takes effect as it is parsed.
void add_threads_option(CLI::App& app);

/// Adds --frames, whose text is for FrameRange::parse.
void add_frames_option(CLI::App& app, std::string& frames);

/// Adds an option that takes one of some words, and calls `use` with what it stands for. The first is the default.
template <class T>
CLI::Option* add_choice_function(CLI::App& app, const std::string& name, const std::function<void(T)>& use,
                                 const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  const auto choose = [use, choices, name, words](const std::string& given) {
    const auto chosen = std::ranges::find(choices, given, &std::pair<std::string, T>::first);
    if (chosen == choices.end()) throw CLI::ValidationError(name, "it is " + given + "; expected " + words);
    use(chosen->second);
  };
  return app.add_option_function<std::string>(name, choose, help)->type_name(words)->default_str(choices[0].first);
}

/// Adds such an option that sets `value`. The first word must stand for what that already is.
template <class T>
CLI::Option* add_choice(CLI::App& app, const std::string& name, T& value,
                        const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  return add_choice_function<T>(app, name, [&value](T chosen) { value = chosen; }, choices, help);
}

/// Adds such an option for an enumeration whose words the library defines.
template <class T, std::size_t Count>
CLI::Option* add_choice(CLI::App& app, const std::string& name, T& value, const Names<T, Count>& names,
                        const std::string& help) {
  return add_choice(app, name, value, {names.begin(), names.end()}, help);
}

/// Returns a callback that draws a bar on stderr if that is a terminal, and otherwise an empty one.
Progress progress_bar(const std::string& label);

/// Returns a callback that does what `progress` does, and throws an Error once Ctrl-C has been pressed or SIGTERM has
/// come. So the job can finish its files, and run() then ends by that signal. A second one ends the program at once.
Progress until_interrupted(const Progress& progress);

/// Writes a line to stderr, in place of the progress bar if there is one.
void note(const std::string& line);

}  // namespace vrecon::cli

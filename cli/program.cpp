#include "program.hpp"

#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <vrecon/core/allocator.hpp>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

#include "help.hpp"

namespace vrecon::cli {
namespace {

constexpr int kFailureStatus = 1;
constexpr int kWrongUsageStatus = 2;

std::atomic<int> caught_signal = 0;

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

/// libpng and libjpeg write a line to C's stderr for each damaged image, and vrecon names those images anyway. This
/// lets only the first few such lines through, and none of those that OpenCV writes to std::cerr. std::clog keeps the
/// original stream.
void limit_libraries_messages() {
  std::cerr.setstate(std::ios::failbit);
  const auto forward = [](void* /*cookie*/, const char* text, std::size_t size) {
    constexpr int kMostLines = 4;
    static int lines = 0;
    if (lines < kMostLines) {
      const ssize_t written = std::max<ssize_t>(write(STDERR_FILENO, text, size), 0);
      lines += int(std::count(text, text + written, '\n'));
    }
    return ssize_t(size);
  };
  if (std::FILE* limited = fopencookie(nullptr, "w", {.write = forward})) {
    std::setvbuf(limited, nullptr, _IOLBF, 0);
    stderr = limited;
  }
}

/// Each frame has a thread of its own, and an arena for each would keep several frames' memory that others cannot use.
void share_malloc_arenas() {
  constexpr int kThreadsPerArena = 4;
  mallopt(M_ARENA_MAX, std::max(1, thread_count() / kThreadsPerArena));
}

/// Returns the flag for an option that the library names as Python does, such as "--rig" for "rig".
std::string flag_of(std::string_view option) {
  if (option == "texture_px") return "--texture";
  std::string flag = "--" + std::string(option);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// Returns whether the program, or the subcommand that was given, has this flag.
bool has_flag(const CLI::App& app, const std::string& flag) {
  const auto has_it = [&](const CLI::App* command) { return command->get_option_no_throw(flag) != nullptr; };
  return has_it(&app) || std::ranges::any_of(app.get_subcommands(), has_it);
}

/// Returns an error's message, which points to the flag that would mend it if the program has that flag.
std::string describe(const Error& error, const CLI::App& app) {
  const std::string flag = flag_of(error.option());
  if (error.option().empty() || !has_flag(app, flag)) return error.what();
  return fmt::format("{} (see {})", error.what(), flag);
}

/// Writes an error to stderr after the program's name. Some of CLI11's messages start with that name already.
void report(const std::string& program, const std::string& message) {
  const std::string prefix = program + ": ";
  note(message.starts_with(prefix) ? message : prefix + message);
}

int parse_and_run(CLI::App& app, int argc, char** argv, const std::function<int()>& job) {
  try {
    app.parse(argc, argv);
    return job();
  } catch (const CLI::Success& request) {
    return app.exit(request);  // Prints the help or the version.
  } catch (const CLI::ParseError& error) {
    report(app.get_name(), fmt::format("{} (see --help)", error.what()));
    return kWrongUsageStatus;
  } catch (const Error& error) {
    report(app.get_name(), describe(error, app));
    return kFailureStatus;
  }
}

}  // namespace

int run(const char* name, int argc, char** argv,
        const std::function<std::function<int()>(CLI::App&)>& declare) noexcept {
  keep_freed_memory();
  share_malloc_arenas();
  limit_libraries_messages();
  try {
    CLI::App app("", name);
    app.set_help_flag("-h,--help", "Print this help");
    app.set_version_flag("--version", std::string(name) + " " + VRECON_VERSION, "Print the version");
    app.option_defaults()->always_capture_default();
    app.formatter_fn([](const CLI::App* asked, const std::string& command, CLI::AppFormatMode /*mode*/) {
      return format_help(*asked, command);
    });
    const std::function<int()> job = declare(app);
    const int status = parse_and_run(app, argc, argv, job);
    // Only this tells a shell to leave the loop or the script that the program is in.
    if (caught_signal != 0 && status != 0) std::raise(caught_signal);
    return status;
  } catch (const std::exception& error) {
    report(name, error.what());
    return kFailureStatus;
  }
}

CLI::Validator within(double least, double most) {
  const auto find_fault = [least, most](const std::string& given) {
    double value = 0;
    if (CLI::detail::lexical_cast(given, value) && value >= least && value <= most) return std::string();
    return fmt::format("it is {}; expected a number from {} to {}", given, least, most);
  };
  return {find_fault, ""};
}

void add_threads_option(CLI::App& app) {
  constexpr int kMostThreads = 1024;
  app.add_option_function<int>("--threads", set_thread_count, "Threads to compute with (default: one for each core)")
      ->check(within(1, kMostThreads));
}

void add_frames_option(CLI::App& app, std::string& frames) {
  app.add_option("--frames", frames, "A:B, the frames numbered from A up to, but without, B")
      ->type_name("A:B")
      ->default_str("");
}

Progress until_interrupted(const Progress& progress) {
  const auto remember = [](int number) {
    caught_signal = number;
    std::signal(number, SIG_DFL);
  };
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, remember);
  return [progress](std::int64_t done, std::int64_t total) {
    if (caught_signal != 0) throw Error("it was interrupted");
    if (progress) progress(done, total);
  };
}

Progress progress_bar(const std::string& label) {
  if (!on_terminal()) return {};
  namespace option = indicators::option;
  const auto bar =
      std::make_shared<indicators::ProgressBar>(option::BarWidth{30}, option::PrefixText{label + " "},
                                                option::ShowRemainingTime{true}, option::Stream{std::clog});
  return [bar](std::int64_t done, std::int64_t total) {
    if (bar->is_completed()) return;
    bar->set_option(option::MaxProgress{total});
    bar->set_option(option::PostfixText{std::to_string(done) + "/" + std::to_string(total)});
    bar->set_progress(done);
  };
}

void note(const std::string& line) {
  constexpr const char* kClearLine = "\r\033[K";
  std::clog << (on_terminal() ? kClearLine : "") << line << '\n';
}

}  // namespace vrecon::cli

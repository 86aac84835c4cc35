#include "program.hpp"

#include <malloc.h>
#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>
#include <vrecon/core/error.hpp>
#include <vrecon/core/parallel.hpp>

namespace vrecon::cli {
namespace {

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

/// libpng and libjpeg write a line to C's stderr for each damaged image, and vrecon names those images anyway. This
/// lets only the first few such lines through. std::cerr keeps the original stream.
void limit_libraries_messages() {
  const auto forward = [](void* /*cookie*/, const char* text, std::size_t size) {
    constexpr int kMostLines = 4;
    static int lines = 0;
    if (lines < kMostLines)
      lines += int(std::count(text, text + std::max<ssize_t>(write(STDERR_FILENO, text, size), 0), '\n'));
    return ssize_t(size);
  };
  if (std::FILE* limited = fopencookie(nullptr, "w", {.write = forward})) {
    std::setvbuf(limited, nullptr, _IOLBF, 0);
    stderr = limited;
  }
}

/// Returns the flag for an option that the library names as Python does, such as "--rig" for "rig".
std::string flag_of(std::string_view option) {
  if (option == "texture_px") return "--texture";
  std::string flag = "--" + std::string(option);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

}  // namespace

int run(const char* name, int argc, char** argv,
        const std::function<std::function<int()>(CLI::App&)>& declare) noexcept {
  // Each frame needs the memory that the last one freed; handing it back to the system costs a page fault every 4 kB.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  limit_libraries_messages();
  try {
    CLI::App app("", name);
    app.set_version_flag("--version", std::string(name) + " " + VRECON_VERSION);
    app.option_defaults()->always_capture_default();
    app.get_formatter()->enable_footer_formatting(false);
    const std::function<int()> job = declare(app);
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    }
    return job();
  } catch (const CLI::ParseError& error) {
    note(std::string(name) + ": " + error.what() + " (see --help)");
    return 2;
  } catch (const Error& error) {
    const std::string hint = error.option().empty() ? "" : " (see " + flag_of(error.option()) + ")";
    note(std::string(name) + ": " + error.what() + hint);
    return 1;
  } catch (const std::exception& error) {
    note(std::string(name) + ": " + error.what());
    return 1;
  }
}

void add_threads_option(CLI::App& app) {
  app.add_option_function<int>("--threads", set_thread_count, "Threads to compute with (default: one for each core)")
      ->check(CLI::Range(1, 1024));
}

void add_time_offset_option(CLI::App& app, std::map<std::string, double>& offsets_ms) {
  constexpr const char* kFlag = "--time-offset-ms";
  const auto add = [&offsets_ms](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const std::size_t equals = word.rfind('=');
      double offset_ms = 0;
      if (equals == std::string::npos || !CLI::detail::lexical_cast(word.substr(equals + 1), offset_ms))
        throw CLI::ValidationError(kFlag, "it is " + word + "; expected a camera and milliseconds, such as cam1=-12.5");
      if (!offsets_ms.emplace(word.substr(0, equals), offset_ms).second)
        throw CLI::ValidationError(kFlag, word.substr(0, equals) + " is given twice");
    }
  };
  app.add_option_function<std::vector<std::string>>(kFlag, add, "Add X to this camera's timestamps; may be repeated")
      ->type_name("CAMERA=X")
      ->allow_extra_args(false);
}

Progress progress_bar(const std::string& label) {
  if (!on_terminal()) return {};
  namespace option = indicators::option;
  const auto bar =
      std::make_shared<indicators::ProgressBar>(option::BarWidth{30}, option::PrefixText{label + " "},
                                                option::ShowRemainingTime{true}, option::Stream{std::cerr});
  return [bar](std::int64_t done, std::int64_t total) {
    if (bar->is_completed()) return;
    bar->set_option(option::MaxProgress{total});
    bar->set_option(option::PostfixText{std::to_string(done) + "/" + std::to_string(total)});
    bar->set_progress(done);
  };
}

void note(const std::string& line) { std::cerr << (on_terminal() ? "\r\033[K" : "") << line << '\n'; }

}  // namespace vrecon::cli

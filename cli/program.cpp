#include "program.hpp"

#include <malloc.h>
#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>
#include <vrecon/core/parallel.hpp>

namespace vrecon::cli {
namespace {

bool on_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace

int run(const char* name, int argc, char** argv,
        const std::function<std::function<int()>(CLI::App&)>& declare) noexcept {
  // Each frame needs the memory that the last one freed; handing it back to the system costs a page fault every 4 kB.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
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
  } catch (const std::exception& error) {
    note(std::string(name) + ": " + error.what());
    return 1;
  }
}

void add_threads_option(CLI::App& app) {
  app.add_option_function<int>("--threads", set_thread_count, "Threads to compute with (default: one for each core)")
      ->check(CLI::Range(1, 1024));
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

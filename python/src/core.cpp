#include "core.hpp"

#include <vrecon/core/allocator.hpp>

PYBIND11_MODULE(_core, module) {
  using namespace vrecon::python;
  module.doc() = "The compiled part of vrecon; import its names from vrecon.";
  module.attr("__version__") = VRECON_VERSION;
  // The library's errors become vrecon.FrameError and vrecon.Error.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 sets the signature.
  py::register_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const vrecon::FrameError& error) {
      const py::object type = result_class("FrameError");
      py::set_error(type, type(text_of(error.what()), error.frame()));
    } catch (const vrecon::Error& error) {
      const std::string hint = error.option().empty() ? "" : fmt::format(" (see the option {})", error.option());
      py::set_error(result_class("Error"), text_of(error.what() + hint));
    }
  });
  module.def("keep_freed_memory", &vrecon::keep_freed_memory,
             "Makes the whole process keep up to 256 MB of freed memory for the next frame, as the programs do.");
  bind_rigs(module);
  bind_views(module);
  bind_meshes(module);
  bind_fields(module);
  bind_colors(module);
  bind_live(module);
#ifdef VRECON_WITH_FILES
  bind_files(module);
  bind_takes(module);
#endif
}

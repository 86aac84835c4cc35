#pragma once

#include "options.hpp"

namespace vrecon::python {

void bind_specular_stages(py::module_& module);

/// Calls a Python function from work that has released the GIL, unless it is None, and lets Ctrl-C through.
template <class... Arguments>
void call_with_mesh(const py::object& callback, const Mesh& mesh, Arguments... arguments) {
  const py::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  if (!callback.is_none()) callback(FrameResult{.mesh = mesh}, arguments...);
}

}  // namespace vrecon::python

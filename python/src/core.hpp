#pragma once

#include <vrecon/metrics/comparison.hpp>

#include "support.hpp"

/// The pieces of vrecon._core. Its Mesh is a FrameResult, and its Frame a FrameSet.
namespace vrecon::python {

void bind_rigs(py::module_& module);
void bind_meshes(py::module_& module);
void bind_live(py::module_& module);
void bind_stages(py::module_& module);
void bind_files(py::module_& module);

/// A Rig, or the path of a rig.json.
Rig rig_of(const py::object& given);

FrameSet frame_of(const py::object& depths, const py::object& colors, const py::object& masks, std::int64_t number);

struct Options {
  ReconstructorOptions reconstruction;
  std::optional<int> threads;

  explicit Options(const py::kwargs& given);
};

py::object to_python(const Comparison& figures);

/// Those that have a mesh. The warnings and errors of all become Python warnings.
py::list meshes_of(std::vector<FrameResult> results);

}  // namespace vrecon::python

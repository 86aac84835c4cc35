#pragma once

#include <vrecon/metrics/comparison.hpp>

#include "support.hpp"

/// Each bind_ function adds one group of classes and functions to the module vrecon._core. Python's Mesh is a
/// FrameResult in C++, and its Frame is a FrameSet.
namespace vrecon::python {

void bind_rigs(py::module_& module);
void bind_meshes(py::module_& module);
void bind_live(py::module_& module);
void bind_stages(py::module_& module);
void bind_files(py::module_& module);

/// Converts an argument that is either a Rig or the path of a rig.json.
Rig rig_of(const py::object& given);

/// Copies lists with one image for each camera into a frame. `colors`, `masks` and any of the images may be None.
FrameSet frame_of(const py::object& depths, const py::object& colors, const py::object& masks, std::int64_t number);

/// The keyword arguments that all functions that reconstruct people take.
struct Options {
  ReconstructorOptions reconstruction;
  std::optional<int> threads;

  explicit Options(const py::kwargs& given);
};

py::object to_python(const Comparison& figures);

/// Returns the results that have a mesh. The warnings and errors of all results become Python warnings.
py::list meshes_of(std::vector<FrameResult> results);

}  // namespace vrecon::python

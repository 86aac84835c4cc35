#include <future>
#include <vrecon/fuse.hpp>
#include <vrecon/io/evaluation.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/io/rig_import.hpp>
#include <vrecon/io/rig_jobs.hpp>

#include "core.hpp"

namespace vrecon::python {
namespace {

using Paths = std::variant<Path, std::vector<Path>>;
using Range = std::optional<std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>>;

std::vector<Path> list_of(const Paths& paths) {
  return std::holds_alternative<Path>(paths) ? std::vector{std::get<Path>(paths)} : std::get<std::vector<Path>>(paths);
}

OpenOptions reading_of(const py::object& rig, const Range& frames = {}) {
  OpenOptions reading;
  if (py::isinstance<Rig>(rig)) {
    reading.rig = rig.cast<Rig>();
  } else if (!rig.is_none()) {
    reading.rig_file = py::module_::import("os").attr("fspath")(rig).cast<Path>();
  }
  const auto text = [](std::optional<std::int64_t> number) { return number ? std::to_string(*number) : ""; };
  if (frames) reading.frames = FrameRange::parse(text(frames->first) + ":" + text(frames->second));
  return reading;
}

FuseJob job_of(const Paths& capture, const Range& frames, const py::object& rig, const std::optional<Paths>& background,
               const Options& options) {
  return {list_of(capture), background ? list_of(*background) : std::vector<Path>(), reading_of(rig, frames),
          options.reconstruction};
}

class Capture {
 public:
  Capture(const Paths& paths, const Range& frames, const py::object& rig) {
    const OpenOptions reading = reading_of(rig, frames);
    source_ = compute([&] { return open_capture(list_of(paths), reading); });
    first_ = reading.frames.first;
  }

  const Rig& rig() const { return source_->rig(); }

  py::object numbers() const {
    if (const auto* folder = dynamic_cast<const CaptureFolder*>(source_.get())) return py::cast(folder->numbers());
    const std::optional<std::int64_t> size = source_->size();
    return size ? py::module_::import("builtins").attr("range")(first_, first_ + *size) : py::none();
  }

  FrameSet next() {
    std::optional<FrameSet> frame = compute([&] {
      const std::scoped_lock alone(mutex_);
      return source_->next();
    });
    if (!frame) throw py::stop_iteration();
    return *std::move(frame);
  }

 private:
  std::unique_ptr<FrameSource> source_;
  std::int64_t first_ = 0;
  std::mutex mutex_;
};

/// A capture's meshes, each made when it is asked for. The next frame is read meanwhile.
class Meshes {
 public:
  Meshes(const FuseJob& job, std::optional<int> threads) : threads_(threads) {
    const Survey survey = compute(
        [&] {
          source_ = open_capture(job.capture, job.reading);
          ReconstructorOptions options = job.reconstruction;
          if (!job.background.empty()) options.stage.empty_room = read_empty_room(job.background, source_->rig());
          reconstructor_ = std::make_unique<Reconstructor>(source_->rig(), options);
          source_->add_context(window_reach(options).back, window_reach(options).ahead);
          return reconstructor_->survey(*source_);
        },
        threads_);
    for (const std::string& warning : survey.warnings) warn(warning);
    read_ahead();
  }

  py::object next() {
    while (ready_.empty()) {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      std::vector<std::string> warnings;
      std::optional<std::vector<FrameResult>> results = compute([&] { return step(warnings); }, threads_);
      if (!results) throw py::stop_iteration();
      ready_ += meshes_of(*std::move(results));
      for (const std::string& warning : warnings) warn(warning);
    }
    return ready_.attr("pop")(0);
  }

 private:
  void read_ahead() {
    reading_ = std::async(std::launch::async, [this] { return source_->next(); });
  }

  std::optional<std::vector<FrameResult>> step(std::vector<std::string>& warnings) {
    const std::scoped_lock alone(mutex_);
    if (!reading_.valid()) return std::nullopt;
    try {
      std::optional<FrameSet> frame = std::exchange(reading_, {}).get();
      if (!frame) {
        warnings = source_->warnings();
        return reconstructor_->flush();
      }
      read_ahead();
      return reconstructor_->push(*std::move(frame));
    } catch (const FrameError& error) {
      if (!reading_.valid()) read_ahead();
      return std::vector<FrameResult>{{.number = error.frame(), .error = error.what()}};
    }
  }

  std::optional<int> threads_;
  std::unique_ptr<FrameSource> source_;
  std::unique_ptr<Reconstructor> reconstructor_;
  std::future<std::optional<FrameSet>> reading_;
  py::list ready_;
  std::mutex mutex_;
};

void bind_jobs(py::module_& module) {
  py::class_<Meshes>(module, "_Meshes")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &Meshes::next);
  module.def(
      "reconstruct",
      [](const Paths& capture, const Range& frames, const py::object& rig, const std::optional<Paths>& background,
         const py::kwargs& given) {
        const Options options(given);
        return std::make_unique<Meshes>(job_of(capture, frames, rig, background, options), options.threads);
      },
      "capture"_a, py::kw_only(), "frames"_a = py::none(), "rig"_a = py::none(), "background"_a = py::none(),
      R"(Yields the meshes that vrecon-fuse would write, one for each frame that has somebody in it.

`capture` is a capture folder, recordings or "realsense:". `frames` is (A, B), without B. `rig` replaces the capture's
rig.json, and `background` is a capture of the empty room. A damaged frame is skipped, with a warning.)");
  module.def(
      "fuse",
      [](const Paths& capture, const Path& out, const Range& frames, const py::object& rig,
         const std::optional<Paths>& background, const std::string& format, bool resume, const py::object& progress,
         const py::kwargs& given) {
        const Options options(given);
        FuseJob job = job_of(capture, frames, rig, background, options);
        job.output = {choice_of(format, kMeshFormatNames, "format"), resume};
        const FuseSummary summary = compute([&] { return fuse(job, out, progress_of(progress)); }, options.threads);
        for (const std::string& warning : summary.warnings) warn(warning);
        for (const std::string& error : summary.errors) warn(error);
        return result_class("FuseSummary")(summary.frames, summary.meshes, summary.kept, summary.seconds,
                                           texts_of(summary.warnings), texts_of(summary.errors),
                                           texts_of(summary.moves));
      },
      "capture"_a, "out"_a, py::kw_only(), "frames"_a = py::none(), "rig"_a = py::none(), "background"_a = py::none(),
      "format"_a = kMeshFormatNames[0].first, "resume"_a = false, "progress"_a = py::none(),
      "All of vrecon-fuse: writes the meshes, report.json and index.html into `out`. `progress` is called with (done, "
      "total).");
  module.def(
      "evaluate",
      [](const Path& result, const Path& truth) {
        const py::object silent = py::none();
        const Evaluation found = compute([&] { return evaluate(result, truth, {}, progress_of(silent)); });
        for (const Path& file : found.truths_without_result) warn(file.string() + " has no result, and is left out");
        return to_python(found.mean);
      },
      "result"_a, "truth"_a, "All of vrecon-eval: measures a mesh file, or a folder of them, against the truth.");
}

void bind_rig_jobs(py::module_& module) {
  module.def("read_rig", &read_rig, "path"_a, "Reads a rig.json.");
  module.def(
      "write_rig", [](const Path& path, const Rig& rig) { write_rig_facts(path, facts_of(rig)); }, "path"_a, "rig"_a,
      "Writes a rig.json. It replaces another, but no other kind of file.");
  module.def(
      "import_rig",
      [](const Paths& files, const std::string& depth_mode, const std::string& color_mode) {
        const RigFacts facts = compute([&] { return import_rig(list_of(files), {depth_mode, color_mode}); });
        for (const std::string& note : facts.notes) warn(note);
        return complete(facts);
      },
      "files"_a, py::kw_only(), "depth_mode"_a = "", "color_mode"_a = "",
      "vrecon-rig import: a rig from recordings and other tools' calibration files. The modes are a Kinect's.");
  module.def(
      "calibrate_rig",
      [](const Paths& capture, const py::object& rig, const std::string& target, const py::object& progress) {
        OpenOptions reading = reading_of(rig);
        reading.without_poses = true;
        return compute([&] {
          return calibrate_rig(*open_capture(list_of(capture), reading), choice_of(target, kTargetNames, "target"),
                               progress_of(progress))
              .rig;
        });
      },
      "capture"_a, py::kw_only(), "rig"_a = py::none(), "target"_a = "auto", "progress"_a = py::none(),
      "vrecon-rig calibrate: finds the cameras' poses from a capture of the board, or of a person who turns.");
  module.def(
      "check_rig",
      [](const Paths& capture, const py::object& rig) {
        const OpenOptions reading = reading_of(rig);
        RigCheck check = compute([&] { return check_rig(*open_capture(list_of(capture), reading)); });
        return result_class("RigCheck")(check.disagreement_m, check.misfit,
                                        adopt<std::uint8_t>(std::move(check.picture)));
      },
      "capture"_a, py::kw_only(), "rig"_a = py::none(), "vrecon-rig check: holds the poses against a few frames.");
}

}  // namespace

void bind_files(py::module_& module) {
  py::class_<Capture>(module, "Capture",
                      "The frames of a capture folder, recordings or live cameras. After an Error for a damaged frame, "
                      "it goes on with the next.")
      .def(py::init<const Paths&, const Range&, const py::object&>(), "capture"_a, py::kw_only(),
           "frames"_a = py::none(), "rig"_a = py::none())
      .def_property_readonly("rig", &Capture::rig)
      .def_property_readonly("numbers", &Capture::numbers, "Of its frames; None for live cameras.")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &Capture::next);
  module.def(
      "read_mesh",
      [](const Path& path) {
        return compute([&] { return FrameResult{frame_number(path).value_or(0), read_mesh(path)}; });
      },
      "path"_a, "Reads the triangles and vertex colours of a PLY, OBJ, STL, OFF or glTF file.");
  module.def(
      "write_mesh",
      [](const Path& path, const FrameResult& mesh, const std::array<float, 3>& up) {
        compute([&] { write_mesh(path, checked(mesh), mesh.texture, Vec3(up.data())); });
      },
      "path"_a, "mesh"_a, py::kw_only(), "up"_a = std::array<float, 3>{0, 1, 0},
      "Writes .ply, .obj or .glb, with the texture if there is one. GLB is turned so that `up` is +Y.");
  bind_jobs(module);
  bind_rig_jobs(module);
}

}  // namespace vrecon::python

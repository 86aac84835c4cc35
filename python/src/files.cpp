#include <vrecon/convert.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/io/evaluation.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/io/rig_import.hpp>
#include <vrecon/io/rig_jobs.hpp>
#include <vrecon/mesh_server.hpp>

#include "core.hpp"
#include "options/option_makers.hpp"
#include "pipeline/run/grouped_messages.hpp"

namespace vrecon::python {
namespace {

using Paths = std::variant<Path, std::vector<Path>>;
using Range = std::optional<std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>>;

std::vector<Path> list_of(const Paths& paths) {
  return std::holds_alternative<Path>(paths) ? std::vector{std::get<Path>(paths)} : std::get<std::vector<Path>>(paths);
}

FrameRange range_of(const Range& frames) {
  const auto text = [](std::optional<std::int64_t> number) { return number ? std::to_string(*number) : ""; };
  return frames ? FrameRange::parse(text(frames->first) + ":" + text(frames->second)) : FrameRange();
}

/// Returns the keywords without `rig`, if that is a Rig, since the table's option is a path.
py::dict adopt_rig(const py::dict& keywords, OpenOptions& reading) {
  py::dict rest = keywords.attr("copy")();
  if (rest.contains("rig") && py::isinstance<Rig>(rest["rig"])) reading.rig = rest.attr("pop")("rig").cast<Rig>();
  return rest;
}

OpenOptions reading_of(const py::dict& keywords) {
  OpenOptions reading;
  set_options(option_table(reading), adopt_rig(keywords, reading));
  return reading;
}

/// Returns the options of a job that writes nothing.
std::vector<Option> stream_table(FuseJob& job) {
  std::vector<Option> table = option_table(job.reading);
  table.push_back(make_option("background", job.background, ""));
  std::ranges::copy(option_table(job.reconstruction), std::back_inserter(table));
  return table;
}

std::vector<std::string> names_of(const std::vector<Option>& table) {
  std::vector<std::string> names;
  std::ranges::transform(table, std::back_inserter(names), &Option::name);
  return names;
}

/// Opens a capture, and turns what was noticed about it into Python warnings.
std::unique_ptr<FrameSource> open_and_warn(const Paths& paths, const OpenOptions& reading) {
  std::unique_ptr<FrameSource> source = compute([&] { return open_capture(list_of(paths), reading); });
  warn(source->warnings());
  return source;
}

/// Adds a frame's warning, and returns whether it is the first of its cause.
bool add_cause(GroupedMessages& seen, std::int64_t number, const Warning& warning) {
  const std::size_t before = seen.causes.size();
  seen.add(number, warning);
  return seen.causes.size() > before;
}

class Capture : public SharedSource {
 public:
  using Shifts = std::vector<std::pair<std::int64_t, std::vector<int>>>;

  explicit Capture(std::unique_ptr<FrameSource> source) : SharedSource(std::move(source)) {}

  Rig rig() {
    return use([](const auto& source) { return source->rig(); });
  }

  std::optional<std::vector<std::int64_t>> numbers() {
    return use([](const auto& source) {
      return source->store() != nullptr ? std::optional(source->store()->index().numbers) : std::nullopt;
    });
  }

  FrameSet next() {
    std::optional<FrameSet> frame = use([](const auto& source) { return source->next(); });
    if (!frame) throw py::stop_iteration();
    return warn_of(*std::move(frame));
  }

  FrameSet read(std::int64_t number) {
    return warn_of(use([&](const auto& source) {
      const FrameStore& store = store_of(*source);
      if (!std::ranges::binary_search(store.index().all_numbers, number))
        throw FrameError("the capture has no frame {}", number).in_frame(number);
      return store.read(number);
    }));
  }

  void shift_views(const Shifts& given) {
    use([&](const auto& source) {
      std::vector<ViewShifts> shifts;
      for (const auto& [first, frames] : given) {
        if (frames.size() != source->rig().cameras.size() || (!shifts.empty() && first <= shifts.back().first))
          throw Error("the shifts from frame {} on do not fit; expected rising frames, and one shift for each camera",
                      first);
        shifts.push_back({first, frames});
      }
      if (!shifts.empty() || source->store() != nullptr) store_of(*source).shift_views(shifts);
    });
  }

 private:
  static FrameStore& store_of(FrameSource& source) {
    if (source.store() == nullptr)
      throw Error("live cameras give their frames only in order; expected a stored capture");
    return *source.store();
  }

  FrameSet warn_of(FrameSet frame) {
    for (const Warning& warning : frame.warnings) {
      if (add_cause(warned_, frame.number, warning)) warn(warning);
    }
    return frame;
  }

  GroupedMessages warned_;
};

/// A MeshStream that gives only the frames that have a mesh. Each cause of a warning or a skipped frame becomes one
/// Python warning as it first occurs; a cause that skipped more frames is summed up at the end.
class Meshes {
 public:
  Meshes(const FuseJob& job, std::optional<int> threads)
      : threads_(threads),
        stream_(compute(
            [&] { return std::make_unique<MeshStream>(job.capture, job.reconstruction, job.reading, job.background); },
            threads)) {
    warn(stream_.use([](const auto& stream) { return stream->warnings(); }));
  }

  FrameResult next() {
    while (std::optional<FrameResult> result = next_result()) {
      if (result->error && add_cause(errors_, result->number, skipped_frame(*result->error)))
        warn(skipped_frame(fmt::format("frame {} is skipped: {}", result->number, *result->error)));
      for (const Warning& warning : result->warnings) {
        if (add_cause(warnings_, result->number, warning)) warn(warning);
      }
      if (!result->mesh.faces.empty()) return *std::move(result);
    }
    std::erase_if(errors_.causes, [](const auto& entry) { return entry.second.frames.count() == 1; });
    warn(std::exchange(errors_, {}).describe());
    throw py::stop_iteration();
  }

 private:
  std::optional<FrameResult> next_result() {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    return stream_.use([](const auto& stream) { return stream->next(); }, threads_);
  }

  std::optional<int> threads_;
  Shared<std::unique_ptr<MeshStream>> stream_;
  GroupedMessages warnings_, errors_;
};

/// `target` is a path, or a binary file object such as io.BytesIO.
void write_mesh_to(const py::object& target, const FrameResult& mesh, const std::array<float, 3>& up,
                   const std::optional<std::string>& format) {
  const Vec3 up_vector(up.data());
  if (!py::hasattr(target, "write")) {
    const auto path = py::module_::import("os").attr("fspath")(target).cast<Path>();
    if (format && extension_of(path) != "." + *format)
      throw Error("format is \"{}\"; expected none, or that of {}", *format, path.string());
    compute([&] { write_mesh(path, checked(mesh), mesh.texture, up_vector); });
    return;
  }
  // A file that was opened by name says what format it wants.
  const py::object name = py::getattr(target, "name", py::none());
  const std::string own_extension = py::isinstance<py::str>(name) ? extension_of(name.cast<Path>()) : "";
  const bool is_named = own_extension == ".obj" || own_extension == ".glb";
  const std::string extension = format ? "." + *format : is_named ? own_extension : ".ply";
  const std::vector<FileContents> files =
      compute([&] { return encode_mesh("mesh" + extension, checked(mesh), mesh.texture, up_vector); });
  if (files.size() > 1)
    throw Error("a textured {} takes several files; expected a path, or the format \"glb\"", extension);
  target.attr("write")(py::bytes(files[0].bytes));
}

void bind_jobs(py::module_& module) {
  FuseJob defaults;
  module.attr("_option_names") = py::dict("Options"_a = names_of(option_table(defaults.reconstruction)),
                                          "ReadingOptions"_a = names_of(option_table(defaults.reading)),
                                          "StreamOptions"_a = names_of(stream_table(defaults)),
                                          "FuseOptions"_a = names_of(option_table(defaults)));
  py::class_<Meshes>(module, "_Meshes", py::release_gil_before_calling_cpp_dtor())
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &Meshes::next);
  module.def(
      "reconstruct",
      [](const Paths& capture, const py::kwargs& keywords) {
        FuseJob job{list_of(capture)};
        const std::optional<int> threads =
            set_job_options(stream_table(job), job.reconstruction, adopt_rig(keywords, job.reading));
        return std::make_unique<Meshes>(job, threads);
      },
      "capture"_a,
      R"(Yields the meshes that vrecon-fuse would write, one for each frame that has somebody in it.

`capture` is a capture folder, recordings or "realsense:". `vrecon.StreamOptions` lists the keywords. A damaged frame is
skipped, with a warning.)");
  module.def(
      "fuse",
      [](const Paths& capture, const Path& out, const py::object& progress, const py::kwargs& keywords) {
        FuseJob job{list_of(capture)};
        const std::optional<int> threads =
            set_job_options(option_table(job), job.reconstruction, adopt_rig(keywords, job.reading));
        const FuseSummary summary = compute([&] { return fuse(job, out, progress_of(progress)); }, threads);
        std::vector<Warning> errors;
        std::ranges::transform(summary.errors, std::back_inserter(errors), skipped_frame);
        warn(summary.warnings);
        warn(errors);
        return result_class("FuseSummary")(summary.frames, summary.meshes, summary.kept, summary.seconds,
                                           texts_of(summary.warnings), texts_of(errors));
      },
      "capture"_a, "out"_a, py::kw_only(), "progress"_a = py::none(),
      "All of vrecon-fuse: writes the meshes, report.json and index.html into `out`. `progress` is called with "
      "(done, total), and `vrecon.FuseOptions` lists the other keywords.");
  module.def(
      "evaluate",
      [](const Path& result, const Path& truth) {
        const py::object silent = py::none();
        const Evaluation found = compute([&] { return evaluate(result, truth, {}, progress_of(silent)); });
        for (const Path& file : found.truths_without_result)
          warn(Warning{.text = file.string() + " has no result, and is left out"});
        return to_python(found.mean);
      },
      "result"_a, "truth"_a, "All of vrecon-eval: measures a mesh file, or a folder of them, against the truth.");
}

void bind_convert(py::module_& module) {
  module.def(
      "convert",
      [](const Path& source, const Path& out, const std::string& format, const Range& frames,
         const py::object& progress) {
        const ConvertOptions options{value_of(format, kConvertFormatNames, "format"), range_of(frames)};
        const ConvertSummary summary = compute([&] { return convert(source, out, options, progress_of(progress)); });
        warn(summary.warnings);
        return summary.meshes;
      },
      "source"_a, "out"_a, py::kw_only(), "format"_a = kConvertFormatNames[0].first, "frames"_a = py::none(),
      "progress"_a = py::none(),
      "All of vrecon-convert: writes a take.mp4, or a folder that `fuse` wrote, in another format. Returns how many "
      "meshes there were.");
}

/// A MeshServer that can be closed before Python collects it.
struct Server {
  std::shared_ptr<MeshServer> open;
  std::string url;

  void close() {
    std::shared_ptr<MeshServer> closing = std::move(open);
    compute([&] { closing.reset(); });
  }
};

void bind_server(py::module_& module) {
  py::class_<Server>(module, "Server", R"(Shows meshes in a browser, at `url`, as vrecon-fuse --serve does.

With `port` 0 it picks a free one. `up` is the upward direction in the meshes' world.)")
      .def(py::init([](int port, const std::string& host, const std::optional<std::string>& proxy,
                       const std::array<float, 3>& up) {
             const auto server = std::make_shared<MeshServer>(ServerOptions{port, host, proxy});
             server->set_view(Vec3(up.data()), Vec3::UnitZ());
             return Server{server, server->url()};
           }),
           "port"_a = ServerOptions().port, py::kw_only(), "host"_a = ServerOptions().host, "proxy"_a = py::none(),
           "up"_a = std::array<float, 3>{0, 1, 0})
      .def_readonly("url", &Server::url)
      .def(
          "show",
          [](const Server& self, const FrameResult& mesh, double delay_s) {
            constexpr double kLongestDelayS = 3600;
            if (!self.open) throw Error("the server is closed");
            if (!(delay_s >= 0 && delay_s <= kLongestDelayS))
              throw Error("delay_s is {}; expected 0 to {}", delay_s, kLongestDelayS);
            checked(mesh);
            self.open->show(mesh, MeshServer::Clock::now() - std::chrono::microseconds(std::llround(1e6 * delay_s)));
          },
          "mesh"_a, py::kw_only(), "delay_s"_a = 0.0,
          "Makes this the mesh that viewers get next, without waiting for them. Its images arrived `delay_s` ago.")
      .def("close", &Server::close, "Stops listening.")
      .def("__enter__", [](const py::object& self) { return self; })
      .def("__exit__", [](Server& self, const py::args&) { self.close(); });
}

void bind_rig_jobs(py::module_& module) {
  module.def("read_rig", &read_rig, "path"_a, "Reads a rig.json.");
  module.def(
      "write_rig", [](const Path& path, const Rig& rig) { write_partial_rig(path, to_partial(rig)); }, "path"_a,
      "rig"_a, "Writes a rig.json. It replaces another, but no other kind of file.");
  module.def(
      "import_rig",
      [](const Paths& files, const std::string& depth_mode, const std::string& color_mode) {
        const PartialRig facts = compute([&] { return import_rig(list_of(files), {depth_mode, color_mode}); });
        warn(facts.notes);
        return complete(facts);
      },
      "files"_a, py::kw_only(), "depth_mode"_a = "", "color_mode"_a = "",
      "vrecon-rig import: a rig from recordings and other tools' calibration files. The modes are a Kinect's.");
  module.def(
      "calibrate_rig",
      [](const Paths& capture, const py::object& rig, const py::object& offsets_ms, const std::string& target,
         const py::object& progress) {
        OpenOptions reading = reading_of(py::dict("rig"_a = rig, "time_offset_ms"_a = offsets_ms));
        reading.without_poses = true;
        const std::unique_ptr<FrameSource> source = open_and_warn(capture, reading);
        return compute([&] {
          return calibrate_rig(*source, value_of(target, kTargetNames, "target"), progress_of(progress)).rig;
        });
      },
      "capture"_a, py::kw_only(), "rig"_a = py::none(), "time_offset_ms"_a = py::none(), "target"_a = "auto",
      "progress"_a = py::none(),
      "vrecon-rig calibrate: finds the cameras' poses from a capture of the board, or of a person who turns.");
  module.def(
      "check_rig",
      [](const Paths& capture, const py::object& rig, const py::object& offsets_ms) {
        const std::unique_ptr<FrameSource> source =
            open_and_warn(capture, reading_of(py::dict("rig"_a = rig, "time_offset_ms"_a = offsets_ms)));
        RigCheck check = compute([&] { return check_rig(*source); });
        warn(check.faults);
        return result_class("RigCheck")(check.disagreement_m, check.misfit,
                                        adopt<std::uint8_t>(std::move(check.picture)));
      },
      "capture"_a, py::kw_only(), "rig"_a = py::none(), "time_offset_ms"_a = py::none(),
      "vrecon-rig check: holds the poses against frames from all over a capture, and warns of a camera that moves.");
}

}  // namespace

void bind_files(py::module_& module) {
  py::class_<Capture, SharedSource>(module, "Capture", py::release_gil_before_calling_cpp_dtor(),
                                    R"(The frames of a capture folder, recordings or live cameras.

After a FrameError for a damaged frame, it goes on with the next. With `color_spacing_mm`, large JPEGs are decoded no
larger than points that far apart need, and the rig's colour lenses are scaled to match; jobs pass their voxel size.
`vrecon.ReadingOptions` lists the other keywords.)")
      .def(py::init([](const Paths& capture, std::optional<float> color_spacing_mm, const py::kwargs& keywords) {
             OpenOptions reading = reading_of(keywords);
             if (color_spacing_mm && !(std::isfinite(*color_spacing_mm) && *color_spacing_mm > 0))
               throw Error("color_spacing_mm is {:g}; expected more than 0", *color_spacing_mm);
             if (color_spacing_mm) reading.color_spacing_m = *color_spacing_mm / 1000;
             return std::make_unique<Capture>(open_and_warn(capture, reading));
           }),
           "capture"_a, py::kw_only(), "color_spacing_mm"_a = py::none())
      .def_property_readonly("rig", &Capture::rig)
      .def_property_readonly("numbers", &Capture::numbers, "Of its frames; None for live cameras.")
      .def("read", &Capture::read, "number"_a,
           "Reads any frame of a stored capture. One that is absent or damaged is a FrameError.")
      .def("shift_views", &Capture::shift_views, "shifts"_a,
           "Pairs the cameras' images anew, as Survey.view_shifts says, where some are whole frames out of step.")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &Capture::next);
  module.def(
      "read_mesh",
      [](const Path& path) {
        TexturedMesh read = compute([&] { return read_mesh(path); });
        warn(read.warnings);
        return FrameResult{.number = frame_number(path).value_or(0),
                           .mesh = std::move(static_cast<Mesh&>(read)),
                           .warnings = std::move(read.warnings),
                           .texture = std::move(read.texture)};
      },
      "path"_a, "Reads the triangles, vertex colours, confidence and texture of a PLY, OBJ, STL, OFF or glTF file.");
  module.def("write_mesh", &write_mesh_to, "path"_a, "mesh"_a, py::kw_only(), "up"_a = std::array<float, 3>{0, 1, 0},
             "format"_a = py::none(),
             R"(Writes .ply, .obj or .glb, with the texture if there is one. GLB is turned so that `up` is +Y.

`path` may be a binary file object. Its `format` is then "ply", "obj" or "glb"; by default that of its name, or "ply".)");
  bind_jobs(module);
  bind_convert(module);
  bind_server(module);
  bind_rig_jobs(module);
}

}  // namespace vrecon::python

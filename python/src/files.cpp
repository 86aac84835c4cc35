#include <unistd.h>

#include <vrecon/convert.hpp>
#include <vrecon/fuse.hpp>
#include <vrecon/io/evaluation.hpp>
#include <vrecon/io/mesh_file.hpp>
#include <vrecon/io/rig_file.hpp>
#include <vrecon/io/rig_import.hpp>
#include <vrecon/io/rig_jobs.hpp>
#include <vrecon/io/take_file.hpp>
#include <vrecon/mesh_server.hpp>

#include "core.hpp"
#include "pipeline/run/occurrences.hpp"

namespace vrecon::python {
namespace {

using Paths = std::variant<Path, std::vector<Path>>;
using Range = std::optional<std::pair<std::optional<std::int64_t>, std::optional<std::int64_t>>>;
using Offsets = std::optional<std::map<std::string, double>>;

std::vector<Path> list_of(const Paths& paths) {
  return std::holds_alternative<Path>(paths) ? std::vector{std::get<Path>(paths)} : std::get<std::vector<Path>>(paths);
}

FrameRange range_of(const Range& frames) {
  const auto text = [](std::optional<std::int64_t> number) { return number ? std::to_string(*number) : ""; };
  return frames ? FrameRange::parse(text(frames->first) + ":" + text(frames->second)) : FrameRange();
}

OpenOptions reading_of(const py::object& rig, const Offsets& offsets_ms, const Range& frames = {}) {
  OpenOptions reading;
  if (offsets_ms) reading.clocks.offsets_ms = *offsets_ms;
  if (py::isinstance<Rig>(rig)) {
    reading.rig = rig.cast<Rig>();
  } else if (!rig.is_none()) {
    reading.rig_file = py::module_::import("os").attr("fspath")(rig).cast<Path>();
  }
  reading.frames = range_of(frames);
  return reading;
}

FuseJob job_of(const Paths& capture, const OpenOptions& reading, const std::optional<Paths>& background,
               const Options& options) {
  return {list_of(capture), background ? list_of(*background) : std::vector<Path>(), reading, options.reconstruction};
}

/// Opens a capture, and turns what was noticed about it into Python warnings.
std::unique_ptr<FrameSource> open_and_warn(const Paths& paths, const OpenOptions& reading) {
  std::unique_ptr<FrameSource> source = compute([&] { return open_capture(list_of(paths), reading); });
  for (const std::string& warning : source->warnings()) warn(warning);
  return source;
}

class Capture {
 public:
  Capture(const Paths& paths, const Range& frames, const py::object& rig, const Offsets& offsets_ms)
      : source_(open_and_warn(paths, reading_of(rig, offsets_ms, frames))) {}

  const Rig& rig() const { return source_->rig(); }

  py::object numbers() const {
    const auto* stored = dynamic_cast<const StoredCapture*>(source_.get());
    return stored != nullptr ? py::cast(stored->numbers()) : py::none();
  }

  FrameSet next() {
    std::optional<FrameSet> frame = compute([&] {
      const std::scoped_lock alone(mutex_);
      return source_->next();
    });
    if (!frame) throw py::stop_iteration();
    for (const std::string& warning : frame->warnings) {
      if (warned_.add(frame->number, warning)) warn(warning);
    }
    return *std::move(frame);
  }

 private:
  std::unique_ptr<FrameSource> source_;
  Occurrences warned_;
  std::mutex mutex_;
};

/// A MeshStream that gives only the frames that have a mesh. Each cause of a warning or a skipped frame becomes one
/// Python warning as it first occurs; a cause that skipped more frames is summed up at the end.
class Meshes {
 public:
  Meshes(const FuseJob& job, std::optional<int> threads) : threads_(threads) {
    stream_ = compute(
        [&] { return std::make_unique<MeshStream>(job.capture, job.reconstruction, job.reading, job.background); },
        threads_);
    for (const std::string& warning : stream_->warnings()) warn(warning);
  }

  FrameResult next() {
    while (std::optional<FrameResult> result = next_result()) {
      if (result->error && errors_.add(result->number, *result->error))
        warn(fmt::format("frame {} is skipped: {}", result->number, *result->error));
      for (const std::string& warning : result->warnings) {
        if (warnings_.add(result->number, warning)) warn(warning);
      }
      if (!result->mesh.faces.empty()) return *std::move(result);
    }
    std::erase_if(errors_.causes, [](const auto& entry) { return entry.second.frames.count() == 1; });
    for (const std::string& line : std::exchange(errors_, {}).describe_as_errors()) warn(line);
    throw py::stop_iteration();
  }

 private:
  std::optional<FrameResult> next_result() {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    const Computing computing(threads_);
    const std::scoped_lock alone(mutex_);
    return stream_->next();
  }

  std::optional<int> threads_;
  std::unique_ptr<MeshStream> stream_;
  Occurrences warnings_, errors_;
  std::mutex mutex_;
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
  py::class_<Meshes>(module, "_Meshes")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &Meshes::next);
  module.def(
      "reconstruct",
      [](const Paths& capture, const Range& frames, const py::object& rig, const std::optional<Paths>& background,
         const Offsets& offsets_ms, const py::kwargs& given) {
        const Options options(given);
        return std::make_unique<Meshes>(job_of(capture, reading_of(rig, offsets_ms, frames), background, options),
                                        options.threads);
      },
      "capture"_a, py::kw_only(), "frames"_a = py::none(), "rig"_a = py::none(), "background"_a = py::none(),
      "time_offset_ms"_a = py::none(),
      R"(Yields the meshes that vrecon-fuse would write, one for each frame that has somebody in it.

`capture` is a capture folder, recordings or "realsense:". `frames` is (A, B), without B. `rig` replaces the capture's
rig.json, and `background` is a capture of the empty room. `time_offset_ms` maps cameras' names to what
is added to their timestamps. A damaged frame is skipped, with a warning.)");
  module.def(
      "fuse",
      [](const Paths& capture, const Path& out, const Range& frames, const py::object& rig,
         const std::optional<Paths>& background, const Offsets& offsets_ms, const std::string& format, bool resume,
         const std::optional<Path>& audio, std::optional<double> audio_offset_ms, const py::object& progress,
         const py::kwargs& given) {
        const Options options(given);
        FuseJob job = job_of(capture, reading_of(rig, offsets_ms, frames), background, options);
        job.output = {choice_of(format, kMeshFormatNames, "format"), resume, audio, audio_offset_ms};
        const FuseSummary summary = compute([&] { return fuse(job, out, progress_of(progress)); }, options.threads);
        for (const std::string& warning : summary.warnings) warn(warning);
        for (const std::string& error : summary.errors) warn(error);
        return result_class("FuseSummary")(summary.frames, summary.meshes, summary.kept, summary.seconds,
                                           texts_of(summary.warnings), texts_of(summary.errors),
                                           texts_of(summary.moves));
      },
      "capture"_a, "out"_a, py::kw_only(), "frames"_a = py::none(), "rig"_a = py::none(), "background"_a = py::none(),
      "time_offset_ms"_a = py::none(), "format"_a = kMeshFormatNames[0].first, "resume"_a = false,
      "audio"_a = py::none(), "audio_offset_ms"_a = py::none(), "progress"_a = py::none(),
      "All of vrecon-fuse: writes the meshes, report.json and index.html into `out`. `audio` is the sound of the "
      "format \"take\". `progress` is called with (done, total).");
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

/// A TakeReader that several Python threads may share.
class Take {
 public:
  using Pickled = std::pair<Path, std::uint32_t>;

  explicit Take(const Path& path) : state_(new State(TakeReader(path))), path_(canonical(path)) {}

  const TakeInfo& info() const { return state_->reader.info(); }
  const std::vector<std::int64_t>& keyframes() const { return state_->reader.keyframes(); }

  Pickled pickle() const { return {path_, state_->reader.checksum()}; }

  static Take unpickle(const Pickled& pickled) {
    Take take(pickled.first);
    if (take.pickle().second != pickled.second)
      throw Error("{} is no longer the take that was pickled", pickled.first.string());
    return take;
  }

  py::object numbers() const {
    return py::module_::import("builtins").attr("range")(info().first_frame, info().first_frame + info().frame_count);
  }

  std::optional<FrameResult> read(std::int64_t number) {
    if (state_->process != getpid()) state_.reset(new State(state_->reader));
    State& state = *state_;
    const Computing computing;
    const std::scoped_lock alone(state.mutex);
    TakeFrame frame = state.reader.read(number);
    if (frame.mesh.faces.empty()) return std::nullopt;
    return FrameResult{.number = number, .mesh = std::move(frame.mesh), .texture = std::move(frame.texture)};
  }

 private:
  struct State {
    TakeReader reader;
    std::mutex mutex;
    pid_t process = getpid();

    explicit State(const TakeReader& opened) : reader(opened) {}
  };

  /// Another thread may have been in the middle of a read at fork(), so a child leaves its parent's state untouched.
  struct DeleteOwn {
    void operator()(const State* state) const {
      if (state->process == getpid()) delete state;
    }
  };

  std::unique_ptr<State, DeleteOwn> state_;
  Path path_;
};

void bind_takes(py::module_& module) {
  py::class_<Take>(module, "Take", "A take.mp4. Iterating gives the mesh of each frame that has somebody in it.")
      .def(py::init<const Path&>(), "path"_a)
      .def(py::pickle([](const Take& take) { return take.pickle(); }, &Take::unpickle))
      .def_property_readonly("fps", [](const Take& take) { return take.info().fps; })
      .def_property_readonly("has_sound", [](const Take& take) { return take.info().has_sound; })
      .def_property_readonly("up", [](const Take& take) { return to_array(take.info().up.cast<double>()); })
      .def_property_readonly("numbers", &Take::numbers, "The range of its frames' numbers.")
      .def_property_readonly("keyframes", &Take::keyframes, "The numbers of the frames at which the faces change.")
      .def("read", &Take::read, "number"_a, "Returns any frame's textured mesh, or None if nobody is in it.")
      .def("__iter__", [](const py::object& self) {
        const py::module_ builtins = py::module_::import("builtins");
        return builtins.attr("filter")(py::none(), builtins.attr("map")(self.attr("read"), self.attr("numbers")));
      });
  module.def(
      "convert",
      [](const Path& source, const Path& out, const std::string& format, const Range& frames,
         const py::object& progress) {
        const ConvertOptions options{choice_of(format, kConvertFormatNames, "format"), range_of(frames)};
        const ConvertSummary summary = compute([&] { return convert(source, out, options, progress_of(progress)); });
        for (const std::string& warning : summary.warnings) warn(warning);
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
        for (const std::string& note : facts.notes) warn(note);
        return complete(facts);
      },
      "files"_a, py::kw_only(), "depth_mode"_a = "", "color_mode"_a = "",
      "vrecon-rig import: a rig from recordings and other tools' calibration files. The modes are a Kinect's.");
  module.def(
      "calibrate_rig",
      [](const Paths& capture, const py::object& rig, const Offsets& offsets_ms, const std::string& target,
         const py::object& progress) {
        OpenOptions reading = reading_of(rig, offsets_ms);
        reading.without_poses = true;
        const std::unique_ptr<FrameSource> source = open_and_warn(capture, reading);
        return compute([&] {
          return calibrate_rig(*source, choice_of(target, kTargetNames, "target"), progress_of(progress)).rig;
        });
      },
      "capture"_a, py::kw_only(), "rig"_a = py::none(), "time_offset_ms"_a = py::none(), "target"_a = "auto",
      "progress"_a = py::none(),
      "vrecon-rig calibrate: finds the cameras' poses from a capture of the board, or of a person who turns.");
  module.def(
      "check_rig",
      [](const Paths& capture, const py::object& rig, const Offsets& offsets_ms) {
        const std::unique_ptr<FrameSource> source = open_and_warn(capture, reading_of(rig, offsets_ms));
        RigCheck check = compute([&] { return check_rig(*source); });
        for (const std::string& fault : check.faults) warn(fault);
        return result_class("RigCheck")(check.disagreement_m, check.misfit,
                                        adopt<std::uint8_t>(std::move(check.picture)));
      },
      "capture"_a, py::kw_only(), "rig"_a = py::none(), "time_offset_ms"_a = py::none(),
      "vrecon-rig check: holds the poses against frames from all over a take, and warns of a camera that moves.");
}

}  // namespace

void bind_files(py::module_& module) {
  py::class_<Capture>(
      module, "Capture",
      "The frames of a capture folder, recordings or live cameras. After a FrameError for a damaged frame, "
      "it goes on with the next.")
      .def(py::init<const Paths&, const Range&, const py::object&, const Offsets&>(), "capture"_a, py::kw_only(),
           "frames"_a = py::none(), "rig"_a = py::none(), "time_offset_ms"_a = py::none())
      .def_property_readonly("rig", &Capture::rig)
      .def_property_readonly("numbers", &Capture::numbers, "Of its frames; None for live cameras.")
      .def("__iter__", [](const py::object& self) { return self; })
      .def("__next__", &Capture::next);
  module.def(
      "read_mesh",
      [](const Path& path) {
        return compute([&] { return FrameResult{frame_number(path).value_or(0), read_mesh(path)}; });
      },
      "path"_a, "Reads the triangles, vertex colours and confidence of a PLY, OBJ, STL, OFF or glTF file.");
  module.def("write_mesh", &write_mesh_to, "path"_a, "mesh"_a, py::kw_only(), "up"_a = std::array<float, 3>{0, 1, 0},
             "format"_a = py::none(),
             R"(Writes .ply, .obj or .glb, with the texture if there is one. GLB is turned so that `up` is +Y.

`path` may be a binary file object. Its `format` is then "ply", "obj" or "glb"; by default that of its name, or "ply".)");
  bind_jobs(module);
  bind_takes(module);
  bind_server(module);
  bind_rig_jobs(module);
}

}  // namespace vrecon::python

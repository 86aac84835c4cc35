#include "io/mesh/usd_scene.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <vrecon/camera/frame.hpp>
#include <vrecon/core/light.hpp>

#include "camera/upright.hpp"
#include "io/mesh/mesh_formats.hpp"

namespace vrecon {
namespace {

/// The attributes that the clips give values to, for the stage and the manifest.
constexpr std::string_view kGeometry = R"(        float3[] extent
        point3f[] points
        int[] faceVertexCounts
        int[] faceVertexIndices
        normal3f[] normals (interpolation = "vertex")
        color3f[] primvars:displayColor (interpolation = "vertex")
        float[] primvars:confidence (interpolation = "vertex")
)";

/// The further attributes of a textured stage.
constexpr std::string_view kMapping = R"(        texCoord2f[] primvars:st (interpolation = "faceVarying")
        int[] primvars:st:indices
)";

/// The shader that colours an untextured stage.
constexpr std::string_view kVertexColorShader = R"(        def Shader "Colors"
        {
            uniform token info:id = "UsdPrimvarReader_float3"
            string inputs:varname = "displayColor"
            float3 inputs:fallback = (0.5, 0.5, 0.5)
            float3 outputs:result
        }
)";

/// The shaders of a textured stage, whose image changes with the frame, as a format string.
constexpr std::string_view kTextureShaders = R"(        def Shader "Mapping"
        {{
            uniform token info:id = "UsdPrimvarReader_float2"
            string inputs:varname = "st"
            float2 outputs:result
        }}
        def Shader "Image"
        {{
            uniform token info:id = "UsdUVTexture"
            asset inputs:file = {first_image}
            asset inputs:file.timeSamples = {{{images}}}
            token inputs:sourceColorSpace = "sRGB"
            float2 inputs:st.connect = </Take/Photos/Mapping.outputs:result>
            float3 outputs:rgb
        }}
)";

/// The sound, as a format string that takes its file and its first frame.
constexpr std::string_view kSound = R"(    def SpatialAudio "Sound"
    {{
        uniform asset filePath = @./{}@
        uniform token auralMode = "nonSpatial"
        uniform timecode startTime = {}
    }}
)";

/// The stage itself, as a format string.
constexpr std::string_view kStage = R"((
    defaultPrim = "Take"
    metersPerUnit = 1
    upAxis = "Y"
    startTimeCode = {first}
    endTimeCode = {last}
    timeCodesPerSecond = {fps}
    framesPerSecond = {fps}
)
def Xform "Take"
{{
    def Mesh "Subject" (
        prepend apiSchemas = ["MaterialBindingAPI"]
        clips = {{
            dictionary default = {{
                string primPath = "/Subject"
                asset manifestAssetPath = @./{manifest}@
                asset[] assetPaths = [{clips}]
                double2[] active = [{active}]
                double2[] times = [{times}]
            }}
        }}
    )
    {{
        uniform token subdivisionScheme = "none"
        token visibility.timeSamples = {{{visibility}}}
{attributes}        rel material:binding = </Take/Photos>
    }}
    def Material "Photos"
    {{
        token outputs:surface.connect = </Take/Photos/Surface.outputs:surface>
        def Shader "Surface"
        {{
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </Take/Photos/{color_output}>
            float inputs:roughness = 1
            token outputs:surface
        }}
{color_shaders}    }}
{sound}}}
)";

std::string opening() { return fmt::format("#usda 1.0\n# {}\n", kOwnMark); }

std::string clip_layer(std::string_view attributes) {
  return fmt::format("{}over \"Subject\"\n{{\n{}}}\n", opening(), attributes);
}

/// Returns the path of a frame's file, relative to the stage, as USD writes it.
std::string asset(std::int64_t number, const char* extension) {
  return fmt::format("@./{}/{}{}@", kUsdFolder, frame_name(number), extension);
}

/// The lists in the stage that say what is shown when, as text. USD's time codes are the frame numbers.
struct Timeline {
  std::string clips;       ///< Each clip's file.
  std::string active;      ///< Pairs of a time and the index of the clip that is used from then on.
  std::string times;       ///< Pairs of a time on the stage and the time within the clip.
  std::string visibility;  ///< The times at which the subject appears and disappears.
  std::string images;      ///< Each frame's texture.
  std::vector<std::array<std::int64_t, 2>> gaps;  ///< The same as `visibility`, for a BlenderScene.
};

Timeline make_timeline(std::span<const UsdFrame> frames) {
  Timeline timeline;
  int clip_count = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const UsdFrame& frame = frames[i];
    const std::int64_t time = frame.number;
    if (frame.starts_clip) {
      timeline.clips += asset(time, ".usda") + ", ";
      timeline.active += fmt::format("({}, {}), ", time, clip_count++);
    }
    timeline.times += fmt::format("({0}, {0}), ", time);
    if (frame.textured) timeline.images += fmt::format("{}: {}, ", time, asset(time, ".jpg"));
    if (i == 0 || frames[i - 1].number + 1 != time) timeline.visibility += fmt::format("{}: \"inherited\", ", time);
    if (i + 1 == frames.size()) break;
    const UsdFrame& next = frames[i + 1];
    if (next.number != time + 1) {
      timeline.visibility += fmt::format("{}: \"invisible\", ", time + 1);
      timeline.gaps.push_back({time + 1, next.number});
    }
    // Between clips, USD blends arrays of equal length, whose entries here have nothing to do with each other. Holding
    // the clip's time until the next frame prevents that.
    if (next.starts_clip && (next.vertices == frame.vertices || frame.textured))
      timeline.times += fmt::format("({}, {}), ", next.number, time);
  }
  return timeline;
}

}  // namespace

UsdClip::UsdClip(Path out, const Vec3& up) : out_(std::move(out)), upright_from_world_(upright_from_world(up)) {}

template <class Values, class Print>
void UsdClip::add_sample(const std::string& attribute, std::int64_t time, const Values& values, const Print& print) {
  if (values.empty()) return;
  std::string& text = samples_[attribute];
  text += fmt::format("{}{}: [", text.empty() ? "" : ", ", time);
  for (const auto& value : values) {
    print(std::back_inserter(text), value);
    text += ',';
  }
  text.back() = ']';
}

std::vector<FileContents> UsdClip::add(std::int64_t number, const Mesh& mesh, const Texture& texture) {
  Mesh upright{.vertices = mesh.vertices, .faces = mesh.faces};
  for (Vec3& vertex : upright.vertices) vertex = upright_from_world_ * vertex;
  std::array<std::string, 256> levels;  // USD's colours are linear. Each level is formatted only once.
  for (int i = 0; i < 256; ++i) levels[i] = fmt::format("{:.4g}", linear_levels()[i]);
  const auto print_vector = [](auto to, const Vec3& p) {
    fmt::format_to(to, FMT_COMPILE("({},{},{})"), p.x(), p.y(), p.z());
  };
  const auto print_face = [](auto to, const Vec3i& f) {
    fmt::format_to(to, FMT_COMPILE("{},{},{}"), f[0], f[1], f[2]);
  };
  const auto to_three_decimals = [](float x) { return float(round_int(1000 * x)) / 1000; };

  if (samples_.empty()) {
    first_ = number;
    add_sample("int[] faceVertexCounts", number, mesh.faces, [](auto to, const Vec3i&) { *to = '3'; });
    add_sample("int[] faceVertexIndices", number, mesh.faces, print_face);
    add_sample("texCoord2f[] primvars:st", number, texture.uvs,
               [](auto to, const Vec2& uv) { fmt::format_to(to, FMT_COMPILE("({},{})"), uv.x(), 1 - uv.y()); });
    add_sample("int[] primvars:st:indices", number, texture.faces, print_face);
  }
  const Box box = bounds(upright);
  add_sample("float3[] extent", number, std::array{box.min(), box.max()}, print_vector);
  add_sample("point3f[] points", number, upright.vertices, print_vector);
  add_sample("normal3f[] normals", number, vertex_normals(upright),
             [&](auto to, const Vec3& normal) { print_vector(to, normal.unaryExpr(to_three_decimals)); });
  add_sample("color3f[] primvars:displayColor", number, mesh.colors, [&](auto to, const Rgb& c) {
    fmt::format_to(to, FMT_COMPILE("({},{},{})"), levels[c[0]], levels[c[1]], levels[c[2]]);
  });
  add_sample("float[] primvars:confidence", number, mesh.confidence,
             [&](auto to, float value) { fmt::format_to(to, FMT_COMPILE("{}"), to_three_decimals(value)); });
  if (texture.empty()) return {};
  return {{out_ / kUsdFolder / (frame_name(number) + ".jpg"), encode_marked_jpeg(texture.image)}};
}

FileContents UsdClip::finish() const {
  std::string attributes;
  for (const auto& [attribute, text] : samples_)
    attributes += fmt::format("    {}.timeSamples = {{{}}}\n", attribute, text);
  return {out_ / kUsdFolder / (frame_name(first_) + ".usda"), clip_layer(attributes)};
}

std::vector<FileContents> encode_usd_frame(const Path& out, std::int64_t number, const Mesh& mesh,
                                           const Texture& texture, const Vec3& up) {
  UsdClip clip(out, up);
  std::vector<FileContents> files = clip.add(number, mesh, texture);
  files.push_back(clip.finish());
  return files;
}

std::vector<FileContents> encode_usd_stage(const Path& out, std::span<const UsdFrame> frames, float fps,
                                           const std::string& sound) {
  const Timeline timeline = make_timeline(frames);
  const std::int64_t first = frames.front().number, last = frames.back().number;
  std::string attributes(kGeometry), color_shaders(kVertexColorShader);
  const auto first_textured = std::ranges::find(frames, true, &UsdFrame::textured);
  if (first_textured != frames.end()) {
    attributes += kMapping;
    color_shaders = fmt::format(kTextureShaders, fmt::arg("first_image", asset(first_textured->number, ".jpg")),
                                fmt::arg("images", timeline.images));
  }
  const std::string stage = fmt::format(
      kStage, fmt::arg("first", first), fmt::arg("last", last), fmt::arg("fps", fps),
      fmt::arg("manifest", kUsdManifestFile), fmt::arg("clips", timeline.clips), fmt::arg("active", timeline.active),
      fmt::arg("times", timeline.times), fmt::arg("visibility", timeline.visibility),
      fmt::arg("attributes", attributes),
      fmt::arg("color_output", first_textured != frames.end() ? "Image.outputs:rgb" : "Colors.outputs:result"),
      fmt::arg("color_shaders", color_shaders),
      fmt::arg("sound", sound.empty() ? "" : fmt::format(kSound, sound, first)));
  return {{out / kUsdManifestFile, clip_layer(attributes)},
          {out / kUsdStageFile, opening() + stage},
          encode_blender_script(out, {kUsdStageFile, fps, first, last, timeline.gaps, sound})};
}

}  // namespace vrecon

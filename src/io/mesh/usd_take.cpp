#include "io/mesh/usd_take.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <vrecon/core/light.hpp>
#include <vrecon/io/capture_folder.hpp>

#include "camera/upright.hpp"
#include "io/mesh/mesh_formats.hpp"

namespace vrecon {
namespace {

/// These declare the attributes that the clips give values to, for the stage and the manifest.
constexpr std::string_view kGeometry = R"(        float3[] extent
        point3f[] points
        int[] faceVertexCounts
        int[] faceVertexIndices
        normal3f[] normals (interpolation = "vertex")
        color3f[] primvars:displayColor (interpolation = "vertex")
        float[] primvars:confidence (interpolation = "vertex")
)";

/// A textured take declares these attributes too.
constexpr std::string_view kMapping = R"(        texCoord2f[] primvars:st (interpolation = "faceVarying")
        int[] primvars:st:indices
)";

/// The material of a textured take, as a format string. Its image changes with the frame.
constexpr std::string_view kMaterial = R"(    def Material "Photos"
    {{
        token outputs:surface.connect = </Take/Photos/Surface.outputs:surface>
        def Shader "Surface"
        {{
            uniform token info:id = "UsdPreviewSurface"
            color3f inputs:diffuseColor.connect = </Take/Photos/Image.outputs:rgb>
            float inputs:roughness = 1
            token outputs:surface
        }}
        def Shader "Mapping"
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
        {schemas}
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
{attributes}{binding}    }}
{material}}}
)";

std::string opening() { return fmt::format("#usda 1.0\n# {}\n", kOwnMark); }

/// Returns the text of a clip or of the manifest, which has these attributes.
std::string clip_layer(std::string_view attributes) {
  return fmt::format("{}over \"Subject\"\n{{\n{}}}\n", opening(), attributes);
}

/// Returns the path of a frame's file, relative to the stage, as USD writes it.
std::string asset(std::int64_t number, const char* extension) {
  return fmt::format("@./{}/{}{}@", kUsdFolder, frame_name(number), extension);
}

/// Builds the text of one frame's attributes, each of which is a single time sample.
struct TimeSamples {
  std::int64_t time = 0;
  std::string text;

  /// Adds an array unless it is empty. `print` writes one value through an output iterator.
  template <class Values, class Print>
  void add(std::string_view attribute, const Values& values, const Print& print) {
    if (values.empty()) return;
    text += fmt::format("    {}.timeSamples = {{{}: [", attribute, time);
    for (const auto& value : values) {
      print(std::back_inserter(text), value);
      text += ',';
    }
    text.back() = ']';
    text += "}\n";
  }
};

/// The lists in the stage that say what is shown when, as text. USD's time codes are the frame numbers.
struct Timeline {
  std::string clips;       ///< Each frame's file.
  std::string active;      ///< Pairs of a time and the index of the clip that is used from then on.
  std::string times;       ///< Pairs of a time on the stage and the time within the clip.
  std::string visibility;  ///< The times at which the subject appears and disappears.
  std::string images;      ///< Each frame's texture.
};

Timeline make_timeline(std::span<const UsdFrame> frames) {
  Timeline timeline;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const UsdFrame& frame = frames[i];
    const std::int64_t time = frame.number;
    timeline.clips += asset(time, ".usda") + ", ";
    timeline.active += fmt::format("({}, {}), ", time, i);
    timeline.times += fmt::format("({0}, {0}), ", time);
    if (frame.textured) timeline.images += fmt::format("{}: {}, ", time, asset(time, ".jpg"));
    if (i == 0 || frames[i - 1].number + 1 != time) timeline.visibility += fmt::format("{}: \"inherited\", ", time);
    if (i + 1 == frames.size()) break;
    const UsdFrame& next = frames[i + 1];
    if (next.number != time + 1) timeline.visibility += fmt::format("{}: \"invisible\", ", time + 1);
    // Between frames, USD blends arrays of equal length, whose entries here have nothing to do with each other. Holding
    // the clip's time until the next frame prevents that.
    if (next.vertices == frame.vertices || frame.textured)
      timeline.times += fmt::format("({}, {}), ", next.number, time);
  }
  return timeline;
}

}  // namespace

std::vector<FileContents> encode_usd_frame(const Path& out, std::int64_t number, const Mesh& mesh,
                                           const Texture& texture, const Vec3& up) {
  Mesh upright{.vertices = mesh.vertices, .faces = mesh.faces};
  const Eigen::Matrix3f rotation = upright_from_world(up);
  for (Vec3& vertex : upright.vertices) vertex = rotation * vertex;
  std::array<std::string, 256> levels;  // USD's colours are linear. Each level is formatted only once.
  for (int i = 0; i < 256; ++i) levels[i] = fmt::format("{:.4g}", linear_levels()[i]);
  const auto print_vector = [](auto to, const Vec3& p) {
    fmt::format_to(to, FMT_COMPILE("({},{},{})"), p.x(), p.y(), p.z());
  };
  const auto print_face = [](auto to, const Vec3i& f) {
    fmt::format_to(to, FMT_COMPILE("{},{},{}"), f[0], f[1], f[2]);
  };
  const auto to_three_decimals = [](float x) { return float(round_int(1000 * x)) / 1000; };

  TimeSamples samples{.time = number};
  const Box box = bounds(upright);
  samples.add("float3[] extent", std::array{box.min(), box.max()}, print_vector);
  samples.add("point3f[] points", upright.vertices, print_vector);
  samples.add("int[] faceVertexCounts", mesh.faces, [](auto to, const Vec3i&) { *to = '3'; });
  samples.add("int[] faceVertexIndices", mesh.faces, print_face);
  samples.add("normal3f[] normals", vertex_normals(upright),
              [&](auto to, const Vec3& normal) { print_vector(to, normal.unaryExpr(to_three_decimals)); });
  samples.add("color3f[] primvars:displayColor", mesh.colors, [&](auto to, const Rgb& c) {
    fmt::format_to(to, FMT_COMPILE("({},{},{})"), levels[c[0]], levels[c[1]], levels[c[2]]);
  });
  samples.add("float[] primvars:confidence", mesh.confidence,
              [&](auto to, float value) { fmt::format_to(to, FMT_COMPILE("{}"), to_three_decimals(value)); });
  samples.add("texCoord2f[] primvars:st", texture.uvs,
              [](auto to, const Vec2& uv) { fmt::format_to(to, FMT_COMPILE("({},{})"), uv.x(), 1 - uv.y()); });
  samples.add("int[] primvars:st:indices", texture.faces, print_face);

  std::vector<FileContents> files;
  const Path stem = out / kUsdFolder / frame_name(number);
  if (!texture.empty()) files.push_back({Path(stem) += ".jpg", encode_marked_jpeg(texture.image)});
  files.push_back({Path(stem) += ".usda", clip_layer(samples.text)});
  return files;
}

void write_usd_stage(const Path& out, std::span<const UsdFrame> frames, float fps) {
  const Timeline timeline = make_timeline(frames);
  std::string attributes(kGeometry), schemas, binding, material;
  const auto first_textured = std::ranges::find(frames, true, &UsdFrame::textured);
  if (first_textured != frames.end()) {
    attributes += kMapping;
    schemas = R"(prepend apiSchemas = ["MaterialBindingAPI"])";
    binding = "        rel material:binding = </Take/Photos>\n";
    material = fmt::format(kMaterial, fmt::arg("first_image", asset(first_textured->number, ".jpg")),
                           fmt::arg("images", timeline.images));
  }
  const std::string stage =
      fmt::format(kStage, fmt::arg("first", frames.front().number), fmt::arg("last", frames.back().number),
                  fmt::arg("fps", fps), fmt::arg("schemas", schemas), fmt::arg("manifest", kUsdManifestFile),
                  fmt::arg("clips", timeline.clips), fmt::arg("active", timeline.active),
                  fmt::arg("times", timeline.times), fmt::arg("visibility", timeline.visibility),
                  fmt::arg("attributes", attributes), fmt::arg("binding", binding), fmt::arg("material", material));
  write_file(out / kUsdManifestFile, clip_layer(attributes));
  write_file(out / kUsdStageFile, opening() + stage);
}

}  // namespace vrecon

#include "io/mesh/usd_take.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <vrecon/core/light.hpp>
#include <vrecon/io/capture_folder.hpp>

#include "camera/upright.hpp"
#include "io/mesh/mesh_formats.hpp"

namespace vrecon {
namespace {

constexpr std::string_view kGeometry = R"(        float3[] extent
        point3f[] points
        int[] faceVertexCounts
        int[] faceVertexIndices
        normal3f[] normals (interpolation = "vertex")
        color3f[] primvars:displayColor (interpolation = "vertex")
        float[] primvars:confidence (interpolation = "vertex")
)";

constexpr std::string_view kMapping = R"(        texCoord2f[] primvars:st (interpolation = "faceVarying")
        int[] primvars:st:indices
)";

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
            asset inputs:file = {}
            asset inputs:file.timeSamples = {{{}}}
            token inputs:sourceColorSpace = "sRGB"
            float2 inputs:st.connect = </Take/Photos/Mapping.outputs:result>
            float3 outputs:rgb
        }}
    }}
)";

std::string opening() { return fmt::format("#usda 1.0\n# {}\n", kOwnMark); }

std::string clip_layer(std::string_view attributes) {
  return fmt::format("{}over \"Subject\"\n{{\n{}}}\n", opening(), attributes);
}

std::string asset(std::int64_t number, const char* extension) {
  return fmt::format("@./{}/{}{}@", kUsdFolder, frame_name(number), extension);
}

/// The attributes of one frame.
struct Samples {
  std::int64_t time = 0;
  std::string text;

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

}  // namespace

std::vector<FileContents> encode_usd_frame(const Path& out, std::int64_t number, const Mesh& mesh,
                                           const Texture& texture, const Vec3& up) {
  Mesh upright{mesh.vertices, mesh.faces};
  const Eigen::Matrix3f turn = upright_from_world(up);
  for (Vec3& vertex : upright.vertices) vertex = turn * vertex;
  std::array<std::string, 256> levels;
  for (int i = 0; i < 256; ++i) levels[i] = fmt::format("{:.4g}", linear_levels()[i]);
  const auto vector = [](auto to, const Vec3& p) {
    fmt::format_to(to, FMT_COMPILE("({},{},{})"), p.x(), p.y(), p.z());
  };
  const auto face = [](auto to, const Vec3i& f) { fmt::format_to(to, FMT_COMPILE("{},{},{}"), f[0], f[1], f[2]); };
  const auto coarse = [](float x) { return float(round_int(1000 * x)) / 1000; };

  Samples samples{number};
  const Box box = bounds(upright);
  samples.add("float3[] extent", std::array{box.min(), box.max()}, vector);
  samples.add("point3f[] points", upright.vertices, vector);
  samples.add("int[] faceVertexCounts", mesh.faces, [](auto to, const Vec3i&) { *to = '3'; });
  samples.add("int[] faceVertexIndices", mesh.faces, face);
  samples.add("normal3f[] normals", vertex_normals(upright),
              [&](auto to, const Vec3& normal) { vector(to, normal.unaryExpr(coarse)); });
  samples.add("color3f[] primvars:displayColor", mesh.colors, [&](auto to, const Rgb& c) {
    fmt::format_to(to, FMT_COMPILE("({},{},{})"), levels[c[0]], levels[c[1]], levels[c[2]]);
  });
  samples.add("float[] primvars:confidence", mesh.confidence,
              [&](auto to, float value) { fmt::format_to(to, FMT_COMPILE("{}"), coarse(value)); });
  samples.add("texCoord2f[] primvars:st", texture.uvs,
              [](auto to, const Vec2& uv) { fmt::format_to(to, FMT_COMPILE("({},{})"), uv.x(), 1 - uv.y()); });
  samples.add("int[] primvars:st:indices", texture.faces, face);

  std::vector<FileContents> files;
  const Path stem = out / kUsdFolder / frame_name(number);
  if (!texture.empty()) files.push_back({Path(stem) += ".jpg", encode_texture(texture)});
  files.push_back({Path(stem) += ".usda", clip_layer(samples.text)});
  return files;
}

void write_usd_stage(const Path& out, std::span<const UsdFrame> frames, float fps) {
  std::string clips, active, times, visibility, images;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const UsdFrame& frame = frames[i];
    const std::int64_t now = frame.number;
    clips += asset(now, ".usda") + ", ";
    active += fmt::format("({}, {}), ", now, i);
    times += fmt::format("({0}, {0}), ", now);
    if (frame.textured) images += fmt::format("{}: {}, ", now, asset(now, ".jpg"));
    if (i == 0 || frames[i - 1].number + 1 != now) visibility += fmt::format("{}: \"inherited\", ", now);
    if (i + 1 == frames.size()) break;
    const UsdFrame& next = frames[i + 1];
    if (next.number != now + 1) visibility += fmt::format("{}: \"invisible\", ", now + 1);
    // Between frames, USD blends arrays of equal length, whose entries here have nothing to do with each other.
    if (next.vertices == frame.vertices || frame.textured) times += fmt::format("({}, {}), ", next.number, now);
  }
  const auto textured = std::ranges::find(frames, true, &UsdFrame::textured);
  const bool bound = textured != frames.end();
  const std::string attributes = fmt::format("{}{}", kGeometry, bound ? kMapping : "");
  write_file(out / kUsdManifestFile, clip_layer(attributes));
  write_file(out / kUsdStageFile,
             opening() + fmt::format(R"((
    defaultPrim = "Take"
    metersPerUnit = 1
    upAxis = "Y"
    startTimeCode = {0}
    endTimeCode = {1}
    timeCodesPerSecond = {2}
    framesPerSecond = {2}
)
def Xform "Take"
{{
    def Mesh "Subject" (
        {3}
        clips = {{
            dictionary default = {{
                string primPath = "/Subject"
                asset manifestAssetPath = @./{4}@
                asset[] assetPaths = [{5}]
                double2[] active = [{6}]
                double2[] times = [{7}]
            }}
        }}
    )
    {{
        uniform token subdivisionScheme = "none"
        token visibility.timeSamples = {{{8}}}
{9}{10}    }}
{11}}}
)",
                                     frames.front().number, frames.back().number, fps,
                                     bound ? R"(prepend apiSchemas = ["MaterialBindingAPI"])" : "", kUsdManifestFile,
                                     clips, active, times, visibility, attributes,
                                     bound ? "        rel material:binding = </Take/Photos>\n" : "",
                                     bound ? fmt::format(kMaterial, asset(textured->number, ".jpg"), images) : ""));
}

}  // namespace vrecon

#include <nlohmann/json.hpp>

#include "io/mesh/mesh_formats.hpp"

namespace vrecon {

FileContents encode_blender_script(const Path& out, const BlenderScene& scene) {
  constexpr std::string_view kSlot = "TAKE_AS_JSON";
  std::string script =
#include "blender_script.inc"
      ;
  const nlohmann::json facts = {{"file", scene.file}, {"fps", scene.fps},   {"first", scene.first},
                                {"last", scene.last}, {"gaps", scene.gaps}, {"sound", scene.sound}};
  return {out / kBlenderScript, script.replace(script.find(kSlot), kSlot.size(), facts.dump())};
}

}  // namespace vrecon

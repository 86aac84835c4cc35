#include "io/mesh/blender_script.hpp"

#include <nlohmann/json.hpp>

namespace vrecon {

FileContents encode_blender_script(const Path& out, const BlenderTake& take) {
  constexpr std::string_view kSlot = "TAKE_AS_JSON";
  std::string script =
#include "blender_script.inc"
      ;
  const nlohmann::json facts = {{"file", take.file}, {"fps", take.fps},   {"first", take.first},
                                {"last", take.last}, {"gaps", take.gaps}, {"sound", take.sound}};
  return {out / kBlenderScript, script.replace(script.find(kSlot), kSlot.size(), facts.dump())};
}

}  // namespace vrecon

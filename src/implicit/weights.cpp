#include <vrecon/implicit/weights.hpp>

#include "nn/embed.hpp"

VRECON_EMBED(geonet);
VRECON_EMBED(colornet);

namespace vrecon {

TensorFile load_weights(std::string_view name, const std::optional<Path>& folder) {
  using std::filesystem::exists;
  if (folder && exists(*folder / name)) return TensorFile::read(*folder / name);
  if (folder && !exists(*folder / kGeoNetFile) && !exists(*folder / kColorNetFile)) {
    throw Error("{} holds no weights; expected a folder with {} or {}", folder->string(), kGeoNetFile, kColorNetFile);
  }
  if (name == kGeoNetFile) return TensorFile::parse({&vrecon_geonet_begin, &vrecon_geonet_end}, kGeoNetFile);
  if (name == kColorNetFile) return TensorFile::parse({&vrecon_colornet_begin, &vrecon_colornet_end}, kColorNetFile);
  throw Error("vrecon has no weights named {}; expected {} or {}", name, kGeoNetFile, kColorNetFile);
}

}  // namespace vrecon

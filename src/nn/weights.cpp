#include <algorithm>
#include <vrecon/nn/weights.hpp>

// This compiles data/NAME.safetensors in, from vrecon_NAME_begin up to vrecon_NAME_end. A program that links the
// library can then be moved anywhere.
#define VRECON_EMBED(name)                                                                    \
  asm(".pushsection .rodata\nvrecon_" #name "_begin: .incbin \"" VRECON_DATA_FOLDER "/" #name \
      ".safetensors\"\n"                                                                      \
      "vrecon_" #name "_end:\n.popsection");                                                  \
  extern "C" __attribute__((visibility("hidden"))) const char vrecon_##name##_begin, vrecon_##name##_end
VRECON_EMBED(geonet);
VRECON_EMBED(colornet);
VRECON_EMBED(personnet);

namespace vrecon {

TensorFile load_weights(std::string_view name, const std::optional<Path>& folder) {
  const std::map<std::string_view, std::string_view> built_in = {
      {kGeoNetFile, {&vrecon_geonet_begin, &vrecon_geonet_end}},
      {kColorNetFile, {&vrecon_colornet_begin, &vrecon_colornet_end}},
      {kPersonNetFile, {&vrecon_personnet_begin, &vrecon_personnet_end}}};
  const std::string expected = fmt::format("{}, {} or {}", kGeoNetFile, kColorNetFile, kPersonNetFile);
  if (folder && exists(*folder / name)) return TensorFile::read(*folder / name);
  if (folder && std::ranges::none_of(built_in, [&](const auto& file) { return exists(*folder / file.first); }))
    throw Error("{} holds no weights; expected a folder with {}", folder->string(), expected);
  if (!built_in.contains(name)) throw Error("vrecon has no weights named {}; expected {}", name, expected);
  return TensorFile::parse(built_in.at(name), std::string(name));
}

}  // namespace vrecon

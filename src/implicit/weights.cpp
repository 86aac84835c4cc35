#include <fmt/ranges.h>

#include <numeric>
#include <vrecon/implicit/weights.hpp>

#include "implicit/architecture.hpp"

// The weights are part of the library, so that a program which links it can be moved anywhere.
#define VRECON_EMBED(name)                                                                    \
  asm(".pushsection .rodata\nvrecon_" #name "_begin: .incbin \"" VRECON_DATA_FOLDER "/" #name \
      ".safetensors\"\n"                                                                      \
      "vrecon_" #name "_end:\n.popsection");                                                  \
  extern "C" __attribute__((visibility("hidden"))) const char vrecon_##name##_begin, vrecon_##name##_end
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

std::vector<float> read_parameter(const TensorFile& file, const std::string& name,
                                  const std::vector<std::int64_t>& shape) {
  std::vector<float> values = file.get<float>(name);
  if (file.shape(name) != shape ||
      std::ssize(values) != std::reduce(shape.begin(), shape.end(), 1L, std::multiplies())) {
    throw Error("{}: \"{}\" has {} values in the shape {}; expected {}", file.source(), name, values.size(),
                file.shape(name), shape);
  }
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    throw Error("{}: \"{}\" holds a value that is not a finite number", file.source(), name);
  return values;
}

}  // namespace vrecon

#include <vrecon/core/error.hpp>
#include <vrecon/implicit/weights.hpp>

namespace vrecon {

Path find_weights(const char* name, const std::optional<Path>& folder) {
  using std::filesystem::exists;
  if (folder && exists(*folder / name)) return *folder / name;
  if (folder && !exists(*folder / kGeoNetFile) && !exists(*folder / kColorNetFile)) {
    throw Error("{} holds no weights; expected a folder with {} or {}", folder->string(), kGeoNetFile, kColorNetFile);
  }
  return Path(VRECON_DATA_FOLDER) / name;
}

}  // namespace vrecon

#include <bit>
#include <nlohmann/json.hpp>
#include <vrecon/nn/tensor_file.hpp>

namespace vrecon {

static_assert(std::endian::native == std::endian::little,
              "safetensors and binary PLY are written from memory as it is");

// A safetensors file is the size of its header in 8 bytes, then that header, which is JSON, then the arrays' bytes.

TensorFile TensorFile::read(const Path& path) { return parse(read_file(path), path.string()); }

TensorFile TensorFile::parse(std::string_view bytes, const std::string& source) {
  const auto damaged = [&](std::string_view why) {
    return Error("{} is not a whole safetensors file: {}", source, why);
  };
  std::uint64_t header_size = 0;
  if (bytes.size() < sizeof header_size) throw damaged("it has no header");
  std::memcpy(&header_size, bytes.data(), sizeof header_size);
  const std::string_view rest = bytes.substr(sizeof header_size);
  if (header_size > rest.size()) throw damaged("its header is cut off");
  const std::string_view data = rest.substr(header_size);

  TensorFile file;
  file.source_ = source;
  try {
    const auto header = nlohmann::json::parse(rest.substr(0, header_size));
    for (const auto& [name, item] : header.items()) {
      if (name == "__metadata__") {
        item.get_to(file.metadata);
        continue;
      }
      const auto [begin, end] = item.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
      if (begin > end || end > data.size()) throw damaged(fmt::format("\"{}\" is cut off", name));
      file.entries_[name] = {
          .type = item.at("dtype"), .shape = item.at("shape"), .bytes = std::string(data.substr(begin, end - begin))};
    }
  } catch (const nlohmann::json::exception& error) {
    throw damaged(error.what());
  }
  return file;
}

void TensorFile::write(const Path& path) const {
  nlohmann::json header = {{"__metadata__", metadata}};
  std::string data;
  for (const auto& [name, item] : entries_) {
    header[name] = {
        {"dtype", item.type}, {"shape", item.shape}, {"data_offsets", {data.size(), data.size() + item.bytes.size()}}};
    data += item.bytes;
  }
  std::string text = header.dump();
  constexpr std::size_t kAlignment = 8;  // Spaces pad the header, so that the arrays start on such a boundary.
  text.resize((text.size() + kAlignment - 1) / kAlignment * kAlignment, ' ');
  const std::uint64_t size = text.size();
  write_file(path, std::string(reinterpret_cast<const char*>(&size), sizeof size) + text + data);
}

void TensorFile::expect_format(const std::string& format) const {
  const auto found = metadata.find("format");
  if (found == metadata.end() || found->second != format) {
    throw Error(R"({}: the format is "{}"; expected "{}")", source_, found == metadata.end() ? "" : found->second,
                format);
  }
}

const TensorFile::Entry& TensorFile::entry(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) throw Error("{}: the array \"{}\" is missing", source_, name);
  return found->second;
}

}  // namespace vrecon

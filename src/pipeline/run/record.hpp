#pragma once

#include <map>
#include <vrecon/frame_maker.hpp>

#include "options/option_json.hpp"

namespace vrecon {

void to_json(Json& json, const Warning& warning);
void from_json(const Json& json, Warning& warning);

/// What became of one frame. It is one line of a journal, and one entry of the report.
struct Record {
  std::int64_t number = 0;
  std::int64_t written_ns = 0;                   ///< Of two records of a frame, the later one holds.
  std::optional<std::uint64_t> input_digest;     ///< Without one, a resumed run makes the frame again.
  std::optional<std::string> mesh, error;        ///< The mesh's file, from the output folder.
  std::map<std::string, std::uintmax_t> files;   ///< All of the frame's, with their sizes.
  std::map<std::string, std::uint64_t> digests;  ///< Of those files.
  std::int64_t vertices = 0, faces = 0;
  bool textured = false;
  std::optional<float> tracked_share;
  std::vector<Warning> warnings;
  std::vector<std::optional<float>> disagreement_m;
  std::vector<std::pair<std::string, double>> stages;  ///< Seconds, as are the next three.
  double reading = 0, writing = 0, elapsed = 0;        ///< `elapsed` counts from the record before.

  static Record of(const MeshFrame& result);
  std::string line() const;
  static std::optional<Record> parse(std::string_view line);  ///< Nothing, for a line that was cut off.
};

using Records = std::map<std::int64_t, Record>;

/// Names in which the bytes are not UTF-8 do not stop it.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline double rounded(double value, double per_unit) { return std::round(value * per_unit) / per_unit; }

inline std::vector<std::string> texts_of(std::span<const Warning> warnings) {
  return {warnings.begin(), warnings.end()};
}

}  // namespace vrecon

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(vrecon::Json& json, const std::optional<T>& value) {
    json = value ? vrecon::Json(*value) : vrecon::Json();
  }
  static void from_json(const vrecon::Json& json, std::optional<T>& value) {
    if (!json.is_null()) value = json.get<T>();
  }
};
